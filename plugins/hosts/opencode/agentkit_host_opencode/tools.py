"""The events of one tool call, which OpenCode stores in one part together with its result."""

import re
from collections.abc import Iterator

from agentkit.sdk import evidence
from agentkit.sdk.evidence import Action, Event, HostNote, Place, Record, Topic, clip, string
from agentkit.sdk.hosts import dig

SKILL_FOLDER = "Base directory for this skill: "
"""What OpenCode puts after a Skill's text."""

_ACTIONS = {
    "bash": (Action.COMMAND, "command"),
    "read": (Action.READ, "filePath"),
    "edit": (Action.EDIT, "filePath"),
    "write": (Action.EDIT, "filePath"),
    "apply_patch": (Action.EDIT, "patchText"),
    "skill": (Action.SKILL, "name"),
}
"""What each tool does, and which of its arguments is the target."""
_REJECTED = "The user rejected permission"
_FEEDBACK = "with the following feedback: "
_NEVER_RAN = ("The user has specified a rule", "The user dismissed", "Tool execution aborted")


def tool_events(line: int, part: Record) -> Iterator[Event]:
    tool, state = string(part["tool"]), part["state"]
    action, argument = _ACTIONS.get(tool, (Action.OTHER, ""))
    target = dig(state, str, "input", argument)
    if tool == "apply_patch":
        target = next(iter(re.findall(r"(?m)^\*\*\* \w+ File: (.+)", target)), "")
    error, output = dig(state, str, "error"), dig(state, str, "output")

    if child := tool == "task" and dig(state, str, "metadata", "sessionId"):
        yield evidence.Subagent(line, child, dig(state, str, "input", "subagent_type"))
    if error.startswith(_REJECTED):
        yield evidence.Interruption(line, rejected=True, target=target)
        if feedback := error.partition(_FEEDBACK)[2]:
            yield evidence.UserWords(line, feedback, Place.REJECTION)
    elif tool == "skill" and error.startswith(f'Skill "{target}" not found'):
        yield HostNote(line, Topic.UNKNOWN_SKILL, target)
    elif state["status"] in ("pending", "running") or error.startswith(_NEVER_RAN):
        return
    elif tool == "skill" and not error:
        yield evidence.SkillUse(line, target)
        text = output.partition(f"# Skill: {target}\n")[2].rpartition(SKILL_FOLDER)[0]
        yield HostNote(line, Topic.SKILL_TEXT, text.strip())
    elif tool == "question" and not error:
        yield from _question_events(line, state)
    else:
        failed = bool(error or dig(state, int, "metadata", "exit"))
        shown = clip(error or output, target)
        yield evidence.ToolRun(line, line, action, target, shown, failed, tool)


def _question_events(line: int, state: Record) -> Iterator[Event]:
    """An answer that is none of the agent's options is the user's own words."""
    questions, answers = state["input"]["questions"], state["metadata"]["answers"]
    for question, picked in zip(questions, answers, strict=False):
        yield HostNote(line, Topic.QUESTION, string(question["question"]))
        yield HostNote(line, Topic.ANSWER, ", ".join(picked))
        options = {option["label"] for option in question["options"]}
        for answer in picked:
            if answer not in options:
                yield evidence.UserWords(line, answer, Place.ANSWER)
