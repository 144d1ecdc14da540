//! Flipped bits and shortened files: an error that names the leaf, or else the right data.

use std::fs;
use std::path::{Path, PathBuf};

use voxherd::{
    ApplyOptions, Cell, CellBox, ChunkId, Error, Faces, LeafId, NodeId, Rules, Snapshot,
    StoreError, World, WorldOptions,
};
use voxherd_storage::store::{Disk, Part};

use crate::support::{Contents, FakeDisk, Rng, at, leaf};

/// Each of the two leaves has three planes and a page of attachments. Their side masks share the
/// page after the first leaf's planes, from its start.
const PAGES: usize = 9;
const SHARED_PAGE: usize = 3;
const SIDE_MASK_BYTES: usize = 4 * (32 + 6 + 5);

/// Two leaves side by side with every part in a slot, labels and a value, in one commit.
fn fill(world: &mut World) {
    let cell = Cell { node: world.names().register("stone").unwrap(), light: 3, param2: 4 };
    world.write([(at(-1, 0, 0), cell), (at(0, 0, 0), cell)]).unwrap();
    for x in [-1, 0] {
        world.attach(at(x, 0, 0), 200, Some(&[7; 4084])).unwrap();
    }
    world.register_tag("seen").unwrap();
    world.add_label(ChunkId::new(0, 0, 0), "seen").unwrap();
    world.set_value("value", Some(b"bytes")).unwrap();
    world.commit().unwrap();
}

fn filled_disk() -> (FakeDisk, World) {
    let disk = FakeDisk::formatted(NodeId::AIR);
    let mut world = disk.open(&WorldOptions::new()).unwrap();
    fill(&mut world);
    (disk, world)
}

/// Real files, so that reads go through the mapping, and the same world in memory.
fn filled_folder() -> (tempfile::TempDir, World) {
    let folder = tempfile::tempdir().unwrap();
    fill(&mut WorldOptions::new().unwritten(voxherd::Unwritten::Air).open(&folder).unwrap());
    let mut twin = crate::store::crashes::twin(voxherd::Unwritten::Air);
    fill(&mut twin);
    (folder, twin)
}

fn path(folder: &impl AsRef<Path>, part: Part) -> PathBuf {
    folder.as_ref().join(part.file_name())
}

/// The leaves that are damaged. Each says so by name both ways, and the others are right.
fn damaged_leaves(world: &Snapshot, sound: &Snapshot) -> Vec<LeafId> {
    assert_eq!(world.leaf_ids(), sound.leaf_ids());
    let is_damaged = |&id: &LeafId| {
        let (used, verified) = (Contents::of_leaf(world, id), world.leaf(id).unwrap().verify());
        let Err(damage) = used else {
            assert_eq!((used, verified), (Contents::of_leaf(sound, id), Ok(())));
            return false;
        };
        assert_eq!((damage.leaf, verified.unwrap_err().leaf), (id, id));
        assert!(damage.to_string().contains(&format!("leaf {id}")), "{damage}");
        assert_eq!(Contents::of_leaf(world, id), Err(damage), "it stays an error");
        true
    };
    world.leaf_ids().into_iter().filter(is_damaged).collect()
}

/// Runs `check` on a store whose file held `bytes` before it was opened, and again on one whose
/// file got them just after.
fn before_and_after_opening(
    folder: &tempfile::TempDir,
    part: Part,
    bytes: &[u8],
    mut check: impl FnMut(Result<World, Error>),
) {
    let (file, open) = (path(folder, part), || WorldOptions::new().open_read_only(folder));
    let (sound, early) = (fs::read(&file).unwrap(), open());
    overwrite(&file, bytes);
    check(early);
    check(open());
    overwrite(&file, &sound);
}

/// Not `fs::write`: some file systems flush a file that is emptied and written again.
fn overwrite(file: &Path, bytes: &[u8]) {
    let mut file = fs::File::options().write(true).open(file).unwrap();
    std::io::Write::write_all(&mut file, bytes).unwrap();
    file.set_len(bytes.len() as u64).unwrap();
}

#[test]
fn a_flipped_bit_in_any_page_of_the_leaves_names_its_leaf() {
    let ((folder, sound), mut rng) = (filled_folder(), Rng(1));
    let bytes = fs::read(path(&folder, Part::Leaves)).unwrap();
    assert_eq!(bytes.len(), PAGES * 4096);
    for page in 0..PAGES {
        let in_use = if page == SHARED_PAGE { 2 * SIDE_MASK_BYTES } else { 4096 };
        for offset in [0, rng.below(in_use), in_use - 1] {
            let mut flipped = bytes.clone();
            flipped[page * 4096 + offset] ^= 1 << rng.below(8);
            before_and_after_opening(&folder, Part::Leaves, &flipped, |world| {
                assert_eq!(damaged_leaves(&world.unwrap(), &sound).len(), 1);
            });
        }
    }
}

