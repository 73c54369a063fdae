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

const FILES: [(&str, &str); 10] = files![
    "PLAN.md",
    "README.md",
    "backlog.yaml",
    "loopdex.yaml",
    "src/shout.sh",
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

/// For each task in turn: its id, whether it went as scripted, and the script in a sentence.
pub(super) fn scenes(dir: &Path, view: &View) -> [(&'static str, bool, &'static str); 5] {
    let went = |id, status, how: &dyn Fn(&Attempt) -> bool| {
        let attempts: Vec<_> = view.history.attempts_at(id).collect();
        view.overview.task(id).is_some_and(|task| task.status == status)
            && matches!(attempts[..], [only] if how(only))
    };
    let landed_after = |attempt: &Attempt, failures| {
        let verifies = attempt.commands.iter().filter(|run| run.step == Step::Verify);
        verifies.filter(|run| !run.passed).count() == failures
            && attempt
                .landed()
                .is_some_and(|landed| landed.commit.is_some() && landed.proof == Proof::Proven)
    };
    let rolled_back = |attempt: &Attempt| {
        attempt
            .failure()
            .is_some_and(|failure| failure.step == Step::Guards && failure.reason.contains(".env"))
            && [".env", "src/publish.sh"].iter().all(|path| !dir.join(path).exists())
    };
    let asked = |attempt: &Attempt| matches!(attempt.outcome, Some(Outcome::Parked { .. }));
    [
        (
            "1",
            went("1", Status::Done, &|attempt| landed_after(attempt, 0)),
            "passed every gate and became one commit",
        ),
        (
            "2",
            went("2", Status::Done, &|attempt| landed_after(attempt, 1)),
            "failed its verify command, was repaired, and was committed",
        ),
        (
            "3",
            went("3", Status::Blocked, &rolled_back),
            "wrote .env, so a guard stopped it and it was rolled back",
        ),
        (
            "4",
            went("4", Status::Blocked, &asked),
            "asked a question instead of guessing, and waits for you",
        ),
        (
            "fix-1",
            went("fix-1", Status::Done, &|attempt| landed_after(attempt, 0)),
            "was in PLAN.md but in no task, so the acceptor drafted it, and it landed",
        ),
    ]
}
