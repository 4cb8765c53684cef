"""Puts `hookd-shim` into the wheel: compiled if there is a C compiler, else in Python."""

import os
import platform
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCE = Path(__file__).with_name("shim.c")
# Starting is most of what the shim costs: it is quickest with no C library, then with no loader.
BARE = [
    *("-static", "-nostdlib", "-ffreestanding", "-fno-stack-protector", "-U_FORTIFY_SOURCE"),
    *("-fno-lto", str(SOURCE.with_name("bare.c"))),
]
OLDEST_MACOS = 11


def target(system: str, processor: str) -> tuple[str, list[list[str]]]:
    """The wheel's platform tag, and the compiler options that make it true, the best first."""
    if system == "darwin":
        # Python's own platform may be universal2, or a version like 15.4, which no tag may name.
        options = ["-arch", processor, f"-mmacosx-version-min={OLDEST_MACOS}.0"]
        return f"macosx_{OLDEST_MACOS}_0_{processor}", [options]
    tag = sysconfig.get_platform().replace("-", "_").replace(".", "_")
    return tag, [BARE, ["-static"], []] if system == "linux" else [[]]


def compile_shim(output: Path, attempts: list[list[str]]) -> bool:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    for options in attempts:
        command = [*compiler, "-std=c11", "-O2", "-s", *options, "-o", str(output), str(SOURCE)]
        try:
            subprocess.run(command, check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            continue
        return True
    return False


class ShimHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        shim = Path(self._scratch.name, "hookd-shim")
        tag, attempts = target(sys.platform, platform.machine())
        if compile_shim(shim, attempts):
            build_data["shared_scripts"][str(shim)] = shim.name
            # The binary ties the wheel to a platform, but not to one Python.
            build_data.update(pure_python=False, tag=f"py3-none-{tag}")
        else:
            self.app.display_warning("hookd: no working C compiler; using the slower Python shim")
            self.metadata.core.scripts["hookd-shim"] = "hookd.relay:main"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
