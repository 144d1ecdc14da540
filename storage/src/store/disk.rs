//! The one narrow trait that all of a store's I/O passes through.

use std::io;

use super::{Mapped, NoBorrows};

/// One of a store's two files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// The roots, the directory of leaves, names and labels.
    Index,
    /// Planes, side masks and attachments.
    Leaves,
}

impl Part {
    /// The file's name in the store's folder.
    pub fn file_name(self) -> &'static str {
        match self {
            Part::Index => "index.voxherd",
            Part::Leaves => "leaves.voxherd",
        }
    }
}

/// Two files. A write is seen by reads at once, but is durable only after a sync of its file.
pub trait Disk: Send + Sync {
    /// The length of a file.
    fn len(&self, part: Part) -> io::Result<u64>;
    /// Fills `buffer`, or fails with `UnexpectedEof`.
    fn read(&self, part: Part, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
    /// Writes all of `bytes`, extending the file with zeros if need be.
    fn write(&self, part: Part, offset: u64, bytes: &[u8]) -> io::Result<()>;
    /// Makes every earlier write to the file durable.
    fn sync(&self, part: Part) -> io::Result<()>;

    /// Shortens a file. As a write, that is durable only after a sync.
    fn cut(&self, part: Part, len: u64) -> io::Result<()>;

    /// A slot of [`Part::Leaves`] in place. With `None` it is kept on the heap.
    fn map(&self, _offset: u64, _len: usize) -> Option<Mapped> {
        None
    }

    /// Gives the memory of all mapped slots back to the system. They stay readable.
    fn release(&self, _: &NoBorrows) {}
}

/// [`Disk::release`], unless other threads never stop reading through a mapping.
pub(crate) fn release(disk: &dyn Disk) {
    if let Some(quiet) = NoBorrows::soon() {
        disk.release(&quiet);
    }
}
