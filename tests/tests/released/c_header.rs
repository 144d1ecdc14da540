//! Every declaration of the released C header is still in today's.

use std::fs;
use std::path::Path;

use crate::kit::fixture;

/// Each `#define` and each declaration, without comments and with single spaces.
fn declarations(header: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut open = String::new();
    for line in header.lines().map(|line| line.split("//").next().unwrap().trim()) {
        if line.starts_with("#define") {
            found.push(line.to_owned());
        } else if !line.starts_with('#') && !["", "extern \"C\" {", "}"].contains(&line) {
            open = format!("{open} {line}");
            if line.ends_with(';') && open.contains('{') == open.contains('}') {
                found.push(std::mem::take(&mut open).trim().replace("( ", "("));
            }
        }
    }
    found
}

/// The declarations of `released` that `today` lacks. A struct that starts with `size` may grow.
fn missing(released: &str, today: &str) -> Vec<String> {
    let today = declarations(today);
    let is_kept = |old: &String| match old.split_once('}') {
        Some((fields, name)) if fields.contains("{ uint32_t size;") => {
            today.iter().any(|new| new.starts_with(fields) && new.ends_with(name))
        }
        _ => today.contains(old),
    };
    declarations(released).into_iter().filter(|old| !is_kept(old)).collect()
}

fn released() -> String {
    fs::read_to_string(fixture("voxherd.h")).unwrap()
}

#[test]
fn no_declaration_has_gone_or_changed() {
    let today = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tools/capi/include/voxherd.h");
    assert_eq!(missing(&released(), &fs::read_to_string(today).unwrap()), [""; 0]);
}

#[test]
fn the_check_tells_additions_from_changes() {
    let released = released();
    let broken_by = |old, new| {
        assert!(released.contains(old), "{old}");
        missing(&released, &released.replace(old, new)).len()
    };
    assert_eq!(broken_by("} VoxherdOptions;", "uint64_t more;\n} VoxherdOptions;"), 0);
    assert_eq!(broken_by("} VoxherdCell;", "uint8_t more;\n} VoxherdCell;"), 1);
    assert_eq!(broken_by("uint64_t seed;", "uint32_t seed;"), 1);
    assert_eq!(broken_by("VOXHERD_ERROR_LOCKED -8", "VOXHERD_ERROR_LOCKED -80"), 1);
    assert_eq!(broken_by("const char *voxherd_version(void);", ""), 1);
}
