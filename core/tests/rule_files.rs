//! Rule files: what is accepted, and what each mistake is told.

use voxherd::tools::RulesTools;
use voxherd::{At, Finder, Rules, Test, Tier, Worker};

const SNOW: &str = r#"tags = ["grassy", "snowed"]

[params]
season = "winter"

[groups]
ground = ["default:dirt*", "default:sand"]

[[worker]]
name = "snow"
enabled_when = { season = ["winter"] }
has_one_of = ["grassy"]
work_every = 80
rework_labels = ["snowed"]
chance = 0.02
catch_up = true
add_labels = ["snowed"]
tier = "active"
replace = { "air" = "default:snow" }
where = [
  { at = "below", is = ["@ground"] },
  { day_light = { min = 15 } },
]

[[finder]]
biomes = "grassland"
add_labels = "grassy"
"#;

#[test]
fn a_file_and_the_api_build_the_same_rules() {
    let snow = Worker::light_aware_top_placer("snow", "default:snow", ["@ground"], 15..)
        .enabled_when("season", ["winter"])
        .has_one_of(["grassy"])
        .work_every(80.0)
        .rework_labels(["snowed"])
        .chance(0.02)
        .catch_up(true)
        .tier(Tier::Active)
        .add_labels(["snowed"]);
    let rules = Rules::new()
        .tags(["grassy", "snowed"])
        .param("season", "winter")
        .group("ground", ["default:dirt*", "default:sand"])
        .worker(snow)
        .finder(Finder::biomes(["grassland"]).add_labels(["grassy"]));
    assert_eq!(Rules::parse(SNOW).unwrap(), rules);
    assert_eq!(rules.warnings(), [""; 0]);
}

#[test]
fn the_classic_workers_are_ordinary_workers() {
    let pairs = [("a", "b")];
    for (classic, tests) in [
        (Worker::simple_replacer("w", pairs), ""),
        (Worker::param2_aware_replacer("w", pairs, 2..5), "{ param2 = { min = 2, max = 4 } }"),
        (Worker::light_aware_replacer("w", pairs, 9..=9), "{ at = 'above', day_light = 9 }"),
        (Worker::neighbour_aware_replacer("w", pairs, ["c"]), "{ at = 'faces', is = 'c' }"),
    ] {
        let text = format!("[[worker]]\nname = 'w'\nreplace = {{ a = 'b' }}\nwhere = [{tests}]");
        assert_eq!(Rules::parse(&text).unwrap(), Rules::new().worker(classic));
    }
}

#[test]
fn files_are_read_as_windows_saves_them() {
    let crlf = format!("\u{feff}{}", SNOW.replace('\n', "\r\n"));
    let utf16 = |unit: fn(u16) -> [u8; 2]| crlf.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    let file = tempfile::NamedTempFile::new().unwrap();
    for bytes in [crlf.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        std::fs::write(&file, bytes).unwrap();
        assert_eq!(Rules::load(&file).unwrap(), Rules::parse(SNOW).unwrap());
    }
    std::fs::write(&file, b"tags = []\n# caf\xe9\n").unwrap();
    assert!(Rules::load(&file).unwrap_err().to_string().contains("line 2 is not UTF-8"));
}

#[test]
fn each_mistake_has_its_line_cause_and_nearest_spelling() {
    for (right, wrong, line, cause, suggestion) in [
        ("chance =", "chnace =", 15, "unknown key \"chnace\"", Some("chance")),
        ("[params]", "[param]", 3, "unknown key \"param\"", Some("params")),
        ("min = 15", "mn = 15", 22, "unknown key \"mn\"", Some("min")),
        ("of = [\"grassy\"]", "of = [\"grasy\"]", 12, "unknown tag \"grasy\"", Some("grassy")),
        ("labels = \"grassy\"", "labels = \"Grassy\"", 27, "unknown tag", Some("grassy")),
        ("@ground", "@grund", 21, "unknown group \"grund\"", Some("ground")),
        ("{ season =", "{ seasn =", 11, "unknown parameter \"seasn\"", Some("season")),
        ("\"below\"", "\"bellow\"", 21, "unknown `at` value", Some("below")),
        ("\"active\"", "\"activ\"", 18, "unknown `tier` value", Some("active")),
        ("0.02", "2", 15, "chance 2 is outside 0 to 1", None),
        ("0.02", "nan", 15, "outside 0 to 1", None),
        ("0.02", "\"0.02\"", 15, "takes a number, not the text", None),
        ("0.02", "0,02", 15, "not valid TOML", None),
        ("min = 15", "min = 9, max = 3", 22, "range 9 to 3 is empty", None),
        ("min = 15", "min = 16", 22, "16 is outside 0 to 15", None),
        ("\"below\"", "[[0, 2, 0]]", 21, "from -1 to 1", None),
        ("\"below\"", "[[0, 1]]", 21, "three parts", None),
        ("\"below\"", "\"sides\", at_least = 5", 21, "from 1 to 4", None),
        ("= 80", "= 0", 13, "work_every", None),
        ("default:snow", "ignore", 19, "never written", None),
        ("default:snow", "new:*", 19, "more * than its source", None),
        ("default:snow", "default:snow ", 19, "ends with a space", None),
        ("name = \"snow\"\n", "\n", 9, "has no `name`", None),
        ("[[finder]]", "[[worker]]\nname = 'snow'\nfind = 'a'\n[[finder]]", 26, "duplicate", None),
    ] {
        assert!(SNOW.contains(right), "{right}");
        let error = Rules::parse(&SNOW.replacen(right, wrong, 1)).unwrap_err();
        let [mistake] = error.mistakes() else { panic!("{wrong}: {error}") };
        assert!(mistake.cause().contains(cause), "{wrong}: {error}");
        assert_eq!((mistake.line(), mistake.suggestion()), (Some(line), suggestion), "{error}");
    }
}

#[test]
fn rules_from_code_are_checked_too() {
    let groups = Rules::new().group("a", ["x"]).group("b", ["x"]);
    let tie = groups.worker(Worker::simple_replacer("w", [("@a", "p"), ("@b", "q")]));
    assert!(tie.check().unwrap_err().to_string().contains("equally well"));
    let far = Worker::new("w").find(["a"]).when(Test::at(At::Offsets(vec![[0, 0, 9]])));
    assert!(Rules::new().worker(far).check().is_err());
}

#[test]
fn parameters_switch_workers_and_warn_of_untested_values() {
    let mut rules = Rules::parse(SNOW).unwrap();
    assert!(rules.enables(&rules.workers()[0]));
    rules.set("season", "wintr").unwrap();
    assert!(!rules.enables(&rules.workers()[0]));
    assert!(rules.warnings()[0].contains("the nearest is \"winter\""));
    assert_eq!(rules.set("seson", "x").unwrap_err().mistakes()[0].suggestion(), Some("season"));
}

#[test]
fn deep_nesting_is_an_error_and_not_a_crash() {
    assert!(Rules::parse(&format!("tags = {}", "[".repeat(100_000))).is_err());
    assert!(Rules::parse(&format!("[{}a]", "a.".repeat(100_000))).is_err());
}
