//! Diffs, merges, reverts, pushes and bundles.

use super::*;

fn tree_after(scene: &Scene, script: &str) -> Oid {
    Oid::parse(&scene.user(&format!("{script}; git add -A; git write-tree; git reset -q --hard")))
        .unwrap()
}

#[test]
fn no_attribute_or_encoding_hides_a_line() {
    let scene =
        Scene::new("echo '* -diff' > .gitattributes; git add -A; git commit -qm attributes");
    let wide: Vec<u8> =
        "first\r\nthe key is in here\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(scene.root.join("../wide"), wide).unwrap();
    let script = "sed 2d a.txt > t; mv t a.txt; cp ../wide wide; printf '\\0\\1a string in a binary\\0x' > bin; (yes | head -c 4200000; echo last) > large";
    let changes =
        scene.repo.changes(&tree_after(&scene, ":"), &tree_after(&scene, script)).unwrap();
    let [text, binary, large, wide] = &scene.repo.diff(&changes[..]).unwrap()[..] else { panic!() };
    assert_eq!(
        (text.binary, &text.removed[..]),
        (false, &[Line { number: 2, text: "2".into() }][..])
    );
    for (diff, line) in
        [(binary, "a string in a binary"), (large, "last"), (wide, "the key is in here")]
    {
        assert!(
            diff.patch.lines().count() == 1 && diff.added.iter().any(|added| added.text == line),
            "{}",
            diff.patch
        );
    }
}

#[test]
fn merges_agree_with_git_or_name_the_conflict() {
    let scene = Scene::new("");
    let base = tree_after(&scene, ":");
    let merge = |ours, theirs| {
        scene.repo.merge(&base, &tree_after(&scene, ours), &tree_after(&scene, theirs)).unwrap()
    };
    for (ours, theirs) in [
        ("sed 1d a.txt > t; mv t a.txt", "echo x >> a.txt; chmod +x a.txt"),
        (
            "rm -rf src",
            "rm -rf src; mkdir -p src.d; echo x > src-x; echo x > src.d/x; echo x > src0",
        ),
    ] {
        assert_eq!(
            merge(ours, theirs),
            Merge::Clean(tree_after(&scene, &format!("{ours}; {theirs}")))
        );
    }
    for (ours, theirs, path) in [
        ("echo 1 > n", "echo 2 > n", "n"),
        ("rm a.txt", "echo x >> a.txt", "a.txt"),
        ("echo x > d", "mkdir d; echo x > d/f", "d/f"),
        ("echo x > src/new", "rm -r src; echo x > src", "src"),
    ] {
        assert!(
            matches!(merge(ours, theirs), Merge::Conflict { paths, .. } if paths == [path]),
            "{ours}"
        );
    }
    assert!(scene.repo.contains_text(&base, "9\n10\n11").unwrap());
    assert!(
        !scene.repo.contains_text(&base, "11\n10").unwrap()
            && !scene.repo.contains_text(&base, "st.tus").unwrap()
    );
    let outside = |path: &str| Change { path: path.into(), old: None, new: Some(Entry::default()) };
    assert_refused(scene.repo.apply(&base, &[outside("../x")]), "outside");
    assert_refused(scene.repo.apply(&base, &[outside(".GIT/hooks/x")]), "cannot store");
}

#[test]
fn a_revert_is_a_new_commit_unless_something_is_in_its_way() {
    let scene = Scene::new("");
    let (first, second) = (scene.pass(1, "echo 1 > f"), scene.pass(2, "echo 2 > f; echo g > g"));
    let (branch, overlay) = (scene.repo.head().unwrap().branch, scene.backlog("open\n"));
    let revert = |commit| scene.repo.revert(branch.as_deref(), commit, &overlay, "Undo").unwrap();
    assert_eq!(revert(&first), Revert::Conflict(vec!["f".into()]));
    scene.user("echo mine > g");
    assert_eq!(revert(&second), Revert::InTheWay(vec!["g".into()]));
    scene.user("git checkout g");
    assert!(matches!(revert(&second), Revert::Done(_)));
    assert_eq!(scene.user("echo open > backlog.yaml; git status -s; cat f; test ! -e g"), "1");
    let landed = || {
        scene
            .repo
            .landed(None)
            .unwrap()
            .into_iter()
            .map(|landed| (landed.task, landed.reverted))
            .collect::<Vec<_>>()
    };
    assert_eq!(landed(), [("1".into(), false), ("2".into(), true)]);
    scene.user("git revert --no-edit HEAD");
    assert_eq!(landed(), [("1".into(), false), ("2".into(), false)]);
}

#[test]
fn a_revert_on_another_branch_leaves_the_checkout_alone() {
    let scene = Scene::new("");
    let commit = scene.pass(1, "echo g > g");
    scene.user("git branch night; echo mine > g");
    let reverted = scene.repo.revert(Some("night"), &commit, &[], "Undo").unwrap();
    assert_eq!(reverted, Revert::Done(scene.repo.tip("night").unwrap().unwrap()));
    assert_eq!(scene.user("git ls-tree night g; cat g"), "mine");
    assert_eq!(scene.repo.head().unwrap().commit, Some(commit));
}

#[test]
fn a_push_sends_one_branch_and_never_forces() {
    let scene = Scene::new(
        "git init -q --bare ../remote; git remote add up ../remote; git branch other; git tag -a v1 -m v1
        git config push.followTags true; git config remote.up.mirror true; git config remote.up.push '+refs/*:refs/*'",
    );
    let commit = scene.pass(1, "echo x > x");
    assert_eq!(scene.repo.push("main").unwrap(), "up");
    scene.user("git commit -q --amend -m other");
    assert_refused(scene.repo.push("main"), "rejected");
    assert_eq!(scene.user("git ls-remote --refs up"), format!("{commit}\trefs/heads/main"));
}

#[test]
fn a_bundle_carries_exactly_one_commit_even_into_a_shallow_clone() {
    let scene = Scene::new("");
    let file = scene.root.join("../task.bundle");
    let (base, commit) =
        (scene.snapshot(1).head.commit.unwrap(), scene.commit(1, "echo x > x", &[]));
    scene.repo.write_bundle(&base, &commit, &file).unwrap();
    scene.pass(2, "echo y > y");
    let newest = scene.pass(3, "echo z > z");
    scene.user("git bundle verify -q ../task.bundle; git clone -q --depth=1 file://$PWD ../clone");

    let clone = Repo::open(&scene.root.join("../clone")).unwrap();
    assert_eq!(
        clone.read_bundle(&file).unwrap(),
        Bundle { base: base.clone(), commit: commit.clone() }
    );
    assert_eq!(clone.read(&clone.tree_of(&commit).unwrap(), "x").unwrap().unwrap(), b"x\n");
    assert_eq!(scene.user(&format!("git -C ../clone for-each-ref --contains {commit}")), "");

    let whole = fs::read(&file).unwrap();
    for (bytes, words) in [(&whole[..whole.len() - 9], "damaged"), (b"hello", "not a git bundle")] {
        fs::write(&file, bytes).unwrap();
        assert_refused(clone.read_bundle(&file), words);
    }
    scene.repo.write_bundle(&base, &newest, &file).unwrap();
    assert_refused(clone.read_bundle(&file), "exactly one commit");
}
