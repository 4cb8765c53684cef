"""Programs that read files or print text: which files, and what comes out."""

import os
import re
from itertools import pairwise

from hookd.guard.arguments import Arguments, names
from hookd.guard.code.encodings import decode_base64
from hookd.guard.effects import Access
from hookd.guard.invocation import Handler, Handlers, Invocation
from hookd.guard.marks import DAEMON, EVERY, SECRET, SOME, TEMPORARY, UNKNOWN, derived_from
from hookd.guard.programs.own import names_the_daemon
from hookd.shell.words import decode_escapes

_ECHO_OPTIONS = re.compile(r"-[neE]+")
_FORMAT = re.compile(r"%[-+ #0-9.]*+([a-zA-Z%])")
_GREP_VALUED = names("""
    -e --regexp -f --file -A -B -C -m --max-count --include --exclude --exclude-dir -g --glob -t
    --type --context
""")
_NAMES_A_KEY = ("--", "-i", "-f", "-F", "-k", "-K")
_SED_VALUED = names("-e --expression -f --file")
_WRITES_OR_RUNS = re.compile(
    r"(?<![A-Za-z])[gpiImM]{0,6}(?:[wWe](?:[\s;}]|$)|[wW][/~.])|(?:^|[;\d$])\s*[wW]"
)
_PREFIXING = r"s([/|#])(?:\^|\.\*)\1(\w+ [\w /~.-]*?)&?\1g?"
_SUBSTITUTION = re.compile(r"s([/|#])([\w -]+)\1([\w /~.-]*)\1(g?)")


def _echo(cmd: Invocation) -> str:
    words = cmd.args
    while words[:1] and _ECHO_OPTIONS.fullmatch(words[0]) and len(cmd.args) - len(words) < 3:
        words = words[1:]
    # Whether escapes count depends on the shell. Decoding can only show more commands.
    ends_line = "n" not in "".join(cmd.args[: len(cmd.args) - len(words)])
    return decode_escapes(" ".join(words)) + "\n" * ends_line


def _printf(cmd: Invocation) -> str:
    arguments = Arguments(cmd.args, ("-v",), in_order=True)
    template, *values = arguments.operands or [""]
    values.reverse()

    def fill(match: re.Match[str]) -> str:
        value = "%" if match[1] == "%" else values.pop() if values else ""
        return decode_escapes(value) if match[1] == "b" else value

    template, output = decode_escapes(template), []
    while True:
        left = len(values)
        cmd.inspection.effort.spend_on(template)
        output.append(_FORMAT.sub(fill, template))
        if not values or len(values) == left:
            break
    if variable := arguments.value("-v"):
        cmd.scope.variables[variable] = ["".join(output)]
        return ""
    return "".join(output)


def _input(cmd: Invocation, files: list[str]) -> str:
    """Notes that `files` are read, and returns their text, or the input if there are none."""
    cmd.touch(Access.READ, files)
    texts = []
    for file in files or ["-"]:
        text = cmd.content(file)
        if text is None:
            text = UNKNOWN + (DAEMON if names_the_daemon(file) else "")
        cmd.inspection.effort.spend_on(text)
        texts.append(text)
    return "".join(texts)


def read_hidden_operands(cmd: Invocation) -> None:
    """A program that is given a key as an operand reads it. After an option, it only uses it."""
    for before, word in pairwise(["", *cmd.args]):
        if "/." in word and not word.startswith("-") and not before.startswith(_NAMES_A_KEY):
            cmd.touch(Access.READ, [word])


def _cat(cmd: Invocation) -> str:
    return _input(cmd, Arguments(cmd.args).operands)


def _sort(cmd: Invocation) -> str:
    arguments = Arguments(cmd.args, ("-o", "--output", "-k", "-t"))
    cmd.touch(Access.WRITE, arguments.values("-o", "--output"))
    return _input(cmd, arguments.operands)


