//! `areas.dat`, as each version of the mod and the engine has written it.

use proptest::prelude::*;
use voxherd_storage::CellBox;
use voxherd_worlds::luanti::parse_claims;

const FILES: [&str; 4] = [
    r#"[{"name":"a","pos1":{"x":-5.0,"y":2.0,"z":3.0},"pos2":{"x":4.0,"y":-1.0,"z":3.0}},null,
        {"open":true,"pos1":{"x":7,"y":7,"z":7},"pos2":{"x":7,"y":7,"z":7}}]"#,
    r#"return {{["name"] = "pos1 = {x=0}\"\
", ["pos1"] = {["x"] = -5, ["y"] = 2, ["z"] = 3}, ["pos2"] = {["y"] = -1, ["x"] = 4, ["z"] = 3}},
        nil, [9] = {["open"] = true, ["pos1"] = {x=7,y=7,z=7}, ["pos2"] = {x=7,y=7,z=7e0}}}"#,
    "local _ = {}\n_[1] = {[\"x\"] = 7, [\"y\"] = 7, [\"z\"] = 7}\n\
     return {{pos1={x=-5,y=2,z=3},pos2={x=4,y=-1,z=3}}, {[\"pos1\"] = _[1], [\"pos2\"] = _[1]}}",
    "local _={};_[1]={};_[2]=\"pos2\";_[1].x=7;_[1][\"y\"]=7;_[1].z=7;_[1].me=_[1];\
     return {{pos1={x=-5,y=2,z=3},[_[2]]={x=4,y=-1,z=3}},{pos1=_[1],[_[2]]=_[1],n=0/0}}",
];

#[test]
fn every_spelling_gives_the_same_claims() {
    let expected = [CellBox::new([-5, -1, 3], [4, 2, 3]), CellBox::new([7; 3], [7; 3])];
    for text in FILES {
        assert_eq!(parse_claims(text.as_bytes()).unwrap(), expected, "{text}");
        assert_eq!(parse_claims(format!("\u{feff}{text}\r\n").as_bytes()).unwrap(), expected);
    }
    for none in ["null\n", "[]", "return {}", "return {  }"] {
        assert_eq!(parse_claims(none.as_bytes()).unwrap(), []);
    }
    let between =
        parse_claims(b"return {{pos1={x=0.5,y=0,z=0},pos2={x=-0.5,y=0,z=1e99}}}").unwrap();
    assert_eq!(between, [CellBox::new([-1, 0, 0], [1, 0, CellBox::WORLD.max().z])]);
}

#[test]
fn a_file_that_is_cut_short_or_unclear_never_gives_fewer_claims() {
    for text in FILES {
        (0..text.len()).for_each(|end| assert!(parse_claims(&text.as_bytes()[..end]).is_err()));
    }
    let deep = [format!("return {}", "{".repeat(1 << 16)), format!("return {}", "{[".repeat(99))];
    let unclear =
        ["return 5", "return {{pos1={x=1,y=1,z=1}}}", "[{}]", "os.exit()", "return {_[1]}"];
    for text in deep.iter().map(String::as_str).chain(unclear) {
        assert!(parse_claims(text.as_bytes()).is_err(), "{text}");
    }
}

proptest! {
    #![proptest_config(crate::upkeep::seeded())]

    #[test]
    fn a_mutated_file_is_refused_or_still_has_both_claims(text in crate::upkeep::mutated(&FILES)) {
        if let Ok(claims) = parse_claims(&text) {
            prop_assert_eq!(claims.len(), 2);
        }
    }
}
