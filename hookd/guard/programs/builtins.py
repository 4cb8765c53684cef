"""Shell built-ins that change the scope."""

from hookd.guard.arguments import Arguments, names
from hookd.guard.effects import Access
from hookd.guard.globs import is_glob
from hookd.guard.invocation import Handlers, Invocation
from hookd.guard.marks import SOME, UNKNOWN
from hookd.shell.parser import read

DECLARATIONS = names("export local declare typeset readonly")
_READ_VALUED = names("-a -d -i -n -N -p -t -u")


def _cd(cmd: Invocation) -> str:
    scope = cmd.scope
    target = (Arguments(cmd.args).operands or ["~"])[0]
    previous = scope.folders
    if target == "-":
        scope.folders = (scope.text("OLDPWD") or UNKNOWN,)
    elif target:
        # A glob here picks one folder; it does not mean all of them.
        one = target.replace("*", SOME) if is_glob(target) else target
        scope.folders = cmd.inspection.resolve_all(one, scope)
    cmd.inspection.findings.guessed |= not all(map(cmd.inspection.disk.is_folder, scope.folders))
    scope.variables["OLDPWD"] = [previous[0] if len(previous) == 1 else UNKNOWN]
    if cmd.program == "pushd":
        scope.folder_stack = (*scope.folder_stack[-32:], previous)
    return ""


def _popd(cmd: Invocation) -> str:
    stack = cmd.scope.folder_stack
    cmd.scope.folders = stack[-1] if stack else (UNKNOWN,)
    cmd.scope.folder_stack = stack[:-1]
    return ""


def _declare(cmd: Invocation) -> str:
    """Plain assignments were made by the walker. These are the quoted and the bare names."""
    for word in Arguments(cmd.args).operands:
        name, equals, value = word.partition("=")
        if equals:
            cmd.scope.variables[name] = [value]
        if cmd.program == "export":
            cmd.scope.exported |= {name}
    return ""


def _unset(cmd: Invocation) -> str:
    scope = cmd.scope
    scope.variables.update({name: [""] for name in cmd.args})
    if any(name in scope.functions for name in cmd.args):
        scope.functions = {}
    return ""


def _set(cmd: Invocation) -> str:
    if cmd.args[:1] == ["--"]:
        cmd.scope.variables["@"] = cmd.args[1:]
    return ""


def _shift(cmd: Invocation) -> str:
    if parameters := cmd.scope.variables.get("@"):
        cmd.scope.variables["@"] = parameters[2 if cmd.args == ["2"] else 1 :] or [UNKNOWN]
    return ""


def _read(cmd: Invocation) -> str:
    arguments = Arguments(cmd.args, _READ_VALUED)
    variables = arguments.operands or arguments.values("-a") or ["REPLY"]
    line = cmd.stdin.partition("\n")[0].strip()
    cmd.inspection.findings.guessed = True
    known = line and len(variables) == 1
    cmd.scope.variables.update({name: [line if known else UNKNOWN] for name in variables})
    return ""


def _mapfile(cmd: Invocation) -> str:
    name = (Arguments(cmd.args, names("-d -n -O -s -u")).operands or ["MAPFILE"])[-1]
    cmd.scope.variables[name] = cmd.stdin.splitlines() or [UNKNOWN]
    return ""


def _eval(cmd: Invocation) -> str:
    words = cmd.args[1:] if cmd.args[:1] == ["--"] else cmd.args
    return cmd.walker.run_script(" ".join(words), cmd.scope, cmd.context)


def _source(cmd: Invocation) -> str:
    if not cmd.args:
        return ""
    cmd.name_script(cmd.args)
    script = cmd.content(cmd.args[0])
    if script is None or script.strip() == UNKNOWN:
        cmd.touch(Access.READ, cmd.args[:1])
        return ""
    return cmd.walker.run_script(script, cmd.scope, cmd.context)


def _trap(cmd: Invocation) -> str:
    operands = Arguments(cmd.args, in_order=True).operands
    if len(operands) > 1:
        cmd.walker.run_at_exit(operands[0], cmd.scope, cmd.context)
    return ""


def _alias(cmd: Invocation) -> str:
    for word in cmd.args:
        name, equals, value = word.partition("=")
        if equals:
            cmd.inspection.effort.spend(len(value) // 16)
            # Only some shells expand aliases in a script, so either command may run.
            cmd.walker.define(name, read(f'{value} "$@"\n{name} "$@"').body, cmd.scope)
    return ""


HANDLERS: Handlers = {
    "cd pushd chdir": _cd,
    "popd": _popd,
    " ".join(DECLARATIONS): _declare,
    "unset": _unset,
    "set": _set,
    "shift": _shift,
    "read": _read,
    "mapfile readarray": _mapfile,
    "eval": _eval,
    "source .": _source,
    "trap": _trap,
    "alias": _alias,
    ": [ test true false exit return break continue sleep": lambda _: "",
}
