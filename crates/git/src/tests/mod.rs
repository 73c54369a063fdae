//! Scenarios on real repositories. Agents and users are shell scripts.

mod attempts;
mod crashes;
mod features;
mod history;
mod hooks;
mod identity;
mod random;
mod saves;
mod submodules;
mod unseen;
mod walled;
mod worktrees;

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use loopdex_process::Command;

use crate::*;

/// Keeps the configuration of whoever runs the tests away from git.
pub(crate) const SEALED: [(&str, &str); 3] = [
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("XDG_CONFIG_HOME", "/dev/null"),
];

const INIT: &str =
    "git init -q -b main . && git config user.name User && git config user.email user@example.com";
const FILES: &str =
    "mkdir src; seq 1 20 > a.txt; echo b > src/b.txt; echo 'status: pending' > backlog.yaml
    printf '.env\\n*.log\\nbuild/\\n' > .gitignore; git add -A; git commit -qm first";

#[track_caller]
fn shell(folder: &Path, script: &str, environment: &[(String, String)]) -> String {
    let inherited = loopdex_process::GIT_LOCATION_VARIABLES.iter().chain(&["GIT_COMMITTER_EMAIL"]);
    let output = inherited
        .fold(Command::new("sh"), |command, name| command.env_remove(name))
        .args(["-ec", script])
        .cwd(folder)
        .envs(SEALED)
        .envs(environment.to_vec())
        .timeout(Duration::from_secs(120))
        .run()
        .unwrap();
    assert!(output.success(), "{script}\n{}\n{}", output.stdout.text(), output.stderr.text());
    output.stdout.text().trim_end().to_owned()
}

/// A repository with a few files, and a workspace on it.
struct Scene {
    _folder: tempfile::TempDir,
    root: PathBuf,
    repo: Repo,
    workspace: RefCell<Workspace>,
}

fn options(repo: &Repo) -> Options {
    Options { own: vec![repo.project().join("backlog.yaml")], ..Options::default() }
}

impl Scene {
    fn new(setup: &str) -> Scene {
        Scene::from_script(&format!("{INIT}\n{FILES}\n{setup}"), "")
    }

    fn from_script(script: &str, project: &str) -> Scene {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("repo");
        fs::create_dir(&root).unwrap();
        shell(&root, script, &[]);
        let repo = Repo::open(&root.join(project)).unwrap();
        let workspace = Workspace::checkout(&repo, options(&repo)).unwrap().into();
        Scene { _folder: folder, root, repo, workspace }
    }

    /// Runs a script as the user, in the project.
    #[track_caller]
    fn user(&self, script: &str) -> String {
        shell(self.repo.project(), script, &[])
    }

    /// Runs a script as a step of an attempt, in the workspace.
    #[track_caller]
    fn agent(&self, snapshot: &Snapshot, script: &str) -> String {
        let workspace = self.workspace.borrow();
        let env = [workspace.agent_env(snapshot), workspace.agent_mark(snapshot)].concat();
        shell(workspace.project(), script, &env)
    }

    fn ws(&self) -> std::cell::RefMut<'_, Workspace> {
        self.workspace.borrow_mut()
    }

    fn start(&self, number: u64) -> Snapshot {
        self.ws().snapshot(number, false).unwrap()
    }

    /// Snapshot, script and freeze.
    #[track_caller]
    fn work(&self, number: u64, script: &str) -> (Snapshot, Candidate) {
        let snapshot = self.start(number);
        self.agent(&snapshot, script);
        let candidate = self.ws().freeze(&snapshot).unwrap();
        (snapshot, candidate)
    }

    #[track_caller]
    fn commit(&self, snapshot: &Snapshot, tree: &Oid) -> Oid {
        let message = format!("task {0}\n\n{TASK_TRAILER}: {0}", snapshot.attempt);
        made(self.ws().commit(snapshot, tree, &[], &message))
    }

    fn run_hooks(&self, snapshot: &Snapshot, tree: &Oid) -> Hooks {
        self.ws().run_hooks(snapshot, tree, "subject", &|command| command).unwrap()
    }

    /// Checks `HEAD` out in `../audit`.
    fn export(&self) -> PathBuf {
        let head = self.repo.head().unwrap().commit.unwrap();
        self.repo.export_commit(&head, &self.root.join("../audit")).unwrap()
    }

    #[track_caller]
    fn land(&self, snapshot: &Snapshot, tree: &Oid) -> Oid {
        let commit = self.commit(snapshot, tree);
        assert_eq!(self.ws().land(snapshot, &commit).unwrap(), Land::Done);
        commit
    }

    /// A whole attempt that passes.
    #[track_caller]
    fn pass(&self, number: u64, script: &str) -> Oid {
        let (snapshot, candidate) = self.work(number, script);
        self.land(&snapshot, &candidate.tree)
    }

    /// A whole attempt that fails, and must leave no trace that git or a look at the files shows.
    #[track_caller]
    fn fail(&self, number: u64, script: &str) -> Candidate {
        let before = self.state();
        let (snapshot, candidate) = self.work(number, script);
        self.ws().rollback(&snapshot).unwrap();
        assert_eq!(self.state(), before, "after `{script}`");
        candidate
    }

    fn state(&self) -> String {
        state(&self.root)
    }

    fn status(&self) -> String {
        self.user("git status --porcelain -uall")
    }

    fn subjects(&self) -> String {
        self.user("git log --topo-order --format=%s").replace('\n', ", ")
    }
}

/// Refs, index, configuration and files, as text.
fn state(root: &Path) -> String {
    let script = "git symbolic-ref -q HEAD || git rev-parse HEAD; git for-each-ref refs/heads
        git stash list --format=%H; git ls-files -s -v; git status --porcelain -uall; cat .git/config 2>&1 || :
        find . -name .git -prune -o -type f -exec cksum {} + -o -print | sort";
    shell(root, script, &[])
}

#[track_caller]
fn made(commit: Result<Commit>) -> Oid {
    match commit.unwrap() {
        Commit::Made(commit) => commit,
        entangled => panic!("{entangled:?}"),
    }
}

fn paths(candidate: &Candidate) -> Vec<&str> {
    candidate.changes.iter().map(|change| change.path.as_str()).collect()
}

/// A script that installs an executable hook.
fn hook(file: &str, body: &str) -> String {
    format!(
        "mkdir -p $(dirname {file}); cat > {file} <<'END'\n#!/bin/sh\n{body}\nEND\nchmod +x {file}\n"
    )
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(words), "{message}");
}
