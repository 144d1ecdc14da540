//! Node names, and the table that gives each an id.

use std::borrow::Borrow;
use std::fmt::{self, Write};
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use parking_lot::RwLock;

/// The name of a node: bytes, usually but not always UTF-8. Cheap to clone.
///
/// `Display` escapes whatever could confuse a terminal, so a name from a world is safe to print.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(Arc<[u8]>);

impl Name {
    /// The longest name, in bytes.
    pub const MAX_LEN: usize = u16::MAX as usize;

    /// The name's bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The name as text. Only bytes that are not UTF-8 are escaped, as `\xNN`.
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        for part in self.0.utf8_chunks() {
            text.push_str(part.valid());
            text.extend(part.invalid().escape_ascii().map(char::from));
        }
        text
    }
}

impl<T: AsRef<[u8]> + ?Sized> From<&T> for Name {
    fn from(name: &T) -> Name {
        Name(name.as_ref().into())
    }
}

impl From<String> for Name {
    fn from(name: String) -> Name {
        Name::from(&name)
    }
}

impl AsRef<[u8]> for Name {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Borrow<[u8]> for Name {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, other: &&str) -> bool {
        *self.0 == *other.as_bytes()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = String::new();
        for c in self.to_text().chars() {
            match c {
                '\\' | '"' | '\'' => shown.push(c),
                _ => write!(shown, "{}", c.escape_debug())?,
            }
        }
        f.pad(&shown)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{self}\"")
    }
}

/// A node's number in one world's [`NameTable`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct NodeId(pub u16);

impl NodeId {
    /// `ignore`: space that was never generated.
    pub const IGNORE: NodeId = NodeId(0);
    /// `air`.
    pub const AIR: NodeId = NodeId(1);
}

/// A name could not be given an id.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NameError {
    /// Every id is taken.
    #[error("cannot add {0:?}: a world holds at most 65,536 node names")]
    TableFull(Name),
    /// The name is longer than [`Name::MAX_LEN`].
    #[error("a node name of {0} bytes is longer than the limit of 65,535")]
    TooLong(usize),
    /// The names together would be longer than [`NameTable::MAX_BYTES`].
    #[error("the node names of a world may take 32 MiB together, and these take more")]
    TooManyBytes,
    /// The name is new, and the table is [closed](NameTable::close).
    #[error("the world has no node {0:?}, and its name table is closed")]
    Closed(Name),
    /// An [alias](NameTable::alias) stands for another node already.
    #[error("{0:?} stands for another node already")]
    Taken(Name),
    /// An [alias](NameTable::alias) is for a node that has no name.
    #[error("{0:?} cannot be an alias of a node that is not registered")]
    NoSuchNode(Name),
}

/// The names of one world. It only grows, so an id never changes, and threads may share it.
#[derive(Debug)]
pub struct NameTable(RwLock<Names>);

#[derive(Debug)]
struct Names {
    by_id: Vec<Name>,
    ids: HashMap<Name, NodeId>,
    bytes: usize,
    is_closed: bool,
}

impl Names {
    /// Counts a new name towards the limits.
    fn admit(&mut self, name: &[u8], even_if_closed: bool) -> Result<Name, NameError> {
        if name.len() > Name::MAX_LEN {
            return Err(NameError::TooLong(name.len()));
        }
        if self.is_closed && !even_if_closed {
            return Err(NameError::Closed(name.into()));
        }
        if self.bytes + name.len() > NameTable::MAX_BYTES {
            return Err(NameError::TooManyBytes);
        }
        self.bytes += name.len();
        Ok(name.into())
    }
}

impl Default for NameTable {
    /// A table of `ignore` and `air`.
    fn default() -> NameTable {
        let by_id = vec![Name::from("ignore"), Name::from("air")];
        let ids = by_id.iter().cloned().zip([NodeId::IGNORE, NodeId::AIR]).collect();
        let bytes = by_id.iter().map(|name| name.as_bytes().len()).sum();
        NameTable(RwLock::new(Names { by_id, ids, bytes, is_closed: false }))
    }
}

