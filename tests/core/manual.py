"""The manual's generated parts. `python -m tests.core.manual` writes them again."""

import ast
import inspect
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
import typing
from dataclasses import is_dataclass
from pathlib import Path

import typer

import agentkit
from agentkit.core.cli.app import build
from agentkit.core.plugins import COMMANDS, load
from agentkit.testing.sandbox import Sandbox

CHECKOUT = Path(__file__).parents[2]
REFERENCE = CHECKOUT / "docs/cli.md"
API = CHECKOUT / "docs/python-api.md"
MARK = "<!-- Generated from the code by `python -m tests.core.manual`. -->\n"
REPLAYED = ["README.md", "docs/routing.md", "docs/writing-plugins.md"]
API_SECTIONS = {
    **dict.fromkeys(["catalog", "routing", "route", "directory"], "Skills and routing"),
    **dict.fromkeys(["hosts", "hook", "asking", "disable"], "Hosts and the hook"),
    "doctor": "Checking Skills",
    "sessions": "Sessions",
    "improve": "Improving a Skill",
    **dict.fromkeys(["shadow", "redaction"], "Shadow decisions and redaction"),
    **dict.fromkeys(["config", "files"], "Configuration"),
    **dict.fromkeys(["plugins", "devkit", "testing", "sdk"], "Plugins and errors"),
}
SHARED_FLAGS = {"json", "yes", "quiet", "verbose", "no_interactive"}


def reference():
    """docs/cli.md: its opening as it stands, then every command."""
    lines = [REFERENCE.read_text().partition(MARK)[0] + MARK]
    for path, entry in load(COMMANDS).by_name.items():
        if entry.function:
            lines += _section(path)
    return "\n".join(lines)


def _section(path):
    command = build(load(COMMANDS), path)
    context = typer.Context(command, info_name=f"ak {path}")
    usage = " ".join(["ak", path, *command.collect_usage_pieces(context)])
    yield from (f"## ak {path}", "", "```text", usage, "```", "")
    yield from (command.help.replace("\b\n", "").strip(), "")
    own = (each for each in command.params if each.name not in SHARED_FLAGS)
    if records := [record for each in own if (record := each.get_help_record(context))]:
        yield from ("| Argument or option | Meaning |", "| --- | --- |")
        for name, meaning in records:
            cells = [f"`{name}`", " ".join(meaning.split()).replace("<", "&lt;")]
            yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
        yield ""


def api_reference():
    """docs/python-api.md: its opening as it stands, then every name and the types it returns."""
    lines, shown = [API.read_text().partition(MARK)[0] + MARK], set()
    sections = {title: [] for title in dict.fromkeys(API_SECTIONS.values())}
    for name in sorted(agentkit.__all__, key=str.lower):
        module = getattr(getattr(agentkit, name), "__module__", "agentkit.core.config")
        sections[next(API_SECTIONS[p] for p in module.split(".") if p in API_SECTIONS)].append(name)
    for title, names in sections.items():
        entries = ["\n".join(_entry(name, getattr(agentkit, name), shown)) for name in names]
        lines += [f"### {title}", "", "```text", "\n\n".join(filter(None, entries)), "```", ""]
    return "\n".join(lines)


def _entry(name, value, shown):
    if not callable(value):
        return [f"{name} = {value!r}"]
    if inspect.isclass(value):
        return _members(value, shown) and [f"# {_summary(value)}", *_members(value, set())]
    results = [line for each in _classes(_result_type(value)) for line in _members(each, shown)]
    return [
        *filter(None, [value.__doc__ and f"# {_summary(value)}"]),
        _signature(name, value),
        *results,
    ]


def _result_type(function):
    annotation = function.__annotations__["return"]
    return eval(annotation, function.__globals__) if isinstance(annotation, str) else annotation


def _summary(value):
    return " ".join((value.__doc__ or "").partition("\n\n")[0].split())


def _written(owner):
    """The annotations of a class or a function as its source spells them, choices spelt out."""
    node = ast.parse(textwrap.dedent(inspect.getsource(owner))).body[0]
    if isinstance(node, ast.ClassDef):
        pairs = [(n.target.id, n.annotation) for n in node.body if type(n) is ast.AnnAssign]
    else:
        pairs = [(n.arg, n.annotation) for n in ast.walk(node.args) if type(n) is ast.arg]
        pairs.append(("return", node.returns))
    names = vars(inspect.getmodule(owner))

    def spelt(word):
        value = names.get(word[0])
        return str(value) if typing.get_origin(value) is typing.Literal else word[0]

    return {name: re.sub(r"\w+", spelt, ast.unparse(kind)) for name, kind in pairs if kind}


