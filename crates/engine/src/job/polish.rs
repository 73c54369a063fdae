//! Sends work that has passed back to its implementer, for the concerns that an author can settle.
//! A polish can only improve things: whatever goes wrong, the earlier candidate lands.

use loopdex_git::{Change, Oid};
use loopdex_journal::{Concern, ConcernKind, Event, Judgement, Step, StopReason};
use loopdex_verify::{CommandResult, Executor as _};

use super::attempt::Attempt;
use crate::gates::{self, Examiner as _, Verified};
use crate::halt::{Flow, Halt, Stop, commands_of};

impl Attempt<'_> {
    pub(super) fn polish(&mut self, mut best: Verified) -> Flow<Verified> {
        while self.polish_rounds > 0 && !best.to_settle().is_empty() {
            self.polish_rounds -= 1;
            let (concerns, progress, marks) =
                (best.to_settle().to_vec(), self.progress.clone(), self.executor.marks());
            let judgement = Judgement {
                step: Step::Critic,
                verdict: "polish".into(),
                reason: concerns.join("\n"),
                ..Judgement::default()
            };
            self.executor.record(|attempt| Event::Judged { attempt, judgement })?;
            self.progress.polishing = Some((best.patch().tree.clone(), concerns.clone()));
            let polished = self.try_polish(&best, &concerns);
            let round = self.context.settings.polish_rounds - self.polish_rounds;
            let (why, ends_attempt) = match polished {
                Ok(Some(polished)) if polished.is_better_than(&best) => {
                    self.executor.write(&format!("before-polish-{round}.patch"), &best.diff())?;
                    (best, self.progress.polishing) = (polished, None);
                    continue;
                }
                Ok(Some(_)) => ("it settled nothing".into(), None),
                Ok(None) => ("the implementer changed nothing".into(), None),
                Err(
                    halt @ Halt::Stop(Stop {
                        reason: StopReason::Stopped | StopReason::Error, ..
                    }),
                ) => (String::new(), Some(halt)),
                Err(halt) => {
                    self.heed_second_reading(&mut best, &halt)?;
                    (
                        halt.into_error().to_string().lines().next().unwrap_or_default().to_owned(),
                        None,
                    )
                }
            };
            let dropped = std::mem::replace(&mut self.progress, progress).diff;
            self.executor.restore(&best.patch().tree, marks)?;
            ends_attempt.map_or(Ok(()), Err)?;
            if dropped != self.progress.diff {
                self.executor.write(&format!("dropped-polish-{round}.patch"), &dropped)?;
                gates::rewrite_evidence(&mut self.executor, &self.progress)?;
            }
            self.executor.note(format!(
                "the work lands without its last polish, since polishing ended: {why}"
            ))?;
            break;
        }
        Ok(best)
    }

    /// None if the implementer left the work as it was.
    fn try_polish(&mut self, passed: &Verified, concerns: &[String]) -> Flow<Option<Verified>> {
        self.implement(None, concerns)?;
        if self.executor.tree() == passed.patch().tree {
            return Ok(None);
        }
        let case = self.given.case(self.context, &self.done);
        gates::judge(&mut self.executor, &case, &mut self.progress).map(Some)
    }

    /// The critic may have rejected a polish for a fault that the earlier work has too. That work
    /// lands, so the fault is a concern.
    fn heed_second_reading(&mut self, best: &mut Verified, halt: &Halt) -> Flow {
        let Halt::Rejected(rejection) = halt else { return Ok(()) };
        let earlier = best.patch().tree.clone();
        if rejection.failure.step != Step::Critic || self.progress.guarded.is_some() {
            return Ok(());
        }
        if self.has_code_of(&earlier)? || self.fails_too(&earlier, &rejection.failed) {
            let text = format!("After a polish, which was dropped, {}", rejection.failure.reason);
            let text =
                loopdex_secrets::one_line(&self.context.project.secrets().redact(&text), 500);
            best.raise(Concern::new(ConcernKind::Finding, text));
        }
        Ok(())
    }

    /// Whether the polish changed nothing but tests.
    fn has_code_of(&self, earlier: &Oid) -> Flow<bool> {
        let (repo, polished) = (&self.context.repo, self.executor.tree());
        let is_test = |change: &Change| {
            let [old, new] = [earlier, &polished]
                .map(|tree| self.executor.read(tree, &change.path).unwrap_or_default());
            self.context.tools.tests.contains(&change.path)
                || loopdex_probe::differ_only_in_tests(&change.path, &old, &new)
        };
        Ok(repo.changes(earlier, &polished)?.iter().all(is_test))
    }

    /// Whether a finding's command fails on the earlier work too. One that cannot run clears nothing.
    fn fails_too(&mut self, earlier: &Oid, failed: &[CommandResult]) -> bool {
        let results = self.executor.run(earlier, &commands_of(failed));
        !results.is_ok_and(|results| results.iter().all(CommandResult::passed))
    }
}
