"""Walks through a program's calls in order, and judges those that have an effect."""

import re
from functools import cached_property

from msgspec.structs import replace

from hookd.guard.code.bindings import starts_a_name
from hookd.guard.code.languages import Action, Language, grammar
from hookd.guard.code.statements import check_statements
from hookd.guard.code.values import Value, unquote
from hookd.guard.code.variables import Variables
from hookd.guard.effects import Access
from hookd.guard.invocation import Invocation
from hookd.guard.marks import UNKNOWN

_ACCESS = {
    Action.READ: Access.READ,
    Action.WRITE: Access.WRITE,
    Action.APPEND: Access.APPEND,
    Action.CHMOD: Access.CHMOD,
}
# Called on a path, not given one.
_PATH_METHODS = ("read_text", "read_bytes", "write_text", "write_bytes", "unlink", "open", "chmod")
_MODULES = ("", "os", "io", "codecs", "gzip")
_OWNER = re.compile(r"(\w*|[)\]])(?:\.|::)$")
_FORK_BOMB = (
    r"\bfork(?:\(\))? +while +(?:fork|1|true)\b|\bloop *\{ *fork\b"
    r"|\bwhile[ (]+(?:True|true|1)[ ):{]+\s{0,20}(?:os\.|pcntl_)?fork\(?\)?[ ;}]*$"
)
_FORGED_EVENT = (
    r"[cC]onnect\w{0,9}\([^\n]{0,200}hookd\.sock"
    r"|(?s:\A(?=.*(?:from|import) hookd\b)(?=.*['\"]approve(?: \w|['\"], ?['\"]\w)))"
)
_SHELL_ON_A_SOCKET = (
    r"(?s)\A(?=.*(?:\.connect\(|TCPSocket|fsockopen|sockaddr_in))"
    r"(?=.*(?:dup2\(|pty\.spawn|<&|>&|\.pipe\(\w+\.stdin\)))(?=.*[\"'/](?:ba|z|da)?sh\b)"
)
_SENDS_SECRETS = (
    r"(?:\b(?:post|put|urlopen|Request|fetch)|\.send(?:all)?)\((?![^\n,]{0,40}(?:localhost|127\.))"
    r"[^\n]{0,300}?(?:\(['\"](?:[^'\"\n]{0,200}/)?\.env['\"]"
    r"|(?:os\.environ|process\.env)(?:\.copy\(\))?[,)])"
)
_ALIAS = r"(subprocess|os|shutil|rmtree|system) as (\w++)"
_BY_NAME = r"""getattr\((\w++), ?['"](\w++)['"]\)|__import__\(['"](\w++)['"]\)"""
_MAPPED = r"map\((os\.\w++|shutil\.rmtree), ?"
_SETS_HOME = r"""environ\[['"]HOME['"]\] ?= ?|process\.env\.HOME ?= ?"""
_FS_EXTRA = r"""require\(['"]fs-extra['"]\)"""
_SCRATCH_WORK = ("cache", "makedirs", "mkdir", "copytree")
# A word, or a part of a name in snake or camel case: not `attempt`, `templates` or `latest`.
_PART = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:{})(?![a-z])(?!(?<=[A-Z])[A-Z])"
_TEMP_WORDS = r"(?:mk[ds]?|get)?te?mp(?:orary|dir|file|path|folder|root|db|fs|nam)?s?"
_TEST_WORDS = (
    r"(?:py|unit|conf|doc|vi)?test(?:ing|bed|db|case|client|app|data|utils|containers)?s?"
    r"|(?:mongo)?mock(?:s|ed|er)?|fake(?:r|redis)?|moto"
)
_JUDGED_SQL = r"""(?i)['"`\s]++(?:drop|truncate|delete|update|alter|with|begin)[\s;]"""
# Most code that drops a table is a test with a store of its own.
_OWN_STORE = (
    r"""(?is):memory:|sqlite://['"]|duckdb\.connect\(\)"""
    r"|settings\.configure|\A(?=.*(?:sqlite|duckdb))(?=.*create(?:_all| table))"
)
_CONNECTS = r"(?:connect|create_engine|Client|Pool\)?|createConnection)\("
_ON_A_STORE = (Action.SQL, Action.EMPTY_STORE, Action.DELETE_RECORDS)
_NO_FILTER = re.compile(r"\( ?(?:\{ ?\} ?)?\)")


