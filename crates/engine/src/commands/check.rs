//! `check`: walks the gates on what differs from a base. It needs no backlog, and leaves nothing in
//! the checkout.

use std::fs;

use loopdex_agent::Role;
use loopdex_backlog::Task;
use loopdex_git::{Oid, Repo};
use loopdex_journal::{Concern, ConcernKind};
use loopdex_process::Cancel;
use loopdex_report::{Checked, Remark};
use loopdex_secrets::one_line;
use loopdex_settings::Overrides;
use loopdex_verify::Executor as _;

use super::scratch::Scratch;
use crate::context::Context;
use crate::digest::digest;
use crate::error::{refuse, some_of};
use crate::executor::Executor;
use crate::gates::{self, Case};
use crate::halt::{Flow, Halt, Rejection};
use crate::project::places::Tenure;
use crate::rules::new_tasks::from_text;
use crate::run::preflight::{check_agent, check_can_ask};
use crate::{Error, Location, Observer, Project, Result};

/// What `check` is asked for.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CheckOptions {
    /// The branch or commit to compare with, if not the default branch.
    pub base: Option<String>,
    /// Commands that must pass, besides the project's checks.
    pub verify: Vec<String>,
    /// What the change is to do. With it, a critic reads the change.
    pub goal: Option<String>,
    /// Files of tests that the change may mend, though they are red on the base.
    pub allow: Vec<String>,
    /// Judge the files even if they have been judged as they are.
    pub again: bool,
}

/// Where the branch left the base.
struct Base {
    name: String,
    commit: Option<Oid>,
    tree: Oid,
}

/// Judges what differs from the base, committed or not. An error means that there is no verdict.
pub fn check(
    location: &Location,
    flags: &Overrides,
    options: &CheckOptions,
    observer: &dyn Observer,
    cancel: &Cancel,
) -> Result<Checked> {
    let repo = Repo::open(&location.project)?;
    let base = Base::find(&repo, options.base.as_deref())?;
    let project = Project::open_at(location, flags, &repo, &base.tree)?;
    check_can_ask(&project, observer)?;
    let task = options.task(&project)?;
    let repo = project.repo()?;
    let (tree, left_out) = repo.tree_and_left_out()?;
    let mut checked = if tree == base.tree {
        Checked::default()
    } else {
        project.in_workspace(Tenure::Check, observer, cancel, |scratch| {
            recall_or_judge(scratch, options, &task, &base, &tree)
        })?
    };
    checked.base = base.name;
    let aside = [changed_settings(&project, &repo, &base.tree), not_judged(&left_out)];
    let aside = aside.into_iter().flatten().map(|concern| remark(&project, &repo, &tree, concern));
    checked.concerns.extend(aside);
    Ok(checked)
}

impl Base {
    fn find(repo: &Repo, named: Option<&str>) -> Result<Self> {
        if named.is_none() && repo.head()?.commit.is_none() {
            let name = "the start of the repository".into();
            return Ok(Self { name, commit: None, tree: repo.tree_or_empty(None)? });
        }
        let target = std::env::var("GITHUB_BASE_REF").ok().filter(|name| !name.is_empty());
        let given = named.map(str::to_owned).or(target.map(|name| format!("origin/{name}")));
        let Some(name) = given.map_or_else(|| repo.default_branch(), |name| Ok(Some(name)))? else {
            refuse!("cannot tell which branch is the default; name the base with `--base`")
        };
        let Some(commit) = repo.merge_base(&name)? else {
            refuse!(
                "HEAD has no commit in common with `{name}`; name another base with `--base`, or \
                 fetch the whole history (`git fetch --unshallow`, or `fetch-depth: 0` in a workflow)"
            )
        };
        let name = format!("{name} ({})", commit.short());
        Ok(Self { name, tree: repo.tree_of(&commit)?, commit: Some(commit) })
    }
}

impl CheckOptions {
    fn task(&self, project: &Project) -> Result<Task> {
        let goal = self.goal.as_deref().map_or("Judge the branch", str::trim);
        if goal.is_empty() {
            refuse!("`--goal` is empty; say what the change is to do");
        }
        if self.verify.iter().any(|command| command.trim().is_empty()) {
            refuse!("`--verify` is empty; give the command that runs the tests");
        }
        let settings = project.settings();
        for command in self.verify.iter().chain(&settings.checks).chain(&settings.setup) {
            if let Err(denied) = project.policy.check(command) {
                refuse!("`{command}` is not run: {}; {}", denied.reason, denied.hint);
            }
        }
        let (verify, files) = (self.verify.clone(), self.allow.clone());
        Ok(Task { id: "check".into(), verify, files, ..from_text(goal) })
    }
}

