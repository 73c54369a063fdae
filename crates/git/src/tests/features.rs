//! Repository features work as in git, or are refused by name.

use super::*;

/// Whether this machine can run a test. If not, says so.
fn can(probe: &str) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let is_able =
        shell(folder.path(), &format!("({probe}) >/dev/null 2>&1 && echo yes || :")) == "yes";
    if !is_able {
        eprintln!("skipped, because `{probe}` fails here");
    }
    is_able
}

/// A failure and a pass, in a new workspace and then in the next run.
fn exercise(scene: &mut Scene, script: &str) {
    for number in [1, 3] {
        let script = format!("N={number}; {script}");
        let candidate = scene.fail(number, &format!("{script}; git add -A; git commit -qm mine"));
        assert!(!candidate.changes.is_empty());
        scene.pass(number + 1, &script);
        assert_eq!(scene.user("git fsck --strict --no-dangling; git status -s"), "");
        scene.start(0);
        assert_eq!(scene.run("git status -s"), "");
        scene.next_run();
    }
}

#[test]
fn a_required_filter_is_applied_both_ways() {
    let mut scene = Scene::new(
        "for way in clean smudge; do git config filter.rot.$way 'tr a-z n-za-m'; done; git config filter.rot.required true
        echo '*.rot filter=rot' > .gitattributes; echo plain > f.rot; git add -A; git commit -qm rot",
    );
    scene.fail(9, "rm .gitattributes; echo other > f.rot");
    exercise(&mut scene, "echo text$N > f.rot");
    assert_eq!(scene.user("cat f.rot; git cat-file blob HEAD:f.rot"), "text3\ngrkg3");
    scene.start(5);
    assert_eq!(scene.run("cat f.rot"), "text3");
}

#[test]
fn lfs_files_are_stored_as_pointers_and_restored_whole() {
    if can("git lfs version") {
        let mut scene = Scene::new(
            "git lfs install --local; git lfs track '*.bin'; seq 999 > f.bin; git add -A; git commit -qm lfs",
        );
        exercise(&mut scene, "seq $N > f.bin");
        assert_eq!(
            scene.user("cat f.bin; git cat-file blob HEAD:f.bin | tail -n 1"),
            "1\n2\n3\nsize 6"
        );
        scene.start(5);
        assert_eq!(
            scene.run("cat f.bin; rm f.bin; git checkout -q f.bin; wc -l < f.bin | xargs"),
            "1\n2\n3\n3"
        );
    }
}

#[test]
fn a_sparse_checkout_keeps_what_it_leaves_out() {
    for flag in ["--no-sparse-index", "--sparse-index"] {
        let mut scene = Scene::new(&format!(
            "mkdir far; echo f > far/f; git add far; git commit -qm far; git sparse-checkout set {flag} src"
        ));
        assert_eq!(paths(&scene.fail(9, "mkdir far; echo changed > far/f")), ["far/f"]);
        exercise(&mut scene, "echo $N > src/b.txt");
        assert_eq!(scene.user("test ! -e far; git show HEAD:far/f"), "f");
        scene.start(5);
        scene.run("test ! -e far");
    }
}

#[test]
fn other_index_and_ref_formats_work() {
    for setting in ["feature.manyFiles", "core.splitIndex"] {
        let setup = format!("git config {setting} true; rm .git/index; git reset -q");
        exercise(&mut Scene::new(&setup), "echo $N > a.txt");
    }
    if can("git init --ref-format=reftable") {
        let init = INIT.replace("init", "init --ref-format=reftable");
        exercise(
            &mut Scene::from_script(&format!("{init}\n{FILES}"), ""),
            "echo $N > a.txt; git stash -q; echo $N > new",
        );
    }
}

#[test]
fn line_ends_are_converted_as_git_would() {
    let mut scene = Scene::new(
        "printf 'a\\r\\n' > crlf; git add crlf; git commit -qm crlf; git config core.autocrlf true
        rm a.txt backlog.yaml; git checkout -q .",
    );
    exercise(&mut scene, "printf 'x\\r\\n' >> a.txt; printf 'x\\r\\n' >> crlf");
    assert_eq!(
        scene.user("git ls-files --eol a.txt crlf | cut -c-14"),
        "i/lf    w/crlf\ni/crlf  w/crlf"
    );
    scene.start(5);
    assert_eq!(scene.run("git ls-files --eol a.txt | cut -c-14"), "i/lf    w/crlf");
    scene.repo.commit_own(Some("main"), &scene.backlog("done\r\n"), "Block").unwrap();
    assert_eq!(scene.user("git cat-file -s HEAD:backlog.yaml"), "5");
}

