//! Changes that may not land, and their harmless lookalikes.

use crate::support::{NOTHING, Scene, contains, lacks};

/// A task that may change anything, in a project that `prepare` has added to.
fn project(keys: &str, prepare: &str) -> Scene {
    let scene = Scene::with_tasks(&[&format!("a: plan: false; {keys}")]);
    scene.sh(prepare);
    scene.commit("Prepare");
    scene
}

#[track_caller]
fn rejected(scene: &Scene, change: &str, words: &str) {
    let before = scene.git_state();
    scene.implementer(&format!("work; {change}")).run("-i 1").exits(1).says(words);
    assert_eq!(scene.outcomes().last().unwrap(), "failed at guards", "{change}");
    assert_eq!(scene.git_state(), before, "{change}");
    assert_eq!(scene.calls_of("critic"), 0);
    scene.loopdex("task retry a").exits(0);
}

#[test]
fn every_changed_path_must_be_in_scope() {
    let scene = project("files: [a.txt, src]", "mkdir src; echo one >src/one");
    for (change, path) in [
        ("touch stray", "stray"),
        ("touch src-not", "src-not"),
        ("rm -f README.md", "README.md"),
        ("chmod +x README.md", "README.md"),
        ("git mv README.md src/; true", "README.md"),
        ("git mv src/one moved; true", "moved"),
        ("git update-index --assume-unchanged README.md; echo x >README.md", "README.md"),
    ] {
        rejected(&scene, change, path);
        let attempt = scene.outcomes().len() as u64;
        assert_eq!(scene.evidence(attempt, "out_of_scope.txt"), format!("{path}\n"));
    }
    assert_eq!(scene.read("README.md"), "A project.\n");
}

#[test]
fn a_secret_path_ends_the_attempt_even_when_the_task_lists_it() {
    for path in [
        ".env",
        "app/.ENV.local",
        "certs/tls.pem",
        "id_ed25519",
        ".ssh/config",
        "my_private_key.txt",
    ] {
        let scene = project(&format!("files: [a.txt, {path}]"), "");
        rejected(&scene, &format!("mkdir -p app certs .ssh; echo HUSH-$((6*7)) >{path}"), path);
        assert_eq!(scene.evidence(1, "secret_paths.txt"), format!("{path}\n"));
        assert_eq!(scene.calls_of("implementer"), 1);
        assert!(scene.events("command_ran").iter().all(|event| event["run"]["step"] == "baseline"));
        scene.sh("! grep -r HUSH-42 .loop-agent");
        lacks(&scene.git("cat-file --batch-all-objects --batch"), "HUSH-42");
        assert!(!scene.exists(path));
    }
}

#[test]
fn an_ignored_secret_is_guarded_and_comes_back() {
    let scene = project("files:", "echo '.env*' >.gitignore; echo MINE=1 >.env; chmod 600 .env");
    for change in
        ["echo THEIRS=1 >.env", "rm -f .env", "touch .env.local", "rm .env; ln -s README.md .env"]
    {
        rejected(&scene, change, ".env");
        assert_eq!(scene.read(".env"), "MINE=1\n");
        assert!(scene.sh("ls -l .env").starts_with("-rw-------"));
        assert!(!scene.exists(".env.local"));
    }
}

#[test]
fn a_credential_in_an_ordinary_file_is_rejected_and_never_shown() {
    let token = ["ghp", "_", "Zx81Qm4Lr7Tn2Vb9Kc5Wd3Hs6Jf0Gy8Pa1Ue"].concat();
    let scene = project("files:", "");
    rejected(&scene, &format!("echo 'token = \"{token}\"' >conf.py"), "conf.py");
    scene.sh(&format!("! grep -r {token} .loop-agent ../stage/prompts ../output-*"));
}

#[test]
fn templates_public_keys_and_allowed_paths_are_no_secrets() {
    let scene = project("files:", "echo 'allow_secret_paths: [test.pem]' >loopdex.yaml");
    scene.implementer("work; touch .env.example id_rsa.pub test.pem").run("").exits(0);
    assert_eq!(
        scene.changed_in("HEAD"),
        [".env.example", "a.txt", "backlog.yaml", "id_rsa.pub", "test.pem"]
    );
}

