//! Files as people type them and as Windows saves them: the same result, or the cause in words.

mod settings;
mod toml;

/// The ways in which editors save a text.
fn saved(text: &str) -> [(&'static str, Vec<u8>); 8] {
    let (crlf, marked) = (text.replace('\n', "\r\n"), format!("\u{feff}{text}"));
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    [
        ("CRLF", crlf.clone().into()),
        ("no last line end", text.trim_end().into()),
        ("spaces", text.replace('\n', " \t\n  ").replace(" = ", "\t=  ").into()),
        ("CR alone", text.replace('\n', "\r").into()),
        ("byte order mark", marked.clone().into()),
        ("UTF-16", utf16(&marked.replace('\n', "\r\n"), u16::to_le_bytes)),
        ("UTF-16", utf16(&marked, u16::to_be_bytes)),
        ("UTF-16", utf16(&crlf, u16::to_le_bytes)),
    ]
}