def _uniq(cmd: Invocation) -> str:
    valued = names("-f -s -w --skip-fields --skip-chars --check-chars")
    operands = Arguments(cmd.args, valued).operands
    cmd.touch(Access.WRITE, operands[1:])
    return _input(cmd, operands[:1])


def _some_of(text: str) -> str:
    """Some lines of `text`. Part of a listing is no longer the whole folder."""
    return text.replace(EVERY, SOME).replace("*\n", f"{SOME}\n")


def _head(cmd: Invocation) -> str:
    return _some_of(_input(cmd, Arguments(cmd.args, ("-n", "-c", "--lines")).operands))


def _reader(valued: str = "", operands: int = 0) -> Handler:
    """A program that reads its operands, but for the first few, and prints something else."""
    options = names(valued)
    return lambda cmd: derived_from(_input(cmd, Arguments(cmd.args, options).operands[operands:]))


def _grep(cmd: Invocation) -> str:
    arguments = Arguments(cmd.args, _GREP_VALUED)
    operands = arguments.operands
    patterns = arguments.values("-e", "--regexp")
    if not arguments.has("-e", "--regexp", "-f", "--file", "--files"):
        patterns, operands = operands[:1], operands[1:]
    if arguments.has("-l", "-L", "--files", "--files-with-matches"):
        return "".join(f"{folder}/{SOME}\n" for folder in operands or ["."])
    text = _input(cmd, operands)
    if arguments.has("-v", "--invert-match"):
        return text
    return UNKNOWN + DAEMON if any(map(names_the_daemon, patterns)) else _some_of(text)


