"""Text as terms, for comparing one wording with another."""

from __future__ import annotations

import re
from typing import Literal

from Stemmer import Stemmer

_ENGLISH = """
a about above across actually after again against ah all almost along already also although
always am among an and another any anybody anyone anything anyway anywhere are aren around as
at away basically be because been before behind being below beside besides between beyond both
but by can cannot could couldn d did didn do does doesn doing don done down during e each eg
either else enough especially etc even ever every everybody everyone everything exactly far
few for from further g get gets getting go goes going gone gonna got gotten had hadn has hasn
have haven having he hello her here hers herself hey hi him himself his hmm how however i ie if
im in indeed inside instead into is isn it its itself just kindly least less let lets ll lot
lots m many may maybe me might mine more most mostly much must my myself nah need needed needs
neither never no nobody none nope nor not nothing now o of off often oh ok okay on once one ones
only onto or other others otherwise ought our ours ourselves out over own per perhaps please pls
pretty probably quite rather re really s same several shall she should shouldn since so some
somebody somehow someone something sometimes somewhere soon sorry still such sure t than thank
thanks that the their theirs them themselves then there therefore these they thing things this
those though through throughout thus thx till to together too toward towards under unless until
up upon us use used uses using ve versus very via vs wanna want wanted wants was wasn we well
went were weren what whatever when whenever where whereas wherever whether which whichever while
who whoever whom whose why will with within without won would wouldn yeah yep yes yet you your
yours yourself
"""
# Spanish, Portuguese, French, Italian, German and Vietnamese, but for technical terms (MIT).
_OTHER_LANGUAGES = """
al auf aus avec bei ce ces cette che como con da dans das de del della dem den der des diese du
ein eine einem einen einer el em en es est esta este et für gli ist la las le les los nicht não
oder ou para por pour que qui se su sur um uma un una und une von wenn zu zum zur à ạ bạn bị các
cái cần chỉ cho chưa chúng có của cùng cũng đã đang đâu đây để đến đi đó dùng được gì giùm giúp
hãy hoặc hơn khi không là lại làm lên mà mấy mình một muốn nào này nên nếu nhé nhiều như nhưng
những ở phải quá rất rồi sao sẽ thế thì tôi trên trong từ và vẫn vào vậy về vì với
"""
ENGLISH_STOP_WORDS = frozenset(_ENGLISH.split())
STOP_WORDS = ENGLISH_STOP_WORDS.union(_OTHER_LANGUAGES.split())
"""Grammar and courtesy, in lower case: these words say nothing about a topic."""


def normalized(form: Literal["NFC", "NFD", "NFKC"], text: str) -> str:
    """As `unicodedata.normalize`, whose tables an ASCII prompt need not load."""
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize(form, text)


def words_of(text: str) -> list[str]:
    """The words in order, without case or punctuation."""
    return re.findall(r"[^\W_]+", normalized("NFKC", text).casefold())


def stems_of(words: list[str]) -> list[str]:
    """Each word's English stem: `migrations` and `migrated` both give `migrat`."""
    stems: list[str] = Stemmer("english", 0).stemWords(words)
    return stems


def is_linking(word: str) -> bool:
    """Whether a word holds a sentence together, rather than naming anything."""
    return word in STOP_WORDS


def terms_of(text: str) -> set[str]:
    """The stems of the words that name something."""
    return set(stems_of([word for word in words_of(text) if not is_linking(word)]))
