"""What a provider sees of a request, whether it could take that, and reading its answers.

It sees the redacted state, and the questions under ids that are only positions (`q0`, `o1`),
so that the caller's names tell the model nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import BaseModel

from agentkit.core.plugins import PROVIDERS, Loaded, PluginError, guard, load
from agentkit.core.redaction import Redacted, RedactionError, Redactor, load_redactor
from agentkit.features.shadow.failures import ExplainedError, explaining
from agentkit.features.shadow.request import AnyRequest, DecisionRequest, parse_request
from agentkit.features.shadow.results import Comparison, ModelAnswer
from agentkit.sdk.decision import (
    Access,
    Estimate,
    Inquiry,
    Provider,
    Question,
    Reason,
    Score,
    UnavailableError,
    YesNo,
)
from agentkit.sdk.redaction import SECRET
from agentkit.sdk.text import one_line

# Services round each probability, to two decimals at worst. A sum further from 1 than that
# can explain is not a distribution, and scaling it would hide a broken server.
_ROUNDING = 0.005
_LEAST_SLACK = 0.051


def validate(request: AnyRequest, providers: Loaded[Provider] | None = None) -> Comparison:
    """Check that the request can be redacted, and that every installed provider could take it.

    It reads no preference and no credential, and uses no network.
    """
    return next(validate_all([parse_request(request)], providers or load(PROVIDERS)))


def validate_all(
    requests: Iterable[DecisionRequest], providers: Loaded[Provider]
) -> Iterator[Comparison]:
    """`validate` for many requests, with the redaction rules loaded once."""
    redactor = cache(load_redactor)
    for request in requests:
        warnings = list(providers.warnings)
        try:
            with explaining(""):
                inquiry, removed = inquiry_about(request, redactor())
            for provider in providers.declarations:
                with guard("provider", provider.name, passing=(ExplainedError,), warnings=warnings):
                    _check_fit(provider, inquiry)
            outcome: dict[str, object] = {"status": "validated", "redactions": removed or None}
        except ExplainedError as error:
            outcome = error.outcome
        yield request.result({}, policy_reason="offline_validation", warnings=warnings, **outcome)


def _check_fit(provider: Provider, inquiry: Inquiry) -> None:
    for model in provider.models or [""]:
        try:
            provider.encode(replace(inquiry, model=model), made_up_access(provider))
        except UnavailableError as error:
            who = f"{provider.name} {model}".strip()
            raise ExplainedError(
                error.reason, f"{who}: {ExplainedError(error.reason).detail}"
            ) from None


def made_up_access(provider: Provider) -> Access:
    """Enough for a provider to encode a request that is never sent."""
    credentials = {each.name: f"made-up-{each.name}" for each in provider.credentials}
    return Access(credentials, "http://127.0.0.1" if provider.uses_endpoint else "")


def inquiry_about(request: DecisionRequest, redactor: Redactor) -> tuple[Inquiry, dict[str, int]]:
    """What may be sent, as yet to no model, and how much of each category was removed."""
    copier = _Copier(redactor.redact)
    state = copier.copy(request.state)
    with suppress(PluginError), guard("consumer", "", passing=(RedactionError,)):
        questions = list(request.consumer.questions(state).values())
        facts = state.model_dump(mode="json", by_alias=True, exclude_none=True, warnings=False)
        asked = {f"q{n}": _opaque(each, copier.copy) for n, each in enumerate(questions)}
        if list(map(_shape, questions)) == list(map(_shape, request.questions.values())):
            if copier.removed:
                _require_distinct_options(request.questions, redactor)
            return Inquiry("", facts, asked), dict(sorted(copier.removed.items()))
    raise RedactionError(
        "redaction.unverified",
        "The consumer cannot ask the same questions about the redacted state.",
        "Take what `ak redact` removes out of the request.",
    )


def _require_distinct_options(questions: Mapping[str, Question], redactor: Redactor) -> None:
    """Between "About [redacted-url]" and "About [redacted-url]", a model could only guess."""
    redact = cache(redactor.redact)
    for name, question in questions.items():
        descriptions = set(question.options.values())
        if len({redact(each).text for each in descriptions}) < len(descriptions):
            raise RedactionError(
                "redaction.options_alike",
                f"Two options of {one_line(name, 64)} read the same once they are redacted.",
                "Tell them apart in words, not by an address, a path or a number alone.",
            )


class _Copier:
    """Redacts the values of one request."""

    def __init__(self, redact: Callable[[str], Redacted]) -> None:
        self.removed: Counter[str] = Counter()
        self._redact = redact
        self._originals: defaultdict[str, list[str]] = defaultdict(list)

    def copy(self, value: Any, label: str = "") -> Any:
        """`label` is the `key: ` that the value stands under, which may show it to be private.

        The copy is not validated again: a marker need not fit a field's type or length.
        """
        if isinstance(value, str | int | float) and not isinstance(value, bool):
            return self._scalar(value, label)
        if type(value) in (tuple, list, set, frozenset):
            return type(value)(self.copy(item, label) for item in value)
        if not isinstance(value, BaseModel | dict):
            return value
        declared, fields = getattr(type(value), "model_fields", {}), {}
        for key, item in dict(value).items():
            name = key if key in declared else self.copy(key)
            sent_as = declared[key].serialization_alias or key if key in declared else name
            fields[name] = self.copy(item, label if self._is_secret(label) else f"{sent_as}: ")
        return value.model_copy(update=fields) if isinstance(value, BaseModel) else fields

    def _scalar(self, value: str | float, label: str) -> str | float:
        text = str(value)
        if isinstance(value, str) and self._is_secret(label):
            redacted, removed = "[redacted-secret]", [SECRET]
        else:
            alone = self._redact(text)
            labelled = self._redact(label + alone.text)
            redacted = labelled.text.removeprefix(label)
            removed = [each.category for each in alone.removed + labelled.removed]
        if redacted == text:
            return value
        self.removed.update(removed)
        # Different texts stay different, since any of them may be an id.
        alike = self._originals[redacted]
        if text not in alike:
            alike.append(text)
        return redacted if text == alike[0] else f"{redacted} ({alike.index(text) + 1})"

    def _is_secret(self, label: str) -> bool:
        """Whether the rules would take a word after this label for a password."""
        return "7zqwkpvx4mrt" not in self._redact(f"{label}7zqwkpvx4mrt").text


def _shape(question: Question) -> tuple[type, int]:
    return type(question), len(question.options)


def _opaque(question: Question, redact: Callable[[str], str]) -> Question:
    question = replace(question, instructions=redact(question.instructions), topic="")
    if isinstance(question, YesNo):
        return replace(question, yes=redact(question.yes), no=redact(question.no))
    texts = enumerate(question.options.values())
    return replace(question, options={f"o{n}": redact(text) for n, text in texts})


def read_answers(
    estimates: Mapping[str, Estimate],
    asked: Mapping[str, Question],
    questions: Mapping[str, Question],
) -> dict[str, ModelAnswer]:
    """Check the estimates, and put them in the caller's ids. `asked` is `questions` as sent."""
    _require(estimates.keys() == asked.keys())
    return {
        name: _answer(estimates[key], list(asked[key].options), question)
        for key, (name, question) in zip(asked, questions.items(), strict=True)
    }


