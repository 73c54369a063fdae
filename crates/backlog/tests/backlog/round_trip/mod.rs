//! Parse, edit and parse again, on generated files. `PROPTEST_CASES` sets how many.

mod files;

use std::time::Duration;

use loopdex_backlog::yaml::Source;
use loopdex_backlog::{Backlog, BlockRecord, Proposal, Status, Task};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use self::files::{COMMENT, Writer};
use crate::{LENIENT, parse, utf16};

#[derive(Debug, Clone)]
enum Edit {
    Status(Status),
    StatusOfAll(Status),
    Block(String),
    Append(Task),
    Update(Task),
    Remove,
    Split(Vec<Task>),
    PutFirst(Task),
}

/// Text made of what YAML gives a meaning to.
fn text() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "a",
        "t0",
        "docs",
        "true",
        " ",
        "\n",
        "\n  ",
        "\r",
        "\t",
        ": ",
        " #",
        "- ",
        "'",
        "\"",
        "\\",
        ",",
        "[",
        "}",
        "*",
        "&",
        "!",
        "|",
        "%",
        "?",
        "~",
        "null",
        "1.10",
        "---",
        "é",
        "🔥",
        "\u{85}",
        "\u{a0}",
        "\u{2028}",
        "\u{feff}",
        "\u{e0041}",
        "\0",
        "/",
        ".",
    ];
    vec(select(PIECES), 0..5).prop_map(|pieces| pieces.concat())
}

fn status() -> impl Strategy<Value = Status> {
    select(&Status::ALL[..])
}

fn task() -> impl Strategy<Value = Task> {
    let list = || {
        vec(
            prop_oneof![text(), select(&["src", "docs", "true", "t1"][..]).prop_map(String::from)],
            0..4,
        )
    };
    let numbers = (option::of(any::<i64>()), option::of(0..100_000_u64), any::<bool>());
    (text(), text(), list(), list(), list(), status(), numbers).prop_map(
        |(title, notes, files, verify, depends, status, (priority, millis, plan))| {
            let timeout = millis.map(Duration::from_millis);
            Task {
                title,
                notes,
                files,
                verify,
                depends,
                status,
                priority,
                timeout,
                plan,
                ..Task::default()
            }
        },
    )
}

fn edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        status().prop_map(Edit::Status),
        status().prop_map(Edit::StatusOfAll),
        text().prop_map(Edit::Block),
        task().prop_map(Edit::Append),
        task().prop_map(Edit::Update),
        Just(Edit::Remove),
        vec(task(), 1..3).prop_map(Edit::Split),
        task().prop_map(Edit::PutFirst),
    ]
}

/// Makes the edit, and checks it against the same edit on a plain list of tasks.
fn make(backlog: &mut Backlog, at: usize, edit: Edit) {
    let before = backlog.text().to_owned();
    let mut model = backlog.tasks().to_vec();
    let id = model[at].id.clone();
    let removes = matches!(edit, Edit::Remove | Edit::Split(_));
    let result = match edit {
        Edit::Status(status) => {
            (model[at].status, model[at].blocked) = (status, None);
            backlog.set_status(&id, status)
        }
        Edit::StatusOfAll(status) => {
            model.iter_mut().for_each(|task| (task.status, task.blocked) = (status, None));
            let ids: Vec<_> = model.iter().map(|task| task.id.clone()).collect();
            backlog.set_statuses(&ids, status)
        }
        Edit::Block(reason) => {
            let record = BlockRecord { reason, hash: model[at].content_hash() };
            (model[at].status, model[at].blocked) = (Status::Blocked, Some(record.clone()));
            backlog.set_blocked(&id, &record)
        }
        Edit::Append(task) => {
            model.push(Task { id: backlog.next_id(), ..task });
            backlog.append(&model[model.len() - 1..])
        }
        Edit::Update(task) => {
            model[at] = Task { id: id.clone(), ..task };
            backlog.update(&id, &model[at])
        }
        Edit::Remove => {
            model.remove(at);
            model.iter_mut().for_each(|task| task.depends.retain(|other| *other != id));
            backlog.remove(&id)
        }
        Edit::Split(tasks) => {
            let parts = at..at + tasks.len();
            backlog.apply(&id, &Proposal::SplitTask { tasks }).map(|()| {
                model.splice(at..=at, backlog.tasks()[parts].iter().cloned());
                let pairs = model.iter_mut().zip(backlog.tasks());
                for (old, new) in pairs.filter(|(old, _)| old.depends.contains(&id)) {
                    old.depends.clone_from(&new.depends);
                }
            })
        }
        Edit::PutFirst(task) => backlog
            .apply(&id, &Proposal::DependencyInsert { tasks: vec![task] })
            .map(|()| drop(model.splice(at..=at, backlog.tasks()[at..at + 2].iter().cloned()))),
    };
    assert_eq!(result, Ok(()), "in\n{before}");
    let model: Vec<_> = model.into_iter().map(Task::normalized).collect();
    let again = Backlog::parse("b", &backlog.bytes()).unwrap();
    let after = again.text();
    assert_eq!(again.tasks(), model, "from\n{before}\nto\n{after}");
    assert_eq!(backlog.tasks(), model);
    assert_eq!(backlog.lint(&LENIENT), again.lint(&LENIENT));
    for comment in before.split(COMMENT).skip(1).flat_map(|rest| rest.split(';').next()) {
        let is_kept = after.contains(&format!("{COMMENT}{comment};"));
        assert!(removes || is_kept, "lost {comment} from\n{before}\nto\n{after}");
    }
}

