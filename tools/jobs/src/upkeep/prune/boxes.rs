//! Many boxes, and whether any of them touches another.

use voxherd::CellBox;

/// Below this many, trying each beats splitting them.
const FEW: usize = 8;

/// A tree of hulls, so that a question costs about the logarithm of the number of boxes.
pub(super) enum Boxes {
    Few(Vec<CellBox>),
    Halves { hull: CellBox, halves: Box<[Boxes; 2]> },
}

impl Boxes {
    pub(super) fn new(boxes: &mut [CellBox]) -> Boxes {
        let hull = boxes.iter().copied().reduce(CellBox::hull);
        let Some(hull) = hull.filter(|_| boxes.len() > FEW) else {
            return Boxes::Few(boxes.to_vec());
        };
        let longest = (0..3).max_by_key(|&axis| hull.size()[axis]).unwrap_or(0);
        let middle = boxes.len() / 2;
        boxes.select_nth_unstable_by_key(middle, |cells| cells.min().to_array()[longest]);
        let (low, high) = boxes.split_at_mut(middle);
        Boxes::Halves { hull, halves: Box::new([Boxes::new(low), Boxes::new(high)]) }
    }

    pub(super) fn touch(&self, cells: CellBox) -> bool {
        let touches = |other: &CellBox| other.intersection(cells).is_some();
        match self {
            Boxes::Few(boxes) => boxes.iter().any(touches),
            Boxes::Halves { hull, halves } => {
                touches(hull) && halves.iter().any(|half| half.touch(cells))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use voxherd_kernels::mix;

    use super::*;

    #[test]
    fn the_tree_answers_as_trying_every_box_would() {
        let random = |seed: u64| {
            let [x, y, z, a, b, c, ..] = mix(seed, 8).to_le_bytes().map(i32::from);
            CellBox::new([x, y, z], [x - a / 8, y + b / 8, z + c / 8])
        };
        for count in [0, 1, FEW as u64 + 1, 300] {
            let mut boxes = Vec::from_iter((0..count).map(random));
            let tree = Boxes::new(&mut boxes);
            for cells in (1000..3000).map(random) {
                let expected = boxes.iter().any(|other| other.intersection(cells).is_some());
                assert_eq!(tree.touch(cells), expected, "{cells} among {count}");
            }
        }
    }
}
