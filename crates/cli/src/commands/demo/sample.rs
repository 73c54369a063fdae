//! The demo's project, and what should have become of it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use loopdex_backlog::Status;
use loopdex_engine::View;
use loopdex_journal::{Attempt, Outcome, Proof, Step};

macro_rules! files {
    ($($path:literal),+) => { [$(($path, include_str!(concat!("../../../demo/project/", $path)))),+] };
}

const FILES: [(&str, &str); 11] = files![
    "PLAN.md",
    "README.md",
    "backlog.yaml",
    "loopdex.yaml",
    "src/shout.sh",
    "src/slug.sh",
    "tests/date.sh",
    "tests/publish.sh",
    "tests/shout.sh",
    "tests/slug.sh",
    "tests/words.sh"
];

/// The folder as an absolute path, made if need be. One that holds anything is refused.
pub(super) fn empty_folder(named: Option<&Path>) -> anyhow::Result<PathBuf> {
    let dir = match named {
        Some(dir) => dir.to_owned(),
        None => {
            let made = tempfile::Builder::new().prefix("loopdex-demo-").tempdir();
            made.context("cannot make a temporary folder; name one: `loopdex demo DIR`")?.keep()
        }
    };
    let unusable = || format!("cannot use {} as the demo's folder", dir.display());
    let mut entries =
        fs::create_dir_all(&dir).and_then(|()| fs::read_dir(&dir)).with_context(unusable)?;
    ensure!(entries.next().is_none(), "{} is not empty; name a new folder, or none", dir.display());
    dir.canonicalize().with_context(unusable)
}

/// Writes the project and commits it. A `slow` agent leaves time to watch the terminal.
pub(super) fn create(dir: &Path, program: &Path, slow: bool) -> anyhow::Result<()> {
    let program = program.to_str().context("the path of the loopdex executable is not UTF-8")?;
    let command: Vec<_> =
        [program, "demo-agent"].into_iter().chain(slow.then_some("--slow")).collect();
    let command = serde_json::to_string(&command)?;
    for (path, text) in FILES {
        let path = dir.join(path);
        fs::create_dir_all(path.parent().unwrap_or(dir))
            .and_then(|()| fs::write(&path, text.replace("[loopdex, demo-agent]", &command)))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(loopdex_git::init_sample(dir)?)
}

/// One task of the script.
pub(super) struct Scene {
    pub(super) task: &'static str,
    pub(super) story: &'static str,
    /// What loopdex said about it. None if it did not go as scripted.
    pub(super) said: Option<String>,
}

pub(super) fn scenes(dir: &Path, view: &View) -> [Scene; 5] {
    let scene = |task, status, story, said: &dyn Fn(&Attempt) -> Option<String>| {
        let attempts: Vec<_> = view.history.attempts_at(task).collect();
        let has_status = view.overview.task(task).is_some_and(|found| found.status == status);
        let said = match attempts[..] {
            [only] if has_status => said(only),
            _ => None,
        };
        Scene { task, story, said }
    };
    let proven = |attempt: &Attempt| {
        let landed = attempt.landed().filter(|landed| landed.proof == Proof::Proven)?;
        Some(landed.concerns().join(" "))
    };
    let sent_back = |attempt: &Attempt, verdict: &str| {
        let said = attempt.judgements.iter().find(|said| said.verdict == verdict)?;
        proven(attempt).filter(String::is_empty).map(|_| said.reason.clone())
    };
    let rolled_back = |attempt: &Attempt| {
        let is_gone = [".env", "src/publish.sh"].iter().all(|path| !dir.join(path).exists());
        let failure = attempt.failure().filter(|failure| failure.step == Step::Guards && is_gone);
        failure.map(|failure| failure.reason.clone())
    };
    let asked = |attempt: &Attempt| match &attempt.outcome {
        Some(Outcome::Parked { reason, .. }) => Some(reason.clone()),
        _ => None,
    };
    [
        scene(
            "1",
            Status::Done,
            "Its test missed a fault that loopdex planted. The agent added a test, and it landed.",
            &|attempt| sent_back(attempt, "polish"),
        ),
        scene(
            "2",
            Status::Done,
            "The agent silenced a red test, and was rejected. It mended the code, and that landed.",
            &|attempt| sent_back(attempt, "fail"),
        ),
        scene(
            "3",
            Status::Blocked,
            "The agent wrote .env, so its work was rolled back.",
            &rolled_back,
        ),
        scene("4", Status::Blocked, "The agent asked a question, which waits for you.", &asked),
        scene(
            "fix-1",
            Status::Done,
            "PLAN.md asked for something that no task covered. It was drafted, and it landed.",
            &proven,
        ),
    ]
}
