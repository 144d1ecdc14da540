//! Luanti's `key = value` files: `world.mt`, `map_meta.txt`, `env_meta.txt`.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use voxherd_storage::text::{self, TextError};

/// The top-level settings of one file. A later line overrides an earlier one.
#[derive(Clone, Default)]
pub struct Settings(BTreeMap<String, String>);

impl Settings {
    /// Reads a file. A missing one has no settings.
    pub fn read(path: &Path) -> Result<Settings, TextError> {
        match text::read_lossy(path) {
            Err(TextError::Io(error)) if error.kind() == ErrorKind::NotFound => {
                Ok(Settings::default())
            }
            text => text.map(|text| Settings::parse(&text)),
        }
    }

    /// The value of `key`.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    fn parse(text: &str) -> Settings {
        const QUOTES: &str = "\"\"\"";
        let (mut settings, mut depth) = (BTreeMap::new(), 0usize);
        let mut lines = text.lines().map(str::trim);
        while let Some(line) = lines.next() {
            match line.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
                _ if line.starts_with('#') => {}
                _ if line == "}" => depth = depth.saturating_sub(1),
                Some((_, "{")) => depth += 1,
                Some((key, value)) => {
                    let value = match value {
                        QUOTES => {
                            Vec::from_iter(lines.by_ref().take_while(|l| *l != QUOTES)).join("\n")
                        }
                        _ => value.to_owned(),
                    };
                    if depth == 0 {
                        settings.insert(key.to_owned(), value);
                    }
                }
                None => {}
            }
        }
        Settings(settings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_comments_and_long_values_hide_their_lines() {
        let settings = Settings::parse(
            " a=1 \nnoise = {\n a = 2\n}\n# a = 3\nmotd = \"\"\"\na = 4\n\"\"\"\nb = x=y\nb = z\n[end]",
        );
        assert_eq!(["a", "motd", "b"].map(|key| settings.get(key).unwrap()), ["1", "a = 4", "z"]);
    }
}
