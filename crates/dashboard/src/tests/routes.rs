//! What the server shows and does.

use std::path::Path;

use loopdex_secrets::MASK;

use super::*;
use crate::assets::FILES;

fn credential() -> String {
    ["gh", "p_", "R8mZ2qLx7Vt4", "Nc9Kb3Wd6Yf1", "Hs5Jg0Pe2Ua7"].concat()
}

fn record_an_attempt(served: &Served) -> PathBuf {
    let evidence = served.path(".loop-agent/evidence/loop-1");
    fs::create_dir_all(&evidence).unwrap();
    let event = json!({
        "version": 1, "time": "2026-01-01T00:00:00Z", "event": "attempt_started", "attempt": 1, "task": "a",
    });
    fs::write(served.path(".loop-agent/events.jsonl"), format!("{event}\n")).unwrap();
    evidence
}

#[test]
fn every_file_of_the_page_is_compiled_in() {
    let web = Path::new(env!("CARGO_MANIFEST_DIR")).join("web");
    let mut found = Vec::new();
    for folder in ["", "styles/", "views/"] {
        let names = fs::read_dir(web.join(folder)).unwrap().map(|entry| entry.unwrap().file_name());
        found.extend(names.map(|name| format!("/{folder}{}", name.display())));
    }
    found.retain(|name| [".js", ".css", ".svg"].iter().any(|kind| name.ends_with(kind)));
    found.sort();
    assert_eq!(FILES.iter().map(|(name, _)| *name).collect::<Vec<_>>(), found);
}

#[test]
fn evidence_is_served_by_id_and_redacted() {
    let served = Served::new();
    let evidence = record_an_attempt(&served);
    fs::write(evidence.join("verify.log"), format!("using {}\n", credential())).unwrap();
    std::os::unix::fs::symlink(served.path("backlog.yaml"), evidence.join("link")).unwrap();
    let files = served.get("/api/attempts/1").json()["files"].take();
    assert_eq!(files.as_array().unwrap().len(), 1);
    let file = |id: &str| served.get(&format!("/api/attempts/1/files/{id}"));
    assert_eq!(file(files[0]["id"].as_str().unwrap()).json()["text"], format!("using {MASK}\n"));
    for name in ["verify.log", "link", "../../../backlog.yaml", "..%2F..%2F..%2Fbacklog.yaml"] {
        assert_eq!(file(name).status, 404, "{name}");
    }
}

#[test]
fn a_masked_task_cannot_be_saved_over() {
    let served = Served::new();
    let backlog = format!("{BACKLOG}    notes: use {}\n", credential());
    fs::write(served.path("backlog.yaml"), &backlog).unwrap();
    let card = served.get("/api/task?id=a").json()["card"].take();
    assert_eq!(
        (&card["task"]["notes"], &card["yaml"]),
        (&json!(format!("use {MASK}")), &Value::Null)
    );
    let edit = served.decision("edit", "id: a\ntitle: New\nverify: test -f b\n");
    assert_eq!((served.post("/api/task", &edit).status, served.backlog()), (409, backlog));
}

#[test]
fn an_approval_holds_only_for_what_was_read() {
    let served = Served::new();
    let approve = served.decision("approve", "");
    let edited = BACKLOG.replace("a.txt", "other.txt");
    fs::write(served.path("backlog.yaml"), &edited).unwrap();
    assert!(served.post("/api/task", &approve).body.contains("changed while you were reading"));
    assert_eq!(served.backlog(), edited);
    assert_eq!(served.post("/api/task", &served.decision("approve", "")).status, 200);
    assert_eq!(served.backlog(), edited.replace("draft", "pending"));
}

#[test]
fn an_edit_keeps_comments_and_never_approves() {
    let served = Served::new();
    let edit = |text| served.post("/api/task", &served.decision("edit", text)).status;
    assert_eq!((edit("title: [unclosed"), served.backlog().as_str()), (409, BACKLOG));
    assert_eq!(edit("id: a\ntitle: New\nverify: test -f a.txt\n"), 200);
    assert_eq!(served.backlog(), BACKLOG.replace("A private title", "New"));
}

#[test]
fn edited_settings_are_noticed_and_broken_files_explained() {
    let served = Served::new();
    let checks = || served.get("/api/task?id=a").json()["card"]["checks"].take();
    let problems = || served.get("/api/state").json()["problems"].to_string();
    assert_eq!((checks(), problems().as_str()), (json!([]), "[]"));
    fs::write(served.path("loopdex.yaml"), "checks: [make lint]\n").unwrap();
    assert_eq!(checks(), json!(["make lint"]));
    fs::write(served.path("loopdex.yaml"), "checks: [").unwrap();
    assert!(problems().contains("loopdex.yaml"));
    assert_eq!(checks(), json!(["make lint"]));
    fs::write(served.path("backlog.yaml"), "tasks: [").unwrap();
    assert!(problems().contains("backlog.yaml"));
}

#[test]
fn a_run_that_does_not_start_shows_its_output() {
    let served = Served::new();
    assert_eq!(served.post("/api/run", &json!({ "action": "start" })).status, 200);
    let mut states = std::iter::repeat_with(|| served.get("/api/state").json()["launch"].take());
    let launch = states.find(|launch| launch["phase"] != "starting").unwrap();
    let project = served.folder.path().canonicalize().unwrap();
    let output = format!("--quiet --project {} run", project.display());
    assert_eq!(launch, json!({ "phase": "failed", "output": output }));
}

#[test]
fn what_is_not_there_is_said_so() {
    let served = Served::new();
    for path in ["/api/runs/0", "/api/runs/1", "/api/attempts/7", "/api/task?id=b"] {
        assert_eq!(served.get(path).status, 404, "{path}");
    }
    record_an_attempt(&served);
    assert!(served.post("/api/undo", &json!({ "attempt": 1 })).body.contains("no commit left"));
    assert!(
        served.post("/api/run", &json!({ "action": "pause" })).body.contains("no run is working")
    );
}
