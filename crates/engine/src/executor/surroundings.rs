//! The variables that a workspace's agents, commands and hooks get. Whatever would lead back to
//! the checkout, or to what the user runs from it, is turned to the workspace's own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use loopdex_git::Workspace;
use loopdex_process::Command;

use super::virtualenvs;
use crate::context::Context;
use crate::project::user_folder;
use crate::{Error, Result};

/// Holds the top of the workspace.
pub(crate) const WORKSPACE_VARIABLE: &str = "LOOPDEX_WORKSPACE";
/// Variables that name one output folder, which two workspaces must not share.
const OUTPUT_FOLDERS: [&str; 3] =
    ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "UV_PROJECT_ENVIRONMENT"];
/// A variable with one of these in its name leads to a tool's own state, such as a login, which is
/// the same in every working tree.
const TOOLS_STATE: [&str; 4] = ["HOME", "XDG_", "_CONFIG_DIR", "CACHE"];
const FIXED: [(&str, &str); 5] = [
    // Nobody is there to answer git.
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_PAGER", "cat"),
    ("GIT_EDITOR", ":"),
    ("GIT_SEQUENCE_EDITOR", ":"),
    // Python would take a stale cache for a source that was swapped within the same second.
    ("PYTHONDONTWRITEBYTECODE", "1"),
];

#[derive(Debug, Default)]
pub(super) struct Surroundings(BTreeMap<String, String>);

impl Surroundings {
    /// For the files that the workspace has now.
    pub(super) fn of(context: &Context, workspace: &Workspace, slot: usize) -> Result<Self> {
        let mut own = Self::default();
        own.turn_inherited(context.repo.root(), workspace);
        own.separate_output(workspace);
        own.name_workspace(workspace, slot);
        own.extend_direnv_trust(context, workspace)?;
        if virtualenvs::outside_python(context, workspace).is_some() {
            let virtualenv = workspace.virtualenv_beside();
            own.prepend("PATH", &virtualenv.join("bin"));
            own.set("VIRTUAL_ENV", &virtualenv);
        } else if workspace.project().join("poetry.lock").is_file() {
            // Poetry's virtualenv goes where loopdex watches it and renews it with the packages.
            own.set("POETRY_VIRTUALENVS_PATH", &workspace.virtualenv_beside());
        }
        let inherited = |name: &str| match name {
            "HOME" if context.tools.sandbox().replaces_home() => {
                Some(workspace.home().display().to_string())
            }
            _ => own.get(name),
        };
        let chosen = context.settings.expand_env(workspace.project(), slot, inherited);
        own.0.extend(chosen);
        own.0.extend(FIXED.map(|(name, value)| (name.into(), value.into())));
        own.0.insert("LOOPDEX_SLOT".into(), slot.to_string());
        Ok(own)
    }

    pub(super) fn variables(&self) -> Vec<(String, String)> {
        self.0.clone().into_iter().collect()
    }

    fn get(&self, name: &str) -> Option<String> {
        self.0.get(name).cloned().or_else(|| std::env::var(name).ok())
    }

    fn set(&mut self, name: &str, path: &Path) {
        self.0.insert(name.into(), path.display().to_string());
    }

    fn prepend(&mut self, name: &str, path: &Path) {
        let rest = self.get(name).map(|rest| format!(":{rest}")).unwrap_or_default();
        self.0.insert(name.into(), format!("{}{rest}", path.display()));
    }

    fn turn_inherited(&mut self, checkout: &Path, workspace: &Workspace) {
        // In a repository of dotfiles, every tool of the user's would seem to be the project's.
        if std::env::home_dir().is_some_and(|home| home.starts_with(checkout)) {
            return;
        }
        let turn = |entry: &str| {
            let real =
                entry.starts_with('/').then(|| Path::new(entry).canonicalize().ok()).flatten();
            let real = real.filter(|real| real.starts_with(checkout));
            let spelt = real.map_or(entry.into(), |real| real.display().to_string());
            Some(workspace.turn(&spelt)).filter(|turned| *turned != spelt).unwrap_or(entry.into())
        };
        for (name, value) in std::env::vars_os() {
            let (Some(name), Some(value)) = (name.to_str(), value.to_str()) else { continue };
            let turned = value.split(':').map(turn).collect::<Vec<_>>().join(":");
            // Secrets are skipped, since the sandbox does not withhold a variable that is set here.
            let is_secret = loopdex_secrets::is_secret_variable(name, value);
            if turned != value && !is_secret && !TOOLS_STATE.iter().any(|part| name.contains(part))
            {
                self.0.insert(name.into(), turned);
            }
        }
    }

