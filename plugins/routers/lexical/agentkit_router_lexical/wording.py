"""The parts of a text that do not say what is wanted: exclusions, refusals and pasted logs."""

import re

from agentkit.sdk.terms import normalized

# An exclusion runs from one of these to the end of its sentence. Looking first for a letter that
# begins one halves the time.
_EXCLUDING = r"""(?ix)(?=[bcdijkmnpstwđн不勿])(?:\b(?:
    (?:do\ not|don['’]t|never|must\ not|should\ not)\ (?:be\ )?
      (?:used?|trigger|invoke|activate|load)
  | (?:^|(?<=[.;,]\s)|but\ )(?:it\ |this\ skill\ )?(?:does|will|can)\ ?(?:not|n['’]t)
      \ (?:handle|cover|support|apply|deal)
  | not\ (?:(?:intended|meant|suitable|designed|used|to\ be\ used)\ )?(?:for|when)
  | no\ (?:l[oa]\ |se\ )?(?:us|utili[cz])(?:ar|es?)(?:l[oa])?(?=\ (?:para|cuando|en|con|si)\b)
  | no\ (?:es|sirve|aplica)\ (?:para|a)
  | não\ (?:se\ |deve\ ser\ )?(?:us|utiliz)(?:[ae]r?|ad[oa]) | não\ (?:é|serve)\ para
  | ne\ pas\ (?:l['’])?utiliser | n['’]utilisez\ pas | pas\ pour | ne\ convient\ pas
  | nicht\ (?:für|bei|verwenden|benutzen|geeignet)
  | non\ (?:usar|utilizzar)(?:e|lo) | non\ (?:è\ )?per
  | (?:không|đừng)\ (?:nên\ )?(?:dùng|sử\ dụng|áp\ dụng|dành)
  | (?:jangan|tidak|bukan)\ (?:di)?(?:gunakan|untuk)
  | не\ (?:для|использ\w+|примен\w+|подходит|предназначен\w*)
  )\b
  | (?:不[要应應可能得]?|勿)[适適使]?用[于於来來在] | 不[适適](?:用[:：]|合)
  | 不[能会會]?(?:处理|處理|负责|負責|支持|支援|包括|包含|涉及)
).*?(?:[.;]\s|[。；\n]|$)"""
# With one of these, a sentence excludes what it has just named.
_EXCLUDED = r"""(?ix)
    使[わえ]ない | 使[いえ]ません | (?:使用|利用|適用|対応)(?:不可|(?:し|でき)(?:ない|ません))
  | 扱(?:わない|いません) | 用では(?:ない|ありません) | 不在.{0,4}范围
  | 対象外 | (?:(?:사용|적용|지원)하|쓰|다루)지\ [않마말] | 용도가\ 아[니닙]
  | 제외(?:한다|합니다|[.)]|$) | (?:不[适適]用|除外|(?:勿|不要)使用)(?:[。；)）本此]|$)
  | nicht\ (?:verwenden|benutzen|geeignet)(?:\.|$)
"""
# Where what it has named begins: after the last sentence, or a clause that "and" or "but" closes.
_STATEMENT_END = r"""(?x)
    (?<=[.;]\s) | (?<=[。；\n]) | (?<=が、|し、|며,|지만) | (?<=，)(?![请請则則均都]?[勿不除])"""

# A refusal is a clause that opens with one of these.
_CLAUSE_START = r"""(?ix)
(?:^ | (?<=[,;:.!?(\n—，。；！？]) | \b(?:and|but|so|just|y|et|und|mais|aber|pero|và|nhưng|chứ)\b)
\s*(?:(?:ok|okay|please|pls|por\ favor|bitte|xin|пожалуйста)\ |[请請先])?"""
_REFUSING_IN_ASCII = r"""
    (?:do\ not|don['’]?t|never|let['’]?s\ not|no\ need|(?:i|we|you)\ do\ ?n[o'’]?t\ (?:want|need))\b
      (?!\ (?:forget|know|understand|have|see|think|get|just|only|seem|work|mind)\b)
  | you\ (?:should|must)\ ?n[o'’]t\b | (?:instead\ of|rather\ than|stop)\ \w+ing\b
  | no\ (?:quiero|necesito|hace\ falta|hagas|escribas|generes|crees|revises|ejecutes)\b
  | (?:ne\ (?!sai)|n['’](?!oublie))\w+\ (?:pas|jamais)\b | (?:pas\ besoin|khong\ can)\b
  | non\ (?:voglio|serve|\w+[aei]re)\b
  | (?:\w+\ )?(?:bitte\ )?keine[nrms]?\b"""
