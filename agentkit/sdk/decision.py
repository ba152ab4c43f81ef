"""What the plugins of a shadow decision declare: consumers and providers.

A consumer says what to ask: a typed state, and the questions about it. A provider says how
to ask one service: how questions become a request, and a reply becomes estimates. Neither
does any I/O. The core validates, checks consent, redacts, sends, retries and compares.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict
from pydantic_core import core_schema

if TYPE_CHECKING:
    from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, JsonValue
    from pydantic.json_schema import JsonSchemaValue

    from agentkit.sdk.http import Reply, Request


class State(BaseModel):
    """The base of a consumer's state, and of any model inside it.

    Unknown fields are refused and no value is converted. Every string is redacted, and the
    whole state is then sent, except for fields that are `None` or have `Field(exclude=True)`.
    """

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
        defer_build=True,
    )


@dataclass(frozen=True)
class Bytes:
    """Bounds a string by its UTF-8 length: `summary: Annotated[str, Bytes(1, 2000)]`."""

    least: int
    most: int

    def __get_pydantic_core_schema__(
        self, source: type, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        return core_schema.no_info_after_validator_function(self._check, handler(source))

    def __get_pydantic_json_schema__(
        self, schema: core_schema.CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        return {**handler(schema), "minBytes": self.least, "maxBytes": self.most}

    def _check(self, text: str) -> str:
        if not self.least <= len(text.encode()) <= self.most:
            raise ValueError(f"must be {self.least} to {self.most} bytes of text")
        return text


def repeated(values: Iterable[str]) -> set[str]:
    """Those that occur more than once, and so cannot tell one option from another."""
    return {value for value, count in Counter(values).items() if count > 1}


def distinct(key: str) -> AfterValidator:
    """Refuses items that share a field: `Annotated[tuple[Item, ...], distinct("id")]`."""

    def check(items: Sequence[State]) -> Sequence[State]:
        if repeated(getattr(item, key) for item in items):
            raise ValueError(f"each {key} must be unique")
        return items

    return AfterValidator(check)


def reserved(word: str) -> AfterValidator:
    """Refuses an id that stands for an option of its own: `Annotated[str, reserved("none")]`."""

    def check(value: str) -> str:
        if value == word:
            raise ValueError("is reserved for one of the answers")
        return value

    return AfterValidator(check)


@dataclass(frozen=True)
class _Question:
    instructions: str
    topic: str = field(default="", kw_only=True)
    """Reports pool the questions that share a topic, such as one asked about each item."""


@dataclass(frozen=True)
class Choice(_Question):
    """Pick one of two or more options. The legacy answer is an option's id."""

    options: Mapping[str, str]
    """Descriptions by id. Providers see opaque ids, so a description must stand alone."""


@dataclass(frozen=True)
class YesNo(_Question):
    """Is something true? The legacy answer is `true` or `false`."""

    yes: str
    """What is the case when the answer is yes."""
    no: str

    @property
    def options(self) -> Mapping[str, str]:
        """The two descriptions, under the ids `true` and `false`."""
        return {"true": self.yes, "false": self.no}


@dataclass(frozen=True)
class Score(_Question):
    """Place something on a scale of 2 to 10 levels. The legacy answer is a level's id."""

    options: Mapping[str, str]
    """The levels' descriptions by id, lowest first."""


Question = Choice | YesNo | Score
StateT = TypeVar("StateT", bound=State)


@dataclass(frozen=True, kw_only=True)
class Consumer(Generic[StateT]):
    """One kind of decision that rules already make. Returned by `ak_consumers`."""

    name: str
    """What requests and the user's consent call it: lower-case words joined by hyphens."""
    description: str
    """One line, for `ak eval decision --help`."""
    state: type[StateT]
    questions: Callable[[StateT], Mapping[str, Question]]
    """The questions by id; the ids are the keys of a request's `legacy`.

    It is called with the state, for the ids, and with the redacted state, for the wording.
    Both calls must give as many questions and options, in the same order.
    """
    example_state: Mapping[str, object]
    example_legacy: Mapping[str, str | bool]
    """With `example_state`, the valid request that `--example` prints."""
    legacy_help: str = ""
    """Describes `legacy` in `--help`. Needed only if the ids depend on the state."""
    version: str | None = None
    """Reported as `profile_version`, so that results of other wordings can be told apart."""
    max_request_bytes: int = 32 * 1024
    """At most 128 KiB."""
    problem: str = ""
    """Why it cannot be used, if it was made from a file with a mistake. Shown in its place."""


AnyConsumer = Consumer[Any]


class Reason(StrEnum):
    """Why an allowed comparison did not complete."""

    CREDENTIAL_MISSING = "credential_missing"
    AUTHENTICATION_FAILED = "authentication_failed"
    PAYMENT_REQUIRED = "payment_required"
    ENDPOINT_REQUIRED = "endpoint_required"
    MODEL_REQUIRED = "model_required"
    MODEL_UNAVAILABLE = "model_unavailable"
    REDACTION_FAILED = "redaction_failed"
    REQUEST_TOO_LARGE = "request_too_large"
    INVALID_REQUEST = "invalid_request"
    RATE_LIMITED = "rate_limited"
    TIMEOUT = "timeout"
    PROVIDER_UNAVAILABLE = "provider_unavailable"
    INVALID_RESPONSE = "invalid_response"
    ANSWER_CUT_OFF = "answer_cut_off"


