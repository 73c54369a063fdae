//! Tells what an attempt did to refs from what others did.
//!
//! An agent that replaces one of the attempt's marks rarely replaces them all, and one that does
//! has yet to look like the user.

use std::time::UNIX_EPOCH;

use super::place::Place;
use crate::objects::{CommitData, DOMAIN};
use crate::refs::Move;

/// What git writes into the commits and ref logs of one attempt.
pub(super) struct Marks {
    /// Its committer address, which also begins the log message of an agent's moves.
    pub(super) address: String,
    pub(super) name: String,
}

impl Marks {
    pub(super) fn new(address: &str) -> Marks {
        let id = address.strip_suffix(DOMAIN).unwrap_or(address);
        Marks { address: address.to_owned(), name: format!("loopdex attempt {id}") }
    }

    pub(super) fn are_on_move(&self, entry: &Move) -> bool {
        entry.by == self.address
            || entry.name == self.name
            || entry.message.starts_with(&self.address)
    }

    pub(super) fn are_on_commit(&self, commit: &CommitData) -> bool {
        commit.committer == self.address || commit.committer_name == self.name
    }

    /// Whether this is a switch of branch, whoever made it. The mark replaces git's usual message.
    pub(super) fn is_switch(&self, entry: &Move) -> bool {
        entry.message == self.address
            || ["checkout: ", "Branch: "].iter().any(|start| entry.message.starts_with(start))
    }
}

/// Whoever has neither a name nor an address of the user's, while an agent could be at work.
pub(super) struct Strangers {
    /// The user's names and addresses, in lower case.
    user: Vec<String>,
    until: u64,
}

impl Strangers {
    /// `None` where a stranger is no likelier to be the agent than a tool of the user's.
    pub(super) fn suspected(place: &Place, is_orphan: bool) -> Option<Strangers> {
        if place.is_managed() || !place.repo.is_open_to_agents() {
            return None;
        }
        let death = place.rules.options.died_at.and_then(|at| at.duration_since(UNIX_EPOCH).ok());
        let until = if is_orphan { death?.as_secs() } else { u64::MAX };
        let identity = place.site.git().args(["var", "GIT_COMMITTER_IDENT"]).text().ok()?;
        let (name, rest) = identity.split_once(" <")?;
        let config = place.repo.config();
        let is_identity = |key: &str| {
            matches!(key.split_once('.'), Some(("user" | "author" | "committer", "name" | "email")))
        };
        let configured = config.all().filter(|(key, _)| is_identity(key)).map(|(_, value)| value);
        let user = configured.chain([name, rest.split_once('>')?.0]).map(str::to_lowercase);
        Some(Strangers { user: user.collect(), until })
    }

    pub(super) fn made(&self, entry: &Move) -> bool {
        let is_users = |text: &String| self.user.contains(&text.to_lowercase());
        entry.time <= self.until
            && !is_users(&entry.by)
            && !is_users(&entry.name)
            && !entry.by.ends_with(DOMAIN)
    }
}
