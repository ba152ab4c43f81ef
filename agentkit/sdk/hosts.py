"""What a host plugin declares: a program that loads Skills, such as a coding agent.

The prompt hook and every route import this module and each host's, so keep a host's module light
and import what is slow inside the method that needs it.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from agentkit.sdk.errors import Notice
from agentkit.sdk.skills import Scope, Skill

if TYPE_CHECKING:
    from agentkit.sdk.asking import HostModel
    from agentkit.sdk.folder import Folder
    from agentkit.sdk.settings import SettingChange

T = TypeVar("T")


class Root(NamedTuple):
    """A folder whose subfolders are Skills."""

    path: str
    scope: Scope
    within: str = ""
    """A folder that its links may not leave. A project's never leave the project anyway."""
    depth: int = 1
    """How many levels down the host looks. This and the rest hold only in the host's view."""
    hidden: bool = False
    """Whether a name may start with a dot."""
    commands: bool = False
    """Whether each `.md` file is a Skill, named by its path with `:` for `/`."""


class Header(NamedTuple):
    """How a SKILL.md begins."""

    fields: Mapping[str, object]
    """Its frontmatter, in which every scalar is a string."""
    lead: str
    """What stands before the first `---`: a byte order mark, or blank lines."""
    first_line: str
    """The first line of the body that is not blank."""
    size: int
    """The bytes of the whole file."""
    is_yaml: bool = True
    """False if a strict parser rejects the frontmatter, and `fields` are the core's repair."""


class Listing(NamedTuple):
    """What a host's list of Skills shows its model. Skills are given by their `command`."""

    described: frozenset[str]
    """Those whose description the model sees."""
    sizes: Mapping[str, int]
    """The characters of each listed Skill's whole entry, in the list's order."""
    characters: int
    """What the host needs for all that it would like to list, its own Skills included."""
    budget: int = 0
    """The characters that it allows; 0 if there is no limit."""
    longest_entry: int = 0
    model: str = ""
    basis: str = ""
    """Where the budget came from, to follow "by": `your newest session`."""
    certain: bool = True
    """False if the model, and so the budget, is a guess."""
    sent: int = 0
    """The characters that are left once it has dropped what does not fit; 0 if it cannot tell."""


class Disk(Protocol):
    """A host's way to the files. It guards against links, and keeps the index true."""

    as_host: bool
    """Whether the host's own view is wanted, and not the one that stays inside the roots."""
    project: tuple[str, ...]
    """The project's folders from here up, of those that hold `.agents`, the start of the host's
    `project_skills` or one of its `project_files`. The last is always the project's top."""
    start: str
    """The working directory if it is one of those, else empty."""
    shared: tuple[str, ...]
    """Their `.agents/skills`, and then the user's."""
    measured: Callable[[], Any]
    """In `Host.listing`, gives what `Host.measure` gave for the same Skills; None if unknown."""

    def __hash__(self) -> int:
        """One disk serves one catalog, and reads each file once. So it can be a cache's key."""

    def exists(self, path: str) -> bool:
        """Whether anything is there."""

    def resolve(self, path: str) -> str:
        """The real path."""

    def enter(self, root: str, within: str = "") -> str | None:
        """A root's real path; None if it is absent, unusable or was entered before."""

    def inside(self, folder: str, relative: str) -> str | None:
        """The real path that a manifest names; None, and a warning, if it leaves the folder."""

    def folders(self, parent: str) -> Iterable[str]:
        """The names of a folder's subfolders."""

    def skills(self, root: Root) -> Iterable[Skill]:
        """The Skills in a root, given by its real path."""

    def skill(self, root: Root, place: str) -> Skill | None:
        """The Skill that one folder or command file is."""

    def read(self, path: str, parse: Callable[[str], object] = ..., within: str = "") -> object:
        """A file's value, by default as JSON: `{}` if absent; None, and a warning, if bad."""

    def read_yaml(self, path: str, within: str = "") -> object:
        """Likewise for YAML."""

    def skipped(self, path: str, why: str) -> None:
        """Warn that a Skill was left out."""

    def unreadable(self, path: str, why: str) -> None:
        """Warn that a root cannot be used."""


def dig(data: Any, kind: type[T], *keys: str) -> T:
    """The value under these keys of a host's file, or `kind()` if it is absent or no `kind`.

    So one odd entry costs only itself, and nothing slow is imported before a prompt.
    """
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, kind) else kind()


