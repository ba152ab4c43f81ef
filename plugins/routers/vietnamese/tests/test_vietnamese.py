import subprocess
import sys
import unicodedata

import pytest

from agentkit import Router
from agentkit.sdk.routing import Phrase
from agentkit.testing.checks.routing import check_expander
from agentkit_router_vietnamese import GlossaryExpander, ak_routing_scorers

(VIETNAMESE,) = ak_routing_scorers()


def english(intent, expander=VIETNAMESE):
    return [phrase.text for phrase in expander.expand(intent)]


def test_it_conforms():
    check_expander(VIETNAMESE, helps_with=["sửa lỗi đăng nhập", "Sua bug", "SUA LOI DANG NHAP"])


@pytest.mark.parametrize(
    ("intent", "skills"),
    [
        ("viết ghi chú phát hành cho phiên bản này", ["changelog"]),
        ("viet ghi chu phat hanh cho phien ban nay", ["changelog"]),
        ("TỐI ƯU TRUY VẤN cơ sở dữ liệu", ["slow-queries"]),
        (unicodedata.normalize("NFD", "truy vấn này chậm quá"), ["slow-queries"]),
        ("quét lỗ hổng bảo mật giúp mình nhé", ["security-scan"]),
        ("tối nay ăn gì đây", []),
        ("ừ, tiếp tục đi", []),
    ],
)
def test_vietnamese_finds_skills_written_in_english(ak, intent, skills):
    ak.skill("changelog", "Write release notes for a new version.")
    ak.skill("security-scan", "Scan the code for security vulnerabilities.")
    ak.skill("slow-queries", "Optimize slow database queries.")
    assert [each.skill.alias for each in Router.load().route(intent).candidates] == skills


@pytest.mark.parametrize(
    "intent",
    [
        "can you do a ban on the tin man",
        "ask Minh to review the café menu page before the release on Friday",
        "ask Tim to review",
        "plot DAU and MAU",
        "revisa el código de esta página",
    ],
)
def test_other_languages_are_left_alone(intent):
    assert english(intent) == []


def test_the_longest_entry_wins_and_names_its_source():
    assert VIETNAMESE.expand("cơ sở dữ liệu") == [Phrase("database", 1.0, "cơ sở dữ liệu")]


def test_a_phrase_survives_a_missing_mark_but_not_a_comma():
    assert english("thiết kế cơ sở dữ lieu") == ["design", "database"]
    assert "unit test" not in english("kiểm thử, đơn vị")


def test_english_words_among_marked_ones_are_not_taken_for_vietnamese():
    assert english("sửa hàm run trong class Ban") == ["fix", "function"]


def test_the_senses_of_an_unmarked_word_share_its_weight():
    weights = {phrase.text: phrase.weight for phrase in VIETNAMESE.expand("xem trang mau")}
    assert weights["color"] == weights["pattern"] == 0.5


@pytest.mark.parametrize(
    ("glossary", "intent"),
    [
        ("\ufeffel la\r\nrevisa = review\r\nel =\r\nCódigo = code\r\n", "Revisa el codigo"),
        ("\nпроверь = review\nкод = code\n", "Проверь код"),
        ("\n审查 = review\n代码 = code\n", "请审查这段代码"),
    ],
)
def test_another_language_is_only_another_file(ak, glossary, intent):
    expander = GlossaryExpander(str(ak.write("other.txt", glossary)))
    assert english(intent, expander) == ["review", "code"]


def test_english_never_loads_the_glossary():
    program = (
        "import sys, agentkit_router_vietnamese as plugin;"
        "plugin.ak_routing_scorers()[0].expand('review my pull request');"
        "print('agentkit_router_vietnamese.glossary' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
