//! Side masks, from the same row arithmetic as neighbour tests.
//!
//! Every cell that is not empty starts with six exposed faces. Nodes that hide faces fall into a few
//! classes (opaque cubes, water, slabs); each class is one mask, shifted once for each solid face.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;
use voxherd_kernels::{
    Cover, FACES, Halo, Mask, MaskBuf, Outline, PackedSides, SideWords, widened,
};
use voxherd_storage::{Leaf, Sides};

use super::{Faces, NodeDef, NodeDefs, Snapshot};
use crate::exec::{Optics, Surroundings};
use crate::{Damage, LeafId, Name, NodeId};

thread_local! {
    /// Room for the halos of a leaf's classes, and for its masks until their length is known.
    static SCRATCH: RefCell<(Vec<Halo>, Box<SideWords>)> =
        RefCell::new((Vec::new(), bytemuck::zeroed_box()));
}

/// The classes of the nodes in and around a leaf.
type Classes = SmallVec<[Shape; 8]>;

/// The definitions, and what they come to for each id.
pub(crate) struct Shapes {
    pub(crate) optics: Arc<Optics>,
    /// Of the nodes that are not plain cubes.
    by_name: BTreeMap<Name, Shape>,
    /// Each id's shape plus 1, once it has been met. Pages that are never touched take no memory.
    by_id: Box<[AtomicU32; 1 << 16]>,
}

