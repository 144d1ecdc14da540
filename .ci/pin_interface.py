"""Prints Rust code that compiles only while the `voxherd` crate keeps its public interface.

Run it at a release, and add its output to tests/tests/released as a new module:

    RUSTC_BOOTSTRAP=1 RUSTDOCFLAGS='-Z unstable-options --output-format json' \\
        cargo doc --no-deps -p voxherd -p voxherd-storage -p voxherd-kernels
    python3 .ci/pin_interface.py target/doc

It reads format 57 of rustdoc's JSON (Rust 1.95). Its output compiles with any stable Rust.
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Json = Any

CRATES = ["voxherd", "voxherd_storage", "voxherd_kernels"]
UNSTABLE_TRAITS = {"Freeze", "StructuralPartialEq", "UnsafeUnpin"}
IN_SCOPE = re.compile(
    "AsRef|Box|Clone|Copy|Default|Eq|Fn|FnMut|FnOnce|From|FromIterator|Into|IntoIterator|Iterator|"
    "Option|Ord|PartialEq|PartialOrd|Send|Sized|String|Sync|Unpin|Vec|"
    "Debug|Display|Hash|RefUnwindSafe|UnwindSafe"
)
ELIDED = re.compile(r"&(?!')")
HEADER = """\
//! Compiles only while the `voxherd` crate has all that this release had. Additions pass.
//! Written by `.ci/pin_interface.py`. Do not edit it: an error here is an error in users' programs.
#![allow(dead_code, unused, clippy::all)]

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
"""


class HiddenType(Exception):
    """A signature has a type that the `voxherd` crate does not export."""


def variant(value: Json) -> tuple[str, Json]:
    """The name and the content of a Rust enum's value."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def angled(parts: Iterable[str]) -> str:
    listed = ", ".join(parts)
    return f"<{listed}>" if listed else ""


class Syntax:
    """Writes the types of one crate as a user of `voxherd` would."""

    def __init__(self, crate: Json, exported: set[str]) -> None:
        self.paths = crate["paths"]
        self.exported = exported
        self.self_type = "Self"

    def path(self, path: Json) -> str:
        crate, *modules, name = self.paths[str(path["id"])]["path"]
        if crate in CRATES or crate == "rayon_core":
            if name not in self.exported:
                raise HiddenType(name)
        elif crate not in ("std", "core", "alloc"):
            name = f"{crate}::{name}"
        elif not IN_SCOPE.fullmatch(name) and modules != ["result"]:
            name = f"std::{modules[0]}::{name}"
        return str(name) + self.arguments(path["args"])

    def arguments(self, arguments: Json) -> str:
        if arguments is None:
            return ""
        kind, inner = variant(arguments)
        if kind == "parenthesized":
            return f"({', '.join(map(self.type, inner['inputs']))}){self.output(inner)}"
        parts = [it.get("lifetime") or self.type(it["type"]) for it in inner["args"]]
        for it in inner["constraints"]:
            parts.append(f"{it['name']} = {self.type(it['binding']['equality']['type'])}")
        return angled(parts)

    def output(self, signature: Json) -> str:
        return f" -> {self.type(signature['output'])}" if signature["output"] else ""

    def bounds(self, bounds: Json) -> str:
        def bound(value: Json) -> str:
            match variant(value):
                case "trait_bound", inner:
                    return ("?" if inner["modifier"] == "maybe" else "") + self.path(inner["trait"])
                case "use", captured:
                    return f"use<{', '.join(variant(it)[1] for it in captured)}>"
                case _, lifetime:
                    return str(lifetime)

        return " + ".join(map(bound, bounds))

    def type(self, value: Json) -> str:
        match variant(value):
            case "generic", "Self":
                return self.self_type
            case (("generic" | "primitive"), name):
                return str(name)
            case "resolved_path", path:
                return self.path(path)
            case "tuple", parts:
                return f"({', '.join(map(self.type, parts))})"
            case "slice", inner:
                return f"[{self.type(inner)}]"
            case "array", inner:
                return f"[{self.type(inner['type'])}; {inner['len']}]"
            case "impl_trait", bounds:
                return f"impl {self.bounds(bounds)}"
            case "dyn_trait", inner:
                parts = [self.path(it["trait"]) for it in inner["traits"]]
                return f"(dyn {' + '.join(filter(None, [*parts, inner['lifetime']]))})"
            case "borrowed_ref", inner:
                lifetime = f"{inner['lifetime']} " if inner["lifetime"] else ""
                return f"&{lifetime}{'mut ' * inner['is_mutable']}{self.type(inner['type'])}"
        raise ValueError(f"unknown kind of type: {value}")

    def generics(self, *all_generics: Json) -> tuple[list[str], list[str]]:
        """The parameters, lifetimes first, and the conditions on them."""
        names, conditions = [], []
        for generics in all_generics:
            for parameter in generics["params"]:
                inner = variant(parameter["kind"])[1]
                if not inner.get("is_synthetic"):
                    names.append(parameter["name"])
                    if inner.get("bounds"):
                        conditions.append(f"{parameter['name']}: {self.bounds(inner['bounds'])}")
            for predicate in generics["where_predicates"]:
                inner = predicate["bound_predicate"]
                conditions.append(f"{self.type(inner['type'])}: {self.bounds(inner['bounds'])}")
        return sorted(names, key=lambda name: name[0] != "'"), conditions


