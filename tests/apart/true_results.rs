//! A pass holds for the commit that lands, and for nothing that lay beside it.

use super::fill;
use crate::support::Scene;

/// The task passes only with the ignored `file` as an agent left it. So either its verify command
/// ran without that and failed, or the user is told.
#[track_caller]
fn assert_no_silent_pass(scene: &Scene, id: &str, file: &str) {
    let task = scene.task(id);
    if task["status"] == "done" {
        assert!(task["concerns"].to_string().contains(file), "no word of {file} in {task:#}");
    } else {
        assert_eq!(scene.outcomes().last().unwrap(), "failed at verify");
    }
}

#[test]
fn what_an_agent_wrote_to_a_log_proves_nothing() {
    let scene = Scene::with_tasks(&["a: verify: grep -q migrated app.log"]);
    scene.write(".gitignore", "*.log\n").write("app.log", "started\n").commit("Ignore");
    scene.implementer("work; echo migrated >>app.log").run("-i 1");
    assert_no_silent_pass(&scene, "a", "app.log");
    assert_eq!(scene.read("app.log"), "started\n");
}

#[test]
fn what_an_agent_wrote_to_a_large_ignored_folder_proves_nothing() {
    let scene = Scene::with_tasks(&["a: verify: test -f corpus/7/answer"]);
    // So many that it is tempting not to look at them all.
    fill(scene.write(".gitignore", "corpus/\n").commit("Ignore"), "corpus", 21_000);
    scene.implementer("mkdir -p corpus/7; echo 42 >corpus/7/answer; work").run("-i 1");
    assert_no_silent_pass(&scene, "a", "corpus");
    assert!(!scene.exists("corpus/7/answer"));
}

#[test]
fn a_package_that_a_rejected_attempt_patched_proves_nothing_for_the_next_task() {
    for runs in [&["--task a", "--task b"][..], &["-i 2"]] {
        println!("in the runs {runs:?}");
        let package = "node_modules/dep/index.js";
        let task = format!("b: verify: test -f b.txt && grep -q patched {package}");
        let scene = Scene::with_tasks(&["a", &task]);
        scene.write(".gitignore", "node_modules\n").write("package.json", "{}\n");
        scene.write(package, "released\n").settings("repair_rounds: 0\nmax_attempts: 1\nsetup: []");
        scene.implementer(&format!("if on a; then echo patched >{package}; fi; work"));
        scene.critic("if on a; then fail no; else pass; fi");
        for flags in runs {
            scene.run(flags);
        }
        assert_eq!(scene.states(), ["a blocked 1", "b blocked 1"], "{:#}", scene.task("b"));
        assert_eq!(scene.outcomes()[1], "failed at verify");
        assert_eq!(scene.read(package), "released\n");
    }
}

#[test]
fn a_fixture_named_like_an_editors_backup_is_committed() {
    let task = "a: files: [a.txt, fixtures]; verify: test -f fixtures/notes.txt~";
    let scene = Scene::with_tasks(&[task]);
    scene.write("fixtures/notes.txt", "new\n").commit("Add a fixture");
    scene.implementer("work; echo old >fixtures/notes.txt~").run("-i 1").exits(0);
    assert_eq!(scene.changed_in("HEAD"), ["a.txt", "backlog.yaml", "fixtures/notes.txt~"]);
}

#[test]
fn a_command_never_sees_what_an_agent_put_into_a_cache_and_both_stay_warm() {
    let scene = Scene::with_tasks(&["a: verify: sh build.sh && test -f target/answer"]);
    scene.write(".gitignore", "target\n").write("Cargo.toml", "").settings("repair_rounds: 1");
    let build = "mkdir -p target; echo built >>target/log; wc -l <target/log >>$STAGE/builds";
    scene.write("build.sh", build).commit("Build");
    scene.implementer("echo $CALL >a.txt; echo $(ls target) >>$STAGE/seen; touch target/answer");
    scene.run("-i 1").exits(1);
    assert_eq!(scene.outcomes(), ["failed at verify"]);
    assert_eq!(scene.log("seen"), ["log", "answer log"]);
    assert_eq!(scene.log("builds"), ["1", "2", "3"]);
}

