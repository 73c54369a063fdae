//! The object database, opened alone: no index, ref, attribute or replacement has a say here.

mod diff;
mod merge;
mod tree;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Mutex;

use git2::ObjectType;

use crate::site::Site;
use crate::{Error, Oid, Result, disk, path};
pub(crate) use tree::{Edits, edits_of, old_sides};

/// The end of every address that loopdex makes up.
pub(crate) const DOMAIN: &str = "@loopdex.invalid";
/// The committer of checkpoints, and of other commits that never reach a branch.
pub(crate) const OWN_ADDRESS: &str = "loopdex@loopdex.invalid";

pub(crate) struct Objects {
    database: git2::Odb<'static>,
    site: Site,
    trees: Mutex<tree::Cache>,
}

/// The parts of a commit that loopdex reads.
#[derive(Debug, Default)]
pub(crate) struct CommitData {
    pub(crate) tree: Oid,
    pub(crate) parents: Vec<Oid>,
    pub(crate) time: u64,
    pub(crate) message: String,
}

impl Objects {
    pub(crate) fn open(site: &Site) -> Result<Objects> {
        let folder = site.common_dir.join("objects");
        let folder = folder.to_str().ok_or_else(|| {
            let cause = format!("the path {} is not UTF-8", site.common_dir.display());
            Error::refused(cause, "move the repository to a folder whose name is")
        })?;
        let database = git2::Odb::new().map_err(Error::library)?;
        database.add_disk_alternate(folder).map_err(Error::library)?;
        Ok(Objects { database, site: site.clone(), trees: Mutex::default() })
    }

    pub(crate) fn has(&self, id: &Oid) -> bool {
        self.database.exists(id.raw())
    }

    fn read(&self, id: git2::Oid, kind: ObjectType) -> Result<Vec<u8>> {
        match self.database.read(id) {
            Ok(object) if object.kind() == kind => Ok(object.data().to_vec()),
            Ok(object) => Err(Error::Object(format!("{id} is a {}, not a {kind}", object.kind()))),
            // A partial clone fetches what it lacks, which only git can do.
            Err(_) => self.site.git().args(["cat-file", kind.str(), &id.to_string()]).bytes(),
        }
    }

    pub(crate) fn blob(&self, id: &Oid) -> Result<Vec<u8>> {
        self.read(id.raw(), ObjectType::Blob)
    }

    pub(crate) fn size(&self, id: &Oid) -> Option<u64> {
        self.database.read_header(id.raw()).ok().map(|(size, _)| size as u64)
    }

    /// A blob, unless it is larger than `limit`.
    pub(crate) fn blob_up_to(&self, id: &Oid, limit: usize) -> Result<Option<Vec<u8>>> {
        let is_too_large = self.size(id).is_some_and(|size| size > limit as u64);
        (!is_too_large).then(|| self.blob(id)).transpose()
    }

    /// libgit2 writes only to a repository that it can open, which rules out reftable.
    fn write(&self, kind: ObjectType, content: &[u8]) -> Result<git2::Oid> {
        let id = git2::Oid::hash_object(kind, content).map_err(Error::library)?;
        let (objects, hex) = (self.site.common_dir.join("objects"), id.to_string());
        let (folder, name) = hex.split_at(2);
        let folder = objects.join(folder);
        if folder.join(name).exists() {
            return Ok(id);
        }
        // The mode of `objects` carries `core.sharedRepository`.
        let mode =
            fs::metadata(&objects).map_or(0o755, |folder| folder.permissions().mode() & 0o7777);
        if fs::create_dir(&folder).is_ok() {
            disk::set_mode(&folder, mode)?;
        }
        let plain = [format!("{kind} {}\0", content.len()).as_bytes(), content].concat();
        let packed = miniz_oxide::deflate::compress_to_vec_zlib(&plain, 1);
        disk::write(&folder.join(name), &packed, mode & 0o444)?;
        Ok(id)
    }

    pub(crate) fn write_blob(&self, content: &[u8]) -> Result<Oid> {
        self.write(ObjectType::Blob, content).map(Oid::from_raw)
    }

    pub(crate) fn commit(&self, id: &Oid) -> Result<CommitData> {
        let text = path::encode(&self.read(id.raw(), ObjectType::Commit)?);
        let (header, message) = text.split_once("\n\n").unwrap_or((&text, ""));
        let mut commit = CommitData { message: message.to_owned(), ..CommitData::default() };
        let mut lines = header.split('\n').peekable();
        let tree = lines.next().and_then(|line| Oid::parse(line.strip_prefix("tree ")?));
        commit.tree = tree.ok_or_else(|| Error::Object(format!("the commit {id} has no tree")))?;
        while let Some(line) = lines.next_if(|line| line.starts_with("parent ")) {
            commit.parents.extend(line.strip_prefix("parent ").and_then(Oid::parse));
        }
        let committer = lines.find_map(|line| line.strip_prefix("committer "));
        let date = committer.and_then(|line| line.rsplit_once('>')?.1.split_whitespace().next());
        commit.time = date.and_then(|seconds| seconds.parse().ok()).unwrap_or(0);
        Ok(commit)
    }

    /// A commit's tree; the empty tree before the first commit.
    pub(crate) fn tree_of(&self, commit: Option<&Oid>) -> Result<Oid> {
        match commit {
            Some(commit) => Ok(self.commit(commit)?.tree),
            None => self.write(ObjectType::Tree, b"").map(Oid::from_raw),
        }
    }

    /// An unsigned commit in loopdex's own name, which needs no identity and can ask for no passphrase.
    pub(crate) fn write_commit(&self, tree: &Oid, parents: &[&Oid], message: &str) -> Result<Oid> {
        let parents: String = parents.iter().map(|parent| format!("parent {parent}\n")).collect();
        let who = format!("loopdex <{OWN_ADDRESS}> {} +0000", disk::now());
        let text = format!("tree {tree}\n{parents}author {who}\ncommitter {who}\n\n{message}\n");
        self.write(ObjectType::Commit, text.as_bytes()).map(Oid::from_raw)
    }
}
