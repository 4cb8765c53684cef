"""The recipes that `make` would run. Functions such as `$(wildcard)` are only known at run time."""

import os
import re
from functools import partial

from hookd.guard.arguments import Arguments, names
from hookd.guard.invocation import Invocation
from hookd.guard.marks import UNKNOWN
from hookd.guard.rules.options import folder_option, is_dry_run
from hookd.guard.scripts.reading import follow_file, nearest, text_of

_VALUED = names("-C --directory -f --file --makefile -I -o -W")
_NAMES = "GNUmakefile", "makefile", "Makefile"
_ASSIGNMENT = re.compile(r"(?s)(?:(?:export|override) ++)*([\w.-]++)\s*+([:+?!]{0,3})=\s*+(.*)")
_RULE = re.compile(r"(?s)([^:=#]++)::?(?!=)([^;=#]*+)(?:;(.*)|#.*)?")
_DIRECTIVE = re.compile(r"(ifn?eq|ifn?def|else|endif|define|endef|-?s?include)\b\s*(.*)")
_REFERENCE = re.compile(r"\$(?:\(([^()$]*+)\)|\{([^{}$]*+)\}|([^({]))")
_BUILT_IN = {"MAKE": "make", "RM": "rm -f", "CC": "cc", "CXX": "c++", "SHELL": "sh"}
_DOLLAR = "\ufdde"
_MAX_DEPTH = 8
_MAX_LENGTH = 1 << 16


def make(cmd: Invocation) -> None:
    arguments = Arguments(cmd.args, _VALUED)
    if is_dry_run("make", "make", cmd.args) or arguments.only_describes():
        return
    cmd = cmd.elsewhere(folder_option("make", cmd.args))
    given = dict(each.split("=", 1) for each in arguments.operands if "=" in each)
    goals = [each for each in arguments.operands if "=" not in each and not each.isdigit()]
    file = arguments.value("-f", "--file", "--makefile") or nearest(cmd, _NAMES, upwards=False)
    if file:
        follow_file(cmd, file, partial(_run, given=given, goals=goals))


def _run(cmd: Invocation, text: str, given: dict[str, str], goals: list[str]) -> None:
    makefile = _Makefile(cmd.reading(""), given)
    makefile.read(text)
    default = makefile.expand("$(.DEFAULT_GOAL)").replace(UNKNOWN, "").strip()
    for goal in goals or [default or makefile.first_target]:
        makefile.build(goal)


class _Makefile:
    def __init__(self, cmd: Invocation, given: dict[str, str]) -> None:
        self._cmd, self._given = cmd, given
        self._variables = {**_BUILT_IN, "CURDIR": cmd.scope.folder}
        self._needs: dict[str, list[str]] = {}
        self._recipes: dict[str, list[str]] = {}
        self._conditions: list[bool | None] = []
        """Of the open `if`s. None where it cannot be told."""
        self.first_target = ""

    def read(self, text: str) -> None:
        targets: list[str] = []
        in_definition = False
        for line in re.sub(r"\\\n\s*", " ", text).split("\n"):
            self._cmd.inspection.effort.give_way()
            directive = None if line.startswith("\t") else _DIRECTIVE.match(line.strip())
            if directive and directive[1] in ("define", "endef"):
                in_definition = directive[1] == "define"
            elif in_definition or not line.strip() or line.lstrip().startswith("#"):
                continue
            elif directive:
                self._obey(*directive.groups())
            elif False in self._conditions:
                continue
            elif line.startswith("\t") and targets:
                for target in targets:
                    self._recipes[target].append(line)
            elif assignment := _ASSIGNMENT.fullmatch(line.strip()):
                self._assign(*assignment.groups())
                targets = []
            else:
                targets = self._add_rule(line)

    def build(self, goal: str) -> None:
        """Each target counts as out of date, and is built once."""
        pending, started = [goal], set()
        while pending:
            target = pending[-1]
            self._cmd.inspection.effort.spend(1)
            if target not in started:
                started.add(target)
                pending += reversed([n for n in self._needs.get(target, ()) if n not in started])
                continue
            self._variables["@"] = pending.pop()
            lines = [self.expand(each).lstrip("@-+ \t") for each in self._recipes.pop(target, ())]
            for script in ["\n".join(lines)] if ".ONESHELL" in self._needs else lines:
                self._cmd.run_script(script)

    def expand(self, text: str) -> str:
        for _ in range(_MAX_DEPTH):
            if "$" not in text:
                break
            self._cmd.inspection.effort.spend_on(text)
            text = _REFERENCE.sub(self._value, text)[:_MAX_LENGTH]
        return re.sub(r"(?s)\$[({].*", UNKNOWN, text).replace(_DOLLAR, "$")

    def _value(self, reference: re.Match[str]) -> str:
        name = reference[1] or reference[2] or reference[3] or ""
        if name == "$":
            return _DOLLAR
        if name == "shell pwd":
            return self._cmd.scope.folder
        value = self._given.get(name, self._variables.get(name))
        self._cmd.inspection.effort.spend_on(value or "")
        # As in a script, an empty value is more likely filled in a way that was not followed.
        is_folder = reference.string.startswith("/", reference.end())
        value = self._cmd.scope.text(name) or UNKNOWN if value is None else value
        return value or UNKNOWN * is_folder

    def _obey(self, directive: str, rest: str) -> None:
        conditions = self._conditions
        if directive.startswith("if"):
            holds = self._holds(directive.endswith("def"), rest)
            conditions.append(holds if holds is None else holds != directive.startswith("ifn"))
        elif directive == "else" and conditions:
            was = conditions.pop()
            conditions.append(False if was else None if rest or was is None else True)
        elif directive == "endif":
            del conditions[-1:]
        elif directive.endswith("include") and False not in conditions:
            for name in self.expand(rest).split():
                self.read(text_of(self._cmd, name) if UNKNOWN not in name else "")

    def _holds(self, is_defined: bool, test: str) -> bool | None:
        """For `ifdef NAME` and `ifeq ($(NAME),text)`."""
        plain = re.fullmatch(r"(\w++)()" if is_defined else r"\(\$\((\w++)\), *+([\w.-]*+)\)", test)
        if not plain or plain[1].startswith("MAKE"):
            return None
        name, is_set = plain[1], plain[1] in self._given or plain[1] in self._variables
        value = self.expand(f"$({name})") if is_set else self._cmd.scope.text(name)
        return None if UNKNOWN in value else bool(value) if is_defined else value == plain[2]

    def _assign(self, name: str, kind: str, value: str) -> None:
        value, before = re.sub(r"(?<!\\)#.*", "", value).rstrip(), self._variables.get(name)
        if kind == "?" and (before is not None or self._cmd.scope.text(name)):
            return
        if kind == "+":
            value = f"{before or ''} {value}"
        elif kind == "!" or (None in self._conditions and before not in (None, value)):
            value = UNKNOWN
        elif kind.startswith(":"):
            value = self.expand(value).replace("$", _DOLLAR)
        self._variables[name] = value[:_MAX_LENGTH]

    def _add_rule(self, line: str) -> list[str]:
        head, semicolon, recipe = line.partition(";")
        if not (rule := _RULE.fullmatch(self.expand(head) + semicolon + recipe)):
            return []
        targets = [os.path.normpath(each) for each in rule[1].split()[:64]]
        for target in targets:
            self._needs.setdefault(target, []).extend(rule[2].replace("|", " ").split())
            self._recipes.setdefault(target, []).extend(filter(None, [rule[3]]))
            if not (self.first_target or target.startswith(".") or "%" in target):
                self.first_target = target
        return targets
