//! The objects that are stored with a mapblock: mobs, carts, dropped items.
//!
//! ```text
//! list    u8 version, u16 count, objects
//! object  u8 type, 3 x i32 position in 1/10,000 of a cell, u16 length, data
//! entity  (the data of type 7) u8 version, u16 name, u32 state; from version 1: u16 hp,
//!         3 x i32 velocity, i32 yaw, [u8 second version, 2 x i32 rotation, [16 bytes of id]]
//! ```

use std::ops::Range;

use voxherd_storage::CellPos;

use super::bytes::Reader;
use super::lua::{self, Document, Value};
use super::{BlockError, ItemStack, Mapblock};
use crate::turn::{Axis, Turn};

/// Unless its `max_objects_per_block` is raised, Luanti deletes all objects of a block with more.
pub const MAX_OBJECTS: usize = 256;

const LUA_ENTITY: u8 = 7;
const DROPPED_ITEM: &[u8] = b"__builtin:item";
const UNITS_PER_CELL: i32 = 10_000;

/// One stored object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Object {
    kind: u8,
    position: [i32; 3],
    data: Vec<u8>,
}

/// A mapblock holds at most 65,535 objects, each of at most 65,535 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("its objects would be too many or too large to store")]
pub struct ObjectsTooLarge;

/// The parts of an entity's data.
struct Entity<'a> {
    name: &'a [u8],
    state: &'a [u8],
    rest: &'a [u8],
}

impl Mapblock {
    /// Whether the block has any object.
    pub fn has_objects(&self) -> bool {
        self.objects.len() > Mapblock::NO_OBJECTS.len()
    }

    /// How many objects the block has.
    pub fn object_count(&self) -> usize {
        let mut reader = Reader { rest: &self.objects, part: "objects" };
        reader.u8().and_then(|_| reader.u16()).map_or(0, usize::from)
    }

    /// The objects, in stored order.
    pub fn read_objects(&self) -> Vec<Object> {
        let rest = self.objects.get(Mapblock::NO_OBJECTS.len()..).unwrap_or_default();
        let mut reader = Reader { rest, part: "objects" };
        (0..self.object_count()).map_while(|_| Object::read(&mut reader).ok()).collect()
    }

    /// Makes these the block's objects.
    pub fn write_objects(&mut self, objects: &[Object]) -> Result<(), ObjectsTooLarge> {
        let short = |len: usize| u16::try_from(len).map_err(|_| ObjectsTooLarge);
        let mut list = vec![self.objects.first().copied().unwrap_or(0)];
        list.extend(short(objects.len())?.to_be_bytes());
        for Object { kind, position, data } in objects {
            list.push(*kind);
            list.extend(position.iter().flat_map(|part| part.to_be_bytes()));
            list.extend(short(data.len())?.to_be_bytes());
            list.extend(data);
        }
        self.objects = list;
        Ok(())
    }
}

impl Object {
    /// The cell that it is in. A cell reaches half way to the next, and halves round away from 0.
    pub fn cell(&self) -> CellPos {
        let half = |part: i32| part.saturating_add(part.signum() * UNITS_PER_CELL / 2);
        self.position.map(|part| half(part) / UNITS_PER_CELL).into()
    }

    /// The name that its mod registered it under.
    pub fn name(&self) -> Option<&[u8]> {
        self.entity().map(|entity| entity.name)
    }

    /// Whether it is a dropped item, readable or not.
    pub fn is_dropped_item(&self) -> bool {
        self.name() == Some(DROPPED_ITEM)
    }

    /// What it is a stack of, if it is a dropped item.
    pub fn stack(&self) -> Option<ItemStack> {
        ItemStack::parse(&self.item_string()?.0)
    }

    /// Changes the stack of a dropped item, and no other byte of its state.
    pub fn set_stack(&mut self, stack: &ItemStack) {
        let Some((Entity { name, state, rest }, (_, place))) =
            self.entity().zip(self.item_string())
        else {
            return;
        };
        let state = match place {
            Some(Range { start, end }) => {
                [&state[..start], &lua::quoted(&stack.to_bytes()), &state[end..]].concat()
            }
            None => [&b"return {itemstring="[..], &lua::quoted(&stack.to_bytes()), b"}"].concat(),
        };
        let head = &self.data[..3 + name.len()];
        self.data = [head, &(state.len() as u32).to_be_bytes(), &state, rest].concat();
    }