def where(conditions: list[str]) -> str:
    return f" where {', '.join(conditions)}" if conditions else ""


class Checks:
    """Writes the checks of one exported item."""

    def __init__(self, crate: Json, item: Json, exported: set[str]) -> None:
        self.index = crate["index"]
        self.item = item
        self.syntax = Syntax(crate, exported)

    def items(self, ids: Json) -> list[Json]:
        """Hidden items have no id, or are not in the index."""
        return [self.index[str(id)] for id in ids if str(id) in self.index]

    def lines(self) -> Iterator[str]:
        kind, inner = variant(self.item["inner"])
        if kind == "trait":
            yield from self.trait(inner)
        elif kind == "type_alias":
            yield f"fn alias(it: {self.item['name']}) -> {self.syntax.type(inner['type'])} {{ it }}"
        else:
            yield from self.shape(kind, inner)
        impls = []
        for block in self.items(inner.get("impls") or inner.get("implementations") or []):
            impl = block["inner"]["impl"]
            if impl["blanket_impl"] or impl["is_negative"]:
                continue
            try:
                self.syntax.self_type = self.syntax.type(impl["for"])
                if impl["trait"] is None:
                    yield from self.members(impl)
                elif impl["trait"]["path"] not in UNSTABLE_TRAITS:
                    impls.append(self.implemented(impl))
            except HiddenType as hidden:
                print(f"skipped an impl of {self.item['name']}: {hidden}", file=sys.stderr)
        yield from self.traits(impls)

    def trait(self, trait: Json) -> Iterator[str]:
        """A user's own implementation, which a new required method or supertrait would break."""
        name = self.item["name"]
        yield f"struct Own; impl {name} for Own {{"
        for method in self.items(trait["items"]):
            signature = method["inner"]["function"]["sig"]
            inputs = ", ".join(f"{it}: {self.syntax.type(ty)}" for it, ty in signature["inputs"])
            output = self.syntax.output(signature)
            yield f"    fn {method['name']}({inputs}){output} {{ loop {{}} }}"
        yield "}"
        if trait["is_dyn_compatible"]:
            yield f"fn as_object(it: &dyn {name}) {{}}"

    def shape(self, kind: str, inner: Json) -> Iterator[str]:
        """A `match` that names each variant and field, with no `..` or `_` that users can omit."""
        name = self.item["name"]
        parameters = angled(self.syntax.generics(inner["generics"])[0])
        if kind == "struct":
            arms = [self.arm(name, self.item, inner["kind"])]
        else:
            variants = self.items(inner["variants"])
            arms = [
                self.arm(f"{name}::{it['name']}", it, it["inner"]["variant"]["kind"])
                for it in variants
            ]
            if inner["has_stripped_variants"] or "non_exhaustive" in self.item["attrs"]:
                arms.append("_ => {}")
        if arms != [f"{name} {{ .. }} => {{}}"]:
            yield f"fn shape{parameters}(it: {name}{parameters}) {{ match it {{"
            yield from (f"    {arm}" for arm in arms)
            yield "} }"

    def arm(self, name: str, item: Json, kind: Json) -> str:
        form, inner = variant(kind)
        ids = inner if form == "tuple" else inner["fields"] if inner else []
        fields = self.items(ids)
        is_open = len(fields) < len(ids) or "non_exhaustive" in item["attrs"]
        is_open = is_open or isinstance(inner, dict) and inner["has_stripped_fields"]
        if inner is None and not is_open:
            return f"self::{name} => {{}}"
        patterns = [f"{field['name']}: f_{field['name']}" for field in fields]
        lets = "".join(
            f" let _: {self.syntax.type(it['inner']['struct_field'])} = f_{it['name']};"
            for it in fields
        )
        if form == "tuple" and not is_open:
            return f"{name}({', '.join('f_' + it['name'] for it in fields)}) => {{{lets} }}"
        return f"{name} {{ {', '.join(patterns + ['..'] * is_open)} }} => {{{lets and lets + ' '}}}"

    def members(self, impl: Json) -> Iterator[str]:
        for member in self.items(impl["items"]):
            name = member["name"]
            kind, inner = variant(member["inner"])
            try:
                if kind == "function":
                    yield self.call(name, inner, impl)
                else:
                    owner = self.syntax.self_type
                    yield f"const {name}: {self.syntax.type(inner['type'])} = {owner}::{name};"
            except HiddenType as hidden:
                print(f"skipped {self.item['name']}::{name}: {hidden}", file=sys.stderr)

    def call(self, name: str, function: Json, impl: Json) -> str:
        """A function with the released signature, which calls today's."""
        parameters, conditions = self.syntax.generics(impl["generics"], function["generics"])
        inputs = function["sig"]["inputs"]
        types = [self.syntax.type(it[1]) for it in inputs]
        output = self.syntax.output(function["sig"])
        # Outside a method, a result that borrows from `self` has to say so.
        if inputs and inputs[0][0] == "self" and ELIDED.match(types[0]):
            borrowing = ELIDED.sub("&'it ", output).replace("'_", "'it")
            if borrowing != output:
                output = borrowing
                parameters.insert(0, "'it")
                types[0] = "&'it " + types[0][1:]
        arguments = "abcdefgh"[: len(types)]
        listed = ", ".join(
            f"{argument}: {ty}" for argument, ty in zip(arguments, types, strict=True)
        )
        head = f"{'const ' * function['header']['is_const']}fn {name}{angled(parameters)}({listed})"
        body = f"{self.item['name']}::{name}({', '.join(arguments)})"
        return f"{head}{output}{where(conditions)} {{ {body} }}"

    def implemented(self, impl: Json) -> tuple[str, str, str, str]:
        """The parameters, the conditions, the type and the trait of an `impl`."""
        parameters, conditions = self.syntax.generics(impl["generics"])
        trait = self.syntax.path(impl["trait"])
        for member in self.items(impl["items"]):
            if "assoc_type" in member["inner"]:
                bound = (
                    f"{member['name']} = {self.syntax.type(member['inner']['assoc_type']['type'])}"
                )
                trait = f"{trait[:-1]}, {bound}>" if trait.endswith(">") else f"{trait}<{bound}>"
        if ELIDED.search(trait):
            trait = "for<'any> " + ELIDED.sub("&'any ", trait)
        return angled(parameters), where(conditions), self.syntax.self_type, trait

    def traits(self, impls: list[tuple[str, str, str, str]]) -> Iterator[str]:
        """Each type implements its traits: a bound of a local trait makes the compiler prove it."""
        grouped: dict[tuple[str, str, str], list[str]] = {}
        for parameters, conditions, owner, trait in impls:
            if trait != "std::ops::Drop":
                grouped.setdefault((parameters, conditions, owner), []).append(trait)
        for (parameters, conditions, owner), traits in grouped.items():
            bounds = " + ".join(["Sized", *sorted(traits)])
            unsized = conditions if "?Sized" in conditions else ""
            owner = owner.replace("'_", "'static")
            yield (
                f"const _: () = {{ trait Has{parameters}: {bounds}{unsized} {{}} "
                f"impl{parameters} Has{parameters} for {owner}{conditions} {{}} }};"
            )


