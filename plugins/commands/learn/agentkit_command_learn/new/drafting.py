"""A suggestion as the text of a SKILL.md, and that text put through the gate."""

import json
import os
import re
from pathlib import Path

from agentkit import Candidate, propose_change, propose_skill
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.skills import SKILL_FILE
from agentkit_command_learn.drafts import FileDraft
from agentkit_command_learn.new.suggestions import Suggestion
from agentkit_command_learn.subjects import Subject, find_subject

_FRONTMATTER = re.compile(r"(?s)\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.MULTILINE)


def present_text(suggestion: Suggestion) -> str:
    """The SKILL.md that it would change; empty for a new Skill."""
    return _subject(suggestion).files.get(SKILL_FILE, "") if suggestion.kind == "change" else ""


def draft_of(suggestion: Suggestion) -> FileDraft:
    return FileDraft(f"proposal-{suggestion.id}", SKILL_FILE, present_text(suggestion))


def proposed_text(suggestion: Suggestion) -> str:
    """The user's draft if there is one, else the model's text."""
    edited = draft_of(suggestion).read()
    return _models_text(suggestion) if edited is None else edited


def _models_text(suggestion: Suggestion) -> str:
    """The model writes no frontmatter, so it can grant no permission there."""
    present = present_text(suggestion)
    found = _FRONTMATTER.match(present)
    fields = found[1] if found else f"name: {suggestion.name}\n" if not present else ""
    body = present[found.end() :] if found else present
    if suggestion.description:
        quoted = json.dumps(suggestion.description, ensure_ascii=False)
        fields = _with_field(fields, "description", f"description: {quoted}\n")
    if suggestion.automatic:
        fields = _with_field(fields, "disable-model-invocation", "")
    if suggestion.body:
        body = f"\n{suggestion.body}\n"
    return f"---\n{fields}---\n{body}" if found or fields else body


def _with_field(fields: str, key: str, line: str) -> str:
    """With `line` in place of a field and its indented lines, or else at the end."""
    entry = re.search(rf"""(?m)^["']?{key}["']?[ \t]*:.*\n(?:\n*[ \t].*\n)*""", fields)
    return fields[: entry.start()] + line + fields[entry.end() :] if entry else fields + line


def candidate_of(suggestion: Suggestion, text: str, *, dry_run: bool = False) -> Candidate:
    """Check and evaluate this SKILL.md for it, and record that unless `dry_run`."""
    if suggestion.kind == "change":
        base = _subject(suggestion).base
        return propose_change(base, {SKILL_FILE: text}, dry_run=dry_run).candidate
    return propose_skill(
        suggestion.name,
        {SKILL_FILE: text},
        user_wide=suggestion.project is None,
        requests=suggestion.requests,
        others=suggestion.others,
        cwd=_folder(suggestion),
        runtime=suggestion.runtime,
        dry_run=dry_run,
    ).candidate


def _subject(suggestion: Suggestion) -> Subject:
    return find_subject(suggestion.name, suggestion.runtime, _folder(suggestion))


def _folder(suggestion: Suggestion) -> str:
    if os.path.isdir(suggestion.directory):
        return suggestion.directory
    if suggestion.project is None:
        return str(Path.home())
    message = f"The project of {suggestion.name}, {suggestion.project}, is no longer there."
    raise AkError("learn.skill_moved", message, Exit.NOT_FOUND)
