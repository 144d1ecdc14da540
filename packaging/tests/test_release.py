"""Uses a release as someone would who has nothing else."""

import gzip
import json
import os
import re
import subprocess

import pytest

from systems import OLDEST_GLIBC, this_system

SYSTEM = this_system()
MOD_LIBRARY = SYSTEM.shared_library_file("voxherd_luanti")


def run(*words, **options):
    return subprocess.check_output(words, encoding="utf-8", **options)


def edit_and_undo(command, folder):
    def voxherd(*words):
        return json.loads(run(command, *words, "--json", cwd=folder))

    voxherd("demo", ".")
    before = voxherd("count", "world")["nodes"]
    edit = voxherd("apply", "world", "seasons.toml", "--set", "season=spring", "--in-place")
    assert edit["cells_changed"] > 0
    assert voxherd("count", "world")["nodes"] != before
    voxherd("undo", "world", "--in-place")
    assert voxherd("count", "world")["nodes"] == before


def install_mod(installer, world):
    (world / "world.mt").write_text("gameid = minetest\n")
    # With no cargo on the path, the installer cannot build a library of its own.
    run(installer, "--shepherd", world, env={"PATH": "/usr/bin:/bin"})
    mod = world / "worldmods/voxherd"
    shipped = installer.parent / "voxherd" / MOD_LIBRARY
    assert (mod / MOD_LIBRARY).read_bytes() == shipped.read_bytes()
    assert "voxherd_open" in (mod / "voxherd.h").read_text()
    assert (world / "worldmods/mapchunk_shepherd/init.lua").is_file()


def test_the_archive_edits_and_undoes(unpacked, tmp_path):
    edit_and_undo(unpacked / "voxherd", tmp_path)


def test_the_package_edits_and_undoes(usr, tmp_path):
    edit_and_undo(usr / "bin/voxherd", tmp_path)


def test_the_archive_installs_the_mod(unpacked, tmp_path):
    install_mod(unpacked / "tools/luanti/install", tmp_path)


def test_the_package_installs_the_mod(usr, tmp_path):
    install_mod(usr / "lib/voxherd/luanti/install", tmp_path)


@pytest.mark.parametrize("linking", ["static", "shared"])
def test_the_c_example_builds_and_runs(unpacked, tmp_path, linking):
    capi = unpacked / "tools/capi"
    folder = capi / "lib"
    library = {
        "static": [folder / "libvoxherd_capi.a", "-lpthread", "-ldl", "-lm"],
        "shared": [f"-L{folder}", "-lvoxherd_capi", f"-Wl,-rpath,{folder}"],
    }
    source = [capi / "examples/server.c", f"-I{capi / 'include'}"]
    run("cc", *source, *library[linking], "-o", tmp_path / "server")
    assert run(tmp_path / "server")


def test_the_help_is_there_in_each_form(unpacked, usr):
    for script in ["voxherd.bash", "_voxherd", "voxherd.fish", "voxherd.ps1"]:
        assert "in-place" in (unpacked / "completions" / script).read_text()
    page = (unpacked / "man/man1/voxherd-undo.1").read_bytes()
    assert b"forget" in page
    assert gzip.decompress((usr / "share/man/man1/voxherd-undo.1.gz").read_bytes()) == page


def test_no_link_of_the_manual_leads_out_of_the_archive(unpacked):
    assert not [file for file in unpacked.rglob("*") if file.is_symlink()]
    pages = list(unpacked.rglob("*.md"))
    assert unpacked / "docs/guide.md" in pages
    for page in pages:
        for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), f"{page.name} links to {link}"


def test_other_peoples_licences_are_passed_on(unpacked):
    notices = (unpacked / "LICENSE-OTHERS").read_text(encoding="utf-8")
    assert "  rusqlite " in notices
    assert "Zstandard" in notices
    assert "  proptest " not in notices
    assert "GNU GENERAL PUBLIC LICENSE" not in notices


@pytest.mark.skipif("VOXHERD_RELEASE" not in os.environ, reason="needs a real release")
@pytest.mark.skipif(SYSTEM.family != "linux", reason="only Linux has glibc")
def test_no_recent_c_library_is_needed(unpacked):
    def number(version):
        return [int(part) for part in version.split(".")]

    for file in [unpacked / "voxherd", *unpacked.rglob("*.so")]:
        needed = re.findall(r"GLIBC_([\d.]+)", run("readelf", "--version-info", file))
        assert max(map(number, needed)) <= number(OLDEST_GLIBC), file
