"""Telling a credential from a name, a placeholder or a reference to one."""

import re
from functools import lru_cache

from agentkit.sdk.terms import is_linking

_PIECE = r"(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14})\d{0,2}|\d{1,4}[a-z]{0,2}"
_SLUG = rf"(?:{_PIECE})(?:[-_./]++(?:{_PIECE}))+[-_./]*"
_CAMEL_CASE = r"[a-z]{0,12}(?:[A-Z][a-z]{2,14}){2,}"
_PHRASE = r"(?:[a-z]{4,12}-){3,}[a-z]{4,12}|[a-z]{3,12}[._-][a-z]{3,12}[._-]?\d{2,4}"
_INTERLEAVED = re.compile(r"[A-Za-z](?:\d++[A-Za-z]{1,12}+){4}")
_SYLLABLES = r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])"
_UNSPEAKABLE = r"[^aeiouy]{5}|^[^aeiouy]+$|q[^ul]|[jvwxz][bdfgjkmqvwxz]|[bfgkmp][jqvxz]"
_REFERENCE = r"""(?x)
    \\?\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+(?:[A-Z][a-z]+)*|\d|env:\w+)(?:\[\d\])?
  | .*(?:\$\{|\]\().* | \$\(.* | (?:\{\{|\}\}).* | %\(?\w+[%)]s? | \$[A-Za-z]+\$
  | [<\[{(][A-Za-z][A-Za-z _./|-]*+\d?[>\]})]? | \[redacted-.* | [\w-]{0,12}(?:\.\.\.|…|\*\*\*).*
  | [A-Za-z_]{2,}+\d{0,3}(?:(?:\??\.|::|->)[A-Za-z_]++\d{0,3})*+
    [(\[<](?:[a-zA-Z_ .,()\[\]<>]*+\d*|[a-z_]{3,}+=.*)
  | (?=.*(?i:pass|pw|secret|token|key|cred|auth|env|conf|value|data|self|this|\())
    [a-z_][A-Za-z_]*+(?:\??\.[A-Za-z_]++\d{0,3})+(?:!|\(.*|(?<!\d\d))
  | [&*][a-z]{2,}+(?:\.[A-Z][A-Za-z]++|[A-Z][a-z]\w*+(?=\{))(?:\{.*)? | Uint\d+Array
  | \w++(?:::\w++)++\(.*
  | [a-z][A-Za-z]{3,}+\(\d*+\)\..* | [A-Z][a-z]++<[A-Za-z][\w<>]*+
  | [A-Z]+(?:_[A-Z0-9]+)+ | \([A-Z][a-z]+-[A-Z].*
  | (?:https?|op|vault|arn):.* | [~.]{0,2}/[a-z_./-]+ | \*\*[\w ]+\*\*\W? | \d?>[&/].* | \W+
"""
_SAMPLE = r"""(?ix)
    your | example | sample | placeholder | change.?(?:me|this|it) | replace | dummy | xxxx
  | ^(?:my|test|fake|db|new|old)?.?(?:pass(?:w(?:or)?d)?|pwd?|secret|token|key|test)[\d!]{0,4}$
  | ^(?:postgres|root|admin|guest|user)$ | ^[a-z_]+(?:\??\.[a-z_]+\d?)+!?$
"""
_TERM = r"""(?ix)
    (?:[a-z]+\d?[_./-]){0,3}
    (?:sha|md|aes|rsa|[her]s|base|utf|argon|pbkdf|oauth|pkcs|tls|ipv|rfc|iso|wpa|fido|u?int|python)
    v?-?\d{1,4}(?:id|[a-z])?(?:[_./-][a-z]+\d{0,3}){0,3}$
  | v?\d{1,3}(?:[-.]\d{1,3}){1,3}$ | 1password$ | ed25519$
  | \d{1,4}-?(?:px|r?em|ms|[kmg]i?b|(?:bit|byte|char|character|digit|min|minute|hour|day)s?)$
"""
# The last word of a field that says something about a secret or its service, and does not hold it.
_SETTING_NAME = r"""(?ix)
    (?: file|path|dir|ur[li]|endpoint|host|server|port|name|(?<![a-z]{2})id|arn|type|kind|mode
  | method
      | provider|header|prefix|alg\w*|ttl|expir\w+|length|enabled|region|user|login|domain|issuer
      | audience|store|sock|env|environment|level|version|namespace|time\w*|date|[_e]d_?at|status
      | error|warning
      | database|db_?name|bucket|driver|connection|lang|tz|model|duration|description
      | permissions )s?$
  | public | (?:cache|sort|storage|primary|partition)_key
"""
_SETTING_VALUE = (
    r"\d{1,5}|[\d.]+m?s|[~.]{0,2}/[\w./-]*|[\w.-]*(?:/[a-z_.-]+)+|\w+://[^@]*|localhost"
)
_TYPE = r"""(?ix)
    .{0,3} | (?:new|old|user|db|hashed)?_?(?:password|passwd)
  | string|text|varchar.*|bytes|bool(?:ean)?|true|false|null|none|undefined|await
"""
# What follows "password:" or "the password is" when the sentence is about one.
_DESCRIPTION = r"""(?ix)
    (?:\w+-)?[^\W\d]+(?:[^be]ed|[ai]ble|less|[ao]tory|s[ai]ry|[st]ive|tion)
  | missing|pending|working|failing|\w+thing|different|present|absent|optional|identical|fine|here
  | wrong|(?:in)?correct|(?:in)?valid|(?:in)?secure|weak|strong|short|long|reset|forgot(?:ten)?
  | that|this|your|their|what|when|with|from|must|should|never|always|still|same|only|also|just
  | empty|blank|unknown|hidden|shown|known|written|given|plaintext|already|another|managers?
  | \w+(?:where|ments)
  | (?:in)?(?:corre[ct]|valid|segur)\w{1,4}|(?:obliga|requ[ei]|ne[cs]es|errad|errat)\w+
  | falsch|\w+lich
"""
# In mid-sentence, so is nearly any word with one of these endings. Alone it may be "butterfly".
_GRAMMATICAL = r"(?i)[^\W\d]+(?:ed|ing|ly|ble|ive|[ae]nt|ous|[ao]ry|[in]al|cal|ity)"
# What else one logs in with.
_MEANS = r"""(?ix)
    .*(?:auth|key|token|cred|cookie|cert|password|sso|sudo|email|phone|account|browser|script).*
  | google|github|gitlab|microsoft|apple|facebook|okta|saml|oidc|ldap|kerberos
  | chrome|firefox|safari|curl|psql|playwright|cypress
"""


