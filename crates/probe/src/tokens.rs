//! The faults that can be planted in code that loopdex cannot parse. Each keeps the types as they
//! are, so that an unknown compiler has nothing to object to.

use crate::faults::{Fault, Kind};

const SWAPS: &[(Kind, &str, &str)] = &[
    (Kind::Comparison, "==", "!="),
    (Kind::Comparison, "!=", "=="),
    (Kind::Comparison, "===", "!=="),
    (Kind::Comparison, "!==", "==="),
    (Kind::Comparison, ">=", ">"),
    (Kind::Comparison, "<=", "<"),
    (Kind::Comparison, "-eq", "-ne"),
    (Kind::Comparison, "-ne", "-eq"),
    (Kind::Comparison, "-ge", "-gt"),
    (Kind::Comparison, "-gt", "-ge"),
    (Kind::Comparison, "-le", "-lt"),
    (Kind::Comparison, "-lt", "-le"),
    (Kind::Arithmetic, "*", "+"),
    (Kind::Arithmetic, "-", "+"),
];
const COMMENTS: &[&str] = &["#", "//", "/*", "*", "--", ";", "%"];

/// The faults on one line, which starts at the byte `start`.
pub(crate) fn find(line: &str, row: usize, start: usize) -> Vec<Fault> {
    let indent = line.len() - line.trim_start().len();
    let (mut faults, mut at, mut before) = (Vec::new(), indent, "");
    let words = line[indent..].split(' ');
    for word in words.take_while(|word| !word.starts_with('#') && !word.starts_with("//")) {
        let bare = word.trim_end_matches([';', ')', ',', '}', ']', '\n', '\r']);
        let is_operand =
            before.ends_with(|last: char| last.is_alphanumeric() || ")]}\"".contains(last));
        let swap = SWAPS.iter().find(|(_, from, _)| *from == word && is_operand);
        let fault = swap.map(|(kind, _, to)| (*kind, (*to).to_owned())).or_else(|| {
            let number =
                bare.parse::<u32>().ok().filter(|_| ["return", "=", "=>"].contains(&before))?;
            Some((Kind::Constant, (u64::from(number) + 1).to_string()))
        });
        let is_quoted = ['"', '\''].iter().any(|quote| line[..at].matches(*quote).count() % 2 == 1);
        if let Some((kind, replacement)) = fault.filter(|_| !is_quoted) {
            let bytes = start + at..start + at + bare.len();
            faults.push(Fault { kind, row, bytes, replacement, function: Default::default() });
        }
        (at, before) = (at + word.len() + 1, word);
    }
    faults.retain(|_| !COMMENTS.iter().any(|mark| line[indent..].starts_with(mark)));
    faults
}
