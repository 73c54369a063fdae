//! `loopdex lint`.

use loopdex_backlog::Diagnostic;
use serde_json::json;

use crate::args::Global;
use crate::exit::{self, Exit, OK, REFUSED};
use crate::output::{self, Line, Tone, count};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        // A file that cannot be read at all is a finding too, and JSON stays JSON.
        let findings = match global.open().and_then(|project| Ok(project.lint()?)) {
            Ok(findings) => findings,
            Err(error) => match exit::problems(&error) {
                Some(problems) => problems.0.clone(),
                None if self.json => vec![Diagnostic::error("", error.to_string(), "")],
                None => return Err(error),
            },
        };
        let errors = findings.iter().filter(|finding| finding.is_error()).count();
        let warnings = findings.len() - errors;
        if self.json {
            let ok = errors == 0;
            output::json(
                &json!({"version": 1, "ok": ok, "errors": errors, "warnings": warnings, "diagnostics": findings}),
            )?;
        } else {
            let tone = if errors == 0 { Tone::Good } else { Tone::Bad };
            let tally = match findings.is_empty() {
                true => "No problems found.".to_owned(),
                false => format!("{}, {}.", count(errors, "error"), count(warnings, "warning")),
            };
            output::print(
                output::diagnostics(&findings).into_iter().chain([Line::new().add(tone, tally)]),
            );
        }
        Ok(if errors == 0 { OK } else { REFUSED })
    }
}
