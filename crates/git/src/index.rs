//! Changes a working tree's real index, under a lock that a later run can recognise as ours.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::error::Doing;
use crate::objects::Edits;
use crate::site::Site;
use crate::{Change, Entry, Error, Kind, Oid, Result, disk, path};

/// Editors and prompts take the lock for a moment all the time.
const LOCK_PATIENCE: Duration = Duration::from_millis(if cfg!(test) { 200 } else { 3000 });
/// How many entries get their file's times recorded at once. The rest do on the next `git status`.
const REFRESHED: usize = 100;

/// The index of a working tree.
pub(crate) struct Index<'a> {
    pub(crate) site: &'a Site,
    /// A folder in the same git folder that only one thread uses.
    pub(crate) scratch: &'a Path,
}

struct Lock(PathBuf);

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

impl Index<'_> {
    fn lock_file(&self) -> PathBuf {
        self.site.git_dir.join("index.lock")
    }

    fn token(&self) -> Vec<u8> {
        format!("loopdex {}\n", disk::short_name(self.scratch)).into_bytes()
    }

    /// Removes the lock if it holds this workspace's token. Call only when no run is alive.
    pub(crate) fn remove_dead_lock(&self) -> Result<()> {
        let is_ours = fs::read(self.lock_file()).is_ok_and(|bytes| bytes == self.token());
        if is_ours { disk::remove(&self.lock_file()) } else { Ok(()) }
    }

    /// A hard link makes the lock and its content appear in one step.
    fn lock(&self) -> Result<Lock> {
        let (file, token) = (self.lock_file(), self.scratch.join("token"));
        if disk::lstat(&token).is_none() {
            disk::write(&token, &self.token(), 0o644)?;
        }
        let take = || match fs::hard_link(&token, &file) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                fs::File::create_new(&file).and_then(|_| fs::write(&file, self.token()))
            }
            result => result,
        };
        self.wait_until(|| match take() {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            result => result.doing("create", &file).map(|()| true),
        })?;
        Ok(Lock(file))
    }

    pub(crate) fn check_unlocked(&self) -> Result<()> {
        self.wait_until(|| Ok(disk::lstat(&self.lock_file()).is_none()))
    }

    /// Gives whoever holds the lock a moment to let go.
    fn wait_until(&self, is_done: impl Fn() -> Result<bool>) -> Result<()> {
        let started = Instant::now();
        while !is_done()? {
            if started.elapsed() > LOCK_PATIENCE {
                return Err(Error::Locked(self.lock_file()));
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }

    /// Frees the path of an index file that is not the real one.
    pub(crate) fn clear(file: &Path) -> Result<()> {
        disk::remove(file)?;
        disk::remove(&file.with_added_extension("lock"))?;
        disk::make_parent(file)
    }

    /// Copies an index file. A repository with no index yet gives no copy.
    pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
        Self::clear(to)?;
        from.canonicalize().map_or(Ok(()), |from| disk::copy(&from, to))
    }

    /// Makes the index equal to the index file `source`, with these edits.
    pub(crate) fn replace(&self, source: &Path, edits: &Edits) -> Result<()> {
        let (index, next) = (self.site.index(), self.scratch.join("next-index"));
        let _lock = self.lock()?;
        disk::mutate("index", || {
            Self::copy(source, &next)?;
            self.edit(&next, edits)?;
            if next.exists() { disk::shift(&next, &index) } else { disk::remove(&index) }
        })
    }

    pub(crate) fn update(&self, edits: &Edits) -> Result<()> {
        if edits.is_empty() { Ok(()) } else { self.replace(&self.site.index(), edits) }
    }

    /// Applies edits to an index file that is not the real one.
    pub(crate) fn edit(&self, file: &Path, edits: &Edits) -> Result<()> {
        if edits.is_empty() {
            return Ok(());
        }
        let update = || self.site.git().index(file).args(["update-index", "--add", "--replace"]);
        let (mut git, mut lines, mut absent, mut refreshed) = (update(), Vec::new(), Vec::new(), 0);
        for (path, entry) in edits {
            let Some(entry @ Entry { kind, oid }) = entry else {
                lines.push(format!("0 {}\t{path}", Oid::default()));
                continue;
            };
            let (mode, file) = (kind.mode(), self.site.file(path));
            let is_there = self.site.reaches(path) && disk::lstat(&file).is_some();
            if is_there && refreshed < REFRESHED && disk::raw_entry(&file).as_ref() == Some(entry) {
                refreshed += 1;
                git = git.arg("--cacheinfo").name(&format!("{mode:o},{oid},{path}"));
                git = git.name(&format!("./{path}"));
            } else {
                lines.push(format!("{mode:o} {oid}\t{path}"));
                absent.extend((!is_there).then_some(path));
            }
        }
        git.args(["-z", "--index-info"]).stdin(path::to_list(lines)).run()?;
        if !absent.is_empty() && self.is_sparse()? {
            update()
                .args(["--skip-worktree", "-z", "--stdin"])
                .stdin(path::to_list(absent))
                .run()?;
        }
        Ok(())
    }

    pub(crate) fn is_sparse(&self) -> Result<bool> {
        let git = self.site.git().args(["config", "--type=bool", "core.sparseCheckout"]);
        Ok(self.site.git_dir.join("info/sparse-checkout").exists()
            && git.answer()?.is_some_and(|value| value.starts_with(b"true")))
    }

    /// How an index file differs from a tree.
    pub(crate) fn staged(&self, file: &Path, tree: &Oid) -> Result<Vec<Change>> {
        let git = self.site.git().index(file).args(["diff-index", "--cached", "-z", "--raw"]);
        let listed = git.args(["--no-renames", "--no-abbrev", tree.as_str(), "--"]).bytes()?;
        let side = |mode: &str, id: &str| {
            let kind = Kind::from_mode(u32::from_str_radix(mode, 8).ok()?)?;
            Some(Entry { kind, oid: Oid::parse(id)? })
        };
        let mut records = path::from_list(&listed);
        let mut changes = Vec::new();
        while let (Some(record), Some(path)) = (records.next(), records.next()) {
            let fields: Vec<_> = record.trim_start_matches(':').split(' ').collect();
            if let [old_mode, new_mode, old_id, new_id, _] = fields[..] {
                changes.push(Change {
                    path,
                    old: side(old_mode, old_id),
                    new: side(new_mode, new_id),
                });
            }
        }
        Ok(changes)
    }
}
