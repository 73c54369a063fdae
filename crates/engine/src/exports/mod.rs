//! Carries work between machines: `run --export` writes a folder, and `land` reads it.
//!
//! The folder has `export.json`, the run's `events.jsonl`, and for each attempt `evidence/loop-N/`
//! and, for a pass, `loop-N.bundle`. All of it is untrusted when it comes back.

mod read;
mod write;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

pub(crate) use self::read::{Deliveries, Foreign};
pub(crate) use self::write::{export, prepare_export};
use crate::context::Context;

const MANIFEST: &str = "export.json";
const VERSION: u64 = 1;
const EVENTS: &str = "events.jsonl";

fn bundle_in(folder: &Path, attempt: u64) -> PathBuf {
    folder.join(format!("loop-{attempt}.bundle"))
}

/// An export inside the checkout must not make it dirty. It may share its folder with other files.
fn hide_from_git(context: &Context, folder: &Path) {
    if folder.canonicalize().is_ok_and(|path| path.starts_with(context.repo.root())) {
        let names =
            format!("/.gitignore\n/{MANIFEST}\n/{EVENTS}\n/evidence/loop-*\n/loop-*.bundle\n");
        let _ = File::create_new(folder.join(".gitignore"))
            .and_then(|mut file| file.write_all(names.as_bytes()));
    }
}
