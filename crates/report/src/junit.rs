//! Draws the report as JUnit XML, for a CI system's test view.

use std::collections::{HashMap, HashSet};

use loopdex_journal::TaskView;
use loopdex_secrets::one_line;

use crate::needs::{Kind, Need};
use crate::report::Report;
use crate::words::{few_lines, ids, markup_text, task_name};

const LONGEST_MESSAGE: usize = 500;
const LINES: usize = 40;

struct Case {
    name: String,
    millis: u64,
    /// `failure`, `error`, `skipped`, or for a pass `system-out`.
    element: &'static str,
    message: String,
    details: Vec<String>,
}

pub(crate) fn draw(report: &Report) -> String {
    let times: HashMap<&str, u64> =
        report.by_task.iter().map(|cost| (&*cost.task, cost.millis)).collect();
    let time = |id: &str| times.get(id).copied().unwrap_or_default();
    let needs = || report.needs_you.iter().filter(|need| need.kind != Kind::Drafts);
    let mut cases: Vec<Case> = needs().map(|need| trouble(need, time)).collect();
    cases.extend(report.landed.iter().filter(|landing| !landing.reopened).map(|landing| Case {
        name: landing.name(),
        millis: time(&landing.task),
        element: "system-out",
        message: String::new(),
        details: [vec![landing.facts().join(", ")], landing.concerns.clone()].concat(),
    }));
    let told: HashSet<&str> = needs().filter_map(|need| need.task.as_deref()).collect();
    cases.extend(report.open.iter().filter(|task| !told.contains(&*task.id)).map(not_run));

    let count = |element| cases.iter().filter(|case| case.element == element).count();
    let totals = format!(
        r#"name="loopdex" tests="{}" failures="{}" errors="{}" skipped="{}" time="{}""#,
        cases.len(),
        count("failure"),
        count("error"),
        count("skipped"),
        seconds(report.run.as_ref().map_or(0, |run| run.millis)),
    );
    let cases: String = cases.iter().map(Case::xml).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  \
         <testsuite {totals}>\n{cases}  </testsuite>\n</testsuites>\n"
    )
}

fn trouble(need: &Need, time: impl Fn(&str) -> u64) -> Case {
    let (element, own_case) = match need.kind {
        Kind::Stopped => ("error", true),
        Kind::Regression => ("failure", true),
        Kind::Interrupted | Kind::Skipped => ("skipped", false),
        _ => ("failure", false),
    };
    let mut details = few_lines(&need.reason, LINES);
    details.extend(need.excerpt_lines(LINES));
    details.extend(
        [need.hint.clone(), need.proposal_text(), need.waiting_text()].into_iter().flatten(),
    );
    details.extend(need.next.iter().map(|next| format!("{}  # {}", next.command, next.purpose)));
    Case {
        // A task keeps one name from night to night, so that its history can be followed.
        name: if own_case { format!("{}: {}", need.label(), need.name()) } else { need.name() },
        millis: need.task.as_deref().filter(|_| !own_case).map_or(0, time),
        element,
        message: format!("{}: {}", need.label(), need.reason),
        details,
    }
}

fn not_run(task: &TaskView) -> Case {
    let message = match &task.waiting_on[..] {
        [] => task.status.to_string(),
        others => format!("{}; waits on {}", task.status, ids(others, false)),
    };
    let name = task_name(&task.id, &task.title);
    Case { name, millis: 0, element: "skipped", message, details: Vec::new() }
}

impl Case {
    fn xml(&self) -> String {
        let (name, time, element) = (markup_text(&self.name), seconds(self.millis), self.element);
        let message = match markup_text(&one_line(&self.message, LONGEST_MESSAGE)) {
            message if message.is_empty() => message,
            message => format!(r#" message="{message}""#),
        };
        let details = markup_text(&self.details.join("\n"));
        format!(
            "    <testcase classname=\"loopdex\" name=\"{name}\" time=\"{time}\">\n      \
             <{element}{message}>{details}</{element}>\n    </testcase>\n"
        )
    }
}

fn seconds(millis: u64) -> String {
    format!("{}.{:03}", millis / 1000, millis % 1000)
}
