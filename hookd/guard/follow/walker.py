"""Follows a script as bash would, without running it, and judges each command on the way.

Every step returns what it would print, as far as that can be told, because output turns into
code and into paths: `echo ... | sh`, `$(mktemp -d)`, `find ... | xargs rm`.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from msgspec.structs import replace

from hookd.guard import programs
from hookd.guard.effort import MAX_NESTING, ExhaustedError
from hookd.guard.follow.branches import is_exact
from hookd.guard.follow.expansion import Expander
from hookd.guard.follow.flow import Flow
from hookd.guard.follow.possibilities import alternatives, narrow
from hookd.guard.follow.redirection import Redirector, Sink
from hookd.guard.inspection import Inspection
from hookd.guard.invocation import Context, Invocation
from hookd.guard.marks import UNKNOWN
from hookd.guard.naming import likely_program, name_of
from hookd.guard.programs.builtins import DECLARATIONS, local_names
from hookd.guard.programs.disposable import only_hits_disposable
from hookd.guard.programs.git_stakes import stake_of
from hookd.guard.programs.own import check_approval
from hookd.guard.rules.options import folder_option, is_dry_run
from hookd.guard.scope import Guess, Scope
from hookd.shell import syntax
from hookd.shell.parser import read
from hookd.shell.syntax import Command, Node
from hookd.shell.words import MAX_PIECES

INTERNAL_ERROR = "hookd failed on one of its commands"
_BUGS = (LookupError, ValueError, OSError)
_ENDING_LENGTH = 2048
_CACHED_LENGTHS = range(512, 16 << 10)
_AT_THE_TOP = Context()

_read_again = lru_cache(12)(read)


class Walker:
    def __init__(self, inspection: Inspection) -> None:
        self.inspection = inspection
        self._findings = inspection.findings
        self._effort = inspection.effort
        self._expander = Expander(self._substitute, inspection)
        self._redirector = Redirector(self._expander, inspection)
        self._flow = Flow(self._walk, self._expander, inspection)
        self._context = _AT_THE_TOP  # That of the command whose words are being expanded.
        self._uncalled: dict[str, tuple[Node, Scope]] = {}
        self._postponed: list[Callable[[], str | None]] = []
        self._calling: set[str] = set()
        self._defined_in: dict[str, str] = {}
        """The script of each function."""

    def inspect(self, text: str, scope: Scope) -> None:
        fresh = scope.subshell()
        try:
            if not self._inspect_whole(text, scope):
                # A huge or runaway script must not hide what comes after it.
                self._inspect_whole(_ending(text), fresh)
        finally:
            # They refer back to us, and the daemon should not wait for the GC.
            del self._expander, self._redirector, self._flow
        if self._effort.cut_short:
            self._findings.skip("its loops and functions repeat too often to follow")

    def _inspect_whole(self, text: str, scope: Scope) -> bool:
        """Returns whether it reached the end."""
        self._effort.begin(text)
        self._postponed.clear()
        try:
            script = self._read(text)
            self._walk(script.body, scope, _AT_THE_TOP)
            while self._postponed:
                self._postponed.pop()()
            # The agent's shell may live on, and call these in a later command.
            while self._uncalled:
                name, (body, defined_in) = self._uncalled.popitem()
                self._call_function(name, body, None, defined_in, _AT_THE_TOP)
        except ExhaustedError:
            self._findings.skip(f"following it takes more than {self._effort.limit:,} steps")
        except RecursionError:
            self._findings.skip("its scripts nest too deeply")
        else:
            return not script.unread
        return False

    def run_at_exit(self, text: str, scope: Scope, context: Context) -> None:
        """Follows a trap last, when the variables that it uses have been set."""
        script = scope.script
        self._postponed.append(
            lambda: self.run_script(text, replace(scope, script=script, has_exited=False), context)
        )

    def run_script(self, text: str, scope: Scope, context: Context) -> str:
        """Follows shell text that a command would run."""
        self._effort.spend(len(text) // 64)
        is_kept = bool(scope.script) and len(text) in _CACHED_LENGTHS
        return self.nested(lambda: self._walk(self._read(text, is_kept).body, scope, context))

    def run(self, words: list[str], scope: Scope, context: Context) -> str:
        """Follows a program that another one starts."""
        return self.nested(lambda: self._start(words, scope, context)) if words else ""

    def run_wrapped(self, cmd: Invocation, words: list[str]) -> str | None:
        return programs.guess_wrapped(cmd, words)

    def nested(self, follow: Callable[[], str | None]) -> str:
        """Runs `follow` one level further down."""
        if self._effort.nesting >= MAX_NESTING:
            self._findings.skip(f"its commands run one another more than {MAX_NESTING} deep")
            self._postponed.append(follow)  # Its output is lost, but it is judged once we unwind.
            return UNKNOWN
        self._effort.nesting += 1
        try:
            return follow() or ""
        finally:
            self._effort.nesting -= 1

    def _read(self, text: str, is_kept: bool = False) -> syntax.Script:
        pieces = min(4 * (self._effort.quota + 1), MAX_PIECES)
        script = _read_again(text) if is_kept else read(text, pieces, self._effort.give_way)
        if script.unread:
            self._findings.skip(script.unread)
        self._effort.spend(script.pieces // 4)
        return script

    def _walk(self, node: Node, scope: Scope, context: Context) -> str:
        self._effort.spend(1)
        self._context = context
        try:
            if scope.undecided and (outcomes := alternatives(node, scope, self._effort)):
                return self._flow.in_each(outcomes, node, scope, context)
            if isinstance(node, Command):
                return self._command(node, scope, context)
            return self._follow(node, scope, context)
        except _BUGS as error:
            return self._give_up(error)

    def _give_up(self, error: Exception) -> str:
        """A bug in following one command must not let the commands after it through."""
        self._findings.skip(f"{INTERNAL_ERROR} ({type(error).__name__})")
        return UNKNOWN

    def _follow(self, node: syntax.Compound, scope: Scope, context: Context) -> str:
        match node:
            case syntax.Sequence():
                return self._flow.sequence(node, scope, context)
            case syntax.Pipeline():
                return self._flow.pipeline(node, scope, context)
            case syntax.Subshell():
                self._findings.lingers |= node.in_background
                return self._walk(node.body, self._subshell(scope), context)
            case syntax.Choice():
                return self._flow.choice(node, scope, context)
            case syntax.Matched():
                narrow(node, scope, self._effort)
                return ""
            case syntax.Loop():
                return self._flow.loop(node, scope, context)
            case syntax.Redirected():
                context, sinks = self._redirector.open(node.redirects, scope, context)
                output = self._walk(node.body, scope, context)
                return self._redirector.deliver(output, sinks, scope, context)
            case syntax.Function():
                self.define(node.name, node.body, scope)
                if not scope.script:
                    self._uncalled[node.name] = node.body, scope
                if _forks_itself(node.body, node.name):
                    self._findings.report("shell.fork-bomb", f"{node.name}()")
                return ""

    def define(self, name: str, body: Node, scope: Scope) -> None:
        self._effort.spend(len(scope.functions) // 64)
        scope.functions = {**scope.functions, name: body}
        self._defined_in[name] = scope.script

    def _subshell(self, scope: Scope) -> Scope:
        self._effort.spend(len(scope.variables) // 64)
        return scope.subshell()

    def _command(self, command: Command, scope: Scope, context: Context) -> str:
        words = self._expander.arguments(command.words, scope)
        sinks: list[Sink] = []
        if command.redirects:
            context, sinks = self._redirector.open(command.redirects, scope, context)
        if command.assignments:
            scope = self._assign(command, words, scope)
        if not words:
            output = ""
        elif body := scope.functions.get(words[0]):
            if self._defined_in.get(words[0]) and not scope.script:
                self._start(words, self._subshell(scope), context)  # It may run what is typed.
            output = self._call_function(words[0], body, words[1:], scope, context)
        else:
            if words[0] == UNKNOWN and (likely := likely_program(command.words[0])):
                self.run([likely, *words[1:]], self._subshell(scope), context)
            output = self._start(words, scope, context)
            scope.variables["_"] = words[-1:]
        return self._redirector.deliver(output, sinks, scope, context) if sinks else output

    def _assign(self, command: Command, words: list[str], scope: Scope) -> Scope:
        """Makes a command's assignments, and returns the scope in which it runs."""
        lasting = not words or words[0] in DECLARATIONS
        if not lasting:
            scope = self._subshell(scope)
        for assignment in command.assignments:
            before = (scope.lookup(assignment.name) or []) if assignment.append else []
            if assignment.array:
                value = before + self._expander.arguments(assignment.values, scope)
            else:
                value = ["".join(before[:1]) + self._expander.text(assignment.values[0], scope)]
            size = len(value) + len(scope.exported) + sum(map(len, before)) // 64
            self._effort.spend(size // 64)
            is_guess = scope.script and not is_exact(assignment.values, scope)
            scope.variables[assignment.name] = Guess(value) if is_guess else value
            if not lasting or "export" in words or "-x" in words:
                scope.exported |= {assignment.name}
        return scope

    def _start(self, words: list[str], scope: Scope, context: Context) -> str:
        self._effort.spend(len(words) // 4 + (sum(map(len, words)) + len(context.stdin)) // 512)
        self._findings.commands.append(words)
        program, args = name_of(words[0]), words[1:]
        if (lifted := self.inspection.allowance.of_command(program, args)) > context.lifted:
            context = replace(context, lifted=lifted, files=())
        cmd = Invocation(program, args, scope, context, self, words[0])
        folders = () if scope.is_remote else scope.folders
        named = folder_option(program, args) or (scope.text("GIT_DIR") if program == "git" else "")
        if folders and named:
            folders += self.inspection.resolve_all(named, scope)
        if (rulebook := self.inspection.rulebooks.at(folders)) is self._findings.rulebook:
            return self._judge(cmd, words)
        with self._findings.under(rulebook):
            return self._judge(cmd, words)

    def _judge(self, cmd: Invocation, words: list[str]) -> str:
        rulebook = self._findings.rulebook
        if rulebook.patterns:
            text = " ".join([cmd.program, *cmd.args])
            self._findings.match_command(text, cmd.remedy, cmd.context.lifted)
        if rulebook.knows(cmd.program):
            self.apply_rules(cmd, words)
        started = len(self._findings.commands)
        try:
            output = programs.follow(cmd, words[0])
        except _BUGS as error:
            output = self._give_up(error)
        if len(self._findings.commands) == started:  # A wrapper only passes its words on.
            check_approval(cmd, words)
        return output

    def apply_rules(self, cmd: Invocation, words: list[str]) -> None:
        for rule in self._findings.rulebook.fitting(cmd.program, cmd.args, cmd.stdin):
            is_shipped = self.inspection.rulebook.is_shipped(rule)
            is_harmless = is_shipped and is_dry_run(cmd.program, words[0], cmd.args)
            if not (is_harmless or only_hits_disposable(cmd, rule.id)):
                stake, lifted = stake_of(cmd, rule.id), cmd.context.lifted
                self.inspection.report(rule, " ".join(words), cmd.scope, lifted, stake, cmd.remedy)

    def _call_function(
        self, name: str, body: Node, args: list[str] | None, scope: Scope, context: Context
    ) -> str:
        self._uncalled.pop(name, None)
        if name in self._calling:  # Recursion, or an alias for the program of the same name.
            return self._start([name, *(args or ())], scope, context)
        if not self._effort.allows_repeat():
            return UNKNOWN
        outer = {each: scope.variables.get(each) for each in ("@", *local_names(body))}
        scope.variables.pop("@", None)
        if args is not None:
            scope.variables["@"] = args
        self._calling.add(name)
        caller, scope.script = scope.script, self._defined_in.get(name, "")
        try:
            output = self.nested(lambda: self._walk(body, scope, context))
        finally:
            self._calling.remove(name)
            scope.script = caller
            scope.has_exited = False  # It may have returned before its `exit`.
        scope.restore(outer)
        return output

    def _substitute(self, substitution: syntax.Substitution, scope: Scope) -> str:
        context = self._context
        output = self._walk(substitution.body, self._subshell(scope), context)
        self._context = context
        if substitution.opener == "$":
            return output.rstrip("\n")
        pipe = f"/dev/fd/{63 + len(self.inspection.disk.texts)}"
        self.inspection.write(pipe, output, scope)
        return pipe


def _ending(text: str) -> str:
    """The last few commands of `text`."""
    return "\n".join(re.split(r"[;&\n]+", text[-_ENDING_LENGTH:])[1:][-4:])


def _forks_itself(body: Node, name: str, *, forked: bool = False) -> bool:
    """Whether a function always starts a copy of itself in a new process."""
    match body:
        case Command(words):
            return forked and words[:1] == [name]
        case syntax.Sequence(steps):
            return any(_forks_itself(step, name, forked=forked) for step in steps)
        case syntax.Pipeline(stages):
            return any(_forks_itself(stage, name, forked=True) for stage in stages)
        case syntax.Subshell(inner):
            return _forks_itself(inner, name, forked=True)
    return False
