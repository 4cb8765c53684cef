"""Programs that run the command in their arguments."""

import re
from itertools import takewhile

from hookd.guard.arguments import Arguments, names
from hookd.guard.effects import Access
from hookd.guard.invocation import Handler, Handlers, Invocation
from hookd.guard.marks import SECRET, UNKNOWN
from hookd.guard.programs.own import check_uninstall
from hookd.guard.programs.shells import as_root, run_stdin, run_words
from hookd.guard.scripts.just import just
from hookd.guard.scripts.make import make
from hookd.guard.scripts.packages import run_all, run_package_script

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SUDO_VALUED = names("""
    -u --user -g --group -C --close-from -D --chdir -h --host -p --prompt -R --chroot -r --role
    -t --type -T --command-timeout -U --other-user
""")
_ENV_VALUED = names("-u --unset -C --chdir -S --split-string -P -a --argv0")
_XARGS_VALUED = names("""
    -a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s --max-chars -R -S
""")
_PARALLEL_VALUED = names("""
    -j --jobs -P -n -N -a -I -S --sshlogin --colsep --joblog --delay --timeout --halt --results
""")
_PLACEHOLDER = re.compile(r"\{[\d./]*\}")
# Words after which a package or environment manager takes a command.
_LAUNCHES = names("run exec x dlx tool shell develop with")
_FOLDER_OPTIONS = ("--directory", "--cwd", "--dir", "-C")


def _plain(valued: str = "", operands: int = 0) -> Handler:
    """A wrapper with these valued options, and this many operands before the command."""
    options = names(valued)

    def run(cmd: Invocation) -> str:
        words = Arguments(cmd.args, options, in_order=True).operands[operands:]
        return cmd.run(words[1:] if words[:1] == ["--"] else words)

    return run


def _run_with_assignments(cmd: Invocation, words: list[str]) -> str:
    assignments = [word.split("=", 1) for word in takewhile(_ASSIGNMENT.match, words)]
    cmd.scope.export({name: [value] for name, value in assignments})
    return cmd.run(words[len(assignments) :])


def _sudo(cmd: Invocation) -> str:
    arguments = Arguments(cmd.args, _SUDO_VALUED, in_order=True)
    cmd = as_root(cmd.elsewhere(arguments.value("-D", "--chdir")))
    if cmd.program == "sudoedit" or arguments.has("-e", "--edit"):
        cmd.touch(Access.WRITE, arguments.operands)
        return ""
    if arguments.has("-l", "--list"):
        return UNKNOWN
    if arguments.has("-s", "-i", "--shell", "--login"):
        return run_words(cmd, arguments.operands) if arguments.operands else run_stdin(cmd)
    return _run_with_assignments(cmd, arguments.operands)


def _env(cmd: Invocation) -> str:
    arguments = Arguments([word for word in cmd.args if word != "-"], _ENV_VALUED, in_order=True)
    cmd = cmd.elsewhere(arguments.value("-C", "--chdir"))
    if split := arguments.value("-S", "--split-string"):
        return cmd.run_script(f'{split} "$@"', arguments.operands)
    if not arguments.operands:
        return UNKNOWN + SECRET
    return _run_with_assignments(cmd, arguments.operands) or UNKNOWN


def _command(cmd: Invocation) -> str:
    arguments = Arguments(cmd.args, in_order=True)
    if arguments.has("-v", "-V"):
        return cmd.run(["which", *arguments.operands])
    return cmd.run(arguments.operands)


def _flock(cmd: Invocation) -> str:
    words = Arguments(cmd.args, names("-w --timeout -E"), in_order=True).operands[1:]
    if words[:1] in (["-c"], ["--command"]):
        return cmd.run_script(" ".join(words[1:]))
    return cmd.run(words)


def _xargs(cmd: Invocation) -> str:
    arguments = Arguments(cmd.args, _XARGS_VALUED, in_order=True)
    words = arguments.operands or ["echo"]
    cmd.inspection.findings.guessed = True
    source = arguments.value("-a", "--arg-file")
    text = (cmd.content(source) if source else cmd.stdin) or UNKNOWN
    text = text.replace("\0", "\n")
    if not arguments.has("-I", "-J", "-i", "--replace"):
        whole_lines = arguments.has("-0", "--null", "-d", "--delimiter")
        items = text.splitlines() if whole_lines else [each.strip("'\"") for each in text.split()]
        return cmd.reading("").run([*words, *items])
    slot = arguments.value("-I", "-J", "--replace") or "{}"
    return "".join(
        cmd.reading("").run([fill(cmd, word, slot, item) for word in words])
        for item in cmd.inspection.effort.each(text.splitlines())
    )


