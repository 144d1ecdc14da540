//! Mapblocks, with their metadata, objects and timers.
//!
//! ```text
//! one part    a blob as it is stored
//! two parts   the version, and what zstd is to compress
//! four parts  the header, the cells and the metadata for zlib, and the rest
//! ```

use std::io::{Read, Write};

use flate2::Compression;
use voxherd_worlds::Cube;
use voxherd_worlds::luanti::{
    Attached, Field, InventoryList, ItemStack, MAX_BLOCK_BYTES, Mapblock, Timer,
};

use super::{MIB, input, within};

pub fn check(input: &[u8]) -> bool {
    let parts = input::parts(input);
    let plain_bytes = MIB + 32 * parts.iter().map(Vec::len).sum::<usize>();
    let (blob, memory) = match &parts[..] {
        [head, cells, metadata, rest] if head.len() <= 6 && head.first() != Some(&29) => {
            ([&head[..], &zlib(cells), &zlib(metadata), rest].concat(), plain_bytes)
        }
        [version, plain] if version == &[29] => {
            ([vec![29], zstd::bulk::compress(plain, 1).unwrap()].concat(), plain_bytes)
        }
        _ => (parts[0].clone(), 3 * MAX_BLOCK_BYTES),
    };
    let Ok(block) = within(memory, || Mapblock::decode(&blob)) else {
        return false;
    };
    assert!(block.cube.cells.ids.iter().all(|&id| usize::from(id) < block.cube.names.len()));
    let again = reread(&block);
    if block.version == 29 {
        // Only the ids may be numbered anew, and all after them keeps its bytes.
        let [old, new] = [&blob, &again].map(|blob| unzstd(&blob[1..]));
        let names = block.cube.names.iter().map(|name| 4 + name.as_bytes().len());
        let after_ids = 12 + names.sum::<usize>() + 2 * block.cube.cells.ids.len();
        assert!(old.is_empty() || old[..10] == new[..10] && old[after_ids..] == new[after_ids..]);
    }
    check_store(&block);
    check_upgrade(&block, &blob);
    check_edits(block);
    true
}

/// Asserts that the block reads back as it is, and gives its blob.
fn reread(block: &Mapblock) -> Vec<u8> {
    let blob = block.encode();
    assert!(Mapblock::decode(&blob).as_ref() == Ok(block), "it does not read back");
    blob
}

fn check_store(block: &Mapblock) {
    let mut attachments = Vec::new();
    block.attach(5, &mut attachments);
    let back = Attached::new(&attachments, 5).mapblock(block.cube.clone());
    assert!(back.as_ref() == Ok(block), "it does not come back from a store");
}

fn check_upgrade(block: &Mapblock, blob: &[u8]) {
    if let Some(blob) = Mapblock::recompress(blob, Some(1), true).unwrap() {
        let mut expected = Mapblock { version: 29, ..block.clone() };
        if block.version < 29 {
            expected.upgrade_metadata();
        }
        assert!(Mapblock::decode(&blob) == Ok(expected), "compressing it again changes it");
    }
}

fn check_edits(mut block: Mapblock) {
    let (mut objects, stored) = (block.read_objects(), block.objects.clone());
    block.write_objects(&objects).unwrap();
    assert_eq!(block.objects, stored);
    let stack = ItemStack::new("a:\"new\"\n", 2, 3);
    for object in &mut objects {
        assert_eq!(object.shifted([0; 3]), *object);
        assert_eq!(object.shifted([1, -40_000, 1 << 30]).name(), object.name());
        object.cell();
        if object.stack().is_some() {
            object.set_stack(&stack);
            assert_eq!(object.stack().as_ref(), Some(&stack));
        }
    }
    // An object may have grown too large.
    let _ = block.write_objects(&objects);

    let version = block.metadata_version;
    for entry in &mut block.metadata {
        let lists = entry.lists(version);
        entry.set_field(version, b"text", Some(b"\nEndInventory\n"));
        entry.set_field(version, b"owner", None);
        assert!(entry.fields(version).any(|field| field.key == b"text"));
        assert!(entry.fields(version).all(|field| field.key != b"owner"));
        assert_eq!(entry.lists(version), lists);
    }
    reread(&block);
    block.set_metadata(7, &[Field { private: true, ..Field::new("key", "secret") }], &[]);
    block.clear_cells(|cell| cell % 2 == 0);
    reread(&block);
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for version in [25, 27, 28, 29] {
        let blob = furnished(version).encode();
        seeds.push(input::join(&[&blob]));
        if version == 29 {
            seeds.push(input::join(&[&[29], &unzstd(&blob[1..])]));
            continue;
        }
        let (head, mut rest) = blob.split_at(if version >= 27 { 6 } else { 4 });
        let [cells, metadata] = [(); 2].map(|()| {
            let mut plain = Vec::new();
            flate2::bufread::ZlibDecoder::new(&mut rest).read_to_end(&mut plain).unwrap();
            plain
        });
        seeds.push(input::join(&[head, &cells, &metadata, rest]));
    }
    seeds
}

/// A block with something in each of its parts.
pub fn furnished(version: u8) -> Mapblock {
    let mut block = Mapblock { version, ..Mapblock::new(Cube::filled("air".into())) };
    block.cube.names.push("a:chest".into());
    block.cube.cells.ids[1..4].fill(1);
    let book = ItemStack::new("a:book", 1, 9).with_metadata(&[("text", "one \"two\"")]);
    let slots = vec![Some(ItemStack::new("a:stone", 99, 0)), None, Some(book)];
    let main = InventoryList { name: "main".into(), width: 0, slots };
    block.set_metadata(1, &[Field::new("owner", "me")], &[main]);
    block.set_metadata(3, &[Field::new("text", "hello")], &[]);
    block.timers.push(Timer { cell: 2, times: [0, 0, 3, 232, 0, 0, 0, 5] });
    let states = [
        "return {itemstring=\"a:stone 5\",age=1.5}",
        "local _={};_[1]=\"a:b\";return {[\"itemstring\"]=_[1]}",
        "a:old 2",
    ];
    block.objects = vec![0, 0, states.len() as u8];
    for state in states.map(str::as_bytes) {
        let rest = [&[0; 18][..], &[2], &[1; 24]].concat();
        let data = [b"\x01\0\x0e__builtin:item\0\0\0", &[state.len() as u8][..], state, &rest];
        let data = data.concat();
        block.objects.extend([&[7][..], &[1; 12], &[0, data.len() as u8], &data].concat());
    }
    block
}

fn zlib(plain: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

/// Empty if the frame asks for a larger window than libzstd streams with.
fn unzstd(frame: &[u8]) -> Vec<u8> {
    zstd::decode_all(frame).unwrap_or_default()
}
