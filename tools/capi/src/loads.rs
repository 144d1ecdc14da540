//! Land in the host's own form, made ready on any thread.

use std::mem::MaybeUninit;

use voxherd::{Load, LoadBuilder, NodeId, Order, Section};

use crate::engine::{VoxherdEngine, with};
use crate::pointers::{array, required};
use crate::status::{Outcome, VoxherdStatus, bad_argument, guard};
use crate::types::{VoxherdBox, VoxherdPos};

const CELLS: usize = 4096;

/// The order of a section's cells. In both, x changes fastest.
pub type VoxherdOrder = u32;

/// Then y, and z slowest, as in a box and in Luanti.
pub const VOXHERD_ORDER_XYZ: VoxherdOrder = 0;
/// Then z, and y slowest, as in Minecraft.
pub const VOXHERD_ORDER_XZY: VoxherdOrder = 1;

/// One mapblock of 16 x 16 x 16 cells as the host keeps it. With neither `ids` nor `words`, every
/// cell holds `table[0]`.
#[repr(C)]
pub struct VoxherdSection {
    /// Its lowest cell. Each part is a multiple of 16.
    pub corner: VoxherdPos,
    pub order: VoxherdOrder,
    /// The node of each id: the section's palette, or that of all the host's ids.
    pub table: *const u16,
    pub table_count: usize,
    /// NULL, or 4,096 ids.
    pub ids: *const u16,
    /// NULL, or ids of `bits` each, from the lowest bits of each word, and none across two words.
    pub words: *const u64,
    pub word_count: usize,
    /// NULL for `filled_light` everywhere, or 4,096 bytes.
    pub light: *const u8,
    /// NULL for zeros, or 4,096 bytes.
    pub param2: *const u8,
    /// From 1 to 16.
    pub bits: u32,
    pub filled_light: u8,
}

/// Mapblocks that are ready to load or to hand over. Any thread may make and free one.
pub struct VoxherdLoad(pub(crate) Load);

impl VoxherdSection {
    /// # Safety
    /// Each pointer is null, or has the items that the struct says, for as long as it is borrowed.
    unsafe fn get(&self) -> Outcome<Section<'_>> {
        let corner = self.corner.into();
        // SAFETY: the caller's promise.
        let table: &[NodeId] =
            bytemuck::cast_slice(unsafe { array(self.table, self.table_count, "table") }?);
        let mut section = match (self.ids.is_null(), self.words.is_null(), table.first()) {
            (true, true, Some(&node)) => Section::filled(corner, node),
            (false, true, _) => {
                // SAFETY: the caller's promise.
                Section::new(corner, table, unsafe { array(self.ids, CELLS, "ids") }?)
            }
            (true, false, _) => {
                // SAFETY: the caller's promise.
                let words = unsafe { array(self.words, self.word_count, "words") }?;
                Section::packed(corner, table, self.bits, words)
            }
            _ => {
                return Err(bad_argument(
                    "a section needs a table, and must not have both ids and words",
                ));
            }
        };
        section = section.filled_light(self.filled_light).order(match self.order {
            VOXHERD_ORDER_XYZ => Order::Xyz,
            VOXHERD_ORDER_XZY => Order::Xzy,
            other => {
                return Err(bad_argument(format!("{other} is not a valid order of a section")));
            }
        });
        if !self.light.is_null() {
            // SAFETY: the caller's promise.
            section = section.light(unsafe { array(self.light, CELLS, "light") }?);
        }
        if !self.param2.is_null() {
            // SAFETY: the caller's promise.
            section = section.param2(unsafe { array(self.param2, CELLS, "param2") }?);
        }
        Ok(section)
    }
}

/// Makes `count` sections ready. It needs no engine, so any thread may do it. After an error `*load`
/// is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_prepare_load(
    sections: *const VoxherdSection,
    count: usize,
    load: Option<&mut MaybeUninit<Option<Box<VoxherdLoad>>>>,
) -> VoxherdStatus {
    guard(|| {
        let out = required(load, "load")?.write(None);
        let mut builder = LoadBuilder::new();
        // SAFETY: the header's contract.
        for section in unsafe { array(sections, count, "sections") }? {
            // SAFETY: the header's contract.
            builder.add(unsafe { section.get() }?)?;
        }
        *out = Some(Box::new(VoxherdLoad(builder.finish())));
        Ok(())
    })
}

/// Writes every cell of a load, all or nothing. It wakes no worker. The load is still to be freed.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_load(
    engine: Option<&mut VoxherdEngine>,
    load: Option<&VoxherdLoad>,
) -> VoxherdStatus {
    with(engine, |handle| Ok(handle.engine.world_mut().load(&required(load, "load")?.0)?))
}

/// Frees a load. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_load_free(load: Option<Box<VoxherdLoad>>) {
    guard(|| {
        drop(load);
        Ok(())
    });
}

/// Evicts a box, and forgets the labels and visit times of the chunks that lie wholly in it. Export
/// those first to keep them.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_unload(
    engine: Option<&mut VoxherdEngine>,
    cells: VoxherdBox,
) -> VoxherdStatus {
    with(engine, |handle| Ok(handle.engine.world_mut().unload(cells.checked()?).map(drop)?))
}
