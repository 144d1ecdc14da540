//! Patterns in which `*` is any text, for rules and for mappings.

/// What each `*` of `pattern` matches in `text`. Each takes as little as it can, from the left.
pub fn captures<'a>(pattern: &[u8], text: &'a [u8]) -> Option<Vec<&'a [u8]>> {
    let mut literals = pattern.split(|&byte| byte == b'*');
    let rest = text.strip_prefix(literals.next()?)?;
    let Some(last) = literals.next_back() else {
        return rest.is_empty().then(Vec::new);
    };
    let (mut rest, mut captures) = (rest.strip_suffix(last)?, Vec::new());
    for literal in literals {
        let start = (0..=rest.len()).find(|&start| rest[start..].starts_with(literal))?;
        captures.push(&rest[..start]);
        rest = &rest[start + literal.len()..];
    }
    captures.push(rest);
    Some(captures)
}
