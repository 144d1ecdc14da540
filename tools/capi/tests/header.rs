//! The committed header is what cbindgen makes of the source.

use std::fs;
use std::path::Path;

#[test]
fn the_header_is_up_to_date() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    let mut made = Vec::new();
    builder.generate().unwrap().write(&mut made);

    let path = root.join("include/voxherd.h");
    if std::env::var_os("VOXHERD_WRITE_HEADER").is_some() {
        fs::write(&path, &made).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap().replace("\r\n", "\n").as_bytes() == made,
        "run `VOXHERD_WRITE_HEADER=1 cargo test -p voxherd-capi --test header`"
    );
}
