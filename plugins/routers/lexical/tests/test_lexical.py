import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentkit import Router
from agentkit.sdk.routing import CLOSE, CUT_OFF, Phrase, Query, SkillText
from agentkit.testing.checks.routing import MemoryIndex, check_scorer
from agentkit_router_lexical import LexicalScorer

SKILLS = {
    "changelog": "Write release notes from the commits since the last tag.",
    "code-review": "Review a pull request for bugs and style problems.",
    "db-migrate": "Create and run database migrations.",
    "deploy": "Deploy the app to staging or production. Do not use for Kubernetes clusters.",
    "pdf": "Extract text and tables from PDF files, or merge them.",
    "sign-in": "Add authentication with OAuth to a web service.",
    "standup": "Summarize yesterday's work for the daily meeting.",
}
LOG = """2026-01-09T08:00:01Z WARN [pool-3] c.e.Invoices - database migrations pending=2
  File "/srv/billing/export/pdf_tables.py", line 88, in extract_text
2026-01-09T08:00:02Z ERROR [pool-3] oauth status=502 upstream=10.0.3.7:9000"""


@pytest.fixture
def router(ak):
    for name, description in SKILLS.items():
        ak.skill(name, description)
    return Router.load()


def offered(router, intent):
    return [candidate.skill.alias for candidate in router.route(intent).candidates]


def scores(skills, text, phrases=()):
    scorer = LexicalScorer()
    matches = scorer.score(Query(text, phrases), MemoryIndex(scorer, skills))
    return {skills[number].name: match.score for number, match in matches.items()}


def test_it_conforms():
    check_scorer(LexicalScorer())


@pytest.mark.parametrize(
    ("intent", "skill"),
    [
        ("write release notes", "changelog"),
        ("deploy", "deploy"),
        ("review my PR", "code-review"),
        ("REVIEWING Pull-Requests", "code-review"),
        ("migrate the db", "db-migrate"),
        ("join these two PDFs", "pdf"),
        ("set up auth with oauth", "sign-in"),
        ("what did I do yesterday", "standup"),
        ("QA has signed the billing work off, so can you get it deployed to staging?", "deploy"),
        ("ｒｅｖｉｅｗ “this” pull\u00a0request—please", "code-review"),
        ("帮我deploy到staging", "deploy"),
    ],
)
def test_a_few_short_skills_are_found_by_short_requests(router, intent, skill):
    assert offered(router, intent) == [skill]


@pytest.mark.parametrize(
    ("intent", "skill"),
    [
        ("reveiw this", "code-review"),
        ("run the migation", "db-migrate"),
        ("depploy", "deploy"),
        ("the chengelog", "changelog"),
        ("the change log", "changelog"),
        ("my stand-up", "standup"),
        ("a codereview", "code-review"),
        ("redeploy", "deploy"),
    ],
)
def test_a_word_is_read_as_the_skills_spell_it(router, intent, skill):
    assert offered(router, intent) == [skill]


@pytest.mark.parametrize(
    ("word", "other"), [("stock", "stack"), ("contact", "contract"), ("present", "prevent")]
)
def test_a_short_word_or_a_known_one_is_not_taken_for_a_slip(word, other):
    skills = [SkillText("one", other, (), ""), SkillText("two", "", (), "contact")]
    assert "one" not in scores(skills, word)


@pytest.mark.parametrize(
    ("british", "american"),
    [("optimisation", "optimize"), ("analysed", "analyze"), ("colours", "color")],
)
def test_british_spelling_scores_as_american(british, american):
    skills = [SkillText("one", american, (), "")]
    assert scores(skills, british) == scores(skills, american) != {}


@pytest.mark.parametrize(
    "intent",
    [
        "dziękuję bardzo proszę szybko pomóż write release notes",
        'Traceback (most recent call last):\n  File "/a/b/c.py", line 12\nwrite release notes',
    ],
)
def test_a_foreign_sentence_or_a_traceback_costs_nothing(router, intent):
    assert router.route(intent).ranking == router.route("write release notes").ranking


def test_another_languages_grammar_is_no_match(ak):
    ak.skill("desplegar", "Despliega la web en el servidor de la empresa.")
    ak.skill("factura", "Crea una factura para un cliente.")
    assert offered(Router.load(), "el nombre de la capital") == []
    assert offered(Router.load(), "necesito una factura") == ["factura"]


@pytest.mark.parametrize(
    "intent",
    [
        "yes, go ahead",
        "looks good, thanks",
        "run it",
        "write a poem",
        "book a table for two",
        "for the from a",
        "1234 ?!",
    ],
)
def test_chatter_and_other_subjects_get_no_offer(router, intent):
    assert offered(router, intent) == []


