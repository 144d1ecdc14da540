//! Which pages of a file are free. This is never stored: opening a store derives it.

use std::collections::{BTreeMap, BTreeSet};

/// Runs of free pages. Neighbouring runs are joined, and all from `end` on is free.
#[derive(Default)]
pub(super) struct Space {
    by_start: BTreeMap<u64, u64>,
    by_len: BTreeSet<(u64, u64)>,
    end: u64,
}

impl Space {
    /// Everything from page `first` on but the `used` runs of (start, length); `None` if two overlap.
    pub(super) fn around(first: u64, mut used: Vec<(u64, u64)>) -> Option<Space> {
        used.sort_unstable();
        let mut space = Space { end: first, ..Space::default() };
        for (start, len) in used {
            if start.checked_sub(space.end)? > 0 {
                space.insert(space.end, start - space.end);
            }
            space.end = start.checked_add(len)?;
        }
        Some(space)
    }

    /// The first page from which all are free.
    pub(super) fn end(&self) -> u64 {
        self.end
    }

    /// Takes every page before `first` for good.
    pub(super) fn skip_to(&mut self, first: u64) {
        *self = Space { end: first.max(self.end), ..Space::default() };
    }

    /// The start of `len` pages, from the smallest run that has them.
    pub(super) fn take(&mut self, len: u64) -> u64 {
        let Some(&(run, start)) = self.by_len.range((len, 0)..).next() else {
            self.end += len;
            return self.end - len;
        };
        self.remove(start, run);
        if run > len {
            self.insert(start + len, run - len);
        }
        start
    }

    pub(super) fn give(&mut self, mut start: u64, mut len: u64) {
        if let Some((&before, &run)) = self.by_start.range(..start).next_back()
            && before + run == start
        {
            self.remove(before, run);
            (start, len) = (before, run + len);
        }
        if let Some(&run) = self.by_start.get(&(start + len)) {
            self.remove(start + len, run);
            len += run;
        }
        if start + len == self.end { self.end = start } else { self.insert(start, len) }
    }

    fn insert(&mut self, start: u64, len: u64) {
        self.by_start.insert(start, len);
        self.by_len.insert((len, start));
    }

    fn remove(&mut self, start: u64, len: u64) {
        self.by_start.remove(&start);
        self.by_len.remove(&(len, start));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn runs_never_overlap_and_all_come_back(steps in prop::collection::vec((1..20u64, any::<usize>()), 1..200)) {
            let (mut space, mut taken) = (Space::around(2, vec![]).unwrap(), Vec::new());
            for (len, pick) in steps {
                if pick % 3 == 0 && !taken.is_empty() {
                    let (start, len) = taken.swap_remove(pick % taken.len());
                    space.give(start, len);
                } else {
                    taken.push((space.take(len), len));
                }
                let derived = Space::around(2, taken.clone()).expect("no overlap");
                prop_assert_eq!((&derived.by_start, derived.end), (&space.by_start, space.end));
            }
        }
    }
}