#[test]
fn odd_names_work_and_their_patches_apply() {
    let bytes = if can("touch \"$(printf '\\377')\"") { "\"$(printf 'x\\377')\"" } else { "" };
    let script = format!(
        "for name in 'a b' '*' '[x]' ':(top)y' -n 'q\"\\' \"$(printf 'l\\nf')\" é {bytes}; do echo $N >> \"./$name\"; done"
    );
    let mut scene = Scene::new("");
    let candidate = scene.fail(
        9,
        &format!("N=0; {script}; chmod +x a.txt; ln -sf x src/b.txt; printf x > .gitignore"),
    );
    assert_eq!(
        scene.repo.apply(&scene.snapshot(0).tree, &candidate.changes).unwrap(),
        candidate.tree
    );
    let patch: String =
        scene.repo.diff(&candidate.changes).unwrap().into_iter().map(|diff| diff.patch).collect();
    fs::write(scene.root.join("../patch"), patch).unwrap();
    assert_eq!(
        scene.user("git apply --cached ../patch; git write-tree; git reset -q"),
        candidate.tree.as_str()
    );
    exercise(&mut scene, &script);
    assert_eq!(scene.user("cat ./-n './*'"), "1\n3\n1\n3");
}

#[test]
fn a_project_may_be_a_subfolder_of_a_linked_worktree() {
    let mut scene = Scene::from_script(
        &format!("{INIT}\n{FILES}\ngit worktree add -q data/linked"),
        "data/linked/src",
    );
    assert_eq!(Repo::state_dir_of(scene.repo.project()), Some(scene.repo.state_dir()));
    assert_eq!(scene.repo.git_dirs().len(), 2);
    let candidate = scene.fail(9, "echo x > ../a.txt; rm b.txt");
    assert_eq!(paths(&candidate), ["../a.txt", "b.txt"]);
    exercise(&mut scene, "echo $N > b.txt");
    assert_eq!(scene.repo.files(&candidate.tree).unwrap(), NOTHING);
    assert_eq!(scene.repo.landed(None).unwrap().len(), 2);
}

#[test]
fn the_first_commit_can_be_a_task_s() {
    let scene = Scene::from_script(INIT, "");
    scene.repo.check_ready(true).unwrap();
    assert_refused(scene.repo.create_branch("night"), "first commit");
    assert_eq!(paths(&scene.fail(1, "echo x > x; git add x; git commit -qm mine")), ["x"]);
    let commit = scene.commit(2, "echo x > x", &[]);
    scene.user("echo mine > x; echo x > .git/info/exclude");
    assert_eq!(scene.land(&commit), in_the_way("x"));
    scene.user("rm x");
    assert_eq!(scene.land(&commit), Land::Done);
    assert_eq!((scene.subjects(), scene.status()), ("task 2".into(), "".into()));
}

#[test]
fn detached_shallow_and_partial_clones_work() {
    let origin = format!(
        "mkdir ../origin; (cd ../origin; {INIT}\n{FILES}\ngit commit -q --allow-empty -m second; git config uploadpack.allowFilter true)"
    );
    for flag in ["--depth=1", "--filter=blob:none"] {
        let clone = format!(
            "git clone -q {flag} file://$PWD/../origin .; {INIT}; git checkout -q --detach"
        );
        let mut scene = Scene::from_script(&format!("{origin}\n{clone}"), "");
        exercise(&mut scene, "echo $N > a.txt");
        assert!(scene.subjects().starts_with("task 4, task 2, second"));
        assert_eq!(scene.user("git log -1 --format=%s main"), "second");
    }
}

#[test]
fn commits_are_signed_and_a_key_that_cannot_sign_is_found_early() {
    if can("ssh-keygen -q -t ed25519 -N '' -f key") {
        let scene = Scene::new(
            "ssh-keygen -q -t ed25519 -N '' -f ../key; git config gpg.format ssh
            git config user.signingKey $PWD/../key; git config commit.gpgSign true",
        );
        scene.repo.check_ready(true).unwrap();
        scene.pass(1, "echo x > x");
        scene.user("git cat-file commit HEAD | grep -q '^gpgsig'; rm ../key");
        assert_refused(scene.repo.check_ready(true), "cannot sign");
        scene.repo.check_ready(false).unwrap();
    }
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let scene = Scene::new(
        "git init -q --bare ../bare; git init -q --object-format=sha256 ../sha; mkdir data",
    );
    assert_refused(Repo::open(&scene.root.join("../bare")), "bare");
    assert_refused(Repo::open(&scene.root.join("../sha")), "SHA-256");
    assert_refused(Repo::open(&scene.root.join("data")).unwrap().check_ready(false), "ignores");
    for (script, words) in [
        ("git config user.useConfigOnly true; git config user.name ''", "identity"),
        ("touch .git/index.lock", "index.lock"),
        ("git rev-parse HEAD > .git/MERGE_HEAD", "git merge --abort"),
    ] {
        scene.user(script);
        if words != "identity" || std::env::var_os("GIT_AUTHOR_NAME").is_none() {
            assert_refused(scene.repo.check_ready(true), words);
        }
    }
    for name in ["a..b", "-x", "HEAD", ""] {
        assert_refused(scene.repo.create_branch(name), "not a valid branch name");
    }
    assert_refused(scene.repo.create_branch("main"), "checked out");
}

#[test]
fn the_sample_is_ready_to_use() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("f"), "x").unwrap();
    init_sample(folder.path()).unwrap();
    let repo = Repo::open(folder.path()).unwrap();
    repo.check_ready(true).unwrap();
    assert!(repo.is_tracked(Path::new("f")).unwrap() && !repo.is_tracked(Path::new("g")).unwrap());
    assert_eq!(repo.head().unwrap().branch.as_deref(), Some("demo"));
}
