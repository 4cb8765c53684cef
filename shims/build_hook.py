"""Puts `hookd-shim` into the wheel: compiled if there is a C compiler, else in Python."""

import os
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


def compile_shim(output: Path) -> bool:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    for linking in (BARE, ["-static"], []) if sys.platform == "linux" else ([],):
        command = [*compiler, "-std=c11", "-O2", "-s", *linking, "-o", str(output), str(SOURCE)]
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
        if compile_shim(shim):
            platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
            build_data["shared_scripts"][str(shim)] = shim.name
            # The binary ties the wheel to a platform, but not to one Python.
            build_data.update(pure_python=False, tag=f"py3-none-{platform}")
        else:
            self.app.display_warning("hookd: no working C compiler; using the slower Python shim")
            self.metadata.core.scripts["hookd-shim"] = "hookd.relay:main"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
