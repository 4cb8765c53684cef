"""Database clients: the statements in their arguments and their input."""

import re

from hookd.guard.arguments import Arguments, names
from hookd.guard.code.statements import check_statements, generated_statements
from hookd.guard.effects import Access
from hookd.guard.invocation import Handlers, Invocation
from hookd.guard.programs.remote import run_on_aws, run_on_platform
from hookd.guard.programs.text import read_hidden_operands

# What may come before a statement in an argument: `-cDROP ...`, `--execute=DROP ...`.
_OPTION = r"^(?:--[\w-]+=|-[ceqQ](?=\w+\s))"
_SHELL_ESCAPE = r"(?m)^(?:\\!|\.shell|\.system|system) (.*)"
_EMBEDDED = names("sqlite3 sqlite duckdb litecli")
_ALSO_RUN_COMMANDS = names("gcloud heroku fly flyctl")
_FILE_OPTIONS = ("-f", "--file", "-i")


def _check(cmd: Invocation, text: str) -> None:
    for script in re.findall(_SHELL_ESCAPE, text):
        cmd.reading("").run_script(script)
    check_statements(cmd, re.sub(_OPTION, "", text))
    if "\\gexec" in text:  # psql runs what the query returns.
        check_statements(cmd, generated_statements(text))


def _client(cmd: Invocation) -> str | None:
    arguments = Arguments(cmd.args, _FILE_OPTIONS)
    if arguments.only_describes():
        return None
    if cmd.program in _EMBEDDED:
        database = "".join(arguments.operands[:1])
        cmd.touch(Access.READ, [database])
        if database in ("", ":memory:") or cmd.inspection.policy.is_scratch(cmd.path(database)):
            return None
    scripts = [cmd.content(file) or "" for file in arguments.values(*_FILE_OPTIONS)]
    for text in (*cmd.args, cmd.stdin, *scripts):
        _check(cmd, text)
    return generated_statements(" ".join([*cmd.args, cmd.stdin])) + cmd.unknown_output()


def _platform(cmd: Invocation) -> str | None:
    """A platform's CLI takes SQL only in some of its commands."""
    read_hidden_operands(cmd)
    words = " ".join(Arguments(cmd.args).operands[:4])
    if re.search(r"\b(?:p?sql|query|execute|shell|connect|db)\b", words):
        _client(cmd)
    if cmd.program == "aws":
        run_on_aws(cmd)
    return run_on_platform(cmd) if cmd.program in _ALSO_RUN_COMMANDS else None


HANDLERS: Handlers = {
    "psql pgcli mysql mariadb mycli mysqlsh sqlcmd mssql-cli sqlplus isql usql vsql": _client,
    "sqlite3 sqlite duckdb litecli cqlsh clickhouse clickhouse-client cockroach": _client,
    "snowsql snow trino presto beeline spark-sql cypher-shell influx": _client,
    "aws bq gcloud wrangler turso supabase prisma heroku fly flyctl pscale": _platform,
}
