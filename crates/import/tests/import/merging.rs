//! Adding imported tasks to a backlog.

use loopdex_backlog::{Backlog, Task};
use loopdex_import::{Imported, merge};

use crate::{assert_noted, from_text, outline};

fn backlog_of(text: &str) -> Backlog {
    let mut backlog = Backlog::empty("backlog.yaml");
    merge(&mut backlog, from_text(text)).unwrap();
    backlog
}

#[test]
fn a_clashing_id_is_renamed_and_rewired_once() {
    let own = "tasks:\n  - {id: 1, title: Mine} # stays\n";
    let mut backlog = Backlog::parse("backlog.yaml", own.as_bytes()).unwrap();
    let imported = from_text("- [ ] 1. a\n- [ ] 2. b (depends on 1)\n");
    let merged = merge(&mut backlog, imported.clone()).unwrap();
    assert_eq!(outline(backlog.tasks()), "1 pending; 1-2 draft; 2 draft <1-2");
    assert_noted(&merged.notes, &["1-2: renamed"]);
    assert!(backlog.text().starts_with(own));
    assert_eq!(merge(&mut backlog, imported).unwrap().already, 2);
}

#[test]
fn a_task_is_known_again_after_edits_on_either_side() {
    let mut backlog = backlog_of("- [ ] a\n- [ ] b\n- [ ] b\n");
    let edited = Task { title: "Better".to_owned(), ..backlog.tasks()[0].clone() };
    backlog.update("1", &edited).unwrap();
    let merged = merge(&mut backlog, from_text("- [ ] new\n- [x] a\n- [ ] b\n- [ ] B\n")).unwrap();
    assert_eq!((merged.added, merged.already), (vec!["1-2".to_owned()], 3));
    assert_noted(&merged.notes, &["is done in the source, but 1 in the backlog was left draft"]);
}

#[test]
fn one_title_in_two_plans_is_two_tasks() {
    let mut backlog = backlog_of("# Loans\n### Task 1: Add tests\n");
    let merged = merge(&mut backlog, from_text("# Cards\n### Task 1: Add tests\n")).unwrap();
    assert_eq!(merged.added, ["1-2"]);
}

#[test]
fn generated_tasks_are_matched_by_title_and_may_depend_on_the_backlog() {
    let tasks = |yaml: &str| Backlog::parse("", yaml.as_bytes()).unwrap();
    let mut backlog = tasks("tasks:\n- {id: 1, title: a}\n- {id: 2, title: b}\n");
    let drafted = tasks(
        "tasks:\n- {id: 7, title: A, description: x}\n- {id: 8, title: c, depends: [7, 2]}\n",
    );
    merge(&mut backlog, Imported { tasks: drafted.tasks().to_vec(), ..Imported::default() })
        .unwrap();
    assert_eq!(outline(backlog.tasks()), "1 pending; 2 pending; 8 pending <1 <2");
}
