//! The `.git` folder that agents, commands and hooks find in a workspace.
//!
//! It borrows the user's objects, and has their refs, hooks and configuration, but nowhere to push
//! to. loopdex never runs git on it unconfined, and makes it anew whenever it has been touched.

use std::fmt::Write;
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

use super::{Workspace, ignored};
use crate::error::Doing;
use crate::files::{index_entry, open_index};
use crate::objects::{Edits, edits_of};
use crate::repo::Config;
use crate::site::Site;
use crate::{Error, Head, Result, disk, path};

/// Settings that lead to a server or a credential, or that describe the user's own git folder.
const WITHHELD: &[&str] = &[
    "credential.",
    "http.",
    "url.",
    "include.",
    "includeif.",
    "extensions.",
    "safe.",
    "core.worktree",
    "core.sharedrepository",
    "lfs.storage",
    "lfs.url",
    "lfs.pushurl",
];
const OWN_SETTINGS: &str = "[core]
\trepositoryformatversion = 0
\tbare = false
\tfsmonitor = false
\tsplitIndex = false
[index]
\tsparse = false
\tskipHash = false
[gc]
\tauto = 0
[maintenance]
\tauto = false
[commit]
\tgpgSign = false
[tag]
\tgpgSign = false
[url \"/dev/null/a-loopdex-workspace-has-nowhere-to-push-to/\"]
\tpushInsteadOf = \"\"
";
/// What git and its filters need from the user's git folder.
const COPIED: &[&str] =
    &["shallow", "info/attributes", "info/exclude", "info/sparse-checkout", "git-crypt"];
/// Marks an index entry whose file a sparse checkout leaves out.
const SKIP_WORKTREE: u16 = 1 << 14;

/// A repository that lends its objects, as it was when the run began.
pub(super) struct Lender {
    pub(super) site: Site,
    pub(super) config: Config,
    /// In the format of `packed-refs`.
    refs: String,
    /// Symbolic refs, such as `origin/HEAD`, and their targets.
    aliases: Vec<(String, String)>,
}

impl Lender {
    pub(super) fn read(site: &Site) -> Result<Lender> {
        let git = site.git().args(["for-each-ref", "--format=%(objectname) %(refname) %(symref)"]);
        let (mut refs, mut aliases) = (String::new(), Vec::new());
        for line in git.args(["refs/heads", "refs/remotes", "refs/tags"]).text()?.lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                [id, name, ""] => _ = writeln!(refs, "{id} {name}"),
                [_, name, target] => aliases.push((name.to_owned(), target.to_owned())),
                _ => {}
            }
        }
        Ok(Lender { site: site.clone(), config: Config::read(site)?, refs, aliases })
    }

    /// Makes `root` a repository at `head`, with a copy of the index file `index`. `turn` makes
    /// what names the lender's working tree name this one.
    pub(super) fn lend(
        &self,
        root: &Path,
        head: &Head,
        index: &Path,
        turn: &dyn Fn(&str) -> String,
    ) -> Result<()> {
        let folder = root.join(".git");
        let write = |name: &str, text: &str| {
            let file = folder.join(path::to_os(name));
            disk::make_parent(&file)?;
            fs::write(&file, path::decode(text)).doing("write", &file)
        };
        disk::remove(&folder)?;
        disk::make_private_folder(&folder.join("refs"))?;
        let objects = path::from_os(self.site.common_dir.join("objects"));
        write("objects/info/alternates", &format!("{objects}\n"))?;
        write("packed-refs", &self.refs)?;
        for (name, target) in &self.aliases {
            write(name, &format!("ref: {target}\n"))?;
        }
        write("HEAD", &format!("ref: {}\n", head.reference()))?;
        head.commit
            .iter()
            .try_for_each(|commit| write(&head.reference(), &format!("{commit}\n")))?;
        disk::copy(index, &folder.join("index"))?;
        for name in COPIED {
            let places =
                [&self.site.git_dir, &self.site.common_dir].map(|folder| folder.join(name));
            let found = places.iter().find_map(|place| place.canonicalize().ok());
            found.iter().try_for_each(|found| disk::copy_all(found, &folder.join(name)))?;
        }
        self.copy_hooks(&folder.join("hooks"), turn)?;
        write("config", &(self.settings(turn) + OWN_SETTINGS))
    }

    /// Copies the hooks, since with a link an installer run by `setup` would write to the user's.
    fn copy_hooks(&self, folder: &Path, turn: &dyn Fn(&str) -> String) -> Result<()> {
        disk::make_private_folder(folder)?;
        for hook in disk::children(&self.site.common_dir.join("hooks")) {
            let (Some(name), Ok(real)) = (hook.file_name(), hook.canonicalize()) else { continue };
            if hook.extension().is_some_and(|ending| ending == "sample") {
                continue;
            }
            let twin = folder.join(name);
            if real.starts_with(&self.site.common_dir) {
                disk::copy_all(&real, &twin)?;
            } else {
                symlink(path::to_os(&turn(&path::from_os(real))), &twin).doing("create", &twin)?;
            }
        }
        Ok(())
    }

    /// Where a workspace finds the hooks: in its own files, unless they are not among those.
    pub(super) fn hooks_folder(&self) -> String {
        let Some(folder) = self.config.path("core.hookspath") else { return ".git/hooks".into() };
        let is_elsewhere = folder.starts_with("..")
            || folder.starts_with(".git") && !folder.starts_with(".git/hooks");
        let resolved = is_elsewhere.then(|| self.site.root.join(&folder).canonicalize().ok());
        path::from_os(resolved.flatten().unwrap_or(folder))
    }

    /// Every setting as the lender resolves it, so that an `includeIf` on its path holds here too.
    fn settings(&self, turn: &dyn Fn(&str) -> String) -> String {
        let quoted =
            |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        let mut text = String::new();
        for (key, value) in self.config.all() {
            let Some((group, name)) = key.rsplit_once('.') else { continue };
            let is_address = key.starts_with("remote.") && !["fetch", "promisor"].contains(&name)
                || key.starts_with("submodule.") && name == "url";
            let is_login = !key.starts_with("filter.")
                && name != "signingkey"
                && loopdex_secrets::is_secret_variable(name, value);
            if is_address || is_login || WITHHELD.iter().any(|start| key.starts_with(start)) {
                continue;
            }
            let _ = match group.split_once('.') {
                Some((section, inner)) => writeln!(text, "[{section} \"{}\"]", quoted(inner)),
                None => writeln!(text, "[{group}]"),
            };
            let value = if key == "core.hookspath" { &self.hooks_folder() } else { value };
            let _ = writeln!(text, "\t{name} = \"{}\"", quoted(&turn(value)));
        }
        text
    }
}

