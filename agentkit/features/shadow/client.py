"""Asking the chosen provider: settle on a model, send, wait and retry, and explain a failure.

No explanation holds words from a provider's reply, which may repeat the request.
"""

from __future__ import annotations

import math
import random
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import TypeVar

from agentkit.core.config.consent import DecisionPolicy
from agentkit.core.config.sources import read_credentials
from agentkit.core.outbound import Deadline, Gate
from agentkit.core.plugins import PluginError, guard
from agentkit.core.redaction import RedactionError, Redactor
from agentkit.features.shadow.inquiry import inquiry_about, read_answers, remembering
from agentkit.features.shadow.request import DecisionRequest
from agentkit.features.shadow.results import Answer, Provenance, Usage
from agentkit.sdk.decision import Access, Provider, Reason, UnavailableError, failure_by_status
from agentkit.sdk.errors import AkError
from agentkit.sdk.http import Reply, Request
from agentkit.sdk.redaction import SECRET

_SET = "ak config prefs set semantic_decision"
_USUAL_DETAIL = {
    Reason.CREDENTIAL_MISSING: "A credential is missing. See `ak config status`.",
    Reason.AUTHENTICATION_FAILED: "The provider refused the credentials. See `ak config status`.",
    Reason.PAYMENT_REQUIRED: "The provider wants payment. Check your account's credit and plan.",
    Reason.ENDPOINT_REQUIRED: f"No server is set. Run `{_SET}.endpoint <url>`.",
    Reason.MODEL_REQUIRED: f"The provider has several models. Run `{_SET}.model <name>`.",
    Reason.MODEL_UNAVAILABLE: f"That model is not on offer. Run `{_SET}.model <name>`.",
    Reason.REDACTION_FAILED: "Redaction could not be verified, so nothing was sent.",
    Reason.REQUEST_TOO_LARGE: "The request is too large for the model. Shorten it or ask less.",
    Reason.INVALID_REQUEST: "The provider does not accept the request's form.",
    Reason.RATE_LIMITED: "The provider's rate limit or allowance is used up. Try again later.",
    Reason.TIMEOUT: f"No whole reply came in time. Run `{_SET}.timeout_ms <ms>` to wait longer.",
    Reason.PROVIDER_UNAVAILABLE: "The provider could not be reached, or failed. Try again later.",
    Reason.INVALID_RESPONSE: "The provider's reply was malformed or did not fit the questions.",
}
_BUSY_STATUSES = (429, 503, 529)
# In seconds. The patience outlasts a limit that is counted by the minute.
_FIRST_WAIT, _LONGEST_WAIT, _PATIENCE, _SUSPENSION = 0.25, 16, 120, 30
# Enough that chance does not end a run, and few enough that a dead provider soon does.
_FAILURES_IN_A_ROW = 20


class ExplainedError(UnavailableError):
    """A reason, with what happened and what to do next."""

    def __init__(self, reason: Reason, detail: str = "", *, retry: bool = False) -> None:
        super().__init__(reason, retry=retry)
        self.detail = detail or _USUAL_DETAIL[reason]
        self.asked_wait: float | None = None
        """The seconds that a busy provider asked for: 0 if it did not say, None if not busy."""


def explain(error: UnavailableError, reply: Reply | None = None) -> ExplainedError:
    """A provider's failure, with all that the reply's status and headers add to it."""
    if isinstance(error, ExplainedError):
        return error
    if reply is None:
        return ExplainedError(error.reason)
    limited = error.reason is Reason.RATE_LIMITED
    usual = limited or bool(failure_by_status(reply.status).retry)
    explained = ExplainedError(error.reason, retry=usual if error.retry is None else error.retry)
    asked = _asked_wait(reply.headers)
    if explained.retry and (limited or asked is not None or reply.status in _BUSY_STATUSES):
        explained.asked_wait = asked or 0.0
        if not limited:
            explained.detail = f"The provider is busy (HTTP {reply.status}). Try again later."
    elif error.reason is Reason.PROVIDER_UNAVAILABLE and not explained.retry:
        explained.detail = (
            f"The server does not offer this API at that address (HTTP {reply.status}). "
            "Check the provider and the endpoint in `ak config status`."
        )
    return explained


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def doubling_wait(failures: int) -> float:
    """Seconds, spread a little so that many clients do not return together."""
    return min(_FIRST_WAIT * 2.0 ** min(failures - 1, 10), _LONGEST_WAIT) * random.uniform(0.75, 1)