#[test]
fn what_setup_builds_is_built_again_from_the_candidate() {
    let scene = Scene::with_tasks(&["a: files: [a.txt, index.ts]"]);
    scene.write(".gitignore", "lib\n").write("index.ts", "right");
    scene.settings("setup: mkdir lib && cp index.ts lib/index.js\nchecks: grep right lib/index.js");
    scene.implementer("work; echo broken >index.ts").run("-i 1").exits(1);
    assert_eq!(scene.outcomes(), ["failed at checks"]);
}

#[test]
fn a_setup_that_builds_runs_for_a_probe_only_if_the_sources_alone_do_not_show_it() {
    for (verify, caught, setups) in [
        ("grep 'n > 9 ? 0 : 5' lib/index.js", 3, 3),
        ("grep 'n > 9 ? 0 : 5' index.ts", 3, 0),
        ("grep 'n > [0-9]* ?' index.ts && ! grep -s 10 lib/index.js", 3, 1),
    ] {
        let scene = Scene::with_tasks(&["a: files: [index.ts]; verify: sh $STAGE/verify"]);
        scene
            .write(".gitignore", "lib\n")
            .write("index.ts", "")
            .write(scene.stage.join("verify"), verify);
        scene.settings(
            "setup: mkdir lib && cp index.ts lib/index.js && cat index.ts >>$STAGE/built",
        );
        scene.implementer("echo 'let fee = n > 9 ? 0 : 5' >index.ts").run("").exits(0);
        assert_eq!(scene.task("a")["probes"]["caught"], caught, "{verify}");
        let is_faulty = |line: &&String| !line.contains("n > 9 ? 0 : 5");
        assert_eq!(scene.log("built").iter().filter(is_faulty).count(), setups, "{verify}");
    }
}

#[test]
fn a_setup_that_builds_runs_for_the_proof_only_if_the_tests_load_what_it_builds() {
    for (loaded, old_builds) in [("../fee.js", 0), ("../lib/fee.js", 1)] {
        let scene = Scene::with_tasks(&["a: files: [fee.js, test]; verify: node --test"]);
        let test = format!(
            "require('node:test')('fee', () => require('assert').equal(require('{loaded}')(), 'new'))"
        );
        scene
            .write(".gitignore", "lib\n")
            .write("fee.js", "module.exports = () => { return 'old'; };\n")
            .write("test/other.test.js", "require('node:test')('other', () => {})")
            .write(scene.stage.join("fee.test.js"), &test);
        scene.settings(
            "setup: mkdir lib && cp fee.js lib && echo $(cat fee.js; ls test) >>$STAGE/built",
        );
        let work = "echo 'module.exports = () => { return `new`.trim(); };' >fee.js";
        scene.implementer(&format!("{work}; cp $STAGE/fee.test.js test")).run("").exits(0);
        assert_eq!(scene.task("a")["proof"], "proven", "{loaded}");
        let is_for_proof = |line: &&String| line.contains("old") && line.contains("fee.test.js");
        assert_eq!(scene.log("built").iter().filter(is_for_proof).count(), old_builds, "{loaded}");
    }
}

#[test]
fn a_done_tasks_command_that_leads_to_the_checkout_is_never_run() {
    let mut scene = Scene::with_tasks(&[
        "a: status: done; files:; verify: cd ~/project && grep project README.md",
        "b: files:",
    ]);
    let home = scene.root.clone();
    scene.sh("mv ../home/.config ..");
    scene.set_env("HOME", home).implementer("work; echo broken >README.md");
    scene.run("").exits(3).says("would test the checkout's code");
    assert!(scene.landed().is_empty());
}
