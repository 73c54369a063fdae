//! Keeps a workspace's installed packages in step with the tree that commands run on.
//!
//! Packages belong to their manifests. When those change, or anyone has had a hand in the packages,
//! they are made anew: the user's are copied, and `setup` runs on top of them. A `setup` that
//! also builds the sources runs again for every tree.

use std::path::Path;
use std::time::Duration;

use loopdex_git::{Installed, Oid};
use loopdex_journal::Step;
use loopdex_toolchain::declares_dependencies;

use super::surroundings::Surroundings;
use super::{Executor, Leaks};
use crate::Result;
use crate::halt::{Flow, Halt, Rejection};

/// An installer writes its lock file about when it finishes.
const SAME_INSTALL: Duration = Duration::from_secs(2);

impl Executor<'_> {
    /// Whether two trees may install different things. Git may have pruned an old one.
    fn declare_differently(&self, one: &Oid, other: &Oid) -> bool {
        let matters = |path: &String| {
            let mut setup = self.context.settings.setup.iter();
            declares_dependencies(path)
                || setup.any(|command| {
                    command.contains(path) && loopdex_verify::scripts(command).contains(path)
                })
        };
        one != other
            && !(self.context.repo.changes(one, other))
                .is_ok_and(|changes| !changes.iter().any(|change| matters(&change.path)))
    }

    /// Makes the packages those that the files declare, unless they are.
    pub(crate) fn install(&mut self) -> Flow {
        let code = |tree: &Oid| self.context.repo.code_of(tree).ok();
        let has_built = self.slot.workspace.has_built_in_setup();
        let fits = |installed: &&Installed| {
            installed.recipe == self.slot.recipe
                && !self.declare_differently(&installed.tree, &self.tree())
        };
        match self.slot.workspace.installed().filter(fits) {
            Some(_) if self.terms.is_unbuilt => return Ok(()),
            Some(installed) if !has_built || code(&installed.tree) == code(&self.tree()) => {
                self.slot.workspace.confirm_installed();
                return Ok(());
            }
            _ => {}
        }
        let (step, commands) = (self.step, self.setup_commands(true)?);
        match self.install_with(&commands) {
            Err(Halt::Rejected(rejection)) if self.may_do_without_setup()? => {
                self.install_without_setup()?;
                let kind = if self.context.settings.infers_setup { "the inferred " } else { "" };
                let causes = [rejection.failure.reason].into_iter().chain(rejection.failure.hint);
                let reason = causes.collect::<Vec<_>>().join("; ");
                self.note(format!("{kind}`setup` is left out, and the checkout's packages are used as they are, since {reason}"))?;
            }
            Ok(()) if !commands.is_empty() => self.slot.setup_works = Some(true),
            other => other?,
        }
        if self.step == step || step == Step::Snapshot { Ok(()) } else { self.enter(step) }
    }

    /// Installs packages for a tree that is no task's work, so a failure ends the run.
    pub(crate) fn prepare(&mut self) -> Flow {
        self.install().map_err(|halt| match halt {
            Halt::Rejected(_) => {
                let cause = halt.into_error();
                Halt::error(format!(
                    "`setup` does not work here, so no task can be checked: {cause}"
                ))
            }
            other => other,
        })
    }

    /// Returns the configured `setup`, or else the commands inferred from the files. With
    /// `only_needed`, an install is skipped if the user's `node_modules` can be copied instead.
    fn setup_commands(&self, only_needed: bool) -> Result<Vec<String>> {
        let context = self.context;
        if !context.settings.infers_setup {
            return Ok(context.settings.setup.clone());
        }
        let found = loopdex_toolchain::detect(self.slot.workspace.project());
        let mut commands = found.setup;
        commands.retain(|command| {
            self.slot.setup_works != Some(false) && context.project.policy.check(command).is_ok()
        });
        if only_needed && self.user_has_node_modules()? {
            commands.retain(|command| !found.copyable.contains(command));
        }
        Ok(commands)
    }

    /// Whether the checkout's `node_modules` fits the workspace's manifests, going by file times.
    fn user_has_node_modules(&self) -> Result<bool> {
        let (repo, modules) = (&self.context.repo, self.context.project.dir().join("node_modules"));
        let newest = |folder: &Path, is_wanted: fn(&str) -> bool| {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let wanted = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_wanted));
            wanted.filter_map(|entry| entry.metadata().ok()?.modified().ok()).max()
        };
        let installed = newest(&modules, |name| {
            !loopdex_toolchain::is_litter_among_packages(&Path::new("node_modules").join(name))
        });
        let declared = newest(repo.project(), declares_dependencies);
        Ok(installed.map(|time| time + SAME_INSTALL) >= declared
            && self
                .slot
                .workspace
                .area()
                .packages()
                .any(|folder| repo.root().join(folder) == modules)
            && !self.declare_differently(
                &repo.tree_or_empty(repo.head()?.commit.as_ref())?,
                &self.tree(),
            ))
    }

    /// Starts from no packages at all, so that none outlives its manifest.
    pub(crate) fn install_with(&mut self, commands: &[String]) -> Flow {
        let slot = &mut *self.slot;
        slot.workspace.uninstall()?;
        slot.surroundings = Some(Surroundings::of(self.context, &slot.workspace, slot.index)?);
        // `npm ci` begins by deleting `node_modules`, so a copy would be wasted.
        if commands.first().is_none_or(|command| command != "npm ci") {
            slot.workspace.copy_packages()?;
        }
        self.make_virtualenvs(commands)?;
        if !commands.is_empty() {
            self.enter(Step::Setup)?;
            Rejection::unless_passed(Step::Setup, &self.run_in_order(commands)?)?;
        }
        let (tree, recipe) = (self.tree(), self.slot.recipe.clone());
        self.slot.workspace.keep_installed(Installed {
            tree,
            recipe,
            by_setup: !commands.is_empty(),
        })?;
        self.require_own_code()
    }

    /// Falls back on the user's packages after `setup` has failed. The recipe is altered so that
    /// the next run tries `setup` again.
    pub(crate) fn install_without_setup(&mut self) -> Flow {
        self.slot.recipe.push('-');
        self.install_with(&[])
    }

    /// Whether work can go on after `setup` failed, through no fault of the candidate.
    fn may_do_without_setup(&mut self) -> Flow<bool> {
        let (context, base, tree) = (self.context, self.snapshot.tree.clone(), self.tree());
        if !context.settings.infers_setup {
            let has_manifest =
                context.repo.files(&tree)?.iter().any(|path| declares_dependencies(path));
            let area = self.slot.workspace.area();
            let has_packages = area.packages().chain(area.virtualenvs()).next().is_some();
            let was_left_out = self.slot.recipe.ends_with('-');
            return Ok(!self.declare_differently(&base, &tree)
                && (was_left_out || self.slot.setup_works != Some(true))
                && (has_packages && self.slot.setup_works.is_none()
                    || !has_manifest && context.may_gain_manifest.get() == Some(&true)));
        }
        if self.slot.setup_works.is_none() && tree != base {
            self.show(&base)?;
            let on_base = self.install_with(&self.setup_commands(false)?);
            self.show(&tree)?;
            self.slot.setup_works = Some(on_base.is_ok());
            on_base.or_else(Halt::unless_rejection)?;
        }
        Ok(!*self.slot.setup_works.get_or_insert(false))
    }

    fn require_own_code(&self) -> Flow {
        let workspace = &self.slot.workspace;
        let mut folders = workspace.package_folders();
        folders.push(workspace.virtualenv_beside());
        let leaks = Leaks { checkout: self.context.repo.root(), workspace: workspace.root() };
        leaks.in_packages(&folders).map_or(Ok(()), |file| {
            Err(Halt::error(format!(
                "{} leads to the checkout, so the workspace would test the wrong code; have `setup` \
                 install the project by a relative path",
                file.display()
            )))
        })
    }

    /// Whether the installed packages are those that the files declare, as far as can be told.
    pub(super) fn has_own_dependencies(&self) -> bool {
        let workspace = &self.slot.workspace;
        workspace.installed().is_some_and(|installed| installed.by_setup)
            || !self.declare_differently(&self.snapshot.tree, workspace.tree())
            || workspace.package_folders().is_empty()
    }
}
