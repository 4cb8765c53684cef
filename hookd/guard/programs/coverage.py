"""The programs of which the guard knows every effect. Any other may change anything."""

import re

from hookd.guard.arguments import names
from hookd.guard.invocation import Invocation
from hookd.guard.marks import UNKNOWN

_CHANGE_NO_FILE = names("""
    : [ test true false exit return break continue wait sleep cd pushd popd export local declare
    typeset readonly unset set shift read echo printf cat tac head tail nl wc cut tr rev paste fold
    column comm diff cmp od hexdump strings grep egrep fgrep rg jq ls stat file du df pwd realpath
    readlink dirname basename which type whoami id uname date seq nproc printenv ps pgrep md5sum
    sha1sum sha256sum shasum
""")
# Their handlers report each change, or else say that they cannot.
_FOLLOWED = names("""
    rm unlink rmdir mkdir cp mv ln touch tee truncate chmod chown chgrp sort uniq sed awk find git
    env nice timeout command builtin xargs sh bash zsh dash
""")
# Options with which they write more, or start a program.
_GOES_FURTHER = {
    "rg": r"--pre\b|--hostname-bin",
    "rmdir": r"-\w*p|--p",
    "sort": r"--o(?!utput\b)|--co",
    "file": r"-\w*C|--comp",
    "git": r"--directory|--unsafe-paths|-O|--open|--ext-diff",
}
_LOADS_CODE = names("PATH BASH_ENV ENV LD_PRELOAD DYLD_INSERT_LIBRARIES GIT_EXTERNAL_DIFF")
_INSTALLED = re.compile(r"(?:(?:/usr(?:/local)?|/opt/homebrew)?/bin/)?[^/]+")


def is_accounted_for(cmd: Invocation, spelling: str) -> bool:
    if "/" in spelling and not _INSTALLED.fullmatch(spelling):
        return False  # A project's `./test` is not the shell's.
    options = _GOES_FURTHER.get(cmd.program)
    if options and any(re.match(options, word) for word in cmd.args if word.startswith("-")):
        return False
    if not _LOADS_CODE.isdisjoint(cmd.scope.variables):
        return False
    # An unknown word could be any option, such as sed's `-i`.
    is_followed = cmd.program in _FOLLOWED and UNKNOWN not in "".join(cmd.args)
    return is_followed or cmd.program in _CHANGE_NO_FILE
