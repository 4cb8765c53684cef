"""Removes secrets from text before it is stored or shown. Linear in the length of the text.

It looks for known formats and for values that their surroundings call secret. It does not guess
from randomness, which would take commit hashes, ids and paths with it.
"""

import re
from functools import cache

MARK = "[REDACTED]"
_MARGIN = 2048  # how far beyond an excerpt to look, so that a secret on its edge is seen whole

_VALUE = r"""(?P<secret>\\"[^"\n]{1,2000}+"|"(?:[^"\\\n]|\\.){1,2000}+"|'[^'\n]{1,2000}+'|%s)"""
_WORD = _VALUE % r"""["']?[^\s"'`;&|]++"""
_NOT_FLAG = r"(?![-<>|;&])"
_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|(?<![a-z])pass|(?<=[a-z_-])(?<!old)pwd|(?<=;)pwd|secret|token"
    r"|credentials?|(?<![a-z])auth|(?<=_)pat|(?<=[_-])pw"
    r"|(?:api|access|account|app|auth|client|encryption|license|master|private|secret|service"
    r"|signing|subscription)[_ -]?key|(?-i:_KEY))"
    r"(?:[_-]?(?:base|value|prod|dev|live|test|\d{1,3}))?"
)
_TOKENS = (
    r"sk-(?=[\w-]{0,40}[A-Z0-9])[\w-]{20,}+",  # OpenAI, Anthropic and their imitators
    r"[sr]k_(?:live|test)_\w{10,}+|whsec_\w{16,}+",  # Stripe
    r"gh[pousr]_\w{20,}+|github_pat_\w{20,}+|gl(?:pat|rt|dt|ptt)-[\w.-]{16,}+",
    r"xox[a-z]-[\w-]{10,}+|xapp-[\w-]{10,}+",  # Slack
    r"(?:AKIA|ASIA)[A-Z0-9]{16,}+",  # AWS
    r"AIza[\w-]{30,}+|ya29\.[\w.-]{20,}+|GOCSPX-[\w-]{20,}+",  # Google
    r"(?:npm|hf|gsk|r8|sbp|ntn|shp(?:at|ss|ca)|do[opr]_v1|lin_api)_[A-Za-z0-9]{28,}+",
    r"(?:pypi-Ag|dckr_pat_|ATATT|hv[sb]\.|tskey-|AGE-SECRET-KEY-|xai-(?=\w{20}))[\w=-]{20,}+",
    r"SG\.[\w-]{16,}+\.[\w-]{16,}+",  # SendGrid
    r"eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+",  # JSON web tokens
    r"\d{8,10}:AA[\w-]{30,}+",  # Telegram
)

