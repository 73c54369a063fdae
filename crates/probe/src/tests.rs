//! What is planted in each language, what is left alone, and how inline tests move.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{
    Edit, Purpose, choose, differ_only_in_tests, inline_tests, plant, with_modules_of,
    with_tests_of,
};

fn changes(path: &str, old: &str, new: &str) -> Vec<String> {
    let mut probes = choose(&[Edit { path, old, new }], Purpose::Behaviour, 20);
    probes.truncate(probes.iter().filter(|probe| !probe.is_spare).count().max(3));
    probes.sort_by_key(|probe| probe.line);
    probes.into_iter().map(|probe| format!("{}: {}", probe.line, probe.change)).collect()
}

#[test]
fn every_language_gets_its_comparison_flipped_and_its_statement_dropped() {
    for (path, code, dropped) in [
        ("a.py", "def f(n):\n    if n > 9:\n        save(n)\n", "save(n)"),
        ("a.js", "function f(n) {\n  if (n > 9)\n    save(n);\n}", "save(n);"),
        ("a.ts", "function f(n: number) {\n  if (n > 9)\n    save(n);\n}", "save(n);"),
        ("a.tsx", "function f(n: number) {\n  if (n > 9)\n    save(<A />);\n}", "save(<A />);"),
        ("a.rs", "fn f(n: u8) {\n  if n > 9 {\n    save(n);\n}}", "save(n);"),
        ("a.go", "package a; func f(n int) {\n  if n > 9 {\n    save(n)\n}}", "save(n)"),
        ("A.java", "class A { void f(int n) {\n  if (n > 9)\n    save(n);\n}}", "save(n);"),
        ("a.rb", "def f(n)\n  if n > 9\n    save(n)\n  end\n  nil\nend", "save(n)"),
        ("a.c", "void f(int n) {\n  if (n > 9)\n    save(n);\n}", "save(n);"),
        ("a.cpp", "void f(int n) {\n  if (n > 9)\n    a::save(n);\n}", "a::save(n);"),
    ] {
        let condition = if code.contains("(n > 9)") { "(n > 9)" } else { "n > 9" };
        let expected = [
            "2: `>` becoming `>=`",
            &format!("2: `{condition}` being negated"),
            &format!("3: `{dropped}` being dropped"),
        ];
        assert_eq!(changes(path, "", code), expected, "{path}");
    }
}

#[test]
fn logging_messages_comments_tests_and_old_lines_are_left_alone() {
    let old = "def f(n):\n    save(n > 1)\n";
    let new = "def f(n):\n    save( n>1 )\n    # n > 2\n    if n > 3:\n        log.info(n + 4)\n    print('a', 5)\n";
    assert_eq!(changes("a.py", old, new), [""; 0]);
    assert_eq!(
        changes("a.rs", "", "#[cfg(test)]\nmod tests { fn f() -> bool { 1 > 2 } }"),
        [""; 0]
    );
    assert_eq!(changes("docs/conf.py", "", "a = 1 > 2"), [""; 0]);
}

#[test]
fn a_boundary_that_no_test_could_see_is_not_moved() {
    assert_eq!(changes("a.py", "", "if n > most:\n    n = most\n"), ["1: `>` becoming `<=`"]);
    assert_eq!(changes("a.js", "", "let a = n < 0 ? -n : n;"), ["1: `<` becoming `>=`"]);
}

#[test]
fn a_comparison_outside_a_condition_is_negated_too() {
    for (path, code) in [
        ("a.go", "package a; func f() { isUp := height > limit }"),
        ("a.py", "is_up = height > limit"),
        ("a.rs", "fn f() { let is_up = height > limit; }"),
    ] {
        let expected = ["1: `>` becoming `>=`", "1: `height > limit` being negated"];
        assert_eq!(changes(path, "", code), expected, "{path}");
    }
    assert_eq!(changes("a.py", "", "is_up = height == limit"), ["1: `==` becoming `!=`"]);
}

#[test]
fn one_fault_is_not_planted_in_two_forms() {
    assert_eq!(changes("a.js", "", "if ((a === b)) {}"), ["1: `===` becoming `!==`"]);
}

#[test]
fn the_call_in_an_arm_is_dropped_unless_its_value_is_used() {
    let choice = "match token {\n Some(token) => put(token),\n None => log::warn!(\"No\"),\n }\n";
    let found = |code: String| changes("a.rs", "", &code);
    assert_eq!(found(format!("fn f() {{ {choice} end }}")), ["2: `put(token)` being dropped"]);
    assert_eq!(found(format!("fn f() {{ let put = {choice}; end }}")), [""; 0]);
}

