//! Keeps a workspace's installed dependencies in step with the tree that commands run on.

use std::fs;
use std::path::{Path, PathBuf};

use loopdex_git::{Maker, Oid};
use loopdex_guard::declares_dependencies;
use loopdex_journal::Step;

use super::packages::{Difference, Listing};
use super::{Executor, Leaks};
use crate::Result;
use crate::files::write_file;
use crate::halt::{Flow, Halt, Rejection};

const MARKERS: &str = "installed-v1";

/// The tree for which `setup` last ran in a workspace. It is stored, so a crash cannot forget it.
pub(super) struct Installed {
    marker: PathBuf,
    state: State,
    /// With no `setup`: an earlier attempt's agent left packages that no manifest accounts for.
    is_in_doubt: bool,
    /// The user's checkout, in which `setup` has never run.
    is_as_found: bool,
}

#[derive(Clone, PartialEq)]
enum State {
    For(Oid),
    Due,
}

/// What this attempt's agents did to the installed packages, where no `setup` could undo it.
#[derive(Default)]
pub(super) struct AgentInstall {
    before: Option<Listing>,
    difference: Difference,
}

impl Installed {
    pub(super) fn open(state_folder: &Path, worktree: Option<&str>) -> Self {
        let marker = state_folder.join(MARKERS).join(worktree.unwrap_or("checkout"));
        let tree = fs::read_to_string(&marker).ok().and_then(|text| Oid::parse(&text));
        let state = tree.map_or(State::Due, State::For);
        let is_as_found = worktree.is_none() && !marker.exists();
        Self { marker, state, is_in_doubt: false, is_as_found }
    }

    pub(super) fn set_due(&mut self) -> Result<()> {
        self.set(State::Due)
    }

    fn set(&mut self, state: State) -> Result<()> {
        let text = if let State::For(tree) = &state { tree.as_str() } else { "" };
        write_file(&self.marker, text)?;
        self.state = state;
        Ok(())
    }
}

/// After a crash, when it is not known in which workspace these paths were rolled back.
pub(crate) fn mark_setup_due(state_folder: &Path, rolled_back: &[String]) -> Result<()> {
    if !rolled_back.iter().any(|path| loopdex_guard::is_lock_file(path)) {
        return Ok(());
    }
    let _ = fs::remove_dir_all(state_folder.join(MARKERS));
    Installed::open(state_folder, None).set_due()
}

