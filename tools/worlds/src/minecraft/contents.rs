//! The metadata and timers of a converted mapblock: chests' items, signs' text, doors' state.

use super::mapping::{BlockMapping, Extras};
use crate::losses::{LeftOut, Losses};
use crate::luanti::{Field, InventoryList, ItemStack, Mapblock, Metadata, Timer};
use crate::minecraft::anvil::BlockEntity;

/// The version of the metadata list in a new mapblock.
const LIST_VERSION: u8 = 2;
/// In a field's value, this stands for a sign's text. After a `$` it is Luanti's own.
const TEXT: &str = "{text}";

/// What the cells of one mapblock hold.
#[derive(Default)]
pub(super) struct Contents {
    metadata: Vec<Metadata>,
    timers: Vec<Timer>,
}

impl Contents {
    /// Gives a cell what its node needs, filled from its block entity.
    pub(super) fn add(
        &mut self,
        cell: u16,
        extras: &Extras,
        entity: Option<&BlockEntity>,
        mapping: &BlockMapping,
        losses: &mut Losses,
    ) {
        if let Some(millis) = extras.timer_millis {
            self.timers.push(Timer { cell, times: (i64::from(millis) << 32).to_be_bytes() });
        }
        let nothing = BlockEntity::default();
        let entity = entity.unwrap_or(&nothing);
        let (mut values, mut has_text) = (Vec::new(), false);
        for (key, value) in &extras.fields {
            let parts =
                Vec::from_iter(value.split("${text}").map(|part| part.replace(TEXT, &entity.text)));
            let takes_text = value.split("${text}").any(|part| part.contains(TEXT));
            has_text |= takes_text;
            if !takes_text || !entity.text.is_empty() {
                values.push((key, parts.join("${text}")));
            }
        }
        losses.leave_out(LeftOut::BlockEntities, u64::from(!has_text && !entity.text.is_empty()));
        losses.leave_out(LeftOut::LootTables, entity.has_loot_table.into());
        let fields = Vec::from_iter(values.iter().map(|(key, value)| Field::new(key, value)));
        let lists = inventory(extras, entity, mapping, losses);
        if !fields.is_empty() || !lists.is_empty() {
            self.metadata.push(Metadata::new(cell, LIST_VERSION, &fields, &lists));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.metadata.is_empty() && self.timers.is_empty()
    }

    pub(super) fn put_in(self, block: &mut Mapblock) {
        self.metadata.into_iter().for_each(|entry| block.add_metadata(entry, LIST_VERSION));
        block.timers = self.timers;
    }
}

/// Minecraft's slots are numbered on through the lists.
fn inventory(
    extras: &Extras,
    entity: &BlockEntity,
    mapping: &BlockMapping,
    losses: &mut Losses,
) -> Vec<InventoryList> {
    let mut lists = Vec::from_iter(extras.lists.iter().map(|(name, slots)| InventoryList {
        name: name.clone(),
        width: 0,
        slots: vec![None; usize::from(*slots)],
    }));
    for stack in entity.stacks.iter().filter(|stack| stack.item != "minecraft:air") {
        let slot = lists.iter_mut().flat_map(|list| &mut list.slots).nth(stack.slot.into());
        match (slot.filter(|slot| slot.is_none()), mapping.item(&stack.item)) {
            (None, _) => losses.leave_out(LeftOut::Stacks, 1),
            (_, None) => Losses::tally(&mut losses.unmapped_items, &stack.item, stack.count.into()),
            (Some(slot), Some(item)) => {
                *slot = Some(ItemStack::new(item, stack.count, 0));
                losses.leave_out(LeftOut::ItemData, stack.has_data.into());
            }
        }
    }
    lists
}
