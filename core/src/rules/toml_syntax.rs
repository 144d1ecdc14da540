//! Parses TOML under a limit, and says in plain words what a slip of syntax probably was.

use toml::Spanned;
use toml::de::DeTable;

use voxherd_storage::text::is_invisible;

use super::Mistake;

/// Words, marks, runs of spaces and line ends. Each can take some hundred bytes of memory.
const MAX_TOKENS: usize = 2_000_000;

pub(super) fn parse(text: &str) -> Result<Spanned<DeTable<'_>>, Mistake> {
    // The last token is the end of the text.
    if text.len() > MAX_TOKENS && toml_parser::Source::new(text).lex().count() > MAX_TOKENS + 1 {
        let cause = "the file has more than the limit of 2,000,000 words, marks and spaces";
        return Err(Mistake::new(cause));
    }
    DeTable::parse(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let (before, after) = text.split_at_checked(offset).unwrap_or((text, ""));
        let (before, after) = (before.rsplit('\n').next(), after.split('\n').next());
        let hint = hint(before.unwrap_or_default(), after.unwrap_or_default(), error.message());
        let hint = hint.map(|hint| format!(" ({hint})")).unwrap_or_default();
        Mistake::new(format!("not valid TOML: {}{hint}", error.message())).at_byte(text, offset)
    })
}

/// `before` and `after` are the two parts of the line, around the place of the error.
fn hint(before: &str, after: &str, message: &str) -> Option<&'static str> {
    let line = [before, after].concat();
    let line = line.trim_start();
    let word = after.split([' ', ',', '}', ']']).next().unwrap_or_default().to_lowercase();
    let is_digit = |letter: char| letter.is_ascii_digit();
    let (key, value) = line.split_once(':').filter(|(key, _)| !key.contains(['"', '='])).unzip();
    Some(if line.contains(['“', '”', '„', '‘', '’']) {
        "use straight quotes"
    } else if line.contains(|letter: char| !letter.is_ascii() && is_invisible(letter)) {
        "the line has a no-break space or another invisible character"
    } else if line.starts_with("```") {
        "delete the lines of ```"
    } else if ["//", "--", ";"].iter().any(|mark| line.starts_with(mark)) {
        "a comment starts with #"
    } else if word.starts_with(['−', '–']) {
        "use a plain - as the minus sign"
    } else if word.ends_with('%') {
        "write 25% as 0.25"
    } else if ["yes", "no", "on", "off"].contains(&&word[..]) {
        "write true or false"
    } else if before.ends_with(is_digit)
        && after.strip_prefix(',').is_some_and(|rest| rest.starts_with(is_digit))
    {
        "write a number with a decimal point and no commas"
    } else if value.is_some_and(|value| value.starts_with(' ')) {
        "write key = value"
    } else if key.is_some() || line.contains(':') && message.contains("unquoted key") {
        "a node name needs quotes"
    } else {
        return None;
    })
}
