//! Undoes changes to the files that tell git what to run and what to overlook. Calls no git.

mod config;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::error::Doing;
use crate::site::Site;
use crate::{Result, disk, path};

/// More than any folder of hooks holds; `core.hooksPath` may name anything.
pub(crate) const MOST_HOOKS: usize = 500;
/// Where overwritten files go, in the state folder.
pub(crate) const UNDONE: &str = "undone";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Item {
    Folder,
    File { mode: u32, content: String },
    Link(String),
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Baseline {
    /// Files and folders, present or not, by absolute path.
    roots: Vec<String>,
    items: BTreeMap<String, Item>,
    #[serde(default)]
    wall: Wall,
}

/// Whether a sandbox keeps the run's processes out of git's folder.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Wall {
    /// In the baselines of earlier releases.
    #[default]
    Unknown,
    Absent,
    Closed,
    OpenToHooks,
}

/// What differed from the baseline.
#[derive(Default)]
pub(crate) struct Found {
    pub(crate) undone: Vec<PathBuf>,
    /// Whether changes of the user's have joined the baseline.
    pub(crate) has_accepted: bool,
}

pub(crate) struct Guard {
    /// Where the baseline is kept for crash recovery.
    file: PathBuf,
    store: PathBuf,
    baseline: Baseline,
    is_saved: bool,
    /// Stamps of files that are known to equal the baseline.
    checked: BTreeMap<String, u64>,
}

/// What is particular to one working tree.
pub(crate) fn local_roots(site: &Site) -> Vec<PathBuf> {
    let mut roots =
        ["config.worktree", "commondir", "info"].map(|name| site.git_dir.join(name)).to_vec();
    let link = site.root.join(".git");
    roots.extend((!link.is_dir()).then_some(link));
    roots.extend(submodule_roots(&site.git_dir));
    roots
}

/// What all working trees of a repository share.
pub(crate) fn shared_roots(site: &Site) -> Vec<PathBuf> {
    ["config", "hooks", "info", "objects/info/alternates"]
        .map(|name| site.common_dir.join(name))
        .to_vec()
}

fn submodule_roots(git_dir: &Path) -> Vec<PathBuf> {
    let (mut roots, mut todo) = (Vec::new(), vec![git_dir.join("modules")]);
    while let Some(folder) = todo.pop() {
        if folder.join("HEAD").is_file() {
            roots.extend(["config", "hooks", "info"].map(|name| folder.join(name)));
            todo.push(folder.join("modules"));
        } else if disk::is_folder(&folder) {
            todo.extend(disk::children(&folder));
        }
    }
    roots
}

fn read_item(file: &Path) -> Option<Item> {
    let metadata = disk::lstat(file)?;
    if metadata.is_dir() {
        Some(Item::Folder)
    } else if metadata.is_file() {
        let content = path::encode(&fs::read(file).ok()?);
        Some(Item::File { mode: metadata.mode() & 0o7777, content })
    } else {
        Some(Item::Link(path::from_os(fs::read_link(file).ok()?)))
    }
}

fn settled_stamp(file: &Path) -> Option<u64> {
    disk::settled_stamp(&disk::lstat(file)?, SystemTime::now())
}

/// `git gc` rewrites `info/refs`, which git itself never reads.
fn watched_children(folder: &Path) -> impl Iterator<Item = PathBuf> {
    disk::children(folder).into_iter().filter(|child| !child.ends_with("info/refs"))
}

/// A link on the way could lead out of the folder. Git's own folders are canonical.
fn is_within(file: &Path, folders: &[PathBuf]) -> bool {
    let is_inside = |place: &Path| folders.iter().any(|folder| place.starts_with(folder));
    is_inside(file)
        && file
            .parent()
            .is_none_or(|above| above.canonicalize().ok().is_none_or(|real| is_inside(&real)))
}

impl Guard {
    pub(crate) fn new(file: PathBuf, state_dir: &Path) -> Guard {
        let (baseline, checked) = Default::default();
        Guard { file, store: state_dir.join(UNDONE), baseline, is_saved: false, checked }
    }

    /// Takes what is there now as the baseline, and says whether that is news.
    pub(crate) fn arm(&mut self, roots: Vec<PathBuf>) -> bool {
        self.take(Baseline { wall: self.wall(), ..Baseline::default() }, roots)
    }

    /// Takes those of these roots that are not guarded yet as they are now.
    pub(crate) fn widen(&mut self, mut roots: Vec<PathBuf>) {
        roots.retain(|root| {
            !self.baseline.roots.iter().any(|old| root.starts_with(path::to_os(old)))
        });
        self.take(self.baseline.clone(), roots);
    }

    fn take(&mut self, mut baseline: Baseline, mut roots: Vec<PathBuf>) -> bool {
        roots.sort();
        roots.dedup();
        baseline.roots.extend(roots.iter().map(path::from_os));
        while let Some(file) = roots.pop() {
            let name = path::from_os(&file);
            let known = self.baseline.items.get(&name).filter(|_| self.is_checked(&name, &file));
            let Some(item) = known.cloned().or_else(|| read_item(&file)) else { continue };
            if item == Item::Folder {
                roots.extend(watched_children(&file));
            }
            baseline.items.insert(name, item);
        }
        let is_news = baseline != self.baseline;
        if is_news {
            (self.baseline, self.is_saved) = (baseline, false);
            self.checked.clear();
        }
        is_news
    }

