//! What is known of the sky over land. Every caller of the light gets it from here.
//!
//! A mapblock that came from a Luanti map has its own flags, in a map and in a store alike. Any other
//! is under the open sky if unwritten space is air, and else from height 0 up.

use voxherd_storage::{Damage, Leaf, LeafId, MapblockPos, NodeId};

/// What is known of the sky over a mapblock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlockSky {
    /// Whether it is whole land. If not, its stored sunlight is trusted.
    pub is_generated: bool,
    /// Whether the sun shines into it if no generated one is above: it is not underground.
    pub is_open: bool,
}

/// The same for each eighth of a leaf.
pub type Sky = [BlockSky; 8];

impl BlockSky {
    /// What the flags of a Luanti mapblock say.
    pub fn of_flags(flags: u8) -> BlockSky {
        const UNDERGROUND: u8 = 1;
        const NOT_GENERATED: u8 = 8;
        BlockSky { is_generated: flags & NOT_GENERATED == 0, is_open: flags & UNDERGROUND == 0 }
    }

    /// The sky over a leaf of a world in which unwritten space reads as `unwritten`.
    pub(crate) fn over_leaf(id: LeafId, leaf: &Leaf, unwritten: NodeId) -> Result<Sky, Damage> {
        let is_air = unwritten == NodeId::AIR;
        let generated = if is_air { leaf.present } else { leaf.present & !leaf.unfinished };
        let is_open = is_air || MapblockPos::in_leaf(id, 0).y >= 0;
        let flags = leaf.mapblock_flags()?;
        Ok(std::array::from_fn(|eighth| {
            let flags = flags[eighth].filter(|_| leaf.present >> eighth & 1 != 0);
            BlockSky {
                // Not by its flag: a generator may have finished it since it was converted.
                is_generated: generated >> eighth & 1 != 0,
                is_open: flags.map_or(is_open, |flags| BlockSky::of_flags(flags).is_open),
            }
        }))
    }
}
