//! From a record's bytes to cubes, and back.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use voxherd::tools::BlockSky;
use voxherd::{CellPos, Name};
use voxherd_storage::MapblockPos;

use super::{Blob, Looked, Record};
use crate::extras::{CellData, Entity};
use crate::memo::{Memo, SMALL_EXTRAS};
use crate::{Cube, Damaged, JobError, Warning};

pub trait Codec: Sync {
    /// Decodes and checks all of a record. The result must not depend on where the record is, since
    /// equal records are decoded only once.
    fn decode(&self, blob: &Blob) -> Result<Box<dyn Decoded>, Unreadable>;

    /// As [`Codec::decode`], and refuses a record that cannot be patched. It may leave out what is not
    /// needed, if patching keeps that anyway.
    fn decode_to_edit(&self, blob: &Blob, _needs: Needs) -> Result<Box<dyn Decoded>, Unreadable> {
        self.decode(blob)
    }

    /// What [`Records::check_targets`](super::Records::check_targets) says of a small file that this
    /// version of its game has saved.
    fn check_targets(
        &self,
        _targets: &[Name],
        _game_version: Option<i32>,
    ) -> Result<Vec<Warning>, JobError> {
        Ok(Vec::new())
    }
}

/// What an edit looks at.
#[derive(Clone, Copy)]
pub struct Needs {
    pub light: bool,
    /// The cubes that hold nothing else.
    pub air: bool,
}

impl Needs {
    pub const ALL_NODES: Needs = Needs { light: false, air: true };
}

/// Decodes records for a job that only looks at them, and equal small ones only once.
#[derive(Default)]
pub struct SharedDecoder(Memo<Arc<dyn Decoded>>);

impl SharedDecoder {
    pub fn decode(&self, codec: &dyn Codec, blob: &Blob) -> Result<Arc<dyn Decoded>, Unreadable> {
        let decode = || codec.decode(blob).map(Arc::from);
        self.0
            .get(blob.as_deref().unwrap_or_default(), decode, |it| it.extra_bytes() <= SMALL_EXTRAS)
    }

    /// What `look` makes of a record.
    pub fn look<T>(
        &self,
        codec: &dyn Codec,
        record: &Record,
        look: impl FnOnce(&dyn Decoded) -> Result<T, JobError>,
    ) -> Looked<T> {
        match self.decode(codec, &record.blob) {
            Ok(decoded) => look(&*decoded).map(Ok),
            Err(error) => Ok(Err(error)),
        }
    }
}

/// A record's cubes, and all else that it holds. A cube is named by its place among them.
pub trait Decoded: Any + Send + Sync {
    fn cubes(&self) -> &[Cube];

    fn cubes_mut(&mut self) -> &mut [Cube];

    /// How many mapblocks above the record's position a cube is.
    fn height(&self, cube: usize) -> i32;

    /// The position of a cube, if the record is at `record`.
    fn position(&self, record: MapblockPos, cube: usize) -> MapblockPos {
        MapblockPos { y: record.y + self.height(cube), ..record }
    }

    /// How many cubes of air it has besides, if those were not [needed](Needs).
    fn cubes_left_out(&self) -> usize {
        0
    }

    /// The place of the cube at a height, if it has one there.
    fn index_at(&self, height: i32) -> Option<usize> {
        (0..self.cubes().len()).find(|&cube| self.height(cube) == height)
    }

    fn cube_at(&self, height: i32) -> Option<&Cube> {
        self.cubes().get(self.index_at(height)?)
    }

    /// The version of the game that saved it, if that decides what its names and metadata mean.
    fn game_version(&self) -> Option<i32> {
        None
    }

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

    /// Whether patching drops an inventory that holds something, since its node is now another.
    fn loses_stacks(&self) -> bool {
        false
    }

    /// The metadata by cell, as bytes for [`Decoded::set_packed_data`] in a format of the same game.
    fn packed_data(&self, _cube: usize) -> BTreeMap<usize, &[u8]> {
        BTreeMap::new()
    }

    fn set_packed_data(&mut self, _cell: CellPos, _packed: &[u8]) {}

    /// How long players have been near it, if its game has counted that.
    fn inhabited_seconds(&self) -> Option<u64> {
        None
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
