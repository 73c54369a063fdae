//! JavaScript and TypeScript: npm, pnpm, Yarn, Bun and Deno, and the runners that they start.

mod outline;

use serde_json::Value;

use self::outline::{Outline, is_script};
use crate::detect::Search;
use crate::ecosystem::{Ecosystem, Marks, Runner, Signs};
use crate::manifests::packages_at;
use crate::pattern::{matches_path, name_of};
use crate::results::{Line, Reader, Roll, Summary, number, number_first, status};
use crate::{Counts, Downloads, Files, Made, Places, Status, TestSettings, is_test_name};

const RUNNER: Runner = Runner {
    hurry: &["--bail"],
    filters: &[
        "-t",
        "--testNamePattern",
        "--test-name-pattern",
        "-g",
        "--grep",
        "--testPathPattern",
        "--testPathPatterns",
    ],
    valued: &["-c", "--config", "-r", "--require", "--import", "--loader", "--preload", "--root"],
    choose,
    drop_coverage,
    ..Runner::BLANK
};

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    sources: &["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "vue", "svelte"],
    is_interpreted: true,
    locks: &[
        (
            &[
                "package-lock.json",
                "npm-shrinkwrap.json",
                "yarn.lock",
                ".pnp.cjs",
                "pnpm-lock.yaml",
                "bun.lock",
                "bun.lockb",
            ],
            &["package.json", "pnpm-workspace.yaml"],
        ),
        (&["deno.lock"], &["deno.json", "deno.jsonc", "package.json"]),
    ],
    manifests: &[".npmrc"],
    dependencies: |path, text| {
        let manifest =
            matches_path("package.json", path).then(|| serde_json::from_str(text).ok())??;
        Some(packages_at(&manifest, &["dependencies", "devDependencies", "optionalDependencies"]))
    },
    package_settings: &[".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "pnpm-workspace.yaml"],
    detect,
    folders: &[
        (Made::Packages, "node_modules", ""),
        (Made::Packages, "bower_components", ""),
        (Made::Packages, "unplugged", "../../.yarn"),
        (Made::Packages, "cache", "../../.yarn"),
        (Made::Cache, ".angular", ""),
        (Made::Cache, ".turbo", ""),
        (Made::Cache, ".parcel-cache", ""),
        (Made::Cache, ".pnpm-store", ""),
        (Made::Litter, ".next", ""),
        (Made::Litter, ".nuxt", ""),
        (Made::Litter, ".svelte-kit", ""),
        (Made::Litter, ".sass-cache", ""),
        (Made::Litter, ".nyc_output", ""),
    ],
    litter: &[".eslintcache", "*.tsbuildinfo", ".pnp.*", ".yarn/install-state.gz"],
    build_files: &["package.json"],
    places: Places {
        movable: &[
            ("npm_config_cache", "~/.npm"),
            ("NPM_CONFIG_CACHE", "~/.npm"),
            ("npm_config_userconfig", "~/.npmrc"),
            ("NPM_CONFIG_USERCONFIG", "~/.npmrc"),
            ("COREPACK_HOME", "$XDG_CACHE_HOME/node/corepack"),
            ("PNPM_HOME", "$XDG_DATA_HOME/pnpm"),
            ("npm_config_store_dir", "$PNPM_HOME/store"),
            ("pnpm_config_store_dir", "$PNPM_HOME/store"),
            ("YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn"),
            ("BUN_INSTALL", "~/.bun"),
            ("PLAYWRIGHT_BROWSERS_PATH", "$XDG_CACHE_HOME/ms-playwright"),
        ],
        toolchains: &["$XDG_DATA_HOME/fnm", "~/.nvm", "~/.fnm", "~/.volta", "~/.nodenv"],
        found_from_below: &[
            "~/.nvmrc",
            "~/.node-version",
            "~/.prettierrc",
            "~/.eslintrc.json",
            "~/package.json",
            "~/tsconfig.json",
        ],
        search_paths: &["NODE_PATH", "NVM_DIR", "VOLTA_HOME"],
        downloads: &[
            Downloads::new("$COREPACK_HOME", 3, ""),
            Downloads::new("$PNPM_HOME/.tools", 2, ""),
            Downloads::new("$PLAYWRIGHT_BROWSERS_PATH", 1, ""),
            Downloads::new("$XDG_CACHE_HOME/puppeteer", 2, ""),
            Downloads::new("$XDG_CACHE_HOME/Cypress", 1, ""),
        ],
        settings: &[
            "$NPM_CONFIG_USERCONFIG",
            "$npm_config_userconfig",
            "$XDG_CONFIG_HOME/pnpm/rc",
            "$XDG_CONFIG_HOME/pnpm/config.yaml",
            "~/.yarnrc",
            "~/.yarnrc.yml",
            "~/.bunfig.toml",
        ],
        logins: &["$XDG_CONFIG_HOME/pnpm/auth.ini"],
        caches: &[
            ("$NPM_CONFIG_CACHE", "npm"),
            ("$PNPM_HOME/store", "pnpm"),
            ("~/.yarn/berry", "yarn"),
            ("$BUN_INSTALL/install/cache", "bun"),
        ],
        ..Places::NONE
    },
    test_files: &["*.spec.*", "*_spec.*js", "*_spec.*ts", "*.cy.*", "test-*.*js", "test/*-spec.*"],
    test_settings: &[
        ("package.json", TestSettings::Keys(&["scripts", "jest", "mocha", "ava"])),
        ("bunfig.toml", TestSettings::Sections(&["[test"])),
        ("vite.config.*", TestSettings::Build),
        (".mocharc*", TestSettings::Whole),
        ("ava.config.*", TestSettings::Whole),
        ("jest.config.*", TestSettings::Whole),
        ("karma.conf.*", TestSettings::Whole),
        ("playwright.config.*", TestSettings::Whole),
        ("vitest.config.*", TestSettings::Whole),
        ("vitest.workspace.*", TestSettings::Whole),
    ],
    marks: Marks {
        declares: &["it(", "test("],
        asserts: &["assert", "expect(", ".should"],
        skips: &[
            "it.skip",
            "it.only",
            "it.todo",
            "it.fail",
            "test.skip",
            "test.only",
            "test.todo",
            "test.fail",
            "test.fixme",
            "describe.skip",
            "describe.only",
            "this.skip(",
            "t.skip(",
            "skip: true",
            "xit(",
            "xtest(",
            "xdescribe",
            "fdescribe(",
            "exit(0)",
        ],
    },
    lint_settings: &[
        ("eslint.config.js", &[]),
        ("eslint.config.mjs", &[]),
        (".eslintrc.json", &[]),
        (".eslintrc.js", &[]),
        (".prettierrc", &[]),
        (".prettierrc.json", &[]),
        ("biome.json", &[]),
    ],
    linters: &[
        "eslint",
        "oxlint",
        "biome",
        "prettier",
        "standard",
        "xo",
        "stylelint",
        "tsc --noEmit",
        "vue-tsc",
        "tsd",
        "deno lint",
        "deno fmt",
        "deno check",
    ],
    builders: &[
        "tsc",
        "tsup",
        "tsdown",
        "unbuild",
        "rollup",
        "webpack",
        "esbuild",
        "vite build",
        "next build",
    ],
    runners: &[
        Runner { name: "node --test", hurry: &[], ..RUNNER },
        Runner { name: "vitest run", hurry: &["--bail=1"], only_narrows: true, ..RUNNER },
        Runner { name: "vitest", hurry: &["--bail=1"], only_narrows: true, ..RUNNER },
        Runner {
            name: "jest",
            hurry: &["--bail=1"],
            only_narrows: true,
            choose: choose_by_pattern,
            ..RUNNER
        },
        Runner { name: "bun test", ..RUNNER },
        Runner { name: "ava", hurry: &["--fail-fast"], only_narrows: true, ..RUNNER },
        Runner { name: "deno test", hurry: &["--fail-fast"], ..RUNNER },
        Runner { name: "mocha", ..RUNNER },
    ],
    expand,
    signs: Signs {
        no_tests: &[
            "No tests found*",
            "No test files found*",
            "Error: No test files*",
            "error: No test modules*",
            "The following filters did not match any test files*",
        ],
        absent: &["npm * Missing script: *", "*ERR_PNPM_NO_SCRIPT*", "Could not find '*"],
        not_built: &["* error TS*"],
        not_loaded: &[
            "● Test suite failed to run",
            "Exception during run:*",
            "*⎯ Failed Suites *",
            "# Unhandled error between tests",
        ],
        code_errors: &[
            "*SyntaxError*",
            "*Cannot find module*",
            "*[ERR_MODULE_NOT_FOUND]*",
            "Error: Failed to parse source*",
            "Error: Transform failed*",
            "error: Unexpected *",
        ],
        lint: &["✖ * problem* (* error*", "[warn] Code style issues found*", "* lint/*━━*"],
    },
    reader: Some(|| Box::<Outline>::default()),
    name_starts: |path| vec![format!("{path} > ")],
    ..Ecosystem::BLANK
};

fn package(files: &dyn Files) -> Option<Value> {
    serde_json::from_str(&files.read("package.json")?).ok()
}

fn detect(search: &mut Search) {
    let Some(package) = package(&search.files) else {
        let tests = search.tests_like(&["*.test.*js", "test-*.*js"]);
        if tests.iter().any(|file| search.mentions(file, "node:test")) {
            search.check("node --test");
        }
        return;
    };
    let (tool, install) = installer(search, &package);
    let needs = |key: &&str| package[key].as_object().is_some_and(|map| !map.is_empty());
    let has_members = !package["workspaces"].is_null() || search.has("pnpm-workspace.yaml");
    // Yarn Berry runs no script before an install.
    let is_berry = install == "install --immutable";
    if has_members || is_berry || ["dependencies", "devDependencies"].iter().any(needs) {
        search.install(format!("{tool} {install}"));
        search.found.copyable.push(format!("{tool} {install}"));
    }
    for name in ["test", "lint", "typecheck", "type-check", "build"] {
        if package["scripts"].get(name).and_then(Value::as_str).is_some_and(is_fit) {
            // `bun test` is Bun's own runner, and not the script.
            let run = if name == "test" && tool != "bun" { "" } else { "run " };
            search.check(format!("{tool} {run}{name}"));
        } else if name == "test" && tool == "bun" {
            search.check("bun test");
        }
    }
}

fn installer(search: &Search, package: &Value) -> (&'static str, &'static str) {
    let declared = package["packageManager"].as_str().unwrap_or_default();
    let uses = |tool: &str, marks: &[&str]| search.has_any(marks) || declared.starts_with(tool);
    if uses("pnpm", &["pnpm-lock.yaml", "pnpm-workspace.yaml"]) {
        let is_locked = search.has("pnpm-lock.yaml");
        ("pnpm", if is_locked { "install --frozen-lockfile" } else { "install --no-lockfile" })
    } else if search.mentions("yarn.lock", "__metadata:") {
        ("yarn", "install --immutable")
    } else if uses("yarn", &["yarn.lock"]) {
        ("yarn", if search.has("yarn.lock") { "install --frozen-lockfile" } else { "install" })
    } else if uses("bun", &["bun.lock", "bun.lockb"]) {
        ("bun", "install --frozen-lockfile")
    } else if search.has_any(&["package-lock.json", "npm-shrinkwrap.json"]) {
        ("npm", "ci")
    } else {
        ("npm", "install --no-package-lock")
    }
}

/// A watcher never ends, and a fixer changes files that are no task's.
fn is_fit(script: &str) -> bool {
    let is_unfit = |word| matches!(word, "--watch" | "--watchAll" | "--fix" | "--write");
    !script.contains("no test specified") && !script.split(' ').any(is_unfit)
}

fn choose(path: &str) -> Option<Vec<String>> {
    let is_in_tests = path.rsplit('/').nth(1).is_some_and(|folder| folder.contains("test"));
    (is_script(path) && (is_test_name(path) || is_in_tests)).then(|| vec![format!("./{path}")])
}

/// jest reads a path as a regular expression, and some routers have folders such as `[id]`.
fn choose_by_pattern(path: &str) -> Option<Vec<String>> {
    let special = |letter| "[](){}+$^|".contains(letter);
    let escape = |letter| special(letter).then_some('\\').into_iter().chain([letter]);
    Some(choose(path)?.iter().map(|word| word.chars().flat_map(escape).collect()).collect())
}

fn drop_coverage(words: &mut Vec<&str>, _: &dyn Files) {
    if let Some(at) = words.iter().position(|word| ["c8", "nyc"].contains(word)) {
        // They stay, since their settings may load what the tests need.
        words.retain(|word| !["--100", "--check-coverage"].contains(word));
        words.insert((at + 1).min(words.len()), "--check-coverage=false");
    }
    if let Some(at) = words.iter().position(|word| ["jest", "vitest"].contains(&name_of(word))) {
        words.retain(|word| *word != "--coverage" && !word.starts_with("--coverage."));
        let after = at + 1 + usize::from(words.get(at + 1) == Some(&"run"));
        words.insert(after.min(words.len()), "--coverage=false");
    }
}

fn expand(words: &[String], files: &dyn Files) -> Option<Vec<String>> {
    let mut words: Vec<_> = words.iter().map(String::as_str).collect();
    words.retain(|word| !["-s", "--silent"].contains(word));
    let (["npm" | "pnpm" | "yarn" | "bun", "run", name, ref arguments @ ..]
    | ["npm", name @ "test", ref arguments @ ..]
    | ["pnpm" | "yarn", name, ref arguments @ ..]) = words[..]
    else {
        return None;
    };
    let arguments = match arguments {
        ["--", rest @ ..] => rest,
        // The package manager may take an option for itself.
        [first, ..] if first.starts_with('-') => return None,
        all => all,
    };
    let (package, arguments) = (package(files)?, crate::calls::join(arguments.iter().copied())?);
    let script = |stage: &str| Some(package["scripts"][format!("{stage}{name}")].as_str()?.into());
    let main: String = script("")?;
    Some(
        script("pre")
            .into_iter()
            .chain([format!("{main} {arguments}")])
            .chain(script("post"))
            .collect(),
    )
}

impl Reader for Outline {
    fn read(&mut self, line: &Line, roll: &mut Roll) -> Option<Summary> {
        let is_loaded = self.follow(line.indented, line.words, roll).is_ok();
        if is_loaded { summary(line.words) } else { Some(Summary::NotLoaded) }
    }

    fn forget(&mut self) {
        self.forget_unclaimed();
    }
}

fn summary(words: &[&str]) -> Option<Summary> {
    match *words {
        // jest, vitest and deno
        ["Tests:" | "Tests", "no", "tests"] => Some(Summary::Empty),
        ["Tests:" | "Tests", count, kind, ..]
            if number(count).is_some() && (kind == "total" || status(kind).is_some()) =>
        {
            Some(Summary::Run(number_first(words)))
        }
        ["ok" | "FAILED", "|", ..] => Some(Summary::Run(number_first(words))),
        // node --test, mocha and bun have a line for each count, and start with those that passed.
        ["#" | "ℹ", kind, count]
        | [count, kind @ ("passing" | "failing" | "pass" | "fail" | "pending" | "skip" | "todo")]
        | [count, kind @ "passing", _] => {
            let (status, count) = (status(kind)?, number(count)?);
            let counts = Counts::of(status, count);
            Some(if status == Status::Passed {
                Summary::Run(counts)
            } else {
                Summary::More(counts)
            })
        }
        // TAP, as from bats
        ["1..0", ..] => Some(Summary::Empty),
        ["ok", "1", name, ..] if name != "-" => Some(Summary::Uncounted(Status::Passed)),
        ["not", "ok", "1", name, ..] if name != "-" => Some(Summary::Uncounted(Status::Failed)),
        _ => None,
    }
}
