//! Replays the recorded output of the real CLIs against a table of what each must amount to.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use loopdex_process::{Ending, Flow};

use super::Turn;
use crate::testing::{conditions, new_turn};
use crate::{Class, Cli, Usage};

/// A little after the recordings were made.
const NOW: &str = "2026-12-25T06:00:00Z[UTC]";

fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/recordings")
}

struct Replay {
    outcome: String,
    turn: Turn,
    activity: Vec<String>,
}

fn replay(name: &str, mut ending: Ending) -> Replay {
    let read = |stream| fs::read_to_string(folder().join(format!("{name}.{stream}")));
    let (stdout, stderr) = (read("stdout"), read("stderr"));
    assert!(stdout.is_ok() || stderr.is_ok(), "{name} has no recording");
    let cli = Cli::from_name(name.split_once('/').unwrap().0).unwrap();
    let (mut turn, mut reader) = new_turn(cli, &conditions());
    let mut activity = Vec::new();
    for line in stdout.unwrap_or_default().lines() {
        if turn.read(reader.as_mut(), line) == Flow::Abort {
            ending = Ending::Aborted;
            break;
        }
        activity.extend(turn.activity.take());
    }
    let result = turn.conclude(reader.as_mut(), ending, &stderr.unwrap_or_default());
    let outcome = match result.map_err(|trouble| trouble.class(&NOW.parse().unwrap())) {
        Ok(reply) => format!("reply {reply:?}"),
        Err(Class::Limit { reset: Some(at) }) => format!("limit until {at}"),
        Err(class) => class.name().into(),
    };
    Replay { outcome, turn, activity }
}

fn table() -> Vec<(String, Ending, String)> {
    let text = fs::read_to_string(folder().join("expected.tsv")).unwrap();
    let row = |line: &str| {
        let [name, ending, outcome] = line.split('\t').collect::<Vec<_>>().try_into().unwrap();
        let ending = match ending.split_once(' ') {
            Some(("exit", code)) => Ending::Exited(code.parse().unwrap()),
            Some(("signal", number)) => Ending::Signalled(number.parse().unwrap()),
            _ if ending == "timeout" => Ending::TimedOut,
            _ => panic!("{name} has the unknown ending {ending}"),
        };
        (name.to_owned(), ending, outcome.to_owned())
    };
    text.lines().skip(1).map(row).collect()
}

#[test]
fn every_recording_has_its_expected_outcome() {
    let wrong: Vec<_> = table()
        .into_iter()
        .map(|(name, ending, expected)| (replay(&name, ending).outcome, expected, name))
        .filter(|(found, expected, _)| found != expected)
        .collect();
    assert!(wrong.is_empty(), "found, expected, recording: {wrong:#?}");
}

#[test]
fn no_recording_is_missing_from_the_table() {
    let mut recorded = BTreeSet::new();
    for cli in Cli::ALL {
        for file in fs::read_dir(folder().join(cli.name())).unwrap() {
            let path = file.unwrap().path();
            recorded.insert(format!("{cli}/{}", path.file_stem().unwrap().display()));
        }
    }
    assert_eq!(recorded, table().into_iter().map(|(name, ..)| name).collect());
}

#[test]
fn a_tool_call_shows_as_activity_and_both_requests_are_counted() {
    let table = [
        ("codex/write", "edit /repo/hello.txt", 200, 80, None),
        ("codex/bypass_shell", "run echo hello > hello.txt", 200, 80, None),
        ("claude/write", "Write /repo/hello.txt", 280, 80, Some(0.000808)),
        ("gemini/write", "write_file hello.txt", 200, 80, None),
        ("lcode/write", "write_file hello.txt", 200, 0, None),
        ("opencode/write", "write hello.txt", 200, 0, None),
        ("copilot/write", "Creating /repo/hello.txt", 200, 0, None),
        ("qwen/write", "WriteFile: Writing to hello.txt", 200, 0, None),
    ];
    for (name, doing, input, cached, cost) in table {
        let Replay { turn, activity, .. } = replay(name, Ending::Exited(0));
        assert_eq!(activity[0], doing);
        assert_eq!(turn.usage, Some(Usage { input, cached, output: 40 }), "{name}");
        assert_eq!(turn.cost_usd, cost, "{name}");
    }
}

#[test]
fn a_stream_cut_at_any_byte_is_no_answer() {
    for cli in Cli::ALL {
        let whole = fs::read_to_string(folder().join(format!("{cli}/text.stdout"))).unwrap();
        let whole = whole.trim_end();
        // A line counts only when it is whole, so a stride reaches every state.
        for length in (0..whole.len()).rev().step_by(37).filter(|at| whole.is_char_boundary(*at)) {
            let (mut turn, mut reader) = new_turn(cli, &conditions());
            for line in whole[..length].lines() {
                turn.read(reader.as_mut(), line);
            }
            let result = turn.conclude(reader.as_mut(), Ending::Exited(0), "");
            assert!(result.is_err(), "{cli} answered after {length} bytes");
        }
    }
}
