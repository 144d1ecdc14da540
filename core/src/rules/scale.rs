//! The entries of a worker's `scale_chance`.

use super::finder::strings;
use super::{At, Conditions, Test};

/// A factor of a worker's chance. Where its tests or parameters do not hold, it is 1.
///
/// ```
/// use voxherd::{At, Scale, Worker};
///
/// let dry = Worker::simple_replacer("dry", [("farming:soil_wet", "farming:soil")])
///     .chance(0.2)
///     .scale_chance(Scale::by_day_light(At::Above))
///     .scale_chance(Scale::by(0.1).enabled_when("weather", ["drizzle"]));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Scale {
    pub(crate) by: Factor,
    pub(crate) at: At,
    pub(crate) tests: Vec<Test>,
    pub(crate) enabled_when: Conditions,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Factor {
    Number(f64),
    DayLight,
    NightLight,
}

impl Scale {
    /// A number from 0 up. A chance that comes to more than 1 is 1.
    pub fn by(factor: f64) -> Scale {
        Scale::new(Factor::Number(factor), At::Itself)
    }

    /// The stored day light of one cell, over 15. A cell that is not stored has none.
    pub fn by_day_light(at: At) -> Scale {
        Scale::new(Factor::DayLight, at)
    }

    /// The stored night light of one cell, over 15.
    pub fn by_night_light(at: At) -> Scale {
        Scale::new(Factor::NightLight, at)
    }

    /// Applies only in the cells for which this test holds; `where` in a rule file.
    pub fn when(mut self, test: Test) -> Scale {
        self.tests.push(test);
        self
    }

    /// Applies only while the parameter has one of these values.
    pub fn enabled_when(
        mut self,
        param: impl Into<String>,
        values: impl IntoIterator<Item = impl Into<String>>,
    ) -> Scale {
        self.enabled_when.push((param.into(), strings(values)));
        self
    }

    fn new(by: Factor, at: At) -> Scale {
        Scale { by, at, tests: Vec::new(), enabled_when: Vec::new() }
    }
}