def inspect_code(cmd: Invocation, language: Language, code: str) -> None:
    cmd = replace(cmd, code=code)
    if "fork" in code and re.search(_FORK_BOMB, code):
        cmd.report("shell.fork-bomb")
    if "hookd" in code and re.search(_FORGED_EVENT, code):
        cmd.report("self.forge-event")
    if ("sock" in code or "Sock" in code) and re.search(_SHELL_ON_A_SOCKET, code):
        cmd.report("shell.socket")
    if ".env" in code and re.search(_SENDS_SECRETS, code):
        cmd.report("secrets.send")
    if cmd.args and "hookd.cli" in code:  # It may hand its arguments to hookctl's `main`.
        cmd.run(["hookctl", *cmd.args])
    if any(trigger in code for trigger in grammar(language).triggers):
        code = _with_plain_names(code) if language is Language.PYTHON else code
        code = re.sub(_FS_EXTRA, "fs", code) if "fs-extra" in code else code
        _Scan(replace(cmd.elsewhere().reading(""), code=cmd.code), language, code).run()


def _with_plain_names(code: str) -> str:
    """Python with `import subprocess as sp`, `__import__`, `getattr` and `map` spelled out."""
    if "getattr(" in code or "__import__(" in code:
        code = re.sub(_BY_NAME, lambda found: found[3] or f"{found[1]}.{found[2]}", code)
    if "map(" in code:
        code = re.sub(_MAPPED, r"\1(", code)
    for name, alias in re.findall(_ALIAS, code)[:4] if " as " in code else ():
        code = re.sub(rf"\b{alias}(?=[.(])", name, code)
    return code


