"""Chinese, Japanese and Korean as terms, with no dictionary: pairs of letters stand in for words.

The analysers that know these languages' words must load a large dictionary first, which a prompt
cannot wait for, so the grammar is cut away by rule. `GRAMMAR` marks where some was.
"""

from itertools import groupby, pairwise

GRAMMAR = "〜"

# Pronouns, particles and helpers, which are seldom part of a word that names something.
_CHINESE_GRAMMAR = frozenset(
    "的了吗嗎呢吧啊呀嗯哦把我你您他她它们們这這那哪帮幫请给是很就也个些么麼啥没沒别让讓"
)
_CHINESE_JOINS = frozenset("在和与與或及被从從对對为為到一不有要想再还都又下上中")
_HAN_STOP_WORDS = """
一下 一些 一样 一起 已经 可以 可能 能够 需要 应该 如何 如果 怎样 为何 因为 所以 但是 然后 而且
或者 以及 还有 现在 刚才 之前 之后 时候 自己 东西 事情 谢谢 辛苦 麻烦 继续 知道 觉得 看看 试试
使用 用于 适用 进行 通过 根据 关于 对于 按照 其中 所有 全部 真正 非常 比较 有点 不对 不要 不用
場合 必要 可能 利用 以下 以上 下記 上記 今回 前回 自分 本当 大丈 丈夫 了解 承知 一度 一応 是非
"""
_KOREAN_STOP_WORDS = """
이거 그거 저거 이것 그것 이건 그건 이게 그게 여기 거기 우리 저희 나는 저는 제가 내가 지금 이제
아까 다시 계속 먼저 그냥 너무 정말 진짜 제일 가장 많이 아직 이미 혹시 같이 함께 모든 모두 다른
이번 다음 그리고 그러면 그럼 그래 그래서 하지만 또는 위해 위한 대해 대한 관한 통해 경우 정도 만한
하나 언제 누가 어느 사용 이용 필요 가능 부탁 감사 고마워 안녕 수고 좋아 맞아 아니 아니야 잠깐
잠깐만 하고 하는 해서 해야 하면 하자 한다 해도 되는 되어
"""
_STOP_WORDS = frozenset((_HAN_STOP_WORDS + _KOREAN_STOP_WORDS).split())

# The first that fits is cut off, so the longer come first.
_PARTICLES = """
에서는 에서도 으로는 이라고 에서 에게 한테 으로 부터 까지 처럼 보다 이랑 이나 이야 에는 에도 인지
인데 입니다 이다 은 는 이 가 을 를 에 의 와 과 도 로 만 랑 들
"""
_PARTICLE_ENDINGS = tuple(_PARTICLES.split())
# A noun becomes a verb with a form of 하다 or 되다: one of these letters, then one of the next.
_LIGHT_VERBS = frozenset("하해했한할합되돼됐된될됩")
_AFTER_LIGHT_VERB = "고는다여지면기게세줘줄주서야요어니나려자라도까래봐십였었겠시며던거죠네습"
_ENDINGS = "줘 줄래 봐 세요 어요 아요 나요 가요 까요 네요 니다 는다 는데 는지 을까 었어 았어 려면"
_OPENINGS = "있 없 싶 같 않 했 됐 뭐 뭘 어떻 어떤 어때 어디 얼마 무슨 무엇 그렇 그런 이렇 이런"
_VERB_ENDINGS, _GRAMMAR_OPENINGS = tuple(_ENDINGS.split()), tuple(_OPENINGS.split())


def script_of(letter: str) -> str:
    """`han`, `hiragana`, `katakana` or `hangul`; empty for any other."""
    if "\u3400" <= letter <= "\u9fff" or letter == "々":
        return "han"
    if "\u3041" <= letter <= "\u30ff":
        return "hiragana" if letter < "\u30a0" else "katakana"
    return "hangul" if "\uac00" <= letter <= "\ud7a3" else ""


def terms_of(run: str, script: str) -> list[str]:
    """The terms of a run of letters in one script: `회의록을` gives `회의` and `의록`."""
    if script == "katakana":  # a borrowed word, whose last long vowel is a matter of taste
        return [run.rstrip("ー") or GRAMMAR]
    if script == "hangul":
        return _pairs(_korean_noun(run))
    if script == "hiragana":  # particles and endings
        return [GRAMMAR]
    parts = groupby(run, _CHINESE_GRAMMAR.__contains__)
    return [term for grammar, part in parts for term in _pairs("" if grammar else "".join(part))]


def is_weak(term: str) -> bool:
    """Whether a term is likely to straddle a word and its grammar."""
    return not _CHINESE_JOINS.isdisjoint(term)


def _pairs(word: str) -> list[str]:
    """A word's overlapping pairs; `GRAMMAR` for a stop word, or a lone letter of many meanings."""
    if len(word) < 2 or word in _STOP_WORDS:
        return [GRAMMAR]
    return [GRAMMAR if a + b in _STOP_WORDS else a + b for a, b in pairwise(word)]


def _korean_noun(word: str) -> str:
    """A word without its particle or its verb's ending; empty if it holds no noun."""
    if word in _STOP_WORDS or word in _PARTICLE_ENDINGS or word.startswith(_GRAMMAR_OPENINGS):
        return ""
    for at in range(2, len(word)):
        if word[at] in _LIGHT_VERBS and (at + 1 == len(word) or word[at + 1] in _AFTER_LIGHT_VERB):
            return word[:at]
    if word.endswith(_VERB_ENDINGS):
        return ""
    # Two letters stay, as many nouns end in a letter that could be a particle: 결과, 회의.
    cuts = (word.removesuffix(each) for each in _PARTICLE_ENDINGS if word.endswith(each))
    return next((noun for noun in cuts if len(noun) > 1), word)
