//! What each kind of proposal does to the tasks.

use loopdex_backlog::{Backlog, EditError, Proposal, Task};

use crate::{LENIENT, parse, strings};

const BEFORE: &str = "
- {id: a, title: A, status: done}
- {id: b, title: B, files: src, protect: src/x, verify: all, depends: a, priority: 2,
   status: blocked, blocked: {reason: r, hash: h}}
- {id: c, title: C, depends: [a, b], supersedes: b}
";

fn tasks(text: &str) -> Vec<Task> {
    parse(text).tasks().to_vec()
}

fn applied(id: &str, proposal: &Proposal) -> Backlog {
    let mut backlog = parse(BEFORE);
    backlog.apply(id, proposal).unwrap();
    assert_eq!(backlog.lint(&LENIENT), []);
    parse(backlog.text())
}

#[test]
fn a_scope_grows_and_never_shrinks() {
    let proposal = Proposal::ScopeExpand { files: strings(&["./src/", "docs\\a.md"]) };
    let expected = "- {id: b, title: B, files: [src, docs/a.md], protect: src/x, verify: all, depends: a, priority: 2}";
    assert_eq!(applied("b", &proposal).tasks()[1..2], tasks(expected));
    assert_eq!(applied("c", &proposal).text(), BEFORE);
}

#[test]
fn parts_replace_the_whole_and_keep_its_limits() {
    let parts = tasks(
        "- {id: a, title: P, verify: p, status: done}
- {title: Q, files: q, depends: [a, b]}
- {id: r, title: R, verify: r}",
    );
    let expected = "
- {id: b.1, title: P, files: src, protect: src/x, verify: p, depends: a, priority: 2}
- {id: b.2, title: Q, files: q, protect: src/x, depends: [b.1, a], priority: 2}
- {id: r, title: R, files: src, protect: src/x, verify: [r, all], depends: [a, b.1, b.2], priority: 2}
- {id: c, title: C, depends: [a, b.1, b.2, r], supersedes: [b.1, b.2, r]}";
    assert_eq!(applied("b", &Proposal::SplitTask { tasks: parts }).tasks()[1..], tasks(expected));
}

#[test]
fn a_split_sheds_neither_the_kind_nor_the_criteria() {
    let mut backlog = parse("- {id: a, title: A, kind: refactor, criteria: [Short]}");
    let parts = tasks("- {id: p, title: P}\n- {id: q, title: Q, criteria: [Plain]}");
    backlog.apply("a", &Proposal::SplitTask { tasks: parts }).unwrap();
    let expected = "
- {id: p, title: P, kind: refactor}
- {id: q, title: Q, kind: refactor, criteria: [Plain, Short]}";
    assert_eq!(backlog.tasks(), tasks(expected));
}

#[test]
fn prerequisites_go_first() {
    let first = tasks("- {id: c, title: New, depends: b}\n- {id: a}");
    let expected = "
- {id: b.1, title: New, priority: 2}
- {id: b, title: B, files: src, protect: src/x, verify: all, depends: [a, b.1], priority: 2}
- {id: c, title: C, depends: [a, b], supersedes: b}";
    let backlog = applied("b", &Proposal::DependencyInsert { tasks: first });
    assert_eq!(backlog.tasks()[1..], tasks(expected));
}

#[test]
fn a_split_into_nothing_does_not_drop_the_task() {
    let nothing = Proposal::SplitTask { tasks: Vec::new() };
    assert_eq!(parse(BEFORE).apply("b", &nothing), Err(EditError::EmptyProposal));
}
