//! Writes an export.

use std::fs;
use std::path::Path;

use loopdex_git::Oid;
use loopdex_journal::{Evidence, History, Record};

use super::{EVENTS, MANIFEST, VERSION, bundle_in, hide_from_git};
use crate::context::Context;
use crate::error::refuse;
use crate::files::write_file;
use crate::{Error, Result};

/// Checks at the start of a run that the export can be written, so that no work is lost later.
pub(crate) fn prepare_export(context: &Context, folder: &Path) -> Result<()> {
    if context.options.goal.is_some() {
        refuse!(
            "`land` takes only tasks of the backlog, so a goal cannot be exported; use `loopdex task add`"
        );
    }
    fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    // An earlier export in this folder must not vouch for a job that dies.
    let _ = fs::remove_file(folder.join(MANIFEST));
    hide_from_git(context, folder);
    Ok(())
}

pub(crate) fn export(context: &Context, history: &History, folder: &Path) -> Result<()> {
    let layout = context.project.layout();
    let numbers = history.last_run().map_or(&[][..], |run| &run.attempts);
    let mut records = Record::read_all(&layout.events())?;
    records.retain(|record| record.event.attempt().is_some_and(|number| numbers.contains(&number)));
    let lines = records.iter().map(|record| format!("{}\n", serde_json::json!(record)));
    write_file(&folder.join(EVENTS), &lines.collect::<String>())?;
    for attempt in history.among(numbers) {
        let number = attempt.number();
        let (evidence, copy) = (layout.evidence(number), Evidence::under(folder, number));
        for name in evidence.files() {
            write_file(&copy.path().join(&name), &evidence.read(&name).unwrap_or_default())?;
        }
        if let Some(commit) =
            attempt.landed().and_then(|landed| Oid::parse(landed.commit.as_ref()?))
            && let Some(parent) = context.repo.parent_of(&commit)?
        {
            let file = std::path::absolute(bundle_in(folder, number));
            let file = file.map_err(Error::io("write", folder))?;
            context.repo.write_bundle(&parent, &commit, &file)?;
        }
    }
    // Last, so that a job that died while exporting counts as lost.
    let manifest = serde_json::json!({"version": VERSION, "attempts": numbers.len()});
    write_file(&folder.join(MANIFEST), &format!("{manifest}\n"))
}