fn make_all(backlog: &mut Backlog, edits: Vec<(Index, Edit)>) {
    for (index, edit) in edits {
        if !backlog.tasks().is_empty() {
            make(backlog, index.index(backlog.tasks().len()), edit);
        }
    }
}

fn dice() -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), 0..250)
}

fn edits() -> impl Strategy<Value = Vec<(Index, Edit)>> {
    vec((any::<Index>(), edit()), 1..4)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_edit_changes_what_it_says_and_nothing_else(dice in dice(), wide: bool, edits in edits()) {
        let text = Writer::new(&dice).file();
        let bytes = if wide { utf16(&text) } else { text.clone().into_bytes() };
        let mut backlog = Backlog::parse("b", &bytes).unwrap_or_else(|error| panic!("{error}\n{text}"));
        make_all(&mut backlog, edits);
        prop_assert_eq!(backlog.bytes().starts_with(&[0xff, 0xfe]), wide);
        if text.contains('\r') && !text.replace("\r\n", "").contains('\n') && backlog.tasks().len() > 1 {
            prop_assert!(!backlog.text().replace("\r\n", "").contains('\n'));
        }
    }

    #[test]
    fn json_stays_json(dice in dice(), pretty: bool, edits in edits()) {
        let value = Source::new("b", Writer::new(&dice).file()).parse().unwrap().to_json();
        let text = if pretty { format!("{value:#}") } else { value.to_string() };
        let mut backlog = Backlog::parse("b", text.as_bytes()).unwrap();
        make_all(&mut backlog, edits);
        let read = serde_json::from_str::<serde_json::Value>(backlog.text());
        prop_assert!(read.is_ok(), "{read:?} in {}", backlog.text());
    }

    #[test]
    fn a_damaged_file_is_refused_or_edited_correctly(
        dice in dice(),
        damage in vec((any::<Index>(), 0..4_usize, text()), 1..4),
        new in task(),
    ) {
        let mut text = Writer::new(&dice).file();
        for (index, length, insert) in damage {
            let at = text.floor_char_boundary(index.index(text.len() + 1));
            text.replace_range(at..text.floor_char_boundary(at + length), &insert);
        }
        let Ok(original) = Backlog::parse("backlog.yaml", text.as_bytes()) else { return Ok(()) };
        for id in original.tasks().iter().map(|task| &task.id) {
            for kind in 0..5 {
                let mut backlog = original.clone();
                let result = match kind {
                    0 => backlog.set_status(id, Status::Done),
                    1 => backlog.set_blocked(id, &BlockRecord { reason: new.notes.clone(), hash: "h".into() }),
                    2 => backlog.update(id, &Task { id: id.clone(), ..new.clone() }),
                    3 => backlog.apply(id, &Proposal::SplitTask { tasks: vec![new.clone()] }),
                    _ => backlog.remove(id),
                };
                prop_assert!(result.is_ok() || backlog.text() == original.text());
                let again = parse(backlog.text());
                prop_assert_eq!(backlog.tasks(), again.tasks(), "{} on {:?}", kind, text);
                prop_assert_eq!(backlog.lint(&LENIENT), again.lint(&LENIENT));
            }
        }
    }
}
