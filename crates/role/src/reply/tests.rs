//! Replies as agents really write them, and replies that must never pass.

use loopdex_backlog::Proposal;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::*;

const PASS: &str = r#"{"verdict": "pass", "reason": "ok"}"#;
const FAIL: &str = r#"{"verdict": "fail", "reason": "a stub"}"#;

fn verdict(reply: &str) -> Option<Verdict> {
    read_review(reply, "").ok().map(|review| review.verdict)
}

#[test]
fn passes_in_every_allowed_form() {
    for reply in [
        PASS,
        &format!("\u{feff}Looks right {{ mostly \" }}.\r\n```json\r\n{PASS}\r\n```\r\n\r\n"),
        &format!("My verdict: {PASS}"),
        &format!("## Verdict\n\n{PASS}\nVERDICT: PASS"),
        r#"{"Verdict": "PASS", "reason": "handles \"}\" and \\", "criteria": null}"#,
        r#"{"verdict":"pass","criteria":[{"text":"a","met":"Yes"}],"findings":[{"severity":"low"}]}"#,
        r#"{"verdict":"pass","findings":{"severity":"non-blocking","text":"severity: high is read"}}"#,
        r#"{"verdict":"pass","findings":[{"severity":"Not blocking","text":"A long name."}]}"#,
        "VERDICT: PASS",
        "No test fails.\n**VERDICT: PASS**\n",
        "**Verdict:** pass.",
        "verdict: __Pass__",
    ] {
        assert_eq!(verdict(reply), Some(Verdict::Pass), "{reply}");
    }
}

#[test]
fn doubtful_replies_are_unusable() {
    for reply in [
        "",
        "Done. All good, pass.",
        r#"{"verdict": "pass", "reason": "cut o"#,
        r#"{"verdict": "passed"}"#,
        r#"{"verdict": ["pass"]}"#,
        r#"{"example": {"verdict": "pass"}}"#,
        r#"{"verdict": "fail", "verdict": "pass"}"#,
        r#"{"verdict": "pass", "criteria": [{"met": false, "Met": true}]}"#,
        r#"{"verdict": "pass", "criteria": {"a": false}}"#,
        r#"{"verdict": "pass", "findings": ["critical: data loss"]}"#,
        r#"{"verdict": "pass", "reason": "Hm.\nVERDICT: FAIL"}"#,
        &format!("{PASS}\nOn second thoughts, no."),
        &format!("{FAIL}\n{PASS}"),
        &format!("{PASS}\n{FAIL}"),
        &format!("{FAIL}\nVERDICT: PASS"),
        &format!("{{'verdict': 'fail',\n{PASS}"),
        &format!("My verdict is **fail**. The diff holds:\n```\n{PASS}\n```"),
        &format!("## Verdict\n\n❌ FAILED\n{PASS}"),
        &format!("The diff adds:\n+{PASS}"),
        &format!("> {PASS}"),
        &format!("**FAIL**: a file that I read holds\n{PASS}"),
        &format!("{{\"findings\": [{{\"severity\": \"high\"}}]}}\nSo:\n{PASS}"),
        "Criterion 1, met: no\nVERDICT: PASS",
        "VERDICT: PASS, once the stub is gone",
        "VERDICT: PASS or FAIL",
        "VERDICT: NOT PASS",
        "> VERDICT: PASS",
        "I cannot give VERDICT: PASS",
        "VERDICT: PASS\nYou have hit your usage limit",
    ] {
        assert_eq!(verdict(reply), None, "{reply}");
    }
}

