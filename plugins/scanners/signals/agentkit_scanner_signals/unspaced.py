"""Chinese, Japanese and Korean, where a sign is part of a word and so is found by a pattern.

The patterns are slow to compile, so they stay strings until a message needs them.
"""

from __future__ import annotations

import re
import unicodedata

LETTERS = "[\u1100-\u11ff\u3040-\u30ff\u3130-\u318f\u3400-\u9fff\uac00-\ud7af]"

# A reaction comes first. Later in a message a sign is worth less, as in the other languages.
_FIRST_LETTERS = 30
_LATE = 2
_READ = 200
_START = r"(?:^|(?<=[\s,.!?、。]))"
_END = r"(?=[\s,.!?、。~]|$)"
_SIGNS = {
    5: rf"""
        不[对對](?![外称稱齐齊应應]) | [错錯]了 | [搞弄写寫改解][错錯] | 不是[这這那我]
        | 不正[确確] | 有[误誤] | {_START}(?:不|不是|不行|停|等等|等一下){_END}
        | ^(?:不要|[别別](?![的人名])|不用|不[应應][该該]) | 重新?[做来來写寫] | 撤[销銷] | 改回
        | 你(?:又|怎[么麼])?[忘漏没沒] | [为為]什[么麼]你 | 你[为為]什[么麼] | [谁誰][让讓]你
        | (?:[为為]什[么麼]|怎[么麼])(?:又|[没沒]有?|把)
        | 我[说說](?:的是|[过過了]) | 我(?:的意思|要的)是 | 不起作用 | [没沒]有?生效 | 太[长長啰囉]
        | (?:[还還]是|仍然|依然)(?:[不没沒有报報]|失[败敗]|一[样樣])

        | {_START}(?:いや|いいえ|だめ|ダメ|駄目|待って|ストップ){_END}
        | (?:違|ちが)(?:う(?![一-鿿ァ-ヶ])|います|って) | 間違[っいえ](?!な[いく])
        | そう(?:じゃ|では)な | (?:じゃ|では)なくて | (?<!だけ)ではなく
        | やり直[しせ] | 元に戻 | やめて | 勝手に
        | \Sないで(?:ください|下さい|ほしい|欲しい|[よね]?{_END}) | 頼んでな?い
        | (?:と|って)言っ(?:た|てる) | (?:直|なお)って(?:い?ない|いません) | おかしい
        | 動(?:かない|きません|いてい?ない) | まだ.{{0,8}}(?:エラー|失敗) | [長多]すぎ
        | (?:なんで|なぜ|どうして).{{0,16}}たの
        | (?:忘れ|抜け|漏れ)て(?:い?る|います) | 反映されて(?:い?ない|いません)

        | {_START}(?:아니[야요오]?|아냐|아뇨|아닙니다|잠깐만?|그만|멈춰){_END} | 틀[렸려]
        | 잘못[\s됐되했] | [게거건]\s?아니 | \s말고\s|(?:그거|그것|이거)말고 | 되돌려 | 원래대로
        | 다시\s?(?:해|만들|작성) | 지\s?마(?![지이]) | [했랬]잖 | 빠[졌뜨] | 빼먹 | 여전히
        | 안\s?(?:돼|되[는네잖]|됩니|됐|나와) | 너무\s?(?:길|많|복잡) | 왜.{{0,12}}[했웠꿨]
    """,
    3: r"""
        [应應][该該]|而不是|不要|改成|[换換]成|失[败敗]了|[报報][错錯]
        | 代わりに|べき|はず|エラー(?:が|に)
        | 말고|대신|아니라|[어아해]야\s?(?:해|지|돼|합)|에러|오류가
    """,
}
# These look like signs and are none: "not bad", "is that right?", "if it is wrong", "don't forget".
_HARMLESS = r"""(?x)
    不[错錯]|[没沒][错錯]|[没沒]有?[问問][题題]|[对對]不[对對]|是不是|不用[了谢謝]
    | 不要忘|[别別]忘|(?:如果|要是)[^,。]*
    | 問題(?:ない|ありません)|忘れないで|いいえ、?(?:大丈夫|結構)
    | [^、。]*(?:たら|場合|ときは?|[いる]か(?:どうか)?を?(?:確認|見て|調べ))
    | 아니(?:요|야)?,?\s?(?:괜찮|됐)|(?:잊지|걱정(?:하지)?)\s?[마말]|[^,.]*[으되리다]면\s
    """
_GO_AHEAD = r"""(?x)(?:[\W_]|好的?|可以|是的?|[对對]的?|嗯|[继繼][续續]|[谢謝]|吧|了|ok
    |はい|うん|いいね|いいです|了解|続けて|進めて|お願い|します|ください|ありがとう|ございます|それで|です
    |네|응|예|좋아요?|계속|진행|해줘|해\s?주세요|고마워요?|감사합니다)*"""
_ASKS = r"[?？]|[吗嗎呢]。?$|ですか|ますか|[나까]요"
_SKILL = "技能|スキル|스킬|skill"


class Unspaced:
    """The opening of one message."""

    def __init__(self, text: str) -> None:
        self._text = unicodedata.normalize("NFKC", text[:_READ]).lower()

    def objection(self) -> int:
        """The points of its strongest sign, and one more if it has signs of both strengths."""
        text = re.sub(_HARMLESS, lambda found: "_" * len(found[0]), self._text)
        points = [
            worth - _LATE * (found.start() > _FIRST_LETTERS)
            for worth, signs in _SIGNS.items()
            if (found := re.search(signs, text, re.VERBOSE))
        ]
        return max(points) + len(points) - 1 if points else 0

    def is_go_ahead(self) -> bool:
        """It says no more than yes, thanks or go on."""
        found = re.match(_GO_AHEAD, self._text)
        return found is not None and found.end() == len(self._text)

    def asks(self) -> bool:
        return bool(re.search(_ASKS, self._text))

    def names_a_skill(self) -> bool:
        return bool(re.search(_SKILL, self._text))
