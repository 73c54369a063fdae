//! Calls brush-parser within limits.
//!
//! Its grammar backtracks, so time doubles with each level of some constructs, and it recurses.
//! Whatever could make it slow or overflow the stack is refused before it is parsed.

use std::panic::catch_unwind;

use brush_parser::ast::{
    Command, CommandPrefixOrSuffixItem, CompoundListItem, Program, SeparatorOperator,
};
use brush_parser::{ParserOptions, Token, parse_tokens, uncached_tokenize_str};

use super::Unreadable;
use super::pieces::{Piece, is_name, pieces};

pub(super) const LONGEST: usize = 16 * 1024;
/// Of `$(`, `${` and `$[`, or of compound commands: each may cost a level of recursion.
const MOST_OPENERS: usize = 64;
/// Of parentheses and `case`, which cost exponential time.
const DEEPEST: usize = 6;
const OPENERS: &[&str] = &["{", "!", "if", "for", "while", "until", "case", "coproc", "function"];

/// The words of a command that has no shell syntax at all, as most have not.
pub(super) fn split_if_trivial(command: &str) -> Option<impl Iterator<Item = &str>> {
    const RESERVED: &[&str] =
        &["do", "done", "elif", "else", "esac", "fi", "in", "select", "then", "time"];
    let is_trivial = |byte: u8| byte.is_ascii_alphanumeric() || b" _-./:,=+@%".contains(&byte);
    let first = command.split_ascii_whitespace().next()?;
    let is_program =
        !first.contains('=') && !OPENERS.contains(&first) && !RESERVED.contains(&first);
    (is_program && command.len() <= LONGEST && command.bytes().all(is_trivial))
        .then(|| command.split_ascii_whitespace())
}

pub(super) fn parse(command: &str) -> Result<Program, Unreadable> {
    if command.len() > LONGEST {
        return Err(Unreadable::TooLong);
    }
    if command.contains('\0') {
        return Err(Unreadable::Syntax("it holds a NUL character".to_owned()));
    }
    let expansions =
        command.as_bytes().windows(2).filter(|pair| matches!(*pair, b"$(" | b"${" | b"$["));
    if expansions.count() > MOST_OPENERS {
        return Err(Unreadable::TooComplex);
    }
    if expands_beside_here_document(command) {
        let why = "`<<` is mixed with an expansion (put the here-document last on its line)";
        return Err(Unreadable::Syntax(why.to_owned()));
    }
    let syntax = |error: &dyn std::error::Error| Unreadable::Syntax(error.to_string());
    let parsed = catch_unwind(|| {
        let options = ParserOptions::default();
        // The tokenizer never returns if the text ends on the line of an empty here-document tag.
        let mut tokens =
            uncached_tokenize_str(&format!("{command}\n\n"), &options.tokenizer_options())
                .map_err(|error| syntax(&error))?;
        check_nesting(&tokens)?;
        tokens.iter_mut().for_each(defuse);
        parse_tokens(&tokens, &options).map_err(|error| syntax(&error))
    });
    parsed.unwrap_or(Err(Unreadable::ParserFault))
}

