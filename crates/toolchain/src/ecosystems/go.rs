//! Go.

use std::collections::BTreeSet;
use std::path::Path;

use crate::detect::Search;
use crate::ecosystem::{Ecosystem, Marks, Runner, Signs};
use crate::harness::Preparation;
use crate::pattern::matches_path;
use crate::results::{Line, Reader, Roll, Summary, status};
use crate::{Counts, Downloads, Packages, Places, Status, title_of};

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    sources: &["go"],
    locks: &[(&["go.sum", "go.work.sum"], &["go.mod", "go.work"])],
    dependencies,
    detect,
    places: Places {
        movable: &[
            ("GOPATH", "~/go"),
            ("GOMODCACHE", "$GOPATH/pkg/mod"),
            ("GOCACHE", "$XDG_CACHE_HOME/go-build"),
        ],
        toolchains: &["~/.goenv", "~/sdk"],
        found_from_below: &["~/go.work"],
        search_paths: &["GOROOT"],
        downloads: &[Downloads::new("$GOMODCACHE/cache/download", Downloads::EACH_FILE, "go.mod")],
        settings: &["$XDG_CONFIG_HOME/go/env"],
        shared: &["$GOPATH"],
        caches: &[("$GOPATH/pkg", "go")],
        ..Places::NONE
    },
    marks: Marks {
        declares: &["func Test"],
        asserts: &["assert", "require.", "t.Error", "t.Fatal"],
        skips: &["t.Skip", "Exit(0)", "//go:build ignore"],
    },
    lint_settings: &[(".golangci.yml", &[]), (".golangci.yaml", &[])],
    linters: &["go vet", "gofmt", "golangci-lint", "staticcheck"],
    builders: &["go build"],
    runners: &[Runner {
        name: "go test",
        hurry: &["-failfast", "-vet=off"],
        filters: &["-run"],
        groups: &["-skip"],
        valued: &["-tags", "-coverpkg", "-coverprofile", "-modfile", "-o"],
        is_shallow: true,
        choose: |path| {
            let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
            path.ends_with("_test.go").then(|| vec![format!("./{folder}")])
        },
        keep_to,
        ..Runner::BLANK
    }],
    prepare,
    signs: Signs {
        no_tests: &["testing: warning: no tests to run*"],
        not_built: &["FAIL\t* [build failed]", "FAIL\t* [setup failed]"],
        lint: &["*.go:*:*: *"],
        ..Signs::NONE
    },
    reader: Some(|| Box::<Package>::default()),
    ..Ecosystem::BLANK
};

fn dependencies(path: &str, text: &str) -> Option<Packages> {
    let required = |line: &str| match line
        .trim()
        .trim_start_matches("require ")
        .split(' ')
        .collect::<Vec<_>>()[..]
    {
        [module, version] if version.starts_with('v') => Some((module.into(), version.into())),
        _ => None,
    };
    matches_path("go.mod", path).then(|| text.lines().filter_map(required).collect())
}

fn keep_to(packages: &[String], tests: &[String]) -> Option<Vec<String>> {
    let is_function = |title: &&str| {
        ["Test", "Example", "Fuzz"].iter().any(|start| title.starts_with(start))
            && title.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
    };
    let titles: BTreeSet<_> = tests.iter().map(|test| title_of(test)).filter(is_function).collect();
    let pattern = Vec::from_iter(titles).join("|");
    (!pattern.is_empty()).then(|| [&[format!("-run=^({pattern})$")], packages].concat())
}

fn detect(search: &mut Search) {
    if search.has_any(&["go.mod", "go.work"]) {
        let packages = if search.has("go.mod") { "./..." } else { "work" };
        search.install("go mod download");
        search.check(format!("go test {packages}"));
        search.found.suggested.push(format!("go vet {packages}"));
    }
}

/// Go's cache of results misses what a test reads through another process. Only `go test` takes
/// these flags, and the variable overrules what `go env -w` has stored, so that is added.
fn prepare(run: &mut Preparation) {
    let stored = || {
        let home = Path::new(&run.variable("HOME")?).to_owned();
        let usual =
            if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
        let folder = run.variable("XDG_CONFIG_HOME").map_or(home.join(usual), Into::into);
        let text = std::fs::read_to_string(folder.join("go/env")).ok()?;
        text.lines().find_map(|line| line.strip_prefix("GOFLAGS=")).map(String::from)
    };
    let own = run.variable("GOFLAGS").or_else(stored).unwrap_or_default();
    run.set("GOFLAGS", format!("-count=1 -test.v=true {own}").trim_end().into());
}

/// Go names a package after its tests.
#[derive(Default)]
struct Package {
    tests: Roll,
    /// Only with `-v` are those that pass printed.
    is_verbose: bool,
}

impl Reader for Package {
    fn read(&mut self, &Line { text, words, .. }: &Line, roll: &mut Roll) -> Option<Summary> {
        match *words {
            ["RUN", _] if text.starts_with("=== ") => self.is_verbose = true,
            ["---", ending @ ("PASS:" | "FAIL:" | "SKIP:"), name, _] => {
                self.tests.add(name, status(ending)?);
            }
            ["ok" | "?", _, ..]
                if text.ends_with("[no tests to run]") || text.ends_with("[no test files]") =>
            {
                return Some(Summary::Empty);
            }
            [ending @ ("ok" | "FAIL"), package, _, ..]
                if text.contains('\t') && !text.ends_with(" failed]") =>
            {
                let ending = if ending == "ok" { Status::Passed } else { Status::Failed };
                // In a package that passed, a failure is what some test printed.
                self.tests
                    .named
                    .retain(|(_, status)| ending == Status::Failed || *status != Status::Failed);
                let each = self.tests.named.iter().map(|(_, status)| Counts::of(*status, 1));
                let counts = each.fold(Counts::default(), Counts::plus);
                roll.adopt(&mut self.tests, &format!("{package} "));
                let is_counted = std::mem::take(&mut self.is_verbose)
                    && (ending == Status::Passed || counts.failed > 0);
                return Some(if is_counted {
                    Summary::More(counts)
                } else {
                    Summary::Uncounted(ending)
                });
            }
            _ => {}
        }
        None
    }

    /// Keeps the tests of a package that was cut short.
    fn finish(&mut self, roll: &mut Roll) {
        roll.adopt(&mut self.tests, "");
    }
}
