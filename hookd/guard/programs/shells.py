"""Shells, and programs that hand one of their arguments to a shell."""

from hookd.guard.arguments import Arguments, names
from hookd.guard.call import Call, Context, Handlers, handlers
from hookd.guard.marks import UNKNOWN

_SHELL_VALUED = names("-o -O --rcfile --init-file --command")
_SU_VALUED = names("-c --command --session-command -s --shell -g --group -G -u --user")
_TMUX_VALUED = names("-t -s -n -c -e -x -y -L -S -f -F")
_TMUX_RUNS = names("""
    new new-session neww new-window splitw split-window run run-shell respawn-pane popup
""")


def as_root(call: Call) -> Call:
    call.report("shell.sudo")
    elevated = call.elsewhere()
    elevated.context = Context(call.stdin, privileged=True, lifted=call.context.lifted)
    return elevated


def run_stdin(call: Call, parameters: list[str] | None = None, name: str = "") -> str:
    """A shell with no script of its own runs its input."""
    if (script := call.stdin.strip()) in ("", UNKNOWN):
        if script:
            call.skip_computed()
        return UNKNOWN
    return call.reading("").run_script(call.stdin, parameters, name)


def _shell(call: Call) -> str | None:
    words = ["-" + word[1:] if word in ("+o", "+O", "+e", "+x") else word for word in call.args]
    arguments = Arguments(words, _SHELL_VALUED, in_order=True)
    operands = arguments.operands
    if arguments.has("-n") and call.program != "fish":
        return ""
    if command := arguments.value("--command"):
        return call.run_script(command)
    if arguments.has("-c"):
        return (
            call.run_script(operands[0], operands[2:], "".join(operands[1:2])) if operands else ""
        )
    if arguments.has("-s") or not operands:
        return run_stdin(call, operands)
    call.name_script(operands)
    script = call.content(operands[0])
    return None if script is None else run_stdin(call.reading(script), operands[1:], operands[0])


def _su(call: Call) -> str:
    arguments = Arguments(call.args, _SU_VALUED)
    call = as_root(call)
    if call.program == "runuser" and arguments.has("-u", "--user"):
        return call.run(Arguments(call.args, _SU_VALUED, in_order=True).operands)
    command = arguments.value("-c", "--command", "--session-command")
    return call.run_script(command) if command else run_stdin(call)


def _command_option(call: Call) -> str:
    """`script -c COMMAND log`, `nix-shell --run COMMAND`, and BSD's `script log COMMAND...`."""
    options = ("-c", "--command", "--run")
    if command := Arguments(call.args, options).value(*options):
        return call.run_script(command)
    return call.run(Arguments(call.args, in_order=True).operands[1:])


def _watch(call: Call) -> str:
    arguments = Arguments(call.args, names("-n --interval -q --equexit"), in_order=True)
    if arguments.has("-x", "--exec"):
        return call.run(arguments.operands)
    return run_words(call, arguments.operands)


def run_words(call: Call, words: list[str]) -> str:
    """Follows words that are joined with spaces and given to a shell.

    Joining loses the quotes of `sh -c 'a b'`. The words are followed as they stand too, since that
    is what their author meant.
    """
    if len(words) > 1 and any(" " in word for word in words[1:]):
        call.elsewhere().run(words)
    return call.run_script(" ".join(words))


def _windows_shell(call: Call) -> str | None:
    """PowerShell, and cmd.exe under WSL. Their simple commands read much like a POSIX shell's."""
    for index, word in enumerate(call.args):
        if word.lower() in ("-c", "-command", "/c", "//c"):
            return call.run_script(" ".join(call.args[index + 1 :]).replace("\\", "/"))
    return None


def _each_operand(call: Call) -> None:
    for operand in Arguments(call.args).operands:
        call.run_script(operand)


def _on_change(call: Call) -> str:
    """File watchers take the command as one word or as several."""
    arguments = Arguments(call.args, names("-x --exec -e --exts -w --watch -i"), in_order=True)
    return run_words(call, arguments.values("-x", "--exec") + arguments.operands)


def _crontab(call: Call) -> None:
    """A new table replaces the old one, so one that is wholly known has dropped every other job."""
    arguments = Arguments(call.args, ("-u",))
    if arguments.options.keys() - {"-u"}:
        return
    file = (arguments.operands or ["-"])[0]
    table = "" if file == "/dev/null" else call.content(file)
    if table is not None and UNKNOWN not in table:
        call.report("system.crontab-remove")


def _tmux(call: Call) -> None:
    action, *rest = Arguments(call.args, _TMUX_VALUED, in_order=True).operands or [""]
    words = Arguments(rest, _TMUX_VALUED, in_order=True).operands
    if action in ("send", "send-keys"):
        call.run_script(" ".join("\n" if word in ("Enter", "C-m") else word for word in words))
    elif action in _TMUX_RUNS:
        run_words(call, words)


def _screen(call: Call) -> None:
    words = Arguments(call.args, names("-S -c -p -t -T -e -h"), in_order=True).operands
    if words[:1] == ["stuff"]:
        call.run_script(" ".join(words[1:]).replace("\\n", "\n"))
    else:
        call.run(words)


HANDLERS: Handlers = handlers(
    {
        "sh bash zsh dash ksh mksh ash fish csh tcsh yash rbash": _shell,
        "pwsh powershell cmd": _windows_shell,
        "su runuser": _su,
        "script nix-shell sg": _command_option,
        "watch": _watch,
        "at batch": run_stdin,
        "crontab": _crontab,
        "hyperfine concurrently": _each_operand,
        "entr nodemon watchexec": _on_change,
        "tmux": _tmux,
        "screen": _screen,
    }
)
