//! What each kind of child may reach, and on which terms a command runs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use loopdex_process::{Access, Door, Footprint, Kind};
use loopdex_secrets::may_hold_secrets;
use walkdir::{DirEntry, WalkDir};

use super::{Executor, virtualenvs};
use crate::context::Context;

/// How verify commands and checks run, where that is not as the settings have it.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Terms {
    pub(crate) kind: Kind,
    pub(crate) time_limit: Option<Duration>,
    pub(crate) limits: Option<Footprint>,
    pub(crate) opened: Vec<Door>,
    /// Whether the first failure ends the list of commands.
    pub(crate) stops_early: bool,
    /// Whether the commands do without what `setup` builds, so that it need not run for each tree.
    pub(crate) is_unbuilt: bool,
    /// Whether it is an experiment, whose output is neither shown nor kept.
    pub(crate) is_unrecorded: bool,
}

impl Terms {
    /// With no network, unless the user has allowed it.
    pub(crate) fn trial() -> Self {
        Self { kind: Kind::Trial, ..Self::default() }
    }
}

/// Reads the package managers' settings from the checkout. The workspace's copies are not used,
/// since an agent could edit them to name any variable.
pub(super) fn package_settings(context: &Context) -> String {
    let folders = [context.repo.root(), context.repo.project()];
    let files = folders
        .iter()
        .flat_map(|folder| loopdex_toolchain::package_settings().map(|name| folder.join(name)));
    files
        .filter(|file| file.is_file())
        .filter_map(|file| std::fs::read_to_string(file).ok())
        .collect()
}

fn holds_secrets(path: &Path) -> bool {
    path.is_file() && path.file_name().is_some_and(|name| may_hold_secrets(&name.to_string_lossy()))
}

/// Finds `.env` files with secrets, three levels deep to reach a monorepo's packages.
fn env_files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_source = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        name != ".git" && !loopdex_toolchain::is_tools_folder(&name)
    };
    let entries = WalkDir::new(folder)
        .min_depth(1)
        .max_depth(3)
        .into_iter()
        .filter_entry(is_source)
        .flatten();
    let named = entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b".env"));
    named.map(DirEntry::into_path).filter(|path| holds_secrets(path))
}

impl Executor<'_> {
    pub(crate) fn on_terms<T>(&mut self, terms: Terms, work: impl FnOnce(&mut Self) -> T) -> T {
        let usual = std::mem::replace(&mut self.terms, terms);
        let result = work(self);
        self.terms = usual;
        result
    }

    pub(super) fn access(&self, kind: Kind) -> Access {
        let (Context { project, repo, settings, .. }, workspace) =
            (self.context, &self.slot.workspace);
        let mut closed = vec![repo.root().into(), workspace.area().folder().into()];
        closed.extend(repo.git_dirs());
        closed.extend(workspace.neighbours().iter().flat_map(|folder| env_files_in(folder)));
        let mut needed = workspace.needs();
        let mut opened = Vec::new();
        if kind == Kind::Agent {
            needed.retain(|path| !holds_secrets(path));
            needed.extend(project.layout().evidence(0).path().parent().map(PathBuf::from));
        } else {
            opened.extend(settings.verify_env.iter().cloned().map(Door::Variable));
        }
        let is_on_terms = kind == self.terms.kind;
        opened.extend(self.terms.opened.iter().filter(|_| is_on_terms).cloned());
        Access {
            kind,
            workspace: workspace.root().into(),
            write_workspace: true,
            home: Some(workspace.home()),
            closed,
            borrowed: workspace.area().borrowed(),
            needed,
            writable: vec![workspace.tools().into()],
            read_only: virtualenvs::active().into_iter().collect(),
            opened,
            package_settings: self.slot.package_settings.clone(),
            limits: self.terms.limits.filter(|_| is_on_terms),
            ..Access::default()
        }
    }
}
