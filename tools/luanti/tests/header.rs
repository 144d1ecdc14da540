//! The mod's header is what cbindgen makes of the source, and names the library's version.

use std::fs;
use std::path::Path;

#[test]
fn the_header_is_up_to_date() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    config.trailer = Some(format!("// Version {}", env!("CARGO_PKG_VERSION")));
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    let mut made = Vec::new();
    builder.generate().unwrap().write(&mut made);

    let path = root.join("voxherd/luanti.h");
    if std::env::var_os("VOXHERD_WRITE_HEADER").is_some() {
        fs::write(&path, &made).unwrap();
    }
    let hint = "run `VOXHERD_WRITE_HEADER=1 cargo test -p voxherd-luanti --test header`";
    assert!(fs::read(path).unwrap() == made, "{hint}");
}
