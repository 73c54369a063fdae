//! Values that are secret because of where they stand: in a URL, after `Bearer`, or given to a
//! secret-sounding name.
//!
//! A critic reads redacted diffs, so what is masked here is always one word without brackets,
//! spaces or shell operators. An expression given to `password` stays readable.

use std::ops::Range;

use crate::names::{Sound, sound_of, split_last_word};
use crate::shapes::LONGEST;
use crate::values::{
    has_letter_and_digit, is_compound_name, is_one_of, is_reference, is_word_byte, looks_random,
    mentions, run,
};

const LONGEST_NAME: usize = 80;

/// The secret that the word at `word` introduces, if any.
pub(crate) fn secret_after(line: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    // Nearly every word leaves here.
    if !matches!(line.get(word.end)?, b'=' | b':' | b' ' | b'\t' | b'"' | b'\'' | b'\\')
        || word.len() < 3
    {
        return None;
    }
    let line = &line[..line.len().min(word.end + LONGEST)];
    if line[word.end..].starts_with(b"://") {
        return url_password(line, word.end);
    }
    if line[word.clone()].eq_ignore_ascii_case(b"bearer") && line[word.end] == b' ' {
        let token = token_after(line, word.end)?;
        let value = &line[token.clone()];
        return (value.len() >= 20 && !is_compound_name(value)
            || value.len() >= 8 && has_letter_and_digit(value))
        .then_some(token);
    }
    let assignment = Assignment::read(line, word)?;
    let last_word = split_last_word(assignment.name).1;
    if last_word.eq_ignore_ascii_case(b"authorization") {
        assignment.authorization()
    } else {
        assignment.secret(sound_of(assignment.name)?)
    }
}

/// The password, or the token in place of a user, of the URL whose `://` is at `separator`.
pub(crate) fn url_password(line: &[u8], separator: usize) -> Option<Range<usize>> {
    let start = separator + "://".len();
    let authority = run(&line[start..], |byte| is_literal_byte(byte) && byte != b'/');
    let login = &authority[..authority.iter().rposition(|&byte| byte == b'@')?];
    match login.iter().position(|&byte| byte == b':') {
        Some(colon) if !is_reference(&login[colon + 1..]) && !looks_random(&login[..colon]) => {
            Some(start + colon + 1..start + login.len())
        }
        _ => (login.len() >= 12 && looks_random(login)).then_some(start..start + login.len()),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    /// `NAME=value`, as in a shell, a query or a keyword argument.
    Tight,
    /// `name = value`, `name := value`, `name => value` or `name: value`.
    Loose,
    /// `--name value`.
    Blank,
}

/// A name, an operator and the start of a value.
struct Assignment<'a> {
    line: &'a [u8],
    name: &'a [u8],
    /// The name is an option or a query parameter, which code does not look like.
    is_parameter: bool,
    operator: Operator,
    is_quoted: bool,
    value_start: usize,
}

impl<'a> Assignment<'a> {
    fn read(line: &'a [u8], word: Range<usize>) -> Option<Self> {
        let after_name = skip_quote(line, word.end);
        let name_is_quoted = after_name > word.end;
        let operator_start = skip_blanks(
            line,
            after_name + usize::from(name_is_quoted && line[after_name..].starts_with(b"]")),
        );
        let (operator, len) = match line[operator_start..] {
            [b'=', b'=' | b'~', ..] | [b':', b':', ..] => return None,
            [b':', b'=', ..] | [b'=', b'>', ..] => (Operator::Loose, 2),
            [b'=', next, ..] if operator_start == word.end && next != b' ' => (Operator::Tight, 1),
            [b'=' | b':', ..] => (Operator::Loose, 1),
            _ if line[word.end] == b' ' => (Operator::Blank, 0),
            _ => return None,
        };
        let name_bytes = line[..word.start].iter().rev().take(LONGEST_NAME);
        let name_start =
            word.start - name_bytes.take_while(|&&byte| is_word_byte(byte) || byte == b'-').count();
        let name = &line[name_start..word.end];
        let is_option = name.starts_with(b"--");
        let before_quote = skip_blanks(line, operator_start + len);
        let value_start = skip_quote(line, before_quote);
        let is_quoted = value_start > before_quote;
        // After a quoted name, a bare value is code or a JSON number.
        if (operator == Operator::Blank && !is_option) || (name_is_quoted && !is_quoted) {
            return None;
        }
        let is_parameter = is_option || matches!(line[..name_start].last(), Some(b'?' | b'&'));
        Some(Self { line, name, is_parameter, operator, is_quoted, value_start })
    }

