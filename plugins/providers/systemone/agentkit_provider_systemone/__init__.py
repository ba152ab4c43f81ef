"""A System One server of the user's own, at `semantic_decision.endpoint`."""

from __future__ import annotations

from collections.abc import Sequence

from agentkit.sdk.decision import Access, Credential, Discovery, Inquiry, Provider
from agentkit.sdk.http import Reply, Request
from agentkit_provider_systemone import wire

KEY = "SYSTEMONE_API_KEY"
USUAL_MODEL = "jev-latest"
"""What the official client asks for by default, so compatible servers answer to it."""


def ak_providers() -> list[Provider]:
    """A server of the user's own, at their `endpoint`, that speaks the System One protocol."""
    """Declare the `systemone` provider."""
    return [
        Provider(
            name="systemone",
            encode=_encode,
            decode=wire.decode,
            credentials=[Credential(KEY, required=False)],
            discovery=Discovery(_ask_for_models, _models),
            uses_endpoint=True,
        )
    ]


def _encode(inquiry: Inquiry, access: Access) -> Request:
    return Request("POST", f"{_root(access)}/v1/systemone", _headers(access), wire.body(inquiry))


def _ask_for_models(access: Access) -> Request:
    return Request("GET", f"{_root(access)}/v1/models", _headers(access))


def _models(reply: Reply) -> Sequence[str]:
    """The listed models, or the usual one: many local servers have no list."""
    if reply.status in (404, 405, 501):
        return [USUAL_MODEL]
    listed = wire.decode_models(reply)
    return [USUAL_MODEL] if USUAL_MODEL in listed else listed


def _root(access: Access) -> str:
    """Servers' manuals give their address with `/v1`, with the whole path, or with neither."""
    return access.endpoint.rstrip("/").removesuffix("/v1/systemone").removesuffix("/v1")


def _headers(access: Access) -> dict[str, str]:
    return wire.bearer(access.credentials[KEY]) if KEY in access.credentials else {}
