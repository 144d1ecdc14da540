//! A standing list of nodes to keep: names and patterns, separated by lines, spaces or commas, with
//! comments after `#`.

use std::path::Path;

use voxherd::Name;
use voxherd_worlds::{JobError, read_text};

use super::error::PruneError;

pub(super) fn read(path: &Path) -> Result<Vec<Name>, JobError> {
    let text = read_text(path)?;
    let mut names = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let before_comment = line.split('#').next().unwrap_or_default();
        let words = before_comment.split(|letter: char| letter.is_whitespace() || letter == ',');
        for word in words.map(|word| word.trim_matches(['"', '\''])).filter(|word| !word.is_empty())
        {
            // A word that can match nothing would keep nothing, and say so only in a warning.
            let is_letter =
                |letter: char| letter.is_ascii_alphanumeric() || "_-*:".contains(letter);
            if !word.chars().all(is_letter) || word.starts_with([':', '-']) || word.ends_with(':') {
                return Err(PruneError::KeepList {
                    path: path.into(),
                    line: number,
                    word: word.into(),
                }
                .into());
            }
            names.push(word.into());
        }
    }
    if names.is_empty() {
        return Err(PruneError::EmptyKeepList(path.into()).into());
    }
    Ok(names)
}
