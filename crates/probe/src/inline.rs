//! Tests that live inside source files: Rust's test items, and the doctests of Rust and Python.

use std::ops::Range;

use tree_sitter::Node;

use crate::hunks::bare;
use crate::language::{Language, children, text_of, walk};

/// The tests in a file, and where others could go.
#[derive(Default)]
struct Outline {
    /// Test items with their attributes, each after the inline modules that it lies in.
    items: Vec<(Vec<String>, Range<usize>)>,
    /// Where the body of each inline module closes.
    ends: Vec<(Vec<String>, usize)>,
    /// The documentation of each named item that has any.
    documentation: Vec<(String, Range<usize>)>,
    /// Declarations such as `mod price;`, by name.
    modules: Vec<(String, Range<usize>)>,
}

/// The text of the tests in a source file.
pub fn inline_tests(path: &str, text: &str) -> String {
    outline(path, text).tests(text).join("\n")
}

/// `code` with the inline tests of `tests`, another version of the file. `None` if they have the same.
pub fn with_tests_of(path: &str, code: &str, tests: &str) -> Option<String> {
    let (ours, theirs) = (outline(path, code), outline(path, tests));
    if ours.tests(code) == theirs.tests(tests) {
        return None;
    }
    let mut edits: Vec<_> =
        ours.items.iter().map(|(_, item)| (item.clone(), String::new())).collect();
    let mut added = String::new();
    for (modules, item) in &theirs.items {
        let text = format!("\n{}\n", &tests[item.clone()]);
        match ours.ends.iter().find(|(own, _)| own == modules) {
            Some((_, end)) => edits.push((*end..*end, text)),
            None => {
                added += &modules
                    .iter()
                    .rfold(text, |inner, name| format!("\nmod {name} {{{inner}}}\n"));
            }
        }
    }
    for (number, (name, place)) in theirs.documentation.iter().enumerate() {
        let text = &tests[place.clone()];
        match ours.documentation.iter().find(|(own, _)| own == name) {
            _ if examples(text).is_none() => {}
            Some((_, own)) => edits.push((own.clone(), text.into())),
            // The item may not be there, so its examples get one of their own.
            None if path.ends_with(".py") => {
                added += &format!("\n\ndef examples_{number}():\n    {text}\n");
            }
            None => {
                added += &format!(
                    "\n{}\n#[cfg(doctest)]\npub struct Examples{number};\n",
                    text.trim_end().replace("//!", "///")
                );
            }
        }
    }
    edits.sort_by_key(|(place, _)| place.start);
    edits.dedup_by(|(place, _), (earlier, _)| place == earlier && place.start < place.end);
    let mut mixed = code.to_owned();
    for (place, text) in edits.into_iter().rev() {
        mixed.replace_range(place, &text);
    }
    Some(mixed + &added)
}

/// Whether two versions of a source file have other inline tests, and are the same but for those.
pub fn differ_only_in_tests(path: &str, old: &str, new: &str) -> bool {
    let code = |text: &str| bare(&with_tests_of(path, text, "").unwrap_or_else(|| text.into()));
    with_tests_of(path, old, new).is_some() && code(old) == code(new)
}

/// `code` with the modules that `other` declares too, without which their tests would not be built.
pub fn with_modules_of(path: &str, code: &str, other: &str) -> String {
    let ours = outline(path, code).modules;
    let mut theirs = outline(path, other).modules;
    theirs.retain(|(name, _)| ours.iter().all(|(own, _)| own != name));
    theirs
        .into_iter()
        .fold(code.to_owned(), |text, (_, place)| format!("{text}\n{}\n", &other[place]))
}

impl Outline {
    fn tests<'s>(&self, text: &'s str) -> Vec<&'s str> {
        let documentation = self.documentation.iter().map(|(_, place)| &text[place.clone()]);
        let items = self.items.iter().map(|(_, item)| &text[item.clone()]);
        items.chain(documentation.filter_map(examples)).collect()
    }
}

