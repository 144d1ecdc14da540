//! Finds the word that a misspelt one was meant to be.

/// Comparing is quadratic in the length, and a long name is told apart by its start.
const MAX_LETTERS: usize = 100;

/// Words to choose a hint from, prepared once for any number of questions.
pub struct Spellings(Vec<Spelling>);

struct Spelling {
    text: String,
    whole: Letters,
    /// "stone" is nearer to "default:stone" than to "air".
    without_mod: Letters,
}

/// A word in lower case.
struct Letters {
    all: Vec<char>,
    /// A bit for each letter that occurs. One slip changes at most two bits.
    used: u64,
}

/// The one of `candidates` that is spelled most like `word`, if any is near enough to be meant.
pub fn nearest(
    word: &str,
    candidates: impl IntoIterator<Item = impl AsRef<str>>,
) -> Option<String> {
    Spellings::new(candidates).nearest(word).map(str::to_owned)
}

impl Spellings {
    /// Prepares these words.
    pub fn new(words: impl IntoIterator<Item = impl AsRef<str>>) -> Spellings {
        Spellings(words.into_iter().map(|word| Spelling::new(word.as_ref())).collect())
    }

    /// The word that is spelled most like `word`, if any is near enough to be meant.
    pub fn nearest(&self, word: &str) -> Option<&str> {
        let word = Spelling::new(word);
        // A long name of a mod does not make two names of nodes any more alike.
        let slips = match word.without_mod.all.len() {
            ..=2 => 1,
            3..=8 => 2,
            _ => 3,
        };
        self.within(&word, slips)
    }

    /// The word that is spelled most like `word`, however far that is.
    pub fn least_far(&self, word: &str) -> Option<&str> {
        self.within(&Spelling::new(word), MAX_LETTERS)
    }

    fn within(&self, word: &Spelling, mut slips: usize) -> Option<&str> {
        let mut best = None;
        for known in &self.0 {
            // Doubled, so that the whole name wins a tie with one that lacks its mod.
            let whole = word.whole.slips_to(&known.whole, slips).map(|slips| 2 * slips);
            let short = word.whole.slips_to(&known.without_mod, slips).map(|slips| 2 * slips + 1);
            let Some(distance) = whole.into_iter().chain(short).min() else { continue };
            let found = (distance, known.text.as_str());
            if best.is_none_or(|best| found < best) {
                best = Some(found);
                slips = distance / 2;
            }
        }
        best.map(|(_, text)| text)
    }
}

impl Spelling {
    fn new(text: &str) -> Spelling {
        let without_mod = text.rsplit(':').next().unwrap_or(text);
        Spelling {
            text: text.to_owned(),
            whole: Letters::new(text),
            without_mod: Letters::new(without_mod),
        }
    }
}

impl Letters {
    fn new(text: &str) -> Letters {
        let all = Vec::from_iter(text.chars().flat_map(char::to_lowercase).take(MAX_LETTERS));
        let used = all.iter().fold(0, |used, &letter| used | 1 << (u32::from(letter) % 61));
        Letters { all, used }
    }

    /// How many letters are added, dropped, changed or swapped, if that is at most `limit`.
    fn slips_to(&self, other: &Letters, limit: usize) -> Option<usize> {
        let lacking = |a: u64, b: u64| (a & !b).count_ones() as usize;
        let at_least = lacking(self.used, other.used).max(lacking(other.used, self.used));
        if at_least.max(self.all.len().abs_diff(other.all.len())) > limit {
            return None;
        }
        slips(&self.all, &other.all, limit)
    }
}

/// Tries each kind of slip at the first difference. With a small `limit` that beats filling a table.
fn slips(a: &[char], b: &[char], limit: usize) -> Option<usize> {
    const SMALL: usize = 3;
    if limit > SMALL {
        let [a, b] = [a, b].map(String::from_iter);
        return Some(strsim::osa_distance(&a, &b)).filter(|&slips| slips <= limit);
    }
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[same..], &b[same..]);
    if a.len().abs_diff(b.len()) > limit {
        return None;
    }
    if a.is_empty() || b.is_empty() {
        return Some(a.len().max(b.len()));
    }
    let limit = limit.checked_sub(1)?;
    let is_swap = a.get(1) == b.first() && b.get(1) == a.first();
    let skips = [(1, 1), (1, 0), (0, 1)].into_iter().chain(is_swap.then_some((2, 2)));
    let rest = skips.filter_map(|(in_a, in_b)| slips(&a[in_a..], &b[in_b..], limit));
    rest.min().map(|slips| slips + 1)
}

#[cfg(test)]
mod tests {
    use voxherd_kernels::mix;

    use super::*;

    #[test]
    fn a_hint_is_near_or_absent() {
        let known = Spellings::new(["air", "default:stone", "default:sand", "default:dirt"]);
        for (word, hint) in [
            ("default:snad", Some("default:sand")),
            ("defualt:stone", Some("default:stone")),
            ("Default:Dirt", Some("default:dirt")),
            ("stone", Some("default:stone")),
            ("aer", Some("air")),
            ("default:lava", None),
            ("technic:uranium", None),
        ] {
            assert_eq!(known.nearest(word), hint, "{word}");
        }
    }

    #[test]
    fn slips_are_counted_as_a_full_table_would() {
        let word = |seed: u64| {
            let [length, letters @ ..] = mix(seed, 1).to_le_bytes();
            let letters = letters.into_iter().take(usize::from(length % 8));
            String::from_iter(letters.map(|letter| char::from(b'a' + letter % 4)))
        };
        for seed in 0..20_000 {
            let [a, b] = [2 * seed, 2 * seed + 1].map(word);
            let limit = seed as usize % 5;
            let expected = Some(strsim::osa_distance(&a, &b)).filter(|&slips| slips <= limit);
            assert_eq!(Letters::new(&a).slips_to(&Letters::new(&b), limit), expected, "{a} {b}");
        }
    }
}
