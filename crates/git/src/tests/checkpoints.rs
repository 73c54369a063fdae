//! What an attempt wrote can be restored, but never over newer edits.

use super::*;

#[test]
fn a_restore_skips_what_the_user_has_edited_since() {
    let scene = Scene::new("");
    scene.fail(1, "echo x > a.txt; echo n > new; rm src/b.txt; mkdir d; echo x > d/x");
    scene.user("echo newer > a.txt; ln -s src d");
    let restored = scene.repo.restore_checkpoint(1).unwrap();
    assert_eq!(restored.restored, ["new", "src/b.txt"]);
    assert_eq!(restored.skipped, ["a.txt", "d/x"]);
    assert_eq!(scene.user("test ! -e src; cat a.txt new"), "newer\nn");
    let listed = scene.repo.checkpoints().unwrap();
    assert_eq!((listed.len(), listed[0].number, listed[0].permanent), (1, 1, false));
    scene.repo.drop_checkpoint(1).unwrap();
    assert_refused(scene.repo.restore_checkpoint(1), "no checkpoint");
}

#[test]
fn a_checkpoint_holds_every_candidate_of_its_attempt() {
    let scene = Scene::new("");
    let snapshot = scene.start(1);
    scene.agent(&snapshot, ":");
    assert!(!scene.repo.has_checkpoint(1).unwrap());
    scene.agent(&snapshot, "echo first > x");
    scene.agent(&snapshot, "echo second > x");
    assert_eq!(
        scene.user("git show loopdex/checkpoints/1~:x loopdex/checkpoints/1:x"),
        "first\nsecond"
    );
}

#[test]
fn projects_in_one_repository_keep_their_checkpoints_apart() {
    let mut scene = Scene::new("");
    scene.fail(1, "echo x > outer");
    scene.next_run();
    let outer = std::mem::replace(&mut scene.repo, Repo::open(&scene.root.join("src")).unwrap());
    scene.fail(1, "echo x > inner");
    assert_eq!(outer.restore_checkpoint(1).unwrap().restored, ["outer"]);
    outer.drop_checkpoint(1).unwrap();
    assert_eq!(scene.repo.restore_checkpoint(1).unwrap().restored, ["inner"]);
}

#[test]
fn secret_files_never_enter_git_and_can_be_restored() {
    let scene =
        Scene::new("echo plain > tracked.pem; git add .; git commit -qm pem; echo hush1 > .env");
    let script =
        "echo hush2 | tee .env src/new.key > tracked.pem; git add -f .; git commit -qm leak";
    let candidate = scene.fail(1, script);
    assert_eq!(candidate.changes, []);
    assert_eq!(candidate.private, [".env", "src/new.key", "tracked.pem"]);
    assert_eq!(scene.fail(2, "git clean -qfdx").private, [".env"]);
    scene.pass(3, "echo x > x");
    assert_eq!(scene.user("git cat-file --batch-all-objects --batch | grep -ac hush || :"), "0");
    assert_eq!(scene.user("grep -rl hush .git | xargs ls -l | cut -c-10 | uniq"), "-rw-------");

    let restored = scene.repo.restore_checkpoint(1).unwrap();
    assert_eq!(restored.restored, ["src/new.key", "tracked.pem"]);
    assert_eq!(restored.skipped, [".env"]);
    assert_eq!(
        scene.user("cat .env tracked.pem .git/loopdex/undone/1/tracked.pem"),
        "hush1\nhush2\nplain"
    );
}

#[test]
fn a_withheld_file_is_in_no_ref_and_can_be_restored() {
    let scene = Scene::new("");
    let snapshot = scene.start(1);
    scene.run("echo hush >> a.txt; echo x > x");
    let candidate = scene.ws().capture(&snapshot.tree).unwrap();
    scene.ws().save_checkpoint(&snapshot, &candidate, &["a.txt".into()]).unwrap();
    assert_eq!(scene.user("git log --all -p | grep -c hush || :"), "0");
    assert_eq!(scene.repo.restore_checkpoint(1).unwrap().restored, ["x", "a.txt"]);
    assert_eq!(scene.user("tail -n 1 a.txt"), "hush");
}
