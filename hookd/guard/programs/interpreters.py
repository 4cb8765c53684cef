"""Interpreters: where the code is, in an option, on the input or in a file."""

import re

from msgspec import Struct
from msgspec.structs import replace

from hookd.guard.arguments import Arguments, names
from hookd.guard.code.languages import Language
from hookd.guard.code.reach import without_unreached
from hookd.guard.code.scan import inspect_code
from hookd.guard.effects import Access
from hookd.guard.invocation import Handlers, Invocation
from hookd.guard.marks import DOWNLOAD, UNKNOWN
from hookd.guard.naming import name_of
from hookd.guard.programs.wrappers import package_manager
from hookd.guard.scripts.reading import follow_file

_IN_PLACE = re.compile(r"-[\dlnpaw]*i")


class _Interpreter(Struct):
    language: Language
    code_options: str
    other_valued: str = ""

    def __call__(self, cmd: Invocation) -> str | None:
        options = self.code_options.split()
        arguments = Arguments(cmd.args, options + self.other_valued.split(), in_order=True)
        operands = arguments.operands
        is_inline = arguments.has(*options)
        file, *words = ["", *operands] if is_inline else operands or ["-"]
        if arguments.has("--check", "-c") and self.language is Language.JAVASCRIPT:
            return None
        if self.language in (Language.PERL, Language.RUBY):
            in_place = any(map(_IN_PLACE.match, cmd.args))
            cmd.touch(Access.WRITE if in_place else Access.READ, words)
        if is_inline:
            _follow(replace(cmd, args=words), self.language, "\n".join(arguments.values(*options)))
            return None
        follow_file(replace(cmd, args=words), file, self.follow)
        return _run_named_script(cmd, operands) if cmd.content(file) is None else None

    def follow(self, cmd: Invocation, code: str) -> None:
        if cmd.scope.script and self.language in (Language.PYTHON, Language.JAVASCRIPT):
            code = without_unreached(code, cmd.args, cmd.inspection.effort)
        _follow(cmd, self.language, code)


def run_file(cmd: Invocation, interpreter: str, code: str) -> None:
    """Code in a language that is not known is left alone."""
    if known := _BY_NAME.get(interpreter):
        known.follow(cmd, code)


def _follow(cmd: Invocation, language: Language, code: str) -> None:
    if DOWNLOAD in code[:2]:
        cmd.report("shell.run-download")
    elif code.strip() == UNKNOWN:
        cmd.skip_computed()
    else:
        inspect_code(cmd, language, code)


def _run_named_script(cmd: Invocation, words: list[str]) -> str | None:
    """`python manage.py flush` is judged as `manage.py flush`."""
    if not cmd.inspection.rulebook.knows(name_of(words[0])):
        return None
    return cmd.become(words) if cmd.args == words else cmd.run(words)


_PYTHON = _Interpreter(Language.PYTHON, "-c", "-W -X")
_PYTHON_VALUED = re.compile(r"-[bBdEiIOPqRsSuvx]*+([cmWX])")
_NODE = _Interpreter(Language.JAVASCRIPT, "-e --eval -p --print -pe", "-r --require --import")
_AWK_VALUED = names("-F -v -f -i -e")
_PRINTS_A_COMMAND = r'\bprintf?[ (]?"(\w++ [\w /~.-]*+)'


def _module_and_arguments(args: list[str]) -> list[str]:
    """What follows `-m`, if that is among Python's own options."""
    words = iter(args)
    for word in words:
        if word in ("-", "--") or not word.startswith("-"):
            break
        if option := _PYTHON_VALUED.match(word):
            value = word[option.end() :] or next(words, "")
            if option[1] in "cm":
                return [value, *words] if option[1] == "m" else []
    return []


def _python(cmd: Invocation) -> str | None:
    if not (named := _module_and_arguments(cmd.args)):
        return _PYTHON(cmd)
    module, *words = named
    for file in (module.replace(".", "/") + end for end in (".py", "/__main__.py")):
        follow_file(replace(cmd, args=words), file, _PYTHON.follow)
    name = {"django": "django-admin", "awscli": "aws"}.get(module, module)
    start = cmd.become if cmd.args[0] == "-m" else cmd.run
    return start(["hookctl" if module.startswith("hookd.cli") else name, *words])


def _bun(cmd: Invocation) -> str | None:
    """Deno and Bun are package managers as well."""
    if cmd.args[:1] == ["eval"]:
        _follow(cmd, Language.JAVASCRIPT, cmd.args[-1])
        return None
    for file in [word for word in cmd.args if not word.startswith("-")][:2]:
        if file.endswith((".js", ".mjs", ".cjs", ".ts")):
            follow_file(cmd, file, _NODE.follow)
    return package_manager(cmd) if cmd.args and not cmd.args[0].startswith("-") else _NODE(cmd)


def _awk(cmd: Invocation) -> str | None:
    arguments = Arguments(cmd.args, _AWK_VALUED, in_order=True)
    code, files = arguments.values("-e"), arguments.operands
    if not arguments.has("-f", "-e"):
        code, files = files[:1], files[1:]
    cmd.touch(Access.WRITE if "inplace" in arguments.values("-i") else Access.READ, files)
    if arguments.has("-f", "-i") or re.search(r"[>|]|system", "\n".join(code)):
        cmd.may_change_anything()
    inspect_code(cmd, Language.AWK, "\n".join(code))
    printed = re.search(_PRINTS_A_COMMAND, "\n".join(code))
    return f"{printed[1]}{cmd.unknown_output()}\n" if printed else None


_BY_NAME = {
    **dict.fromkeys(("python", "pypy"), _PYTHON),
    **dict.fromkeys(("node", "nodejs", "tsx", "ts-node", "zx", "bun", "deno"), _NODE),
    "perl": _Interpreter(Language.PERL, "-e -E", "-I -M -m"),
    "ruby": _Interpreter(Language.RUBY, "-e", "-I -r"),
    "php": _Interpreter(Language.PHP, "-r", "-d"),
    **dict.fromkeys(("lua", "luajit", "rscript"), _Interpreter(Language.PHP, "-e")),
    "osascript": _Interpreter(Language.APPLESCRIPT, "-e", "-l"),
}
HANDLERS: Handlers = {
    **_BY_NAME,
    "python pypy ipython": _python,
    "bun deno": _bun,
    "awk gawk mawk nawk": _awk,
}
