//! Tries the project in a workspace, before any agent is paid.

use loopdex_agent::Program;
use loopdex_backlog::Task;
use loopdex_journal::Step;
use loopdex_verify::CommandResult;

use crate::executor::Executor;
use crate::halt::{Flow, Halt, Rejection};
use crate::rules::message::commit_message;

/// Returns what the user should know. `order` has the tasks to come, and `done` those whose
/// commands may run again.
pub(super) fn try_workspace(
    executor: &mut Executor,
    order: &[Task],
    done: &[Task],
    may_be_red: bool,
) -> Flow<Vec<String>> {
    let (settings, mut warnings) =
        (executor.context.settings, executor.differences_from_checkout());
    let commands = order.iter().chain(done).flat_map(|task| &task.verify).chain(&settings.checks);
    executor.require_own_paths(commands.chain(settings.env.values())).map_err(Halt::error)?;
    check_agents_files(executor, order)?;
    let Some(next) = order.first() else { return Ok(warnings) };
    if settings.commit && executor.context.repo.has_hook("commit-msg") {
        check_message(executor, next)?;
    }
    let mut checks = settings.checks.clone();
    checks.retain(|check| !next.verify.contains(check));
    if !checks.is_empty() && !may_be_red {
        warnings.extend(check_checks(executor, &checks, order)?);
    }
    Ok(warnings)
}

/// A command agent's script is found in the checkout, and is run in the workspace.
fn check_agents_files(executor: &Executor, order: &[Task]) -> Flow {
    let (context, workspace) = (executor.context, executor.slot.workspace.project());
    let is_missing = |word: &&String| {
        context.project.dir().join(word).is_file() && !workspace.join(word).exists()
    };
    for agent in context.tools.lineups.everyone(order) {
        if let Program::Command(words) | Program::Acp(words) = &agent.program
            && context.options.deliveries.is_empty()
            && let Some(file) = words.iter().find(is_missing)
        {
            return Err(Halt::error(format!(
                "the agent {} needs {file}, which the workspace lacks; commit it, or list it in \
                 `worktree.copy`",
                agent.name
            )));
        }
    }
    Ok(())
}

fn check_message(executor: &mut Executor, next: &Task) -> Flow {
    let message = commit_message(&executor.context.settings.commit_message, next);
    executor.check_message(&message)?.map_or(Ok(()), |complaint| {
        Err(Halt::error(format!(
            "the commit-msg hook rejects the message of task {}; set `commit_message` to a form \
             that it accepts, such as \"feat: {{title}}\"\n{}",
            next.id,
            complaint.trim()
        )))
    })
}

/// Red checks would fail every task, and be paid for every time.
fn check_checks(executor: &mut Executor, checks: &[String], order: &[Task]) -> Flow<Vec<String>> {
    executor.prepare()?;
    executor.enter(Step::Checks)?;
    let (mut results, mut warnings) = (executor.run_here(checks)?, Vec::new());
    // One flaky test must not cost the night.
    if let Some(failed) = results.iter().find(|result| !result.passed()) {
        warnings.push(format!("a check is flaky: {}, and then passed", failed.outcome.summary()));
        results = executor.run_here(checks)?;
    }
    let Err(rejection) = Rejection::unless_passed(Step::Checks, &results) else {
        // Probes run tests, and no linter. What came before a test may have built for it.
        let is_test = |result: &CommandResult| {
            let outcome = &result.outcome;
            checks.len() == 1
                || outcome.tests.counts.is_some()
                || order.iter().any(|task| task.verify.contains(&outcome.command))
        };
        let tests = &results[..results.iter().position(is_test).map_or(0, |first| first + 1)];
        warnings.extend(executor.notice_of_lack(&results));
        warnings.extend(executor.notice_of_network(tests)?);
        return Ok(warnings);
    };
    let mut causes = executor.explain_by_doors(&results)?;
    if results.iter().any(|result| result.outcome.result == loopdex_verify::Verdict::TimedOut) {
        causes.push("if it needs longer, raise `verify_timeout` in loopdex.yaml".into());
    } else if causes.is_empty() {
        causes.extend(
            executor.what_is_lacking().into_iter().chain(executor.differences_from_checkout()),
        );
    }
    Err(Halt::error(format!(
        "`checks` are red before any task has run: {}\nthey ran in {}, which has your last commit\n{}\
         either mend that, or list the command in the next task's `verify`, or run with `--allow-red-checks`",
        Halt::from(rejection).into_error(),
        executor.slot.workspace.project().display(),
        causes.into_iter().map(|cause| cause + "\n").collect::<String>(),
    )))
}
