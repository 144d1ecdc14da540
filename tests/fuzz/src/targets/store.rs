//! A store whose checksums are all right: its roots, table, records and the parts of its leaves.
//!
//! Each part of the input is written to both files. In a later part, `<#` and a byte stand for the
//! extent of the part with that number, and `<+` and `<=` for it as a plane and as side masks or
//! attachments of format 2. The last part is the root, from its serial number on.

use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex};

use voxherd::tools::{SnapshotTools, WorldOptionsTools};
use voxherd::{
    ApplyOptions, CellPos, ChunkGrid, ChunkId, Damage, Error, LeafId, NodeId, PlaneView, Rules,
    Snapshot, World, WorldOptions,
};
use voxherd_kernels::{Mask, PackedSides};
use voxherd_storage::codec::Writer;
use voxherd_storage::store::{Disk, Part, Store};
use voxherd_storage::{Anchor, Attachment};
use voxherd_worlds::Cube;
use voxherd_worlds::luanti::Attached;

use super::{MIB, input, mapblock, within};

const PAGE: usize = 4096;

/// The two files, which hold 16 MiB at most.
#[derive(Clone, Default)]
pub struct Memory(Arc<Mutex<[Vec<u8>; 2]>>);

pub fn check(input: &[u8]) -> bool {
    let disk = Memory::of(input::parts(input));
    let index_bytes = disk.len(Part::Index).unwrap() as usize;
    let Ok(mut world) = within(MIB + 32 * index_bytes, || disk.open()) else {
        return false;
    };
    let is_whole = contents(&world).is_ok();
    let was_changed = change(&mut world).is_ok();
    assert!(was_changed || !is_whole || world.names().count() > 60_000);

    // Whatever opens can be changed, and then opens as it was left.
    world.commit().unwrap();
    let before = contents(&world);
    assert!(before.is_ok() || !is_whole);
    drop(world);
    let after = contents(&disk.open().unwrap());
    assert!(after == before || !is_whole, "{before:?} became {after:?}");
    // Nor does compacting it change anything.
    if is_whole && Store::compact(&(Arc::new(disk.clone()) as Arc<dyn Disk>), &|| true).is_ok() {
        assert_eq!(contents(&disk.open().unwrap()), before);
    }
    is_whole
}

fn change(world: &mut World) -> Result<(), Error> {
    let first = world.values().next().map(|(name, _)| name.to_owned());
    let _ = world.set_value(&first.unwrap_or_default(), None);
    world.set_value("new", Some(b"value"))?;
    world.register_tag("new")?;
    world.add_label(ChunkId::new(9, 9, 9), "new")?;
    let node = world.names().register("new")?;
    let corner = world.leaf_ids().first().map_or(CellPos::new(0, 0, 0), |leaf| leaf.corner());
    world.set(corner, node)?;
    let rules = "[[worker]]\nname = 'w'\nreplace = { stone = 'air' }\nclear_metadata = true\n\
        relight = true\nwhere = [{ at = 'above', is = '*' }]";
    match world.leaf_count() {
        ..8 => world.apply(&Rules::parse(rules).unwrap(), ApplyOptions::new()).map(drop),
        _ => Ok(()),
    }
}

/// All that a world holds, as text, with a checksum for each plane.
fn contents(world: &Snapshot) -> Result<String, Damage> {
    let (names, grid) = (world.names().to_vec(), world.chunk_grid());
    let labels = |chunk| (chunk, grid.cells(chunk), world.export_labels(chunk));
    let labels = Vec::from_iter(world.labelled_chunks().into_iter().map(labels));
    let values = Vec::from_iter(world.values());
    let mut text = format!("{:?}", (&names, labels, values, world.time(), world.node_defs()));
    for id in world.leaf_ids() {
        let (view, leaf) = (world.leaf(id).unwrap(), world.stored_leaf(id).unwrap());
        view.verify()?;
        let mut nodes = match view.nodes()? {
            PlaneView::Cells(cells) => cells.to_vec(),
            uniform => vec![uniform.get(0)],
        };
        nodes.dedup();
        let is_known = |id: &NodeId| view.summary().contains(id) && usize::from(id.0) < names.len();
        assert!(nodes.iter().all(is_known));
        let attachments = leaf.attachments()?;
        for eighth in [0, 7] {
            let block = Attached::new(&attachments, eighth).mapblock(Cube::filled("air".into()));
            block.iter().for_each(|block| drop(block.encode()));
        }
        let has_sides = view.sides()?.is_some_and(|sides| *sides != [Mask::EMPTY; 6]);
        let planes = (nodes, view.light()?.get(9), view.param2()?.get(9), has_sides);
        text += &format!("{:?}", (id, view.version(), leaf.present, planes, attachments));
    }
    Ok(text)
}

