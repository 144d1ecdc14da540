//! A queue that holds one entry for each key, so that it is bounded although it drops nothing.

use std::collections::BTreeMap;

/// Entries leave in the order in which their keys arrived.
pub(crate) struct Pending<K, V> {
    entries: BTreeMap<K, (u64, V)>,
    order: BTreeMap<u64, K>,
    arrivals: u64,
}

impl<K, V> Default for Pending<K, V> {
    fn default() -> Pending<K, V> {
        Pending { entries: BTreeMap::new(), order: BTreeMap::new(), arrivals: 0 }
    }
}

impl<K: Copy + Ord, V> Pending<K, V> {
    /// The entry of `key`, to merge into. If there is none, `new` makes it.
    pub(crate) fn entry(&mut self, key: K, new: impl FnOnce() -> V) -> &mut V {
        let arrive = || {
            self.arrivals += 1;
            self.order.insert(self.arrivals, key);
            (self.arrivals, new())
        };
        &mut self.entries.entry(key).or_insert_with(arrive).1
    }

    pub(crate) fn remove(&mut self, key: K) -> Option<V> {
        let (arrival, value) = self.entries.remove(&key)?;
        self.order.remove(&arrival);
        Some(value)
    }

    pub(crate) fn pop(&mut self) -> Option<V> {
        self.remove(*self.order.first_key_value()?.1)
    }
}
