"""Credentials that are given to a program or a function as an argument."""

from agentkit_redactor_secrets.likeness import Likeness, likeness
from agentkit_redactor_secrets.syntax import LINE_END, QUOTE_AHEAD, QUOTED, Labelled
from agentkit_redactor_secrets.values import could_be_password, is_filled_in, is_password
from agentkit_redactor_secrets.vocabulary import PASS, PASSWORD, SECRET, SecretLabel

_ARGUMENTS = r"(?:[^\n|]|(?<=\\)\n|(?<=\\\r)\n){0,300}?\s"
_READS_PASSWORD = r"sudo -s|[^\n|]{0,80}?(?:-stdin|passwd)"
_WORD = r" [^\s-]\S{0,64}+"


def _programs(flags: dict[str, str]) -> tuple[SecretLabel, str]:
    """The label and the joint for programs, from what follows each name up to its password."""
    return SecretLabel(tuple(flags)), "|".join(
        f"(?<={name})(?:{flag})" for name, flag in flags.items()
    )


_KNOWN = _programs(
    {
        "curl": rf"\b{_ARGUMENTS}(?:-u ?|--user[ =])[\"']?[^\s:]{{1,64}}:",
        "mysql": rf"{_ARGUMENTS}-p(?!\s|\d{{1,5}}\s)",
        "mariadb": rf"{_ARGUMENTS}-p(?!\s|\d{{1,5}}\s)",
        "sshpass": " -p ?",
        "mongo": rf"{_ARGUMENTS}-p ",
        "sqlcmd": rf"{_ARGUMENTS}-p ",
        "login": rf"(?=(?: \S{{1,64}})? -){_ARGUMENTS}-p ",
        "redis-cli": rf"{_ARGUMENTS}-a ",
        "ldap": rf"{_ARGUMENTS}-w ",
        "--pass": "(?:word|wd|phrase)? (?!-)",
    }
)
_LIKELY = _programs(
    {
        "zip": r"(?: \S{1,64}+){0,4}? -p (?!\S{1,200}\.(?:zip|jar|whl)\b)",
        "7z": r"a?(?: \S{1,64}+){1,5}? -p",
        "rar": r" (?:\S{1,64}+ ){1,5}?-h?p",
        "snmp": rf"\w{{3,8}}+(?= ){_ARGUMENTS}-[cax] ",
        "openssl": rf"(?= ){_ARGUMENTS}(?:-k |pass:)",
        "ssh-keygen": rf"{_ARGUMENTS}-n ",
        "htpasswd": rf" -(?:\w{{0,3}}n\w{{0,3}}+|\w{{1,4}}+{_WORD}){_WORD} ",
        "snmp-server community": " ",
        "isakmp key": " ",
        "wpa_passphrase": rf"{_WORD} ",
        "echo": rf" (?:-n )?(?=\S{{1,64}}+ ?\| ?(?:{_READS_PASSWORD}))(?:[\"']\w++:)?",
        "add_user": rf"{_WORD} ",
        "net user": rf"{_WORD} (?!/)",
        "sqlplus ": r"(?:-\w+ )?\w{1,64}/(?!\S{1,128}@)",
        "securestring": rf" (?:-string )?{QUOTE_AHEAD}",
        "secret set": rf"{_WORD}{_ARGUMENTS}(?:-b|--body)[ =]",
        "from-literal": r"[= ][\"']?(?!user)[\w.-]{1,64}+=",
    }
)
# A flag that names a user: what follows its name, or a later `-p`, is that user's password.
_USER_FLAG = SecretLabel(("-u", "/u"), r"(?:(?<= )|(?<= -))[-/]u")
_THEN_PASSWORD = (
    r"(?:ser)?(?:name)?[ =:]?[\"']?[\w.@\\-]{1,64}+"
    r"(?:[%,]|[\"']?(?: \S{1,64}+){0,4}? (?:-p |/p:)(?![\d:.]{1,24}+(?:\s|$)|-))"
)
_SQL = SecretLabel(
    ("identified by ", "identified with ", "password '"), r"identified (?:\w+ \w+ )?by |password "
)
_LOGIN_CALL = SecretLabel(("login", "auth", "credential", "signin", "connect"))

RULES = (
    Labelled("command-password", *_KNOWN, is_password, certain=True),
    Labelled("possible-command-password", *_KNOWN, is_filled_in),
    Labelled("possible-argument", *_LIKELY, is_filled_in),
    Labelled("possible-user-password", _USER_FLAG, _THEN_PASSWORD, is_filled_in),
    Labelled(
        "possible-short-flag",
        SecretLabel(("-p", "/p"), r"(?<= )[-/]p "),
        r"(?<!mkdir -p )",
        lambda value: likeness(value) is not Likeness.NONE,
    ),
    Labelled("sql-password", _SQL, "(?!`)", is_password, QUOTED, certain=True),
    Labelled("possible-sql-password", _SQL, "(?!`)", is_filled_in, QUOTED),
    Labelled(
        "possible-oracle-password",
        SecretLabel(("sqlplus ", "thin:")),
        r"(?:-\w+ )?\w{1,64}/",
        is_filled_in,
        r"\S{1,128}(?=@)",
    ),
    # `login("ann", "x")`
    Labelled(
        "possible-login-argument",
        _LOGIN_CALL,
        rf"\w{{0,8}}+ ?=? ?[(\[][\"'][\w.@-]{{1,64}}+[\"'], ?{QUOTE_AHEAD}",
        could_be_password,
    ),
    # `--db-pass x`, `-storepass x`, `requirepass x`
    Labelled(
        "possible-flag-password",
        PASS,
        r"(?:(?<=[\w-]pass)(?<!surpass)(?<![a-z]{2}[- ]pass)|(?<=db-pass)) (?!-)",
        could_be_password,
    ),
    # The last word of a line of settings: `password x`, also behind a line number, or
    # `--client-secret x`
    Labelled(
        "possible-directive-password",
        PASSWORD,
        r"(?:(?<=[_\n\t→+-]password)|(?<=[ \t]{2}password)|(?<=\d[:|] password)|(?<=\d:password))"
        rf" (?=[^\s-]\S{{0,64}}+(?:{LINE_END}| -))",
        could_be_password,
    ),
    Labelled(
        "possible-flag-secret",
        SECRET,
        r"(?:(?<=--secret)|(?<=--token)|(?<=client-secret)|(?<=api-key)|(?<=masterauth)) (?!-)",
        is_password,
    ),
)
