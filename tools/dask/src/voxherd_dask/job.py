"""What to do, as the command lines of voxherd that do it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

StrPath = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Job:
    """Made by `Job.apply` or `Job.convert`. Every path must be the same on every machine."""

    source: Path
    output: Path | None
    #: The arguments of every shard, up to its own file.
    _shard_arguments: tuple[str, ...]
    #: The flags of the merge. They may hold a password, and never leave this machine.
    _merge_flags: tuple[str, ...] = field(repr=False)

    @staticmethod
    def apply(
        world: StrPath,
        rules: StrPath,
        *,
        output: StrPath | None = None,
        in_place: bool = False,
        dry_run: bool = False,
        force: bool = False,
        options: Sequence[str] = (),
    ) -> Job:
        """Runs a rule file. `options` are more flags of `voxherd apply`, with absolute paths."""
        if (output is not None) + in_place + dry_run != 1:
            raise ValueError("choose one of output, in_place and dry_run")
        source, target = Path(world).absolute(), None if output is None else Path(output).absolute()
        flags = ["-o", str(target)] if target else ["--in-place" if in_place else "--dry-run"]
        arguments = ("apply", str(source), str(Path(rules).absolute()), *options, "-o")
        merge = (*flags, *["--force"] * force, *_shared(options))
        return Job(source=source, output=target, _shard_arguments=arguments, _merge_flags=merge)

    @staticmethod
    def convert(
        source: StrPath, output: StrPath, *, pgsql: str | None = None, options: Sequence[str] = ()
    ) -> Job:
        """Converts to Luanti. `options` are flags of `voxherd convert`, with absolute paths."""
        source, output = Path(source).absolute(), Path(output).absolute()
        # The merge decides where the rows go, so a table can stand for the database until then.
        table, database = ((), ()) if pgsql is None else (("--table=pos",), (f"--pgsql={pgsql}",))
        arguments = ("convert", str(source), "--to=luanti", *table, *options)
        merge = ("-o", str(output), *database, *_shared(options))
        return Job(source=source, output=output, _shard_arguments=arguments, _merge_flags=merge)

    def default_folder(self) -> Path:
        """A place for the shards: beside the output, or else beside the world."""
        beside = (self.output or self.source).resolve()
        return beside.with_name(f"{beside.name}.shards")


def _shared(options: Sequence[str]) -> list[str]:
    """The options of the shards that the merge must obey too."""
    names = ["--strict", "--no-undo", "--undo-budget"]
    shared = [option for option in options if option.split("=")[0] in names]
    # A value may be the next word.
    for option, value in zip(options, options[1:], strict=False):
        if option == "--undo-budget":
            shared[shared.index(option)] = f"{option}={value}"
    return shared
