//! Finders label new chunks by what the generator put in them.

/// Labels a chunk when it is generated, by its biomes or decorations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Finder {
    pub(crate) biomes: Vec<String>,
    pub(crate) decorations: Vec<String>,
    pub(crate) add_labels: Vec<String>,
    pub(crate) remove_labels: Vec<String>,
}

pub(super) fn strings(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}

impl Finder {
    /// Its biomes, its decorations, and the labels that it adds and removes.
    pub(crate) fn lists(&self) -> [&[String]; 4] {
        [&self.biomes, &self.decorations, &self.add_labels, &self.remove_labels]
    }

    /// Finds each new chunk in which one of these biomes occurs.
    pub fn biomes(names: impl IntoIterator<Item = impl Into<String>>) -> Finder {
        Finder { biomes: strings(names), ..Finder::default() }
    }

    /// Finds every chunk, generated or not, that the box of one of these decorations touches.
    pub fn decorations(names: impl IntoIterator<Item = impl Into<String>>) -> Finder {
        Finder { decorations: strings(names), ..Finder::default() }
    }

    /// Labels to add to a chunk that is found.
    pub fn add_labels(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Finder {
        self.add_labels.extend(strings(tags));
        self
    }

    /// Labels to remove from a chunk that is found. Removals go first.
    pub fn remove_labels(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Finder {
        self.remove_labels.extend(strings(tags));
        self
    }
}
