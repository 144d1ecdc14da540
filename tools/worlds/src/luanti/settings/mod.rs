//! Luanti's `key = value` files: `world.mt`, `map_meta.txt`, `env_meta.txt`.
//!
//! The server reads their bytes as they are, and skips what it does not expect: after a byte
//! order mark, or with a capital letter, a key is another key. So each file is read twice, as the
//! server reads it and as a person does. Where it matters and the two differ, neither is trusted.

mod entries;

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{fs, mem};

use voxherd_storage::text;

use entries::Reader;

pub(super) const WORLD_MT: &str = "world.mt";
pub(super) const MAP_META: &str = "map_meta.txt";
pub(super) const ENV_META: &str = "env_meta.txt";

/// The settings of one file. A later line overrides an earlier one.
#[derive(Clone, Default)]
pub struct Settings {
    path: PathBuf,
    /// The text that the server sees.
    raw: String,
    /// The text that an editor shows.
    shown: String,
}

/// A file of settings cannot be used. No message quotes a value, which may hold a password.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error(
        "{}:{line}: the Luanti server does not read {key} as it is written here, so it is not \
         clear what is meant: {cause}",
        path.display()
    )]
    Misread { path: PathBuf, line: usize, key: &'static str, cause: &'static str },
    #[error("{}:{line}: this {{ is never closed, so the Luanti server refuses the file", path.display())]
    OpenGroup { path: PathBuf, line: usize },
}

impl Settings {
    /// Reads a file. A missing one has no settings.
    pub fn read(path: &Path) -> Result<Settings, SettingsError> {
        let failed = |source| SettingsError::Read { path: path.to_owned(), source };
        let settings = Settings::of(path, bytes_of(path).map_err(failed)?);
        let mut entries = settings.server().entries(&settings.raw);
        entries.by_ref().for_each(drop);
        match entries.open_group.filter(|_| path.ends_with(WORLD_MT)) {
            Some(line) => Err(SettingsError::OpenGroup { path: path.to_owned(), line: line + 1 }),
            None => Ok(settings),
        }
    }

