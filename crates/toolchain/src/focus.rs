//! Runs less of a suite.

use crate::Files;
use crate::calls::{Call, Job, Role, job_of_step, join, runner_of, steps_alone, steps_of};
use crate::ecosystem::Runner;
use crate::ecosystems::ALL;

/// Beyond this many bytes of names, their files run whole.
const LONGEST_NAMES: usize = 4_000;

/// The part of a suite to run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Choice {
    /// Files of tests. With none, everything runs.
    pub files: Vec<String>,
    /// The tests in them to keep to, by their runner's names. With none, the files run whole.
    pub tests: Vec<String>,
}

impl Choice {
    /// Every test in these files, or in their packages if the runner takes nothing smaller.
    pub fn of_files(files: Vec<String>) -> Self {
        Self { files, tests: Vec::new() }
    }
}

/// Commands that run only the chosen files of tests, or all where none can be chosen, that stop at
/// the first failure, and that leave out linters.
///
/// They may well not work, so run them on code that passes before believing that they failed.
pub fn focus(commands: &[String], chosen: &Choice, files: &dyn Files) -> Vec<String> {
    let parsed: Vec<_> = commands.iter().map(|command| steps_alone(command, files)).collect();
    let has_choice = chosen.files.iter().any(|path| can_choose(commands, path, files));
    let chosen = if has_choice { chosen } else { &Choice::default() };
    let focused = commands.iter().zip(parsed).filter_map(|(command, steps)| {
        let Some(steps) = steps else { return Some(command.clone()) };
        let kept: Vec<_> = steps.iter().filter_map(|step| narrow(step, chosen, files)).collect();
        if kept == steps {
            return Some(command.clone());
        }
        // Steps taken from a package script need `node_modules/.bin` on the `PATH`.
        let is_script = !command.contains(&steps[0]) && files.has("package.json");
        let path = if is_script { r#"export PATH="$PWD/node_modules/.bin:$PATH"; "# } else { "" };
        (!kept.is_empty()).then(|| format!("{path}{}", kept.join(" && ")))
    });
    focused.collect()
}

/// The command in a form that goes on after a test has failed.
pub fn thorough(command: &str) -> String {
    let going_on = |step: &str| {
        let option = runner_of(step)?.keep_going?;
        let (own, rest) = step.split_at(step.find(" -- ").unwrap_or(step.trim_end().len()));
        (!step.contains(option)).then(|| format!("{own} {option}{rest}"))
    };
    let steps = command.split("&&").map(|step| going_on(step).unwrap_or_else(|| step.into()));
    steps.collect::<Vec<_>>().join("&&")
}

/// The arguments that make a call run those of the files that it would run anyway.
fn selection(call: &Call, chosen: &Choice) -> Vec<String> {
    let reached = chosen.files.iter().filter(|path| call.reaches(path));
    let mut each: Vec<_> = reached.filter_map(|path| (call.runner.choose)(path)).collect();
    each.sort();
    each.dedup();
    let is_short = |words: &Vec<String>| words.concat().len() <= LONGEST_NAMES;
    match call.runner.list {
        _ if each.is_empty() => Vec::new(),
        Some(option) => vec![format!("{option}={}", each.concat().join(","))],
        None => {
            let whole = each.concat();
            (call.runner.keep_to)(&whole, &chosen.tests).filter(is_short).unwrap_or(whole)
        }
    }
}

/// Whether one of the commands runs this file of tests, and can be made to run it alone.
pub fn can_choose(commands: &[String], path: &str, files: &dyn Files) -> bool {
    !choosers(commands, path, files).is_empty()
}

/// Whether choosing this file may run tests that the commands themselves would not find.
pub fn may_add_tests(commands: &[String], path: &str, files: &dyn Files) -> bool {
    let mut runners = choosers(commands, path, files).into_iter();
    runners.any(|runner| !runner.only_narrows || !runner.summons.is_empty())
}

fn choosers(commands: &[String], path: &str, files: &dyn Files) -> Vec<&'static Runner> {
    let calls = commands.iter().flat_map(|command| calls_in(command, files));
    let runners = calls.filter(|call| call.reaches(path)).map(|call| call.runner);
    runners.filter(|runner| (runner.choose)(path).is_some()).collect()
}

/// None for a step that is not needed.
fn narrow(step: &str, chosen: &Choice, files: &dyn Files) -> Option<String> {
    let Some(call) = Call::read(step, files) else {
        return (job_of_step(step) != Some(Job::Lint)).then(|| step.to_owned());
    };
    let selected = selection(&call, chosen);
    if selected.is_empty() && !chosen.files.is_empty() {
        return None;
    }
    let words = || call.words.iter().map(|(word, role)| (word.as_str(), *role));
    let hurry = call.runner.hurry.iter().copied();
    let hurry = hurry.filter(|option| words().all(|(word, _)| word != *option));
    if selected.is_empty() || !call.with(Role::Filter).is_empty() {
        // Added to the text, so that the shell still expands its globs.
        let hurry = hurry.filter(|_| words().all(|(word, _)| word != "--"));
        return Some(std::iter::once(step).chain(hurry).collect::<Vec<_>>().join(" "));
    }
    let mut kept: Vec<_> =
        words().filter(|(_, role)| *role != Role::Path).map(|(word, _)| word).collect();
    (call.runner.drop_coverage)(&mut kept, files);
    let end = kept.iter().position(|word| *word == "--").unwrap_or(kept.len());
    kept.splice(end..end, hurry.chain(selected.iter().map(String::as_str)));
    join(kept).or_else(|| Some(step.to_owned()))
}

/// Whether the command is known to build nothing when the file at `path` changes.
pub fn runs_as_written(command: &str, path: &str, files: &dyn Files) -> bool {
    let ending = path.rsplit('.').next().unwrap_or_default();
    let own = ALL.iter().filter(|own| own.is_interpreted && own.sources.contains(&ending));
    let runners: Vec<_> = own.flat_map(|ecosystem| ecosystem.runners).collect();
    let builds_nothing = |step: &String| match runner_of(step) {
        Some(called) => runners.iter().any(|runner| runner.name == called.name),
        None => job_of_step(step) == Some(Job::Lint),
    };
    steps_of(command, files).is_some_and(|steps| steps.iter().all(builds_nothing))
}

fn calls_in(command: &str, files: &dyn Files) -> Vec<Call> {
    let steps = steps_alone(command, files).unwrap_or_default();
    steps.iter().filter_map(|step| Call::read(step, files)).collect()
}

/// Whether a command that runs tests leaves this file of them in, as far as its text tells.
pub fn covers(command: &str, path: &str, files: &dyn Files) -> bool {
    let calls = calls_in(command, files);
    let runs_all =
        |call: &Call| call.with(Role::Filter).is_empty() && call.with(Role::Group).is_empty();
    calls.is_empty() || calls.iter().any(|call| call.reaches(path) && runs_all(call))
}

/// Whether a command that runs tests singles out no test and no file, as far as its text tells.
pub fn is_whole_suite(command: &str, files: &dyn Files) -> bool {
    calls_in(command, files).iter().all(|call| {
        let paths = call.with(Role::Path);
        let names_file = |path: &&str| !path.contains('*') && files.read(path).is_some();
        call.with(Role::Filter).is_empty() && !paths.iter().any(names_file)
    })
}
