//! The folders beside the checkout that a project names, as in `file:../lib`. A workspace gets a
//! link to each, in the same place.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use crate::error::Doing;
use crate::run::Git;
use crate::{Change, Kind, Repo, Result, disk, path};

/// A path that climbs, as `git grep` finds it.
const CLIMB: &str = r"(\.\./)+[[:alnum:]_@+~.][[:alnum:]_@+~./-]*";
/// Searching every source file would take too long in a large repository.
const SEARCHED: &[&str] = &[
    "*",
    "**/*.toml",
    "**/package.json",
    "**/tsconfig*.json",
    "**/composer.json",
    "**/go.mod",
    "**/go.work",
    "**/*requirements*.txt",
    "**/CMakeLists.txt",
    "**/Makefile",
    "**/Gemfile",
    "**/pom.xml",
    "**/pubspec.yaml",
    "**/mix.exs",
    "**/*.gradle*",
    "**/*.csproj",
    "**/*.sh",
];

#[derive(Default)]
pub(super) struct Neighbours {
    /// Each lies in a folder above the checkout.
    named: BTreeSet<PathBuf>,
    /// How many folders above the checkout's own a workspace must mirror.
    levels: usize,
}

/// The neighbour that `relative` leads into from `folder`, and how far above `root` it climbs.
fn reached(root: &Path, folder: &Path, relative: &str) -> Option<(PathBuf, usize)> {
    let (mut place, mut highest) = (folder.to_owned(), root);
    for part in path::to_os(relative).components() {
        match part {
            Component::ParentDir => _ = place.pop(),
            Component::CurDir => {}
            name => place.push(name),
        }
        highest = highest.ancestors().find(|above| place.starts_with(above))?;
    }
    let outside = place.ancestors().take_while(|above| !root.starts_with(above)).last()?;
    let levels = root.strip_prefix(highest).ok()?.iter().count();
    (!place.starts_with(root) && outside.exists()).then(|| (outside.to_owned(), levels))
}

fn climbs_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"_@+~./-".contains(letter));
    words.filter_map(|word| word.find("../").map(|start| &word[start..]))
}

/// Each climbing path in the files that a search finds, with the folder of its file.
fn search(git: Git, top: &Path, globs: &[String]) -> Result<Vec<(PathBuf, String)>> {
    let git = git.args(["--no-color", "--no-line-number", "--no-column", "-I", "-o", "-z"]);
    let git = git.args(["-E", CLIMB, "--"]).args(globs.iter().map(|glob| format!(":(glob){glob}")));
    // Prose mentions other projects without depending on them.
    let git = git.args(["md", "rst", "adoc"].map(|ending| format!(":(exclude,glob)**/*.{ending}")));
    let listed = path::encode(&git.answer()?.unwrap_or_default());
    let found = listed.lines().filter_map(|line| line.split_once('\0'));
    Ok(found
        .map(|(file, climb)| (top.join(path::to_os(path::split(file).0)), climb.into()))
        .collect())
}

impl Neighbours {
    pub(super) fn find(repo: &Repo, tracked: &[Change], texts: &[String]) -> Result<Neighbours> {
        let (root, mut neighbours) = (repo.root(), Neighbours::default());
        let mut globs: Vec<_> = SEARCHED.iter().map(|glob| (*glob).to_owned()).collect();
        globs.push(path::join(repo.prefix(), "*"));
        let mut todo = search(repo.site().git().arg("grep"), root, &globs)?;
        let climbs = texts.iter().flat_map(|text| climbs_in(text));
        todo.extend(climbs.map(|climb| (repo.project().to_owned(), climb.to_owned())));
        for Change { path, new, .. } in tracked {
            if new.as_ref().is_some_and(|entry| entry.kind == Kind::Symlink)
                && let Ok(target) = std::fs::read_link(repo.site().file(path))
                && target.is_relative()
            {
                todo.push((repo.site().file(path::split(path).0), path::from_os(target)));
            }
        }
        while let Some((folder, climb)) = todo.pop() {
            let Some((neighbour, levels)) = reached(root, &folder, &climb) else { continue };
            neighbours.levels = neighbours.levels.max(levels.saturating_sub(1));
            // Cargo looks for a dependency's own dependencies beside the link, not beside the folder.
            if neighbours.named.insert(neighbour.clone()) && neighbour.join("Cargo.toml").exists() {
                let git = Git::at(&neighbour).args(["grep", "--no-index", "--exclude-standard"]);
                todo.extend(search(git, &neighbour, &["**/Cargo.toml".into()]).unwrap_or_default());
            }
        }
        Ok(neighbours)
    }

    /// Where the workspace for the checkout at `root` goes in `folder`.
    pub(super) fn place_in(&self, folder: &Path, root: &Path) -> PathBuf {
        let names: Vec<_> = root.iter().skip(1).map(path::from_os).collect();
        let Some((own, above)) = names.split_last() else { return folder.join("root") };
        let visible =
            |name: &String| name.strip_prefix('.').map_or(name.clone(), |rest| format!("_{rest}"));
        let mirrored = above.iter().skip(above.len().saturating_sub(self.levels)).map(visible);
        mirrored
            .chain([own.clone()])
            .fold(folder.into(), |place, name| place.join(path::to_os(&name)))
    }

    /// Links the neighbours that were found, and those that `text` names from the project's folder.
    pub(super) fn link(&self, repo: &Repo, workspace: &Path, text: Option<&str>) -> Result<()> {
        let in_text = text.into_iter().flat_map(climbs_in);
        let in_text =
            in_text.filter_map(|climb| Some(reached(repo.root(), repo.project(), climb)?.0));
        for neighbour in in_text.chain(self.named.iter().filter(|_| text.is_none()).cloned()) {
            let mut twins =
                repo.root().ancestors().zip(workspace.ancestors()).take(self.levels + 2);
            let twin = twins.find(|(real, _)| neighbour.parent() == Some(real));
            if let Some(((_, folder), name)) = twin.zip(neighbour.file_name())
                && disk::lstat(&folder.join(name)).is_none()
            {
                symlink(&neighbour, folder.join(name)).doing("create", &folder.join(name))?;
            }
        }
        Ok(())
    }
}
