//! The highest node under each pixel, and the shading of the slopes between them.

use voxherd::CellBox;

use super::colours::Rgb;

const BACKGROUND: Rgb = [24, 24, 32];

/// Ordered by height first, so the greatest is what is seen whatever order blocks come in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Top {
    pub(super) y: i32,
    pub(super) colour: Rgb,
}

pub(super) struct Canvas {
    pub(super) size: [u32; 2],
    pub(super) scale: u32,
    cells: CellBox,
    z_runs_south: bool,
    tops: Vec<Option<Top>>,
}

impl Canvas {
    pub(super) fn new(cells: CellBox, max_side: u32, z_runs_south: bool) -> Canvas {
        let [width, _, depth] = cells.size().map(|side| side as u32);
        let scale = width.max(depth).div_ceil(max_side.max(1));
        let size = [width, depth].map(|side| side.div_ceil(scale));
        Canvas {
            size,
            scale,
            cells,
            z_runs_south,
            tops: vec![None; size[0] as usize * size[1] as usize],
        }
    }

    /// Cells outside the picture are dropped: a running server may have added blocks meanwhile.
    pub(super) fn offer(&mut self, x: i32, z: i32, top: Top) {
        let (min, max) = (self.cells.min(), self.cells.max());
        if (min.x..=max.x).contains(&x) && (min.z..=max.z).contains(&z) {
            let [column, row] = self.pixel(x, z);
            let index = self.index(column, row);
            self.tops[index] = self.tops[index].max(Some(top));
        }
    }

    /// The column and the row of a cell that is in the picture.
    pub(super) fn pixel(&self, x: i32, z: i32) -> [u32; 2] {
        let north = if self.z_runs_south { self.cells.min().z } else { self.cells.max().z };
        [x.abs_diff(self.cells.min().x) / self.scale, z.abs_diff(north) / self.scale]
    }

    /// Whether the picture is shrunk, and under a hundredth of it shows land.
    pub(super) fn is_mostly_empty(&self) -> bool {
        let enough = self.tops.len() / 100;
        self.scale > 1 && self.tops.iter().flatten().take(enough).count() < enough
    }

    /// One row of pixels, lit from the north-west.
    pub(super) fn shaded_row(&self, row: u32) -> Vec<u8> {
        let shade = |column: u32| {
            let Some(top) = self.tops[self.index(column, row)] else {
                return BACKGROUND;
            };
            let rise =
                |column, row| self.tops[self.index(column, row)].map_or(0, |other| top.y - other.y);
            let slope = rise(column.saturating_sub(1), row) + rise(column, row.saturating_sub(1));
            let light = 0.96 + 0.07 * (slope as f32 / self.scale as f32).clamp(-4.0, 3.0);
            top.colour.map(|channel| (f32::from(channel) * light) as u8)
        };
        (0..self.size[0]).flat_map(shade).collect()
    }

    fn index(&self, column: u32, row: u32) -> usize {
        row as usize * self.size[0] as usize + column as usize
    }
}
