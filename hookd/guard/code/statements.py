"""SQL text: the statements in it that drop or empty something."""

import re

from hookd.guard.invocation import Invocation

# These are compiled on first use, by `re`: most chats never send SQL.
_NOISE = r"'[^']*+'|--[ \t][^\n]*+|/\*(?!!)(?>[^*]++|\*(?!/))*+(?:\*/)?"
_DEFINES_A_ROUTINE = (
    r"(?is)\bcreate (?:or replace )?(?:function|procedure)\b[^;$]{0,500}+\$\w*+\$"
    r"(?>[^$]++|\$\d)*+\$\w*+\$"
)
_RUN_FROM_A_STRING = r"(?i)\b(?:exec|execute|immediate|sp_executesql|format)[\s(]{1,9}N?'([^']*+)'"
# Client commands such as `\c shop`, `.open` and `GO` end at the line, not at a semicolon.
_BOUNDARY = r"(?im);|^[ \t]*+(?:[\\.]\w.*|go$|use \w+$)|\bbegin\b|\bloop\b"
_CREATES = r"(?i)create\s++(?:temp\w*+\s++)?(?:table|database|schema|view)\s++(?!if\b)([\w.\"`]++)"
_TARGET = (
    r"(?i)(?:drop\s++\w++(?:\s++if\s++exists)?|truncate(?:\s++table)?|delete\s++from|update"
    r"|alter\s++table)\s++([\w.\"`]++)(?!\s*+,)"
)
_CHANGE_IN_A_WITH = r"(?i)\bas\s*+\(\s*+((?:delete|update)\b[^()]*+)\)"
_ROLLED_BACK = r"(?is)\s*+(?:begin|start\s++transaction)\b(?!.*\bcommit\b).*\brollback\W*+$"
_VERBS = ("drop", "truncate", "delete", "update", "replace", "reset", "purge")
_STATEMENTS = {
    "database.drop": r"""(?isx)
        (?:if\b.{0,200}?\s)?
        drop\s++(?:database|schema|table|keyspace|tablespace|owned|user|role|view
          |measurement|series|warehouse|materialized|.{0,200}\bcascade)\b
        | alter\s++table\b.{0,500}?\bdrop\s++
          (?!constraint|index|key|default|not|foreign|primary|check)
        | create\s++or\s++replace\s++(?:table|database|schema)\b
        | reset\s++master\b | purge\s++(?:binary|master)\b
    """,
    "database.truncate": r"(?i)truncate\s++[\w\"`\[\ufdd0]",
    "database.delete-all": r"""(?isx)
        (?>with\b.{0,2000}?\)\s*+)?+
        (?: delete\s++(?:(?!from\b)\S++\s++)?from\b | update\s++(?:\S++\s++){1,3}?set\b )
        (?: (?!.*\b(?:where|join)\b)
          | .*\bwhere\s++\(?(?:1\s*+=\s*+1|true|1|=|id\s*+(?:>=?\s*+0|is\s++not\s++null))\)?\s*+$ )
        | match\s*+\(\w++\)\s*+(?:detach\s++)?delete\b
    """,
}


def check_statements(cmd: Invocation, text: str) -> None:
    lowered = text.lower()
    if not any(verb in lowered for verb in _VERBS):
        return
    text = re.sub(_DEFINES_A_ROUTINE, " ", text)
    code = re.sub(_NOISE, " ", text)
    # Not every server can take back a DROP or a TRUNCATE, but all of them can a DELETE.
    rules = _STATEMENTS.keys() - (["database.delete-all"] if re.match(_ROLLED_BACK, code) else [])
    created = set()
    inner = *re.findall(_RUN_FROM_A_STRING, text), *re.findall(_CHANGE_IN_A_WITH, code)
    for part in (*re.split(_BOUNDARY, code), *inner):
        cmd.inspection.effort.spend(1)
        statement = _without_subqueries(part.strip())
        if new := re.match(_CREATES, statement):
            created.add(new[1])
        elif not ((target := re.match(_TARGET, statement)) and target[1] in created):
            for rule in sorted(rules):
                if re.match(_STATEMENTS[rule], statement):
                    cmd.report(rule, statement=statement)


def _without_subqueries(statement: str) -> str:
    """A WHERE inside a subquery does not limit the statement around it."""
    if "(" not in statement or "select" not in statement.lower():
        return statement
    kept: list[str] = []
    opened: list[int] = []
    for piece in re.split(r"([()])", statement):
        if piece == ")" and opened:
            start = opened.pop()
            if kept[start].lstrip()[:6].lower() == "select":
                del kept[start:]
        kept.append(piece)
        if piece == "(":
            opened.append(len(kept))
    return "".join(kept)


def generated_statements(text: str) -> str:
    """The statements that a query such as `SELECT 'DROP TABLE ' || name` would print."""
    starts = re.findall(r"(?i)'((?:drop|truncate|delete from) [^']{0,80}+)'", text)
    return "".join(f"{start} name;\n" for start in starts)
