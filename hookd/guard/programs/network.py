"""Downloads, uploads and raw sockets."""

import os
import re

from hookd.guard.arguments import Arguments, names
from hookd.guard.code.statements import check_statements
from hookd.guard.effects import Access
from hookd.guard.invocation import Handlers, Invocation
from hookd.guard.marks import DOWNLOAD, UNKNOWN
from hookd.guard.programs.own import check_socket

_CURL_SENDS = names("-d --data --data-binary --data-urlencode --json -F --form")
_CURL_VALUED = _CURL_SENDS | names("""
    -o --output --output-dir -T --upload-file -H --header -X -u -A -w -m
""")
_WGET_VALUED = names("-O --output-document -o --post-file --body-file -P --directory-prefix")
_SQL_OVER_HTTP = re.compile(r":8123\b|clickhouse")


def _save(cmd: Invocation, files: list[str]) -> str:
    cmd.touch(Access.WRITE, files)
    for file in files:
        cmd.inspection.write(file, UNKNOWN + DOWNLOAD, cmd.scope)
    return UNKNOWN + DOWNLOAD


def _remote_names(arguments: Arguments, folder: str) -> list[str]:
    urls = [url for url in arguments.operands if "://" in url]
    return [os.path.join(folder, os.path.basename(url)) for url in urls]


def _curl(cmd: Invocation) -> str:
    check_socket(cmd)
    arguments = Arguments(cmd.args, _CURL_VALUED)
    sent = [value.partition("@")[2] for value in arguments.values(*_CURL_SENDS)]
    cmd.touch(Access.READ, sorted(sent) + arguments.values("-T", "--upload-file"))
    keeps_name = arguments.has("-O", "--remote-name")
    named = _remote_names(arguments, arguments.value("--output-dir")) if keeps_name else []
    if any(_SQL_OVER_HTTP.search(word) for word in arguments.operands):
        for body in (*arguments.values(*_CURL_SENDS), cmd.stdin):
            check_statements(cmd, body)
    return _save(cmd, arguments.values("-o", "--output") + named)


def _wget(cmd: Invocation) -> str:
    arguments = Arguments(cmd.args, _WGET_VALUED)
    cmd.touch(Access.READ, arguments.values("--post-file", "--body-file"))
    named = _remote_names(arguments, arguments.value("-P", "--directory-prefix"))
    return _save(cmd, arguments.values("-O", "--output-document") or named)


def _socket(cmd: Invocation) -> str:
    check_socket(cmd)
    return UNKNOWN + DOWNLOAD


HANDLERS: Handlers = {"curl": _curl, "wget": _wget, "nc ncat netcat socat http xh": _socket}