impl Workspace {
    /// Remakes the workspace's `.git` if it is out of date or was touched. The files in `written`
    /// have new times, so their index entries are refreshed.
    pub(super) fn renew_repository(&mut self, written: impl Iterator<Item = String>) -> Result<()> {
        let (objects, index) = (self.area.repo.objects(), self.state.join("index"));
        let committed = objects.tree_of(self.head.commit.as_ref())?;
        let mut edits = match &self.indexed {
            Some(indexed) => edits_of(&objects.changes(indexed, &committed)?),
            None => {
                disk::remove(&index).and(objects.listing(&committed)).map(|all| edits_of(&all))?
            }
        };
        let uncommitted = edits_of(&objects.changes(&committed, self.tree())?);
        for path in written.filter(|path| !uncommitted.contains_key(path)) {
            edits.extend(objects.entry(&committed, &path)?.map(|entry| (path, Some(entry))));
        }
        if !edits.is_empty() || self.indexed.is_none() {
            let on_disk = |path: &str| match uncommitted.contains_key(path) {
                true => OnDisk::Other,
                false if self.area.sparse.contains(path) => OnDisk::LeftOut,
                false => OnDisk::Same,
            };
            edit_index(&index, &self.site, &edits, &on_disk)?;
            self.lent = None;
        }
        self.indexed = Some(committed);
        let stamp = || Some(disk::stamp_below(&self.site.file(".git"), |_| false));
        if self.lent.is_none() || self.lent != stamp() {
            self.area.lender.lend(self.root(), &self.head, &index, &|text| self.turn(text))?;
            self.exclude_links()?;
            self.lent = stamp();
            self.await_tick()?;
        }
        Ok(())
    }

    /// A rule such as `data/` matches a folder, and not the link that stands for it.
    fn exclude_links(&self) -> Result<()> {
        let links = self.record.copied.iter().filter(|(_, item)| **item == ignored::LINKED);
        let escape = |letter: char| {
            if letter.is_ascii_punctuation() && letter != '/' {
                vec!['\\', letter]
            } else {
                vec![letter]
            }
        };
        let rule = |path: &str| format!("\n/{}", path.chars().flat_map(escape).collect::<String>());
        let rules: String = links.map(|(path, _)| rule(path)).collect();
        if rules.is_empty() {
            return Ok(());
        }
        let file = self.site.file(".git/info/exclude");
        disk::write(
            &file,
            &[std::fs::read(&file).unwrap_or_default(), path::decode(&rules)].concat(),
            0o644,
        )
    }
}

/// How the file at a path relates to its entry in an index.
pub(super) enum OnDisk {
    Same,
    Other,
    LeftOut,
}

/// Edits an index file. An entry gets its file's times if that is the same, which spares git from
/// reading the file again.
pub(super) fn edit_index(
    file: &Path,
    files: &Site,
    edits: &Edits,
    on_disk: &dyn Fn(&str) -> OnDisk,
) -> Result<()> {
    let mut index = open_index(file)?;
    for (path, _) in edits.iter().filter(|(_, entry)| entry.is_none()) {
        // It is gone already if a folder has taken its place.
        let _ = index.remove(&path::to_os(path), 0);
    }
    for (path, entry) in edits.iter().filter_map(|(path, entry)| Some((path, entry.as_ref()?))) {
        let mut entry = index_entry(path, entry);
        match (on_disk(path), disk::lstat(&files.file(path))) {
            (OnDisk::LeftOut, _) => entry.flags_extended = SKIP_WORKTREE,
            // An index keeps only the low 32 bits of each.
            (OnDisk::Same, Some(found)) => {
                entry.ctime = git2::IndexTime::new(found.ctime() as i32, found.ctime_nsec() as u32);
                entry.mtime = git2::IndexTime::new(found.mtime() as i32, found.mtime_nsec() as u32);
                (entry.dev, entry.ino) = (found.dev() as u32, found.ino() as u32);
                (entry.uid, entry.gid, entry.file_size) =
                    (found.uid(), found.gid(), found.len() as u32);
            }
            _ => {}
        }
        index.add(&entry).map_err(Error::library)?;
    }
    index.write().map_err(Error::library)
}
