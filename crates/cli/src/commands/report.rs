//! `loopdex report`.

use clap::ValueEnum;
use loopdex_engine::{Project, View};
use loopdex_journal::{Evidence, History};
use loopdex_report::Report;

use crate::args::Global;
use crate::exit::{Exit, OK};
use crate::output::{Stream, clean};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The form of the report; html is one file, with the diffs
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Cover every task that has landed on the branch, not only the last run
    #[arg(long)]
    all: bool,
}

#[derive(Debug, Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    #[value(alias = "markdown")]
    Md,
    Json,
    Junit,
    Html,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        let project = global.open()?;
        let report = if self.all { of_branch(&project) } else { gather(&project) }?;
        let diff = |attempt| {
            project.layout().evidence(attempt).read(Evidence::DIFF).map(|patch| clean(&patch))
        };
        Stream::Out.write(&loopdex_secrets::printable(&match self.format {
            Format::Md => report.markdown(),
            Format::Json => report.json(),
            Format::Junit => report.junit(),
            Format::Html => report.html(&diff),
        }));
        Ok(OK)
    }
}

/// The report of a `--goal`, which has nothing to do with the backlog.
pub(super) fn of_goal(project: &Project) -> anyhow::Result<Report> {
    let view = project.view_of(None, History::read(project.layout())?);
    Ok(Report::new(&view.overview, &view.history))
}

pub(super) fn gather(project: &Project) -> anyhow::Result<Report> {
    let View { overview, history, .. } = redacted(project.view()?);
    Ok(Report::new(&overview, &history))
}

fn of_branch(project: &Project) -> anyhow::Result<Report> {
    let view = project.view()?;
    let work = project.work_on_branch(&view)?;
    let View { overview, history, .. } = redacted(view);
    Ok(Report::of_branch(&overview, &history, work))
}

/// Redacting finished markup could cut through a tag, so the parts are redacted: the journal's and
/// the commits' when they were stored, and the backlog's here.
fn redacted(mut view: View) -> View {
    for task in &mut view.overview.tasks {
        let ids = task.depends.iter_mut().chain(&mut task.waiting_on);
        for text in ids.chain([&mut task.id, &mut task.title]).chain(&mut task.reason) {
            *text = clean(text);
        }
    }
    view
}
