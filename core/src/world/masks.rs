//! Side masks, from the same row arithmetic as neighbour tests.
//!
//! Every cell that is not empty starts with six exposed faces. Nodes that hide faces fall into a few
//! classes (opaque cubes, water, slabs); each class is one mask, shifted once for each solid face.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use voxherd_kernels::{FACES, Halo, Mask, Row, SIDE, Simd};
use voxherd_storage::{Leaf, View};

use super::{Faces, NodeDef, NodeDefs, Snapshot};
use crate::exec::{IdCache, Optics, Surroundings, narrow_to_nodes};
use crate::{Damage, LeafId, Name, NodeId};

/// The definitions, and what they come to for each id.
pub(crate) struct Shapes {
    pub(crate) optics: Arc<Optics>,
    /// Of the nodes that are not plain cubes.
    by_name: BTreeMap<Name, Shape>,
    by_id: IdCache,
}

/// All that masks need of a node: solid faces in bits 0-5, whether it has faces in bit 6, and from
/// bit 7 its transparency group, where 0 is opaque.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape(u32);

impl Shape {
    const VISIBLE: u32 = 1 << 6;
    const AIR: Shape = Shape(0);
    const IGNORE: Shape = Shape(Faces::ALL.bits() as u32);
    const CUBE: Shape = Shape(Shape::IGNORE.0 | Shape::VISIBLE);

    fn is_visible(self) -> bool {
        self.0 & Shape::VISIBLE != 0
    }

    fn group(self) -> u32 {
        self.0 >> 7
    }

    /// What the node does to its neighbours.
    fn class(self) -> Shape {
        Shape(self.0 & !Shape::VISIBLE)
    }

    fn is_solid(self, face: usize) -> bool {
        self.0 >> face & 1 != 0
    }
}

impl Shapes {
    pub(super) fn new(defs: NodeDefs) -> Shapes {
        let mut groups = BTreeMap::new();
        let mut shape = |def: &NodeDef| {
            let (solid, next) = (u32::from(def.solid_faces.bits()), groups.len() as u32 + 1);
            let hides = match (def.transparent, &def.transparency_group) {
                (false, _) => solid,
                (true, Some(group)) => solid | *groups.entry(group.clone()).or_insert(next) << 7,
                (true, None) => 0,
            };
            Shape(hides | if def.empty { 0 } else { Shape::VISIBLE })
        };
        let shapes = defs.iter().map(|(name, def)| (name.clone(), shape(def)));
        let by_name = shapes.filter(|(_, shape)| *shape != Shape::CUBE).collect();
        Shapes { optics: Arc::new(Optics::new(Arc::new(defs))), by_name, by_id: IdCache::new() }
    }

    pub(super) fn defs(&self) -> &NodeDefs {
        self.optics.defs()
    }

    pub(super) fn same_masks_as(&self, other: &Shapes) -> bool {
        self.by_name == other.by_name
    }
}

impl Snapshot {
    #[inline]
    pub(super) fn shape(&self, id: u16) -> Shape {
        self.shapes.by_id.get(id).map(Shape).unwrap_or_else(|| {
            let shape = match NodeId(id) {
                NodeId::IGNORE => Shape::IGNORE,
                NodeId::AIR => Shape::AIR,
                node => *self
                    .names()
                    .name(node)
                    .and_then(|name| self.shapes.by_name.get(&name))
                    .unwrap_or(&Shape::CUBE),
            };
            self.shapes.by_id.set(id, shape.0);
            shape
        })
    }

    /// Those of the `changed` cells that can affect a side mask: not one plain cube put for another.
    pub(super) fn reshaped(&self, old: &Leaf, new: &Leaf, changed: &Mask) -> Result<Mask, Damage> {
        let (mut cubes, mut reshaped) = (*changed, *changed);
        for leaf in [old, new] {
            narrow_to_nodes(self.simd, leaf, &mut cubes, |id| self.shape(id) == Shape::CUBE)?;
        }
        reshaped.remove(&cubes);
        Ok(reshaped)
    }

