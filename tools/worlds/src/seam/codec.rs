//! From a record's bytes to cubes, and back.

use std::any::Any;
use std::collections::BTreeMap;

use voxherd::CellPos;
use voxherd::tools::BlockSky;
use voxherd_storage::MapblockPos;

use super::Blob;
use crate::extras::{CellData, Entity};
use crate::{Cube, Damaged, JobError};

pub trait Codec: Sync {
    /// Decodes and checks all of a record. The result must not depend on where the record is, since
    /// equal records are decoded only once.
    fn decode(&self, blob: &Blob) -> Result<Box<dyn Decoded>, Unreadable>;
}

/// A record's cubes, and all else that it holds. A cube is named by its place among them.
pub trait Decoded: Any + Send + Sync {
    fn cubes(&self) -> &[Cube];

    fn cubes_mut(&mut self) -> &mut [Cube];

    /// How many mapblocks above the record's position a cube is.
    fn height(&self, cube: usize) -> i32;

    /// The record with its cubes as they are now, and with every byte that those do not decide.
    fn patched(&mut self) -> Vec<u8>;

    /// Refuses cubes that the format cannot hold. A dry run asks too.
    fn check(&self, _pos: MapblockPos) -> Result<(), JobError> {
        Ok(())
    }

    /// Only asked of a format with [`Light::DayAndNight`](super::Light::DayAndNight).
    fn sky(&self, _cube: usize) -> BlockSky {
        BlockSky::default()
    }

    /// Roughly the memory that it holds besides its cells.
    fn extra_bytes(&self) -> usize {
        0
    }

    /// The cells that have metadata or a timer, once each.
    fn cells_with_data(&self, _cube: usize) -> Vec<usize> {
        Vec::new()
    }

    /// Whether any of some cells has an inventory that holds something.
    fn has_stacks(&self, _cube: usize, _is_asked: &dyn Fn(usize) -> bool) -> bool {
        false
    }

    /// Drops the metadata and timers of some cells, and returns whether there were any.
    fn clear_data(&mut self, _cube: usize, _is_cleared: &dyn Fn(usize) -> bool) -> bool {
        false
    }

    /// The metadata and timers, by cell.
    fn data(&self, _cube: usize) -> BTreeMap<usize, CellData> {
        BTreeMap::new()
    }

    /// The objects that are stored with a cube. One may have strayed out of it.
    fn entities(&self, _cube: usize) -> Vec<Entity> {
        Vec::new()
    }

    /// Gives some cells the metadata, and some the timers, that they have in another record of this
    /// format. Both lists are sorted.
    fn copy_data(
        &mut self,
        _cube: usize,
        _from: &dyn Decoded,
        _metadata: &[usize],
        _timers: &[usize],
    ) {
    }

    /// Takes back what a job did to all that belongs to no cell, when it made `new` of `old`.
    /// Returns whether that changed anything; or where objects have changed since, and so stay.
    fn take_back_rest(
        &mut self,
        _old: &dyn Decoded,
        _new: &dyn Decoded,
    ) -> Result<bool, Vec<CellPos>> {
        Ok(false)
    }

    /// Whether it only holds a place, and the game has still to generate its land.
    fn is_placeholder(&self) -> bool {
        false
    }
}

/// Why a record cannot be decoded.
#[derive(Clone, Debug)]
pub struct Unreadable {
    pub cause: String,
    /// Whether it may be sound, and only beyond this reader.
    pub is_unsupported: bool,
}

impl Unreadable {
    /// The entry in a report for the record at `block`.
    pub fn at(&self, block: MapblockPos) -> Damaged {
        Damaged { block, leaf: None, error: self.cause.clone(), unsupported: self.is_unsupported }
    }
}
