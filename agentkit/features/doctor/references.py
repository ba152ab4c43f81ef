"""The files that a Skill's Markdown refers to, and which of them are not there."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from urllib.parse import unquote

from agentkit.core.cache import Stamp, stamp
from agentkit.features.doctor.problems import Problem, SkillFile
from agentkit.sdk.files import is_within, with_slashes
from agentkit.sdk.folder import Folder
from agentkit.sdk.hosts import Fault, Host
from agentkit.sdk.skills import SKILL_FILE, Skill

_MOST_MISSING = 50
_HOME = r"/Users/(?!\w*(?:user|name)|you|me/|example)[a-z]\w+/"
_REMEDY = "Add the file to the Skill's folder, or correct the reference."

_FILE = r"(?:[\w.-]{1,255}/){0,8}[\w-][\w.-]{0,255}\.[A-Za-z]\w{0,7}(?![\w/*{<-]|\.\w)"
# Each pattern opens with plain text, which the engine finds many times faster than a choice.
_FENCE = r"\n[ \t>]*+(?:[-*] |\d+\. )?(```+|~~~+)[ \t]*([^\s`]*)[^`\n]*(?=\n)"
_COMMENT = r"<!--(?:[^-<]++|-(?!->)|<(?!!--))*+-->"
_CODE_SPAN = r"`[^`\n]*`"
_TARGET = r"(?:<([^<>\n]{1,512})>|([^\s()<>]{1,512}))"
_LINKS = rf"\]\( ?{_TARGET}", rf"\n {{0,3}}\[[^\]^\n]{{1,200}}\]: {_TARGET}"
_FROM_SKILL_DIR = rf'(?:\$\{{?(?:[A-Z]+_)?SKILL_DIR\}}?|\{{baseDir\}})"?/({_FILE})'
# The slash after `scripts` or `./scripts`, but not after `web/scripts`; and the rest of the path.
_AFTER = r"(?<=(NAME)/)(?:(?<![\w./}>\]-]NAME/)|(?<=\./NAME/)(?<![\w./]\./NAME/))"
_FOLDERS = "|".join(_AFTER.replace("NAME", name) for name in ("references", "scripts", "assets"))
_IN_FOLDER = rf"/(?<=s/)(?:{_FOLDERS})({_FILE})"
# URLs, absolute paths and templates such as `{name}.md` are not files of the Skill.
_NOT_A_FILE = (
    r"^[/~]|^www\.|[:*${}\[\]|@]|\.\.\.|\bpath/to/"
    r"|\b(?:xxx|foo|bar|x|(?:file|script)(?:[-_]?name)?|FILE|SCRIPT|NAME|ID|N{3,})\."
)
# A line that speaks of the user's project, gives an example or a tree, or has the file made.
_NOT_THE_SKILLS = (
    r"(?i)\b(?:projects?|repo(?:s|sitor\w+)?|workspace|root|your|e\.g|such as|for example"
    r"|import|creates?|generates?|writes?|saves?|if (?:it |they )?(?:exists?|present))\b|──"
)
_ANOTHERS = r"\b(?:its|their)\W+\w+$|`[a-z]+(?:-[a-z]+)+`[^.|`]*\([^()]*$"
"""What stands before the slash of "see its `references/a.md`", or "`a-skill` (references/a.md)"."""
# Links in these lead to files of whatever is made from them, or are for people.
_NOT_FOLLOWED = (
    r"(?i)template|example|sample|/(?:assets|tests?|evals?|fixtures)/|^(?!/references/).*readme"
)
# A page that was copied from a site may link to that site's images, which no agent misses.
_WORTH_FOLLOWING = r"\.md$|(?:^|/)(?:scripts|references)/|\.\./assets/"
_ASKS = {".py": r"input(?<=[ (]input)\(f?[\"']", ".sh": r"read (?:-\w+ )*-[rs]*p "}
_LOOKS_FOR_A_TERMINAL = r"isatty|-t [01]\b"


def references(markdown: str, source: str = SKILL_FILE, above: int = 0) -> list[tuple[str, bool]]:
    """The paths in the Skill's folder that the Markdown file at `source` refers to, sorted.

    Each comes with False if it is only a mention such as `scripts/build.sh`, or stands in a fenced
    example, and so may be the project's own file. A link may lead so many levels `above` the Skill.
    """
    prose, code = _prose_and_code(markdown)
    in_prose, in_code = _mentions(prose), _mentions(code)
    if markdown.count(SKILL_FILE) > 2:  # it is about writing Skills, so those are examples
        in_prose = in_code = []
    certain = [path for path in in_prose if path.startswith("references/")]
    certain += (posixpath.join(posixpath.dirname(source), target) for target in _links(prose))
    if "SKILL_DIR" in markdown or "{baseDir" in markdown:
        certain += _files_in(_FROM_SKILL_DIR, prose + code)
    found = dict.fromkeys(in_prose + in_code, False)
    found |= {posixpath.normpath(path): True for path in certain}
    return sorted(item for item in found.items() if item[0].count("../") <= above)


def missing_files(file: SkillFile, host: Host, folder: Folder | None = None) -> Iterator[Problem]:
    """What a SKILL.md or a command refers to in vain. Files are sought in `folder`, or on disk."""
    places = _Places(file.skill, file.document.body, folder)
    faults = [_missing(path) for path in places.missing_from_plugin(host.plugin_variable)]
    if not file.skill.is_command_file:  # the other paths of a command are the project's
        faults += islice(places.missing_from_skill(), _MOST_MISSING)
    skill = file.skill
    return (Problem.of(f._replace(path=skill.path), skill.alias, skill.alias) for f in faults)


def local_paths(text: str) -> Iterator[Fault]:
    if home := re.search(_HOME, text):
        yield Fault("local_path", f"refers to {home[0]}.", "Use ~ or a relative path.", home[0])


def page_problems(skill: Skill, folder: Folder) -> Iterator[Problem]:
    """Dead links, and paths of one machine, in a Skill's Markdown files other than SKILL.md."""
    for path in _pages(skill, folder):
        with suppress(OSError):
            text = folder.read(path).decode(errors="replace")
            faults = [*local_paths(text), *_dead_links(text, path, skill, folder)]
            yield from (Problem.of(f._replace(path=path), skill.alias, skill.alias) for f in faults)


