//! The description of one language's tools. Most entries are [patterns](crate::pattern).

use crate::detect::Search;
use crate::harness::Preparation;
use crate::results::Reader;
use crate::{Files, Made, Packages, Places, TestSettings};

pub(crate) struct Ecosystem {
    /// The endings of its source files.
    pub(crate) sources: &'static [&'static str],
    /// Whether its runners load those files as they are, with no build to wait for.
    pub(crate) is_interpreted: bool,
    /// Lock files, each group with the manifests whose change rewrites it.
    pub(crate) locks: &'static [(&'static [&'static str], &'static [&'static str])],
    /// Other files that decide what gets installed.
    pub(crate) manifests: &'static [&'static str],
    /// The packages that a file names, given its path and its text. None if it is no such manifest.
    pub(crate) dependencies: fn(&str, &str) -> Option<Packages>,
    /// A project's own settings for its package managers, which may name a secret variable.
    pub(crate) package_settings: &'static [&'static str],
    /// Finds the commands that install and check a project.
    pub(crate) detect: fn(&mut Search),

    /// The folders that its tools make: the kind, the name, and a file that must be there too.
    pub(crate) folders: &'static [(Made, &'static str, &'static str)],
    /// The single files that they leave behind.
    pub(crate) litter: &'static [&'static str],
    /// Beside one of these, a folder named like `build` holds a build's output.
    pub(crate) build_files: &'static [&'static str],
    /// Where they keep things in the user's home.
    pub(crate) places: Places,

    /// Names of test files, beyond the conventions that all languages share.
    pub(crate) test_files: &'static [&'static str],
    /// The files that decide how tests run, in lower case.
    pub(crate) test_settings: &'static [(&'static str, TestSettings)],
    pub(crate) marks: Marks,
    /// Files of lint settings. Where headers are given, only those sections are.
    pub(crate) lint_settings: &'static [(&'static str, &'static [&'static str])],

    /// The words that call a linter, a formatter or a type checker.
    pub(crate) linters: &'static [&'static str],
    /// The words that call a compiler or a bundler.
    pub(crate) builders: &'static [&'static str],
    pub(crate) runners: &'static [Runner],
    /// The command lines that a call such as `npm test` stands for.
    pub(crate) expand: fn(&[String], &dyn Files) -> Option<Vec<String>>,
    /// Has the runners report test by test, and really run.
    pub(crate) prepare: fn(&mut Preparation),
    pub(crate) signs: Signs,
    /// Reads the names and counts that the runners print.
    pub(crate) reader: Option<fn() -> Box<dyn Reader>>,
    /// How the name of a test starts if it is in the file with this path.
    pub(crate) name_starts: fn(&str) -> Vec<String>,
}

impl Ecosystem {
    pub(crate) const BLANK: Self = Self {
        sources: &[],
        is_interpreted: false,
        locks: &[],
        manifests: &[],
        dependencies: |_, _| None,
        package_settings: &[],
        detect: |_| {},
        folders: &[],
        litter: &[],
        build_files: &[],
        places: Places::NONE,
        test_files: &[],
        test_settings: &[],
        marks: Marks::NONE,
        lint_settings: &[],
        linters: &[],
        builders: &[],
        runners: &[],
        expand: |_, _| None,
        prepare: |_| {},
        signs: Signs::NONE,
        reader: None,
        name_starts: |_| Vec::new(),
    };
}

/// How to run a part of a suite.
pub(crate) struct Runner {
    /// The words that call it.
    pub(crate) name: &'static str,
    /// The option that ends a run at its first failure, then any that leave out its own linter.
    pub(crate) hurry: &'static [&'static str],
    /// The options that choose tests by their value.
    pub(crate) filters: &'static [&'static str],
    /// The options that choose a whole group of tests, such as a package, or leave one out.
    pub(crate) groups: &'static [&'static str],
    /// The option that makes it go on after a failure, if it stops by default.
    pub(crate) keep_going: Option<&'static str>,
    /// Whether a folder stands for the files in it alone, unless `...` follows.
    pub(crate) is_shallow: bool,
    /// Other options with a value, which must not be taken for the path of a test.
    pub(crate) valued: &'static [&'static str],
    /// Those of the filters whose value may name tests that do not run unless they are named.
    pub(crate) summons: &'static [&'static str],
    /// Whether a path or a bare word can only narrow the run. Otherwise it may add tests or goals.
    pub(crate) only_narrows: bool,
    /// The arguments that run one file. None if the file is not this runner's.
    pub(crate) choose: fn(&str) -> Option<Vec<String>>,
    /// The option that takes all of those as one list, if they cannot stand alone.
    pub(crate) list: Option<&'static str>,
    /// What takes the place of those arguments, so that only the tests with these names run.
    pub(crate) keep_to: fn(&[String], &[String]) -> Option<Vec<String>>,
    /// Changes a call's words so that it asks for no coverage, which a few files could not reach.
    pub(crate) drop_coverage: fn(&mut Vec<&str>, &dyn Files),
}

impl Runner {
    pub(crate) const BLANK: Self = Self {
        name: "",
        hurry: &[],
        filters: &[],
        groups: &[],
        keep_going: None,
        is_shallow: false,
        valued: &[],
        summons: &[],
        only_narrows: false,
        choose: |_| None,
        list: None,
        keep_to: |_, _| None,
        drop_coverage: |_, _| {},
    };
}

/// What a line of source starts a word with, if it declares a test, asserts, or switches a test off.
pub(crate) struct Marks {
    pub(crate) declares: &'static [&'static str],
    pub(crate) asserts: &'static [&'static str],
    pub(crate) skips: &'static [&'static str],
}

impl Marks {
    pub(crate) const NONE: Self = Self { declares: &[], asserts: &[], skips: &[] };
}

/// Lines of output that say one thing by themselves.
pub(crate) struct Signs {
    /// A runner found no test.
    pub(crate) no_tests: &'static [&'static str],
    /// The script, target or test that the command names is not there.
    pub(crate) absent: &'static [&'static str],
    /// A compiler gave up.
    pub(crate) not_built: &'static [&'static str],
    /// A file of tests failed before its tests could start.
    pub(crate) not_loaded: &'static [&'static str],
    /// An error of syntax, types or imports. A test can fail with one too, as on parsing bad JSON.
    pub(crate) code_errors: &'static [&'static str],
    /// A linter or a formatter objects.
    pub(crate) lint: &'static [&'static str],
}

impl Signs {
    pub(crate) const NONE: Self = Self {
        no_tests: &[],
        absent: &[],
        not_built: &[],
        not_loaded: &[],
        code_errors: &[],
        lint: &[],
    };
}
