"""What people call a credential. The patterns are lower case, and each starts at a cue."""

from functools import lru_cache

_LETTERS = bytes(n if n > 127 or chr(n).isalpha() else ord(" ") for n in range(256))
_SHORT = 1000
"""Up to this length, looking for each cue is quicker than listing the text's words."""
_TRANSLATED = (
    *("contraseña", "contrasena", "senha", "kennwort", "wachtwoord", "lösenord", "hasło", "heslo"),
    *("şifre", "parola", "kata sandi", "парол", "密码", "密碼", "口令", "パスワード"),
    *("비밀번호", "비번", "암호", "पासवर्ड", "รหัสผ่าน", "كلمة المرور", "كلمة السر"),
)
PASSWORD_CUES = ("pass", "pw", "t kh", "tkh", "mdp", *_TRANSLATED)
PASSWORD = (
    r"(?:pass(?:wor[dt]|wd(?<!/passwd)|phrase|code|(?<=[_.-]pass)"
    r"|(?:(?<=mot de pass)|(?<=palavra-pass))e)"
    r"|pwd(?<!\$pwd)|(?<![a-z/])(?:pw|mdp)(?![a-z])"
    # "mật khẩu", with its marks composed, combining or left out.
    r"|(?:(?<=m[aậ])|(?<=m[aâạ]\W)|(?<=ma\W\W))t ?kh[aâẩ]\W{0,2}u"
    rf"|парол[а-я]{{1,2}}|{'|'.join(_TRANSLATED)})"
)

LOGIN_CUES = (
    *("login", "log in", "logged in", "sign in", "signin", "signed in", "logon", "log on"),
    *("username", "admin", "đăng nhập", "dang nhap", "tài khoản", "tai khoan", "usuario"),
    *("usuário", "sesión", "identifiant", "anmeld", "benutzer", "логин", "登录", "登入", "账号"),
    *("ログイン", "로그인", "아이디", "ssh "),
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
    if text.isascii():
        return text.lower()
    text = text.replace("İ", "i").replace("\xa0", " ").replace("：", ":")
    # `str.lower` is slow on any text that is not all ASCII, so it is given a line at a time.
    return "\n".join(map(str.lower, text.split("\n")))


class _Index(dict[tuple[str, ...], list[int]]):
    """Where some cues start in one lowered text. Rules share cues, so each is sought once."""

    def __init__(self, text: str) -> None:
        self._lower = lowered(text)
        # The distinct words of a long text rule most cues out quickly.
        self._words = b" ".join(set(_words(self._lower))) if len(text) >= _SHORT else None
        self._places: dict[str, list[int]] = {}

    def __missing__(self, cues: tuple[str, ...]) -> list[int]:
        found = []
        for cue in cues:
            if self._words is not None or cue in self._lower:
                found += self._find(cue)
        found.sort()
        self[cues] = found
        return found

    def _find(self, cue: str) -> list[int]:
        if cue not in self._places:
            found: list[int] = []
            if self._words is None or all(word in self._words for word in _words(cue)):
                while (place := self._lower.find(cue, found[-1] + 1 if found else 0)) >= 0:
                    found.append(place)
            self._places[cue] = found
        return self._places[cue]


_index = lru_cache(maxsize=1)(_Index)


def places(text: str, cues: tuple[str, ...]) -> list[int]:
    """Where the cues start in the lowered text, in order."""
    return _index(text)[cues]


def _words(text: str) -> list[bytes]:
    return text.encode(errors="ignore").translate(_LETTERS).split()
