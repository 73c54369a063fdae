//! Damaged samples and random graphs. `PROPTEST_CASES` sets how many.

use std::fs;

use loopdex_backlog::{Backlog, Status};
use loopdex_import::{Imported, Input, Options, convert_bash_backlog, merge, read};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::{LENIENT, SAMPLES, fixture, folder, from_text};

const PIECES: &[&str] = &[
    "\n",
    "\n\n",
    "  ",
    "\t",
    "\"",
    "'",
    ",",
    ":",
    ": ",
    "{",
    "}",
    "[",
    "]",
    "`",
    "**",
    "#",
    "\\",
    "\n```\n",
    "<!--",
    "-->",
    "\n---\n",
    "\n- [ ] ",
    "\n  - [x] ",
    "\n- [!] Task 1.2: ",
    "\n## ",
    "\n### Task 1: ",
    " verify: ",
    " depends on ",
    "T001",
    "T001-T003",
    "null",
    "none",
    "1.10",
    "é",
    "İ",
    "日本",
    "\u{a0}",
    "\u{85}",
    "\u{2028}",
    "\u{202e}",
    "\u{feff}",
    "\x1b[2J",
    "\\u0000",
    "\\ud83d",
    "\\n",
    "\\r",
    "\\u001b",
];

fn damaged(names: &'static [&'static str]) -> impl Strategy<Value = String> {
    let edit = (any::<Index>(), 0..4u8, 0..12usize, select(PIECES));
    (select(names), vec(edit, 1..6)).prop_map(|(name, edits)| {
        let mut text = fs::read_to_string(fixture(name)).unwrap();
        for (at, kind, length, piece) in edits {
            let start = text.floor_char_boundary(at.index(text.len() + 1));
            let line = text[..start].rfind('\n').map_or(0, |at| at + 1)
                ..text[start..].find('\n').map_or(text.len(), |at| start + at + 1);
            match kind {
                0 => text.insert_str(start, piece),
                1 => text.replace_range(start..text.floor_char_boundary(start + length), piece),
                2 => text.replace_range(line, ""),
                _ => text.insert_str(line.start, &text.clone()[line]),
            }
        }
        text
    })
}

/// What every import promises, whatever it was given.
fn check(imported: Imported) {
    for task in &imported.tasks {
        let is_inert =
            matches!(task.status, Status::Done | Status::Skipped) && task.verify.is_empty();
        assert!(task.status == Status::Draft || is_inert, "{task:?}");
    }
    assert!(imported.notes.iter().all(|note| !note.contains(char::is_control)));
    let mut backlog = Backlog::empty("backlog.yaml");
    merge(&mut backlog, imported.clone()).unwrap();
    let mut backlog = Backlog::parse("backlog.yaml", &backlog.bytes()).unwrap();
    assert_eq!(backlog.tasks(), imported.tasks);
    // A bad path is the source's own fault, and lint is the place to say so.
    let mut faults = backlog.lint(&LENIENT);
    faults.retain(|fault| !fault.message.contains("path") && !fault.message.contains("excludes"));
    assert_eq!(faults, []);
    assert_eq!(merge(&mut backlog, imported).unwrap().added, [""; 0]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_file_is_refused_or_gives_a_sound_backlog(text in damaged(&SAMPLES)) {
        match read(Input::Stdin(text.as_bytes()), &Options::default()) {
            Ok(imported) => check(imported),
            Err(error) => prop_assert!(error.to_string().contains("stdin")),
        }
    }

    #[test]
    fn a_damaged_bash_backlog_keeps_its_blocks(text in damaged(&["bash/backlog.md"])) {
        let (backlog, _) = convert_bash_backlog(folder(&[("backlog.md", &text)]).path()).unwrap();
        for task in Backlog::parse("backlog.yaml", &backlog.bytes()).unwrap().tasks() {
            prop_assert_eq!(task.effective_status(), task.status);
        }
    }

    #[test]
    fn no_task_of_any_graph_is_lost(
        tasks in vec(("[0-4aA -]{0,2}|\\PC{0,3}", "(?s).{0,8}", vec("[0-5aA]", 0..4), any::<bool>()), 1..10),
    ) {
        let stories = tasks.iter().map(|(id, title, depends, passes)| {
            serde_json::json!({"id": id, "title": title, "dependsOn": depends, "passes": passes})
        });
        let imported = from_text(&serde_json::json!({"userStories": Vec::from_iter(stories)}).to_string());
        let done: Vec<_> = imported.tasks.iter().map(|task| task.status == Status::Done).collect();
        prop_assert_eq!(done, Vec::from_iter(tasks.iter().map(|task| task.3)));
        check(imported);
    }
}
