//! Everything that can be found wrong before an agent is paid.

use std::collections::{BTreeMap, HashSet};

use loopdex_agent::{Agent, Role};
use loopdex_backlog::{Backlog, Status, Task};
use loopdex_git::Repo;
use loopdex_journal::RunStart;
use loopdex_process::Native;
use loopdex_settings::RiskMode;
use loopdex_toolchain::declares_dependencies;

use super::first_try::try_workspace;
use crate::context::{Context, Tools};
use crate::coordinator::Coordinator;
use crate::digest::digest;
use crate::error::{refuse, some_of};
use crate::halt::Halt;
use crate::options::{GOAL_PREFIX, Selection};
use crate::project::checkpoints::expire_checkpoints;
use crate::records::{Records, branch, recover};
use crate::rules::new_tasks::from_text;
use crate::{Error, Goal, Observer, Project, Result, RunOptions};

const SHARED_BRANCHES: [&str; 4] = ["main", "master", "develop", "trunk"];

/// Refuses flags and settings that cannot go together.
pub(crate) fn check_options(
    project: &Project,
    options: &RunOptions,
    observer: &dyn Observer,
) -> Result<()> {
    let settings = project.settings();
    check_can_ask(project, observer)?;
    if !settings.commit && (options.publishes() || options.export.is_some()) {
        refuse!(
            "there is nothing to push or export without commits; drop `--no-commit`, or set `commit: true`"
        );
    }
    if !settings.commit && options.jobs(settings) > 1 {
        refuse!(
            "parallel jobs share their work through commits; drop `--no-commit`, or run with `--jobs 1`"
        );
    }
    Ok(())
}

pub(crate) fn check_can_ask(project: &Project, observer: &dyn Observer) -> Result<()> {
    if project.settings().risk_mode == RiskMode::Ask && !observer.can_ask() {
        refuse!(
            "risk mode `ask` needs a terminal to ask on; run it in one, or choose `safe` or `unattended`"
        );
    }
    Ok(())
}

impl Goal {
    /// A backlog of this one task.
    pub(crate) fn backlog(&self, project: &Project) -> Result<Backlog> {
        let text = self.text.trim();
        if text.is_empty() {
            refuse!("`--goal` is empty; say what is to be done");
        }
        if self.verify.is_empty() && project.settings().checks.is_empty() {
            refuse!(
                "nothing would verify this goal; add `--verify COMMAND`, or `checks` to loopdex.yaml"
            );
        }
        let task = Task {
            id: format!("{GOAL_PREFIX}{:.8}", digest(text.as_bytes())),
            verify: self.verify.clone(),
            files: self.files.clone(),
            ..from_text(text)
        };
        let mut backlog = Backlog::empty("--goal");
        backlog.append(&[task.normalized()])?;
        Ok(backlog)
    }
}

/// Reads and lints the tasks, and works out which of them the run's branch has finished.
pub(super) fn load_tasks(context: &Context, records: &mut Records) -> Result<()> {
    let (project, options) = (context.project, context.options);
    recover::block_what_was_due(context, records)?;
    match &options.goal {
        Some(goal) => records.backlog = goal.backlog(project)?,
        None => records.load_backlog(false)?,
    }
    check_tasks(project, options, &records.backlog)?;
    if context.spec.get_or_init(|| records.backlog.spec()).is_empty() && options.acceptance {
        refuse!("the backlog names no spec to check the work against; add `spec: [PLAN.md]` to it");
    }
    if options.goal.is_none() {
        return branch::reconcile(context, records);
    }
    // Asking for a goal again is asking for a retry.
    let id = records.backlog.tasks()[0].id.clone();
    if records.history().block(&id).is_some() || records.history().pass(&id).is_some() {
        records.record(loopdex_journal::Event::Marked { task: id, status: Status::Pending })?;
    }
    Ok(())
}

pub(crate) fn check_tasks(
    project: &Project,
    options: &RunOptions,
    backlog: &Backlog,
) -> Result<()> {
    project.lint_errors(backlog)?;
    match options.tasks.iter().find(|id| backlog.task(id).is_none()) {
        Some(id) => Err(Error::unknown_task(id)),
        None => Ok(()),
    }
}