impl Executor<'_> {
    fn has_setup(&self) -> bool {
        !self.slot.surroundings.setup.is_empty()
    }

    /// Whether two trees may install different things. Git may have pruned an old one.
    fn declare_differently(&self, one: &Oid, other: &Oid) -> bool {
        let setup = self.slot.surroundings.setup.iter();
        let scripts: Vec<_> = setup.flat_map(|command| loopdex_verify::scripts(command)).collect();
        let matters = |path: &String| declares_dependencies(path) || scripts.contains(path);
        one != other
            && !(self.slot.repo.changes(one, other))
                .is_ok_and(|changes| !changes.iter().any(|change| matters(&change.path)))
    }

    /// Runs `setup`, unless it last ran for the dependencies that the files declare.
    pub(crate) fn install(&mut self) -> Flow {
        let is_current = match &self.slot.installed.state {
            State::For(tree) => !self.declare_differently(tree, &self.tree),
            State::Due => false,
        };
        if is_current || !self.has_setup() {
            return Ok(());
        }
        let step = self.step;
        self.slot.installed.set_due()?;
        self.enter(Step::Setup)?;
        self.clear_leftovers()?;
        let shelved = self.slot.workspace.remove_setup_output(&self.snapshot)?;
        self.report_shelved(shelved)?;
        self.hand_over(Maker::Commands, true);
        let results = self.run_in_order(&self.slot.surroundings.setup.clone())?;
        Rejection::unless_passed(Step::Setup, &results)?;
        self.slot.workspace.keep_setup_output(&self.snapshot)?;
        self.slot.installed.set(State::For(self.tree.clone()))?;
        if step == Step::Snapshot { Ok(()) } else { self.enter(step) }
    }

    /// The same for a workspace's first tree. A `setup` that is only a guess may fail there.
    pub(crate) fn install_or_do_without(&mut self) -> Flow {
        let (step, is_first) = (self.step, !self.slot.is_apart);
        let is_as_found = std::mem::take(&mut self.slot.installed.is_as_found);
        match self.install() {
            // The first task may be the one that adds what `setup` reads.
            Err(Halt::Rejected(rejection)) if is_as_found => {
                self.step = step;
                self.keep_packages()?;
                self.note(format!(
                    "the installed packages are used as found, since {}",
                    rejection.failure.reason
                ))?;
            }
            Err(Halt::Rejected(rejection)) if is_first && self.slot.surroundings.is_inferred => {
                self.slot.surroundings.setup.clear();
                self.step = step;
                self.note(format!(
                    "the inferred `setup` is left out, since {}",
                    rejection.failure.reason
                ))?;
            }
            other => other?,
        }
        if is_first { self.require_own_code() } else { Ok(()) }
    }

    /// The same on a tree that is no candidate, where a failure is the machine's and not a task's.
    pub(crate) fn prepare(&mut self) -> Flow {
        self.install_or_do_without().map_err(|halt| match halt {
            Halt::Rejected(_) => {
                let cause = halt.into_error();
                Halt::error(format!(
                    "`setup` does not work here, so no task can be checked: {cause}"
                ))
            }
            other => other,
        })
    }

    /// Runs `setup` again, since what it installed may have been deleted.
    pub(crate) fn install_anew(&mut self) -> Flow {
        self.slot.installed.set_due()?;
        self.prepare()
    }

    /// Takes what is installed to be right for the files as they are.
    pub(crate) fn keep_packages(&mut self) -> Result<()> {
        self.slot.installed.set(State::For(self.tree.clone()))
    }

    fn require_own_code(&mut self) -> Flow {
        let folders = self.package_folders()?;
        let leaks =
            Leaks { checkout: self.context.repo.root(), workspace: self.slot.workspace.root() };
        if let Some(file) = leaks.in_packages(&folders) {
            let message = format!(
                "{} leads to the checkout, so the worktree would test the wrong code; have `setup` install \
                 the packages in place of copying them, and run `loopdex clean`",
                file.display()
            );
            return Err(Halt::error(message));
        }
        self.slot.is_apart = true;
        Ok(())
    }

    fn package_folders(&mut self) -> Result<Vec<PathBuf>> {
        let mut folders = self.slot.workspace.dependency_folders(&self.snapshot)?;
        folders.extend(self.slot.surroundings.virtualenv());
        Ok(folders)
    }

    fn list_packages(&mut self) -> Result<Listing> {
        Ok(Listing::of(self.package_folders()?))
    }

    /// Lets an agent write, and then deals with what it did to the installed packages.
    pub(super) fn watching_packages<T>(
        &mut self,
        call: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        // A proof may have left the snapshot's dependencies. A failed `setup` is not tried again.
        if self.slot.installed.state != State::Due {
            self.install().or_else(Halt::unless_rejection)?;
        }
        let before = self.agent_install.before.take().map_or_else(|| self.list_packages(), Ok)?;
        let installed = self.slot.installed.state.clone();
        if self.has_setup() && !before.is_empty() {
            // Should the run die now, nobody will know what the agent did.
            self.slot.installed.set_due()?;
        }
        let result = call(self);
        let difference = self.list_packages().unwrap_or_default().since(&before);
        if !self.has_setup() {
            self.agent_install = AgentInstall { before: Some(before), difference };
        } else if !difference.is_empty() {
            self.slot.installed.set_due()?;
            difference.remove_added();
            difference.disown_spoiled();
        } else if installed != self.slot.installed.state {
            self.slot.installed.set(installed)?;
        }
        result
    }

    /// Whether the installed packages are those that the files declare, as far as can be told.
    pub(super) fn has_own_dependencies(&mut self) -> Result<bool> {
        if self.has_setup() {
            return Ok(true);
        }
        let is_redeclared = self.declare_differently(&self.snapshot.tree, &self.tree);
        Ok(match self.agent_install.difference.is_empty() {
            _ if self.slot.installed.is_in_doubt => false,
            // An agent that changes a manifest and installs is taken to have installed that.
            false => is_redeclared,
            true if is_redeclared => {
                self.slot.workspace.dependency_folders(&self.snapshot)?.is_empty()
            }
            true => true,
        })
    }

    /// Flags a candidate whose dependencies nobody vouches for. Returns why, if that spoils its proof.
    pub(crate) fn doubt_about_dependencies(&mut self) -> Result<Option<String>> {
        const FIX: &str =
            "there is no `setup` to install what is declared; add one to loopdex.yaml";
        let (is_own, project) = (self.has_own_dependencies()?, self.slot.workspace.project());
        let touched = self.agent_install.difference.first();
        let touched = touched.map(|file| file.strip_prefix(project).unwrap_or(file).display());
        let (what, spoils_proof) = match touched {
            Some(file) => {
                (format!("the agent changed installed packages, such as {file}"), !is_own)
            }
            None if self.slot.installed.is_in_doubt => {
                ("an earlier task's agent changed installed packages".into(), true)
            }
            None if !is_own => ("the declared dependencies changed".into(), false),
            None => return Ok(None),
        };
        let doubt = format!("{what}, and {FIX}");
        self.flag(doubt.clone())?;
        Ok(spoils_proof.then_some(doubt))
    }

    pub(super) fn keep_agent_install(&mut self) {
        let is_declared = self.declare_differently(&self.snapshot.tree, &self.tree);
        self.slot.installed.is_in_doubt |=
            !self.agent_install.difference.is_empty() && !is_declared;
    }

    /// What an attempt installed must not outlive it. It may have gone where no listing reaches.
    pub(super) fn undo_agent_install(&mut self, rolled_back: &[String]) -> Result<()> {
        let difference = std::mem::take(&mut self.agent_install).difference;
        self.slot.installed.is_in_doubt |= !difference.remove_added() || !difference.only_adds();
        if self.has_setup() && rolled_back.iter().any(|path| loopdex_guard::is_lock_file(path)) {
            self.slot.installed.set_due()?;
        }
        Ok(())
    }
}
