"""Finding requests that should reach a Skill, and adding them to the store or removing them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256

from agentkit import (
    AkError,
    Example,
    Router,
    change_examples,
    load_redactor,
    read_cases,
    read_examples,
    read_prompts,
)
from agentkit.sdk.errors import Exit
from agentkit.sdk.output import Progress
from agentkit.sdk.skills import Skill
from agentkit.sdk.terms import terms_of, words_of
from agentkit.sdk.text import one_line

# A shorter prompt answers the agent, and a longer one is about many things.
_FEWEST_TERMS, _LONGEST_PROMPT = 3, 200
_MOST_FROM_SESSIONS = 8
_SEE_LIST = "See `ak skills examples list`."


def id_of(example: Example) -> str:
    """A short name for it. Letter case and punctuation make no other example."""
    words = [example.skill, example.root, *words_of(example.text)]
    return sha256(ascii(words).encode()).hexdigest()[:8]


def from_cases(source: str, router: Router) -> Iterator[tuple[Skill, str]]:
    """Each case of a file, for each Skill that it expects."""
    catalog = router.catalog
    skills: dict[str, Skill] = {}
    for line, case in read_cases(source, "examples.invalid").items():
        for name in case.expect:
            try:
                skills[name] = skills.get(name) or catalog.find(name)
            except AkError as error:
                message = f"The case on line {line}: {error.message}"
                raise AkError("examples.invalid", message, Exit.USAGE, error.remedy) from None
            yield skills[name], case.intent


def from_sessions(
    router: Router,
    all_projects: bool = False,
    progress: Progress | None = None,
    *,
    write_cache: bool = True,
) -> Iterator[tuple[Skill, str]]:
    """The newest few prompts on which the model chose one Skill and no other, for each Skill.

    With `all_projects`, only for user-wide Skills: a name may mean another Skill elsewhere.
    """
    texts: defaultdict[str, list[str]] = defaultdict(list)
    project = None if all_projects else "."
    for prompt in read_prompts(project=project, write_cache=write_cache, progress=progress):
        if (
            not prompt.command
            and len({*prompt.skills}) == 1
            and _teaches(prompt.text, prompt.skills[0])
        ):
            texts[prompt.skills[0]].append(prompt.text)
    catalog = router.catalog
    for name, held in texts.items():
        with suppress(AkError):  # it is no longer installed
            skill = catalog.find(name)
            if not (all_projects and Example.of(skill, "").root):
                yield from ((skill, text) for text in held[-_MOST_FROM_SESSIONS:])


def _teaches(prompt: str, skill: str) -> bool:
    """Whether it describes a task, and does not just call the Skill by its name."""
    # Where words have no spaces between them, about three letters make one.
    terms = sum(len(term) // 3 if term >= "\u3040" else term.isalpha() for term in terms_of(prompt))
    named = skill.rpartition(":")[2].lower() in prompt.lower()
    return terms >= _FEWEST_TERMS and len(prompt) <= _LONGEST_PROMPT and not named


def add_examples(requests: Iterable[tuple[Skill, str]], dry_run: bool = False) -> list[Example]:
    """Redact the requests and store them. Returns those that are new."""
    redact = load_redactor().redact
    given = [Example.of(skill, " ".join(redact(text).text.split())) for skill, text in requests]

    def with_new(stored: list[Example]) -> list[Example]:
        by_id = {id_of(each): each for each in stored}
        return [*stored, *(each for each in given if by_id.setdefault(id_of(each), each) is each)]

    return _change(with_new, dry_run)


def remove_examples(names: Sequence[str], router: Router, dry_run: bool = False) -> list[Example]:
    """Remove examples by their ids, or by their Skills' names. Returns them."""

    def without_named(stored: list[Example]) -> list[Example]:
        named = set()
        for name in names:
            found = [each for each in stored if id_of(each) == name] or select(stored, name, router)
            if not found:
                message = f'No example has the id or the Skill "{one_line(name, 128)}".'
                raise AkError("examples.not_found", message, Exit.NOT_FOUND, _SEE_LIST)
            named.update(found)
        return [each for each in stored if each not in named]

    return _change(without_named, dry_run)


def select(examples: Iterable[Example], name: str, router: Router) -> list[Example]:
    """Those of the Skill that has this name here or, if none has, of any Skill that had it."""
    try:
        own = Example.of(router.catalog.find(name), "")
    except AkError:
        return [each for each in examples if each.skill == name.lower()]
    return [each for each in examples if (each.skill, each.root) == (own.skill, own.root)]


def _change(change: Callable[[list[Example]], list[Example]], dry_run: bool) -> list[Example]:
    """The examples that a change adds or removes. Nothing is written if there are none."""
    before = read_examples()
    after = change(before)
    differing = {*before} ^ {*after}
    if differing and not dry_run:
        change_examples(change)
    return [each for each in (*before, *after) if each in differing]
