//! The facts of a report, which are also its JSON.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use loopdex_backlog::Status;
use loopdex_journal::{
    AcceptanceView, Attempt, Counts, Finding, History, Landed, Overview, Run, RunEnd, RunStart,
    Spend, TaskView, Wait,
};
use loopdex_secrets::printable;
use serde::Serialize;

use crate::needs::{self, Need};
use crate::{html, junit, markdown, outline, summary};

/// The latest run, and every task that still needs the user.
#[derive(Debug, Clone, Serialize)]
pub struct Report {
    version: u32,
    pub(crate) running: bool,
    pub(crate) run: Option<RunFacts>,
    /// If the latest run began no attempt: the start of the one whose work and cost are shown.
    pub(crate) earlier_run: Option<Timestamp>,
    pub(crate) counts: Counts,
    pub(crate) acceptance: Option<AcceptanceView>,
    pub(crate) needs_you: Vec<Need>,
    pub(crate) landed: Vec<Landing>,
    /// The tasks that are not done, in file order.
    pub(crate) open: Vec<TaskView>,
    pub(crate) spend: Spend,
    /// The costliest first.
    pub(crate) by_task: Vec<TaskCost>,
    pub(crate) by_role: BTreeMap<String, Spend>,
    #[serde(skip)]
    pub(crate) covers_branch: bool,
    #[serde(skip)]
    pub(crate) zone: TimeZone,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct RunFacts {
    #[serde(flatten)]
    pub(crate) start: RunStart,
    pub(crate) started: Timestamp,
    pub(crate) millis: u64,
    /// None while it runs, and if it was killed.
    pub(crate) end: Option<RunEnd>,
    pub(crate) paused: bool,
    pub(crate) waiting: Option<Wait>,
    pub(crate) limits: Vec<Wait>,
    pub(crate) notes: Vec<String>,
}

/// A task that passed in the run.
#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct Landing {
    pub(crate) task: String,
    pub(crate) title: String,
    pub(crate) attempt: u64,
    #[serde(flatten)]
    pub(crate) work: Landed,
    pub(crate) concerns: Vec<String>,
    /// The critic's reason.
    pub(crate) critic: Option<String>,
    pub(crate) findings: Vec<Finding>,
    /// Whether it has been undone or retried since.
    pub(crate) reopened: bool,
}

#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct TaskCost {
    pub(crate) task: String,
    pub(crate) title: String,
    pub(crate) attempts: usize,
    /// The whole time of its attempts, commands included.
    pub(crate) millis: u64,
    pub(crate) spend: Spend,
}

impl Report {
    /// Gathers the facts. Times are shown in the system's zone.
    pub fn new(overview: &Overview, history: &History) -> Self {
        let run = history.last_run();
        // Running again in the morning, with nothing left to do, must not blank the night's report.
        let is_idle = run.is_some_and(|run| run.end.is_some() && run.attempts.is_empty());
        let earlier = history.runs().iter().rfind(|run| is_idle && !run.attempts.is_empty());
        let worked = earlier.or(run);
        let attempts: Vec<&Attempt> =
            worked.iter().flat_map(|run| history.among(&run.attempts)).collect();
        let views: HashMap<&str, &TaskView> =
            overview.tasks.iter().map(|task| (task.id.as_str(), task)).collect();
        let mut by_role = BTreeMap::<String, Spend>::new();
        for call in attempts.iter().flat_map(|attempt| &attempt.calls) {
            by_role.entry(call.role.clone()).or_default().add(&call.into());
        }
        let accepting = worked.map(|run| run.acceptance_spend).filter(|spend| spend.calls > 0);
        by_role.extend(accepting.map(|spend| ("acceptor".to_owned(), spend)));
        let open = overview.tasks.iter().filter(|task| task.status != Status::Done);
        Self {
            version: 1,
            running: overview.running,
            run: run.map(|run| RunFacts::new(run, &attempts)),
            earlier_run: earlier.map(|run| run.started),
            counts: overview.counts(),
            acceptance: overview.acceptance.clone(),
            needs_you: needs::gather(overview, history, &views),
            landed: attempts.iter().filter_map(|attempt| Landing::new(attempt, &views)).collect(),
            open: open.cloned().collect(),
            spend: worked.map(|run| run.spend).unwrap_or_default(),
            by_task: costs(&attempts),
            by_role,
            covers_branch: false,
            zone: TimeZone::system(),
        }
    }

