//! Typed access to a TOML document that notes each mistake with its line and carries on.
#![allow(missing_docs, reason = "each accessor is named for the type that it gives")]

use std::cell::RefCell;
use std::path::Path;

use toml::Spanned;
use toml::de::DeValue;
use voxherd_storage::text;

use super::mistake::Step;
use super::{Mistake, RuleError, toml_syntax};

/// What `parse` makes of the text of a file. Its mistakes name the file.
pub fn load<T>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, RuleError>,
) -> Result<T, RuleError> {
    let text = text::read(path).map_err(|error| Mistake::new(error.to_string()).into());
    text.and_then(|text| parse(&text)).map_err(|error| error.in_file(path))
}

/// A parsed file and the mistakes found in it so far.
pub struct Document<'t> {
    text: &'t str,
    root: Spanned<DeValue<'t>>,
    mistakes: RefCell<Vec<Mistake>>,
}

/// A value, with the key that it is under.
#[derive(Clone, Copy)]
pub struct Value<'d> {
    document: &'d Document<'d>,
    pub key: &'d str,
    key_offset: usize,
    value: &'d Spanned<DeValue<'d>>,
}

/// A table whose keys are fixed. When it is dropped, those never asked for are mistakes.
pub struct Fields<'d> {
    table: Value<'d>,
    left: Vec<Value<'d>>,
    known: Vec<&'static str>,
}

impl<'t> Document<'t> {
    pub fn parse(text: &'t str) -> Result<Document<'t>, RuleError> {
        let table = toml_syntax::parse(text)?;
        let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        Ok(Document { text, root, mistakes: RefCell::default() })
    }

    pub fn root(&self) -> Fields<'_> {
        Value { document: self, key: "the file", key_offset: 0, value: &self.root }.fields()
    }

    /// Every mistake so far, if there is one.
    pub fn finish(&self) -> Result<(), RuleError> {
        RuleError::unless_empty(self.mistakes.take())
    }

    /// Notes a mistake that was found in the values, at the line that it came from.
    pub(super) fn report_placed(&self, mistake: Mistake) {
        let mut value = &self.root;
        for step in &mistake.place {
            let inner = match step {
                Step::Key(key) => value.get_ref().get(key.as_str()),
                Step::Index(index) => value.get_ref().get(*index),
            };
            value = inner.unwrap_or(value);
        }
        self.report(value.span().start, || mistake);
    }

    fn report(&self, offset: usize, mistake: impl FnOnce() -> Mistake) {
        let mut mistakes = self.mistakes.borrow_mut();
        if mistakes.len() < RuleError::MAX_MISTAKES {
            mistakes.push(mistake().at_byte(self.text, offset));
        }
    }
}

impl<'d> Value<'d> {
    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn is_string(self) -> bool {
        self.value.get_ref().is_str()
    }

    pub fn is_list(self) -> bool {
        self.value.get_ref().is_array()
    }