def asking_scripts(file: SkillFile, folder: Folder) -> Iterator[Problem]:
    """The scripts that a SKILL.md names and that wait for an answer, which no agent can type."""
    skill, remedy = file.skill, "Take the answer from a flag, or say that the user must run it."
    for path in folder.below(f"{skill.location}/scripts"):
        if path.endswith((".py", ".sh")) and posixpath.basename(path) in file.text:
            with suppress(OSError):
                text = folder.read(path).decode(errors="replace")
                asks = re.search(_ASKS[path[-3:]], text)
                if asks and not re.search(_LOOKS_FOR_A_TERMINAL, text):
                    fault = Fault("script_asks", "a script asks for input.", remedy, asks[0], path)
                    yield Problem.of(fault, skill.alias, skill.alias)


def _dead_links(text: str, path: str, skill: Skill, folder: Folder) -> Iterator[Fault]:
    """Authors also write a link from the Skill's folder, or from the top of the repository."""
    is_template = re.match(r"\W*# [\[{<][^(\n]*\n", text)  # its title is yet to be filled in
    if is_template or not re.search(r"\](?:\(|: )(?!http|#)", text):
        return
    here = posixpath.dirname(folder.resolve(path))
    targets = dict.fromkeys(_links(_prose_and_code(text)[0]))
    dead = [t for t in targets if re.search(_WORTH_FOLLOWING, t) and folder.lacks(f"{here}/{t}")]
    for target in dead:
        starts = skill.location, folder.top
        if not any(folder.resolve(f"{start}/{target}") in folder.files for start in starts):
            # A page with several was mostly copied from elsewhere, or shows examples of links.
            is_inside = is_within(posixpath.normpath(f"{here}/{target}"), skill.location)
            yield _missing(target, is_sure=is_inside and len(dead) == 1)
        elif target.startswith("../"):
            remedy = "Write it from the folder of the page that holds it."
            yield _missing(target, is_sure=False)._replace(remedy=remedy)


def _missing(path: str, *, is_sure: bool = True) -> Fault:
    """`is_sure` says that the file is the Skill's own, and that the agent needs it."""
    code = "reference_missing" if is_sure else "mild_reference_missing"
    return Fault(code, f"refers to {path}.", _REMEDY, path)


def _pages(skill: Skill, folder: Folder) -> Iterator[str]:
    """The Markdown that the agent may be sent to read, less that of any Skill inside this one."""
    is_project = skill.location == folder.top
    paths = folder.below(f"{skill.location}/references" if is_project else skill.location)
    inner = tuple(p.removesuffix(SKILL_FILE) for p in paths if p.endswith(f"/{SKILL_FILE}"))
    inner = tuple(each for each in inner if each != f"{skill.location}/")
    for path in paths:
        is_page = path.endswith(".md") and path != skill.path and not path.startswith(inner)
        if is_page and not re.search(_NOT_FOLLOWED, path[len(skill.location) :]):
            yield path