    /// A copy that lies `offset` cells away. It has no id, so Luanti gives it one of its own.
    pub fn shifted(&self, offset: [i32; 3]) -> Object {
        const SECOND_VERSION_AT: usize = 18;
        const ID_AT: usize = 27;
        const ID_BYTES: usize = 16;
        let mut copy = self.clone();
        for (part, cells) in copy.position.iter_mut().zip(offset) {
            *part = part.saturating_add(cells.saturating_mul(UNITS_PER_CELL));
        }
        let rest = self.entity().map_or(&[][..], |entity| entity.rest);
        if offset != [0; 3] && rest.len() == ID_AT + ID_BYTES && rest[SECOND_VERSION_AT] == 2 {
            let start = self.data.len() - rest.len();
            copy.data[start + SECOND_VERSION_AT] = 1;
            copy.data.truncate(start + ID_AT);
        }
        copy
    }

    /// A copy in the cell `to`, turned about the middle of its cell.
    pub fn turned(&self, to: CellPos, turn: Turn) -> Object {
        const VELOCITY_AT: usize = 2;
        const CIRCLE: i32 = 360_000;
        let from = self.cell();
        let mut copy = self.shifted([0, 1, 2].map(|i| to.to_array()[i] - from.to_array()[i]));
        let [x, z] = turn
            .of([0, 2].map(|i| self.position[i].wrapping_sub(from.to_array()[i] * UNITS_PER_CELL)));
        copy.position[0] = to.x * UNITS_PER_CELL + x;
        copy.position[2] = to.z * UNITS_PER_CELL + z;
        let start =
            copy.data.len() - copy.entity().map_or(0, |entity| entity.rest.len()) + VELOCITY_AT;
        let numbers = copy.data.get_mut(start..).map(|rest| rest.as_chunks_mut::<4>().0);
        if let Some([speed_x, _, speed_z, yaw, ..]) = numbers {
            let speed = [*speed_x, *speed_z].map(|bytes| i32::from_be_bytes(bytes).max(-i32::MAX));
            [*speed_x, *speed_z] = turn.of(speed).map(i32::to_be_bytes);
            // In thousandths of a degree, anticlockwise from +z.
            let old = i32::from_be_bytes(*yaw) % CIRCLE;
            let mirrored = turn
                .mirror
                .map_or(old, |axis| if axis == Axis::X { -old } else { CIRCLE / 2 - old });
            *yaw =
                (mirrored - CIRCLE / 4 * i32::from(turn.quarters)).rem_euclid(CIRCLE).to_be_bytes();
        }
        copy
    }

    fn read(reader: &mut Reader<'_>) -> Result<Object, BlockError> {
        let kind = reader.u8()?;
        let position = [reader.u32()?, reader.u32()?, reader.u32()?].map(u32::cast_signed);
        Ok(Object { kind, position, data: reader.short_string()?.to_vec() })
    }

    fn entity(&self) -> Option<Entity<'_>> {
        let mut reader = Reader { rest: &self.data, part: "entity" };
        reader.u8().ok().filter(|_| self.kind == LUA_ENTITY)?;
        let (name, state) = (reader.short_string().ok()?, reader.long_string().ok()?);
        Some(Entity { name, state, rest: reader.rest })
    }

    /// With its place in the state, unless it is the whole state, as it was until 2014.
    fn item_string(&self) -> Option<(Vec<u8>, Option<Range<usize>>)> {
        let state = self.entity().filter(|entity| entity.name == DROPPED_ITEM)?.state;
        if !state.starts_with(b"return") && !state.starts_with(b"local _") {
            return Some((state.to_vec(), None));
        }
        let document = Document::parse(state).ok()?;
        match document.get(&document.root, "itemstring")? {
            Value::String(text, place) => Some((text.to_vec(), Some(place.clone()))),
            _ => None,
        }
    }
}
