//! Composer and PHPUnit.

use crate::ecosystem::{Ecosystem, Marks, Runner, Signs};
use crate::manifests::packages_at;
use crate::pattern::matches_path;
use crate::results::{line_by_line, out_of, word_first};
use crate::{Counts, Made, Places, TestSettings};

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    sources: &["php"],
    locks: &[(&["composer.lock"], &["composer.json"])],
    dependencies: |path, text| {
        let manifest =
            matches_path("composer.json", path).then(|| serde_json::from_str(text).ok())??;
        Some(packages_at(&manifest, &["require", "require-dev"]))
    },
    folders: &[(Made::Packages, "vendor", "composer/installed.json")],
    places: Places {
        movable: &[("COMPOSER_HOME", "$XDG_CONFIG_HOME/composer")],
        settings: &["$COMPOSER_HOME/config.json"],
        logins: &["$COMPOSER_HOME/auth.json"],
        shared: &["$COMPOSER_HOME"],
        ..Places::NONE
    },
    test_files: &["*Test.php", "*Spec.php"],
    test_settings: &[("phpunit.xml*", TestSettings::Whole)],
    marks: Marks {
        declares: &["public function test"],
        asserts: &["assert"],
        skips: &["markTestSkipped"],
    },
    linters: &["phpstan", "psalm", "phpcs", "php-cs-fixer"],
    runners: &[Runner {
        name: "phpunit",
        filters: &["--filter"],
        valued: &["-c"],
        ..Runner::BLANK
    }],
    signs: Signs {
        no_tests: &["No tests executed*"],
        not_built: &["*Parse error: *"],
        ..Signs::NONE
    },
    reader: Some(|| {
        line_by_line(|line, _| match line.words {
            ["OK", count, "test" | "tests", ..] => {
                out_of(count.strip_prefix('(')?, Counts::default())
            }
            ["Tests:", count, "Assertions:", ..] => out_of(count, word_first(line.words)),
            _ => None,
        })
    }),
    ..Ecosystem::BLANK
};
