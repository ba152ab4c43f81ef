"""The SkillX catalog as a Skill directory."""

import json

from pydantic import AliasChoices, BaseModel, Field, OnErrorOmit

from agentkit.sdk.directory import Entry, Listing, SkillDirectory
from agentkit.sdk.http import Reply, Request

_API = "https://skillx.sh/api"
_LONGEST_PLACEHOLDER = 300


class _Skill(BaseModel):
    """Revisions of the server differ in their spelling, and any field may be null."""

    slug: str | None = None
    name: str | None = None
    description: str | None = None
    author: str | None = None
    content: str | None = None
    risk: str | None = Field(None, validation_alias=AliasChoices("risk_label", "riskLabel"))
    paid: bool | None = Field(None, validation_alias=AliasChoices("is_paid", "isPaid"))
    url: str | None = Field(None, validation_alias=AliasChoices("source_url", "sourceUrl"))

    def skill_md(self) -> str | None:
        """None for the placeholder that SkillX holds while it cannot fetch the real file.

        That is the listing's few words, closed by a section that names the author.
        """
        text = (self.content or "").replace("\r\n", "\n").rstrip()
        short = len(text.replace(self.description or "", "")) < _LONGEST_PLACEHOLDER
        closing = text.rpartition("## Author\n")
        is_placeholder = short and closing[1] and closing[2] == (self.author or closing[2])
        return None if is_placeholder or not text else self.content

    def listing(self) -> Listing:
        return Listing(
            id=self.slug or "",
            name=self.name or self.slug or "",
            description=self.description or "",
            author=self.author or "",
            risk=self.risk or "",
            paid=bool(self.paid),
            source_url=self.url or "",
        )


class _Search(BaseModel):
    results: list[OnErrorOmit[_Skill]]


class _Attachment(BaseModel):
    name: str | None = Field(None, validation_alias=AliasChoices("filename", "name"))


class _Detail(BaseModel):
    skill: _Skill
    scripts: list[_Attachment] | None = None
    references: list[_Attachment] | None = None


class SkillX:
    name = "skillx"

    def encode_search(self, keywords: str, limit: int) -> Request:
        return Request("POST", f"{_API}/search", json={"query": keywords, "limit": limit})

    def decode_search(self, reply: Reply) -> list[Listing]:
        # A JavaScript server that shortens a text may leave half an emoji, which `json` reads.
        return [skill.listing() for skill in _Search(**json.loads(reply.body)).results]

    def encode_entry(self, skill_id: str) -> Request:
        return Request("GET", f"{_API}/skills/{skill_id}")

    def decode_entry(self, reply: Reply) -> Entry:
        detail = _Detail(**json.loads(reply.body))
        attachments = [*(detail.scripts or ()), *(detail.references or ())]
        names = tuple(each.name for each in attachments if each.name)
        return Entry(detail.skill.listing(), detail.skill.skill_md(), names)


def ak_skill_directories() -> list[SkillDirectory]:
    return [SkillX()]
