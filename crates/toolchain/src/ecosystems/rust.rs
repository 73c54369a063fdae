//! Cargo and nextest.

use crate::detect::Search;
use crate::ecosystem::{Ecosystem, Marks, Runner, Signs};
use crate::manifests::packages_at;
use crate::pattern::{matches_path, stem_of};
use crate::results::{Line, Reader, Roll, Summary, number_first};
use crate::{Downloads, Made, Packages, Places, Status, TestSettings};

const CARGO_TEST: Runner = Runner {
    name: "cargo test",
    filters: &["--test", "--bin"],
    summons: &["--test", "--bin"],
    groups: &["-p", "--package", "--exclude", "--skip"],
    keep_going: Some("--no-fail-fast"),
    only_narrows: true,
    choose,
    ..Runner::BLANK
};

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    sources: &["rs"],
    locks: &[(&["Cargo.lock"], &["Cargo.toml"])],
    dependencies,
    detect,
    folders: &[(Made::Cache, "target", "../Cargo.toml")],
    places: Places {
        movable: &[("CARGO_HOME", "~/.cargo"), ("RUSTUP_HOME", "~/.rustup")],
        toolchains: &["$CARGO_HOME/bin"],
        found_from_below: &["~/.rustfmt.toml", "~/Cargo.toml"],
        downloads: &[
            Downloads::new("$RUSTUP_HOME/toolchains", 1, ""),
            Downloads::new("$CARGO_HOME/registry/cache", 2, "Cargo.toml"),
            Downloads::new("$CARGO_HOME/registry/src", 2, "Cargo.toml"),
            Downloads {
                is_rewritten: true,
                ..Downloads::new("$CARGO_HOME/registry/index", Downloads::EACH_FILE, "Cargo.toml")
            },
        ],
        settings: &["$CARGO_HOME/config", "$CARGO_HOME/config.toml", "$RUSTUP_HOME/settings.toml"],
        logins: &["$CARGO_HOME/credentials", "$CARGO_HOME/credentials.toml"],
        shared: &["$CARGO_HOME"],
        caches: &[("$CARGO_HOME/registry", "cargo"), ("$CARGO_HOME/git", "cargo")],
        ..Places::NONE
    },
    test_files: &["*.snap"],
    test_settings: &[
        ("nextest.toml", TestSettings::Whole),
        ("cargo.toml", TestSettings::Sections(&["[[test]]"])),
        (".cargo/config.toml", TestSettings::Sections(&["[alias]", "[target."])),
    ],
    marks: Marks {
        declares: &["#[test]", "#[tokio::test", "#[rstest"],
        asserts: &["assert", "prop_assert"],
        skips: &["#[ignore", "#[cfg(any())]", "#[cfg(false)]", "#[should_panic"],
    },
    lint_settings: &[
        ("Cargo.toml", &["[lints.", "[workspace.lints."]),
        ("rustfmt.toml", &[]),
        (".rustfmt.toml", &[]),
        ("clippy.toml", &[]),
        (".clippy.toml", &[]),
    ],
    linters: &["cargo clippy", "cargo fmt", "cargo check", "cargo doc", "cargo deny", "rustfmt"],
    builders: &["cargo build", "rustc"],
    runners: &[Runner { name: "cargo nextest run", ..CARGO_TEST }, CARGO_TEST],
    signs: Signs {
        no_tests: &["error: no tests to run*"],
        absent: &["error: no test target named *", "error: could not find `Cargo.toml`*"],
        not_built: &["error: could not compile *", "error: aborting due to *"],
        lint: &["Diff in *.rs*"],
        ..Signs::NONE
    },
    reader: Some(|| Box::<Cargo>::default()),
    name_starts: |path| {
        path.ends_with(".rs").then(|| format!("{} ", stem_of(path))).into_iter().collect()
    },
    ..Ecosystem::BLANK
};

