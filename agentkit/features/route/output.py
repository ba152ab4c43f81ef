"""Answering one route, as text or JSON. It is on the hot path, so it must not import typer."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from agentkit.core.catalog.permissions import permissions_of
from agentkit.core.config.switches import switch
from agentkit.core.files import shorten, user_home
from agentkit.core.hosts import DEFAULT_HOST, find_host
from agentkit.core.routing.router import Router, check_limit, check_request
from agentkit.core.routing.scoring import RankedSkill, Route
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.output import Heading, out, pasteable, wrap
from agentkit.sdk.skills import Skill
from agentkit.sdk.text import one_line, plural

_MOST_WARNINGS = 3
_BYTES_PER_TOKEN = 4
_MOST_REASONS = 6
_NO_STORE = Notice(
    "store.unavailable",
    "Lock entries that are backed by a skill store are not part of this build.",
)


def plain_route(arguments: Sequence[str]) -> int | None:
    """Answer words alone, or `--explicit NAME` alone. None when there are other options."""
    words = [argument for argument in arguments if argument != "--json"]
    named = words[1] if len(words) == 2 and words[0] == "--explicit" else None
    if any(word.startswith("-") and word != "-" for word in words[bool(named) :]):
        return None
    return route_and_print([] if named else words, explicit=named)


def route_and_print(
    words: Sequence[str],
    *,
    explicit: str | None = None,
    limit: int | None = None,
    runtime: str = DEFAULT_HOST,
    kits_dir: str | None = None,
    include_internal: bool = False,
    as_host: bool = False,
    explain: bool = False,
) -> int:
    """Returns the exit status."""
    intent = " ".join(words)
    if intent.strip() or explicit is None:
        check_request(intent)
    check_limit(limit)
    try:
        router = load_router(runtime, kits_dir, include_internal, as_host)
        route = router.route(intent, limit=limit) if explicit is None else router.explicit(explicit)
        if explicit is None and not as_host:
            route = route._replace(
                warnings=(*_hidden(router, route, intent, kits_dir), *route.warnings)
            )
    except AkError as failure:
        if failure.exit_code == Exit.USAGE:
            raise
        route = Route("error", errors=(Notice(failure.code, str(failure)),))
    if os.environ.get("AGENTKIT_SKILL_STORE") == "1":
        route = route._replace(warnings=(*route.warnings, _NO_STORE))
    data = route_json(route) if out.json else {}
    lines = list(_lines(route, kits_dir)) if not out.json else []
    if explain:
        from agentkit.features.route.explanation import explain_route, explanation_lines

        explanation = explain_route(route)
        data["explanation"] = explanation.to_json()
        lines += explanation_lines(explanation)
    if switch("skillx").enabled:
        from agentkit.features.directory import describe_discovery, discover

        if cloud := discover(intent, route):
            route = route._replace(warnings=route.warnings + cloud.warnings)
            data |= {"warnings": [w.to_json() for w in route.warnings], "cloud": cloud.to_json()}
            lines += describe_discovery(cloud)
    warn_briefly(route.warnings)
    out.result("skills.route", data, lines)
    for error in () if out.json else route.errors:
        out.error(AkError(*error))
    return Exit.FAILURE if route.errors else Exit.OK


def load_router(
    runtime: str, kits_dir: str | None, include_internal: bool = False, as_host: bool = False
) -> Router:
    with out.progress("Indexing Skills") as progress:
        return Router.load(
            runtime=runtime,
            kits_dir=kits_dir,
            as_host=as_host,
            include_internal=include_internal and not as_host,
            progress=progress,
        )


def _hidden(router: Router, route: Route, intent: str, kits_dir: str | None) -> Iterator[Notice]:
    """A warning if a Skill that this view passes over fits best. A sure route does not look."""
    if route.outcome == "NONE" and any("--as-host" in each.message for each in route.warnings):
        wider: Router | None = load_router(route.runtime, kits_dir, as_host=True)
    else:
        sure = route.candidates and route.candidates[0].confidence == "high"
        wider = None if sure else router.widened()
    for skill, *_ in wider.route(intent).candidates[:1] if wider else ():
        if skill.offered and skill.path not in (each.skill.path for each in route.ranking):
            why = "only the model may invoke it" if skill.model_only else "this view leaves it out"
            yield Notice("route.hidden_skill", f"{skill.alias} fits, but {why}. Use --as-host.")


def warn_briefly(warnings: Sequence[Notice]) -> None:
    """A large catalog has many faults, and they must not bury the answer."""
    if out.json:
        return
    shown = warnings if out.verbose else warnings[:_MOST_WARNINGS]
    for code, message in shown:
        out.warn(Notice(code, one_line(_with_short_paths(message))))
    if more := len(warnings) - len(shown):
        out.note(f"{plural(more, 'more warning')}: see them with --verbose.")


def _with_short_paths(message: str) -> str:
    import re  # a route seldom warns

    for folder in (os.getcwd(), user_home()):
        below = rf"(?<!\S){re.escape(folder + os.sep)}\S*"
        message = re.sub(below, lambda path: shorten(path[0]), message)
    return message


def _lines(route: Route, kits_dir: str | None) -> Iterator[str]:
    if route.outcome == "NONE":
        yield f"No Skill fits ({route.roster.scored:,} scored)."
    elif route.outcome == "clarify":
        yield "These Skills fit about equally well:"
    for number, candidate in enumerate(route.candidates):
        if number or route.outcome == "clarify":
            yield ""
        yield from _candidate_lines(candidate, route.runtime, kits_dir)


def _candidate_lines(candidate: RankedSkill, runtime: str, kits_dir: str | None) -> Iterator[str]:
    skill = candidate.skill
    fit = f"{candidate.confidence} confidence, {candidate.score:.2f}"
    yield Heading(f"{skill.alias}  ({'exact' if candidate.confidence == 'exact' else fit})")
    if skill.description:
        first, *rest = wrap(one_line(skill.description, 1000), "  ")
        yield first
        if rest:
            yield rest[0] if len(rest) == 1 else f"{rest[0][:-4].rpartition(' ')[0]} ..."
    if terms := matched_terms(candidate):
        yield from wrap(one_line(", ".join(terms)), "  matched  ")
    yield f"  from     {one_line(shorten(skill.location))}"
    yield from how_to_use(skill, runtime, kits_dir, "  {:<9}")


def how_to_use(skill: Skill, runtime: str, kits_dir: str | None, label: str) -> Iterator[str]:
    """What to type next, after a word that is set in the format `label`."""
    if skill.withheld:
        yield from wrap(one_line(skill.withheld), label.format("withheld"))
    if skill.exposure == "INTERNAL":
        yield label.format("invoke") + ("only the model can" if skill.model_only else "nobody can")
    elif skill.installed:
        yield label.format("invoke") + one_line(invocation(skill, runtime))
    elif runtime != DEFAULT_HOST:
        yield label.format("install") + f"by copying it into {find_host(runtime).project_skills}"
    else:
        name = f"{skill.kit}/{skill.alias}" if skill.kit else skill.alias
        options = ["--kits-dir", kits_dir] if kits_dir and skill.kit else []
        yield from pasteable(["ak", "skills", "install", name, *options], label.format("install"))


def route_json(route: Route) -> dict[str, object]:
    return {
        "schema": "agentkit.skill-route/v1",
        "outcome": route.outcome,
        "explicit": route.explicit,
        "candidates": [_candidate_json(each, route.runtime) for each in route.candidates],
        "roster": {
            "entries": route.roster.entries,
            "scored": route.roster.scored,
            "bytes": route.roster.listing_bytes,
            "estimatedTokens": -(-route.roster.listing_bytes // _BYTES_PER_TOKEN),
        },
        "warnings": [warning.to_json() for warning in route.warnings],
        "errors": [error.to_json() for error in route.errors],
    }


def skill_json(skill: Skill, runtime: str) -> dict[str, object]:
    permissions = permissions_of(skill)
    return {
        "identity": skill.identity,
        "alias": skill.alias,
        "intent": skill.description,
        "exposure": skill.exposure,
        "invocation": invocation(skill, runtime) or None,
        "permissions": {
            "sideEffectClass": permissions.side_effect_class,
            "executable": permissions.executable,
        },
        "source": {
            "provider": skill.provider,
            "kit": skill.kit,
            "runtime": runtime,
            "location": skill.location,
            "root": skill.root,
        },
        "cacheState": "local",
        "states": ["installed" if skill.installed else "available"],
    }


def invocation(skill: Skill, runtime: str) -> str:
    """What the user types to invoke it; empty if there is no way to."""
    usable = skill.installed and skill.exposure != "INTERNAL"
    return find_host(runtime).mark + skill.command if usable else ""


def matched_terms(candidate: RankedSkill) -> list[str]:
    """The terms that count most. A phrase is left out if one of its words is there already."""
    terms = dict.fromkeys(reason.term for reason in candidate.reasons)
    shown = [term for term in terms if " " not in term or terms.keys().isdisjoint(term.split())]
    return shown[:_MOST_REASONS]


def _candidate_json(candidate: RankedSkill, runtime: str) -> dict[str, object]:
    reasons = [f"{each.field}: {each.term}" for each in candidate.reasons[:_MOST_REASONS]]
    return skill_json(candidate.skill, runtime) | {
        "score": candidate.score,
        "confidence": candidate.confidence,
        "reasons": ["explicit"] if candidate.confidence == "exact" else reasons,
    }
