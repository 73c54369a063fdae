//! pip, uv and Poetry, with pytest and unittest.

mod output;

use crate::detect::Search;
use crate::ecosystem::{Ecosystem, Marks, Runner, Signs};
use crate::harness::Preparation;
use crate::manifests::{REQUIREMENT_LISTS, packages_at, values_at};
use crate::pattern::matches_any_path;
use crate::{Downloads, Files, Made, Packages, Places, TestSettings, is_test_name};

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
const PYTEST_SETTINGS: [&str; 4] = ["pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"];
/// The usual names of what tests need, as an extra or a dependency group.
const FOR_TESTS: [&str; 4] = ["test", "tests", "testing", "dev"];

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    sources: &["py"],
    is_interpreted: true,
    locks: &[
        (&["uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"], &["pyproject.toml"]),
        (&["pixi.lock"], &["pixi.toml", "pyproject.toml"]),
        (&["Pipfile.lock"], &["Pipfile"]),
    ],
    manifests: &["setup.py", "setup.cfg", "environment.yml"],
    dependencies,
    detect,
    folders: &[
        (Made::Packages, "__pypackages__", ""),
        (Made::Virtualenv, ".venv", ""),
        (Made::Virtualenv, ".pixi", ""),
        (Made::Virtualenv, "site-packages", ""),
        (Made::Virtualenv, "*", "pyvenv.cfg"),
        (Made::Virtualenv, "*", "conda-meta"),
        (Made::Cache, ".mypy_cache", ""),
        (Made::Cache, ".ruff_cache", ""),
        (Made::Cache, ".tox", ""),
        (Made::Cache, ".nox", ""),
        (Made::Litter, "__pycache__", ""),
        (Made::Litter, ".pytest_cache", ""),
        (Made::Litter, ".hypothesis", ""),
        (Made::Litter, ".ipynb_checkpoints", ""),
        (Made::Litter, ".eggs", ""),
        (Made::Litter, "*.egg-info", ""),
    ],
    litter: &[".coverage", "*.pyc"],
    build_files: &["pyproject.toml", "setup.py"],
    places: Places {
        movable: &[
            ("PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip"),
            ("PIP_CONFIG_FILE", "$XDG_CONFIG_HOME/pip/pip.conf"),
            ("UV_CACHE_DIR", "$XDG_CACHE_HOME/uv"),
            ("UV_TOOL_DIR", "$XDG_DATA_HOME/uv/tools"),
            ("UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/uv/python"),
            ("POETRY_CACHE_DIR", "$XDG_CACHE_HOME/pypoetry"),
            ("PRE_COMMIT_HOME", "$XDG_CACHE_HOME/pre-commit"),
            ("HF_HOME", "$XDG_CACHE_HOME/huggingface"),
        ],
        toolchains: &[
            "~/.pyenv",
            "~/.rye",
            "~/.conda/envs",
            "~/miniconda3",
            "~/miniforge3",
            "~/anaconda3",
            "~/micromamba",
            "~/.mamba/envs",
            "~/nltk_data",
        ],
        found_from_below: &["~/.python-version", "~/pyproject.toml", "~/setup.cfg"],
        search_paths: &[
            "PYTHONPATH",
            "VIRTUAL_ENV",
            "CONDA_PREFIX",
            "MAMBA_ROOT_PREFIX",
            "PYENV_ROOT",
        ],
        downloads: &[
            Downloads::new("$UV_PYTHON_INSTALL_DIR", 1, ""),
            Downloads::new("$HF_HOME/hub", 1, ""),
        ],
        settings: &[
            "$PIP_CONFIG_FILE",
            "~/.pip/pip.conf",
            "$XDG_CONFIG_HOME/uv/uv.toml",
            "$XDG_CONFIG_HOME/pypoetry/config.toml",
            "~/.condarc",
            "~/.mambarc",
        ],
        logins: &["$XDG_CONFIG_HOME/pypoetry/auth.toml", "$XDG_DATA_HOME/uv/credentials"],
        caches: &[("$UV_PYTHON_INSTALL_DIR", "uv")],
        ..Places::NONE
    },
    test_files: &["conftest.py"],
    test_settings: &[
        ("pyproject.toml", TestSettings::Sections(&["[tool.pytest"])),
        ("setup.cfg", TestSettings::Sections(&["[tool:pytest"])),
        ("tox.ini", TestSettings::Build),
        ("noxfile.py", TestSettings::TasksOf("nox")),
        ("conftest.py", TestSettings::Whole),
        ("pytest.*", TestSettings::Whole),
        (".pytest.*", TestSettings::Whole),
        ("sitecustomize.py", TestSettings::Whole),
        ("usercustomize.py", TestSettings::Whole),
    ],
    marks: Marks {
        declares: &["def test", "async def test"],
        asserts: &["assert", "pytest.raises"],
        skips: &[
            "mark.skip",
            "mark.xfail",
            "pytest.skip",
            "pytest.xfail",
            "pytest.importorskip",
            "collect_ignore",
            "__test__ = False",
            "unittest.skip",
            "@skip",
            "expectedFailure",
            "skipTest(",
            "SkipTest",
            "exit(0)",
        ],
    },
    lint_settings: &[
        ("pyproject.toml", &["[tool.ruff", "[tool.black", "[tool.mypy", "[tool.pylint"]),
        ("ruff.toml", &[]),
        (".ruff.toml", &[]),
        (".flake8", &[]),
    ],
    linters: &["ruff", "black", "isort", "flake8", "pylint", "mypy", "pyright", "pre-commit"],
    runners: &[
        Runner {
            name: "pytest",
            hurry: &["-x"],
            filters: &["-k"],
            groups: &["-m"],
            valued: &["-c", "-p", "--cov", "--rootdir", "--ignore", "--deselect", "--basetemp"],
            choose,
            keep_to,
            drop_coverage,
            ..Runner::BLANK
        },
        Runner {
            name: "unittest discover",
            hurry: &["-f"],
            filters: &["-k", "-p"],
            summons: &["-p"],
            valued: &["-t"],
            ..Runner::BLANK
        },
        Runner { name: "unittest", hurry: &["-f"], filters: &["-k"], choose, ..Runner::BLANK },
    ],
    prepare,
    signs: Signs {
        absent: &[
            "*: can't open file *",
            "ERROR: file or directory not found: *",
            "ERROR: not found: *",
        ],
        not_loaded: &[
            "ImportError while loading conftest*",
            "ImportError: Failed to import test module*",
            "*_ ERROR collecting *",
            "* during collection !*",
        ],
        code_errors: &[
            "*IndentationError: *",
            "*TabError: *",
            "*ModuleNotFoundError: *",
            "*ImportError: cannot import name *",
        ],
        lint: &[
            "Found * error*.",
            "Found * error* (checked *",
            "*ould reformat*",
            "*.py:*:*: E* *",
            "*.py:*:*: F* *",
            "Your code has been rated at *",
        ],
        ..Signs::NONE
    },
    reader: Some(|| Box::<output::Python>::default()),
    name_starts: |path| {
        let module =
            path.strip_suffix(".py").map(|module| format!("{}.", module.replace('/', ".")));
        let folder = format!("{}/", path.trim_end_matches('/'));
        [format!("{path}::"), folder].into_iter().chain(module).collect()
    },
    ..Ecosystem::BLANK
};