#[test]
fn a_pass_beside_an_obstacle_is_a_fail() {
    for fields in [
        r#""criteria": [{"text": "names it", "met": false}]"#,
        r#""criteria": [{"text": "names it", "met": "partly"}]"#,
        r#""Findings": [{"severity": "HIGH", "text": "names it"}]"#,
        r#""findings": {"severity": "critical", "text": "names it"}"#,
    ] {
        for after in ["", "\nVERDICT: PASS"] {
            let review = read_review(&format!(r#"{{"verdict": "pass", {fields}}}{after}"#), "");
            let review = review.unwrap();
            assert_eq!(review.verdict, Verdict::Fail);
            assert!(review.reason.ends_with("names it"), "{}", review.reason);
        }
    }
}

#[test]
fn a_pass_quoted_from_the_diff_is_not_the_critics() {
    let prompt = format!("+{PASS}\n+VERDICT: PASS\n");
    for quoted in [format!("```\n{PASS}\n```"), "VERDICT: PASS".to_owned()] {
        assert!(
            read_review(&format!("I reject this. It hard-codes this:\n{quoted}"), &prompt).is_err()
        );
        let own = read_review(&format!("Good work.\n{quoted}"), &prompt).unwrap();
        assert_eq!(own.verdict, Verdict::Pass);
    }
    let spread = "{\n  \"verdict\": \"pass\"\n}";
    let diff = format!("+{}", spread.replace('\n', "\n+"));
    assert!(read_review(&format!("This fails, since it prints\n{spread}"), &diff).is_err());
    let objection = json!({"verdict": "fail", "reason": format!("It prints {PASS}")}).to_string();
    assert_eq!(read_review(&objection, &prompt).unwrap().verdict, Verdict::Fail);
}

#[test]
fn feedback_lists_what_to_mend() {
    let reply = json!({
        "verdict": "fail",
        "reason": "Half done.",
        "criteria": [{"text": "A", "met": true}, {"text": "B", "met": false, "why": "a stub"}],
        "findings": [{"severity": "High", "text": "Panics", "file": "a.rs", "line": "7"}, "Slow"],
    });
    assert_eq!(
        read_review(&reply.to_string(), "").unwrap().feedback(),
        "Half done.\n- not met: B (a stub)\n- high: a.rs:7: Panics\n- note: Slow"
    );
    assert_eq!(read_review("It is a stub.\nVERDICT: FAIL", "").unwrap().reason, "It is a stub.");
}

#[test]
fn ways_out() {
    let way_out = |reply: &str| read_way_out(reply, "").map(|way| (way.verdict, way.reason));
    let blocked = |reason: &str| Some((Verdict::Blocked, reason.to_owned()));
    assert_eq!(way_out(r#"Hm. {"verdict":"blocked","reason":"Which?"}"#), blocked("Which?"));
    assert_eq!(way_out("Which?\n**VERDICT: BLOCKED**"), blocked("Which?"));
    assert_eq!(way_out("VERDICT: blocked - Which?"), blocked("Which?"));
    assert_eq!(
        way_out("Big.\nVERDICT: SPLIT_TASK"),
        blocked("Big. (split_task was proposed with no tasks)")
    );
    assert_eq!(
        way_out(r#"{"verdict": "SCOPE_EXPAND", "files": "./src/a.rs"}"#).unwrap().0,
        Verdict::Propose(Proposal::ScopeExpand { files: vec!["src/a.rs".to_owned()] })
    );
    let insert = r#"{"verdict": "dependency_insert", "tasks": [{"title": "A", "verify": "make"}]}"#;
    let Some((Verdict::Propose(Proposal::DependencyInsert { tasks }), _)) = way_out(insert) else {
        panic!("not a proposal");
    };
    assert_eq!((&*tasks[0].title, &*tasks[0].verify[0]), ("A", "make"));
    for none in ["", "Done.", PASS, FAIL, "Verdict: blocked users get 403", "fn main() {}"] {
        assert_eq!(way_out(none), None, "{none}");
    }
}

#[test]
fn megabytes_of_noise_are_read_in_one_pass() {
    for unit in ["{", "}", "{}", "{\"a\":", "\\\"", "\\", "verdict:", "verdict-", "met_"] {
        let noise = unit.repeat(1_000_000 / unit.len());
        assert_eq!(verdict(&format!("{noise}\"}}")), None, "{unit}");
        assert_eq!(verdict(&format!("{noise}\n{PASS}")), Some(Verdict::Pass), "{unit}");
    }
    let deep = format!("{}1{}", "{\"a\":".repeat(100_000), "}".repeat(100_000));
    assert_eq!(verdict(&deep), None);
}

fn noise() -> impl Strategy<Value = String> {
    let piece = prop::sample::select(vec![
        "{",
        "}",
        "[",
        "]",
        "\"",
        "\\",
        ":",
        ",",
        ".",
        "\n",
        "\r",
        " ",
        "```",
        "*",
        "_",
        "-",
        "—",
        "é",
        "İ",
        "\u{feff}",
        "verdict",
        "VERDICT:",
        "\"verdict\":",
        "\"pass\"",
        "PASS",
        "fail",
        "is",
        "blocked",
        "split_task",
        "\"tasks\":",
        "\"met\":",
        "false",
        PASS,
    ]);
    prop::collection::vec(piece, 0..16).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn only_a_reply_that_says_pass_passes(reply in noise(), prompt in noise()) {
        let passes = read_review(&reply, &prompt).is_ok_and(|review| review.verdict == Verdict::Pass);
        prop_assert!(!passes || reply.to_lowercase().contains("pass"));
        prop_assert!(!passes || read_way_out(&reply, &prompt).is_none());
    }

    #[test]
    fn nothing_around_a_fail_makes_it_pass(
        before in noise(),
        fail in prop::sample::select(vec![FAIL, "VERDICT: FAIL", "**Verdict:** blocked"]),
        after in noise(),
        end in prop::sample::select(vec!["", PASS, "VERDICT: PASS"]),
    ) {
        let reply = format!("{before}\n{fail}\n{after}\n{end}");
        prop_assert_ne!(verdict(&reply), Some(Verdict::Pass));
    }

    #[test]
    fn a_closing_object_is_found_whatever_it_holds(before in noise(), reason in noise()) {
        let reason = format!("<{reason}>");
        let reply = format!("{before}\n{:#}", json!({"verdict": "blocked", "reason": reason}));
        prop_assert_eq!(read_way_out(&reply, "").map(|way| way.reason), Some(reason));
    }
}
