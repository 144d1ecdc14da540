//! All that a world holds, in a form that compares and prints.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use voxherd::tools::SnapshotTools;
use voxherd::{Damage, GameTime, LeafId, LeafView, NodeId, PlaneView, Snapshot};

/// Bulky parts are hashes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contents {
    time: GameTime,
    chunk_size: u32,
    names: u64,
    node_defs: u64,
    values: u64,
    labels: u64,
    /// Nodes, light, param2, side masks, attachments, and the rest.
    leaves: Vec<(LeafId, [u64; 6])>,
}

impl Contents {
    pub fn of(world: &Snapshot) -> Contents {
        Contents::try_of(world).unwrap()
    }

    pub fn try_of(world: &Snapshot) -> Result<Contents, Damage> {
        let labels = world.labelled_chunks().into_iter();
        let labels = labels.map(|chunk| (chunk, world.export_labels(chunk).to_bytes()));
        let leaves = world.leaf_ids().into_iter();
        Ok(Contents {
            time: world.time(),
            chunk_size: world.chunk_grid().chunk_size(),
            names: hash(world.names().to_vec()),
            node_defs: hash(format!("{:?}", world.node_defs())),
            values: hash(Vec::from_iter(world.values())),
            labels: hash(Vec::from_iter(labels)),
            leaves: leaves
                .map(|id| Ok((id, Contents::of_leaf(world, id)?)))
                .collect::<Result<_, _>>()?,
        })
    }

    pub fn of_leaf(world: &Snapshot, id: LeafId) -> Result<[u64; 6], Damage> {
        let (view, leaf): (LeafView<'_>, _) =
            (world.leaf(id).unwrap(), world.stored_leaf(id).unwrap());
        let attachments = leaf.attachments()?;
        let attachments = attachments.iter().map(|a| (format!("{:?}", a.anchor), a.kind, &a.bytes));
        Ok([
            plane::<NodeId>(view.nodes()?),
            plane(view.light()?),
            plane(view.param2()?),
            hash(view.sides()?.map(bytemuck::bytes_of)),
            hash(Vec::from_iter(attachments)),
            hash((view.version(), view.summary(), leaf.present, leaf.unfinished)),
        ])
    }

    /// Without the names, which a snapshot shares with the world as it goes on.
    pub fn without_names(self) -> Contents {
        Contents { names: 0, ..self }
    }
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// An array of one value is the same as that value.
fn plane<T: bytemuck::Pod + PartialEq>(view: PlaneView<'_, T>) -> u64 {
    let (first, size) = (view.get(0), size_of::<T>());
    if let PlaneView::Cells(cells) = view {
        let bytes: &[u8] = bytemuck::cast_slice(cells);
        if bytes[size..] != bytes[..bytes.len() - size] {
            return hash(bytes);
        }
    }
    hash(bytemuck::bytes_of(&first))
}
