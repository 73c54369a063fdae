//! A tree that has passed every gate on its base, with what the gates found.

use loopdex_git::Patch;
use loopdex_journal::{Concern, ConcernKind, Landed, Proof};

use super::{Trial, Work, commands_of};
use crate::halt::Flow;

#[derive(Debug)]
pub(crate) struct Verified {
    patch: Patch,
    own_patch: Patch,
    work: Work,
    message: String,
    /// The commands that passed.
    commands: Vec<String>,
    findings: Landed,
    /// The most pressing first.
    concerns: Vec<Concern>,
    /// Those that its author could settle.
    to_settle: Vec<String>,
}

impl Trial<'_> {
    pub(super) fn verdict(mut self) -> Flow<Verified> {
        self.walk()?;
        let patch = Patch { base: self.examiner.base(), tree: self.work.candidate.tree.clone() };
        let flags = self.flags();
        let (findings, own_patch) = (self.findings_with(&flags), self.own_patch()?);
        let concerns = findings.concerns_with(flags);
        let is_for_author = |concern: &&Concern| match concern.kind {
            ConcernKind::Unproven => self.can_be_proven(),
            kind => [
                ConcernKind::Finding,
                ConcernKind::Skipped,
                ConcernKind::StaleLock,
                ConcernKind::Survivor,
            ]
            .contains(&kind),
        };
        let to_settle =
            concerns.iter().filter(is_for_author).map(|concern| concern.text.clone()).collect();
        let mut commands = commands_of(&self.results);
        let spared =
            self.checks.iter().filter(|check| !commands.contains(check) && self.has_passed(check));
        commands.extend(spared.cloned().collect::<Vec<_>>());
        let Self { work, message, .. } = self;
        Ok(Verified { patch, own_patch, work, message, commands, findings, concerns, to_settle })
    }
}

impl Verified {
    pub(crate) fn patch(&self) -> &Patch {
        &self.patch
    }

    /// The patch without the files that commit hooks added, since hooks remake those on a new base.
    pub(crate) fn own_patch(&self) -> &Patch {
        &self.own_patch
    }

    pub(crate) fn diff(&self) -> String {
        self.work.diff()
    }

    pub(crate) fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn commands(&self) -> &[String] {
        &self.commands
    }

    pub(crate) fn findings(&self) -> &Landed {
        &self.findings
    }

    pub(crate) fn concerns(&self) -> &[Concern] {
        &self.concerns
    }

    pub(crate) fn to_settle(&self) -> &[String] {
        &self.to_settle
    }

    /// For what was learnt after the gates.
    pub(crate) fn raise(&mut self, concern: Concern) {
        self.findings.flags.insert(0, concern.text.clone());
        self.concerns.insert(0, concern);
    }

    /// A proof outweighs the critic's findings, and those outweigh the rest.
    pub(crate) fn is_better_than(&self, other: &Self) -> bool {
        let weight = |work: &Self| {
            let count = |kind| work.concerns.iter().filter(|concern| concern.kind == kind).count();
            let survivors =
                work.findings.probes.as_ref().map_or(0, |probes| probes.survivors.len());
            (
                count(ConcernKind::Unproven),
                count(ConcernKind::Finding),
                work.findings.flags.len() + survivors,
            )
        };
        // A candidate whose probes could not run has no survivors, but that makes it no better.
        let has_lost_probes = self.findings.proof == Proof::Unproven
            && self.findings.probes.is_none()
            && other.findings.probes.is_some();
        !has_lost_probes && weight(self) < weight(other)
    }
}
