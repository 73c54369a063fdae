//! `ready`, `run --export` and `land`, in separate clones of one remote.

use serde_json::json;

use crate::support::{NOTHING, Scene, contains};

fn published(tasks: &[&str]) -> Scene {
    let mut scene = Scene::with_tasks(tasks);
    scene.publish();
    scene
}

/// One matrix job, which exports to `../out/TASK`.
fn job(scene: &mut Scene, task: &str, exit: i32) {
    scene.clone_afresh(&format!("job-{task}"), "");
    scene.run(&format!("--task {task} --export ../out/{task}")).exits(exit);
}

#[test]
fn ready_tasks_fan_out_and_land_with_one_report() {
    let mut scene = published(&["a", "b", "stuck", "c: depends: [a]", "wide: files: [b.txt]"]);
    scene.planner("if on stuck; then verdict blocked 'Which one?'; fi");
    assert_eq!(scene.loopdex("ready --json").json(), json!({"task": ["a", "b", "stuck"]}));
    for (task, exit) in [("a", 0), ("b", 0), ("stuck", 1)] {
        job(&mut scene, task, exit);
    }
    let calls = scene.calls();
    scene.clone_afresh("last", "").loopdex("land ../out/a ../out/b ../out/stuck --push").exits(1);
    assert_eq!((scene.landed(), scene.calls()), (vec!["a".into(), "b".into()], calls));
    for part in ["Which one?", "Write a", "Write b", "Looks right.", "| implementer |"] {
        contains(&scene.report(), part);
    }
    scene.loopdex("audit").exits(0);
    scene.clone_afresh("next", "");
    assert_eq!(scene.loopdex("ready --json").json(), json!({"task": ["c", "wide"]}));
}

#[test]
fn a_lost_job_is_named_and_the_others_land() {
    let mut scene = published(&["a", "b", "c"]);
    job(&mut scene, "a", 0);
    job(&mut scene, "b", 0);
    scene.sh("rm ../out/b/export.json");
    scene.clone_afresh("last", "").loopdex("land ../out/c").exits(3).says("out/c");
    scene.loopdex("land ../out/a ../out/b ../out/c").exits(0).says("out/b").says("out/c");
    assert_eq!(scene.states(), ["a done 0", "b pending 0", "c pending 0"]);
    contains(&scene.report(), "out/b");
    scene.loopdex("land ../out").exits(0).says("out/b");
}

#[test]
fn a_job_delivered_twice_counts_once() {
    let mut scene = published(&["a", "b: verify: 'false'"]);
    job(&mut scene, "a", 0);
    job(&mut scene, "b", 1);
    scene.sh("cp -R ../out/a ../out/a-again; cp -R ../out/b ../out/b-again");
    scene.clone_afresh("last", "").loopdex("land ../out").exits(1);
    scene.loopdex("land ../out/a").exits(0).says("done already");
    assert_eq!(scene.landed(), ["a"]);
    assert_eq!(scene.states(), ["a done 0", "b blocked 2"]);
}

#[test]
fn a_stale_base_is_judged_on_the_new_tip() {
    let mut scene = published(&["a", "b: verify: test -f b.txt -a ! -f veto", "c", "d"]);
    for task in ["a", "b", "c", "d"] {
        job(&mut scene, task, 0);
    }
    scene.clone_afresh("colleague", "").write("veto", "").write("c.txt", "Theirs.\n");
    scene.write("backlog.yaml", scene.read("backlog.yaml").replace("Write d", "Rewrite d"));
    scene.commit("Move on").git("push -q");
    let ran = scene.clone_afresh("last", "").loopdex("land ../out");
    ran.exits(1).says("conflicts").says("edited since").never_says("is kept");
    assert_eq!(scene.states(), ["a done 0", "b pending 1", "c pending 0", "d pending 0"]);
    assert_eq!((scene.read("c.txt"), scene.dirt()), ("Theirs.\n".into(), vec![]));
}

#[test]
fn a_bundle_faces_every_guard_whatever_its_journal_claims() {
    let mut scene = published(&["a: files: [a.txt, sub]", "b"]);
    job(&mut scene, "a", 0);
    let (maker, honest) = (scene.project.clone(), scene.head());
    let last = scene.clone_afresh("last", "").project.clone();
    let before = scene.git_state();
    let edits = [
        ("touch stray", "stray"),
        ("echo '    status: done' >>backlog.yaml", "backlog.yaml"),
        ("echo 'checks: []' >loopdex.yaml", "loopdex.yaml"),
        ("mkdir sub; echo A=1 >sub/.env", "sub/.env"),
        ("mkdir sub; ln -s ../.. sub/up", "sub/up"),
        ("rm a.txt; mkdir sub; touch sub/other", "test -f a.txt"),
    ];
    for (round, (edit, named)) in edits.into_iter().enumerate() {
        scene.project.clone_from(&maker);
        scene.sh(&format!(
            "git reset -q --hard {honest}; {edit}; git add -A; git commit -q --amend --no-edit
             git bundle create -q ../out/a/loop-1.bundle work ^work~"
        ));
        scene.project.clone_from(&last);
        scene.loopdex("land ../out/a").exits(1).says(named);
        assert_eq!((scene.git_state(), scene.outcomes().len()), (before.clone(), round + 1));
        scene.loopdex("task retry a").exits(0);
    }
}

#[test]
fn a_damaged_delivery_is_refused_by_name() {
    let mut scene = published(&["a"]);
    job(&mut scene, "a", 0);
    scene.clone_afresh("last", "").write("../out/a/loop-1.bundle", "not a bundle");
    scene.loopdex("land ../out/a").exits(1).says("loop-1.bundle");
    scene.write("../out/a/events.jsonl", "not a journal\n").loopdex("land ../out/a").exits(3);
    assert_eq!(scene.landed(), NOTHING);
}

#[test]
fn one_export_can_carry_a_chain_of_tasks_to_another_branch_past_any_cap() {
    let mut scene = published(&["b: depends: [a]; verify: cat a.txt b.txt", "a"]);
    scene.run("--export ../out").exits(0);
    scene.clone_afresh("last", "").write("loopdex.yaml", "iterations: 1\n");
    scene.loopdex("land ../out --branch night").exits(0);
    assert_eq!((scene.landed_on("night"), scene.landed()), (vec!["a".into(), "b".into()], vec![]));
}

#[test]
fn an_export_inside_the_checkout_does_not_make_it_dirty() {
    let mut scene = published(&["a"]);
    scene.run("--export out/0").exits(0);
    assert_eq!(scene.dirt(), NOTHING);
    // An artifact loses its hidden files.
    scene.clone_afresh("last", "").sh("mkdir -p out/0; cp -R ../first/out/0/* out/0");
    scene.loopdex("land out").exits(0);
    assert_eq!(scene.changed_in("HEAD"), ["a.txt", "backlog.yaml"]);
}

#[test]
fn an_export_that_could_never_land_is_refused_before_any_call() {
    let scene = Scene::with_tasks(&["a"]);
    scene.run("--export README.md/out").exits(3).says("README.md/out");
    scene.run("--export ../out --goal Make --verify false").exits(3).says("task add");
    assert_eq!(scene.calls(), NOTHING);
}
