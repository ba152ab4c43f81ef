"""The test prompts that authors ship with their Skills, read as routing cases.

The formats are `evals/evals.json`, trigger sets (`query` and `should_trigger`), folders of
`prompt.md` and `graders/*.md` or `case.yaml`, `eval.yaml` with `scenarios`, and our own JSON Lines.
"""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from io import StringIO
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from agentkit.core.catalog.frontmatter import parse_skill
from agentkit.core.files import shorten
from agentkit.core.records import describe
from agentkit.core.routing.cases import PROMPT_KEY, Case
from agentkit.core.routing.scoring import MAX_INTENT_BYTES
from agentkit.core.yamltext import load_yaml
from agentkit.features.doctor.problems import SkillFile
from agentkit.features.doctor.survey import PACKAGES, SAMPLES, Survey, scan_folder
from agentkit.sdk.errors import Notice
from agentkit.sdk.files import read_regular, with_slashes
from agentkit.sdk.folder import LARGEST_FILE, Folder
from agentkit.sdk.hosts import Host, dig
from agentkit.sdk.inputs import numbered
from agentkit.sdk.skills import SKILL_FILE, Skill
from agentkit.sdk.text import one_line, without_bom

_INVALID = "eval.cases_invalid"
_CASE_FILE = re.compile(
    r"(?i)(eval|trigger|cases).*(\.jsonl?|/prompt\.md|/case\.yaml)$|/eval\.ya?ml$"
)
# A file of such a name holds cases, whatever is wrong with it. Others may be a case's input.
_SURELY_CASES = re.compile(r"(?i)/[\w-]*(evals?|triggers?|cases)([-_]set)?\.jsonl?$")
_YAML_PROMPT_KEY = re.compile(r"(?m)^[ -]*prompt:")
_BOOLEAN = TypeAdapter(bool)


class _Prompt(NamedTuple):
    text: str
    names: Sequence[str]
    """The words of its file that may name its Skills."""
    wanted: bool | None
    """Whether it should reach them. None in our own format, whose names are exact."""


def read_shipped_cases(
    source: str, host: Host, installed: Sequence[Skill], owner: str = ""
) -> tuple[list[Case], list[Notice], list[SkillFile]]:
    """The cases in a file or folder, what could not be read, and their repository's Skills."""
    path = Path(source).resolve()
    places = (path, *path.parents)
    tops = (each for mark in (".git", SKILL_FILE) for each in places if (each / mark).exists())
    under = with_slashes(path)
    if top := next(tops, path if path.is_dir() else None):
        folder = scan_folder(top, {name for name in PACKAGES if name not in path.parts})
    else:
        parent = posixpath.dirname(under)
        folder = Folder(parent, [under], {}, lambda file: read_regular(file, LARGEST_FILE))
    files = Survey(folder, host).files()
    near = [file.skill for file in files]
    return *find_cases(folder, near, under=under, others=installed, owner=owner), files


def find_cases(
    folder: Folder,
    skills: Sequence[Skill],
    *,
    under: str = "",
    others: Sequence[Skill] = (),
    owner: str = "",
) -> tuple[list[Case], list[Notice]]:
    """The cases in a folder for its `skills`, or for `others`, and what could not be read.

    A prompt that names no Skill is for `owner`, or the one that its file is named after or lies in.
    """
    known = (*others, *skills)
    aliases = {name.lower(): s.alias for s in known for name in (s.name, s.bare_name, s.alias)}
    aliases.pop("", None)
    places = {folder.top: skills[0].alias} if len(skills) == 1 else {}
    places |= {skill.location: skill.alias for skill in skills}
    cases: list[Case] = []
    notices = []
    for path in _case_files(folder, under or folder.top):
        above = map(str, PurePosixPath(path).parents)
        inside = next((each for each in above if each in places), folder.top)
        parts = re.split(r"(?:-workspace)?[/.]", path[len(inside) :].lower())
        named_after = (aliases[part] for part in parts if part in aliases and inside == folder.top)
        default = owner or next(named_after, places.get(inside, ""))
        try:
            cases += [*_cases(folder, path, aliases, default)]
        except LookupError:
            notices.append(Notice("eval.no_skill", f"{shorten(path)} names no known Skill."))
        except (OSError, ValueError, RecursionError) as error:
            why = (
                describe(error) if isinstance(error, ValidationError) else one_line(str(error), 99)
            )
            notices.append(Notice(_INVALID, f"Cannot read {shorten(path)}: {why}."))
    return cases, notices


