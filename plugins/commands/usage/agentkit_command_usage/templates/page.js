// Copying, searching, sorting and opening. Without this script the page still shows every number.
document.documentElement.classList.add("has-script");

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const code = document.getElementById(button.dataset.copy);
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code); // the user can then copy it
      button.textContent = "Selected";
    }
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
}

const table = document.getElementById("skills");
const form = document.querySelector("form");
const showAll = document.getElementById("show-all");
let mostShown = 20;

function matches(skill, { words, ...chosen }) {
  const text = skill.dataset.words.toLowerCase();
  const tags = JSON.parse(skill.dataset.tags);
  return (
    words.toLowerCase().split(/\s+/).every((word) => text.includes(word)) &&
    Object.entries(chosen).every(([name, value]) => !value || tags[name].includes(value))
  );
}

function filter() {
  const filters = Object.fromEntries(new FormData(form));
  const name = filters.words.trim().toLowerCase();
  let found = 0;
  let shown = 0;
  for (const skill of table.tBodies) {
    skill.hidden = !matches(skill, filters);
    if (skill.hidden) continue;
    found += 1;
    // The very name that was searched for is shown, however many descriptions hold it too.
    const fits = found <= mostShown || keyOf(skill, 0).toLowerCase() === name;
    skill.classList.toggle("beyond", !fits);
    if (fits) shown += 1;
  }
  showAll.hidden = shown === found;
  document.getElementById("shown").textContent = found
    ? `Showing ${shown} of ${found}.`
    : "No Skill matches.";
}

function keyOf(skill, column) {
  return skill.rows[0].cells[column].dataset.key;
}

function sortBy(heading) {
  const column = heading.cellIndex;
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : column > 0;
  const order = (a, b) =>
    column ? keyOf(a, column) - keyOf(b, column) : keyOf(a, 0).localeCompare(keyOf(b, 0));
  for (const each of heading.parentElement.cells) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  table.append(...[...table.tBodies].sort((a, b) => (descending ? order(b, a) : order(a, b))));
  filter();
}

function toggle(button) {
  const detail = document.getElementById(button.getAttribute("aria-controls"));
  detail.hidden = !detail.hidden;
  button.setAttribute("aria-expanded", !detail.hidden);
}

if (table) {
  form.addEventListener("input", filter);
  form.addEventListener("change", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  table.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (button?.hasAttribute("aria-controls")) toggle(button);
    else if (button) sortBy(button.parentElement);
  });
  showAll.addEventListener("click", () => {
    const next = table.querySelector(".beyond:not([hidden]) button");
    mostShown = Infinity;
    filter();
    next.focus();
  });
  filter();
}
