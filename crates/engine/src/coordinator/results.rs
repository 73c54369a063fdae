//! What commands did on recent trees, so that a baseline, a proof or the final pass need not ask again.
//!
//! A candidate's own gates never read this: they always run.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use loopdex_git::Oid;
use loopdex_verify::{CommandResult, Verdict};

/// Enough for the base, the candidate and the proof of each of 32 jobs.
const TREES_KEPT: usize = 128;

#[derive(Debug, Default)]
pub(super) struct Results {
    trees: VecDeque<Known>,
    /// Each command's longest run, not counting runs that broke off early.
    pub(super) longest: HashMap<String, Duration>,
}

#[derive(Debug)]
struct Known {
    /// A tree less loopdex's own files.
    code: Oid,
    /// Each result is keyed by its command and all before it, which may have built for it.
    commands: HashMap<Vec<String>, CommandResult>,
}

impl Results {
    pub(super) fn get(&self, code: &Oid, commands: &[String]) -> Option<Vec<CommandResult>> {
        let known = self.trees.iter().find(|known| known.code == *code)?;
        (1..=commands.len()).map(|count| known.commands.get(&commands[..count]).cloned()).collect()
    }

    pub(super) fn insert(&mut self, code: &Oid, results: &[CommandResult]) {
        let found = self.trees.iter().position(|known| known.code == *code);
        let mut known = (found.and_then(|at| self.trees.remove(at)))
            .unwrap_or_else(|| Known { code: code.clone(), commands: HashMap::new() });
        let mut commands = Vec::new();
        for result in results {
            let outcome = &result.outcome;
            if outcome.passed()
                || outcome.tests.ran_some()
                    && !outcome.tests.did_not_start()
                    && outcome.result != Verdict::TimedOut
            {
                let longest = self.longest.entry(outcome.command.clone()).or_default();
                *longest = outcome.elapsed.max(*longest);
            }
            commands.push(outcome.command.clone());
            known.commands.insert(commands.clone(), result.clone());
        }
        self.trees.push_front(known);
        self.trees.truncate(TREES_KEPT);
    }
}
