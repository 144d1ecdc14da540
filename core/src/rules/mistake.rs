//! What is wrong with some rules, where, and what was probably meant.

use std::fmt;
use std::path::{Path, PathBuf};

use voxherd_storage::Name;

use super::nearest;

/// Rules, or another file that people type, cannot be used. Lists every mistake that was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleError {
    file: Option<PathBuf>,
    mistakes: Vec<Mistake>,
}

/// One thing that is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    cause: String,
    suggestion: Option<String>,
    /// Where it is among the values, by the keys of a rule file.
    pub(super) place: Vec<Step>,
    /// The number and the text of its line.
    line: Option<(usize, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Key(String),
    Index(usize),
}

impl RuleError {
    /// More than this is a file of another kind, and the rest would be noise.
    pub(crate) const MAX_MISTAKES: usize = 20;

    /// The file, if the rules came from one.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The mistakes, in the order of their lines; at most 20.
    pub fn mistakes(&self) -> &[Mistake] {
        &self.mistakes
    }

    pub(crate) fn unless_empty(mut mistakes: Vec<Mistake>) -> Result<(), RuleError> {
        mistakes.sort_by_key(Mistake::line);
        mistakes.truncate(Self::MAX_MISTAKES);
        if mistakes.is_empty() { Ok(()) } else { Err(RuleError { file: None, mistakes }) }
    }

    pub(crate) fn in_file(self, path: &Path) -> RuleError {
        RuleError { file: Some(path.to_owned()), ..self }
    }
}

impl Mistake {
    /// What is wrong.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// The nearest valid spelling, if any is near.
    pub fn suggestion(&self) -> Option<&str> {
        self.suggestion.as_deref()
    }

    /// The line, counted from 1, if the rules came from text.
    pub fn line(&self) -> Option<usize> {
        self.line.as_ref().map(|line| line.0)
    }

    pub(crate) fn new(cause: impl Into<String>) -> Mistake {
        Mistake { cause: cause.into(), suggestion: None, place: Vec::new(), line: None }
    }

    /// `word` is not one of the `known` words of its kind.
    pub(crate) fn unknown(
        kind: &str,
        word: &str,
        known: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Mistake {
        let known = Vec::from_iter(known);
        let none = if known.is_empty() { " (none is declared)" } else { "" };
        let suggestion = nearest(word, known);
        Mistake { suggestion, ..Mistake::new(format!("unknown {kind} {word:?}{none}")) }
    }

    /// Says which worker or other part the mistake is in.
    pub(super) fn within(self, part: &str) -> Mistake {
        Mistake { cause: format!("{part}: {}", self.cause), ..self }
    }

    /// Places the mistake on the line of `text` that holds the byte at `offset`.
    pub(crate) fn at_byte(self, text: &str, offset: usize) -> Mistake {
        let before = &text.as_bytes()[..offset.min(text.len())];
        let index = before.iter().filter(|&&byte| byte == b'\n').count();
        let line: String = text.lines().nth(index).unwrap_or("").trim().chars().take(120).collect();
        Mistake { line: Some((index + 1, Name::from(line.replace('\t', " ")).to_string())), ..self }
    }
}

impl From<Mistake> for RuleError {
    fn from(mistake: Mistake) -> RuleError {
        RuleError { file: None, mistakes: vec![mistake] }
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        match &self.suggestion {
            Some(suggestion) => write!(f, "; did you mean {suggestion:?}?"),
            None => Ok(()),
        }
    }
}

impl fmt::Display for RuleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = self.file.as_ref().map(|file| Name::from(file.as_os_str().as_encoded_bytes()));
        for (i, mistake) in self.mistakes.iter().enumerate() {
            f.write_str(if i == 0 { "" } else { "\n" })?;
            match (&file, mistake.line()) {
                (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
                (Some(file), None) => write!(f, "{file}: ")?,
                (None, Some(line)) => write!(f, "line {line}: ")?,
                (None, None) => {}
            }
            mistake.fmt(f)?;
            if let Some((number, text)) = mistake.line.as_ref().filter(|line| !line.1.is_empty()) {
                write!(f, "\n{number:>6} | {text}")?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for RuleError {}
