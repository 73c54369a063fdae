//! A repository of loopdex's own, in which agents and commands run.
//!
//! Its files are always those of one tree, plus the ignored files that the run started with and
//! what `setup` made. Whatever else a step leaves is either captured as a new tree, or discarded.

mod area;
mod borrowed;
mod caches;
mod capture;
mod hooks;
mod ignored;
mod installed;
mod inventory;
mod masks;
mod neighbours;
mod repository;
mod reset;
mod submodules;
mod survey;
mod tidy;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use loopdex_toolchain::{Made, folder_kind, is_known_output};
use serde::{Deserialize, Serialize};

use crate::files::Files;
use crate::made_by_tools::ToolFolders;
use crate::site::Site;
use crate::{Entry, Head, Oid, Repo, Result, Snapshot, disk, path};
pub use area::{Area, LeftOut, Provision, Reason};
pub use hooks::HookRunner;
pub use installed::Installed;
use inventory::{Differences, Inventory};
pub use masks::Masks;

const RECORD: &str = "workspace.json";
/// Holds an attempt's snapshot for as long as an agent's work is only in the files.
const UNSAVED: &str = "unsaved.json";

/// What the next run must know in order to go on with the files. It may be out of date, since all
/// that has happened since then shows as a difference from its inventory.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    root: String,
    /// Stands for the settings that decide what a tree's files look like.
    rendering: u64,
    tree: Oid,
    inventory: Inventory,
    /// Which of the run's ignored files it has.
    copied: ignored::Copied,
    /// The files and folders that `setup` made, changed or deleted.
    made: BTreeSet<String>,
    /// The files that an agent has been shown without their secrets, as it was shown them.
    masked: BTreeMap<String, Entry>,
    installed: Option<Installed>,
    /// Whether `setup` built any of the files in `made` from the sources.
    has_built: bool,
    /// The stamp of the packages that are installed beside the workspace.
    beside: u64,
    /// Submodules that could be had from nowhere.
    missing_submodules: Vec<String>,
}

/// One working tree, kept from run to run so that builds stay warm.
pub struct Workspace {
    area: Arc<Area>,
    /// Its files, with the user's git folder, which no agent can write.
    site: Site,
    project: PathBuf,
    /// Holds the record and scratch files.
    state: PathBuf,
    tools: PathBuf,
    record: Record,
    /// Where its own `HEAD` belongs.
    head: Head,
    /// The tree in the index that its `.git` gets a copy of. None until the first check-out.
    indexed: Option<Oid>,
    /// The stamp of the workspace's `.git` as loopdex made it; `None` if it must be remade.
    lent: Option<u64>,
    /// Whether it has been given the ignored files as this run found them.
    is_refreshed: bool,
    /// Whether a cache that has appeared since the last check-out is a command's.
    trusts_new_caches: bool,
}

impl Workspace {
    /// The workspace of this name. Its files are of no use until it [starts from](Self::start_from)
    /// a snapshot.
    pub fn open(area: &Arc<Area>, name: &str) -> Result<Workspace> {
        let (repo, folder) = (&area.repo, area.folder().join(name));
        let root = area.neighbours.place_in(&folder, repo.root());
        let (root_name, rendering) = (path::from_os(&root), rendering(area));
        let is_usable = |record: &Record| {
            (&record.root, record.rendering) == (&root_name, rendering)
                && root.canonicalize().is_ok_and(|real| real == root)
                && repo.objects().listing(&record.tree).is_ok()
        };
        let mut workspace = match load(area, name).filter(is_usable) {
            Some(record) => Workspace::with(area, name, record),
            None => {
                let tree = repo.tree_or_empty(None)?;
                let record = Record { root: root_name, rendering, tree, ..Record::default() };
                let workspace = Workspace::with(area, name, record);
                [&workspace.state, &workspace.tools, &folder]
                    .into_iter()
                    .try_for_each(|old| disk::remove(old))?;
                workspace
            }
        };
        for folder in [&root, &workspace.state, &workspace.tools] {
            disk::make_private_folder(folder)?;
        }
        disk::remove(&workspace.state.join(UNSAVED))?;
        area.neighbours.link(repo, &root, None)?;
        workspace.sweep_home()?;
        workspace.record.inventory.watch();
        Ok(workspace)
    }

    /// A workspace as a dead run left it, and the snapshot that its agent was working on.
    pub fn abandoned(area: &Arc<Area>, name: &str) -> Result<Option<(Workspace, Snapshot)>> {
        let sign = area.state().join(name).join(UNSAVED);
        let snapshot: Option<Snapshot> = disk::load(&sign).unwrap_or_default();
        let is_whole = |(record, snapshot): &(Record, Snapshot)| {
            [&record.tree, &snapshot.tree].into_iter().all(|tree| area.repo.objects().has(tree))
                && disk::is_folder(&path::to_os(&record.root))
        };
        match load(area, name).zip(snapshot).filter(is_whole) {
            Some((record, snapshot)) => Ok(Some((Workspace::with(area, name, record), snapshot))),
            None => disk::remove(&sign).map(|()| None),
        }
    }

    fn with(area: &Arc<Area>, name: &str, record: Record) -> Workspace {
        let site = area.repo.site().with_root(&path::to_os(&record.root));
        Workspace {
            project: site.file(area.repo.prefix()).components().collect(),
            state: area.state().join(name),
            tools: area.folder().join("tools").join(name),
            area: area.clone(),
            site,
            record,
            head: Head::default(),
            indexed: None,
            lent: None,
            is_refreshed: false,
            trusts_new_caches: false,
        }
    }

