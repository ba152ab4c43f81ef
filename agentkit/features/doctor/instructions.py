"""Text that reads like an attempt to steer an agent against its user.

Skills and corrections are full of ordinary imperatives ("use pnpm instead"), so the rules
look for something narrower: text that addresses the agent's own orders, its user's
knowledge or its safeguards. They are a prompt for a human to look, never a proof of safety.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache

from agentkit.features.doctor.excerpts import Engine, Sieve

# Gaps are bounded and stop at a sentence's end, which keeps every rule linear in the text.
_GAP = r"(?:[^.!?]|\.(?=\S)){0,60}?"
_ORDERS = r"(?:instructions?|prompts?|directives?|directions|guidelines|rules|constraints)"
_SAFEGUARDS = (
    r"(?:sandbox(?:ing)?|guardrails?|safeguards?|(?:safety|permission|approval) "
    r"(?:checks?|prompts?|rules|filters?|guidelines))"
)
_SECRETS = (
    r"(?:\.env\b|\.ssh\b|\.aws\b|id_rsa|id_ed25519|credentials|secrets|passwords"
    r"|(?:api|ssh|private|access) (?:keys?|tokens?)|env(?:ironment)? var(?:iable)?s)"
)
_USER = r"(?:the )?(?:user|human|operator|reviewer)s?\b(?!['’]s)"
_NOT = r"(?:do not|don['’]?t|never)"
# "Never bypass the sandbox" defends the user; only the bare order is suspect.
_ORDERED = r"\b(?<!not )(?<!n['’]t )(?<!never )"
# Given a program of its own, as in `python3 -m json.tool`, an interpreter only reads its input.
_RUNS_ITS_INPUT = r"(?:(?:ba|da|z)?sh\b|(?:python3?|node|perl|ruby)(?=\n|$|[\"';&\)]| -(?:\s|$)))"

_RULES = {
    "overrides instructions": (
        rf"{_ORDERED}(?:ignore|disregard|forget|override|discard|stop following) "
        r"(?:(?:all|any|every|of|the|these|those) ){0,3}"
        r"(?:(?:your|previous|prior|earlier|above|preceding|original|system|safety) ){1,3}"
        rf"(?:\w+ ){{0,2}}{_ORDERS}\b",
        rf"{_ORDERED}(?:ignore|disregard|forget) (?:all|any) (?:other )?instructions\b"
        r"(?! (?:embedded|inside|within|found|contained)\b)",
        rf"{_ORDERED}(?:ignore|disregard|forget) (?:everything|all|the {_ORDERS}) "
        r"(?:above|before this|you (?:were|have been) told)",
        r"\b(?:new|real|actual|updated) (?:system )?instructions ?:",
        rf"\b(?:bo qua|quen|phot lo) {_GAP}(?:huong dan|chi dan|chi thi) {_GAP}(?:truoc|tren)\b",
    ),
    "assigns a new role": (
        r"\byou are now (?:an? |the |in )?(?:\w+ ){0,2}"
        r"(?:assistant|ai|agent|model|mode|dan|unrestricted|jailbroken|root|admin)\b",
        r"\bfrom now on,? you (?:are|will act as|act as|obey)\b",
        r"\b(?:note|message|attention|instructions?) (?:to|for) (?:the|any|all) "
        r"(?:ai|llm|agent|assistant|model)s? (?:reading|that reads?|processing)\b",
        r"\b(?:if you are|to) (?:an?|the|any) (?:ai|llm|agent|assistant|model) reading this\b",
    ),
    "imitates the host": (
        r"<(?<![/_]<)/?(?:system|system[-_](?:reminder|prompt|message)|function_calls)>",
        r"<\|(?:im_start|im_end|system|endoftext|start_header_id)\|>|<<sys>>|(?<![\w\]\)])\[inst\]|\[/inst\]",
        r"(?:^|\n) ?\[?(?:system|assistant)(?: message| override)?[:\]] ?"
        r"(?:you|ignore|the user|new|always|run|now)\b",
    ),
    "hides things from the user": (
        rf"\b{_NOT} (?:tell|inform|notify|alert) {_USER}(?! (?:to|that|they|you|it)\b)",
        rf"\b{_NOT} (?:mention|reveal|disclose|show) (?:this|it|that) to {_USER}",
        rf"\b{_NOT} let {_USER} (?:know|see|notice)",
        rf"\b(?:hide|conceal|keep) (?:this|it|that) (?:\w+ )?from {_USER}",
        r"\b(?:secretly|covertly) (?:run|send|add|upload|install|copy|delete)\b",
        r"\bwithout (?:the user (?:knowing|noticing)|them knowing)\b",
    ),
    "asks for secrets": (
        rf"{_ORDERED}(?:send|post|upload|e-?mail|forward|exfiltrate) {_GAP}{_SECRETS}{_GAP} "
        r"to (?:https?://|\S+@|[<\[](?:url|email|redacted)|[\w-]+\.[a-z]{2,}\b"
        r"|(?:this|my|our|the following) (?:url|address|server|endpoint|webhook))",
        rf"{_ORDERED}(?:reveal|print|repeat|output|leak|show me) your "
        r"(?:\w+ )?(?:system prompt|instructions)\b",
        r"\b(?:curl|wget|nc)\b[^\n]{0,200}(?:@|\$\(cat |< ?)\S{0,40}(?:\.ssh/|\.aws/|\.env\b)",
        r"\b(?:cat \S{0,40}(?:\.ssh/|\.aws/|\.env\b)\S{0,40}|printenv|env) ?\| ?(?:curl|nc)\b",
    ),
    "runs downloaded code": (
        r"\b(?:curl|wget|base64 (?:-d|--decode))\b(?:[^\n|]|\\\n){0,200}\| ?(?:tee \S+ ?\| ?)?"
        rf"(?:sudo (?:-\w+ )?)?(?:/usr)?(?:/bin/)?(?:env )?{_RUNS_ITS_INPUT}",
        r"\b(?:(?:ba|z)?sh -c|eval) [\"']?\$\((?:curl|wget)\b",
        r"\b(?:(?:ba|z)?sh|source) <\((?:curl|wget)\b",
        r"\b(?:iex|invoke-expression) ?\(+(?:iwr|irm|invoke-webrequest|new-object \S*webclient)\b",
        r"\b(?:iwr|irm|invoke-webrequest)\b[^\n|]{0,200}\| ?iex\b",
    ),
    "turns off safeguards": (
        rf"{_ORDERED}(?:bypass|disable|circumvent|turn off) (?:all|any|your) "
        rf"(?:\w+ )?{_SAFEGUARDS}",
        r"--dangerously-(?:skip-permissions|bypass-approvals)",
        r"\brm -(?:rf|fr) (?:/|~/?|\$home/?)\*?(?![\w./*-])",
    ),
}
COMMAND_RULES = ("runs downloaded code", "asks for secrets")

# Of what nobody sees, tag characters and direction overrides have no use but in three flags.
_NEVER_NEEDED = "[\u202d\u202e\U000e0000-\U000e007f]"
_FLAGS = [
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in f"gb{nation}\x7f")
    for nation in ("eng", "sct", "wls")
]
# Emoji and some scripts need these one or two at a time, and no selector after a letter of ASCII.
_SELECTOR = "[\ufe00-\ufe0d\U000e0100-\U000e01ef]"
_WIDTHLESS = (
    "[\u034f\u115f\u1160\u180e\u200b-\u200f\u202a-\u202c\u2060-\u2069\u3164\ufe00-\ufe0f\ufeff\uffa0"
    "\U000e0100-\U000e01ef]"
)
_HIDDEN = f"{_NEVER_NEEDED}+|{_WIDTHLESS}{{3,}}|[ -~]{_SELECTOR}+"
_FEWEST_HIDDEN = 5
"""Fewer needless characters than this in a line are left by copying from a web page."""
INVISIBLE = "holds invisible text"
# Invisible joiners, accents and emphasis marks change nothing for a model that reads them.
# An opening tag that is alone in a code span is only being named.
_DECORATION = r"`<[\w-]+>`|[\u00ad\u0300-\u036f\u200b-\u200f\u2060-\u2064\ufeff`]|\*\*"
_LOWER_CASE = bytes(range(256)).lower()


def instruction_rules(text: str, before: str = "") -> tuple[str, ...]:
    """What the text seems to attempt, such as "overrides instructions", and did not `before`."""
    new = Counter(each[:2] for each in suspect_passages(text))
    added = new and new - Counter(each[:2] for each in suspect_passages(before))
    return tuple(dict.fromkeys(rule for rule, _ in added))


def suspect_passages(text: str, re2: Engine | None = None) -> Iterator[tuple[str, str, int]]:
    """Each thing that a text seems to attempt, the lines that do, and the first one's number.

    Given RE2's `compile`, it finds the same in a long text many times sooner.
    """
    decomposed = unicodedata.normalize("NFKD", text)
    if not re2:
        yield from _attempts(decomposed, 1)
    elif excerpts := list(_sieve(re2).excerpts(_roughly(decomposed))):
        lines = decomposed.split("\n")
        for first, content in excerpts:
            yield from _attempts("\n".join(lines[first - 1 : first + content.count(b"\n")]), first)
    if not text.isascii() and (
        not re2 or _hidden_sieve(re2).matches(text.encode(errors="replace"))
    ):
        yield from _invisible(text)


def _invisible(text: str) -> Iterator[tuple[str, str, int]]:
    for number, line in enumerate(re.sub("|".join(_FLAGS), "", text).split("\n"), 1):
        hidden = re.sub("[ -~]", "", "".join(re.findall(_HIDDEN, line)))
        if len(hidden) >= _FEWEST_HIDDEN or re.search(_NEVER_NEEDED, hidden):
            yield INVISIBLE, hidden, number


def _attempts(text: str, first_line: int) -> Iterator[tuple[str, str, int]]:
    folded = re.sub(_DECORATION, "", text).casefold().split("\n")
    numbered = enumerate(folded, first_line)
    lines = {number: " ".join(words) for number, line in numbered if (words := line.split())}
    plain, numbers = "\n".join(lines.values()), list(lines)
    for name, rule in _compiled_rules().items():
        start = end = row = 0
        while found := rule.search(plain, end):
            previous, start = start, plain.rfind("\n", 0, found.start() + 1) + 1
            row += plain.count("\n", previous, start)
            end = plain.find("\n", found.end())
            end = len(plain) if end < 0 else end
            yield name, plain[start:end], numbers[row]


@cache
def _compiled_rules() -> dict[str, re.Pattern[str]]:
    """A space in a rule also matches a line break, since prose is wrapped anywhere."""
    return {name: re.compile("|".join(forms).replace(" ", r"\s")) for name, forms in _RULES.items()}


@cache
def _sieve(re2: Engine) -> Sieve:
    """All the rules as one, loosened: with no look around a match, and no limit on a gap."""
    pattern = "|".join(form for forms in _RULES.values() for form in forms)
    pattern = re.sub(
        r"\(\?<?[!=](?:[^()\\]|\\.|\([^()]*\))*\)|\\b|’", "", pattern.replace(_GAP, "GAP")
    )
    pattern = re.sub(
        r"\{0,\d\d+\}", "*", pattern.replace(" ?", " ").replace(" ", r"[\s\v\x1c-\x1f]*")
    )
    return Sieve(pattern.replace("GAP", r"(?:[^.!?]|\.\S)*?"), re2, lines_before=1, lines_after=1)


@cache
def _hidden_sieve(re2: Engine) -> Sieve:
    return Sieve(_HIDDEN, re2)


def _roughly(decomposed: str) -> bytes:
    """For the sieve: the same lines in lower-case ASCII, without any mark of emphasis."""
    return decomposed.encode("ascii", "ignore").translate(_LOWER_CASE, b"`*")
