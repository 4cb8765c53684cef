"""Removes secrets from text before it is stored or shown.

It looks for known formats and for values that their surroundings call secret. It does not guess
from randomness, which would take commit hashes, ids and paths with it.

Time is linear in the length of the text as long as every pattern keeps to one rule: whatever it
reads without a bound, it either consumes or cannot read again from a later start.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

MARK = "[REDACTED]"

_MARGIN = 2048  # how far beyond an excerpt to look, so that a secret on its edge is seen whole
_MAX_PASSES = 4  # hiding one secret can bring another within reach of its flag

_Span = tuple[int, int]

# What may stand where a secret would, and is none. Commands stay legible for the audit log.
_STAND_IN = r"""(?x:
    ["']?(?: \$\( | \$?\{\{ | ` ) | ["'](?:[,)]?(?:\s|$)) | (?:""|'')(?!["\w])
  | (?:\\?["'])?
    (?: \$(?:[A-Z_][A-Z0-9_]{0,80}|(?<!'\$)[a-z_]{1,80}|\d|env:\w{1,80}) | \$?\{[\w.]{1,80}\}
      | %\w{1,80}% | %s | <[A-Za-z_ -]{1,40}> | \*{3,40} | \.\.\.
      | (?:~|\.\.?|\$\{?[A-Z_]{1,40}\}?|/(?:home|Users|etc|run|var|tmp|opt|root|usr|dev|mnt|app))
        /[\w./-]{1,200}
      | (?i:true|false|yes|no|null|none|nil|undefined|required|str|string|bool|int)
      | (?:self|this|process|os|env|settings|config|args|req|request|var)\.[A-Za-z_.]{1,80}
    ) (?=[,;)}]{0,3}(?:\s|$|\\?["'](?!\w))|[&|@]|;\w{1,40}=)
  | [A-Za-z_.]{2,80}[(\[](?:["']|[a-z_.]{0,40}[)\],](?!\w))
)"""
_QUOTED = r"""(?x:
    \\"(?:[^\\\n]|\\[^"\n])++(?:\\")?
  | [bru]?"{1,3}(?:[^"\\\n]|\\.)++"{0,3}
  | [$bru]?'(?:[^'\n]|'\\''|'"'"'|'')++'?
)"""
# Punctuation is part of a password unless what follows reads as the next command or field.
_BARE = r"""(?x:
    (?: [^\s"'`;&|,)}\\] | \\[^"\n] | ["'`](?=\w) | [,)}](?![,;)}]{0,3}(?:[\s"']|$))
      | [;&|](?![\s;&|"']|$|[\w .-]{1,40}=|[a-z./-]{1,30}(?:\s|$))
    )++
)"""
_VALUE = rf"(?!{_STAND_IN})(?:{_QUOTED}|{_BARE})"

_NAME = (
    r"(?:pass(?:word|wd|phrase|code)|(?<![a-z])(?:db)?pass|(?<=[a-z_;-])(?<!old)pwd|(?<=[_-])pw"
    r"|secret|(?<!max_)token|credentials?|(?<![a-z])(?:redis)?auth|(?<=_)pat|(?-i:(?<=[a-z])Pass)"
    r"|(?:api|access|account|app|auth|client|encryption|license|master|private|secret|service"
    r"|signing|subscription)[_ -]?keys?|(?-i:_KEY(?<!SORT_KEY)(?<!CACHE_KEY)(?<!PUBLIC_KEY)))"
    r"(?:[_-]?(?:base|data|value|prod|dev|live|test|\d{1,3}))?"
)
# "auth: fix the redirect", "PASS: test_login", "unexpected token: else".
_SENTENCE = (
    r"(?<![\w-])(?:(?:auth|token|secret|credentials?): [a-z]{1,15}(?: [a-z]|$)"
    r"|pass: test|pass=\d{1,3}\b)"
)
# In "auth: password: x" the first name has no value of its own.
_NEXT_KEY = r"""["']?[\w-]{1,40}["']?: """
_NOT_A_FLAG = r"(?![-<>|;&])"
# From a program's name to one of its flags, within one command.
_ARGUMENTS = r"(?: (?:\\\n|[^\n|;&]){0,300}?)??\s"
_NOT_A_PORT = r"(?!\d{2,5}:\d{2,5}\b)"
# "The password is hashed" tells no password.
_DESCRIPTION = (
    r"(?:not|no|too|in|on|an?|the|my|being|still|now|always|never|only|also|just|wrong|(?:in)?valid"
    r"|(?:in)?correct|empty|blank|set|sent|weak|short|long|fine|ok|right|visible|optional|shown"
    r"|hidden|plain|[a-z]{2,12}(?:ed|ing|ly))[.,?!]?(?:\s|$)"
)
# Six characters or more that mix letters with digits or signs.
_NOT_A_WORD = r"(?=[!-~]{6})(?=[!-~]{0,40}?(?:[a-z][\d!@#$%*]{1,9}[a-z\d]|[a-z]\d|\d[a-z]{3}))"

# A token may also follow an escaped line break, an encoded "=" or a colour code.
_WORD_START = r"(?:\b|(?<=\\n)|(?<=%3D)|(?<=\dm))"
_TOKENS = (
    r"sk-(?<![a-z]-sk-)(?=[\w-]{0,40}[A-Z0-9])[\w-]{20,}+",  # OpenAI, Anthropic and their imitators
    r"[sr]k_(?:live|test)_\w{10,}+|whsec_[\w+/=]{16,}+",  # Stripe
    r"gh[pousr]_\w{20,}+|github_pat_\w{20,}+|gl(?:pat|rt|dt|ptt)-[\w.-]{16,}+",
    r"xox[a-z]-[\w-]{10,}+|xapp-[\w-]{10,}+",  # Slack
    r"(?:AKIA|ASIA)[A-Z0-9]{16,}+|ABSK[\w+/=]{40,}+",  # AWS
    r"AIza[\w-]{30,}+|ya29\.[\w.-]{20,}+|GOCSPX-[\w-]{20,}+",  # Google
    r"(?:npm|hf|gsk|ksk|r8|sbp|ntn|glsa|shp(?:at|ss|ca)|do[opr]_v1|lin_api)_[A-Za-z0-9]{28}\w*+",
    r"(?:pypi-Ag|dckr_pat_|ATATT|hv[sb]\.|tskey-|sntry[su]_|AGE-SECRET-KEY-)[\w=-]{20,}+",
    r"(?:xai-|pplx-|dapi)[A-Za-z0-9]{32,}+",
    r"SG\.[\w-]{16,80}+\.[\w-]{16,}+",  # SendGrid
    r"eyJ[\w-]{8,1000}+\.[\w-]{2,}+(?:\.[\w-]++){0,3}",  # JSON web tokens
    r"(?:bot)?\d{8,10}:AA[\w-]{30,}+",  # Telegram
)

_BASE64 = r"[A-Za-z0-9+/=]"
_LINE_BREAK = r"(?:\r?\n[ \t]{0,20}+|(?:\\r)?\\n)"
_LINE_END = r"""(?![^\r\n\\"'])"""
_KEY_LABEL = r" [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
_KEY_LINES = rf"(?:{_LINE_BREAK}{_BASE64}++{_LINE_END})*+"

# Stands among the hints for a run of letters and digits that is long enough to be a token.
_LONG_WORD = "\0long word"
_LONG_RUN = b"x" * 16
_RUNS = bytes(ord("x" if chr(byte).isalnum() or chr(byte) in "_-" else " ") for byte in range(256))


class _Rule(NamedTuple):
    hints: str
    """Separated by `|`. The rule runs only on text that holds one, and most text holds none."""
    pattern: str
    """Its group, if it has one, is the secret. If not, the secret is the value that follows."""


_RULES = (
    _Rule(_LONG_WORD, f"{_WORD_START}({'|'.join(_TOKENS)})"),
    # Private keys: whole or without an end, then without a start, then only the last line.
    _Rule(
        "private key",
        rf"(-----BEGIN{_KEY_LABEL}(?:(?:[^-]|-(?!----))*+-----END{_KEY_LABEL}"
        rf"|(?:(?:\\[rn]|[^A-Za-z]){{1,20}}?(?:{_BASE64}{{16,}}+|(?:Proc-Type|DEK-Info): \S++))++"
        rf"{_KEY_LINES}|{_LINE_BREAK}{_BASE64}++$))",
    ),
    _Rule(
        _LONG_WORD,
        rf"(?:\A[ \t]{{0,20}}+|{_LINE_BREAK})((?:{_BASE64}{{1,76}}+{_LINE_BREAK})?"
        rf"(?={_BASE64}{{64,76}}+{_LINE_END})(?=(?:[a-z0-9+/]*+[A-Z]){{12}})"
        rf"(?=[A-Z0-9+/]*+[a-z]){_BASE64}++{_KEY_LINES})",
    ),
    _Rule(
        "private key",
        rf"(?<!{_BASE64})((?:{_BASE64}{{1,76}}+{_LINE_BREAK}){{1,3}})-----END{_KEY_LABEL}",
    ),
    # URLs.
    _Rule(
        "://",
        r"""://[^\s:/"'\[]{0,200}+:"""
        r"""(?!\d{1,5}[/?#"',]|\$\{?[A-Za-z_]{1,80}\}?[@/]|\{\w{1,80}\}[@/])"""
        r"""([^\s/"]+(?=@(?!sha256:))|[^\s@"]{1,200}+(?=@(?!sha256:))|[^\s/"]{1000,}+)""",
    ),
    _Rule("://", r"://((?=[a-zA-Z_-]{0,40}\d)[\w-]{20,200}+)(?::|:x-oauth-basic)?@"),
    _Rule("hooks", r"(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]{20,}+)"),
    _Rule("sig|key", r"(?i)[?&](?:(?:x-(?:amz|goog)-)?signature|sig|key)=([\w%+/=.~-]{16,}+)"),
    # Headers.
    _Rule(
        "auth",
        r"""(?i)authorization(?:\\?["']\]?)? {0,9}[:=] {0,9}(?:(?:f?\\?["'])?"""
        r"(?:bearer|basic|token|bot|apikey|(?-i:[A-Z][A-Za-z-]{1,15}|AWS4\S{1,20})(?= \S{10}))"
        r" {1,9}|(?![a-z]{1,15} [a-z]))",
    ),
    _Rule("auth", r"""(?i), ?(?:signature|response|oauth_signature)="?([\w%+/=]{16,}+)"""),
    _Rule("bearer", r"(?i)\bbearer (?=[a-z_.-]{0,30}\d|\w{24})([\w.~+/=-]{12,}+)"),
    _Rule(
        "cookie|curl",
        r"""(?i)(?:cookie["']?: {0,9}|(?:--cookie| -b) )["']?(?=[\w.-]{1,80}=(?!\$))"""
        r"""((?:[^\s"';]|;[ ]?(?=[\w.-]{1,80}=)|(?<==)"[^\s"]{1,500}+")++)""",
    ),
    # Assignments: shell, code, JSON and YAML; then name and value pairs, XML and SQL.
    _Rule(
        "pass|pw|secret|token|credential|auth|_pat|key",
        rf"""(?i)(?=[_acdelmprst])(?!{_SENTENCE}){_NAME}(?:\\?["']\]?)?(?:: ?str(?:ing)?(?= ?=))?"""
        r"(?::[ \t]{1,9}[|>]-?\r?\n[ \t]{1,40}|=(?![=>~])"
        rf"""|[ \t]{{0,40}}(?:[:?]=|=>|(?<=\s)=(?![=~])|:(?![:/=?-])|(?<=["']):)[ \t]{{0,40}}+"""
        rf"(?!{_NEXT_KEY}|[{{\[(](?:[\s\"'{{}}\]]|$)))",
    ),
    _Rule(
        "pass",
        r"(?im)^(?:[ \t]{1,40}\w{0,40}password|[ \t]{0,40}\w{0,40}passphrase): "
        r"(\w[\w-]{0,40}+(?: [\w-]{1,40}+){1,12})$",
    ),
    _Rule(
        "pass|secret|token|key",
        r"""(?:PASSWORD|SECRET|TOKEN|_KEY)(?:["']?,?\s{1,40}"?value"?: |["'], ?(?=["']))"""
        r"|\b(?:ENV|setenv|setx|set -g?x) \w{0,60}(?:PASSWORD|SECRET|TOKEN|_KEY) ",
    ),
    _Rule("</", r"(?i)<\w{0,20}(?:password|secret|token|apikey)>(?!\$\{)([^<\n]{1,2000}+)</"),
    _Rule("pass|identified", r"(?i)\b(?:password|identified(?: with \w{1,40})? by) (?='\S)"),
    # Flags: those that say what they are, then those known only by their program.
    _Rule(
        "pass|secret|token|key",
        r"(?i)(?:(?<![\w-])--?(?!no-|with-|ask-)(?:\w{1,20}-){0,3}"
        r"(?:(?:store|key)?pass(?:word|wd|phrase|in|out)?|secret(?:-string)?|token"
        r"|(?:api|access|secret|account)-?key)"
        r"|secret_access_key|session_token|_authToken|requirepass"
        rf"|\blogin \S{{1,80}}\s{{1,9}}password) {{1,9}}{_NOT_A_FLAG}"
        r"(?!id=|env:|file:|(?:stdin|flag|option|argument)(?!\S))",
    ),
    _Rule(
        "mysql|maria|7z|rar ",
        rf"\b(?:mysql\w{{0,9}}|mariadb[\w-]{{0,9}}|7z[az]?|(?:un)?rar){_ARGUMENTS}-p{_NOT_A_PORT}",
    ),
    _Rule(
        "pass|login|mongo",
        r"\b(?:sshpass(?: -\w)?? |(?:(?:docker|podman|buildah|skopeo|oras|registry|az|oc|cf) login"
        rf"|mongo[a-z]{{0,9}}){_ARGUMENTS})-p[ =]?+{_NOT_A_FLAG}{_NOT_A_PORT}",
    ),
    _Rule(
        "redis-cli|ldap|sqlcmd|zip|pass|secret|openssl|keygen",
        rf"\b(?:redis-cli{_ARGUMENTS}-a|ldap[a-z]{{1,9}}{_ARGUMENTS}-w|openssl{_ARGUMENTS}-[kK]"
        rf"|(?:sqlcmd|zip|unzip){_ARGUMENTS}-P|gh secret set{_ARGUMENTS}(?:-b|--body)"
        rf"|ssh-keygen{_ARGUMENTS}-[NP]"
        rf"|htpasswd -[a-zA-Z]{{0,5}}b[a-zA-Z]{{0,5}} \S{{1,200}} \S{{1,80}}) {_NOT_A_FLAG}",
    ),
    _Rule(
        "curl|http",
        r"""(?<!\S)(?:-[a-zA-Z]{0,4}u ?|--(?:proxy-)?user[ =]|--auth[ =])(?!["']?\d{1,6}:\d)"""
        r"""(?:"[^\s:"]{0,100}+:(?!\$)([^"\n]++)|'[^\s:']{0,100}+:([^'\n]++)"""
        r"""|[^\s:"'+]{0,100}+:(?!//))""",
    ),
    _Rule(
        "-stdin|sudo -s|token|pass",
        r"""\b(?:echo(?: -n)?|printf(?: ["']?%s(?:\\n)?["']?)?+) (?!-n )(?=[^\n|;&]{1,300}+\|"""
        r"[^\n|;&]{0,200}?(?:-stdin|sudo -S|--with-token|chpasswd))",
    ),
    # Prose. After "the password is" any word may be one; elsewhere it must look the part.
    _Rule(
        "pass",
        r"(?i)\bpass(?:word|phrase|code)(?: (?:for|of|to|on)(?: \S{1,40}){1,3}?)? (?:is|was):? "
        rf"(?:now |still )?(?!{_DESCRIPTION})",
    ),
    _Rule(
        "pass|pw|token|key|secret",
        r"(?i)\b(?:pass(?:word|phrase)|pwd?|token|secret|(?:api|access|secret) key)"
        r"(?:(?: for(?: \S{1,40}){1,3}?)? is:?| to)? (?![\w/-]{1,80}\.[a-z]{1,4}\b)"
        rf"{_NOT_A_WORD}(?:(?<=word )|(?<= is )|(?<=word to )|(?<=pw )|(?=[\w+=-]{{16}}))",
    ),
    _Rule("pass", rf"(?i)(?<!\S){_NOT_A_WORD}(\S{{6,200}}+) as (?:the |my |your )?password\b"),
    _Rule(
        "pass|contrase|senha|парол|密码|パスワード|비밀번호",
        r"(?i)(?:passwort|mot de passe|contraseña|senha|[Пп]ароль|密码|パスワード|비밀번호)"
        rf"(?: (?:ist|est?|é) |[:：是为は는] ?| ){_NOT_A_WORD}([!-~]++)",
    ),
)
_HINTS = tuple({hint for rule in _RULES for hint in rule.hints.split("|")})


def redact(text: str) -> str:
    """The text with `MARK` in place of each secret."""
    for _ in range(_MAX_PASSES):
        spans = _secrets(text)
        if not spans or (hidden := _hide(text, spans)) == text:
            break
        text = hidden
    return text


def head(text: str, limit: int) -> str:
    """At most `limit` characters from the start, redacted. Costs the same for any size of text."""
    if len(text) <= limit + _MARGIN:
        kept = text and redact(text)
        if len(kept) <= limit:
            return kept
    else:
        # The margin is never shown: it may end in half a secret, which no rule would know.
        kept = _hide(text[:limit], _secrets(text[: limit + _MARGIN]))
    return kept[: limit - 1] + "…" if limit > 0 else ""


def tail(text: str, limit: int) -> str:
    """At most `limit` characters from the end, redacted. Costs the same for any size of text."""
    if len(text) <= limit + _MARGIN:
        kept = redact(text)
        if len(kept) <= limit:
            return kept
    else:
        window = text[-limit - _MARGIN :]
        spans = _secrets(window)
        # A word that fills the margin may be a token whose telling start is out of sight.
        if cut_word := _compiled(r"(?=\D{0,99}\d)(?=.{0,99}[A-Za-z])[\w+/=.%-]++").match(window):
            spans.append(cut_word.span())
        kept = _hide(window[_MARGIN:], ((start - _MARGIN, end - _MARGIN) for start, end in spans))
    return "…" + kept[max(len(kept) - limit + 1, 0) :] if limit > 0 else ""


def _secrets(text: str) -> list[_Span]:
    """Every rule sees the original text, so that none hides what another needs to see."""
    clues = text.lower()
    if _LONG_RUN in text.encode("ascii", "ignore").translate(_RUNS):
        clues += _LONG_WORD
    hints = [hint for hint in _HINTS if hint in clues]
    if not hints:
        return []
    patterns = {pattern for hint in hints for pattern in _patterns_for(hint)}
    return [span for pattern in patterns for span in _find(pattern, text)]


def _find(pattern: str, text: str) -> Iterator[_Span]:
    search = _compiled(pattern).search
    position = 0
    while found := search(text, position):
        position = found.end()
        if found.lastindex:
            yield found.span(found.lastindex)
        elif value := _compiled(_VALUE).match(text, position):
            position = value.end()
            yield _inside_quotes(value)


def _inside_quotes(value: re.Match[str]) -> _Span:
    """The quotes stay, so that redacted JSON is still JSON and a command still a command."""
    start, end = value.span()
    for quote in ('"""', '"', "'", '\\"'):
        if value[0].startswith(quote):
            is_closed = value[0].endswith(quote, len(quote))
            return start + len(quote), end - len(quote) if is_closed else end
    return start, end


def _hide(text: str, spans: Iterable[_Span]) -> str:
    """Spans may overlap, and may reach beyond either end of the text."""
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if end > position and start < len(text):
            if start > position or not pieces:
                pieces += text[position : max(start, 0)], MARK
            position = end
    return "".join(pieces) + text[position:]


@cache
def _patterns_for(hint: str) -> list[str]:
    return [rule.pattern for rule in _RULES if hint in rule.hints.split("|")]


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """On first use, for a quick start. ASCII, so that a token may touch Chinese or Thai text."""
    return re.compile(pattern, re.ASCII)
