//! Lets a command's own home use what the user has downloaded, without a copy of it.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use loopdex_toolchain::{Downloads, places};

use super::home::{Home, is_folder};
use super::host::{Host, children};

/// Files among downloads that their tool writes to again.
const REWRITTEN: &[&str] =
    &[".lock", "list", ".xml", ".properties", ".repositories", ".lastUpdated", ".json"];

impl Home<'_> {
    /// Links to what the user has downloaded for a project like the one in `project`. What fails
    /// here is downloaded again.
    pub(super) fn link_downloads(&self, project: &Path, workspace: &Path) {
        let is_used = |downloads: &&Downloads| {
            [project, workspace].iter().any(|folder| folder.join(downloads.manifest).exists())
        };
        for downloads in places(|known| known.downloads).iter().filter(is_used) {
            let (users, own) = (
                self.places.host.expand(downloads.pattern),
                Host::plain(self.folder).expand(downloads.pattern),
            );
            let is_shared = |own: &PathBuf| {
                own.ancestors().take_while(|above| *above != self.folder).any(Path::is_symlink)
            };
            if let Some((users, own)) = users.zip(own.filter(|own| !is_shared(own))) {
                let _ = self.link_pieces(&users, &own, downloads.depth, downloads.is_rewritten);
            }
        }
    }

    fn link_pieces(&self, users: &Path, own: &Path, depth: usize, copies: bool) -> io::Result<()> {
        let gone = children(own).into_iter().filter(|piece| piece.is_symlink() && !piece.exists());
        gone.into_iter().try_for_each(fs::remove_file)?;
        let pieces = children(users);
        if !pieces.is_empty() {
            self.make_folder(own)?;
        }
        for piece in pieces {
            let name = piece.file_name().unwrap_or_default().to_string_lossy();
            let twin = own.join(&*name);
            let is_rewritten =
                copies || piece.is_file() && REWRITTEN.iter().any(|ending| name.ends_with(ending));
            let is_bookkeeping =
                name == ".git" || name.starts_with('.') && depth != Downloads::EACH_FILE;
            if is_bookkeeping || twin.is_symlink() {
                continue;
            }
            if depth > 1 && is_folder(&piece) {
                let below = if depth == Downloads::EACH_FILE { depth } else { depth - 1 };
                self.link_pieces(&piece, &twin, below, copies)?;
            } else if !twin.exists() {
                if is_rewritten {
                    fs::copy(&piece, twin).map(drop)
                } else {
                    symlink(&piece, twin)
                }?;
            }
        }
        Ok(())
    }
}
