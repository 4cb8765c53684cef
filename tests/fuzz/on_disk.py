"""Fuzzing a reader of files. An input is a byte that picks it, a line of arguments, and a file."""

import os
import tempfile
from pathlib import Path

from hookd.config.security import SecuritySettings
from hookd.guard import Guard
from hookd.paths import Paths
from tests.fuzz.engine import check, fuzz
from tests.harness.guard import judge
from tests.harness.undo import fill


def fuzz_files(name, readers, seeds, beside):
    """`readers` has a command by file name. A seed is such a name, arguments and a text."""
    files = list(readers)
    with tempfile.TemporaryDirectory() as home:
        project = Path(home, "shop")
        fill(project, beside)
        guard = Guard(SecuritySettings(protect=("db/",)), Paths({"HOME": home}))

        def attempt(data):
            choice, (words, _, text) = sum(data[:1]), data[1:].partition(b"\n")
            path = project / files[choice % 128 % len(files)]
            path.write_bytes(text)
            if choice >= 128:  # An old script is excused more.
                os.utime(path, (0, 0))
            command = f"{readers[path.name]} {words.decode(errors='surrogateescape')}"
            try:
                check(judge(guard, command, str(project)))
            finally:
                path.unlink()

        inputs = (
            bytes([files.index(file) + age]) + f"{words}\n{text}".encode()
            for file, words, text in seeds
            for age in (0, 128)
        )
        fuzz(name, attempt, inputs)
