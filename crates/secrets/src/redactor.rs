//! The one redactor, for text and for JSON values.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::environment::KnownValues;
use crate::names::{Sound, sound_of};
use crate::{Finding, Scanner, Stream};

/// What stands in place of a secret.
pub const MASK: &str = "[REDACTED]";

/// Knows what secrets look like and, from [`Secrets::from_env`], the run's own. Cheap to clone.
#[derive(Clone, Default)]
pub struct Secrets {
    known: Option<Arc<KnownValues>>,
    /// Shared with every clone.
    learnt: Arc<OnceLock<KnownValues>>,
}

impl Secrets {
    /// Also knows the values of secret-named variables that are long and unusual enough.
    pub fn from_env(vars: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { known: KnownValues::new(vars).map(Arc::new), learnt: Arc::default() }
    }

    /// Makes it and all its clones know more such values. Only the first that it learns count.
    pub fn learn(&self, vars: impl IntoIterator<Item = (String, String)>) {
        if let Some(values) = KnownValues::new(vars) {
            self.learnt.get_or_init(|| values);
        }
    }

    /// The credentials in one line that must not be committed. For a file, use [`Secrets::scanner`].
    pub fn find(&self, line: &str) -> Vec<Finding> {
        self.scanner().next_line(line)
    }

    /// Finds credentials in consecutive lines, private keys included.
    pub fn scanner(&self) -> Scanner {
        Scanner::new(self.clone())
    }

    /// The text with [`MASK`] for each secret. Lines stay lines, and JSON stays valid.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut scanner = self.scanner();
        let mut redacted = String::new();
        let (mut copied_to, mut line_start) = (0, 0);
        for line in text.split_inclusive('\n') {
            if let Cow::Owned(masked) = redact_line(&mut scanner, line.as_bytes()) {
                redacted.push_str(&text[copied_to..line_start]);
                redacted.push_str(&String::from_utf8_lossy(&masked));
                copied_to = line_start + line.len();
            }
            line_start += line.len();
        }
        if copied_to == 0 { Cow::Borrowed(text) } else { Cow::Owned(redacted + &text[copied_to..]) }
    }

    /// Someone else's text, fit to show or store: printable first, so that no escape splits a secret.
    pub fn clean(&self, text: &str) -> String {
        self.redact(&crate::printable(text)).into_owned()
    }

    /// Redacts every string and key in place. A string under a secret-sounding key is judged with it.
    pub fn redact_json(&self, value: &mut Value) {
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            match value {
                Value::String(text) => {
                    if let Cow::Owned(redacted) = self.redact(text) {
                        *text = redacted;
                    }
                }
                Value::Array(items) => pending.extend(items),
                Value::Object(members) => {
                    if members.keys().any(|key| self.redact(key) != *key) {
                        let redact_key =
                            |(key, value): (String, Value)| (self.redact(&key).into_owned(), value);
                        *members = std::mem::take(members).into_iter().map(redact_key).collect();
                    }
                    for (key, value) in members {
                        if value.as_str().is_some_and(|text| is_secret_member(key, text)) {
                            *value = MASK.into();
                        }
                        pending.push(value);
                    }
                }
                _ => {}
            }
        }
    }

    /// A redactor for bytes that arrive in chunks.
    pub fn stream(&self) -> Stream {
        Stream::new(self.scanner())
    }

    pub(crate) fn known_in<'a>(
        &'a self,
        line: &'a [u8],
    ) -> impl Iterator<Item = (&'a str, Range<usize>)> {
        self.known
            .as_deref()
            .into_iter()
            .chain(self.learnt.get())
            .flat_map(move |known| known.find(line))
    }
}

/// Shows no value.
impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

fn is_secret_member(key: &str, text: &str) -> bool {
    match sound_of(key.as_bytes()) {
        // Here a password's ends are known, so it may hold spaces and punctuation.
        Some(Sound::Secret) => !text.is_empty(),
        None if !key.eq_ignore_ascii_case("authorization") => false,
        _ => match Secrets::default().redact(&format!("{key}: \"{text}\"")) {
            Cow::Owned(line) => line.ends_with(&format!("{MASK}\"")),
            Cow::Borrowed(_) => false,
        },
    }
}

