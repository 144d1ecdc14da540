//! One chunk's labels, as the Lua text that Shepherd stores. It is parsed and never run.
//!
//! ```text
//! return {{"tag",10},{"other",20}}
//! ```

use std::io::Write;

/// A tag, and when it was last added to a chunk.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    /// The tag.
    pub tag: String,
    /// The game time in milliseconds.
    pub millis: u64,
}

/// The labels in `text`, unless it is anything but a list of them.
pub fn parse_labels(text: &[u8]) -> Option<Vec<Label>> {
    let (mut text, mut labels) = (Text(text), Vec::new());
    text.word("return")?;
    text.word("{")?;
    while text.word("{").is_some() {
        let tag = String::from_utf8(text.string()?).ok()?;
        text.separator()?;
        labels.push(Label { tag, millis: text.millis()? });
        text.separator();
        text.word("}")?;
        if text.separator().is_none() {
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
        text.extend(if index == 0 { "{\"" } else { ",{\"" }.as_bytes());
        for byte in tag.bytes() {
            match byte {
                b'"' | b'\\' => text.extend([b'\\', byte]),
                // Always three digits, so that a digit may follow.
                _ if byte.is_ascii_control() => drop(write!(text, "\\{byte:03}")),
                _ => text.push(byte),
            }
        }
        let _ = write!(text, "\",{}}}", *millis as f64 / 1000.0);
    }
    text.push(b'}');
    text
}

struct Text<'a>(&'a [u8]);

impl<'a> Text<'a> {
    fn word(&mut self, word: &str) -> Option<()> {
        self.0 = self.0.trim_ascii_start().strip_prefix(word.as_bytes())?;
        Some(())
    }

    fn separator(&mut self) -> Option<()> {
        self.word(",").or_else(|| self.word(";"))
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    /// Up to `most` bytes for which `fits` holds.
    fn run(&mut self, most: usize, fits: impl Fn(&u8) -> bool) -> Option<&'a str> {
        let len = self.0.iter().take(most).take_while(|byte| fits(byte)).count();
        str::from_utf8(self.0.split_off(..len)?).ok()
    }

    fn millis(&mut self) -> Option<u64> {
        /// Beyond this, Lua's numbers no longer hold every millisecond.
        const LIMIT: f64 = (1u64 << 50) as f64;
        self.0 = self.0.trim_ascii_start();
        let seconds: f64 =
            self.run(64, |b| b.is_ascii_digit() || b".eE+-".contains(b))?.parse().ok()?;
        let millis = (seconds * 1000.0).round();
        (0.0..=LIMIT).contains(&millis).then_some(millis as u64)
    }

    fn string(&mut self) -> Option<Vec<u8>> {
        self.0 = self.0.trim_ascii_start();
        let (quote, mut bytes) = (self.byte().filter(|byte| b"\"'".contains(byte))?, Vec::new());
        loop {
            match self.byte()? {
                byte if byte == quote => return Some(bytes),
                b'\n' | b'\r' => return None,
                b'\\' => self.escape(&mut bytes)?,
                byte => bytes.push(byte),
            }
        }
    }

    /// The escapes of Lua 5.1, and those that LuaJIT adds.
    fn escape(&mut self, out: &mut Vec<u8>) -> Option<()> {
        if self.0.first()?.is_ascii_digit() {
            out.push(self.run(3, u8::is_ascii_digit)?.parse().ok()?);
            return Some(());
        }
        match self.byte()? {
            byte @ (b'\\' | b'"' | b'\'') => out.push(byte),
            first @ (b'\n' | b'\r') => {
                let second = if first == b'\n' { b"\r" } else { b"\n" };
                self.0 = self.0.strip_prefix(second).unwrap_or(self.0);
                out.push(b'\n');
            }
            b'x' => {
                let digits =
                    self.run(2, u8::is_ascii_hexdigit).filter(|digits| digits.len() == 2)?;
                out.push(u8::from_str_radix(digits, 16).ok()?);
            }
            b'u' => {
                self.0 = self.0.strip_prefix(b"{")?;
                let code = u32::from_str_radix(self.run(8, u8::is_ascii_hexdigit)?, 16).ok()?;
                self.0 = self.0.strip_prefix(b"}")?;
                out.extend(char::from_u32(code)?.encode_utf8(&mut [0; 4]).as_bytes());
            }
            b'z' => self.0 = self.0.trim_ascii_start(),
            // The control characters from 7 on, in order.
            letter => out.push(7 + b"abtnvfr".iter().position(|&known| known == letter)? as u8),
        }
        Some(())
    }
}
