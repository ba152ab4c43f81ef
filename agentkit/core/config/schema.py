"""The sections of a config file that `ak` reads. Other sections belong to other tools."""

import ipaddress
import re
from collections.abc import Mapping
from typing import Annotated, ClassVar
from urllib.parse import SplitResult, urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

VERSION = 1
"""Of the file format. A file that states none has this one."""

MODEL_PATTERN = r"^[A-Za-z0-9~@][A-Za-z0-9._:/@+-]{0,127}$"

CREDENTIAL_NAME = re.compile(r"(?i)((api|secret|private|access).?key|token|secret|password)s?$")
"""Finds a config key that is named as credentials are."""

Value = bool | int | str


def is_loopback(host: str | None) -> bool:
    """Whether a host is this machine, judged without a look-up."""
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_private_channel(url: SplitResult) -> bool:
    """Whether what is sent there is either encrypted or stays on this machine."""
    return url.scheme == "https" or (url.scheme == "http" and is_loopback(url.hostname))


def check_endpoint(text: str) -> str:
    """Raises ValueError, without quoting the URL, unless it can be the user's own server."""
    try:
        url = urlsplit(text)
        usable = bool(url.hostname) and url.port != 0 and is_private_channel(url)
    except ValueError:
        usable = False
    if not usable or not text.isprintable() or {" ", "\\"} & set(text):
        raise ValueError(
            "should be an https:// URL, or an http:// one on this machine, since plain HTTP can "
            "be read on its way. For a server on your network, forward its port, as with "
            "`ssh -N -L 11434:127.0.0.1:11434 <server>`, and use http://127.0.0.1:11434"
        )
    # These parts are where a credential would be put, and config never holds one.
    if "@" in url.netloc or {"?", "#"} & set(text):
        raise ValueError("may not have a user name, a password, a query or a fragment")
    return text


def _check_name(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,63}", name):
        raise ValueError("should be a plugin's name: lower-case words joined by hyphens")
    return name


PluginName = Annotated[str, AfterValidator(_check_name)]


class Section(BaseModel):
    """Unknown keys are errors: a misspelt restriction must not pass for no restriction."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)

    name: ClassVar[str]
    narrowing: ClassVar[tuple[str, ...]] = ()
    """The keys that a project may turn off. It has no say in any other."""


class Decisions(Section):
    name = "semantic_decision"
    narrowing = ("enabled", "consumers")

    enabled: bool | None = None
    provider: PluginName | None = None
    model: str | None = Field(default=None, pattern=MODEL_PATTERN)
    endpoint: Annotated[str, AfterValidator(check_endpoint)] | None = None
    timeout_ms: int = Field(default=5000, ge=100, le=30_000)
    consumers: dict[PluginName, bool] | None = None


class Routing(Section):
    name = "skill_routing"
    narrowing = ("cloud_discovery",)

    cloud_discovery: bool | None = None


class Learning(Section):
    name = "skill_learning"
    narrowing = ("enabled",)

    # It needs no opt-in here, since the command asks before each sending.
    enabled: bool = True


class Features(Section):
    # AgentKit's own `ak` keeps further switches here, and none of them is a restriction.
    model_config = ConfigDict(extra="ignore")
    name = "features"

    skill_store: bool | None = None
    skill_overlays: bool | None = None
    skillx: bool | None = None


SECTIONS: Mapping[str, type[Section]] = {
    each.name: each for each in (Decisions, Routing, Learning, Features)
}
