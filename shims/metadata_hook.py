"""Makes RE2 a dependency only in a release that has a wheel for this machine.

Installers take the newest release even if they must compile it, which needs Abseil and fails. No
environment marker tells musl from glibc, so the choice is made here.
"""

from collections.abc import Iterable
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.tags import Tag, sys_tags

# The release, and the last Python 3, first macOS and first glibc 2 that it has wheels for. The one
# that fits most machines comes first, since a wheel or an sdist of hookd keeps the choice.
RE2_RELEASES = (
    ("1.1.20251105", 14, 13, 27),
    ("1.1.20261208", 15, 15, 27),
    ("1.1", 12, 11, 17),
)


def re2_requirements(supported: Iterable[Tag]) -> list[str]:
    ours = {(tag.abi, tag.platform) for tag in supported}
    for release, python, macos, glibc in RE2_RELEASES:
        platforms = [f"macosx_{macos}_0_{processor}" for processor in ("arm64", "x86_64")]
        platforms += [f"manylinux_2_{glibc}_{processor}" for processor in ("aarch64", "x86_64")]
        abis = [f"cp3{minor}" for minor in range(11, python + 1)]
        if any((abi, platform) in ours for abi in abis for platform in platforms):
            return [f"google-re2>=1.1,<={release}"]
    return []


class DependenciesHook(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        metadata["dependencies"] = [*self.config["dependencies"], *re2_requirements(sys_tags())]
