//! The next run goes on with a workspace, however the last one ended.

use super::*;

impl Scene {
    fn record(&self) -> PathBuf {
        self.area_folder().join(".state").join(JOB).join("workspace.json")
    }

    /// Ends the run without the record that it would write on its way out.
    fn die(&mut self) {
        let record = fs::read(self.record()).unwrap();
        self.next_run();
        fs::write(self.record(), record).unwrap();
    }
}

#[test]
fn only_the_files_that_differ_are_written_again() {
    let mut scene = Scene::new("echo 1 > old.log");
    scene.start(1);
    let written = |scene: &Scene| {
        let root = scene.ws().root().to_owned();
        ["a.txt", "old.log"].map(|path| disk::stamp(&root.join(path).metadata().unwrap()))
    };
    let before = written(&scene);
    scene.run("echo litter | tee new new.log > .gitignore");
    scene.user("echo 2 > src/b.txt; git commit -qam second; git tag v2");
    scene.next_run();
    scene.start(2);
    assert_eq!(written(&scene), before);
    assert_eq!(
        scene.run("cat src/b.txt; git describe --tags; git status -s --ignored"),
        "2\nv2\n!! old.log"
    );
}

#[test]
fn a_damaged_workspace_is_made_anew() {
    let mut scene = Scene::new("echo 1 > old.log");
    scene.start(1);
    let before = scene.run(STATE);
    for damage in [
        "echo torn > .state/job/workspace.json; touch job/repo/stray",
        "rm -r job",
        "rm -r .state; touch job/repo/stray",
        "rm -r .state/ignored job/repo/old.log",
        "rm -r job/repo; ln -s ../../code/repo job/repo",
    ] {
        scene.next_run();
        shell(&scene.area_folder(), damage);
        scene.fail(1, "test ! -L ../repo; echo x > a.txt");
        assert_eq!(scene.run(STATE), before, "{damage}");
    }
    assert_eq!(scene.user("git status -s --ignored"), "!! old.log");
}

#[test]
fn new_line_end_settings_reach_files_that_have_not_changed() {
    let mut scene = Scene::new("");
    scene.start(1);
    scene.user("git config core.autocrlf true");
    scene.next_run();
    scene.start(2);
    assert_eq!(scene.run("cat src/b.txt; echo end"), "b\r\nend");
}

#[test]
fn what_an_agent_was_writing_when_the_run_died_is_found_again() {
    let mut scene = Scene::new("echo 1 > old.log");
    scene.pass(1, "echo landed > landed; rm src/b.txt");
    assert_eq!(Area::with_unsaved_work(&scene.area_folder()), NOTHING);
    let started = scene.start(2);
    scene.ws().admit_agent(Some(&started), &Masks::default()).unwrap();
    scene.run("echo half | tee a.txt old.log > half");
    scene.die();

    assert_eq!(Area::with_unsaved_work(&scene.area_folder()), [JOB]);
    let area = Arc::new(Area::open(&scene.repo, &scene.area_folder()).unwrap());
    let (mut workspace, snapshot) = Workspace::abandoned(&area, JOB).unwrap().unwrap();
    assert_eq!(snapshot, started);
    let candidate = workspace.capture(&snapshot.tree).unwrap();
    workspace.save_checkpoint(&snapshot, &candidate, &[]).unwrap();
    assert!(Workspace::abandoned(&area, JOB).unwrap().is_none());
    drop((workspace, area));

    scene.start(3);
    assert_eq!(scene.run("git status -s; cat landed old.log"), "landed\n1");
    assert_eq!(scene.repo.restore_checkpoint(2).unwrap().restored, ["a.txt", "half"]);
}

#[test]
fn workspaces_that_a_run_has_are_not_removed() {
    let scene = Scene::new("");
    scene.start(1);
    assert!(!Area::remove(&scene.area_folder()).unwrap());
    scene.run("test -e a.txt");
}
