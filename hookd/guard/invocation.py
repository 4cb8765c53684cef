"""One command about to run, as the code in `programs/` sees it."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from hookd.events import Tier
from hookd.guard.effects import Access
from hookd.guard.inspection import Inspection
from hookd.guard.marks import UNKNOWN, derived_from
from hookd.guard.naming import name_of
from hookd.guard.rules.remedy import Remedy
from hookd.guard.scope import Scope
from hookd.guard.stakes import Stake
from hookd.guard.steering import is_neutral
from hookd.guard.trail import fixed_part
from hookd.shell.syntax import Node


class Context(Struct, frozen=True):
    """What a command inherits from the commands around it."""

    stdin: str = ""
    privileged: bool = False
    lifted: Tier = Tier.PASS
    """The highest tier that the user's allowed commands lift."""
    files: Sequence[str] = ()
    """Those of which the input is a copy. They are read only if it turns out to be code."""
    wrappers: Sequence[list[str]] = ()
    """Those around it that may choose its target, each with its own words."""

    def reading(self, stdin: str, files: Sequence[str] = ()) -> "Context":
        return Context(stdin, self.privileged, self.lifted, files, self.wrappers)


class Follower(Protocol):
    """What a command needs of the walker, in order to run others."""

    inspection: Inspection

    def run(self, words: list[str], scope: Scope, context: Context) -> str: ...
    def run_script(self, text: str, scope: Scope, context: Context) -> str: ...
    def run_at_exit(self, text: str, scope: Scope, context: Context) -> None: ...
    def run_wrapped(self, cmd: "Invocation", words: list[str]) -> str | None: ...
    def nested(self, follow: Callable[[], str | None]) -> str: ...
    def define(self, name: str, body: Node, scope: Scope) -> None: ...
    def apply_rules(self, cmd: "Invocation", words: list[str]) -> None: ...