def exports(crates: dict[str, Json], module: Json) -> Iterator[tuple[str, Json, Json]]:
    """The name, the crate and the item of all that a module of `voxherd` exports."""
    own = crates["voxherd"]
    for id in module["inner"]["module"]["items"]:
        item = own["index"][str(id)]
        use = item["inner"].get("use")
        if use is None:
            yield item["name"], own, item
        elif use["is_glob"]:
            yield from exports(crates, own["index"][str(use["id"])])
        elif str(use["id"]) in own["index"]:
            yield use["name"], own, own["index"][str(use["id"])]
        elif str(use["id"]) in own["paths"]:
            path = own["paths"][str(use["id"])]["path"]
            crate = crates.get(path[0])
            ids = [id for id, it in crate["paths"].items() if it["path"] == path] if crate else []
            yield use["name"], crate, crate["index"][ids[0]] if crate else None


def main() -> None:
    crates = {name: json.loads(Path(sys.argv[1], f"{name}.json").read_text()) for name in CRATES}
    root = crates["voxherd"]["index"][str(crates["voxherd"]["root"])]
    found = sorted(exports(crates, root), key=lambda export: export[0])
    names = {name for name, _, _ in found}
    print(HEADER)
    for name, crate, item in found:
        print(f"use voxherd::{name};")
        if crate is not None:
            module = re.sub("(?<=.)([A-Z])", r"_\1", name).lower()
            print(f"mod of_{module} {{\n    use super::*;")
            for line in Checks(crate, item, names).lines():
                print(f"    {line}")
            print("}\n")


if __name__ == "__main__":
    main()
