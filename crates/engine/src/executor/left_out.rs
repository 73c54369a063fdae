//! Tells the user how a workspace differs from their checkout, when that may matter.

use loopdex_git::{LeftOut, Reason};
use loopdex_process::{Door, Kind};
use loopdex_verify::CommandResult;

use super::Executor;
use crate::error::some_of;

const COPY: &str = "to have it copied, list it in `worktree.copy`";

impl Executor<'_> {
    fn left_out(&self, reasons: &[Reason]) -> Vec<&str> {
        let all = self.slot.workspace.area().left_out().iter();
        all.filter(|left| reasons.contains(&left.reason))
            .map(|LeftOut { path, .. }| path.as_str())
            .collect()
    }

    /// What the user would not expect. Build output is left out of most projects, and rarely missed.
    pub(crate) fn differences_from_checkout(&self) -> Vec<String> {
        let unexpected = [
            (Reason::TooLarge, "is too large to copy, and is left out of the workspace", COPY),
            (Reason::ReadOnly, "is too large to copy, and is read-only in the workspace", COPY),
            (
                Reason::Unreadable,
                "cannot be read, and is left out of the workspace",
                "check its permissions if tests need it",
            ),
            (
                Reason::Unsteady,
                "kept changing while it was copied, so the workspace's copy may be damaged",
                "stop what writes it if tests need it",
            ),
            (
                Reason::NamesCheckout,
                "names the checkout by its full path, so commands may reach for your files",
                "use relative paths in it",
            ),
        ];
        let say = |(reason, what, fix): (Reason, &str, &str)| {
            let paths = self.left_out(&[reason]);
            (!paths.is_empty()).then(|| format!("{} {what}; {fix}", some_of(paths)))
        };
        let missing = self.slot.workspace.missing_submodules();
        let missing = (!missing.is_empty()).then(|| {
            format!("the submodule {} could not be fetched, and is empty in the workspace; run `git submodule update --init --recursive`", some_of(missing))
        });
        unexpected.into_iter().filter_map(say).chain(missing).collect()
    }

    /// What the workspace lacks, for when commands fail there that may pass in the checkout.
    pub(crate) fn what_is_lacking(&self) -> Option<String> {
        let paths = self.left_out(&[Reason::BuildOutput, Reason::TooLarge, Reason::Unreadable]);
        (!paths.is_empty()).then(|| {
            format!(
                "the workspace lacks {}, which your checkout has; if that is needed, have the command \
                 or `setup` make it, or list it in `worktree.copy`",
                some_of(paths)
            )
        })
    }

    /// What the sandbox keeps from commands, for when tests skip themselves.
    fn what_is_withheld(&self) -> Option<String> {
        let (sandbox, access) = (self.context.tools.sandbox(), self.access(Kind::Verify));
        let doors = sandbox.withheld(&access);
        let mut named: Vec<_> = doors.iter().map(Door::to_string).collect();
        named.extend(sandbox.replaces_home().then(|| "the files in your home folder".into()));
        (!named.is_empty()).then(|| {
            format!(
                "commands go without {}; if those tests need that, list it in `verify_env`, \
                 `sandbox.writable` or `sandbox.readable`",
                named.join(", ")
            )
        })
    }

    /// Says so, once a run, if these results on the branch may be owed to what commands go without.
    pub(crate) fn notice_of_lack(&self, results: &[CommandResult]) -> Option<String> {
        let paths = self.left_out(&[Reason::BuildOutput, Reason::TooLarge, Reason::Unreadable]);
        let notice = results.iter().find_map(|result| {
            let outcome = &result.outcome;
            let is_missed = |path: &&str| outcome.output.contains(&format!("{path}/"));
            let count = outcome.tests.counts.map_or(0, |counts| counts.skipped);
            if count == 0 {
                let lacking = self
                    .what_is_lacking()
                    .filter(|_| !result.passed() && paths.iter().any(is_missed))?;
                return Some(format!("{}, and {lacking}", outcome.summary()));
            }
            let causes: Vec<_> =
                self.what_is_lacking().into_iter().chain(self.what_is_withheld()).collect();
            let (command, plural) = (&outcome.command, if count == 1 { "" } else { "s" });
            (!causes.is_empty()).then(|| {
                format!("`{command}` skipped {count} test{plural}, and {}", causes.join(". Also, "))
            })
        })?;
        self.link.learn(crate::link::Fact::Tried("lack")).then_some(notice)
    }
}
