//! The few settings of git that loopdex must know itself.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use super::Repo;
use crate::run::Git;
use crate::site::Site;
use crate::{Result, path};

/// Every key, with its section and name in lower case, in the order that git read them.
pub(crate) struct Config(Vec<(String, String)>);

impl Config {
    pub(super) fn read(site: &Site) -> Result<Config> {
        let listed = Git::with_hooks(&site.root)
            .env("GIT_DIR", &site.git_dir)
            .args(["config", "--list", "-z"])
            .bytes()?;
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
}

impl Repo {
    /// The folder of a working tree's hooks. Installers often fill an ignored one, which a managed
    /// worktree lacks; the checkout's then stands in, so that no hook is passed over.
    pub(crate) fn hooks_folder(&self, site: &Site) -> PathBuf {
        let Some(folder) = self.config().path("core.hookspath") else {
            return site.common_dir.join("hooks");
        };
        Some(site.root.join(&folder)).filter(|own| own.exists()).unwrap_or(self.root().join(folder))
    }

    /// The folder of hooks, and the files that hooks link to, where they are among the project's files.
    pub fn hook_paths(&self) -> Vec<String> {
        let folder = self.hooks_folder(self.site());
        let links = crate::disk::children(&folder).into_iter().filter(|hook| hook.is_symlink());
        let paths = links.chain([folder]).flat_map(|path| self.spellings(&path));
        self.show(paths.filter(|path| !path.is_empty() && !path::is_within(path, ".git")))
    }

    /// The call that runs a hook as git would, if there is such a hook. Its arguments follow.
    pub(crate) fn hook(&self, site: &Site, name: &str) -> Option<Git> {
        let folder = self.hooks_folder(site);
        let metadata = folder.join(name).metadata().ok()?;
        (metadata.is_file() && metadata.permissions().mode() & 0o111 != 0).then(|| {
            let git = Git::with_hooks(&site.root);
            let is_borrowed =
                self.config().get("core.hookspath").is_some() && !folder.starts_with(&site.root);
            let setting = is_borrowed
                .then(|| path::to_os(&format!("core.hooksPath={}", path::from_os(folder))));
            git.set(setting).args(["hook", "run", name, "--"])
        })
    }

    /// The files outside the tree that hold ignore rules.
    pub(crate) fn exclude_files(&self) -> Vec<PathBuf> {
        let usual = || {
            let home = std::env::var_os("XDG_CONFIG_HOME")
                .filter(|value| !value.is_empty())
                .map(PathBuf::from);
            Some(home.or_else(|| Some(std::env::home_dir()?.join(".config")))?.join("git/ignore"))
        };
        let global = self.config().path("core.excludesfile").or_else(usual);
        global.into_iter().chain([self.site().common_dir.join("info/exclude")]).collect()
    }
}
