//! Which proposals a run may apply in the user's place, and what it makes of them.

use loopdex_backlog::{Approved, Backlog, Proposal, Scope, Task};
use loopdex_settings::{AutoApprove, Settings};

use crate::error::some_of;

/// Bounds on what one task can grow into.
const MAX_ADDED_PATHS: usize = 20;
const MAX_NEW_TASKS: usize = 6;

/// Decides for the user, within what the settings allow.
pub(crate) struct Approver<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) backlog: &'a Backlog,
}

impl Approver<'_> {
    /// The task with its `auto_approved` brought up to date, and the proposal as it may be applied.
    /// None if the settings leave it to the user; an error says why it is left in spite of them.
    pub(crate) fn consider(
        &self,
        task: &Task,
        proposal: &Proposal,
    ) -> Option<Result<(Task, Proposal), String>> {
        let allows = |what| self.settings.auto_approve.contains(&what);
        match proposal {
            Proposal::ScopeExpand { files } => {
                allows(AutoApprove::Scope).then(|| self.widen(task, files))
            }
            _ => allows(AutoApprove::Split).then(|| self.divide(task, proposal)),
        }
    }

    /// Whether an entry of `files` is one that only the user may add.
    pub(crate) fn is_guarded(&self, task: &Task, entry: &str) -> bool {
        let settings = self.settings;
        let commands =
            self.backlog.tasks().iter().flat_map(|task| &task.verify).chain(&settings.checks);
        let tests = loopdex_guard::TestFiles::new(&settings.test_files);
        let is_judge = commands
            .flat_map(|command| loopdex_verify::scripts(command))
            .any(|script| script == entry && !tests.contains(entry));
        let scope = Scope::new(&[entry.into()]);
        let protected = [&settings.protect[..], &task.protect, &self.backlog.spec()].concat();
        scope.is_everything()
            || entry.starts_with('*')
            || !protected.is_empty() && scope.overlaps(&Scope::new(&protected))
            || Backlog::CANDIDATES
                .iter()
                .chain(&["loopdex.yaml", "loopdex.yml"])
                .any(|own| scope.contains(own))
            || [".git", ".loop-agent"].contains(&entry.split('/').next().unwrap_or(entry))
            || loopdex_guard::always_guarded(entry).is_some()
            || loopdex_guard::secret_scope_warning(entry, &[]).is_some()
            || is_judge
    }

    /// The entries of `auto_approved` for those of `files` that the task lacks.
    fn added_paths(&self, task: &Task, files: &[String]) -> Result<Vec<String>, String> {
        let added: Vec<_> = files.iter().filter(|entry| !task.files.contains(entry)).collect();
        let guarded: Vec<_> = added.iter().filter(|entry| self.is_guarded(task, entry)).collect();
        if !guarded.is_empty() {
            return Err(format!("it reaches protected or secret paths: {}", some_of(&guarded)));
        }
        let earlier = task.approvals().filter(|own| matches!(own, Approved::Scope(_))).count();
        if earlier + added.len() > MAX_ADDED_PATHS {
            return Err(format!("it would add more than {MAX_ADDED_PATHS} paths to one task"));
        }
        Ok(added.into_iter().map(|entry| Approved::Scope(entry).to_string()).collect())
    }

    fn widen(&self, task: &Task, files: &[String]) -> Result<(Task, Proposal), String> {
        let added = self.added_paths(task, files)?;
        let scope = task.scope();
        if files.iter().all(|entry| scope.contains(entry) || task.files.contains(entry)) {
            return Err("the task's scope has those paths already".into());
        }
        let auto_approved = [&task.auto_approved[..], &added].concat();
        Ok((Task { auto_approved, ..task.clone() }, Proposal::ScopeExpand { files: files.into() }))
    }

    fn divide(&self, task: &Task, proposal: &Proposal) -> Result<(Task, Proposal), String> {
        if task.approvals().any(|own| matches!(own, Approved::Split(_))) {
            return Err("the task comes from such a proposal itself".into());
        }
        let mut proposal = proposal.clone();
        let mark = Approved::Split(&task.id).to_string();
        if let Proposal::SplitTask { tasks } | Proposal::DependencyInsert { tasks } = &mut proposal
        {
            if tasks.len() > MAX_NEW_TASKS {
                return Err(format!("it has more than {MAX_NEW_TASKS} tasks"));
            }
            for new in tasks.iter_mut() {
                *new = self.plain(task, new, &mark)?;
            }
        }
        let auto_approved = [&task.auto_approved[..], &[mark]].concat();
        Ok((Task { auto_approved, ..task.clone() }, proposal))
    }

    /// A proposed task with its parent's `protect`, and no key that would excuse it from a gate.
    fn plain(&self, parent: &Task, proposed: &Task, mark: &str) -> Result<Task, String> {
        let Task { id, title, description, files, criteria, verify, depends, .. } =
            proposed.clone();
        let files = if files.is_empty() { parent.files.clone() } else { files };
        let auto_approved =
            [&parent.auto_approved[..], &[mark.into()], &self.added_paths(parent, &files)?]
                .concat();
        Ok(Task {
            id,
            title,
            description,
            files,
            criteria,
            verify,
            depends,
            protect: parent.protect.clone(),
            auto_approved,
            ..Task::default()
        })
    }
}

/// What the user should know of the decisions that were made for them.
pub(crate) fn concerns(task: &Task) -> Vec<String> {
    let (mut concerns, mut paths) = (Vec::new(), Vec::new());
    for approved in task.approvals() {
        match approved {
            Approved::Scope(_) if task.approvals().any(|own| own == Approved::Fix) => {}
            Approved::Scope(path) => paths.push(path),
            Approved::Split(id) => concerns.push(format!("The run itself approved a proposal to divide task {id}.")),
            Approved::Fix => concerns.push("The run itself approved this task and its verify command, which the acceptor wrote.".into()),
        }
    }
    concerns.extend(
        (!paths.is_empty())
            .then(|| format!("The run itself added to its scope: {}", some_of(&paths))),
    );
    concerns
}