    /// The value of `key` as the server reads it, or else as it was probably meant. It is for
    /// being careful, as in a warning. It may be shown: where a line end was lost, it is cut short.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.whole_value(key)?.split(|letter: char| letter.is_control() || letter == '=').next()
    }

    /// As [`Settings::get`], but never to be shown.
    pub(super) fn whole_value(&self, key: &str) -> Option<&str> {
        let meant = || Reader::Person.find(&self.shown, key).last();
        self.server().find(&self.raw, key).last().or_else(meant).map(|entry| entry.value)
    }

    /// The keys that a person sees, in the order of the alphabet. They may be shown.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        let entries = Reader::Person.entries(&self.shown);
        BTreeSet::from_iter(entries.map(|entry| first_word(entry.key))).into_iter()
    }

    /// The value of `key` as the server reads it, unless the file seems to say otherwise. To the
    /// server, a missing key has the value `default`.
    pub(super) fn agreed(
        &self,
        key: &'static str,
        default: Option<&str>,
    ) -> Result<Option<&str>, SettingsError> {
        let seen = self.server().find(&self.raw, key).last().map(|entry| entry.value);
        match Reader::Person.find(&self.shown, key).last() {
            Some(meant) if Some(meant.value) != seen.or(default) => {
                let line = *meant.lines.start();
                let (path, cause) = (self.path.clone(), self.cause(line, meant.key != key));
                Err(SettingsError::Misread { path, line: line + 1, key, cause })
            }
            _ => Ok(seen),
        }
    }

    /// Sets keys of a file, or removes them for `None`, and keeps the bytes of its other lines.
    pub(super) fn change(path: &Path, changes: &[(&str, Option<&str>)]) -> io::Result<()> {
        let mut old = bytes_of(path)?;
        let mut settings = Settings::of(path, old.clone());
        // Of UTF-16, or with a mark or other line ends, only the text can be kept.
        while settings.raw.replace("\r\n", "\n") != settings.shown {
            old = mem::take(&mut settings.shown).into_bytes();
            settings = Settings::of(path, old.clone());
        }
        fs::write(path, settings.changed(&old, changes))
    }

    fn of(path: &Path, bytes: Vec<u8>) -> Settings {
        let raw = String::from_utf8_lossy(&bytes).into_owned();
        Settings { path: path.to_owned(), raw, shown: text::decode_lossy(&bytes) }
    }

    fn server(&self) -> Reader {
        let ends = [(MAP_META, "[end_of_params]"), (ENV_META, "EnvArgsEnd")];
        Reader::Server(ends.iter().find(|end| self.path.ends_with(end.0)).map(|end| end.1))
    }

    /// Why the server does not see in a line what a person does.
    fn cause(&self, number: usize, has_capitals: bool) -> &'static str {
        let line = self.shown.lines().nth(number).unwrap_or_default();
        let mut before = self.shown.lines().take(number);
        if has_capitals {
            "a key must be in lower case"
        } else if self.raw.contains('\0') {
            "the file is in UTF-16; save it as UTF-8 without a byte order mark (BOM)"
        } else if number == 0 && self.raw.starts_with('\u{feff}') {
            "a byte order mark (BOM) stands before it; save the file as UTF-8 without one"
        } else if self.raw.replace("\r\n", "\n").contains('\r') {
            "lines end in CR alone; save the file with LF or CRLF line ends"
        } else if line.contains(|letter: char| !letter.is_ascii() && text::is_invisible(letter)) {
            "the line has a no-break space, an invisible character or a byte that is not UTF-8"
        } else if matches!(self.server(), Reader::Server(Some(end)) if before.any(|l| l.trim() == end))
        {
            "the server stops reading at the end mark above it"
        } else {
            "a \"\"\" or a } above it has spaces or a CR beside it, and so closes nothing"
        }
    }

    /// The new lines go where the server read the first of the old ones, or else at the top.
    fn changed(&self, old: &[u8], changes: &[(&str, Option<&str>)]) -> Vec<u8> {
        let text = &self.raw;
        let of = |reader: Reader| changes.iter().flat_map(move |(key, _)| reader.find(text, key));
        let mut lines = Vec::from_iter(old.split_inclusive(|&byte| byte == b'\n'));
        for entry in of(self.server()).chain(of(Reader::Person)) {
            lines[entry.lines].fill(b"");
        }
        let line =
            |(key, value): &(&str, Option<&str>)| value.map(|value| format!("{key} = {value}\n"));
        let new = String::from_iter(changes.iter().filter_map(line));
        let first = of(self.server()).map(|entry| *entry.lines.start()).min();
        lines.insert(first.unwrap_or(0), new.as_bytes());
        lines.concat()
    }
}

/// As much of a value as may be shown. Where a line end was lost, a password may follow.
pub(super) fn first_word(value: &str) -> &str {
    value
        .split(|letter: char| letter.is_whitespace() || "=:".contains(letter))
        .next()
        .unwrap_or_default()
}

fn bytes_of(path: &Path) -> io::Result<Vec<u8>> {
    match text::read_bytes(path, text::MAX_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        bytes => bytes,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_comments_and_long_values_hide_their_lines() {
        let text = " a=1 \nnoise = {\n a = 2\n}\n# a = 3\nmotd = \"\"\"\na = 4\n\"\"\"\nb = x=y\nb = z\n[end]";
        let settings = Settings::of(Path::new(WORLD_MT), text.into());
        let values = ["a", "motd", "b"].map(|key| settings.agreed(key, None).unwrap().unwrap());
        assert_eq!(values, ["1", "a = 4", "z"]);
    }

    #[test]
    fn a_change_takes_every_line_of_its_keys_and_no_other_byte() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(ENV_META);
        for (old, new) in [
            (
                &b"n = \xe9\r\nb=\"\"\"\nx\n\"\"\"\ng = {\na = 1\n}\na=2\nz=1"[..],
                &b"n = \xe9\r\na = 9\ng = {\na = 1\n}\nz=1"[..],
            ),
            (b"\xef\xbb\xbfa = 1\rz = 1", b"a = 9\nz = 1"),
            (b"\xff\xfez\0=\x001\0", b"a = 9\nz=1"),
            (b"z = 1\nEnvArgsEnd\na = 1\nB = 2", b"a = 9\nz = 1\nEnvArgsEnd\n"),
            (b"", b"a = 9\n"),
        ] {
            fs::write(&path, old).unwrap();
            Settings::change(&path, &[("a", Some("9")), ("b", None)]).unwrap();
            assert_eq!(fs::read(&path).unwrap(), new);
        }
    }
}
