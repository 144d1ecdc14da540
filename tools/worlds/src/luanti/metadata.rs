//! The list of node metadata in a mapblock.
//!
//! ```text
//! list   u8 version; unless that is 0: u16 count, entries
//! entry  u16 cell, u32 count, (u16 key, u32 value, [u8 private, in version 2]) ..., inventory
//! ```
//!
//! An entry is kept as it was stored and parsed on demand, so that all that is not edited keeps its
//! bytes. Its methods take the `version` of the list that it is in.

use std::ops::Range;

use foldhash::HashSet;

use super::bytes::Reader;
use super::decode::Dispute;
use super::{BlockError, InventoryList, ItemStack, Mapblock, inventory};

/// The first version of the list that has the private flag.
const WITH_PRIVACY: u8 = 2;
/// Luanti refuses a longer value.
const MAX_VALUE_BYTES: usize = 64 << 20;

/// One cell's metadata.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metadata {
    /// The cell's index in the mapblock.
    pub cell: u16,
    /// Its fields and inventory, as stored.
    pub body: Vec<u8>,
}

/// A key and its value, such as a sign's `text`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field<'a> {
    /// The key. Only its first 65,535 bytes can be stored.
    pub key: &'a [u8],
    /// The value.
    pub value: &'a [u8],
    /// Whether the server keeps it from the clients.
    pub private: bool,
}

impl<'a> Field<'a> {
    /// A field that is not private.
    pub fn new(key: &'a str, value: &'a str) -> Field<'a> {
        Field { key: key.as_bytes(), value: value.as_bytes(), private: false }
    }

    fn read(reader: &mut Reader<'a>, version: u8) -> Result<Field<'a>, BlockError> {
        let (key, value) = (reader.short_string()?, reader.long_string()?);
        Ok(Field { key, value, private: version >= WITH_PRIVACY && reader.u8()? == 1 })
    }

    fn write(&self, version: u8, out: &mut Vec<u8>) {
        let key_len = u16::try_from(self.key.len()).unwrap_or(u16::MAX);
        out.extend(key_len.to_be_bytes());
        out.extend(&self.key[..key_len.into()]);
        out.extend((self.value.len() as u32).to_be_bytes());
        out.extend(self.value);
        out.extend((version >= WITH_PRIVACY).then_some(u8::from(self.private)));
    }
}

impl Mapblock {
    /// Gives a cell this metadata, in place of any that it has.
    pub fn set_metadata(&mut self, cell: u16, fields: &[Field<'_>], lists: &[InventoryList]) {
        self.metadata.retain(|entry| entry.cell != cell);
        self.add_metadata(Metadata::new(cell, WITH_PRIVACY, fields, lists), WITH_PRIVACY);
    }

    /// Adds an entry from a list of any version. A private field stays private: Luanti reads
    /// either version of the list in any version of a block.
    pub fn add_metadata(&mut self, mut entry: Metadata, version: u8) {
        if self.metadata.is_empty() {
            self.metadata_version = if self.version >= 28 { WITH_PRIVACY } else { 1 };
        }
        if self.metadata_version < version && entry.fields(version).any(|field| field.private) {
            self.upgrade_metadata();
        }
        entry.convert(version, self.metadata_version);
        // An inventory at the very end of a list needs no last newline, but here one may follow.
        for body in self.metadata.last_mut().into_iter().chain([&mut entry]).map(|e| &mut e.body) {
            body.extend((!body.ends_with(b"\n")).then_some(b'\n'));
        }
        self.metadata.push(entry);
    }

    /// Brings the list to the version that blocks have from version 28 on.
    pub fn upgrade_metadata(&mut self) {
        if self.metadata_version != 0 {
            let old = std::mem::replace(&mut self.metadata_version, WITH_PRIVACY);
            self.metadata.iter_mut().for_each(|entry| entry.convert(old, WITH_PRIVACY));
        }
    }

    /// Whether the inventory of any of some cells holds anything.
    pub fn has_stacks_in(&self, is_asked: impl Fn(usize) -> bool) -> bool {
        let is_cell = |cell: usize| cell < self.cube.cells.ids.len() && is_asked(cell);
        let mut entries = self.metadata.iter().filter(|entry| is_cell(entry.cell.into()));
        entries.any(|entry| entry.has_stacks(self.metadata_version))
    }

    /// Keeps only the entries for which `keep` holds.
    pub fn retain_metadata(&mut self, keep: impl FnMut(&mut Metadata) -> bool) {
        if !self.metadata.is_empty() {
            self.metadata.retain_mut(keep);
            self.metadata_version *= u8::from(!self.metadata.is_empty());
        }
    }
}

impl Metadata {
    /// The entry with these fields and inventory lists.
    pub fn new(cell: u16, version: u8, fields: &[Field<'_>], lists: &[InventoryList]) -> Metadata {
        let mut body = (fields.len() as u32).to_be_bytes().to_vec();
        fields.iter().for_each(|field| field.write(version, &mut body));
        inventory::write(lists, &mut body);
        Metadata { cell, body }
    }

    /// The fields, in stored order.
    pub fn fields(&self, version: u8) -> impl Iterator<Item = Field<'_>> {
        self.placed_fields(version).map(|(_, field)| field)
    }

