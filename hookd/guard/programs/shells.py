"""Shells, and programs that hand one of their arguments to a shell."""

import re

from msgspec.structs import replace

from hookd.guard.arguments import Arguments, names
from hookd.guard.invocation import Handlers, Invocation
from hookd.guard.marks import SHELL_OUTPUT, UNKNOWN
from hookd.guard.scripts.reading import follow_file

SHELLS = names("sh bash zsh dash ksh mksh ash fish csh tcsh yash rbash")
_SHELL_VALUED = names("-o -O --rcfile --init-file --command")
_SU_VALUED = names("-c --command --session-command -s --shell -g --group -G -u --user")


def as_root(cmd: Invocation) -> Invocation:
    cmd.report("shell.sudo")
    elevated = cmd.elsewhere()
    elevated.context = replace(cmd.context, privileged=True)
    return elevated


def run_file(cmd: Invocation, text: str, words: list[str], options: list[str]) -> str:
    """`words` are the script's name and its arguments, and `options` are the shell's."""
    if (script := text.strip()) in ("", UNKNOWN):
        if script:
            cmd.skip_computed()
        return UNKNOWN
    prologue = "set -e\n" if Arguments(options).has("-e") else ""
    return cmd.reading("").run_script(prologue + text, words[1:], words[0])


def run_stdin(cmd: Invocation, parameters: list[str] | None = None) -> str:
    """A shell with no script of its own runs its input."""
    words = ["", *(parameters or ())]
    return follow_file(cmd, "-", lambda cmd, text: run_file(cmd, text, words, [])) or ""


def _shell(cmd: Invocation) -> str | None:
    words = ["-" + word[1:] if word in ("+o", "+O", "+e", "+x") else word for word in cmd.args]
    arguments = Arguments(words, _SHELL_VALUED, in_order=True)
    operands = arguments.operands
    if arguments.has("-n") and cmd.program != "fish":
        return ""
    if arguments.has("-O"):  # Such as `dotglob`, with which a glob matches more.
        cmd.may_change_anything()
    if command := arguments.value("--command"):
        return cmd.run_script(command)
    if arguments.has("-c"):
        script, *given = operands or [""]
        return cmd.run_script("set -e\n" * arguments.has("-e") + script, given[1:], *given[:1])
    cmd.may_change_anything()  # Its script may be on the disk, in whole or in part.
    if arguments.has("-s") or not operands:
        is_interactive = not cmd.stdin or cmd.stdin.startswith(UNKNOWN)
        return run_stdin(cmd, operands) + (UNKNOWN + SHELL_OUTPUT) * is_interactive
    cmd.name_script(operands)
    options = words[: -len(operands)]
    return follow_file(cmd, operands[0], lambda cmd, text: run_file(cmd, text, operands, options))


def _su(cmd: Invocation) -> str:
    arguments = Arguments(cmd.args, _SU_VALUED)
    cmd = as_root(cmd)
    if cmd.program == "runuser" and arguments.has("-u", "--user"):
        return cmd.run(Arguments(cmd.args, _SU_VALUED, in_order=True).operands)
    command = arguments.value("-c", "--command", "--session-command")
    return cmd.run_script(command) if command else run_stdin(cmd)


def _command_option(cmd: Invocation) -> str:
    """`script -c COMMAND log`, `nix-shell --run COMMAND`, and BSD's `script log COMMAND...`."""
    options = ("-c", "--command", "--run")
    if command := Arguments(cmd.args, options).value(*options):
        return cmd.run_script(command)
    return cmd.run(Arguments(cmd.args, in_order=True).operands[1:])


def _watch(cmd: Invocation) -> str:
    arguments = Arguments(cmd.args, names("-n --interval -q --equexit"), in_order=True)
    if arguments.has("-x", "--exec"):
        return cmd.run(arguments.operands)
    return run_words(cmd, arguments.operands)


def run_words(cmd: Invocation, words: list[str]) -> str:
    """Follows words that are joined with spaces and given to a shell.

    Joining loses the quotes of `sh -c 'a b'`. The words are followed as they stand too, since that
    is what their author meant.
    """
    if len(words) > 1 and any(" " in word for word in words[1:]):
        cmd.elsewhere().run(words)
    return cmd.run_script(" ".join(words))


def _windows_shell(cmd: Invocation) -> str | None:
    """PowerShell, and cmd.exe under WSL. Their simple commands read much like a POSIX shell's."""
    for index, word in enumerate(cmd.args):
        if word.lower() in ("-c", "-command", "/c", "//c"):
            return cmd.run_script(" ".join(cmd.args[index + 1 :]).replace("\\", "/"))
    return None


def _each_operand(cmd: Invocation) -> None:
    for operand in Arguments(cmd.args).operands:
        cmd.run_script(re.sub(r"^(npm|pnpm|yarn|bun):", r"\1 run ", operand))


def _on_change(cmd: Invocation) -> str:
    """File watchers take the command as one word or as several."""
    arguments = Arguments(cmd.args, names("-x --exec -e --exts -w --watch -i"), in_order=True)
    return run_words(cmd, arguments.values("-x", "--exec") + arguments.operands)


def _crontab(cmd: Invocation) -> None:
    """A new table replaces the old one, so one that is wholly known has dropped every other job."""
    arguments = Arguments(cmd.args, ("-u",))
    if arguments.options.keys() - {"-u"}:
        return
    file = (arguments.operands or ["-"])[0]
    table = "" if file == "/dev/null" else cmd.content(file)
    if table is not None and UNKNOWN not in table:
        cmd.report("system.crontab-remove")


HANDLERS: Handlers = {
    " ".join(SHELLS): _shell,
    "pwsh powershell cmd": _windows_shell,
    "su runuser": _su,
    "script nix-shell sg": _command_option,
    "watch": _watch,
    "at batch": run_stdin,
    "crontab": _crontab,
    "hyperfine concurrently": _each_operand,
    "entr nodemon watchexec": _on_change,
}
