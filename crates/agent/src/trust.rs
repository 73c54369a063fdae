//! The repository's own agent configuration: the files that can make a CLI run code.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use loopdex_secrets::one_line;
use sha2::{Digest, Sha256};

use crate::{Agent, Error, Result};

/// Hooks, MCP servers, plugins, and the skills, commands and subagents that can carry them.
const PLACES: &[&str] = &[
    ".agents",
    ".claude/agents",
    ".claude/commands",
    ".claude/hooks",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/skills",
    ".codex",
    ".cursor/cli.json",
    ".cursor/hooks.json",
    ".cursor/mcp.json",
    ".gemini",
    ".github/agents",
    ".github/copilot",
    ".github/extensions",
    ".github/hooks",
    ".github/lsp.json",
    ".github/mcp.json",
    ".github/skills",
    ".goose",
    ".kimi",
    ".lcode/settings.toml",
    ".mcp.json",
    ".opencode",
    ".qwen",
    "opencode.json",
    "opencode.jsonc",
];
/// What running the configuration leaves in it, which must not withdraw the consent.
const LEFTOVERS: &[&str] = &[".gitignore", ".DS_Store", "__pycache__", "node_modules"];
const MAX_ENTRIES: usize = 5_000;
const MAX_BYTES: u64 = 50_000_000;
const MAX_DEPTH: usize = 20;

/// What `loopdex trust` shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RepositoryConfig {
    /// Each file's path from the project, and its content, which is not redacted.
    pub files: Vec<(String, Vec<u8>)>,
    /// A hash of the paths and contents; empty when there are no files.
    pub hash: String,
}

/// Reads the configuration in the project and in each folder above it, up to the repository's root.
/// Links are followed, as the CLIs follow them.
pub fn repository_config(project: &Path, root: &Path) -> Result<RepositoryConfig> {
    let files = read_places(project, root, PLACES)?;
    if files.is_empty() {
        return Ok(RepositoryConfig::default());
    }
    let mut hasher = Sha256::new();
    for part in files.iter().flat_map(|(name, content)| [name.as_bytes(), content]) {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    let hash = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    Ok(RepositoryConfig { files, hash })
}

pub(crate) const TRUST_REMEDY: &str = "read it in `loopdex trust`, or choose another agent";

impl Agent {
    /// Checks that it may start in a project that is not trusted. Returns the problem and its remedy.
    pub fn check_untrusted(&self, project: &Path, root: &Path) -> Result<(), String> {
        let problem = self.needs_trust(project, root).map_err(|error| error.to_string())?;
        problem.map_or(Ok(()), |problem| Err(format!("{problem}; {TRUST_REMEDY}")))
    }

    /// Names a file of the repository's configuration that nothing keeps it from loading.
    pub(crate) fn needs_trust(&self, project: &Path, root: &Path) -> Result<Option<String>> {
        let Some(adapter) = self.adapter() else { return Ok(None) };
        let places: Vec<_> =
            PLACES.iter().copied().filter(|place| (adapter.always_loads)(place)).collect();
        if places.is_empty() {
            return Ok(None);
        }
        Ok(read_places(project, root, &places)?.first().map(|(file, _)| {
            format!(
                "loopdex cannot keep `{}` from loading the repository's agent configuration, such \
                 as {}",
                self.name,
                one_line(file, 200)
            )
        }))
    }
}

/// Each file's path and content, in the order of the paths.
fn read_places(project: &Path, root: &Path, places: &[&str]) -> Result<Vec<(String, Vec<u8>)>> {
    let real = |path: &Path| path.canonicalize().map_err(unreadable(path));
    let (project, root) = (real(project)?, real(root)?);
    let mut walk = Walk::default();
    for (levels, folder) in config_folders(&project, &root).enumerate() {
        for place in places {
            walk.visit(&folder.join(place), "../".repeat(levels) + place, 0)?;
        }
    }
    walk.files.sort();
    Ok(walk.files)
}

/// Where a CLI looks for configuration: the project, and each folder above it up to `root`.
pub(crate) fn config_folders<'a>(project: &'a Path, root: &Path) -> impl Iterator<Item = &'a Path> {
    project.ancestors().filter(move |folder| *folder == project || folder.starts_with(root))
}

