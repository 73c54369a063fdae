//! Expands the words and follows the redirections of a simple command.

use brush_parser::ast::{
    CommandPrefixOrSuffixItem as Item, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect,
    ProcessSubstitutionKind, SimpleCommand, SubshellCommand,
};

use super::pieces::{Piece, is_name, name_len, pieces};
use super::walk::{Effect, Result, Walker};
use super::{UNKNOWN, Word};

/// Starts the word that stands for `<(…)`. The text that a reader of it would get follows.
pub(super) const PIPE_PATH: &str = "/dev/fd/63 ";

impl Walker {
    pub(super) fn simple(&mut self, command: &SimpleCommand, input: &Word) -> Result<Effect> {
        let name = command.word_or_name.clone().map(Item::Word);
        let prefix = command.prefix.iter().flat_map(|prefix| &prefix.0);
        let items = prefix.chain(&name).chain(command.suffix.iter().flat_map(|suffix| &suffix.0));
        let (mut words, mut assignments) = (Vec::new(), Vec::new());
        let (mut redirects, mut readers) = (Vec::new(), Vec::new());
        let calls_before = self.script.calls.len();
        for item in items {
            match item {
                Item::IoRedirect(redirect) => redirects.push(redirect),
                Item::AssignmentWord(_, word) if words.is_empty() => {
                    assignments.push(self.text(&word.value, input)?);
                }
                Item::Word(word) if words.is_empty() && sets_element(&word.value) => {
                    self.text(&word.value, input)?;
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    for alternative in alternatives(&word.value) {
                        words.extend(self.fields(&alternative, input)?);
                    }
                }
                Item::ProcessSubstitution(ProcessSubstitutionKind::Read, inner) => {
                    let output = self.process(inner, input)?;
                    words.push(Word { text: format!("{PIPE_PATH}{}", output.text), ..output });
                }
                Item::ProcessSubstitution(ProcessSubstitutionKind::Write, inner) => {
                    readers.push(inner);
                }
            }
        }
        let substitutes = self.script.calls.len() > calls_before;
        assignments.iter().for_each(|assignment| self.assign_word(assignment));
        let effect = self.redirected(redirects, input, |walker, input| {
            if words.is_empty() {
                return Ok(Effect { can_fail: substitutes, ..Effect::default() });
            }
            walker.call(&words, input)
        })?;
        for reader in readers {
            self.process(reader, &effect.output)?;
        }
        Ok(effect)
    }

