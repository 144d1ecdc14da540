//! The words, numbers and strings of Lua text.

/// The text that is left to read.
pub(in crate::luanti) struct Text<'a>(pub(in crate::luanti) &'a [u8]);

impl<'a> Text<'a> {
    pub(in crate::luanti) fn word(&mut self, word: &str) -> Option<()> {
        self.0 = self.0.trim_ascii_start().strip_prefix(word.as_bytes())?;
        Some(())
    }

    pub(in crate::luanti) fn separator(&mut self) -> Option<()> {
        self.word(",").or_else(|| self.word(";"))
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    /// Up to `most` bytes for which `fits` holds.
    pub(super) fn run(&mut self, most: usize, fits: impl Fn(&u8) -> bool) -> Option<&'a str> {
        let len = self.0.iter().take(most).take_while(|byte| fits(byte)).count();
        str::from_utf8(self.0.split_off(..len)?).ok()
    }

    pub(in crate::luanti) fn number(&mut self) -> Option<f64> {
        self.0 = self.0.trim_ascii_start();
        self.run(64, |b| b.is_ascii_digit() || b".eE+-".contains(b))?.parse().ok()
    }

    pub(in crate::luanti) fn string(&mut self) -> Option<Vec<u8>> {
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
