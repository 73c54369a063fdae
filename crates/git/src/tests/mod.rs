//! Scenarios on real repositories. Agents and users are shell scripts.

mod attempts;
mod checkpoints;
mod features;
mod history;
mod hooks;
mod ignored;
mod installed;
mod landing;
mod neighbours;
mod random;
mod reopening;
mod submodules;
mod uncommitted;
mod unseen;

use std::cell::{RefCell, RefMut};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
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
    printf '.env\\n*.log\\ndata/\\n' > .gitignore; git add -A; git commit -qm first";
const NOTHING: [&str; 0] = [];
/// The name of a scene's workspace.
const JOB: &str = "job";

#[track_caller]
fn shell(folder: &Path, script: &str) -> String {
    let inherited = loopdex_process::GIT_LOCATION_VARIABLES.iter().chain(&["GIT_COMMITTER_EMAIL"]);
    let output = inherited
        .fold(Command::new("sh"), |command, name| command.env_remove(name))
        .args(["-ec", script])
        .cwd(folder)
        .envs(SEALED)
        .timeout(Duration::from_secs(120))
        .run()
        .unwrap();
    assert!(output.success(), "{script}\n{}\n{}", output.stdout.text(), output.stderr.text());
    output.stdout.text().trim_end().to_owned()
}

/// A checkout with a few files, and a workspace that is opened when it is first needed.
struct Scene {
    workspace: RefCell<Option<Workspace>>,
    root: PathBuf,
    repo: Repo,
    provision: Provision,
    folder: tempfile::TempDir,
}

impl Scene {
    fn new(setup: &str) -> Scene {
        Scene::from_script(&format!("{INIT}\n{FILES}\n{setup}"), "")
    }

    fn from_script(script: &str, project: &str) -> Scene {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("code/repo");
        fs::create_dir_all(&root).unwrap();
        shell(&root, script);
        let own = vec![root.join(project).join("backlog.yaml")];
        let repo =
            Repo::open_with(&root.join(project), Options { own, ..Options::default() }).unwrap();
        Scene { workspace: None.into(), root, repo, provision: Provision::default(), folder }
    }

    /// Ends the run, and begins another with these options.
    fn next_run_with(&mut self, options: Options) {
        self.workspace.take();
        self.repo = Repo::open_with(self.repo.project(), options).unwrap();
    }

    fn next_run(&mut self) {
        self.next_run_with(self.repo.options().clone());
    }

    fn area_folder(&self) -> PathBuf {
        self.folder.path().join("area")
    }

    fn area(&self) -> Arc<Area> {
        let area = Area::open(&self.repo, &self.area_folder()).unwrap();
        Arc::new(area.provide(&self.snapshot(0).tree, &self.provision).unwrap())
    }

    fn ws(&self) -> RefMut<'_, Workspace> {
        let open = || Workspace::open(&self.area(), JOB).unwrap();
        RefMut::map(self.workspace.borrow_mut(), |workspace| workspace.get_or_insert_with(open))
    }

    /// Runs a script in the checkout's project.
    #[track_caller]
    fn user(&self, script: &str) -> String {
        shell(self.repo.project(), script)
    }

    /// Runs a script in the workspace's project, as an agent or a command does.
    #[track_caller]
    fn run(&self, script: &str) -> String {
        shell(self.ws().project(), script)
    }

    fn snapshot(&self, attempt: u64) -> Snapshot {
        let head = self.repo.head().unwrap();
        Snapshot { attempt, tree: self.repo.tree_or_empty(head.commit.as_ref()).unwrap(), head }
    }

    /// Gives the workspace the checkout's commit.
    #[track_caller]
    fn start(&self, attempt: u64) -> Snapshot {
        let snapshot = self.snapshot(attempt);
        self.ws().start_from(&snapshot.head, &snapshot.tree).unwrap();
        snapshot
    }

    /// An agent's turn, after which the files are the candidate's.
    #[track_caller]
    fn agent(&self, snapshot: &Snapshot, script: &str) -> Candidate {
        self.ws().admit_agent(Some(snapshot), &Masks::default()).unwrap();
        self.run(script);
        let candidate = self.ws().capture(&snapshot.tree).unwrap();
        self.ws().save_checkpoint(snapshot, &candidate, &[]).unwrap();
        self.ws().check_out(&candidate.tree).unwrap();
        candidate
    }

    /// An attempt up to its commit, which is on no branch yet.
    #[track_caller]
    fn commit(&self, number: u64, script: &str, overlay: &[(PathBuf, Vec<u8>)]) -> Oid {
        let snapshot = self.start(number);
        let work = Patch { tree: self.agent(&snapshot, script).tree, base: snapshot.tree };
        let message = format!("task {number}\n\n{TASK_TRAILER}: {number}");
        self.repo.commit(snapshot.head.commit.as_ref(), &work, overlay, &message).unwrap()
    }

    #[track_caller]
    fn land(&self, commit: &Oid) -> Land {
        self.repo.land(self.repo.head().unwrap().branch.as_deref(), commit).unwrap()
    }

    /// A whole attempt that passes.
    #[track_caller]
    fn pass(&self, number: u64, script: &str) -> Oid {
        let commit = self.commit(number, script, &[]);
        assert_eq!(self.land(&commit), Land::Done);
        commit
    }

    /// A whole attempt that fails, and must leave no trace in the checkout or the workspace.
    #[track_caller]
    fn fail(&self, number: u64, script: &str) -> Candidate {
        let snapshot = self.start(number);
        let look = || {
            let (checkout, own) = (self.state(), shell(self.ws().root(), STATE));
            let checkout = checkout.lines().map(|line| format!("checkout: {line}"));
            checkout.chain(own.lines().map(str::to_owned)).collect::<BTreeSet<_>>()
        };
        let (before, candidate) = (look(), self.agent(&snapshot, script));
        self.ws().check_out(&snapshot.tree).unwrap();
        assert_eq!(&before ^ &look(), BTreeSet::new(), "after `{script}`");
        candidate
    }

    /// An overlay that gives the backlog this text.
    fn backlog(&self, text: &str) -> [(PathBuf, Vec<u8>); 1] {
        [(self.repo.project().join("backlog.yaml"), text.into())]
    }

    fn state(&self) -> String {
        shell(&self.root, STATE)
    }

    fn status(&self) -> String {
        self.user("git status --porcelain -uall")
    }

    fn subjects(&self) -> String {
        self.user("git log --topo-order --format=%s").replace('\n', ", ")
    }
}

/// Prints refs, index, configuration and files.
const STATE: &str = "git symbolic-ref -q HEAD || git rev-parse HEAD
    git for-each-ref refs/heads refs/stash refs/replace; git ls-files -s -v; git status --porcelain -uall
    cat .git/config 2>&1 || :; find . -name .git -prune -o -type f -exec cksum {} + -o -print | sort";

fn in_the_way(path: &str) -> Land {
    Land::InTheWay(vec![path.into()])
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
