//! Luanti's `key = value` files: `world.mt`, `map_meta.txt`, `env_meta.txt`.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::ops::RangeInclusive;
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

    /// The keys, in the order of the alphabet.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Sets keys of a file, or removes them for `None`, and keeps the bytes of its other lines.
    pub(super) fn change(path: &Path, changes: &[(&str, Option<&str>)]) -> Result<(), TextError> {
        let permissions = fs::metadata(path).ok().map(|file| file.permissions());
        let mut old = Vec::new();
        if permissions.is_some() {
            let text = text::read_lossy(path)?;
            old = fs::read(path)?;
            // Of UTF-16, or with other line ends, only the text can be kept.
            if String::from_utf8_lossy(&old).replace("\r\n", "\n") != text {
                old = text.into_bytes();
            }
            // It may be a copy of a file that is read-only.
            fs::remove_file(path)?;
        }
        fs::write(path, changed(&old, changes))?;
        Ok(permissions.map_or(Ok(()), |permissions| fs::set_permissions(path, permissions))?)
    }

    fn parse(text: &str) -> Settings {
        Settings(entries(text).into_iter().map(|(key, value, _)| (key.to_owned(), value)).collect())
    }
}

/// Each top-level key, its value, and the numbers of its lines.
fn entries(text: &str) -> Vec<(&str, String, RangeInclusive<usize>)> {
    const QUOTES: &str = "\"\"\"";
    let (mut entries, mut depth) = (Vec::new(), 0usize);
    let mut lines = text.lines().map(str::trim).enumerate();
    while let Some((first, line)) = lines.next() {
        match line.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
            _ if line.starts_with('#') => {}
            _ if line == "}" => depth = depth.saturating_sub(1),
            Some((_, "{")) => depth += 1,
            Some((key, QUOTES)) => {
                let inside = lines.by_ref().map(|(_, line)| line).take_while(|l| *l != QUOTES);
                let inside = Vec::from_iter(inside);
                let entry = (key, inside.join("\n"), first..=first + inside.len() + 1);
                entries.extend((depth == 0).then_some(entry));
            }
            Some((key, value)) if depth == 0 => entries.push((key, value.into(), first..=first)),
            _ => {}
        }
    }
    entries
}

/// The new lines go where the first of the old ones was, or else at the top.
fn changed(old: &[u8], changes: &[(&str, Option<&str>)]) -> Vec<u8> {
    let text = String::from_utf8_lossy(old);
    let mut gone = entries(&text);
    gone.retain(|(key, ..)| changes.iter().any(|change| change.0 == *key));
    let line =
        |(key, value): &(&str, Option<&str>)| value.map(|value| format!("{key} = {value}\n"));
    let new = String::from_iter(changes.iter().filter_map(line));
    let mut lines = Vec::from_iter(old.split_inclusive(|&byte| byte == b'\n'));
    for (.., numbers) in &gone {
        lines.iter_mut().take(numbers.end() + 1).skip(*numbers.start()).for_each(|l| *l = b"");
    }
    lines.insert(gone.first().map_or(0, |(.., numbers)| *numbers.start()), new.as_bytes());
    lines.concat()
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

    #[test]
    fn a_change_takes_every_line_of_its_keys_and_no_other_byte() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("world.mt");
        for (old, new) in [
            (
                &b"n = \xe9\r\nb=\"\"\"\nx\n\"\"\"\ng = {\na = 1\n}\na=2\nz=1"[..],
                &b"n = \xe9\r\na = 9\ng = {\na = 1\n}\nz=1"[..],
            ),
            (b"\xef\xbb\xbfa = 1\rz = 1", b"a = 9\nz = 1"),
            (b"\xff\xfez\0=\x001\0", b"a = 9\nz=1"),
            (b"", b"a = 9\n"),
        ] {
            fs::write(&path, old).unwrap();
            Settings::change(&path, &[("a", Some("9")), ("b", None)]).unwrap();
            assert_eq!(fs::read(&path).unwrap(), new);
        }
    }
}
