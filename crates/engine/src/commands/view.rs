//! What `status`, `show`, `report`, `ready` and the dashboard read. None of it needs the lock.

use std::collections::{HashMap, HashSet};

use loopdex_backlog::{Backlog, Status, Task};
use loopdex_git::Repo;
use loopdex_journal::{
    Event, History, Landed, Live, Overview, Phase, Record, RunLock, TaskView, status_of,
};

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
        let history = history?;
        let backlog = match backlog {
            Err(Error::NoBacklog { .. }) if history.last_run().is_some() => None,
            other => Some(other?),
        };
        Ok(self.view_of(backlog.as_ref(), history))
    }

    /// Sets a backlog beside a history and the branches. The goals of the latest run count as tasks.
    pub fn view_of(&self, backlog: Option<&Backlog>, mut history: History) -> View {
        let tasks = backlog.map_or(&[][..], Backlog::tasks);
        self.forget_lost_work(tasks, &mut history);
        let mut overview = Overview::new(tasks, &history, RunLock::is_held(self.layout()));
        if overview.running {
            overview.phase = Phase::of(&history, Live::read(self.layout()).asked);
        }
        let latest = history.last_run().and_then(|run| history.among(&run.attempts).next_back());
        let is_goal = |id: &str| id.starts_with(GOAL_PREFIX) && overview.task(id).is_none();
        if let Some(attempt) = latest.filter(|attempt| is_goal(&attempt.start.task)) {
            overview.tasks.push(TaskView::of_goal(attempt, &history, overview.running));
        }
        overview.acceptance =
            backlog.filter(|backlog| !backlog.spec().is_empty()).and_then(|backlog| {
                let branch = self.branch_under_way(tasks, &history);
                self.acceptance(branch.as_deref(), backlog, &history)
            });
        self.find_commits(&mut overview);
        View { tasks: tasks.to_vec(), history, overview }
    }

    /// Fingerprints what a view depends on besides the backlog and the journal, such as branch tips
    /// and the spec. It is cheap enough to ask every second.
    pub fn surroundings(&self, backlog: Option<&Backlog>) -> String {
        let spec = backlog.map(Backlog::spec).unwrap_or_default();
        let written = |name| self.dir().join(name).metadata().and_then(|file| file.modified()).ok();
        let spec: Vec<_> = spec.iter().map(written).collect();
        let (tips, asked) = (Repo::tips_of(self.dir()), Live::read(self.layout()).asked);
        format!("{:?}", (tips, spec, asked, self.has_uncommitted_work()))
    }

    /// Work that passed outside the checkout is done only while its branch or worktree holds it.
    fn forget_lost_work(&self, tasks: &[Task], history: &mut History) {
        let claimed = done_elsewhere(tasks, history);
        let Some(Ok(repo)) = claimed.first().map(|_| Repo::open(self.dir())) else { return };
        let branches: HashSet<_> =
            history.runs().iter().map(|run| run.start.branch.as_deref()).chain([None]).collect();
        let landed =
            branches.into_iter().flat_map(|branch| unreverted(&repo, branch).unwrap_or_default());
        // Work is matched by task id, since a rebase changes its commit.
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
            let work = evidence_in(landed);
            (task.proof, task.concerns, task.commit) =
                (Some(work.proof), work.concerns(), work.commit);
        }
    }

    /// The branch that holds finished tasks which the checkout's backlog still calls open. A run
    /// that is not given it would do them again.
    pub(crate) fn branch_under_way(&self, tasks: &[Task], history: &History) -> Option<String> {
        let claimed: HashSet<_> =
            done_elsewhere(tasks, history).into_iter().map(|task| &task.id).collect();
        if claimed.is_empty() {
            return None;
        }
        let repo = Repo::open(self.dir()).ok()?;
        let mut seen = HashSet::from([repo.head().ok()?.branch]);
        let holds_claimed_work = |branch: &String| {
            let landed = unreverted(&repo, Some(branch)).unwrap_or_default();
            landed.iter().any(|landed| claimed.contains(&landed.task))
        };
        let branches = history.runs().iter().rev().map(|run| run.start.branch.clone());
        branches.filter(|branch| seen.insert(branch.clone())).flatten().find(holds_claimed_work)
    }

    /// The `--branch` with which a run goes on: the one under way, or else the last run's.
    pub fn branch_to_go_on(&self, View { tasks, history, .. }: &View) -> Option<String> {
        self.branch_under_way(tasks, history).or_else(|| {
            let last = history.last_run().filter(|run| run.start.apart)?.start.branch.clone()?;
            let repo = Repo::open(self.dir()).ok()?;
            repo.tip(&last).ok()??;
            (repo.head().ok()?.branch.as_ref() != Some(&last)).then_some(last)
        })
    }

    /// Each task whose work is on the branch under way or else the checkout's, oldest first.
    pub fn work_on_branch(&self, view: &View) -> Result<Vec<(String, Landed)>> {
        let branch = self.branch_under_way(&view.tasks, &view.history);
        let standing = unreverted(&Repo::open(self.dir())?, branch.as_deref())?;
        let committed: HashSet<_> = standing.iter().map(|landed| &landed.task).collect();
        // After a squash merge or `--no-commit`, only the journal can tell of a task.
        let done = view.overview.tasks.iter().filter(|task| task.status == Status::Done);
        let others = done.filter(|task| !committed.contains(&task.id)).filter_map(|task| {
            Some((task.id.clone(), view.history.pass(&task.id)?.landed()?.clone()))
        });
        let commits = standing.iter().map(|landed| (landed.task.clone(), evidence_in(landed)));
        Ok(others.chain(commits).collect())
    }

    /// Each reverted task commit of the checkout's branch or a `--branch`, with its revert.
    pub fn reverts(&self, history: &History) -> HashMap<String, String> {
        let Ok(repo) = Repo::open(self.dir()) else { return HashMap::new() };
        let apart = history.runs().iter().filter(|run| run.start.apart);
        let branches: HashSet<_> =
            apart.map(|run| run.start.branch.as_deref()).chain([None]).collect();
        (branches.into_iter().flat_map(|branch| repo.landed(branch).unwrap_or_default()))
            .filter_map(|landed| Some((landed.commit.to_string(), landed.revert?.to_string())))
            .collect()
    }

    /// The project's path from the top of its repository, with which the paths in a patch start.
    pub fn path_in_repository(&self) -> String {
        Repo::open(self.dir()).map(|repo| repo.prefix().to_owned()).unwrap_or_default()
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

/// The tasks that the journal calls done, and the checkout's backlog does not.
fn done_elsewhere<'t>(tasks: &'t [Task], history: &History) -> Vec<&'t Task> {
    let open = tasks.iter().filter(|task| task.status != Status::Done);
    open.filter(|task| status_of(task, history) == Status::Done).collect()
}