impl NameTable {
    /// The most that all names may take together. Long names compress well, so without this a
    /// small file could fill 4 GiB.
    pub const MAX_BYTES: usize = 32 << 20;

    /// The id of `name`, if it has one.
    pub fn id(&self, name: impl AsRef<[u8]>) -> Option<NodeId> {
        self.0.read().ids.get(name.as_ref()).copied()
    }

    /// The name with this id, if there is one.
    pub fn name(&self, id: NodeId) -> Option<Name> {
        self.0.read().by_id.get(usize::from(id.0)).cloned()
    }

    /// The id of `name`, which is added if it is new.
    pub fn register(&self, name: impl AsRef<[u8]>) -> Result<NodeId, NameError> {
        self.add(name.as_ref(), false)
    }

    /// As [`NameTable::register`], also when the table is [closed](NameTable::close). It is for a
    /// host that meets a node which it did not expect, such as one of a removed mod.
    pub fn register_met(&self, name: impl AsRef<[u8]>) -> Result<NodeId, NameError> {
        self.add(name.as_ref(), true)
    }

    fn add(&self, name: &[u8], even_if_closed: bool) -> Result<NodeId, NameError> {
        if let Some(id) = self.id(name) {
            return Ok(id);
        }
        let mut names = self.0.write();
        if let Some(&id) = names.ids.get(name) {
            return Ok(id);
        }
        let Ok(id) = u16::try_from(names.by_id.len()).map(NodeId) else {
            return Err(NameError::TableFull(name.into()));
        };
        let name = names.admit(name, even_if_closed)?;
        names.by_id.push(name.clone());
        names.ids.insert(name, id);
        Ok(id)
    }

    /// Gives a node a second name, which rules may use as a target. A Minecraft host gives each
    /// block's name to its default state. An alias is not stored, and matches nothing as a source.
    pub fn alias(&self, name: impl AsRef<[u8]>, node: NodeId) -> Result<(), NameError> {
        let name = name.as_ref();
        let mut names = self.0.write();
        match names.ids.get(name) {
            Some(&known) if known == node => Ok(()),
            Some(_) => Err(NameError::Taken(name.into())),
            None if usize::from(node.0) >= names.by_id.len() => {
                Err(NameError::NoSuchNode(name.into()))
            }
            None => {
                let name = names.admit(name, false)?;
                names.ids.insert(name, node);
                Ok(())
            }
        }
    }

    /// Refuses every new name from now on, so that no worker makes a node which the host lacks. A
    /// rule with such a target is then a mistake. This is not stored.
    pub fn close(&self) {
        self.0.write().is_closed = true;
    }

    /// Whether it is [closed](NameTable::close).
    pub fn is_closed(&self) -> bool {
        self.0.read().is_closed
    }

    /// How many names there are; ids run from 0 to one less.
    pub fn count(&self) -> usize {
        self.0.read().by_id.len()
    }

    /// The names from id `first` on, at most `count` of them.
    pub(crate) fn range(&self, first: usize, count: usize) -> Vec<Name> {
        self.0.read().by_id.iter().skip(first).take(count).cloned().collect()
    }

    /// Every name, in the order of the ids.
    pub fn to_vec(&self) -> Vec<Name> {
        self.0.read().by_id.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_escaped_for_a_terminal() {
        let name = Name::from(b"a\x1b[2J\xff\n\xc3\xa9\xe2\x80\xae");
        assert_eq!(name.to_string(), "a\\u{1b}[2J\\xff\\né\\u{202e}");
    }

    #[test]
    fn one_name_too_many_changes_nothing() {
        let names = NameTable::default();
        for i in 2..=u16::MAX {
            assert_eq!(names.register(format!("n{i}")), Ok(NodeId(i)));
        }
        assert_eq!(names.register("more"), Err(NameError::TableFull("more".into())));
        assert_eq!((names.count(), names.id("more")), (65_536, None));
        assert_eq!(names.register("air"), Ok(NodeId::AIR));
    }
}