    pub(crate) fn wall(&self) -> Wall {
        self.baseline.wall
    }

    pub(crate) fn set_wall(&mut self, wall: Wall) {
        self.is_saved &= self.baseline.wall == wall;
        self.baseline.wall = wall;
    }

    pub(crate) fn save(&mut self) -> Result<()> {
        if !self.is_saved {
            disk::save(&self.file, &self.baseline)?;
            self.is_saved = true;
        }
        Ok(())
    }

    /// Goes back to the baseline of a run that died. What has changed since then is the user's.
    pub(crate) fn load(&mut self, died_at: Option<SystemTime>) -> Result<()> {
        self.baseline = disk::load(&self.file)?.unwrap_or_default();
        self.checked.clear();
        let Some(death) = died_at.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok())
        else {
            return Ok(());
        };
        let death = (death.as_secs().cast_signed(), i64::from(death.subsec_nanos()));
        let mut todo: Vec<_> = self.baseline.roots.iter().map(|root| path::to_os(root)).collect();
        while let Some(file) = todo.pop() {
            let is_later =
                disk::lstat(&file).is_some_and(|found| (found.ctime(), found.ctime_nsec()) > death);
            if disk::is_folder(&file) {
                todo.extend(watched_children(&file));
            }
            if let Some(item) = read_item(&file).filter(|_| is_later) {
                self.baseline.items.insert(path::from_os(&file), item);
            }
        }
        Ok(())
    }

    /// Lets the `submodule` sections that loopdex itself has just written into a file stay.
    pub(crate) fn accept_submodules(&mut self, file: &Path) -> Result<()> {
        if let Some(Item::File { content, .. }) = self.baseline.items.get_mut(&path::from_os(file))
            && let Some(Item::File { content: now, .. }) = read_item(file)
        {
            *content = config::with_sections(content, &now, &["submodule"]);
            self.is_saved = false;
        }
        self.save()
    }

    fn is_checked(&self, name: &str, file: &Path) -> bool {
        let stamp = settled_stamp(file);
        stamp.is_some() && self.checked.get(name) == stamp.as_ref()
    }

    /// Puts the baseline back, except in the folders that only the user can write.
    pub(crate) fn undo(&mut self, walled: &[PathBuf]) -> Result<Found> {
        let mut found = Found::default();
        let mut todo: BTreeSet<String> =
            self.baseline.roots.iter().chain(self.baseline.items.keys()).cloned().collect();
        // In order of path, so that a folder is real before anything in it is looked at.
        while let Some(name) = todo.pop_first() {
            let file = path::to_os(&name);
            let wanted = self.baseline.items.get(&name);
            if wanted == Some(&Item::Folder) && disk::is_folder(&file) {
                disk::grant(&file, 0o700);
                todo.extend(watched_children(&file).map(path::from_os));
            } else if !self.is_checked(&name, &file) {
                let stamp = settled_stamp(&file);
                if is_within(&file, walled) {
                    found.has_accepted |= self.accept(&name, &file);
                    if disk::is_folder(&file) {
                        todo.extend(watched_children(&file).map(path::from_os));
                    } else {
                        // What was in a folder must not be put back through a link in its place.
                        todo.retain(|other| !path::is_within(other, &name));
                        let items = &mut self.baseline.items;
                        items.retain(|other, _| *other == name || !path::is_within(other, &name));
                    }
                    self.checked.extend(stamp.map(|stamp| (name, stamp)));
                } else if self.put_back(&file, wanted)? {
                    found.undone.push(file);
                } else if let Some(stamp) = stamp {
                    self.checked.insert(name, stamp);
                }
            }
        }
        Ok(found)
    }

    /// Takes one file as it is now, and says whether that is news.
    fn accept(&mut self, name: &str, file: &Path) -> bool {
        let now = read_item(file);
        let before = match now.clone() {
            Some(item) => self.baseline.items.insert(name.to_owned(), item),
            None => self.baseline.items.remove(name),
        };
        self.is_saved &= before == now;
        before != now
    }

    fn put_back(&self, file: &Path, wanted: Option<&Item>) -> Result<bool> {
        let found = wanted.and_then(|_| read_item(file));
        let mut wanted = wanted.cloned();
        if file.ends_with("config")
            && let Some(Item::File { content, .. }) = &mut wanted
            && let Some(Item::File { content: now, .. }) = &found
        {
            *content = config::with_sections(content, now, config::LET_BE);
        }
        let is_there = disk::lstat(file).is_some();
        let is_right = if wanted.is_some() { found == wanted } else { !is_there };
        if is_right {
            return Ok(false);
        }
        disk::mutate("untamper", || {
            if is_there {
                let name = Path::new(file.file_name().unwrap_or_default());
                let slot = disk::free_slot(&self.store, name)?;
                // A file that is replaced is never missing, since other threads may be running git.
                match (&found, &wanted) {
                    (Some(Item::File { .. }), Some(Item::File { .. })) => disk::copy(file, &slot)?,
                    _ => disk::shift(file, &slot)?,
                }
            }
            match &wanted {
                None => Ok(()),
                Some(Item::Folder) => fs::create_dir_all(file).doing("create", file),
                Some(Item::File { mode, content }) => {
                    disk::write(file, &path::decode(content), *mode)
                }
                Some(Item::Link(target)) => {
                    symlink(path::to_os(target), file).doing("create", file)
                }
            }
        })?;
        Ok(true)
    }
}
