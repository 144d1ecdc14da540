//! Reads the warnings of a shard of format 1, which keeps only their sentences.
//!
//! **These sentences are a stored format**: they stay as they are when today's are reworded.

use voxherd_worlds::{MapWarning, MinecraftWarning, Unmatched, Warning};

/// One of a manifest's `warnings`. Only a doubt needs to be more than its sentence.
pub(super) fn warning(sentence: String) -> Warning {
    missing_target(&sentence).or_else(|| strays(&sentence)).unwrap_or(Warning::Sentence(sentence))
}

/// One of a manifest's `unmatched`, whose hint may differ from shard to shard.
pub(super) fn unmatched(sentence: String) -> Warning {
    source(&sentence).or_else(|| mapping(&sentence)).unwrap_or(Warning::Sentence(sentence))
}

fn strays(sentence: &str) -> Option<Warning> {
    let rows = sentence.strip_suffix(" rows have no valid position, and were passed over")?;
    Some(MapWarning::StrayRows(rows.parse().ok()?).into())
}

fn missing_target(sentence: &str) -> Option<Warning> {
    let (worker, rest) = of_worker(sentence)?;
    let (subject, nearest) = split_hint(rest, "; the nearest is \"");
    let node = subject.strip_prefix("the game has no node \"")?.strip_suffix('"')?;
    Some(Warning::MissingTarget {
        worker: worker.into(),
        node: node.into(),
        nearest: nearest.map(Into::into),
    })
}

fn source(sentence: &str) -> Option<Warning> {
    let (worker, rest) = of_worker(sentence)?;
    let (subject, nearest) = split_hint(rest, "; the nearest node is \"");
    let source = subject.strip_prefix('"')?.strip_suffix("\" matched nothing")?;
    Some(Warning::Unmatched(Unmatched {
        worker: Some(worker.into()),
        source: source.into(),
        kind: "node".into(),
        nearest: nearest.map(Into::into),
    }))
}

fn mapping(sentence: &str) -> Option<Warning> {
    let rest = sentence.strip_prefix("the mapping has \"")?;
    let (block, end) = rest.split_once("\", and the world has no such block")?;
    let nearest = match end {
        " with those properties" => Some(block),
        end => split_hint(end, "; the nearest is \"").1,
    };
    let nearest = nearest.map(Into::into);
    Some(MinecraftWarning::UnusedMapping { block: block.into(), nearest }.into())
}

/// The worker that a sentence begins with, and the rest.
fn of_worker(sentence: &str) -> Option<(&str, &str)> {
    sentence.strip_prefix("worker \"")?.split_once("\": ")
}

/// A sentence without its hint, and the name in the hint.
fn split_hint<'a>(sentence: &'a str, start_of_hint: &str) -> (&'a str, Option<&'a str>) {
    match sentence.split_once(start_of_hint) {
        Some((subject, hint)) => (subject, hint.strip_suffix('"')),
        None => (sentence, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sentence_is_understood_and_is_shown_as_it_was() {
        let sentences = [
            r#"worker "w": "a:snad" matched nothing; the nearest node is "a:sand""#,
            r#"worker "two words": "a:*" matched nothing"#,
            r#"the mapping has "minecraft:drit", and the world has no such block; the nearest is "minecraft:dirt""#,
            r#"the mapping has "minecraft:log", and the world has no such block with those properties"#,
            r#"the mapping has "minecraft:log", and the world has no such block"#,
        ];
        let doubt = r#"worker "w": the game has no node "a:rok"; the nearest is "a:rock""#;
        let read = sentences.map(|sentence| (sentence, unmatched(sentence.into())));
        for (sentence, read) in read.into_iter().chain([(doubt, warning(doubt.into()))]) {
            assert!(!matches!(read, Warning::Sentence(_)), "{sentence}");
            assert_eq!(read.to_string(), sentence);
            assert_eq!(read.is_doubt(), sentence == doubt);
        }
    }
}
