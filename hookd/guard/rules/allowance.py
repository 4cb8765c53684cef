"""The commands, paths and single questions that the user has allowed."""

import re
from fnmatch import fnmatchcase
from os.path import realpath

from hookd.config.allow import Allow, Allowed
from hookd.config.security import KEY, Rule
from hookd.errors import SettingError
from hookd.events import Tier
from hookd.guard.disk import Disk
from hookd.guard.globs import normal
from hookd.guard.marks import UNKNOWN
from hookd.guard.naming import name_of
from hookd.guard.rules.likeness import essence, plain_statement
from hookd.guard.rules.matching import ANY_WORDS, WILDCARD
from hookd.guard.rules.remedy import Remedy
from hookd.paths import Paths, is_within
from hookd.shell.parser import read
from hookd.shell.syntax import Bare, Command, Word
from hookd.worktree.git import repository

_NEEDS = {
    "access": ["path"],
    "input": ["command", "tool"],
    "branch": ["command", "tool"],
    "digest": ["command", "path", "tool"],
    "folder": ["command"],
}
# Spelt another way, the same deed on the same target meets these rules.
_ALSO_ANSWERS = {
    "git.push-force": ["git.push-refspec"],
    "git.push-refspec": ["git.push-force"],
    "files.delete-outside": ["files.find-delete", "files.unsaved", "files.delete-work"],
    "files.unsaved": ["files.find-delete"],
}
_MAY_LEAD_UP = re.compile(r"/\.[*?\[][^/]*/")  # In some shells, `.*` matches `..`.


class Allowance:
    """Entries match one command word for word, so nothing can ride along after `&&`."""

    def __init__(self, allow: Allow, paths: Paths, disk: Disk) -> None:
        self._commands: dict[str, list[list[str]]] = {}
        for number, entry in enumerate(allow.commands):
            program, *words = _words(entry, paths, number)
            self._commands.setdefault(name_of(program), []).append(words)
        folders: list[str] = []
        for number, entry in enumerate(allow.paths):
            folder = paths.resolve(entry.removesuffix("/**").removesuffix("/*"), "")
            if not folder.startswith("/") or WILDCARD.search(folder):
                fix = "give a file or folder that starts with / or ~, without wildcards"
                raise SettingError((*KEY, "allow", "paths", number), fix)
            folders += {normal(folder), normal(disk.real_path(folder))}
        self._folders = tuple(f"{each.rstrip('/')}/" for each in folders)
        self._resolve = paths.resolve
        self._rules: dict[str, list[Allowed]] = {}
        for number, allowed in enumerate(allow.rules):
            _check(allowed, number)
            others = _ALSO_ANSWERS.get(allowed.rule, []) if allowed.command or allowed.path else []
            for rule_id in (allowed.rule, *others):
                self._rules.setdefault(rule_id, []).append(allowed)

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
        return Tier.CONFIRM if f"{path}/".startswith(self._folders) else Tier.PASS

    def covers(self, asked: Allowed, rule: Rule) -> bool:
        """Whether an entry under `rules` answers a question as the audit log holds it."""
        return any(self._answers(entry, asked, rule) for entry in self._rules.get(asked.rule, ()))

    def lifts(self, remedy: Remedy, rule: Rule) -> bool:
        """Whether one answers a question that is being asked."""
        if self.covers(remedy.exact, rule):
            return True
        has_digest = any(entry.digest for entry in self._rules.get(rule.id, ()))
        return bool(has_digest and (stored := remedy.stored()) and self.covers(stored, rule))

    def _answers(self, entry: Allowed, asked: Allowed, rule: Rule) -> bool:
        def place(spelling: str) -> str:
            return normal(self._resolve(spelling, self._resolve(asked.project, "")))

        is_plainly_here = entry.project in ("", asked.project)
        if not (is_plainly_here or _is_of_project(place("."), place(entry.project))):
            return False
        if not (entry.path or entry.command or entry.tool):
            return True
        if entry.digest != asked.digest:
            return False
        if entry.path:
            allowed, path = place(entry.path), place(asked.path)
            goes_with_it = asked.access == "delete" and not _MAY_LEAD_UP.search(path)
            is_there = is_within(path, allowed) if goes_with_it else path == allowed
            return bool(asked.path) and is_there and entry.access in ("", asked.access)
        is_anywhere = not (entry.project or entry.folder)
        is_same_text = bool(entry.digest) or (
            plain_statement(entry.input, rule) == plain_statement(asked.input, rule)
            and self._is_same_command(entry.command, asked.command, rule)
        )
        return (
            is_same_text
            and entry.tool == asked.tool
            and entry.branch in ("", asked.branch)
            and (is_anywhere or place(entry.folder) == place(asked.folder))
        )

    def _is_same_command(self, first: str, second: str, rule: Rule) -> bool:
        if first == second:
            return True
        both = [
            essence([self._resolve(word, "") for word in words], rule)
            for words in map(_plain_words, (first, second))
            if words
        ]
        return len(both) == 2 and both[0] == both[1]


def may_be_lifted(rule_id: str) -> bool:
    """By an allowance or a pause."""
    return not rule_id.startswith("self.")


def _is_of_project(top: str, project: str) -> bool:
    """Whether it is that folder, or another work tree of its repository."""
    return realpath(project) in (realpath(top), repository(top))


def _check(allowed: Allowed, number: int) -> None:
    key = *KEY, "allow", "rules", number
    if not may_be_lifted(allowed.rule):
        raise SettingError((*key, "rule"), "nothing allows a `self.` rule; remove this entry")
    if allowed.project and not allowed.project.startswith(("/", "~", "$HOME", "${HOME}")):
        raise SettingError((*key, "project"), "give a folder that starts with / or ~")
    if sum(map(bool, (allowed.command, allowed.path, allowed.tool))) > 1:
        raise SettingError(key, "give only one of `command`, `path` and `tool`")
    for name, needs in _NEEDS.items():
        if getattr(allowed, name) and not any(getattr(allowed, each) for each in needs):
            raise SettingError((*key, name), f"this needs a `{needs[0]}` beside it")


def _fits(entry: list[str], words: list[str]) -> bool:
    if entry[-1:] == [ANY_WORDS]:
        entry, words = entry[:-1], words[: len(entry) - 1]
    return len(entry) == len(words) and all(map(_word_fits, words, entry))


def _word_fits(word: str, glob: str) -> bool:
    # A wildcard must not lead elsewhere: up a folder, or past the colon of `wip/a:main`.
    strays = UNKNOWN in word or "/.." in word or word.count(":") > glob.count(":")
    return word == glob or (not strays and fnmatchcase(word, glob))


def _words(entry: str, paths: Paths, number: int) -> list[str]:
    if words := _plain_words(entry, may_assign=False):
        return [paths.resolve(word, "") for word in words]
    fix = "give one plain command, without operators, redirections or variables"
    raise SettingError((*KEY, "allow", "commands", number), fix)


def _plain_words(text: str, *, may_assign: bool = True) -> list[str]:
    """None unless it is one command, with no redirection and nothing to expand."""
    command = read(text).body
    if not isinstance(command, Command) or command.redirects or not command.words:
        return []
    assigned = [f"{it.name}={' '.join(map(_literal, it.values))}" for it in command.assignments]
    words = [*assigned, *map(_literal, command.words)]
    return [] if UNKNOWN in "".join(words) or (assigned and not may_assign) else words


def _literal(word: Word) -> str:
    return "".join(
        part if isinstance(part, str) else part.text if isinstance(part, Bare) else UNKNOWN
        for part in word
    )
