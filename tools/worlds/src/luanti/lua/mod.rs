//! What Luanti's `serialize` writes. It is parsed and never run.
//!
//! ```text
//! local _={};_[1]="twice";_[2]={};_[2].x=1;return {{name=_[1],pos1=_[2],["pos2"]=_[2]}}
//! ```
//!
//! A value that occurs twice is put in the table `_` first, so tables are shared and may be circular.

mod text;

use std::io::Write;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
pub(super) use text::Text;

/// Deeper nesting is refused, before it can exhaust the stack.
const MAX_DEPTH: usize = 64;
/// Each takes some 100 bytes of memory, and as little as two of text.
const MAX_VALUES: usize = 4_000_000;
/// Keys are searched one by one, and a shared table may be searched many times.
const MAX_KEYS: usize = 64;

/// A parsed text.
pub(super) struct Document {
    /// What it returns.
    pub(super) root: Value,
    tables: Vec<Vec<(Value, Value)>>,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    /// Also `false`, and the key of an entry that has none.
    Nil,
    True,
    Number(f64),
    /// With where it is written, quotes included.
    String(Rc<[u8]>, Range<usize>),
    /// An index of [`Document::tables`].
    Table(usize),
}

/// Why a text was not read.
pub(super) enum LuaError {
    /// It stops making sense at this byte.
    Syntax(usize),
    /// It passes this limit.
    Limit(&'static str),
}

impl Document {
    pub(super) fn parse(text: &[u8]) -> Result<Document, LuaError> {
        let mut parser = Parser {
            text: Text(text),
            len: text.len(),
            tables: Vec::new(),
            shared: HashMap::default(),
            values: 0,
            limit: None,
        };
        let root = parser.document();
        let root =
            root.ok_or(parser.limit.map_or(LuaError::Syntax(parser.at()), LuaError::Limit))?;
        Ok(Document { root, tables: parser.tables })
    }

    /// The keys and values of a table.
    pub(super) fn entries(&self, table: &Value) -> Option<&[(Value, Value)]> {
        let Value::Table(index) = table else { return None };
        Some(&self.tables[*index])
    }

    /// `table.key`, of a table with few keys.
    pub(super) fn get(&self, table: &Value, key: &str) -> Option<&Value> {
        let is_key =
            |other: &Value| matches!(other, Value::String(text, _) if **text == *key.as_bytes());
        let entries = self.entries(table).filter(|entries| entries.len() <= MAX_KEYS)?;
        entries.iter().rfind(|entry| is_key(&entry.0)).map(|entry| &entry.1)
    }
}

/// The string that Lua reads as these bytes.
pub(super) fn quoted(bytes: &[u8]) -> Vec<u8> {
    let mut text = vec![b'"'];
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => text.extend([b'\\', byte]),
            // Always three digits, so that a digit may follow.
            _ if byte.is_ascii_control() => drop(write!(text, "\\{byte:03}")),
            _ => text.push(byte),
        }
    }
    text.push(b'"');
    text
}

struct Parser<'a> {
    text: Text<'a>,
    len: usize,
    tables: Vec<Vec<(Value, Value)>>,
    /// The table `_`.
    shared: HashMap<u64, Value>,
    values: usize,
    /// The limit that ended the parse.
    limit: Option<&'static str>,
}

impl Parser<'_> {
    fn at(&self) -> usize {
        self.len - self.text.0.len()
    }

    fn document(&mut self) -> Option<Value> {
        if self.text.word("local").is_some() {
            ["_", "=", "{", "}"].into_iter().try_for_each(|word| self.text.word(word))?;
            self.text.word(";");
        }
        while self.text.word("return").is_none() {
            self.assignment()?;
            self.text.word(";");
        }
        let root = self.value(0)?;
        self.text.word(";");
        self.text.0.trim_ascii().is_empty().then_some(root)
    }

    /// `_[1] = value`, `_[1].key = value` or `_[1][key] = value`.
    fn assignment(&mut self) -> Option<()> {
        self.text.word("_")?;
        let index = self.index()?;
        if self.text.word("=").is_some() {
            let value = self.value(0)?;
            self.shared.insert(index, value);
            return Some(());
        }
        self.text.word(".");
        let entry = (self.key(0)?, self.value(0)?);
        let Value::Table(table) = self.shared.get(&index)? else { return None };
        self.tables[*table].push(entry);
        Some(())
    }

    fn index(&mut self) -> Option<u64> {
        self.text.word("[")?;
        let index = self.text.number()?;
        self.text.word("]").map(|()| index.to_bits())
    }

    /// `name =` or `[value] =`.
    fn key(&mut self, depth: usize) -> Option<Value> {
        let key = if self.text.word("[").is_some() {
            let key = self.value(depth + 1)?;
            self.text.word("]").map(|()| key)?
        } else {
            self.text.0 = self.text.0.trim_ascii_start();
            let start = self.at();
            let name = self.text.run(usize::MAX, |&b| b.is_ascii_alphanumeric() || b == b'_')?;
            Value::String(name.as_bytes().into(), start..self.at())
        };
        self.text.word("=").map(|()| key)
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        self.text.0 = self.text.0.trim_ascii_start();
        let start = self.at();
        self.values += 1;
        if depth > MAX_DEPTH || self.values > MAX_VALUES {
            self.limit = Some(if depth > MAX_DEPTH { "64 levels" } else { "4,000,000 values" });
            return None;
        }
        match self.text.0.first()? {
            b'"' | b'\'' => Some(Value::String(self.text.string()?.into(), start..self.at())),
            b'{' => self.table(depth),
            b'_' => {
                self.text.word("_")?;
                let index = self.index()?;
                self.shared.get(&index).cloned()
            }
            _ => self.plain_value(),
        }
    }

    fn plain_value(&mut self) -> Option<Value> {
        // Each version of Luanti has had its own way to write what is not finite.
        const NOT_FINITE: [&str; 9] =
            ["0/0", "1/0", "-1/0", "nan", "-nan", "inf", "-inf", "math.huge", "-math.huge"];
        let mut is = |words: &[&str]| words.iter().any(|word| self.text.word(word).is_some());
        if is(&["nil", "false"]) {
            Some(Value::Nil)
        } else if is(&["true"]) {
            Some(Value::True)
        } else if is(&NOT_FINITE) {
            Some(Value::Number(f64::NAN))
        } else {
            self.text.number().map(Value::Number)
        }
    }

    fn table(&mut self, depth: usize) -> Option<Value> {
        self.text.word("{")?;
        let mut entries = Vec::new();
        while self.text.word("}").is_none() {
            let start = self.text.0.trim_ascii_start();
            let key = match self.key(depth) {
                Some(key) => key,
                None if start.starts_with(b"[") => return None,
                None => {
                    self.text.0 = start;
                    Value::Nil
                }
            };
            entries.push((key, self.value(depth + 1)?));
            if self.text.separator().is_none() {
                self.text.word("}")?;
                break;
            }
        }
        entries.shrink_to_fit();
        self.tables.push(entries);
        Some(Value::Table(self.tables.len() - 1))
    }
}