    fn separate_output(&mut self, workspace: &Workspace) {
        let is_shared = |name: &&str| self.get(name).is_some_and(|folder| folder.starts_with('/'));
        let mut shared: Vec<_> = OUTPUT_FOLDERS.into_iter().filter(is_shared).collect();
        let config = user_folder("CARGO_HOME", ".cargo").map(|home| home.join("config.toml"));
        let config = config.and_then(|file| fs::read_to_string(file).ok());
        shared.extend(config.filter(|text| text.contains("target-dir")).map(|_| OUTPUT_FOLDERS[0]));
        for name in shared {
            // The folder must exist, or it cannot be swapped for the agents' own cache.
            let _ = fs::create_dir(workspace.caches_beside());
            self.set(name, &workspace.caches_beside().join(name.to_ascii_lowercase()));
        }
    }

    /// Tells the tools that know a project by its path or its folder's name about the workspace.
    fn name_workspace(&mut self, workspace: &Workspace, slot: usize) {
        let area = workspace.area().folder().file_name().unwrap_or_default().to_string_lossy();
        // Under the checkout's name, `docker compose down -v` would delete the user's volumes.
        self.0
            .insert("COMPOSE_PROJECT_NAME".into(), format!("loopdex-{area}-{slot}").to_lowercase());
        // Should an agent delete its `.git`, git must not climb to a repository of the user's.
        self.prepend(
            "GIT_CEILING_DIRECTORIES",
            workspace.root().parent().unwrap_or(workspace.root()),
        );
        self.prepend("MISE_TRUSTED_CONFIG_PATHS", workspace.root());
        self.set(WORKSPACE_VARIABLE, workspace.root());
    }

    fn extend_direnv_trust(&mut self, context: &Context, workspace: &Workspace) -> Result<()> {
        let has_envrc = |folder: &&Path| folder.join(".envrc").exists();
        if [workspace.root(), workspace.project()].iter().any(has_envrc)
            && is_allowed_by_direnv(context.repo.project())
        {
            let folder = workspace.tools().join("direnv");
            write_direnv_settings(&folder, workspace.root())
                .map_err(Error::io("write", &folder))?;
            self.set("DIRENV_CONFIG", &folder);
        }
        Ok(())
    }
}

/// Newer versions of direnv say `0` for `true`.
fn is_allowed_by_direnv(project: &Path) -> bool {
    let status = Command::new("direnv").args(["status"]).cwd(project);
    status.timeout(Duration::from_secs(10)).run().is_ok_and(|status| {
        let says_so =
            |line: &str| matches!(line.strip_prefix("Found RC allowed "), Some("true" | "0"));
        status.stdout.text().lines().any(says_so)
    })
}

/// The user's settings for direnv, with the workspace as the one trusted folder. `direnv allow`
/// would make the user's own shell trust it too.
fn write_direnv_settings(folder: &Path, workspace: &Path) -> std::io::Result<()> {
    let usual = || Some(user_folder("XDG_CONFIG_HOME", ".config")?.join("direnv"));
    let users =
        std::env::var_os("DIRENV_CONFIG").map(PathBuf::from).or_else(usual).unwrap_or_default();
    let _ = fs::remove_dir_all(folder);
    fs::create_dir(folder)?;
    for name in ["direnvrc", "lib"].into_iter().filter(|name| users.join(name).exists()) {
        std::os::unix::fs::symlink(users.join(name), folder.join(name))?;
    }
    let text = fs::read_to_string(users.join("direnv.toml")).unwrap_or_default();
    let mut table = "";
    let kept = text.lines().filter(|line| {
        table = if line.trim_start().starts_with('[') { line.trim() } else { table };
        !table.starts_with("[whitelist]")
    });
    let kept: Vec<_> = kept.collect();
    let trusted = serde_json::Value::from(workspace.to_string_lossy());
    fs::write(
        folder.join("direnv.toml"),
        format!("{}\n[whitelist]\nprefix = [{trusted}]\n", kept.join("\n")),
    )
}
