"""Flags that say what they are, then those that are known only by their program."""

from hookd.support.redact.rule import Rule

_NOT_A_FLAG = r"(?![-<>|;&])"
# From a program's name to one of its flags, within one command.
_ARGUMENTS = r"(?: (?:\\\n|[^\n|;&]){0,300}?)??\s"
_NOT_A_PORT = r"(?!\d{2,5}:\d{2,5}\b)"

RULES = (
    Rule(
        "pass|secret|token|key",
        r"(?i)(?:(?<![\w-])--?(?!no-|with-|ask-)(?:\w{1,20}-){0,3}"
        r"(?:(?:store|key)?pass(?:word|wd|phrase|in|out)?|secret(?:-string)?|token"
        r"|(?:api|access|secret|account)-?key)"
        r"|secret_access_key|session_token|_authToken|requirepass"
        rf"|\blogin \S{{1,80}}\s{{1,9}}password) {{1,9}}{_NOT_A_FLAG}"
        r"(?!id=|env:|file:|(?:stdin|flag|option|argument)(?!\S))",
    ),
    Rule(
        "mysql|maria|7z|rar ",
        rf"\b(?:mysql\w{{0,9}}|mariadb[\w-]{{0,9}}|7z[az]?|(?:un)?rar){_ARGUMENTS}-p{_NOT_A_PORT}",
    ),
    Rule(
        "pass|login|mongo",
        r"\b(?:sshpass(?: -\w)?? |(?:(?:docker|podman|buildah|skopeo|oras|registry|az|oc|cf) login"
        rf"|mongo[a-z]{{0,9}}){_ARGUMENTS})-p[ =]?+{_NOT_A_FLAG}{_NOT_A_PORT}",
    ),
    Rule(
        "redis-cli|ldap|sqlcmd|zip|pass|secret|openssl|key",
        rf"\b(?:redis-cli{_ARGUMENTS}-a|ldap[a-z]{{1,9}}{_ARGUMENTS}-w|openssl{_ARGUMENTS}-[kK]"
        rf"|(?:sqlcmd|zip|unzip){_ARGUMENTS}-P|gh secret set{_ARGUMENTS}(?:-b|--body)"
        rf"|ssh-keygen{_ARGUMENTS}-[NP]"
        rf"|htpasswd -[a-zA-Z]{{0,5}}b[a-zA-Z]{{0,5}} \S{{1,200}} \S{{1,80}}) {_NOT_A_FLAG}",
    ),
    Rule(
        "curl|http",
        r"""(?<!\S)(?:-[a-zA-Z]{0,4}u ?|--(?:proxy-)?user[ =]|--auth[ =])(?!["']?\d{1,6}:\d)"""
        r"""(?:"[^\s:"]{0,100}+:(?!\$)([^"\n]++)|'[^\s:']{0,100}+:([^'\n]++)"""
        r"""|[^\s:"'+]{0,100}+:(?!//))""",
    ),
    Rule(
        "twine|publish|secur|mosquitto|ipmitool|nuget",
        rf"\b(?:(?:twine|(?:poetry|uv|pdm) publish|security [a-z]{{1,9}}-keychain){_ARGUMENTS}-p"
        rf"|hatch publish{_ARGUMENTS}-a|nuget push{_ARGUMENTS}-k"
        rf"|security add-[a-z]{{1,9}}-password{_ARGUMENTS}-w"
        rf"|(?:mosquitto_[a-z]{{3}}|ipmitool|security import|pdm publish){_ARGUMENTS}-P)"
        rf"[ =]?+{_NOT_A_FLAG}",
    ),
    Rule(
        "smb|rpcclient|http |https |rabbitmq",
        rf"\b(?:(?:smb[a-z]{{3,6}}|rpcclient){_ARGUMENTS}-U ?[^\s%]{{1,80}}%"
        rf"|https?(?= ){_ARGUMENTS}-a [^\s:]{{1,80}}:"
        r"|rabbitmqctl (?:add_user|change_password) \S{1,80} )",
    ),
)
