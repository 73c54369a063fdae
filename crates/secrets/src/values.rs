//! What a value looks like: random, made of words, or a stand-in for the real thing.

/// The longest start of `bytes` whose bytes all pass `accept`.
pub(crate) fn run(bytes: &[u8], accept: impl Fn(u8) -> bool) -> &[u8] {
    &bytes[..bytes.iter().position(|&byte| !accept(byte)).unwrap_or(bytes.len())]
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether `bytes` holds `part`, which is not empty, in any letter case.
pub(crate) fn mentions(bytes: &[u8], part: &str) -> bool {
    bytes.windows(part.len()).any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
}

pub(crate) fn is_one_of(word: &[u8], list: &[&str]) -> bool {
    list.iter().any(|entry| word.eq_ignore_ascii_case(entry.as_bytes()))
}

pub(crate) fn has_letter_and_digit(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic)
}

/// Whether letters, digits and case alternate more than they do in any name a person would write.
pub(crate) fn looks_random(value: &[u8]) -> bool {
    let switches = value.windows(2).filter(|pair| {
        let (first, next) = (pair[0], pair[1]);
        (first.is_ascii_lowercase() && next.is_ascii_uppercase())
            || (first.is_ascii_alphabetic() && next.is_ascii_digit())
            || (first.is_ascii_digit() && next.is_ascii_alphabetic())
    });
    let switches = switches.count();
    let has_digit = value.iter().any(u8::is_ascii_digit);
    switches >= 4 && switches * if has_digit { 6 } else { 4 } >= value.len()
}

/// Whether the value is documentation's stand-in for a credential.
pub(crate) fn is_example(value: &[u8]) -> bool {
    ["example", "placeholder", "redacted", "changeme", "your_", "your-", "xxxxxxxx"]
        .iter()
        .any(|word| mentions(value, word))
}

/// Whether the value points at a secret, or says that there is none: a variable, a path, a keyword.
pub(crate) fn is_reference(value: &[u8]) -> bool {
    const KEYWORDS: &[&str] = &[
        "true",
        "false",
        "null",
        "none",
        "undefined",
        "string",
        "required",
        "optional",
        "include",
        "omit",
        "inherit",
        "read",
        "write",
        "unset",
        "empty",
        "missing",
        "hidden",
        "await",
        "yield",
    ];
    let is_variable = matches!(value, [b'$' | b'%', name @ ..] if name.iter().all(|&byte| is_word_byte(byte) || byte == b'%'));
    let is_path = [&b"/"[..], b"./", b"../", b"~/"].iter().any(|start| value.starts_with(start));
    is_variable
        || is_one_of(value, KEYWORDS)
        || !value.iter().any(u8::is_ascii_alphanumeric)
        || mentions(value, "://")
        || (is_path && !looks_random(value))
}

/// Whether the value is several words joined up, as in `self.token`, `API_KEY` or `x-api-key`.
pub(crate) fn is_compound_name(value: &[u8]) -> bool {
    let is_joint = |byte: &u8| b"_.-:".contains(byte);
    value.iter().any(is_joint)
        && value.iter().all(|byte| byte.is_ascii_alphabetic() || is_joint(byte))
}
