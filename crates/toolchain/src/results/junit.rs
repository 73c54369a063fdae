//! Reads a JUnit report.

use super::Status;

/// The class, the name and the ending of each test. A report that is not XML has none.
pub(super) fn cases(report: &str) -> Vec<(String, String, Status)> {
    let Ok(document) = roxmltree::Document::parse(report) else { return Vec::new() };
    let case = |node: roxmltree::Node| {
        let endings = node.children().filter_map(|child| match child.tag_name().name() {
            "failure" | "error" => Some(Status::Failed),
            "skipped" => Some(Status::Skipped),
            _ => None,
        });
        let [class, name] =
            ["classname", "name"].map(|key| node.attribute(key).unwrap_or_default());
        (class.to_owned(), name.to_owned(), endings.max().unwrap_or(Status::Passed))
    };
    document.descendants().filter(|node| node.has_tag_name("testcase")).map(case).collect()
}
