//! The checkout's uncommitted files: the user's edits, and the work that `--no-commit` leaves there.

use std::collections::BTreeSet;

use super::Repo;
use crate::made_by_tools::ToolFolders;
use crate::objects::Edits;
use crate::{Kind, Land, Oid, Patch, Result, disk, path};

/// What vim and Emacs keep beside a file that the user has open.
fn is_editors(path: &str) -> bool {
    let name = path::split(path).1;
    let is_swap =
        name.starts_with('.') && [".swp", ".swo", ".swx"].iter().any(|end| name.ends_with(end));
    is_swap
        || name.starts_with(".#")
        || name.ends_with('~')
        || name.starts_with('#') && name.ends_with('#')
}

impl Repo {
    /// What `git status` lists, other than the files of loopdex, of tools and of editors.
    pub fn dirty(&self) -> Result<Vec<String>> {
        let tree = self.tree_or_empty(self.head()?.commit.as_ref())?;
        let is_tracked = |folder: &str| self.objects().has_folder(&tree, folder).unwrap_or(true);
        let mut tools = ToolFolders::new(self.root(), is_tracked);
        let mut listed = self.site().status(&[])?;
        listed.retain(|line| !self.is_own(&line.path));
        listed
            .retain(|line| !(line.untracked && (tools.hold(&line.path) || is_editors(&line.path))));
        Ok(self.show(listed.into_iter().map(|line| line.path).collect::<BTreeSet<_>>()))
    }

    /// The checkout's files, committed or not, less what no candidate could hold.
    pub fn tree_with_edits(&self) -> Result<Oid> {
        Ok(self.tree_and_left_out()?.0)
    }

    /// Like [`tree_with_edits`](Self::tree_with_edits), but also lists the files left out.
    pub fn tree_and_left_out(&self) -> Result<(Oid, Vec<String>)> {
        let mut paths = self.dirty()?;
        let tree =
            self.with_files_at(&self.tree_or_empty(self.head()?.commit.as_ref())?, &paths)?;
        paths.retain(|path| self.rooted(path).is_ok_and(|path| !self.may_enter_tree(&path)));
        Ok((tree, paths))
    }

    fn may_enter_tree(&self, path: &str) -> bool {
        let size = disk::lstat(&self.site().file(path)).map_or(0, |found| found.len());
        size <= self.options().max_file_size && !self.is_secret(path)
    }

    /// A tree with these paths as the checkout has them, less what no candidate could hold.
    pub fn with_files_at(&self, tree: &Oid, paths: &[String]) -> Result<Oid> {
        let mut before = Edits::new();
        for path in paths {
            let path = self.rooted(path)?;
            let entry = self.objects().entry(tree, &path)?;
            if entry.as_ref().is_none_or(|entry| entry.kind != Kind::Gitlink)
                && self.may_enter_tree(&path)
            {
                before.insert(path, entry);
            }
        }
        self.objects().edit(tree, &self.checkout_files().hash(&before, true)?)
    }

    /// Writes work into the checkout's files, unless any of them has changed since it began.
    /// Whatever is there already stays, so a write that was cut short can be repeated.
    pub fn leave_uncommitted(&self, work: &Patch) -> Result<Land> {
        let files = self.checkout_files();
        let (ready, blocked) = files.plan(&self.objects().changes(&work.base, &work.tree)?)?;
        if !blocked.is_empty() {
            return Ok(Land::InTheWay(self.show(blocked)));
        }
        disk::mutate("leave", || files.write(&ready)).map(|()| Land::Done)
    }
}
