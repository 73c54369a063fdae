//! Shows agents the ignored files that hold secrets, such as `.env`, without those secrets.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use loopdex_secrets::{MASK, Secrets, may_hold_secrets, secret_path_rule, secrets_in, values_in};

use super::{Area, Workspace, ignored};
use crate::{Oid, Result, disk, path};

/// A larger file is assumed to hold no secrets, and is not read.
const LARGEST: u64 = 256 << 10;

/// The masked text of each file that has a secret in it.
#[derive(Debug, Default)]
pub struct Masks(BTreeMap<String, String>);

/// A link is followed, since a `.env` is often shared between checkouts.
fn read_small(file: &Path) -> Option<Vec<u8>> {
    file.metadata().ok().filter(|found| found.is_file() && found.len() <= LARGEST)?;
    std::fs::read(file).ok()
}

/// Whether a file is one that was masked. Restoring it would overwrite the user's secrets.
pub(super) fn is_masked(file: &Path) -> bool {
    read_small(file).is_some_and(|bytes| String::from_utf8_lossy(&bytes).contains(MASK))
}

impl Area {
    /// The names and values of the secrets in the checkout's ignored files. What `tree` has too,
    /// as in a `.env.example`, is no secret.
    pub fn secret_values(&self, tree: &Oid) -> Result<Vec<(String, String)>> {
        let copies = ignored::folder(&self.state());
        let values = |path: &String| {
            let bytes = read_small(&copies.join(path::to_os(path)))?;
            Some(values_in(&String::from_utf8_lossy(&bytes)))
        };
        let files = self.ignored.copied.keys().filter(|path| may_hold_secrets(path));
        let mut found: Vec<_> = files.filter_map(values).flatten().collect();
        let parts: Vec<_> =
            found.iter().flat_map(|(name, value)| secrets_in(name, value)).collect();
        if parts.is_empty() {
            return Ok(found);
        }
        let git = self.repo.site().git().args([
            "grep",
            "--no-color",
            "--no-line-number",
            "--no-column",
            "-F",
            "-I",
            "-h",
            "-o",
            "-f",
            "-",
        ]);
        let public = git
            .args([tree.as_str(), "--"])
            .stdin(parts.join("\n").into())
            .answer()?
            .unwrap_or_default();
        let public = String::from_utf8_lossy(&public);
        let public: HashSet<_> = public.lines().collect();
        found.retain(|(name, value)| {
            secrets_in(name, value).iter().any(|part| !public.contains(part))
        });
        Ok(found)
    }
}

impl Workspace {
    /// Masks the secrets in the ignored files, for [`admit_agent`](Self::admit_agent).
    pub fn masks(&self, secrets: &Secrets) -> Masks {
        let untracked = self.record.copied.keys().chain(&self.record.made);
        let mask = |path: &String| {
            let is_tracked = self.repo().objects().entry(self.tree(), path).ok()?.is_some();
            let bytes = read_small(&self.site.file(path))
                .filter(|_| !is_tracked && self.site.reaches(path))?;
            let text = String::from_utf8_lossy(&bytes);
            let is_binary_store = bytes.contains(&0) && secret_path_rule(path).is_some();
            let masked = if is_binary_store { MASK.into() } else { secrets.mask(&text) };
            (masked != text).then(|| (path.clone(), masked))
        };
        Masks(untracked.filter(|path| may_hold_secrets(path)).filter_map(mask).collect())
    }

    /// The paths of the masked files, relative to the project.
    pub fn masked_by(&self, masks: &Masks) -> Vec<String> {
        self.repo().show(masks.0.keys())
    }

    /// Overwrites the files with their masked text. The next check-out restores them.
    pub(super) fn put_on(&mut self, masks: &Masks) -> Result<()> {
        if masks.0.is_empty() {
            return Ok(());
        }
        for (path, text) in &masks.0 {
            let file = self.site.file(path);
            disk::write(&file, text.as_bytes(), 0o600)?;
            self.record.masked.extend(disk::raw_entry(&file).map(|entry| (path.clone(), entry)));
        }
        self.accept(|path| masks.0.contains_key(path))
    }
}
