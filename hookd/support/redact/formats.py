"""Secrets that are known by their form: tokens, private keys, URLs and headers."""

from hookd.support.redact.rule import LONG_WORD, Rule

# A token may also follow an escaped line break, an encoded "=" or a colour code.
_WORD_START = r"(?:\b|(?<=\\n)|(?<=%3D)|(?<=\dm))"
TOKENS = {
    # OpenAI, Anthropic and their imitators.
    r"sk-(?<![a-z]-sk-)(?=[\w-]{0,40}[A-Z0-9])[\w-]{20,}+": "an API key",
    r"[sr]k_(?:live|test)_\w{10,}+|whsec_[\w+/=]{16,}+": "a Stripe key",
    r"gh[pousr]_\w{20,}+|github_pat_\w{20,}+": "a GitHub token",
    r"gl(?:pat|rt|dt|ptt)-[\w.-]{16,}+": "a GitLab token",
    r"xox[a-z]-[\w-]{10,}+|xapp-[\w-]{10,}+": "a Slack token",
    r"(?:AKIA|ASIA)[A-Z0-9]{16,}+|ABSK[\w+/=]{40,}+": "an AWS key",
    r"AIza[\w-]{30,}+|ya29\.[\w.-]{20,}+|GOCSPX-[\w-]{20,}+": "a Google key",
    r"(?:npm|hf|gsk|ksk|r8|sbp|ntn|glsa|shp(?:at|ss|ca)|do[opr]_v1|lin_api)"
    r"_[A-Za-z0-9]{28}\w*+": "an access token",
    r"(?:pypi-Ag|dckr_pat_|ATATT|hv[sb]\.|tskey-|sntry[su]_|AGE-SECRET-KEY-)"
    r"[\w=-]{20,}+": "an access token",
    r"(?:xai-|pplx-|dapi)[A-Za-z0-9]{32,}+": "an API key",
    r"SG\.[\w-]{16,80}+\.[\w-]{16,}+": "a SendGrid key",
    r"eyJ[\w-]{8,1000}+\.[\w-]{2,}+(?:\.[\w-]++){0,3}": "a JSON web token",
    r"(?:bot)?\d{8,10}:AA[\w-]{30,}+": "a Telegram token",
}
"""Each with what to call it."""
ANY_TOKEN = f"{_WORD_START}({'|'.join(TOKENS)})"

_BASE64 = r"[A-Za-z0-9+/=]"
_LINE_BREAK = r"(?:\r?\n[ \t]{0,20}+|(?:\\r)?\\n)"
_LINE_END = r"""(?![^\r\n\\"'])"""
_KEY_LABEL = r" [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
_KEY_LINES = rf"(?>{_LINE_BREAK}{_BASE64}++{_LINE_END})*+"

RULES = (
    Rule(LONG_WORD, ANY_TOKEN),
    # Private keys: whole or without an end, then without a start, then only the last line.
    Rule(
        "private key",
        rf"(-----BEGIN{_KEY_LABEL}(?:(?>[^-]|-(?!----))*+-----END{_KEY_LABEL}"
        rf"|(?>(?:\\[rn]|[^A-Za-z]){{1,20}}?(?:{_BASE64}{{16,}}+|(?:Proc-Type|DEK-Info): \S++))++"
        rf"{_KEY_LINES}|{_LINE_BREAK}{_BASE64}++$))",
    ),
    Rule(
        LONG_WORD,
        rf"(?:\A[ \t]{{0,20}}+|{_LINE_BREAK})((?:{_BASE64}{{1,76}}+{_LINE_BREAK})?"
        rf"(?={_BASE64}{{64,76}}+{_LINE_END})(?=(?:[a-z0-9+/]*+[A-Z]){{12}})"
        rf"(?=[A-Z0-9+/]*+[a-z]){_BASE64}++{_KEY_LINES})",
    ),
    Rule(
        "private key",
        rf"(?<!{_BASE64})((?:{_BASE64}{{1,76}}+{_LINE_BREAK}){{1,3}})-----END{_KEY_LABEL}",
    ),
    # URLs.
    Rule(
        "://",
        r"""://[^\s:/"'\[]{0,200}+:"""
        r"""(?!\d{1,5}[/?#"',]|\$\{?[A-Za-z_]{1,80}\}?[@/]|\{\w{1,80}\}[@/])"""
        r"""([^\s/"]+(?=@(?!sha256:))|[^\s@"]{1,200}+(?=@(?!sha256:))|[^\s/"]{1000,}+)""",
    ),
    Rule("://", r"://((?=[a-zA-Z_-]{0,40}\d)[\w-]{20,200}+)(?::|:x-oauth-basic)?@"),
    Rule("hooks", r"(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]{20,}+)"),
    Rule("sig|key", r"(?i)[?&](?:(?:x-(?:amz|goog)-)?signature|sig|key)=([\w%+/=.~-]{16,}+)"),
    # Headers.
    Rule(
        "auth",
        r"""(?i)authorization(?:\\?["']\]?)? {0,9}[:=] {0,9}(?:(?:f?\\?["'])?"""
        r"(?:bearer|basic|token|bot|apikey|(?-i:[A-Z][A-Za-z-]{1,15}|AWS4\S{1,20})(?= \S{10}))"
        r" {1,9}|(?![a-z]{1,15} [a-z]))",
    ),
    Rule("auth", r"""(?i), ?(?:signature|response|oauth_signature)="?([\w%+/=]{16,}+)"""),
    Rule("bearer", r"(?i)\bbearer (?=[a-z_.-]{0,30}\d|\w{24})([\w.~+/=-]{12,}+)"),
    Rule(
        "cookie|curl",
        r"""(?i)(?:cookie["']?: {0,9}|(?:--cookie| -b) )["']?(?=[\w.-]{1,80}=(?!\$))"""
        r"""((?>[^\s"';]|;[ ]?(?=[\w.-]{1,80}=)|(?<==)"[^\s"]{1,500}+")++)""",
    ),
)
