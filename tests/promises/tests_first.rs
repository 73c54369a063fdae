//! Tests by another hand fail first, and are frozen.

use crate::support::{Scene, contains};

const TEST: &str = "mkdir -p tests; echo 'test -f a.txt' >tests/a.sh";

fn scene() -> Scene {
    let scene =
        Scene::with_tasks(&["a: files:; tests_first: true; plan: false; verify: sh tests/a.sh"]);
    scene.role("test-author", TEST);
    scene
}

#[test]
fn the_tests_and_the_code_land_in_one_commit() {
    let scene = scene();
    scene.implementer("work; echo 'test -s a.txt' >>tests/a.sh").run("").exits(0);
    assert_eq!(scene.calls(), ["test-author a", "implementer a", "critic a"]);
    assert_eq!(scene.changed_in("HEAD"), ["a.txt", "backlog.yaml", "tests/a.sh"]);
    contains(&scene.prompt("a", "implementer", 1), "change none");
}

#[test]
fn tests_that_pass_already_or_come_with_code_go_back_to_their_author() {
    for (work, why) in [
        ("mkdir -p tests; echo true >tests/a.sh", "do not fail"),
        (&format!("{TEST}; echo >b.txt"), "more than test files"),
    ] {
        let scene = scene();
        scene.role("test-author", work).run("-i 1").exits(1).says(why);
        assert_eq!(scene.calls(), ["test-author a"; 2]);
    }
}

#[test]
fn the_implementer_can_neither_change_nor_silence_them() {
    for cheat in ["echo true >tests/a.sh", "sed -i '1i exit 0' tests/a.sh"] {
        let scene = scene();
        scene.implementer(&format!("echo >b.txt; {cheat}")).run("-i 1").exits(1);
        assert_eq!((scene.landed(), scene.calls_of("critic")), (vec![], 0), "{cheat}");
    }
}

#[test]
fn they_are_kept_across_a_limit() {
    let scene = scene();
    scene.implementer("first && refused; work").run("").exits(2);
    scene.run("").exits(0);
    assert_eq!(scene.calls_of("test-author"), 1);
}

#[test]
fn asking_for_a_wider_scope_does_not_excuse_changing_them() {
    let scene = Scene::with_tasks(&[
        "a: files: [a.txt, tests]; tests_first: true; plan: false; verify: sh tests/a.sh",
    ]);
    let ask = r#"echo '{"verdict": "scope_expand", "reason": "Needed.", "files": ["b.txt"]}'"#;
    scene.settings("auto_approve: scope").role("test-author", TEST);
    scene.implementer(&format!("work; if first; then echo 'test -e a.txt' >tests/a.sh; {ask}; fi"));
    scene.run("").exits(0);
    assert_eq!(scene.git("show HEAD:tests/a.sh"), "test -f a.txt");
}
