//! The facts of a report, which are also its JSON.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use loopdex_backlog::Status;
use loopdex_journal::{
    AcceptanceView, Attempt, Counts, Finding, History, Landed, Overview, Run, RunEnd, RunStart,
    Spend, Step, TaskView, Wait,
};
use loopdex_secrets::printable;
use serde::Serialize;

use crate::handover::Handover;
use crate::needs::{self, Need};
use crate::{html, junit, markdown, outline, summary};

/// The latest run or the whole branch, and every task that still needs the user.
#[derive(Debug, Clone, Serialize)]
pub struct Report {
    version: u32,
    pub(crate) running: bool,
    pub(crate) run: Option<RunFacts>,
    /// If the latest run began no attempt: the start of the one whose work and cost are shown.
    pub(crate) earlier_run: Option<Timestamp>,
    pub(crate) counts: Counts,
    pub(crate) before_use: Handover,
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
    /// Each time that its work was rejected or undone, and why.
    pub(crate) sent_back: Vec<String>,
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
    /// Gathers the facts of the latest run. Times are shown in the system's zone.
    pub fn new(overview: &Overview, history: &History) -> Self {
        let worked = Vec::from_iter(history.run_to_report().map(|(_, run)| run));
        let attempts = worked.iter().flat_map(|run| history.among(&run.attempts));
        let open = overview.tasks.iter().filter(|task| task.status != Status::Done);
        let open: HashSet<_> = open.map(|task| &task.id).collect();
        let landed = attempts.filter_map(|attempt| {
            let reopened = open.contains(&attempt.start.task) || attempt.undone.is_some();
            Some(Landing { reopened, ..Landing::new(attempt, history)? })
        });
        Self::of_runs(overview, history, &worked, landed.collect())
    }

    /// The same about a whole branch, from each task's id and what its commit says of it.
    pub fn of_branch(overview: &Overview, history: &History, work: Vec<(String, Landed)>) -> Self {
        let titles: HashMap<_, _> =
            overview.tasks.iter().map(|task| (&task.id, &task.title)).collect();
        let landing = |(task, work): (String, Landed)| {
            let recorded = history.attempts_at(&task).rfind(|attempt| {
                attempt.landed().is_some_and(|landed| landed.commit == work.commit)
            });
            recorded.and_then(|attempt| Landing::new(attempt, history)).unwrap_or_else(|| {
                let title = titles.get(&task).map(|title| (*title).clone()).unwrap_or_default();
                Landing { concerns: work.concerns(), task, title, work, ..Landing::default() }
            })
        };
        let landed: Vec<_> = work.into_iter().map(landing).collect();
        let numbers: HashSet<_> = landed.iter().map(|landing| landing.attempt).collect();
        let latest = history.run_to_report().map(|(index, _)| index);
        let has_part = |(index, run): &(usize, &Run)| {
            Some(*index) == latest || run.attempts.iter().any(|number| numbers.contains(number))
        };
        let runs = history.runs().iter().enumerate().filter(has_part).map(|(_, run)| run);
        let report = Self::of_runs(overview, history, &runs.collect::<Vec<_>>(), landed);
        Self { covers_branch: true, ..report }
    }

    fn of_runs(
        overview: &Overview,
        history: &History,
        runs: &[&Run],
        landed: Vec<Landing>,
    ) -> Self {
        let run = history.last_run();
        let earlier = history.run_to_report().filter(|(index, _)| index + 1 < history.runs().len());
        let attempts: Vec<&Attempt> =
            runs.iter().flat_map(|run| history.among(&run.attempts)).collect();
        let views: HashMap<&str, &TaskView> =
            overview.tasks.iter().map(|task| (task.id.as_str(), task)).collect();
        let mut by_role = BTreeMap::<String, Spend>::new();
        for call in attempts.iter().flat_map(|attempt| &attempt.calls) {
            by_role.entry(call.role.clone()).or_default().add(&call.into());
        }
        let mut spend = Spend::default();
        for run in runs {
            spend.add(&run.spend);
            if run.acceptance_spend.calls > 0 {
                by_role.entry("acceptor".into()).or_default().add(&run.acceptance_spend);
            }
        }
        let open = overview.tasks.iter().filter(|task| task.status != Status::Done);
        Self {
            version: 1,
            running: overview.running,
            run: run.map(|run| RunFacts::new(run, &attempts)),
            earlier_run: earlier.map(|(_, run)| run.started),
            counts: overview.counts(),
            before_use: Handover::of(&landed),
            acceptance: overview.acceptance.clone(),
            needs_you: needs::gather(overview, history, &views),
            landed,
            open: open.cloned().collect(),
            spend,
            by_task: costs(&attempts),
            by_role,
            covers_branch: false,
            zone: TimeZone::system(),
        }
    }

    /// Whether the latest run began no attempt.
    pub fn is_idle(&self) -> bool {
        self.earlier_run.is_some() || self.by_task.is_empty()
    }

    /// `report.md`, which also serves as a pull request's body or a job's summary.
    pub fn markdown(&self) -> String {
        markdown::draw("loopdex report", &outline::of(self))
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
    fn new(attempt: &Attempt, history: &History) -> Option<Self> {
        let (work, review) = (attempt.landed()?, attempt.review());
        let tries = history.attempts_at(&attempt.start.task);
        let so_far = tries.filter(|earlier| earlier.number() <= attempt.number());
        Some(Self {
            work: work.clone(),
            concerns: work.concerns(),
            task: attempt.start.task.clone(),
            title: attempt.start.title.clone(),
            attempt: attempt.number(),
            sent_back: so_far.flat_map(setbacks).collect(),
            critic: review.map(|review| review.reason.clone()).filter(|reason| !reason.is_empty()),
            findings: review.map(|review| review.findings.clone()).unwrap_or_default(),
            reopened: false,
        })
    }
}

/// Why an attempt failed, or else each rejection that it got over, and an undo.
fn setbacks(attempt: &Attempt) -> Vec<String> {
    let name = format!("loop-{}", attempt.number());
    let sent_back =
        |step: Step, why: &str| format!("Sent back at {} in {name}: {why}", step.name());
    if let Some(failure) = attempt.failure() {
        return vec![sent_back(failure.step, &failure.reason)];
    }
    let undone = attempt.undone.iter().map(|why| match why.as_str() {
        "" => format!("Undone after {name}"),
        why => format!("Undone after {name}: {why}"),
    });
    let polished = attempt.judgements.iter().filter(|said| said.verdict == "polish");
    let polished = polished.map(|said| format!("Sent back to polish in {name}: {}", said.reason));
    let rejected = attempt.rejections().map(|said| sent_back(said.step, &said.reason));
    rejected.chain(polished).chain(undone).collect()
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
