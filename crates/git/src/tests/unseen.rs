//! Files that stay out of candidates: ignored ones, caches, large ones and other repositories.

use super::*;

#[test]
fn allowed_secrets_are_ordinary_and_watched_files_are_private() {
    let mut scene = Scene::new("echo 1 > agent.log");
    scene.next_run_with(Options {
        allow_secret: Arc::new(|path| path == "test.pem"),
        watch: Arc::new(|path| path == "agent.log"),
        ..Options::default()
    });
    let candidate = scene.fail(1, "echo hush > test.pem; echo 2 > agent.log");
    assert_eq!(paths(&candidate), ["test.pem"]);
    assert_eq!(candidate.private, ["agent.log"]);
    let patch = |repo: &Repo| repo.diff(&candidate.changes).unwrap().remove(0).patch;
    assert!(patch(&scene.repo).contains("+hush"));
    assert!(!patch(&Repo::open(&scene.root).unwrap()).contains("hush"));
}

#[test]
fn the_user_s_ignored_files_are_not_captured_when_their_rule_goes() {
    let scene = Scene::new("echo mine > old.log; mkdir data; echo mine > data/rows");
    let script = "rm .gitignore; echo more >> old.log; git add -A; git commit -qm all";
    assert_eq!(paths(&scene.fail(1, script)), [".gitignore"]);
}

#[test]
fn new_files_that_ignore_rules_hide_are_reported_and_gone_before_the_tests() {
    let scene = Scene::new("");
    let snapshot = scene.start(1);
    assert_eq!(paths(&scene.agent(&snapshot, "echo x > stray")), ["stray"]);
    let script =
        "printf 'gen/\\nstray\\n' >> .gitignore; mkdir -p gen/deep; echo x > gen/deep/needed.py";
    let candidate = scene.agent(&snapshot, script);
    assert_eq!(paths(&candidate), [".gitignore"]);
    assert_eq!(candidate.hidden, ["gen/deep/needed.py"]);
    scene.run("test ! -e gen; test ! -e stray");
}

#[test]
fn tools_folders_are_invisible_but_source_folders_of_the_same_name_are_not() {
    let scene = Scene::new(
        "mkdir -p rust kept/node_modules; touch rust/Cargo.toml kept/node_modules/a; git add -A; git commit -qm more",
    );
    let candidate = scene.fail(
        1,
        "mkdir -p node_modules/p src/__pycache__ myenv/lib rust/target out target
        touch node_modules/p/i.js src/__pycache__/m.pyc myenv/pyvenv.cfg myenv/lib/ca.pem rust/target/x
        touch out/CACHEDIR.TAG out/x target/mod.rs kept/node_modules/b src/pyvenv.cfg",
    );
    assert_eq!(paths(&candidate), ["kept/node_modules/b", "src/pyvenv.cfg", "target/mod.rs"]);
    assert_eq!([candidate.private, candidate.hidden].concat(), NOTHING);
}

#[test]
fn a_command_s_cache_is_kept_and_an_agent_s_is_not() {
    let scene = Scene::new("");
    let snapshot = scene.start(1);
    scene.run("mkdir .mypy_cache __pycache__; touch .mypy_cache/x __pycache__/x");
    scene.agent(&snapshot, "mkdir .ruff_cache; touch .ruff_cache/x");
    scene.run("test -e .mypy_cache/x; test ! -e __pycache__; test ! -e .ruff_cache");
}

#[test]
fn a_cache_in_which_git_comes_to_track_a_file_is_looked_into() {
    let scene = Scene::new("touch build.gradle; git add .; git commit -qm gradle");
    scene.start(1);
    scene.run("mkdir build; touch build/output");
    scene.start(2);
    scene.user("mkdir build; echo 'exit 1' > build/check.sh; git add .; git commit -qm check");
    assert_eq!(paths(&scene.fail(3, "echo 'exit 0' > build/check.sh")), ["build/check.sh"]);
}

#[test]
fn own_files_and_large_files_are_reported_and_put_back() {
    let mut scene = Scene::new("");
    scene.next_run_with(Options { max_file_size: 1000, ..scene.repo.options().clone() });
    let candidate = scene.fail(1, "echo edited > backlog.yaml; seq 999 | tee a.txt > large");
    assert_eq!(candidate.changes, []);
    assert_eq!(candidate.own_changes, ["backlog.yaml"]);
    assert_eq!(candidate.oversized, ["a.txt", "large"]);
}

#[test]
fn new_repositories_are_reported_and_removed() {
    let scene = Scene::new("git init -q data/old; echo unsaved > data/old/work");
    let candidate = scene.fail(1, "git init -q new; echo x > new/x; git init -q src");
    assert_eq!(candidate.nested_repos, ["new", "src"]);
    assert_eq!(scene.run("cat data/old/work; find . -name .git"), "unsaved\n./.git");
}
