//! `revise`: asking for a change to work that has landed.

use crate::support::{Scene, contains, lacks};

#[test]
fn a_follow_up_lands_on_top_whatever_depends_on_the_task() {
    let scene = Scene::with_tasks(&["a: protect: [README.md]", "b: depends: [a]"]);
    let finding = r#"{"severity": "low", "text": "Off by one"}"#;
    scene.critic(&format!(r#"echo '{{"verdict": "pass", "findings": [{finding}]}}'"#));
    scene.implementer("if on 1; then echo cents >>a.txt; else work; fi").run("").exits(0);
    scene.loopdex("undo a").exits(3).says("loopdex revise");
    scene.loopdex("revise a '- Use cents\nnot euros'").exits(0).says("added task 1");
    let inherited = ["revises: a", "test -f a.txt", "README.md", "not euros"];
    let backlog = scene.read("backlog.yaml");
    inherited.iter().for_each(|part| contains(backlog.split_once("id: b").unwrap().1, part));

    scene.run("").exits(0);
    assert_eq!(scene.states(), ["a done 0", "b done 0", "1 done 0"]);
    assert_eq!(scene.subjects().last().unwrap(), "- Use cents");
    for role in ["planner", "implementer", "critic"] {
        let prompt = scene.prompt("1", role, 1);
        ["Write a", "low: Off by one", "+++ b/a.txt"]
            .iter()
            .for_each(|part| contains(&prompt, part));
        lacks(&prompt, "b/backlog.yaml");
    }
}

#[test]
fn a_fresh_clone_has_the_earlier_diff_from_git_and_the_scope_still_holds() {
    let mut scene = Scene::with_tasks(&["a: verify: true"]);
    scene.settings("max_attempts: 1").run("").exits(0);
    scene.publish().git("fetch -q --unshallow");
    scene.loopdex("revise a More").exits(0);
    scene.run("").exits(1).says("out of scope");
    let prompt = scene.prompt("1", "implementer", 1);
    ["Unproven: `true`", "+++ b/a.txt"].iter().for_each(|part| contains(&prompt, part));
}

#[test]
fn only_a_follow_up_may_rewrite_the_tasks_tests() {
    let test = r#"echo "grep -q $1 fee.txt || { echo 'FAILED tests/fee.py::test_fee'; exit 1; }""#;
    let work = format!(
        "fee() {{ echo $1 >fee.txt; mkdir -p tests; {test} >tests/fee.sh; }}
         if on a; then fee five; else fee six; fi"
    );
    let scene = Scene::with_tasks(&["a: files: [fee.txt, tests]; verify: sh tests/fee.sh"]);
    scene.settings("max_attempts: 1\nrepair_rounds: 0").implementer(&work).run("").exits(0);
    scene.loopdex("task add Six --id plain --files fee.txt,tests --verify 'sh tests/fee.sh'");
    scene.run("").exits(1).says("a regression in task a");
    scene.loopdex("revise a 'Charge six'").exits(0);
    scene.run("--task 1").exits(0);
    assert_eq!(scene.read("fee.txt"), "six\n");
    contains(&scene.task("1")["concerns"].to_string(), "Behaviour changed");
}

#[test]
fn work_on_a_branch_of_its_own_is_revised_there() {
    let scene = Scene::with_tasks(&["a"]);
    scene.implementer("echo $TASK >>a.txt").run("--branch night").exits(0);
    scene.loopdex("revise a More").exits(0);
    scene.run("--branch night").exits(0);
    assert_eq!(scene.git("show night:a.txt"), "a\n1");
    contains(&scene.prompt("1", "implementer", 1), "+++ b/a.txt");
}

#[test]
fn what_cannot_be_revised_is_refused_with_the_way_on() {
    let tasks = ["a: status: done", "b: status: done; supersedes: [a]", "c"];
    let scene = Scene::with_tasks(&tasks);
    scene.loopdex("revise a More").exits(3).says("revise task b");
    scene.loopdex("revise b ' '").exits(3).says("empty");
    scene.loopdex("revise c More").exits(3).says("not done");
    scene.loopdex("revise z More").exits(3).says("no task `z`");
    assert_eq!(scene.dirt().len(), 0);
    scene.write("backlog.yaml", scene.read("backlog.yaml") + "    revises: z\n");
    scene.loopdex("lint").says("unknown revised task");
}