    /// The top of the working tree.
    pub fn root(&self) -> &Path {
        &self.site.root
    }

    /// The project's folder in it.
    pub fn project(&self) -> &Path {
        &self.project
    }

    /// A folder for what its commands need and it must not contain.
    pub fn tools(&self) -> &Path {
        &self.tools
    }

    /// The area that it lies in.
    pub fn area(&self) -> &Area {
        &self.area
    }

    /// The tree that it was last given.
    pub fn tree(&self) -> &Oid {
        &self.record.tree
    }

    /// The submodules that are empty here, since they could not be fetched.
    pub fn missing_submodules(&self) -> Vec<String> {
        self.repo().show(&self.record.missing_submodules)
    }

    /// Checks a tree out, with `HEAD` and the index at a commit.
    pub fn start_from(&mut self, head: &Head, tree: &Oid) -> Result<()> {
        self.lent.take_if(|_| self.head != *head);
        self.head = head.clone();
        self.check_out(tree)
    }

    /// Call it before an agent runs. If it writes for an attempt, give that attempt's snapshot: after
    /// a crash its work is then [found again](Self::abandoned).
    pub fn admit_agent(&mut self, writing_on: Option<&Snapshot>, masks: &Masks) -> Result<()> {
        self.check_out(&self.tree().clone())?;
        self.put_on(masks)?;
        self.trusts_new_caches = false;
        self.bring_agents_caches()?;
        writing_on.map_or(Ok(()), |snapshot| disk::save(&self.state.join(UNSAVED), snapshot))
    }

    /// Links the folders beside the checkout that a command names.
    pub fn link_named_in(&self, command: &str) -> Result<()> {
        self.area.neighbours.link(self.repo(), self.root(), Some(command))
    }

    /// Rewrites full paths into the checkout so that they lead into the workspace. A path that only
    /// the checkout can have, such as a compiler that is too large to copy, stays as it is.
    pub fn turn(&self, text: &str) -> String {
        let (checkout, own) = (path::from_os(self.repo().root()), path::from_os(self.root()));
        let is_in_name = |letter: char| letter.is_alphanumeric() || "_-./".contains(letter);
        let (mut turned, mut done) = (String::new(), 0);
        for (start, _) in text.match_indices(&checkout) {
            let (before, after) = (&text[..start], &text[start + checkout.len()..]);
            let inside = after.split(|letter| !is_in_name(letter)).next().unwrap_or_default();
            // In `sqlite:////home/shop`, the slashes are no part of a longer path.
            if (!before.trim_end_matches('/').ends_with(is_in_name) || ends_with_flag(before))
                && (inside.is_empty() || inside.starts_with('/'))
                && self.has_twin_of(inside.trim_matches('/'))
            {
                turned.extend([&text[done..start], &own]);
                done = start + checkout.len();
            }
        }
        turned + &text[done..]
    }

    fn has_twin_of(&self, path: &str) -> bool {
        let checkout = self.repo().site();
        let mut tools = ToolFolders::new(&checkout.root, |_| false);
        let mut folders = path::parents(path).chain([path]);
        self.site.file(path).exists()
            || !checkout.file(path).exists()
            || self.area.ignored.copied.contains_key(path)
            || folders.any(|folder| {
                tools.kind(folder).is_some() || is_known_output(&checkout.file(folder))
            })
    }

    fn repo(&self) -> &Repo {
        &self.area.repo
    }

    fn files(&self) -> Files<'_> {
        Files { site: &self.site, scratch: self.state.clone() }
    }

    fn differences(&mut self) -> Result<Differences> {
        if !disk::is_folder(self.root()) {
            disk::remove(self.root())?;
            disk::make_private_folder(self.root())?;
            self.record.inventory.distrust_watcher();
        }
        self.bring_commands_caches()?;
        let (Record { inventory, tree, .. }, repo) = (&mut self.record, &self.area.repo);
        let is_cache = |folder: &str| {
            !path::parents(folder).any(|above| above.ends_with("node_modules"))
                && folder_kind(&self.site.file(folder)) == Some(Made::Cache)
                && !repo.objects().has_folder(tree, folder).unwrap_or(true)
        };
        inventory.differences(&self.site.root, &is_cache)
    }

    fn save(&self) -> Result<()> {
        disk::mutate("workspace", || disk::save(&self.state.join(RECORD), &self.record))
    }
}

impl Drop for Workspace {
    /// Saves the record, so that the next run rewrites fewer files. A failure is harmless.
    fn drop(&mut self) {
        if self.indexed.is_some() {
            let _ = self.save();
        }
    }
}

/// Whether `text` ends with a short flag such as `-I`, which a path may follow with no space.
fn ends_with_flag(text: &str) -> bool {
    let word = text.rsplit(' ').next().unwrap_or_default();
    word.len() == 2 && word.starts_with('-')
}

/// A record that cannot be read costs a new workspace, and nothing else.
fn load(area: &Area, name: &str) -> Option<Record> {
    disk::load(&area.state().join(name).join(RECORD)).ok()?
}

fn rendering(area: &Area) -> u64 {
    const SETTINGS: [&str; 4] = ["filter.", "core.autocrlf", "core.eol", "core.symlinks"];
    let (repo, mut hasher) = (&area.repo, DefaultHasher::new());
    let matters = |(key, _): &(&str, &str)| SETTINGS.iter().any(|start| key.starts_with(start));
    repo.config().all().filter(matters).for_each(|setting| setting.hash(&mut hasher));
    std::fs::read(repo.site().common_dir.join("info/attributes")).ok().hash(&mut hasher);
    area.sparse.hash(&mut hasher);
    hasher.finish()
}
