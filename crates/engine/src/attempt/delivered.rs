//! Lands work from another machine. Nothing that came with it is believed: it faces the guards,
//! the commands and the queue here.

use loopdex_backlog::{Backlog, Status, Task};
use loopdex_git::{Candidate, Change, Merge, Oid};
use loopdex_journal::{Landed, Layout, Step};

use super::Attempt;
use crate::Result;
use crate::error::some_of;
use crate::halt::{Flow, Halt, Rejection};
use crate::run::matrix::Delivery;

impl Attempt<'_, '_> {
    pub(super) fn receive(&mut self, delivery: &Delivery) -> Flow<Landed> {
        delivery.attempt.copy_record(&mut self.session.ledger.lock(), self.given.number)?;
        self.bench.prepare()?;
        self.baseline()?;
        self.bench.enter(Step::Guards)?;
        let repo = &self.session.repo;
        let bundle = repo
            .read_bundle(&delivery.bundle)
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
        self.guard(Candidate { tree: tree.clone(), changes, own_changes, ..Candidate::default() })?;

        match repo.merge(&base, &self.bench.snapshot.tree, &tree)? {
            Merge::Clean(merged) => drop(self.bench.show(&merged)?),
            Merge::Conflict { paths, .. } => {
                let paths = some_of(&paths);
                return Err(Halt::Held(format!(
                    "the work conflicts with the branch in {paths}; the next run does it afresh"
                )));
            }
        }
        let checked = self.check()?;
        self.land(checked)
    }

    fn is_own(&self, path: &str) -> bool {
        let project = self.session.project;
        path.split('/').any(|part| part == Layout::FOLDER)
            || project.own_files().contains(&project.dir().join(path))
    }

    /// Whether a change to the backlog is the task's status line and nothing else.
    fn only_finishes_task(&self, change: &Change, base: &Oid, theirs: &Oid) -> Result<bool> {
        let tasks = |tree| -> Result<Option<Vec<Task>>> {
            let bytes = self.session.repo.read(tree, &change.path)?;
            Ok(bytes
                .and_then(|bytes| Backlog::parse(&change.path, &bytes).ok())
                .map(|it| it.tasks().to_vec()))
        };
        let (Some(mut expected), Some(found)) = (tasks(base)?, tasks(theirs)?) else {
            return Ok(false);
        };
        for task in expected.iter_mut().filter(|task| task.id == self.task.id) {
            (task.status, task.blocked) = (Status::Done, None);
        }
        let project = self.session.project;
        Ok(expected == found && project.dir().join(&change.path) == project.backlog_path())
    }
}
