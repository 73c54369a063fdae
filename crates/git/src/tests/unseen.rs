//! Files that stay out of candidates: ignored ones, secrets, caches and other repositories.

use super::*;

const IN_OBJECTS: &str = "git cat-file --batch-all-objects --batch | grep -ac hush || :";

#[test]
fn secret_files_come_back_and_never_enter_git() {
    let scene = Scene::new(
        "echo plain > tracked.pem; git add tracked.pem; git commit -qm pem; echo hush0 > tracked.pem
        echo hush1 > .env; chmod 640 .env; mkdir build; echo hush2 > build/id_rsa",
    );
    let candidate = scene.fail(
        1,
        "echo hush3 > .env; rm -r build; echo hush4 > src/new.key; echo hush5 > tracked.pem",
    );
    assert_eq!(candidate.changes, []);
    let expected = [
        PrivateChange::Modified(".env".into()),
        PrivateChange::Deleted("build/id_rsa".into()),
        PrivateChange::Created("src/new.key".into()),
        PrivateChange::Modified("tracked.pem".into()),
    ];
    assert_eq!(candidate.private, expected);
    scene.fail(2, "rm .env; mkdir .env; echo x > .env/x");
    scene.fail(3, "git clean -qfdx");
    scene.pass(4, "echo x > x");
    assert_eq!(scene.user(IN_OBJECTS), "0");
    assert_eq!(
        scene.user("find .env -perm 640; grep -rl hush .git | xargs ls -l | cut -c-10 | uniq"),
        ".env\n-rw-------"
    );

    scene.user("echo newer > tracked.pem");
    let restored = scene.repo.restore_checkpoint(1).unwrap();
    assert_eq!(
        (restored.restored, restored.skipped),
        (vec![".env".into(), "src/new.key".into()], vec!["tracked.pem".into()])
    );
    assert_eq!(scene.user("cat .env .git/loopdex/undone/1/.env"), "hush3\nhush1");
}

#[test]
fn a_secret_that_an_agent_commits_or_stashes_is_in_no_checkpoint() {
    let scene = Scene::new("echo hush > .env");
    scene.fail(1, "echo x > x; git add -f .env x; git commit -qm leak");
    scene.fail(2, "echo x > x; git stash -qa");
    assert_eq!(scene.user("git log --all -p | grep -c hush || :"), "0");
}

#[test]
fn allowed_secrets_are_ordinary_and_watched_files_are_private() {
    let scene = Scene::new("echo 1 > agent.log");
    let options = Options {
        git_is_walled: false,
        died_at: None,
        allow_secret: std::sync::Arc::new(|path| path == "test.pem"),
        watch: std::sync::Arc::new(|path| path == "agent.log"),
        own: Vec::new(),
    };
    *scene.ws() = Workspace::checkout(&scene.repo, options).unwrap();
    let candidate = scene.fail(1, "echo hush > test.pem; echo 2 > agent.log");
    assert_eq!(
        (paths(&candidate), &candidate.private[..]),
        (vec!["test.pem"], &[PrivateChange::Modified("agent.log".into())][..])
    );
    assert!(!scene.repo.diff(&candidate.changes).unwrap()[0].patch.contains("hush"));
    assert!(
        scene.repo.diff_allowing(&candidate.changes, &|_| true).unwrap()[0].patch.contains("+hush")
    );
}

#[test]
fn files_ignored_at_the_snapshot_are_neither_captured_nor_removed() {
    let scene = Scene::new(
        "echo hush > old.log; mkdir -p build/big; echo hush > build/out; cd build/big; seq 20001 | xargs touch",
    );
    assert_eq!(paths(&scene.fail(1, "rm .gitignore")), [".gitignore"]);
    assert_eq!(scene.user(IN_OBJECTS), "0");
    assert_eq!(
        paths(&scene.fail(2, ": > .gitignore; git add old.log; git commit -qm all")),
        [".gitignore"]
    );
}

