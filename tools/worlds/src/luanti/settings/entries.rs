//! The grammar of a file of settings.
//!
//! ```text
//! key = value          key = {          key = """
//! # a comment            key = value    several lines
//!                      }                """
//! ```
//!
//! A line with no `=` means nothing. A comment cannot follow a value.

use std::iter::Enumerate;
use std::ops::RangeInclusive;
use std::str::SplitInclusive;

use voxherd_storage::text::is_invisible;

const QUOTES: &str = "\"\"\"";

/// Whose eyes a file is read with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reader {
    /// The server's: only ASCII is white space, and the file ends at this line, if it has one.
    Server(Option<&'static str>),
    /// A person's, who sees neither letter case nor what is invisible, and reads to the end.
    Person,
}

/// A setting that is in no group.
pub(super) struct Entry<'a> {
    pub(super) key: &'a str,
    /// `{` for a group.
    pub(super) value: &'a str,
    /// Counted from 0.
    pub(super) lines: RangeInclusive<usize>,
}

/// The settings of a text, in their order.
pub(super) struct Entries<'a> {
    reader: Reader,
    lines: Enumerate<SplitInclusive<'a, char>>,
    rest: &'a str,
    /// The line of a group that the text ends in.
    pub(super) open_group: Option<usize>,
}

impl Reader {
    pub(super) fn entries(self, text: &str) -> Entries<'_> {
        let lines = text.split_inclusive('\n').enumerate();
        Entries { reader: self, lines, rest: text, open_group: None }
    }

    /// The entries for `key`. The last one counts.
    pub(super) fn find<'a>(self, text: &'a str, key: &str) -> impl Iterator<Item = Entry<'a>> {
        self.entries(text).filter(move |entry| match self {
            Reader::Server(_) => entry.key == key,
            Reader::Person => entry.key.eq_ignore_ascii_case(key),
        })
    }

    fn trim(self, text: &str) -> &str {
        text.trim_matches(|letter| match self {
            Reader::Server(_) => matches!(letter, ' ' | '\t'..='\r'),
            Reader::Person => is_invisible(letter),
        })
    }
}

impl<'a> Entries<'a> {
    fn line(&mut self) -> Option<(usize, &'a str)> {
        let (number, line) = self.lines.next()?;
        self.rest = &self.rest[line.len()..];
        Some((number, line.strip_suffix('\n').unwrap_or(line)))
    }

    /// The value that starts after line `last`, and its own last line.
    fn long_value(&mut self, mut last: usize) -> (&'a str, usize) {
        let (start, mut len) = (self.rest, 0);
        while let Some((number, line)) = self.line() {
            last = number;
            if line == QUOTES || self.reader == Reader::Person && self.reader.trim(line) == QUOTES {
                break;
            }
            len = start.len() - self.rest.len();
        }
        (self.reader.trim(&start[..len]), last)
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = Entry<'a>;

    fn next(&mut self) -> Option<Entry<'a>> {
        let (reader, mut depth, mut outermost) = (self.reader, 0usize, None);
        while let Some((number, line)) = self.line() {
            let (line, mut last) = (reader.trim(line), number);
            match line.split_once('=').filter(|_| !line.starts_with('#')) {
                Some((key, value)) => {
                    let mut value = reader.trim(value);
                    if value == QUOTES {
                        (value, last) = self.long_value(number);
                    } else if value == "{" {
                        depth += 1;
                    }
                    outermost.get_or_insert((reader.trim(key), value, number));
                }
                None if depth > 0 && line == "}" => depth -= 1,
                None if depth == 0
                    && matches!(reader, Reader::Server(end) if end == Some(line)) =>
                {
                    self.lines = "".split_inclusive('\n').enumerate();
                }
                None => {}
            }
            if let (Some((key, value, first)), 0) = (outermost, depth) {
                return Some(Entry { key, value, lines: first..=last });
            }
        }
        self.open_group = self.open_group.or(outermost.map(|(.., first)| first));
        None
    }
}