/// Checks that the run can start, prepares its branch and workspace, and returns the banner.
pub(super) fn preflight(coordinator: &mut Coordinator, selection: &Selection) -> Result<RunStart> {
    let context = coordinator.context;
    let (project, repo, settings) = (context.project, &context.repo, context.settings);
    let order = coordinator.records.board().order(|task| selection.has(task));
    let order: Vec<Task> = order.into_iter().cloned().collect();
    let mut start = banner(project, context.options, repo, &context.tools, &order)?;
    let options = context.options;
    if options.is_whole()
        && options.deliveries.is_empty()
        && !coordinator.records.backlog.spec().is_empty()
    {
        let lineup = context.tools.lineups.lineup(Role::Acceptor, None, 0);
        for agent in &lineup {
            let mut warnings = check_agent(project, &context.tools, agent)?;
            warnings.retain(|new| !start.warnings.contains(new));
            start.warnings.extend(warnings);
        }
        start
            .agents
            .extend(lineup.first().map(|lead| (Role::Acceptor.name().into(), describe(lead))));
    }
    repo.check_ready(settings.commit)?;
    if context.options.publishes() {
        super::publish::check(context)?;
    }
    if let Some(name) = &context.options.branch {
        repo.create_branch(name)?;
    }
    check_clean(coordinator)?;
    start.warnings.extend(backlog_warnings(context, &mut coordinator.records)?);
    expire_checkpoints(project, repo, coordinator.records.history())?;
    let may_add_manifest = |task: &Task| {
        task.scope().is_everything() || task.files.iter().any(|entry| declares_dependencies(entry))
    };
    context.may_gain_manifest.get_or_init(|| order.iter().any(may_add_manifest));
    if !order.is_empty() {
        let may_be_red = options.allow_red_checks || coordinator.records.was_left_red();
        let board = coordinator.records.board();
        let superseded: HashSet<_> =
            board.with(Status::Done).chain(&order).flat_map(|task| &task.supersedes).collect();
        let done = board.with(Status::Done).filter(|task| !superseded.contains(&task.id));
        let done: Vec<_> = done.cloned().collect();
        let tried =
            coordinator.errand(|executor| try_workspace(executor, &order, &done, may_be_red));
        start.warnings.extend(tried.map_err(Halt::into_error)?);
    }
    Ok(start)
}

/// The checks that change nothing, which a dry run makes too.
pub(crate) fn banner(
    project: &Project,
    options: &RunOptions,
    repo: &Repo,
    tools: &Tools,
    order: &[Task],
) -> Result<RunStart> {
    let settings = project.settings();
    let branch = options.branch.clone().or(repo.head()?.branch);
    let mut warnings = check_branch(project, branch.as_deref())?;
    warnings.extend(project.warnings.iter().map(|own| format!("{}: {}", own.file, own.message)));
    warnings.extend(tools.sandbox().warnings());
    if tools.sandbox().native() != Native::None && !tools.sandbox().protects(repo.root()) {
        warnings.push(
            "the sandbox cannot keep agents from writing your checkout, since it shares a folder \
             with what they may write"
                .into(),
        );
    }

    let mut agents = BTreeMap::new();
    if options.deliveries.is_empty() {
        let everyone = tools.lineups.everyone(order);
        for agent in &everyone {
            warnings.extend(check_agent(project, tools, agent)?);
        }
        for role in tools.lineups.roles(&Task::default(), 0) {
            agents.insert(role.name().into(), describe(&tools.lineups.lead(role, None, 0)));
        }
        let has_cli = everyone.iter().any(|agent| agent.program.cli().is_some());
        let trust = has_cli.then(|| project.trust_state()).transpose()?;
        if trust.is_some_and(|trust| !trust.files.is_empty() && !trust.trusted) {
            warnings.push("the repository's own agent configuration is off, since it can run code; review and allow it with `loopdex trust`".into());
        }
    }
    Ok(RunStart {
        project: project.dir().display().to_string(),
        branch,
        apart: options.branch.is_some(),
        agents,
        risk_mode: settings.risk_mode.to_string(),
        sandbox: tools.sandbox().describe(),
        sandboxed: tools.sandbox().native() != Native::None,
        jobs: options.jobs(settings),
        caps: tools.caps,
        open_tasks: order.len(),
        warnings,
    })
}

