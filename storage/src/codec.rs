//! Little-endian fields, as a store's records hold them.

use bytemuck::Pod;

/// Appends fields.
#[derive(Default)]
pub struct Writer(pub Vec<u8>);

/// Takes fields from the front. `None` means that the bytes ran out.
pub struct Reader<'a>(pub &'a [u8]);

impl Writer {
    /// A number, or an array of numbers.
    pub fn put<T: Pod>(&mut self, value: T) -> &mut Writer {
        self.0.extend(bytemuck::bytes_of(&value));
        self
    }

    /// A number in as few bytes as it needs: 7 bits in each from the lowest, and 128 if more follow.
    pub fn number(&mut self, mut value: u64) -> &mut Writer {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.put(value as u8)
    }

    /// Bytes after their `u32` length.
    pub fn bytes(&mut self, bytes: impl AsRef<[u8]>) -> &mut Writer {
        self.put(bytes.as_ref().len() as u32).0.extend(bytes.as_ref());
        self
    }
}

impl<'a> Reader<'a> {
    /// A number, or an array of numbers.
    pub fn get<T: Pod>(&mut self) -> Option<T> {
        self.0.split_off(..size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    /// What [`Writer::number`] wrote.
    pub fn number(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte: u8 = self.get()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    /// Bytes after their `u32` length.
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let len: u32 = self.get()?;
        self.0.split_off(..len as usize)
    }

    /// UTF-8 text after its `u32` length.
    pub fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    /// Whether all is read.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
