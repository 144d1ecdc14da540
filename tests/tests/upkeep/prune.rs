//! `prune`.

use std::collections::BTreeSet;
use std::fs;
use std::io::BufReader;

use voxherd_tests::cells::{Area, between};
use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, damaged};
use voxherd_tests::{Block, Pos, Table, World};

use crate::upkeep::kit::*;

/// A row of blocks through the mapchunks from -3 to 4 along x, with a chest at one cell.
fn row_with_chest(x: i32) -> World {
    let stone = Block::filled(29, "a:stone");
    let block = |at| {
        if at == x.div_euclid(16) {
            stone.clone().with([x, 0, 0], "a:chest")
        } else {
            stone.clone()
        }
    };
    World::new(Table::Pos, (-17..=22).map(|at| ([at, 0, 0], block(at))))
}

/// Asserts that exactly these mapchunks of such a row are left, whole.
#[track_caller]
fn assert_left(world: &World, chunks: &[i32]) {
    let expected = chunks.iter().flat_map(|chunk| chunk * 5 - 2..=chunk * 5 + 2);
    assert_eq!(Vec::from_iter(world.blobs().keys().map(|at| at[0])), Vec::from_iter(expected));
}

#[test]
fn a_node_at_47_and_one_at_48_keep_different_mapchunks() {
    for (x, chunk) in [(47, 0), (48, 1), (-32, 0), (-33, -1)] {
        let world = row_with_chest(x);
        edit(&world, "prune WORLD --keep a:chest", 0);
        assert_left(&world, &[chunk - 1, chunk, chunk + 1]);
        edit(&world, "prune WORLD --keep a:chest --margin 0", 0);
        assert_left(&world, &[chunk]);
    }
}

