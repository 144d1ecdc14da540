//! A mapblock's metadata, timers and objects, for the jobs that know no format.

use std::collections::BTreeMap;

use voxherd::{CellPos, Name};
use voxherd_storage::MapblockPos;

use super::{ItemStack, Mapblock, Metadata, Object, inventory};
use crate::extras::{CellData, CellField, CellMetadata, CellTimer, Entity, FilledSlot, Stack};

/// What an item string stands for. One that cannot be read is its own name.
pub(super) fn stack_of(text: &[u8]) -> Option<Stack> {
    let unread = || Stack { name: text.into(), count: 1, wear: 0, metadata: "".into() };
    (!text.is_empty()).then(|| ItemStack::parse(text).as_ref().map_or_else(unread, Stack::from))
}

impl From<&ItemStack> for Stack {
    fn from(stack: &ItemStack) -> Stack {
        Stack {
            name: stack.name().into(),
            count: stack.count(),
            wear: stack.wear(),
            metadata: stack.metadata().into(),
        }
    }
}

impl From<&Object> for Entity {
    fn from(object: &Object) -> Entity {
        Entity {
            name: object.name().unwrap_or(Entity::NAMELESS.as_bytes()).into(),
            cell: object.cell(),
            stack: object.stack().as_ref().map(Stack::from),
        }
    }
}

impl Metadata {
    fn contents(&self, version: u8) -> CellMetadata {
        let mut contents = CellMetadata::default();
        for field in self.fields(version) {
            let (key, value) = (field.key.into(), field.value.into());
            contents.fields.push(CellField { key, value, is_private: field.private });
        }
        for slot in inventory::slots_of(self.inventory(version)) {
            let filled = |stack| FilledSlot { list: slot.list.into(), index: slot.index, stack };
            contents.slots.extend(stack_of(slot.item).map(filled));
        }
        contents.lists = inventory::list_names(self.inventory(version)).map(Name::from).collect();
        contents.lists.sort();
        contents.fields.sort();
        contents.slots.sort();
        contents
    }
}

impl Mapblock {
    pub(super) fn cell_data(&self) -> BTreeMap<usize, CellData> {
        let mut data = BTreeMap::<usize, CellData>::new();
        for entry in &self.metadata {
            data.entry(entry.cell.into()).or_default().metadata =
                entry.contents(self.metadata_version);
        }
        for timer in &self.timers {
            let [timeout, elapsed] =
                [0, 1].map(|i| i32::from_be_bytes(timer.times.as_chunks().0[i]));
            data.entry(timer.cell.into()).or_default().timer = Some(CellTimer { timeout, elapsed });
        }
        data.retain(|&cell, _| cell < MapblockPos::CELLS);
        data
    }

    pub(super) fn copy_cell_data(&mut self, from: &Mapblock, metadata: &[usize], timers: &[usize]) {
        let is_in = |cells: &[usize], cell: u16| cells.binary_search(&cell.into()).is_ok();
        self.retain_metadata(|entry| !is_in(metadata, entry.cell));
        for entry in from.metadata.iter().filter(|entry| is_in(metadata, entry.cell)) {
            self.add_metadata(entry.clone(), from.metadata_version);
        }
        self.timers.retain(|timer| !is_in(timers, timer.cell));
        self.timers.extend(from.timers.iter().filter(|timer| is_in(timers, timer.cell)));
    }

    /// Objects move and have no lasting name. So those that a job removed come back only if all that
    /// it added are still as they were: a dropped item that was renamed may have been picked up.
    pub(super) fn take_back_objects(
        &mut self,
        old: &Mapblock,
        new: &Mapblock,
    ) -> Result<bool, Vec<CellPos>> {
        let [old, new, now] = [old, new, self].map(Mapblock::read_objects);
        let removed = without(&old, &new);
        let added = without(&new, &old);
        let missing = without(&removed, &without(&now, &new));
        let mut objects = without(&now, &added);
        if objects.len() + added.len() != now.len() {
            return Err(added.iter().map(Object::cell).collect());
        }
        if added.is_empty() && missing.is_empty() {
            return Ok(false);
        }
        objects.extend(missing);
        self.write_objects(&objects)
            .map(|()| true)
            .map_err(|_| removed.iter().map(Object::cell).collect())
    }
}

/// `all`, less one for each of `others`.
fn without(all: &[Object], others: &[Object]) -> Vec<Object> {
    let mut counts = BTreeMap::<&Object, usize>::new();
    others.iter().for_each(|object| *counts.entry(object).or_default() += 1);
    let mut rest = Vec::new();
    for object in all {
        match counts.get_mut(object) {
            Some(count @ 1..) => *count -= 1,
            _ => rest.push(object.clone()),
        }
    }
    rest
}
