//! A test that the task adds or changes shows nothing if it is skipped.

use std::collections::BTreeSet;

use loopdex_journal::{Concern, ConcernKind};
use loopdex_toolchain::Status;
use loopdex_verify::{CommandResult, Outcome};

use super::parts::Part;
use super::{Trial, commands_of};
use crate::error::some_of;
use crate::halt::Flow;

pub(super) fn judge(trial: &mut Trial) -> Flow {
    let judges = trial.judges();
    let before = trial.examiner.results(&trial.examiner.base(), &commands_of(&judges))?;
    let ran = || trial.results.iter().chain(&trial.excused).map(|result| &result.outcome.tests);
    let has_run =
        |test: &&String| ran().any(|tests| tests.named.get(*test) == Some(&Status::Passed));
    let skipped: BTreeSet<_> =
        ran().flat_map(|tests| tests.with(Status::Skipped)).filter(|test| !has_run(test)).collect();
    let has_tests = |path: &str| matches!(trial.part(path), Part::Tests | Part::CodeAndTests);
    let diffs =
        trial.work.diffs.iter().filter(|diff| has_tests(&diff.change.path) && !skipped.is_empty());
    let (mut own, mut file) = (BTreeSet::new(), None);
    for diff in diffs {
        let text =
            trial.examiner.read(&trial.work.candidate.tree, &diff.change.path).unwrap_or_default();
        for test in skipped.iter().filter(|test| loopdex_guard::touches_test(diff, &text, test)) {
            own.insert(*test);
            file.get_or_insert(&diff.change.path);
        }
    }
    let once_ran = |test: &&&String| {
        before.iter().any(|result| {
            result.outcome.tests.named.get(**test).is_some_and(|status| *status != Status::Skipped)
        })
    };
    let (text, file) = match (own.is_empty(), Vec::from_iter(skipped.iter().filter(once_ran))) {
        (false, _) => {
            (format!("Tests that it adds or changes are skipped: {}", some_of(own)), file.cloned())
        }
        (true, lost) if !lost.is_empty() => {
            (format!("Tests that ran before are now skipped: {}", some_of(lost)), None)
        }
        _ => match judges.iter().zip(&before).find_map(skips_more) {
            Some(text) => (text, None),
            None => return Ok(()),
        },
    };
    trial.raise(Concern { file, ..Concern::new(ConcernKind::Skipped, text) });
    Ok(())
}

/// For a runner that only counts what it skips.
fn skips_more((now, before): (&CommandResult, &CommandResult)) -> Option<String> {
    let count = |outcome: &Outcome| {
        outcome.tests.counts.filter(|_| !outcome.tests.did_not_start()).map(|counts| counts.skipped)
    };
    let (skipped, earlier) = (count(&now.outcome)?, count(&before.outcome)?);
    (skipped > earlier && before.outcome.tests.ran_some()).then(|| {
        format!(
            "{} skips more tests than before: {skipped}, and not {earlier}",
            now.outcome.quoted()
        )
    })
}