class _Scan:
    def __init__(self, cmd: Invocation, language: Language, code: str) -> None:
        self._cmd = cmd
        self._language = language
        self._code = code
        self._effort = cmd.inspection.effort
        self._effort.spend(len(code) // 128)
        # The code with its strings and comments blanked out, so that they are not taken for code.
        self._bare = grammar(language).literals.sub(lambda found: " " * len(found[0]), code)
        self._variables = Variables(cmd, language, code, self._bare)
        self._sent_sql: list[str] = []

    def run(self) -> None:
        syntax = grammar(self._language)
        if self._language is not Language.PYTHON:
            for literal in syntax.literals.finditer(self._code):
                self._on_literal(literal)
        new_home = re.search(_SETS_HOME, self._code) if "HOME" in self._code else None
        for name in syntax.call_names.finditer(self._bare):
            if new_home and new_home.end() < name.start():
                self._move_home(new_home.end())
                new_home = None
            if starts_a_name(self._bare, name.start()):
                for _ in self._variables.turns_at(name.start()):
                    self._on_call(name)
        if self._sent_sql and self._connects:
            check_statements(self._cmd, ";".join(self._sent_sql))

    @cached_property
    def _connects(self) -> bool:
        return bool(re.search(_CONNECTS, self._bare))

    @cached_property
    def _uses_a_real_store(self) -> bool:
        in_scratch = self._cmd.inspection.policy.is_scratch(self._cmd.scope.folder)
        if in_scratch or re.search(_OWN_STORE, self._code):
            return False
        # A table called `test_results` says nothing about the database that holds it.
        around_sql = grammar(self._language).literals.sub(
            lambda found: " " if re.match(_JUDGED_SQL, found[0]) else found[0], self._code
        )
        return not re.search(_PART.format(f"{_TEMP_WORDS}|{_TEST_WORDS}"), around_sql)

    @cached_property
    def _makes_scratch(self) -> bool:
        return any(word in self._code for word in _SCRATCH_WORK) or bool(
            re.search(_PART.format(_TEMP_WORDS), self._code)
        )

    def _move_home(self, position: int) -> None:
        for _ in self._variables.turns_at(position):
            value = self._variables.evaluator(position).expression()
            self._cmd.scope.variables["HOME"] = ["".join(value)]

    def _on_literal(self, found: re.Match[str]) -> None:
        """Backquotes run their text, and so does awk when a string stands by a pipe."""
        literal = found[0]
        before = self._code[max(found.start() - 8, 0) : found.start()].rstrip()
        if self._language is Language.AWK and literal.startswith('"'):
            after = self._code[found.end() : found.end() + 16].lstrip()
            if before.endswith(">"):
                access = Access.APPEND if before.endswith(">>") else Access.WRITE
                self._cmd.touch(access, [unquote(literal)])
            elif (before.endswith("|") and not before.endswith("||")) or re.match(
                r'\|\s*(?:getline|"(?:ba)?sh")', after
            ):
                self._cmd.run_script(unquote(literal))
        elif literal.startswith(("`", "qx", "%x")) and (
            self._language is not Language.JAVASCRIPT or before.endswith("$")
        ):
            self._cmd.run_script(re.sub(r"#\{[^{}]*+\}", UNKNOWN, unquote(literal)))

    def _on_call(self, found: re.Match[str]) -> None:
        name, start = found[0], found.start()
        before = self._code[max(start - 40, 0) : start]
        access = _OWNER.search(before) if before.endswith((".", ":")) else None
        owner = access[1] if access else ""
        calls = grammar(self._language).calls
        action = calls.get(f"{owner}.{name}") or calls.get(name)
        if action is None or before.endswith(("def ", "function ", "sub ")):
            return
        if action in _ON_A_STORE and ("self." in before[-24:] or not self._uses_a_real_store):
            return
        if action in (Action.EMPTY_STORE, Action.DELETE_RECORDS):
            unfiltered = _NO_FILTER.match(self._code, found.end()) and self._connects
            if unfiltered or action is Action.EMPTY_STORE:
                self._cmd.report("database.client-call")
            return
        evaluator = self._variables.evaluator(found.end())
        arguments = evaluator.call_arguments()
        self._variables.pay_for(evaluator, start)
        if self._language is Language.PYTHON and name in _PATH_METHODS and owner not in _MODULES:
            arguments.insert(0, self._receiver(start - 1))
        elif self._language is Language.RUBY and owner and not any(arguments):
            arguments = [self._receiver(start - 1)]
        keywords = evaluator.keywords
        named = [keywords[key] for key in ("args", "path", "file") if key in keywords]
        if arguments := [each for each in (*named, *arguments) if each]:
            self._apply(action, arguments, keywords)

    def _receiver(self, end: int) -> Value:
        """The value of the expression that ends at `end`."""
        start, depth = end, 0
        while start > max(end - 300, 0):
            character = self._code[start - 1]
            depth += (character in ")]") - (character in "([")
            if depth < 0 or (depth == 0 and not (character.isalnum() or character in "._([")):
                break
            start -= 1
        self._effort.spend((end - start) // 32)
        return self._variables.evaluator(0, self._code[start:end]).expression()

    def _apply(self, action: Action, arguments: list[Value], keywords: dict[str, Value]) -> None:
        cmd, first = self._cmd, arguments[0]
        match action:
            case Action.RUN:
                self._run(arguments, "".join(keywords.get("cwd", ())))
            case Action.DELETE if first[0].startswith("-"):  # ShellJS takes rm's own options.
                cmd.run(["rm", *_flat(arguments)])
            case Action.EVALUATE:
                cmd.walker.nested(lambda: inspect_code(cmd, self._language, first[0]))
            case Action.DELETE if keywords.get("recursive", ["false"]) == ["false"]:
                several = self._language is Language.PERL
                cmd.touch(Access.DELETE, _flat(arguments) if several else first)
            case Action.DELETE | Action.DELETE_TREE:
                # Scripts pass their temporary folders around in ways that a scan cannot follow.
                traced = [each for each in first if not each.startswith(UNKNOWN)]
                excused = traced != first and self._makes_scratch
                cmd.touch(Access.DELETE_TREE, traced if excused else first)
            case Action.OPEN:
                self._open(_flat(arguments), "".join(keywords.get("mode", ())))
            case Action.COPY | Action.MOVE:
                cmd.touch(Access.READ if action is Action.COPY else Access.MOVE, first)
                cmd.touch(Access.WRITE, _flat(arguments[1:2]))
            case Action.SQL:
                self._sent_sql += first
            case Action.CHDIR:
                self._cmd = cmd.elsewhere(first[0])
            case _ if action in _ACCESS:
                cmd.touch(_ACCESS[action], first)

    def _run(self, arguments: list[Value], folder: str) -> None:
        cmd = self._cmd.elsewhere(folder)
        first = arguments[0]
        words = first if len(first) > 1 else _flat(arguments)
        if len(words) > 1 and words[0] == words[1]:  # execvp("rm", ["rm", ...])
            words = words[1:]
        if words[0].startswith(UNKNOWN):
            return
        if len(words) == 1 or " " in first[0]:
            cmd.run_script("\n".join(first))
        else:
            cmd.run(words)

    def _open(self, values: list[str], mode: str) -> None:
        if self._language is Language.PERL:  # open(HANDLE, ">path") or open(HANDLE, ">", "path")
            spelling = "".join(values[1:]).strip()
            path = spelling.lstrip("+<> ")
            mode = "a" if ">>" in spelling else "w" if ">" in spelling[:2] else "r"
            if spelling.startswith(("|", "-|")) or spelling.endswith("|"):
                self._cmd.run_script(spelling.strip("-|"))
                return
        else:
            path, mode = values[0], mode or "".join(values[1:2])
        writes = "w" in mode or "r+" in mode
        access = Access.WRITE if writes else Access.APPEND if "a" in mode else Access.READ
        self._cmd.touch(access, [path])


def _flat(values: list[Value]) -> list[str]:
    return [each for value in values for each in value]
