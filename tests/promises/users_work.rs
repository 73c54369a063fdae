//! The user's edits, commits and ignored files outlast every attempt.

use crate::support::{NOTHING, Scene, contains};

#[test]
fn a_commit_made_during_an_attempt_stays_whether_it_passes_or_fails() {
    for (verdict, exit) in [("pass", 0), ("fail no", 1)] {
        let scene = Scene::with_tasks(&["a"]);
        scene.implementer("work; pause work").critic(verdict);
        let mut run = scene.settings("repair_rounds: 0").spawn("run -i 1");
        scene.reached("work").sh("echo mine >mine.txt; git add mine.txt; git commit -qm Mine");
        scene.release("work");
        run.wait().exits(exit);
        let expected = ["Start", "Configure", "Mine", "Write a"];
        assert_eq!(scene.subjects(), expected[..4 - exit as usize]);
        assert_eq!(scene.read("mine.txt"), "mine\n");
        assert_eq!(scene.exists("a.txt"), exit == 0);
        assert_eq!(scene.dirt(), NOTHING);
    }
}

#[test]
fn a_commit_on_top_of_the_agents_keeps_its_id_and_lends_the_agents_no_pass() {
    let scene = Scene::with_tasks(&["a: verify: 'false'"]);
    scene
        .implementer("work; git add a.txt; git commit -qm Forged -m 'Loopdex-Task: a'; pause work");
    let mut run = scene.settings("repair_rounds: 0").spawn("run -i 1");
    let mine = scene.reached("work").write("mine.txt", "").commit("Mine").head();
    scene.release("work");
    run.wait().exits(1);
    scene.git(&format!("merge-base --is-ancestor {mine} work"));
    assert_eq!(scene.sh("ls *.txt; git status --short"), "mine.txt");
    assert_eq!(scene.states(), ["a pending 1"]);
    scene.loopdex("undo").exits(3).says("no task");
    scene.loopdex("audit").exits(0);
}

#[test]
fn work_is_verified_again_on_top_of_a_commit_made_meanwhile() {
    let scene = Scene::with_tasks(&["a: verify: test -f a.txt -a ! -f mine.txt"]);
    let mut run = scene.critic("pause review; pass").spawn("run -i 1");
    scene.reached("review").sh("touch mine.txt; git add mine.txt; git commit -qm Mine");
    scene.release("review");
    run.wait().exits(1);
    assert_eq!(scene.subjects(), ["Start", "Mine"]);
}

#[test]
fn an_edit_made_at_any_step_stays_and_is_in_no_commit() {
    for step in ["baseline", "planner", "implementer", "verify", "critic"] {
        let scene = Scene::with_tasks(&["a: verify: sh \"$STAGE/verify\""]);
        let pause = |at| if step == at { "pause edit" } else { ":" };
        let verify =
            format!("test -f a.txt || {{ {}; exit 1; }}; {}", pause("baseline"), pause("verify"));
        scene.pausable_script("verify", &verify).planner(pause("planner"));
        scene.implementer(&format!("work; {}", pause("implementer")));
        let mut run = scene.critic(&format!("pass; {}", pause("critic"))).spawn("run -i 1");
        scene.reached("edit").write("README.md", "Mine.\n").release("edit");
        run.wait().exits(0).never_says("README.md");
        assert_eq!(scene.git("show HEAD:README.md"), "A project.", "{step}");
        assert_eq!(scene.read("README.md"), "Mine.\n", "{step}");
    }
}

#[test]
fn an_edit_to_the_backlog_during_an_attempt_stays() {
    let scene = Scene::with_tasks(&["a"]);
    let mut run = scene.implementer("work; pause work").spawn("run -i 1");
    scene.reached("work").sh("echo '# MY-NOTE' >>backlog.yaml");
    scene.release("work");
    run.wait().exits(0);
    contains(&scene.read("backlog.yaml"), "MY-NOTE");
    assert_eq!(scene.states(), ["a done 0"]);
}

#[test]
fn without_a_sandbox_an_edit_that_marks_a_task_done_stops_the_run() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.implementer("work; echo '    status: done' >>$STAGE/../project/backlog.yaml");
    scene.run("--sandbox off").exits(3).says("marks a task done");
    assert_eq!(scene.landed(), NOTHING);
}

