//! Lands work from another machine. Nothing that came with it is believed: it faces the guards,
//! the commands and the queue here.

use std::path::Path;

use loopdex_backlog::{Backlog, Status, Task};
use loopdex_git::{Candidate, Change, Merge, Oid};
use loopdex_journal::{Landed, Layout, Step};

use super::attempt::Attempt;
use crate::error::some_of;
use crate::halt::{Flow, Halt, Rejection};
use crate::{Result, gates};

impl Attempt<'_> {
    pub(super) fn receive(&mut self, bundle: &Path) -> Flow<Landed> {
        self.executor.enter(Step::Guards)?;
        self.executor.keep_for_user(&self.given.for_user);
        let repo = &self.context.repo;
        let bundle = repo
            .read_bundle(bundle)
            .map_err(|error| Rejection::fatal(Step::Guards, error.to_string()))?;
        let (base, theirs) = (repo.tree_of(&bundle.base)?, repo.tree_of(&bundle.commit)?);

        // Judged as objects first, so that no file is written that a guard would refuse.
        let (own, changes): (Vec<_>, Vec<_>) =
            repo.changes(&base, &theirs)?.into_iter().partition(|change| self.is_own(&change.path));
        let mut own_changes = Vec::new();
        for change in own {
            if !self.only_finishes_task(&change, &base, &theirs)? {
                own_changes.push(change.path);
            }
        }
        let tree = repo.apply(&base, &changes)?;
        let case = self.given.case(self.context, &self.done);
        let oversized = repo.oversized(&changes);
        let objects = Candidate {
            tree: tree.clone(),
            changes,
            oversized,
            own_changes,
            ..Candidate::default()
        };
        gates::screen(&mut self.executor, &case, objects)?;

        match repo.merge(&base, &self.executor.snapshot.tree, &tree)? {
            Merge::Clean(merged) => self.executor.show(&merged)?,
            Merge::Conflict { paths, .. } => {
                let paths = some_of(&paths);
                return Err(Halt::Held(format!(
                    "the work conflicts with the branch in {paths}; the next run does it afresh"
                )));
            }
        }
        let verified = gates::judge_delivered(&mut self.executor, &case, &mut self.progress)?;
        self.land(&verified)
    }

    fn is_own(&self, path: &str) -> bool {
        let project = self.context.project;
        path.split('/').any(|part| part == Layout::FOLDER)
            || project.own_files().contains(&project.dir().join(path))
    }

    /// Whether a change to the backlog is the task's status line and nothing else.
    fn only_finishes_task(&self, change: &Change, base: &Oid, theirs: &Oid) -> Result<bool> {
        let tasks = |tree| -> Result<Option<Vec<Task>>> {
            let bytes = self.context.repo.read(tree, &change.path)?;
            Ok(bytes
                .and_then(|bytes| Backlog::parse(&change.path, &bytes).ok())
                .map(|backlog| backlog.tasks().to_vec()))
        };
        let (Some(mut expected), Some(found)) = (tasks(base)?, tasks(theirs)?) else {
            return Ok(false);
        };
        for task in expected.iter_mut().filter(|task| task.id == self.given.task.id) {
            (task.status, task.blocked) = (Status::Done, None);
        }
        let project = self.context.project;
        Ok(expected == found && project.dir().join(&change.path) == project.backlog_path())
    }
}
