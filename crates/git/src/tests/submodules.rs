//! A workspace has each submodule at the tree's commit, and the user's are never written.

use super::*;

fn with_submodule(setup: &str) -> Scene {
    Scene::new(&format!(
        "mkdir ../origin; (cd ../origin; {INIT}; echo 1 > f; echo '*.log' > .gitignore; git add .; git commit -qm lib)
        git -c protocol.file.allow=always submodule -q add $PWD/../origin lib; git commit -qm lib; {setup}"
    ))
}

#[test]
fn changes_in_a_submodule_are_reported_and_undone() {
    let scene = with_submodule("echo unsaved > lib/f; echo mine > lib/old.log");
    assert_eq!(scene.fail(1, "echo x > x").nested_repos, NOTHING);
    for (number, script) in (2..).zip([
        "echo 2 > lib/f",
        "echo n > lib/new",
        "cd lib; echo 2 > f; git -c user.name=A -c user.email=a@example.com commit -qam agent",
        "rm -r lib",
        "rm -r lib; echo file > lib",
    ]) {
        assert_eq!(scene.fail(number, script).nested_repos, ["lib"], "{script}");
    }
    assert_eq!(scene.run("cat lib/f lib/old.log; git status -s"), "1\nmine");
    scene.pass(9, "echo x > x");
    assert_eq!(scene.user("cat lib/f; git show --format= --name-only"), "unsaved\nx");
}

#[test]
fn a_submodule_s_head_goes_back_even_if_no_file_has_changed() {
    let script =
        "cd lib; git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m agent";
    let scene = with_submodule("");
    scene.agent(&scene.start(1), script);
    scene.start(2);
    assert_eq!(scene.run("git status -s"), "");
}

#[test]
fn a_submodule_follows_the_tip() {
    let scene = with_submodule("");
    scene.pass(1, "cp lib/f one");
    scene.user(&format!("(cd lib; {INIT}; echo 2 > f; git commit -qam two); git commit -qam bump"));
    scene.pass(2, "cp lib/f two");
    assert_eq!(
        scene.user("cat one two; git status -s; git rm -q lib; git commit -qm gone"),
        "1\n2"
    );
    scene.start(3);
    scene.run("test ! -e lib");
}

#[test]
fn a_submodule_that_the_checkout_lacks_is_fetched_or_named() {
    for (allowed, missing, files) in [("always", "", "f"), ("never", "lib", "")] {
        let scene = with_submodule(&format!(
            "git submodule -q deinit lib; git config protocol.file.allow {allowed}"
        ));
        scene.start(1);
        assert_eq!(scene.ws().missing_submodules().join(" "), missing);
        assert_eq!(scene.run("ls lib"), files);
    }
}

#[test]
fn a_submodule_that_is_missing_is_named_in_the_next_run_too() {
    let mut scene = with_submodule("git submodule -q deinit lib");
    scene.start(1);
    scene.next_run();
    scene.start(2);
    assert_eq!(scene.ws().missing_submodules(), ["lib"]);
}
