//! Bytes that are kept with a cell.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use voxherd::{Attachment, CellPos};

use crate::engine::{VoxherdEngine, with};
use crate::pointers::{array, lend_list};
use crate::status::{Outcome, VoxherdStatus};
use crate::types::{VoxherdBox, VoxherdPos};

/// Bytes of one kind on one cell, such as a chest's contents.
#[repr(C)]
pub struct VoxherdAttachment {
    pub position: VoxherdPos,
    /// Kinds under 128 are those of worlds converted from other programs.
    pub kind: u8,
    /// To `voxherd_attach`, NULL says to drop them.
    pub data: *const c_void,
    pub length: usize,
}

/// The list that was lent last, and the bytes that it points to.
pub(crate) type Listed = (Vec<VoxherdAttachment>, Vec<Attachment>);

/// Sets or drops `count` attachments, all or nothing. A worker with `clear_metadata` drops all that
/// is attached to a cell whose node it changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_attach(
    engine: Option<&mut VoxherdEngine>,
    attachments: *const VoxherdAttachment,
    count: usize,
) -> VoxherdStatus {
    with(engine, |handle| {
        let read = |it: &VoxherdAttachment| {
            // SAFETY: the header's contract.
            let bytes = || unsafe { array(it.data.cast::<u8>(), it.length, "data") };
            Ok((CellPos::from(it.position), it.kind, (!it.data.is_null()).then(bytes).transpose()?))
        };
        // SAFETY: the header's contract.
        let all = unsafe { array(attachments, count, "attachments") }?;
        let all = all.iter().map(read).collect::<Outcome<Vec<_>>>()?;
        Ok(handle.engine.world_mut().attach_all(all)?)
    })
}

/// Lends all that is attached to the cells of a box, until the next call.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_attachments(
    engine: Option<&mut VoxherdEngine>,
    cells: VoxherdBox,
    attachments: Option<&mut MaybeUninit<*const VoxherdAttachment>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let found = handle.engine.world().attachments(cells.checked()?)?;
        let listed = |it: &Attachment| VoxherdAttachment {
            position: it.cell.into(),
            kind: it.kind,
            data: it.bytes.as_ptr().cast(),
            length: it.bytes.len(),
        };
        handle.attachments = (found.iter().map(listed).collect(), found);
        lend_list(&handle.attachments.0, attachments, count)
    })
}