@pytest.mark.parametrize(
    "intent",
    [
        f"write release notes\n{LOG}",
        f"{LOG}\nwrite release notes",
        f"write release notes: {' '.join(LOG.split())}",
        "bitte möglichst schnell unbedingt heute noch write release notes danke vielmals",
        "write release notes " + " ".join(f"zq{letter}x" * 2 for letter in "abcdefghijklmnop"),
    ],
)
def test_a_log_or_foreign_words_do_not_sink_a_clear_match(router, intent):
    assert offered(router, intent) == ["changelog"]


def test_pasted_text_decides_when_the_typed_words_say_nothing(router):
    assert offered(router, "why?\n    db.migrate(): database migrations failed") == ["db-migrate"]


def test_what_a_skill_is_not_for_does_not_attract(router):
    assert router.route("kubernetes clusters").ranking == ()


def test_the_body_and_the_triggers_count_and_are_named_in_the_reasons(ak):
    ak.skill("ops", "Handle an outage.", "Page the responder.", frontmatter="tags: [postmortem]")
    (best,) = Router.load().route("ops outage: postmortem for a responder").ranking
    assert {reason.term: reason.field for reason in best.reasons} == {
        "ops": "name",
        "outage": "description",
        "postmortem": "triggers",
        "responder": "body",
    }
    assert sum(reason.share for reason in best.reasons) == pytest.approx(1, abs=0.001)


def test_word_order_decides_between_skills_with_the_same_words(ak):
    ak.skill("first", "Convert JSON to YAML.")
    ak.skill("second", "Convert YAML to JSON.")
    router = Router.load()
    assert router.route("convert yaml to json").ranking[0].skill.alias == "second"
    assert router.route("convert json to yaml").ranking[0].skill.alias == "first"


def test_twins_are_left_to_the_user(ak, router):
    ak.skill("one", "Profile slow GraphQL resolvers.")
    ak.skill("other", "Profile slow GraphQL resolvers.")
    assert Router.load().route("profile the graphql resolvers").outcome == "clarify"


def test_skills_in_a_script_without_spaces_are_found(ak, router):
    ak.skill("weekly", "根据提交记录生成周报")
    assert offered(Router.load(), "帮我生成周报") == ["weekly"]


@pytest.mark.parametrize("field", ["name", "description", "triggers", "body"])
def test_stuffing_a_skill_with_keywords_does_not_take_another_skills_requests(field):
    filler = [f"topic{number}" for number in range(150)]
    keywords = [*filler, *(SKILLS["changelog"].split() * 3)]
    stuffing = tuple(keywords) if field == "triggers" else " ".join(keywords)
    greedy = SkillText("greedy", "Does it all.", (), "")._replace(**{field: stuffing})
    honest = SkillText("changelog", SKILLS["changelog"], (), "")
    found = scores([honest, greedy], "write release notes")
    assert found["changelog"] > CUT_OFF
    assert found[greedy.name] < CLOSE * found["changelog"]


def test_an_added_phrase_counts_by_its_weight():
    skills = [SkillText(name, description, (), "") for name, description in SKILLS.items()]
    weak, strong = (
        scores(skills, "desplegar", (Phrase("deploy", weight, "desplegar"),))["deploy"]
        for weight in (0.1, 1.0)
    )
    assert weak < CUT_OFF < strong


def test_scores_do_not_depend_on_the_hash_seed(ak, router):
    intent = "review the release notes and deploy the database migrations"
    runs = [ak("skills", "route", intent, "--json", env={"PYTHONHASHSEED": s}) for s in "12"]
    assert runs[0].stdout == runs[1].stdout
    assert json.loads(runs[0].stdout)["data"]["candidates"]


@given(st.text(), st.text(), st.text(), st.text())
def test_any_text_gives_scores_in_range(name, description, body, other):
    skills = [SkillText(name, description, (other,), body)]
    found = scores(skills, f"{body} {description}", (Phrase(name, 0.5, other),))
    assert all(0 < score < 1 for score in found.values())


def test_a_word_from_a_template_counts_only_where_it_is_the_subject():
    footer = "Never confirm a delivery without approval."
    skills = [SkillText(f"tool-{n}", f"Look up topic{n}.", (), footer) for n in range(30)]
    skills.append(SkillText("parcels", "Track a parcel's delivery.", (), footer))
    assert list(scores(skills, "where is my delivery")) == ["parcels"]
