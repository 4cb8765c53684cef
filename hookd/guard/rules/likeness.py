"""Whether two commands are one, spelt differently. In doubt they are two, and the guard asks."""

import re
from collections.abc import Iterator

from hookd.config.security import Rule
from hookd.guard.arguments import Arguments, names
from hookd.guard.naming import folder_of, name_of
from hookd.guard.rules.options import arguments_of

Option = tuple[str, str]

# They change how much is said or asked, and not what is lost.
_IDLE = names("""
    -q --quiet --silent --verbose --no-color -no-color --progress --no-progress --no-pager
    -y --yes --assume-yes -auto-approve --auto-approve --noinput --no-input --no-interaction
    --non-interactive --remove-orphans --set-upstream --timeout
""")
_FORCE_MEANS_YES = {"-f": "--yes", "--force": "--yes"}
_LONG = {
    "git": {"-f": "--force", "-d": "--delete", "-D": "--delete --force"},
    "git push": {"-u": "--set-upstream", "-v": "--verbose"},
    "docker": {"-f": "--force", "-a": "--all"},
    "docker compose": {"-f": "--file", "-p": "--project-name", "-t": "--timeout"},
    "kubectl": {"-n": "--namespace", "-f": "--filename", "-l": "--selector"},
    "helm": {"-n": "--namespace"},
    "chmod": {"-R": "--recursive"},
    **dict.fromkeys(("prisma", "docker volume", "docker system"), _FORCE_MEANS_YES),
}
_SWITCHES = (_IDLE - {"--timeout"}) | {"--force", "--all", "--recursive"}
# A pattern's `--delete|--remove`, but not its `--mode[ =]x`, which takes a value.
_SWITCH_IN_A_PATTERN = re.compile(r"--[a-z][a-z-]*+(?=[|)]|\\[bS]|$)")
# A rule's other alternatives are other deeds: `volume rm|prune`, `app|env delete`.
_REMOVES = names("rm remove delete del uninstall un")
# To others, such as rsync, a last slash changes what is meant.
_IGNORE_A_SLASH = names("chmod git aws")
_KINDS = {
    "ns": "namespace",
    "deploy": "deployment",
    "sts": "statefulset",
    "ds": "daemonset",
    "svc": "service",
    "pv": "persistentvolume",
    "pvc": "persistentvolumeclaim",
}
_STATEMENT = r"(?i)\s*+(?:(?:drop|truncate|delete|update|alter)\s|flush(?:all|db)\s*+$)"
_KEYWORD_OR_QUOTE = r"""(?ix) '[^']*+' | "[^"]*+" | `[^`]*+` | \b(
    drop|truncate|delete|update|alter|table|database|schema|column|if|exists|from|set|where|cascade
    |flushall|flushdb)\b"""


def plain_statement(text: str, rule: Rule) -> str:
    """With its keywords in lower case and no last `;`. The case of a name may count."""
    if not (rule.id.startswith("database.") and re.match(_STATEMENT, text)):
        return text
    text = text.strip().removesuffix(";").rstrip()
    return re.sub(_KEYWORD_OR_QUOTE, lambda it: it[0].lower() if it[1] else it[0], text)


def essence(words: list[str], rule: Rule) -> tuple[object, ...]:
    """The program, its operands in order, and its options by their long names."""
    count = next((at for at, word in enumerate(words) if "=" not in word), 0)
    program, args = name_of(words[count]), [plain_statement(it, rule) for it in words[count + 1 :]]
    if program == "find":  # Its words act in their order.
        return (words,)
    if program in ("docker-compose", "podman-compose"):
        program, args = program.removesuffix("-compose"), ["compose", *args]
    action = "".join(arguments_of(program, args).operands[:1])
    flags = _flags_of(rule)
    long = _LONG.get(program, {}) | _LONG.get(f"{program} {action}", {}) | flags
    alone = {*_SWITCHES, *flags.values(), *_SWITCH_IN_A_PATTERN.findall(rule.matches or "")}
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
        is_switch = name in alone or program == "git"
        may_take_next = not is_switch and remaining and not remaining[-1].startswith("-")
        # Kept with its option, a word cannot trade places with another's: `--from a --to b`.
        if not value and remaining and (may_take_next or _takes_value(program, action, name)):
            value = remaining.pop()
        options += *switches, (name, value.removeprefix("./"))
    operands = _plain_operands(program, operands, rule)
    if (program, action) == ("git", "push"):
        operands, options = _plain_push(operands, options)
    # The folder is compared by itself.
    idle = _IDLE | {"-C"} if program == "git" and action not in ("switch", "branch") else _IDLE
    meant = (it for it in options if it[0] not in idle or (it[1] and it[0] in _SWITCHES))
    kept = sorted(meant, key=lambda each: each[0])
    return sorted(words[:count]), folder_of(words[count]), program, operands, kept


def _plain_operands(program: str, operands: list[str], rule: Rule) -> list[str]:
    if program in _IGNORE_A_SLASH:
        operands = [each if ":" in each else each.rstrip("/") or each for each in operands]
    operands = [each.removeprefix("./") for each in operands]
    if program == "kubectl" and operands[:1] == ["delete"] and operands[1:]:
        kind, *named = operands[1].split("/") if len(operands) == 2 else operands[1:]
        return ["delete", _KINDS.get(kind, kind).removesuffix("s"), *named]
    verbs = _REMOVES.intersection(" ".join(rule.subcommand).replace("|", " ").split())
    at = next((at for at, word in enumerate(operands) if word in verbs), None)
    return operands if at is None else [*operands[:at], "rm", *operands[at + 1 :]]


def _plain_push(operands: list[str], options: list[Option]) -> tuple[list[str], list[Option]]:
    """`+wip` is `--force wip`, and `wip:wip` is `wip`."""
    refs, force = operands[2:], ("--force", "")
    if refs and all(each.startswith("+") for each in refs):
        refs, options = [each[1:] for each in refs], [force, *(it for it in options if it != force)]
    return [*operands[:2], *(re.sub(r"^(.+):\1$", r"\1", each) for each in refs)], options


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