/// Whether a `<<` stands in `${…}`, or an expansion opens or closes in the rest of its line. The
/// tokenizer moves such an expansion's words out of it, or panics.
fn expands_beside_here_document(command: &str) -> bool {
    // The byte that closes each open quote or expansion.
    let mut open = Vec::new();
    let (mut depth_of_document, mut in_arithmetic) = (None, false);
    let mut rest = command.as_bytes();
    while let [byte, after @ ..] = rest {
        rest = after;
        match (open.last(), byte, after) {
            (Some(closer), ..) if closer == byte => {
                in_arithmetic &= !matches!((byte, after), (b']', _) | (b')', [b')', ..]));
                open.pop();
            }
            (Some(b'\''), ..) => {}
            (_, b'\\', [_, after @ ..]) => rest = after,
            (Some(b'`'), ..) => {}
            (_, b'$', [b'(' | b'{' | b'[', ..]) if depth_of_document.is_some() => return true,
            (_, b'$', [opener @ (b'(' | b'{' | b'['), after @ ..]) => {
                in_arithmetic |= matches!((opener, after), (b'[', _) | (b'(', [b'(', ..]));
                open.push(match opener {
                    b'(' => b')',
                    b'{' => b'}',
                    _ => b']',
                });
                rest = after;
            }
            (_, b'`', _) => open.push(b'`'),
            (Some(b'"'), ..) => {}
            (_, b'"' | b'\'', _) => open.push(*byte),
            (None | Some(b')'), b'(', _) => {
                in_arithmetic |= after.starts_with(b"(");
                open.push(b')');
            }
            (_, b'<', [b'<', b'<', after @ ..]) => rest = after,
            (_, b'<', [b'<', ..]) if open.contains(&b'}') => return true,
            (_, b'<', [b'<', ..]) if !in_arithmetic => {
                depth_of_document.get_or_insert(open.len());
            }
            (_, b'\n', _) => depth_of_document = None,
            _ => {}
        }
        if depth_of_document.is_some_and(|depth| open.len() < depth) {
            return true;
        }
    }
    false
}

fn check_nesting(tokens: &[Token]) -> Result<(), Unreadable> {
    // In a `case`, `)` also ends a pattern, so there it is not trusted to close anything.
    let has_case = tokens
        .windows(3)
        .any(|three| three[0].to_str() == "case" && matches!(three[2].to_str(), "in" | "\n"));
    let (mut depth, mut openers, mut in_test) = (0_usize, 0, false);
    for token in tokens {
        match token.to_str() {
            "(" => depth += 1,
            "case" if has_case => depth += 1,
            ")" if !has_case => depth = depth.saturating_sub(1),
            "[[" => in_test = true,
            // These make a tree as deep as the list is long.
            "&&" | "||" if in_test => openers += 1,
            word if OPENERS.contains(&word) => openers += 1,
            _ => {}
        }
        if depth > DEEPEST || openers > MOST_OPENERS {
            return Err(Unreadable::TooComplex);
        }
    }
    Ok(())
}

/// Respells the words that the grammar cannot safely look into, keeping their meaning.
fn defuse(token: &mut Token) {
    let Token::Word(word, _) = token else { return };
    // A number too large for a file descriptor panics, and a subscript takes exponential time.
    let is_long_number = word.len() > 9 && word.bytes().all(|byte| byte.is_ascii_digit());
    if is_long_number || word.split_once('[').is_some_and(|(name, _)| is_name(name)) {
        word.insert_str(0, "''");
    }
}

/// The program and arguments of a command that needs no shell; `None` if it needs one.
pub(crate) fn plain_words(command: &str) -> Result<Option<Vec<String>>, Unreadable> {
    if let Some(words) = split_if_trivial(command) {
        return Ok(Some(words.map(str::to_owned).collect()));
    }
    Ok(only_call(&parse(command)?))
}

fn only_call(program: &Program) -> Option<Vec<String>> {
    let [list] = &program.complete_commands[..] else { return None };
    let [CompoundListItem(chain, SeparatorOperator::Sequence)] = &list.0[..] else { return None };
    let ([Command::Simple(call)], []) = (&chain.first.seq[..], &chain.additional[..]) else {
        return None;
    };
    if chain.first.bang || chain.first.timed.is_some() || call.prefix.is_some() {
        return None;
    }
    let arguments = call.suffix.iter().flat_map(|suffix| &suffix.0).map(|item| match item {
        CommandPrefixOrSuffixItem::Word(word)
        | CommandPrefixOrSuffixItem::AssignmentWord(_, word) => Some(word),
        _ => None,
    });
    let words = std::iter::once(call.word_or_name.as_ref()).chain(arguments);
    words.map(|word| literal(&word?.value)).collect()
}

fn literal(word: &str) -> Option<String> {
    let pieces = pieces(word, false).ok()?.into_iter();
    pieces.map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None }).collect()
}
