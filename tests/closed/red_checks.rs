//! A closed door never looks like a failing test, or a passing one.

use super::{SECRET, connect, listen, under_both};
use crate::support::{NOTHING, Scene, have};

#[test]
fn each_door_that_red_checks_need_is_named_with_a_line_that_works() {
    under_both(&["a"], |mut scene| {
        for file in ["data/sets/one.csv", "data/other", ".pgpass", "notes"] {
            scene.write(format!("../home/{file}"), "");
        }
        scene.set_env("STRIPE_SECRET", SECRET).set_env("OTHER_SECRET", SECRET);
        let check = "touch $(cat $STAGE/root)/home/written; test -n \"$STRIPE_SECRET\" && cat ~/data/sets/one.csv";
        scene
            .write(scene.stage.join("check"), format!("exec 2>/dev/null; {check}"))
            .settings("checks: sh $STAGE/check");
        let (variable, path) =
            ("verify_env: [STRIPE_SECRET]", "sandbox: {readable: ['~/data/sets/one.csv']}");
        scene
            .run("")
            .exits(3)
            .says(variable)
            .says(path)
            .never_says("OTHER_SECRET")
            .never_says("pgpass");
        assert_eq!(scene.calls(), NOTHING);
        assert!(!scene.exists("../home/written"));
        scene.settings(&format!("checks: sh $STAGE/check\n{variable}\n{path}")).run("").exits(0);
    });
}

#[test]
fn a_socket_is_named_too() {
    let Some(mut scene) = Scene::outside_temp("bwrap", &["a"]).filter(|_| have(&["python3"]))
    else {
        return;
    };
    let (_agent, path) = listen(&scene, "ssh");
    scene.set_env("SSH_AUTH_SOCK", &path);
    scene.write(scene.stage.join("check"), connect("$SSH_AUTH_SOCK"));
    scene
        .settings("checks: sh $STAGE/check")
        .run("")
        .exits(3)
        .says("sandbox: {writable: [$SSH_AUTH_SOCK]}");
}

#[test]
fn checks_that_are_red_by_themselves_get_one_secret_at_a_time_and_blame_none() {
    under_both(&["a"], |mut scene| {
        scene
            .set_env("STRIPE_SECRET", SECRET)
            .set_env("GITHUB_TOKEN", SECRET)
            .write("../home/notes", "private words");
        let check = "cat ~/notes | tee ~/copy; echo ${STRIPE_SECRET:+stripe} ${GITHUB_TOKEN:+github} >>$STAGE/had; false";
        scene.write(scene.stage.join("check"), check).settings("checks: sh $STAGE/check");
        scene.run("").exits(3).never_says("` needs ").never_says("private words");
        assert_eq!(scene.log("had"), ["", "", "", "github", "stripe"]);
        assert_eq!(
            scene.try_sh("grep -rl private.words .loop-agent ~/loopdex-workspaces").stdout,
            ""
        );
    });
}

#[test]
fn a_check_that_the_task_verifies_with_is_diagnosed_before_any_call_too() {
    let mut scene = Scene::with_tasks(&["a: verify: printenv STRIPE_SECRET"]);
    scene.set_env("STRIPE_SECRET", SECRET).settings("checks: printenv STRIPE_SECRET");
    scene.run("").exits(3).says("verify_env: [STRIPE_SECRET]");
    assert_eq!((scene.calls(), scene.states()), (vec![], vec!["a pending 0".into()]));
}

#[test]
fn a_failed_verify_that_misses_a_closed_file_says_so() {
    under_both(&["a: verify: test -f a.txt && cat ~/.pgpass"], |scene| {
        scene
            .write("../home/.pgpass", SECRET)
            .run("-i 1")
            .exits(1)
            .says("sandbox: {readable: ['~/.pgpass']}");
    });
}

#[test]
fn what_was_withheld_is_listed_beside_tests_that_skip() {
    let mut scene = Scene::with_tasks(&["a"]);
    scene
        .set_env("STRIPE_SECRET", SECRET)
        .settings("checks: echo '=== 3 passed, 2 skipped in 0.1s ==='");
    scene.run("").exits(0).says("skipped 2 tests").says("STRIPE_SECRET");
}

#[test]
fn looking_for_a_door_costs_the_commands_none_of_their_downloads() {
    let Some(scene) = Scene::outside_temp("bwrap", &["a"]) else { return };
    let setup = "setup: mkdir ~/.tool && touch ~/.tool/fetched";
    scene.write("../home/.tool/users", "").settings(&format!("{setup}\nchecks: 'false'"));
    scene.run("").exits(3);
    scene.settings(&format!("{setup}\nchecks: test -f ~/.tool/fetched")).run("").exits(0);
}
