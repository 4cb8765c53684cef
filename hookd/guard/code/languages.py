"""What the languages spell differently: strings, comments, and the calls that matter."""

import re
from enum import Enum, auto
from functools import cache
from itertools import groupby

from msgspec import Struct


class Language(Enum):
    PYTHON = auto()
    JAVASCRIPT = auto()
    PERL = auto()
    RUBY = auto()
    PHP = auto()
    AWK = auto()
    APPLESCRIPT = auto()


class Action(Enum):
    RUN = auto()
    EVALUATE = auto()
    DELETE_TREE = auto()
    DELETE = auto()
    """Recursive if an argument says so."""
    OPEN = auto()
    """Reads or writes, as its mode says."""
    READ = auto()
    WRITE = auto()
    APPEND = auto()
    COPY = auto()
    MOVE = auto()
    CHMOD = auto()
    CHDIR = auto()
    SQL = auto()
    EMPTY_STORE = auto()
    """Drops or empties a database, a cache or a bucket."""
    DELETE_RECORDS = auto()
    """All of them, unless it is given a filter."""


# Names are matched with what comes before the last dot, where the name alone would be too common.
_CALLS = {
    Language.PYTHON: {
        Action.RUN: """system popen Popen getoutput getstatusoutput check_call check_output
            subprocess.run subprocess.call .run .call execv execvp execl execlp
            pty.spawn pexpect.spawn pexpect.run
            create_subprocess_shell create_subprocess_exec""",
        Action.EVALUATE: ".exec .eval",
        Action.DELETE_TREE: "rmtree remove_tree",
        Action.DELETE: "os.remove .remove unlink",
        Action.OPEN: "open",
        Action.READ: "read_text read_bytes",
        Action.WRITE: "write_text write_bytes os.truncate",
        Action.COPY: "shutil.copy copy2 copyfile",
        Action.MOVE: "shutil.move os.rename os.replace",
        Action.CHMOD: "chmod chown",
        Action.SQL: "execute executescript exec_driver_sql",
        Action.EMPTY_STORE: """flushall flushdb drop_database drop_collection db.drop_all
            metadata.drop_all delete_bucket delete_table delete_db_instance delete_stack
            terminate_instances""",
        Action.DELETE_RECORDS: "drop delete_many",
        Action.CHDIR: "chdir",
    },
    Language.JAVASCRIPT: {
        Action.RUN: "exec execSync execFile execFileSync spawn spawnSync execa execaSync",
        Action.EVALUATE: ".eval",
        Action.DELETE_TREE: """rimraf rimrafSync rimraf.sync removeSync emptyDir emptyDirSync
            Deno.remove fs.remove fse.remove""",
        Action.SQL: "query execute",
        Action.DELETE_RECORDS: "drop deleteMany",
        Action.EMPTY_STORE: "flushall flushAll flushdb flushDb dropDatabase",
        Action.DELETE: "rm rmSync rmdir rmdirSync unlink unlinkSync",
        Action.OPEN: "openSync",
        Action.READ: "readFile readFileSync readTextFile readTextFileSync",
        Action.WRITE: """writeFile writeFileSync writeTextFile writeTextFileSync truncateSync
            createWriteStream Bun.write""",
        Action.APPEND: "appendFile appendFileSync",
        Action.COPY: "copyFile copyFileSync cpSync",
        Action.MOVE: "rename renameSync",
        Action.CHMOD: "chmodSync",
        Action.CHDIR: "chdir",
    },
    Language.PERL: {
        Action.RUN: "system exec",
        Action.DELETE_TREE: "rmtree remove_tree",
        Action.DELETE: "unlink",
        Action.OPEN: "open",
        Action.WRITE: "truncate",
        Action.MOVE: "rename",
        Action.CHDIR: "chdir",
    },
    Language.RUBY: {
        Action.RUN: "system exec spawn popen popen3 capture2 capture2e capture3",
        Action.EVALUATE: ".eval",
        Action.DELETE_TREE: "rm_rf rm_r rmtree remove_dir remove_entry remove_entry_secure",
        Action.DELETE: "File.delete unlink rm rm_f",
        Action.OPEN: "open File.new",
        Action.READ: "File.read IO.read readlines",
        Action.WRITE: "File.write IO.write File.truncate",
        Action.COPY: "FileUtils.cp",
        Action.MOVE: "FileUtils.mv File.rename",
        Action.CHDIR: "chdir",
    },
    # Lua and R are near enough to share PHP's.
    Language.PHP: {
        Action.RUN: "system system2 exec shell_exec passthru popen proc_open os.execute",
        Action.DELETE: "unlink os.remove file.remove",
        Action.OPEN: "fopen io.open",
        Action.READ: "file_get_contents readfile",
        Action.WRITE: "file_put_contents",
    },
    Language.AWK: {Action.RUN: "system"},
    Language.APPLESCRIPT: {Action.RUN: "script"},
}
_QUOTED = r"""'(?>[^'\\\n]++|\\.)*+'?|"(?>[^"\\\n]++|\\.)*+"?"""
_MULTILINE = r"""'(?>[^'\\]++|\\.)*+'?|"(?>[^"\\]++|\\.)*+"?"""
_BACKQUOTED = r"`(?>[^`\\]++|\\.)*+`?"
_TRIPLE = r"""'''(?>[^'\\]++|\\.|'(?!''))*+(?:''')?|\"\"\"(?>[^"\\]++|\\.|"(?!""))*+(?:\"\"\")?"""
_DELIMITED = r"(?:\([^)]*+\)?|\{[^}]*+\}?|\[[^\]]*+\]?|/[^/]*+/?|![^!]*+!?)"
_PERL_SUBSTITUTION = "|".join(
    rf"\bs(?<![$@%]s){mark}(?:(?>[^{mark}\\]++|\\.)*+{mark}?){{2}}" for mark in ("/", r"\|", "#")
)
_PERL_PATTERN = (
    r"\bs(?<![$@%]s)(?:\{[^}]*+\}?){2}|/(?:(?<=if /)|(?<=unless /)|(?<=~ /))(?>[^/\\]++|\\.)*+/?"
)
_STRINGS = {
    Language.PYTHON: f"{_TRIPLE}|{_QUOTED}",
    Language.JAVASCRIPT: f"{_QUOTED}|{_BACKQUOTED}",
    Language.PERL: rf"{_MULTILINE}|{_BACKQUOTED}|\bq[qxw]?{_DELIMITED}|{_PERL_SUBSTITUTION}"
    f"|{_PERL_PATTERN}",
    Language.RUBY: f"{_MULTILINE}|{_BACKQUOTED}|%[xqQw]{_DELIMITED}",
    Language.PHP: f"{_MULTILINE}|{_BACKQUOTED}",
}
# Syntax that runs a command or writes a file without a call.
_SHELL_SIGNS = {
    Language.JAVASCRIPT: ("$`",),
    Language.PERL: ("`", "qx"),
    Language.RUBY: ("`", "%x"),
    Language.PHP: ("`",),
    Language.AWK: ("|", ">"),
}
_SLASH_COMMENT = r"//[^\n]*+|/\*(?>[^*]++|\*(?!/))*+"
_HASH_COMMENT = r"#(?<![$\\]#)[^\n]*+"


