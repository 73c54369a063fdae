//! Gives a command a home folder of its own, where it writes its caches in place of the user's.
//!
//! The home gets links to what is open, and copies of the package managers' settings. The command
//! may have put anything anywhere in it, so no link is ever followed on the way to a write.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::host::{Host, children};
use super::known::{CARGO_INDEX, DOWNLOADS, Downloads, EACH_FILE, FOUND_FROM_BELOW, MOVABLE};
use super::places::Places;
use super::{Access, Kind};
use crate::command::Invocation;

/// Lists the links that the last command was given, so that the next can do without them.
const LINK_LIST: &str = ".loopdex-links";
/// The ending of what had to make way for a link, and comes back after it.
const DISPLACED: &str = "displaced";
/// A login shell, as agents start, would otherwise have the system's `PATH` and none of the user's tools.
const PROFILES: [&str; 3] = [".profile", ".bash_profile", ".zprofile"];
const PROFILE: &str = "export PATH=\"$LOOPDEX_PATH\"\n";
/// Files among downloads that their tool writes to again.
const REWRITTEN: &[&str] =
    &[".lock", "list", ".xml", ".properties", ".repositories", ".lastUpdated", ".json"];

enum Item {
    Link(PathBuf),
    Text(String),
}

pub(super) struct Home<'a> {
    pub(super) places: &'a Places,
    pub(super) folder: &'a Path,
}

