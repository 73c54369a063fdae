//! Turns files into blobs and back through git's filters.
//!
//! Each call uses a throwaway index that holds only the paths in question. That makes its cost
//! independent of the repository's size, and no flag in the real index can hide a file.

use std::path::{Path, PathBuf};

use super::Files;
use crate::index::Index;
use crate::objects::Edits;
use crate::run::Git;
use crate::{Entry, Error, Kind, Oid, Result, disk, path};

/// Up to this size, hashing a file here is cheaper than asking git about it.
const SMALL: u64 = 1 << 20;

impl Files<'_> {
    fn small_index<'e>(
        &self,
        entries: impl Iterator<Item = (&'e String, &'e Entry)>,
    ) -> Result<(Git, PathBuf)> {
        let file = self.scratch.join("small-index");
        Index::clear(&file)?;
        let mut index = git2::Index::open(&file).map_err(Error::library)?;
        let never = git2::IndexTime::new(0, 0);
        for (path, entry) in entries {
            let entry = git2::IndexEntry {
                ctime: never,
                mtime: never,
                dev: 0,
                ino: 0,
                mode: entry.kind.mode(),
                uid: 0,
                gid: 0,
                file_size: 0,
                id: entry.oid.raw(),
                flags: 0,
                flags_extended: 0,
                path: path::decode(path),
            };
            index.add(&entry).map_err(Error::library)?;
        }
        index.write().map_err(Error::library)?;
        let git = (self.site.git().index(&file))
            .set(["core.splitIndex=false", "core.sparseCheckout=false", "index.sparse=false"])
            .set(["core.untrackedCache=false", "core.ignoreStat=false", "index.skipHash=false"])
            .set(["core.safecrlf=false"]);
        Ok((git, file))
    }

    /// Whether a small file's bytes are exactly this entry's.
    pub(super) fn plainly_is(&self, path: &str, entry: Option<&Entry>) -> bool {
        let file = self.site.file(path);
        entry.is_some()
            && disk::lstat(&file).is_some_and(|metadata| metadata.len() <= SMALL)
            && disk::raw_entry(&file).as_ref() == entry
    }

    /// What `git add` would make of these files, given what each was before. With `store` off,
    /// no object is written. A file that is gone, or that git will not take, gives `None`.
    pub(super) fn hash(&self, before: &Edits, store: bool) -> Result<Edits> {
        if before.is_empty() {
            return Ok(Edits::new());
        }
        before.keys().for_each(|path| disk::grant(&self.site.file(path), 0o400));
        let known = before.iter().filter_map(|(path, entry)| Some((path, entry.as_ref()?)));
        let (git, file) =
            self.small_index(known.filter(|(_, entry)| entry.kind != Kind::Gitlink))?;
        git.args(["update-index", "--add", "--remove", "--replace"])
            .args((!store).then_some("--info-only"))
            .args(["-z", "--stdin"])
            .stdin(path::to_list(before.keys()))
            .run()?;
        let mut after: Edits = before.keys().map(|path| (path.clone(), None)).collect();
        for found in git2::Index::open(&file).map_err(Error::library)?.iter() {
            let oid = Oid::from_raw(found.id);
            after.insert(
                path::encode(&found.path),
                Kind::from_mode(found.mode).map(|kind| Entry { kind, oid }),
            );
        }
        Ok(after)
    }

    /// Writes what `git checkout` would make of these entries into another folder.
    pub(super) fn render<'e>(
        &self,
        entries: impl Iterator<Item = (&'e String, &'e Entry)>,
        folder: &Path,
    ) -> Result<()> {
        disk::remove(folder)?;
        let (git, _) = self.small_index(entries)?;
        let prefix = format!("--prefix={}/", path::from_os(folder));
        git.args(["checkout-index", "--all", "--force"]).name(&prefix).run()
    }
}