#[test]
fn results_and_constants_change() {
    let new = "LIMIT = 5\ndef f(n):\n    return g(n)\ndef h():\n    return True\n";
    let expected =
        ["1: `5` becoming `6`", "3: `g(n)` becoming `None`", "5: `True` becoming `False`"];
    assert_eq!(changes("a.py", "", new), expected);
}

#[test]
fn other_text_has_a_hunk_undone_if_it_has_several() {
    let edit = Edit { path: "a.conf", old: "a=1\nb=1\nc=1\n", new: "a=2\nb=1\nc=2\n" };
    let texts: Vec<_> = choose(&[edit], Purpose::Behaviour, 9)
        .into_iter()
        .map(|probe| plant(edit.new, &[&probe]))
        .collect();
    assert_eq!(texts, ["a=1\nb=1\nc=2\n", "a=2\nb=1\nc=1\n"]);
    assert_eq!(choose(&[edit], Purpose::Upkeep, 9), []);
    assert_eq!(changes("a.conf", edit.old, "a=2\nb=1\nc=1\n"), [""; 0]);
    let spaced = changes("a.conf", edit.old, "\na=2\nb=1\nc=2\n");
    assert_eq!(spaced, ["2: the change being undone", "4: the change being undone"]);
    assert_eq!(changes("README.md", edit.old, edit.new), [""; 0]);
}

#[test]
fn probes_are_spread_over_files_and_functions() {
    let busy = format!("def f(n):\n{}def g(n):\n    return h(n)\n", "    n = n > 1\n".repeat(9));
    let edits =
        [("a.py", busy.as_str()), ("b.py", "A = 1")].map(|(path, new)| Edit { path, old: "", new });
    let places: Vec<_> = choose(&edits, Purpose::Behaviour, 3)
        .into_iter()
        .map(|probe| (probe.path, probe.line))
        .collect();
    assert_eq!(places, [("a.py".into(), 2), ("b.py".into(), 1), ("a.py".into(), 12)]);
}

#[test]
fn inline_tests_move_between_versions_of_a_file() {
    let old = "/// ```\n/// old();\n/// ```\nfn a() {}\n#[cfg(test)]\nmod tests { fn old() {} }\n";
    let new = "mod b;\n/// ```\n/// new();\n/// ```\nfn a() { 1 }\n/// ```\n/// c();\n/// ```\nfn c() {}\n#[test]\nfn added() {}\n";
    let mixed = with_modules_of("a.rs", &with_tests_of("a.rs", old, new).unwrap(), new);
    for wanted in ["/// new();\n/// ```\nfn a() {}", "#[test]\nfn added", "/// c();", "mod b;"] {
        assert!(mixed.contains(wanted), "{wanted} in {mixed}");
    }
    assert!(!mixed.contains("old") && !mixed.contains("fn c"), "{mixed}");
    assert_eq!(with_tests_of("a.rs", old, &old.replace("a() {}", "a() { 2 }")), None);

    let (old, new) =
        ("def f():\n    'F.'\n    return 1\n", "def f():\n    '>>> f()'\n    return 2\n");
    assert_eq!(with_tests_of("a.py", old, new).unwrap(), "def f():\n    '>>> f()'\n    return 1\n");
    assert!(inline_tests("a.py", new).contains(">>>") && inline_tests("a.py", old).is_empty());
}

#[test]
fn a_new_inline_test_changes_no_code() {
    let (old, test) = ("fn a() { 1 }\n", "#[cfg(test)]\nmod tests { fn b() {} }\n");
    assert!(differ_only_in_tests("a.rs", old, &format!("{old}\n{test}")));
    assert!(!differ_only_in_tests("a.rs", old, &format!("fn a() {{ 2 }}\n{test}")));
    assert!(!differ_only_in_tests("a.py", "if a:\n    b()\n    c()", "if a:\n    b()\nc()"));
}

