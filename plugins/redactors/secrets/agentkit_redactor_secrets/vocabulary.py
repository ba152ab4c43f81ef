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
    text = text.replace("İ", "i").replace("\xa0", " ").replace("：", ":")
    # `str.lower` is slow on any text that is not all ASCII, as most lines are.
    return "\n".join(map(str.lower, text.split("\n")))


def places(text: str, cues: tuple[str, ...]) -> list[int]:
    """Where the cues start in the lowered text, in order."""
    if len(text) < _SHORT and not any(map(lowered(text).__contains__, cues)):
        return []
    lower, words, known = _index(text)
    for cue in set(cues) - known.keys():
        found: list[int] = []
        if all(word in words for word in _words(cue)):
            while (place := lower.find(cue, found[-1] + 1 if found else 0)) >= 0:
                found.append(place)
        known[cue] = found
    return sorted(place for cue in cues for place in known[cue])


@lru_cache(maxsize=1)
def _index(text: str) -> tuple[str, bytes, dict[str, list[int]]]:
    """The lowered text; its distinct words, which rule most cues out quickly; the known places."""
    lower = lowered(text)
    return lower, b" ".join(set(_words(lower))), {}


def _words(text: str) -> list[bytes]:
    return text.encode(errors="ignore").translate(_LETTERS).split()