class _Places:
    """Where the paths in one Skill's text may start from."""

    def __init__(self, skill: Skill, body: str, folder: Folder | None) -> None:
        self.skill, self.body, self.folder = skill, body, folder
        self.location, self.root = with_slashes(skill.location), with_slashes(skill.root)

    def lacks(self, path: str) -> bool:
        return self.folder.lacks(path) if self.folder else not os.path.exists(path)

    def missing_from_skill(self) -> Iterator[Fault]:
        for path, certain in references(self.body, above=2):  # as far as the top of a plugin
            # A bare `scripts/x.sh` may be the project's, unless the Skill has such a folder.
            is_own = certain or not self.lacks(f"{self.location}/{path.partition('/')[0]}")
            if is_own and self.lacks(f"{self.location}/{path}") and not self._is_elsewhere(path):
                is_a_skills = not path.startswith("../") or path.endswith(f"/{SKILL_FILE}")
                yield _missing(path, is_sure=certain and is_a_skills)

    def missing_from_plugin(self, variable: str) -> Iterator[str]:
        """A text that names a manifest, or a line that shows a hook, only gives examples."""
        if not variable or variable not in self.body or "plugin.json" in self.body:
            return
        text = re.sub(r'"command": .*', "", "".join(_prose_and_code(self.body)))
        for path in dict.fromkeys(_files_in(rf'\$\{{?{variable}\}}?"?/({_FILE})', text)):
            if all(self.lacks(f"{start}/{path}") for start in self._folders_above()):
                yield path

    def _is_elsewhere(self, path: str) -> bool:
        """Authors also write a path from where a linked SKILL.md really lies, from the top of
        their plugin or repository, or from another Skill that the text names."""
        real = self.folder.resolve(self.skill.path) if self.folder else self.skill.path
        if not self.lacks(f"{os.path.dirname(real)}/{path}"):
            return True
        if path.startswith("../"):
            return False
        if f"]({path}" in self.body or f"](./{path}" in self.body:
            return False  # a link starts where it stands
        if not all(self.lacks(f"{start}/{path}") for start in self._folders_above()):
            return True
        if not self.folder:
            named = self._words & _names_in(self.root, stamp(self.root, follow_links=True))
            return any(os.path.lexists(f"{self.root}/{name}/{path}") for name in named)
        copies = self.folder.named(posixpath.basename(path))
        homes = (each.removesuffix(f"/{path}") for each in copies if each.endswith(f"/{path}"))
        return any(posixpath.basename(home) in self._words for home in homes)

    @cached_property
    def _words(self) -> set[str]:
        return set(re.findall(r"[\w-]+", self.body))

    def _folders_above(self) -> Iterator[str]:
        """The Skill's folder and those around it, up to the top of the repository or plugin."""
        top = self.folder.top if self.folder else posixpath.dirname(self.root)
        path = self.location
        while len(path) >= len(top):
            yield path
            if (path := path.rpartition("/")[0]) == "":
                return


@lru_cache(maxsize=16)
def _names_in(root: str, _stamp: Stamp) -> frozenset[str]:
    """Listed once for all of a root's Skills. The stamp is only the cache's key."""
    with suppress(OSError):
        return frozenset(os.listdir(root))
    return frozenset()


def _prose_and_code(markdown: str) -> tuple[str, str]:
    """The text outside fences, and that inside them. Comments and fenced Markdown are left out."""
    text = re.sub(_COMMENT, "", f"\n{markdown}\n")
    prose, code = [], []
    opened: list[tuple[str, str]] = []
    """The mark and language of each open fence. Authors nest them in fenced Markdown."""
    end = 0
    for fence in re.finditer(_FENCE, text):
        mark, language = fence.groups()
        if not opened:
            prose.append(text[end : fence.start()])
        elif opened[0][1] not in ("markdown", "md", "mdx"):
            code.append(text[end : fence.start()])
        end = fence.end()
        if not opened or (language and opened[-1][1] in ("markdown", "md", "mdx", "")):
            opened.append((mark, language))
        elif not language and mark.startswith(opened[-1][0]):
            # A longer mark closes the fence of its own length, and all inside that.
            marks = [each for each, _ in opened]
            del opened[0 if mark == marks[0] != marks[-1] else -1 :]
    if not opened:
        prose.append(text[end:])
    # A link in a fence is an example of one.
    return "".join(prose), re.sub(_LINKS[0], "", "".join(code))


def _files_in(pattern: str, text: str) -> Iterator[str]:
    return (path for path in re.findall(pattern, text) if not re.search(_NOT_A_FILE, path))


def _mentions(text: str) -> list[str]:
    """A path that the text once gives to someone else is theirs wherever it stands."""
    paths, others = [], set()
    for found in re.finditer(_IN_FOLDER, text):
        *folder, rest = found.groups("")
        path = f"{''.join(folder)}/{rest}"
        # Projects have scripts and assets too, so for those the whole paragraph may say whose.
        reach = 60 if path.startswith("references/") else 400
        before = text[max(0, found.start() - reach) : found.start()].rpartition("\n")[2]
        after = text[found.end() : found.end() + 30].partition("\n")[0]
        is_anothers = re.search(_ANOTHERS, text[max(0, found.start() - 200) : found.start()])
        if is_anothers or re.search(_NOT_THE_SKILLS, before + after):
            others.add(path)
        elif not re.search(_NOT_A_FILE, path):
            paths.append(path)
    return [path for path in paths if path not in others]


def _links(prose: str) -> Iterator[str]:
    """The relative paths of files that it links to, as they are written."""
    prose = re.sub(_CODE_SPAN, "", prose) if "](" in prose or "]: " in prose else ""
    for bracketed, bare in (found for pattern in _LINKS for found in re.findall(pattern, prose)):
        target = unquote(re.split("[#?]", bracketed or bare)[0])
        if not re.search(_NOT_A_FILE, target) and re.search(r"\.[A-Za-z]\w*$", target):
            yield target
