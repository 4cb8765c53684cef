"""Database clients: the statements in their arguments and their input."""

import re
from functools import cache

from hookd.guard.arguments import Arguments, names
from hookd.guard.call import Call, Handlers, handlers
from hookd.guard.programs.remote import run_on_aws, run_on_platform
from hookd.guard.programs.text import read_hidden_operands
from hookd.guard.verdict import Access

_NOISE = r"'[^']*+'|--[ \t][^\n]*+|/\*(?!!)(?:[^*]++|\*(?!/))*+(?:\*/)?"
# What may come before a statement in an argument: `-cDROP ...`, `--execute=DROP ...`.
_OPTION = r"^(?:--[\w-]+=|-[ceqQ](?=\w+\s))"
_SHELL_ESCAPE = r"(?m)^(?:\\!|\.shell|\.system|system) (.*)"
_STATEMENTS = {
    "database.drop": r"""
        drop\s++(?:database|schema|table|keyspace|tablespace|owned|user|role
          |measurement|series|warehouse|materialized)\b
        | alter\s++table\b.{0,500}?\bdrop\s++
          (?!constraint|index|key|default|not|foreign|primary|check)
    """,
    "database.truncate": r"truncate\s++[\w\"`\[\ufdd0]",
    "database.delete-all": r"""
        (?:with\b.{0,2000}?\)\s*+)?+ (?:delete\s++from\b | update\s++\S++\s++set\b)
        (?: (?!.*\bwhere\b) | .*\bwhere\s++\(?(?:1\s*+=\s*+1|true|1|=)\)?\s*+$ )
        | match\s*+\(\w++\)\s*+(?:detach\s++)?delete\b
    """,
}
_EMBEDDED = names("sqlite3 sqlite duckdb litecli")
_ALSO_RUN_COMMANDS = names("gcloud heroku fly flyctl")
_FILE_OPTIONS = ("-f", "--file", "-i")


@cache
def _statements() -> list[tuple[str, re.Pattern[str]]]:
    flags = re.VERBOSE | re.IGNORECASE | re.DOTALL
    return [(rule, re.compile(pattern, flags)) for rule, pattern in _STATEMENTS.items()]


def _check(call: Call, text: str) -> None:
    for script in re.findall(_SHELL_ESCAPE, text):
        call.reading("").run_script(script)
    lowered = text.lower()
    if not any(verb in lowered for verb in ("drop", "truncate", "delete", "update")):
        return
    code = re.sub(_NOISE, " ", re.sub(_OPTION, "", text))
    # Client commands such as `\c shop`, `.open` and `GO` end at the line, not at a semicolon.
    for statement in re.split(r"(?im);|^[ \t]*+(?:[\\.]\w.*|go$|use \w+$)|\bbegin\b", code):
        call.inspection.effort.spend(1)
        for rule, pattern in _statements():
            if pattern.match(statement.strip()):
                call.report(rule)


def _client(call: Call) -> str | None:
    arguments = Arguments(call.args, _FILE_OPTIONS)
    if arguments.only_describes():
        return None
    if call.program in _EMBEDDED:
        database = "".join(arguments.operands[:1])
        call.touch(Access.READ, [database])
        if database in ("", ":memory:") or call.inspection.policy.is_scratch(call.path(database)):
            return None
    scripts = [call.content(file) or "" for file in arguments.values(*_FILE_OPTIONS)]
    for text in (*call.args, call.stdin, *scripts):
        _check(call, text)
    return None


def _platform(call: Call) -> str | None:
    """A platform's CLI takes SQL only in some of its commands."""
    read_hidden_operands(call)
    words = " ".join(Arguments(call.args).operands[:4])
    if re.search(r"\b(?:p?sql|query|execute|shell|connect|db)\b", words):
        _client(call)
    if call.program == "aws":
        run_on_aws(call)
    return run_on_platform(call) if call.program in _ALSO_RUN_COMMANDS else None


HANDLERS: Handlers = handlers(
    {
        "psql pgcli mysql mariadb mycli mysqlsh sqlcmd mssql-cli sqlplus isql usql vsql": _client,
        "sqlite3 sqlite duckdb litecli cqlsh clickhouse clickhouse-client cockroach": _client,
        "snowsql snow trino presto beeline spark-sql cypher-shell influx": _client,
        "aws bq gcloud wrangler turso supabase prisma heroku fly flyctl pscale": _platform,
    }
)
