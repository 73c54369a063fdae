//! Tells when one command's tests are among another's, so that it need not run.

use crate::calls::{Call, Job, Role, job_of_step, steps_alone};
use crate::ecosystem::Runner;
use crate::{Files, Tests, is_in_file};

/// Whether `part` would only run tests again that `whole` has just run, with the results `ran`.
///
/// A wrong yes lets a red command pass unseen, and a wrong no costs one run. So any doubt is a no.
pub fn is_part_of(part: &str, whole: &str, ran: &Tests, files: &dyn Files) -> bool {
    let steps = steps_alone(part, files).unwrap_or_default();
    let [step] = &steps[..] else { return false };
    let Some(part) = Call::read(step, files) else { return false };
    let adds_nothing = |(option, value): (Option<&str>, &str)| match option {
        Some(option) if part.runner.summons.contains(&option) => {
            value.split(',').all(|name| ran.named.keys().any(|test| has_words_of(test, name)))
        }
        Some(_) => true,
        // It may be a subcommand, or the second value of an option.
        None => part.runner.only_narrows && ran.named.keys().any(|test| test.contains(value)),
    };
    let holds_it = |whole: &Call| {
        starts_alike(&part, whole)
            && whole.with(Role::Filter).is_empty()
            && has_run_paths(&part, whole, ran, files)
    };
    // After a step that writes files, tests no longer see the files that `part` would.
    let mut unaided = steps_alone(whole, files).unwrap_or_default();
    let writes = |step: &String| !matches!(job_of_step(step), Some(Job::Lint | Job::Test));
    unaided.truncate(unaided.iter().position(writes).unwrap_or(unaided.len()));
    ran.counts.is_some_and(|counts| counts.ran() > 0)
        && part.filters().all(adds_nothing)
        && unaided.iter().filter_map(|step| Call::read(step, files)).any(|whole| holds_it(&whole))
}

/// Whether a test that passes in `whole` must pass in `part`.
fn starts_alike(part: &Call, whole: &Call) -> bool {
    // `python -m` lets tests import from the current folder.
    let is_module = |call: &Call| call.with(Role::Neutral).contains(&"-m");
    std::ptr::eq(part.runner, whole.runner)
        && [Role::Setting, Role::Group].iter().all(|role| part.with(*role) == whole.with(*role))
        && (is_module(part) || !is_module(whole))
}

fn has_run_paths(part: &Call, whole: &Call, ran: &Tests, files: &dyn Files) -> bool {
    let (paths, whole_paths) = (part.with(Role::Path), whole.with(Role::Path));
    let was_seen = |path: &str| ran.named.keys().any(|test| is_in_file(test, path));
    // Most runners find tests in a folder that is named which they would pass over on their own.
    let has_run = |path: &&str| match whole.runner {
        _ if whole_paths.contains(path) => true,
        Runner { only_narrows: true, .. } if whole_paths.is_empty() => true,
        Runner { is_shallow: true, .. } => whole.names(path) && has_package(ran, path),
        _ => files.read(path).is_some() && was_seen(path),
    };
    if paths.is_empty() { whole_paths.is_empty() } else { paths.iter().all(has_run) }
}

/// Go's `./...` passes over a nested module, and folders such as `_examples`.
fn has_package(ran: &Tests, path: &str) -> bool {
    let folder = path.trim_start_matches('.').trim_end_matches(['.', '/']);
    let is_inside = |test: &String| {
        test.match_indices(folder).any(|(at, _)| test[at + folder.len()..].starts_with([' ', '/']))
    };
    ran.named.keys().any(is_inside)
}

/// Whether a test's full name has each part of a class's or a target's name.
fn has_words_of(test: &str, name: &str) -> bool {
    let separators = [' ', '.', '('];
    name.split(separators).all(|wanted| test.split(separators).any(|word| word == wanted))
}
