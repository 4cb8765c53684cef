"""What programs do, where a declarative rule cannot say it: run others, touch paths, print."""

import re
from functools import partial

from hookd.guard.arguments import names
from hookd.guard.invocation import Handler, Handlers, Invocation
from hookd.guard.marks import DOWNLOAD, SECRET, UNKNOWN
from hookd.guard.naming import name_of
from hookd.guard.programs import (
    builtins,
    caches,
    files,
    find,
    git,
    interpreters,
    macos,
    network,
    own,
    patches,
    remote,
    shells,
    sql,
    terminals,
    text,
    wrappers,
)
from hookd.guard.programs.coverage import is_accounted_for
from hookd.guard.scripts.reading import follow_file


def _spread(*tables: Handlers) -> dict[str, Handler]:
    return {name: table[key] for table in tables for key in table for name in key.split()}


_BUILTINS, _WRAPPERS = _spread(builtins.HANDLERS), _spread(wrappers.HANDLERS)
_HANDLERS = _spread(
    builtins.HANDLERS,
    files.HANDLERS,
    find.HANDLERS,
    git.HANDLERS,
    interpreters.HANDLERS,
    macos.HANDLERS,
    network.HANDLERS,
    own.HANDLERS,
    patches.HANDLERS,
    remote.HANDLERS,
    shells.HANDLERS,
    sql.HANDLERS,
    terminals.HANDLERS,
    text.HANDLERS,
    wrappers.HANDLERS,
)
# Their arguments are data, whatever they spell.
_INERT = names("""
    : [ test true false exit return break continue wait sleep ls ll tree stat file du df wc man info
    whatis apropos tldr help type whereis hash history locate mkdir rmdir logger say banner figlet
    cowsay notify-send print date uname id groups ps top make just cmake ninja pytest py.test tox
    gcc g++ cc clang rustc javac useradd usermod adduser gpasswd addgroup getent lsblk md5sum
    sha1sum sha256sum shasum cksum code open xdg-open explain shellcheck
    apt apt-get apt-cache apk dnf yum pacman zypper dpkg rpm gem go ssh-add claude codex gemini
    jest vitest mocha rspec phpunit
""")
# `supervisorctl shutdown` is no wrapper. These count as programs only before a word of their own.
_ALSO_SUBCOMMANDS = names("shutdown halt format migrate wipe")
_OF_THE_PROGRAM = r"-[a-zA-Z]|now|/dev/(?!std|null)|[A-Z]:"
# These need no arguments, so as another program's last word they are a test's or a task's name.
_ALSO_TASKS = names("reboot poweroff")
_ONLY_LOOKS = re.compile(r"grep|search|echo|print")
_RECURSIVE_FORCE = re.compile(r"-(?:[rR]f|f[rR])v?")
_SCRIPT = re.compile(r".*\.py|\./.*")
_MAX_GUESSES = 8


def follow(cmd: Invocation, spelling: str) -> str:
    """Follows what a command does beyond its declarative rules, and returns what it prints."""
    inspection = cmd.inspection
    output, secrets = None, inspection.secrets_read
    if not is_accounted_for(cmd, spelling):
        cmd.may_change_anything()
    if "/" in spelling and not _is_installed(cmd, spelling):
        output = follow_file(cmd, spelling, partial(_run_file, spelling=spelling))
    if "/" in spelling and cmd.content(spelling) is not None:
        pass  # The command line wrote it, so its name says nothing.
    elif cache := caches.printed_folder(cmd):
        output = cache
    elif handler := _HANDLERS.get(cmd.program):
        output = handler(cmd)
    elif UNKNOWN in cmd.program or "?" in cmd.program or "*" in cmd.program:
        _follow_computed(cmd)
    elif cmd.program.startswith("git-"):
        output = cmd.run(["git", cmd.program.removeprefix("git-"), *cmd.args])
    elif cmd.program not in _INERT and not _ONLY_LOOKS.search(cmd.program):
        text.read_hidden_operands(cmd)
        if not inspection.rulebook.ships_rules_for(cmd.program):
            output = guess_wrapped(cmd, cmd.args)
    output = cmd.unknown_output() if output is None else output
    prints_secrets = inspection.secrets_read > secrets and SECRET not in output
    return output.replace(UNKNOWN, UNKNOWN + SECRET, 1) if prints_secrets else output


def guess_wrapped(cmd: Invocation, words: list[str]) -> str | None:
    """Treats `words` as options that we do not know, followed by a command."""
    guesses = 0
    output = None
    for index, word in enumerate(words):
        if word.startswith("-") or " " in word:
            continue
        if cmd.program in _WRAPPERS and not index and _SCRIPT.fullmatch(word):  # `uv run a.py`
            output = cmd.elsewhere().run(["python"] * word.endswith(".py") + words[index:])
            continue
        if "/" in word and "bin/" not in word:
            continue
        name = name_of(word)
        if name == "exec" or (name in _BUILTINS and name not in _INERT):
            continue  # Only a shell has these.
        following = "".join(words[index + 1 : index + 2])
        if name in _ALSO_SUBCOMMANDS and not re.match(_OF_THE_PROGRAM, following):
            continue
        if word in _ALSO_TASKS and not _is_meant_to_run(words, index):
            continue
        if name in _INERT or name in text.PRINTERS:
            if index and words[index - 1].startswith("-") and words[index - 1] != "--":
                continue  # It may be that option's value.
            return cmd.elsewhere().run(words[index:])
        if name in _HANDLERS or cmd.inspection.rulebook.knows(name):
            output = cmd.elsewhere().run(words[index:])
            guesses += 1
            settled = index == 0 or words[index - 1] == "--" or name in _WRAPPERS
            if (settled and name in _HANDLERS) or guesses == _MAX_GUESSES:
                break
    return output


def _is_meant_to_run(words: list[str], index: int) -> bool:
    after_dashes = words[index - 1 : index] == ["--"]
    return after_dashes or words[index + 1 : index + 2] in (["-f"], ["--force"], ["now"])


def _follow_computed(cmd: Invocation) -> None:
    if DOWNLOAD in cmd.program:
        cmd.report("shell.run-download")
        return
    cmd.skip_computed()
    if any(map(_RECURSIVE_FORCE.fullmatch, cmd.args[:1])):
        cmd.run(["rm", *cmd.args])
    guess_wrapped(cmd, cmd.args)


def _is_installed(cmd: Invocation, spelling: str) -> bool:
    """Whether it is a program that is known by its name, such as `.venv/bin/pip`."""
    is_known = cmd.program in _HANDLERS or cmd.program in _INERT
    return is_known and "bin/" in spelling and cmd.content(spelling) is None


def _run_file(cmd: Invocation, script: str, spelling: str) -> str | None:
    """By the interpreter that its first line names."""
    words = script[2:200].partition("\n")[0].split() if script.startswith("#!") else ["sh"]
    named = (name_of(word) for word in words if not word.startswith("-") and "=" not in word)
    name = next((each for each in named if each not in ("env", "uv", "run", "npx")), "python")
    if name in shells.SHELLS:
        return shells.run_file(cmd, script, [spelling, *cmd.args], words[1:])
    interpreters.run_file(cmd, name, script)
    return None
