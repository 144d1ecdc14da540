"""The release under test: the one in $VOXHERD_RELEASE, or one packed from the tests' own build."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import archive
import debian
from compiling import Build, metadata
from systems import this_system

SYSTEM = this_system()


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    if given := os.environ.get("VOXHERD_RELEASE"):
        return Path(given).resolve()
    # What `cargo test --workspace` has built. Compiling a release would take much longer.
    debug = Path(metadata()["target_directory"]) / "debug"
    build = Build(SYSTEM, debug / "voxherd-under-test", debug / "deps")
    tree = archive.assemble(build, build.command, tmp_path_factory.mktemp("tree"))
    # Compressing their debugging symbols would take minutes.
    binaries = [tree / "voxherd", *tree.rglob("libvoxherd_*")]
    subprocess.run(["strip", "-S", *binaries], check=True)
    folder = tmp_path_factory.mktemp("release")
    archive.pack(tree, SYSTEM, folder)
    if SYSTEM.debian_architecture:
        debian.pack(tree, SYSTEM, folder)
    return folder


@pytest.fixture(scope="session")
def unpacked(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked here")
    [file] = release.glob(f"voxherd-*-{SYSTEM.name}.tar.gz")
    shutil.unpack_archive(file, folder)
    [tree] = folder.iterdir()
    return tree


@pytest.fixture(scope="session")
def usr(release, tmp_path_factory):
    if not SYSTEM.debian_architecture:
        pytest.skip("this system has no Debian package")
    folder = tmp_path_factory.mktemp("package")
    [file] = release.glob(f"voxherd_*_{SYSTEM.debian_architecture}.deb")
    subprocess.run(["dpkg-deb", "--extract", file, folder], check=True)
    return folder / "usr"
