//! Rule files, node definitions and mapping files.

use crate::minecraft::writer;

use serde_json::Value;
use voxherd_tests::run::Run;
use voxherd_tests::{Block, Outcome, Table, World, voxherd};

use crate::typed::saved;

const RULES: &str = r#"# Règles
[[worker]]
name = "moss"
chance = 0.25
clear_metadata = true
replace = { "a:stone" = "a:moss" }
where = [{ at = "above", is_not = "a:lamp" }, { y = { min = -9 } }]
"#;
const NODES: &str = r#"# Café
[nodes]
"a:stone" = { passes_light = true, solid_faces = "-y" }
"a:lamp" = { light_source = 12 }
"#;
const MAPPING: &str = r#"# Façade
game = "minetest"
[blocks]
"stone" = { node = "default:ice", param2 = 3 }
"#;

/// Runs the command that reads a file like `original`. Gives what the file decides.
fn run(original: &str, file: &[u8]) -> Result<Value, Outcome> {
    let block = Block::filled(29, "a:stone").with([8; 3], "a:lamp");
    let world = World::new(Table::Pos, [([0; 3], block)]);
    let (file, out) = (world.file("typed.toml", file), world.beside("out"));
    let mut command = match original {
        RULES => voxherd!("apply", world.path(), file, "-o", out.path()),
        NODES => voxherd!("relight", world.path(), "--nodes", file, "-o", out.path()),
        _ => {
            let chunk =
                writer::chunk(writer::Era::Modern, [0, 0], &[(4, vec!["stone"; 4096])].into());
            let mut regions = writer::regions([([0, 0], writer::compress(2, &chunk.encode()))]);
            let (name, bytes) = regions.pop_first().unwrap();
            voxherd!(
                "convert",
                world.file(&name, bytes),
                out.path(),
                "--to",
                "luanti",
                "--mapping",
                file
            )
        }
    };
    match command.run() {
        outcome if outcome.status == Some(0) => Ok(out.blobs().into_values().collect()),
        outcome => Err(outcome.exits(1)),
    }
}

#[test]
fn every_way_of_saving_gives_the_same_world_or_names_the_encoding() {
    for (text, [right, other]) in
        [(RULES, ["25", "5"]), (NODES, ["12", "9"]), (MAPPING, ["3", "2"])]
    {
        let expected = run(text, text.as_bytes()).unwrap();
        assert!(run(text, text.replace(right, other).as_bytes()).unwrap() != expected);
        let [readable @ .., (_, without_mark)] = saved(text);
        run(text, &without_mark).unwrap_err().complains(&["line 1", "save the file as UTF-8"]);
        for (form, bytes) in readable {
            assert!(run(text, &bytes).unwrap() == expected, "{form} of {text}");
        }
        let marked = format!("\u{feff}{text}");
        let latin1 = text.chars().map(|letter| letter as u8).collect();
        let utf32 = marked.chars().flat_map(|letter| (letter as u32).to_le_bytes()).collect();
        let mut cut = saved(text)[6].1.clone();
        cut.pop();
        for (bytes, line) in [(latin1, 1), (utf32, 1), (cut, text.lines().count())] {
            let cause = format!("typed.toml: line {line} is not UTF-8");
            run(text, &bytes).unwrap_err().complains(&[&cause]);
        }
    }
}

#[test]
fn each_slip_of_typing_is_named_with_its_line() {
    for (text, right, wrong, line, cause) in [
        (RULES, "# R", "// R", 1, "a comment starts with #"),
        (RULES, "# Règles", "```toml", 1, "delete the lines of ```"),
        (RULES, "[[worker]]", "[[Worker]]", 2, "did you mean \"worker\""),
        (RULES, "\"moss\"", "“moss”", 3, "straight quotes"),
        (RULES, "\"moss\"", "moss", 3, "must be quoted"),
        (RULES, "chance =", "Chance =", 4, "did you mean \"chance\""),
        (RULES, "chance =", "chance:", 4, "write key = value"),
        (RULES, "chance =", "chance\u{a0}=", 4, "no-break space"),
        (RULES, "0.25", "\"0.25\"", 4, "takes a number, not the text"),
        (RULES, "0.25", "0,25", 4, "decimal point"),
        (RULES, "0.25", "25%", 4, "as 0.25"),
        (RULES, "true", "True", 5, "expected `true`"),
        (RULES, "true", "yes", 5, "true or false"),
        (RULES, "\"a:stone\"", "a:stone", 6, "needs quotes"),
        (RULES, "\"a:stone\"", "\"a:stone \"", 6, "ends with a space"),
        (RULES, "\"a:moss\"", "\"a:moss\u{a0}\"", 6, "ends with a space"),
        (RULES, "\"a:lamp\"", "\" a:lamp\"", 7, "ends with a space"),
        (RULES, "\"a:lamp\"", "\"a:lamp, air\"", 7, "has a comma"),
        (RULES, "\"above\"", "\"Above\"", 7, "did you mean \"above\""),
        (RULES, "-9", "−9", 7, "minus sign"),
        (NODES, "\"-y\"", "\"-Y\"", 3, "did you mean \"-y\""),
        (NODES, "\"a:lamp\"", "\"a:lamp \"", 4, "ends with a space"),
        (NODES, "12", "\"12\"", 4, "not the text"),
        (MAPPING, "\"minetest\"", "\"Minetest\"", 2, "did you mean \"minetest\""),
        (MAPPING, "\"stone\"", "\"Stone\"", 4, "did you mean \"stone\""),
        (MAPPING, "default:ice", "Default:Ice", 4, "did you mean \"default:ice\""),
        (MAPPING, "default:ice", "Mine:ice", 4, "not a name like"),
        (MAPPING, "default:ice", "default:ice ", 4, "did you mean \"default:ice\""),
        (MAPPING, "3", "\"3\"", 4, "without quotes"),
    ] {
        assert!(text.contains(right), "{right}");
        let outcome = run(text, text.replacen(right, wrong, 1).as_bytes()).expect_err(wrong);
        outcome.complains(&[&format!("typed.toml:{line}:"), cause]);
    }
}
