//! Input past a limit is refused, and no edit writes such a file.

use loopdex_backlog::yaml::{MAX_ANCHORS, MAX_BYTES};
use loopdex_backlog::{Backlog, MAX_TASKS, Status};

use crate::{parse, task};

fn refusal(text: &str) -> String {
    Backlog::parse("b", text.as_bytes()).unwrap_err().0.remove(0).message
}

#[test]
fn too_many_tasks() {
    let full: String = (0..MAX_TASKS).map(|id| format!("- id: {id}\n")).collect();
    let mut backlog = parse(&full);
    let error = backlog.append(&[task("more", "One more")]).unwrap_err();
    assert!(error.to_string().contains("limit of 20000 tasks"), "{error}");
    assert_eq!(backlog.text(), full);
}

#[test]
fn too_many_bytes() {
    let task = "tasks:\n- id: a\n- #";
    let full = task.to_owned() + &"x".repeat(MAX_BYTES - task.len());
    assert!(refusal(&format!("{full}x")).contains("16 MiB"));
    let mut backlog = parse(&full);
    assert!(backlog.set_status("a", Status::Done).unwrap_err().to_string().contains("16 MiB"));
    assert!(backlog.add_to_spec(&["a.md".into()]).unwrap_err().to_string().contains("16 MiB"));
    assert_eq!(backlog.tasks()[0].status, Status::Pending);
}

#[test]
fn values_in_one_text_and_anchors_count_too() {
    let shared = format!("x-a: &a {}\ntasks:\n", "b,".repeat(2000));
    assert!(refusal(&(shared + &"- depends: *a\n".repeat(600))).contains("1000000 values"));
    assert!(refusal(&"- &a\n".repeat(MAX_ANCHORS + 2)).contains("100000 anchors"));
}

#[test]
fn deep_nesting_and_alias_bombs() {
    assert!(refusal(&"[".repeat(100_000)).contains("64 levels"));
    assert!(refusal(&"- ".repeat(100_000)).contains("64 levels"));
    let level = |n: usize| format!("- &a{} [{}]\n", n + 1, format!("*a{n}, ").repeat(9));
    assert!(
        refusal(&format!("- &a0 x\n{}", (0..30).map(level).collect::<String>())).contains("values")
    );
    let wide = format!("- &a {}\n{}", "x".repeat(100_000), "- *a\n".repeat(1000));
    assert!(refusal(&wide).contains("32 MiB"));
}
