//! C and C++: CMake, ctest and GoogleTest.

use crate::ecosystem::{Ecosystem, Marks, Runner, Signs};
use crate::results::{Line, Reader, Roll, Summary, number, out_of, status};
use crate::{Counts, Places, Status, TestSettings};

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    sources: &["c", "h", "cc", "cpp", "cxx", "hh", "hpp", "m", "mm"],
    detect: |search| {
        if ["enable_testing", "CTest"].iter().any(|word| search.mentions("CMakeLists.txt", word)) {
            search.check("cmake -B build && cmake --build build && ctest --test-dir build");
        }
    },
    build_files: &["CMakeLists.txt", "meson.build"],
    places: Places {
        search_paths: &[
            "LD_LIBRARY_PATH",
            "LIBRARY_PATH",
            "CPATH",
            "PKG_CONFIG_PATH",
            "CMAKE_PREFIX_PATH",
            "CUDA_HOME",
        ],
        ..Places::NONE
    },
    test_settings: &[
        ("cmakelists.txt", TestSettings::Build),
        ("cmakepresets.json", TestSettings::Build),
        ("meson.build", TestSettings::Build),
        ("ctest*.cmake", TestSettings::Whole),
    ],
    marks: Marks {
        declares: &["TEST(", "TEST_F("],
        asserts: &["assert", "ASSERT_", "EXPECT_"],
        skips: &["GTEST_SKIP", "exit(0)"],
    },
    lint_settings: &[(".clang-format", &[])],
    linters: &["clang-format", "clang-tidy", "cppcheck"],
    builders: &["cmake", "cc", "gcc", "g++", "clang"],
    runners: &[Runner {
        name: "ctest",
        hurry: &["--stop-on-failure"],
        filters: &["-R"],
        groups: &["-E", "-L"],
        valued: &["--test-dir"],
        only_narrows: true,
        ..Runner::BLANK
    }],
    signs: Signs {
        no_tests: &["No tests were found*"],
        not_built: &["CMake Error*", "make*: *** No rule to make target *, needed by *"],
        // javac has the same form.
        code_errors: &["*: error: *", "*: fatal error: *", "*: undefined reference to *"],
        lint: &["*: code should be clang-formatted*"],
        ..Signs::NONE
    },
    reader: Some(|| Box::<Ctest>::default()),
    ..Ecosystem::BLANK
};

/// ctest's total takes in the tests that it skipped.
#[derive(Default)]
struct Ctest {
    skipped: u64,
}

impl Reader for Ctest {
    fn read(&mut self, &Line { text, words, .. }: &Line, roll: &mut Roll) -> Option<Summary> {
        let (total, failed) = match *words {
            [_, "Test", index, name, .., "sec"] if index.starts_with('#') => {
                let status = match text.split_once("***").map(|(_, ending)| ending) {
                    None => Status::Passed,
                    Some(ending) if ending.starts_with("Skipped") => Status::Skipped,
                    Some(ending) if ending.contains("(Disabled)") => Status::Skipped,
                    Some(_) => Status::Failed,
                };
                self.skipped += u64::from(text.contains("***Skipped"));
                roll.add(name, status);
                return None;
            }
            [_, "tests", "passed", "out", "of", total] => (total, 0),
            [_, "tests", "passed", failed, "tests", "failed", "out", "of", total] => {
                (total, number(failed)?)
            }
            ["[", kind @ ("PASSED" | "FAILED" | "SKIPPED"), "]", count, ..] => {
                return Some(Summary::More(Counts::of(status(kind)?, number(count)?)));
            }
            _ => return None,
        };
        out_of(total, Counts { passed: 0, failed, skipped: std::mem::take(&mut self.skipped) })
    }
}
