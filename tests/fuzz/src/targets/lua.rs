//! What mods store as Lua or JSON: Mapchunk Shepherd's labels, and land claims.

use std::fs;

use voxherd_storage::CellBox;
use voxherd_worlds::luanti::parse_claims;
use voxherd_worlds::luanti::shepherd::{Labels, Shepherd, parse_labels, write_labels};

use super::{MIB, scratch, texts, within, write};

/// The input is one chunk's list, or with `{` the mod's whole file.
pub fn check_labels(text: &[u8]) -> bool {
    if text.starts_with(b"{") {
        return check_storage(text);
    }
    let Some(labels) = within(MIB + 32 * text.len(), || parse_labels(text)) else {
        return false;
    };
    assert_eq!(parse_labels(&write_labels(&labels)), Some(labels));
    true
}

fn check_storage(json: &[u8]) -> bool {
    let folder = scratch();
    fs::create_dir_all(folder.join("mod_storage")).unwrap();
    write("mod_storage/mapchunk_shepherd", json);
    let Ok(shepherd) = within(MIB + 64 * json.len(), || Shepherd::read(&folder)) else {
        return false;
    };
    let labels = |shepherd: &Shepherd| {
        let lists = shepherd.chunks().filter_map(|(chunk, labels)| Some((chunk, labels?)));
        Labels::from_iter(lists.filter(|(_, labels)| !labels.is_empty()))
    };
    let (before, _) = (labels(&shepherd), (shepherd.format(5), shepherd.last_purge()));
    shepherd.write(before.clone(), 5).unwrap();
    assert_eq!(labels(&Shepherd::read(&folder).unwrap()), before);
    true
}

pub fn labels() -> Vec<Vec<u8>> {
    texts(&[
        r#"return {{"tag",10},{"other",20.5}}"#,
        "return { {'a\\065\\x41\\u{e9}\\z \\\n\\t'; 1e3,}, };",
        r#"{"MF8wXzA":"return {{\"a\",1},{\"b\",2}}","MV8wXzA=":"return {}","chunksize":"5",
            "shepherd_db_version":"1","shepherd_purge_seq":"2","shepherd_last_purge_reason":"manual"}"#,
    ])
}

pub fn check_claims(text: &[u8]) -> bool {
    let Ok(claims) = within(MIB + 256 * text.len(), || parse_claims(text)) else {
        return false;
    };
    let corner = |[x, y, z]: [i32; 3]| format!("{{x={x},y={y},z={z}}}");
    let claim = |cells: &CellBox| {
        let [min, max] = [cells.min(), cells.max()].map(|cell| corner(cell.to_array()));
        format!("{{pos1={max},pos2={min}}},")
    };
    let again = format!("return {{{}}}", String::from_iter(claims.iter().map(claim)));
    assert_eq!(parse_claims(again.as_bytes()).unwrap(), claims, "a claim lies outside the world");
    // A file that is cut short must not pass for one with fewer claims.
    let cut = parse_claims(&text[..text.len() * 3 / 4]);
    assert!(cut.ok().is_none_or(|cut| cut == claims));
    true
}

pub fn claims() -> Vec<Vec<u8>> {
    texts(&[
        r#"[{"name":"a","pos1":{"x":-5.5,"y":2,"z":3},"pos2":{"x":4,"y":-1e9,"z":3}},null]"#,
        r#"return {{["name"] = "a\"", ["pos1"] = {x=-5,y=2,z=3}, pos2 = {x=4,y=-1,z=3.5}}, nil}"#,
        "local _={};_[1]={};_[2]=\"pos2\";_[1].x=7;_[1][\"y\"]=7;_[1].z=7;_[1].me=_[1];\
         return {{pos1=_[1],[_[2]]=_[1],n=0/0,open=true}}",
    ])
}