    /// The same about a whole branch: each task's id and title, and what its commit says of it.
    #[must_use]
    pub fn covering(
        mut self,
        work: impl Iterator<Item = (String, String, Landed)>,
        history: &History,
    ) -> Self {
        let landing = |(task, title, work): (String, String, Landed)| {
            let recorded = history.attempts_at(&task).find(|attempt| {
                attempt.landed().is_some_and(|landed| landed.commit == work.commit)
            });
            recorded.and_then(|attempt| Landing::new(attempt, &HashMap::new())).unwrap_or_else(
                || Landing { concerns: work.concerns(), task, title, work, ..Landing::default() },
            )
        };
        (self.landed, self.covers_branch) = (work.map(landing).collect(), true);
        self
    }

    /// Whether the latest run began no attempt.
    pub fn is_idle(&self) -> bool {
        self.earlier_run.is_some() || self.by_task.is_empty()
    }

    /// `report.md`, which also serves as a pull request's body or a job's summary.
    pub fn markdown(&self) -> String {
        markdown::draw(&outline::of(self))
    }

    /// One page that needs no other file. `diff` gives an attempt's patch, if there is one.
    pub fn html(&self, diff: &dyn Fn(u64) -> Option<String>) -> String {
        html::draw(&outline::of(self), diff)
    }

    /// Every fact, uncut, under a `version`.
    pub fn json(&self) -> String {
        let json = serde_json::to_string_pretty(self).expect("a report's maps have string keys");
        // JSON leaves bare some characters that a terminal acts on.
        let mut safe = String::with_capacity(json.len() + 1);
        for c in json.chars() {
            let mut buffer = [0; 4];
            let bare = c.encode_utf8(&mut buffer);
            if printable(bare) == *bare {
                safe.push(c);
            } else {
                let _ = write!(safe, "\\u{:04x}", u32::from(c));
            }
        }
        safe + "\n"
    }

    /// JUnit XML, with a case for each task that landed in the run or is still open.
    pub fn junit(&self) -> String {
        junit::draw(self)
    }

    /// The short, plain summary that ends a run on the terminal.
    pub fn text(&self) -> String {
        summary::text(self)
    }

    /// One line for a notification. It holds no text from a task or an agent.
    pub fn headline(&self) -> String {
        summary::headline(self)
    }
}

impl RunFacts {
    fn new(run: &Run, attempts: &[&Attempt]) -> Self {
        let of_attempts = attempts.iter().flat_map(|attempt| {
            attempt.notes.iter().map(|note| format!("loop-{}: {note}", attempt.number()))
        });
        Self {
            start: run.start.clone(),
            started: run.started,
            millis: millis(run.started, run.last_seen),
            end: run.end.clone(),
            paused: run.paused,
            waiting: run.waiting.clone(),
            limits: run.limits.clone(),
            notes: run.notes.iter().cloned().chain(of_attempts).collect(),
        }
    }
}

impl Landing {
    fn new(attempt: &Attempt, views: &HashMap<&str, &TaskView>) -> Option<Self> {
        let (work, review) = (attempt.landed()?, attempt.review());
        let view = views.get(&*attempt.start.task);
        Some(Self {
            work: work.clone(),
            concerns: work.concerns(),
            task: attempt.start.task.clone(),
            title: attempt.start.title.clone(),
            attempt: attempt.number(),
            critic: review.map(|review| review.reason.clone()).filter(|reason| !reason.is_empty()),
            findings: review.map(|review| review.findings.clone()).unwrap_or_default(),
            reopened: view.is_some_and(|task| task.status != Status::Done),
        })
    }
}

fn costs(attempts: &[&Attempt]) -> Vec<TaskCost> {
    let mut tasks = BTreeMap::<&str, TaskCost>::new();
    for attempt in attempts {
        let cost = tasks.entry(&attempt.start.task).or_default();
        cost.task.clone_from(&attempt.start.task);
        cost.title.clone_from(&attempt.start.title);
        cost.attempts += 1;
        cost.millis = cost.millis.saturating_add(millis(attempt.started, attempt.last_seen));
        cost.spend.add(&attempt.spend());
    }
    let mut costs: Vec<_> = tasks.into_values().collect();
    costs
        .sort_by_key(|cost| Reverse((cost.spend.tokens.map(|tokens| tokens.total()), cost.millis)));
    let dollars = |cost: &TaskCost| cost.spend.cost_usd.unwrap_or_default();
    costs.sort_by(|a, b| dollars(b).total_cmp(&dollars(a)));
    costs
}

/// Zero if the clock was set back.
fn millis(from: Timestamp, to: Timestamp) -> u64 {
    to.duration_since(from).as_millis().try_into().unwrap_or_default()
}