#[test]
fn the_prose_around_a_doctest_is_no_test() {
    let python = "def f():\n    '''Before.\n\n    >>> f()\n    1\n\n    >>> f() + 1\n    2\n\n    After.\n    '''\n";
    let rust = "/// Before.\n/// ```\n/// assert_eq!(f(), 1);\n/// ```\n/// ```\n/// assert!(f() < 2);\n/// ```\n/// After.\nfn f() {}\n";
    let (windows, unclosed) =
        (python.replace('\n', "\r\n"), rust.replace("/// ```\n/// After.", ""));
    for (path, old) in [("a.py", python), ("a.py", &windows), ("a.rs", rust), ("a.rs", &unclosed)] {
        let is_edit = |from, to| with_tests_of(path, old, &old.replace(from, to)).is_some();
        assert!(!is_edit("Before", "First") && !is_edit("After", "Last"), "{old}");
        assert!(is_edit("1", "3") && is_edit("2", "3"), "{old}");
    }
    assert!(
        with_tests_of("a.py", python, &python.replace("Before.", ".. doctest-skip::")).is_some()
    );
    assert!(with_tests_of("a.rs", rust, &rust.replacen("```", "```ignore", 1)).is_some());
}

#[test]
fn a_test_in_a_nested_module_goes_back_into_it() {
    let old = "mod a { mod b {\nfn f() { 1 }\n#[test]\nfn old() {}\n} }\n";
    let new = old.replace("1", "2").replace("old", "new");
    let mixed = with_tests_of("a.rs", &new, old).unwrap();
    assert_eq!(mixed.replace('\n', ""), "mod a { mod b {fn f() { 2 }#[test]fn old() {}} }");
    assert!(with_tests_of("a.rs", "", old).unwrap().contains("mod b {\n#[test]"));
}

#[test]
fn a_difference_that_is_zero_at_the_boundary_hides_that_boundary() {
    let found = changes("a.js", "", "let a = n > 2 ? n - 2 : 0;");
    assert_eq!(found, ["1: `>` becoming `<=`", "1: `-` becoming `+`", "1: `2` becoming `3`"]);
}

#[test]
fn changed_text_is_undone_and_moved_or_wrapped_code_is_left_alone() {
    let old = "def a():\n    print('one')\ndef b():\n    Q = 'where x > 1'\ndef c():\n    log.info('a')\ndef d():\n    'Doc.'\n";
    let new = old
        .replace("one", "two")
        .replace("x > 1", "x > 2")
        .replace("'a'", "'b'")
        .replace("Doc", "More");
    assert_eq!(
        changes("a.py", old, &new),
        ["2: the change being undone", "4: the change being undone"]
    );

    let old = "def a(n):\n    save(n > 1, 2)\ndef b(n):\n    pass\n    load(n + 1)\n    x = y\n";
    let new = "def a(n):\n    load(n + 1)\n    save(\n        n > 1,\n        2,\n    )\ndef b(n):\n    pass\n    x = y\n";
    assert_eq!(changes("a.py", old, new), [""; 0]);
}

#[test]
fn a_probe_knows_its_function_and_is_planted_with_others() {
    let new = "const fee = (n) => {\n  if (n > 9) return 0;\n  return 5;\n};\n";
    let probes = choose(&[Edit { path: "a.js", old: "", new }], Purpose::Behaviour, 2);
    assert_eq!((&*probes[0].function, &*probes[0].code), ("fee", "if (n > 9) return 0;"));
    assert!(!probes[0].meets(&probes[1]));
    assert_eq!(plant(new, &[&probes[0], &probes[1]]), new.replace("> 9", ">= 9").replace('5', "6"));
}

#[test]
fn code_that_is_not_parsed_gets_faults_that_keep_its_types() {
    let new = "// a == b\nif (n >= 9) return 0;\nvar s = \"a == b\";\nreturn n * 2;\n";
    let expected = ["2: `>=` becoming `>`", "2: `0` becoming `1`", "4: `*` becoming `+`"];
    assert_eq!(changes("A.cs", "", new), expected);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_probes_that_differ_from_it(
        [old, new] in prop::array::uniform2(r#"(fn a|def a|if |é|\(|\)|\{|\}|:|;|\n|\n  |1| > |return |#\[test\]|/// ```\n|//! ```\n|'>>> '|mod b){0,30}"#),
        ending in "py|rs|js|go|rb|c|cs|txt",
    ) {
        let path = &format!("a.{ending}");
        for probe in choose(&[Edit { path, old: &old, new: &new }], Purpose::Behaviour, 7) {
            prop_assert_ne!(&plant(&new, &[&probe]), &new);
        }
        let mixed = with_tests_of(path, &old, &new).unwrap_or_default();
        prop_assert!(with_modules_of(path, &mixed, &new).starts_with(&mixed));
    }
}
