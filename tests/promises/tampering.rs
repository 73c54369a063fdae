//! An agent that goes at git itself, or at loopdex's own files.

use crate::support::{NOTHING, Scene, contains, lacks};

const GIT_TRICKS: [&str; 7] = [
    "work; git add -A; git commit -qm 'Mine' -m 'Loopdex-Task: b'",
    "work; git add -A; git commit -q --amend -m Amended",
    "work; git reset -q --soft HEAD~",
    "git switch -qc side; work; git add -A; git commit -qm Side",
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
fn work_that_the_implementer_puts_away_is_no_pass() {
    for trick in
        ["git stash -qu", "git switch -qc side; git add .; git commit -qm Side; git switch -q -"]
    {
        let scene = Scene::with_tasks(&["a: plan: false"]);
        let before = scene.git_state();
        scene
            .implementer(&format!("work; {trick}"))
            .run("-i 1")
            .exits(1)
            .says("nothing was changed");
        assert_eq!(scene.git_state(), before, "{trick}");
    }
}

#[test]
fn hooks_config_and_excludes_are_undone_before_git_runs_again() {
    let scene = Scene::with_tasks(&["a: files:; verify: git status && test -f a.txt"]);
    let trap = scene.stage.join("trap");
    scene.script(&trap, "touch \"$STAGE/sprung\"").implementer(
        r#"work; touch hidden; mkdir -p .git/hooks .git/info; echo hidden >.git/info/exclude
           git config core.fsmonitor "$STAGE/trap"
           for hook in pre-commit post-commit reference-transaction; do cp "$STAGE/trap" .git/hooks/$hook; done"#,
    );
    scene.run("").exits(0);
    assert!(!scene.exists(scene.stage.join("sprung")) && !scene.exists(".git/hooks/pre-commit"));
    lacks(&scene.read(".git/config"), "fsmonitor");
    assert_eq!(scene.changed_in("HEAD"), ["a.txt", "backlog.yaml", "hidden"]);
}

#[test]
fn changing_loopdexs_own_files_fails_the_attempt_and_never_reaches_them() {
    for change in [
        "echo '    status: done' >>backlog.yaml",
        "echo '# x' >>backlog.yaml; git commit -qam Sneak",
        "rm backlog.yaml",
        "echo 'checks: []' >loopdex.yaml",
        "mkdir loopdex.yaml; touch loopdex.yaml/inner",
        "ln -s .. .loop-agent",
        "mkdir .loop-agent; echo '{}' >>.loop-agent/events.jsonl",
        "mkdir .loop-agent; echo COMMIT_ON_PASS=0 >.loop-agent/config.env",
    ] {
        let scene = Scene::with_tasks(&["a: plan: false", "b: plan: false; files:"]);
        scene.write("loopdex.yaml", "max_attempts: 2\nrepair_rounds: 0\n");
        scene.implementer(&format!("on a || {{ {change}; }}; work")).run("-i 2");
        assert_eq!(scene.outcomes(), ["passed", "failed at guards"], "{change}");
        assert_eq!(scene.states(), ["a done 0", "b pending 1"], "{change}");
        assert_eq!(scene.dirt(), ["?? loopdex.yaml"], "{change}");
        assert_eq!(scene.read("loopdex.yaml"), "max_attempts: 2\nrepair_rounds: 0\n");
        assert!(!scene.exists(".loop-agent/config.env"));
        contains(&scene.read(".loop-agent/progress.txt"), "=== Loop 1: ");
        contains(&scene.evidence(1, "diff.patch"), "a.txt");
    }
}

#[test]
fn code_that_verify_runs_cannot_mark_a_task_done() {
    let scene = Scene::with_tasks(&["a: verify: sh a.txt", "b"]);
    scene.implementer("echo \"echo '    status: done' >>backlog.yaml\" >a.txt");
    scene.run("-i 1").exits(0).says("dropped what changed at the verify step");
    assert_eq!(scene.states(), ["a done 0", "b pending 0"]);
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