/// From the first doctest to the end of the last. An edit to the prose around them changes no test.
fn examples(documentation: &str) -> Option<&str> {
    if documentation.trim_start().starts_with("//") {
        let is_closed = documentation.matches("```").count().is_multiple_of(2);
        let end = documentation.rfind("```").filter(|_| is_closed).unwrap_or(documentation.len());
        return Some(&documentation[documentation.find("```")?..end]);
    }
    let (first, last) = (documentation.find(">>> ")?, documentation.rfind(">>>")?);
    // A directive such as `.. doctest-skip::` comes before the example that it governs.
    let start = documentation[..first].find("doctest").unwrap_or(first);
    let lines = documentation[last..].split_inclusive('\n');
    let rest: usize = lines.take_while(|line| !line.trim().is_empty()).map(str::len).sum();
    Some(documentation[start..last + rest].trim_end())
}

fn outline(path: &str, text: &str) -> Outline {
    let mut outline = Outline::default();
    let language =
        Language::of(path).filter(|language| matches!(language, Language::Python | Language::Rust));
    let Some(tree) = language.and_then(|language| language.parse(text)) else { return outline };
    let root = tree.root_node();
    outline.documentation.extend(opening(root, text).map(|place| (String::new(), place)));
    let mut open: Vec<(usize, &str)> = Vec::new();
    walk(root, |node| {
        open.retain(|(end, _)| *end > node.start_byte());
        if !is_rust_item(node) && !node.kind().ends_with("_definition") {
            return node == root || matches!(node.kind(), "block" | "declaration_list");
        }
        let is_top = open.is_empty();
        let name = node.child_by_field_name("name").or(node.child_by_field_name("type"));
        let name = name.map_or("", |name| text_of(name, text));
        let whole = preamble(node).last().unwrap_or(node).start_byte()..node.end_byte();
        let modules = || open.iter().map(|(_, name)| (*name).to_owned()).collect::<Vec<_>>();
        let above = std::iter::successors(node.parent(), Node::parent).skip(1);
        let is_in_modules = above.step_by(2).all(|item| item.kind() == "mod_item");
        if is_rust_test(node, text) {
            outline.items.extend(is_in_modules.then(|| (modules(), whole)));
            return false;
        }
        if let Some(body) = node.child_by_field_name("body").filter(|_| node.kind() == "mod_item")
            && text_of(body, text).ends_with('}')
        {
            outline.ends.push(([modules(), vec![name.into()]].concat(), body.end_byte() - 1));
        }
        if is_top && node.kind() == "mod_item" && node.child_by_field_name("body").is_none() {
            outline.modules.push((name.into(), whole));
        }
        open.push((node.end_byte(), name));
        let path: Vec<_> = open.iter().map(|(_, name)| *name).collect();
        outline
            .documentation
            .extend(documentation(node, text).map(|place| (path.join("."), place)));
        true
    });
    outline
}

/// The attributes and comments above an item, nearest first.
fn preamble(item: Node) -> impl Iterator<Item = Node> {
    let above = std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling);
    above.take_while(|node| {
        node.kind() == "attribute_item" || node.child_by_field_name("outer").is_some()
    })
}

pub(crate) fn is_rust_test(item: Node, text: &str) -> bool {
    let marks_test = |attribute: Node| {
        let words = text_of(attribute, text).trim_start_matches("#[");
        let name = words.split(['(', ']']).next().unwrap_or_default();
        attribute.kind() == "attribute_item"
            && (name.ends_with("test")
                || words.starts_with("cfg(test)")
                || words.starts_with("cfg(all(test"))
    };
    is_rust_item(item) && preamble(item).any(marks_test)
}

fn is_rust_item(node: Node) -> bool {
    let kind = node.kind();
    kind.ends_with("_item") && kind != "attribute_item" || kind == "use_declaration"
}

fn documentation(item: Node, text: &str) -> Option<Range<usize>> {
    if item.kind().ends_with("_definition") {
        return opening(item.child_by_field_name("body")?, text);
    }
    let comments: Vec<_> = preamble(item).filter(|node| node.kind() == "line_comment").collect();
    Some(comments.last()?.start_byte()..comments.first()?.end_byte())
}

/// The docstring, or the `//!` lines, that a body starts with.
fn opening(body: Node, text: &str) -> Option<Range<usize>> {
    let steps = children(body);
    let inner: Vec<_> =
        steps.iter().take_while(|step| text_of(**step, text).starts_with("//!")).collect();
    if let (Some(first), Some(last)) = (inner.first(), inner.last()) {
        return Some(first.start_byte()..last.end_byte());
    }
    let first = steps.iter().find(|step| step.kind() != "comment")?;
    (first.kind() == "expression_statement" && first.named_child(0)?.kind() == "string")
        .then(|| first.byte_range())
}