class UnavailableError(Exception):
    """Raised by a provider. It takes no text, so nothing of a reply can reach the output."""

    def __init__(self, reason: Reason, *, retry: bool | None = None) -> None:
        """The core waits and tries again after a rate limit and after HTTP 408, 429 and 5xx.

        Set `retry` only where the reply says otherwise, as of an allowance that is spent.
        """
        super().__init__(reason)
        self.reason = reason
        self.retry = retry


class FieldsRefusedError(UnavailableError):
    """Raised by `decode` when the service refuses fields that a request can do without.

    The core asks again with their names in `Inquiry.without`, and keeps them there for the run.
    """

    def __init__(self, *fields: str) -> None:
        super().__init__(Reason.INVALID_REQUEST, retry=False)
        self.fields = frozenset(fields)


def failure_by_status(status: int) -> UnavailableError:
    """What an HTTP status means where the body says no more. Raise it from `decode`."""
    reason = {
        400: Reason.INVALID_REQUEST,
        401: Reason.AUTHENTICATION_FAILED,
        402: Reason.PAYMENT_REQUIRED,
        403: Reason.AUTHENTICATION_FAILED,
        408: Reason.TIMEOUT,
        413: Reason.REQUEST_TOO_LARGE,
        422: Reason.INVALID_REQUEST,
        429: Reason.RATE_LIMITED,
    }.get(status, Reason.INVALID_RESPONSE if status < 300 else Reason.PROVIDER_UNAVAILABLE)
    return UnavailableError(reason, retry=status in (408, 429) or status >= 500)


@dataclass(frozen=True)
class Credential:
    """A variable that the core reads from the environment, then from the user's `.env`."""

    name: str
    pattern: str = r"[!-~]+"
    """A value that does not match in full counts as missing."""
    required: bool = True


@dataclass(frozen=True, repr=False)
class Access:
    """How a provider reaches its service."""

    credentials: Mapping[str, str]
    """The provider's own credentials by name. An absent optional one is left out."""
    endpoint: str = ""
    """The user's `semantic_decision.endpoint`, given only to a provider that `uses_endpoint`."""


@dataclass(frozen=True)
class Inquiry:
    """What a provider asks: redacted, with opaque ids, and without the legacy answers."""

    model: str
    state: Mapping[str, JsonValue]
    questions: Mapping[str, Question]
    without: frozenset[str] = frozenset()
    """The fields to leave out of the request, since `decode` raised `FieldsRefusedError`."""


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A model's answer to one question, in the ids of that question's `options`.

    Give `choice`, `probabilities` or both, as reported. The core checks that they fit the
    question and each other, and normalises away rounding.
    """

    choice: str | None = None
    probabilities: Mapping[str, float] | None = None
    confidence: float | None = None


@dataclass(frozen=True, kw_only=True)
class Judgment:
    """A decoded reply."""

    model: str
    """The model that answered, which may be more exact than the one asked for."""
    estimates: Mapping[str, Estimate]
    """By question id."""
    input_tokens: int | None = None
    output_tokens: int | None = None


@dataclass(frozen=True)
class Discovery:
    """How to list a service's models. With no model set, the core uses the only one listed."""

    encode: Callable[[Access], Request]
    decode: Callable[[Reply], Sequence[str]]


@dataclass(frozen=True, kw_only=True)
class Provider:
    """One decision service. Returned by `ak_providers`.

    `AGENTKIT_<NAME>_HOST=127.0.0.1:PORT` sends its requests to a test server instead.
    """

    name: str
    encode: Callable[[Inquiry, Access], Request]
    """Raises `UnavailableError` for an inquiry that the service would refuse or cut.

    `--validate-only` calls it too, for each of `models`, with made-up credentials.
    """
    decode: Callable[[Reply, Inquiry], Judgment]
    """Raises `UnavailableError` for an error reply. Any other exception is `invalid_response`."""
    credentials: Sequence[Credential] = ()
    models: Sequence[str] = ()
    """The only models that there are, for a service with a fixed list."""
    discovery: Discovery | None = None
    uses_endpoint: bool = False
    """True if it calls the user's own server, never a vendor's."""
    max_reply_bytes: int = 1 << 20
    example_reply: Callable[[Inquiry], object] | None = None
    """The JSON of a good reply to an inquiry, with which `ak plugins check` tests `decode`."""

    def __post_init__(self) -> None:
        if not all(isinstance(each, Credential) for each in self.credentials):
            raise TypeError('`credentials` must be a list such as [Credential("ACME_API_KEY")]')
        if isinstance(self.models, str) or not all(isinstance(each, str) for each in self.models):
            raise TypeError("`models` must be a list of names")
