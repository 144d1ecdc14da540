"""The licences of the crates that are linked into a release, which ask to be passed on."""

import re
from collections import defaultdict
from pathlib import Path

from compiling import SHIPPED_CRATES, cargo_output, metadata
from systems import System

LICENCE_FILE = re.compile("(licen[cs]e|copying|notice|unlicense)", re.IGNORECASE)
INTRODUCTION = """\
voxherd contains Rust's standard library (MIT OR Apache-2.0), SQLite (public domain), and the
crates below. The texts of their licences follow the list.
"""


def notices(system: System) -> str:
    tree = ["tree", "--edges=normal,no-proc-macro", "--prefix=none"]
    tree += [f"--target={system.rust_target}", *(f"--package={it}" for it in SHIPPED_CRATES)]
    linked = {tuple(line.split()[:2]) for line in cargo_output(*tree).splitlines()}
    listing = [INTRODUCTION]
    crates_by_text: dict[str, list[str]] = defaultdict(list)
    for crate in metadata()["packages"]:
        is_ours = crate["source"] is None
        if is_ours or (crate["name"], f"v{crate['version']}") not in linked:
            continue
        listing.append(f"  {crate['name']} {crate['version']}: {crate['license']}")
        for file in licence_files(Path(crate["manifest_path"]).parent):
            crates_by_text[file.read_text(encoding="utf-8").strip()].append(crate["name"])
    texts = [f"\n==== {', '.join(crates)}\n\n{text}" for text, crates in crates_by_text.items()]
    return "\n".join(listing + texts) + "\n"


def licence_files(crate: Path) -> list[Path]:
    """A crate that wraps a C library has that library's licence in a folder of its own."""
    files = [*crate.glob("*"), *crate.glob("*/*")]
    # zstd may be used under the BSD licence or the GPL, and we use it under the first.
    files = [file for file in files if not file.match("zstd/COPYING")]
    return sorted(file for file in files if file.is_file() and LICENCE_FILE.match(file.name))
