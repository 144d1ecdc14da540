//! A section up to 1.12: numeric ids, each with four bits of data. They get the names that later
//! versions have for them, from the table in `numeric.txt`.

use std::cell::RefCell;
use std::sync::LazyLock;

use foldhash::HashMap;
use voxherd_storage::Name;

use super::nbt::Tag;
use super::section::{CELLS, Nibbles, array, nibble, nibbles};
use super::{AIR, ChunkError, Section};
use crate::split_state;

/// A state's key is its id, and below that its data and one more bit for a door's hinge.
const DATA_BITS: usize = 5;
/// A cell is stored as twelve bits of id and four of data, which make its code.
const CODES: usize = 1 << 16;
const ROW: usize = 16;
const DOUBLE_PLANT: usize = 175;
const UPPER_HALF: usize = 8;

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("numeric.txt")));

thread_local! {
    /// For each code, and then for the key of each whole door or plant: 1 + its index in the palette
    /// that is being made. Otherwise all 0.
    static PLACES: RefCell<Box<Places>> = RefCell::new(bytemuck::zeroed_box());
}

type Places = [u16; CODES + (256 << DATA_BITS)];

/// The arrays of one section.
pub(super) struct Stored<'a> {
    y: i32,
    blocks: &'a [u8; CELLS],
    data: &'a Nibbles,
    /// The high bits of the ids, which only mods use.
    add: Option<&'a Nibbles>,
    wide: &'a [WideCell],
}

/// The arrays of a section that was stored in another way.
pub(super) struct Rebuilt {
    y: i32,
    blocks: Box<[u8; CELLS]>,
    data: Box<Nibbles>,
    add: Box<Nibbles>,
    wide: Vec<WideCell>,
}

/// A cell whose id or data is too wide for the arrays, which have air there.
struct WideCell {
    cell: usize,
    id: u32,
    data: u32,
}

struct Table {
    /// By key.
    states: Vec<Option<Name>>,
    has_halves: [bool; 256],
    /// The states of each old item name, by its damage value.
    items: HashMap<&'static str, Vec<String>>,
}

impl Rebuilt {
    /// From the id and the data of each cell.
    pub(super) fn new(y: i32, cells: impl IntoIterator<Item = (u32, u32)>) -> Rebuilt {
        let mut section = Rebuilt {
            y,
            blocks: bytemuck::zeroed_box(),
            data: bytemuck::zeroed_box(),
            add: bytemuck::zeroed_box(),
            wide: Vec::new(),
        };
        for (cell, (id, data)) in (0..CELLS).zip(cells).filter(|(_, (id, _))| *id != 0) {
            if id >= 1 << 12 || data >= 1 << 4 {
                section.wide.push(WideCell { cell, id, data });
                continue;
            }
            let shift = cell % 2 * 4;
            section.blocks[cell] = id as u8;
            section.add[cell / 2] |= ((id >> 8) as u8) << shift;
            section.data[cell / 2] |= (data as u8) << shift;
        }
        section
    }

    pub(super) fn stored(&self) -> Stored<'_> {
        let Rebuilt { y, blocks, data, add, wide } = self;
        Stored { y: *y, blocks, data, add: Some(add), wide }
    }
}

