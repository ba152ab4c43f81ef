"""Installing as the manual says, in clean environments outside the checkout.

No index is used, so these also show that no command needs to look up one of our names.
"""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from agentkit import __version__
from agentkit.testing.loopback import Answer
from agentkit.testing.transcripts import Transcript
from tests.installs.requirements import CHECKOUT, PLUGINS, project

THIRD_PARTY = os.environ.get("AK_TEST_WHEELS")
UV = Path(sys.executable).with_name("uv")
INTENT = "write the release notes and changelog"

needs_wheels = pytest.mark.skipif(
    not THIRD_PARTY, reason="set AK_TEST_WHEELS to a folder of third-party wheels, as .ci/run does"
)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="session")
def offline(tmp_path_factory):
    """The options that keep uv to the folder of third-party wheels."""
    cache = tmp_path_factory.mktemp("uv-cache")
    return ["--offline", "--no-index", "--find-links", THIRD_PARTY, "--cache-dir", cache]


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The working tree's files, committed to a repository of their own."""
    copy = tmp_path_factory.mktemp("repository")
    ignored = shutil.ignore_patterns(".*", "__pycache__", "tests", "dist")
    shutil.copytree(CHECKOUT, copy, ignore=ignored, dirs_exist_ok=True)
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *step)
    return copy


@pytest.fixture(scope="session")
def wheels(repository, offline):
    build = [UV, "build", "--all-packages", "--wheel", "--python", sys.executable]
    run(*build, *offline, cwd=repository)
    built = (repository / "dist").glob("*.whl")
    return {path.name.partition("-")[0].replace("_", "-"): path for path in built}


@pytest.fixture
def venv(ak):
    """An empty environment, whose `ak` the sandbox runs."""
    folder = ak.folder / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    ak.command = [str(folder / "bin/ak")]
    ak.skill("release-notes", "Write release notes and a changelog.")
    return folder


def pip(venv, verb, *arguments):
    source = ["--no-index", "--no-compile", "--find-links", THIRD_PARTY]
    options = source if verb == "install" else ["--yes"]
    python = ["--isolated", "--disable-pip-version-check", "--python", venv / "bin/python"]
    run(sys.executable, "-m", "pip", *python, verb, *options, *arguments)


def installed(ak):
    plugins = ak("plugins", "list", "--json").data["plugins"]
    assert [each["error"] for each in plugins if each["error"]] == []
    return sorted({each["distribution"] for each in plugins} - {"agentkit-core"})


def outcome(ak):
    return ak("skills", "route", INTENT, "--json").data["outcome"]


def test_the_all_extra_names_every_plugin_and_all_pin_one_version():
    extra = project(CHECKOUT)["optional-dependencies"]["all"]
    assert set(extra) == {f"{project(folder)['name']}=={__version__}" for folder in PLUGINS}
    for plugin in map(project, PLUGINS):
        ours = {each for each in plugin["dependencies"] if each.startswith("agentkit-")}
        assert plugin["version"] == __version__
        assert ours - set(extra) == {f"agentkit-core=={__version__}"}
    manifest = json.loads((CHECKOUT / "claude-plugin/.claude-plugin/plugin.json").read_text())
    assert manifest["version"] == __version__
    assert f"\n## {__version__}\n" in (CHECKOUT / "CHANGELOG.md").read_text()


@needs_wheels
def test_a_plugin_is_refused_on_an_earlier_core_unless_that_is_upgraded_too(ak, venv, wheels):
    (site,) = venv.glob("lib/*/site-packages")
    record = site / "agentkit_core-0.1.0.dist-info"
    ak.write(record / "METADATA", "Metadata-Version: 2.1\nName: agentkit-core\nVersion: 0.1.0\n")
    ak.write(record / "RECORD", f"{record.name}/METADATA,,\n{record.name}/RECORD,,\n")
    with pytest.raises(AssertionError, match=f"agentkit-core=={__version__}"):
        pip(venv, "install", wheels["agentkit-redactor-secrets"])
    pip(venv, "install", wheels["agentkit-redactor-secrets"], wheels["agentkit-core"])
    assert ak("--version").stdout == f"ak {__version__}\n"


@needs_wheels
def test_every_wheel_is_typed_and_has_its_readme(wheels):
    assert len(wheels) == len(PLUGINS) + 1
    for name, path in wheels.items():
        with zipfile.ZipFile(path) as wheel:
            files = wheel.namelist()
            (metadata,) = (wheel.read(file) for file in files if file.endswith("/METADATA"))
        assert any(file.endswith("/py.typed") for file in files), name
        assert b"\n\n# " in metadata, name


