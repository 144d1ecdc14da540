//! Mapblocks behind the seam.

use std::any::Any;
use std::collections::BTreeMap;
use std::slice;
use std::sync::Arc;

use voxherd::CellPos;
use voxherd::tools::BlockSky;
use voxherd_storage::MapblockPos;

use super::{BlockError, Mapblock};
use crate::extras::{CellData, Entity};
use crate::memo::{Memo, SMALL_EXTRAS};
use crate::seam::{Blob, Codec, Decoded, Looked, NoData, Record, Unreadable};
use crate::{Cube, Damaged, JobError};

pub(crate) struct MapblockCodec;

/// Decodes records, and repeated blobs only once.
#[derive(Default)]
pub struct Decoder(Memo<Arc<Mapblock>>);

impl Mapblock {
    /// Decodes and checks a record's data.
    pub fn of(blob: &Blob) -> Result<Mapblock, BlockError> {
        match blob {
            Ok(bytes) => Mapblock::decode(bytes),
            Err(NoData::Null) => Err(BlockError::Null),
            Err(NoData::TooLarge) => Err(BlockError::TooLarge),
        }
    }
}

impl Decoder {
    pub fn decode(&self, record: &Record) -> Result<Arc<Mapblock>, BlockError> {
        self.0.get(
            record.blob.as_deref().unwrap_or_default(),
            || Mapblock::of(&record.blob).map(Arc::new),
            |block| block.extra_bytes() <= SMALL_EXTRAS,
        )
    }

    /// What `look` makes of a record's block.
    pub fn look<T>(
        &self,
        record: &Record,
        look: impl FnOnce(&Mapblock) -> Result<T, JobError>,
    ) -> Looked<T> {
        match self.decode(record) {
            Ok(block) => look(&block).map(Ok),
            Err(error) => Ok(Err(Unreadable::from(&error))),
        }
    }
}

impl Damaged {
    pub fn mapblock(block: MapblockPos, error: &BlockError) -> Damaged {
        Unreadable::from(error).at(block)
    }
}

impl From<&BlockError> for Unreadable {
    fn from(error: &BlockError) -> Unreadable {
        Unreadable { cause: error.to_string(), is_unsupported: error.is_unsupported() }
    }
}

impl Codec for MapblockCodec {
    fn decode(&self, blob: &Blob) -> Result<Box<dyn Decoded>, Unreadable> {
        match Mapblock::of(blob) {
            Ok(block) => Ok(Box::new(block)),
            Err(error) => Err(Unreadable::from(&error)),
        }
    }
}

impl Decoded for Mapblock {
    fn cubes(&self) -> &[Cube] {
        slice::from_ref(&self.cube)
    }

    fn cubes_mut(&mut self) -> &mut [Cube] {
        slice::from_mut(&mut self.cube)
    }

    fn height(&self, _: usize) -> i32 {
        0
    }

    fn patched(&mut self) -> Vec<u8> {
        self.flags |= Mapblock::DAY_NIGHT_DIFFERS;
        self.encode()
    }

    fn sky(&self, _: usize) -> BlockSky {
        BlockSky::of_flags(self.flags)
    }

    fn extra_bytes(&self) -> usize {
        Mapblock::extra_bytes(self)
    }

    fn cells_with_data(&self, _: usize) -> Vec<usize> {
        Mapblock::cells_with_data(self)
    }

    fn has_stacks(&self, _: usize, is_asked: &dyn Fn(usize) -> bool) -> bool {
        self.has_stacks_in(is_asked)
    }

    fn clear_data(&mut self, _: usize, is_cleared: &dyn Fn(usize) -> bool) -> bool {
        self.clear_cells(is_cleared)
    }

    fn data(&self, _: usize) -> BTreeMap<usize, CellData> {
        self.cell_data()
    }

    fn entities(&self, _: usize) -> Vec<Entity> {
        self.read_objects().iter().map(Entity::from).collect()
    }

    fn copy_data(&mut self, _: usize, from: &dyn Decoded, metadata: &[usize], timers: &[usize]) {
        self.copy_cell_data(mapblock(from), metadata, timers);
    }

    fn take_back_rest(
        &mut self,
        old: &dyn Decoded,
        new: &dyn Decoded,
    ) -> Result<bool, Vec<CellPos>> {
        self.take_back_objects(mapblock(old), mapblock(new))
    }

    fn is_placeholder(&self) -> bool {
        self.flags & Mapblock::NOT_GENERATED != 0
    }
}

fn mapblock(record: &dyn Decoded) -> &Mapblock {
    (record as &dyn Any).downcast_ref().expect("one codec decoded both")
}
