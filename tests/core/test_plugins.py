"""Discovery: a plugin's fault costs that plugin alone."""

import json
import shutil
import time

import pytest

from agentkit import AkError
from agentkit.core.plugins import CONSUMERS, PROVIDERS, REDACTORS, load
from agentkit.features.shadow.request import example_request

INTENT = "write the release notes and changelog"
SCORER = """
from agentkit.sdk.routing import Analysis, Match, Phrase
class Scorer:
    name, version, weight = "extra", "1", 9
    def analyze(self, skill):
        return Analysis({skill.name: 1})
    def score(self, query, index):
        return {number: Match(1) for number in index.postings("other")}
def ak_routing_scorers():
    return [Scorer()]
"""


@pytest.fixture(autouse=True)
def _skills(ak):
    ak.skill("release-notes", "Write release notes and a changelog.")
    ak.skill("other", "Something else.")


def route(ak):
    data = ak("skills", "route", INTENT, "--json").data
    return [each["alias"] for each in data["candidates"]], [w["message"] for w in data["warnings"]]


def test_every_plugin_of_ours_loads(ak):
    plugins = ak("plugins", "list", "--json").data["plugins"]
    assert len(plugins) >= 20
    assert [each for each in plugins if each["error"]] == []
    assert [each["name"] for each in plugins if not each["declares"]] == [
        "files"
    ]  # none written yet
    assert all(each["distribution"].startswith("agentkit-") and each["version"] for each in plugins)


def test_a_router_added_or_removed_is_seen_by_the_next_command(ak):
    ak.plugin("consumer", "unrelated", "")
    time.sleep(0.07)
    assert route(ak) == route(ak) == (["release-notes"], [])
    ak.plugin("router", "extra", "print('chatty')\n" + SCORER)
    time.sleep(0.07)
    assert route(ak) == route(ak) == (["other"], [])
    shutil.rmtree(next((ak.folder / "site").glob("*extra*.dist-info")))
    assert route(ak) == (["release-notes"], [])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("raise RuntimeError('boom')", "RuntimeError: boom"),
        ("assert False", "AssertionError"),
        ("raise SystemExit(3)", "SystemExit"),
        ("def ak_routing_scorers(): raise KeyError('boom')", "KeyError"),
        ("def ak_routing_scorer(): return []", "unknown hook 'ak_routing_scorer'"),
        ("", "no ak_routing_scorers() function"),
        ("def ak_routing_scorers(): return [3]", "with a name"),
        ("AK_API_VERSION = 2" + SCORER, "built for plugin API 2"),
        (
            "from agentkit.hookspecs import hookimpl\n"
            "@hookimpl(wrapper=True)\ndef ak_routing_scorers():\n yield\n return []",
            "wrappers are not allowed",
        ),
    ],
)
def test_a_plugin_that_cannot_load_is_named_and_left_out(ak, source, cause):
    ak.plugin("router", "bad", source)
    chosen, (warning,) = route(ak)
    assert chosen == ["release-notes"]
    assert cause in warning
    assert "agentkit-router-bad" in warning


def test_plugins_list_gives_the_load_error(ak):
    ak.plugin("scanner", "bad", "import missing_dependency")
    assert "missing_dependency" in ak("plugins", "list").stdout
    assert route(ak) == (["release-notes"], [])


@pytest.mark.parametrize(
    "fault",
    [
        "Scorer.analyze = lambda self, skill: 1 / 0",
        "Scorer.analyze = lambda self, skill: Analysis({3: 'x'})",
        "Scorer.score = lambda self, query, index: 1 / 0",
        "Scorer.score = lambda self, query, index: {0: Match(float('nan'))}",
        "Scorer.score = lambda self, query, index: {99: Match(1)}",
        "Scorer.expand = lambda self, intent: 1 / 0",
        "Scorer.weight = -1",
        "Scorer.version = property(lambda self: 1 / 0)",
    ],
)
def test_a_router_that_fails_later_costs_only_its_say(ak, fault):
    ak.plugin("router", "extra", SCORER + fault)
    chosen, (warning,) = route(ak)
    assert chosen == ["release-notes"]
    assert '"extra" failed' in warning
    assert route(ak) == (chosen, [warning])


