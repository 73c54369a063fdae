//! What the gates and the search for regressions need of a workspace: results of commands on trees.

use std::convert::Infallible;

use crate::{Outcome, Verdict};

/// What a command did on one tree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommandResult {
    /// How it ended.
    pub outcome: Outcome,
    /// The lines of a failure's output that matter.
    pub excerpt: String,
    /// The file that has all of its output.
    pub log: String,
    /// Whether the installed dependencies were those that the tree declares.
    pub had_own_dependencies: bool,
}

impl From<Outcome> for CommandResult {
    fn from(outcome: Outcome) -> Self {
        let excerpt = if outcome.passed() { String::new() } else { outcome.excerpt() };
        Self { outcome, excerpt, log: String::new(), had_own_dependencies: true }
    }
}

impl CommandResult {
    /// Whether the command passed.
    pub fn passed(&self) -> bool {
        self.outcome.passed()
    }
}

/// Says what commands do on a tree, with nothing left over from another tree.
pub trait Executor {
    /// Names the content of a project.
    type Tree;
    /// Why no answer could be had.
    type Error;

    /// Runs every one of the commands, in order.
    fn run(
        &mut self,
        tree: &Self::Tree,
        commands: &[String],
    ) -> Result<Vec<CommandResult>, Self::Error>;

    /// Like [`run`](Self::run), unless the answer is known already.
    fn results(
        &mut self,
        tree: &Self::Tree,
        commands: &[String],
    ) -> Result<Vec<CommandResult>, Self::Error> {
        self.run(tree, commands)
    }
}

/// An executor that starts no process, for tests: a function says whether a command passes.
pub struct TableExecutor<'a, Tree>(pub &'a mut dyn FnMut(&Tree, &str) -> bool);

impl<Tree> Executor for TableExecutor<'_, Tree> {
    type Tree = Tree;
    type Error = Infallible;

    fn run(&mut self, tree: &Tree, commands: &[String]) -> Result<Vec<CommandResult>, Infallible> {
        let result = |command: &String| {
            let passes = (self.0)(tree, command);
            let verdict = if passes { Verdict::Passed } else { Verdict::Failed(Some(1)) };
            Outcome::of(command, verdict).into()
        };
        Ok(commands.iter().map(result).collect())
    }
}
