"""Compiles the command and the two libraries for one system."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from systems import OLDEST_GLIBC, System

ROOT = Path(__file__).resolve().parents[1]
SHIPPED_CRATES = ["voxherd-cli", "voxherd-luanti", "voxherd-capi"]


@dataclass(frozen=True)
class Build:
    system: System
    command: Path
    library_folder: Path


def cargo_output(*words: str) -> str:
    return subprocess.check_output(["cargo", *words, "--locked"], cwd=ROOT, encoding="utf-8")


@cache
def metadata() -> Any:
    return json.loads(cargo_output("metadata", "--format-version=1"))


def version() -> str:
    return str(next(it["version"] for it in metadata()["packages"] if it["name"] == "voxherd"))


def compile_for(system: System) -> Build:
    target_folder = Path(metadata()["target_directory"])
    cargo_home = os.environ.get("CARGO_HOME", Path.home() / ".cargo")
    environment = {
        **os.environ,
        "CARGO_PROFILE_RELEASE_STRIP": "symbols",
        # In place of the builder's own flags, which may ask for a newer processor than users have.
        "CARGO_ENCODED_RUSTFLAGS": f"--remap-path-prefix={cargo_home}=cargo",
    }
    if system.family == "macos":
        cargo = ["cargo", "build"]
    else:
        tools = install_zig(target_folder / "release-tools")
        environment["PATH"] = f"{tools}{os.pathsep}{environment['PATH']}"
        cargo = ["cargo", "zigbuild"]
    glibc = f".{OLDEST_GLIBC}" if system.family == "linux" else ""
    cargo += ["--release", "--locked", f"--target={system.rust_target}{glibc}"]
    cargo += [f"--package={crate}" for crate in SHIPPED_CRATES]
    subprocess.run(cargo, cwd=ROOT, env=environment, check=True)
    folder = target_folder / system.rust_target / "release"
    return Build(system, folder / system.command_file, folder)


@cache
def install_zig(folder: Path) -> Path:
    """Zig compiles our C dependencies for any system, and links against an old C library."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    requirements = ROOT / "packaging/requirements.txt"
    subprocess.run([folder / "bin/pip", "install", "--quiet", "-r", requirements], check=True)
    return folder / "bin"
