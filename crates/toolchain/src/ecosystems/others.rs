//! What all tools share, and the little that is known of the remaining languages.

use crate::ecosystem::{Ecosystem, Marks, Signs};
use crate::results::{Summary, line_by_line};
use crate::{Downloads, Made, Places, Status};

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    sources: &[
        "swift", "dart", "ex", "exs", "erl", "hs", "ml", "lua", "pl", "pm", "t", "tcl", "zig",
        "jl", "r", "R", "clj",
    ],
    locks: &[
        (&["mix.lock"], &["mix.exs"]),
        (&["pubspec.lock"], &["pubspec.yaml"]),
        (&["Package.resolved"], &["Package.swift"]),
        (&["Podfile.lock"], &["Podfile"]),
        (&["flake.lock"], &["flake.nix"]),
    ],
    folders: &[
        (Made::Packages, ".terraform", ""),
        (Made::Packages, "deps", "../mix.exs"),
        (Made::Cache, ".dart_tool", ""),
        (Made::Cache, ".stack-work", ""),
        (Made::Cache, ".zig-cache", ""),
        (Made::Cache, "_build", "../mix.exs"),
        (Made::Cache, ".build", "../Package.swift"),
        (Made::Cache, "*", "CACHEDIR.TAG"),
    ],
    litter: &[".DS_Store"],
    places: Places {
        movable: &[
            ("XDG_CONFIG_HOME", "~/.config"),
            ("XDG_DATA_HOME", "~/.local/share"),
            ("XDG_STATE_HOME", "~/.local/state"),
            ("XDG_CACHE_HOME", "~/.cache"),
            ("MISE_DATA_DIR", "$XDG_DATA_HOME/mise"),
            ("GIT_CONFIG_GLOBAL", "~/.gitconfig"),
        ],
        toolchains: &[
            "$MISE_DATA_DIR/plugins",
            "$XDG_CONFIG_HOME/git/ignore",
            "$XDG_CONFIG_HOME/git/attributes",
            "$XDG_CONFIG_HOME/direnv",
            "$XDG_DATA_HOME/fonts",
            "~/.local/bin",
            "~/.local/lib",
            "~/.asdf",
            "~/.ghcup",
            "~/.opam",
            "~/.juliaup",
            "~/.swiftly",
            "~/.linuxbrew",
            "~/.nix-profile",
        ],
        found_from_below: &["~/.tool-versions", "~/.editorconfig", "~/.gitignore"],
        search_paths: &["PERL5LIB", "ASDF_DATA_DIR"],
        downloads: &[Downloads::new("$MISE_DATA_DIR/installs", 2, "")],
        settings: &[
            "$GIT_CONFIG_GLOBAL",
            "$XDG_CONFIG_HOME/git/config",
            "$XDG_CONFIG_HOME/mise/config.toml",
        ],
        logins: &[
            "~/.netrc",
            "~/.git-credentials",
            "~/.ssh/config",
            "~/.ssh/known_hosts",
            "$XDG_CONFIG_HOME/git/credentials",
        ],
        shared: &[
            "~",
            "~/.local",
            "~/Desktop",
            "~/Documents",
            "~/Downloads",
            "$XDG_CONFIG_HOME",
            "$XDG_DATA_HOME",
            "$XDG_STATE_HOME",
            "$XDG_CACHE_HOME",
        ],
        caches: &[("$XDG_CACHE_HOME", "sh"), ("~/Library/Caches", "open")],
    },
    test_files: &["*Test.swift", "*Tests.swift", "*Spec.swift", "*_spec.lua", "*.t"],
    marks: Marks {
        declares: &["test \""],
        asserts: &["assert", "XCTAssert"],
        skips: &["exit 0", "exit(0)"],
    },
    lint_settings: &[(".editorconfig", &[]), (".swiftlint.yml", &[])],
    signs: Signs { no_tests: &["There are no tests*", "Result: NOTESTS"], ..Signs::NONE },
    // Perl's prove
    reader: Some(|| {
        line_by_line(|line, _| match line.words {
            ["Result:", "PASS"] => Some(Summary::Uncounted(Status::Passed)),
            ["Result:", "FAIL"] => Some(Summary::Uncounted(Status::Failed)),
            _ => None,
        })
    }),
    ..Ecosystem::BLANK
};