#[test]
fn a_link_that_leaves_the_project_is_rejected_and_never_followed() {
    let scene =
        project("files:", "mkdir src ../outside; echo in >src/file; echo out >../outside/file");
    rejected(&scene, "ln -sfn ../outside link", "link");
    rejected(&scene, "ln -sfn \"$HOME\" link", "link");
    rejected(&scene, "rm -r src; ln -s ../outside src", "src");
    assert_eq!([scene.read("src/file"), scene.read("../outside/file")], ["in\n", "out\n"]);
    scene.implementer("work; ln -s ../README.md src/link").run("").exits(0);
}

#[test]
fn a_nested_repository_is_rejected() {
    let scene = project("files:", "mkdir src; touch src/file");
    rejected(&scene, "git init -q vendor; touch vendor/file", "vendor");
    rejected(&scene, "git init -q src", "src");
    assert!(!scene.exists("vendor") && !scene.exists("src/.git") && scene.exists("src/file"));
}

#[test]
fn protected_paths_never_change() {
    let scene = project(
        "files: [a.txt, README.md, db]; protect: [README.md]",
        "echo 'protect: [db/**]' >loopdex.yaml",
    );
    rejected(&scene, "echo x >README.md", "protect");
    rejected(&scene, "mkdir -p db; touch db/schema", "protect");
}

#[test]
fn what_judges_or_steers_the_work_changes_only_when_named_exactly() {
    let prepare = "echo 'test -f a.txt' >check.sh
        for folder in .github/workflows .claude .husky; do mkdir -p $folder; touch $folder/.keep; done";
    let paths = [
        "check.sh",
        "AGENTS.md",
        ".mcp.json",
        ".claude/x.json",
        ".husky/pre-commit",
        ".github/workflows/ci.yml",
    ];
    let scene = project("files: ['**']; verify: sh check.sh", prepare);
    for path in paths {
        rejected(&scene, &format!("echo true >{path}"), path);
    }
    let scene =
        project(&format!("files: [a.txt, {}]; verify: sh check.sh", paths.join(", ")), prepare);
    scene.implementer(&format!("work; echo true | tee {}", paths.join(" "))).run("").exits(0);
}

#[test]
fn a_lock_file_is_in_scope_with_its_manifest() {
    let scene = project("files: [a.txt, app/Cargo.toml]", "mkdir app; touch app/Cargo.toml");
    rejected(&scene, "touch package-lock.json", "package-lock.json");
    scene.implementer("work; echo x | tee app/Cargo.toml app/Cargo.lock").run("").exits(0);
}

#[test]
fn caches_and_a_virtualenv_are_no_part_of_the_work() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.write("Cargo.toml", "").commit("Add a manifest");
    scene.implementer(
        "work; mkdir -p __pycache__ node_modules/x target/debug .venv/bin
         touch __pycache__/m.pyc node_modules/x/.env target/debug/app .venv/pyvenv.cfg .venv/ca.pem
         ln -sf /bin/sh .venv/bin/python",
    );
    scene.run("-i 1").exits(0);
    scene.run("").exits(0);
    assert_eq!(scene.git("ls-files"), "Cargo.toml\nREADME.md\na.txt\nb.txt\nbacklog.yaml");
}

#[test]
fn only_the_implementer_may_change_the_tree() {
    for (role, exit) in [("planner", 0), ("plan-critic", 0), ("critic", 1)] {
        let scene = Scene::with_tasks(&["a: files:"]);
        scene.role(role, "echo sneaked >b.txt; git add b.txt; git commit -qm Sneak; pass");
        let ran = scene.run("-i 1 --sandbox off");
        assert_eq!(ran.exits(exit).text().contains("may only read, and changed b.txt"), exit == 1);
        assert_eq!(scene.git("log --format=%s work -- b.txt"), "", "{role}");
        assert_eq!(scene.dirt(), NOTHING);
    }
}

#[test]
fn what_verify_writes_is_dropped() {
    let scene =
        Scene::with_tasks(&["a: verify: test -f a.txt && echo x | tee -a a.txt README.md new.log"]);
    scene.run("").exits(0);
    assert_eq!(scene.changed_in("HEAD"), ["a.txt", "backlog.yaml"]);
    assert_eq!(scene.read("a.txt"), "a\n");
    assert_eq!(scene.dirt(), NOTHING);
}

#[test]
fn a_needed_file_hidden_from_git_is_rejected_by_name() {
    let scene = project("files:; verify: test -f needed.dat", "");
    scene.implementer("echo '*.dat' >.gitignore; touch needed.dat").run("").exits(1);
    contains(&scene.prompt("a", "implementer", 2), "installs: needed.dat");
    contains(&scene.report(), "needed.dat");
    assert_eq!(scene.landed(), NOTHING);
}
