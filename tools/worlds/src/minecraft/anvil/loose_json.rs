//! Text components as commands and plugins have written them, and the game accepts them: JSON whose
//! keys and words need no quotes, or have single ones.

use serde_json::{Map, Value};

const MAX_DEPTH: usize = 16;

/// The component that `text` is, if it is one. Plain text such as `[Private]` is none.
pub(super) fn component(text: &str) -> Option<Value> {
    let mut parser = Parser(text);
    let value = parser.value(0)?;
    (parser.0.trim().is_empty() && has_text(&value)).then_some(value)
}

fn has_text(value: &Value) -> bool {
    match value {
        Value::Object(keys) => ["text", "extra", "translate"].iter().any(|k| keys.contains_key(*k)),
        Value::Array(parts) => parts.iter().any(has_text),
        _ => false,
    }
}

/// The text that is left.
struct Parser<'a>(&'a str);

impl Parser<'_> {
    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth > MAX_DEPTH {
            None
        } else if self.skip('{') {
            let mut keys = Map::new();
            while !self.skip('}') {
                let key = self.string()?;
                self.skip(':').then_some(())?;
                keys.insert(key, self.value(depth + 1)?);
                self.skip(',');
            }
            Some(Value::Object(keys))
        } else if self.skip('[') {
            let mut parts = Vec::new();
            while !self.skip(']') {
                parts.push(self.value(depth + 1)?);
                self.skip(',');
            }
            Some(Value::Array(parts))
        } else {
            self.string().map(Value::String)
        }
    }

    /// Skips `mark` if it comes next, and returns whether it did.
    fn skip(&mut self, mark: char) -> bool {
        let rest = self.0.trim_start().strip_prefix(mark);
        rest.inspect(|rest| self.0 = rest).is_some()
    }

    fn string(&mut self) -> Option<String> {
        if let Some(quote) = ['"', '\''].into_iter().find(|&quote| self.skip(quote)) {
            return self.quoted(quote);
        }
        let (word, rest) = self.0.split_at(self.0.find([',', ':', '{', '}', '[', ']'])?);
        self.0 = rest;
        Some(word.trim().to_owned()).filter(|word| !word.is_empty())
    }

    fn quoted(&mut self, quote: char) -> Option<String> {
        // Escapes are UTF-16, in which one letter may take two.
        let mut units = Vec::new();
        let mut letters = self.0.chars();
        loop {
            let letter = match letters.next()? {
                letter if letter == quote => break,
                '\\' => match letters.next()? {
                    'u' => {
                        let digits = String::from_iter(letters.by_ref().take(4));
                        units.push(u16::from_str_radix(&digits, 16).ok()?);
                        continue;
                    }
                    'b' | 'f' | 'n' | 'r' | 't' => continue,
                    escaped => escaped,
                },
                letter => letter,
            };
            units.extend_from_slice(letter.encode_utf16(&mut [0; 2]));
        }
        self.0 = letters.as_str();
        Some(String::from_utf16_lossy(&units))
    }
}