def test_a_scorer_that_an_install_mends_is_tried_again(ak):
    lazy = "def analyze(self, skill):\n        import dependency"
    ak.plugin("router", "extra", SCORER.replace("def analyze(self, skill):", lazy))
    ak.env["PYTHONDONTWRITEBYTECODE"] = "1"
    time.sleep(0.07)
    assert "dependency" in route(ak)[1][0]
    ak.write(ak.folder / "site/dependency.py", "")
    assert route(ak) == (["other"], [])


def test_a_router_edited_in_place_is_vetted_again(ak):
    ak.plugin("router", "extra", SCORER)
    ak.env["PYTHONDONTWRITEBYTECODE"] = "1"
    time.sleep(0.07)
    assert route(ak) == (["other"], [])
    ak.write(ak.folder / "site/agentkit_router_extra.py", "AK_API_VERSION = 2" + SCORER)
    assert "API 2" in route(ak)[1][0]


@pytest.mark.parametrize("more", [[], ["--limit", "1"]])
def test_what_a_plugin_prints_stays_out_of_the_result(ak, more):
    ak.plugin("router", "extra", SCORER.replace("  return", "  print('chatty'); return"))
    run = ak("skills", "route", INTENT, "--json", *more)
    assert run.data["candidates"][0]["alias"] == "other"
    assert run.stderr.count("chatty") == 4


def test_a_damaged_install_is_explained(ak):
    ak.plugin("router", "extra", "raise ImportError")
    (record,) = (ak.folder / "site").glob("*.dist-info")
    (record / "METADATA").write_text("")
    assert route(ak)[1][0].endswith("uninstall agentkit_router_extra.")
    ak.write(record / "entry_points.txt", "[console_scripts]\nrubbish")
    assert "entry_points.txt" in ak("plugins", "list").stderr


@pytest.mark.parametrize("second", ["extra", "another"])
def test_two_plugins_that_claim_one_name_both_fail(ak, second):
    ak.plugin("router", "extra", SCORER)
    ak.plugin("router", second, SCORER, distribution="rival")
    chosen, warnings = route(ak)
    assert (chosen, len(warnings)) == (["release-notes"], 2)
    assert all("agentkit-router-extra" in each and "rival" in each for each in warnings)


def test_a_missing_plugin_says_what_to_add():
    with pytest.raises(AkError, match=r"Installed: cloudflare.*agentkit-provider-acme"):
        load(PROVIDERS).named("acme")


NAME_ALONE = "type('Thing', (), {'name': 'bad'})"
PROVIDER = "Provider(name='bad', encode=lambda *_: 1 / 0, decode=print, %s)"


@pytest.mark.parametrize(
    ("kind", "declaration", "command", "exit_code", "cause"),
    [
        (PROVIDERS, NAME_ALONE, "config status", 0, "is no provider"),
        (PROVIDERS, PROVIDER % "credentials=['KEY']", "config status", 0, "`credentials`"),
        (PROVIDERS, PROVIDER % "models='big'", "config status", 0, "`models`"),
        (PROVIDERS, PROVIDER % "", "eval decision - --validate-only", 0, "ZeroDivisionError"),
        (CONSUMERS, NAME_ALONE, "eval decision --help", 0, "is no consumer"),
        (REDACTORS, NAME_ALONE, "redact", 7, "is no redactor"),
    ],
)
def test_a_faulty_declaration_is_blamed(ak, kind, declaration, command, exit_code, cause):
    request = json.dumps(example_request(load(CONSUMERS).named("fix-complexity")))
    source = (
        f"from agentkit.sdk.decision import Provider\ndef {kind.hook}(): return [{declaration}]"
    )
    ak.plugin(kind.name, "bad", source)
    run = ak(*command.split(), input=request)
    assert run.exit_code == exit_code
    assert cause in " ".join((run.stdout + run.stderr).split())
