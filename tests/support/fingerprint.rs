//! Telling whether anything in the checkout was written, replaced or removed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use super::Scene;

/// A hash for each path in the checkout.
pub(crate) struct Fingerprint(BTreeMap<PathBuf, u64>);

impl Scene {
    /// Every byte, mode and inode of the checkout, apart from `.git` and `.loop-agent`. The inode
    /// counts because a program that has a file open does not follow it to a faithful copy.
    pub(crate) fn fingerprint(&self) -> Fingerprint {
        let mut hashes = BTreeMap::new();
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(self.path(&folder)).unwrap().map(Result::unwrap) {
                let path = folder.join(entry.file_name());
                if matches!(path.to_str(), Some(".git" | ".loop-agent")) {
                    continue;
                }
                let metadata = entry.metadata().unwrap();
                let mut hasher = DefaultHasher::new();
                (metadata.mode(), metadata.ino()).hash(&mut hasher);
                if metadata.is_dir() {
                    folders.push(path.clone());
                } else if metadata.is_symlink() {
                    fs::read_link(entry.path()).unwrap().hash(&mut hasher);
                } else if metadata.is_file() {
                    fs::read(entry.path()).unwrap().hash(&mut hasher);
                }
                hashes.insert(path, hasher.finish());
            }
        }
        Fingerprint(hashes)
    }

    /// Asserts that nothing differs from the fingerprint but these paths and what is below them.
    #[track_caller]
    pub(crate) fn assert_untouched(&self, before: &Fingerprint, except: &[&str]) {
        let (before, after) = (&before.0, &self.fingerprint().0);
        let touched: BTreeSet<String> = (before.keys().chain(after.keys()))
            .filter(|path| !except.iter().any(|named| path.starts_with(named)))
            .filter_map(|path| match (before.get(path), after.get(path)) {
                (None, _) => Some(format!("{} is new", path.display())),
                (_, None) => Some(format!("{} is gone", path.display())),
                (old, new) => (old != new).then(|| format!("{} has changed", path.display())),
            })
            .collect();
        let first: Vec<_> = touched.iter().take(10).collect();
        assert!(touched.is_empty(), "{} paths were touched: {first:#?}", touched.len());
    }
}