class Backoff:
    """When a provider may next be asked. It holds for all threads, whichever of them was told.

    While the provider is busy, requests wait. While it is suspended, they fail unsent.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._until = Deadline.after(0)
        self._suspension = Deadline.after(0), Reason.PROVIDER_UNAVAILABLE, ""
        self._patience = Deadline.after(0)
        self._refusals = 0
        self._latest: deque[Reason | None] = deque(maxlen=_FAILURES_IN_A_ROW)

    def wait(self) -> None:
        """Sleep until a request may go, or raise ExplainedError if none will soon."""
        while not self._suspension[0].remaining:
            if not (seconds := self._until.remaining):
                return
            time.sleep(min(seconds, _FIRST_WAIT))
        raise ExplainedError(*self._suspension[1:])

    def hold(self, busy: ExplainedError) -> float:
        """Make all requests wait. Returns the seconds: infinity if it has been busy too long."""
        with self._lock:
            if not self._refusals:
                self._patience = Deadline.after(_PATIENCE)
            # Requests that were under way together are refused together, and count once.
            if not self._refusals or not self._until.remaining:
                self._refusals += 1
            seconds = max(busy.asked_wait or 0, doubling_wait(self._refusals))
            if seconds < self._patience.remaining:
                self._until = max(self._until, Deadline.after(seconds))
                return self._until.remaining
            self.suspend(busy.reason, "the provider stayed busy. Try again later.", seconds)
            return math.inf

    def record(self, failure: ExplainedError | None) -> None:
        """Note how a request that was sent ended, and suspend a provider that only fails."""
        with self._lock:
            self._latest.append(failure.reason if failure else None)
            if failure is None or failure.asked_wait is None:
                self._refusals = 0
            if failure is None:
                return
            if failure.reason is Reason.RATE_LIMITED and not failure.retry:
                self.suspend(failure.reason, "the provider's allowance is used up.")
            elif self._latest.count(failure.reason) == _FAILURES_IN_A_ROW:
                why = f"{_FAILURES_IN_A_ROW} in a row had failed. {failure.detail}"
                self.suspend(failure.reason, why)

    def suspend(self, reason: Reason, why: str, seconds: float = 0) -> None:
        """Send nothing for at least that long."""
        until = Deadline.after(max(seconds, _SUSPENSION))
        self._suspension = max(self._suspension, (until, reason, f"Not sent, since {why}"))


T = TypeVar("T")

_RETRIES = 2
_FAILURES_AFTER_SENDING = {
    "outbound.timeout": Reason.TIMEOUT,
    "outbound.invalid_reply": Reason.INVALID_RESPONSE,
    "outbound.unreachable": Reason.PROVIDER_UNAVAILABLE,
}


@dataclass
class Call:
    """One comparison's dealings with the provider, however far they get."""

    provenance: Provenance
    is_permitted: Callable[[], bool]
    redactions: Mapping[str, int] | None = None
    deadline: Deadline | None = None

    @property
    def allowed(self) -> bool:
        """The gate asks before each request, since consent can end during a wait."""
        return self.is_permitted()

    def note(self, **facts: object) -> None:
        """Add to the provenance."""
        self.provenance = self.provenance.model_copy(update=facts)

    def note_sent(self, started: float) -> None:
        self.note(provider_attempted=True, latency_ms=round((time.monotonic() - started) * 1000))


