"""A scratch project: what an agent and a user do to it, and what an undo must make of that.

A text file's first line is the agent's and its last lines are the user's, so their edits merge.
"""

import itertools
import os
import shutil
import stat

from tests.harness.home import write
from tests.harness.undo import tree

_MIDDLE = b"one\ntwo\nthree\nfour\n"
_USERS = b"the user wrote "
_MODES = 0o644, 0o600, 0o755, 0o640
_CROWDED = 25


class Project:
    def __init__(self, root, chance):
        self.root, self._chance, self._numbers = root, chance, itertools.count()
        (root / ".git").mkdir(parents=True)
        (root / "mine").mkdir()
        for _ in range(6):
            self._write_text(self._new("text"))

    def tree(self):
        return tree(self.root)

    def next_call(self, written):
        """A command or else a file tool's path, and a function that does what the call would."""
        if self._chance.random() < 0.3:
            name = self._chance.choice([self._new("text"), *sorted(self._named("text") - written)])
            return None, name, lambda: self._write_text(name)
        if self._chance.random() < 0.3:
            return f"./tidy.sh {next(self._numbers)}", None, self._run_script
        command, act = self._command()
        return f"{command} # {next(self._numbers)}", None, act

    def edit_as_user(self, *, shared):
        """`shared` allows an edit to a file that the agent works on."""
        own = self.root / "mine" / f"notes-{self._chance.randrange(3)}"
        texts = sorted(self._named("text")) if shared else []
        path = self._chance.choice([own, *(self.root / name for name in texts[-3:])])
        with open(path, "ab") as file:
            file.write(_USERS + b"%d\n" % next(self._numbers))

    def _run_script(self):
        for _ in range(self._chance.randint(2, 4)):
            self._command()[1]()

    def _command(self):
        chance, at = self._chance, self.root.joinpath
        files = sorted(self._named("text") | self._named("blob"))
        text, blob, link, folder = map(self._new, ("text", "blob", "link", "folder"))
        choices = [
            (f"echo new > {text}", lambda: self._write_text(text)),
            (f"head -c 9999 /dev/urandom > {blob}", lambda: self._write_blob(blob)),
            (f"ln -s elsewhere {link}", lambda: at(link).symlink_to("elsewhere")),
            (f"mkdir -p {folder}/empty; touch {folder}/blob", lambda: self._make_folder(folder)),
        ] * (len(os.listdir(self.root)) < _CROWDED or not files)
        if files:
            name = chance.choice(files)
            kind = name.split("-")[0]
            change = self._write_text if kind == "text" else self._write_blob
            moved = self._new(kind)
            mode = chance.choice([m for m in _MODES if m != stat.S_IMODE(at(name).stat().st_mode)])
            choices += [
                *[(f"sed -i 1s/old/new/ {name}", lambda: change(name))] * 3,
                (f"mv {name} {moved}", lambda: at(name).rename(at(moved))),
                (f"chmod {mode:o} {name}", lambda: at(name).chmod(mode)),
                (f"rm {name}", at(name).unlink),
            ]
        for each in sorted(self._named("link"))[:1]:
            choices.append((f"rm {each}", at(each).unlink))
        for each in sorted(self._named("folder"))[:1]:
            choices.append((f"rm -r {each}", lambda each=each: shutil.rmtree(at(each))))
        return chance.choice(choices)

    def _new(self, kind):
        return f"{kind}-{next(self._numbers):05}"

    def _named(self, kind):
        return {name for name in os.listdir(self.root) if name.startswith(kind)}

    def _write_text(self, name):
        path = self.root / name
        rest = path.read_bytes().partition(b"\n")[2] if path.exists() else _MIDDLE
        path.write_bytes(b"version %d\n" % next(self._numbers) + rest)

    def _write_blob(self, name):
        write(self.root / name, b"\0" + self._chance.randbytes(self._chance.randrange(10_000)))

    def _make_folder(self, name):
        (self.root / name / "empty").mkdir(parents=True)
        self._write_blob(f"{name}/blob")


def differing(first, second):
    return sorted(name for name in first | second if first.get(name) != second.get(name))


def undone(before, after, now):
    """The tree once the change from `before` to `after` is taken back, and the paths left alone."""
    result, left = dict(now), set()
    for name in differing(before, after):
        old, new, found = before.get(name), after.get(name), now.get(name)
        if found in (old, new):
            result[name] = old
        elif old and new and found and (merged := _merged(old, new, found)):
            result[name] = merged
        else:
            left.add(name)
    return {name: state for name, state in result.items() if state}, left


def users_lines(files):
    contents = (content for _, content in files.values() if isinstance(content, bytes))
    return {line for each in contents for line in each.split(b"\n") if line.startswith(_USERS)}


def _merged(old, new, found):
    mode = old[0] if found[0] == new[0] else found[0]
    if old[1] == new[1]:
        return mode, found[1]
    if found[1] == new[1]:
        return mode, old[1]
    (first, _, _), (second, _, _), (head, _, rest) = (
        content.partition(b"\n") for _, content in (old, new, found)
    )
    return (mode, first + b"\n" + rest) if head in (first, second) else None
