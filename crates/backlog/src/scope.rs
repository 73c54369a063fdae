//! Sets of project paths, written as files, folders and globs.

use std::sync::OnceLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

/// The characters that make an entry a glob.
const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
/// Bounds the glob compiler's recursion.
const MAX_BRACES: usize = 32;
/// The entry that stands for the whole project.
const PROJECT: &str = ".";

/// A set of paths in the project. `*` stays within one folder, and `**` crosses folders.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    patterns: Vec<Pattern>,
}

impl Scope {
    /// The paths that `entries` name. No entries match nothing; a bad glob is taken literally.
    pub fn new(entries: &[String]) -> Self {
        let entries = entries.iter().map(|entry| normalize_path(entry));
        Self { patterns: entries.filter(|entry| !entry.is_empty()).map(Pattern::new).collect() }
    }

    /// The whole project.
    pub fn everything() -> Self {
        Self { patterns: vec![Pattern::new(PROJECT.to_owned())] }
    }

    /// Whether it is the whole project.
    pub fn is_everything(&self) -> bool {
        self.patterns.iter().any(|pattern| matches!(&*pattern.text, PROJECT | "**" | "**/*"))
    }

    /// Whether it covers `path`, which is relative to the project. It never covers `../x`.
    pub fn contains(&self, path: &str) -> bool {
        !is_within(path, "..") && self.patterns.iter().any(|pattern| pattern.matches(path))
    }

    /// Whether an entry is this very path, and not a folder or glob that covers it.
    pub fn names_exactly(&self, path: &str) -> bool {
        self.patterns.iter().any(|pattern| pattern.text == path)
    }

    /// Whether some path could be in both. Globs are judged by the folder that they start from.
    pub fn overlaps(&self, other: &Self) -> bool {
        let related = |a, b| is_within(a, b) || is_within(b, a);
        self.patterns.iter().any(|a| other.patterns.iter().any(|b| related(a.base(), b.base())))
    }
}

#[derive(Debug, Clone)]
struct Pattern {
    text: String,
    /// The length of the leading part of `text` that has no wildcard.
    base_len: usize,
    /// Compiled on first use: most scopes are only ever compared by their bases.
    glob: OnceLock<Option<GlobSet>>,
}

impl Pattern {
    fn new(text: String) -> Self {
        let base_len = match text.find(WILDCARDS) {
            Some(wildcard) => text[..wildcard].rfind('/').unwrap_or(0),
            None if text == PROJECT => 0,
            None => text.len(),
        };
        Self { text, base_len, glob: OnceLock::new() }
    }

    fn base(&self) -> &str {
        &self.text[..self.base_len]
    }

    fn matches(&self, path: &str) -> bool {
        if self.text == PROJECT || is_within(path, &self.text) {
            return true;
        }
        self.base_len < self.text.len()
            && is_within(path, self.base())
            && self.glob.get_or_init(|| compile(&self.text)).iter().any(|set| set.is_match(path))
    }
}

fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn parse_glob(text: &str) -> Result<globset::Glob, String> {
    if text.matches('{').count() > MAX_BRACES {
        return Err(format!("more than {MAX_BRACES} `{{`"));
    }
    let glob = GlobBuilder::new(text).literal_separator(true).empty_alternates(true).build();
    glob.map_err(|error| error.kind().to_string())
}

fn compile(text: &str) -> Option<GlobSet> {
    let mut readings = vec![text.to_owned()];
    if text.contains('[') {
        // Web frameworks have folders that are really called `[id]`.
        readings.push(text.replace('[', "[[]"));
    }
    let mut set = GlobSetBuilder::new();
    for reading in readings {
        let Ok(glob) = parse_glob(&reading) else { continue };
        set.add(glob);
        if !ends_in_wildcard(&reading) {
            set.add(parse_glob(&format!("{reading}/**")).ok()?);
        }
    }
    set.build().ok()
}

/// Whether the last part stands for any name, as in `src/*`, so that it names no folder.
fn ends_in_wildcard(text: &str) -> bool {
    text.rsplit('/').next().is_some_and(|name| name.contains(['*', '?']))
}

/// Why `entry` is not a valid glob, if it looks like one.
pub fn glob_error(entry: &str) -> Option<String> {
    entry.contains(['[', '{']).then(|| parse_glob(entry).err()).flatten()
}

/// The one spelling of a path or glob: `./src\a/` is `src/a`, and the project itself is `.`.
pub fn normalize_path(entry: &str) -> String {
    let entry = entry.trim().replace('\\', "/");
    let mut parts: Vec<&str> = Vec::new();
    for part in entry.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    let path = parts.join("/");
    if entry.starts_with('/') {
        format!("/{path}")
    } else if path.is_empty() && !entry.is_empty() {
        PROJECT.to_owned()
    } else if entry.ends_with('/') && ends_in_wildcard(&path) && !path.ends_with("**") {
        path + "/**"
    } else if path.trim() != path {
        // Spaces at either end would be lost at the next reading.
        normalize_path(&path)
    } else {
        path
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scope(entry: &str) -> Scope {
        Scope::new(&[entry.to_owned()])
    }

    #[test]
    fn matches_files_folders_and_globs() {
        for (entry, inside, outside) in [
            ("src/a.rs", "src/a.rs", "src/a.rs.bak"),
            (".\\src\\", "src/deep/a.rs", "src2/a.rs"),
            ("src/*.rs", "src/.a.rs", "src/deep/a.rs"),
            ("src/*", "src/a", "src/deep/a"),
            ("src/*/", "src/deep/a", "src/a"),
            ("**/*.md", "README.md", "../README.md"),
            ("crates/*/tests", "crates/a/tests/x.rs", "crates/a/src/x.rs"),
            ("src/{a,b}", "src/b/x.rs", "src/c/x.rs"),
            ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/x/page.tsx"),
            ("app/[id]/**", "app/[id]/page.tsx", "app/x/page.tsx"),
            ("a{b", "a{b", "ab"),
            ("./", "any/thing", "../sibling"),
        ] {
            assert!(scope(entry).contains(inside), "{entry} lacks {inside}");
            assert!(!scope(entry).contains(outside), "{entry} has {outside}");
        }
    }

    #[test]
    fn nothing_and_everything() {
        for nothing in [Scope::new(&[]), scope(" "), scope("/"), scope("..")] {
            assert!(!nothing.contains("a") && !nothing.is_everything());
        }
        assert!(!Scope::new(&[]).overlaps(&Scope::everything()));
        assert!(Scope::everything().is_everything() && scope("**").is_everything());
        assert!(scope("./a/b").names_exactly("a/b") && !scope("a").names_exactly("a/b"));
    }

    #[test]
    fn overlap_is_symmetric() {
        for (a, b, expected) in [
            ("a/x.rs", "a/y.rs", false),
            ("a/**", "b/**", false),
            ("a", "ab", false),
            ("a", "a/x.rs", true),
            ("a/*.rs", "a/x.rs", true),
            ("**/*.rs", "b/c", true),
            (".", "b", true),
        ] {
            assert_eq!(scope(a).overlaps(&scope(b)), expected, "{a} {b}");
            assert_eq!(scope(b).overlaps(&scope(a)), expected, "{b} {a}");
        }
    }
}