/// A store with each kind of record, written as `docs/store.md` lays it out.
pub fn seeds() -> Vec<Vec<u8>> {
    let record =
        |write: &dyn Fn(&mut Writer) -> &mut Writer| write(&mut Writer::default()).0.clone();
    let extent = |part: u8| [b'<', b'#', part];
    let leaf = |x| LeafId::from_grid([x, 0, 0]).unwrap().to_bits();

    let mut nodes = vec![1; 65_536];
    nodes[2..].chunks_mut(2).for_each(|id| id.fill(0));
    nodes[..8].copy_from_slice(&[2, 0, 1, 0, 2, 0, 1, 0]);
    let mut listed = Vec::new();
    mapblock::furnished(29).attach(0, &mut listed);
    let mut attachments = Writer::default();
    attachments.put(listed.len() as u32);
    for Attachment { anchor, kind, bytes } in listed {
        match anchor {
            Anchor::Cell(cell) => attachments.put(0u8).put(cell),
            Anchor::Mapblock(eighth) => attachments.put(1u8).put(u16::from(eighth)),
        };
        attachments.put(kind).bytes(bytes);
    }
    let shelf = record(&|out| {
        out.put([leaf(0), 3]).put([0xffu8, 0, 0, 0, 0b11011]).bytes([0, 0, 1, 0, 2, 0]);
        out.put([0, 1, 2, 3].map(extent));
        out.put([leaf(1), 1]).put([1u8, 0, 15, 0, 0]).bytes([2, 0])
    });
    let [plane, blob] = [b'+', b'='].map(|kind| move |part: u8| [b'<', kind, part]);
    // Leaves of planes, of parts of both formats, and of one node, on the next shelf.
    let new_shelf = record(&|out| {
        out.put([0u8, 3, 0xff, 0]).put([2u8, 2, 3, 1, 0]).put([4, 5].map(plane));
        out.put([1u8, 1, 0]).put(plane(6)).put([4u8, 0, 0, 0, 0]).put([0u8, 7]);
        out.put([2u8, 0, 0]).put(blob(7)).put(1u8).put(blob(8));
        out.put([1u8, 1, 0x0f, 1]).put(0xffu8).put(extent(9)).bytes([0, 0, 1, 0, 2, 0]);
        out.put(0xffu8).put(extent(10)).put([0u8, 0, 0xff]).put(extent(11)).put(0u8);
        out.put([31u8, 1, 0xff, 0]).put([0u8, 3, 0, 15, 0, 0, 0, 0])
    });
    let mut sides = [Mask::EMPTY; 6];
    sides[4].0[33] = 5;
    let new_parts = [
        vec![0x11; PAGE],
        vec![0x22; PAGE],
        vec![0x0f; PAGE],
        PackedSides::pack(&sides).iter().flat_map(|word| word.to_le_bytes()).collect(),
        attachments.0.clone(),
    ];
    let definition = record(&|out| out.put([8u8, 63, 5]).bytes(""));
    let records = [
        (2, 0, record(&|out| out.bytes("ignore").bytes("air").bytes("stone"))),
        (3, 0, record(&|out| out.put([0i32, 0, 0, -1, 2, 3]))),
        (4, 0, record(&|out| out.put(0u8).bytes("wet").put(1u8).bytes("snow"))),
        (5, 0, record(&|out| out.put(3u64).put([0u64; 15]).put(7u64).put([0u64; 1023]))),
        (6, 0, record(&|out| out.bytes("host/motd").put(*b"hello"))),
        (6, 1, record(&|out| out.bytes("voxherd/nodes").bytes("stone").bytes(&definition))),
        (6, 2, record(&|out| out.bytes("voxherd/purge").put([1u64; 5]).bytes("manual"))),
        (7, leaf(0), shelf),
        (8, leaf(4), new_shelf),
    ];
    let mut parts = vec![nodes, vec![15; 32_768], vec![0; 24_576], attachments.0];
    parts.extend(new_parts);
    parts.extend_from_within(..3);
    let leaf_parts = parts.len() as u8;
    let mut table = Writer::default();
    for (kind, id, bytes) in records {
        table.put([kind, id]).put(extent(parts.len() as u8));
        parts.push(bytes);
    }
    let entries = parts.len() as u8 - leaf_parts;
    let root = |entries: u8, top: u8| {
        record(&|out| out.put([1u64, 5000]).put([5u32, 0]).put(u64::from(entries)).put(extent(top)))
    };
    let top = parts.len() as u8;
    let flat = [table.0.clone(), root(entries, top)];
    // With vacant entries enough for a second level.
    let above =
        record(&|out| out.put([1u64, 0]).put(extent(top)).put([1u64, 0]).put(extent(top + 1)));
    let deep = [vec![0; PAGE], table.0, above, root(128 + entries, top + 2)];
    let seed =
        |end: &[Vec<u8>]| input::join(&Vec::from_iter(parts.iter().chain(end).map(|p| &p[..])));
    vec![seed(&flat), seed(&deep)]
}