def _plain(annotation):
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    text = re.sub(r"""ForwardRef\((['"])(.*?)\1\)""", r"\2", text)
    return re.sub(r"\b(agentkit|collections|typing|pathlib|os)(\.\w+)*\.", "", text)


def _signature(name, function, indent="", kinds=None):
    signature, kinds, parts = inspect.signature(function), kinds or _written(function), []
    for each in signature.parameters.values():
        if each.kind == each.KEYWORD_ONLY and not any(part[0] == "*" for part in parts):
            parts.append("*")
        value = "..." if inspect.isfunction(each.default) else repr(each.default)
        default = "" if each.default is each.empty else f" = {value}"
        star = "*" * (each.kind == each.VAR_POSITIONAL)
        if each.name != "self":
            parts.append(f"{star}{each.name}: {_plain(kinds[each.name])}{default}")
    return _filled(f"{indent}{name}(", parts, f") -> {_plain(kinds['return'])}")


def _filled(opening, parts, closing=""):
    """The parts with commas between them, on lines that fit."""
    lines = [opening]
    for number, part in enumerate(parts, 1):
        part += closing if number == len(parts) else ", "
        if lines[-1].strip() and len(lines[-1] + part) > 100:
            lines.append(" " * 6)
        lines[-1] += part
    return "\n".join(map(str.rstrip, lines)) + ("" if parts else closing)


def _classes(annotation):
    if inspect.isclass(annotation) and annotation.__module__.startswith("agentkit."):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _classes(argument)


def _members(cls, shown):
    """A class's fields, properties and methods, the first time that it comes up."""
    if cls in shown:
        return []
    shown.add(cls)
    fields, methods = {}, []
    for base in reversed([each for each in cls.__mro__ if each.__module__[:9] == "agentkit."]):
        fields |= _written(base)
        for name, member in dict(vars(base)).items():
            getter = getattr(member, "fget", None) or getattr(member, "func", None)
            if getter and name[0] != "_":
                fields[name] = _written(getter)["return"]
            elif name[0] != "_" and inspect.isroutine(member) and not name.startswith("model_"):
                methods.append(_signature(name, getattr(cls, name), "  "))
    parts = [f"{name}: {_plain(kind)}" for name, kind in fields.items() if name[0] != "_"]
    if cls.__name__ in agentkit.__all__ and "__init__" in vars(cls):
        kinds = fields | {"return": "None"} if is_dataclass(cls) else None
        made = _signature(cls.__name__, cls.__init__, "  ", kinds)
        methods.insert(0, made.removesuffix(" -> None"))
    return [f"class {cls.__name__}", *([_filled("  ", parts)] if parts else []), *methods]


def replayed(page, ak):
    """The page, with each command of its `console` blocks run and its real output in place."""
    shutil.copytree(CHECKOUT / "docs/examples", ak.project / "docs/examples")
    site = ak.folder / "site"
    # `pip` installs beside the sandbox and offline; `scripts/demo` would set up first.
    pip = f'"{sys.executable}" -m pip "$@" --no-index --no-build-isolation --target "{site}"'
    ak.write(ak.folder / "bin/pip", f"#!/bin/sh\nexec {pip}\n").chmod(0o755)
    ak.write("scripts/demo", "#!/bin/sh\nexec python docs/examples/history.py\n").chmod(0o755)
    path = f"{ak.folder / 'bin'}:{Path(sys.executable).parent}:{ak.env['PATH']}"
    env = ak.env | {"PATH": path, "PYTHONPATH": str(site)}

    def replay(block):
        shown = ""
        for command in re.findall(r"(?m)^\$ (.*)", block[1]):
            line = command.replace(" -e ./", " ./")  # --target cannot be editable
            done = subprocess.run(
                line, shell=True, cwd=ak.project, env=env, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{command}: {done.stderr}"
            shown += f"$ {command}\n{done.stdout}"
        return f"```console\n{shown}```"

    return re.sub(r"(?s)```console\n(.*?)```", replay, (CHECKOUT / page).read_text())


if __name__ == "__main__":
    REFERENCE.write_text(reference())
    API.write_text(api_reference())
    for page in REPLAYED:
        with tempfile.TemporaryDirectory() as folder:
            (CHECKOUT / page).write_text(replayed(page, Sandbox(Path(folder))))
