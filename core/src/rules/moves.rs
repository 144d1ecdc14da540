//! A worker's `move`: two cells change together, or neither does.

use voxherd_storage::Name;

use super::{At, Test};

/// Where a worker's cell goes, and what becomes of the cell that it goes to.
///
/// The worker's own `replace` is the table of the cell that moves, and this one's is the table of
/// the cell that takes it.
///
/// ```
/// use voxherd::{At, Choice, Move, Worker};
///
/// let flow = Worker::new("flow").replace("water", "air").moves(
///     Move::new().replace("air", "water").to(At::Below).to(Choice::at(At::Sides)).passes(4),
/// );
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Move {
    pub(crate) replace: Vec<(Name, Name)>,
    pub(crate) set_param2: Option<u8>,
    pub(crate) to: Vec<Choice>,
    pub(crate) passes: u32,
}

/// Some cells that a cell may move to. Of those that can take it, it picks one at random.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub(crate) at: At,
    pub(crate) weights: Option<Vec<u32>>,
    pub(crate) tests: Vec<Test>,
}

impl Default for Move {
    fn default() -> Move {
        Move::new()
    }
}

impl Move {
    /// A move of one pass that goes nowhere yet.
    pub fn new() -> Move {
        Move { replace: Vec::new(), set_param2: None, to: Vec::new(), passes: 1 }
    }

    /// Lets `source` (a name, `@group` or pattern) take a moving cell, and become `target`.
    pub fn replace(mut self, source: impl Into<Name>, target: impl Into<Name>) -> Move {
        self.replace.push((source.into(), target.into()));
        self
    }

    /// Gives the cell that takes it this param2.
    pub fn set_param2(self, param2: u8) -> Move {
        Move { set_param2: Some(param2), ..self }
    }

    /// Adds a choice, which a cell tries if those before it did not move it.
    pub fn to(mut self, choice: impl Into<Choice>) -> Move {
        self.to.push(choice.into());
        self
    }

    /// How many steps a cell can take in one visit, from 1 to 16.
    pub fn passes(self, passes: u32) -> Move {
        Move { passes, ..self }
    }
}

impl Choice {
    /// These cells, each as likely as another.
    pub fn at(at: At) -> Choice {
        Choice { at, weights: None, tests: Vec::new() }
    }

    /// How likely each of the [`At::Offsets`] is beside the others, from 1 to 100.
    pub fn weights(self, weights: impl IntoIterator<Item = u32>) -> Choice {
        Choice { weights: Some(weights.into_iter().collect()), ..self }
    }

    /// Adds a test that must hold for the cell that takes it; `where` in a rule file.
    pub fn when(mut self, test: Test) -> Choice {
        self.tests.push(test);
        self
    }
}

impl From<At> for Choice {
    fn from(at: At) -> Choice {
        Choice::at(at)
    }
}
