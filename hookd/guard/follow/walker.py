"""Follows a script as bash would, without running it, and judges each command on the way.

Every step returns what it would print, as far as that can be told, because output turns into
code and into paths: `echo ... | sh`, `$(mktemp -d)`, `find ... | xargs rm`.
"""

import re
from collections.abc import Callable

from hookd.guard import programs
from hookd.guard.effects import Access
from hookd.guard.effort import MAX_NESTING, ExhaustedError
from hookd.guard.follow.expansion import Expander
from hookd.guard.follow.possibilities import alternatives, narrow
from hookd.guard.inspection import Inspection
from hookd.guard.invocation import Context, Invocation
from hookd.guard.marks import EVERY, UNKNOWN, derived_from
from hookd.guard.naming import likely_program, name_of
from hookd.guard.programs.builtins import DECLARATIONS
from hookd.guard.programs.disposable import only_hits_disposable
from hookd.guard.programs.own import check_approval
from hookd.guard.scope import Scope
from hookd.shell import syntax
from hookd.shell.parser import read
from hookd.shell.syntax import Command, Node, Redirect
from hookd.shell.words import MAX_PIECES

INTERNAL_ERROR = "hookd failed on one of its commands"
_BUGS = (LookupError, ValueError, OSError)
_ENDING_LENGTH = 2048
_WRITES = {
    **dict.fromkeys((">", ">|", "&>", ">&", "<>"), Access.WRITE),
    **dict.fromkeys((">>", "&>>"), Access.APPEND),
}


