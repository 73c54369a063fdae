//! Finds verdicts wherever a reply states them: in prose, in JSON, or in JSON that is broken.

/// One of the six verdicts, before its details are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Word {
    Pass,
    Fail,
    Blocked,
    ScopeExpand,
    SplitTask,
    DependencyInsert,
}

impl Word {
    /// The verdict of this very name, in any letter case.
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name.trim().to_ascii_lowercase().replace(['-', ' '], "_").as_str() {
            "pass" => Self::Pass,
            "fail" => Self::Fail,
            "blocked" => Self::Blocked,
            "scope_expand" => Self::ScopeExpand,
            "split_task" => Self::SplitTask,
            "dependency_insert" => Self::DependencyInsert,
            _ => return None,
        })
    }

    /// The verdict that a lower-case word stands for. Good enough to disagree, never to pass.
    pub(super) fn hinted(word: &str) -> Option<Self> {
        let fails = word.starts_with("fail") || word.starts_with("reject");
        if fails { Some(Self::Fail) } else { Self::named(word) }
    }
}

/// Every verdict that the text states.
pub(super) fn verdicts(text: &str) -> impl Iterator<Item = Word> {
    let text = text.to_ascii_lowercase();
    let stated = |value| if value == "not" { Some(Word::Fail) } else { Word::hinted(value) };
    values_of(&text, "verdict").filter_map(stated).collect::<Vec<_>>().into_iter()
}

/// The word after each `key:`, `"key": "`, `key is`, or heading `key` in lower-case text.
pub(super) fn values_of<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.match_indices(key).filter_map(move |(at, _)| {
        if text[..at].ends_with(char::is_alphanumeric) && !text[..at].ends_with("\\n") {
            return None;
        }
        let (gap, word, rest) = next_word(&text[at + key.len()..]);
        match word {
            "is" if !gap.is_empty() => Some(next_word(rest).1),
            _ => gap.contains([':', '=', '\n', '-', '–', '—']).then_some(word),
        }
    })
}

/// What comes before the next word, the word, and the rest. Nothing, once the sentence has ended.
fn next_word(text: &str) -> (&str, &str, &str) {
    // No verdict is longer, and the bound keeps the whole scan linear.
    const LONGEST_WORD: usize = 32;
    let start = text
        .find(|letter: char| letter.is_alphanumeric() || ".<".contains(letter))
        .unwrap_or(text.len());
    let (gap, rest) = text.split_at(start);
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let (word, rest) = rest.split_at(rest.bytes().take(LONGEST_WORD).take_while(in_word).count());
    (gap, word.trim_end_matches(['_', '-']), rest)
}
