//! `setup`, `env`, checks that fix, and programs that are not there.

use crate::support::{NOTHING, Scene, contains};

#[test]
fn setup_runs_in_a_fresh_clone_and_after_its_packages_are_deleted() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.write(".gitignore", "node_modules\n");
    scene
        .settings("setup: [mkdir -p node_modules/x]\nchecks: [test -d node_modules/x]")
        .run("-i 1")
        .exits(0);
    assert!(!scene.exists("node_modules"));
    scene.sh("rm -r ~/loopdex-workspaces/*/job-0/project/node_modules");
    scene.run("").exits(0);
}

#[test]
fn env_reaches_agents_commands_and_hooks_and_its_secrets_are_redacted() {
    let secret = ["kR8vX2", "mQ9zL4", "wT7nB5"].concat();
    let mut scene =
        Scene::with_tasks(&["a: verify: echo $SHOP_TOKEN && test $DATA = $PWD/0 -a -f a.txt"]);
    scene.set_env("PLAIN", &secret);
    scene.settings(
        "env: {DATA: '{workspace}/{slot}', SHOP_TOKEN: $PLAIN}\nsetup: [test $DATA = $PWD/0]",
    );
    scene
        .script(".git/hooks/pre-commit", "test $DATA = $PWD/0")
        .implementer("test $DATA = $PWD/0 && work");
    scene.run("--worktree").exits(0);
    assert_eq!(scene.sh(&format!("grep -rl {secret} .loop-agent || true")), "");
    scene
        .write("loopdex.yaml", "env: {A-B: 1, LOOPDEX_ROLE: x}")
        .loopdex("lint")
        .says("env.A-B")
        .says("loopdex's to set");
}

#[test]
fn a_program_that_is_not_installed_costs_one_attempt_and_no_failure() {
    let scene = Scene::with_tasks(&["a: verify: pytset a", "b: verify: pytset b", "c"]);
    scene.run("").exits(1).says("`pytset` is not installed");
    assert_eq!(scene.states(), ["a pending 0", "b pending 0", "c done 0"]);
    assert_eq!(scene.calls_of("implementer"), 2);
}

#[test]
fn a_task_may_be_the_one_that_adds_the_program() {
    let scene = Scene::with_tasks(&["a: files:; verify: greet"]);
    scene.settings("env: {PATH: '{workspace}/bin:$PATH'}");
    scene
        .implementer("mkdir bin; echo 'echo hello' >bin/greet; chmod +x bin/greet")
        .run("")
        .exits(0);
}

#[test]
fn a_checks_fix_to_the_tasks_files_lands_and_faces_the_gates_again() {
    let scene =
        Scene::with_tasks(&["a: verify: grep -q tidy a.txt", "b: verify: grep -q untidy b.txt"]);
    scene
        .script("fix", "sed -i s/untidy/tidy/ *.txt; echo noise >>README.md")
        .write("old.txt", "untidy\n");
    scene
        .settings("checks: [./fix]\nmax_attempts: 1")
        .implementer("echo untidy >$TASK.txt")
        .run("")
        .exits(1);
    assert_eq!(
        scene.git("show HEAD:a.txt HEAD:old.txt HEAD:README.md"),
        "tidy\nuntidy\nA project."
    );
    assert_eq!(scene.states(), ["a done 0", "b blocked 1"]);
}

#[test]
fn a_check_that_never_settles_is_flagged() {
    let scene = Scene::with_tasks(&["a"]);
    scene.settings("checks: ['test ! -f a.txt || echo again >>a.txt']").run("").exits(0);
    contains(&scene.report(), "rewrite a.txt on every run");
    assert_eq!(scene.dirt(), NOTHING);
}

#[test]
fn init_and_doctor_list_the_secret_like_paths_that_hold_no_secret() {
    let scene = Scene::new();
    let token = ["ghp_", "Xr4Tb9Qm2Lw7Zc5Hn8", "Kd3Vf6Gs1Pj0YeXr4T"].concat();
    scene.write("private_key.py", "def load(): pass\n").write("real.pem", token).commit("Keys");
    for command in ["init --no-generate", "doctor"] {
        let said = scene.loopdex(command).stdout;
        assert!(
            said.contains("private_key.py")
                && said.contains("allow_secret_paths")
                && !said.contains("real.pem"),
            "{said}"
        );
    }
}
