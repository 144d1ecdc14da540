"""The systems that a release is built for."""

import platform
from dataclasses import dataclass

# Of 2012, and the oldest that Rust supports.
OLDEST_GLIBC = "2.17"


class ReleaseError(Exception):
    """A release cannot be built here."""


@dataclass(frozen=True)
class System:
    family: str
    processor: str
    rust_target: str
    debian_architecture: str | None = None

    @property
    def name(self) -> str:
        return f"{self.family}-{self.processor}"

    @property
    def command_file(self) -> str:
        return "voxherd.exe" if self.family == "windows" else "voxherd"

    def shared_library_file(self, name: str) -> str:
        forms = {"linux": "lib{}.so", "macos": "lib{}.dylib", "windows": "{}.dll"}
        return forms[self.family].format(name)


SYSTEMS = {
    system.name: system
    for system in [
        System("linux", "x86_64", "x86_64-unknown-linux-gnu", "amd64"),
        System("linux", "aarch64", "aarch64-unknown-linux-gnu", "arm64"),
        System("windows", "x86_64", "x86_64-pc-windows-gnu"),
        System("macos", "aarch64", "aarch64-apple-darwin"),
        System("macos", "x86_64", "x86_64-apple-darwin"),
    ]
}


def this_system() -> System:
    family = {"Linux": "linux", "Darwin": "macos"}.get(platform.system())
    processor = platform.machine().replace("arm64", "aarch64")
    if system := SYSTEMS.get(f"{family}-{processor}"):
        return system
    raise ReleaseError(f"a release is built on Linux or macOS, not on {platform.platform()}")


def default_systems() -> list[System]:
    """A Mac builds its own, since only it has Apple's SDK. Linux builds the rest."""
    is_mac = this_system().family == "macos"
    return [system for system in SYSTEMS.values() if (system.family == "macos") == is_mac]