#[test]
fn switching_branch_during_an_attempt_stops_the_run_and_lands_nothing() {
    let scene = Scene::with_tasks(&["a"]);
    let mut run = scene.critic("pause review; pass").spawn("run");
    scene.reached("review").git("switch -qc mine");
    scene.release("review");
    run.wait().exits(3).says("the checkout has left work");
    assert_eq!(scene.git("status --short --branch"), "## mine");
    assert_eq!(scene.landed_on("--branches"), NOTHING);
    assert_eq!(scene.states(), ["a pending 0"]);
    scene.git("switch -q work");
    scene.run("").exits(0);
    assert_eq!(scene.calls_of("implementer"), 1);
}

#[test]
fn changing_what_is_ignored_neither_captures_nor_removes_ignored_files() {
    for (verdict, exit) in [("fail no", 1), ("pass", 0)] {
        let scene = Scene::with_tasks(&["a: files:"]);
        scene.write(".gitignore", "data/\n").write("data/big.db", "precious").commit("Ignore");
        scene.implementer("work; echo a.txt.new >.gitignore; touch a.txt.new; git add -A");
        scene.critic(verdict).run("-i 1").exits(exit);
        assert_eq!(scene.read("data/big.db"), "precious");
        assert_eq!(scene.git("log --format=%h work refs/loopdex/checkpoints/1 -- data"), "");
        assert!(!scene.exists("a.txt.new"), "no commit holds it, so no later task may lean on it");
    }
}

#[test]
fn unsaved_work_in_an_ignored_repository_is_untouched() {
    let scene = Scene::with_tasks(&["a: verify: 'false'"]);
    scene.write(".gitignore", "scratch/\n").commit("Ignore");
    scene.sh("git init -q scratch/repo; echo unsaved >scratch/repo/file; mkdir empty");
    scene.run("-i 1").exits(1);
    assert_eq!(scene.git("-C scratch/repo status --short"), "?? file");
    assert!(scene.exists("empty"));
}

#[test]
fn allowed_dirt_stays_out_of_commits_and_survives_rollbacks() {
    let scene = Scene::with_tasks(&["a", "b: verify: 'false'"]);
    scene.sh("echo 1 >stashed; git stash -qu; echo staged >README.md; git add README.md");
    scene.sh("echo more >>README.md; echo new >untracked");
    let look = || {
        scene.sh("git status --short; git diff; git diff --cached; git stash list; cat untracked")
    };
    let before = look();
    scene.implementer("on a || { git reset -q --hard; git clean -qfd; git stash drop -q; }; work");
    scene.run("--allow-dirty -i 2").exits(1);
    assert_eq!(scene.changed_in("HEAD"), ["a.txt", "backlog.yaml"]);
    assert_eq!(look(), before);
}

#[test]
fn work_that_cannot_be_told_from_the_users_edits_is_held() {
    let scene = Scene::with_tasks(&["a: files:"]);
    scene.write("README.md", "Mine.\n").implementer("work; echo 'Mine, and more.' >README.md");
    scene.run("--allow-dirty").exits(1).says("README.md");
    assert_eq!(scene.landed(), NOTHING);
    assert_eq!(scene.read("README.md"), "Mine.\n");
    assert_eq!(scene.states(), ["a pending 0"]);
}

#[test]
fn uncommitted_passes_pile_up_and_outlast_a_later_rollback() {
    let scene = Scene::with_tasks(&["a", "b: verify: 'false'", "c: depends: [a]"]);
    scene.settings("max_attempts: 1").implementer("on b && rm -f a.txt; work");
    scene.run("--no-commit -i 2").exits(1);
    scene.run("--no-commit").exits(1);
    assert_eq!(scene.states(), ["a done 0", "b blocked 1", "c done 0"]);
    assert_eq!(scene.dirt(), [" M backlog.yaml", "?? a.txt", "?? c.txt"]);
    assert_eq!(scene.subjects(), ["Start", "Configure"]);
    assert!(scene.task("a")["commit"].is_null());
}