#[test]
fn shortened_leaves_name_each_leaf_that_was_cut() {
    let (folder, sound) = filled_folder();
    let bytes = fs::read(path(&folder, Part::Leaves)).unwrap();
    for len in (0..bytes.len()).step_by(4096).flat_map(|page| [page, page + 4095]) {
        before_and_after_opening(&folder, Part::Leaves, &bytes[..len], |world| {
            let cut = if len < (SHARED_PAGE + 2) * 4096 { 2 } else { 1 };
            assert_eq!(damaged_leaves(&world.unwrap(), &sound).len(), cut);
        });
    }
}

#[test]
fn a_shortened_index_is_an_error_or_the_last_commit() {
    let (folder, sound) = filled_folder();
    let (bytes, mut errors) = (fs::read(path(&folder, Part::Index)).unwrap(), 0);
    for len in (0..bytes.len()).step_by(4096).flat_map(|page| [page, page + 9, page + 511]) {
        let bytes = &bytes[..len.min(bytes.len() - 1)];
        before_and_after_opening(&folder, Part::Index, bytes, |world| match world {
            Ok(world) => assert_eq!(Contents::of(&world), Contents::of(&sound)),
            Err(Error::Store(StoreError::DamagedIndex { .. })) => errors += 1,
            Err(error) => panic!("{error}"),
        });
    }
    assert!(errors > 10);
}

#[test]
fn a_flipped_bit_anywhere_in_the_index_is_got_round_and_mended() {
    let ((disk, sound), mut rng, options) = (filled_disk(), Rng(2), WorldOptions::new());
    let (contents, mut noticed) = (Contents::of(&sound), 0);
    // Every byte of the roots, and of the start of each other page, where the records are.
    let len = disk.lens()[Part::Index as usize];
    let in_use =
        |&byte: &usize| byte % 4096 < if byte < 8192 { 512 } else { 24 } || byte % 257 == 0;
    for byte in (0..len).filter(in_use) {
        let disk = disk.now().killed();
        disk.flip_bit(Part::Index, byte * 8 + rng.below(8));
        let world = disk.open(&options).unwrap();
        assert_eq!(Contents::of(&world), contents, "byte {byte}");
        assert!(world.warnings().len() == 1 || byte % 4096 >= 512 || byte >= 8192);
        noticed += world.warnings().len();
        drop(world);
        assert_eq!(disk.open(&options).unwrap().warnings(), [""; 0]);
    }
    println!("{} bits flipped, {noticed} in use", (0..len).filter(in_use).count());
    assert!(noticed > 1024 + 200);
}

#[test]
fn an_unreadable_page_of_the_index_is_got_round() {
    let (disk, sound) = filled_disk();
    for page in 0..disk.lens()[Part::Index as usize].div_ceil(4096) {
        let disk = disk.now().killed();
        disk.spoil(Part::Index, page as u64);
        let world = disk.open(&WorldOptions::new()).unwrap();
        assert_eq!(Contents::of(&world), Contents::of(&sound), "page {page}");
    }
    let disk = disk.now().killed();
    (0..2).for_each(|root| disk.spoil(Part::Index, root));
    let error = disk.open(&WorldOptions::new()).err().unwrap();
    assert!(error.to_string().contains("bad sector"), "{error}");
}

#[test]
fn damage_to_both_copies_of_a_record_says_what_was_lost() {
    let (disk, _world) = filled_disk();
    let mut errors = String::new();
    for page in 0..disk.lens()[Part::Index as usize] / 4096 {
        let disk = disk.now().killed();
        [page, page + 1].into_iter().for_each(|page| disk.flip_bit(Part::Index, page * 4096 * 8));
        errors.extend(disk.open(&WorldOptions::new()).err().map(|error| format!("{error}\n")));
    }
    for what in ["both roots", "leaf (0, 0, 0)", "leaf (-4, 0, 0)", "node names", "labels", "table"]
    {
        assert!(errors.contains(what), "{what} is not in {errors}");
    }
}

/// A store in which one part of leaf (0, 0, 0) is damaged.
fn with_damaged(part: &str) -> (FakeDisk, World) {
    let (disk, _world) = filled_disk();
    let second_masks = SHARED_PAGE * 4096 + SIDE_MASK_BYTES;
    let damaged = (0..PAGES).map(|page| page * 4096).chain([second_masks]).find_map(|offset| {
        let disk = disk.now().killed();
        disk.flip_bit(Part::Leaves, offset * 8);
        let world = disk.open(&WorldOptions::new()).unwrap();
        let damage = world.leaf(leaf(0, 0, 0)).unwrap().verify().err()?;
        damage.cause.contains(part).then_some((disk, world))
    });
    damaged.unwrap()
}

