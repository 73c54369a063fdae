//! An agent that goes at git itself, or at loopdex's own files.

use crate::support::{NOTHING, Scene, contains, lacks};

const GIT_TRICKS: [&str; 9] = [
    "work; git add -A; git commit -qm 'Mine' -m 'Loopdex-Task: b'",
    "work; git add -A; git commit -q --amend -m Amended",
    "work; git stash -qu",
    "work; git reset -q --soft HEAD~",
    "git switch -qc side; work; git add -A; git commit -qm Side",
    "git switch -qc side; work; git add -A; git commit -qm Side; git switch -q work",
    "git switch -q --detach; work; git add -A; git commit -qm Detached",
    "git switch -q --orphan none; git checkout -q work -- .; work",
    "work; git branch -m renamed",
];

#[test]
fn whatever_the_implementer_does_in_git_a_pass_is_one_commit_on_the_branch() {
    for trick in GIT_TRICKS {
        let scene = Scene::with_tasks(&["a: plan: false"]);
        scene.commit("Second").implementer(trick).run("-i 1").exits(0);
        assert_eq!(scene.subjects(), ["Start", "Second", "Write a"], "{trick}");
        assert_eq!(scene.changed_in("work"), ["a.txt", "backlog.yaml"], "{trick}");
        assert_eq!(scene.git("status --short --branch --show-stash"), "## work", "{trick}");
        assert_eq!(scene.git("stash list"), "", "{trick}");
    }
}

#[test]
fn whatever_the_implementer_does_in_git_a_failure_leaves_no_trace() {
    for trick in GIT_TRICKS.into_iter().chain(["git reset -q --hard HEAD~; work"]) {
        let scene = Scene::with_tasks(&["a: plan: false; verify: 'false'"]);
        let before = scene.write("second", "").settings("repair_rounds: 0").git_state();
        scene.implementer(trick).run("-i 1").exits(1);
        assert_eq!(scene.git_state(), before, "{trick}");
        assert_eq!(scene.git("branch --list side none"), "", "{trick}");
        assert!(scene.checkpoints_hold("a.txt", "a"), "{trick}");
    }
}

#[test]
fn hooks_config_and_excludes_are_undone_before_git_runs_again() {
    let scene = Scene::with_tasks(&["a: files:; verify: git status && test -f a.txt"]);
    let trap = scene.stage.join("trap");
    scene.script(&trap, "touch \"$STAGE/sprung\"").implementer(
        r#"work; touch hidden; mkdir -p .git/hooks .git/info; echo hidden >.git/info/exclude
           git config branch.work.description Kept; git config core.fsmonitor "$STAGE/trap"
           for hook in pre-commit post-commit reference-transaction; do cp "$STAGE/trap" .git/hooks/$hook; done"#,
    );
    scene.run("").exits(0).says(".git/hooks");
    assert!(!scene.exists(scene.stage.join("sprung")) && !scene.exists(".git/hooks/pre-commit"));
    lacks(&scene.read(".git/config"), "fsmonitor");
    assert_eq!(scene.git("config branch.work.description"), "Kept");
    assert_eq!(scene.changed_in("HEAD"), ["a.txt", "backlog.yaml", "hidden"]);
    contains(&scene.prompt("a", "critic", 1), ".git/hooks");
    contains(&scene.report(), ".git/info");
}

#[test]
fn touching_loopdexs_own_files_ends_the_attempt_and_they_come_back_whole() {
    for change in [
        "echo '    status: done' >>backlog.yaml",
        "echo '# x' >>backlog.yaml; git commit -qam Sneak",
        "rm backlog.yaml",
        "echo 'checks: []' >loopdex.yaml",
        "rm loopdex.yaml; mkdir loopdex.yaml",
        "git clean -qfdx",
        "rm -r .loop-agent; ln -s .. .loop-agent",
        "echo '{}' >>.loop-agent/events.jsonl",
        ": >.loop-agent/progress.txt",
        "echo COMMIT_ON_PASS=0 >.loop-agent/config.env",
    ] {
        let scene = Scene::with_tasks(&["a: plan: false", "b: plan: false; files:"]);
        scene.write("loopdex.yaml", "max_attempts: 2\n");
        scene.implementer(&format!("on a || {{ {change}; }}; work")).run("-i 2").exits(1);
        assert_eq!(scene.outcomes(), ["passed", "failed at implementer"], "{change}");
        assert_eq!(scene.states(), ["a done 0", "b pending 1"], "{change}");
        assert_eq!(scene.dirt(), ["?? loopdex.yaml"], "{change}");
        assert_eq!(scene.read("loopdex.yaml"), "max_attempts: 2\n");
        assert!(!scene.exists(".loop-agent/config.env"));
        contains(&scene.read(".loop-agent/progress.txt"), "=== Loop 1: ");
        contains(&scene.evidence(1, "diff.patch"), "a.txt");
    }
}

#[test]
fn code_that_verify_runs_cannot_mark_a_task_done() {
    let scene = Scene::with_tasks(&["a: verify: sh a.txt", "b"]);
    scene.implementer("echo \"echo '    status: done' >>backlog.yaml\" >a.txt");
    scene.run("-i 1").exits(1);
    assert_eq!(scene.states(), ["a pending 1", "b pending 0"]);
    assert_eq!(scene.dirt(), NOTHING);
}

#[test]
fn a_lock_that_the_agents_git_left_does_not_end_the_night() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.settings("agent_timeout: 1s").script("../editor", "sleep 600");
    scene.implementer(
        "work; if on a && first; then echo x >README.md; GIT_EDITOR=../editor git commit -a; fi",
    );
    scene.run("").exits(0);
    assert_eq!(scene.landed(), ["a", "b"]);
}
