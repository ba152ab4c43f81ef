"""Grammar, exclusions, refusals and actions, in several languages."""

from unicodedata import normalize

import pytest

from agentkit import Router
from agentkit.sdk.routing import SkillText
from agentkit.sdk.skills import Skill

NOTES = {"notes": "Write release notes from the commits.", "bump": "Bump the version number."}


def route(skills, intent, body=""):
    return Router.over(
        (Skill(f"@local/{name}", name, "user", "", ""), SkillText(name, description, (), body))
        for name, description in skills.items()
    ).route(intent)


def offered(skills, intent):
    return [each.skill.alias for each in route(skills, intent).candidates]


@pytest.mark.parametrize(
    ("description", "intent"),
    [
        ("領収書を読み取ってください。", "テストを実行してください"),
        ("領収書を読み取ります。いいですね、お願いします。", "いいですね、お願いします"),
        ("请帮我把这个发票整理一下，可以吗", "请帮我把这个删掉一下，可以吗"),
        ("회의록을 정리해 주세요. 필요할 때 사용합니다.", "계속 해 주세요. 감사합니다"),
        ("영수증을 스캔하고 보관한다.", "배포하고 종료한다"),
        ("Hãy giúp tôi với những hóa đơn này", "hãy giúp tôi với những cái này"),
    ],
)
def test_grammar_matches_nothing(description, intent):
    assert route({"one": description}, intent, body=description).ranking == ()


@pytest.mark.parametrize(
    ("description", "intent"),
    [
        ("회의록을 작성하고 안건을 정리한다.", "회의록 작성해줘"),
        ("미세먼지를 지역별로 조회합니다.", "서울의 미세먼지가 어때"),
        ("請求書の画像を読み取る。", "この請求書をお願いします"),
        ("サーバーの障害を調査する。", "サーバが落ちた障害について"),
        ("根据工时生成客户发票。", "帮我给客户开发票"),
    ],
)
def test_a_word_is_found_whatever_its_particle_or_ending(description, intent):
    assert offered({"one": description} | NOTES, intent) == ["one"]


@pytest.mark.parametrize(
    ("description", "wanted", "excluded"),
    [
        ("根据工时生成客户发票。不适用于差旅报销。", "生成客户发票", "帮我审核差旅报销单"),
        ("生成客户发票，不涉及差旅报销。", "生成客户发票", "差旅报销"),
        ("生成客户发票，差旅报销除外。", "生成客户发票", "差旅报销"),
        ("生成客户发票。差旅报销，请勿使用。", "生成客户发票", "差旅报销"),
        ("生成客户发票。差旅报销不在范围内。", "生成客户发票", "差旅报销"),
        ("請求書を発行するが、出張精算は扱わない。", "請求書の発行", "出張精算をしたい"),
        ("請求書を発行する。出張、精算には使わない。", "請求書の発行", "出張をしたい"),
        ("청구서를 발행하며, 출장 정산은 다루지 않는다.", "청구서 발행", "출장 정산"),
        ("Issues invoices. Does not handle travel expenses.", "issue invoices", "travel expenses"),
        ("Issues invoices, but doesn't cover travel costs.", "issue invoices", "travel costs"),
        ("Emette fatture. Non per spese di viaggio.", "emette fatture", "spese di viaggio"),
        ("生成客戶發票。差旅報銷請勿使用。", "生成客戶發票", "差旅報銷"),
        ("請求書を発行する。出張精算には使わない。", "請求書の発行", "出張精算をしたい"),
        ("청구서를 발행한다. 출장 정산에는 사용하지 않는다.", "청구서 발행", "출장 정산"),
        ("Issue invoices. Not intended for travel expenses.", "issue invoices", "travel expenses"),
        ("Emite facturas. No usar para gastos de viaje.", "emite facturas", "gastos de viaje"),
        ("Emite faturas. Não use para despesas de viagem.", "emite faturas", "despesas de viagem"),
        ("Émet des factures. Ne pas utiliser pour les voyages.", "émet factures", "les voyages"),
        ("Erstellt Rechnungen. Nicht für Reisekosten.", "erstellt Rechnungen", "Reisekosten"),
        ("Erstellt Rechnungen. Für Reisen nicht verwenden.", "erstellt Rechnungen", "Reisen"),
        ("Выставляет счета. Не для командировок.", "выставляет счета", "командировок"),
        (normalize("NFD", "Xuất hóa đơn. Không dùng cho vé tàu."), "xuất hóa đơn", "vé tàu"),
    ],
)
def test_an_exclusion_attracts_nothing(description, wanted, excluded):
    assert offered({"one": description}, wanted) == ["one"]
    assert route({"one": description}, excluded, body=description).ranking == ()


@pytest.mark.parametrize(
    "intent",
    [
        "do not write release notes, only bump the version",
        "Bump the version and don’t write release notes.",
        "bump the version. No need for release notes",
        "ok don't write release notes, only bump the version",
        "you should not write release notes, only bump the version",
        "instead of writing release notes, bump the version",
        "stop writing release notes, just bump the version",
        "non scrivere release notes, solo bump version",
        "I don't want release notes but bump the version",
        "đừng viết ghi chú phát hành, chỉ bump phiên bản",
        normalize("NFD", "đừng viết ghi chú phát hành, chỉ bump phiên bản"),
        "no escribas release notes, solo bump version",
        "n'écris pas de release notes, bump version",
        "不要写 release notes，只 bump version",
        "release notes は書かないで、bump version して",
        "release notes 쓰지 말고 bump version 해줘",
    ],
)
def test_what_is_refused_is_not_offered(intent):
    assert [each.skill.alias for each in route(NOTES, intent).ranking] == ["bump"]


@pytest.mark.parametrize(
    "intent",
    [
        "don't forget to write release notes",
        "I don't know how to write release notes",
        "the release notes do not list the commits",
        "đừng quên viết ghi chú phát hành",
        "别忘了写 release notes",
    ],
)
def test_a_negation_is_not_always_a_refusal(intent):
    assert offered(NOTES, intent) == ["notes"]


@pytest.mark.parametrize(
    "intent",
    [
        "what is autopilot?",
        " whats autopilot",
        "how does autopilot work?",
        "what exactly is autopilot?",
        "What does the autopilot skill do",
        "c'est quoi autopilot ?",
        "autopilot là gì?",
        "autopilotとは",
    ],
)
def test_a_question_about_a_skill_is_no_request_for_it(intent):
    skills = {"autopilot": "Carry a task from plan to merge with no stops."}
    assert offered(skills, intent) == []
    assert offered(skills, "use autopilot") == ["autopilot"]


@pytest.mark.parametrize(
    ("intent", "skill"),
    [
        ("review this incident runbook", "doc-review"),
        ("write an incident runbook", "runbook-writer"),
        ("we need an incident runbook", "runbook-writer"),
        ("draft a runbook for this incident", "runbook-writer"),
    ],
)
def test_the_action_counts(intent, skill):
    skills = {
        "runbook-writer": "Write an incident runbook for a service.",
        "doc-review": "Review a document and give feedback on it.",
    }
    assert offered(skills, intent) == [skill]


@pytest.mark.parametrize("opening", ["help me", "quickly", "please help to"])
def test_the_action_counts_after_a_lead_in(opening):
    skills = {"writer": "Write an incident runbook.", "reader": "Review a document."}
    assert "writer" not in offered(skills, f"{opening} review this incident runbook")
