"""The commands and paths that the user has allowed."""

from fnmatch import fnmatchcase

from hookd.config.allow import Allow
from hookd.config.security import KEY
from hookd.errors import SettingError
from hookd.events import Tier
from hookd.guard.disk import Disk
from hookd.guard.globs import normal
from hookd.guard.marks import UNKNOWN
from hookd.guard.naming import name_of
from hookd.guard.rules.matching import ANY_WORDS, WILDCARD
from hookd.paths import Paths, is_within
from hookd.shell.parser import read
from hookd.shell.syntax import Bare, Command, Word


class Allowance:
    """Entries match one command word for word, so nothing can ride along after `&&`."""

    def __init__(self, allow: Allow, paths: Paths, disk: Disk) -> None:
        self._commands: dict[str, list[list[str]]] = {}
        for number, entry in enumerate(allow.commands):
            program, *words = _words(entry, paths, number)
            self._commands.setdefault(name_of(program), []).append(words)
        self._paths: list[str] = []
        for number, entry in enumerate(allow.paths):
            folder = paths.resolve(entry.removesuffix("/**").removesuffix("/*"), "")
            if not folder.startswith("/") or WILDCARD.search(folder):
                fix = "give a file or folder that starts with / or ~, without wildcards"
                raise SettingError((*KEY, "allow", "paths", number), fix)
            self._paths += {normal(folder), normal(disk.real_path(folder))}

    def of_command(self, program: str, words: list[str]) -> Tier:
        """The highest tier lifted for a command. Only an exact entry lifts a block."""
        lifted = Tier.PASS
        for entry in self._commands.get(program, ()):
            if entry == words and not WILDCARD.search("".join(entry)):
                return Tier.BLOCK
            if _fits(entry, words):
                lifted = Tier.CONFIRM
        return lifted

    def of_path(self, path: str) -> Tier:
        return Tier.CONFIRM if any(is_within(path, each) for each in self._paths) else Tier.PASS


def _fits(entry: list[str], words: list[str]) -> bool:
    if entry[-1:] == [ANY_WORDS]:
        entry, words = entry[:-1], words[: len(entry) - 1]
    return len(entry) == len(words) and all(map(_word_fits, words, entry))


def _word_fits(word: str, glob: str) -> bool:
    # A wildcard must not lead elsewhere: up a folder, or past the colon of `wip/a:main`.
    strays = UNKNOWN in word or "/.." in word or word.count(":") > glob.count(":")
    return word == glob or (not strays and fnmatchcase(word, glob))


def _words(entry: str, paths: Paths, number: int) -> list[str]:
    command = read(entry).body
    if isinstance(command, Command) and not command.redirects and not command.assignments:
        words = [_literal(word) for word in command.words]
        if words and not any(UNKNOWN in word for word in words):
            return [paths.resolve(word, "") for word in words]
    fix = "give one plain command, without operators, redirections or variables"
    raise SettingError((*KEY, "allow", "commands", number), fix)


def _literal(word: Word) -> str:
    return "".join(
        part if isinstance(part, str) else part.text if isinstance(part, Bare) else UNKNOWN
        for part in word
    )