#[test]
fn random_worlds_are_pruned_as_the_model_says() {
    let (stone, mut totals) = (Block::filled(29, "a:stone"), [0, 0]);
    let chest = stone.clone().with([5; 3], "a:chest");
    // The name is in this one's table, and in no cell.
    let dug_up = chest.clone().with([5; 3], "a:stone");
    let [stone, chest, dug_up] = [stone, chest, dug_up].map(|block| Some(block.encode()));
    for seed in 0..30 {
        let random = &mut Random::new(seed);
        let size = random.pick(&[[5; 3], [1; 3], [2; 3], [4; 3], [3, 1, 6]]);
        let chunk_of = |block: Pos| [0, 1, 2].map(|i| (block[i] + size[i] / 2).div_euclid(size[i]));
        let somewhere = |random: &mut Random| {
            size.map(|side| random.below(9 * side as usize) as i32 - 4 * side)
        };
        let mut blobs = voxherd_tests::world::Blobs::new();
        for _ in 0..500 {
            blobs.insert(somewhere(random), random.pick(&[&stone, &dug_up]).clone());
        }
        let special = [None, Some(vec![30, 1]), chest.clone(), chest.clone(), chest.clone()];
        let special = special.map(|blob| (somewhere(random), blob));
        blobs.extend(special.clone());
        let world = World::of_blobs(table(random), blobs.clone());
        let [x, y, z] = size;
        fs::write(world.path().join("map_meta.txt"), format!("chunksize = ({x}, {y}, {z})\n"))
            .unwrap();

        let cell = |random: &mut Random| {
            somewhere(random).map(|part| part * 16 + random.pick(&[0, 0, 15, 7]))
        };
        let [claim, kept] =
            [0; 2].map(|_| cell(random)).map(|low| [low, low.map(|part| part + 16)]);
        let corner = |[x, y, z]: Pos| format!(r#"{{"x":{x},"y":{y},"z":{z}}}"#);
        let claims =
            format!(r#"[null,{{"pos1":{},"pos2":{}}}]"#, corner(claim[1]), corner(claim[0]));
        fs::write(world.path().join("areas.dat"), claims).unwrap();
        let (margin, kept_area) =
            (random.pick(&[0, 1, 1, 2]), &Area { corners: kept, invert: false }.arguments()[1]);
        let mut line =
            format!("prune WORLD --keep a:ch* --margin {margin} --keep-area {kept_area}");
        let mut area = Area { corners: [cell(random), cell(random)], invert: random.one_in(2) };
        match seed % 3 {
            0 => area = Area { corners: [[9999; 3]; 2], invert: true },
            _ => line += &format!(" {}", area.arguments().join(" ")),
        }

        let boxed = [claim, kept].into_iter().flat_map(|corners| {
            let [min, max] = corners.map(voxherd_tests::cells::block_of);
            between(min, max)
        });
        let keepers =
            BTreeSet::from_iter(special.iter().map(|row| row.0).chain(boxed).map(chunk_of));
        let goes = |block: &Pos| {
            let chunk = chunk_of(*block);
            let low = [0, 1, 2].map(|i| (chunk[i] * size[i] - size[i] / 2) * 16);
            let high = [0, 1, 2].map(|i| low[i] + size[i] * 16 - 1);
            // If any cell is not selected, a corner or the cell nearest to the box is not.
            let nearest = [0, 1, 2].map(|i| area.corners[0][i].clamp(low[i], high[i]));
            [low, high, nearest].into_iter().all(|cell| area.contains(cell))
                && keepers.iter().all(|kept| (0..3).any(|i| (kept[i] - chunk[i]).abs() > margin))
        };
        let gone = Vec::from_iter(blobs.extract_if(.., |at, _| goes(at)));
        let planned = command(&world, &line).args(["--dry-run", "--json"]).run().json();
        let report = edit(&world, &line, if damaged(&planned).is_empty() { 0 } else { 3 });
        assert!(world.blobs() == blobs, "seed {seed}: {line}");
        assert_eq!(report["blocks_deleted"], gone.len());
        assert_eq!(
            report["chunks_deleted"],
            BTreeSet::from_iter(gone.iter().map(|row| chunk_of(row.0))).len()
        );
        assert_eq!(
            report["bytes_deleted"],
            gone.iter().map(|row| row.1.as_ref().unwrap().len()).sum::<usize>()
        );
        totals = [totals[0] + gone.len(), totals[1] + blobs.len()];
    }
    assert!(totals.iter().all(|&blocks| blocks > 2000), "{totals:?}");
}

#[test]
fn a_keeper_outside_the_area_casts_its_margin_and_is_no_typo() {
    let world = row_with_chest(0);
    edit(&world, "prune WORLD --keep a:chest --area 288,-32,-32:999,47,47", 0);
    assert_left(&world, &[-3, -2, -1, 0, 1, 2, 3]);
    edit(&world, "prune WORLD --keep a:chest --area 48,-32,-32:286,47,47", 0);
    assert_left(&world, &[-3, -2, -1, 0, 1, 3]);
    let report = edit(&world, "prune WORLD --keep a:chest --margin 65535", 0);
    assert_eq!([&report["chunks_kept"]["node"], &report["chunks_kept"]["margin"]], [1, 5]);
}

#[test]
fn a_slip_prunes_nothing() {
    let world = row_with_chest(0);
    refuse(
        &world,
        "prune WORLD --keep a:chets",
        1,
        &["\"a:chets\" matched nothing", "\"a:chest\""],
    );
    refuse(
        &world,
        "prune WORLD --keep a:chest b:* --area 200,0,0:300,0,0",
        1,
        &["\"b:*\" matched nothing"],
    );
    refuse(&world, "prune WORLD --keep a:chest,a:stone", 1, &["matched nothing"]);
    refuse(&world, "prune WORLD --keep ignore", 1, &["never matched"]);
    refuse(&world, "prune WORLD", 2, &["--keep"]);
    refuse(&world, "prune WORLD --keep a:chest --claims nowhere.dat", 1, &["nowhere.dat"]);
    let picture = format!("prune WORLD --keep a:chest --picture {}", world.map().display());
    refuse(&world, &picture, 1, &["already exists"]);
    for claims in ["", "return {{pos1 = {x=1,"] {
        fs::write(world.path().join("areas.dat"), claims).unwrap();
        refuse(&world, "prune WORLD --keep a:chest", 1, &["areas.dat", "cannot be read"]);
    }
    fs::write(world.path().join("map_meta.txt"), "chunksize = five\n").unwrap();
    refuse(&world, "prune WORLD --keep a:chest", 1, &["chunksize", "five"]);
}

#[test]
fn a_map_that_is_named_alone_still_has_the_claims_beside_it() {
    let world = row_with_chest(0);
    let claim = "return {{pos1={x=300,y=0,z=0},pos2={x=300,y=0,z=0}}}";
    fs::write(world.path().join("areas.dat"), claim).unwrap();
    fs::remove_file(world.path().join("map_meta.txt")).unwrap();
    let mut prune = command(&world, "prune map.sqlite --keep a:chest --margin 0 --in-place");
    prune.current_dir(world.path()).run().exits(0).says(&["1 land claim", "default of 5"]);
    assert_left(&world, &[0, 4]);
}

#[test]
fn a_dry_run_gives_the_space_and_draws_what_would_go() {
    let (stone, chest) = (Block::filled(29, "a:stone"), Block::filled(29, "a:chest"));
    let mut blocks =
        Blocks::from([[0, 0, 5], [0, 50, 5], [5, 0, 0], [10, 0, 0]].map(|at| (at, stone.clone())));
    blocks.insert([0; 3], chest);
    let world = World::new(Table::Xyz, blocks);
    let picture = world.scratch().join("plan.png");
    let outcome =
        command(&world, "prune WORLD --keep a:chest --dry-run --picture").arg(&picture).run();
    let freed = format!("would free {} B", 2 * stone.encode().len());
    outcome.exits(0).says(&["2 of 5 mapchunks", &freed, "compact"]);

    let mut png =
        png::Decoder::new(BufReader::new(fs::File::open(picture).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; png.output_buffer_size().unwrap()];
    let frame = png.next_frame(&mut pixels).unwrap();
    assert_eq!((frame.width, frame.height), (96, 64));
    let colour = |[x, y]: [usize; 2]| pixels.as_chunks::<3>().0[(y * 32 + 16) * 96 + x * 32 + 16];
    let [amber, dark, blue, grey, red] =
        [[240, 190, 70], [24, 24, 32], [30, 110, 220], [150, 160, 170], [213, 60, 40]];
    assert_eq!(
        [[0, 0], [1, 0], [0, 1], [1, 1], [2, 1]].map(colour),
        [amber, dark, blue, grey, red]
    );
}

#[test]
fn a_node_is_kept_under_its_old_name_too() {
    let block = |node| Block::filled(29, "default:stone").with([0; 3], node);
    let nodes = [(0, "default:sign_wall_wood"), (20, "default:sign_wall"), (40, "default:dirt")];
    for keep in ["default:sign_wall_wood", "default:sign_wall"] {
        let world = World::new(Table::Pos, nodes.map(|(x, node)| ([x, 0, 0], block(node))));
        edit(&world, &format!("prune WORLD --keep {keep}"), 0);
        assert_eq!(Vec::from_iter(world.blobs().keys().map(|at| at[0])), [0, 20]);
    }
}

#[test]
fn an_area_alone_keeps_land_unless_nothing_is_stored_in_it() {
    let world = row_with_chest(0);
    refuse(&world, "prune WORLD", 2, &["--keep"]);
    refuse(&world, "prune WORLD --keep-area 0,9000,0:0,9000,0", 1, &["whole map"]);
    let mut prune = command(&world, "prune WORLD --margin 0 --in-place --keep-area");
    prune.arg("(47.4, 2.0, 3.2):(47.5, -0.5, 0)").json();
    assert_left(&world, &[0, 1]);
}

#[test]
fn a_list_may_name_nodes_that_the_world_lacks_however_it_was_saved() {
    let text =
        "# what players place\r\n\"doors:*\", 'a:chest'  # storage\r\n\r\nbeds:bed\u{a0}a:torch";
    let utf16 =
        Vec::from_iter([0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes));
    for bytes in
        [text.into(), format!("\u{feff}{text}").into_bytes(), text.replace('\n', "").into(), utf16]
    {
        let world = row_with_chest(48);
        let line = format!(
            "prune WORLD --margin 0 --strict --in-place --keep-file {}",
            world.file("keep.txt", bytes).display()
        );
        command(&world, &line).run().exits(0).complains(&["a:torch, beds:bed, doors:*"]);
        assert_left(&world, &[1]);
    }
    let world = row_with_chest(48);
    for (text, words) in [
        ("a:chest\n\u{201c}a:torch\u{201d}", &["line 2", "not a name"][..]),
        ("a:chest\na: torch", &["line 2", "not a name"]),
        ("# nothing", &["names no node"]),
        ("a:chets", &["whole map"]),
    ] {
        refuse(
            &world,
            &format!("prune WORLD --keep-file {}", world.file("keep.txt", text).display()),
            1,
            words,
        );
    }
}

#[test]
fn owned_nodes_among_what_would_go_are_a_doubt() {
    use voxherd_tests::block::{Metadata, index};

    let owned = |node, owner: &str| {
        let mut block = Block::filled(29, "a:stone").with([1, 2, 3], node);
        let mut metadata = Metadata::chest(&[]);
        metadata.fields.push((b"owner".into(), owner.into(), false));
        block.metadata.push((index([1, 2, 3]) as u16, metadata));
        block
    };
    let blocks = [
        owned("a:torch", "ann"),
        owned("a:door", ""),
        owned("p:protect", "bob"),
        owned("a:locked", "cy"),
    ];
    let world = World::new(Table::Pos, (0..).map(|x| [x * 20, 0, 0]).zip(blocks));
    let words = ["owner (2)", "p:protect of bob at 641,2,3", "--keep: a:locked, p:protect"];
    command(&world, "prune WORLD --keep a:torch --dry-run").run().exits(0).complains(&words);
    refuse(&world, "prune WORLD --keep a:torch --strict", 1, &words);
    assert_eq!(
        edit(&world, "prune WORLD --keep a:torch p:* a:locked --strict", 0)["blocks_deleted"],
        1
    );
}