impl<'a> Stored<'a> {
    pub(super) fn new(
        y: i32,
        blocks: Tag<'a>,
        data: Tag<'a>,
        add: Tag<'a>,
    ) -> Result<Stored<'a>, ChunkError> {
        let (blocks, data) = (array(blocks, "Blocks")?, array(data, "Data")?);
        Ok(Stored { y, blocks, data, add: nibbles(add, "Add")?, wide: &[] })
    }

    fn codes(&self) -> Box<[u16; CELLS]> {
        let mut codes = bytemuck::zeroed_box::<[u16; CELLS]>();
        let mut add_nibbles = |nibbles: &Nibbles, shift: u32| {
            for (pair, &byte) in codes.as_chunks_mut::<2>().0.iter_mut().zip(nibbles) {
                *pair = [
                    pair[0] | u16::from(byte & 15) << shift,
                    pair[1] | u16::from(byte >> 4) << shift,
                ];
            }
        };
        add_nibbles(self.data, 0);
        self.add.inspect(|add| add_nibbles(add, 12));
        codes.iter_mut().zip(self.blocks).for_each(|(code, &id)| *code |= u16::from(id) << 4);
        codes
    }

    fn key(&self, cell: usize) -> usize {
        let high = self.add.map_or(0, |add| usize::from(nibble(add, cell)) << 8);
        (high | usize::from(self.blocks[cell])) << DATA_BITS | usize::from(nibble(self.data, cell))
    }

    /// The section, unless it is all air.
    fn decode(&self, all: &[Stored<'_>], places: &mut Places) -> Option<Section> {
        let (mut ids, mut listed) = (self.codes(), Vec::new());
        for (first, row) in (0..).step_by(ROW).zip(ids.as_chunks_mut::<ROW>().0) {
            let (place, [low, high]) =
                (places[usize::from(row[0])], bytemuck::cast::<_, [u128; 2]>(*row));
            if place != 0 && low == high && low == low.rotate_left(16) {
                *row = [place - 1; ROW];
                continue;
            }
            for (cell, id) in (first..).zip(row) {
                *id = match places[usize::from(*id)] {
                    0 => self.list(cell, *id, all, places, &mut listed),
                    place => place - 1,
                };
            }
        }
        listed.iter().for_each(|&(place, _)| places[place] = 0);
        let name = |(_, key): (usize, usize)| {
            let unknown = || name_by_number((key >> DATA_BITS) as u32, key as u32 & 15);
            TABLE.states.get(key).cloned().flatten().unwrap_or_else(unknown)
        };
        let mut names = Vec::from_iter(listed.into_iter().map(name));
        let mut wide_places = HashMap::default();
        for &WideCell { cell, id, data } in self.wide {
            ids[cell] = *wide_places.entry((id, data)).or_insert_with(|| {
                names.push(name_by_number(id, data));
                names.len() as u16 - 1
            });
        }
        Section::unless_air(self.y, names, ids)
    }

    /// The index in the palette for a code that has none. Half of a door or a tall plant never has
    /// one, since its state depends on its other half.
    #[cold]
    fn list(
        &self,
        cell: usize,
        code: u16,
        all: &[Stored<'_>],
        places: &mut Places,
        listed: &mut Vec<(usize, usize)>,
    ) -> u16 {
        let (mut place, mut key) = (usize::from(code), self.key(cell));
        if TABLE.has_halves.get(key >> DATA_BITS) == Some(&true) {
            key = self.whole_key(cell, all);
            place = CODES + key;
        }
        if places[place] == 0 {
            listed.push((place, key));
            places[place] = listed.len() as u16;
        }
        places[place] - 1
    }

    /// The key of half a door or a tall plant, with what only its other half stores.
    fn whole_key(&self, cell: usize, all: &[Stored<'_>]) -> usize {
        let key = self.key(cell);
        let (id, is_upper) = (key >> DATA_BITS, key & UPPER_HALF != 0);
        let other = cell as i32 + if is_upper { -256 } else { 256 };
        let section = all.iter().find(|section| section.y == self.y + (other >> 12));
        let other = section.map(|section| section.key(other as usize % CELLS));
        let other = other.filter(|other| other & !7 == (key ^ UPPER_HALF) & !7).unwrap_or(0);
        let (lower, upper) = if is_upper { (other, key) } else { (key, other) };
        let hinge = if id == DOUBLE_PLANT { 0 } else { (upper & 1) << 4 };
        key & !7 | lower & 7 | hinge
    }
}

/// The name of a mod's block.
fn name_by_number(id: u32, data: u32) -> Name {
    format!("numeric:{id}[data={data}]").into()
}

/// The sections of a chunk that are not all air.
pub(super) fn sections(all: &[Stored<'_>]) -> Vec<Section> {
    match all {
        [] => Vec::new(),
        _ => PLACES
            .with_borrow_mut(|places| all.iter().filter_map(|it| it.decode(all, places)).collect()),
    }
}

/// The later name of an item that was saved with a damage value beside its name.
pub(super) fn item(name: &str, damage: i32) -> Option<&'static str> {
    let states = TABLE.items.get(name.strip_prefix("minecraft:")?)?;
    Some(split_state(&states[damage as usize & 15]).0)
}

impl Table {
    fn parse(text: &'static str) -> Table {
        let mut table = Table {
            states: vec![None; 256 << DATA_BITS],
            has_halves: [false; 256],
            items: HashMap::default(),
        };
        let mut shorthands = Vec::<(&str, &str)>::new();
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (id, old_name, pattern) = match Vec::from_iter(line.split_whitespace())[..] {
                [shorthand, "=", text] => {
                    shorthands.push((shorthand, text));
                    continue;
                }
                [id, pattern] => (id, None, pattern),
                [id, old_name, pattern] => (id, Some(old_name), pattern),
                _ => unreachable!("a line of numeric.txt has two or three words"),
            };
            let pattern = shorthands.iter().fold(pattern.to_owned(), |p, s| p.replace(s.0, s.1));
            let states = Vec::from_iter((0..1 << DATA_BITS).map(|data| spell(&pattern, data)));
            if let Ok(id) = id.parse::<usize>() {
                table.has_halves[id] = pattern.contains("lower|upper");
                for (data, state) in states.iter().enumerate() {
                    let name = if id == 0 { AIR } else { state };
                    table.states[id << DATA_BITS | data] = Some(name.into());
                }
            }
            table.items.extend(old_name.map(|name| (name, states)));
        }
        table
    }
}

/// Makes the choices in a pattern.
fn spell(pattern: &str, data: usize) -> String {
    let mut name = "minecraft:".to_owned();
    for (index, part) in pattern.split(['{', '}']).enumerate() {
        if index % 2 == 0 {
            name += part;
            continue;
        }
        let (mask, choices) = part.split_once(':').unwrap_or((part, ""));
        let mask: usize = mask.parse().expect("a choice in numeric.txt starts with its mask");
        let value = (data & mask) >> mask.trailing_zeros();
        let mut choices = choices.split('|');
        match part.contains(':') {
            true => name += choices.clone().nth(value).or(choices.next()).unwrap_or(""),
            false => name += &value.to_string(),
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_id_of_the_game_has_a_name_with_sorted_properties() {
        for key in (0..256 << DATA_BITS).filter(|key| !matches!(key >> DATA_BITS, 253 | 254)) {
            let name = TABLE.states[key].as_ref().unwrap_or_else(|| panic!("{key}")).to_text();
            assert!(!name.contains(['$', '{', '|', '}']), "{name}");
            assert!(split_state(&name).1.is_sorted(), "{name}");
        }
    }
}
