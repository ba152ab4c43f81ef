"""What people call a credential. The patterns are lower case, and each starts at a cue."""

from functools import lru_cache

_TRANSLATED = ("contraseña", "senha", "пароль", "密码", "パスワード", "비밀번호")
PASSWORD_CUES = ("pass", "pw", "t kh", "tkh", *_TRANSLATED)
PASSWORD = (
    r"(?:pass(?:wor[dt]|wd(?<!/passwd)|phrase|code|(?<=[_.-]pass)|(?<=mot de pass)e)"
    r"|pwd(?<!\$pwd)|(?<![a-z/])pw(?![a-z])"
    # "mật khẩu", with its marks composed, combining or left out.
    r"|(?:(?<=m[aậ])|(?<=m[aâạ]\W)|(?<=ma\W\W))t ?kh[aâẩ]\W{0,2}u"
    rf"|{'|'.join(_TRANSLATED)})"
)

_KEYS = "api access account app auth client encryption license master private signing"
_KINDS = "|".join(f"(?<={kind}key)|(?<={kind}[ _-]key)" for kind in _KEYS.split())
SECRET_CUES = ("secret", "token", "key", "credential", "auth", "_pat")
SECRET = (
    r"(?:secret(?<!redacted-secret)(?:[ _-]?key(?:_base)?)?|token(?<!publickeytoken)"
    rf"|credentials?|_pat|auth(?<!oauth)|key(?:{_KINDS}))"
)


@lru_cache(maxsize=1)
def lowered(text: str) -> str:
    """Lower case with every position kept; `re` is far slower when it ignores case."""
    return text.replace("İ", "i").replace("\xa0", " ").replace("：", ":").lower()
