"""Puts together what a user unpacks."""

import shutil
import subprocess
from pathlib import Path

from compiling import ROOT, Build, version
from notices import notices
from systems import System

COMPLETIONS = {
    "bash": "voxherd.bash",
    "zsh": "_voxherd",
    "fish": "voxherd.fish",
    "powershell": "voxherd.ps1",
}
# Each keeps its place in the source code, so the manual's paths and links hold in both.
SOURCES = [
    "README.md",
    "LICENSE-APACHE",
    "LICENSE-MIT",
    "docs",
    "core/examples",
    "tools/capi/examples",
    "tools/capi/include",
    "tools/games/minecraft",
    "tools/games/minetest_game",
    "tools/games/voxelibre",
    "tools/luanti/install",
    "tools/luanti/mapchunk_shepherd",
    "tools/luanti/voxherd",
    "tools/valence/rules.toml",
]


def assemble(build: Build, native_command: Path, parent: Path) -> Path:
    """Makes the archive's folder in `parent`. `native_command` is a voxherd that runs here."""
    system = build.system
    tree = parent / f"voxherd-{version()}-{system.name}"
    copy(build.command, tree / system.command_file)
    for source in SOURCES:
        copy(ROOT / source, tree / source)
    mod_library = system.shared_library_file("voxherd_luanti")
    copy(build.library_folder / mod_library, tree / "tools/luanti/voxherd" / mod_library)
    for library in [system.shared_library_file("voxherd_capi"), "libvoxherd_capi.a"]:
        copy(build.library_folder / library, tree / "tools/capi/lib" / library)

    (tree / "completions").mkdir()
    for shell, name in COMPLETIONS.items():
        script = subprocess.check_output([native_command, "completions", shell])
        (tree / "completions" / name).write_bytes(script)
    subprocess.run([native_command, "man", "--quiet", tree / "man/man1"], check=True)
    (tree / "LICENSE-OTHERS").write_text(notices(system), encoding="utf-8")
    return tree


def copy(source: Path, place: Path) -> None:
    """A symbolic link is copied as the file that it names."""
    place.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, place)
    else:
        shutil.copy(source, place)


def pack(tree: Path, system: System, folder: Path) -> Path:
    kind = "zip" if system.family == "windows" else "gztar"
    name = str(folder.resolve() / tree.name)
    return Path(shutil.make_archive(name, kind, tree.parent, tree.name, owner="root", group="root"))
