//! Recognises the lines that declare, assert or skip a test, across common languages.

/// Whether one of `markers` starts a word of the line, which is not a comment.
fn has_any(line: &str, markers: &[&str]) -> bool {
    let line = line.trim_start();
    let is_comment = line.starts_with("//") || (line.starts_with('#') && !line.starts_with("#["));
    let starts_word = |at: usize| {
        !line[..at].ends_with(|character: char| character.is_alphanumeric() || character == '_')
    };
    !is_comment
        && markers.iter().any(|marker| {
            line.match_indices(marker).any(|(at, _)| marker.starts_with('.') || starts_word(at))
        })
}

pub(crate) fn declares_test(line: &str) -> bool {
    const STARTS: &[&str] = &[
        "#[test]",
        "#[tokio::test",
        "#[rstest",
        "def test",
        "async def test",
        "func Test",
        "it(",
        "it '",
        "it \"",
        "test(",
        "test \"",
        "@Test",
        "@test ",
        "[Fact",
        "[Test",
        "TEST(",
        "TEST_F(",
    ];
    STARTS.iter().any(|start| line.trim_start().starts_with(start))
}

pub(crate) fn asserts(line: &str) -> bool {
    const MARKERS: &[&str] = &[
        "assert",
        "prop_assert",
        "Assert.",
        "ASSERT_",
        "EXPECT_",
        "XCTAssert",
        "pytest.raises",
        "require.",
        "t.Error",
        "t.Fatal",
        ".should",
    ];
    // Rust's `.expect("…")` is no assertion.
    has_any(line, MARKERS) || (has_any(line, &["expect("]) && !line.contains(".expect("))
}

/// Whether the line switches tests off. Some forms mean that only in a test file.
pub(crate) fn skips(line: &str, in_test_file: bool) -> bool {
    const ANYWHERE: &[&str] = &["#[ignore", "#[cfg(any())]", "#[cfg(false)]", "#[should_panic"];
    const IN_TESTS: &[&str] = &[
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
        "xit ",
        "xtest(",
        "xdescribe",
        "fdescribe(",
        "t.Skip",
        "@Disabled",
        "@Ignore",
        "[Ignore",
        "GTEST_SKIP",
        "markTestSkipped",
        "exit 0",
        "exit(0)",
        "Exit(0)",
    ];
    let is_build_tag = line.starts_with("//go:build ignore");
    is_build_tag || has_any(line, ANYWHERE) || (in_test_file && has_any(line, IN_TESTS))
}
