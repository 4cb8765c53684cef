"""`find` and `fd`: which files they pick, and what they do with them."""

import contextlib
import re
from collections.abc import Iterator
from itertools import takewhile

from hookd.guard.arguments import Arguments, names
from hookd.guard.effects import Access
from hookd.guard.globs import is_glob
from hookd.guard.invocation import Handlers, Invocation
from hookd.guard.marks import EVERY, SOME, UNKNOWN
from hookd.guard.programs.wrappers import fill
from hookd.guard.stakes import Search

_LEADING_OPTION = re.compile(r"-[HLPEXdsxf]+|-O3|--")
_NAME_TESTS = names("-name -iname")
_PATH_TESTS = names("-path -ipath -wholename -iwholename -regex -iregex -lname -ilname")
_OTHER_FILTERS = names("""
    -mtime -mmin -atime -amin -ctime -cmin -Btime -newer -anewer -cnewer -newermt -newerat -newerct
    -size -inum -samefile -xtype
""")
_VALUED_TESTS = (
    _NAME_TESTS | _PATH_TESTS | _OTHER_FILTERS | names("-type -maxdepth -mindepth -user")
)
_BARE_TESTS = names("( ) ! -not -o -or -a -and -empty -prune -depth -xdev")
_RUNS = names("-exec -execdir -ok -okdir")
_ACTS_ELSEWHERE = names("-execdir -okdir -fprint0 -L -follow")
_MATCHES_ALL = names("* ** .* *.* ./* */* ?* .+")
_FD_RUNS = names("-x --exec -X --exec-batch")
_FD_FILTERS = names("-e --extension -S --size --changed-within --changed-before")
_FD_VALUED = _FD_FILTERS | names("-t --type -d --max-depth -E --exclude -j")


class _Selection:
    """Whether the tests read so far narrow the files down, following `-o` and parentheses."""

    def __init__(self) -> None:
        # Per open parenthesis: the picks of the finished alternatives, and of the current one.
        # No picks means that nothing narrows the alternative.
        self._groups: list[tuple[list[list[str]], list[str], bool]] = [([], [], False)]

    def narrow(self, picks: list[str]) -> None:
        current = self._groups[-1][1]
        if not current or current == [SOME]:
            current[:] = picks

    def alternative(self) -> None:
        finished, current, _ = self._groups[-1]
        finished.append(current.copy())
        current.clear()

    def open(self, *, negated: bool) -> None:
        self._groups.append(([], [], negated))

    def close(self) -> None:
        if len(self._groups) > 1:
            finished, current, negated = self._groups.pop()
            if current and all(finished) and not negated:
                self.narrow([pick for picks in (*finished, current) for pick in picks][:64])

    def picks(self) -> list[str]:
        """What an action here gets, as paths below the starting point."""
        return next((picks for _, picks, _ in reversed(self._groups[-32:]) if picks), [EVERY])

    def printed(self) -> list[str]:
        """What is printed when there is no action, and so every alternative counts."""
        finished, current, _ = self._groups[0]
        return [pick for picks in (*finished, current) for pick in picks or [EVERY]][:64]


def _find(cmd: Invocation) -> str:
    words = list(cmd.args)
    while words and _LEADING_OPTION.fullmatch(words[0]):
        del words[0]
    starts = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words))
    expression = iter(words[len(starts) :])
    only_starts = "-maxdepth 0" in " ".join(words)

    def found(picks: list[str]) -> list[str]:
        cmd.inspection.effort.spend(len(starts) * len(picks))
        below = [f"{start}/{pick}" for start in starts or ["."] for pick in picks]
        return starts if only_starts else below

    if not _ACTS_ELSEWHERE.isdisjoint(cmd.args):
        cmd.may_change_anything()
    # Only a name proves what is picked. Ages and sizes change while the call waits.
    cmd.inspection.trail.is_lost |= not (_PATH_TESTS | _OTHER_FILTERS | {"-H"}).isdisjoint(cmd.args)
    selection, negated = _Selection(), False
    outputs: list[str] = []
    for word in expression:
        if word == "-delete":
            with _searching(cmd, paths := found(selection.picks())):
                cmd.touch(Access.DELETE, paths)
            outputs.append("")
        elif word in _RUNS:
            command = list(takewhile(lambda each: each not in (";", "+"), expression))
            with _searching(cmd, paths := found(selection.picks())):
                outputs += _run_on(cmd, command, paths)
            if command[:1] in (["test"], ["["], ["grep"]):  # Its exit status picks the files.
                selection.narrow([SOME])
        elif word in ("-print", "-print0"):
            outputs += [f"{path}\n" for path in found(selection.picks())]
        elif word in ("-fprint", "-fprintf", "-fls"):
            cmd.touch(Access.WRITE, [next(expression, "")])
        else:
            _read_test(word, expression, selection, negated=negated)
        negated = word in ("!", "-not")
    return "".join(outputs or [f"{path}\n" for path in found(selection.printed())])