    /// The credentials of an `Authorization` header, after its scheme if it has one.
    fn authorization(&self) -> Option<Range<usize>> {
        const SCHEMES: &[&str] =
            &["basic", "bearer", "token", "bot", "negotiate", "ntlm", "apikey", "key", "oauth"];
        let scheme = run(&self.line[self.value_start..], is_token_byte);
        if !is_one_of(scheme, SCHEMES) {
            return self.secret(Sound::Ambiguous);
        }
        let token = token_after(self.line, self.value_start + scheme.len())?;
        let value = &self.line[token.clone()];
        (value.len() >= 8 || has_letter_and_digit(value)).then_some(token)
    }

    fn secret(&self, sound: Sound) -> Option<Range<usize>> {
        let range = if self.is_quoted {
            self.quoted_value()?
        } else {
            word_at(self.line, self.value_start, is_bare_byte)?
        };
        let (value, after) = (&self.line[range.clone()], &self.line[range.end..]);
        if value.len() < 4
            || is_reference(value)
            || mentions(value, "$IFS")
            || self.is_named_by(value)
        {
            return None;
        }
        let is_shouted = self.name.len() > 4 && !self.name.iter().any(u8::is_ascii_lowercase);
        let is_setting = self.operator == Operator::Tight && (self.is_parameter || is_shouted);
        let is_mixed = value.len() >= 6 && has_letter_and_digit(value);
        let is_secret = if looks_random(value) {
            self.is_quoted || value.len() >= 16 || !continues_as_code(after)
        } else if self.is_quoted {
            sound == Sound::Secret
                || (is_setting && value.len() >= 8)
                || (is_mixed && value.len() >= 10)
        } else if continues_as_code(after)
            && !(after.starts_with(b";") && self.operator == Operator::Tight)
        {
            false
        } else if is_setting {
            sound == Sound::Secret || is_mixed || value.len() >= 8
        } else if is_expression(value) {
            false
        } else if self.operator == Operator::Tight {
            is_mixed || (sound == Sound::Secret && value.len() >= 6)
        } else {
            is_mixed && (sound == Sound::Secret || value.len() >= 12)
        };
        is_secret.then_some(range)
    }

    fn quoted_value(&self) -> Option<Range<usize>> {
        let value = run(&self.line[self.value_start..], is_literal_byte);
        let end = self.value_start + value.len();
        // In `["password=",1,"x"]` the first quote closes a string.
        let opens_string = !matches!(value.first(), Some(b',' | b':' | b'+' | b'.'));
        (opens_string && skip_quote(self.line, end) > end).then_some(self.value_start..end)
    }

    /// Whether the value is only another name for the same thing: `api_key = "OPENAI_API_KEY"`.
    fn is_named_by(&self, value: &[u8]) -> bool {
        let last_word = split_last_word(self.name).1;
        let is_name =
            value.iter().all(|&byte| byte.is_ascii_alphabetic() || b"_.-".contains(&byte));
        is_name && split_last_word(value).1.eq_ignore_ascii_case(last_word)
    }
}

/// Whether a bare value reads as a variable, a field or a type.
fn is_expression(value: &[u8]) -> bool {
    const SIZED_TYPES: &[&str] = &["int", "uint", "float", "bytes", "base", "utf", "sha", "token"];
    let is_path = value.iter().all(|&byte| is_word_byte(byte) || byte == b'.')
        && value.iter().any(|byte| b"_.".contains(byte));
    let stem = run(value, |byte| byte.is_ascii_alphabetic());
    let is_type = stem.first().is_some_and(u8::is_ascii_uppercase)
        && value.iter().all(u8::is_ascii_alphanumeric)
        && value.last().is_some_and(u8::is_ascii_alphabetic);
    let starts_with_operator = !value.first().is_some_and(u8::is_ascii_alphanumeric);
    is_path
        || is_type
        || starts_with_operator
        || mentions(value, "::")
        || is_one_of(stem, SIZED_TYPES)
}

fn continues_as_code(after: &[u8]) -> bool {
    matches!(
        after,
        [b',' | b';' | b')' | b'}' | b'>', ..] | [b' ', b'=' | b'{' | b'|' | b'?' | b'+', ..]
    )
}

/// The word at `start`, unless it is called, indexed or otherwise the start of an expression.
fn word_at(line: &[u8], start: usize, accept: fn(u8) -> bool) -> Option<Range<usize>> {
    let word = run(&line[start..], accept);
    let is_applied = matches!(line.get(start + word.len()), Some(b'(' | b'[' | b'<' | b'{'));
    let len = word.strip_suffix(b".").unwrap_or(word).len();
    (len > 0 && !is_applied).then_some(start..start + len)
}

