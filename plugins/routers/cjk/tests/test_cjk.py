from unicodedata import normalize

import pytest

from agentkit import Router
from agentkit.sdk.routing import Phrase
from agentkit.testing.checks.routing import check_expander
from agentkit_router_cjk import CjkExpander


def test_it_conforms():
    check_expander(CjkExpander(), helps_with=["审查代码", "ﾃｽﾄ", normalize("NFD", "배포해줘")])


@pytest.mark.parametrize(
    ("intent", "skills"),
    [
        ("数据库查询太慢了，帮我优化一下", ["slow-queries"]),
        ("脆弱性をスキャンしてください", ["security-scan"]),
        ("보안 취약점이 있는지 검사해줘", ["security-scan"]),
        ("不要扫描漏洞", []),
        ("好的，继续", []),
        ("明日の天気はどうですか", []),
    ],
)
def test_a_request_finds_skills_written_in_english(ak, intent, skills):
    ak.skill("security-scan", "Scan the code for security vulnerabilities.")
    ak.skill("slow-queries", "Optimize slow database queries.")
    assert [each.skill.alias for each in Router.load().route(intent).candidates] == skills


def test_the_longest_entry_wins_and_names_its_source():
    assert CjkExpander().expand("这个数据库") == [Phrase("database", 1.0, "数据库")]
