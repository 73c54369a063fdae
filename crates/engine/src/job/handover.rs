//! Works out what the owner has to do before using a task's work.

use std::collections::{BTreeMap, BTreeSet};

use loopdex_git::{Change, FileDiff, Oid, Patch};
use loopdex_journal::{Todo, Topic};
use loopdex_secrets::one_line;
use loopdex_toolchain::{
    declares_dependencies, dependencies, is_lock_file, is_migration, migration_command,
};

use super::attempt::Attempt;
use crate::Result;
use crate::error::some_of;
use crate::rules::handover::variables_in;

/// Each variable costs a search of the whole tree. Those past this many are taken to be new.
const MAX_SEARCHES: usize = 30;
const LONGEST_TEXT: usize = 500;

impl Attempt<'_> {
    /// The workspace must hold the work, since the way to install it is told from the files.
    pub(super) fn before_use(&self, work: &Patch) -> Result<Vec<Todo>> {
        let mut changes = self.context.repo.changes(&work.base, &work.tree)?;
        changes.retain(|change| change.new.is_some());
        let mut todos = Vec::from_iter(self.dependencies(work, &changes)?);
        changes.retain(|change| !self.context.tools.tests.contains(&change.path));
        todos.extend(self.variables(work, &changes)?);
        todos.extend(self.migrations(work, &changes));
        todos.extend(self.executor.for_user.iter().map(|line| Todo::new(Topic::ForUser, line)));
        let secrets = self.context.project.secrets();
        let redact = |text: &String| secrets.redact(text).into_owned();
        let clean = |todo: Todo| Todo {
            text: one_line(&redact(&todo.text), LONGEST_TEXT),
            commands: todo.commands.iter().map(redact).collect(),
            ..todo
        };
        Ok(todos.into_iter().map(clean).collect())
    }

    fn dependencies(&self, work: &Patch, changes: &[Change]) -> Result<Option<Todo>> {
        let (mut paths, mut named) = (Vec::new(), Vec::new());
        let manifests = changes.iter().map(|change| &change.path);
        for path in manifests.filter(|path| declares_dependencies(path)) {
            let read = |tree| -> Result<_> {
                let packages =
                    dependencies(path, &self.context.document(tree, path)?.unwrap_or_default());
                let shown = |(name, versions): (String, String)| {
                    let is_joined = versions.is_empty() || versions.contains('=');
                    format!("{name}{}{versions}", if is_joined { "" } else { " " })
                };
                Ok(packages
                    .map(|packages| packages.into_iter().map(shown).collect::<BTreeSet<_>>()))
            };
            let new = match read(&work.base)?.zip(read(&work.tree)?) {
                Some((before, after)) if after.is_subset(&before) => continue,
                Some((before, after)) => Some(some_of(after.difference(&before))),
                None => None,
            };
            paths.push(path);
            named.push(new.map_or_else(|| format!("`{path}`"), |new| format!("{new} in `{path}`")));
        }
        let commands = paths.iter().flat_map(|path| self.installers(&work.tree, path));
        Ok(todo(Topic::Dependencies, named.join("; "), commands))
    }

    /// The project's own `setup`, or else what the tools around a manifest suggest.
    fn installers(&self, tree: &Oid, manifest: &str) -> Vec<String> {
        let (settings, project) = (self.context.settings, self.executor.slot.workspace.project());
        let detect = |folder: &str| loopdex_toolchain::detect(&project.join(folder));
        let usual = detect("");
        if !settings.setup.is_empty() && !settings.infers_setup {
            // Commands that only create an environment are dropped, since the owner has one.
            let installs = |command: &&String| !usual.bootstrap.contains(command);
            return settings.setup.iter().filter(installs).cloned().collect();
        }
        // The outermost manifest of its kind installs for the members of a workspace too.
        let name = manifest.rsplit('/').next().unwrap_or(manifest);
        let is_home = |folder: &&str| self.has(tree, &format!("{folder}{name}"));
        // A lock file, unlike a manifest, is always installed from its own folder.
        let mut folders = folders_above(manifest);
        let folder = if is_lock_file(name) { folders.next_back() } else { folders.find(is_home) };
        let folder = folder.unwrap_or_default();
        let own = detect(folder).setup;
        let own: Vec<_> = own.iter().filter_map(|command| in_folder(folder, command)).collect();
        if own.is_empty() { usual.setup } else { own }
    }

    fn variables(&self, work: &Patch, changes: &[Change]) -> Result<Option<Todo>> {
        let is_code = |change: &&Change| !change.path.ends_with(".md");
        let diffs =
            self.context.repo.diff(&Vec::from_iter(changes.iter().filter(is_code).cloned()))?;
        let mut read = BTreeMap::new();
        for FileDiff { change: Change { path, .. }, added, .. } in
            diffs.iter().filter(|diff| !diff.binary)
        {
            let names = added.iter().flat_map(|line| variables_in(path, &line.text));
            read.extend(names.map(|name| (name, path)));
        }
        let mut new = Vec::new();
        for (place, (name, path)) in read.into_iter().enumerate() {
            if place >= MAX_SEARCHES || !self.was_read(&work.base, name, path)? {
                new.push(format!("`{name}`"));
            }
        }
        Ok(todo(Topic::Variables, new.join(", "), []))
    }

    /// Whether a file of the same kind as `path` read the variable. A plan that quotes it does not.
    fn was_read(&self, base: &Oid, name: &str, path: &str) -> Result<bool> {
        let repo = &self.context.repo;
        let is_alike = |other: &String| other.rsplit('.').next() == path.rsplit('.').next();
        for other in repo.files_with(base, name)?.into_iter().filter(is_alike) {
            let bytes = repo.read(base, &other)?.unwrap_or_default();
            let reads_it = |line: &str| variables_in(&other, line).contains(&name);
            if String::from_utf8_lossy(&bytes).lines().any(reads_it) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn migrations(&self, work: &Patch, changes: &[Change]) -> Option<Todo> {
        let migrations = || changes.iter().filter(|change| is_migration(&change.path));
        let name = |Change { path, old, .. }: &Change| match old {
            None => format!("`{path}`"),
            Some(_) => format!("`{path}` (edited, so a database may have the old one)"),
        };
        let commands = migrations().filter_map(|Change { path, .. }| {
            folders_above(path).rev().find_map(|folder| {
                let has = |name: &str| self.has(&work.tree, &format!("{folder}{name}"));
                // Flask keeps `alembic.ini` in the folder of migrations, where no command is run.
                let is_home = !folder.ends_with("migrations/");
                in_folder(folder, migration_command(path, has).filter(|_| is_home)?)
            })
        });
        todo(Topic::Migrations, some_of(migrations().map(name)), commands)
    }

    fn has(&self, tree: &Oid, path: &str) -> bool {
        matches!(self.context.repo.read(tree, path), Ok(Some(_)))
    }
}

/// None if there is no `text`.
fn todo(topic: Topic, text: String, commands: impl IntoIterator<Item = String>) -> Option<Todo> {
    let mut seen = BTreeSet::new();
    let commands = commands.into_iter().filter(|command| seen.insert(command.clone())).collect();
    (!text.is_empty()).then_some(Todo { topic, text, commands })
}

/// The folders above `path`, outermost first: `""` for the project, then `a/`, `a/b/` and so on.
fn folders_above(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    [""].into_iter().chain(path.match_indices('/').map(|(at, _)| &path[..=at]))
}

/// None for a folder whose name, which an agent may have chosen, could mean something to a shell.
fn in_folder(folder: &str, command: &str) -> Option<String> {
    let is_plain = |letter: char| letter.is_alphanumeric() || "/._-".contains(letter);
    match folder.trim_end_matches('/') {
        "" => Some(command.into()),
        folder => folder.chars().all(is_plain).then(|| format!("(cd ./{folder} && {command})")),
    }
}
