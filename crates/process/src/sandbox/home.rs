//! Gives a command a home folder of its own, where it writes its caches in place of the user's.
//!
//! The home gets links to what is open, and copies of the package managers' settings. The command
//! may have put anything anywhere in it, so no link is ever followed on the way to a write.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use super::host::{Host, children, join};
use super::known::MOVABLE;
use super::places::Places;
use super::{Access, Kind};
use crate::command::Invocation;

/// The ending of what had to make way for a link, and comes back after it.
const DISPLACED: &str = "displaced";
/// A login shell, as agents start, would otherwise have the system's `PATH` and none of the user's tools.
const PROFILES: [&str; 3] = [".profile", ".bash_profile", ".zprofile"];
const PROFILE: &str = "export PATH=\"$LOOPDEX_PATH\"\n";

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
        let wanted = self.wanted(access);
        self.retire_links(&links_among(&wanted))?;
        wanted.iter().try_for_each(|(path, item)| self.put(path, item))
    }

    /// Removes the links that an earlier command was given, but for those that are still `wanted`.
    fn retire_links(&self, wanted: &BTreeSet<PathBuf>) -> io::Result<()> {
        // Beside the home, since the agents' home and the commands' take turns in its place.
        let list = self.folder.with_extension("links");
        let is_plain = list.symlink_metadata().is_ok_and(|found| found.is_file());
        let before = if is_plain { fs::read(&list)? } else { Vec::new() };
        let before = String::from_utf8_lossy(&before);
        let ever: BTreeSet<_> =
            before.lines().map(|line| join(self.folder, Path::new(line))).collect();
        for old in ever.difference(wanted).filter(|old| self.reaches(old)) {
            if old.is_symlink() {
                fs::remove_file(old)?;
            }
            if !old.exists() {
                let _ = fs::rename(old.with_added_extension(DISPLACED), old);
            }
        }
        if wanted.is_subset(&ever) {
            return Ok(());
        }
        let all: Vec<_> = ever.union(wanted).map(|path| path.to_string_lossy()).collect();
        remove(&list).and_then(|()| fs::write(&list, all.join("\n")))
    }

    fn wanted(&self, access: &Access) -> BTreeMap<PathBuf, Item> {
        let places = self.places;
        let profiles = PROFILES.map(|name| (self.folder.join(name), Item::Text(PROFILE.into())));
        let mut wanted: BTreeMap<_, _> =
            profiles.into_iter().chain(self.settings(access.kind)).collect();

        let mut readable = places.opened_for(access);
        readable.extend(places.toolchains.iter().chain(&access.programs).cloned());
        readable.extend(
            places.host.existing(&loopdex_toolchain::places(|known| known.found_from_below)),
        );
        for path in readable.iter().filter(|path| path.exists()) {
            self.want_readable(path, &mut wanted);
        }
        for path in places.writable.iter().chain(&access.writable) {
            let is_own = self.folder.starts_with(path) || access.workspace.starts_with(path);
            // A missing folder is about to be made.
            let is_there = path.exists() || path.extension().is_none();
            if let Some(twin) =
                self.twin(path).filter(|twin| !is_own && is_there && twin != self.folder)
            {
                wanted.insert(twin, Item::Link(path.clone()));
            }
        }
        // What lies below a link is the user's own.
        let links = links_among(&wanted);
        wanted.retain(|path, _| !path.ancestors().skip(1).any(|above| links.contains(above)));
        wanted
    }

    fn settings(&self, kind: Kind) -> impl Iterator<Item = (PathBuf, Item)> {
        let users_home = self.places.host.home.as_deref().unwrap_or(self.folder);
        let [users, own] = [users_home, self.folder].map(|home| format!("{}/", home.display()));
        self.places.settings.iter().filter_map(move |file| {
            let text = if kind == Kind::Setup { &file.whole } else { &file.plain };
            Some((self.twin(&file.path)?, Item::Text(rehomed(text, &users, &own))))
        })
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
        let is_plain = |found: fs::Metadata| found.is_file() && found.nlink() == 1;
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

    pub(super) fn make_folder(&self, folder: &Path) -> io::Result<()> {
        let on_the_way: Vec<_> =
            folder.ancestors().take_while(|above| above.starts_with(self.folder)).collect();
        for folder in on_the_way.into_iter().rev().filter(|folder| !is_folder(folder)) {
            remove(folder).and_then(|()| fs::create_dir_all(folder))?;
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

fn links_among(items: &BTreeMap<PathBuf, Item>) -> BTreeSet<PathBuf> {
    let links = items.iter().filter(|(_, item)| matches!(item, Item::Link(_)));
    links.map(|(path, _)| path.clone()).collect()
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
fn holds_cache(folder: &Path, home: &Path) -> bool {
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

pub(super) fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