class PromptHook(NamedTuple):
    """How the host runs a command before each prompt, and passes its note to the model."""

    event: str
    """The key under `hooks` in the settings files."""
    user_settings: str
    """The settings file, relative to the host's home."""
    project_settings: str
    """The settings file, relative to a project's top."""
    usage: str
    """How the model takes up a Skill, to end a sentence: `use it with the Skill tool`."""
    trust: str = ""
    """What the user must do before the host runs a new hook, as a sentence."""
    timeout: int = 5
    """Five seconds, in the host's unit."""
    subfolders: bool = False
    """Whether the project's settings apply when the host is started below the project's top."""
    start_variable: str = ""
    """The variable that names the folder where it started, if the event's `cwd` can move."""
    plugin: str = ""
    """The key under `enabledPlugins` of a plugin that brings the hook."""
    compaction: str = ""
    """Text that its transcript gains when it replaces the conversation with a summary."""
    use: str = ""
    """A pattern for what its transcript gains when the model loads the Skill `NAME`."""
    comments: bool = False
    """Whether its settings files may have comments."""

    def reply(self, note: str) -> dict[str, object]:
        """The JSON that puts a note before the model."""
        return {"hookSpecificOutput": {"hookEventName": self.event, "additionalContext": note}}


class Fault(NamedTuple):
    """A mistake for the doctor to report, under one of its codes, such as `field_ignored`."""

    code: str
    message: str
    remedy: str
    quote: str = ""
    """Text of the file that shows the place."""
    path: str = ""
    edit: tuple[str, str] | None = None
    """If there is one right answer: text of the Skill, and what `--fix` puts in its first place."""