@needs_wheels
def test_pip_from_wheels_the_core_alone_then_more_then_less(ak, venv, wheels):
    pip(venv, "install", wheels["agentkit-core"])
    assert ak("skills", "route", "--explicit", "release-notes").exit_code == 0
    alone = ak("skills", "route", INTENT)
    assert (alone.exit_code, "agentkit-router-lexical" in alone.stderr) == (1, True)

    pip(venv, "install", *wheels.values())
    assert (len(installed(ak)), outcome(ak)) == (len(PLUGINS), "selected")
    pip(venv, "uninstall", "agentkit-router-lexical")
    assert outcome(ak) == "error"


@needs_wheels
def test_the_core_works_with_any_one_plugin(ak, venv, wheels, offline):
    uv = ["--python", venv / "bin/python", *offline]
    for folder in PLUGINS:
        own = [each.partition("=")[0] for each in project(folder)["dependencies"]]
        names = [project(folder)["name"], *(each for each in own if each in wheels)]
        run(UV, "pip", "install", "--exact", "--compile-bytecode", *uv, *map(wheels.get, names))
        assert installed(ak) == sorted(set(names) - {"agentkit-core"})


@needs_wheels
def test_pip_from_a_git_url(ak, venv, repository):
    url = f"git+file://{repository}"
    pip(venv, "install", url, f"{url}#subdirectory=plugins/routers/lexical")
    assert (installed(ak), outcome(ak)) == (["agentkit-router-lexical"], "selected")


@needs_wheels
def test_uv_tool_from_a_git_url_and_from_wheels(ak, repository, wheels, offline):
    ak.skill("release-notes", "Write release notes and a changelog.")
    ak.command = [str(ak.home / ".local/bin/ak")]
    install = [UV, "tool", "install", "--python", sys.executable, *offline[1:]]
    core, lexical = wheels["agentkit-core"], wheels["agentkit-router-lexical"]
    url = f"git+file://{repository}"

    run(*install, f"agentkit-core[all] @ {url}")
    assert (len(installed(ak)), outcome(ak)) == (len(PLUGINS), "selected")
    run(*install, url, "--with", f"{url}#subdirectory=plugins/routers/lexical")
    assert (installed(ak), outcome(ak)) == (["agentkit-router-lexical"], "selected")
    run(*install, f"{core}[all]", "--find-links", core.parent)
    assert (len(installed(ak)), outcome(ak)) == (len(PLUGINS), "selected")
    run(*install, core)
    assert outcome(ak) == "error"
    run(*install, core, "--with", lexical)
    assert outcome(ak) == "selected"


def router_effect(ak, loopback):
    ak.skill("incidents", "Respond to a production incident.")
    return ak("skills", "route", "sev1", "--json").data["outcome"] == "selected"


def host_effect(ak, loopback):
    ak.skill("notes", "Write release notes.", root=".acme/skills")
    return "notes" in ak("skills", "list", "--runtime", "acme").stdout


def redactor_effect(ak, loopback):
    return "20481" not in ak("redact", input="See TICKET-20481").stdout


def consumer_effect(ak, loopback):
    example = ak("eval", "decision", "--example", "acme").stdout
    return "validated" in ak("eval", "decision", "-", "--validate-only", input=example).stdout


def scanner_effect(ak, loopback):
    session = Transcript(ak.project).command("release-notes", "for version two").reply()
    id = session.prompt("#lesson dates are in UTC").reply().save(ak.claude_home)
    data = ak("skills", "improve", "release-notes", "--session", id, "--dry-run", "--json").data
    return any(item["kind"] == "correction" for item in data["evidence"])


def provider_effect(ak, loopback):
    def respond(request):
        choices = {key: next(iter(q["options"])) for key, q in request.json["questions"].items()}
        return Answer.json({"model": "standard", "choices": choices})

    loopback.respond = respond
    policy = {"enabled": True, "provider": "acme", "model": "standard"}
    ak.write(ak.agentkit_home / "config.yaml", json.dumps({"semantic_decision": policy}))
    example = ak("eval", "decision", "--example", "fix-complexity").stdout
    env = {"AGENTKIT_ACME_HOST": loopback.host, "ACME_API_KEY": "k" * 24}
    return '"completed"' in ak("eval", "decision", "-", input=example, env=env).stdout


@needs_wheels
@pytest.mark.parametrize("kind", ["provider", "consumer", "redactor", "scanner", "router", "host"])
def test_a_scaffolded_plugin_installs_passes_its_test_and_takes_effect(
    ak, venv, wheels, offline, loopback, kind
):
    install = [UV, "pip", "install", "--python", venv / "bin/python", *offline]
    takes_effect = globals()[f"{kind}_effect"]
    run(*install, "pytest", *wheels.values())
    assert not takes_effect(ak, loopback)

    folder = ak.project / ak("plugins", "new", kind, "acme", "--json").data["path"]
    run(*install, "--no-deps", "-e", folder)
    assert f"agentkit-{kind}-acme" in installed(ak)
    run(venv / "bin/python", "-m", "pytest", folder)
    assert ak("plugins", "check", "acme").exit_code == 0
    assert takes_effect(ak, loopback)
