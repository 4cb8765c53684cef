"""Shell built-ins that change the scope."""

from hookd.guard.arguments import Arguments, names
from hookd.guard.call import Call, Handlers, handlers
from hookd.guard.marks import SOME, UNKNOWN
from hookd.guard.paths.places import is_glob
from hookd.guard.verdict import Access
from hookd.shell import read

DECLARATIONS = names("export local declare typeset readonly")
_READ_VALUED = names("-a -d -i -n -N -p -t -u")


def _cd(call: Call) -> str:
    scope = call.scope
    target = (Arguments(call.args).operands or ["~"])[0]
    previous = scope.folders
    if target == "-":
        scope.folders = (scope.text("OLDPWD") or UNKNOWN,)
    elif target:
        # A glob here picks one folder; it does not mean all of them.
        one = target.replace("*", SOME) if is_glob(target) else target
        scope.folders = call.inspection.resolve_all(one, scope)
    scope.variables["OLDPWD"] = [previous[0] if len(previous) == 1 else UNKNOWN]
    if call.program == "pushd":
        scope.folder_stack = (*scope.folder_stack[-32:], previous)
    return ""


def _popd(call: Call) -> str:
    stack = call.scope.folder_stack
    call.scope.folders = stack[-1] if stack else (UNKNOWN,)
    call.scope.folder_stack = stack[:-1]
    return ""


def _declare(call: Call) -> str:
    """Plain assignments were made by the walker. These are the quoted and the bare names."""
    for word in Arguments(call.args).operands:
        name, equals, value = word.partition("=")
        if equals:
            call.scope.variables[name] = [value]
        if call.program == "export":
            call.scope.exported |= {name}
    return ""


def _unset(call: Call) -> str:
    scope = call.scope
    scope.variables.update({name: [""] for name in call.args})
    if any(name in scope.functions for name in call.args):
        scope.functions = {}
    return ""


def _set(call: Call) -> str:
    if call.args[:1] == ["--"]:
        call.scope.variables["@"] = call.args[1:]
    return ""


def _shift(call: Call) -> str:
    if parameters := call.scope.variables.get("@"):
        call.scope.variables["@"] = parameters[2 if call.args == ["2"] else 1 :] or [UNKNOWN]
    return ""


def _read(call: Call) -> str:
    arguments = Arguments(call.args, _READ_VALUED)
    variables = arguments.operands or arguments.values("-a") or ["REPLY"]
    line = call.stdin.partition("\n")[0].strip()
    known = line and len(variables) == 1
    call.scope.variables.update({name: [line if known else UNKNOWN] for name in variables})
    return ""


def _mapfile(call: Call) -> str:
    name = (Arguments(call.args, names("-d -n -O -s -u")).operands or ["MAPFILE"])[-1]
    call.scope.variables[name] = call.stdin.splitlines() or [UNKNOWN]
    return ""


def _eval(call: Call) -> str:
    words = call.args[1:] if call.args[:1] == ["--"] else call.args
    return call.walker.run_script(" ".join(words), call.scope, call.context)


def _source(call: Call) -> str:
    if not call.args:
        return ""
    call.name_script(call.args)
    script = call.content(call.args[0])
    if script is None or script.strip() == UNKNOWN:
        call.touch(Access.READ, call.args[:1])
        return ""
    return call.walker.run_script(script, call.scope, call.context)


def _trap(call: Call) -> str:
    operands = Arguments(call.args, in_order=True).operands
    if len(operands) > 1:
        call.walker.run_at_exit(operands[0], call.scope, call.context)
    return ""


def _alias(call: Call) -> str:
    for word in call.args:
        name, equals, value = word.partition("=")
        if equals:
            call.inspection.effort.spend(len(value) // 16)
            # Only some shells expand aliases in a script, so either command may run.
            call.walker.define(name, read(f'{value} "$@"\n{name} "$@"').body, call.scope)
    return ""


HANDLERS: Handlers = handlers(
    {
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
        ": [ test true false exit return break continue mkdir sleep": lambda _: "",
    }
)
