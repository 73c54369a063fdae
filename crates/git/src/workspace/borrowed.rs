//! What a workspace reads from outside itself, which a sandbox must leave open.

use std::path::PathBuf;

use walkdir::WalkDir;

use super::inventory::Item;
use super::{Area, Reason, Workspace, ignored};
use crate::{disk, path};

impl Area {
    /// Git's objects, and whatever is too large to copy.
    pub fn borrowed(&self) -> Vec<PathBuf> {
        let linked = self.left_out().iter().filter(|left| left.reason == Reason::ReadOnly);
        let linked = linked.map(|left| self.repo.project().join(path::to_os(&left.path)));
        let objects = self.repo.site().common_dir.join("objects");
        let alternates =
            std::fs::read_to_string(objects.join("info/alternates")).unwrap_or_default();
        let alternates =
            alternates.lines().filter(|line| !line.is_empty()).map(|line| objects.join(line));
        linked
            .chain(alternates)
            .chain([objects.clone()])
            .chain(self.ignored.submodule_objects.clone())
            .collect()
    }

    /// Where the links among the checkout's ignored files and packages lead, outside it.
    pub(super) fn find_linked(&self) -> Vec<PathBuf> {
        let copies = ignored::folder(&self.state());
        let files = self.ignored.copied.iter().filter(|(_, item)| Item::is_file(**item));
        let targets = files.filter_map(|(path, _)| copies.join(path::to_os(path)).read_link().ok());
        let root = self.repo.root();
        let packages = self
            .packages()
            .flat_map(|folder| WalkDir::new(root.join(folder)).min_depth(1).max_depth(2));
        let links = packages.flatten().filter(|entry| entry.path_is_symlink());
        let linked = links.filter_map(|link| link.path().canonicalize().ok());
        targets
            .chain(linked)
            .filter(|target| target.is_absolute() && !target.starts_with(root))
            .collect()
    }
}

impl Workspace {
    /// The folders beside the checkout that it has links to.
    pub fn neighbours(&self) -> Vec<PathBuf> {
        let above =
            self.root().ancestors().skip(1).take_while(|above| *above != self.area.folder());
        above.flat_map(disk::children).filter_map(|link| link.read_link().ok()).collect()
    }

    /// The outside paths that commands need: neighbouring folders and their links, the user's
    /// virtualenvs and hooks, submodules' objects, and the targets of ignored links.
    pub fn needs(&self) -> Vec<PathBuf> {
        let (area, checkout) = (&self.area, self.repo().site());
        let own = self.root().ancestors().find(|above| above.parent() == Some(area.folder()));
        let hooks = path::to_os(&self.turn(&area.lender.hooks_folder()));
        let linked_hooks = disk::children(&checkout.common_dir.join("hooks"))
            .into_iter()
            .filter(|hook| hook.is_symlink());
        let linked_hooks = linked_hooks
            .filter_map(|hook| hook.canonicalize().ok())
            .filter(|hook| !hook.starts_with(&checkout.root));
        let mut needs = self.neighbours();
        needs.extend(own.map(PathBuf::from));
        needs.extend(area.virtualenvs().map(|folder| checkout.root.join(folder)));
        needs.extend(linked_hooks.chain(Some(hooks).filter(|hooks| hooks.is_absolute())));
        needs.extend([self.state.join("submodules")].into_iter().chain(area.linked.clone()));
        needs
    }
}
