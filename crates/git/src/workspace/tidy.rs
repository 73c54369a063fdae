//! Takes back what a command did to the files that git sees, and leaves what it built.

use super::Workspace;
use super::inventory::{Difference, Item};
use crate::made_by_tools::ToolFolders;
use crate::objects::Edits;
use crate::{Kind, Result, disk};

impl Workspace {
    /// Puts back the files of the tree that were changed or deleted, and returns them. New files stay.
    pub fn undo_edits(&mut self) -> Result<Vec<String>> {
        let (differences, mut touched) = (self.differences()?, Edits::new());
        let (repo, tree) = (self.repo().clone(), self.tree().clone());
        for path in differences.into_keys() {
            let entry =
                repo.objects().entry(&tree, &path)?.filter(|entry| entry.kind != Kind::Gitlink);
            touched.extend(entry.map(|entry| (path, Some(entry))));
        }
        if touched.is_empty() {
            return Ok(Vec::new());
        }
        let (found, mut edited) = (self.files().hash(&touched, false)?, touched.clone());
        edited.retain(|path, entry| found.get(path) != Some(entry));
        self.files().write(&edited)?;
        self.accept(|path| {
            touched.contains_key(path) || repo.objects().has_folder(&tree, path).unwrap_or(false)
        })?;
        Ok(repo.show(edited.into_keys()))
    }

    /// Deletes the new files that a commit of everything would hold, and returns them.
    pub fn drop_new_files(&mut self) -> Result<Vec<String>> {
        let differences = self.differences()?;
        let is_tracked =
            |folder: &str| self.repo().objects().has_folder(self.tree(), folder).unwrap_or(true);
        let mut tools = ToolFolders::new(self.root(), is_tracked);
        let is_new =
            |found: &Difference| found.was.is_none() && found.now.is_some_and(Item::is_file);
        let new = differences.iter().filter(|(path, found)| is_new(found) && !tools.hold(path));
        let mut new: Vec<_> = new.map(|(path, _)| path.as_str()).collect();
        let ignored = self.site.ignored(&new)?;
        new.retain(|path| !ignored.contains(*path));
        new.iter().try_for_each(|path| disk::remove(&self.site.file(path)))?;
        Ok(self.repo().show(new))
    }
}
