//! Which blocks an entry of a mapping is for: `oak_stairs`, `*_door[half=lower,hinge=left|right]`.

use voxherd::Mistake;
use voxherd::tools::MistakeTools;
use voxherd::tools::wildcard::captures;

use crate::split_state;

/// The properties that mappings usually ask for, and the values of those whose values are words.
/// They only tell a slip of the pen from the property of a mod.
const USUAL: [(&str, &[&str]); 9] = [
    ("facing", &["north", "east", "south", "west", "up", "down"]),
    ("half", &["top", "bottom", "upper", "lower"]),
    ("hinge", &["left", "right"]),
    ("axis", &["x", "y", "z"]),
    ("part", &["head", "foot"]),
    ("open", &["true", "false"]),
    ("waterlogged", &["true", "false"]),
    ("persistent", &["true", "false"]),
    ("snowy", &["true", "false"]),
];

/// A block's name, in which `*` is any text, and what its properties must be.
#[derive(Clone, Debug)]
pub(super) struct Pattern {
    pub(super) block: String,
    pub(super) conditions: Conditions,
}

/// Properties, each with the values that it may have.
#[derive(Clone, Debug, Default)]
pub(super) struct Conditions(Vec<(String, Vec<String>)>);

impl Pattern {
    /// The patterns in a key, which are separated by white space.
    pub(super) fn split(key: &str) -> impl Iterator<Item = &str> {
        let mut in_brackets = false;
        let parts = key.split(move |letter: char| {
            in_brackets = letter == '[' || in_brackets && letter != ']';
            letter.is_whitespace() && !in_brackets
        });
        parts.filter(|part| !part.is_empty())
    }

    pub(super) fn parse(text: &str) -> Result<Pattern, Mistake> {
        let (block, conditions) = text.split_once('[').unwrap_or((text, "]"));
        let is_allowed = |b: u8| matches!(b, b'a'..=b'z' | b'0'..=b'9') || b"_-./:*".contains(&b);
        if block.is_empty() || !block.bytes().all(is_allowed) {
            let lower = block.to_lowercase();
            return Err(match !lower.is_empty() && lower.bytes().all(is_allowed) {
                true => Mistake::unknown("block", block, [lower]),
                false => {
                    Mistake::new(format!("{block:?} cannot be the name of a block or an item"))
                }
            });
        }
        if block.split(':').next().is_some_and(|id| id.bytes().all(|b| b.is_ascii_digit())) {
            return Err(Mistake::new(format!(
                "{block:?} is a numeric id; the game's own go by the names that `voxherd count` \
                 shows, and a mod's as \"numeric:ID[data=N]\""
            )));
        }
        let unclosed =
            || Mistake::new(format!("{text:?} does not end with the ] of its properties"));
        let conditions = Conditions::parse(conditions.strip_suffix(']').ok_or_else(unclosed)?)?;
        let namespace = if block.contains(':') { "" } else { "minecraft:" };
        Ok(Pattern { block: format!("{namespace}{block}"), conditions })
    }

    /// Of two patterns that match, the one for which this is greater wins.
    pub(super) fn rank(&self) -> (bool, usize, usize) {
        let stars = self.block.matches('*').count();
        (stars == 0, self.block.len() - stars, self.conditions.len())
    }

    pub(super) fn matches(&self, state: &str) -> bool {
        let is_named = captures(self.block.as_bytes(), split_state(state).0.as_bytes()).is_some();
        is_named && self.conditions.hold_for(state)
    }
}

impl Conditions {
    pub(super) fn parse(text: &str) -> Result<Conditions, Mistake> {
        let condition = |text: &str| {
            let (key, values) = text.split_once('=').unwrap_or((text, ""));
            let values = Vec::from_iter(values.split('|').map(|value| value.trim().to_owned()));
            let key = key.trim();
            if key.is_empty() || values.iter().any(String::is_empty) {
                return Err(Mistake::new(format!("{text:?} is not PROPERTY=VALUE")));
            }
            for (usual, known) in USUAL {
                let wrong = values.iter().find(|value| !known.contains(&value.as_str()));
                match wrong {
                    Some(value) if key == usual && known.iter().any(|k| is_slip(value, k)) => {
                        return Err(Mistake::unknown(&format!("value of `{key}`"), value, known));
                    }
                    None if key != usual && is_slip(key, usual) => {
                        return Err(Mistake::unknown("property", key, [usual]));
                    }
                    _ => {}
                }
            }
            Ok((key.to_owned(), values))
        };
        let parts = text.split(',').filter(|part| !part.trim().is_empty());
        parts.map(condition).collect::<Result<_, _>>().map(Conditions)
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn hold_for(&self, state: &str) -> bool {
        self.0.iter().all(|(wanted, values)| {
            split_state(state)
                .1
                .any(|(key, value)| key == wanted && values.iter().any(|v| v == value))
        })
    }
}

/// Whether `word` is `right` but for its case, or for one letter or two that have changed places.
fn is_slip(word: &str, right: &str) -> bool {
    let (word, right) = (word.to_lowercase().into_bytes(), right.as_bytes());
    let same = word.iter().zip(right).take_while(|(a, b)| a == b).count();
    let rest = |skip_word: usize, skip_right: usize| {
        word.get(same + skip_word..)
            .is_some_and(|rest| Some(rest) == right.get(same + skip_right..))
    };
    let is_swap = rest(2, 2) && [word[same], word[same + 1]] == [right[same + 1], right[same]];
    word == right || right.len() > 3 && (rest(1, 1) || rest(0, 1) || rest(1, 0) || is_swap)
}