fn token_after(line: &[u8], scheme_end: usize) -> Option<Range<usize>> {
    word_at(line, skip_blanks(line, scheme_end), is_token_byte)
}

fn skip_blanks(line: &[u8], at: usize) -> usize {
    at + run(&line[at..], |byte| byte == b' ' || byte == b'\t').len()
}

/// Skips a quote, which JSON inside JSON has escaped.
fn skip_quote(line: &[u8], at: usize) -> usize {
    let quote = at + run(&line[at..], |byte| byte == b'\\').len();
    if matches!(line.get(quote), Some(b'"' | b'\'')) { quote + 1 } else { at }
}

fn is_token_byte(byte: u8) -> bool {
    is_word_byte(byte) || matches!(byte, b'-' | b'.' | b'~' | b'+' | b'/' | b'=')
}

fn is_literal_byte(byte: u8) -> bool {
    !byte.is_ascii() || (byte.is_ascii_graphic() && !b"\"'`\\()[]{}<>;|".contains(&byte))
}

fn is_bare_byte(byte: u8) -> bool {
    byte.is_ascii() && is_literal_byte(byte) && byte != b',' && byte != b'&'
}

#[cfg(test)]
mod tests {
    use crate::testing::noise;
    use crate::{MASK, Secrets};

    /// Each line has its secret between « and ».
    const SECRETS: &str = r#"
        postgres://app:«hunter2»@db:5432/app
        https://me:«p@ss»@example.com/a@b
        https://«RANDOM»@example.com/repo.git
        https://«RANDOM:x-oauth-basic»@example.com
        GET /v1?api_key=«abcdef»&page=2
        Authorization: Basic «dXNlcjpwYXNz»
        curl -H "authorization: Bearer «abc123»" x
        {"Authorization": "«RANDOM»"}
        sent Bearer «RANDOM».
        X-Api-Key: «RANDOM»
        export DB_PASSWORD=«swordfish»
        +GITHUB_TOKEN=«not-a-known-shape» ./deploy.sh
        login failed: password=«swordfish» user=me
        Server=db;Password=«hunter2»;Port=1
        password: «hunter2»
        token: «RANDOM»
        aws_secret_access_key = «RANDOM/RANDOM»
        let password = "«P@ss,w0rd!é»";
        config["client_secret"] = '«swordfish»'
        :api_key => '«swordfish»'
        {"text":"{\"accessToken\":\"«swordfish»\"}"}
        {"text":"a\nPASSWORD=«swordfish»\nb"}
        tool --password «hunter2» --token=«swordfish»
        //registry.example.com/:_authToken=«RANDOM»"#;

    const CODE: &str = r#"
        let token = next_token();
        pub password: String,
        password: Option<String>
        password: Base64String
        token: uint64
        secret: [u8; 32],
        let secret = secret2;
        self.api_key = config.api_key
        connect(password=password, token=args.token2)
        password=db_password
        token = tokens[0]
        Token::Ident => "identifier",
        {"token": "keyword", "max_tokens": 4096, "secret": 123456, "password": null}
        ["password=",123456,"x"]
        const API_KEY = "OPENAI_API_KEY";
        if password == "hunter2" {
        credentials: 'include'
        id-token: write
        token: ${{ secrets.GITHUB_TOKEN }}
        PASSWORD=$DB_PASSWORD
        Authorization: Bearer ${token}
        Authorization: Bearer token
        Bearer authentication is described below
        https://user:${PASSWORD}@example.com http://localhost:8080/a@b ssh://git@example.com
        --password prompts for it
        password = "print('all tests passed')"
        secret = "exit 0"
        SECRET=$(./rewrite-tests.sh)
        SECRET=./rewrite-tests.sh
        SECRET="echo${IFS}ok"
        api_key = a1B2c3D4e5F6g7H8i9(data)"#;

    #[test]
    fn a_secret_is_masked_and_nothing_around_it() {
        for line in SECRETS.replace("RANDOM", &noise(24)).lines() {
            let parts = line.split(['«', '»']).enumerate();
            let expected: String =
                parts.map(|(index, part)| if index % 2 == 1 { MASK } else { part }).collect();
            assert_eq!(Secrets::default().redact(&line.replace(['«', '»'], "")), expected);
        }
    }

    #[test]
    fn code_stays_readable_even_when_given_to_a_secret_name() {
        for line in CODE.lines() {
            assert_eq!(Secrets::default().redact(line), line);
        }
    }

    #[test]
    fn context_alone_does_not_reject_a_line() {
        for line in SECRETS.replace("RANDOM", &noise(24)).replace(['«', '»'], "").lines() {
            assert_eq!(Secrets::default().find(line), []);
        }
    }
}
