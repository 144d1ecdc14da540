//! Writes and reads Luanti mapblocks of versions 25 to 29. The reader panics on anything amiss.
//!
//! ```text
//! 25-28  version flags [lighting: 27 up] widths zlib(nodes) zlib(metadata) objects timestamp names timers
//! 29     version zstd(flags lighting timestamp names widths nodes metadata objects timers)
//! ```

use std::io::{Read, Write};

/// Cells in a mapblock.
pub const CELLS: usize = 4096;
/// The flag without which an old server may not send a block to its players.
pub const DAY_NIGHT_DIFFERS: u8 = 0x02;
/// The flag of a block that the map generator has not finished.
pub const NOT_GENERATED: u8 = 0x08;

/// All that a mapblock holds, as it is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// The format, from 25 to 29.
    pub version: u8,
    /// The flag byte.
    pub flags: u8,
    /// Stored from version 27; read as `0xffff` before.
    pub lighting_complete: u16,
    /// The game time of the last save.
    pub timestamp: u32,
    /// The name table, in stored order.
    pub names: Vec<(u16, String)>,
    /// Each cell's id in `names`.
    pub ids: Vec<u16>,
    /// Each cell's day light + 16 * night light.
    pub light: Vec<u8>,
    /// Each cell's param2.
    pub param2: Vec<u8>,
    /// Metadata by cell index, in stored order.
    pub metadata: Vec<(u16, Metadata)>,
    /// Static objects: type, position and data.
    pub objects: Vec<(u8, [i32; 3], Vec<u8>)>,
    /// Timers by cell index, in stored order.
    pub timers: Vec<(u16, Timer)>,
}

/// The metadata of one cell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metadata {
    /// Key, value and whether it is private.
    pub fields: Vec<(Vec<u8>, Vec<u8>, bool)>,
    /// The inventory's text, with its last line.
    pub inventory: Vec<u8>,
}

/// Timeout and elapsed time, in milliseconds.
pub type Timer = [i32; 2];

impl Metadata {
    /// A chest with these item strings and one empty slot.
    pub fn chest(stacks: &[&str]) -> Metadata {
        let mut text = format!("List main {}\nWidth 0\n", stacks.len() + 1);
        stacks.iter().for_each(|stack| text += &format!("Item {stack}\n"));
        text += "Empty\nEndInventoryList\nEndInventory\n";
        let fields = vec![(b"infotext".to_vec(), b"Chest".to_vec(), false)];
        Metadata { fields, inventory: text.into_bytes() }
    }
}

/// The index of the cell at `[x, y, z]` within its mapblock.
pub fn index([x, y, z]: [i32; 3]) -> usize {
    ((z & 15) * 256 + (y & 15) * 16 + (x & 15)) as usize
}

impl Block {
    /// A generated, dark block of one node.
    pub fn filled(version: u8, node: &str) -> Block {
        Block {
            version,
            flags: 0,
            lighting_complete: 0xffff,
            timestamp: 1234,
            names: vec![(0, node.to_owned())],
            ids: vec![0; CELLS],
            light: vec![0; CELLS],
            param2: vec![0; CELLS],
            metadata: Vec::new(),
            objects: Vec::new(),
            timers: Vec::new(),
        }
    }

    /// The block with `node` in one cell.
    pub fn with(mut self, cell: [i32; 3], node: &str) -> Block {
        if !self.names.iter().any(|entry| entry.1 == node) {
            let free = (0..).find(|id| self.names.iter().all(|entry| entry.0 != *id)).unwrap();
            self.names.push((free, node.to_owned()));
        }
        self.ids[index(cell)] = self.names.iter().find(|entry| entry.1 == node).unwrap().0;
        self
    }

    /// The node in the cell with this index.
    pub fn node(&self, index: usize) -> &str {
        let entry = self.names.iter().find(|entry| entry.0 == self.ids[index]);
        &entry.expect("an id has no name").1
    }

    /// The blob that a database holds.
    pub fn encode(&self) -> Vec<u8> {
        self.encode_tampered(|_, _| {})
    }

