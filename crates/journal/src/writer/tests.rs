use std::io::Write;
use std::path::Path;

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
        journal.append_record(Record::now(event)).unwrap();
    }
}

fn append_raw(path: &Path, text: &str) {
    fs::File::options().append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

#[test]
fn a_journal_that_is_deleted_or_added_to_during_a_run_is_back_at_the_next_write() {
    for is_deleted in [true, false] {
        let (_folder, layout) = project();
        let mut journal = open(&layout);
        fail_once(&mut journal, 1);
        let files =
            || ["events.jsonl", "progress.txt"].map(|name| text_of(&layout.folder().join(name)));
        let [events, progress] = files();
        if is_deleted {
            fs::remove_dir_all(layout.folder()).unwrap();
        } else {
            append_raw(&layout.events(), "forged\n");
        }
        journal.append_record(Record::now(Event::Paused)).unwrap();
        let [events_now, progress_now] = files();
        assert_eq!(events_now.strip_prefix(&events).unwrap().lines().count(), 1);
        assert_eq!(progress_now, progress);
    }
}

#[test]
fn a_foreign_line_is_kept_and_a_torn_last_line_is_dropped() {
    let (_folder, layout) = project();
    layout.create().unwrap();
    let foreign = "{\"event\":\"loop_start\"}\n";
    fs::write(layout.events(), format!("{foreign}{{\"version\":1,\"torn")).unwrap();
    let mut journal = open(&layout);
    assert_eq!(text_of(&layout.events()), foreign);
    fail_once(&mut journal, 1);
    assert!(text_of(&layout.events()).starts_with(foreign));
    assert_eq!((failures(&layout), journal.take_notes()), (1, Vec::new()));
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
fn a_reader_that_meets_a_later_format_applies_no_event_twice() {
    let (_folder, layout) = project();
    fail_once(&mut open(&layout), 1);
    append_raw(&layout.events(), "{\"version\":2,\"time\":\"2030-01-01T00:00:00Z\"}\n");
    let mut reader = crate::Reader::new(&layout);
    assert!(reader.refresh().is_err() && reader.refresh().is_err());
    assert!(reader.history().attempts_at("a").count() <= 1);
}

#[test]
fn secrets_and_escapes_are_never_stored() {
    let (_folder, layout) = project();
    let mut journal = open(&layout);
    let text = "\u{1b}[2Jsaw q7Zk2mXv9Lp4Rt8w";
    let stored = journal
        .append_record(Record::now(Event::Noted { attempt: None, text: text.into() }))
        .unwrap();
    assert_eq!(stored.event, Event::Noted { attempt: None, text: "saw [REDACTED]".into() });
    journal.write_evidence(1, "reply.md", text).unwrap();
    assert!(!layout.evidence(1).read("reply.md").unwrap().contains("q7Zk"));
    assert!(!fs::read_to_string(layout.events()).unwrap().contains("q7Zk"));
}

/// A closed journal of three attempts, with its spare's path and its text.
fn with_history(layout: &Layout) -> (PathBuf, String) {
    let mut journal = open(layout);
    (1..=3).for_each(|number| fail_once(&mut journal, number));
    (layout.vault().join("events.jsonl"), text_of(&layout.events()))
}

fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()
}

fn replace_line(path: &Path, number: usize, with: &str) {
    let text = text_of(path);
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    lines[number - 1] = with;
    fs::write(path, lines.concat()).unwrap();
}

fn failures(layout: &Layout) -> usize {
    History::read(layout).unwrap().failures("a", "h").len()
}

#[test]
fn a_damaged_line_is_mended_from_the_spare() {
    for damage in ["garbage\n", "\0\0\0\0", "one\ntwo\n", "{}\n", "", "{\"version\":1,\"ti\n"] {
        for line in [1, 4, 6] {
            let (_folder, layout) = project();
            let (spare, whole) = with_history(&layout);
            replace_line(&layout.events(), line, damage);
            let journal = open(&layout);
            assert_eq!([text_of(&layout.events()), text_of(&spare)], [&*whole; 2], "{damage:?}");
            assert_eq!(journal.history().failures("a", "h").len(), 3);
        }
    }
}

#[test]
fn a_reader_takes_a_damaged_line_from_the_spare_and_writes_nothing() {
    let (_folder, layout) = project();
    with_history(&layout);
    replace_line(&layout.events(), 4, "garbage\n");
    assert_eq!(failures(&layout), 3);
    assert!(text_of(&layout.events()).contains("garbage"));
}

#[test]
fn each_copy_mends_the_other_also_after_a_crash() {
    for has_crashed in [false, true] {
        let (_folder, layout) = project();
        let (spare, whole) = with_history(&layout);
        replace_line(&layout.events(), 2, "garbage\n");
        replace_line(&spare, 4, "garbage\n");
        if has_crashed {
            fs::write(layout.in_flight(), "").unwrap();
        }
        drop(open(&layout));
        assert_eq!([text_of(&layout.events()), text_of(&spare)], [&*whole; 2]);
    }
}

#[test]
fn a_line_that_no_copy_has_whole_is_named_until_it_is_deleted() {
    let (_folder, layout) = project();
    let (spare, _) = with_history(&layout);
    for path in [&spare, &layout.events()] {
        replace_line(path, 4, "garbage\n");
    }
    for _ in 0..2 {
        let notes = open(&layout).take_notes();
        assert!(notes.len() == 1 && notes[0].contains("line 4 of .loop-agent/events"), "{notes:?}");
    }
    replace_line(&layout.events(), 4, "");
    assert_eq!(open(&layout).take_notes(), [""; 0]);
}

#[test]
fn a_spare_that_another_journal_replaces_is_kept_and_named_once() {
    let (_folder, layout) = project();
    let (spare, whole) = with_history(&layout);
    let other = whole.replace("it broke", "it br0ke");
    fs::write(layout.events(), &other).unwrap();
    // A command that shows no notes must not use them up.
    drop(open(&layout));
    let notes = open(&layout).take_notes();
    assert!(notes.len() == 1 && notes[0].contains("vault/events.jsonl.1"), "{notes:?}");
    assert_eq!([text_of(&spare), text_of(&spare.with_added_extension("1"))], [other, whole]);
    assert_eq!(open(&layout).take_notes(), [""; 0]);
}

#[test]
fn a_line_forged_before_a_crash_does_not_come_in_through_a_damaged_spare() {
    let (_folder, layout) = project();
    let (spare, whole) = with_history(&layout);
    append_raw(&spare, "garbage\n");
    append_raw(&layout.events(), &whole.replace("it broke", "forged"));
    fs::write(layout.in_flight(), "").unwrap();
    drop(open(&layout));
    assert!(!text_of(&layout.events()).contains("forged"));
}

#[test]
fn a_spare_that_is_deleted_during_a_run_is_made_again_whole() {
    let (_folder, layout) = project();
    let (spare, whole) = with_history(&layout);
    let mut journal = open(&layout);
    fs::remove_dir_all(layout.vault()).unwrap();
    fail_once(&mut journal, 4);
    assert!(text_of(&spare).starts_with(&whole));
    assert_eq!(text_of(&spare), text_of(&layout.events()));
}
