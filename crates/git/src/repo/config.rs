//! The few settings of git that loopdex must know itself.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Repo;
use crate::run::Git;
use crate::site::Site;
use crate::{Result, path};

/// Every key, with its section and name in lower case, in the order that git read them.
pub(crate) struct Config(Vec<(String, String)>);

impl Config {
    pub(crate) fn read(site: &Site) -> Result<Config> {
        Config::listed_by(Git::with_hooks(&site.root).env("GIT_DIR", &site.git_dir).arg("config"))
    }

    /// One file of a working tree, such as `.gitmodules`.
    pub(crate) fn in_file(site: &Site, name: &str) -> Result<Config> {
        Config::listed_by(site.git().args(["config", "--no-includes", "--file", name]))
    }

    fn listed_by(git: Git) -> Result<Config> {
        let listed = git.args(["--list", "-z"]).bytes()?;
        let parse = |record: String| match record.split_once('\n') {
            Some((key, value)) => (key.to_owned(), value.to_owned()),
            None => (record, "true".to_owned()),
        };
        Ok(Config(path::from_list(&listed).map(parse).collect()))
    }

    pub(crate) fn all(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub(crate) fn get(&self, wanted: &str) -> Option<&str> {
        self.all().rev().find_map(|(key, value)| (key == wanted).then_some(value))
    }

    pub(crate) fn is_on(&self, key: &str) -> bool {
        let is_off =
            |value: &str| ["false", "no", "off", "0", ""].contains(&&*value.to_lowercase());
        self.get(key).is_some_and(|value| !is_off(value))
    }

    pub(crate) fn path(&self, key: &str) -> Option<PathBuf> {
        let value = self.get(key)?;
        match value.strip_prefix("~/") {
            Some(rest) => Some(std::env::home_dir()?.join(path::to_os(rest))),
            None => Some(path::to_os(value)),
        }
    }

    /// Each hook that the configuration defines, by name, with an event that it runs at.
    pub(crate) fn hooks(&self) -> impl Iterator<Item = (&str, &str)> {
        self.all().filter_map(|(key, event)| {
            Some((key.strip_prefix("hook.")?.strip_suffix(".event")?, event))
        })
    }

    /// Each filter's command, by its key. Git LFS runs no script, and looks at the files themselves.
    fn filters(&self) -> impl Iterator<Item = (&str, &str)> {
        self.all().filter(|(key, command)| {
            key.starts_with("filter.")
                && [".clean", ".smudge", ".process"].iter().any(|ending| key.ends_with(ending))
                && self.get(key) == Some(command)
                && !(command.is_empty()
                    || command.starts_with("git-lfs ")
                    || command.starts_with("git lfs "))
        })
    }

    /// Settings that make the filters start in the checkout. They run unconfined, and in a workspace
    /// would find an agent's version of their scripts.
    pub(crate) fn filters_anchored_in(&self, root: &Path) -> Vec<OsString> {
        let quoted = path::from_os(root).replace('\'', r"'\''");
        let anchor = |(key, command): (&str, &str)| {
            let folder =
                if key.ends_with(".process") { quoted.clone() } else { quoted.replace('%', "%%") };
            // A filter that reads the file by its name must not be given the user's version.
            let command = command.replace("%f", "\"$LOOPDEX_FILES\"/%f");
            path::to_os(&format!(
                "{key}=LOOPDEX_FILES=$PWD; cd '{folder}' && export GIT_WORK_TREE=\"$PWD\" && {command}"
            ))
            .into()
        };
        self.filters().map(anchor).collect()
    }

    /// Whether git would run a hook at this event: that in `file`, or a configured one.
    pub(crate) fn has_hook(&self, event: &str, file: &Path) -> bool {
        file.metadata()
            .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
            || self.hooks().any(|(_, at)| at == event)
    }
}

impl Repo {
    fn hooks_folder(&self) -> PathBuf {
        let usual = || self.site().common_dir.join("hooks");
        self.root().join(self.config().path("core.hookspath").unwrap_or_else(usual))
    }

    /// Whether git would run a hook at this event in the checkout.
    pub fn has_hook(&self, event: &str) -> bool {
        self.config().has_hook(event, &self.hooks_folder().join(event))
    }

    /// The folder of hooks, and the files that hooks link to, where they are among the project's files.
    pub fn hook_paths(&self) -> Vec<String> {
        let folder = self.hooks_folder();
        let links = crate::disk::children(&folder).into_iter().filter(|hook| hook.is_symlink());
        let paths = links.chain([folder]).flat_map(|path| self.spellings(&path));
        self.show(paths.filter(|path| !path.is_empty() && !path::is_within(path, ".git")))
    }

    /// Whether the user has switched hooks off, as the workflow that holds the token to push does.
    pub fn has_hooks_off(&self) -> bool {
        self.config().get("core.hookspath") == Some("/dev/null")
    }

    /// The commands of the filters and hooks that git's configuration defines.
    pub fn hook_commands(&self) -> Vec<String> {
        let command = |(name, _)| self.config().get(&format!("hook.{name}.command"));
        let filters = self.config().filters().map(|(_, command)| command);
        self.config().hooks().filter_map(command).chain(filters).map(str::to_owned).collect()
    }
}