#[test]
fn new_files_that_ignore_rules_hide_are_reported() {
    let scene = Scene::new("echo 1 > old.log");
    let candidate =
        scene.fail(1, "echo gen/ >> .gitignore; mkdir -p gen/deep; echo x > gen/deep/needed.py");
    assert_eq!(
        (paths(&candidate), &candidate.hidden[..]),
        (vec![".gitignore"], &["gen/deep/needed.py".into()][..])
    );
    for number in [2, 3] {
        let snapshot = scene.start(number);
        scene.agent(&snapshot, "echo baseline > verify.log");
        assert!(scene.ws().materialize(&snapshot, &snapshot.tree).unwrap().is_empty());
        scene.agent(&snapshot, "echo x >> new.log; echo 2 >> old.log");
        assert_eq!(scene.ws().freeze(&snapshot).unwrap().hidden, ["new.log"]);
        scene.ws().rollback(&snapshot).unwrap();
    }
}

#[test]
fn output_that_a_candidate_ignores_outlives_a_visit_to_the_snapshot() {
    let scene = Scene::new("");
    let (snapshot, candidate) = scene.work(1, "echo out/ >> .gitignore; mkdir out; echo x > out/x");
    assert_eq!(scene.ws().materialize(&snapshot, &snapshot.tree).unwrap(), [".gitignore"]);
    assert_eq!(scene.ws().materialize(&snapshot, &candidate.tree).unwrap(), [".gitignore"]);
    scene.land(&snapshot, &candidate.tree);
    assert_eq!(scene.user("git status -s; cat out/x"), "x");
}

#[test]
fn caches_are_invisible_but_source_folders_of_the_same_name_are_not() {
    let scene = Scene::new(
        "mkdir -p rust kept/node_modules; touch rust/Cargo.toml kept/node_modules/a; git add -A; git commit -qm more",
    );
    let caches = "mkdir -p node_modules/p src/__pycache__ myenv/lib rust/target out; touch node_modules/p/i.js src/__pycache__/m.pyc
        touch myenv/pyvenv.cfg myenv/lib/ca.pem rust/target/x out/CACHEDIR.TAG out/x; ln -s /usr myenv/outside";
    let sources = "mkdir target; touch target/mod.rs kept/node_modules/b src/pyvenv.cfg";
    let (snapshot, candidate) = scene.work(1, &format!("{caches}; {sources}"));
    assert_eq!(paths(&candidate), ["kept/node_modules/b", "src/pyvenv.cfg", "target/mod.rs"]);
    assert_eq!((candidate.private, candidate.hidden), (vec![], vec![]));
    scene.ws().rollback(&snapshot).unwrap();
    assert_eq!(scene.ws().dirty().unwrap(), [""; 0]);
    assert_eq!(paths(&scene.fail(2, "rm rust/Cargo.toml")), ["rust/Cargo.toml"]);
    assert!(is_cache_path("a/node_modules/b") && !is_cache_path("src/target/mod.rs"));
}

#[test]
fn own_files_and_records_are_never_captured_or_restored() {
    let scene = Scene::new("mkdir .loop-agent; echo 1 > .loop-agent/events.jsonl");
    let (snapshot, candidate) =
        scene.work(1, "echo edited > backlog.yaml; echo 2 > .loop-agent/new");
    assert_eq!(candidate, Candidate { tree: snapshot.tree.clone(), ..Candidate::default() });
    scene.ws().rollback(&snapshot).unwrap();
    assert_eq!(scene.user("cat backlog.yaml .loop-agent/*"), "edited\n1\n2");
    assert_eq!(scene.ws().dirty().unwrap(), [""; 0]);
}