fn dependencies(path: &str, text: &str) -> Option<Packages> {
    let requirement = |line: &str| {
        let line = line.split('#').next()?.trim().trim_end_matches('\\').trim_end();
        let is_in_name = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
        let (name, versions) =
            line.split_at(line.find(|letter| !is_in_name(letter)).unwrap_or(line.len()));
        name.starts_with(char::is_alphanumeric)
            .then(|| (name.to_lowercase().replace('_', "-"), versions.trim().into()))
    };
    if matches_any_path(REQUIREMENT_LISTS, path) {
        return Some(text.lines().filter_map(requirement).collect());
    }
    let manifest = matches_any_path(&["pyproject.toml", "Pipfile"], path)
        .then(|| toml::from_str(text).ok())??;
    let lists = ["project.dependencies", "project.optional-dependencies.*", "dependency-groups.*"];
    let items =
        values_at(&manifest, &lists).into_iter().filter_map(|list| list.as_array()).flatten();
    let tables = ["tool.poetry.*dependencies", "tool.poetry.group.*.dependencies", "*packages"];
    Some(
        items
            .filter_map(|item| requirement(item.as_str()?))
            .chain(packages_at(&manifest, &tables))
            .collect(),
    )
}

fn detect(search: &mut Search) {
    let run = if search.has("uv.lock") {
        install_with_uv(search);
        // Under another index than the lock file's, a plain run would rewrite it.
        "uv run --frozen".into()
    } else if search.has("poetry.lock") {
        search.install("poetry install");
        "poetry run".into()
    } else {
        format!("{} -m", install_with_pip(search))
    };
    let python = run.strip_suffix(" -m").map_or_else(|| format!("{run} python"), String::from);
    if let Some(arguments) = unittest_arguments(search) {
        search.check(format!("{python} {arguments}"));
    } else if uses_pytest(search) {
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

/// What to try in place of an inferred check that has failed with this output. pytest may be
/// installed apart from the project's Python, as by pipx.
pub fn other_form(check: &str, output: &str) -> Option<String> {
    let own = check.strip_prefix("python3 -m ").filter(|own| own.starts_with("pytest"))?;
    output.contains("No module named pytest").then(|| own.into())
}

fn install_with_uv(search: &mut Search) {
    let extra =
        for_tests(search, "project.optional-dependencies").map(|name| format!(" --extra {name}"));
    let group = for_tests(search, "dependency-groups").filter(|name| *name != "dev");
    let group = group.map(|name| format!(" --group {name}"));
    let options: String = extra.into_iter().chain(group).collect();
    search.install(format!("uv sync --frozen{options}"));
}

/// Returns the Python that has the packages.
fn install_with_pip(search: &mut Search) -> String {
    let folder =
        [".venv", "venv"].into_iter().find(|name| search.has(&format!("{name}/bin/python")));
    let lists = REQUIREMENTS.iter().filter(|file| search.has(file));
    let mut wanted: Vec<_> = lists.map(|file| format!("-r {file}")).collect();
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
        search.found.bootstrap.push(format!(
            "[ -d {folder} ] || (python3 -m venv {folder} && echo '*' >{folder}/.gitignore)"
        ));
        search.found.env.push(("PATH".into(), format!("{{workspace}}/{folder}/bin:$PATH")));
        // `--group` needs a newer pip than most Pythons come with.
        if group.is_some() {
            search.install(format!("{python} -m pip install -q 'pip>=25.1'"));
        }
        search.install(format!("{python} -m pip install -q {}", wanted.join(" ")));
    }
    python
}

fn asks_for_pytest(search: &Search) -> bool {
    let mut files = MANIFESTS.iter().chain(&REQUIREMENTS).chain(&["tox.ini"]);
    search.has("pytest.ini") || files.any(|file| search.mentions(file, "pytest"))
}

fn uses_pytest(search: &Search) -> bool {
    let has_tests = || !search.tests_like(&["test_*.py", "*_test.py", "conftest.py"]).is_empty();
    unittest_arguments(search).is_none() && (asks_for_pytest(search) || has_tests())
}

/// How Python runs the tests by itself, if none of them needs pytest.
fn unittest_arguments(search: &Search) -> Option<String> {
    if asks_for_pytest(search) {
        return None;
    } else if search.mentions("manage.py", "django") {
        return Some("manage.py test".into());
    }
    let tests = search.tests_like(&["test*.py", "conftest.py"]);
    let texts: Vec<_> = tests.iter().filter_map(|file| search.files.read(file)).collect();
    let needs_pytest = |text: &String| text.contains("pytest") || text.contains("\ndef test");
    if texts.iter().any(needs_pytest) || !texts.iter().any(|text| text.contains("unittest")) {
        return None;
    }
    let folder = tests.iter().find_map(|file| file.split_once('/')).map(|(folder, _)| folder);
    Some(match folder.filter(|folder| !search.has(&format!("{folder}/__init__.py"))) {
        Some(folder) => format!("-m unittest discover -s {folder}"),
        None => "-m unittest".into(),
    })
}

/// The entry for tests in a table of `pyproject.toml`.
fn for_tests(search: &Search, table: &str) -> Option<&'static str> {
    let manifest = toml::from_str(&search.files.read("pyproject.toml")?).ok()?;
    FOR_TESTS.into_iter().find(|name| packages_at(&manifest, &[table]).contains_key(*name))
}

