"""Values that code and settings give to a secret's name: shell, JSON, YAML, XML, SQL and calls."""

from hookd.support.redact.rule import Rule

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
    r"|secret:[a-z]{3,8} -|pass: test|pass=\d{1,3}\b)"
)
# In "auth: password: x" the first name has no value of its own.
_NEXT_KEY = r"""["']?[\w-]{1,40}["']?: """
_A_PAIR = r"""(?:(?<=auth)|(?<=credentials))["']? ?[:=]>? ?[(\[][^,\n]{1,80},[ \\"']"""
_ARGUMENT = r"""(?:\\?["'][^"'\n]{0,200}+["'] ?|[\w.$]{1,80}+(?:[(\[][^,\n]{1,80}+)?),\s{0,40}+"""

RULES = (
    Rule(
        "pass|pw|secret|token|cred|auth|_pat|key",
        rf"""(?i)(?=[_acdelmprst])(?!{_SENTENCE}){_NAME}(?!{_A_PAIR})"""
        r"""(?:\\?["']\]?)?(?:: ?str(?:ing)?(?= ?=))?"""
        r"(?::[ \t]{1,9}[|>]-?\r?\n[ \t]{1,40}|=(?![=>~])"
        rf"""|[ \t]{{0,40}}(?:[:?]=|=>|(?<=\s)=(?![=~])|:(?![:/=?-])|(?<=["']):)[ \t]{{0,40}}+"""
        rf"(?!{_NEXT_KEY}|[{{\[(](?:[\s\"'{{}}\]]|$)))",
    ),
    Rule(
        "pass",
        r"(?im)^(?:[ \t]{1,40}\w{0,40}password|[ \t]{0,40}\w{0,40}passphrase): "
        r"(\w[\w-]{0,40}+(?: [\w-]{1,40}+){1,12})$",
    ),
    Rule(
        "pass|secret|token|key",
        r"""(?:PASSWORD|SECRET|TOKEN|_KEY)(?:["']?,?\s{1,40}"?value"?: |["'], ?(?=["']))"""
        r"|\b(?:ENV|setenv|setx|set -g?x) \w{0,60}(?:PASSWORD|SECRET|TOKEN|_KEY) ",
    ),
    Rule("</", r"(?i)<\w{0,20}(?:password|secret|token|apikey)>(?!\$\{)([^<\n]{1,2000}+)</"),
    Rule("pass|identified", r"(?i)\b(?:password|identified(?: with \w{1,40})? by) (?='\S)"),
    # A user and a password, in that order.
    Rule(
        "auth|login|cred|pass|jdbc|pdo(|mysqli",
        r"""(?i)(?:auth(?:enticat(?:e|ion)(?:token)?)?|login|credentials?|and_?password"""
        r"""|getconnection(?=\("jdbc)|new (?:pdo|mysqli))["']?"""
        r"(?: ?[:=]>? ?[(\[]|(?:\.of|\.basic|::new)?\()\s{0,40}+"
        rf"""(?:{_ARGUMENT}){{1,3}}(?:Some\()?(?=[bu]?\\?["'][^\n]{{1,200}}?["'],?\s{{0,40}}[)\].])""",
        needs=('",', "',", ', "', ", '", ',"', ",'"),
    ),
    Rule(
        "pass|token|secret|key|auth",
        r"(?i)(?:(?:\.|\b(?:set|with)_?\w{0,12}?)(?:password|token|secret|api_?key)|bearer_?auth)"
        r"""\((?=\\?["'][^"'\n]{1,2000}+["']\))""",
        needs=('("', "('", '(\\"'),
    ),
)
