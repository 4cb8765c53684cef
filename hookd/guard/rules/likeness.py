"""Whether two commands are one, spelt differently. In doubt they are two, and the guard asks."""

from collections.abc import Iterator

from hookd.config.security import Rule
from hookd.guard.arguments import Arguments, names
from hookd.guard.naming import name_of
from hookd.guard.rules.options import arguments_of

Option = tuple[str, str]

# They change how much is said or asked, and not what is lost.
_IDLE = names("""
    -q --quiet --silent --verbose --no-color -no-color --progress --no-progress --no-pager
    -y --yes --remove-orphans --set-upstream --timeout
""")
_LONG = {
    "git": {"-f": "--force", "-d": "--delete", "-D": "--delete --force"},
    "git push": {"-u": "--set-upstream", "-v": "--verbose"},
    "docker": {"-f": "--force", "-a": "--all"},
    "docker compose": {"-f": "--file", "-p": "--project-name", "-t": "--timeout"},
    "kubectl": {"-n": "--namespace", "-f": "--filename", "-l": "--selector"},
    "helm": {"-n": "--namespace"},
}
_SWITCHES = (_IDLE - {"--timeout"}) | {"--force", "--all"}


def essence(words: list[str], rule: Rule) -> tuple[object, ...]:
    """The program, its operands in order, and its options by their long names."""
    count = next((at for at, word in enumerate(words) if "=" not in word), 0)
    program, args = name_of(words[count]), words[count + 1 :]
    if program == "find":  # Its words act in their order.
        return (words,)
    if program in ("docker-compose", "podman-compose"):
        program, args = program.removesuffix("-compose"), ["compose", *args]
    action = "".join(arguments_of(program, args).operands[:1])
    flags = _flags_of(rule)
    long = _LONG.get(program, {}) | _LONG.get(f"{program} {action}", {}) | flags
    options: list[Option] = []
    operands, remaining = list[str](), args[::-1]
    while remaining:
        if (word := remaining.pop()) == "--":
            operands += reversed(remaining)
            break
        if len(word) < 2 or word[0] != "-":
            operands.append(word)
            continue
        *switches, (name, value) = _options_in(word, program, long, flags)
        is_switch = name in _SWITCHES or name in flags.values() or program == "git"
        may_take_next = not is_switch and remaining and not remaining[-1].startswith("-")
        # Kept with its option, a word cannot trade places with another's: `--from a --to b`.
        if not value and remaining and (may_take_next or _takes_value(program, action, name)):
            value = remaining.pop()
        options += *switches, (name, value.removeprefix("./"))
    # The folder is compared by itself.
    idle = _IDLE | {"-C"} if program == "git" and action not in ("switch", "branch") else _IDLE
    meant = (it for it in options if it[0] not in idle or (it[1] and it[0] in _SWITCHES))
    kept = sorted(meant, key=lambda each: each[0])
    return sorted(words[:count]), program, [each.removeprefix("./") for each in operands], kept


def _flags_of(rule: Rule) -> dict[str, str]:
    """Each of the rule's flags, with its long name. In `-f|--force|--mirror`, `-f` is `--force`."""
    found = {}
    for alternatives in (flag.split("|") for flag in rule.flags):
        for at, name in enumerate(alternatives):
            near = name, *alternatives[at + 1 : at + 2], *alternatives[:at][-1:]
            found[name] = next((each for each in near if each.startswith("--")), name)
    return found


def _takes_value(program: str, action: str, name: str) -> bool:
    """Whether it is known to."""
    return "value" not in arguments_of(program, [action, name, "value"]).operands[1:]


def _options_in(
    word: str, program: str, long: dict[str, str], flags: dict[str, str]
) -> Iterator[Option]:
    name, _, value = word.partition("=")
    if name.startswith("--") and name not in flags:
        meant = {each for each in flags.values() if Arguments([name]).abbreviates(each)}
        name = meant.pop() if len(meant) == 1 else name
    is_cluster = name[1:].isalpha() and name not in long and name not in _IDLE
    letters = [f"-{letter}" for letter in name[1:]] if is_cluster else [name]
    # Only letters that are known to stand alone may change places: `-nprod` is not `-ndrop`.
    if program != "git" and not all(each in long or each in _IDLE for each in letters):
        letters = [name]
    *first, last = " ".join(long.get(each, each) for each in letters).split() or [name]
    yield from ((each, "") for each in first)
    yield last, value
