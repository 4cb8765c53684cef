"""What a secret looks like, and where it ends."""

import re
import sys
from functools import cache

MARK = "[REDACTED]"

Span = tuple[int, int]

# What may stand where a secret would, and is none. Commands stay legible for the audit log.
_STAND_IN = r"""(?x:
    ["']?(?: \$\( | \$?\{\{ ) | ["']` | (?<!:[ ])(?<!is[ ])`(?![^\s`]{1,4000}+`) | ``
  | (?:[*_]{1,2}|</\w{1,8}>)(?:\s|$) | ["'](?:[,)]?(?:\s|$)) | (?:""|'')(?!["\w])
  | (?:\\?["']|`|\*\*)?
    (?: \$(?:[A-Z_][A-Z0-9_]{0,80}|(?<!'\$)[a-z_]{1,80}|\d|env:\w{1,80}) | \$?\{[\w.]{1,80}\}
      | %\w{1,80}% | %s | <[A-Za-z_ -]{1,40}> | \*{3,40} | \.\.\.
      | (?:~|\.\.?|\$\{?[A-Z_]{1,40}\}?|/(?:home|Users|etc|run|var|tmp|opt|root|usr|dev|mnt|app))
        /[\w./-]{1,200}
      | (?i:true|false|yes|no|null|none|nil|undefined|required|str|string|bool|int)
      | (?:self|this|process|os|env|settings|config|args|req|request|var)\.[A-Za-z_.]{1,80}
    ) (?=[,;)}]{0,3}(?:\s|$|(?:\\?["']|`|\*\*)(?!\w))|[&|@]|;\w{1,40}=)
  | `?[A-Za-z_.]{2,80}[(\[](?:["']|[a-z_.]{0,40}[)\],](?!\w))
)"""
_QUOTED = r"""(?x:
    \\"(?>[^\\\n]|\\[^"\n])++(?:\\")?
  | [bru]?"{1,3}(?>[^"\\\n]|\\.)++"{0,3}
  | [$bru]?'(?>[^'\n]|'\\''|'"'"'|'')++'?
  | `[^`\n]++`? | \*\*(?![`"'])[^\s*][^*\n]{0,200}+\*\*(?![!-~]{0,9}\w)
)"""
# Punctuation is part of a password unless what follows reads as the next command or field.
_BARE = r"""(?x:
    (?> [^\s"'`;&|,)}\\] | \\[^"\n] | ["'`](?=\w) | [,)}](?![,;)}]{0,3}(?:[\s"']|$))
      | [;&|](?![\s;&|"']|$|[\w .-]{1,40}=|[a-z./-]{1,30}(?:\s|$))
    )++
)"""
_VALUE = rf"(?!{_STAND_IN})(?:{_QUOTED}|{_BARE})"


_JUDGED = 100  # characters of a word, which bounds the patterns below
# Letters with a digit or a sign among them.
_MIXED = r"[^\W\d_][\d!@#$%^&*+=?~]{1,9}[^\W_]|[^\W\d_][_.!@#-]?\d|\d[^\W\d_]{2}|[^\W_]{4}[@#$%^&]"
# Capitals closer together than in camelCase.
_JUMBLED = r"[a-z][A-Z][a-z]?(?=[A-Z])"
# What is mixed for a reason of its own.
_TECHNICAL = r"""(?x:
    \w+://.*
  | (?:~|\.\.?)/[\w.@/-]* | /[a-z]+(?:[/.-][\w.@/-]*)? | [a-z_.-]+\d?(?:/[a-z_.-]+\d?)+/?  # a path
  | --?[a-z][a-z-]+\d?(?:=.*)?  # a flag
  | @?[\w/+-]+(?:\.[\w-]+)*\.[a-z]{1,5}(?::[\w:]+)?  # a file or a host
  | [\w.+-]+@(?:[\w-]+\.)+(?:[a-z]{2,3}|info|local|test|email|cloud)(?::[\w:]+)?  # an address
  | [\w.]+[(\[](?:["'].*|[a-z_.,]*[)\]]?) | [a-z_]+[._][\w.]+[(\[].* | <.*>  # code
  | [a-z_.-]+=(?:[A-Za-z_.-]+|\d+|f?["'].*) | [\w.-]+(?:[=<>~]=|@|:)v?\d+\.\d[\w.]*
  | \W{0,2}%(?:\d\$|\(\w+\))?[\d.l]*[sdu]\b.* | \$?\{.*\}  # a placeholder
  | [A-Z][A-Z\d]*(?:_[A-Z\d]+)+ | [A-Z]{2,9}-\d+ | [a-z]+(?:[_.-][a-z]+)*[_-]v\d+  # a name
  | v?\d{1,4}(?:[.:-]\d{1,4})+\S{0,12} | \d{1,4}(?:-[a-z]+|[kmg]i?b|ms|min|bits?|px|days?)
  | (?i:
        (?:[a-z]+[_.-])*
        (?: sha3?|md|aes|rsa|[rhep]s|ed|x|argon|pbkdf|pkcs\#?|base|utf|oauth|ipv|http/?|tls|chacha
          | python|u?int|float|auth|blake|rfc|iso|log|win|krb|socks|ntlmv?
        ) -?v?\d{1,5}[a-z]{0,3}(?:[_.-]\w{1,9}){0,4}
    )
)"""
# What is said of a password, or stands where one would in code and in tables of settings.
ORDINARY_WORD = r"""(?xi:
    not?|too|in|on|an?|the|my|being|still|now|always|never|only|also|just|wrong|(?:in)?valid|yes
  | (?:in)?correct|empty|blank|set|sent|weak|short|long|fine|ok|right|visible|optional|shown|off
  | hidden|plain|[a-z]{2,12}(?:ed|ing|ly)|n/a|tbd|todo|unknown|same|unset|default|text|any|value
  | return|raise|break|continue|pass|try|else|bytes|number|integer|boolean|object|below|above
  | \W{0,3}
)"""


def value_at(text: str, position: int, end: int = sys.maxsize) -> re.Match[str] | None:
    """The value that starts there, unless it only stands in for one."""
    return compiled(_VALUE).match(text, position, end)


def inside_quotes(value: re.Match[str]) -> Span:
    """The quotes stay, so that redacted JSON is still JSON and a command still a command."""
    start, end = value.span()
    for quote in ('"""', '"', "'", '\\"', "`"):
        if value[0].startswith(quote):
            is_closed = value[0].endswith(quote, len(quote))
            return start + len(quote), end - len(quote) if is_closed else end
    is_bold = len(value[0]) > 4 and value[0].startswith("**") and value[0].endswith("**")
    return (start + 2, end - 2) if is_bold else (start, end)


def may_be_secret(word: str) -> bool:
    """Enough where the surroundings leave no doubt."""
    word = word[:_JUDGED]
    return not (
        compiled(ORDINARY_WORD).fullmatch(word)
        or not value_at(word, 0)
        or compiled(_TECHNICAL).fullmatch(word)
    )


def looks_secret(word: str, shortest: int = 6) -> bool:
    """For surroundings in which an ordinary word could stand too."""
    if word == MARK or len(word) < shortest or " " in word:
        return word == MARK
    word = word[:_JUDGED]
    is_mixed = compiled(f"(?u:{_MIXED})").search(word) or len(compiled(_JUMBLED).findall(word)) > 1
    return bool(is_mixed) and may_be_secret(word)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """On first use, for a quick start. ASCII, so that a token may touch Chinese or Thai text."""
    return re.compile(pattern, re.ASCII)