/// All that masks need of a node: solid faces in bits 0-5, whether it has faces in bit 6, and from
/// bit 7 its transparency group, where 0 is opaque.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

    /// The faces of its neighbours that it covers. Faces come in opposite pairs, and a face is covered
    /// by its neighbour's opposite one.
    fn hides(self) -> u8 {
        ((self.0 & 0b01_0101) << 1 | (self.0 & 0b10_1010) >> 1) as u8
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
        Shapes {
            optics: Arc::new(Optics::new(Arc::new(defs))),
            by_name,
            by_id: bytemuck::zeroed_box(),
        }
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
        let known = self.shapes.by_id[usize::from(id)].load(Relaxed).checked_sub(1);
        known.map_or_else(|| self.find_shape(id), Shape)
    }

    #[cold]
    fn find_shape(&self, id: u16) -> Shape {
        let shape = match NodeId(id) {
            NodeId::IGNORE => Shape::IGNORE,
            NodeId::AIR => Shape::AIR,
            node => {
                let known = self.names().name(node).and_then(|name| self.shapes.by_name.get(&name));
                *known.unwrap_or(&Shape::CUBE)
            }
        };
        self.shapes.by_id[usize::from(id)].store(shape.0 + 1, Relaxed);
        shape
    }

    /// Whether no side mask can tell any of these nodes from the one that it is paired with.
    pub(super) fn keep_their_shapes(&self, mut pairs: impl Iterator<Item = (u16, u16)>) -> bool {
        pairs.all(|(old, new)| self.shape(old) == self.shape(new))
    }

    /// Where the `changed` cells are that can affect a side mask: not one plain cube put for another.
    pub(super) fn reshaped(
        &self,
        old: &Leaf,
        new: &Leaf,
        changed: &Mask,
    ) -> Result<Outline, Damage> {
        let is_cube = |id| self.shape(id) == Shape::CUBE;
        let mut cubes = MaskBuf::from(changed);
        if !(old.nodes.keep(self.simd, &mut cubes, is_cube)?
            && new.nodes.keep(self.simd, &mut cubes, is_cube)?)
        {
            return Ok(self.simd.outline(changed));
        }
        let mut reshaped = MaskBuf::from(changed);
        self.simd.remove_cells(&cubes, &mut reshaped);
        Ok(self.simd.outline(&reshaped))
    }

    /// The side masks that `leaf` would have at `id`.
    pub(crate) fn side_masks(
        &self,
        id: LeafId,
        leaf: &Leaf,
        around: &dyn Surroundings,
    ) -> Result<Sides, Damage> {
        self.masks_in_slabs(id, leaf, around, &Sides::default(), !0)
    }

    /// As [`Snapshot::side_masks`] in the slabs whose bits are set in `stale`, and `old` elsewhere.
    pub(super) fn masks_in_slabs(
        &self,
        id: LeafId,
        leaf: &Leaf,
        around: &dyn Surroundings,
        old: &Sides,
        stale: u32,
    ) -> Result<Sides, Damage> {
        let is_visible = |id| self.shape(id).is_visible();
        if leaf.nodes.answer(is_visible) == Some(false) {
            return Ok(Sides::default());
        }
        let mut beside = [&*self.blank; 6];
        for (leaf, step) in beside.iter_mut().zip(FACES) {
            *leaf = id.beside(step).map_or(Ok(None), |id| around.leaf(id))?.unwrap_or(leaf);
        }
        let mut classes = Classes::new();
        for &id in [leaf].iter().chain(&beside).flat_map(|leaf| leaf.summary()) {
            let class = self.shape(id).class();
            if !classes.contains(&class) {
                classes.push(class);
            }
        }
        if classes[..] == [Shape::IGNORE] {
            return Ok(Sides::default());
        }
        let has_group = |group| leaf.summary().iter().any(|&id| self.shape(id).group() == group);
        classes
            .retain(|class| class.hides() != 0 && (class.group() == 0 || has_group(class.group())));

        let mut visible = MaskBuf::dirty();
        self.simd.fill_slabs(&mut visible, stale);
        leaf.nodes.keep(self.simd, &mut visible, is_visible)?;
        SCRATCH.with_borrow_mut(|(halos, words)| {
            halos.resize(halos.len().max(classes.len()), Halo::EMPTY);
            self.fill_halos(leaf, beside, &classes, self.simd.outline(&visible), halos)?;
            let mut groups = SmallVec::<[Option<MaskBuf>; 8]>::new();
            for &class in &classes {
                groups.push(self.wider_group(leaf, class, &visible)?);
            }
            let covers = classes.iter().zip(&*halos).zip(&groups).map(|((class, halo), group)| {
                let same = if class.group() == 0 { &visible } else { halo.inside() };
                Cover { halo, faces: class.hides(), among: group.as_deref().unwrap_or(same) }
            });
            let covers = SmallVec::<[_; 8]>::from_iter(covers);
            let len =
                old.read(|old| self.simd.exposed_faces(&visible, &covers, old, stale, words))?;
            Ok(Sides::new(PackedSides(&words[..len])))
        })
    }

    /// Puts the cells of each class in its halo, as far as they can touch a `visible` one.
    fn fill_halos(
        &self,
        leaf: &Leaf,
        beside: [&Leaf; 6],
        classes: &[Shape],
        visible: Outline,
        halos: &mut [Halo],
    ) -> Result<(), Damage> {
        let is_in = |class: Shape| move |id| self.shape(id).class() == class;
        for (&class, halo) in classes.iter().zip(&mut *halos) {
            self.simd.fill_slabs(halo.inside_mut(), widened(visible.slabs));
            leaf.nodes.keep(self.simd, halo.inside_mut(), is_in(class))?;
        }
        for (face, step) in FACES.into_iter().enumerate().filter(|face| visible.touches(face.1)) {
            for (classes, halos) in classes.chunks(8).zip(halos.chunks_mut(8)) {
                let hiding =
                    classes.iter().rev().fold(0, |set, it| set << 1 | it.hides() >> face & 1);
                let place = |id| {
                    let own = self.shape(id).class();
                    classes.iter().position(|&class| class == own)
                };
                beside[face].nodes.borders(
                    self.simd,
                    (step, visible.heights(step)),
                    hiding,
                    |id| place(id).map_or(0, |place| 1 << place),
                    |class, cells| halos[class].set_border(step, cells),
                )?;
            }
        }
        Ok(())
    }

    /// The visible cells of a class's transparency group, if the leaf has other classes of it.
    fn wider_group(
        &self,
        leaf: &Leaf,
        class: Shape,
        visible: &Mask,
    ) -> Result<Option<MaskBuf>, Damage> {
        let is_in_group = |id| self.shape(id).group() == class.group();
        let is_other = |&id: &u16| is_in_group(id) && self.shape(id).class() != class;
        if class.group() == 0 || !leaf.summary().iter().any(is_other) {
            return Ok(None);
        }
        let mut cells = MaskBuf::from(visible);
        leaf.nodes.keep(self.simd, &mut cells, is_in_group)?;
        Ok(Some(cells))
    }
}
