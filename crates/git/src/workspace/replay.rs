//! Works out where a ref would be, had the attempt never moved it.
//!
//! Git logs every move of a ref with the committer address of whoever made it, and an attempt has
//! an address of its own. Replaying only the other moves keeps the user's commits, amends and
//! resets, and drops the attempt's.

use super::place::Place;
use crate::refs::Move;
use crate::{Oid, Result};

/// The log message of a move that puts a ref right.
pub(super) const REPAIR: &str = "loopdex: undo the attempt's moves";
const TAKE_BACK: &str = "Take back what an unfinished loopdex attempt did\n\n\
    It moved this branch, and somebody then built on that. Their commits stay as they are.";

#[derive(PartialEq)]
enum Mover {
    Attempt,
    Repair,
    Other,
}

pub(super) struct Replay<'a> {
    pub(super) place: &'a Place,
    /// The attempt's address.
    pub(super) committer: &'a str,
}

impl Replay<'_> {
    fn mover(&self, entry: &Move) -> Mover {
        if entry.by == self.committer {
            Mover::Attempt
        } else if entry.message == REPAIR {
            Mover::Repair
        } else {
            Mover::Other
        }
    }

    /// The moves from `old` to `now`, oldest first, if the log has them.
    fn logged(&self, name: &str, old: Option<&Oid>, now: &Oid) -> Option<Vec<Move>> {
        let mut log = self.place.site.moves(name);
        log.first().filter(|newest| newest.to == *now)?;
        let start = log.iter().position(|it| Some(&it.to) == old && it.by != self.committer);
        log.truncate(start.unwrap_or(log.len()));
        log.reverse();
        Some(log)
    }

    /// Without a log, each new commit counts as a move by its committer. A step back counts as the
    /// attempt's, since that loses nothing.
    fn guessed(&self, old: Option<&Oid>, now: &Oid) -> Result<Vec<Move>> {
        let by =
            |to: &Oid, by: &str| Move { to: to.clone(), by: by.into(), message: String::new() };
        let mut moves = Vec::new();
        for id in self.place.site.commits_between(old, now)? {
            let commit = self.place.objects.commit(&id)?;
            if moves.is_empty() {
                moves.extend(commit.parents.first().map(|parent| by(parent, self.committer)));
            }
            moves.push(by(&id, &commit.committer));
        }
        Ok(moves)
    }

    /// Where the ref that the attempt lands on belongs.
    pub(super) fn own(
        &self,
        name: &str,
        old: Option<&Oid>,
        now: Option<&Oid>,
    ) -> Result<Option<Oid>> {
        let Some(now) = now else { return Ok(old.cloned()) };
        let moves = self.logged(name, old, now).map_or_else(|| self.guessed(old, now), Ok)?;
        self.without_attempt(old, &moves)
    }

    /// Where another branch belongs. One that the attempt made goes, unless somebody has used it.
    pub(super) fn other(&self, name: &str, old: Option<&Oid>, now: &Oid) -> Result<Option<Oid>> {
        let is_attempts = |entry: &Move| self.mover(entry) == Mover::Attempt;
        match self.logged(name, old, now) {
            Some(moves) if old.is_some() || moves.iter().all(is_attempts) => {
                self.without_attempt(old, &moves)
            }
            None if self.place.objects.commit(now)?.committer == self.committer => Ok(old.cloned()),
            _ => Ok(Some(now.clone())),
        }
    }

    fn without_attempt(&self, old: Option<&Oid>, moves: &[Move]) -> Result<Option<Oid>> {
        let (mut kept, mut at) = (old.cloned(), old);
        for run in moves.chunk_by(|a, b| self.mover(a) == self.mover(b)) {
            let Some(last) = run.last() else { continue };
            match self.mover(last) {
                Mover::Attempt => {}
                Mover::Other if kept.as_ref() != at => {
                    kept = Some(self.graft(kept.as_ref(), at, &last.to)?);
                }
                _ => kept = Some(last.to.clone()),
            }
            at = Some(&last.to);
        }
        Ok(kept)
    }

    /// Somebody moved the ref from `from`, where the attempt had put it, to `to`. Their commits
    /// are never rewritten: one more on top gives the tree that they would have made from `kept`.
    fn graft(&self, kept: Option<&Oid>, from: Option<&Oid>, to: &Oid) -> Result<Oid> {
        let Place { objects, site, .. } = self.place;
        let theirs = objects.tree_of(Some(to))?;
        let tree = objects.carry(&objects.tree_of(kept)?, &objects.tree_of(from)?, &theirs)?;
        let mut parents = vec![to];
        if let (Some(kept), Some(from)) = (kept, from)
            && !site.is_ancestor(kept, from)?
            && !site.is_ancestor(kept, to)?
        {
            parents.push(kept);
        }
        if tree == theirs && parents.len() == 1 {
            return Ok(to.clone());
        }
        objects.write_commit(&tree, &parents, TAKE_BACK)
    }
}