def fill(cmd: Invocation, word: str, slot: str, item: str) -> str:
    """`word` with `item` in each slot, paid for before it is built."""
    cmd.inspection.effort.spend(word.count(slot) * len(item) // 256)
    return word.replace(slot, item)


def _parallel(cmd: Invocation) -> str:
    words = Arguments(cmd.args, _PARALLEL_VALUED, in_order=True).operands
    command = list(takewhile(lambda word: not word.startswith(":::"), words))
    given = [word for word in words[len(command) :] if not word.startswith(":::")]
    items = [UNKNOWN] if "::::" in words else given or cmd.stdin.splitlines() or [UNKNOWN]
    command = [_PLACEHOLDER.sub("{}", word) for word in command]
    if not any("{}" in word for word in command):
        command.append("{}")
    return "".join(
        run_words(cmd.reading(""), [fill(cmd, word, "{}", item) for word in command])
        for item in cmd.inspection.effort.each(items)
    )


def _runner(cmd: Invocation) -> str | None:
    """`npx` and its kin, where the command follows options that are too many to list."""
    if cmd.program == "npx" and cmd.args[:1] in (["-c"], ["--call"]):
        return cmd.run_script(" ".join(cmd.args[1:]))
    return cmd.run_wrapped(cmd.args)


def package_manager(cmd: Invocation) -> str | None:
    """A package manager runs a command after `run` or `exec`. Its other words name packages."""
    check_uninstall(cmd)
    if cmd.program in ("npm", "pnpm", "yarn", "bun"):
        run_package_script(cmd)
    operands = Arguments(cmd.args).operands
    launch = next((word for word in operands[:3] if word in _LAUNCHES), None)
    if (cmd.program, launch) == ("npm", "run"):
        return None  # It names a script in package.json, not a program.
    if launch and not {"install", "uninstall", "add", "remove"}.intersection(operands[:2]):
        words = cmd.args[cmd.args.index(launch) + 1 :]
        if words[:1] in (["-c"], ["--call"]):
            return cmd.run_script(" ".join(words[1:]))
        folder = Arguments(words, _FOLDER_OPTIONS, in_order=True).value(*_FOLDER_OPTIONS)
        return cmd.elsewhere(folder).run_wrapped(words)
    # These also run a project's own tools by name.
    if cmd.program in ("yarn", "pnpm", "bun") and operands:
        tool = operands[0]
        if cmd.inspection.rulebook.knows(tool) or tool == "rimraf":
            return cmd.run(cmd.args[cmd.args.index(tool) :])
    return None


HANDLERS: Handlers = {
    "sudo sudoedit doas pkexec run0": _sudo,
    "env": _env,
    "command builtin": _command,
    "nohup setsid busybox toybox unbuffer chronic noglob nocorrect - torsocks": _plain(),
    "exec": _plain("-a"),
    "time": _plain("-f --format -o --output"),
    "nice": _plain("-n --adjustment"),
    "ionice": _plain("-c --class -n --classdata"),
    "stdbuf": _plain("-i -o -e"),
    "caffeinate": _plain("-t -w"),
    "sandbox-exec": _plain("-f -n -p -D"),
    "timeout": _plain("-s --signal -k --kill-after", operands=1),
    "chroot chrt taskset gosu su-exec": _plain("--userspec --groups", operands=1),
    "sshpass": _plain("-p -f -d -P"),
    "flock": _flock,
    "xargs": _xargs,
    "parallel": _parallel,
    "npx pnpx bunx uvx wsl orb": _runner,
    "uv pip pipx poetry pipenv pdm hatch rye pixi conda mamba micromamba": package_manager,
    "npm pnpm yarn bundle cargo composer brew mise asdf nix": package_manager,
    "npm-run-all run-s run-p": run_all,
    "make gmake": make,
    "just": just,
}
