//! uv, Poetry and pip.

use super::Search;

const MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];
const REQUIREMENTS: [&str; 8] = [
    "requirements.txt",
    "requirements-dev.txt",
    "dev-requirements.txt",
    "requirements-test.txt",
    "test-requirements.txt",
    "requirements/test.txt",
    "requirements/tests.txt",
    "tests/requirements.txt",
];
/// The usual names of what tests need, as an extra or a dependency group.
const FOR_TESTS: [&str; 4] = ["test", "tests", "testing", "dev"];

pub(super) fn is_used(search: &Search) -> bool {
    search.has_any(&MANIFESTS) || search.has_any(&REQUIREMENTS) || uses_pytest(search)
}

pub(super) fn uv(search: &mut Search) {
    let extra =
        for_tests(search, "project.optional-dependencies").map(|name| format!(" --extra {name}"));
    let group = for_tests(search, "dependency-groups").filter(|name| *name != "dev");
    let group = group.map(|name| format!(" --group {name}"));
    search
        .install(format!("uv sync --frozen{}", extra.into_iter().chain(group).collect::<String>()));
    // Without it, each run may rewrite the lock file.
    search.found.env.push(("UV_FROZEN".into(), "1".into()));
    add_checks(search, "uv run");
}

pub(super) fn poetry(search: &mut Search) {
    search.install("poetry install");
    add_checks(search, "poetry run");
}

pub(super) fn pip(search: &mut Search) {
    let folder =
        [".venv", "venv"].into_iter().find(|name| search.has(&format!("{name}/bin/python")));
    let mut wanted: Vec<_> = REQUIREMENTS
        .iter()
        .filter(|file| search.has(file))
        .map(|file| format!("-r {file}"))
        .collect();
    let tables = ["[project]", "[build-system]"];
    if search.has("setup.py") || tables.iter().any(|table| search.mentions("pyproject.toml", table))
    {
        let extra = for_tests(search, "project.optional-dependencies");
        wanted.push(extra.map_or("-e .".into(), |name| format!("-e '.[{name}]'")));
    }
    let group = for_tests(search, "dependency-groups");
    wanted.extend(group.map(|name| format!("--group {name}")));
    let python = folder.map_or("python3".into(), |name| format!("{name}/bin/python"));
    if !wanted.is_empty() {
        wanted.extend(uses_pytest(search).then(|| "pytest".into()));
        let folder = folder.unwrap_or(".venv");
        // `--group` needs a newer pip than most Pythons come with.
        let upgrade = if group.is_some() { " --upgrade-deps" } else { "" };
        search.found.bootstrap.push(format!(
            "[ -d {folder} ] || (python3 -m venv{upgrade} {folder} && echo '*' >{folder}/.gitignore)"
        ));
        search.found.env.push(("PATH".into(), format!("{{workspace}}/{folder}/bin:$PATH")));
        search.install(format!("{python} -m pip install -q {}", wanted.join(" ")));
    }
    add_checks(search, &format!("{python} -m"));
}

fn add_checks(search: &mut Search, run: &str) {
    if uses_pytest(search) {
        search.check(format!("{run} pytest -q"));
    }
    if search.has_any(&["ruff.toml", ".ruff.toml"])
        || search.mentions("pyproject.toml", "[tool.ruff")
    {
        search.check(format!("{run} ruff check ."));
    }
    if search.has("mypy.ini") || search.mentions("pyproject.toml", "[tool.mypy") {
        search.check(format!("{run} mypy ."));
    }
}

fn uses_pytest(search: &Search) -> bool {
    let is_test = |name: String| {
        name.starts_with("test_") && name.ends_with(".py")
            || name.ends_with("_test.py")
            || name == "conftest.py"
    };
    let mut configs = MANIFESTS.iter().chain(&REQUIREMENTS).chain(&["tox.ini"]);
    search.has("pytest.ini")
        || configs.any(|file| search.mentions(file, "pytest"))
        || [".", "tests", "test"].iter().any(|folder| search.names_in(folder).any(is_test))
}

/// The entry for tests in a table of `pyproject.toml`, by its dotted name.
fn for_tests(search: &Search, table: &str) -> Option<&'static str> {
    let manifest: toml::Value = toml::from_str(&search.document("pyproject.toml")?.text).ok()?;
    let table = table.split('.').try_fold(&manifest, |above, key| above.get(key))?;
    FOR_TESTS.into_iter().find(|name| table.get(name).is_some())
}
