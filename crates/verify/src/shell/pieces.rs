//! Splits one word into literal text and expansions, in a single pass.
//!
//! brush-parser's own reader of words takes exponential time on nested `${`, so it is not used.

use super::Unreadable;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Piece<'a> {
    /// Without its quotes and escapes.
    Text(String),
    /// What follows a `$`, without braces: `HOME`, or `CC:-cc`. A leading `~` is `HOME` too.
    Parameter {
        inside: &'a str,
        is_quoted: bool,
    },
    Command {
        source: String,
        is_quoted: bool,
    },
    Arithmetic(&'a str),
}

pub(super) fn is_name(text: &str) -> bool {
    name_len(text) == text.len() && text.starts_with(|character: char| !character.is_ascii_digit())
}

pub(super) fn name_len(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

/// In a here-document, quotes are ordinary characters.
pub(super) fn pieces(word: &str, is_document: bool) -> Result<Vec<Piece<'_>>, Unreadable> {
    let (mut pieces, mut text) = (Vec::new(), String::new());
    let (mut rest, mut is_quoted) = (word, is_document);
    if let Some(after) = word.strip_prefix('~').filter(|_| !is_document) {
        let (user, path) = after.split_at(after.find('/').unwrap_or(after.len()));
        if user.is_empty() || user == "+" || is_name(user) {
            let inside = if user == "+" { "PWD" } else { "HOME" };
            pieces.push(Piece::Parameter { inside, is_quoted: true });
            rest = path;
        }
    }
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        let mut expansion = None;
        match (character, rest.chars().next()) {
            ('\\', Some(next)) if !is_quoted || "$`\"\\".contains(next) => {
                text.push(next);
                rest = &rest[next.len_utf8()..];
            }
            ('"', _) if !is_document => is_quoted = !is_quoted,
            ('$', Some('"')) if !is_quoted => {}
            ('\'', _) if !is_quoted => text.push_str(take_until(&mut rest, b'\'')?),
            ('$', Some('\'')) if !is_quoted => text.push_str(&take_ansi_c(&mut rest)),
            ('`', _) => {
                let source = take_until(&mut rest, b'`')?.replace("\\`", "`");
                expansion = Some(Piece::Command { source, is_quoted });
            }
            ('$', Some(next)) => {
                expansion = take_expansion(&mut rest, next, is_quoted)?;
                text.extend(expansion.is_none().then_some('$'));
            }
            _ => text.push(character),
        }
        if let Some(expansion) = expansion {
            pieces.extend((!text.is_empty()).then(|| Piece::Text(std::mem::take(&mut text))));
            pieces.push(expansion);
        }
    }
    if !text.is_empty() || pieces.is_empty() {
        pieces.push(Piece::Text(text));
    }
    Ok(pieces)
}

/// The expansion that follows a `$`, if any does.
fn take_expansion<'a>(
    rest: &mut &'a str,
    next: char,
    is_quoted: bool,
) -> Result<Option<Piece<'a>>, Unreadable> {
    if matches!(next, '(' | '{') {
        *rest = &rest[1..];
        let inside = take_until(rest, if next == '(' { b')' } else { b'}' })?;
        return Ok(Some(match inside.strip_prefix('(') {
            _ if next == '{' => Piece::Parameter { inside, is_quoted },
            Some(sum) if closes_at_end(sum) => Piece::Arithmetic(inside),
            _ => Piece::Command { source: inside.to_owned(), is_quoted },
        }));
    }
    let len = if next.is_ascii_digit() || "@*#?$!-".contains(next) { 1 } else { name_len(rest) };
    let (inside, after) = rest.split_at(len);
    *rest = after;
    Ok((len > 0).then_some(Piece::Parameter { inside, is_quoted }))
}

/// Tells `$((a + b))` from `$((a) | b)`.
fn closes_at_end(mut text: &str) -> bool {
    take_until(&mut text, b')').is_ok() && text.is_empty()
}

/// The text before the `closer` that matches, passing over nested quotes and expansions.
fn take_until<'a>(rest: &mut &'a str, closer: u8) -> Result<&'a str, Unreadable> {
    let mut awaited = vec![closer];
    let mut bytes = rest.bytes().enumerate().peekable();
    while let (Some(&innermost), Some((at, byte))) = (awaited.last(), bytes.next()) {
        match (innermost, byte) {
            _ if byte == innermost => {
                awaited.pop();
                if awaited.is_empty() {
                    let inside = &rest[..at];
                    *rest = &rest[at + 1..];
                    return Ok(inside);
                }
            }
            (b'\'', _) => {}
            (_, b'\\') => drop(bytes.next()),
            (b'`', _) => {}
            (_, b'$') => match bytes.next_if(|(_, next)| matches!(next, b'(' | b'{')) {
                Some((_, b'(')) => awaited.push(b')'),
                Some(_) => awaited.push(b'}'),
                None => {}
            },
            (_, b'`' | b'"') | (b')' | b'}', b'\'') => awaited.push(byte),
            (b')', b'(') => awaited.push(b')'),
            _ => {}
        }
    }
    Err(Unreadable::Syntax(format!("a closing {} is missing", char::from(closer))))
}

/// The text of `$'…'`, with `rest` at its opening quote.
fn take_ansi_c(rest: &mut &str) -> String {
    let mut chars = rest[1..].chars();
    let mut text = String::new();
    while let Some(character) = chars.next().filter(|character| *character != '\'') {
        if character != '\\' {
            text.push(character);
            continue;
        }
        let escape = chars.as_str();
        let (digits, radix, most) = match chars.next() {
            Some('x') => (chars.as_str(), 16, 2),
            Some('u') => (chars.as_str(), 16, 4),
            Some('U') => (chars.as_str(), 16, 8),
            Some('0'..='7') => (escape, 8, 3),
            other => {
                text.extend(other.map(|character| match character {
                    'n' => '\n',
                    't' => '\t',
                    'r' => '\r',
                    _ => character,
                }));
                continue;
            }
        };
        let len =
            digits.chars().take(most).take_while(|character| character.is_digit(radix)).count();
        text.extend(u32::from_str_radix(&digits[..len], radix).ok().and_then(char::from_u32));
        chars = digits[len..].chars();
    }
    *rest = chars.as_str();
    text
}
