//! The faults that can be planted in a piece of source code.

use std::ops::Range;

use tree_sitter::{Node, Tree};

use crate::inert::{is_inert, is_message, is_output};
use crate::language::{CALLS, CHOICES, Language, children, statements, text_of, walk};

/// The earlier kinds say more, and are less often harmless.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Comparison,
    Logic,
    Arithmetic,
    Condition,
    Statement,
    Result,
    Constant,
    Hunk,
}

#[derive(Debug, Clone)]
pub(crate) struct Fault {
    pub(crate) kind: Kind,
    /// Counted from 0.
    pub(crate) row: usize,
    pub(crate) bytes: Range<usize>,
    pub(crate) replacement: String,
    pub(crate) function: Function,
}

/// Where a function starts, and its name.
pub(crate) type Function = (usize, String);

const OPERATIONS: &[&str] = &[
    "assignment_expression",
    "assignment_statement",
    "augmented_assignment",
    "augmented_assignment_expression",
    "binary",
    "binary_expression",
    "binary_operator",
    "boolean_operator",
    "comparison_operator",
    "compound_assignment_expr",
    "operator_assignment",
];
const NUMBERS: &[&str] = &[
    "decimal_floating_point_literal",
    "decimal_integer_literal",
    "float",
    "float_literal",
    "int_literal",
    "integer",
    "integer_literal",
    "number",
    "number_literal",
];
const PLAIN_VALUES: &[&str] = &[
    "None",
    "null",
    "nil",
    "undefined",
    "true",
    "false",
    "True",
    "False",
    "Ok(())",
    "NotImplemented",
];
/// Each operator, its opposite, and its neighbour that differs only at the boundary.
const OPERATORS: &[(Kind, &str, &str, Option<&str>)] = &[
    (Kind::Comparison, "<", ">=", Some("<=")),
    (Kind::Comparison, "<=", ">", Some("<")),
    (Kind::Comparison, ">", "<=", Some(">=")),
    (Kind::Comparison, ">=", "<", Some(">")),
    (Kind::Comparison, "==", "!=", None),
    (Kind::Comparison, "!=", "==", None),
    (Kind::Comparison, "===", "!==", None),
    (Kind::Comparison, "!==", "===", None),
    (Kind::Comparison, "is", "is not", None),
    (Kind::Comparison, "is not", "is", None),
    (Kind::Comparison, "not in", "in", None),
    (Kind::Logic, "&&", "||", None),
    (Kind::Logic, "||", "&&", None),
    (Kind::Logic, "and", "or", None),
    (Kind::Logic, "or", "and", None),
    (Kind::Arithmetic, "+", "-", None),
    (Kind::Arithmetic, "-", "+", None),
    (Kind::Arithmetic, "*", "+", None),
    (Kind::Arithmetic, "/", "*", None),
    (Kind::Arithmetic, "//", "*", None),
    (Kind::Arithmetic, "%", "*", None),
    (Kind::Arithmetic, "+=", "-=", None),
    (Kind::Arithmetic, "-=", "+=", None),
    (Kind::Arithmetic, "*=", "+=", None),
];
/// Code that is nested deeper is generated, and slow to look around in.
const DEEPEST: usize = 100;

pub(crate) struct Source<'s> {
    language: Language,
    text: &'s str,
    tree: Tree,
}

type Found<'t> = Option<(Kind, Node<'t>, String)>;

impl<'s> Source<'s> {
    pub(crate) fn parse(language: Language, text: &'s str) -> Option<Self> {
        Some(Self { language, text, tree: language.parse(text)? })
    }

    /// The faults on the wanted rows, which are in order.
    pub(crate) fn faults(&self, wanted: &[usize]) -> Vec<Fault> {
        let (mut faults, mut open) = (Vec::new(), Vec::<Node>::new());
        walk(self.tree.root_node(), |node| {
            let (first, last) = (node.start_position().row, node.end_position().row);
            open.retain(|above| above.end_byte() > node.start_byte());
            let next = wanted.get(wanted.partition_point(|row| *row < first));
            if next.is_none_or(|row| *row > last)
                || open.len() > DEEPEST
                || is_inert(node, self.language, self.text)
            {
                return false;
            }
            for (kind, place, replacement) in self.faults_at(node) {
                let (row, bytes) = (place.start_position().row, place.byte_range());
                if wanted.binary_search(&row).is_ok() {
                    faults.push(Fault {
                        kind,
                        row,
                        bytes,
                        replacement,
                        function: self.function(&open),
                    });
                }
            }
            open.push(node);
            !is_message(node)
        });
        faults
    }

    /// The innermost function with a name among these nodes, of which the outermost comes first.
    fn function(&self, around: &[Node]) -> Function {
        let named = |node: &Node| {
            node.child_by_field_name("body")
                .filter(|_| ["function", "method"].iter().any(|word| node.kind().contains(word)))?;
            let declared =
                || node.child_by_field_name("declarator")?.child_by_field_name("declarator");
            let assigned = || {
                ["name", "key", "left"]
                    .iter()
                    .find_map(|field| node.parent()?.child_by_field_name(field))
            };
            let name = node.child_by_field_name("name").or_else(declared).or_else(assigned)?;
            Some((node.start_byte(), self.text(name).to_owned()))
        };
        around.iter().rev().find_map(named).unwrap_or_default()
    }