# Each pattern runs only on text that holds one of its hints; most text holds none.
_RULES: tuple[tuple[tuple[str, ...], str], ...] = (
    (
        ("private key",),
        r"(?s)(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
        r"(?:.*?-----END [A-Z0-9 ]{0,60}-----|.*))",
    ),
    # What is left of a key whose first line was cut off.
    (
        ("\n",),
        r"(?m)^(?=.{0,75}[g-z])(?=.{0,75}[G-Z])(?P<secret>[A-Za-z0-9+][A-Za-z0-9+/]{63,75})$",
    ),
    (("",), rf"(?:(?<![\w-])|(?<=\\n))(?P<secret>{'|'.join(_TOKENS)})"),
    (("://",), r"://[^\s:/@]{0,200}+:(?!\d{1,5}/)(?P<secret>[^\s/]{1,200}|[^\s@]{1,200})@"),
    (("://",), r"://(?P<secret>[\w-]{20,200}+)@"),
    (
        ("hooks.slack.com", "/api/webhooks/"),
        r"(?:hooks\.slack\.com/services|/api/webhooks)/(?P<secret>[\w/-]{20,}+)",
    ),
    (("sig", "key="), r"(?i)[?&](?:(?:x-amz-)?signature|sig|key)=(?P<secret>[^\s&\"']{8,}+)"),
    (
        ("authorization",),
        r"(?i)authorization\\?[\"']?[ \t]{0,9}[:=][ \t]{0,9}\\?[\"']?"
        r"(?:(?:bearer|basic|token|bot|digest|apikey) {1,9})?+(?P<secret>[^\s\"'\\]++)",
    ),
    (("bearer ",), r"(?i)\bbearer (?=[a-z]{0,30}[^a-z\s])(?P<secret>[\w.~+/=-]{12,}+)"),
    (("cookie:",), r"(?i)cookie: {0,9}(?=[\w.-]{1,80}=)(?P<secret>[^\"'\n]++)"),
    (
        ("pass", "pw", "secret", "token", "credential", "auth", "_pat", "key"),
        rf"(?i){_SECRET_NAME}(?:\\?[\"']\]?)?[ \t]{{0,9}}(?::=|=>|=(?!=)|:(?![:/]))[ \t]{{0,40}}"
        + _WORD,
    ),
    (
        ("pass", "secret", "token", "key"),
        r"(?i)(?:(?<![\w-])--?(?!no-|with-|ask-)(?:\w{1,20}-){0,3}"
        r"(?:pass(?:word|wd|phrase)?|secret(?:-string)?|token|(?:api|access|secret|account)-?key)"
        rf"|secret_access_key|_authToken|requirepass) {{1,9}}{_NOT_FLAG}{_WORD}",
    ),
    (("mysql", "maria"), rf"\b(?:mysql|mariadb)[^\n|;&]{{0,200}}? -p{_WORD}"),
    (
        ("sshpass", " login", "mongo"),
        r"(?:\bsshpass| login|\bmongo[a-z]{0,9})(?: [^\n|;&]{0,200}?)??"
        rf" -p ?{_NOT_FLAG}{_WORD}",
    ),
    (("redis-cli",), rf"redis-cli[^\n|;&]{{0,200}}? -a {_WORD}"),
    (
        ("curl", "wget", "http"),
        r"""(?<!\S)(?:-u ?|--user[ =])["']?[^\s:"']{0,100}+:(?!//)(?P<secret>[^\s"']++)""",
    ),
    (
        ("-stdin", "sudo -s", "--with-token"),
        rf"\b(?:echo|printf) (?:-n )?{_WORD} {{0,9}}\|"
        r"(?=[^\n|]{0,200}?(?:-stdin|sudo -S|-token))",
    ),
    (("password", "identified"), r"(?i)\b(?:password|identified by) (?P<secret>'[^'\n]{1,200}+')"),
    (
        ("pass", "token", "key", "secret"),
        r"(?i)\b(?:pass(?:word|phrase|code)|(?:api|access|secret) key|(?:my|the) (?:token|secret))"
        r"(?: for(?: \S{1,40}){1,3}?)? is:? (?!(?:not|no|too|in|an?|the|being|still|now"
        r"|always|wrong|in(?:valid|correct)|missing|empty|null|\w{2,12}ed)\b)"
        + _VALUE
        % r"[^\s,;]++",
    ),
)
_ONLY_A_REFERENCE = re.compile(
    r"""["']?(?:\$\{?[A-Z_][A-Z0-9_]*\}?|\$\(.*|\$\{\{.*|\[REDACTED\].*|true|false|null|None)["']?"""
)
_compiled = cache(re.compile)


def redact(text: str) -> str:
    lowered = text.lower()
    for hints, pattern in _RULES:
        for hint in hints:
            if hint in lowered:
                text = _compiled(pattern).sub(_hide, text)
                break
    return text


def head(text: str, limit: int) -> str:
    """At most `limit` characters from the start, redacted. Costs the same for any size of text."""
    whole = len(text) <= limit + _MARGIN
    kept = redact(text if whole else _without_last_word(text[: limit + _MARGIN]))
    return kept if whole and len(kept) <= limit else kept[: limit - 1] + "…"


def tail(text: str, limit: int) -> str:
    """At most `limit` characters from the end, redacted."""
    whole = len(text) <= limit + _MARGIN
    kept = redact(text if whole else _without_last_word(text[: -limit - _MARGIN : -1])[::-1])
    return kept if whole and len(kept) <= limit else "…" + kept[1 - limit :]


def _without_last_word(text: str) -> str:
    """Half a secret would go unrecognised."""
    boundary = max(text.rfind(" "), text.rfind("\n"))
    return text[:boundary] if boundary > len(text) - _MARGIN else text


def _hide(match: re.Match[str]) -> str:
    if _ONLY_A_REFERENCE.fullmatch(match["secret"]):
        return match[0]
    start, end = match.span("secret")
    return f"{match.string[match.start() : start]}{MARK}{match.string[end : match.end()]}"