class Walker:
    def __init__(self, inspection: Inspection) -> None:
        self.inspection = inspection
        self._findings = inspection.findings
        self._effort = inspection.effort
        self._expander = Expander(self._substitute, inspection)
        self._context = Context()  # That of the command whose words are being expanded.
        self._uncalled: dict[str, tuple[Node, Scope]] = {}
        self._postponed: list[Callable[[], str | None]] = []
        self._calling: set[str] = set()

    def inspect(self, text: str, scope: Scope) -> None:
        fresh = scope.subshell()
        try:
            if not self._inspect_whole(text, scope):
                # A huge or runaway script must not hide what comes after it.
                self._inspect_whole(_ending(text), fresh)
        finally:
            del self._expander  # It refers back to us, and the daemon should not wait for the GC.
        if self._effort.cut_short:
            self._findings.skip("its loops and functions repeat too often to follow")

    def _inspect_whole(self, text: str, scope: Scope) -> bool:
        """Returns whether it reached the end."""
        self._effort.begin(text)
        self._postponed.clear()
        try:
            script = self._read(text)
            self._walk(script.body, scope, Context())
            while self._postponed:
                self._postponed.pop()()
            # The agent's shell may live on, and call these in a later command.
            while self._uncalled:
                name, (body, defined_in) = self._uncalled.popitem()
                self._call_function(name, body, None, defined_in, Context())
        except ExhaustedError:
            self._findings.skip(f"following it takes more than {self._effort.limit:,} steps")
        except RecursionError:
            self._findings.skip("its scripts nest too deeply")
        else:
            return not script.unread
        return False

    def run_at_exit(self, text: str, scope: Scope, context: Context) -> None:
        """Follows a trap last, when the variables that it uses have been set."""
        self._postponed.append(lambda: self.run_script(text, scope, context))

    def run_script(self, text: str, scope: Scope, context: Context) -> str:
        """Follows shell text that a command would run."""
        self._effort.spend(len(text) // 64)
        return self.nested(lambda: self._walk(self._read(text).body, scope, context))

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

    def _read(self, text: str) -> syntax.Script:
        script = read(text, min(4 * (self._effort.quota + 1), MAX_PIECES))
        if script.unread:
            self._findings.skip(script.unread)
        self._effort.spend(script.pieces // 4)
        return script

    def _walk(self, node: Node, scope: Scope, context: Context) -> str:
        self._effort.spend(1)
        self._context = context
        try:
            if scope.undecided and (outcomes := alternatives(node, scope, self._effort)):
                return self._in_each(outcomes, node, scope, context)
            return self._follow(node, scope, context)
        except _BUGS as error:
            return self._give_up(error)

    def _give_up(self, error: Exception) -> str:
        """A bug in following one command must not let the commands after it through."""
        self._findings.skip(f"{INTERNAL_ERROR} ({type(error).__name__})")
        return UNKNOWN

    def _follow(self, node: Node, scope: Scope, context: Context) -> str:
        match node:
            case Command():
                return self._command(node, scope, context)
            case syntax.Sequence():
                return "".join([self._walk(step, scope, context) for step in node.steps])
            case syntax.Pipeline():
                for stage in node.stages:
                    output = self._walk(stage, self._subshell(scope), context)
                    context = Context(output, context.privileged, context.lifted)
                return output
            case syntax.Subshell():
                self._findings.lingers |= node.in_background
                return self._walk(node.body, self._subshell(scope), context)
            case syntax.Choice():
                return self._choice(node, scope, context)
            case syntax.Matched():
                narrow(node, scope, self._effort)
                return ""
            case syntax.Loop():
                return self._loop(node, scope, context)
            case syntax.Redirected():
                context, sinks = self._redirect(node.redirects, scope, context)
                return self._deliver(self._walk(node.body, scope, context), sinks, scope)
            case syntax.Function():
                self.define(node.name, node.body, scope)
                self._uncalled[node.name] = node.body, scope
                if _forks_itself(node.body, node.name):
                    self._findings.report("shell.fork-bomb", f"{node.name}()")
                return ""

    def define(self, name: str, body: Node, scope: Scope) -> None:
        self._effort.spend(len(scope.functions) // 64)
        scope.functions = {**scope.functions, name: body}

    def _subshell(self, scope: Scope) -> Scope:
        self._effort.spend(len(scope.variables) // 64)
        return scope.subshell()

    def _choice(self, choice: syntax.Choice, scope: Scope, context: Context) -> str:
        size = len(scope.variables) + len(scope.functions)
        self._effort.spend(len(choice.branches) * size // 32)
        outcomes = [scope.subshell() for _ in choice.branches]
        self.inspection.disk.branches += 1
        outputs = [
            self._walk(branch, outcome, context)
            for branch, outcome in zip(choice.branches, outcomes, strict=True)
        ]
        self.inspection.disk.branches -= 1
        scope.merge(outcomes if choice.exhaustive else [scope, *outcomes])
        return "".join(outputs)

    def _in_each(self, outcomes: list[Scope], node: Node, scope: Scope, context: Context) -> str:
        outputs = {self._walk(node, outcome, context) for outcome in outcomes}
        scope.merge(outcomes)
        if len(outputs) == 1:
            return outputs.pop()
        # Whole lines can stand side by side, as those of an `if` and its `else` do.
        text = "".join(sorted(outputs))
        return text if all(each[-1:] in "\n" for each in outputs) else derived_from(text)

    def _loop(self, loop: syntax.Loop, scope: Scope, context: Context) -> str:
        """Follows the body once for each value, or for each line that `while read` would get."""
        values = self._expander.arguments(loop.values, scope)
        if not loop.variable:
            self._findings.guessed = True  # How often it goes round is not known.
            self._effort.spend_on(context.stdin)
            values = context.stdin.splitlines()
        outputs = []
        self.inspection.disk.branches += 1  # It may not go round at all.
        for value in self._effort.each(values or [UNKNOWN]):
            if loop.variable:
                scope.variables[loop.variable] = [value]
            else:
                context = Context(value, context.privileged, context.lifted)
            outputs.append(self._walk(loop.body, scope, context))
        self.inspection.disk.branches -= 1
        return "".join(outputs)

    def _command(self, command: Command, scope: Scope, context: Context) -> str:
        words = self._expander.arguments(command.words, scope)
        sinks: list[tuple[Redirect, str]] = []
        if command.redirects:
            context, sinks = self._redirect(command.redirects, scope, context)
        if command.assignments:
            scope = self._assign(command, words, scope)
        if not words:
            output = ""
        elif body := scope.functions.get(words[0]):
            output = self._call_function(words[0], body, words[1:], scope, context)
        else:
            if words[0] == UNKNOWN and (likely := likely_program(command.words[0])):
                self.run([likely, *words[1:]], self._subshell(scope), context)
            output = self._start(words, scope, context)
            scope.variables["_"] = words[-1:]
        return self._deliver(output, sinks, scope) if sinks else output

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
            scope.variables[assignment.name] = value
            if not lasting or "export" in words or "-x" in words:
                scope.exported |= {assignment.name}
        return scope

    def _start(self, words: list[str], scope: Scope, context: Context) -> str:
        self._effort.spend(len(words) // 4 + (sum(map(len, words)) + len(context.stdin)) // 512)
        self._findings.commands.append(words)
        program, args = name_of(words[0]), words[1:]
        if (lifted := self.inspection.allowance.of_command(program, args)) > context.lifted:
            context = Context(context.stdin, context.privileged, lifted)
        rulebook = self.inspection.rulebook
        if rulebook.patterns:
            self._findings.match_patterns(" ".join([program, *args]), context.lifted)
        cmd = Invocation(program, args, scope, context, self)
        if rulebook.knows(program):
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
        for rule in self.inspection.rulebook.fitting(cmd.program, cmd.args, cmd.stdin):
            if not only_hits_disposable(cmd, rule.id):
                self._findings.report(rule, " ".join(words), cmd.context.lifted)

    def _call_function(
        self, name: str, body: Node, args: list[str] | None, scope: Scope, context: Context
    ) -> str:
        self._uncalled.pop(name, None)
        if name in self._calling:  # Recursion, or an alias for the program of the same name.
            return self._start([name, *(args or ())], scope, context)
        if not self._effort.allows_repeat():
            return UNKNOWN
        outer = scope.variables.pop("@", None)
        if args is not None:
            scope.variables["@"] = args
        self._calling.add(name)
        output = self.nested(lambda: self._walk(body, scope, context))
        self._calling.remove(name)
        scope.variables.pop("@", None)
        if outer is not None:
            scope.variables["@"] = outer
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

    def _redirect(
        self, redirects: list[Redirect], scope: Scope, context: Context
    ) -> tuple[Context, list[tuple[Redirect, str]]]:
        """Returns the context with its new input, and the files that output goes to."""
        stdin, sinks = context.stdin, []
        for redirect in redirects:
            target = self._expander.text(redirect.target, scope)
            if redirect.operator in ("<<", "<<<"):
                stdin = target
            elif redirect.operator == "<":
                self.inspection.touch(Access.READ, target, scope, context.lifted)
                path = self.inspection.resolve(target, scope.folder, scope)
                stdin = self.inspection.disk.texts.get(path, UNKNOWN)
            elif redirect.operator in _WRITES and not (
                redirect.operator == ">&" and target.rstrip("-").isdigit()
            ):
                access = _WRITES[redirect.operator]
                if access is Access.WRITE and target.endswith(EVERY):
                    access = Access.DELETE  # Emptying every file is as bad as deleting them.
                self.inspection.touch(access, target, scope, context.lifted)
                sinks.append((redirect, target))
        return Context(stdin, context.privileged, context.lifted), sinks

    def _deliver(self, output: str, sinks: list[tuple[Redirect, str]], scope: Scope) -> str:
        """Sends output to its files, and returns what is left for the next command."""
        left = output
        for redirect, target in sinks:  # Bash fills the last, and zsh all of them.
            if redirect.descriptor in ("", "1") and target != "/dev/stdout":
                appends = redirect.operator.endswith((">>", "<>"))
                self.inspection.write(target, output, scope, append=appends)
                left = ""
        return left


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