def _answer(estimate: Estimate, menu: list[str], question: Question) -> ModelAnswer:
    _require(estimate.confidence is None or 0 <= estimate.confidence <= 1)
    shares = None if estimate.probabilities is None else _normalise(estimate.probabilities, menu)
    if estimate.choice is None and shares:
        picked = shares.index(max(shares))
    else:
        _require(estimate.choice in menu)
        picked = menu.index(str(estimate.choice))
        _require(not shares or shares[picked] == max(shares))

    choice = list(question.options)[picked]
    probabilities = dict(zip(question.options, shares, strict=True)) if shares else None
    if isinstance(question, YesNo):
        return ModelAnswer(kind="yes_no", choice=choice == "true", probabilities=probabilities)
    score = None
    if isinstance(question, Score) and shares:
        score = round(sum(level * share for level, share in enumerate(shares)), 6)
    return ModelAnswer(
        kind="score" if isinstance(question, Score) else "choice",
        choice=choice,
        score=score,
        confidence=estimate.confidence,
        probabilities=probabilities,
    )


def _normalise(probabilities: Mapping[str, float], menu: list[str]) -> list[float]:
    _require(probabilities.keys() == set(menu))
    shares = [probabilities[option] for option in menu]
    _require(all(0 <= share <= 1 for share in shares))
    total = sum(shares)
    _require(total > 0 and abs(total - 1) <= max(_LEAST_SLACK, _ROUNDING * len(menu)))
    return [round(share / total, 6) for share in shares]


def _require(holds: bool) -> None:
    if not holds:
        raise UnavailableError(Reason.INVALID_RESPONSE)
