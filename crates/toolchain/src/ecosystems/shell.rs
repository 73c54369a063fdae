//! Shell scripts, make and the other task runners.

use crate::detect::Search;
use crate::ecosystem::{Ecosystem, Marks, Runner, Signs};
use crate::{Files, TestSettings};

const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
const CONDITIONS: &[&str] = &["ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"];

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

/// All that a makefile says about one target.
#[derive(Default)]
struct Rule {
    needs: Vec<String>,
    recipe: Vec<String>,
    /// Whether a condition or a second recipe decides which of those lines run.
    is_unsure: bool,
}

fn makefile(files: &dyn Files) -> Option<String> {
    MAKEFILES.iter().find_map(|file| files.read(file))
}

fn rule(target: &str, files: &dyn Files) -> Option<Rule> {
    let text = makefile(files)?;
    let (mut found, mut is_inside, mut may_be_left_out) = (None::<Rule>, false, false);
    for line in text.lines() {
        let bare = line.split('#').next().unwrap_or_default();
        if let Some(step) = line.strip_prefix('\t').filter(|step| !step.trim().is_empty()) {
            if let Some(rule) = found.as_mut().filter(|_| is_inside) {
                rule.recipe.push(step.trim().trim_start_matches('@').into());
                rule.is_unsure |= may_be_left_out;
            }
        } else if let Some(first) = bare.split([' ', '\t', '(']).find(|word| !word.is_empty()) {
            if CONDITIONS.contains(&first) {
                may_be_left_out = true;
                continue;
            }
            let needs = needs_of(target, bare);
            is_inside = needs.is_some();
            if let Some(needs) = needs {
                let rule = found.get_or_insert_default();
                rule.needs.extend(needs.split_whitespace().map(String::from));
                may_be_left_out = !rule.recipe.is_empty();
            }
        }
    }
    found
}

/// None unless the line begins a rule for the target.
fn needs_of<'l>(target: &str, line: &'l str) -> Option<&'l str> {
    let (names, needs) = line.split_once(':')?;
    let is_rule = !needs.starts_with('=') && !names.contains('=');
    (is_rule && names.split_whitespace().any(|name| name == target)).then_some(needs)
}

/// Whether the command calls make, and the makefile gives variables to its recipes.
pub(crate) fn gets_variables_from_make(command: &str, files: &dyn Files) -> bool {
    let exports = |line: &str| {
        matches!(line.split_whitespace().next(), Some("export" | ".EXPORT_ALL_VARIABLES:"))
    };
    command.split_whitespace().any(|word| word == "make")
        && makefile(files).is_some_and(|text| text.lines().any(exports))
}

/// A target that only wraps a command of the project's language would run it twice.
fn detect(search: &mut Search) {
    for target in ["test", "check", "lint"] {
        let Some(Rule { recipe, .. }) = rule(target, &search.files) else { continue };
        let mut known = search.found.checks.iter().chain(&search.found.suggested);
        if !matches!(&recipe[..], [only] if known.any(|check| check == only)) {
            search.check(format!("make {target}"));
        }
    }
}

fn expand(words: &[String], files: &dyn Files) -> Option<Vec<String>> {
    let target = match words {
        [make, target] if make == "make" => target,
        _ => return None,
    };
    let Rule { needs, recipe, is_unsure } = rule(target, files)?;
    let is_plain = !recipe.iter().any(|line| line.starts_with(['-', '+']) || line.ends_with('\\'));
    let earlier = needs.iter().map(|need| format!("make {need}"));
    (is_plain && !is_unsure).then(|| earlier.chain(recipe).collect())
}
