//! File operations that follow no link and leave nothing half written.

use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use loopdex_process::failpoint;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::Doing;
use crate::{Entry, Error, Kind, Oid, Result};

/// The version of every file that this crate keeps in the state folder.
const FORMAT: u32 = 1;

/// Runs a mutation between two fail points.
pub(crate) fn mutate<T>(name: &str, mutation: impl FnOnce() -> Result<T>) -> Result<T> {
    failpoint(&format!("git:{name}"));
    let result = mutation()?;
    failpoint(&format!("git:{name}-done"));
    Ok(result)
}

pub(crate) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs())
}

pub(crate) fn lstat(path: &Path) -> Option<Metadata> {
    fs::symlink_metadata(path).ok()
}

pub(crate) fn is_folder(path: &Path) -> bool {
    lstat(path).is_some_and(|metadata| metadata.is_dir())
}

/// A number that changes whenever the file does, within one process.
fn stamp_of(metadata: &Metadata) -> u64 {
    let mut hasher = DefaultHasher::new();
    let times = [metadata.mtime(), metadata.mtime_nsec(), metadata.ctime(), metadata.ctime_nsec()];
    (times, metadata.ino(), metadata.size(), metadata.mode()).hash(&mut hasher);
    hasher.finish()
}

/// No stamp for a file that changed just now: it can change again within one tick of its clock.
pub(crate) fn settled_stamp(metadata: &Metadata, now: SystemTime) -> Option<u64> {
    let nanos = u32::try_from(metadata.ctime_nsec()).ok()?;
    let tick = Duration::from_millis(if nanos == 0 { 2500 } else { 25 });
    let changed = Duration::new(u64::try_from(metadata.ctime()).unwrap_or(0), nanos);
    (changed + tick < now.duration_since(UNIX_EPOCH).ok()?).then(|| stamp_of(metadata))
}

pub(crate) fn stamp(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().as_ref().map(stamp_of)
}

/// The stamp of a link itself, and not of the file behind it.
pub(crate) fn own_stamp(path: &Path) -> Option<u64> {
    lstat(path).as_ref().map(stamp_of)
}

/// The entry that a file's bytes would make if no filter touched them. Stores nothing.
pub(crate) fn raw_entry(path: &Path) -> Option<Entry> {
    use git2::ObjectType::Blob;
    let kind = Kind::from_mode(lstat(path)?.mode())?;
    let id = if kind == Kind::Symlink {
        git2::Oid::hash_object(Blob, fs::read_link(path).ok()?.as_os_str().as_encoded_bytes())
    } else {
        git2::Oid::hash_file(Blob, path)
    };
    Some(Entry { kind, oid: Oid::from_raw(id.ok()?) })
}

/// A short name for a path, the same in every run.
pub(crate) fn short_name(path: &Path) -> String {
    git2::Oid::hash_object(git2::ObjectType::Blob, path.as_os_str().as_encoded_bytes())
        .map_or_else(|_| String::new(), |id| id.to_string().chars().take(12).collect())
}

/// The entries of a folder, in order; none if it cannot be read.
pub(crate) fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Everything but folders at or below `top`, or `None` past `limit` entries.
pub(crate) fn files_below(top: &Path, limit: usize) -> Option<Vec<PathBuf>> {
    if !is_folder(top) {
        return Some(Vec::from_iter(lstat(top).map(|_| top.to_owned())));
    }
    let (mut files, mut todo, mut seen) = (Vec::new(), vec![top.to_owned()], 0);
    while let Some(folder) = todo.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            seen += 1;
            if seen > limit {
                return None;
            }
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if is_folder { &mut todo } else { &mut files }.push(entry.path());
        }
    }
    Some(files)
}

/// Gives the owner these permission bits back, which an agent may have taken away.
pub(crate) fn grant(path: &Path, bits: u32) {
    if let Some(metadata) = lstat(path)
        && !metadata.is_symlink()
        && metadata.mode() & bits != bits
    {
        let _ = set_mode(path, metadata.mode() | bits);
    }
}

pub(crate) fn set_mode(path: &Path, mode: u32) -> Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).doing("set the mode of", path)
}

pub(crate) fn make_private_folder(path: &Path) -> Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path).doing("create", path)
}

pub(crate) fn make_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), make_private_folder)
}

/// Removes a file, a link or a whole folder, if it is there.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match if is_folder(path) { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(())
        }
        result => result.doing("remove", path),
    }
}

/// Copies a file or a link to a path that is free, with its mode and time.
pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
    let metadata = fs::symlink_metadata(from).doing("read", from)?;
    let copied = || -> io::Result<()> {
        if metadata.is_symlink() {
            return symlink(fs::read_link(from)?, to);
        }
        fs::copy(from, to)?;
        File::open(to)?.set_modified(metadata.modified()?)
    };
    copied().doing("write", to)
}

/// Renames, or across file systems copies and then removes.
pub(crate) fn shift(from: &Path, to: &Path) -> Result<()> {
    match fs::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {}
        result => return result.doing("move", from),
    }
    if is_folder(from) {
        make_private_folder(to)?;
        for entry in fs::read_dir(from).doing("read", from)? {
            let entry = entry.doing("read", from)?;
            shift(&entry.path(), &to.join(entry.file_name()))?;
        }
        return fs::remove_dir(from).doing("remove", from);
    }
    remove(to)?;
    copy(from, to)?;
    remove(from)
}

/// Replaces a file in one step.
pub(crate) fn write(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    make_parent(path)?;
    let set_mode = |file: &fs::File| file.set_permissions(fs::Permissions::from_mode(mode));
    loopdex_process::replace_file(path, bytes, 0o600, set_mode).doing("write", path)
}

/// The first of `folder/1`, `folder/2`, … that does not hold `path` yet, joined with it.
pub(crate) fn free_slot(folder: &Path, path: &Path) -> Result<PathBuf> {
    let is_free = |slot: &PathBuf| {
        fs::symlink_metadata(slot).is_err_and(|error| error.kind() == ErrorKind::NotFound)
            && slot.ancestors().all(|above| !above.starts_with(folder) || !above.is_symlink())
    };
    let slot = (1..100_000).map(|number| folder.join(number.to_string()).join(path)).find(is_free);
    let slot = slot.ok_or_else(|| io::Error::other("no free name")).doing("save in", folder)?;
    make_parent(&slot)?;
    Ok(slot)
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    state: T,
}

pub(crate) fn save<T: Serialize>(path: &Path, state: &T) -> Result<()> {
    let bytes = serde_json::to_vec(&Versioned { version: FORMAT, state });
    write(path, &bytes.map_err(io::Error::other).doing("write", path)?, 0o600)
}

pub(crate) fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        result => result.doing("read", path)?,
    };
    match serde_json::from_slice(&bytes) {
        Ok(Versioned { version: FORMAT, state }) => Ok(Some(state)),
        _ => Err(Error::refused(
            format!("{} is damaged, or from another version of loopdex", path.display()),
            "run the version that wrote it, or remove the file and check `git status` yourself",
        )),
    }
}