/// Redacts the next line until nothing is left to mask: a mask can put a boundary before a
/// credential that was glued to another.
pub(crate) fn redact_line<'a>(scanner: &mut Scanner, line: &'a [u8]) -> Cow<'a, [u8]> {
    const MOST_PASSES: usize = 4;
    let before = scanner.key_block;
    let mut ranges = scanner.secret_ranges(line);
    let mut after = scanner.key_block;
    let mut line = Cow::Borrowed(line);
    for _ in 0..MOST_PASSES {
        if ranges.is_empty() {
            break;
        }
        line = Cow::Owned(masked(&line, &ranges));
        scanner.key_block = before;
        ranges = scanner.secret_ranges(&line);
    }
    after.end_line();
    scanner.key_block = after;
    line
}

fn masked(bytes: &[u8], ranges: &[Range<usize>]) -> Vec<u8> {
    let mut result = Vec::with_capacity(bytes.len());
    let mut copied_to = 0;
    for range in ranges {
        result.extend_from_slice(&bytes[copied_to..range.start]);
        result.extend_from_slice(MASK.as_bytes());
        copied_to = range.end;
    }
    result.extend_from_slice(&bytes[copied_to..]);
    result
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::testing::{github_token, key_block, noise, seeded};

    fn known_value() -> String {
        format!("n{}", noise(15).to_lowercase())
    }

    fn secrets() -> Secrets {
        Secrets::from_env([("A_TOKEN".to_owned(), known_value())])
    }

    /// Text made of the pieces on which the scanner turns.
    fn tricky_text() -> impl Strategy<Value = String> {
        let fixed = "password|API_KEY|token|Bearer |Authorization|--secret|https://|hunter2|=|=|:|: | |\"|\"|'|\\|\n|@|,|é|\x1b[|%2|.|1e5";
        let mut pieces: Vec<String> = fixed.split('|').map(str::to_owned).collect();
        pieces.extend([github_token(), known_value(), noise(20), key_block(&[&noise(64)], "\n")]);
        prop::collection::vec(prop::sample::select(pieces), 0..14)
            .prop_map(|pieces| pieces.concat())
    }

    #[test]
    fn clean_text_is_not_copied() {
        assert!(matches!(secrets().redact("let token = next_token();\n"), Cow::Borrowed(_)));
    }

    #[test]
    fn a_web_token_is_masked_but_not_rejected() {
        let token = format!("eyJ{0}.eyJ{0}.{0}", noise(20));
        assert_eq!(secrets().redact(&format!("a\ngot {token}.\nb")), format!("a\ngot {MASK}.\nb"));
        assert_eq!(secrets().find(&token), []);
    }

    #[test]
    fn json_values_keep_their_structure() {
        let build = |token: &str, password: &str, header: &str| {
            json!({"log": [format!("saw {token}")], token: 1, "db": {"password": password, "secret": 7},
                   "Authorization": header, "token": "keyword"})
        };
        let mut value = build(&github_token(), "two words (or three)", "Basic dXNlcjpwYXNz");
        secrets().redact_json(&mut value);
        assert_eq!(value, build(MASK, MASK, MASK));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]
        #[test]
        fn redacting_is_complete_idempotent_and_keeps_lines(text in tricky_text()) {
            let secrets = secrets();
            let once = secrets.redact(&text);
            prop_assert_eq!(&secrets.redact(&once), &once);
            prop_assert_eq!(once.lines().count(), text.lines().count());
            prop_assert!(once.lines().all(|line| secrets.find(line).is_empty()));
            prop_assert!(!once.contains(char::REPLACEMENT_CHARACTER), "a character was cut");
        }

        #[test]
        fn json_text_stays_valid(key in tricky_text(), text in tricky_text()) {
            let json = json!({&key: [text, 1234567, key], "o": {&text: -1.5e30, &key: text}}).to_string();
            let redacted = secrets().redact(&json);
            prop_assert!(serde_json::from_str::<Value>(&redacted).is_ok(), "{}", redacted);
        }

        #[test]
        fn chunks_do_not_change_the_result(text in tricky_text(), size in 1..20usize) {
            let (secrets, text) = (secrets(), text + "\n");
            let mut stream = secrets.stream();
            let streamed: Vec<u8> = text.as_bytes().chunks(size).flat_map(|chunk| stream.push(chunk)).collect();
            prop_assert_eq!(String::from_utf8_lossy(&streamed), secrets.redact(&text));
        }
    }
}
