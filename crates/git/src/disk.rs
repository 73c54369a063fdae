//! File operations that follow no link and leave nothing half written.

use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use loopdex_process::failpoint;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::error::Doing;
use crate::{Entry, Error, Kind, Oid, Result};

/// The version of every file that this crate keeps in the state folder.
const FORMAT: u32 = 1;
/// FAT counts time in two seconds.
const LONGEST_TICK: std::time::Duration = std::time::Duration::from_millis(2100);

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

/// A number that changes whenever the file does.
pub(crate) fn stamp(metadata: &Metadata) -> u64 {
    let mut hasher = DefaultHasher::new();
    // pnpm and uv link one file into many projects, and each new link changes its `ctime`.
    let changed = (metadata.nlink() == 1).then(|| (metadata.ctime(), metadata.ctime_nsec()));
    (changed, metadata.mtime(), metadata.mtime_nsec()).hash(&mut hasher);
    (metadata.ino(), metadata.size(), metadata.mode()).hash(&mut hasher);
    hasher.finish()
}

/// A number that changes whenever a file at or below `top` does, but for those that are `skipped`.
pub(crate) fn stamp_below(top: &Path, skipped: fn(&Path) -> bool) -> u64 {
    let mut hasher = DefaultHasher::new();
    let entries = walk(top).filter_entry(|entry| !skipped(entry.path())).flatten();
    for entry in entries {
        let file = entry.metadata().ok().filter(|found| !found.is_dir());
        (entry.path(), file.as_ref().map(stamp)).hash(&mut hasher);
    }
    hasher.finish()
}

/// Waits until a file that is written from now on gets a later time than any written so far.
/// File systems count time in ticks, within which a change could leave a stamp as it was.
pub(crate) fn await_tick(probe: &Path) -> Result<()> {
    let touched = || -> io::Result<SystemTime> {
        let mut file = File::options().create(true).write(true).truncate(false).open(probe)?;
        io::Write::write_all(&mut file, b".")?;
        file.metadata()?.modified()
    };
    let wait = || -> io::Result<()> {
        let (first, started) = (touched()?, std::time::Instant::now());
        while touched()? == first && started.elapsed() < LONGEST_TICK {
            std::thread::sleep(std::time::Duration::from_micros(500));
        }
        Ok(())
    };
    wait().doing("write", probe)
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

/// `top` and all below it, in order. No link is followed.
pub(crate) fn walk(top: &Path) -> walkdir::IntoIter {
    WalkDir::new(top).follow_root_links(false).sort_by_file_name().into_iter()
}

/// Everything but folders at or below `top`.
pub(crate) fn files_below(top: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    walk(top).flatten().filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path())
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
    let remove = || if is_folder(path) { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    match remove() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(())
        }
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            open_up(path);
            remove().doing("remove", path)
        }
        result => result.doing("remove", path),
    }
}

/// Go's module cache, for one, is made of folders that nobody may write.
fn open_up(folder: &Path) {
    if is_folder(folder) {
        grant(folder, 0o700);
        children(folder).iter().for_each(|child| open_up(child));
    }
}

/// Copies a file or a link to a path that is free, with its mode and time. The copy shares its
/// blocks with the original where the file system can do that.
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

/// Copies whatever is at `from`, and makes the folders above `to`.
pub(crate) fn copy_all(from: &Path, to: &Path) -> Result<()> {
    for file in files_below(from) {
        let inside = file.strip_prefix(from).ok().filter(|inside| *inside != "");
        let twin = inside.map_or_else(|| to.to_owned(), |inside| to.join(inside));
        make_parent(&twin)?;
        copy(&file, &twin)?;
    }
    Ok(())
}

/// Sets a file's time to now.
pub(crate) fn touch(file: &Path) -> Result<()> {
    use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};
    let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
    let times = Timestamps { last_access: now, last_modification: now };
    utimensat(CWD, file, &times, AtFlags::SYMLINK_NOFOLLOW).map_err(Into::into).doing("write", file)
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
            "run the version that wrote it, or remove the file",
        )),
    }
}