def _case_files(folder: Folder, under: str) -> list[str]:
    if under in folder.files:
        return [under]
    start = len(posixpath.dirname(folder.top))
    named = (path for path in folder.below(under) if _CASE_FILE.search(path, start))
    return [path for path in named if not SAMPLES.search(path, len(under))]


def _cases(folder: Folder, path: str, aliases: Mapping[str, str], default: str) -> Iterator[Case]:
    text, key = without_bom(folder.read(path)).decode(), PROMPT_KEY
    if re.search(r"/eval\.ya?ml$", path):
        prompts, key = list(_scenarios(text)), _YAML_PROMPT_KEY
    elif path.endswith((".md", ".yaml")):
        prompts = list(_graded(folder, path))
    else:
        holds_cases = _SURELY_CASES.search(path) or PROMPT_KEY.search(text)
        prompts = list(_listed(text)) if holds_cases else []
    # A prompt's line is that of its key, provided that there are as many keys as prompts.
    gaps = (part.count("\n") for part in key.split(text)[:-1])
    lines = list(accumulate(gaps, initial=1))[1:]
    for number, (prompt, written, wanted) in enumerate(prompts):
        names = tuple(aliases[name.lower()] for name in written if name.lower() in aliases)
        if wanted is None:
            names = tuple(aliases.get(name.lower(), name) for name in written)
        elif not any(names := names or (default,)):
            raise LookupError
        expect, reject = ((), names) if wanted is False else (names, ())
        intent = prompt.encode(errors="replace")[:MAX_INTENT_BYTES].decode(errors="ignore")
        line = lines[number] if len(lines) == len(prompts) else 1
        yield Case(intent=intent, expect=expect, reject=reject, file=path, line=line)


def _listed(text: str) -> Iterator[_Prompt]:
    """The prompts of a JSON file. One of another shape, such as a run's results, has none."""
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        lines = numbered(StringIO(text, None))
        content = [json.loads(line) for _, line in lines]
    evals = dig(content, list, "evals")
    items = evals or dig(content, list) or [content]
    if not evals and not any(
        {"expect", "should_trigger"} & dig(item, dict).keys() for item in items
    ):
        return
    for number, item in enumerate(items, 1):
        prompt = dig(item, str, "query") or dig(item, str, "prompt") or dig(item, str, "intent")
        if not prompt.strip():
            raise ValueError(f"case {number} has no query, prompt or intent")
        if "expect" in item:
            expect = dig(item, list, "expect") or [item["expect"]]
            yield _Prompt(prompt, [str(name) for name in expect if name], None)
        else:
            # Only a trigger set must say of each prompt whether it should trigger.
            written = item.get("should_trigger", True if evals else None)
            wanted = _boolean(written, f"should_trigger of case {number}")
            yield _Prompt(prompt, [dig(content, str, "skill_name")], wanted)


def _scenarios(text: str) -> Iterator[_Prompt]:
    for number, scenario in enumerate(dig(load_yaml(text), list, "scenarios"), 1):
        if not (prompt := dig(scenario, str, "prompt")):
            raise ValueError(f"scenario {number} has no prompt")
        written = scenario.get("expect_activation", True)
        yield _Prompt(prompt, [], _boolean(written, f"expect_activation of scenario {number}"))


def _boolean(written: object, place: str) -> bool:
    try:
        return _BOOLEAN.validate_python(written)
    except ValidationError:
        raise ValueError(f"{place} is neither true nor false") from None


def _graded(folder: Folder, path: str) -> Iterator[_Prompt]:
    """A case's prompt, once for each grader that counts calls of a Skill."""
    home = posixpath.dirname(path)
    yaml, markdown = f"{home}/case.yaml", f"{home}/prompt.md"
    if path == yaml and markdown in folder.files:
        return
    case = load_yaml(folder.read(yaml).decode()) if yaml in folder.files else {}
    prompt = dig(case, str, "execution", "prompt") or parse_skill(folder.read(markdown)).body
    files = folder.below(f"{home}/graders")
    graders = [*dig(case, list, "graders"), *(parse_skill(folder.read(f)).fields for f in files)]
    # Where no grader does, only the folder's name tells a negative case.
    unsaid = {"max": 0} if re.search(r"(?i)(?<![a-z])neg(?!o)", posixpath.basename(home)) else {}
    for grader in [each for each in graders if dig(each, str, "tool") == "Skill"] or [unsaid]:
        # The pattern is someone else's, and could run for ever: so only its words are read.
        pattern = dig(grader, str, "input_match").replace("\\-", "-")
        names = re.findall(r"\w[\w-]*", re.sub(r'\\.|"skill"|[\w-]+:', " ", pattern))
        yield _Prompt(prompt, names, str(grader.get("max")) != "0")