fn describe(Agent { name, model, .. }: &Agent) -> String {
    model.as_ref().map_or(name.clone(), |model| format!("{name} ({model})"))
}

pub(crate) fn check_branch(project: &Project, branch: Option<&str>) -> Result<Vec<String>> {
    if let Some(prefix) = &project.settings().require_branch_prefix
        && !branch.is_some_and(|name| name.starts_with(prefix))
    {
        refuse!(
            "`require_branch_prefix` asks for a branch that starts with `{prefix}`, and this is {}; \
             make one with `git switch -c {prefix}work`",
            branch.map_or("a detached HEAD".into(), |name| format!("`{name}`"))
        );
    }
    Ok(match branch {
        Some(name) if SHARED_BRANCHES.contains(&name) => {
            vec![format!(
                "tasks land on `{name}`; a branch of their own is safer: `git switch -c loop/work`"
            )]
        }
        Some(_) => Vec::new(),
        None => vec![
            "HEAD is detached, so no branch will hold the commits; make one, as with `git switch -c loop/work`"
                .into(),
        ],
    })
}

pub(crate) fn check_agent(project: &Project, tools: &Tools, agent: &Agent) -> Result<Vec<String>> {
    let mut warnings = agent.try_out(&tools.conditions, project.dir()).map_err(Error::Refused)?;
    project.check_trust_for(agent).map_err(Error::Refused)?;
    let (settings, name) = (project.settings(), &agent.name);
    let has_prices = settings.agents.get(name).is_some_and(|own| own.prices.is_some());
    if settings.budget_usd.is_some()
        && !agent.reports_cost()
        && !(has_prices && agent.reports_tokens())
    {
        let fix = if agent.reports_tokens() {
            format!("give `agents.{name}.prices` in the settings, or use `--budget-tokens`")
        } else {
            "nor does it report tokens to put prices on, so cap the run with `--until` or `-i`"
                .into()
        };
        refuse!("a dollar budget cannot be measured, since {name} reports no cost; {fix}");
    }
    if settings.budget_tokens.is_some() && !agent.reports_tokens() {
        refuse!(
            "a token budget cannot be measured, since {name} reports no tokens; cap the run with `--until` or `-i`"
        );
    }
    let billing =
        agent.billing_key().map(|key| format!("{key} is set, so {name} may be billed per token"));
    warnings.extend(billing.into_iter().chain(agent.warnings(&tools.conditions)));
    Ok(warnings)
}

fn check_clean(coordinator: &Coordinator) -> Result<()> {
    let context = coordinator.context;
    if context.options.allows_dirty(context.settings) || context.options.acceptance {
        return Ok(());
    }
    let dirty = context.repo.dirty()?;
    // Work that an earlier `--no-commit` run left must not stop the next such run.
    let last = coordinator.records.history().attempts().rev().find_map(|attempt| attempt.landed());
    let is_piled_up =
        !context.settings.commit && last.is_some_and(|landed| landed.commit.is_none());
    if dirty.is_empty() || is_piled_up {
        return Ok(());
    }
    refuse!(
        "the working tree is dirty, with uncommitted changes to {}\nagents would not see them, so commit \
         or stash them, or run with `--allow-dirty`",
        some_of(&dirty)
    )
}

fn backlog_warnings(context: &Context, records: &mut Records) -> Result<Vec<String>> {
    let mut warnings = std::mem::take(&mut records.notes);
    let count = context.project.findings(&records.backlog).len();
    if count > 0 {
        warnings.push(format!(
            "`loopdex lint` has {count} warning{}",
            if count == 1 { "" } else { "s" }
        ));
    }
    if let (Some(path), Some(head), true) =
        (&records.path, context.repo.head()?.commit, context.settings.commit)
    {
        let name = context.project.relative(path);
        let committed = context.repo.read(&context.repo.tree_of(&head)?, &name).unwrap_or_default();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace("\r\n", "\n");
        if committed.is_some_and(|bytes| text(&bytes) != text(&records.backlog.bytes())) {
            warnings.push(format!("uncommitted edits to {name} go into the next task's commit"));
        }
    }
    Ok(warnings)
}
