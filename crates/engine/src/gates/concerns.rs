//! Gathers what deserves a second look, so that each thing is said once.

use loopdex_git::FileDiff;
use loopdex_journal::ConcernKind::{
    OldTests, Other, Rewritten, SkipMarker, Skipped, TestSettings, Weakened,
};
use loopdex_journal::{Concern, ConcernKind, Landed, Size};
use loopdex_verify::Proof;

use super::{Trial, Work};
use crate::rules::approval;

impl Trial<'_> {
    pub(super) fn raise(&mut self, concern: Concern) {
        if !self.concerns.contains(&concern) {
            self.concerns.push(concern);
        }
    }

    fn has(&self, kind: ConcernKind) -> bool {
        self.concerns.iter().any(|concern| concern.kind == kind)
    }

    pub(super) fn has_concern_about_old_tests(&self) -> bool {
        self.has(OldTests)
    }

    /// All but a missing proof and the surviving probes. What a run has shown overrules what the
    /// text of the diff suggests.
    pub(super) fn flags(&self) -> Vec<Concern> {
        let Work { candidate, diffs } = &self.work;
        let mut flags = self.with_rules(|rules| loopdex_guard::flags(candidate, diffs, rules));
        flags.retain(|flag| match flag.kind {
            Weakened | TestSettings => !self.has(OldTests),
            Rewritten => !self.has(OldTests) && !self.old_tests_hold,
            SkipMarker => !self.has(OldTests) && !self.has(Skipped),
            _ => true,
        });
        flags.extend(self.concerns.iter().chain(&self.progress.findings).cloned());
        let noticed = self.examiner.flags().into_iter().chain(approval::concerns(self.case.task));
        flags.extend(noticed.map(|text| Concern::new(Other, text)));
        flags.sort_by_key(|flag| flag.kind);
        flags
    }

    /// What the gates have found, as it is recorded.
    pub(super) fn findings(&self) -> Landed {
        self.findings_with(&self.flags())
    }

    pub(super) fn findings_with(&self, flags: &[Concern]) -> Landed {
        let (proof, unproven_because) = match &self.proof {
            Proof::Proven => (loopdex_journal::Proof::Proven, None),
            Proof::Unproven(why) => (loopdex_journal::Proof::Unproven, Some(why.clone())),
        };
        Landed {
            proof,
            unproven_because,
            needs_no_proof: self.needs_no_proof,
            probes: self
                .progress
                .probed
                .summary(|text| self.case.standards.secrets.redact(text).into_owned()),
            size: measure(&self.work.diffs),
            flags: flags.iter().map(|flag| flag.text.clone()).collect(),
            base: Some(self.examiner.base().to_string()),
            tree: Some(self.work.candidate.tree.to_string()),
            ..Landed::default()
        }
    }

    /// Whether new tests could give the proof that is missing.
    pub(super) fn can_be_proven(&self) -> bool {
        let may_run_tests = |result: &loopdex_verify::CommandResult| {
            !loopdex_verify::is_read_only(&result.outcome.command)
        };
        let was_tried = self.without.iter().all(|result| {
            matches!(
                result.outcome.result,
                loopdex_verify::Verdict::Passed | loopdex_verify::Verdict::Failed(_)
            )
        });
        !self.is_machines_doubt && was_tried && self.judges().iter().any(may_run_tests)
    }
}

pub(crate) fn measure(diffs: &[FileDiff]) -> Size {
    let texts = || diffs.iter().filter(|diff| !diff.binary);
    Size {
        files: diffs.len(),
        added: texts().map(|diff| diff.added.len()).sum(),
        removed: texts().map(|diff| diff.removed.len()).sum(),
    }
}
