//! Where the checked-out branch left another one.

use super::Repo;
use crate::{Oid, Result};

const USUAL_NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];

impl Repo {
    /// The last commit that `HEAD` shares with a branch, tag or commit. None if there is no such
    /// name, or if the history here does not reach back that far.
    pub fn merge_base(&self, name: &str) -> Result<Option<Oid>> {
        let ask = |words: &[&str]| -> Result<_> {
            Ok(self.answer_to(words)?.and_then(|word| Oid::parse(&word)))
        };
        let commit = format!("{name}^{{commit}}");
        match (ask(&["rev-parse", "-q", "--verify", "--end-of-options", &commit])?, self.head()?) {
            (Some(other), head) if head.commit.is_some() => {
                ask(&["merge-base", other.as_str(), "HEAD"])
            }
            _ => Ok(None),
        }
    }

    /// The default branch as it is known here, without asking a remote: that of `upstream` for a
    /// fork, else that of `origin`, else a branch with one of the usual names.
    pub fn default_branch(&self) -> Result<Option<String>> {
        let remotes = ["upstream", "origin"];
        for remote in remotes {
            let head = format!("refs/remotes/{remote}/HEAD");
            if let Some(name) = self.answer_to(&["symbolic-ref", "-q", "--short", &head])? {
                return Ok(Some(name));
            }
        }
        let configured = self.config().get("init.defaultbranch");
        let names = || USUAL_NAMES.into_iter().chain(configured);
        let remote = remotes.iter().flat_map(|remote| {
            names().map(move |name| ("refs/remotes", format!("{remote}/{name}")))
        });
        for (folder, name) in remote.chain(names().map(|name| ("refs/heads", name.to_owned()))) {
            if self.site().resolve(&format!("{folder}/{name}"))?.is_some() {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    /// None if git answers no.
    fn answer_to(&self, arguments: &[&str]) -> Result<Option<String>> {
        let answer = self.site().git().args(arguments).answer()?;
        Ok(answer.map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned()))
    }
}