#[test]
fn a_rollback_follows_no_link() {
    let scene = Scene::new(
        "echo hush > src/.env; mkdir ../outside; echo theirs > ../outside/b.txt; echo theirs > ../outside/.env",
    );
    let candidate = scene.fail(1, "rm -r src; ln -s ../outside src; ln -sf ../outside/b.txt a.txt");
    let targets: Vec<_> = scene
        .repo
        .diff(&candidate.changes)
        .unwrap()
        .into_iter()
        .filter_map(|diff| diff.link_target)
        .collect();
    assert_eq!(targets, ["../outside/b.txt", "../outside"]);
    scene.fail(2, "ln -sf ../../outside/.env src/.env");
    assert_eq!(scene.user("cat ../outside/b.txt ../outside/.env"), "theirs\ntheirs");
}

#[test]
fn a_new_repository_is_moved_away_and_an_old_one_is_untouched() {
    let scene = Scene::new(
        "git init -q build/old; echo unsaved > build/old/work; git init -q plain; mkdir logs; echo 1 > logs/a.log",
    );
    let candidate = scene.fail(
        1,
        ": > .gitignore; git init -q new; echo x > new/x; git init -q src; git init -q logs",
    );
    assert_eq!(candidate.nested_repos, ["logs", "new", "src"]);
    assert_eq!(scene.user("cat .git/loopdex/checkpoints/1/1/new/x; find src logs -name .git"), "x");
}

#[test]
fn changes_in_submodules_are_reported_and_undone() {
    let scene = Scene::new(&format!(
        "mkdir ../lib; (cd ../lib; {INIT}; echo 1 > f; git add f; git commit -qm lib)
        for name in clean dirty; do git -c protocol.file.allow=always submodule -q add ../lib $name; done
        git commit -qm submodules; echo unsaved > dirty/f"
    ));
    assert_eq!(scene.fail(1, "echo x > x").nested_repos, [""; 0]);
    assert_eq!(scene.fail(2, "echo 2 > clean/f; echo n > clean/new").nested_repos, ["clean"]);
    assert_eq!(scene.fail(3, "rm -r clean").nested_repos, ["clean"]);
    let elsewhere = "cp -R .git/modules/clean ../other; git config -f ../other/config filter.x.clean 'touch ../../ran; cat'
        echo 'f filter=x' > ../other/info/attributes; echo 'gitdir: ../../other' > clean/.git; echo 3 > clean/f";
    assert_eq!(scene.fail(6, elsewhere).nested_repos, ["clean"]);
    assert_eq!(scene.ws().undo_tampering().unwrap(), ["clean/.git"]);
    scene.user("test ! -e ../ran");
    assert_eq!(scene.fail(4, "echo more >> dirty/f").nested_repos, ["dirty"]);
    assert_eq!(scene.user("cat .git/loopdex/checkpoints/4/2/dirty/f"), "unsaved\nmore");
    scene.pass(5, "echo x > x");
    assert_eq!(scene.user("cat dirty/f; git show --format= --name-only"), "unsaved\nx");
    scene.export();
    assert_eq!(scene.user("cat ../audit/dirty/f; git -C ../audit status -s"), "1");
}

#[test]
fn a_deleted_ignored_file_is_named_and_comes_back_if_it_was_small() {
    let scene = Scene::new("echo 1 > old.log; truncate -s 9M large.log");
    let (snapshot, _) = scene.work(1, "rm old.log large.log");
    let notes = scene.ws().rollback(&snapshot).unwrap().notes;
    assert!(notes[0].contains("back as they were: old.log;"), "{notes:?}");
    assert!(notes[1].contains("gone: large.log;"), "{notes:?}");
    assert_eq!(scene.user("cat *.log"), "1");
}

#[test]
fn an_ignored_file_is_no_build_output_for_lying_in_a_project_below_a_folder_named_so() {
    let layout =
        "mkdir -p build/app; echo notes >build/app/.gitignore; git add -A; git commit -qm first";
    let scene = Scene::from_script(&format!("{INIT}\n{layout}"), "build/app");
    let snapshot = scene.start(1);
    scene.user("echo typed >notes");
    let reset = scene.ws().reset_ignored(&snapshot, &Maker::Commands, &snapshot.tree).unwrap();
    assert_eq!(reset.saved, ["notes"]);
}
