//! Reads a shelf of format 1, whose leaves are flat arrays.
//!
//! ```text
//! leaf   u64 id   u64 version   u8 present   u8 unfinished   u8 light   u8 param2
//!        u8 a bit for each part that has a slot: nodes, light, param2, side masks, attachments
//!        u32 bytes of summary, u16 ids ...       an extent for each of those parts
//! ```
//!
//! `light` and `param2` are the values of arrays without a slot; for nodes, the summary is.

use std::sync::Arc;

use super::{LeafReader, shelf_of};
use crate::leaf::{Blob, Flat, bytes, nodes};
use crate::store::Role;
use crate::store::pages::Extent;
use crate::{Bytes, Leaf, LeafId, NodeId, Nodes};

impl LeafReader<'_> {
    pub(super) fn flat_id(&mut self, shelf: LeafId) -> Option<LeafId> {
        LeafId::from_bits(self.reader.get()?).filter(|&id| shelf_of(id) == shelf)
    }

    pub(super) fn flat_leaf(&mut self, id: LeafId) -> Option<Leaf> {
        let mut leaf = Leaf::filled(NodeId::IGNORE);
        leaf.version = self.reader.get()?;
        let [present, unfinished, light, param2, slots] = self.reader.get::<[u8; 5]>()?;
        leaf.present = present;
        leaf.unfinished = unfinished;
        let summary = self.summary()?;
        if (summary.len() > 1) != (slots & 1 != 0) {
            return None;
        }
        leaf.nodes = Nodes::uniform(summary[0]);
        leaf.light = Bytes::uniform(light);
        leaf.param2 = Bytes::uniform(param2);
        let roles = [Role::Nodes, Role::Light, Role::Param2, Role::FlatSides, Role::Attachments];
        for (_, role) in roles.into_iter().enumerate().filter(|(part, _)| slots >> part & 1 != 0) {
            let extent: Extent = self.reader.get()?;
            let slot = self.flat_slot(id, role, extent)?;
            match role {
                Role::Nodes => leaf.nodes = Nodes(nodes::Form::Flat(Flat::new(slot, &summary))),
                Role::Light => leaf.light = Bytes(bytes::Form::Flat(Flat::new(slot, &[]))),
                Role::Param2 => leaf.param2 = Bytes(bytes::Form::Flat(Flat::new(slot, &[]))),
                Role::Attachments => leaf.attachments = Blob::Stored(Arc::new(slot)),
                Role::Sides | Role::FlatSides => leaf.sides.0 = Blob::Stored(Arc::new(slot)),
            }
        }
        Some(leaf)
    }
}
