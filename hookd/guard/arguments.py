"""A command's arguments, split into options and operands as getopt would."""

from collections.abc import Container, Sequence


class Arguments:
    """`valued` names the options that take a value. With `in_order`, the first operand ends them.

    A word such as `-force` is recorded both whole and as a cluster of letters, since only the
    program knows which it is.
    """

    __slots__ = ("after_dashes", "maybe_values", "operands", "options")

    def __init__(
        self, words: Sequence[str], valued: Container[str] = (), *, in_order: bool = False
    ) -> None:
        self.options: dict[str, list[str]] = {}
        self.operands: list[str] = []
        self.after_dashes: list[str] = []
        # Operands that come right after an option, and are its value if it takes one.
        self.maybe_values: set[int] = set()
        remaining = iter(words)
        for word in remaining:
            if word == "--":
                self.after_dashes = list(remaining)
                self.operands += self.after_dashes
            elif len(word) < 2 or word[0] != "-":
                self.operands.append(word)
                if in_order:
                    self.operands += remaining
            else:
                name, value = self._option(word, valued)
                if value is None and name in valued:
                    value = next(remaining, "")
                elif value is None and not name.startswith("--no-"):
                    self.maybe_values.add(len(self.operands))
                self.options.setdefault(name, []).append(value or "")

    def _option(self, word: str, valued: Container[str]) -> tuple[str, str | None]:
        """Records the letters of a cluster, and returns the option that may take a value."""
        name, equals, value = word.partition("=")
        if word[1] != "-" and len(word) > 2 and name not in valued:
            for end, letter in enumerate(name[1:32], 2):
                if f"-{letter}" in valued:
                    return f"-{letter}", word[end:] or None
                self.options.setdefault(f"-{letter}", [])
        return name, value if equals else None

    def has(self, *names: str) -> bool:
        return not self.options.keys().isdisjoint(names)

    def abbreviates(self, *names: str) -> bool:
        """Like `has`, but `--rec` counts as `--recursive`, as it does for git and GNU tools."""
        return self.has(*names) or any(
            name.startswith(given)
            for given in self.options
            if len(given) > 2 and given[1] == "-"
            for name in names
        )

    def values(self, *names: str) -> list[str]:
        return [value for name in names for value in self.options.get(name, ())]

    def value(self, *names: str) -> str:
        """The last value given, or an empty string."""
        values = self.values(*names)
        return values[-1] if values else ""

    def only_describes(self) -> bool:
        """Whether the command asks for help or a dry run, and so changes nothing."""
        if self.has("--help", "-help") or self.operands[:1] == ["help"]:
            return True
        rehearsals = self.values("--dry-run", "--dryrun", "--what-if", "--preview-only")
        if not rehearsals or self.has("--no-dry-run"):
            return False
        # The value may also be the next word, as when a tool's parameters become options.
        following = [word for index, word in enumerate(self.operands) if index in self.maybe_values]
        return not any(word.lower() in ("none", "false") for word in (rehearsals[-1], *following))


def names(text: str) -> frozenset[str]:
    """A table of words, written with spaces between them."""
    return frozenset(text.split())
