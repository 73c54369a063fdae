//! What commands did on recent trees, so that a baseline or a regression need not ask again.
//!
//! A candidate's own gates never read this: they always run.

use std::collections::{HashMap, VecDeque};

use loopdex_git::Oid;

use super::Ran;

const TREES_KEPT: usize = 24;

#[derive(Debug, Default)]
pub(crate) struct Results {
    trees: VecDeque<Known>,
}

#[derive(Debug)]
struct Known {
    /// A candidate, and the commit's tree that differs from it only by a status line.
    trees: Vec<Oid>,
    /// By the commands that ran up to and including it, since one may need what another built.
    commands: HashMap<Vec<String>, Ran>,
}

impl Results {
    pub(crate) fn get(&self, tree: &Oid, commands: &[String]) -> Option<Vec<Ran>> {
        let known = self.trees.iter().find(|known| known.trees.contains(tree))?;
        (1..=commands.len()).map(|count| known.commands.get(&commands[..count]).cloned()).collect()
    }

    pub(crate) fn insert(&mut self, tree: &Oid, commands: &[String], results: &[Ran]) {
        let found = self.trees.iter().position(|known| known.trees.contains(tree));
        let mut known = (found.and_then(|at| self.trees.remove(at)))
            .unwrap_or_else(|| Known { trees: vec![tree.clone()], commands: HashMap::new() });
        for (at, ran) in results.iter().enumerate() {
            known.commands.insert(commands[..=at].to_vec(), ran.clone());
        }
        self.trees.push_front(known);
        self.trees.truncate(TREES_KEPT);
    }

    pub(crate) fn alias(&mut self, tree: &Oid, same: Oid) {
        if let Some(known) = self.trees.iter_mut().find(|known| known.trees.contains(tree)) {
            known.trees.push(same);
        }
    }

    pub(crate) fn clear(&mut self) {
        self.trees.clear();
    }
}
