//! Three-way merges of trees, path by path. A rename is a deletion and an addition.

use git2::{MergeFileInput, MergeFileOptions};

use super::{Edits, Objects, edits_of};
use crate::{Entry, Error, Oid, Result, path};

/// Larger files conflict as a whole.
const LARGEST_MERGED: usize = 16 << 20;

pub(crate) struct Merged {
    pub(crate) tree: Oid,
    pub(crate) conflicts: Vec<String>,
}

impl Objects {
    /// Merges two trees, leaving markers on a conflict. A file that cannot hold markers is taken
    /// from `theirs`, or from `ours` if `theirs` lacks it.
    pub(crate) fn merge(&self, base: &Oid, ours: &Oid, theirs: &Oid) -> Result<Merged> {
        if base == ours || base == theirs {
            let tree = if base == ours { theirs } else { ours };
            return Ok(Merged { tree: tree.clone(), conflicts: Vec::new() });
        }
        let our_edits = edits_of(&self.changes(base, ours)?);
        let (mut edits, mut conflicts) = (Edits::new(), Vec::new());
        for change in self.changes(base, theirs)? {
            let (entry, is_clean) = match our_edits.get(&change.path) {
                Some(our) => self.merge_entries([&change.old, our, &change.new])?,
                None => (change.new, true),
            };
            let clashes = entry.is_some() && is_file_and_folder(&our_edits, &change.path);
            conflicts.extend((clashes || !is_clean).then(|| change.path.clone()));
            edits.insert(change.path, entry);
        }
        Ok(Merged { tree: self.edit(ours, &edits)?, conflicts })
    }

    /// The merge of base, ours and theirs, and whether it is free of conflict.
    fn merge_entries(
        &self,
        [base, ours, theirs]: [&Option<Entry>; 3],
    ) -> Result<(Option<Entry>, bool)> {
        if ours == theirs || base == ours {
            return Ok((theirs.clone(), true));
        }
        let (Some(our), Some(their)) = (ours, theirs) else {
            return Ok((theirs.clone().or(ours.clone()), false));
        };
        if ![our, their].into_iter().chain(base).all(|entry| entry.kind.is_regular()) {
            return Ok((theirs.clone(), false));
        }
        let is_their_kind = base.as_ref().is_none_or(|base| base.kind != their.kind);
        let kind = if is_their_kind { their.kind } else { our.kind };
        let base = base.as_ref().map(|entry| &entry.oid);
        let (oid, is_clean) = if base == Some(&their.oid) {
            (our.oid.clone(), true)
        } else if base == Some(&our.oid) || our.oid == their.oid {
            (their.oid.clone(), true)
        } else {
            self.merge_blobs(base, &our.oid, &their.oid)?
        };
        Ok((Some(Entry { kind, oid }), is_clean))
    }

    fn merge_blobs(&self, base: Option<&Oid>, ours: &Oid, theirs: &Oid) -> Result<(Oid, bool)> {
        let text = |id: Option<&Oid>| -> Result<Option<Vec<u8>>> {
            let Some(id) = id else { return Ok(Some(Vec::new())) };
            Ok(self.blob_up_to(id, LARGEST_MERGED)?.filter(|bytes| !bytes.contains(&0)))
        };
        let (Some(base), Some(our), Some(their)) =
            (text(base)?, text(Some(ours))?, text(Some(theirs))?)
        else {
            return Ok((theirs.clone(), false));
        };
        let [base, our, their] = [&base, &our, &their].map(|bytes| {
            let mut input = MergeFileInput::new();
            input.content(bytes);
            input
        });
        let mut options = MergeFileOptions::new();
        options.our_label("branch").their_label("task");
        let merged =
            git2::merge_file(&base, &our, &their, Some(&mut options)).map_err(Error::library)?;
        Ok((self.write_blob(merged.content())?, merged.is_automergeable()))
    }
}

/// Whether these edits put a file above `path`, or files below it.
fn is_file_and_folder(edits: &Edits, path: &str) -> bool {
    path::parents(path).any(|folder| edits.get(folder).is_some_and(Option::is_some))
        || edits.range(path::below(path)).any(|(_, entry)| entry.is_some())
}