def is_slug(text: str) -> bool:
    """Words and small numbers joined by separators, such as `hub_download_v2`."""
    return re.fullmatch(_SLUG, text) is not None


@lru_cache(maxsize=16384)
def is_random(text: str) -> bool:
    """Whether digits keep breaking up the text, or less than half of it reads as words.

    Entropy cannot tell these apart at a key's length: a long identifier has as much.
    """
    if _INTERLEAVED.search(text):
        return True
    if text.isalpha() and (re.fullmatch(_CAMEL_CASE, text) or _is_run_together(text)):
        return False
    readable = sum(
        len(word)
        for word in re.findall(_SYLLABLES, text)
        if len(word) <= 20 and not re.search(_UNSPEAKABLE, word.lower())
    )
    return readable * 2 < sum(map(str.isalnum, text))


def _is_run_together(text: str) -> bool:
    """`persistentvolumeclaim`: random letters are a fifth vowels, and words a third or more."""
    one_case = text.islower() or text.isupper()
    return one_case and len(re.findall("[aeiouAEIOU]", text)) >= 0.3 * len(text)


def is_literal(value: str) -> bool:
    """A value that is written out: no variable, call, location or `<placeholder>`."""
    return re.fullmatch(_REFERENCE, value) is None


def is_term(word: str) -> bool:
    """One of the words with a digit that talk of passwords is full of, such as `sha256`."""
    return not word.isalpha() and re.match(_TERM, word) is not None


