//! Finds the JSON object or the `VERDICT:` line that ends a reply.

use super::Unusable;
use super::mentions::Word;
use super::object::Object;
use crate::review::Review;

/// How much of the prose before a verdict stands in for a missing reason.
const PROSE_REASON: usize = 2_000;
const EMPHASIS: [char; 4] = ['*', '_', ' ', '\t'];

/// The end of a reply.
pub(super) struct Closing<'a> {
    pub(super) word: Word,
    /// The verdict as written.
    pub(super) text: &'a str,
    /// All that comes before it.
    pub(super) before: &'a str,
    /// What follows the word on a `VERDICT:` line.
    remark: &'a str,
    object: Object,
}

impl<'a> Closing<'a> {
    pub(super) fn find(reply: &'a str) -> Result<Self, Unusable> {
        let reply = reply.trim_start_matches('\u{feff}').trim();
        if reply.is_empty() {
            return Err(Unusable::new("the reply is empty"));
        }
        let (before, line) = reply.rsplit_once('\n').unwrap_or(("", reply));
        let Some((word, remark)) = shorthand(line) else { return Self::object(reply) };
        // Some critics give the object and then the line. The object holds the grounds.
        let object = Self::object(before).ok().filter(|object| object.word == word);
        let text = line.trim();
        Ok(object.unwrap_or(Self { word, text, before, remark, object: Object::default() }))
    }

    fn object(reply: &'a str) -> Result<Self, Unusable> {
        let no_verdict = || Unusable::new("the reply does not end with a verdict");
        let (before, text) = split_off_object(reply).ok_or_else(no_verdict)?;
        let margin = before.rsplit('\n').next().unwrap_or_default().trim_start();
        if margin.starts_with(['>', '+']) || margin.trim_end() == "-" {
            return Err(Unusable::new("the reply ends with a quotation"));
        }
        let object = Object::parse(text)?;
        let word = Word::named(&object.text(&["verdict"])).ok_or_else(no_verdict)?;
        Ok(Self { word, text, before, remark: "", object })
    }

    pub(super) fn review(&self) -> Result<Review, Unusable> {
        let prose = self.before.trim_end().trim_end_matches("```json").trim_end_matches('`');
        let prose =
            prose[prose.ceil_char_boundary(prose.len().saturating_sub(PROSE_REASON))..].trim();
        self.object.review(self.word, if self.remark.is_empty() { prose } else { self.remark })
    }
}

/// The verdict of a line such as `**VERDICT: PASS**`, and any remark after it.
fn shorthand(line: &str) -> Option<(Word, &str)> {
    let (label, rest) = line.split_once(':')?;
    if !label.trim_start_matches('#').trim_matches(EMPHASIS).eq_ignore_ascii_case("verdict") {
        return None;
    }
    let end = rest.find(['.', ',', ':', '(', '–', '—']).into_iter().chain(rest.find(" - ")).min();
    let (name, remark) = rest.split_at(end.unwrap_or(rest.len()));
    let word = Word::named(name.trim_matches(EMPHASIS))?;
    let remark =
        remark.trim_start_matches(['.', ',', ':', '–', '—', '-', ' ']).trim_matches(EMPHASIS);
    // A pass with a remark may be a pass with a condition.
    (word != Word::Pass || remark.is_empty()).then_some((word, remark))
}

/// What comes before the object that ends a reply, and that object.
pub(super) fn split_off_object(reply: &str) -> Option<(&str, &str)> {
    let reply = reply
        .trim_end_matches(|letter: char| letter.is_whitespace() || matches!(letter, '`' | '~'));
    Some(reply.split_at(object_start(reply)?))
}

/// Where the object that ends the text begins. One pass from the end, however many braces precede.
fn object_start(text: &str) -> Option<usize> {
    let bytes = text.strip_suffix('}')?.as_bytes();
    let mut depth = 0_usize;
    let mut in_string = false;
    for (at, byte) in bytes.iter().enumerate().rev() {
        match byte {
            b'"' => {
                let backslashes =
                    bytes[..at].iter().rev().take_while(|byte| **byte == b'\\').count();
                in_string ^= backslashes % 2 == 0;
            }
            _ if in_string => {}
            b'}' => depth += 1,
            b'{' if depth == 0 => return Some(at),
            b'{' => depth -= 1,
            _ => {}
        }
    }
    None
}
