//! Shell scripts, make and the other task runners.

use crate::detect::Search;
use crate::ecosystem::{Ecosystem, Marks, Runner, Signs};
use crate::{Files, TestSettings};

const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    sources: &["sh", "bash", "bats"],
    detect,
    build_files: &["Makefile"],
    test_files: &["*.bats"],
    test_settings: &[
        ("makefile*", TestSettings::TasksOf("make")),
        ("gnumakefile", TestSettings::TasksOf("make")),
        ("justfile", TestSettings::TasksOf("just")),
        ("taskfile.y*", TestSettings::TasksOf("task")),
    ],
    marks: Marks { declares: &["@test "], asserts: &["assert"], skips: &["exit 0"] },
    linters: &["shellcheck", "shfmt"],
    runners: &[Runner { name: "bats", filters: &["-f", "--filter"], ..Runner::BLANK }],
    expand,
    signs: Signs {
        absent: &[
            "make*: *** No rule to make target *",
            "make*: *** No targets specified*",
            "error: Justfile does not contain recipe*",
            "*sh: *cannot open *",
            "*sh: *: No such file or directory",
        ],
        lint: &["*^-- SC* (*"],
        ..Signs::NONE
    },
    ..Ecosystem::BLANK
};

/// What a make target needs first, and the lines of its recipe.
fn rule(target: &str, files: &dyn Files) -> Option<(String, Vec<String>)> {
    let text = MAKEFILES.iter().find_map(|file| files.read(file))?;
    let mut lines = text.lines();
    let needs = lines.find_map(|line| {
        let (names, needs) = line.split_once(':')?;
        let is_rule =
            !line.starts_with(['\t', '#']) && !needs.starts_with('=') && !names.contains('=');
        (is_rule && names.split_whitespace().any(|name| name == target)).then_some(needs)
    })?;
    let recipe = lines.map_while(|line| line.strip_prefix('\t'));
    Some((needs.into(), recipe.map(|line| line.trim().trim_start_matches('@').into()).collect()))
}

/// Whether the command calls make, and the makefile gives variables to its recipes.
pub(crate) fn gets_variables_from_make(command: &str, files: &dyn Files) -> bool {
    let text = MAKEFILES.iter().find_map(|file| files.read(file)).unwrap_or_default();
    let exports = |word| ["export", ".EXPORT_ALL_VARIABLES:"].contains(&word);
    command.split_whitespace().any(|word| word == "make")
        && text.lines().filter_map(|line| line.split_whitespace().next()).any(exports)
}

/// A target that only wraps a command of the project's language would run it twice.
fn detect(search: &mut Search) {
    for target in ["test", "check", "lint"] {
        let Some((_, recipe)) = rule(target, &search.files) else { continue };
        let mut known = search.found.checks.iter().chain(&search.found.suggested);
        if !matches!(&recipe[..], [only] if known.any(|check| check == only)) {
            search.check(format!("make {target}"));
        }
    }
}

fn expand(words: &[String], files: &dyn Files) -> Option<Vec<String>> {
    let [make, target] = words else { return None };
    let (needs, recipe) = rule(target, files).filter(|_| make == "make")?;
    let is_plain = !recipe.iter().any(|line| line.starts_with(['-', '+']) || line.ends_with('\\'));
    let earlier = needs.split_whitespace().map(|need| format!("make {need}"));
    is_plain.then(|| earlier.chain(recipe).collect())
}
