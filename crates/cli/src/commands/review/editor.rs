//! Edits one task in the user's editor.

use std::fs;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use loopdex_backlog::{Task, parse_task};
use loopdex_engine::{Project, Steer};

use super::require_unchanged;
use crate::{exit, input, output};

pub(super) fn edit(project: &Project, task: &Task) -> anyhow::Result<()> {
    let file = tempfile::Builder::new().prefix("loopdex-task-").suffix(".yaml").tempfile();
    let file = file.context("cannot make a temporary file; check TMPDIR")?.into_temp_path();
    fs::write(&file, task.to_yaml()).context("cannot write a temporary file; check TMPDIR")?;
    open(&file)?;
    while let Err(error) = save(project, task, &file) {
        exit::failure(&error);
        if !(input::attended() && input::confirm("Edit it again?")) || open(&file).is_err() {
            bail!("the task is unchanged; your edit is kept in {}", file.keep()?.display());
        }
    }
    Ok(())
}

fn open(file: &Path) -> anyhow::Result<()> {
    let mut named = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok());
    let editor = named.find(|value| !value.trim().is_empty()).unwrap_or_else(|| "vi".into());
    // As in git, the variable is a shell command that may have arguments of its own.
    let script = format!("{editor} \"$@\"");
    let status = loopdex_process::interactive(
        "sh",
        ["-c".as_ref(), script.as_ref(), "sh".as_ref(), file.as_os_str()],
    )?;
    ensure!(status.success(), "`{editor}` failed ({status}), so the task is unchanged; set EDITOR");
    Ok(())
}

fn save(project: &Project, before: &Task, file: &Path) -> anyhow::Result<()> {
    let text = fs::read_to_string(file).context("cannot read the edited task; save it as UTF-8")?;
    let mut task = parse_task(&text)?;
    // Otherwise deleting the `status` line would approve a draft that nobody has seen in its new form.
    task.status = before.status;
    if task == *before {
        output::say("Nothing changed.");
        return Ok(());
    }
    require_unchanged(project, before)?;
    output::say(&project.steer(Steer::Update { id: before.id.clone(), task: Box::new(task) })?);
    Ok(())
}