/// A test runs with all of its parameters, and a file that has none of the tests runs whole.
fn keep_to(paths: &[String], tests: &[String]) -> Option<Vec<String>> {
    let in_file = |path: &String| {
        let own = tests.iter().filter(|test| test.starts_with(&format!("{path}::")));
        let mut own: Vec<_> =
            own.filter_map(|test| test.split('[').next()).map(String::from).collect();
        own.dedup();
        if own.is_empty() { vec![path.clone()] } else { own }
    };
    Some(paths.iter().flat_map(in_file).collect())
}

/// The option belongs to a plugin, so pytest refuses it in a project that measures no coverage.
fn drop_coverage(words: &mut Vec<&str>, files: &dyn Files) {
    let settings = PYTEST_SETTINGS.iter().filter_map(|file| files.read(file));
    let mut options = settings.filter_map(|text| Some(text.split_once("addopts")?.1.to_owned()));
    if words.iter().any(|word| word.starts_with("--cov"))
        || options.any(|text| text.split("\n[").next().is_some_and(|own| own.contains("--cov")))
    {
        words.push("--no-cov");
    }
}

fn choose(path: &str) -> Option<Vec<String>> {
    let is_test = path.ends_with(".py") && is_test_name(path) && !path.ends_with("conftest.py");
    is_test.then(|| vec![path.to_owned()])
}

/// A project that has its own use for pytest's report keeps it.
fn prepare(run: &mut Preparation) {
    let (own, report) =
        (run.variable("PYTEST_ADDOPTS").unwrap_or_default(), run.scratch.join("pytest.xml"));
    let is_taken = own.contains("junit")
        || run.command.contains("junit")
        || PYTEST_SETTINGS.iter().any(|file| run.mentions(file, "junitxml"))
        || PYTEST_SETTINGS.iter().any(|file| run.mentions(file, "junit-xml"));
    if let Some(path) = report.to_str().and_then(|path| shlex::try_quote(path).ok())
        && !is_taken
    {
        run.set("PYTEST_ADDOPTS", format!("{own} --junitxml={path}"));
        run.expect_reports(report);
    }
}
