//! Boxes of cells, and the part of a world that a job selects.

use std::fmt;

use voxherd_kernels::Mask;

use super::{CellPos, LeafId, MapblockPos, OutOfRange, points};

/// A box of cells, ends included. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CellBox {
    min: CellPos,
    max: CellPos,
}

fn each_axis(a: CellPos, b: CellPos, pick: fn(i32, i32) -> i32) -> CellPos {
    CellPos::new(pick(a.x, b.x), pick(a.y, b.y), pick(a.z, b.z))
}

impl CellBox {
    /// Every cell that a world can have.
    pub const WORLD: CellBox = CellBox {
        min: CellPos::new(CellPos::MIN, CellPos::MIN, CellPos::MIN),
        max: CellPos::new(CellPos::MAX, CellPos::MAX, CellPos::MAX),
    };

    /// The box with these two opposite corners, in any order.
    pub fn new(a: impl Into<CellPos>, b: impl Into<CellPos>) -> CellBox {
        let (a, b) = (a.into(), b.into());
        CellBox { min: each_axis(a, b, i32::min), max: each_axis(a, b, i32::max) }
    }

    /// The cube whose lowest cell is `min`, with `side` cells along each edge.
    #[doc(hidden)]
    pub const fn cube(min: CellPos, side: i32) -> CellBox {
        CellBox { min, max: CellPos::new(min.x + side - 1, min.y + side - 1, min.z + side - 1) }
    }

    /// The lowest cell.
    pub const fn min(self) -> CellPos {
        self.min
    }

    /// The highest cell.
    pub const fn max(self) -> CellPos {
        self.max
    }

    /// Cells along x, y and z.
    pub fn size(self) -> [u64; 3] {
        let (min, max) = (self.min.to_array(), self.max.to_array());
        [0, 1, 2].map(|axis| u64::from(max[axis].abs_diff(min[axis])) + 1)
    }

    /// This box, if all of it is in the world.
    pub fn checked(self) -> Result<CellBox, OutOfRange> {
        self.min.checked().and(self.max.checked()).map(|_| self)
    }

    /// Whether `cell` is in the box.
    pub fn contains(self, cell: CellPos) -> bool {
        (self.min.x..=self.max.x).contains(&cell.x)
            && (self.min.y..=self.max.y).contains(&cell.y)
            && (self.min.z..=self.max.z).contains(&cell.z)
    }

    /// Whether all of `other` is in the box.
    pub fn covers(self, other: CellBox) -> bool {
        self.contains(other.min) && self.contains(other.max)
    }

    /// The cells that are in both boxes, if there are any.
    pub fn intersection(self, other: CellBox) -> Option<CellBox> {
        let min = each_axis(self.min, other.min, i32::max);
        let max = each_axis(self.max, other.max, i32::min);
        (min.x <= max.x && min.y <= max.y && min.z <= max.z).then_some(CellBox { min, max })
    }

    /// The smallest box that covers both.
    pub fn hull(self, other: CellBox) -> CellBox {
        let min = each_axis(self.min, other.min, i32::min);
        CellBox { min, max: each_axis(self.max, other.max, i32::max) }
    }

    /// Every cell; x changes fastest, then y.
    pub fn iter(self) -> impl Iterator<Item = CellPos> + Clone {
        points(self.min.to_array(), self.max.to_array()).map(CellPos::from)
    }

    /// The leaves that the box touches, as far as the world goes.
    pub fn leaves(self) -> impl Iterator<Item = LeafId> + Clone {
        self.intersection(CellBox::WORLD).into_iter().flat_map(|inside| {
            let [min, max] = [inside.min, inside.max].map(|cell| LeafId::holding(cell).grid());
            points(min, max).filter_map(|grid| LeafId::from_grid(grid).ok())
        })
    }

    /// The mapblocks that the box touches.
    #[doc(hidden)]
    pub fn mapblocks(self) -> impl Iterator<Item = MapblockPos> + Clone {
        let [min, max] = [self.min, self.max].map(|cell| MapblockPos::of(cell).to_array());
        points(min, max).map(MapblockPos::from)
    }

    /// The lowest and highest cell of the box within `leaf`, from 0 to 31.
    #[doc(hidden)]
    pub fn within(self, leaf: LeafId) -> Option<[[usize; 3]; 2]> {
        let inside = self.intersection(leaf.cells())?;
        let corner = leaf.corner().to_array();
        let local = |cell: CellPos| [0, 1, 2].map(|i| (cell.to_array()[i] - corner[i]) as usize);
        Some([local(inside.min), local(inside.max)])
    }

    /// The cells of `leaf` that are in the box.
    #[doc(hidden)]
    pub fn mask(self, leaf: LeafId) -> Mask {
        let mut mask = Mask::EMPTY;
        if let Some([min, max]) = self.within(leaf) {
            mask.add_box(min, max);
        }
        mask
    }
}

impl fmt::Display for CellBox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} to {}", self.min, self.max)
    }
}

/// The cells that a job is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Area {
    /// The whole world.
    #[default]
    Everywhere,
    /// The cells in a box.
    Inside(CellBox),
    /// The cells that are not in a box.
    Outside(CellBox),
}

impl Area {
    /// Whether `cell` is selected.
    pub fn contains(self, cell: CellPos) -> bool {
        self.touches(CellBox::new(cell, cell))
    }

    /// Whether any of `cells` is selected.
    pub fn touches(self, cells: CellBox) -> bool {
        match self {
            Area::Everywhere => true,
            Area::Inside(area) => area.intersection(cells).is_some(),
            Area::Outside(area) => !area.covers(cells),
        }
    }

    /// Whether all of `cells` are selected.
    pub fn covers(self, cells: CellBox) -> bool {
        match self {
            Area::Everywhere => true,
            Area::Inside(area) => area.covers(cells),
            Area::Outside(area) => area.intersection(cells).is_none(),
        }
    }

    /// The box that holds every selected cell, if there is a smaller one than the world.
    pub fn bounds(self) -> Option<CellBox> {
        match self {
            Area::Inside(area) => Some(area),
            _ => None,
        }
    }

    /// The part of `cells` that lies within the bounds, if any does.
    #[doc(hidden)]
    pub fn part_in_bounds(self, cells: CellBox) -> Option<CellBox> {
        cells.intersection(self.bounds().unwrap_or(cells))
    }

    /// Takes the cells that are not selected out of a mask of `leaf`.
    #[doc(hidden)]
    pub fn clip(self, leaf: LeafId, cells: &mut Mask) {
        match self {
            Area::Inside(area) if !self.covers(leaf.cells()) => *cells &= &area.mask(leaf),
            Area::Outside(area) if !self.covers(leaf.cells()) => cells.remove(&area.mask(leaf)),
            _ => {}
        }
    }
}
