//! The file of node definitions: what is accepted, and what each mistake is told.

use voxherd::{Faces, NodeDef, NodeDefs};

#[test]
fn a_file_and_the_api_build_the_same_definitions() {
    let file = "\u{feff}[nodes]\r\n\
        plain = {}\r\n\
        gas = { empty = true }\r\n\
        smoke = { empty = true, passes_light = false }\r\n\
        plant = { solid_faces = 'none', passes_sunlight = true }\r\n\
        stair = { solid_faces = ['-y', '+z'] }\r\n\
        walls = { solid_faces = ['-z', '+x', '-x', '+y'] }\r\n\
        leaves = { transparent = true, passes_light = true }\r\n\
        [nodes.'mod:lava']\r\ntransparency_group = 'lava'\r\nlight_source = 15\r\n";
    let defs = NodeDefs::new()
        .define("plain", NodeDef::cube())
        .define("gas", NodeDef::empty())
        .define("smoke", NodeDef::empty().passes_light(false, false))
        .define("plant", NodeDef::partial(Faces::NONE).passes_light(true, true))
        .define("stair", NodeDef::partial(Faces::NEG_Y | Faces::POS_Z))
        .define("walls", NodeDef::partial(!(Faces::NEG_Y | Faces::POS_Z)))
        .define("leaves", NodeDef::cube().transparent(None).passes_light(true, false))
        .define("mod:lava", NodeDef::cube().transparent(Some("lava")).light_source(15));
    assert_eq!(NodeDefs::parse(file), Ok(defs));
    assert_eq!(NodeDefs::parse(""), Ok(NodeDefs::new()));
}

#[test]
fn each_mistake_has_its_line_its_cause_and_the_nearest_spelling() {
    let cases = [
        ("a = { transparant = true }", "unknown key", Some("transparent")),
        ("a = { solid_faces = ['al'] }", "`solid_faces` value", Some("all")),
        ("a = { light_source = 16 }", "from 0 to 15", None),
        ("a = { light_source = -1 }", "from 0 to 15", None),
        ("a = { empty = 'yes' }", "true or false", None),
        ("a = { transparency_group = [] }", "text in quotes", None),
        ("a = 3", "a table", None),
        ("mod:a = {}", "needs quotes", None),
        ("fine = {}", "duplicate", None),
        ("[node.a]", "unknown key", Some("nodes")),
    ];
    for (line, cause, suggestion) in cases {
        let error = NodeDefs::parse(&format!("[nodes]\nfine = {{}}\n{line}\n")).unwrap_err();
        let [mistake] = error.mistakes() else { panic!("{error}") };
        assert!(mistake.cause().contains(cause), "{error}");
        assert_eq!((mistake.line(), mistake.suggestion()), (Some(3), suggestion), "{error}");
    }
}

#[test]
fn mistakes_name_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("nodes.toml");
    assert_eq!(NodeDefs::load(&path).unwrap_err().file(), Some(&*path));
    std::fs::write(&path, "[nodes]\na = { emty = true }\nb = 1").unwrap();
    let message = NodeDefs::load(&path).unwrap_err().to_string();
    assert!(message.contains("nodes.toml:2: ") && message.contains("nodes.toml:3: "), "{message}");
}
