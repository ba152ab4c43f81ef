import json

import pytest

from agentkit.sdk.directory import Entry, Listing
from agentkit.sdk.http import Reply
from agentkit.testing.checks.directory import check_skill_directory
from agentkit_provider_skillx import SkillX


def reply(value):
    return Reply(200, json.dumps(value).encode())


def test_it_conforms():
    check_skill_directory(SkillX())


@pytest.mark.parametrize(
    "keys", [("risk_label", "is_paid", "source_url"), ("riskLabel", "isPaid", "sourceUrl")]
)
def test_both_spellings_of_a_hit_are_read(keys):
    hit = {"slug": "a-b", "name": "b", "author": None, "final_score": 0.7}
    hit.update(zip(keys, ("safe", 1, "https://example.com"), strict=True))
    assert SkillX().decode_search(reply({"results": [hit], "count": 1})) == [
        Listing("a-b", "b", risk="safe", paid=True, source_url="https://example.com")
    ]


def test_an_entry_names_its_other_files():
    detail = {
        "skill": {"slug": "a-b", "content": "# B"},
        "scripts": [{"name": "resize", "url": "https://example.com/resize.py"}],
        "references": [{"title": "Sizes", "filename": "sizes.md"}],
    }
    assert SkillX().decode_entry(reply(detail)) == Entry(
        Listing("a-b", "a-b"), "# B", ("resize", "sizes.md")
    )