    /// The nodes around a byte, the outermost first.
    fn around(&self, byte: usize) -> Vec<Node<'_>> {
        let leaf = self.tree.root_node().descendant_for_byte_range(byte, byte + 1);
        let mut nodes: Vec<_> = std::iter::successors(leaf, Node::parent).take(DEEPEST).collect();
        nodes.reverse();
        nodes
    }

    /// The function around a byte that does something, which a test could notice.
    pub(crate) fn function_of_code(&self, byte: usize) -> Option<Function> {
        let around = self.around(byte);
        let is_idle = |node: &Node| {
            is_message(*node)
                || is_inert(*node, self.language, self.text) && !is_output(*node, self.text)
        };
        (!around.iter().any(is_idle)).then(|| self.function(&around))
    }

    /// The same, if the byte is in a text or in something printed, where no smaller fault goes.
    pub(crate) fn function_of_output(&self, byte: usize) -> Option<Function> {
        let is_in_output = self.around(byte).iter().any(|node| is_output(*node, self.text));
        self.function_of_code(byte).filter(|_| is_in_output)
    }

    fn text(&self, node: Node) -> &'s str {
        text_of(node, self.text)
    }

    fn faults_at<'t>(&self, node: Node<'t>) -> impl Iterator<Item = (Kind, Node<'t>, String)> {
        let found = [
            self.operator(node),
            self.condition(node),
            self.statement(node),
            self.arm(node),
            self.result(node),
            self.constant(node),
        ];
        found.into_iter().flatten()
    }

    fn operator<'t>(&self, node: Node<'t>) -> Found<'t> {
        let operator = OPERATIONS.contains(&node.kind()).then(|| node.child(1))??;
        let (kind, _, opposite, neighbour) =
            OPERATORS.iter().find(|(_, text, ..)| *text == operator.kind())?;
        let operands = children(node);
        if *kind == Kind::Arithmetic
            && operands.iter().any(|operand| operand.kind().contains("string"))
        {
            return None;
        }
        let neighbour = neighbour.filter(|_| !self.picks_an_operand(node, &operands));
        Some((*kind, operator, neighbour.unwrap_or(opposite).into()))
    }

    /// In `if x > most { x = most }` both sides are equal at the boundary, so no test can tell.
    fn picks_an_operand(&self, comparison: Node, operands: &[Node]) -> bool {
        let mut above = std::iter::successors(comparison.parent(), Node::parent).take(3);
        let Some(choice) = above.find(|node| CHOICES.contains(&node.kind())) else { return false };
        // In `n > 2 ? n - 2 : 0` the difference is 0 at the boundary.
        let (whole, sides) = (
            crate::hunks::bare(self.text(choice)),
            operands.iter().map(|operand| crate::hunks::bare(self.text(*operand))),
        );
        if let [left, right] = &sides.collect::<Vec<_>>()[..]
            && [format!("{left}-{right}"), format!("{right}-{left}")]
                .iter()
                .any(|difference| whole.contains(difference))
        {
            return true;
        }
        let branch = ["consequence", "body"]
            .iter()
            .find_map(|field| choice.child_by_field_name(field))
            .or(choice.named_child(0));
        let values = branch.map_or("", |branch| self.text(branch)).split(['\n', ';', '{', '}']);
        let mut values = values
            .filter_map(|step| step.rsplit('=').next())
            .map(|value| value.trim().trim_start_matches("return ").trim_start_matches('-'));
        values.any(|value| operands.iter().any(|operand| self.text(*operand) == value))
    }

    fn condition<'t>(&self, node: Node<'t>) -> Found<'t> {
        let is_bracket = |node: &Node| node.kind() == "parenthesized_expression";
        let holder =
            || std::iter::successors(node.parent(), Node::parent).find(|up| !is_bracket(up));
        let condition = if CHOICES.contains(&node.kind()) {
            node.child_by_field_name("condition")?
        } else {
            // In `is_up = height > 0.5` a moved boundary would be the only fault, and may not show.
            let is_comparison = self.operator(node)?.0 == Kind::Comparison;
            (is_comparison && !CHOICES.contains(&holder()?.kind())).then_some(node)?
        };
        let text = self.text(condition);
        let inside = |node: &Node<'t>| node.named_child(0).filter(|_| is_bracket(node));
        let core = std::iter::successors(Some(condition), inside).last()?;
        // Turning its comparison into the opposite one is the same fault.
        let is_flipped = self.operator(core).is_some_and(|(kind, operator, other)| {
            let mut pairs = OPERATORS.iter().map(|(_, text, opposite, _)| (*text, *opposite));
            kind == Kind::Comparison && pairs.any(|pair| pair == (operator.kind(), other.as_str()))
        });
        let negated = match self.language {
            _ if is_flipped => return None,
            Language::Rust if text.contains("let ") => return None,
            Language::Python => format!("not ({text})"),
            _ if text.starts_with('(') => format!("(!({text}))"),
            _ => format!("!({text})"),
        };
        Some((Kind::Condition, condition, negated))
    }

    /// Picks a statement that has an effect and declares nothing that later code needs.
    fn statement<'t>(&self, node: Node<'t>) -> Found<'t> {
        let is_ruby_step =
            || node.parent().is_some_and(|body| matches!(body.kind(), "body_statement" | "then"));
        let action = match node.kind() {
            "expression_statement"
                if self.language != Language::Rust || self.text(node).ends_with(';') =>
            {
                node.named_child(0)?
            }
            "assignment_statement" | "inc_statement" | "raise_statement" | "throw_statement" => {
                node
            }
            "call" | "assignment" if self.language == Language::Ruby && is_ruby_step() => node,
            _ => return None,
        };
        let target = action.child_by_field_name("left").map(|left| (left.kind(), self.text(left)));
        let acts = match (action.kind(), target) {
            ("assignment", Some((kind, _))) => matches!(
                kind,
                "attribute" | "subscript" | "instance_variable" | "element_reference"
            ),
            (_, Some((_, name))) => !name.contains("exports"),
            (kind, None) => {
                CALLS.contains(&kind)
                    || kind.ends_with("_statement") && action == node
                    || matches!(
                        kind,
                        "await" | "await_expression" | "try_expression" | "update_expression"
                    )
            }
        };
        let nothing = match self.language {
            Language::Python => "pass",
            Language::Ruby => "nil",
            Language::Go | Language::Rust => "",
            _ => ";",
        };
        acts.then(|| (Kind::Statement, node, nothing.into()))
    }

    /// Picks the call in an arm of a Rust `match` whose value is not used.
    fn arm<'t>(&self, node: Node<'t>) -> Found<'t> {
        let call = (node.kind() == "match_arm").then(|| node.child_by_field_name("value"))??;
        let step = std::iter::successors(Some(node), Node::parent).nth(3)?;
        let is_unused =
            step.kind() == "expression_statement" && step.next_named_sibling().is_some();
        (is_unused && CALLS.contains(&call.kind()) && !is_inert(call, self.language, self.text))
            .then(|| (Kind::Statement, call, "()".into()))
    }

    fn result<'t>(&self, node: Node<'t>) -> Found<'t> {
        let value = match node.kind() {
            "return_statement" | "return_expression" | "return" => node.named_child(0)?,
            "arrow_function" | "lambda" => {
                node.child_by_field_name("body").filter(|body| !body.kind().contains("block"))?
            }
            "function_item" if node.child_by_field_name("return_type").is_some() => {
                *statements(node.child_by_field_name("body")?).last()?
            }
            "method" => *statements(node.child_by_field_name("body")?).last()?,
            _ => return None,
        };
        let value = if value.kind() == "expression_list" && self.language == Language::Go {
            value.named_child(0)?
        } else {
            value
        };
        let text = self.text(value);
        // A literal is a constant, and an empty value would stay as it is.
        let is_plain = PLAIN_VALUES.contains(&text)
            || NUMBERS.contains(&value.kind())
            || text.ends_with(';')
            || text.ends_with("::new()")
            || text.ends_with("default()");
        let other = match self.language {
            _ if is_plain || value.kind() == "comment" => return None,
            _ if value.kind().contains("string")
                && text.starts_with('"')
                && !text.starts_with("\"\"") =>
            {
                "\"\""
            }
            Language::Python => "None",
            Language::JavaScript => "undefined",
            Language::Tsx | Language::TypeScript => "(undefined as any)",
            Language::Ruby => "nil",
            Language::Rust if text.starts_with("Ok(") || text.starts_with("Err(") => {
                "Ok(Default::default())"
            }
            Language::Rust => "Default::default()",
            Language::C | Language::Cpp | Language::Go | Language::Java => return None,
        };
        Some((Kind::Result, value, other.into()))
    }

    fn constant<'t>(&self, node: Node<'t>) -> Found<'t> {
        // Another number there would move the same unseen boundary.
        let comparison = node.parent().filter(|parent| parent.child(1).is_some_and(has_boundary));
        if comparison.is_some_and(|parent| self.picks_an_operand(parent, &children(parent))) {
            return None;
        }
        let text = self.text(node);
        let other = match (node.kind(), text) {
            ("true", "True") => "False".into(),
            ("false", "False") => "True".into(),
            ("true", _) => "false".into(),
            ("false", _) => "true".into(),
            (kind, _) if NUMBERS.contains(&kind) && node.is_named() => match text.parse::<u32>() {
                Ok(whole) => (u64::from(whole) + 1).to_string(),
                Err(_) => {
                    format!("{:?}", text.parse::<f64>().ok().filter(|number| *number < 1e9)? + 1.0)
                }
            },
            _ => return None,
        };
        Some((Kind::Constant, node, other))
    }
}

fn has_boundary(operator: Node) -> bool {
    OPERATORS.iter().any(|(_, text, _, neighbour)| *text == operator.kind() && neighbour.is_some())
}
