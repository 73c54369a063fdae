//! Works out where a ref would be, had the attempt never moved it.
//!
//! Git logs every move of a ref with the name and address of whoever made it, and an attempt has
//! marks of its own. Replaying only the other moves keeps the user's commits, amends and
//! resets, and drops the attempt's.

use super::marks::{Marks, Strangers};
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
    pub(super) marks: &'a Marks,
    /// Whether the attempt's run died.
    pub(super) is_orphan: bool,
}

impl Replay<'_> {
    fn mover(&self, entry: &Move) -> Mover {
        if self.marks.are_on_move(entry) {
            Mover::Attempt
        } else if entry.message == REPAIR {
            Mover::Repair
        } else {
            Mover::Other
        }
    }

    fn is_start(&self, entry: &Move, old: Option<&Oid>) -> bool {
        Some(&entry.to) == old && !self.marks.are_on_move(entry)
    }

    /// The moves from `old` to `now`, oldest first, if the log has them. Says too whether it shows
    /// where they begin, so that none of them can be older than the attempt.
    fn logged(&self, name: &str, old: Option<&Oid>, now: &Oid) -> Option<(Vec<Move>, bool)> {
        let mut log = self.place.site.moves(name);
        log.first().filter(|newest| newest.to == *now)?;
        let start = log.iter().position(|entry| self.is_start(entry, old));
        log.truncate(start.unwrap_or(log.len()));
        log.reverse();
        Some((log, start.is_some() || old.is_none()))
    }

    /// Counts strangers' moves as the attempt's, and returns a note on each.
    fn claim(&self, moves: &mut [Move]) -> Vec<String> {
        let mut unmarked: Vec<_> =
            moves.iter_mut().filter(|entry| self.mover(entry) == Mover::Other).collect();
        let strangers =
            unmarked.first().and_then(|_| Strangers::suspected(self.place, self.is_orphan));
        unmarked.retain(|entry| strangers.as_ref().is_some_and(|strangers| strangers.made(entry)));
        let claim = |entry: &mut Move| {
            let by = std::mem::replace(&mut entry.by, self.marks.address.clone());
            format!(
                "{by} is not you, so its move of the branch to {0} was taken for the agent's and \
                 undone. If it was yours, `git merge {0}` brings it back.",
                entry.to.short()
            )
        };
        unmarked.into_iter().map(claim).collect()
    }

    /// Without a log, each new commit counts as a move by its committer. A step back counts as the
    /// attempt's, since that loses nothing.
    fn guessed(&self, old: Option<&Oid>, now: &Oid) -> Result<Vec<Move>> {
        let by = |to: &Oid, by: &str| Move { to: to.clone(), by: by.into(), ..Move::default() };
        let mut moves = Vec::new();
        for id in self.place.site.commits_between(old, now)? {
            let commit = self.place.objects.commit(&id)?;
            if moves.is_empty() {
                moves.extend(commit.parents.first().map(|parent| by(parent, &self.marks.address)));
            }
            moves.push(Move { name: commit.committer_name, ..by(&id, &commit.committer) });
        }
        Ok(moves)
    }

    /// Where the ref that the attempt lands on belongs.
    pub(super) fn own(
        &self,
        name: &str,
        old: Option<&Oid>,
        now: Option<&Oid>,
        notes: &mut Vec<String>,
    ) -> Result<Option<Oid>> {
        let Some(now) = now else { return Ok(old.cloned()) };
        let Some((mut moves, are_recent)) = self.logged(name, old, now) else {
            return self.without_attempt(old, &self.guessed(old, now)?);
        };
        if are_recent {
            notes.extend(self.claim(&mut moves));
        }
        self.without_attempt(old, &moves)
    }

    /// Where another branch belongs. One that the attempt made goes, unless somebody has used it.
    pub(super) fn other(&self, name: &str, old: Option<&Oid>, now: &Oid) -> Result<Option<Oid>> {
        let is_attempts = |entry: &Move| self.mover(entry) == Mover::Attempt;
        let is_adopted = |moves: &[Move]| {
            moves.first().is_some_and(is_attempts) && !moves.iter().all(is_attempts)
        };
        match self.logged(name, old, now) {
            Some((moves, _)) if old.is_some() || !is_adopted(&moves) => {
                self.without_attempt(old, &moves)
            }
            None if self.marks.are_on_commit(&self.place.objects.commit(now)?) => Ok(old.cloned()),
            _ => Ok(Some(now.clone())),
        }
    }

    fn without_attempt(&self, old: Option<&Oid>, moves: &[Move]) -> Result<Option<Oid>> {
        let (mut kept, mut at) = (old.cloned(), old);
        for run in moves.chunk_by(|entry, next| self.mover(entry) == self.mover(next)) {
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
