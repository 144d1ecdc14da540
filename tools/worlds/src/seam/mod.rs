//! The one seam between formats and jobs. A saved world is four things:
//!
//! - [`Records`]: bytes by position, scanned by box.
//! - A [`Codec`], which decodes a record to cubes, and patches it.
//! - [`Facts`], which every format must state in full.
//! - A [`Transaction`], through which every write passes.
//!
//! A format that gives those can be counted, drawn, edited, converted and sharded. The other methods
//! of [`Format`] and [`SavedWorld`] are for what is particular to one.

mod codec;
mod conversion;
mod definitions;
mod facts;
mod format;
mod found;
mod import;
mod land_units;
mod one_file;
mod pairs;
mod pass;
mod players;
mod reading;
mod records;
mod shard;
mod tally;
mod transaction;
pub mod undo;
mod world;

pub use codec::{Codec, Decoded, Needs, SharedDecoder, Unreadable};
pub use conversion::{
    Compacted, Compaction, Converted, Mapped, Mapping, Migrated, NewLand, Options, Request, Step,
};
pub use facts::{Facts, Light, Names, North, Param2, Shape};
pub use format::Format;
pub use found::Found;
pub use land_units::{LandUnit, LandUnits};
pub use one_file::{FileContents, OneFile};
pub use pairs::EachPair;
pub use pass::{Looked, each_record};
pub use players::{EachSlot, PlayerSlot, Players, SlotChange};
pub use reading::{AnyReading, Reader, Reading, RecordReader, Scanned, Take};
pub use records::{
    Batches, Blob, Change, NoData, Record, Records, list_records, read_box, stream_records,
};
pub use shard::{Outcome, Plan, ShardLog, ShardSource};
pub use tally::Tally;
pub use transaction::{Access, Commit, FollowUp, Transaction, rewrite, stage};
pub use world::{Description, Editor, SavedWorld};

pub use crate::stored::NewStore;
