//! Fills a workspace's submodules, from the checkout's where those have the commit.

use std::path::Path;

use super::repository::{Lender, OnDisk, edit_index};
use crate::files::Files;
use crate::objects::{Objects, edits_of};
use crate::repo::Config;
use crate::run::Git;
use crate::site::Site;
use crate::{Error, Head, Kind, Oid, Result, disk, path};

/// A repository whose files are in a workspace, and name submodules.
pub(super) struct Parent<'a> {
    pub(super) lender: &'a Lender,
    /// Its files in the workspace.
    pub(super) files: &'a Site,
    /// A folder that only one thread uses.
    pub(super) scratch: &'a Path,
}

impl Parent<'_> {
    /// Makes the submodule at `path` anew. One that can be had from nowhere stays empty, as it is in
    /// the checkout, and is added to `missing`.
    pub(super) fn fill(&self, path: &str, commit: &Oid, missing: &mut Vec<String>) -> Result<()> {
        self.files.make_way(path)?;
        self.files.make_folder(path)?;
        let has_commit = |site: &Site| Objects::open(site).is_ok_and(|found| found.has(commit));
        let own = Site::at(&self.lender.site.file(path)).filter(has_commit);
        let Some(source) = own.or_else(|| self.fetch(path, commit).ok()?.filter(has_commit)) else {
            missing.push(path.to_owned());
            return Ok(());
        };
        let (objects, files) = (Objects::open(&source)?, source.with_root(&self.files.file(path)));
        let entries = edits_of(&objects.listing(&objects.tree_of(Some(commit))?)?);
        Files { site: &files, scratch: self.scratch.to_owned() }.write(&entries)?;
        let (index, lender) = (self.scratch.join("submodule-index"), Lender::read(&source)?);
        disk::remove(&index)?;
        edit_index(&index, &files, &entries, &|_| OnDisk::Same)?;
        let head = Head { branch: None, commit: Some(commit.clone()) };
        lender.lend(&files.root, &head, &index, &str::to_owned)?;
        let mut inner = Vec::new();
        for (name, entry) in &entries {
            if let Some(entry) = entry.as_ref().filter(|entry| entry.kind == Kind::Gitlink) {
                Parent { lender: &lender, files: &files, ..*self }
                    .fill(name, &entry.oid, &mut inner)?;
            }
        }
        missing.extend(inner.iter().map(|name| path::join(path, name)));
        Ok(())
    }

    /// A repository of loopdex's own that has been asked to fetch the commit.
    fn fetch(&self, path: &str, commit: &Oid) -> Result<Option<Site>> {
        let Some(url) = self.address_of(path)? else { return Ok(None) };
        let folder = self.scratch.join("submodules").join(disk::short_name(&self.files.file(path)));
        disk::make_private_folder(&folder)?;
        Git::at(&folder).args(["init", "-q", "--template=", "--object-format=sha1"]).run()?;
        let site = Site::at(&folder).ok_or(Error::NotARepository(folder))?;
        // Git resolves the relative addresses of nested submodules against `origin`.
        site.git().args(["config", "remote.origin.url"]).name(&url).run()?;
        for wanted in [commit.as_str(), "+refs/heads/*:refs/remotes/origin/*"] {
            if !Objects::open(&site)?.has(commit) {
                // As for any submodule, git then refuses addresses that run a program or read a file.
                let git = site.git().env("GIT_PROTOCOL_FROM_USER", "0").set(self.protocols());
                let _ =
                    git.args(["fetch", "-q", "--no-recurse-submodules", "origin", wanted]).run();
            }
        }
        Ok(Some(site))
    }

    fn protocols(&self) -> impl Iterator<Item = String> {
        let allowed = self.lender.config.all().filter(|(key, _)| key.starts_with("protocol."));
        allowed.map(|(key, value)| format!("{key}={value}"))
    }

    fn address_of(&self, path: &str) -> Result<Option<String>> {
        let (config, listed) = (&self.lender.config, Config::in_file(self.files, ".gitmodules")?);
        let is_its = |(key, value): &(&str, &str)| key.ends_with(".path") && *value == path;
        let Some((key, _)) = listed.all().find(is_its) else { return Ok(None) };
        let key = format!("{}.url", key.trim_end_matches(".path"));
        let Some(mut url) = config.get(&key).or(listed.get(&key)) else { return Ok(None) };
        if !url.starts_with("./") && !url.starts_with("../") {
            return Ok(Some(url.to_owned()));
        }
        let here = path::from_os(&self.lender.site.root);
        let mut base = config.get("remote.origin.url").unwrap_or(&here).trim_end_matches('/');
        while let Some(rest) = url.strip_prefix("../") {
            (base, url) = (base.rsplit_once('/').map_or("", |(above, _)| above), rest);
        }
        Ok(Some(format!("{base}/{url}")))
    }
}
