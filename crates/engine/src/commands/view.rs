//! What `status`, `show`, `report` and `ready` read. None of it needs the lock.

use std::collections::{HashMap, HashSet};

use loopdex_backlog::{Backlog, Status, Task};
use loopdex_git::Repo;
use loopdex_journal::{Event, History, Overview, Record, RunLock, TaskView, status_of};

use crate::options::GOAL_PREFIX;
use crate::project::commits::unreverted;
use crate::rules::message::evidence_in;
use crate::rules::schedule::{Board, side_by_side};
use crate::{Error, Project, Result};

/// GitHub runs at most this many jobs of one matrix.
const MAX_MATRIX: usize = 256;

/// A project's tasks and what has happened to them.
#[derive(Debug, Clone)]
pub struct View {
    /// As the backlog has them.
    pub tasks: Vec<Task>,
    /// As the journal has it.
    pub history: History,
    /// The two side by side.
    pub overview: Overview,
}

impl Project {
    /// Reads the backlog and the journal. A backlog that `run` would refuse is shown all the same.
    pub fn view(&self) -> Result<View> {
        // The two are independent, and each is slow enough to matter in a large project.
        let (backlog, history) = std::thread::scope(|scope| {
            let history = scope.spawn(|| History::read(self.layout()));
            (
                self.backlog(),
                history.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        let mut history = history?;
        let backlog = match backlog {
            Err(Error::NoBacklog { .. }) if history.last_run().is_some() => None,
            other => Some(other?),
        };
        self.forget_lost_work(backlog.as_ref().map_or(&[], Backlog::tasks), &mut history);
        let mut overview = self.overview(backlog.as_ref(), &history);
        self.find_commits(&mut overview);
        Ok(View {
            tasks: backlog.map(|backlog| backlog.tasks().to_vec()).unwrap_or_default(),
            history,
            overview,
        })
    }

    /// Sets a backlog beside a history. The goals of the latest run count as tasks.
    pub fn overview(&self, backlog: Option<&Backlog>, history: &History) -> Overview {
        let tasks = backlog.map_or(&[][..], Backlog::tasks);
        let mut overview = Overview::new(tasks, history, RunLock::is_held(self.layout()));
        let latest = history.last_run().and_then(|run| history.among(&run.attempts).next_back());
        let is_goal = |id: &str| id.starts_with(GOAL_PREFIX) && overview.task(id).is_none();
        if let Some(attempt) = latest.filter(|attempt| is_goal(&attempt.start.task)) {
            overview.tasks.push(TaskView::of_goal(attempt, history, overview.running));
        }
        overview.acceptance =
            backlog.filter(|backlog| !backlog.spec().is_empty()).and_then(|backlog| {
                self.acceptance(
                    self.branch_under_way(backlog, history).as_deref(),
                    backlog,
                    history,
                )
            });
        overview
    }

    /// Work that passed outside the checkout is done only while its branch or worktree holds it.
    fn forget_lost_work(&self, tasks: &[Task], history: &mut History) {
        let is_claimed =
            |task: &&Task| task.status != Status::Done && status_of(task, history) == Status::Done;
        let claimed: Vec<_> = tasks.iter().filter(is_claimed).collect();
        let Some(Ok(repo)) = claimed.first().map(|_| Repo::open(self.dir())) else { return };
        let branches: HashSet<_> =
            history.runs().iter().map(|run| run.start.branch.as_deref()).chain([None]).collect();
        let landed =
            branches.into_iter().flat_map(|branch| unreverted(&repo, branch).unwrap_or_default());
        // By task and not by commit, which a rebase changes.
        let held: HashSet<_> = landed.map(|landed| landed.task).collect();
        for task in claimed {
            let commit = history.pass(&task.id).and_then(|pass| pass.landed()?.commit.as_ref());
            let is_there = match commit {
                Some(_) => held.contains(&task.id),
                None => self.has_uncommitted_work(),
            };
            if !is_there {
                history.apply(Record::now(Event::Marked {
                    task: task.id.clone(),
                    status: Status::Pending,
                }));
            }
        }
    }

    /// A fresh clone has no journal, but its commits name their tasks.
    fn find_commits(&self, overview: &mut Overview) {
        let is_unplaced = |task: &TaskView| task.status == Status::Done && task.attempt.is_none();
        if !overview.tasks.iter().any(is_unplaced) {
            return;
        }
        let Ok(repo) = Repo::open(self.dir()) else { return };
        let standing = unreverted(&repo, None).unwrap_or_default();
        let commits: HashMap<_, _> = standing.iter().map(|landed| (&landed.task, landed)).collect();
        for task in overview.tasks.iter_mut().filter(|task| is_unplaced(task)) {
            let Some(landed) = commits.get(&task.id) else { continue };
            task.commit = Some(landed.commit.to_string());
            if let Some(work) = evidence_in(landed) {
                (task.proof, task.concerns) = (Some(work.proof), work.concerns());
            }
        }
    }

    /// The branch that holds finished tasks which the checkout's backlog still calls open. A run
    /// that is not given it would do them again.
    pub fn branch_under_way(&self, backlog: &Backlog, history: &History) -> Option<String> {
        let repo = Repo::open(self.dir()).ok()?;
        let mut seen = HashSet::from([repo.head().ok()?.branch]);
        let is_claimed = |id: &str| {
            let task = backlog.task(id).filter(|task| task.status != Status::Done);
            task.is_some_and(|task| status_of(task, history) == Status::Done)
        };
        let holds_claimed_work = |branch: &String| {
            let landed = unreverted(&repo, Some(branch)).unwrap_or_default();
            landed.iter().any(|landed| is_claimed(&landed.task))
        };
        let branches = history.runs().iter().rev().map(|run| run.start.branch.clone());
        branches.filter(|branch| seen.insert(branch.clone())).flatten().find(holds_claimed_work)
    }

    /// Each task commit on the current branch that has been reverted, with its revert.
    pub fn reverts(&self) -> HashMap<String, String> {
        let landed = Repo::open(self.dir()).and_then(|repo| repo.landed(None)).unwrap_or_default();
        (landed.into_iter())
            .filter_map(|landed| Some((landed.commit.to_string(), landed.revert?.to_string())))
            .collect()
    }

    /// What `git status` lists, or nothing if git cannot say.
    pub fn uncommitted(&self) -> Vec<String> {
        Repo::open(self.dir()).and_then(|repo| repo.status_entries()).unwrap_or_default()
    }

    /// The ready tasks that can run side by side.
    pub fn ready(&self) -> Result<Vec<String>> {
        let (backlog, mut history) = (self.backlog()?, History::read(self.layout())?);
        self.forget_lost_work(backlog.tasks(), &mut history);
        self.lint_errors(&backlog)?;
        let board = Board::new(backlog.tasks(), |task| status_of(task, &history));
        Ok(side_by_side(&board.ready(true), MAX_MATRIX)
            .into_iter()
            .map(|task| task.id.clone())
            .collect())
    }
}