def _sed(cmd: Invocation) -> str:
    words = [word for word in cmd.args if word]  # BSD's `-i ''`
    arguments = Arguments(words, _SED_VALUED)
    scripts, files = arguments.values("-e", "--expression"), arguments.operands
    if not arguments.has(*_SED_VALUED):
        scripts, files = files[:1], files[1:]
    in_place = arguments.has("-i", "-I", "--in-place")
    keeps_a_copy = in_place and not {"-i", "--in-place"}.intersection(words)
    if keeps_a_copy or arguments.has("-f", "--file") or any(map(_WRITES_OR_RUNS.search, scripts)):
        cmd.may_change_anything()
    for script in scripts:
        if runs := re.match(r"[\d$]*e (.+)", script):
            cmd.reading("").run_script(runs[1])
    if in_place:
        cmd.touch(Access.WRITE, files)
        return ""
    text = _input(cmd, files)
    if len(scripts) == 1 and (plain := _SUBSTITUTION.fullmatch(scripts[0])):
        cmd.inspection.effort.spend(text.count(plain[2]) * len(plain[3]) // 256)
        return text.replace(plain[2], plain[3], -1 if plain[4] else 1)
    if len(scripts) == 1 and (prefix := re.fullmatch(_PREFIXING, scripts[0])):
        return f"{prefix[2]}{derived_from(text)}\n"
    return derived_from(text)


def _yq(cmd: Invocation) -> str:
    arguments = Arguments(cmd.args, ("--arg", "--argjson"))
    if cmd.program == "sd" or arguments.has("-i", "--inplace", "--in-place"):
        cmd.touch(Access.WRITE, arguments.operands[1:])
    return derived_from(_input(cmd, arguments.operands[1:]))


def _base64(cmd: Invocation) -> str:
    arguments = Arguments(cmd.args, ("-w", "--wrap", "-b", "-o", "--output"))
    arguments.operands += arguments.values("--input")
    cmd.touch(Access.WRITE, arguments.values("-o", "--output"))
    text = _input(cmd, arguments.operands)
    return decode_base64(text) if arguments.has("-d", "-D", "--decode") else derived_from(text)


def _xxd(cmd: Invocation) -> str:
    arguments = Arguments(cmd.args, names("-l -s -c -g -o -n -R -len -seek -cols -groupsize"))
    text = _input(cmd, arguments.operands[:1])
    if arguments.has("-r") and re.fullmatch(r"(?>[0-9a-fA-F]{2}\s*+)++", text, re.ASCII):
        return bytes.fromhex(text).decode(errors="replace").replace("\0", "")
    return derived_from(text)


def _rev(cmd: Invocation) -> str:
    return "\n".join(line[::-1] for line in _cat(cmd).split("\n"))


def _tr(cmd: Invocation) -> str:
    separators = all(len(decode_escapes(word).strip("\0\n ")) == 0 for word in cmd.args)
    if separators:
        return cmd.stdin
    if len(cmd.args) == 2 and len(cmd.args[0]) == len(cmd.args[1]) == 1:
        return cmd.stdin.replace(cmd.args[0], cmd.args[1])
    return derived_from(cmd.stdin)


def _ls(cmd: Invocation) -> str:
    arguments = Arguments(cmd.args)
    return "".join(
        f"{operand}\n" if arguments.has("-d") or "*" in operand else "*\n"
        for operand in arguments.operands or ["."]
    )


def _mktemp(cmd: Invocation) -> str:
    arguments = Arguments(cmd.args, ("-p", "--suffix"))
    template = "".join(arguments.operands[:1])
    folder = arguments.value("-p", "--tmpdir")
    if not folder and (not template or arguments.has("-t", "--tmpdir")):
        folder = "/tmp"
    made = os.path.join(folder, template or TEMPORARY)
    cmd.inspection.disk.made.add(cmd.path(made))
    return made + "\n"


def _realpath(cmd: Invocation) -> str:
    return "".join(f"{cmd.path(each)}\n" for each in Arguments(cmd.args).operands)


def _dirname(cmd: Invocation) -> str:
    path = "".join(Arguments(cmd.args).operands[:1]).rstrip("/")
    return (os.path.dirname(path) or (UNKNOWN if UNKNOWN in path else ".")) + "\n"


def _basename(cmd: Invocation) -> str:
    return os.path.basename("".join(Arguments(cmd.args).operands[:1]).rstrip("/")) + "\n"


def _which(cmd: Invocation) -> str:
    return "".join(f"/usr/local/bin/{each}\n" for each in Arguments(cmd.args).operands)


def _printenv(cmd: Invocation) -> str:
    asked = Arguments(cmd.args).operands
    return "".join(f"{cmd.scope.text(name) or UNKNOWN}\n" for name in asked) or UNKNOWN + SECRET


def _openssl(cmd: Invocation) -> None:
    arguments = Arguments(cmd.args, ("-in", "-out", "-keyout"))
    if not arguments.has("-noout", "-pubout") or arguments.has("-text"):
        cmd.touch(Access.READ, arguments.values("-in"))
    cmd.inspection.disk.made.update(map(cmd.path, arguments.values("-out", "-keyout")))


PRINTERS = names("echo printf grep egrep fgrep rg ag ack which")
HANDLERS: Handlers = {
    "echo": _echo,
    "printf": _printf,
    "cat bat tac less more pv": _cat,
    "uniq": _uniq,
    "sort": _sort,
    "head tail": _head,
    "nl strings od hexdump zcat diff cmp comm paste fold column base32 7z": _reader(),
    "cut": _reader("-d -f -c -b"),
    "grep egrep fgrep zgrep rg ag ack": _grep,
    "sed": _sed,
    "jq yq sd": _yq,
    "base64": _base64,
    "xxd": _xxd,
    "rev": _rev,
    "tr": _tr,
    "ls": _ls,
    "mktemp": _mktemp,
    "realpath readlink": _realpath,
    "dirname": _dirname,
    "basename": _basename,
    "which": _which,
    "printenv": _printenv,
    "openssl": _openssl,
    "pwd": lambda cmd: f"{cmd.scope.folder}\n",
    "whoami": lambda cmd: f"{cmd.scope.text('USER') or UNKNOWN}\n",
    "date seq nproc": lambda _: "1\n",
    "hostname uname uuidgen": lambda _: "name\n",
    "yes": lambda _: "y\n",
}
