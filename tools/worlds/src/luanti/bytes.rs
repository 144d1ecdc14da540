//! Reads big-endian fields, never past the end and never allocating on a length's word.

use super::BlockError;

pub(super) struct Reader<'a> {
    pub(super) rest: &'a [u8],
    /// What is being read, for the error.
    pub(super) part: &'static str,
}

impl<'a> Reader<'a> {
    pub(super) fn take(&mut self, len: usize) -> Result<&'a [u8], BlockError> {
        self.rest.split_off(..len).ok_or(BlockError::CutShort(self.part))
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N], BlockError> {
        let (array, rest) = self.rest.split_first_chunk().ok_or(BlockError::CutShort(self.part))?;
        self.rest = rest;
        Ok(*array)
    }

    pub(super) fn u8(&mut self) -> Result<u8, BlockError> {
        self.array().map(u8::from_be_bytes)
    }

    pub(super) fn u16(&mut self) -> Result<u16, BlockError> {
        self.array().map(u16::from_be_bytes)
    }

    pub(super) fn u32(&mut self) -> Result<u32, BlockError> {
        self.array().map(u32::from_be_bytes)
    }

    /// A byte that can have only one value.
    pub(super) fn expect(&mut self, field: &'static str, value: u8) -> Result<(), BlockError> {
        match self.u8()? {
            found if found == value => Ok(()),
            found => Err(BlockError::Invalid { field, found: found.into() }),
        }
    }

    /// Bytes after their 16-bit length.
    pub(super) fn short_string(&mut self) -> Result<&'a [u8], BlockError> {
        let len = self.u16()?;
        self.take(len.into())
    }

    /// Bytes after their 32-bit length.
    pub(super) fn long_string(&mut self) -> Result<&'a [u8], BlockError> {
        let len = self.u32()?;
        self.take(len as usize)
    }

    /// The bytes up to the next newline, which is skipped. The last line needs none.
    pub(super) fn line(&mut self) -> Result<&'a [u8], BlockError> {
        let len = self.rest.iter().position(|&byte| byte == b'\n');
        let line = self.take(len.map_or(self.rest.len().max(1), |len| len + 1))?;
        Ok(line.strip_suffix(b"\n").unwrap_or(line))
    }

    /// The bytes that `read` consumes.
    pub(super) fn span(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<(), BlockError>,
    ) -> Result<&'a [u8], BlockError> {
        let start = self.rest;
        read(self)?;
        Ok(&start[..start.len() - self.rest.len()])
    }
}