    /// Does `work` with the input that the redirections give it, and follows its output.
    pub(super) fn redirected<'a>(
        &mut self,
        redirects: impl IntoIterator<Item = &'a IoRedirect>,
        input: &Word,
        work: impl FnOnce(&mut Self, &Word) -> Result<Effect>,
    ) -> Result<Effect> {
        use IoFileRedirectKind::{DuplicateInput, Read};
        use IoFileRedirectTarget::{Duplicate, Fd, Filename, ProcessSubstitution};
        let (mut stdin, mut source) = (None, None);
        let (mut files, mut readers) = (Vec::new(), Vec::new());
        for redirect in redirects {
            match redirect {
                IoRedirect::File(_, DuplicateInput, Duplicate(word)) => {
                    self.text(&word.value, input)?;
                }
                IoRedirect::File(_, _, Fd(_)) => {}
                IoRedirect::File(_, Read, ProcessSubstitution(_, inner)) => {
                    stdin = Some(self.process(inner, input)?);
                }
                IoRedirect::File(_, _, ProcessSubstitution(_, inner)) => readers.push(inner),
                IoRedirect::File(_, Read, Filename(word)) => {
                    let path = self.text(&word.value, input)?.text;
                    stdin = Some(self.content(&path)?);
                    source = Some(self.shell.cwd.join(&path));
                    self.script.reads.extend(source.clone());
                }
                IoRedirect::File(_, _, Filename(word) | Duplicate(word))
                | IoRedirect::OutputAndError(word, _) => {
                    let path = self.text(&word.value, input)?.text;
                    let is_descriptor = matches!(redirect, IoRedirect::File(_, _, Duplicate(_)))
                        && path.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
                    self.spend(self.shell.cwd.len())?;
                    files.extend((!is_descriptor).then(|| self.shell.cwd.join(&path)));
                }
                IoRedirect::HereString(_, word) => stdin = Some(self.text(&word.value, input)?),
                IoRedirect::HereDocument(_, here) if here.requires_expansion => {
                    stdin = Some(self.document(&here.doc.value, input)?);
                }
                IoRedirect::HereDocument(_, here) => stdin = Some(Word::new(&here.doc.value)),
            }
        }
        let effect = work(self, stdin.as_ref().unwrap_or(input))?;
        if effect.runs_input {
            self.script.executed.extend(source);
        }
        if effect.output.downloaded {
            self.downloads.extend(files.iter().cloned());
        }
        self.script.writes.extend(files);
        for reader in readers {
            self.process(reader, &effect.output)?;
        }
        Ok(effect)
    }

    /// What is known of the text in a file.
    pub(super) fn content(&mut self, path: &str) -> Result<Word> {
        self.spend(self.shell.cwd.len() + self.downloads.len())?;
        let downloaded = self.downloads.contains(&self.shell.cwd.join(path));
        Ok(Word { text: UNKNOWN.to_owned(), downloaded })
    }

    fn process(&mut self, inner: &SubshellCommand, input: &Word) -> Result<Word> {
        self.substitute(|walker| walker.list(&inner.list, input))
    }

    fn substitute(&mut self, work: impl FnOnce(&mut Self) -> Result<Effect>) -> Result<Word> {
        let effect = self.subshell(|walker| {
            walker.shell.is_substitution = true;
            walker.nested(work)
        });
        Ok(effect?.output)
    }

    pub(super) fn assign(&mut self, name: &str, value: Word) {
        self.shell.variables.insert(name.into(), value.into());
    }

    /// Takes note of the word if it is `NAME=value`.
    pub(super) fn assign_word(&mut self, word: &Word) {
        let Some((name, value)) = word.text.split_once('=') else { return };
        self.script.sets_variables = true;
        let (name, value) = name.strip_suffix('+').map_or((name, value), |name| (name, UNKNOWN));
        let text = match value.strip_prefix('~') {
            Some(path) if path.is_empty() || path.starts_with('/') => format!("$HOME{path}"),
            _ => value.to_owned(),
        };
        self.assign(name, Word { text, downloaded: word.downloaded });
    }

    /// The arguments that a word becomes.
    pub(super) fn fields(&mut self, word: &str, input: &Word) -> Result<Vec<Word>> {
        let (mut fields, mut open) = (Vec::new(), None::<Word>);
        for piece in pieces(word, false)? {
            let splits = matches!(
                piece,
                Piece::Parameter { is_quoted: false, .. } | Piece::Command { is_quoted: false, .. }
            );
            let value = self.value(piece, input)?;
            let is_gap = |character: char| splits && character.is_ascii_whitespace();
            for (position, part) in value.text.split(is_gap).enumerate() {
                fields.extend(open.take_if(|_| position > 0));
                if !splits || !part.is_empty() {
                    let field = open.get_or_insert_default();
                    field.text.push_str(part);
                    field.downloaded |= value.downloaded;
                }
            }
        }
        fields.extend(open);
        Ok(fields)
    }

    /// A word that is not split.
    pub(super) fn text(&mut self, word: &str, input: &Word) -> Result<Word> {
        self.whole(pieces(word, false)?, input)
    }

    pub(super) fn document(&mut self, text: &str, input: &Word) -> Result<Word> {
        self.whole(pieces(text, true)?, input)
    }

    fn whole(&mut self, pieces: Vec<Piece>, input: &Word) -> Result<Word> {
        let mut whole = Word::default();
        for piece in pieces {
            let value = self.value(piece, input)?;
            whole.text.push_str(&value.text);
            whole.downloaded |= value.downloaded;
        }
        Ok(whole)
    }

    fn value(&mut self, piece: Piece, input: &Word) -> Result<Word> {
        let value = match piece {
            Piece::Text(text) => Word::new(text),
            Piece::Command { source, .. } => {
                self.substitute(|walker| walker.source(&source, input))?
            }
            Piece::Parameter { inside, .. } => {
                self.nested(|walker| walker.parameter(inside, input))?
            }
            Piece::Arithmetic(sum) => {
                self.nested(|walker| walker.document(sum, input))?;
                Word::new(UNKNOWN)
            }
        };
        self.spend(value.text.len())?;
        Ok(value)
    }

    fn parameter(&mut self, inside: &str, input: &Word) -> Result<Word> {
        let (name, operation) = inside.split_at(name_len(inside));
        let known = match name {
            "PWD" => Some(Word::new(self.shell.cwd.to_string())),
            _ if let Some(value) = self.shell.variables.get(name) => Some(Word::clone(value)),
            "HOME" => Some(Word::new("$HOME")),
            "IFS" => Some(Word::new(" ")),
            _ => None,
        };
        let operation = operation.strip_prefix(':').unwrap_or(operation);
        let default = operation.strip_prefix(['-', '=']);
        let operand = self.document(default.unwrap_or(operation), input)?;
        let keeps_value =
            operation.is_empty() || operation == "%/" || operation.starts_with(['-', '=', '?']);
        Ok(match known {
            Some(value) if keeps_value => value,
            Some(value) => Word { text: UNKNOWN.to_owned(), ..value },
            None if default.is_some() && !operand.text.is_empty() => {
                Word { text: operand.text.replace(['"', '\''], ""), ..operand }
            }
            None if keeps_value && is_name(name) => Word::new(format!("${name}")),
            None => Word::new(UNKNOWN),
        })
    }
}

/// Whether the word is `array[index]=value`, as the parser was given it.
fn sets_element(word: &str) -> bool {
    let subscripted = word.strip_prefix("''").and_then(|word| word.split_once('['));
    subscripted.is_some_and(|(name, rest)| is_name(name) && rest.contains('='))
}

/// The words that one pair of braces, as in `/{etc,usr}`, stands for.
fn alternatives(word: &str) -> impl Iterator<Item = String> {
    let braces =
        word.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
    let is_bare = |text: &str| !text.contains(['\'', '"', '\\', '`', '(', '{']);
    let braces = braces.filter(|(before, (choices, _))| {
        choices.contains(',') && is_bare(before) && is_bare(choices) && !before.ends_with('$')
    });
    let (before, (choices, after)) = braces.unwrap_or((word, ("", "")));
    choices.split(',').map(move |choice| [before, choice, after].concat())
}
