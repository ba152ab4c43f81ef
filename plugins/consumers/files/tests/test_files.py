import pytest

from agentkit import AkError, check_plugins, parse_request, set_preference, show_request

FILE = """\
description: Triage a ticket
state:
  subject: text
  plan: [free, paid]
  json?: list
  password?: text
  seats?: integer
questions:
  urgent:
    ask: Is it urgent?
    yes: It cannot wait.
    no: It can wait.
  team:
    ask: Who takes it?
    options:
      billing: Invoices and refunds
      no: Nobody
  impact:
    ask: How many suffer?
    levels: {1: One user, 2: Everyone}
"""
LEGACY = {"urgent": True, "team": "no", "impact": "2"}


def request(name="triage", **state):
    state = {"subject": "Help", "plan": "free", **state}
    return {"consumer": name, "state": state, "legacy": LEGACY}


@pytest.fixture
def save(ak):
    return lambda text, name="triage.yaml": ak.write(ak.agentkit_home / "consumers" / name, text)


def test_a_file_is_a_consumer_that_conforms(save):
    save(FILE)
    (checked,) = check_plugins("files")
    assert (checked.plugin.declares, checked.problems) == (("triage",), ())
    set_preference("semantic_decision.provider", "typesafe")
    body = show_request(request(json=["a"], password="swordfish")).body
    facts = {"subject": "Help", "plan": "free", "json": ["a"], "password": "[redacted-secret]"}
    assert body["state"] == facts
    assert [each["type"] for each in body["questions"].values()] == ["noul", "choice", "score"]
    for wrong in ({"plan": "gold"}, {"seats": "3"}, {"other": 1}):
        with pytest.raises(AkError, match=f"state.{next(iter(wrong))}:"):
            parse_request(request(**wrong))


def test_its_version_follows_the_wording_and_not_the_way_it_was_saved(save):
    versions = []
    for text in (
        FILE,
        "\ufeff# Mine\n\n" + FILE.replace("\n", "\r\n"),
        FILE.replace("Who", "Whom"),
    ):
        save(text)
        versions.append(parse_request(request()).consumer.version)
    assert versions[0] == versions[1] != versions[2]


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("subject: text", "subject: string", "3: should be text, integer"),
        ("  plan:", "\tplan:", "4: is not YAML"),
        ("ask: Is it", "aks: Is it", "10: unknown key"),
        ("    no: It can wait.\n", "", "10: no is missing"),
        ("  team:", "  urgent:", "13: this key is given twice"),
        ("      no: Nobody\n", "", "16: there should be 2 or more options"),
        ("Everyone", "One user", "19: the model sees only descriptions"),
        ("description:", "schema_version: 2\ndescription:", "1: schema_version should be 1"),
        ("Nobody", "Nob\udcffody", "17: is not UTF-8"),
        (FILE, "", "1: is empty"),
        (FILE, "[" * 600, "1: is not YAML"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_mistake_has_its_file_and_line_and_costs_no_other_consumer(save, right, wrong, complaint):
    save(FILE.replace(right, wrong).encode(errors="surrogateescape"))
    save(FILE, "other.YML")
    with pytest.raises(AkError, match=f"consumers.triage.yaml:{complaint}"):
        parse_request(request())
    assert parse_request(request("other")).legacy == LEGACY


def test_help_and_the_checks_show_a_mistake(ak, save):
    save(FILE.replace("text", "txet"))
    for words in ("eval decision --help", "plugins check files"):
        assert "triage.yaml:3:" in ak(*words.split()).stdout


@pytest.mark.parametrize("name", ["fix-complexity", "files", "My Rule"])
def test_a_file_cannot_take_another_consumers_name_or_consent(save, name):
    save(FILE, f"{name}.yaml")
    (checked,) = check_plugins("files")
    assert checked.plugin.declares == (f"{name}.yaml",)
    assert "name" in checked.problems[0]


def test_a_projects_files_are_never_read(ak):
    for folder in (".agentkit/consumers", "consumers"):
        ak.write(f"{folder}/triage.yaml", FILE)
    with pytest.raises(AkError, match="should be an installed one"):
        parse_request(request())
