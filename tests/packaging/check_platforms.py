"""What an install would do on a Mac and on other Linuxes. `make test-packages` runs it."""

import os
import struct
import sys
import tomllib

import pytest
from packaging import tags
from packaging.requirements import Requirement

from shims import build_hook
from shims.metadata_hook import re2_requirements
from tests.harness.home import REPOSITORY
from tests.packaging.programs import run

MACS = {"arm64": ("aarch64", 0x0100000C), "x86_64": ("x86_64", 0x01000007)}
"""By processor: its name in a target triple, and its number in a Mach-O header."""
LC_BUILD_VERSION = 0x32


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "uv", "ziglang")
    return folder / "bin"


def machines():
    """uv's name for each, its macOS, its wheels' platforms, and the last Python with an RE2."""
    for processor, (name, _) in MACS.items():
        for macos, python in ((12, 12), (13, 14), (14, 14), (15, 15)):
            platforms = list(tags.mac_platforms((macos, 0), processor))
            yield pytest.param(
                f"{name}-apple-darwin", macos, platforms, python, id=f"macos{macos}-{name}"
            )
        for glibc, python in ((17, 12), (28, 15)):
            platforms = [f"manylinux_2_{minor}_{name}" for minor in range(17, glibc + 1)]
            yield pytest.param(
                f"{name}-manylinux_2_{glibc}", 0, platforms, python, id=f"glibc{glibc}-{name}"
            )
        platforms = [f"musllinux_1_{minor}_{name}" for minor in (1, 2)]
        yield pytest.param(f"{name}-unknown-linux-musl", 0, platforms, 0, id=f"musl-{name}")


@pytest.mark.parametrize(("target", "macos", "platforms", "last_with_re2"), list(machines()))
def test_the_newest_release_of_every_dependency_has_a_wheel(
    tools, target, macos, platforms, last_with_re2
):
    """pip takes the newest, wheel or not. So ruling out source must not change what is chosen."""
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
    others = project["tool"]["hatch"]["metadata"]["hooks"]["custom"]["dependencies"]
    env = os.environ | ({"MACOSX_DEPLOYMENT_TARGET": f"{macos}.0"} if macos else {})

    def resolve(requirements, *options):
        command = tools / "uv", "pip", "compile", "-", "--no-header", "--no-annotate"
        return run(*command, *options, input="\n".join(requirements), env=env).split()

    for minor in range(11, 16):
        re2 = re2_requirements(tags.cpython_tags((3, minor), [f"cp3{minor}"], platforms))
        assert bool(re2) == (minor <= last_with_re2)
        python = "--python", sys.executable, f"--python-version=3.{minor}"
        chosen = resolve(
            others + re2, *python, f"--python-platform={target}", "--only-binary=:all:"
        )
        assert set(chosen) <= set(resolve(others + re2, *python, "--universal"))
        assert {Requirement(each).name for each in re2} <= {Requirement(c).name for c in chosen}


@pytest.mark.parametrize("processor", MACS)
def test_the_shim_compiles_for_the_mac_that_its_wheel_names(
    tools, tmp_path, monkeypatch, processor
):
    name, number = MACS[processor]
    tag, attempts = build_hook.target("darwin", processor)
    zig = f"{tools / 'python'} -m ziglang cc -target {name}-macos.{build_hook.OLDEST_MACOS}.0"
    monkeypatch.setenv("CC", f"{zig} -Wall -Wextra -Werror -Wno-unused-command-line-argument")
    monkeypatch.setenv("ZIG_GLOBAL_CACHE_DIR", str(tools.parent / "cache"))
    assert build_hook.compile_shim(tmp_path / "shim", attempts)

    binary, at = (tmp_path / "shim").read_bytes(), 32
    assert struct.unpack_from("<2I", binary) == (0xFEEDFACF, number)
    while (command := struct.unpack_from("<4I", binary, at))[0] != LC_BUILD_VERSION:
        at += command[1]
    assert tag == f"macosx_{command[3] >> 16}_{command[3] >> 8 & 0xFF}_{processor}"
    assert tag in tags.mac_platforms((13, 0), processor)
