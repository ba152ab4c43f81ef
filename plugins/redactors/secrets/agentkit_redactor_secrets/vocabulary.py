"""What people call a credential, and where a text holds such a name."""

import re
from functools import lru_cache
from typing import NamedTuple

from agentkit.sdk.redaction import Span, may_hold

_SHORT = 4000
"""Up to this length, a search for each cue costs less than remembering its outcome."""


class SecretLabel(NamedTuple):
    """Names of one kind, in lower case."""

    cues: tuple[str, ...]
    """Every name holds one. Finding them is many times quicker than any pattern."""
    pattern: str = ""
    """Matches from a cue to the name's end. Without one, each cue is a whole name."""


_TRANSLATED = (
    *("contraseña", "contrasena", "contrasenya", "senha", "kennwort", "wachtwoord", "lösenord"),
    *("adgangskode", "kodeord", "salasana", "hasło", "haslo", "heslo", "geslo", "lozinka"),
    *(
        "jelsz",
        "şifre",
        "sifre",
        "parola",
        "kata sandi",
        "kode sandi",
        "secret word",
        "kata laluan",
        "nenosiri",
        "κωδικ",
    ),
    *("парол", "密码", "密碼", "口令", "パスワード", "비밀번호", "비번", "암호", "पासवर्ड"),
    *("รหัสผ่าน", "كلمة المرور", "كلمة السر", "رمز عبور", "סיסמ"),
)
PASSWORD = SecretLabel(
    ("pass", "pw", "p/w", "pasw", "pswd", "t kh", "tkh", "mdp", "psk", *_TRANSLATED),
    r"(?:pasword|pswd|pword|pass(?:wor[dt]|wro?d|ord|wd(?<!/passwd)|.?phrase|code|_?hash|(?<=[_.-]pass)"
    r"|(?:(?<=mot de pass)|(?<=palavra-pass))e)"
    r"|pwd(?<!\$pwd)|(?<![a-z/])(?:p/?w|mdp|psk)(?![a-z])"
    # "mật khẩu", with its marks composed, combining or left out.
    r"|(?:(?<=m[aậ])|(?<=m[aâạ]\W)|(?<=ma\W\W))t ?kh[aâẩ]\W{0,2}u"
    rf"|(?:парол|jelsz|şifre|sifre|salasana|κωδικ|סיסמ)\w{{0,4}}|{'|'.join(_TRANSLATED)})",
)
PASS = SecretLabel(("pass",), r"pass(?<!bypass)(?<!compass)(?![a-z])")
"""Short for a password, but tests pass too."""

_KEYS = (
    *("api|app|jwt|aes", "auth|hmac", "admin", "access|client|master|shared|cookie|unseal|deploy"),
    *("account|license|private|signing|webhook|service|session", "encryption|decryption"),
)
"""What makes a key a secret one. `re` looks back only for words of one length at a time."""
_KINDS = "|".join(f"(?<=(?:{kinds})key)|(?<=(?:{kinds})[ _.-]key)" for kinds in _KEYS)
SECRET = SecretLabel(
    ("secret", "token", "key", "credential", "auth", "_pat"),
    r"(?:secret(?<!redacted-secret)(?:[ _-]?key(?:_base)?)?|token(?<!publickeytoken)"
    rf"|credentials?|_pat(?![a-z])|auth(?<!oauth)(?!or)|key(?:{_KINDS}))",
)
KEY = SecretLabel(
    (
        *(
            "key",
            "salt",
            "pepper",
            "seed",
            "jwt",
            "hmac",
            "signing",
            "licen",
            "clave",
            "chave",
            "chiave",
            "clé",
            "schlüssel",
        ),
        *("ключ", "токен", "密钥", "令牌", "トークン", "キー", "토큰"),
    )
)
"""Most of what these name is no secret."""

LOGINS = (
    *("login", "log in", "logged in", "sign in", "signin", "signed in", "logon", "log on"),
    *("user", "admin", "root", "account", "cred", "ssh ", "vpn", "rdp", "ftp", "wifi", "wi-fi"),
    *(
        "wlan",
        "ssid",
        "unlock",
        "pass",
        "master",
        "role",
        "postgres",
        "mysql",
        "redis",
        "smtp",
        "database",
        "bios",
        "vault",
        "keychain",
        "locked",
        "crypt",
        "sudo",
        "securestring",
        "community",
        "snmp",
    ),
    *("đăng nhập", "dang nhap", "tài khoản", "tai khoan", "usuario", "usuário", "utente"),
    *("sesión", "identifiant", "utilisateur", "anmeld", "benutzer", "zugang", "gebruiker"),
    *("логин", "登录", "登入", "账号", "用户", "ログイン", "로그인", "아이디"),
)
"""Words that speak of logging in, or of what is locked."""


@lru_cache(maxsize=1)
def lowered(text: str) -> str:
    """Lower case with every position kept; `re` is far slower when it ignores case."""
    if text.isascii():
        return text.lower()
    text = text.replace("İ", "i").replace("\xa0", " ").replace("：", ":")
    # `str.lower` is slow on any text that is not all ASCII, so it is given a line at a time.
    return "\n".join(map(str.lower, text.split("\n")))


class _Index(dict[SecretLabel, list[Span]]):
    """Where the names stand in one text. Rules share labels and cues, so each is sought once."""

    def __init__(self, text: str) -> None:
        self._text, self._lower = text, lowered(text)
        self._places: dict[str, list[Span]] = {}

    def __missing__(self, label: SecretLabel) -> list[Span]:
        found = []
        for cue in label.cues:
            if len(self._text) >= _SHORT or cue in self._lower:
                found += self._find(cue)
        found.sort()
        if found and label.pattern:
            match_at = re.compile(label.pattern).match
            found = [name.span() for start, _ in found if (name := match_at(self._lower, start))]
        self[label] = found
        return found

    def _find(self, cue: str) -> list[Span]:
        if cue not in self._places:
            starts = self._starts(cue) if may_hold(self._text, cue) else []
            self._places[cue] = [(start, start + len(cue)) for start in starts]
        return self._places[cue]

    def _starts(self, cue: str) -> list[int]:
        """Once "log" has been sought, "login" can only stand where that does."""
        sought = list(self._places)  # a copy, since threads with the same text share the index
        if part := next((known for known in sought if known in cue), None):
            possible = (start - cue.index(part) for start, _ in self._places[part])
            return [start for start in possible if self._lower.startswith(cue, start)]
        starts, start = [], len(self._lower)
        while (start := self._lower.rfind(cue, 0, start)) >= 0:
            starts.append(start)
        return starts


_index = lru_cache(maxsize=1)(_Index)


def names(text: str, label: SecretLabel) -> list[Span]:
    """Each name of this kind in the text, from its cue to its end, in order."""
    return _index(text)[label]