class Invocation(Struct):
    program: str
    args: list[str]
    scope: Scope
    context: Context
    walker: Follower
    spelling: str
    """The program as it was written, with its folder."""
    code: str = ""
    """That which is being read, if this is an interpreter."""

    @property
    def stdin(self) -> str:
        return self.context.stdin

    @property
    def inspection(self) -> Inspection:
        return self.walker.inspection

    def report(self, rule_id: str, stake: Stake | None = None, statement: str = "") -> None:
        """`statement` is the SQL on which it fires."""
        shown = [statement] if statement and self.scope.script else self.args
        subject, on = " ".join([self.program, *shown]), partial(self.remedy, statement=statement)
        self.inspection.report(rule_id, subject, self.scope, self.context.lifted, stake, on)

    def remedy(self, rule_id: str, statement: str = "") -> Remedy:
        words, given = [self.spelling, *self.args], self.code or self.stdin
        if not any(statement in each for each in (given, *words)):
            given = f"{given}\n{statement}"
        size = sum(map(len, words)) + len(given)
        self.inspection.effort.spend(size // 512 + len(self.scope.variables) // 64)
        wrappers = self.context.wrappers
        return self.inspection.remedies.command(rule_id, words, given, self.scope, wrappers)

    def touch(self, access: Access, spellings: Iterable[str], spared: str = "") -> None:
        """`spared` is a rule that this access cannot break, whatever the path."""
        for spelling in spellings:
            self.walker.inspection.touch(access, spelling, self.scope, self.context.lifted, spared)

    def note(self, access: Access, spellings: Iterable[str]) -> None:
        for spelling in spellings:
            self.inspection.note(access, spelling, self.scope)

    def may_change_anything(self) -> None:
        """Notes that the effects are not all known, and where the others are most likely."""
        self.inspection.trail.is_lost = True
        if self.scope.script:  # What started the script has said so already.
            return
        paths, disk = ["."], self.inspection.disk
        for word in (*self.args[:16], *map(self.scope.text, sorted(self.scope.exported)[:16])):
            is_path = "/" in word[:256] and UNKNOWN not in (given := word.rpartition("=")[2])
            if is_path and disk.exists(fixed_part(self.path(given))):
                paths.append(given)
        self.note(Access.UNKNOWN, paths)

    def path(self, spelling: str) -> str:
        """The absolute form of an argument."""
        return self.inspection.resolve(spelling, self.scope.folder, self.scope)

    def is_folder(self, spelling: str) -> bool:
        return spelling.endswith(("/", "/.")) or self.inspection.disk.is_folder(self.path(spelling))

    def content(self, spelling: str) -> str | None:
        """What an earlier part of this command line wrote to a file. The disk is not read."""
        if spelling in ("-", "/dev/stdin"):
            return self.stdin
        written = self.inspection.disk.texts
        return written.get(self.path(spelling)) if written else None

    def elsewhere(self, folder: str = "") -> "Invocation":
        """This command in a subshell, moved to `folder` if one is given."""
        scope = self.scope.subshell()
        self.inspection.effort.spend(len(scope.variables) // 64)
        if folder:
            scope.folders = self.inspection.resolve_all(folder, scope)
        return Invocation(self.program, self.args, scope, self.context, self.walker, self.spelling)

    def remotely(self, folder: str = "") -> "Invocation":
        """This command on another machine, or in a container."""
        cmd = self.elsewhere(folder)
        cmd.scope.is_remote, cmd.scope.mounts = True, ()
        return cmd

    def reading(self, stdin: str) -> "Invocation":
        context = self.context.reading(stdin)
        return Invocation(self.program, self.args, self.scope, context, self.walker, self.spelling)

    def run(self, words: list[str]) -> str:
        """Follows another program that this one starts, and returns what it prints."""
        given = words if len(words) < 2 else words[1:]  # It may add the program: `uv run a.py`.
        start = len(self.args) - len(given)
        own_words = self.args[:start] if self.args[start:] == given else self.args
        if own_words[-1:] == words[:1]:
            own_words = own_words[:-1]
        return self.walker.run(words, self.scope, self._as_wrapper(own_words))

    def become(self, words: list[str]) -> str:
        """Like `run`, where this is only another way to start that program."""
        return self.walker.run(words, self.scope, self.context)

    def run_wrapped(self, words: list[str]) -> str | None:
        """Like `run`, where options that we do not know may come before the program."""
        return self.walker.run_wrapped(self, words)

    def run_script(self, text: str, parameters: list[str] | None = None, name: str = "") -> str:
        """Follows `text` in a new shell, where `name` is `$0`."""
        self.inspection.effort.spend(len(self.scope.variables) // 16)
        scope = self.scope.child_process()
        if parameters or (scope.script and parameters is not None):
            scope.variables["@"] = parameters
        if name:
            scope.variables["0"] = scope.variables["BASH_SOURCE"] = [name]
        context = self.context if name else self._as_wrapper(self.args)  # A script is no wrapper.
        return self.walker.run_script(text, scope, context)

    def _as_wrapper(self, own_words: list[str]) -> Context:
        if is_neutral(self.program, own_words):
            return self.context
        return replace(self.context, wrappers=(*self.context.wrappers, [self.program, *own_words]))

    def name_script(self, words: list[str]) -> None:
        """Applies the user's rules for `deploy.sh` where a shell is told to read that file."""
        name, rulebook = name_of(words[0]), self.inspection.rulebook
        if rulebook.knows(name) and not rulebook.ships_rules_for(name):
            script = Invocation(name, words[1:], self.scope, self.context, self.walker, words[0])
            self.walker.apply_rules(script, words)

    def skip_computed(self) -> None:
        self.inspection.skip("it runs a command that is only known at run time", self.scope)

    def unknown_output(self) -> str:
        return derived_from(self.stdin)


Handler = Callable[[Invocation], str | None]
"""Reports what a program would do, and returns what it would print, if that can be told."""
Handlers = dict[str, Handler]
"""Each key lists the programs that share a handler."""