fn dependencies(path: &str, text: &str) -> Option<Packages> {
    let manifest = matches_path("Cargo.toml", path).then(|| toml::from_str(text).ok())??;
    Some(packages_at(
        &manifest,
        &["*dependencies", "workspace.dependencies", "target.*.*dependencies"],
    ))
}

fn detect(search: &mut Search) {
    if search.has("Cargo.toml") {
        let all = if search.mentions("Cargo.toml", "[workspace") { " --workspace" } else { "" };
        search.install("cargo fetch");
        search.check(format!("cargo test{all}"));
        search.found.suggested.push(format!("cargo clippy{all} --all-targets -- -D warnings"));
    }
}

fn choose(path: &str) -> Option<Vec<String>> {
    let parts: Vec<_> = path.strip_suffix(".rs")?.split('/').collect();
    let arguments = match parts.iter().position(|part| ["src", "tests"].contains(part))? {
        at if parts[at] == "tests" => vec!["--test", parts.get(at + 1)?],
        _ if path.ends_with("src/main.rs") || path.contains("src/bin/") => vec!["--bins"],
        _ => vec!["--lib"],
    };
    Some(arguments.into_iter().map(String::from).collect())
}

#[derive(Default)]
struct Cargo {
    /// The binary that cargo is running, and a space.
    target: String,
    /// nextest repeats each failed test's own summary.
    is_in_nextest: bool,
}

impl Reader for Cargo {
    fn read(&mut self, line: &Line, roll: &mut Roll) -> Option<Summary> {
        let (name, status) = match *line.words {
            ["Starting", _, "test" | "tests", "across", ..] => {
                self.is_in_nextest = true;
                return None;
            }
            ["Summary", ..] if line.text.contains(" run: ") => {
                self.is_in_nextest = false;
                return Some(Summary::Run(number_first(line.words)));
            }
            ["test" | "----", ..] if self.is_in_nextest => return None,
            ["test", "result:", ..] => return Some(Summary::More(number_first(line.words))),
            ["error:", "test" | "doctest", "failed", ..] => return Some(Summary::Crashed),
            ["Running", .., path] if path.starts_with('(') && path.contains("/deps/") => {
                let (binary, _hash) = path.rsplit('/').next()?.rsplit_once('-')?;
                self.target = format!("{binary:.200} ");
                return None;
            }
            ["Doc-tests", _] => {
                self.target.clear();
                return None;
            }
            ["test", ..] => {
                let (name, ending) = line.text.strip_prefix("test ")?.split_once(" ... ")?;
                (name, libtest_status(ending)?)
            }
            ["----", ..] => {
                (line.text.strip_prefix("---- ")?.strip_suffix(" stdout ----")?, Status::Failed)
            }
            _ => {
                let (name, status) = nextest(line)?;
                roll.add(name, status);
                return None;
            }
        };
        let name = name.split(" (line ").next()?.trim_end_matches(" - should panic");
        roll.add(format!("{}{name}", self.target), status);
        None
    }
}

fn libtest_status(ending: &str) -> Option<Status> {
    match ending.split([' ', ',']).next()? {
        "ok" => Some(Status::Passed),
        "FAILED" => Some(Status::Failed),
        "ignored" => Some(Status::Skipped),
        _ => None,
    }
}

/// As in `PASS [   0.022s] (1/2) calc tests::adds`.
fn nextest(&Line { text, words, .. }: &Line) -> Option<(String, Status)> {
    let (["TRY", _, ending, time, .., binary, name] | [ending, time, .., binary, name]) = *words
    else {
        return None;
    };
    let status = match ending {
        _ if !time.starts_with('[') || !(text.contains("s] ") || text.contains(" ] ")) => None,
        "PASS" | "LEAK" => Some(Status::Passed),
        "SKIP" => Some(Status::Skipped),
        "FAIL" | "TIMEOUT" | "ABORT" | "SIGABRT" | "SIGSEGV" => Some(Status::Failed),
        _ => None,
    }?;
    Some((format!("{binary} {name}"), status))
}
