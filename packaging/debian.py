"""Makes a Debian package from the folder of an archive."""

import gzip
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from compiling import version
from systems import OLDEST_GLIBC, System

CONTROL = """\
Package: voxherd
Version: {version}
Architecture: {architecture}
Maintainer: The voxherd developers
Installed-Size: {kibibytes}
Depends: libc6 (>= {glibc})
Section: utils
Priority: optional
Description: bulk editor for Luanti and Minecraft worlds
 voxherd replaces blocks, deletes unused land, and moves worlds from Minecraft
 to Luanti. An edit either finishes or changes nothing, and can be undone.
 .
 The package also has the Luanti mod and the C library.
"""
LICENCES = ["LICENSE-MIT", "LICENSE-APACHE", "LICENSE-OTHERS"]


def places(system: System) -> dict[str, str]:
    """Where parts of the archive go, under /usr. The rest is documentation."""
    return {
        "voxherd": "bin/voxherd",
        "man": "share/man",
        "tools/capi/include": "include",
        "tools/capi/lib": f"lib/{system.processor}-linux-gnu",
        "tools/luanti": "lib/voxherd/luanti",
        "completions/voxherd.bash": "share/bash-completion/completions/voxherd",
        "completions/_voxherd": "share/zsh/vendor-completions/_voxherd",
        "completions/voxherd.fish": "share/fish/vendor_completions.d/voxherd.fish",
    }


def pack(tree: Path, system: System, folder: Path) -> Path:
    package = folder / f"voxherd_{version()}_{system.debian_architecture}.deb"
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        fill(root / "usr", tree, system)
        size = sum(file.stat().st_size for file in root.rglob("*"))
        control = CONTROL.format(
            version=version(),
            architecture=system.debian_architecture,
            kibibytes=size // 1024,
            glibc=OLDEST_GLIBC,
        )
        (root / "DEBIAN").mkdir()
        (root / "DEBIAN/control").write_text(control, encoding="utf-8")
        subprocess.run(["chmod", "-R", "u=rwX,go=rX", root], check=True)
        # Older releases of Debian cannot unpack zstd, which Ubuntu's dpkg would choose.
        build = ["dpkg-deb", "--root-owner-group", "-Zxz", "--build", str(root), str(package)]
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    return package


def fill(usr: Path, tree: Path, system: System) -> None:
    docs = usr / "share/doc/voxherd"
    shutil.copytree(tree, docs)
    for part, place in places(system).items():
        # This also removes the folders that it leaves empty.
        os.renames(docs / part, usr / place)
    (docs / "completions/voxherd.ps1").unlink()
    (docs / "completions").rmdir()
    for library in usr.rglob("*.so"):
        library.chmod(0o644)
    for page in list(usr.glob("share/man/man1/*.1")):
        page.with_suffix(".1.gz").write_bytes(gzip.compress(page.read_bytes(), mtime=0))
        page.unlink()
    with (docs / "copyright").open("wb") as all_licences:
        for name in LICENCES:
            all_licences.write((docs / name).read_bytes() + b"\n")
