use std::io::Write;

use super::*;
use crate::testing::{attempt, failed};

fn project() -> (tempfile::TempDir, Layout) {
    let folder = tempfile::tempdir().unwrap();
    let layout = Layout::new(folder.path(), Some(folder.path().join("vault")));
    (folder, layout)
}

fn open(layout: &Layout) -> Journal {
    let secrets = Secrets::from_env([("MY_TOKEN".into(), "q7Zk2mXv9Lp4Rt8w".into())]);
    Journal::open(layout, Lock::take(layout).unwrap(), secrets).unwrap()
}

fn fail_once(journal: &mut Journal, number: u64) {
    for event in attempt(number, "a", "h", failed()) {
        journal.append(event).unwrap();
    }
}

fn append_raw(path: &Path, text: &str) {
    fs::File::options().append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

#[test]
fn a_deleted_folder_comes_back_with_its_journal_progress_and_evidence() {
    let (_folder, layout) = project();
    let mut journal = open(&layout);
    fail_once(&mut journal, 1);
    assert_eq!(journal.undo_tampering().unwrap(), [""; 0]);
    let read = |name| fs::read_to_string(layout.folder().join(name)).unwrap();
    let names = ["events.jsonl", "progress.txt", "evidence/loop-1/summary.md", ".gitignore"];
    let before = names.map(read);

    fs::remove_dir_all(layout.folder()).unwrap();
    assert!(journal.undo_tampering().unwrap().contains(&".loop-agent/events.jsonl".into()));
    assert_eq!(names.map(read), before);
    assert_eq!(journal.undo_tampering().unwrap(), [""; 0]);
}

#[test]
fn a_forged_line_is_dropped_and_reported_even_if_a_write_comes_first() {
    let (_folder, layout) = project();
    let mut journal = open(&layout);
    append_raw(&layout.events(), "forged\n");
    journal.append(Event::Paused).unwrap();
    fs::write(layout.folder().join("planted"), "").unwrap();
    assert_eq!(
        journal.undo_tampering().unwrap(),
        [".loop-agent/events.jsonl", ".loop-agent/planted"]
    );
    assert!(!fs::read_to_string(layout.events()).unwrap().contains("forged"));
}

#[test]
fn foreign_and_torn_lines_are_kept_and_passed_over() {
    let (_folder, layout) = project();
    layout.create().unwrap();
    let old = "{\"event\":\"loop_start\"}\n{\"version\":1,\"time\":\"2026-";
    fs::write(layout.events(), old).unwrap();
    fail_once(&mut open(&layout), 1);
    assert!(fs::read_to_string(layout.events()).unwrap().starts_with(old));
    assert_eq!(History::read(&layout).unwrap().failures("a", "h").len(), 1);
}

#[test]
fn a_later_format_is_refused_but_a_later_event_is_not() {
    let (_folder, layout) = project();
    drop(open(&layout));
    let line =
        |version| format!(r#"{{"version":{version},"time":"2030-01-01T00:00:00Z","event":"new"}}"#);
    append_raw(&layout.events(), &(line(1) + "\n"));
    assert!(History::read(&layout).is_ok());
    append_raw(&layout.events(), &(line(2) + "\n"));
    assert!(matches!(History::read(&layout), Err(Error::Newer { found: 2, .. })));
}

#[test]
fn secrets_and_escapes_are_never_stored() {
    let (_folder, layout) = project();
    let mut journal = open(&layout);
    let text = "\u{1b}[2Jsaw q7Zk2mXv9Lp4Rt8w";
    let stored = journal.append(Event::Noted { attempt: None, text: text.into() }).unwrap();
    assert_eq!(stored.event, Event::Noted { attempt: None, text: "saw [REDACTED]".into() });
    journal.write_evidence(1, "reply.md", text).unwrap();
    assert!(!layout.evidence(1).read("reply.md").unwrap().contains("q7Zk"));
    assert!(!fs::read_to_string(layout.events()).unwrap().contains("q7Zk"));
}
