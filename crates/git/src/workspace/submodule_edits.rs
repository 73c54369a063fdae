//! Copies of the user's uncommitted files in submodules, which no tree of the project holds.

use std::collections::BTreeMap;
use std::path::Path;

use super::copies::Copies;
use super::place::Place;
use crate::{Entry, Result, disk, files, path};

/// Uncommitted paths, and the bytes that are there.
pub(super) type Uncommitted = BTreeMap<String, Option<Entry>>;

pub(super) fn copies(place: &Place) -> Copies {
    Copies(place.folder.join("submodule-edits"))
}

/// Copies the files of the submodule in `folder`. One that changes meanwhile is taken as copied.
pub(super) fn save(place: &Place, folder: &Path, edits: &mut Uncommitted) -> Result<()> {
    let copies = copies(place);
    for (name, entry) in edits {
        if entry.as_ref().is_some_and(|entry| !copies.has(entry)) {
            let (file, partial) = (folder.join(path::to_os(name)), copies.partial()?);
            disk::copy(&file, &partial)
                .or_else(|error| disk::lstat(&file).map_or(Ok(()), |_| Err(error)))?;
            *entry = disk::raw_entry(&partial);
            entry.iter().try_for_each(|entry| disk::shift(&partial, &copies.of(entry)))?;
        }
    }
    Ok(())
}

/// Writes a copy to a path of the project, unless something is there.
pub(super) fn put_back(place: &Place, path: &str, entry: &Entry) -> Result<()> {
    let copies = copies(place);
    let next = copies.partial()?;
    disk::copy(&copies.of(entry), &next)?;
    disk::mutate("submodule-edit", || files::create(&place.site.file(path), &next)).map(drop)
}
