"""Credentials that a sentence names: "the password is ...", "log in as ann with ..."."""

from agentkit_redactor_secrets.syntax import GETS, LINE_END, QUOTE_AHEAD, Labelled
from agentkit_redactor_secrets.values import (
    could_be_login,
    could_be_password,
    could_be_spoken,
    could_be_token,
    could_be_words,
    is_key,
    is_password,
    is_phrase,
    is_token,
    stands_out,
)
from agentkit_redactor_secrets.vocabulary import KEY, PASS, PASSWORD, SECRET, SecretLabel

_OWNER = r"(?: [\w.@-]{1,32}){0,5}?"
_IS = (
    rf"(?:(?: (?:for|of|on|to|của|cho){_OWNER})?(?: (?:is|was)(?: now)?:?|:)"
    rf"|{_OWNER} (?:là|la\u0300?):?)\s{{1,4}}"
)
# The same more loosely, and in other languages.
_WHOSE = (
    r" (?:for|of|on|to|at|in|i|we|you|they|s?he|that|für|vom|zum|de[lrs]?|d[aoiu]"
    r"|para|pour|per|van|voor|till"
    r"|от|для|is \w+ed for)(?: [^\s.!?]\S{0,32}+(?<![.!?:])){0,6}?"
    r"(?: [\w.@-]{1,40}+(?=: ))?"
)
_IS_LOOSELY = (
    rf"(?:{_WHOSE})?(?:(?:'s| (?:is|was|should be|will be|changed to|ist|lautet|es|est|c'est|[éèe]"
    r"|är|er|je|jest|adalah|είναι|--?|–|—|->|→|=))(?: (?:now|still|just|set to|jetzt))?:?| ?:) "
    r"| ?[是为は는은] ?"
)
# A word that could be part of a sentence is taken for a password only where its clause ends.
_LAST_WORD = (
    r"[\"'`「]?(?P<bare>[^\s\"'`,;\\\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]{4,64}+)"
    r"(?:(?<=\.)|(?=[\"'`,;\\」，。で입이]| (?:and|then|to|but|btw|lol|i|if|so|now|[(—-])(?![a-z])"
    rf"|{LINE_END}| [\u3000-\u9fff\uac00-\ud7af]))"
)
# "It has a password, it's ...". Most such clauses describe one, so the value must be set apart.
_IT_IS = rf"{_OWNER}(?:[,.;]| [—–-]) (?:it|which)(?:['’]s| is| was):? "
# After a short name any word may be one. After "password" it takes three words joined.
_THEN_ALONE = (
    r"(?<= pw) |(?<= psk) | (?=[a-z]{1,4}+\d[a-z\d]{1,4}+\s*+$)|(?<!-pass) (?=\w++[.-]\w++[.-]\w)"
)
# Words joined into one, such as `blue-heron`, are seldom a description of a secret.
_THEN_JOINED = (
    rf"(?:{_IS_LOOSELY}| to |(?<=masterauth) )[\"'`]?(?=[a-z\d]++[_-][\w-]++(?!\.\w|[(/:]))"
)
_ACCOUNT = SecretLabel(
    (
        *("login", "log in", "sign in", "account", "cred", "username"),
        *("đăng nhập", "dang nhap", "tài khoản", "tai khoan", "tk "),
    )
)
_LOG_IN = SecretLabel(
    ("log", "sign", "ssh", "authenticate", "connect"),
    r"(?:log(?:ged)?|sign(?:ed)?)[ -]?(?:in|on)(?:to)?|ssh|authenticate|connect",
)
_FEW_WORDS = r"(?: \S{1,64}+){0,4}?"
_USER = SecretLabel(("user", "login", "cred"), r"user(?:name)?|login|cred(?:ential)?s")
_PHRASE = SecretLabel(("phrase", "mnemonic", "seed", "wallet", "words"))
_CODE = SecretLabel(
    ("code",),
    r"code(?:(?<=verification.code)|(?<=recovery.code)|(?<=security.code)"
    r"|(?<=(?:backup|access).code)|(?<=(?:2fa|mfa).code))s?",
)
_CODES = r"(?:[a-z0-9]{4,10}+(?:-[a-z0-9]{4,8}+){0,5}+(?<![a-z]{6})[\s,]{0,4}+){1,20}(?<![\s,])"
_SETTING = SecretLabel(("chang", "set ", "use ", "updated "))
_ANSWER = SecretLabel(("security question", "security answer", "secret answer", "maiden name"))