@contextlib.contextmanager
def _searching(cmd: Invocation, paths: list[str]) -> Iterator[None]:
    """Lets the weighing ask `find` itself which files `paths` stand for."""
    picked = [cmd.path(each) for each in paths if SOME in each]
    if picked and not cmd.scope.is_remote and (words := _only_the_tests(cmd.args)):
        cmd.inspection.searches = dict.fromkeys(picked, Search(cmd.scope.folder, words))
    yield
    cmd.inspection.searches = {}


def _only_the_tests(args: list[str]) -> list[str]:
    """The words before its action, if there is one action and they are all known to only look."""
    starts = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), args))
    expression, kept = iter(args[len(starts) :]), []
    if (
        not starts
        or any(map(is_glob, starts))
        or {UNKNOWN, SOME, EVERY}.intersection("".join(args))
    ):
        return []
    for word in expression:
        if word in _VALUED_TESTS:
            kept += [word, next(expression, "")]
        elif word in _BARE_TESTS:
            kept.append(word)
        elif word != "-print":
            rest = {*expression, word}
            is_last = len(rest & {"-delete", "-o", "-or", ",", *_RUNS}) == 1
            is_action = word == "-delete" or (word == "-exec" and args.count("-exec") == 1)
            order = ["-depth"] * (word == "-delete")  # With which `-prune` does nothing.
            return [*starts, *order, *kept] if is_action and is_last else []
    return []


def _read_test(word: str, rest: Iterator[str], selection: _Selection, *, negated: bool) -> None:
    if word == "(":
        selection.open(negated=negated)
    elif word == ")":
        selection.close()
    elif word in ("-o", "-or", ","):
        selection.alternative()
    elif word == "-empty" and not negated:
        selection.narrow([SOME])
    elif word in _OTHER_FILTERS:
        next(rest, "")
        selection.narrow([SOME])
    elif word in _NAME_TESTS or word in _PATH_TESTS:
        pattern = next(rest, "*")
        # "All but these" is not a filter: it leaves nearly everything.
        if not negated and pattern not in _MATCHES_ALL:
            folder = pattern.removeprefix("./").strip("/").rstrip("/*")
            selection.narrow([f"{SOME}/{pattern if word in _NAME_TESTS else folder}"])


def _run_on(cmd: Invocation, command: list[str], paths: list[str]) -> list[str]:
    filled = ([fill(cmd, word, "{}", path) for word in command] for path in paths)
    return [cmd.elsewhere().run(words) for words in filled]


def _fd(cmd: Invocation) -> str:
    search = list(takewhile(lambda word: word not in _FD_RUNS, cmd.args))
    command = list(takewhile(lambda word: word != ";", cmd.args[len(search) + 1 :]))
    arguments = Arguments(search, _FD_VALUED)
    pattern, *starts = arguments.operands or [""]
    if pattern not in ("", ".", *_MATCHES_ALL):
        pick = f"{SOME}/{pattern.strip('^$').replace(chr(92), '')}"
    else:
        pick = SOME if arguments.has(*_FD_FILTERS) else EVERY
    paths = [f"{start}/{pick}" for start in starts or ["."]]
    if not command:
        return "".join(f"{path}\n" for path in paths)
    slotted = command if any("{}" in word for word in command) else [*command, "{}"]
    return "".join(_run_on(cmd, slotted, paths))


HANDLERS: Handlers = {"find": _find, "fd fdfind": _fd}
