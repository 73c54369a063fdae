//! What `setup` has put into a workspace, and whether that is still as it left it.

use std::path::{Path, PathBuf};

use loopdex_toolchain::{Made, is_built_from_sources, is_litter_among_packages};
use serde::{Deserialize, Serialize};

use super::inventory::Item;
use super::{Record, Workspace, ignored};
use crate::made_by_tools::ToolFolders;
use crate::{Oid, Result, disk, path};

/// A larger file gets no spare copy. If it changes, `setup` runs again.
const LARGEST_SPARE: u64 = 64 << 20;

/// What a workspace's packages were installed for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Installed {
    /// The tree whose manifests they follow.
    pub tree: Oid,
    /// Stands for how they were installed.
    pub recipe: String,
    /// Whether commands installed them. If not, they are the user's, whatever `tree` declares.
    pub by_setup: bool,
}

impl Workspace {
    /// What the packages were installed for. `None` if there are none, or they have changed since.
    pub fn installed(&self) -> Option<&Installed> {
        self.record.installed.as_ref()
    }

    /// Whether `setup` compiled or generated code, which is then right for one tree alone.
    pub fn has_built_in_setup(&self) -> bool {
        self.record.has_built
    }

    /// Removes that code. The next check-out brings it back.
    pub fn remove_built_in_setup(&self) -> Result<()> {
        let spares = self.setup_spares();
        for spare in disk::walk(&spares).flatten().filter(|spare| spare.file_type().is_file()) {
            let path = path::from_os(spare.path().strip_prefix(&spares).unwrap_or(Path::new("")));
            let is_built = is_built_from_sources(&path::in_project(self.repo().prefix(), &path));
            if is_built && self.site.reaches(&path) {
                disk::remove(&self.site.file(&path))?;
            }
        }
        Ok(())
    }

    /// Notes that the packages are right for the present tree too.
    pub fn confirm_installed(&mut self) {
        let Record { installed, tree, .. } = &mut self.record;
        installed.iter_mut().for_each(|installed| installed.tree.clone_from(tree));
    }

    /// Where a virtualenv goes that has no place in the workspace.
    pub fn virtualenv_beside(&self) -> PathBuf {
        self.tools.join("python")
    }

    pub(super) fn setup_spares(&self) -> PathBuf {
        self.state.join("setup")
    }

    fn stamp_beside(&self) -> u64 {
        disk::stamp_below(&self.virtualenv_beside(), |path| path.ends_with("__pycache__"))
    }

    pub(super) fn check_packages_beside(&mut self) {
        if self.installed().is_some() && self.stamp_beside() != self.record.beside {
            self.record.installed = None;
        }
    }

    /// Removes all that `setup` made, so that the next one starts from nothing.
    pub fn uninstall(&mut self) -> Result<()> {
        self.record.installed = None;
        if !self.record.made.is_empty() {
            self.save()?;
        }
        for path in std::mem::take(&mut self.record.made) {
            if self.site.reaches(&path) {
                disk::remove(&self.site.file(&path))?;
            }
            self.plan_copy_of(&path);
        }
        disk::remove(&self.setup_spares())?;
        disk::remove(&self.virtualenv_beside())?;
        self.check_out(&self.tree().clone())
    }

    /// Makes the next check-out bring the user's version of an ignored file or folder back.
    fn plan_copy_of(&mut self, path: &str) {
        let below = self.record.copied.extract_if(path::below(path), |_, _| true).count();
        if self.record.copied.remove(path).is_some() || below > 0 {
            self.is_refreshed = false;
        }
    }

    /// Copies the packages that the user has installed in the checkout.
    pub fn copy_packages(&self) -> Result<()> {
        let checkout = self.repo().site();
        for top in self.area.ignored.packages.iter().filter(|top| self.site.reaches(top)) {
            let Ok(source) = checkout.file(top).canonicalize() else { continue };
            self.site.make_way(top)?;
            let entries = disk::walk(&source).filter_entry(|entry| {
                !is_litter_among_packages(entry.path()) && !entry.path().ends_with(".git")
            });
            for entry in entries.flatten() {
                let inside = entry.path().strip_prefix(&source).unwrap_or(Path::new(""));
                let (path, kind) = (path::join(top, &path::from_os(inside)), entry.file_type());
                if kind.is_dir() {
                    self.site.make_folder(path.trim_end_matches('/'))?;
                } else if kind.is_file() || kind.is_symlink() {
                    ignored::copy_file(checkout, &path, entry.path(), &self.site.file(&path))?;
                }
            }
        }
        Ok(())
    }

    /// Records all that was written since [`uninstall`](Self::uninstall) as the work of `setup`.
    /// Packages get no spare copy, which would double their size.
    pub fn keep_installed(&mut self, installed: Installed) -> Result<()> {
        let (differences, spares) =
            (self.differences()?, self.site.with_root(&self.setup_spares()));
        let (mut made, mut has_built) = (std::mem::take(&mut self.record.made), false);
        let is_tracked =
            |folder: &str| self.repo().objects().has_folder(self.tree(), folder).unwrap_or(true);
        let mut tools = ToolFolders::new(self.root(), is_tracked);
        for (path, difference) in &differences {
            let file = self.site.file(path);
            if is_litter_among_packages(&file) {
                disk::remove(&file)?;
            }
            if !path::covers(&made, path) && difference.now != Some(Item::SEALED) {
                made.insert(path.clone());
            }
            has_built |= difference.now.is_some_and(Item::is_file)
                && (!tools.hold(path) || matches!(tools.around(path), Some((_, Made::Output))))
                && is_built_from_sources(&path::in_project(self.repo().prefix(), path));
            // `.prisma` does not count as a package, since tests may regenerate Prisma's client.
            let is_package = matches!(
                tools.around(&path::join(path, ".")),
                Some((_, Made::Packages | Made::Virtualenv))
            ) && !path.split('/').any(|part| part == ".prisma");
            match disk::lstat(&file).filter(|_| !is_package) {
                Some(found) if found.is_dir() => disk::make_private_folder(&spares.file(path))?,
                Some(found) if found.len() <= LARGEST_SPARE && self.site.has_file(path) => {
                    disk::make_parent(&spares.file(path))?;
                    disk::copy(&file, &spares.file(path))?;
                }
                _ => {}
            }
        }
        drop(tools);
        if installed.by_setup && !has_built {
            self.drop_agents_home()?;
        }
        (self.record.made, self.record.installed) = (made, Some(installed));
        (self.record.beside, self.record.has_built) = (self.stamp_beside(), has_built);
        self.accept(|_| true)?;
        if differences.is_empty() { Ok(()) } else { self.save() }
    }

    /// The folders of installed packages, such as `node_modules` or a virtualenv.
    pub fn package_folders(&self) -> Vec<PathBuf> {
        let mut tools = ToolFolders::new(self.root(), |_| false);
        let is_installed =
            |path: &&String| matches!(tools.kind(path), Some(Made::Packages | Made::Virtualenv));
        self.record.made.iter().filter(is_installed).map(|path| self.site.file(path)).collect()
    }
}
