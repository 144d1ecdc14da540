//! One chunk's labels, as the Lua text that Shepherd stores. It is parsed and never run.
//!
//! ```text
//! return {{"tag",10},{"other",20}}
//! ```

use std::io::Write;

use crate::luanti::lua::{Text, quoted};
use crate::stored::Label;

/// The most tags of one world, and so of one chunk. Each takes 8 KiB for every 1,024 chunks.
pub(super) const MAX_TAGS: usize = 1024;

/// The labels in `text`, unless it is anything but a list of them.
pub fn parse_labels(text: &[u8]) -> Option<Vec<Label>> {
    let (mut text, mut labels) = (Text(text), Vec::new());
    text.word("return")?;
    text.word("{")?;
    while text.word("{").is_some() {
        let tag = String::from_utf8(text.string()?).ok()?;
        text.separator()?;
        labels.push(Label { tag, millis: millis(&mut text)? });
        text.separator();
        text.word("}")?;
        if text.separator().is_none() || labels.len() == MAX_TAGS {
            break;
        }
    }
    text.word("}")?;
    text.word(";");
    text.0.trim_ascii().is_empty().then_some(labels)
}

/// The text that Lua reads as these labels.
pub fn write_labels(labels: &[Label]) -> Vec<u8> {
    let mut text = b"return {".to_vec();
    for (index, Label { tag, millis }) in labels.iter().enumerate() {
        text.extend(if index == 0 { "{" } else { ",{" }.as_bytes());
        text.extend(quoted(tag.as_bytes()));
        let _ = write!(text, ",{}}}", *millis as f64 / 1000.0);
    }
    text.push(b'}');
    text
}

fn millis(text: &mut Text<'_>) -> Option<u64> {
    /// Beyond this, Lua's numbers no longer hold every millisecond.
    const LIMIT: f64 = (1u64 << 50) as f64;
    let millis = (text.number()? * 1000.0).round();
    (0.0..=LIMIT).contains(&millis).then_some(millis as u64)
}
