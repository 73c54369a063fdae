//! The copy of the checkout's ignored files that a run takes at its start. Each workspace is filled
//! from it and put back to it, so the user may go on writing the originals.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use loopdex_toolchain::is_litter_among_packages;

use super::area::{LeftOut, Provision, Reason};
use super::inventory::Item;
use super::survey::{Survey, Unit};
use crate::error::Doing;
use crate::site::Site;
use crate::{Change, Repo, Result, disk, path};

/// What is copied in all, at the most. Where copies share their blocks, bytes do not count.
pub(super) const MOST_FILES: usize = if cfg!(test) { 200 } else { 50_000 };
pub(super) const MOST_BYTES: u64 = if cfg!(test) { 1 << 20 } else { 512 << 20 };
/// How long a file that keeps changing is copied again.
const PATIENCE: Duration = Duration::from_secs(2);
/// Stands for a link into the checkout.
pub(super) const LINKED: Item = Item::SEALED;

/// Each path of the copy, with the stamp that its original had.
pub(super) type Copied = BTreeMap<String, Item>;

#[derive(Default)]
pub(super) struct Ignored {
    pub(super) copied: Copied,
    pub(super) packages: BTreeSet<String>,
    pub(super) packages_stamp: u64,
    pub(super) virtualenvs: BTreeSet<String>,
    /// The caches that can be cloned at no cost.
    pub(super) caches: BTreeSet<String>,
    pub(super) left_out: Vec<LeftOut>,
    pub(super) submodule_objects: Vec<PathBuf>,
}

pub(super) fn folder(state: &Path) -> PathBuf {
    state.join("ignored")
}

/// Brings the copy in `state` up to date.
pub(super) fn refresh(
    repo: &Repo,
    state: &Path,
    tracked: &[Change],
    provision: &Provision,
) -> Result<Ignored> {
    let (checkout, copy) = (repo.site(), repo.site().with_root(&folder(state)));
    disk::make_private_folder(&copy.root)?;
    let Survey {
        mut units,
        asked_for,
        packages,
        virtualenvs,
        mut caches,
        mut left_out,
        submodule_objects,
    } = Survey::of(repo, tracked, &provision.copy)?;
    let is_free = can_clone(&checkout.git_dir.join("HEAD"), &state.join("clone"));
    caches.retain(|_| is_free);

    let mut wanted = asked_for;
    let (mut files, mut bytes) = (0, 0);
    units.sort_by_key(|unit| unit.bytes + 4096 * unit.items.len() as u64);
    for Unit { top, items, bytes: size } in units {
        if files + items.len() <= MOST_FILES && (is_free || bytes + size <= MOST_BYTES) {
            (files, bytes) = (files + items.len(), bytes + size);
            wanted.extend(items);
        } else if provision.may_link && !wanted.keys().any(|path| path::is_within(path, &top)) {
            wanted.insert(top.clone(), LINKED);
            left_out.insert((Reason::ReadOnly, top));
        } else {
            left_out.insert((Reason::TooLarge, top));
        }
    }
    let linked: BTreeSet<_> =
        wanted.iter().filter(|(_, item)| **item == LINKED).map(|(path, _)| path.clone()).collect();
    wanted.retain(|path, _| !path::parents(path).any(|folder| linked.contains(folder)));

    let list = state.join("ignored.json");
    let before: Copied = disk::load(&list).unwrap_or_default().unwrap_or_default();
    for path in before.keys().filter(|path| !wanted.contains_key(*path) && copy.reaches(path)) {
        if wanted.range(path::below(path)).next().is_none() {
            disk::remove(&copy.file(path))?;
        }
    }
    let is_current = |path: &String| {
        before.get(path) == wanted.get(path) && disk::lstat(&copy.file(path)).is_some()
    };
    let due = wanted.keys().filter(|path| !is_current(path)).cloned().collect();
    left_out.extend(copy_steadily(checkout, &copy, due, &mut wanted)?);
    if wanted != before {
        disk::save(&list, &wanted)?;
    }
    let names_checkout = |path: &&String| {
        let file = copy.file(path);
        let is_small =
            disk::lstat(&file).is_some_and(|found| found.is_file() && found.len() < 1 << 16);
        repo.is_secret(path)
            && is_small
            && fs::read_to_string(file)
                .is_ok_and(|text| text.contains(&format!("{}/", checkout.root.display())))
    };
    left_out.extend(
        wanted.keys().filter(names_checkout).map(|path| (Reason::NamesCheckout, path.clone())),
    );

    let stamp = |path: &String| {
        let folder = checkout.file(path);
        disk::stamp_below(&folder.canonicalize().unwrap_or(folder), is_litter_among_packages)
    };
    let shown = |(reason, path): (Reason, String)| LeftOut {
        reason,
        path: path::in_project(repo.prefix(), &path),
    };
    Ok(Ignored {
        packages_stamp: packages.iter().map(stamp).fold(0, u64::wrapping_add),
        left_out: left_out.into_iter().map(shown).collect(),
        copied: wanted,
        packages,
        virtualenvs,
        caches,
        submodule_objects,
    })
}

