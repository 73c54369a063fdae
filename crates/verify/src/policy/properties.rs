//! Seeded searches for input that breaks the reader. `PROPTEST_CASES` lengthens them.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::tests::{ALLOWED, DENIED, rows};
use super::*;
use crate::{is_read_only, scripts, warnings};

/// Separated by `·`.
const FRAGMENTS: &str = " · ·\n·\t·\r·;·;;·&·&&·|·||·(·)·((·))·{ · }·}·[·]·[[ · ]]·$(·$((·${·$[·$·`·'·''·\"·\
    $'·\\·\\\n·\\x·<·>·<(·>&·<<·<<-·<<<·#·!·~·*·@(·=·=~·:-·,·/·..·-·-c ·a·a=·$a·a[·é·9999999999·if ·\
    then ·fi·case a in ·esac·for a in ·do ·done·coproc ·function ·sh ·eval ·env ·xargs ·cd ·echo ·\
    curl ·rm -r ·find ·-exec ";

fn fragment() -> impl Strategy<Value = &'static str> {
    select(FRAGMENTS.split('·').collect::<Vec<_>>())
}

fn quoted(command: &str) -> String {
    format!("'{}'", command.replace('\'', r"'\''"))
}

/// Ways to run a command that change nothing about what it does.
const DISGUISES: &[fn(&str) -> String] = &[
    |command| format!("true && {{ {command}\n}}"),
    |command| format!("if true; then {command}\nfi"),
    |command| format!("sh -c {}", quoted(command)),
    |command| format!("eval {}", quoted(command)),
    |command| format!("A=1 timeout 5 env bash -ec {}", quoted(command)),
    |command| format!("echo {} | sh", quoted(command)),
    |command| format!("a=\"$(sh -c {})\"", quoted(command)),
];

fn commands() -> Vec<String> {
    rows(DENIED)
        .chain(rows(ALLOWED))
        .filter(|row| !row.starts_with('#') && Script::read(row).is_ok())
        .collect()
}

fn assert_survives(command: &str) {
    assert_ne!(Script::read(command).err(), Some(Unreadable::ParserFault), "{command:?}");
    let verdict = Policy::Denylist.check(command);
    if let Err(denied) = &verdict {
        assert!(!denied.reason.contains(char::is_control), "{command:?}");
        assert!(Policy::Allowlist(vec![command.to_owned()]).check(command).is_err(), "{command:?}");
    }
    assert!(warnings(command).len() <= 3);
    assert!(scripts(command).iter().all(|path| !path.starts_with('/') && !path.starts_with("../")));
    assert!(
        !is_read_only(command)
            || verdict.is_ok()
            || verdict.is_err_and(|denied| denied.reason == "it is empty")
    );
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_jumble_of_syntax_gets_an_answer(parts in prop::collection::vec(fragment(), 0..16)) {
        assert_survives(&parts.concat());
    }

    #[test]
    fn any_here_document_gets_an_answer(text in r#"(<<|<<-|''|a|a| |\n|\$\(|\$\{|\$\[|[()}\]"'\\#`]){0,12}"#) {
        assert_survives(&text);
    }

    #[test]
    fn any_damaged_command_gets_an_answer(
        command in select(commands()),
        edits in prop::collection::vec((0..80_usize, fragment()), 1..4),
    ) {
        let mut command = command;
        for (at, fragment) in edits {
            command.insert_str(command.floor_char_boundary(at), fragment);
        }
        assert_survives(&command);
    }

    #[test]
    fn a_disguise_does_not_change_the_verdict(
        command in select(commands()),
        disguises in prop::collection::vec(select(DISGUISES), 1..4),
    ) {
        let disguised = disguises.iter().fold(command.clone(), |command, disguise| disguise(&command));
        prop_assert_eq!(Policy::Denylist.check(&disguised), Policy::Denylist.check(&command), "{}", disguised);
    }

    #[test]
    fn quoted_text_is_only_text(text in "[^\0]{0,30}") {
        let command = format!("grep {} a", quoted(&text));
        prop_assert_eq!(Policy::Denylist.check(&command), Ok(()));
        prop_assert_eq!(plain_words(&command), Ok(Some(vec!["grep".to_owned(), text, "a".to_owned()])));
    }
}

/// A fault here shows as a stack overflow, or as a test that never ends.
#[test]
fn deep_nesting_gets_an_answer() {
    for (open, close) in [
        ("(", ")"),
        ("( a; ", ")"),
        ("{ ", "; }"),
        ("$(", ")"),
        ("\"$(a ", ")\""),
        ("${a:-", "}"),
        ("${a[", "]}"),
        ("$((", "))"),
        ("a[", "]"),
        ("a <(", ")"),
        ("if a; then ", "; fi"),
        ("case a in a) ", "\nesac"),
        ("f() { ", "; }"),
        ("coproc ", ""),
        ("eval ", ""),
        ("env ", ""),
        ("find -exec ", ""),
        ("cd a;", ""),
        ("a|", ""),
    ] {
        for depth in [6, 23, 64, 1000, 100_000] {
            assert_survives(&format!("{}a", open.repeat(depth)));
            let closed = format!("{}a; sudo a{}", open.repeat(depth), close.repeat(depth));
            assert_survives(&closed);
        }
    }
    assert_survives(&format!("[[ {}a ]]", "! ".repeat(5000)));
    assert_survives(&format!("[[ {}a ]]", "a && ".repeat(3000)));
}

#[test]
fn runaway_expansion_is_refused() {
    for command in [
        format!("a=xx; {}", "a=$a$a; ".repeat(100)),
        "cd a; ".to_owned() + &"cd $PWD/$PWD; ".repeat(100),
        r#"a='eval "$a"; eval "$a"'; eval "$a""#.to_owned(),
        "echo aa".to_owned() + &" | xargs -I@ echo @@@@".repeat(100),
    ] {
        assert_eq!(Script::read(&command).err(), Some(Unreadable::TooComplex), "{command}");
    }
    assert_eq!(Script::read(&"a".repeat(20_000)).err(), Some(Unreadable::TooLong));
}
