//! Whole reports, in every format.

mod night;

use loopdex_backlog::{Proposal, Status};
use loopdex_journal::{Event, Outcome, StopReason};
use serde_json::Value;

use self::night::{Night, eventful, failed, passed};
use crate::Report;
use crate::needs::Kind;

const PATCH: &str = "diff --git a/a.rs b/a.rs\n--- a/a.rs\n+++ b/a.rs\n@@ -1,2 +1,2 @@\n fn a() {\n\
                     -    old::<T>();\n+    new::<T>();\n";

fn kinds(report: &Report) -> Vec<Kind> {
    report.needs_you.iter().map(|need| need.kind).collect()
}

#[test]
fn an_eventful_night() {
    let report = eventful().report(false);
    insta::assert_snapshot!("markdown", report.markdown());
    insta::assert_snapshot!("text", report.text());
    insta::assert_snapshot!("junit", report.junit());
    let html = report.html(&|attempt| (attempt == 1).then(|| PATCH.to_owned()));
    insta::assert_snapshot!("html", html.split_once("</head>").unwrap().1);
}

#[test]
fn the_json_of_a_short_run() {
    let mut night = Night::default();
    night.start();
    night.task("1", "Lands", Status::Done, &[]);
    night.attempt(passed(None), "Fine.", None);
    night.task("2", "Fails", Status::Pending, &[]);
    night.attempt(failed("No change", "Done!"), "", None);
    night.end(StopReason::Iterations, "Two attempts were allowed.");
    insta::assert_snapshot!("json", night.report(false).json());
}

#[test]
fn before_during_and_after_a_killed_run() {
    let mut night = Night::default();
    assert_eq!(night.report(false).text(), "No run yet.\n");
    night.start();
    night.task("1", "A", Status::Pending, &[]);
    night.attempt(failed("no", ""), "", None);
    assert_eq!(night.report(true).headline(), "Running: 0 landed, 1 still to do.");
    assert_eq!(kinds(&night.report(false)), [Kind::Stopped, Kind::Failed]);
    night.event(Event::Marked { task: "1".into(), status: Status::Pending });
    assert_eq!(kinds(&night.report(false)), [Kind::Stopped]);
}

#[test]
fn earlier_trouble_stays_until_it_is_dealt_with() {
    let mut night = eventful();
    night.start();
    night.end(StopReason::Blocked, "");
    let report = night.report(false);
    let standing =
        [Kind::Regression, Kind::Blocked, Kind::Proposal, Kind::Held, Kind::Skipped, Kind::Drafts];
    assert_eq!(kinds(&report), standing);
    assert!(report.is_idle() && report.headline().contains("2 landed earlier"));
    night.tasks[1].status = Status::Pending;
    night.tasks[2].notes = "Trim first.".into();
    assert_eq!(kinds(&night.report(false)), standing[2..]);
}

#[test]
fn a_regression_stands_until_a_final_pass_has_ended() {
    let mut night = eventful();
    for reason in [StopReason::Stopped, StopReason::Error, StopReason::Deadline] {
        night.start();
        night.task(&format!("{reason:?}"), "Lands", Status::Done, &[]);
        night.attempt(passed(None), "", None);
        night.end(reason, "");
        assert!(kinds(&night.report(false)).contains(&Kind::Regression), "{reason:?}");
    }
    night.start();
    night.event(Event::FinalPassEnded);
    night.end(StopReason::Done, "");
    assert!(!kinds(&night.report(false)).contains(&Kind::Regression));
}

#[test]
fn a_goal_is_reported_without_a_backlog() {
    let mut night = Night::default();
    night.start();
    night.task("goal", "Fix it", Status::Pending, &[]);
    night.attempt(failed("no", ""), "", None);
    night.attempt(
        Outcome::Parked { reason: "Which?".into(), proposal: None, kept: None },
        "",
        Some("Which?"),
    );
    night.end(StopReason::Blocked, "");
    night.tasks.clear();
    let report = night.report(false);
    assert_eq!(kinds(&report), [Kind::Blocked]);
    assert!(report.text().contains("Which?\n    Next: loopdex show loop-2\n"));
}

#[test]
fn an_accepted_split_needs_no_one() {
    let mut night = Night::default();
    night.start();
    night.task("1", "Large", Status::Pending, &[]);
    let proposal = Some(Proposal::SplitTask { tasks: Vec::new() });
    night.attempt(
        Outcome::Parked { reason: "Too large".into(), proposal, kept: None },
        "",
        Some("Too large"),
    );
    night.end(StopReason::Blocked, "");
    assert_eq!(kinds(&night.report(false)), [Kind::Proposal]);
    night.tasks[0].id = "1a".into();
    assert_eq!(kinds(&night.report(false)), []);
}

#[test]
fn hostile_text_stays_text() {
    let text = "<script>\"&]]>\x1b[2J\0\u{9b}\u{202e}\u{ffff}\n# @all [a](b) |";
    let mut night = Night::default();
    night.start();
    night.task(&format!("1{text}"), text, Status::Done, &[]);
    night.attempt(passed(Some(text)), text, None);
    night.task(text, text, Status::Pending, &[]);
    night.attempt(failed(text, text), "", Some(text));
    night.task(&format!("3{text}"), text, Status::Pending, &[text]);
    night.event(Event::Noted { attempt: None, text: text.into() });
    night.end(StopReason::Error, text);
    let report = night.report(false);
    let (html, junit, json) = (report.html(&|_| Some(text.into())), report.junit(), report.json());
    for format in [&html, &junit, &json, &report.markdown(), &report.text()] {
        assert!(!format.contains(['\x1b', '\0', '\u{9b}', '\u{202e}']), "{format}");
    }
    for markup in [html, junit] {
        assert!(markup.contains("&lt;script&gt;&quot;&amp;]]&gt;"));
        assert!(!markup.contains("<script") && !markup.contains('\u{ffff}'));
    }
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["landed"][0]["title"], text);
}

#[test]
fn two_thousand_tasks_stay_readable() {
    let mut night = Night::default();
    night.start();
    for n in 0..1_000 {
        night.task(&format!("done-{n}"), "Lands", Status::Done, &[]);
        night.attempt(passed((n == 999).then_some("A flag")), "Fine.", None);
        night.task(
            &format!("stuck-{n}"),
            "Chained",
            Status::Blocked,
            &[&format!("stuck-{}", n + 1)],
        );
    }
    night.end(StopReason::Blocked, "");
    let report = night.report(false);
    assert!(report.text().lines().count() < 50);
    assert!(report.text().contains("Landed\n  done-999 "));
    assert_eq!(
        (report.needs_you[999].waiting.len(), report.needs_you[999].more_waiting),
        (20, true)
    );
    let markdown = report.markdown();
    assert!(
        markdown.lines().count() < 2_500 && markdown.contains("| stuck-999 Chained | Blocked |")
    );
    assert!(markdown.contains("| 970 other tasks | 970 |"));
}

#[test]
fn a_huge_diff_is_cut_and_says_where_the_rest_is() {
    let html =
        eventful().report(false).html(&|attempt| (attempt == 2).then(|| "é".repeat(400_000)));
    assert!(html.len() < 550_000 && html.contains("evidence/loop-2/diff.patch"));
}
