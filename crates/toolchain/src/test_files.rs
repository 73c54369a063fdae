//! Which files are tests, which decide how tests run, and what a line in them does.

use serde_json::Value;

use crate::ecosystems::ALL;
use crate::manifests::divide;
use crate::pattern::{matches_any_path, matches_path, name_of};

const FOLDERS: &[&str] = &[
    "__fixtures__",
    "__mocks__",
    "__snapshots__",
    "__tests__",
    "androidtest",
    "cypress",
    "e2e",
    "spec",
    "test",
    "testdata",
    "tests",
];
const SHELL_ENDINGS: &[&str] = &["", "sh", "bash"];
/// `openapi.spec.yaml` and `docker-compose.test.yml` describe things; they test nothing.
const DATA_ENDINGS: &[&str] = &["json", "md", "toml", "txt", "yaml", "yml"];

/// How much of a file is about running tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TestSettings {
    /// All of it.
    Whole,
    /// Any line may be, though its main job is to build the code.
    Build,
    /// Whatever this program is asked to do.
    TasksOf(&'static str),
    /// The sections whose headers start like this.
    Sections(&'static [&'static str]),
    /// These keys of its JSON object.
    Keys(&'static [&'static str]),
}

/// What a line of source does to tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    /// It starts one.
    Declares,
    /// It checks something.
    Asserts,
    /// It switches one off.
    Skips,
}

/// Whether the file is source code in some language.
pub fn is_code(path: &str) -> bool {
    let ending = name_of(path).rsplit_once('.').map_or("", |(_, ending)| ending);
    ALL.iter().any(|ecosystem| ecosystem.sources.contains(&ending))
}

/// Whether the usual conventions make the file a test, or data for one.
pub fn is_test_file(path: &str) -> bool {
    let is_test_folder = |folder: &str| {
        FOLDERS.contains(&folder)
            || [".tests", "_tests", "-tests"].iter().any(|end| folder.ends_with(end))
    };
    path.to_ascii_lowercase().rsplit('/').skip(1).any(is_test_folder) || is_test_name(path)
}

/// Whether the file's own name says that it is a test.
pub fn is_test_name(path: &str) -> bool {
    let name = name_of(path).to_ascii_lowercase();
    let (stem, ending) = name.rsplit_once('.').unwrap_or((&name, ""));
    // `test.sh` and `run_tests.py` start the tests, so they are protected as scripts.
    let is_launcher = stem.starts_with("run_test")
        || stem.starts_with("run-test")
        || (SHELL_ENDINGS.contains(&ending) && !stem.contains(['_', '-', '.']));
    if is_launcher || name.starts_with('.') || DATA_ENDINGS.contains(&ending) {
        return false;
    }
    let last_word = stem.rsplit(['_', '-', '.']).next().unwrap_or_default();
    stem.starts_with("test_")
        || matches!(last_word, "test" | "tests" | "unittest")
        || ALL.iter().any(|ecosystem| matches_any_path(ecosystem.test_files, path))
}

/// Whether a runner's name for a test shows that it is in this file.
pub fn is_in_file(test: &str, path: &str) -> bool {
    let mut starts = ALL.iter().flat_map(|ecosystem| (ecosystem.name_starts)(path));
    starts.any(|start| test.starts_with(&start))
}

/// The part of a runner's name for a test that stands in its source.
pub fn title_of(test: &str) -> &str {
    let bare = test.split('[').next().unwrap_or(test);
    let of_go = bare
        .split_once(' ')
        .map(|(_, name)| name)
        .filter(|name| name.starts_with("Test") && !name.contains(' '));
    match (bare.rsplit_once(" > "), of_go) {
        (Some((_, title)), _) => title.trim_end_matches("()"),
        (_, Some(name)) => name.split('/').next().unwrap_or(name),
        // A sentence is a title as it stands.
        _ if bare.matches(' ').count() > 1 => bare,
        _ => bare.rsplit([':', '.', ' ', '#']).next().unwrap_or(bare),
    }
}

/// How the file bears on running tests, if it does.
pub fn test_settings(path: &str) -> Option<TestSettings> {
    let (path, mut known) =
        (path.to_ascii_lowercase(), ALL.iter().flat_map(|ecosystem| ecosystem.test_settings));
    known.find(|(pattern, _)| matches_path(pattern, &path)).map(|(_, settings)| *settings)
}

/// A manifest with the test settings of `other`, another version of it. `None` if they have the same.
pub fn with_test_settings_of(path: &str, manifest: &str, other: &str) -> Option<String> {
    let [manifest, other] = [manifest, other].map(|text| text.trim_start_matches('\u{feff}'));
    match test_settings(path)? {
        TestSettings::Keys(keys) => {
            let (ours, theirs): (Value, Value) =
                (serde_json::from_str(manifest).ok()?, serde_json::from_str(other).ok()?);
            let mut mixed = ours.as_object()?.clone();
            for key in keys {
                match theirs.get(key) {
                    Some(value) => mixed.insert((*key).into(), value.clone()),
                    None => mixed.shift_remove(*key),
                };
            }
            let mixed = Value::Object(mixed);
            (mixed != ours).then(|| format!("{mixed:#}\n"))
        }
        TestSettings::Sections(headers) => {
            let ((own, rest), (settings, _)) = (divide(manifest, headers), divide(other, headers));
            (own.trim() != settings.trim()).then(|| format!("{rest}\n{settings}"))
        }
        _ => None,
    }
}

/// Whether a line of the file at `path` has the mark. A file in no known language may have any.
pub fn has_mark(path: &str, line: &str, mark: Mark) -> bool {
    let (line, ending) = (line.trim_start(), path.rsplit('.').next().unwrap_or_default());
    let is_comment = line.starts_with("//") || line.starts_with('#') && !line.starts_with("#[");
    let is_known = is_code(path);
    let own = ALL.iter().filter(|ecosystem| !is_known || ecosystem.sources.contains(&ending));
    let mut markers = own.flat_map(|ecosystem| match mark {
        Mark::Declares => ecosystem.marks.declares,
        Mark::Asserts => ecosystem.marks.asserts,
        Mark::Skips => ecosystem.marks.skips,
    });
    markers.any(|marker| {
        let starts_word = |(at, _): (usize, &str)| {
            marker.starts_with('.')
                || !line[..at].ends_with(|letter: char| letter.is_alphanumeric() || letter == '_')
        };
        line.starts_with(marker)
            || mark != Mark::Declares && !is_comment && line.match_indices(marker).any(starts_word)
    })
}