    /// The inventory's lists, in stored order.
    pub fn lists(&self, version: u8) -> Vec<InventoryList> {
        inventory::read(self.inventory(version))
    }

    /// Whether its inventory holds anything.
    pub fn has_stacks(&self, version: u8) -> bool {
        inventory::has_stacks(self.inventory(version))
    }

    /// Whether it has neither a field nor a list. Luanti does not store such an entry.
    pub fn is_empty(&self, version: u8) -> bool {
        self.fields(version).next().is_none() && !inventory::has_lists(self.inventory(version))
    }

    /// Gives `key` a value, or with `None` deletes it, and returns whether that changed anything.
    /// A key that is there keeps its place and its private flag.
    pub fn set_field(&mut self, version: u8, key: &[u8], value: Option<&[u8]>) -> bool {
        let (mut body, mut count, mut found) = (vec![0; 4], 0u32, false);
        for (place, old) in self.placed_fields(version) {
            found |= old.key == key;
            match value {
                _ if old.key != key || Some(old.value) == value => body.extend(&self.body[place]),
                Some(value) => Field { value, ..old }.write(version, &mut body),
                None => continue,
            }
            count += 1;
        }
        if let Some(value) = value.filter(|_| !found) {
            Field { key, value, private: false }.write(version, &mut body);
            count += 1;
        }
        body[..4].copy_from_slice(&count.to_be_bytes());
        body.extend(self.inventory(version));
        std::mem::replace(&mut self.body, body) != self.body
    }

    /// Puts what `edit` makes of each stack in its slot. The fields are never looked into.
    pub fn edit_stacks<E>(
        &mut self,
        version: u8,
        edit: impl FnMut(&ItemStack) -> Result<Option<ItemStack>, E>,
    ) -> Result<(), E> {
        let start = self.inventory_at(version);
        let text = inventory::edit(&self.body[start..], edit)?;
        self.body.truncate(start);
        self.body.extend(text);
        Ok(())
    }

    fn convert(&mut self, from: u8, to: u8) {
        if from != to {
            let mut body = (self.fields(from).count() as u32).to_be_bytes().to_vec();
            self.fields(from).for_each(|field| field.write(to, &mut body));
            body.extend(&self.body[self.inventory_at(from)..]);
            self.body = body;
        }
    }

    /// Decoding has checked the body. One that was made otherwise ends where it stops making sense.
    fn placed_fields(&self, version: u8) -> impl Iterator<Item = (Range<usize>, Field<'_>)> {
        let mut reader = Reader { rest: &self.body, part: "metadata" };
        (0..reader.u32().unwrap_or(0)).map_while(move |_| {
            let start = self.body.len() - reader.rest.len();
            let field = Field::read(&mut reader, version).ok()?;
            Some((start..self.body.len() - reader.rest.len(), field))
        })
    }

    pub(super) fn inventory(&self, version: u8) -> &[u8] {
        &self.body[self.inventory_at(version)..]
    }

    fn inventory_at(&self, version: u8) -> usize {
        let last = self.placed_fields(version).last();
        last.map_or(size_of::<u32>().min(self.body.len()), |(place, _)| place.end)
    }
}

/// Returns the list's version and its entries.
pub(super) fn read_list(
    reader: &mut Reader<'_>,
    dispute: &mut Dispute,
) -> Result<(u8, Vec<Metadata>), BlockError> {
    reader.part = "metadata";
    let version = reader.u8()?;
    let count = match version {
        0 => 0,
        1 | 2 => reader.u16()?,
        _ => return Err(BlockError::Invalid { field: "metadata version", found: version.into() }),
    };
    let mut entries = Vec::new();
    let mut taken = HashSet::default();
    for _ in 0..count {
        let cell = reader.u16()?;
        if count > 1 && !taken.insert(cell) {
            // Luanti does not read the second entry, and takes its bytes for whatever comes next.
            dispute.get_or_insert("a cell has metadata twice");
            continue;
        }
        let body = reader.span(|reader| {
            check_fields(reader, version, dispute)?;
            inventory::check(reader, dispute)
        })?;
        entries.push(Metadata { cell, body: body.to_vec() });
    }
    Ok((version, entries))
}

fn check_fields(
    reader: &mut Reader<'_>,
    version: u8,
    dispute: &mut Dispute,
) -> Result<(), BlockError> {
    // Older versions of Luanti take the count as signed, and then read no field.
    let count = reader.u32()?.cast_signed();
    if count < 0 {
        dispute.get_or_insert("a cell's metadata has a negative number of fields");
    }
    for _ in 0..count {
        let bytes = Field::read(reader, version)?.value.len();
        if bytes > MAX_VALUE_BYTES {
            return Err(BlockError::Invalid {
                field: "size of a metadata value",
                found: bytes as u32,
            });
        }
    }
    Ok(())
}

pub(super) fn write_list(version: u8, entries: &[Metadata], out: &mut Vec<u8>) {
    out.push(version);
    if version != 0 {
        out.extend((entries.len() as u16).to_be_bytes());
        for entry in entries {
            out.extend(entry.cell.to_be_bytes());
            out.extend(&entry.body);
        }
    }
}