class Grammar(Struct):
    calls: dict[str, Action]
    """A key with a leading dot is a function that is not called on anything."""
    triggers: tuple[str, ...]
    """Code that holds none of these words needs no scan."""
    literals: re.Pattern[str]
    """Comments and strings."""
    call_names: re.Pattern[str]
    tokens: re.Pattern[str]


@cache
def grammar(language: Language) -> Grammar:
    calls = {name: action for action, text in _CALLS[language].items() for name in text.split()}
    last_names = sorted({name.rpartition(".")[2] for name in calls})
    string = _STRINGS.get(language, _QUOTED)
    comment = _SLASH_COMMENT if language is Language.JAVASCRIPT else _HASH_COMMENT
    bracket = r"[ \t]*+\(" if language in (Language.PYTHON, Language.JAVASCRIPT) else r"\b"
    tokens = (
        rf"[ \t]*+(?:(?P<prefix>[rbfRBF]{{0,2}})(?P<string>{string})"
        r"|(?P<name>[$@]?\w++)|(?P<sign>::|=>|.))"
    )
    return Grammar(
        calls,
        (*last_names, *_SHELL_SIGNS.get(language, ())),
        re.compile(f"{comment}|{string}", re.DOTALL),
        # With no \b in front, the search can skip to the names' first letters.
        re.compile(f"(?:{_any_of(last_names)})(?={bracket})"),
        re.compile(tokens, re.DOTALL),
    )


def _any_of(sorted_names: list[str]) -> str:
    """A pattern with one branch per first letter, which is twice as fast as one per name."""
    groups = groupby(sorted_names, key=lambda name: name[0])
    return "|".join(f"{first}(?:{'|'.join(name[1:] for name in names)})" for first, names in groups)
