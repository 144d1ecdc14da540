//! The tests of a worker's `where`.

use std::ops::{Bound, RangeBounds};

use voxherd_kernels::{Offset, all_steps};
use voxherd_storage::Name;

/// Which cells a [`Test`] looks at, seen from the cell that might change.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum At {
    /// The cell itself.
    #[default]
    Itself,
    /// The cell above.
    Above,
    /// The cell below.
    Below,
    /// The 4 cells beside it.
    Sides,
    /// The 4 cells below those beside it.
    BelowSides,
    /// The 6 cells that share a face with it.
    Faces,
    /// The 26 cells that touch it.
    Around,
    /// These `[dx, dy, dz]`, each part from -1 to 1.
    Offsets(Vec<[i8; 3]>),
}

impl At {
    pub(crate) fn offsets(&self) -> Vec<Offset> {
        let wanted = |[x, y, z]: &Offset| match self {
            At::Itself => [*x, *y, *z] == [0, 0, 0],
            At::Above => [*x, *y, *z] == [0, 1, 0],
            At::Below => [*x, *y, *z] == [0, -1, 0],
            At::Sides => *y == 0 && x.abs() + z.abs() == 1,
            At::BelowSides => *y == -1 && x.abs() + z.abs() == 1,
            At::Faces => x.abs() + y.abs() + z.abs() == 1,
            _ => [*x, *y, *z] != [0, 0, 0],
        };
        match self {
            At::Offsets(offsets) => offsets.clone(),
            _ => all_steps().filter(wanted).collect(),
        }
    }
}

/// The ends of a range, both included; either may be open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limits {
    pub(crate) min: Option<i64>,
    pub(crate) max: Option<i64>,
}

impl Limits {
    fn of<T: Copy + Into<i64>>(range: impl RangeBounds<T>) -> Limits {
        let end = |bound: Bound<&T>, inwards: i64| match bound {
            Bound::Included(&value) => Some(value.into()),
            Bound::Excluded(&value) => Some(value.into() + inwards),
            Bound::Unbounded => None,
        };
        Limits { min: end(range.start_bound(), 1), max: end(range.end_bound(), -1) }
    }
}

/// A condition on a cell or its neighbours. Everything asked of it applies to the same cell.
///
/// A cell that is `ignore` or not stored passes no test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    pub(crate) at: At,
    pub(crate) at_least: u32,
    pub(crate) is: Option<Vec<Name>>,
    pub(crate) is_not: Option<Vec<Name>>,
    pub(crate) param2: Option<Limits>,
    pub(crate) day_light: Option<Limits>,
    pub(crate) night_light: Option<Limits>,
    pub(crate) y: Option<Limits>,
}

impl Test {
    /// A test of the cell itself.
    pub fn itself() -> Test {
        Test::at(At::Itself)
    }

    /// A test of the cells at `at`.
    pub fn at(at: At) -> Test {
        let (param2, day_light, night_light, y) = (None, None, None, None);
        Test { at, at_least: 1, is: None, is_not: None, param2, day_light, night_light, y }
    }

    /// How many of the cells must pass; 1 by default.
    pub fn at_least(mut self, cells: u32) -> Test {
        self.at_least = cells;
        self
    }

    /// The node is one of these names, groups or patterns.
    pub fn is(mut self, names: impl IntoIterator<Item = impl Into<Name>>) -> Test {
        self.is.get_or_insert_default().extend(names.into_iter().map(Into::into));
        self
    }

    /// The node is none of these names, groups or patterns.
    pub fn is_not(mut self, names: impl IntoIterator<Item = impl Into<Name>>) -> Test {
        self.is_not.get_or_insert_default().extend(names.into_iter().map(Into::into));
        self
    }

    /// The param2 is in the range.
    pub fn param2(mut self, range: impl RangeBounds<u8>) -> Test {
        self.param2 = Some(Limits::of(range));
        self
    }

    /// The stored day light, from 0 to 15, is in the range.
    pub fn day_light(mut self, range: impl RangeBounds<u8>) -> Test {
        self.day_light = Some(Limits::of(range));
        self
    }

    /// The stored night light, from 0 to 15, is in the range.
    pub fn night_light(mut self, range: impl RangeBounds<u8>) -> Test {
        self.night_light = Some(Limits::of(range));
        self
    }

    /// The height of the cell that is looked at is in the range.
    pub fn y(mut self, range: impl RangeBounds<i32>) -> Test {
        self.y = Some(Limits::of(range));
        self
    }
}
