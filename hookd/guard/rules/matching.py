"""Whether a declarative rule fits a command."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cached_property

from hookd.config.security import Rule
from hookd.guard.arguments import Arguments
from hookd.guard.naming import name_of
from hookd.guard.rules.options import arguments_of

Search = Callable[[str], object]
ANY_WORDS = "**"
WILDCARD = re.compile(r"[*?\[]")


def lazy_search(pattern: str) -> Search:
    """A shipped pattern, compiled the first time that it is needed."""
    return lambda text: re.search(pattern, text)


class Matcher:
    """The conditions of one rule."""

    def __init__(self, rule: Rule, compiler: Callable[[str], Search]) -> None:
        self.rule = rule
        self._matches = compiler(rule.matches) if rule.matches else None
        self._unless_matches = compiler(rule.unless_matches) if rule.unless_matches else None

    @cached_property
    def _subcommands(self) -> list[list[list[str]]]:
        return [[word.split("|") for word in each.split()] for each in self.rule.subcommand]

    def keywords(self) -> set[str]:
        """Words of which a fitting command has at least one. Empty if there are none such."""
        found: set[str] = set()
        for pattern in self._subcommands:
            plain = next((word for word in pattern if not WILDCARD.search("".join(word))), None)
            if plain is None:
                return set()
            found.update(plain)
        return found

    def fits_text(self, text: str) -> bool:
        is_found = self._matches is None or bool(self._matches(text))
        return is_found and not (self._unless_matches and self._unless_matches(text))

    def fits(self, arguments: Arguments, text: str) -> bool:
        rule = self.rule
        return (
            all(arguments.abbreviates(*flag.split("|")) for flag in rule.flags)
            and not any(arguments.has(*flag.split("|")) for flag in rule.unless_flags)
            and (not rule.subcommand or any(_leads(each, arguments) for each in self._subcommands))
            and self.fits_text(text)
        )


def _leads(pattern: list[list[str]], arguments: Arguments) -> bool:
    """Whether the operands start with `pattern`, without options' values and `NAME=value` words.

    Which options take values is not known, so both readings of each are followed.
    """
    reached = {0}
    for index, operand in enumerate(arguments.operands):
        assigns = "=" in operand and operand.partition("=")[0].isidentifier()
        following = set(reached) if assigns or index in arguments.maybe_values else set()
        for step in reached:
            if pattern[step] == [ANY_WORDS]:
                following.add(step)
                step += 1
            if step == len(pattern) or _is_any_of(operand, pattern[step]):
                following.add(min(step + 1, len(pattern)))
        if len(pattern) in following:
            return True
        if not (reached := following):
            break
    return False


def _is_any_of(word: str, globs: list[str]) -> bool:
    return word in globs or any(fnmatchcase(word, glob) for glob in filter(WILDCARD.search, globs))


class Index:
    """Matchers by program and keyword, so that a command meets only those that could fit it."""

    def __init__(self) -> None:
        self.programs: dict[str, dict[str, list[Matcher]]] = {}

    def add(self, matcher: Matcher) -> None:
        for program in dict.fromkeys(map(name_of, matcher.rule.program)):
            by_keyword = self.programs.setdefault(program, {})
            for keyword in matcher.keywords() or ("",):
                by_keyword.setdefault(keyword, []).append(matcher)

    def fitting(self, program: str, words: list[str], stdin: str) -> list[Rule]:
        by_keyword = self.programs.get(program)
        if not by_keyword or ("" not in by_keyword and by_keyword.keys().isdisjoint(words)):
            return []
        arguments = arguments_of(program, words)
        keywords = dict.fromkeys([*arguments.operands, ""])
        candidates = [matcher for word in keywords for matcher in by_keyword.get(word, ())]
        # A closing -h asks for help, except that it tells shutdown to halt.
        asks_for_help = words[-1:] == ["-h"] and program != "shutdown"
        if not candidates or asks_for_help or arguments.only_describes():
            return []
        text = " ".join(words) + (f"\n{stdin}" if stdin else "")
        return [matcher.rule for matcher in candidates if matcher.fits(arguments, text)]
