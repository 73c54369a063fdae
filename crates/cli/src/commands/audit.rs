//! `loopdex audit`.

use loopdex_engine::AuditVerdict;

use crate::args::Global;
use crate::exit::{Exit, FAULT, OK};
use crate::output::{self, Line, Tone, count, short_hash};
use crate::signals;
use crate::view::View;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The branch whose tasks are checked [default: the current one]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        let (project, cancel) = (global.open()?, signals::watch()?);
        let view = View::new(global, &cancel, "Auditing");
        let audited = project.audit(self.branch.as_deref(), &view, &cancel)?;
        drop(view);
        let (mut pass, mut fail) = (0, 0);
        for landed in &audited {
            let row = |tone, mark, words: &str| {
                let name = Line::new().add(tone, mark).bold(format!(" {}", landed.task));
                let commit = short_hash(&landed.commit);
                output::print([name.dim(format!("  {commit}  ")).plain(words)]);
            };
            match &landed.verdict {
                AuditVerdict::Holds => {
                    pass += 1;
                    row(Tone::Good, "✓", "passes");
                }
                AuditVerdict::Fails { summary, excerpt } => {
                    fail += 1;
                    row(Tone::Bad, "✗", &format!("fails: {summary}"));
                    let lines = Line::each(Tone::Dim, excerpt);
                    output::print(lines.into_iter().map(|line| line.indent(4)));
                }
                AuditVerdict::Skipped(why) => row(Tone::Dim, "-", &format!("skipped: {why}")),
            }
        }
        let (all, skipped) = (count(audited.len(), "landed task"), audited.len() - pass - fail);
        output::say(&format!("{all}: {pass} passed, {fail} failed, {skipped} skipped."));
        Ok(if fail > 0 { FAULT } else { OK })
    }
}