_REFUSING = r"""
  | (?:đừng(?!\ quên)|không\ cần|khỏi\ cần)\b
  | não\ (?:quero|precis[ao]|faça|escreva|gere|crie|use|revise|execute)\b
  | не\ (?:надо|нужн[оаы]|пиши|делай|создавай|запускай)
  | (?:不要|不用|不需要|不必|无需|無需|别(?![的人])|別(?=[寫做再用生]))(?!忘)"""
_TO_CLAUSE_END = r"(?:(?!\b(?:but|only|just|instead|chỉ|mà)\b|\ -\ |只)[^,;.!?\n—，。；！？]|\.\w)*"
# Or a clause that ends with one of these.
_REFUSED = r"""(?x)
    ないで(?!す) | なくて(?:も)?(?:いい|よい|良い|大丈夫) | は(?:不要|[い要]らない|いりません)
  | 必要は?(?:ない|ありません) | 지\ ?(?:마(?:세요|라)?\b|말아) | 말고 | 필요\ ?없 | 안\ ?해도"""
_REFUSAL_CUES = "do not|s not|ld not|st not|n't|dont|never|no |non | pas |kein|khong can"
_REFUSAL_CUES += "|instead of|rather than|stop "

_DEFINITION = r"""(?ix)
    (?:what(?:['’]?s|(?:\ exactly)?\ (?:is|are|does))|¿?qué\ es|o\ que\ é|was\ ist
      |qu['’]est-ce\ que|c['’]est\ quoi|什么是|how\ does(?=.*\ work\W*$))
    \s*(.+?)(?:\ (?:do|mean|for|work))?\W*
  | (.+?)\s*(?:là\ gì|是什[么麼]|とは|って何|は何|[이가은는란]\ (?:뭐|무엇))\w{0,4}\W*"""
_QUESTION_OPENINGS = ("wha", "how", "was", "qu'", "c'e")

_SYMBOLS = str.maketrans("", "", "0123456789_/\\=<>[]{}():;@$|")
_OPENINGS = ("```", "    ", "\t", "Traceback (")


def without_exclusions(text: str) -> str:
    """A Skill's text, less what it says it is not for: "Do not use for invoices."."""
    if not text.isascii() or "nicht" in text:
        text = normalized("NFC", text)
        # Most such texts have only a dash or an accent, and are spared the slow search.
        if max(text) > "\u3040" or "nicht" in text.lower():
            parts = re.split(_STATEMENT_END, text)
            text = "".join("\n" if re.search(_EXCLUDED, each.strip()) else each for each in parts)
    return re.sub(_EXCLUDING, "\n", text)


def without_refusals(intent: str) -> str:
    """An intent, less the clauses that turn something down: "do not write release notes"."""
    # The patterns take a millisecond to compile, which most intents can be spared.
    refusing = _REFUSING_IN_ASCII
    if not intent.isascii():
        refusing += _REFUSING
    elif not any(map(intent.lower().__contains__, _REFUSAL_CUES.split("|"))):
        return intent
    if max(intent, default="") > "\u3040":
        clauses = re.split(r"(?<=[,.!?\n、，。！？])", intent)
        intent = "".join(re.split(_REFUSED, clause)[-1] for clause in clauses)
    return re.sub(f"{_CLAUSE_START}(?:{refusing}){_TO_CLAUSE_END}", " ", intent)


def asked_about(intent: str) -> str:
    """The subject of a bare "what is X?", or nothing."""
    may_ask = intent.lstrip()[:3].lower() in _QUESTION_OPENINGS or not intent.isascii()
    found = may_ask and len(intent) < 80 and re.fullmatch(_DEFINITION, intent.strip())
    return found[1] or found[2] if found else ""


def typed_part(intent: str) -> str:
    """The intent without the stretch from its first line of machine text to its last."""
    first, _, others = intent.strip().partition("\n")
    # "Why does this fail: <log>" has both on one line.
    lines = [*first.split(": ", 1), *others.splitlines()]
    pasted = [number for number, line in enumerate(lines) if _is_machine_text(line)]
    return "\n".join(lines[: pasted[0]] + lines[pasted[-1] + 1 :]) if pasted else intent


def _is_machine_text(line: str) -> bool:
    symbols = len(line) - len(line.translate(_SYMBOLS))
    return symbols > max(4, len(line) / 10) or line.startswith(_OPENINGS)
