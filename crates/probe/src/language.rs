//! The languages that can be parsed, and what their trees have in common.

use tree_sitter::{Node, Parser, Tree};

/// Larger files are generated or bundled.
const MOST_BYTES: usize = 1 << 20;
pub(crate) const CALLS: &[&str] =
    &["call", "call_expression", "macro_invocation", "method_invocation"];
pub(crate) const CHOICES: &[&str] = &[
    "conditional",
    "conditional_expression",
    "elif_clause",
    "elsif",
    "if",
    "if_expression",
    "if_modifier",
    "if_statement",
    "ternary_expression",
    "unless",
    "unless_modifier",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    C,
    Cpp,
    Go,
    Java,
    JavaScript,
    Python,
    Ruby,
    Rust,
    Tsx,
    TypeScript,
}

/// Whether the file is in a language that probes understand.
pub fn is_source(path: &str) -> bool {
    Language::of(path).is_some()
}

impl Language {
    pub(crate) fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "c" => Self::C,
            "cc" | "cpp" | "cxx" | "h" | "hh" | "hpp" => Self::Cpp,
            "go" => Self::Go,
            "java" => Self::Java,
            "cjs" | "js" | "jsx" | "mjs" => Self::JavaScript,
            "py" => Self::Python,
            "rb" => Self::Ruby,
            "rs" => Self::Rust,
            "tsx" => Self::Tsx,
            "cts" | "mts" | "ts" => Self::TypeScript,
            _ => return None,
        })
    }

    pub(crate) fn parse(self, text: &str) -> Option<Tree> {
        let grammar = match self {
            Self::C => tree_sitter_c::LANGUAGE,
            Self::Cpp => tree_sitter_cpp::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::Ruby => tree_sitter_ruby::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        };
        let mut parser = Parser::new();
        parser.set_language(&grammar.into()).ok()?;
        (text.len() <= MOST_BYTES).then(|| parser.parse(text, None))?
    }
}

/// Visits nodes in the order of the text. `visit` says whether to go into a node.
pub(crate) fn walk<'t>(top: Node<'t>, mut visit: impl FnMut(Node<'t>) -> bool) {
    let mut cursor = top.walk();
    loop {
        if visit(cursor.node()) && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

pub(crate) fn text_of<'s>(node: Node, source: &'s str) -> &'s str {
    source.get(node.byte_range()).unwrap_or_default()
}

pub(crate) fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

/// The steps of a block, or the one step that stands in its place.
pub(crate) fn statements(block: Node) -> Vec<Node> {
    let is_block = |node: &Node| {
        ["block", "body_statement", "compound_statement", "statement_list", "then"]
            .iter()
            .any(|part| node.kind().ends_with(part))
    };
    let unwrap = |node| if is_block(&node) { children(node) } else { vec![node] };
    unwrap(block)
        .into_iter()
        .flat_map(unwrap)
        .filter(|step| !step.kind().contains("comment"))
        .collect()
}
