"""Sending one comparison's requests through the gate, with retries inside one deadline."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from agentkit.core.outbound.gate import Consent, Deadline, Gate
from agentkit.core.plugins import PLUGIN_FAULTS
from agentkit.features.shadow.reasons import ExplainedError
from agentkit.features.shadow.result import Usage
from agentkit.features.shadow.waiting import Pause, asked_wait, backoff
from agentkit.sdk.decision import Reason, UnavailableError
from agentkit.sdk.errors import AkError
from agentkit.sdk.http import Reply, Request

T = TypeVar("T")

_RETRIES = 2
_GATE_REASONS = {
    "outbound.timeout": Reason.TIMEOUT,
    "outbound.invalid_reply": Reason.INVALID_RESPONSE,
}


@dataclass
class Trace:
    """What is known of one attempt, however far it got."""

    provider_attempted: bool = False
    requested_model: str | None = None
    resolved_model: str | None = None
    latency_ms: int | None = None
    usage: Usage | None = None


@dataclass(frozen=True)
class Call:
    """The requests of one comparison, which share its deadline."""

    gate: Gate
    consent: Consent
    deadline: Deadline
    pause: Pause
    trace: Trace

    def run(self, request: Request, decode: Callable[[Reply], T]) -> T:
        """Send a request and decode its reply, trying again while that is worth it."""
        failures, limited = 0, False
        while True:
            headers: Mapping[str, str] = {}
            try:
                reply = self._send(request)
                headers = reply.headers
                return _decoded(decode, reply)
            except UnavailableError as error:
                if limited and error.reason is Reason.TIMEOUT:
                    # The wait took the time, so a batch should send this again.
                    raise UnavailableError(Reason.RATE_LIMITED) from None
                failures, limited = failures + 1, limited or error.reason is Reason.RATE_LIMITED
                if not self._wait_to_retry(error, asked_wait(headers), failures):
                    raise

    def _send(self, request: Request) -> Reply:
        try:
            reply = self.gate.send(request, self.consent, self.deadline)
        except AkError as error:
            if error.code == "outbound.redaction_failed":
                raise ExplainedError(Reason.REDACTION_FAILED, str(error)) from None
            if error.code in ("outbound.not_allowed", "outbound.address_refused"):
                raise
            self.trace.provider_attempted = True
            if reason := _GATE_REASONS.get(error.code):
                raise UnavailableError(reason) from None
            raise ExplainedError(Reason.PROVIDER_UNAVAILABLE, str(error), retry=True) from None
        self.trace.provider_attempted = True
        return reply

    def _wait_to_retry(self, error: UnavailableError, asked: float | None, failures: int) -> bool:
        seconds = backoff(failures) if asked is None else asked
        if error.reason is Reason.RATE_LIMITED:
            self.pause.extend(seconds if error.retry else math.inf)
        if not error.retry or failures > _RETRIES or seconds >= self.deadline.remaining:
            return False
        time.sleep(seconds)
        return self.pause.wait(self.deadline)


def _decoded(decode: Callable[[Reply], T], reply: Reply) -> T:
    try:
        return decode(reply)
    except UnavailableError:
        raise
    except PLUGIN_FAULTS:
        # The exception's own words may quote the reply.
        raise UnavailableError(Reason.INVALID_RESPONSE) from None