def is_real(value: str) -> bool:
    """A literal that is not one of the stand-ins of documentation."""
    return is_literal(value) and not re.search(_SAMPLE, value)


def is_password(value: str) -> bool:
    """A real value that no sentence would hold: it has a digit or a symbol, or is random."""
    unusual = re.search(r"\d|[!#$%&*+=?@^~]\w|\w[#$%&+@^~]", value)
    return (
        len(value) >= 6
        and " " not in value
        and bool(unusual or _is_jumble(value))
        and is_real(value)
        and not is_term(value)
    )


def _is_jumble(value: str) -> bool:
    """Letters alone: short ones need capitals in their midst, or any acronym would do."""
    enough = len(value) >= 12 or (len(value) >= 8 and re.search("[a-z][A-Z]", value))
    return bool(enough) and value.isascii() and is_random(value) and not is_slug(value)


def is_token(value: str) -> bool:
    """Like a password, but made by a machine, so neither short nor made of words."""
    return len(value) >= 10 and value.isascii() and is_password(value) and not is_slug(value)


@lru_cache(maxsize=4096)
def is_key(value: str) -> bool:
    """Most things called a key are not secret, so the value has to speak for itself."""
    return len(value) >= 16 and "[" not in value and is_random(value) and is_token(value)


def stands_out(word: str) -> bool:
    """A password even with no label before it: so no name, path, address or short number."""
    if re.fullmatch(_PHRASE, word) and "pass" not in word:
        return is_real(word) and not is_term(word)
    ordinary = r"[\W\d_]{1,7}|\W++[A-Za-z_-]++\W*+|.*/.*|.+@.+\.[a-z\d]+|.*[\[\]].*"
    return is_password(word) and not is_slug(word) and not re.fullmatch(ordinary, word)


def is_phrase(words: str) -> bool:
    """Words that make no sentence: hardly any links the others, or describes a password."""
    each = words.lower().split()
    described = sum(
        bool(re.fullmatch(_DESCRIPTION, word) or re.fullmatch(_GRAMMATICAL, word)) for word in each
    )
    return sum(map(is_linking, each)) <= len(each) // 6 and described <= len(each) // 2 - 1


def is_setting(name: str, value: str) -> bool:
    """A field of the harmless kind that stands among secrets: a host, a port, a path, a name."""
    return bool(re.search(_SETTING_NAME, name) or re.fullmatch(_SETTING_VALUE, value))


def is_filled_in(value: str) -> bool:
    """Any literal but the names of types and of nothing."""
    return is_literal(value) and not re.fullmatch(_TYPE, value.rstrip("?!:);"))


def could_be_password(value: str) -> bool:
    """Nor a word that describes a password."""
    described = re.fullmatch(_DESCRIPTION, value.rstrip("?!:")) or is_term(value)
    return is_filled_in(value) and not described


def could_be_spoken(value: str) -> bool:
    """Nor a word that a sentence would go on after, as in "the password is currently in use"."""
    return could_be_password(value) and not re.fullmatch(_GRAMMATICAL, value)


def could_be_words(value: str) -> bool:
    """A password with blanks: it is neither a sentence nor code."""
    words = value.split()
    return not any(map(is_linking, map(str.lower, words))) and could_be_password(words[0])


def could_be_login(value: str) -> bool:
    """Nor a way to log in, as in "sign in as admin with Google"."""
    return could_be_password(value) and not re.fullmatch(_MEANS, value)


def could_be_token(value: str) -> bool:
    """Nor a name in code, such as `retryAuth`."""
    is_name = re.fullmatch(r"[A-Za-z][a-z]++\d{0,2}(?:[A-Z][a-z]++)++[,;]?|.*[{(]", value)
    is_name = is_name or re.fullmatch(_SETTING_VALUE, value)
    return len(value) >= 6 and " " not in value and could_be_password(value) and not is_name