    /// The side masks that `leaf` would have at `id`; `None` if no face is exposed.
    #[doc(hidden)]
    pub fn side_masks(
        &self,
        id: LeafId,
        leaf: &Leaf,
        around: &dyn Surroundings,
    ) -> Result<Option<Box<[Mask; 6]>>, Damage> {
        if !leaf.summary().iter().any(|&id| self.shape(id).is_visible()) {
            return Ok(None);
        }
        let mut beside = [&*self.blank; 6];
        for (leaf, step) in beside.iter_mut().zip(FACES) {
            *leaf = id.beside(step).map_or(Ok(None), |id| around.leaf(id))?.unwrap_or(leaf);
        }
        let mut classes = Vec::new();
        for &id in beside.iter().chain([&leaf]).flat_map(|leaf| leaf.summary()) {
            let class = self.shape(id).class();
            if !classes.contains(&class) {
                classes.push(class);
            }
        }
        if classes == [Shape::IGNORE] {
            return Ok(None);
        }

        let mut visible = Mask::FULL;
        narrow_to_nodes(self.simd, leaf, &mut visible, |id| self.shape(id).is_visible())?;
        let Ok(mut sides) = Box::<[Mask; 6]>::try_from(vec![visible; 6]) else {
            unreachable!("there are six");
        };
        let touched = visible.faces();
        let mut borders = [0, 1, 2, 3, 4, 5].map(|face| Border::new(beside[face], face, touched));
        for class in classes.into_iter().filter(|class| (0..6).any(|face| class.is_solid(face))) {
            self.hide_behind(class, leaf, &visible, &mut borders, &mut sides)?;
        }
        Ok(Some(sides).filter(|sides| !sides.iter().all(Mask::is_empty)))
    }

    /// Takes out of `sides` the faces that the nodes of one class cover.
    fn hide_behind(
        &self,
        class: Shape,
        leaf: &Leaf,
        visible: &Mask,
        borders: &mut [Border<'_>; 6],
        sides: &mut [Mask; 6],
    ) -> Result<(), Damage> {
        let in_class = |id| self.shape(id).class() == class;
        let in_group = |id| self.shape(id).group() == class.group();
        if class.group() != 0 && !leaf.summary().iter().any(|&id| in_group(id)) {
            return Ok(());
        }
        // Starting from the visible cells spares the kernel every row of air.
        let all_visible =
            leaf.summary().iter().all(|&id| !in_class(id) || self.shape(id).is_visible());
        let mut inside = if all_visible { *visible } else { Mask::FULL };
        let (mut halo, mut others) = (Halo::EMPTY, None);
        narrow_to_nodes(self.simd, leaf, &mut inside, in_class)?;
        halo.set_inside(&inside);
        let among = match class.group() {
            0 => &Mask::FULL,
            _ if leaf.summary().iter().all(|&id| in_group(id) == in_class(id)) => &inside,
            _ => {
                let group = others.insert(Mask::FULL);
                narrow_to_nodes(self.simd, leaf, group, in_group)?;
                &*group
            }
        };
        // Faces come in opposite pairs, and a face is covered by its neighbour's opposite one.
        for face in (0..6).filter(|face| class.is_solid(face ^ 1)) {
            if let Some(bits) = borders[face].members(self.simd, in_class)? {
                halo.set_border(FACES[face], &bits);
            }
            self.simd.drop_with_neighbour(&mut sides[face], &halo, FACES[face], among);
        }
        Ok(())
    }
}

/// One face of a neighbouring leaf. Its ids are copied out at most once, for all the classes: across
/// x that touches every cache line of the neighbour's plane.
struct Border<'a> {
    /// `None` if no cell with faces lies against it.
    leaf: Option<&'a Leaf>,
    face: usize,
    heights: Range<usize>,
    ids: Option<Box<[Row<u16>; SIDE]>>,
}

impl<'a> Border<'a> {
    fn new(leaf: &'a Leaf, face: usize, visible: voxherd_kernels::Faces) -> Border<'a> {
        let (leaf, heights) =
            (visible.touch(FACES[face]).then_some(leaf), visible.heights(FACES[face]));
        Border { leaf, face, heights, ids: None }
    }

    /// The cells whose id is `wanted`, unless there is surely none that matters.
    fn members(
        &mut self,
        simd: Simd,
        wanted: impl Fn(u16) -> bool,
    ) -> Result<Option<[u32; SIDE]>, Damage> {
        let summary = self.leaf.map_or(&[][..], Leaf::summary);
        let set: Vec<u16> = summary.iter().copied().filter(|&id| wanted(id)).collect();
        let (Some(leaf), mut bits) = (self.leaf.filter(|_| !set.is_empty()), [!0; SIDE]) else {
            return Ok(None);
        };
        if set.len() < summary.len()
            && let View::Rows(plane) = leaf.ids().view()?
        {
            let ids = self.ids.get_or_insert_with(|| {
                let mut ids = Box::new([[0; SIDE]; SIDE]);
                Halo::gather(plane, FACES[self.face], self.heights.clone(), &mut ids);
                ids
            });
            simd.members(&ids[..], &set, &mut bits);
        }
        Ok(Some(bits))
    }
}