    pub fn string(self) -> Option<&'d str> {
        self.value.get_ref().as_str().or_else(|| self.expected("text in quotes"))
    }

    /// A string, number or boolean, as text.
    pub fn word(self) -> Option<String> {
        match self.value.get_ref() {
            DeValue::Boolean(value) => Some(value.to_string()),
            DeValue::Integer(_) | DeValue::Float(_) => self.number().map(|value| value.to_string()),
            _ => self.string().map(str::to_owned),
        }
    }

    pub fn boolean(self) -> Option<bool> {
        self.value.get_ref().as_bool().or_else(|| self.expected("true or false"))
    }

    pub fn number(self) -> Option<f64> {
        let number = match self.value.get_ref() {
            DeValue::Float(float) => float.as_str().parse().ok(),
            _ => self.whole().map(|whole| whole as f64),
        };
        number.or_else(|| self.expected("a number"))
    }

    /// A whole number that fits `T`; `kind` says which those are.
    pub fn integer<T: TryFrom<i64>>(self, kind: &str) -> Option<T> {
        self.whole().and_then(|whole| T::try_from(whole).ok()).or_else(|| self.expected(kind))
    }

    pub fn byte(self) -> Option<u8> {
        self.integer("a whole number from 0 to 255")
    }

    /// A string that names a node.
    pub fn name(self) -> Option<&'d str> {
        self.string().map(|name| self.checked_name(name))
    }

    pub fn names<T: From<&'d str>>(self) -> Vec<T> {
        self.items().into_iter().filter_map(Value::name).map(T::from).collect()
    }

    /// The key, which names a node.
    pub fn key_name(self) -> &'d str {
        self.checked_name(self.key)
    }

    /// The value for the word that this string is.
    pub fn choice<T: Clone>(self, choices: &[(&str, T)]) -> Option<T> {
        let word = self.string()?;
        let choice = choices.iter().find(|choice| choice.0 == word);
        if choice.is_none() {
            let kind = format!("`{}` value", self.key);
            self.report(|| Mistake::unknown(&kind, word, choices.iter().map(|choice| choice.0)));
        }
        choice.map(|choice| choice.1.clone())
    }

    /// The items of a list. Any other value is a list of one.
    pub fn items(self) -> Vec<Value<'d>> {
        match self.value.get_ref().as_array() {
            Some(items) => items.iter().map(|value| Value { value, ..self }).collect(),
            None => vec![self],
        }
    }

    pub fn strings<T: From<&'d str>>(self) -> Vec<T> {
        self.items().into_iter().filter_map(Value::string).map(T::from).collect()
    }

    /// The entries of a table whose keys the user chooses.
    pub fn entries(self) -> Vec<Value<'d>> {
        let table = self.value.get_ref().as_table().or_else(|| self.expected("a table"));
        let entry = |(key, value): (&'d Spanned<toml::de::DeString<'d>>, _)| Value {
            key: key.get_ref(),
            key_offset: key.span().start,
            value,
            ..self
        };
        table.into_iter().flatten().map(entry).collect()
    }

    pub fn fields(self) -> Fields<'d> {
        Fields { table: self, left: self.entries(), known: Vec::new() }
    }

    /// Notes that the value is not of the `kind` that its key takes.
    pub fn expected<T>(self, kind: &str) -> Option<T> {
        self.report(|| {
            let found = match self.value.get_ref() {
                DeValue::String(text) => {
                    format!("the text {:?}", text.chars().take(40).collect::<String>())
                }
                DeValue::Array(_) => "a list".to_owned(),
                DeValue::Table(_) => "a table".to_owned(),
                _ => self.document.text.get(self.value.span()).unwrap_or("that").to_owned(),
            };
            Mistake::new(format!("`{}` takes {kind}, not {found}", self.key.escape_debug()))
        });
        None
    }

    pub fn report(self, mistake: impl FnOnce() -> Mistake) {
        self.document.report(self.value.span().start, mistake);
    }

    /// Such a name would match nothing, which in a test goes unnoticed.
    fn checked_name(self, name: &'d str) -> &'d str {
        let problem = match name.trim_matches(text::is_invisible) {
            trimmed if trimmed != name => "starts or ends with a space",
            _ if name.contains(", ") => "has a comma; write several as [\"a\", \"b\"]",
            _ => return name,
        };
        let shown = || name.chars().take(80).collect::<String>();
        self.report(|| Mistake::new(format!("the name {:?} {problem}", shown())));
        name
    }

    fn whole(self) -> Option<i64> {
        let integer = self.value.get_ref().as_integer()?;
        i64::from_str_radix(integer.as_str(), integer.radix()).ok()
    }
}

impl<'d> Fields<'d> {
    pub fn get(&mut self, key: &'static str) -> Option<Value<'d>> {
        self.known.push(key);
        let index = self.left.iter().position(|value| value.key == key)?;
        Some(self.left.remove(index))
    }

    pub fn require(&mut self, key: &'static str) -> Option<Value<'d>> {
        let (value, table) = (self.get(key), self.table);
        if value.is_none() && table.is_table() {
            table.report(|| Mistake::new(format!("this `{}` has no `{key}`", table.key)));
        }
        value
    }

    /// The items under `key`; none if it is missing.
    pub fn items(&mut self, key: &'static str) -> Vec<Value<'d>> {
        self.get(key).map(Value::items).unwrap_or_default()
    }

    /// The entries under `key`; none if it is missing.
    pub fn entries(&mut self, key: &'static str) -> Vec<Value<'d>> {
        self.get(key).map(Value::entries).unwrap_or_default()
    }

    /// The strings under `key`; none if it is missing.
    pub fn strings<T: From<&'d str>>(&mut self, key: &'static str) -> Vec<T> {
        self.get(key).map(Value::strings).unwrap_or_default()
    }
}

impl Drop for Fields<'_> {
    fn drop(&mut self) {
        for value in &self.left {
            value
                .document
                .report(value.key_offset, || Mistake::unknown("key", value.key, &self.known));
        }
    }
}
