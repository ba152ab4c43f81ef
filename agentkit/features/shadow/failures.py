"""When a provider fails: why, in words, and how long to wait before asking it again.

No explanation holds words from a provider's reply, which may repeat the request.
"""

import math
import random
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import TypeVar

from agentkit.core import forks
from agentkit.core.plugins import PluginError, guard
from agentkit.core.redaction import RedactionError
from agentkit.sdk.decision import FieldsRefusedError, Reason, UnavailableError, failure_by_status
from agentkit.sdk.errors import AkError
from agentkit.sdk.http import Reply

T = TypeVar("T")
_JSON_TYPES = (dict, list, str, int, float, type(None))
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
    Reason.ANSWER_CUT_OFF: (
        "The model used up its tokens before it had answered, as after long thinking. Raise the "
        "server's limit on output or context, or choose a model that thinks less."
    ),
}
_BUSY_STATUSES = (429, 503, 529)
# In seconds. The patience outlasts a limit that is counted by the minute.
_FIRST_WAIT, _LONGEST_WAIT, _PATIENCE, _SUSPENSION = 0.25, 16, 120, 30
# Enough that chance does not end a run, and few enough that a dead provider soon does.
_FAILURES_IN_A_ROW = 20


class ExplainedError(Exception):
    """A reason, with what happened and what to do next."""

    def __init__(self, reason: Reason, detail: str = "", *, retry: bool = False) -> None:
        self.reason, self.retry = reason, retry
        self.detail = detail or _USUAL_DETAIL[reason]
        self.asked_wait: float | None = None
        """The seconds that a busy provider asked for: 0 if it did not say, None if not busy."""
        self.refused_fields: frozenset[str] = frozenset()

    @property
    def outcome(self) -> dict[str, object]:
        """As the fields of a result."""
        return {"status": "unavailable", "fallback_reason": self.reason, "detail": self.detail}


@contextmanager
def explaining(provider: str) -> Iterator[None]:
    """Turn a refusal, a failure to redact and a fault of the plugin into an ExplainedError."""
    try:
        with guard("provider", provider, passing=(ExplainedError, UnavailableError, AkError)):
            yield
    except UnavailableError as error:
        raise ExplainedError(error.reason) from None
    except RedactionError as error:
        raise ExplainedError(Reason.REDACTION_FAILED, str(error)) from None
    except PluginError as error:
        raise ExplainedError(Reason.PROVIDER_UNAVAILABLE, str(error)) from None


def read_reply(decode: Callable[[Reply], T], reply: Reply) -> T:
    """What a provider's `decode` makes of a reply. Raises ExplainedError if it makes nothing.

    A fault that no reply could have caused is a mistake in its code, and is raised as it is.
    """
    try:
        return decode(reply)
    except UnavailableError as error:
        raise _explain(error, reply) from None
    except (ExplainedError, NameError, ImportError):
        raise
    except Exception as fault:
        if isinstance(fault, AttributeError) and not isinstance(fault.obj, _JSON_TYPES):
            raise
        raise _explain(failure_by_status(reply.status), reply) from None


def _explain(error: UnavailableError, reply: Reply) -> ExplainedError:
    """A provider's failure, with all that the reply's status and headers add to it."""
    limited = error.reason is Reason.RATE_LIMITED
    usual = limited or bool(failure_by_status(reply.status).retry)
    explained = ExplainedError(error.reason, retry=usual if error.retry is None else error.retry)
    if isinstance(error, FieldsRefusedError):
        explained.refused_fields = error.fields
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


def choose_among(models: Sequence[str], reason: Reason) -> ExplainedError:
    """The failure of having no model, or a wrong one, with those that there are."""
    if not models:
        return ExplainedError(Reason.MODEL_UNAVAILABLE, "The provider lists no model.")
    choose = f"Choose one of the provider's models ({', '.join(models[:8])})"
    return ExplainedError(reason, f"{choose}: run `{_SET}.model <name>`.")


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
    Moments are those of the monotonic clock.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._busy_until = self._patient_until = 0.0
        self._suspension = 0.0, Reason.PROVIDER_UNAVAILABLE, ""
        self._refusals = 0
        self._latest: deque[Reason | None] = deque(maxlen=_FAILURES_IN_A_ROW)

    def wait(self, is_wanted: Callable[[], bool]) -> None:
        """Sleep until a request may go or is not wanted. Raises ExplainedError while suspended."""
        while (now := time.monotonic()) >= self._suspension[0]:
            if now >= self._busy_until or not is_wanted():
                return
            with forks.allowed():
                time.sleep(min(self._busy_until - now, _FIRST_WAIT))
        raise ExplainedError(*self._suspension[1:])

    def hold(self, busy: ExplainedError) -> float:
        """Make all requests wait. Returns the seconds: infinity if it has been busy too long."""
        with self._lock:
            now = time.monotonic()
            if not self._refusals:
                self._patient_until = now + _PATIENCE
            # Requests that were under way together are refused together, and count once.
            if not self._refusals or now >= self._busy_until:
                self._refusals += 1
            seconds = max(busy.asked_wait or 0, doubling_wait(self._refusals))
            if now + seconds < self._patient_until:
                self._busy_until = max(self._busy_until, now + seconds)
                return self._busy_until - now
            self._suspend(busy.reason, "the provider stayed busy. Try again later.", seconds)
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
                self._suspend(failure.reason, "the provider's allowance is used up.")
            elif self._latest.count(failure.reason) == _FAILURES_IN_A_ROW:
                why = f"{_FAILURES_IN_A_ROW} in a row had failed. {failure.detail}"
                self._suspend(failure.reason, why)

    def _suspend(self, reason: Reason, why: str, seconds: float = 0) -> None:
        """Send nothing for at least that long."""
        until = time.monotonic() + max(seconds, _SUSPENSION)
        self._suspension = max(self._suspension, (until, reason, f"Not sent, since {why}"))