impl Home<'_> {
    fn twin(&self, path: &Path) -> Option<PathBuf> {
        self.places.host.twin(path, self.folder)
    }

    /// Makes its links and settings those that this command may have.
    pub(super) fn furnish(&self, access: &Access) -> io::Result<()> {
        self.make_folder(self.folder)?;
        let (wanted, list) = (self.wanted(access), self.folder.join(LINK_LIST));
        let is_link = |path: &&PathBuf| matches!(wanted.get(*path), Some(Item::Link(_)));
        let before =
            if list.is_symlink() || !list.is_file() { Vec::new() } else { fs::read(&list)? };
        for old in String::from_utf8_lossy(&before)
            .lines()
            .map(|line| super::host::join(self.folder, Path::new(line)))
        {
            if !is_link(&&old) && old.is_symlink() && self.reaches(&old) {
                fs::remove_file(&old)?;
                let _ = fs::rename(old.with_added_extension(DISPLACED), &old);
            }
        }
        for (path, item) in &wanted {
            self.put(path, item)?;
        }
        let links =
            wanted.keys().filter(is_link).filter_map(|path| path.strip_prefix(self.folder).ok());
        let links: Vec<_> = links.map(Path::to_string_lossy).collect();
        self.put(&list, &Item::Text(links.join("\n")))
    }

    fn wanted(&self, access: &Access) -> BTreeMap<PathBuf, Item> {
        let (places, host) = (self.places, &self.places.host);
        let profiles = PROFILES.map(|name| (self.folder.join(name), Item::Text(PROFILE.into())));
        let mut wanted = BTreeMap::from(profiles);
        for file in &places.settings {
            let text = if access.kind == Kind::Setup { &file.whole } else { &file.plain };
            let [users, own] = [host.home.as_deref(), Some(self.folder)]
                .map(|home| format!("{}/", home.unwrap_or(self.folder).display()));
            wanted.extend(
                self.twin(&file.path).map(|twin| (twin, Item::Text(rehomed(text, &users, &own)))),
            );
        }
        let harmless = places
            .toolchains
            .iter()
            .chain(&access.programs)
            .cloned()
            .chain(host.existing(FOUND_FROM_BELOW));
        for path in harmless.chain(places.opened_for(access)).filter(|path| path.exists()) {
            self.want_readable(&path, &mut wanted);
        }
        let written =
            places.writable.iter().chain(&access.writable).filter(|path| {
                !self.folder.starts_with(path) && !access.workspace.starts_with(path)
            });
        for path in written
            .filter(|path| path.is_absolute() && (path.exists() || path.extension().is_none()))
        {
            wanted.extend(
                self.twin(path)
                    .filter(|twin| twin != self.folder)
                    .map(|twin| (twin, Item::Link(path.clone()))),
            );
        }
        let links: Vec<_> = wanted
            .iter()
            .filter(|(_, item)| matches!(item, Item::Link(_)))
            .map(|(path, _)| path.clone())
            .collect();
        wanted.retain(|path, _| {
            !path.ancestors().skip(1).any(|above| links.iter().any(|link| link == above))
        });
        wanted
    }

    /// A folder in which tools keep their caches must stay the command's own, so what is in it is linked.
    fn want_readable(&self, path: &Path, wanted: &mut BTreeMap<PathBuf, Item>) {
        let Some(twin) = self.twin(path) else { return };
        if !path.is_dir() || !holds_cache(&twin, self.folder) {
            wanted.insert(twin, Item::Link(path.into()));
            return;
        }
        for child in children(path).iter().filter(|child| !self.folder.starts_with(child)) {
            let is_own = |twin: PathBuf| {
                twin.is_dir() && !twin.is_symlink() && !holds_cache(&twin, self.folder)
            };
            if !self.twin(child).is_some_and(is_own) && !is_cache(&twin, self.folder) {
                self.want_readable(child, wanted);
            }
        }
    }

    fn put(&self, path: &Path, item: &Item) -> io::Result<()> {
        path.parent().map_or(Ok(()), |folder| self.make_folder(folder))?;
        let is_plain = |found: fs::Metadata| {
            found.is_file() && std::os::unix::fs::MetadataExt::nlink(&found) == 1
        };
        match item {
            Item::Link(target) if path.read_link().is_ok_and(|found| found == *target) => Ok(()),
            Item::Link(target) => {
                if path.is_dir() && !path.is_symlink() {
                    remove(&path.with_added_extension(DISPLACED))?;
                    fs::rename(path, path.with_added_extension(DISPLACED))?;
                }
                remove(path).and_then(|()| symlink(target, path))
            }
            Item::Text(text)
                if path.symlink_metadata().is_ok_and(is_plain)
                    && fs::read(path).is_ok_and(|found| found == text.as_bytes()) =>
            {
                Ok(())
            }
            Item::Text(text) => remove(path).and_then(|()| fs::write(path, text)),
        }
    }

    /// Whether real folders lead from the home to this path.
    fn reaches(&self, path: &Path) -> bool {
        let mut above = path.ancestors().skip(1).take_while(|above| above.starts_with(self.folder));
        path.starts_with(self.folder) && above.all(is_folder)
    }

    fn make_folder(&self, folder: &Path) -> io::Result<()> {
        let on_the_way: Vec<_> =
            folder.ancestors().take_while(|above| above.starts_with(self.folder)).collect();
        for folder in on_the_way.into_iter().rev().filter(|folder| !is_folder(folder)) {
            remove(folder).and_then(|()| fs::create_dir_all(folder))?;
        }
        Ok(())
    }

    /// Links to what the user has downloaded for a project like the one in `project`. What fails
    /// here is downloaded again.
    pub(super) fn link_downloads(&self, project: &Path, workspace: &Path) {
        let is_used = |downloads: &&Downloads| {
            [project, workspace].iter().any(|folder| folder.join(downloads.manifest).exists())
        };
        for downloads in DOWNLOADS.iter().filter(is_used) {
            let (users, own) = (
                self.places.host.expand(downloads.pattern),
                Host::plain(self.folder).expand(downloads.pattern),
            );
            let is_shared = |own: &PathBuf| {
                own.ancestors().take_while(|above| *above != self.folder).any(Path::is_symlink)
            };
            if let Some((users, own)) = users.zip(own.filter(|own| !is_shared(own))) {
                let _ = self.link_pieces(
                    &users,
                    &own,
                    downloads.depth,
                    downloads.pattern == CARGO_INDEX,
                );
            }
        }
    }

    fn link_pieces(&self, users: &Path, own: &Path, depth: usize, copies: bool) -> io::Result<()> {
        let gone = children(own).into_iter().filter(|piece| piece.is_symlink() && !piece.exists());
        gone.into_iter().try_for_each(fs::remove_file)?;
        let pieces = children(users);
        if !pieces.is_empty() {
            self.make_folder(own)?;
        }
        for piece in pieces {
            let name = piece.file_name().unwrap_or_default().to_string_lossy();
            let twin = own.join(&*name);
            let is_rewritten =
                copies || piece.is_file() && REWRITTEN.iter().any(|ending| name.ends_with(ending));
            if name == ".git" || name.starts_with('.') && depth != EACH_FILE || twin.is_symlink() {
            } else if depth > 1 && is_folder(&piece) {
                self.link_pieces(
                    &piece,
                    &twin,
                    if depth == EACH_FILE { depth } else { depth - 1 },
                    copies,
                )?;
            } else if twin.exists() {
            } else if is_rewritten {
                fs::copy(&piece, twin)?;
            } else {
                symlink(&piece, twin)?;
            }
        }
        Ok(())
    }

    /// Sends a command's tools to this home. What the command sets itself stays.
    pub(super) fn move_in(&self, what: &mut Invocation, workspace: &Path) {
        let (host, own) = (&self.places.host, Host::plain(self.folder));
        let folders = what.cwd.as_deref().into_iter().chain([workspace]);
        let uses_pnpm = folders.into_iter().any(|folder| folder.join("pnpm-lock.yaml").exists());
        let path = what
            .env
            .get(std::ffi::OsStr::new("PATH"))
            .cloned()
            .flatten()
            .or(host.variable("PATH").map(Into::into));
        let mut set = |name: &str, value: std::ffi::OsString| {
            what.env.entry(name.into()).or_insert(Some(value));
        };
        set("HOME", self.folder.into());
        set("LOOPDEX_PATH", path.unwrap_or_default());
        // Java and Yarn 1 do not go by `HOME`. pnpm would take the home for another disk, and make a store in the project.
        let is_needed = |name: &str| {
            ["XDG_CACHE_HOME", "GRADLE_USER_HOME"].contains(&name)
                || uses_pnpm && name.ends_with("store_dir")
        };
        for (name, usual) in MOVABLE
            .iter()
            .filter(|(name, _)| is_needed(name) || host.listed_in(name).next().is_some())
        {
            own.expand(usual).into_iter().for_each(|folder| set(name, folder.into()));
        }
        for name in ["MAVEN_OPTS", "SBT_OPTS"] {
            let users = host.variable(name).unwrap_or_default();
            set(name, format!("{users} -Duser.home={}", self.folder.display()).trim().into());
        }
        // The user's packages come from another store, which pnpm would stop to ask about.
        for name in ["npm_config_confirm_modules_purge", "pnpm_config_confirm_modules_purge"]
            .into_iter()
            .filter(|_| uses_pnpm)
        {
            set(name, "false".into());
        }
    }
}

/// A text whose paths in the user's home lead into this one. The middle of an address is no path.
fn rehomed(text: &str, users: &str, own: &str) -> String {
    let mut parts = text.split(users);
    let mut moved = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_path =
            !moved.ends_with(|letter: char| letter.is_alphanumeric() || "_-.".contains(letter));
        moved.extend([if is_path { own } else { users }, part]);
    }
    moved
}

fn usual_folders(home: &Path) -> impl Iterator<Item = PathBuf> {
    let own = Host::plain(home);
    MOVABLE.iter().filter_map(move |(_, usual)| own.expand(usual))
}

/// Whether it is, or lies above, the usual folder of a tool.
pub(super) fn holds_cache(folder: &Path, home: &Path) -> bool {
    usual_folders(home).chain([home.join(".m2/repository")]).any(|usual| usual.starts_with(folder))
}

/// Whether it is the usual folder of one tool, which writes all over it.
fn is_cache(folder: &Path, home: &Path) -> bool {
    let is_shared =
        [".config", ".local", ".local/share", ".local/state", ".cache", ".cache/huggingface", ""]
            .iter()
            .any(|name| home.join(name) == folder);
    !is_shared && holds_cache(folder, home)
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