#[test]
fn every_use_of_a_damaged_leaf_fails_and_changes_nothing() {
    let (_, mut world) = with_damaged("nodes");
    let rules = Rules::parse("[[worker]]\nname = 'w'\nreplace = { stone = 'air' }").unwrap();
    let beside = Contents::of_leaf(&world, leaf(-1, 0, 0));
    let results = [
        world.get(at(9, 9, 9)).map(drop),
        world.read(CellBox::new([-3; 3], [3; 3])).map(drop),
        world.write([(at(-1, 0, 0), NodeId::AIR), (at(9, 9, 9), NodeId::AIR)]),
        world.apply(&rules, ApplyOptions::new()).map(drop),
    ];
    for result in results {
        assert!(matches!(result, Err(Error::Damage(damage)) if damage.leaf == leaf(0, 0, 0)));
    }
    assert_eq!(Contents::of_leaf(&world, leaf(-1, 0, 0)), beside);
    world.set(at(500, 0, 0), NodeId::AIR).unwrap();
    world.commit().unwrap();
}

#[test]
fn a_damaged_leaf_can_be_evicted() {
    for part in ["nodes", "light", "param2", "side masks", "attachments"] {
        let (disk, mut world) = with_damaged(part);
        world.evict(leaf(0, 0, 0).cells()).unwrap_or_else(|error| panic!("{part}: {error}"));
        world.commit().unwrap();
        drop(world);
        let world = disk.open(&WorldOptions::new()).unwrap();
        assert_eq!(world.leaf_ids(), [leaf(-1, 0, 0)]);
        assert_eq!(world.side_mask(at(-1, 0, 0)).unwrap(), Faces::ALL);
    }
}

/// Changes the shelf of leaf (0, 0, 0) in both copies, and makes every checksum above it right.
fn forge_shelf(disk: &FakeDisk, forge: impl Fn(&mut [u8])) {
    let read = |offset: u64, len: u32| {
        let mut bytes = vec![0; len as usize];
        disk.read(Part::Index, offset, &mut bytes).unwrap();
        bytes
    };
    let change = |extent: &mut [u8], change: &dyn Fn(&mut [u8])| {
        let page: u64 = bytemuck::pod_read_unaligned(&extent[..8]);
        let mut bytes = read(page * 4096, bytemuck::pod_read_unaligned(&extent[8..12]));
        change(&mut bytes);
        (page..page + 2).for_each(|page| disk.write(Part::Index, page * 4096, &bytes).unwrap());
        extent[12..16].copy_from_slice(&crc32fast::hash(&bytes).to_le_bytes());
    };
    let mut root = read(0, 512);
    change(&mut root[48..64], &|table| {
        let key = [8u64, leaf(0, 0, 0).to_bits()].map(u64::to_le_bytes).concat();
        change(
            &mut table.chunks_mut(32).find(|entry| entry.starts_with(&key)).unwrap()[16..],
            &forge,
        );
    });
    root[12..16].fill(0);
    let crc = crc32fast::hash(&root);
    root[12..16].copy_from_slice(&crc.to_le_bytes());
    [0, 4096].into_iter().for_each(|at| disk.write(Part::Index, at, &root).unwrap());
}

#[test]
fn a_palette_that_makes_no_sense_names_its_leaf() {
    let disk = FakeDisk::formatted(NodeId::AIR);
    let mut world = disk.open(&WorldOptions::new()).unwrap();
    let nodes = ["a", "b"].map(|name| world.names().register(name).unwrap());
    world.write([(at(1, 1, 1), nodes[0]), (at(2, 2, 2), nodes[1])]).unwrap();
    world.commit().unwrap();
    drop(world);
    // After the place, the version, two sets of eighths and the count of planes.
    const PALETTE: usize = 5;
    let forged = |entry: u8| {
        let disk = disk.now().killed();
        forge_shelf(&disk, |shelf| {
            assert_eq!(shelf[PALETTE..][..4], [2, 3, 4, 0], "air, a, b and a vacant code");
            shelf[PALETTE + 2] = entry;
        });
        disk.open(&WorldOptions::new())
    };
    let no_such_node = forged(99).unwrap_err().to_string();
    assert!(no_such_node.contains("the entry of leaf (0, 0, 0) is not valid"), "{no_such_node}");

    let world = forged(0).unwrap();
    let view = world.leaf(leaf(0, 0, 0)).unwrap();
    let errors = [view.verify().unwrap_err(), view.nodes().unwrap_err()];
    for error in errors.map(Error::from).into_iter().chain(world.get(at(9, 9, 9)).err()) {
        let text = error.to_string();
        assert!(text.contains("leaf (0, 0, 0)") && text.contains("the palette lacks"), "{text}");
    }
    assert!(world.get(at(2, 2, 2)).is_err());
}