    /// The blob, after `tamper` has had each part before compression.
    pub fn encode_tampered(&self, mut tamper: impl FnMut(Part, &mut Vec<u8>)) -> Vec<u8> {
        let mut body = Vec::new();
        for part in Part::order(self.version) {
            let mut bytes = self.write(part);
            tamper(part, &mut bytes);
            body.extend(if part.is_zlib(self.version) { zlib(&bytes) } else { bytes });
        }
        let mut blob = vec![self.version];
        blob.extend(if self.version >= 29 { zstd_frame(&body) } else { body });
        blob
    }

    /// Reads a blob to its last byte.
    pub fn decode(blob: &[u8]) -> Block {
        let version = blob[0];
        assert!((25..=29).contains(&version), "version {version}");
        let body =
            if version == 29 { zstd::decode_all(&blob[1..]).unwrap() } else { blob[1..].into() };
        let (mut block, mut input) = (Block::filled(version, "ignore"), Input(&body));
        for part in Part::order(version) {
            if part.is_zlib(version) {
                let bytes = input.inflate();
                let mut inner = Input(&bytes);
                block.read(part, &mut inner);
                assert!(inner.0.is_empty(), "bytes are left after {part:?}");
            } else {
                block.read(part, &mut input);
            }
        }
        assert!(input.0.is_empty(), "bytes are left after the timers");
        block
    }

    /// A block from before version 28 has the newer list only if a field is private.
    fn metadata_version(&self) -> u8 {
        let mut fields = self.metadata.iter().flat_map(|entry| &entry.1.fields);
        if self.version >= 28 || fields.any(|field| field.2) { 2 } else { 1 }
    }

    fn write(&self, part: Part) -> Vec<u8> {
        let mut out = Vec::new();
        let short = |number: usize| u16::try_from(number).unwrap().to_be_bytes();
        let long = |number: usize| u32::try_from(number).unwrap().to_be_bytes();
        match part {
            Part::Flags => {
                out.push(self.flags);
                if self.version >= 27 {
                    out.extend(self.lighting_complete.to_be_bytes());
                }
            }
            Part::Timestamp => out.extend(self.timestamp.to_be_bytes()),
            Part::Names => {
                out.push(0);
                out.extend(short(self.names.len()));
                for (id, name) in &self.names {
                    out.extend([&id.to_be_bytes(), &short(name.len()), name.as_bytes()].concat());
                }
            }
            Part::Widths => out.extend([2, 2]),
            Part::Nodes => {
                out.extend(self.ids.iter().flat_map(|id| id.to_be_bytes()));
                out.extend(&self.light);
                out.extend(&self.param2);
            }
            Part::Metadata if self.metadata.is_empty() => out.push(0),
            Part::Metadata => {
                let version = self.metadata_version();
                out.push(version);
                out.extend(short(self.metadata.len()));
                for (cell, metadata) in &self.metadata {
                    out.extend(cell.to_be_bytes());
                    out.extend(long(metadata.fields.len()));
                    for (key, value, private) in &metadata.fields {
                        out.extend(
                            [&short(key.len())[..], key, &long(value.len()), value].concat(),
                        );
                        out.extend((version == 2).then_some(u8::from(*private)));
                    }
                    out.extend(&metadata.inventory);
                }
            }
            Part::Objects => {
                out.push(0);
                out.extend(short(self.objects.len()));
                for (kind, position, data) in &self.objects {
                    out.push(*kind);
                    out.extend(position.iter().flat_map(|part| part.to_be_bytes()));
                    out.extend(short(data.len()));
                    out.extend(data);
                }
            }
            Part::Timers => {
                out.push(10);
                out.extend(short(self.timers.len()));
                for (cell, timer) in &self.timers {
                    out.extend(cell.to_be_bytes());
                    out.extend(timer.iter().flat_map(|time| time.to_be_bytes()));
                }
            }
        }
        out
    }

