//! Gives a workspace virtualenvs of its own that read the user's packages. A copy would not do: a
//! virtualenv names its own folder, and an editable install names the checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use loopdex_git::{Area, Workspace};
use loopdex_process::{Backend, Command, Kind, find_program};

use super::Executor;
use crate::context::Context;
use crate::error::refuse;
use crate::{Error, Result};

const PYTHON_MANIFESTS: [&str; 4] = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"];
/// A `setup` with one of these makes the project's virtualenv itself.
const MAKES_VIRTUALENV: [&str; 3] = ["uv venv", "-m venv", "virtualenv"];

/// Whether `setup` makes the virtualenv in this folder.
fn is_made_by(setup: &[String], folder: &Path) -> bool {
    setup.iter().any(|command| {
        MAKES_VIRTUALENV.iter().any(|words| command.contains(words))
            || command.contains("uv sync") && folder.ends_with(".venv")
    })
}

fn is_virtualenv(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file() && folder.join("bin/python").exists()
}

/// The one that is activated in the user's shell.
pub(super) fn active() -> Option<PathBuf> {
    let folder = fs::canonicalize(std::env::var_os("VIRTUAL_ENV")?).ok()?;
    is_virtualenv(&folder).then_some(folder)
}

/// Changes when the user installs or removes a package, or turns to another Python.
pub(super) fn stamp(context: &Context, area: &Area) -> Vec<(PathBuf, Option<SystemTime>)> {
    let inside = area.virtualenvs().map(|folder| context.repo.root().join(folder));
    let system = find_program("python3").and_then(|python| Some(python.parent()?.parent()?.into()));
    let changing = |top: PathBuf| {
        let pythons = fs::read_dir(top.join("lib")).into_iter().flatten().flatten();
        let pythons =
            pythons.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"python"));
        pythons.map(|python| python.path().join("site-packages"))
    };
    let stamped = |folder: PathBuf| {
        let changed = folder.metadata().and_then(|found| found.modified()).ok();
        (folder, changed)
    };
    inside.chain(active()).chain(system).flat_map(changing).map(stamped).collect()
}

/// A container has its own Python.
fn is_in_container(context: &Context) -> bool {
    matches!(context.settings.sandbox.backend, Backend::Docker | Backend::Podman)
}

/// The Python outside the checkout that the project's commands would use, if they use one.
pub(super) fn outside_python(context: &Context, workspace: &Workspace) -> Option<PathBuf> {
    let has = |name: &str| workspace.project().join(name).is_file();
    match active() {
        _ if is_in_container(context) => None,
        Some(folder) if folder.starts_with(context.repo.root()) => None,
        Some(folder) => Some(folder.join("bin/python")),
        None if PYTHON_MANIFESTS.into_iter().any(has) && !has("poetry.lock") => {
            find_program("python3")
        }
        None => None,
    }
}

impl Executor<'_> {
    /// Gives the workspace its virtualenvs, except those that the `setup` commands will make.
    pub(super) fn make_virtualenvs(&self, setup: &[String]) -> Result<()> {
        let (context, workspace) = (self.context, &self.slot.workspace);
        for inside in workspace.area().virtualenvs().filter(|_| !is_in_container(context)) {
            let (source, target) =
                (context.repo.root().join(&inside), workspace.root().join(inside));
            if is_virtualenv(&source) && !is_made_by(setup, &source) {
                self.layer(&source.join("bin/python"), &target)?;
            }
        }
        let outside = outside_python(context, workspace);
        outside.map_or(Ok(()), |python| self.layer(&python, &workspace.virtualenv_beside()))
    }

    /// Makes `target` a virtualenv with the packages of `python`, and the workspace's own code.
    fn layer(&self, python: &Path, target: &Path) -> Result<()> {
        let (context, workspace) = (self.context, &self.slot.workspace);
        let script = workspace.tools().join("layer.py");
        loopdex_process::replace_file(&script, include_bytes!("layer.py"), 0o644, |_| Ok(()))
            .map_err(Error::io("write", &script))?;
        let output = Command::new(python)
            .args([&script, context.repo.root(), workspace.root(), target])
            .cwd(workspace.project())
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .timeout(context.settings.setup_timeout)
            .cancel(&context.cancel)
            .confine(context.tools.sandbox(), &self.access(Kind::Hook))
            .run()?;
        if !output.success() {
            refuse!(
                "{} could not make a virtualenv for the workspace, which would test the checkout's code \
                 without one; use Python 3.9 or later\n{}",
                python.display(),
                output.stderr.text().lines().last().unwrap_or_default()
            );
        }
        Ok(())
    }
}
