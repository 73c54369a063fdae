//! Finds what would make a workspace test the checkout's code, and so pass broken work.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Executor;

const HOME_SPELLINGS: [&str; 4] = ["~/", "$HOME/", "${HOME}/", "\"$HOME\"/"];

impl Executor<'_> {
    /// Fails with the reason if one of these commands or values leads to the checkout's files.
    pub(crate) fn require_own_paths<'t>(
        &self,
        texts: impl IntoIterator<Item = &'t String>,
    ) -> Result<(), String> {
        let leaks =
            Leaks { checkout: self.context.repo.root(), workspace: self.slot.workspace.root() };
        let found = texts.into_iter().find_map(|text| Some((text, leaks.in_text(text)?)));
        found.map_or(Ok(()), |(text, why)| {
            let text = self.context.project.secrets().redact(text);
            Err(format!("with `{text}`, the workspace would test the checkout's code: {why}"))
        })
    }
}

/// The checkout, and the workspace that must not use its code.
pub(crate) struct Leaks<'a> {
    pub(crate) checkout: &'a Path,
    pub(crate) workspace: &'a Path,
}

impl Leaks<'_> {
    /// Why a command, or a variable's value, leads to the checkout's code.
    pub(crate) fn in_text(&self, text: &str) -> Option<String> {
        let is_code = |inside: &Path| {
            let mut folders = inside.ancestors().map(|folder| self.checkout.join(folder));
            self.workspace.join(inside).exists() || folders.any(|folder| is_virtualenv(&folder))
        };
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        let home = format!("{}/", home.unwrap_or_default().display());
        let spell_out = |text: String, short: &&str| text.replace(short, &home);
        let text = &HOME_SPELLINGS.iter().fold(text.to_owned(), spell_out);
        if self.named_in(text).any(is_code) {
            return Some("it names the checkout by its full path; use a relative one, or {workspace} in `env`".into());
        }
        let programs = text.split_whitespace().map(Path::new).filter(|word| word.is_absolute());
        let mut virtualenvs = programs
            .filter_map(|program| program.parent()?.parent())
            .filter(|folder| is_virtualenv(folder));
        let pointer = virtualenvs.find_map(|folder| self.in_virtualenv(folder, false))?;
        Some(format!(
            "{} points at the checkout; activate that virtualenv, and name the program without its path",
            pointer.display()
        ))
    }

    /// An installed file that leads to the checkout's code.
    pub(super) fn in_packages(&self, folders: &[PathBuf]) -> Option<PathBuf> {
        let above: Vec<_> =
            self.workspace.ancestors().skip(1).map(|folder| folder.join("node_modules")).collect();
        let is_shadowed = |link: &PathBuf| {
            let mut names = above.iter().filter_map(|folder| link.strip_prefix(folder).ok());
            names.any(|name| self.workspace.join("node_modules").join(name).exists())
        };
        let modules =
            folders.iter().chain(&above).filter(|folder| folder.ends_with("node_modules"));
        let entries = modules.flat_map(|folder| WalkDir::new(folder).max_depth(2)).flatten();
        let mut links =
            entries.filter(|entry| entry.path_is_symlink()).map(walkdir::DirEntry::into_path);
        let leads_back = |link: &PathBuf| {
            link.canonicalize().is_ok_and(|real| {
                let is_package = real.iter().any(|part| part == "node_modules");
                real.starts_with(self.checkout) && !real.starts_with(self.workspace) && !is_package
            })
        };
        let link = links.find(|link| leads_back(link) && !is_shadowed(link));
        link.or_else(|| folders.iter().find_map(|folder| self.in_virtualenv(folder, true)))
    }

    fn in_virtualenv(&self, folder: &Path, with_programs: bool) -> Option<PathBuf> {
        let files = |folder: PathBuf| {
            fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
        };
        let installed =
            files(folder.join("lib")).flat_map(|python| files(python.join("site-packages")));
        let mut pointers = installed.filter(|file| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            name.ends_with(".pth") || name.contains("editable")
        });
        let is_source =
            |inside: &Path| !inside.ancestors().any(|up| is_virtualenv(&self.checkout.join(up)));
        let text = |file: &PathBuf| fs::read_to_string(file).unwrap_or_default();
        let mut programs =
            files(folder.join("bin")).filter(|file| with_programs && !file.is_symlink());
        pointers.find(|file| self.named_in(&text(file)).any(is_source)).or_else(|| {
            programs.find(|file| {
                text(file).lines().next().is_some_and(|first| self.named_in(first).next().is_some())
            })
        })
    }

    /// The paths in the checkout that a text names in full, relative to the checkout.
    fn named_in<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t Path> {
        let checkout = self.checkout.to_string_lossy();
        let is_in_name = |letter: char| letter.is_alphanumeric() || "_-./".contains(letter);
        let starts = text.match_indices(&*checkout).map(|(start, _)| start);
        let starts = starts.filter(|start| !text[..*start].ends_with(is_in_name));
        let rests = starts.filter_map(|start| {
            text[start + checkout.len()..].split(|letter| !is_in_name(letter)).next()
        });
        let rests = rests.filter(|rest| rest.is_empty() || rest.starts_with('/'));
        rests.map(|rest| Path::new(rest.trim_start_matches('/'))).collect::<Vec<_>>().into_iter()
    }
}

fn is_virtualenv(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_path_to_code_that_the_workspace_has_too_is_a_leak() {
        let workspace = tempfile::tempdir().unwrap();
        fs::create_dir(workspace.path().join("src")).unwrap();
        let leaks = Leaks { checkout: Path::new("/shop"), workspace: workspace.path() };
        for (command, is_leak) in [
            ("cd /shop && make", true),
            ("PYTHONPATH='/shop/src' pytest", true),
            ("load /shop/downloads/big.csv", false),
            ("cd /shopping; cd /old/shop; curl host/shop", false),
        ] {
            assert_eq!(leaks.in_text(command).is_some(), is_leak, "{command}");
        }
    }
}
