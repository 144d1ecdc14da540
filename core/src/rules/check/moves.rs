//! The mistakes in a worker's `scale_chance` and `move`.

use super::Check;
use crate::rules::{At, Choice, Factor, Move, Scale, Worker};

/// Each entry can double the classes of cells that are rolled apart.
const MAX_SCALES: usize = 8;
const MAX_CHOICES: usize = 8;
const MAX_PASSES: u32 = 16;
const MAX_WEIGHT: u32 = 100;

impl<'a> Check<'a> {
    pub(super) fn scales(&mut self, scales: &'a [Scale]) {
        self.key("scale_chance", |check| {
            let by_light = scales.iter().filter(|scale| !matches!(scale.by, Factor::Number(_)));
            check.require(scales.len() <= MAX_SCALES && by_light.count() <= 1, || {
                format!("scale_chance takes at most {MAX_SCALES} entries, and only one by light")
            });
        });
        self.each("scale_chance", scales, |check, scale| {
            if let Factor::Number(by) = scale.by {
                check.require((0.0..=1e9).contains(&by), || format!("by {by} is outside 0 to 1e9"));
                check.require(scale.at == At::Itself, || {
                    "`at` says whose light scales the chance; a test goes in `where`".into()
                });
            }
            check.at(&scale.at);
            check.require(scale.at.offsets().len() <= 1, || {
                "the chance is scaled by the light of one cell, and `at` names several".into()
            });
            check.each("where", &scale.tests, Check::test);
            check.conditions(&scale.enabled_when);
        });
    }

    pub(super) fn moves(&mut self, moves: &'a Move, worker: &Worker) {
        self.require(!moves.replace.is_empty(), || {
            "`move` needs its own `replace`, for the cell that is moved into".into()
        });
        self.key("replace", |check| check.pairs(&moves.replace, worker));
        self.require((1..=MAX_CHOICES).contains(&moves.to.len()), || {
            format!("`move` needs `to`, with 1 to {MAX_CHOICES} choices")
        });
        self.each("to", &moves.to, Check::choice);
        self.key("passes", |check| {
            check.require((1..=MAX_PASSES).contains(&moves.passes), || {
                format!("passes is {}, but must be from 1 to {MAX_PASSES}", moves.passes)
            });
        });
    }

    fn choice(&mut self, choice: &'a Choice) {
        let offsets = choice.at.offsets();
        self.at(&choice.at);
        self.require(!offsets.contains(&[0; 3]), || "a cell cannot move to itself".into());
        if let Some(weights) = &choice.weights {
            self.key("weights", |check| {
                let is_listed = matches!(choice.at, At::Offsets(_));
                check.require(is_listed && weights.len() == offsets.len(), || {
                    "`weights` needs a list of offsets in `at`, and has a number for each".into()
                });
                check.require(weights.iter().all(|w| (1..=MAX_WEIGHT).contains(w)), || {
                    format!("each weight must be from 1 to {MAX_WEIGHT}")
                });
            });
        }
        self.each("where", &choice.tests, Check::test);
    }
}
