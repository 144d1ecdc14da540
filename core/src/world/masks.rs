//! Side masks, from the same row arithmetic as neighbour tests.
//!
//! Every cell that is not empty starts with six exposed faces. Nodes that hide faces fall into a few
//! classes (opaque cubes, water, slabs); each class is one mask, shifted once for each solid face.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use voxherd_kernels::{Cover, FACES, Halo, Mask, ROWS, Row, SIDE};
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
        let mut near = Vec::from_iter(beside.iter().flat_map(|leaf| leaf.summary()).copied());
        if near.iter().chain(leaf.summary()).all(|&id| self.shape(id).class() == Shape::IGNORE) {
            return Ok(None);
        }
        let own = match leaf.ids().view()? {
            View::Rows(rows) => self.sort(rows, leaf.summary()),
            View::Uniform(id) => {
                Sorted { shapes: vec![self.shape(id)], bits: Vec::new(), rows: ROWS }
            }
        };
        let visible = own.mask(Shape::is_visible);

        // A border that no cell with faces lies against is not read, and stays `ignore`.
        let (touched, mut rows) = (visible.faces(), [[[NodeId::IGNORE.0; SIDE]; SIDE]; 6]);
        for (face, step) in FACES.into_iter().enumerate().filter(|face| touched.touch(face.1)) {
            beside[face].ids().copy_face(step, touched.heights(step), &mut rows[face])?;
        }
        near.push(NodeId::IGNORE.0);
        near.sort_unstable();
        near.dedup();
        let borders = self.sort(rows.as_flattened(), &near);

        let mut classes =
            Vec::from_iter(own.shapes.iter().chain(&borders.shapes).map(|it| it.class()));
        classes.sort_unstable();
        classes.dedup();
        let hides_any = |class: &Shape| {
            class.hides() != 0
                && (class.group() == 0 || own.shapes.iter().any(|it| it.group() == class.group()))
        };
        classes.retain(hides_any);
        let (mut halos, mut groups) = (vec![Halo::EMPTY; classes.len()], Vec::new());
        for (&class, halo) in classes.iter().zip(&mut halos) {
            let in_class = |shape: Shape| shape.class() == class;
            halo.set_slabs(own.slabs(in_class));
            let border = borders.slabs(in_class);
            (0..6).for_each(|face| halo.set_border(FACES[face], &border(face)));
            let in_group = |shape: Shape| shape.group() == class.group();
            groups.push((class.group() != 0).then(|| own.cells(in_group)));
        }
        let covers = classes.iter().zip(&halos).zip(&groups).map(|((class, halo), group)| Cover {
            halo,
            faces: class.hides(),
            among: group
                .as_ref()
                .map_or(&visible, |bits| bytemuck::from_bytes(bytemuck::cast_slice(bits))),
        });
        let mut sides: Box<[Mask; 6]> = bytemuck::zeroed_box();
        Ok(self.simd.exposed_faces(&visible, &Vec::from_iter(covers), &mut sides).then_some(sides))
    }

    /// Sorts rows, which hold none but the `known` ids, by shape.
    fn sort(&self, rows: &[Row<u16>], known: &[u16]) -> Sorted {
        let mut kinds = Vec::<(Shape, Vec<u16>)>::new();
        for (id, shape) in known.iter().map(|&id| (id, self.shape(id))) {
            match kinds.iter_mut().find(|kind| kind.0 == shape) {
                Some(kind) => kind.1.push(id),
                None => kinds.push((shape, vec![id])),
            }
        }
        kinds.sort_unstable_by_key(|kind| kind.1.len());
        let (shapes, mut sets): (Vec<Shape>, Vec<Vec<u16>>) = kinds.into_iter().unzip();
        sets.pop();
        let mut bits = vec![0; sets.len() * rows.len()];
        if !sets.is_empty() {
            self.simd.sort_cells(rows, known, &sets, &mut bits);
        }
        Sorted { shapes, bits, rows: rows.len() }
    }
}

/// The cells of some rows by their shapes.
struct Sorted {
    shapes: Vec<Shape>,
    /// A word for each row, for each shape but the last. That one, with the most ids, is the rest.
    bits: Vec<u32>,
    rows: usize,
}

impl Sorted {
    /// Gives the cells whose shape is `wanted`, 32 rows at a time.
    fn slabs(&self, wanted: impl Fn(Shape) -> bool) -> impl Fn(usize) -> [u32; SIDE] {
        let has_rest = self.shapes.last().is_some_and(|&shape| wanted(shape));
        let parts = self.parts().filter(|part| wanted(part.0) != has_rest);
        let parts = Vec::from_iter(parts.map(|part| part.1.as_chunks::<SIDE>().0));
        move |slab| {
            let mut rows = [if has_rest { !0 } else { 0 }; SIDE];
            parts.iter().for_each(|part| rows = std::array::from_fn(|y| rows[y] ^ part[slab][y]));
            rows
        }
    }

    fn mask(&self, wanted: impl Fn(Shape) -> bool) -> Mask {
        bytemuck::cast(std::array::from_fn::<_, SIDE, _>(self.slabs(wanted)))
    }

    /// As [`Sorted::mask`], without a copy where one shape is wanted.
    fn cells(&self, wanted: impl Fn(Shape) -> bool) -> Cow<'_, [u32]> {
        let is_one = self.shapes.iter().filter(|&&shape| wanted(shape)).count() == 1;
        let only = self.parts().find(|part| is_one && wanted(part.0));
        only.map_or_else(|| self.mask(wanted).0.to_vec().into(), |part| part.1.into())
    }

    fn parts(&self) -> impl Iterator<Item = (Shape, &[u32])> {
        self.shapes.iter().copied().zip(self.bits.chunks_exact(self.rows))
    }
}