impl Memory {
    pub fn formatted() -> Memory {
        let disk = Memory::default();
        Store::format(&disk, ChunkGrid::default(), NodeId::AIR).unwrap();
        disk
    }

    pub fn open(&self) -> Result<World, Error> {
        WorldOptions::new().open_disk(Arc::new(self.clone()))
    }

    pub fn of(parts: Vec<Vec<u8>>) -> Memory {
        let (mut file, mut extents, mut last) = (vec![0; 2 * PAGE], Vec::new(), Vec::new());
        for part in parts.iter().take(256) {
            last = linked(part, &extents);
            extents.push(((file.len() / PAGE) as u64, last.len() as u32, crc32fast::hash(&last)));
            for _copy in 0..2 {
                file.extend(&last);
                file.resize((file.len() + usize::from(last.is_empty())).next_multiple_of(PAGE), 0);
            }
        }
        let mut root = [b"VOXHERD\0\x01\0\0\0\0\0\0\0", &last[..]].concat();
        root.resize(512, 0);
        let crc = crc32fast::hash(&root);
        root[12..16].copy_from_slice(&crc.to_le_bytes());
        [0, PAGE].into_iter().for_each(|at| file[at..][..512].copy_from_slice(&root));
        Memory(Arc::new(Mutex::new([file.clone(), file])))
    }
}

/// A part with its extents filled in.
fn linked(part: &[u8], extents: &[(u64, u32, u32)]) -> Vec<u8> {
    if !part.contains(&b'<') {
        return part.to_vec();
    }
    let (mut out, mut rest) = (Writer::default(), part);
    while let Some(byte) = rest.split_off_first() {
        match (byte, rest) {
            (b'<', [kind @ (b'#' | b'+' | b'='), number, after @ ..])
                if usize::from(*number) < extents.len() =>
            {
                let (page, len, crc) = extents[usize::from(*number)];
                match kind {
                    b'#' => out.put(page).put([len, crc]),
                    b'+' => out.number(page + 18).put(crc),
                    _ => out.number(page).number(len.into()).put(crc),
                };
                rest = after;
            }
            _ => _ = out.put(*byte),
        }
    }
    out.0
}

impl Disk for Memory {
    fn len(&self, part: Part) -> io::Result<u64> {
        Ok(self.0.lock().unwrap()[part as usize].len() as u64)
    }

    fn read(&self, part: Part, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let file = &self.0.lock().unwrap()[part as usize];
        io::Read::read_exact(&mut file.get(offset as usize..).unwrap_or_default(), buffer)
    }

    fn write(&self, part: Part, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let file = &mut self.0.lock().unwrap()[part as usize];
        let end = (offset as usize).checked_add(bytes.len()).filter(|&end| end <= 16 * MIB);
        let end = end.ok_or(ErrorKind::StorageFull)?;
        file.resize(file.len().max(end), 0);
        file[offset as usize..end].copy_from_slice(bytes);
        Ok(())
    }

    fn cut(&self, part: Part, len: u64) -> io::Result<()> {
        self.0.lock().unwrap()[part as usize].truncate(len as usize);
        Ok(())
    }

    fn sync(&self, _: Part) -> io::Result<()> {
        Ok(())
    }
}