class Client:
    """Any number of questions to one provider, from any number of threads.

    A `patient` one waits for a busy provider, and gives each try its own deadline. Otherwise one
    deadline covers all the tries of a comparison. Use it inside `explaining`.
    """

    def __init__(
        self, provider: Provider, policy: DecisionPolicy, redactor: Redactor, *, patient: bool
    ) -> None:
        self._backoff = Backoff()
        self._provider = provider
        self._access = Access(_credentials(provider), endpoint_of(provider, policy))
        self._model = configured_model(provider, policy.model)
        self._timeout = policy.timeout_ms / 1000
        self._patient = patient
        self._discovering = threading.Lock()
        self._redactor = remembering(redactor.with_literals(*self._access.credentials.values()))
        self._gate = Gate(provider.name, self._redactor, max_reply_bytes=provider.max_reply_bytes)

    def close(self) -> None:
        """Close the connections, and stop the threads that still wait for their turn."""
        self._backoff.suspend(
            Reason.PROVIDER_UNAVAILABLE, "the run ended, or its settings changed.", math.inf
        )
        self._gate.close()

    def ask(self, request: DecisionRequest, call: Call) -> dict[str, Answer]:
        """The model's answers, by the caller's question ids."""
        inquiry, removed = inquiry_about(request, self._redactor)
        call.redactions = removed or None
        inquiry = replace(inquiry, model=self.model(call))
        call.note(requested_model=inquiry.model)

        def read(reply: Reply) -> dict[str, Answer]:
            judgment = self._provider.decode(reply, inquiry)
            answers = read_answers(judgment.estimates, inquiry.questions, request.questions)
            usage = Usage(input_tokens=judgment.input_tokens, output_tokens=judgment.output_tokens)
            reported = None if usage == Usage() else usage
            call.note(resolved_model=self._shown(judgment.model), usage=reported)
            return answers

        return self._exchange(self._provider.encode(inquiry, self._access), read, call)

    def model(self, call: Call) -> str:
        """The model that is set, or else the only one that the provider lists."""
        with self._discovering:
            if self._model is None:
                if (discovery := self._provider.discovery) is None:
                    raise ExplainedError(Reason.MODEL_REQUIRED)

                def read(reply: Reply) -> str:
                    listed = sorted(set(map(self._shown, discovery.decode(reply))))
                    if len(listed) != 1:
                        raise _choose_among(listed, Reason.MODEL_REQUIRED)
                    return listed[0]

                self._model = self._exchange(discovery.encode(self._access), read, call)
            return self._model

    def _shown(self, model: str) -> str:
        """A model's name is the only text of a reply that is ever shown."""
        if not re.fullmatch(r"[ -~]{1,256}", model):
            raise ExplainedError(Reason.INVALID_RESPONSE)
        redacted = self._redactor.redact(model) if model != self._model else None
        return redacted.text if redacted and SECRET in redacted.counts else model

    def _exchange(self, request: Request, decode: Callable[[Reply], T], call: Call) -> T:
        """Send a request and decode its reply, trying again while that is worth it."""
        failures = 0
        while True:
            self._backoff.wait()
            if self._patient or call.deadline is None:
                call.deadline = Deadline.after(self._timeout)
            try:
                result = self._decode(decode, self._send(request, call, call.deadline))
            except ExplainedError as error:
                busy = error.asked_wait is not None
                failures += not (busy and self._patient)
                seconds = self._backoff.hold(error) if busy else doubling_wait(failures)
                patience = math.inf if self._patient else call.deadline.remaining
                if not error.retry or failures > _RETRIES or seconds >= patience:
                    self._backoff.record(error)
                    raise
                time.sleep(0 if busy else seconds)
            else:
                self._backoff.record(None)
                return result

    def _send(self, request: Request, call: Call, deadline: Deadline) -> Reply:
        started = time.monotonic()
        try:
            reply = self._gate.send(request, call, deadline, self._model)
        except AkError as error:
            if error.code not in _FAILURES_AFTER_SENDING:
                raise
            reason = _FAILURES_AFTER_SENDING[error.code]
            detail = "" if reason is Reason.TIMEOUT else str(error)
            call.note_sent(started)
            raise ExplainedError(reason, detail, retry=error.code.endswith("unreachable")) from None
        call.note_sent(started)
        return reply

    def _decode(self, decode: Callable[[Reply], T], reply: Reply) -> T:
        try:
            with guard("provider", self._provider.name, passing=(UnavailableError,)):
                return decode(reply)
        except UnavailableError as error:
            raise explain(error, reply) from None
        except PluginError as error:
            if is_mistake(error.fault):
                raise ExplainedError(Reason.PROVIDER_UNAVAILABLE, str(error)) from None
            raise explain(failure_by_status(reply.status), reply) from None


def is_mistake(fault: BaseException) -> bool:
    """Whether a fault of `decode` lies in its code, since no reply could have caused it."""
    if isinstance(fault, AttributeError):
        return not isinstance(fault.obj, dict | list | str | int | float | None)
    return isinstance(fault, NameError | ImportError)


@contextmanager
def explaining(provider: str) -> Iterator[None]:
    """Turn a refusal, a failure to redact and a fault of the plugin into an ExplainedError."""
    try:
        with guard("provider", provider, passing=(UnavailableError, AkError)):
            yield
    except UnavailableError as error:
        raise explain(error) from None
    except RedactionError as error:
        raise ExplainedError(Reason.REDACTION_FAILED, str(error)) from None
    except PluginError as error:
        raise ExplainedError(Reason.PROVIDER_UNAVAILABLE, str(error)) from None


def endpoint_of(provider: Provider, policy: DecisionPolicy) -> str:
    """The user's endpoint, which a vendor's provider never gets."""
    if provider.uses_endpoint and not policy.endpoint:
        raise ExplainedError(Reason.ENDPOINT_REQUIRED)
    return (policy.endpoint or "") if provider.uses_endpoint else ""


def _credentials(provider: Provider) -> dict[str, str]:
    try:
        values = read_credentials(credential.name for credential in provider.credentials)
    except AkError as error:
        raise ExplainedError(Reason.CREDENTIAL_MISSING, str(error)) from None
    for credential in provider.credentials:
        value = values.get(credential.name)
        if credential.required if value is None else not re.fullmatch(credential.pattern, value):
            raise ExplainedError(
                Reason.CREDENTIAL_MISSING,
                f"{credential.name} is {'not set' if value is None else 'malformed'}. "
                "Set it in the environment or in $AGENTKIT_HOME/.env.",
            )
    return values


def configured_model(provider: Provider, model: str | None) -> str | None:
    """The model to ask, or None if the provider must first be asked which it has."""
    if not provider.models or model in provider.models:
        return model
    if model is None and len(provider.models) == 1:
        return provider.models[0]
    reason = Reason.MODEL_UNAVAILABLE if model else Reason.MODEL_REQUIRED
    raise _choose_among(provider.models, reason)


def _choose_among(models: Sequence[str], reason: Reason) -> ExplainedError:
    if not models:
        return ExplainedError(Reason.MODEL_UNAVAILABLE, "The provider lists no model.")
    command = "ak config prefs set semantic_decision.model <name>"
    listed = ", ".join(models[:8])
    return ExplainedError(
        reason, f"Choose one of the provider's models ({listed}): run `{command}`."
    )