#[derive(Default)]
struct Walk {
    files: Vec<(String, Vec<u8>)>,
    entries: usize,
    bytes: u64,
}

impl Walk {
    fn visit(&mut self, path: &Path, name: String, depth: usize) -> Result<()> {
        let too_large = |limit| Err(Error::ConfigTooLarge { path: path.into(), limit });
        let metadata = match fs::metadata(path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(());
            }
            other => other.map_err(unreadable(path))?,
        };
        self.entries += 1;
        if self.entries > MAX_ENTRIES || depth > MAX_DEPTH {
            return too_large(format!("{MAX_ENTRIES} files, {MAX_DEPTH} folders deep"));
        }
        if metadata.is_dir() {
            for entry in fs::read_dir(path).map_err(unreadable(path))? {
                let entry = entry.map_err(unreadable(path))?;
                let child = entry.file_name().to_string_lossy().into_owned();
                if !LEFTOVERS.contains(&child.as_str()) {
                    self.visit(&entry.path(), format!("{name}/{child}"), depth + 1)?;
                }
            }
        } else if metadata.is_file() {
            let mut content = Vec::new();
            File::open(path)
                .and_then(|file| file.take(MAX_BYTES - self.bytes + 1).read_to_end(&mut content))
                .map_err(unreadable(path))?;
            self.bytes += content.len() as u64;
            if self.bytes > MAX_BYTES {
                return too_large(format!("{} MB", MAX_BYTES / 1_000_000));
            }
            self.files.push((name, content));
        }
        Ok(())
    }
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |source| Error::Config { path: path.into(), source }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    fn write(root: &Path, path: &str, content: &str) {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[test]
    fn instructions_and_leftovers_are_not_configuration() {
        let root = tempfile::tempdir().unwrap();
        for path in ["AGENTS.md", "CLAUDE.md", ".opencode/node_modules/a.js", ".claude"] {
            write(root.path(), path, "text");
        }
        assert_eq!(
            repository_config(root.path(), root.path()).unwrap(),
            RepositoryConfig::default()
        );
    }

    #[test]
    fn folders_above_the_project_count_up_to_the_root() {
        let outer = tempfile::tempdir().unwrap();
        for path in [".mcp.json", "repo/.codex/config.toml", "repo/app/opencode.json"] {
            write(outer.path(), path, "{}");
        }
        let root = outer.path().join("repo");
        let config = repository_config(&root.join("app"), &root).unwrap();
        let names: Vec<_> = config.files.iter().map(|(name, _)| name).collect();
        assert_eq!(names, ["../.codex/config.toml", "opencode.json"]);
    }

    #[test]
    fn every_edit_changes_the_hash_even_behind_a_link() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let hash = || repository_config(root, root).unwrap().hash;
        symlink("servers.json", root.join(".mcp.json")).unwrap();
        let mut seen = vec![hash()];
        for (path, content) in [("servers.json", "1"), ("servers.json", "2"), (".gemini/a/b", "")] {
            write(root, path, content);
            assert!(!seen.contains(&hash()), "{path}");
            seen.push(hash());
        }
        assert_eq!(seen.last(), Some(&hash()));
    }

    #[test]
    fn a_link_cycle_and_a_huge_file_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let refusal = || repository_config(root, root).unwrap_err().to_string();
        File::create(root.join(".mcp.json")).unwrap().set_len(MAX_BYTES + 1).unwrap();
        assert!(refusal().contains("the limit is 50 MB"));
        write(root, ".codex/config.toml", "");
        symlink(".", root.join(".codex/again")).unwrap();
        assert!(refusal().contains("20 folders deep"));
    }
}
