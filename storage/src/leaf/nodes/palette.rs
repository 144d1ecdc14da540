//! Which node each code of a leaf stands for.
//!
//! There is an entry for every code that the planes can hold, and one that no cell has is vacant.
//! A rename can give two codes one node, so the summary is kept apart.

use foldhash::HashMap;
use smallvec::SmallVec;

/// A short list that needs no allocation for most leaves.
pub(crate) type List<T> = SmallVec<[T; 16]>;

/// Up to this many comparisons, searching the entries for each node beats making a map of them.
const FEW_COMPARISONS: usize = 4096;

#[derive(PartialEq, Eq)]
pub(crate) struct Palette {
    entries: List<Option<u16>>,
    summary: List<u16>,
}

/// How many planes this many codes need.
pub(crate) fn planes_for(codes: usize) -> usize {
    codes.next_power_of_two().ilog2() as usize
}

impl Clone for Palette {
    fn clone(&self) -> Palette {
        Palette {
            entries: List::from_slice(&self.entries),
            summary: List::from_slice(&self.summary),
        }
    }
}

impl Palette {
    /// From the entries of the first codes. At least one must not be vacant.
    pub(crate) fn new(entries: impl IntoIterator<Item = Option<u16>>) -> Palette {
        let mut palette = Palette { entries: entries.into_iter().collect(), summary: List::new() };
        palette.entries.resize(palette.entries.len().next_power_of_two(), None);
        palette.summarise();
        palette
    }

    pub(crate) fn planes(&self) -> usize {
        planes_for(self.entries.len())
    }

    pub(crate) fn entries(&self) -> &[Option<u16>] {
        &self.entries
    }

    /// The nodes, once each and in rising order.
    pub(crate) fn summary(&self) -> &[u16] {
        &self.summary
    }

    /// Each code that is in use with its node, from the lowest code.
    #[inline]
    pub(super) fn used(&self) -> impl Iterator<Item = (u16, u16)> + Clone {
        self.entries.iter().enumerate().filter_map(|(code, id)| Some((code as u16, (*id)?)))
    }

    /// Each node with the lowest of its codes, from the lowest node.
    pub(super) fn codes_by_node(&self) -> List<(u16, u16)> {
        let mut codes = List::from_iter(self.used().map(|(code, id)| (id, code)));
        codes.sort_unstable();
        codes.dedup_by_key(|pair| pair.0);
        codes
    }

    /// A code for a node. One that is new gets the vacant code that differs least from `near`, so
    /// that a write changes few planes. Call [`Palette::summarise`] afterwards.
    pub(super) fn code_for(&mut self, id: u16, near: u16) -> u16 {
        if let Some(code) = self.entries.iter().position(|entry| *entry == Some(id)) {
            return code as u16;
        }
        if !self.entries.contains(&None) {
            self.grow();
        }
        let vacant = (0..self.entries.len()).filter(|&code| self.entries[code].is_none());
        let code = vacant.min_by_key(|code| (code ^ usize::from(near)).count_ones()).unwrap_or(0);
        self.entries[code] = Some(id);
        code as u16
    }

    /// [`Palette::code_for`] each node, which comes after the code to be near to.
    pub(super) fn codes_for(&mut self, wanted: &[(u16, u16)]) -> List<u16> {
        if wanted.len() * self.entries.len() <= FEW_COMPARISONS && wanted.len() <= 16 {
            return wanted.iter().map(|&(near, id)| self.code_for(id, near)).collect();
        }
        let mut known = HashMap::from_iter(self.used().map(|(code, id)| (id, code)));
        let mut vacant = 0;
        let mut add = |id: u16| {
            while self.entries.get(vacant).is_some_and(Option::is_some) {
                vacant += 1;
            }
            if vacant == self.entries.len() {
                self.grow();
            }
            self.entries[vacant] = Some(id);
            vacant as u16
        };
        wanted.iter().map(|&(_, id)| *known.entry(id).or_insert_with(|| add(id))).collect()
    }

    /// Gives a code another node, or none. Call [`Palette::summarise`] afterwards.
    pub(super) fn set(&mut self, code: u16, id: Option<u16>) {
        self.entries[usize::from(code)] = id;
    }

    pub(super) fn summarise(&mut self) {
        self.summary.clear();
        self.summary.extend(self.entries.iter().flatten().copied());
        // Entries are mostly in order, which this sort notices.
        self.summary.sort();
        self.summary.dedup();
    }

    /// The same nodes in as few planes as they need, and each old code with its new one. Codes that
    /// can stay as they are do.
    pub(super) fn smallest(&self) -> (Palette, List<(u16, u16)>) {
        let len = self.summary.len().next_power_of_two();
        let mut new =
            Palette { entries: List::from_elem(None, len), summary: self.summary.clone() };
        for (id, code) in self.codes_by_node().into_iter().filter(|it| usize::from(it.1) < len) {
            new.set(code, Some(id));
        }
        let used = List::from_iter(self.used());
        let codes = new.codes_for(&used);
        (new, used.iter().map(|&(old, _)| old).zip(codes).collect())
    }

    fn grow(&mut self) {
        self.entries.resize(2 * self.entries.len(), None);
    }
}
