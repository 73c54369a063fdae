//! The code in which no test is expected to notice a fault: logging, imports, types and tests.

use tree_sitter::Node;

use crate::inline::is_rust_test;
use crate::language::{CALLS, CHOICES, Language, statements, text_of};

/// Parts of the kinds of nodes that hold nothing to test.
const INERT: &[&str] = &[
    "annotation",
    "assert_statement",
    "attribute_item",
    "comment",
    "decorator",
    "import",
    "preproc_include",
    "string",
    "type_alias",
    "type_arguments",
    "type_parameter",
    "interface_declaration",
    "use_declaration",
];
/// Words in the name of a call that writes what the program is run for.
const PRINTERS: &[&str] = &["print", "printf", "println", "puts"];
/// Words in the name of a call that only reports, waits or reserves room.
const ASIDES: &[&str] = &[
    "assert",
    "console",
    "dbg",
    "debug",
    "debug_assert",
    "eprint",
    "eprintln",
    "fprintf",
    "log",
    "logger",
    "logging",
    "perror",
    "reserve",
    "sleep",
    "slog",
    "tracing",
    "warn",
    "warnings",
    "with_capacity",
];

pub(crate) fn is_inert(node: Node, language: Language, source: &str) -> bool {
    let condition =
        node.child_by_field_name("condition").map(|condition| text_of(condition, source));
    let is_scaffold = |text: &str| {
        ["__name__", "TYPE_CHECKING", "require.main"].iter().any(|word| text.contains(word))
    };
    INERT.iter().any(|part| node.kind().contains(part))
        || node.kind() == "type"
        || condition.is_some_and(is_scaffold)
        || is_aside(node, source)
        || CHOICES.contains(&node.kind()) && only_reports(node, source)
        || language == Language::Rust && is_rust_test(node, source)
}

/// What is thrown is a message.
pub(crate) fn is_message(node: Node) -> bool {
    matches!(node.kind(), "raise_statement" | "throw_statement")
}

/// Whether it is printed, or is a text that the code uses. Only undoing a change there is a fair fault.
pub(crate) fn is_output(node: Node, source: &str) -> bool {
    let is_docstring =
        |text: Node| text.parent().is_some_and(|above| above.kind() == "expression_statement");
    let is_console = text_of(node, source).starts_with("console.log(");
    node.kind().contains("string") && !is_docstring(node)
        || is_console
        || calls(node, source, PRINTERS)
}

fn is_aside(node: Node, source: &str) -> bool {
    calls(node, source, ASIDES) || calls(node, source, PRINTERS)
}

fn calls(node: Node, source: &str, names: &[&str]) -> bool {
    let call = if node.kind() == "expression_statement" { node.named_child(0) } else { Some(node) };
    call.filter(|call| CALLS.contains(&call.kind())).is_some_and(|call| {
        let name =
            text_of(call, source).split(['(', ' ']).next().unwrap_or_default().to_ascii_lowercase();
        let mut words =
            name.split(|character: char| !character.is_alphanumeric() && character != '_');
        !name.starts_with("math") && words.any(|word| names.contains(&word.trim_start_matches('_')))
    })
}

fn only_reports(choice: Node, source: &str) -> bool {
    let steps = choice.child_by_field_name("consequence").map(statements).unwrap_or_default();
    choice.child_by_field_name("alternative").is_none()
        && !steps.is_empty()
        && steps.iter().all(|step| is_aside(*step, source))
}
