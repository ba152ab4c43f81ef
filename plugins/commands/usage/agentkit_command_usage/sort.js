const body = document.querySelector("tbody");
const headings = [...document.querySelectorAll("thead th")];
headings.forEach((heading, column) => {
  heading.querySelector("button").addEventListener("click", () => {
    const numeric = heading.classList.contains("number");
    const current = heading.getAttribute("aria-sort");
    const down = current ? current === "ascending" : numeric;
    const key = (row) => row.cells[column].dataset.key;
    const order = (a, b) => (numeric ? key(a) - key(b) : key(a).localeCompare(key(b)));
    headings.forEach((each) => each.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", down ? "descending" : "ascending");
    body.append(...[...body.rows].sort((a, b) => (down ? order(b, a) : order(a, b))));
  });
});
