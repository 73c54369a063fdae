//! Reads `HEAD` and refs, and moves refs.

use std::collections::BTreeMap;

use crate::site::Site;
use crate::{Head, Oid, Result, path};

pub(crate) const HEAD: &str = "HEAD";
pub(crate) const BRANCHES: &str = "refs/heads/";

pub(crate) fn branch_ref(branch: &str) -> String {
    format!("{BRANCHES}{branch}")
}

impl Head {
    /// The ref that a commit made here moves.
    pub(crate) fn reference(&self) -> String {
        self.branch.as_deref().map_or_else(|| HEAD.to_owned(), branch_ref)
    }

    pub(crate) fn describe(&self) -> String {
        self.branch.as_ref().map_or_else(|| "a detached HEAD".into(), |name| format!("`{name}`"))
    }
}

impl Site {
    /// Spares a process for each read. Fails on formats that only git knows, such as reftable.
    fn in_process<T>(&self, read: impl FnOnce(&git2::Repository) -> Option<T>) -> Option<T> {
        read(&git2::Repository::open_bare(&self.git_dir).ok()?)
    }

    pub(crate) fn head(&self) -> Result<Head> {
        let quick = self.in_process(|repository| {
            let head = repository.find_reference(HEAD).ok()?;
            let commit = Some(Oid::from_raw(head.resolve().ok()?.target()?));
            let target = head.symbolic_target_bytes().map(path::encode);
            Some((target, commit))
        });
        let (target, commit) = match quick {
            Some(found) => found,
            None => {
                let target = self.git().args(["symbolic-ref", "-q", HEAD]).answer()?;
                (target.map(|name| path::encode(name.trim_ascii_end())), self.resolve(HEAD)?)
            }
        };
        let branch = target.map(|name| name.strip_prefix(BRANCHES).unwrap_or(&name).to_owned());
        Ok(Head { branch, commit })
    }

    /// The value of `HEAD` or of a ref, given by its full name.
    pub(crate) fn resolve(&self, name: &str) -> Result<Option<Oid>> {
        let quick = self.in_process(|repository| match repository.refname_to_id(name) {
            Ok(id) => Some(Some(Oid::from_raw(id))),
            Err(error) => {
                (error.code() == git2::ErrorCode::NotFound && name.is_ascii()).then_some(None)
            }
        });
        match quick {
            Some(found) => Ok(found),
            None if name == HEAD => {
                let printed = self.git().args(["rev-parse", "-q", "--verify", HEAD]).answer()?;
                Ok(printed.and_then(|bytes| Oid::parse(&path::encode(&bytes))))
            }
            None => Ok(self.refs_by_git(name)?.remove(name)),
        }
    }

    /// All refs in a folder of refs, such as `refs/heads/`.
    pub(crate) fn refs(&self, folder: &str) -> Result<BTreeMap<String, Oid>> {
        let quick = self.in_process(|repository| {
            let mut refs = BTreeMap::new();
            for reference in repository.references_glob(&format!("{folder}*")).ok()? {
                let reference = reference.ok()?;
                let id = reference.target().map(Oid::from_raw);
                refs.extend(id.map(|id| (path::encode(reference.name_bytes()), id)));
            }
            Some(refs)
        });
        quick.map_or_else(|| self.refs_by_git(folder), Ok)
    }

    fn refs_by_git(&self, pattern: &str) -> Result<BTreeMap<String, Oid>> {
        let format = "--format=%(if)%(symref)%(then)%(else)%(objectname) %(refname)%(end)";
        let listed = self.git().args(["for-each-ref", format]).name(pattern).text()?;
        let parse = |line: &str| {
            let (id, name) = line.split_once(' ')?;
            Some((name.to_owned(), Oid::parse(id)?))
        };
        Ok(listed.lines().filter_map(parse).collect())
    }

    /// Moves, creates or deletes a ref, provided that it is still at `from`.
    pub(crate) fn swap(
        &self,
        name: &str,
        from: Option<&Oid>,
        to: Option<&Oid>,
        why: &str,
    ) -> Result<()> {
        let git = self.git().outlives_a_crash().args(["update-ref", "--no-deref", "-m", why]);
        let git = match to {
            Some(to) => git.name(name).arg(to.as_str()),
            None => git.arg("-d").name(name),
        };
        git.arg(from.cloned().unwrap_or_default().as_str()).run()
    }

    /// Sets a ref that only loopdex writes. It has no log and no hook, so git need not be started.
    pub(crate) fn set_own(&self, name: &str, to: &Oid) -> Result<()> {
        let quick = self
            .in_process(|repository| repository.reference(name, to.raw(), true, "").ok().map(drop));
        quick.map_or_else(
            || {
                self.git()
                    .outlives_a_crash()
                    .args(["update-ref", "--no-deref", name, to.as_str()])
                    .run()
            },
            Ok,
        )
    }

    pub(crate) fn is_ancestor(&self, older: &Oid, newer: &Oid) -> Result<bool> {
        let git = self.git().args(["merge-base", "--is-ancestor", older.as_str(), newer.as_str()]);
        Ok(older == newer || git.answer()?.is_some())
    }

    /// The working tree, of all that share this repository, that has a ref checked out.
    pub(crate) fn checked_out_at(&self, name: &str) -> Result<Option<String>> {
        let listed = self.git().args(["worktree", "list", "--porcelain", "-z"]).bytes()?;
        let mut folder = None;
        for record in path::from_list(&listed) {
            if let Some(path) = record.strip_prefix("worktree ") {
                folder = Some(path.to_owned());
            } else if record.strip_prefix("branch ") == Some(name) {
                return Ok(folder);
            }
        }
        Ok(None)
    }
}
