//! Writes NBT. The caller ends each compound that it begins.

use super::nbt::{BYTES, COMPOUND, END, INTS, LIST, LONGS, STRING, Tag};

/// The bytes so far. An empty one is the start of a compound's payload.
#[derive(Default)]
pub(in crate::minecraft) struct NbtWriter(pub(in crate::minecraft) Vec<u8>);

impl NbtWriter {
    /// An entry that is as it was read.
    pub(in crate::minecraft) fn copy(&mut self, name: &[u8], tag: Tag<'_>) -> &mut Self {
        self.key(tag.kind, name).raw(tag.payload)
    }

    pub(in crate::minecraft) fn byte(&mut self, name: &[u8], value: i8) -> &mut Self {
        self.key(1, name).raw(&value.to_be_bytes())
    }

    pub(in crate::minecraft) fn short(&mut self, name: &[u8], value: u16) -> &mut Self {
        self.key(2, name).raw(&value.to_be_bytes())
    }

    pub(in crate::minecraft) fn int(&mut self, name: &[u8], value: i32) -> &mut Self {
        self.key(3, name).raw(&value.to_be_bytes())
    }

    pub(in crate::minecraft) fn string(&mut self, name: &[u8], value: &[u8]) -> &mut Self {
        self.key(STRING, name).text(value)
    }

    pub(in crate::minecraft) fn bytes(&mut self, name: &[u8], bytes: &[u8]) -> &mut Self {
        self.key(BYTES, name).count(bytes.len()).raw(bytes)
    }

    pub(in crate::minecraft) fn ints(&mut self, name: &[u8], ints: &[i32]) -> &mut Self {
        self.key(INTS, name).count(ints.len());
        self.0.extend(ints.iter().flat_map(|int| int.to_be_bytes()));
        self
    }

    pub(super) fn longs(&mut self, name: &[u8], words: &[u64]) -> &mut Self {
        self.key(LONGS, name).count(words.len());
        self.0.extend(words.iter().flat_map(|word| word.to_be_bytes()));
        self
    }

    pub(in crate::minecraft) fn begin(&mut self, name: &[u8]) -> &mut Self {
        self.key(COMPOUND, name)
    }

    pub(in crate::minecraft) fn end(&mut self) -> &mut Self {
        self.raw(&[END])
    }

    /// A list of compounds, given the payload of each.
    pub(in crate::minecraft) fn compounds(
        &mut self,
        name: &[u8],
        items: &[impl AsRef<[u8]>],
    ) -> &mut Self {
        self.key(LIST, name)
            .raw(&[if items.is_empty() { END } else { COMPOUND }])
            .count(items.len());
        items.iter().fold(self, |out, item| out.raw(item.as_ref()))
    }

    pub(super) fn strings(&mut self, name: &[u8], items: &[impl AsRef<[u8]>]) -> &mut Self {
        self.key(LIST, name).raw(&[STRING]).count(items.len());
        items.iter().fold(self, |out, item| out.text(item.as_ref()))
    }

    /// Ends the outermost compound, and returns all.
    pub(in crate::minecraft) fn finish(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.end().0)
    }

    fn key(&mut self, kind: u8, name: &[u8]) -> &mut Self {
        self.raw(&[kind]).text(name)
    }

    fn text(&mut self, text: &[u8]) -> &mut Self {
        let len = u16::try_from(text.len()).unwrap_or(u16::MAX);
        self.raw(&len.to_be_bytes()).raw(&text[..len.into()])
    }

    fn count(&mut self, count: usize) -> &mut Self {
        self.raw(&(count as u32).to_be_bytes())
    }

    fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }
}

/// A file with the root's name of `plain`, whatever follows its root, and the entries from `fill`.
pub(super) fn rewritten(plain: &[u8], root: Tag<'_>, fill: impl FnOnce(&mut NbtWriter)) -> Vec<u8> {
    let start = 3 + usize::from(u16::from_be_bytes([plain[1], plain[2]]));
    let mut out = NbtWriter(Vec::with_capacity(plain.len()));
    fill(out.raw(&plain[..start]));
    out.end().raw(&plain[start + root.payload.len()..]);
    out.0
}
