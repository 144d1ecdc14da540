//! Names, paths and other text inside a warning.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use voxherd::{CellBox, Name};

/// Text from a user or a world. It is shown as a [`Name`] is, with control characters escaped, and
/// `{:?}` puts it in quotes.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Text(String);

/// Some names, of which a sentence gives the first few.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listed(pub BTreeSet<Text>);

impl Text {
    /// The text as it came.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Listed {
    /// More than this in one sentence would be noise.
    pub const SHOWN: usize = 20;
}

/// The end of a sentence about a word that may be misspelt.
pub fn hint(nearest: &Option<Text>) -> String {
    nearest.as_ref().map(|near| format!("; the nearest is {near:?}")).unwrap_or_default()
}

impl From<String> for Text {
    fn from(text: String) -> Text {
        Text(text)
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        Text(text.to_owned())
    }
}

impl From<&Name> for Text {
    fn from(name: &Name) -> Text {
        Text(name.to_text())
    }
}

impl From<&Path> for Text {
    fn from(path: &Path) -> Text {
        Text::from(&Name::from(path.as_os_str().as_encoded_bytes()))
    }
}

impl From<CellBox> for Text {
    fn from(cells: CellBox) -> Text {
        Text(cells.to_string())
    }
}

impl<T: Into<Text>> FromIterator<T> for Listed {
    fn from_iter<I: IntoIterator<Item = T>>(names: I) -> Listed {
        Listed(names.into_iter().map(Into::into).collect())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&Name::from(&self.0), f)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&Name::from(&self.0), f)
    }
}

impl fmt::Display for Listed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = Vec::from_iter(self.0.iter().take(Listed::SHOWN).map(Text::to_string));
        f.write_str(&shown.join(", "))?;
        match self.0.len() - shown.len() {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}
