//! Exact names, groups and patterns.

use toml::{Table, Value};

/// A name as a rule writes it, with its groups spelled out.
#[derive(Debug)]
pub(super) struct Source {
    text: String,
    members: Vec<String>,
}

/// How well a source matches a node; the greater wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Pattern { literals: usize },
    NamedInGroup,
    Named,
}

impl Source {
    pub(super) fn new(text: &str, groups: &Table) -> Source {
        let members = match text.strip_prefix('@') {
            Some(group) => {
                let members = strings(&groups[group]).into_iter();
                members.flat_map(|member| Source::new(&member, groups).members).collect()
            }
            None => vec![text.to_owned()],
        };
        Source { text: text.to_owned(), members }
    }

    pub(super) fn rank(&self, node: &str) -> Option<Rank> {
        let rank = |member: &String| match stars(member, node)?.len() {
            0 if self.text == node => Some(Rank::Named),
            0 => Some(Rank::NamedInGroup),
            stars => Some(Rank::Pattern { literals: member.len() - stars }),
        };
        self.members.iter().filter(|_| node != "ignore").filter_map(rank).max()
    }

    /// `target`, with each `*` given what this source's matched in `node`.
    pub(super) fn fill(&self, target: &str, node: &str) -> String {
        let mut matched = stars(&self.text, node).unwrap_or_default().into_iter();
        target.split('*').map(String::from).reduce(|a, b| a + matched.next().unwrap() + &b).unwrap()
    }
}

/// What each `*` matches, the earlier ones taking as little as they can.
fn stars<'a>(pattern: &str, node: &'a str) -> Option<Vec<&'a str>> {
    let Some((literal, pattern)) = pattern.split_once('*') else {
        return (pattern == node).then(Vec::new);
    };
    let node = node.strip_prefix(literal)?;
    (0..=node.len())
        .filter_map(|length| node.split_at_checked(length))
        .find_map(|(taken, rest)| Some([vec![taken], stars(pattern, rest)?].concat()))
}

/// A string or a list of strings.
pub(super) fn strings(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        one => vec![one.as_str().expect("a string").to_owned()],
    }
}
