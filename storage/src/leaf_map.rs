//! The map of a world's leaves, whose clones share what neither has changed.
//!
//! Leaves that lie together are read and written together, so they are kept in boxes of 4 x 2 x 2.
//! The trie of those boxes is small enough to stay in the cache.

use std::sync::Arc;

use crate::state::{SharedMap, shared_map};
use crate::{Leaf, LeafId};

/// The bits of an id that say where in its box a leaf is: two of x, one of y and one of z.
const PLACE: u64 = 3 << 42 | 1 << 21 | 1;

type Group = [Option<Arc<Leaf>>; 1 << PLACE.count_ones()];

/// The leaves by id. Cheap to clone.
#[derive(Clone)]
pub struct LeafMap {
    /// By the id of the lowest leaf. None is empty.
    groups: SharedMap<u64, Group>,
    len: usize,
}

#[inline]
fn split(id: LeafId) -> (u64, usize) {
    let bits = id.to_bits();
    (bits & !PLACE, (bits >> 40 & 0b1100 | bits >> 20 & 0b10 | bits & 1) as usize)
}

fn join(group: u64, place: usize) -> LeafId {
    let place = place as u64;
    LeafId::from_bits(group | (place & 0b1100) << 40 | (place & 0b10) << 20 | place & 1)
        .expect("it was split from an id")
}

impl Default for LeafMap {
    fn default() -> LeafMap {
        LeafMap { groups: shared_map(), len: 0 }
    }
}

impl LeafMap {
    /// How many leaves there are.
    pub fn size(&self) -> usize {
        self.len
    }

    /// A leaf, if it exists.
    #[inline]
    pub fn get(&self, id: &LeafId) -> Option<&Arc<Leaf>> {
        let (group, place) = split(*id);
        self.groups.get(&group)?[place].as_ref()
    }

    /// Whether a leaf exists.
    pub fn contains_key(&self, id: &LeafId) -> bool {
        self.get(id).is_some()
    }

    /// Adds or replaces a leaf.
    pub fn insert_mut(&mut self, id: LeafId, leaf: Arc<Leaf>) {
        let (key, place) = split(id);
        let old = match self.groups.get_mut(&key) {
            Some(group) => group[place].replace(leaf),
            None => {
                let mut group = Group::default();
                group[place] = Some(leaf);
                self.groups.insert_mut(key, group);
                None
            }
        };
        self.len += usize::from(old.is_none());
    }

    /// Removes a leaf, if it exists.
    pub fn remove_mut(&mut self, id: &LeafId) {
        let (key, place) = split(*id);
        let Some(group) = self.groups.get_mut(&key) else { return };
        self.len -= usize::from(group[place].take().is_some());
        if group.iter().all(Option::is_none) {
            self.groups.remove_mut(&key);
        }
    }

    /// Every leaf, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (LeafId, &Arc<Leaf>)> {
        self.groups.iter().flat_map(|(&key, group)| {
            let leaves = group.iter().enumerate();
            leaves.filter_map(move |(place, leaf)| leaf.as_ref().map(|it| (join(key, place), it)))
        })
    }

    /// Every leaf's id, in no order.
    pub fn keys(&self) -> impl Iterator<Item = LeafId> {
        self.iter().map(|(id, _)| id)
    }
}