def _holds_a_code(codes: str) -> bool:
    return any(is_password(code) and not code.isdigit() for code in codes.split())


RULES = (
    Labelled(
        "password",
        PASSWORD,
        rf"{GETS}|{_IS}|(?<!=password) (?:to )?",
        is_password,
        certain=True,
    ),
    Labelled("labelled-secret", SECRET, rf"{GETS}|{_IS}|(?<!\.key) (?!-)", is_token, certain=True),
    # A plain word may be the password or may just follow the label. In mid-sentence it has to
    # be longer than the words that sentences are held together with.
    Labelled(
        "possible-password",
        PASSWORD,
        rf"{GETS}|{_IS}(?=[\"'`]|\S{{7}}|\S{{1,7}}(?:[.,;]\s|\r?\n|$))"
        rf"|(?: (?:to )?|{_IT_IS}){QUOTE_AHEAD}|(?<=with password) (?=\S{{8}})",
        could_be_spoken,
    ),
    Labelled("possible-last-word", PASSWORD, _THEN_ALONE, could_be_password, _LAST_WORD),
    Labelled(
        "possible-joined-pass", PASS, f"(?<!-pass)(?= ){_THEN_JOINED}", could_be_token, _LAST_WORD
    ),
    Labelled("possible-joined-secret", SECRET, _THEN_JOINED, could_be_token, _LAST_WORD),
    Labelled("possible-joined-key", KEY, r" is (?=\S{0,64}\d)", could_be_token, _LAST_WORD),
    # Such a network's password has eight characters or more, unlike "down" and "slow".
    Labelled(
        "possible-wifi-password",
        SecretLabel(("wifi", "wi-fi", "wlan")),
        rf"(?: (?:key|code))?(?:{_IS_LOOSELY})(?=\S{{8}})",
        could_be_spoken,
        _LAST_WORD,
    ),
    Labelled("possible-spoken-password", PASSWORD, _IS_LOOSELY, could_be_password, _LAST_WORD),
    Labelled(
        "possible-odd-password", PASSWORD, _IS_LOOSELY, stands_out, r"(?P<bare>[!#-&(-_a-~]++)"
    ),
    Labelled(
        "possible-spoken-secret",
        SECRET,
        f"(?<!auth)(?:{_IS_LOOSELY})(?<!: )",
        could_be_token,
        _LAST_WORD,
    ),
    Labelled(
        "possible-new-password",
        _SETTING,
        rf"\w{{0,3}}+ ?(?:\S{{1,32}}+ ){{0,4}}?(?:password|pwd?){_OWNER} to (?=\S{{6}})"
        r"|(?<=use )(?=\S{4,64}+ (?:as|for) (?:\w{1,12}+ ){0,2}(?:password|pw)\b(?! [a-z]+ing))",
        could_be_login,
    ),
    Labelled(
        "possible-passphrase",
        PASSWORD,
        rf"(?<=passphrase) is |{GETS}",
        could_be_words,
        rf"(?:[\w!@$%&*-]{{1,24}}+ ){{1,23}}+[\w!@$%&*-]{{1,24}}+(?={LINE_END})",
    ),
    Labelled(
        "possible-spoken-passphrase",
        PASSWORD,
        rf"(?:{GETS}|{_IT_IS}|{_IS_LOOSELY}|(?<=passphrase) )[\"'`]?",
        is_phrase,
        rf"(?:(?!and |for )[a-z]{{3,12}} ){{2,23}}(?!and |for )[a-z]{{3,12}}(?=[.,;\"'`]| (?:to"
        rf"|for|and) |{LINE_END})",
    ),
    Labelled(
        "possible-seed-phrase",
        _PHRASE,
        r"[^\n]{0,40}?[\s\"'`=](?=(?:[a-z]{3,8}\s){11}[a-z]{3})",
        is_phrase,
        r"(?:[a-z]{3,8}\s){11,23}[a-z]{3,8}\b",
    ),
    Labelled(
        "possible-phrase",
        SecretLabel(("phrase",)),
        rf"{GETS}[\"'`]?",
        is_phrase,
        rf"(?:[a-z]{{3,12}} ){{3,10}}[a-z]{{3,12}}(?=[\"'`]|{LINE_END})",
    ),
    # Google, WordPress and others show an app password as groups of four.
    Labelled(
        "possible-app-password",
        PASSWORD,
        rf"{GETS}|{_IS}|(?:(?<=app.password)|(?<=(?:ation|cific).password)|(?<!password))",
        is_phrase,
        r"[^\n]{0,48}?(?<![a-z0-9])((?:[a-z0-9]{4} ){3,7}[a-z0-9]{4})(?![a-z0-9])",
    ),
    Labelled(
        "possible-login-password",
        _LOG_IN,
        rf"{_FEW_WORDS} (?:as \S{{1,64}}+{_FEW_WORDS} (?:with|using|and)"
        r"|(?:with|using)(?: \S{1,64}+){1,2}? (?:and|/)) ",
        stands_out,
    ),
    # Beside a user's name even a plain word is one: "as ann with X", "user ann, pass X", "ann/X".
    Labelled(
        "possible-plain-login",
        _LOG_IN,
        rf"{_FEW_WORDS} (?:as (?:user )?\S{{1,64}}+ (?:with|using|/)|with \S{{1,64}}+ /) "
        r"(?:password )?",
        could_be_login,
        _LAST_WORD,
    ),
    Labelled(
        "possible-plain-pair",
        _USER,
        rf"(?:(?:{GETS}| is )\S{{1,64}}+| (?!and |or |the )\w\S{{1,64}}+)\s{{1,4}}(?:and |/ )?"
        r"(?:pass(?:word)?|pwd?)(?: ?[:=] ?| )(?!is )"
        rf"|(?<!user)(?<!name){_IS}[\w.@-]{{2,64}}+ / |(?<=s)(?:{_IS}| are )[\w.@-]{{2,64}}+"
        r"(?: / |[/:])",
        could_be_login,
        _LAST_WORD,
    ),
    # `admin / X` and `admin:X`.
    Labelled(
        "possible-account-password",
        _ACCOUNT,
        rf"\S{{0,8}}+{_FEW_WORDS} (?:(?:/|pass|mk) |[\w.@-]{{3,64}}+:(?!\s))",
        stands_out,
    ),
    Labelled(
        "possible-access-code",
        _CODE,
        rf"{_IS}|{GETS}| ",
        _holds_a_code,
        _CODES,
    ),
    Labelled(
        "possible-later-code",
        _CODE,
        r"(?: [a-z']{1,16}+){1,6}?(?::| is| are)\s{1,4}",
        _holds_a_code,
        rf"{_CODES}(?![\w/-]|\.\w)",
    ),
    Labelled(
        "possible-answer",
        _ANSWER,
        rf"{GETS}|{_OWNER} is:? ",
        could_be_password,
        r"[\"']?([^\n,.;\"']{3,40}+)",
    ),
    Labelled("possible-short-label", PASS, rf"(?<!--- pass)(?:{GETS}|{_IS}| (?!\w+=))", stands_out),
    # Short for "mật khẩu".
    Labelled("possible-mk", SecretLabel(("mk",), r"(?<![\w.])mk"), rf"{GETS}|{_IS}| ", stands_out),
    Labelled("possible-key", KEY, rf"{GETS}|{_IS}| ", is_key),
)