fn can_clone(file: &Path, twin: &Path) -> bool {
    let is_cloned = disk::remove(twin).is_ok() && reflink_copy::reflink(file, twin).is_ok();
    disk::remove(twin).is_ok() && is_cloned
}

/// Whether a file is only appended to, so that a copy taken during a write is still usable.
fn only_grows(path: &str) -> bool {
    path.ends_with("-wal") || path.ends_with(".log")
}

/// Copies these files again and again, until none has changed meanwhile. A database comes before
/// its write-ahead log, so the two match once the database has held still.
fn copy_steadily(
    checkout: &Site,
    copy: &Site,
    mut due: BTreeSet<String>,
    wanted: &mut Copied,
) -> Result<Vec<(Reason, String)>> {
    let (mut troubles, mut first_pass_ended) = (Vec::new(), None);
    let now = |path: &str| disk::lstat(&checkout.file(path)).map(|found| Item::file(&found));
    loop {
        for path in &due {
            match wanted.get(path).copied() {
                Some(Item::FOLDER) => {
                    let mut folders = path::parents(path).chain([path.as_str()]);
                    folders.try_for_each(|folder| copy.make_folder(folder))?;
                }
                Some(LINKED) => {
                    copy.make_way(path)?;
                    symlink(checkout.file(path), copy.file(path))
                        .doing("create", &copy.file(path))?;
                }
                _ => {
                    copy.make_way(path)?;
                    let (stamp, original) = (now(path), checkout.file(path));
                    let can_read = || original.is_symlink() || fs::File::open(&original).is_ok();
                    match (copy_file(checkout, path, &original, &copy.file(path)), stamp) {
                        (Ok(()), Some(stamp)) => _ = wanted.insert(path.clone(), stamp),
                        (Err(error), Some(_)) if can_read() => return Err(error),
                        _ => {
                            troubles.extend(now(path).map(|_| (Reason::Unreadable, path.clone())));
                            wanted.remove(path);
                        }
                    }
                }
            }
        }
        due.retain(|path| {
            wanted.get(path).is_some_and(|item| item.is_file() && now(path) != Some(*item))
        });
        let unsteady: Vec<_> = due.iter().filter(|path| !only_grows(path)).cloned().collect();
        if unsteady.is_empty()
            || first_pass_ended.get_or_insert_with(Instant::now).elapsed() > PATIENCE
        {
            troubles.extend(unsteady.into_iter().map(|path| (Reason::Unsteady, path)));
            return Ok(troubles);
        }
        let logs = unsteady.iter().map(|path| format!("{path}-wal"));
        due.extend(logs.filter(|log| wanted.contains_key(log)));
    }
}

/// Copies the file that the checkout has for `path`. A link into the checkout will lead into the
/// workspace, and a link out of it will lead where it does now.
pub(super) fn copy_file(checkout: &Site, path: &str, from: &Path, to: &Path) -> Result<()> {
    let Ok(target) = fs::read_link(from) else { return disk::copy(from, to) };
    let folder = path::split(path).0;
    let stays_inside = path::from_project(folder, &path::from_os(&target)).is_some();
    let target = match target.strip_prefix(&checkout.root) {
        Ok(inside) => path::to_os(&path::in_project(folder, &path::from_os(inside))).join("."),
        Err(_) if stays_inside || target.is_absolute() => target,
        // The target is resolved now, since the sandbox closes any path through the checkout.
        Err(_) => {
            let target = checkout.file(folder).join(target);
            target.canonicalize().unwrap_or(target)
        }
    };
    symlink(target.components().collect::<PathBuf>(), to).doing("create", to)
}
