//! Mapblocks made from a seed, with all the oddities that real ones have.

use std::collections::BTreeSet;

use crate::block::{Block, CELLS, Metadata, NOT_GENERATED};

/// The nodes of random blocks.
pub const NODES: [&str; 10] = [
    "air",
    "a:stone",
    "a:dirt",
    "a:dirt_dry",
    "a:sand",
    "a:iron_ore",
    "b:water",
    "b:water_flowing",
    "b:snow",
    "A:stone",
];

/// A stream of numbers from a seed.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    /// The same seed gives the same numbers.
    pub fn new(seed: u64) -> Random {
        Random(voxherd_kernels::mix(seed, 0))
    }

    /// A number from 0 to `end - 1`.
    pub fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (((self.0 >> 32) * end as u64) >> 32) as usize
    }

    /// True one time in `times`.
    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    /// One of the items.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// Any bytes.
    pub fn bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.below(256) as u8).collect()
    }

    /// A sound block of any version.
    pub fn block(&mut self) -> Block {
        let mut block = Block::filled(self.pick(&[25, 26, 27, 28, 29, 29, 29]), "air");
        block.flags = self.below(8) as u8 | if self.one_in(6) { NOT_GENERATED } else { 0 };
        block.timestamp = self.pick(&[0, 77, 0x0102_0304, u32::MAX]);
        if block.version >= 27 {
            block.lighting_complete = self.below(1 << 16) as u16;
        }
        block.names = self.name_table();
        let used = block.names.len() - self.below(block.names.len().min(3));
        let ids: Vec<u16> = block.names[..used].iter().map(|entry| entry.0).collect();
        block.ids = self.plane(&ids);
        let turn = self.below(block.names.len());
        block.names.rotate_left(turn);
        block.light = self.plane(&[0x00, 0x0f, 0x0f, 0x3e, 0x77, 0xe2, 0xf0, 0xff]);
        block.param2 = self.plane(&[0, 0, 1, 2, 3, 127, 128, 255]);
        if self.one_in(2) {
            let version = block.version;
            block.metadata =
                self.cells().into_iter().map(|i| (i, self.metadata(version))).collect();
            let mut timed = self.cells();
            timed.extend(block.metadata.iter().map(|entry| entry.0).step_by(2));
            let timed = BTreeSet::from_iter(timed).into_iter().rev();
            block.timers = timed.map(|cell| (cell, [5000, self.below(5000) as i32])).collect();
        }
        for _ in 0..self.pick(&[0, 0, 1, 3]) {
            let length = self.below(40);
            block.objects.push((7, [-10_000, 25, self.below(99) as i32], self.bytes(length)));
        }
        block
    }

    /// Names may come twice, and ids are dense or scattered.
    fn name_table(&mut self) -> Vec<(u16, String)> {
        let count = self.pick(&[1, 1, 2, 3, 5, 9, 14, 60, 300]);
        let (first, step) = self.pick(&[(0, 1), (0, 1), (3, 7), (65_535, 40_503)]);
        let entry = |index: usize| {
            let name = match self.below(if count > 20 { 40 } else { 12 }) {
                0 => "ignore".to_owned(),
                1..12 => self.pick(&NODES).to_owned(),
                _ => format!("a:kind{}", self.below(200)),
            };
            ((first + index * step) as u16, name)
        };
        (0..count).map(entry).collect()
    }

    /// One value throughout, layers, noise, or one value with a few others in it.
    fn plane<T: Copy>(&mut self, values: &[T]) -> Vec<T> {
        let layers: Vec<T> = (0..16).map(|_| self.pick(values)).collect();
        let style = self.below(6);
        let value = |index: usize| match style {
            0 => layers[0],
            1 => layers[index / 16 % 16],
            2 if !self.one_in(50) => layers[0],
            _ => self.pick(values),
        };
        (0..CELLS).map(value).collect()
    }

    /// A few distinct cell indexes, in no order.
    fn cells(&mut self) -> Vec<u16> {
        let first = self.pick(&[0, 4095, 1000]);
        (0..self.pick(&[1, 3, 40])).map(|i| ((first + i * 1237) % CELLS) as u16).collect()
    }

    fn metadata(&mut self, version: u8) -> Metadata {
        let mut metadata = Metadata::chest(&["a:stone 99", "b:pick 1 300"]);
        if self.one_in(3) {
            metadata.inventory = b"EndInventory\n".into();
        }
        // A reader that searches for the inventory's end, and does not parse, trips over this.
        let value = [b"\nEndInventory\n".to_vec(), self.bytes(5)].concat();
        metadata.fields.push((b"note".into(), value, version >= 28 && self.one_in(2)));
        metadata.fields.truncate(self.below(4));
        metadata
    }
}