class Host:
    """Subclass this, and set what differs from a host that follows the Agent Skills standard."""

    name: str
    """What `--runtime` takes."""
    title: str
    """Its name in messages."""
    default_home: str
    """The folder of the user's settings, such as `~/.codex`."""
    home_variables: tuple[str, ...] = ()
    """Environment variables that move that folder. The first that is set wins."""
    project_skills: str = ".agents/skills"
    """Where a project's Skill is installed, relative to the project."""
    agents_folder: str = ""
    """The folder, beside each folder of Skills, of agents that preload the `skills` they name."""
    project_files: tuple[str, ...] = ()
    """What else it reads in a project's folders, such as `.codex`. See `Disk.project`."""
    variables: tuple[str, ...] = ()
    """The other environment variables that `roots`, `skills` and `load` read."""
    keeps_duplicates: bool = False
    """Whether it loads every Skill of one name, and not just the highest."""
    longest_entry: int = 0
    """How much of a description it shows the model by default; 0 for all."""
    mark: str = "/"
    """What the user types before a Skill's name to invoke it."""
    disabled_note: str = ""
    """What a Skill can still do once `disable` has switched it off, as a sentence."""
    bundled: frozenset[str] = frozenset()
    """The names of the Skills and commands that come with it. A user's Skill can take one over."""

    fields: tuple[str, ...] = ()
    """The frontmatter fields that it acts on, beyond the standard's."""
    watched_fields: Mapping[str, tuple[str, ...]] = {}
    """Fields whose change needs a review, under `capability_changed` or `exposure_changed`."""
    watched_files: Mapping[str, tuple[str, str]] = {}
    """Under the same two keys, a pattern for lower-case paths in a Skill, a plugin or a project,
    and what such a file does: `{"capability_changed": (r"hooks\\.json", "declares hooks")}`."""
    trailing_commas: bool = False
    """Whether those of them that are JSON may have a comma after a last item."""
    granting_keys: tuple[str, ...] = (
        r"\b(hooks|mcp_?servers)\b.*/(command|args|url|prompt)=",
        r"/env/(?!\w*model=)\w+=(?!(\d+|true|false)$)",  # many variables name a program to run
    )
    """Patterns for the settings of those files that run something, or allow more without asking.

    Each value of a JSON or TOML file, or of frontmatter, is matched in lower case, after the file's
    name and its keys: `settings.json/permissions/allow=bash`. Any other file is one value.
    A command that a Markdown file runs, as !`make`, stands under the key `shell line`.
    """
    banning_keys: tuple[str, ...] = ()
    """Likewise for the settings that forbid something, so that removing one allows more."""
    instruction_files: tuple[str, ...] = ("AGENTS.md",)
    """The names of a project's files that it gives its model in every session."""
    reading_tools: tuple[str, ...] = ()
    """Those of its tools that change nothing, as `allowed-tools` names them."""
    network_tools: tuple[str, ...] = ()
    """Those of them that reach the network, and so could send out what was read."""
    writing_tools: tuple[str, ...] = ()
    """Those that edit files, and run nothing."""
    plugin_variable: str = ""
    """The variable that stands for the folder of the plugin that a Skill came with."""

    hook: PromptHook | None = None
    machine_openings: tuple[str, ...] = ()
    """How the turns begin that the host, and not the user, wrote."""
    machine_tags: str = ""
    """A pattern for the names of the tags that open such turns."""
    inset_tags: str = ""
    """A pattern for the names of the tags that it puts beside the user's own words."""
    paste_tags: str = ""
    """A pattern for the names of the tags that it puts around what the user pasted."""

    def home(self) -> str:
        chosen = next(filter(None, map(os.environ.get, self.home_variables)), self.default_home)
        return os.path.abspath(os.path.expanduser(chosen))

    def user_skills(self) -> str:
        """Where a Skill is installed for all of the user's projects."""
        return os.path.join(self.home(), "skills")

    def model(self) -> "HostModel | None":
        """How its model is probed and asked a question, if that can be done with no tool run."""
        return None

    def hook_obstacles(self, path: str, settings: Mapping[str, Any]) -> list[Notice]:
        """What would keep it from running a hook, given a settings file and its content."""
        return []

    def roots(self, disk: Disk) -> Iterable[Root]:
        """The folders that it loads Skills from. Of two with one name, the earlier wins."""
        yield Root(self.user_skills(), "user")
        yield from (Root(f"{folder}/{self.project_skills}", "project") for folder in disk.project)

    def skills(self, disk: Disk, found: Sequence[Skill]) -> Iterable[Skill]:
        """What was found in the roots as its settings leave it, and any Skills from elsewhere."""
        return found

    def load(self, disk: Disk, skill: Skill, header: Header) -> Skill:
        """A Skill once its text is read: set its `command`, or say why it is `withheld`.

        An empty `command` means that the host does not load it. The core has already applied
        `obeys_exposure`.
        """
        return skill

    def measure(self, disk: Disk, skills: Iterable[Skill]) -> object:
        """What `listing` needs of these listed Skills, in plain values for the index to keep."""
        return None

    def listing(
        self, disk: Disk, skills: Iterable[Skill], transcript: str, context_tokens: int | None
    ) -> Listing:
        """What the model is shown of these listed Skills: by default, every description.

        This runs before a prompt, with the path of that session's `transcript`; else it is empty.
        """
        sizes = {skill.command: len(skill.command + skill.description) for skill in skills}
        return Listing(frozenset(sizes), sizes, sum(sizes.values()))

    def last_uses(self, disk: Disk) -> Mapping[str, float]:
        """When it last used each `command`, in seconds, if it keeps a record beyond transcripts."""
        return {}

    def cannot_disable(self, skill: Skill) -> str:
        """Why none of its settings switches this Skill off, as a sentence; empty if one does."""
        return f"{self.title} has no setting for that."

    def disable(self, disk: Disk, skill: Skill) -> Iterable["SettingChange"]:
        """What to change so that it stops listing a Skill; nothing if that is done already.

        The core makes the changes in order, and warns if the Skill is still listed afterwards.
        """
        return ()

    def enable(self, disk: Disk, skill: Skill) -> Iterable["SettingChange"]:
        """What to change so that none of its settings switches the Skill off."""
        return ()

    def obeys_exposure(self, header: Header) -> bool:
        """Whether it acts on this Skill's `disable-model-invocation` and `user-invocable`."""
        return "disable-model-invocation" in self.fields

    def skill_faults(self, text: str, fields: Mapping[str, str]) -> Iterable[Fault]:
        """What it would misread in a Skill, given the file's text and its frontmatter as text."""
        return ()

    def read_layout(self, folder: "Folder") -> tuple[Sequence[str], Sequence[Fault]]:
        """The commands and Skills that its manifests name in a repository, and their faults."""
        return (), ()

    def instruction_faults(self, folder: "Folder") -> Iterable[Fault]:
        """Those of a repository's `instruction_files`, which any host's users may meet."""
        return ()

    def is_machine_turn(self, text: str) -> bool:
        """Whether the host wrote a turn, given without its insets and outer spaces."""
        if text.startswith(("{", "[{")):  # a record that the host queued for the model
            return bool(re.match(r'(?s)\[?\{\s*".*[]}]\Z', text))
        if not text.startswith("<"):
            return text.startswith(self.machine_openings)
        # Each release of a host adds wrappers, and people do not type a message as one element.
        unknown = r"([a-z]+[-_][\w-]+)[\s>].*</\1>\Z"
        known = rf"(?:{self.machine_tags or '(?!)'})[\s/>]"
        return bool(re.match(f"(?s)<(?:{unknown}|{known})", text))