/// The last verdict stands for as long as nothing that it rests on has changed.
fn recall_or_judge(
    scratch: &mut Scratch,
    options: &CheckOptions,
    task: &Task,
    base: &Base,
    tree: &Oid,
) -> Result<Checked> {
    let context = scratch.context;
    let (project, area) = (context.project, context.area()?);
    let program = std::env::current_exe().and_then(fs::metadata).and_then(|file| file.modified());
    let grounds = format!(
        "{:?}",
        (
            (&base.tree, tree, task, &options.goal, context.settings),
            (scratch.recipe(), area.ignored_stamp(), std::env::var_os("PATH"), program.ok())
        )
    );
    let evidence = project.layout().evidence(0).path().to_owned();
    let file = evidence.join(format!("verdict-{:.16}.json", digest(grounds.as_bytes())));
    let stored = fs::read(&file).ok().and_then(|json| serde_json::from_slice(&json).ok());
    if let Some(checked) = stored.filter(|_| !options.again) {
        return Ok(Checked { is_recalled: true, ..checked });
    }
    let _ = fs::remove_dir_all(&evidence);
    fs::create_dir_all(&evidence).map_err(Error::io("create", &evidence))?;
    let critics = context.tools.lineups.lineup(Role::Critic, Some(task), 0);
    for critic in critics.iter().filter(|_| options.goal.is_some()) {
        check_agent(project, &context.tools, critic)?;
    }
    let mut executor = scratch.at(base.commit.as_ref(), base.tree.clone())?;
    let judged = judge(&mut executor, task, options.goal.is_some(), tree);
    // Every halt, even a provider's limit, becomes a refusal: there is no verdict.
    let mut checked = judged.map_err(|halt| Error::Refused(halt.into_error().to_string()))?;
    checked.notes = scratch.notes();
    checked.notes.retain(|note| checked.concerns.iter().all(|concern| concern.text != *note));
    checked.evidence = evidence.display().to_string();
    let json = serde_json::to_vec(&checked).unwrap_or_default();
    loopdex_process::write_atomic(&file, &json).map_err(Error::io("write", &file))?;
    Ok(checked)
}

fn judge(executor: &mut Executor, task: &Task, with_critic: bool, tree: &Oid) -> Flow<Checked> {
    let Context { project, repo, .. } = executor.context;
    executor.prepare()?;
    executor.infer_checks();
    executor.show(tree)?;
    let diffs = repo.diff(&repo.changes(&executor.snapshot.tree, tree)?)?;
    let checked = Checked { size: gates::measure(&diffs), ..Checked::default() };
    let case = Case::of(task, executor.context);
    match gates::judge_branch(executor, &case, with_critic) {
        Ok(verified) => {
            let found = verified.findings();
            let remark = |concern: &Concern| remark(project, repo, tree, concern.clone());
            Ok(Checked {
                commands: verified.commands().to_vec(),
                proof: Some(found.proof),
                probes: found.probes.clone(),
                concerns: verified.concerns().iter().map(remark).collect(),
                ..checked
            })
        }
        Err(Halt::Rejected(rejection)) => {
            require_own_fault(executor, &rejection)?;
            Ok(Checked { failure: Some(rejection.failure), ..checked })
        }
        Err(halt) => Err(halt),
    }
}

/// What fails on the base too, for a cause outside the project, says nothing about the change.
fn require_own_fault(executor: &mut Executor, rejection: &Rejection) -> Flow {
    for now in rejection.failed.iter().map(|result| &result.outcome) {
        let Some(obstacle) = now.obstacle() else { continue };
        let base = executor.snapshot.tree.clone();
        let before = executor.results(&base, std::slice::from_ref(&now.command))?;
        if before.iter().any(|before| now.is_obstructed_like(&before.outcome)) {
            return Err(crate::job::held_by(&obstacle));
        }
    }
    Ok(())
}

fn changed_settings(project: &Project, repo: &Repo, base: &Oid) -> Option<Concern> {
    let mut files = loopdex_settings::project_files(project.dir(), None);
    // Git may check a file out with other line endings than it stores.
    let lines = |mut bytes: Vec<u8>| {
        bytes.retain(|byte| *byte != b'\r');
        bytes
    };
    files.retain(|file| {
        let in_base = repo.read(base, &project.relative(file)).ok().flatten();
        project.location().config.is_none() && fs::read(file).ok().map(lines) != in_base.map(lines)
    });
    let name = project.relative(files.first()?);
    let text = format!(
        "{name} differs from the base's. The base's settings judged the change; `--config {name}` uses the new ones."
    );
    Some(Concern::new(ConcernKind::Sensitive, text).at(&name, None))
}

fn not_judged(paths: &[String]) -> Option<Concern> {
    let text = format!(
        "Uncommitted files were left out, since they are named like secrets or are over `max_file_size`: {}",
        some_of(paths)
    );
    Some(Concern::new(ConcernKind::Sensitive, text).at(paths.first()?, None))
}

fn remark(project: &Project, repo: &Repo, tree: &Oid, concern: Concern) -> Remark {
    let Concern { text, file, line, .. } = concern;
    let code = file.as_ref().zip(line).and_then(|(file, line)| {
        let content = repo.read(tree, file).ok()??;
        let code = String::from_utf8_lossy(&content).lines().nth(line.checked_sub(1)?)?.to_owned();
        Some(one_line(&project.secrets().redact(&code), 200))
    });
    Remark { text, file: file.and_then(|file| repo.rooted(&file).ok()), line, code }
}