    fn read(&mut self, part: Part, input: &mut Input) {
        match part {
            Part::Flags => {
                self.flags = input.u8();
                if self.version >= 27 {
                    self.lighting_complete = input.u16();
                }
            }
            Part::Timestamp => self.timestamp = input.u32(),
            Part::Names => {
                assert_eq!(input.u8(), 0, "the name table's version");
                self.names = input.list(|i| (i.u16(), String::from_utf8(i.short_text()).unwrap()));
                let ids: std::collections::BTreeSet<_> = self.names.iter().map(|e| e.0).collect();
                assert_eq!(ids.len(), self.names.len(), "an id is listed twice");
            }
            Part::Widths => assert_eq!(input.take(2), [2, 2], "the widths"),
            Part::Nodes => {
                self.ids = (0..CELLS).map(|_| input.u16()).collect();
                self.light = input.take(CELLS).into();
                self.param2 = input.take(CELLS).into();
            }
            Part::Metadata => {
                let version = input.u8();
                if version != 0 {
                    self.metadata = input.list(|input| (input.u16(), input.metadata(version)));
                    assert_eq!(version, self.metadata_version(), "metadata version");
                }
            }
            Part::Objects => {
                assert_eq!(input.u8(), 0, "the objects' version");
                self.objects = input.list(|i| (i.u8(), i.numbers(), i.short_text()));
            }
            Part::Timers => {
                assert_eq!(input.u8(), 10, "the size of a timer");
                self.timers = input.list(|input| (input.u16(), input.numbers()));
            }
        }
    }
}

/// A stretch of a mapblock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The flags and `lighting_complete`.
    Flags,
    /// The timestamp.
    Timestamp,
    /// The name table.
    Names,
    /// The widths of an id and of the two params.
    Widths,
    /// Ids, light and param2.
    Nodes,
    /// The metadata list.
    Metadata,
    /// The static objects.
    Objects,
    /// The timers.
    Timers,
}

impl Part {
    /// The parts as a block of this version stores them.
    pub fn order(version: u8) -> [Part; 8] {
        use Part::*;
        if version >= 29 {
            [Flags, Timestamp, Names, Widths, Nodes, Metadata, Objects, Timers]
        } else {
            [Flags, Widths, Nodes, Metadata, Objects, Timestamp, Names, Timers]
        }
    }

    fn is_zlib(self, version: u8) -> bool {
        version < 29 && matches!(self, Part::Nodes | Part::Metadata)
    }
}

/// One zlib stream.
pub fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// One zstd frame that, like the engine's, does not state its size.
fn zstd_frame(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn take(&mut self, count: usize) -> &'a [u8] {
        self.0.split_off(..count).expect("the block is cut short")
    }

    fn u8(&mut self) -> u8 {
        self.take(1)[0]
    }

    fn u16(&mut self) -> u16 {
        u16::from_be_bytes(self.take(2).try_into().unwrap())
    }

    fn u32(&mut self) -> u32 {
        u32::from_be_bytes(self.take(4).try_into().unwrap())
    }

    fn numbers<const N: usize>(&mut self) -> [i32; N] {
        std::array::from_fn(|_| self.u32() as i32)
    }

    fn short_text(&mut self) -> Vec<u8> {
        let length = self.u16();
        self.take(length.into()).into()
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.u16()).map(|_| item(self)).collect()
    }

    fn metadata(&mut self, version: u8) -> Metadata {
        let mut fields = Vec::new();
        for _ in 0..self.u32() {
            let (key, length) = (self.short_text(), self.u32());
            fields.push((key, self.take(length as usize).into(), version == 2 && self.u8() == 1));
        }
        let mut inventory = Vec::new();
        loop {
            let end = self.0.iter().position(|&byte| byte == b'\n').expect("an endless inventory");
            let line = self.take(end + 1);
            inventory.extend(line);
            if line == b"EndInventory\n" {
                return Metadata { fields, inventory };
            }
        }
    }

    fn inflate(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        flate2::bufread::ZlibDecoder::new(&mut self.0).read_to_end(&mut bytes).unwrap();
        bytes
    }
}
