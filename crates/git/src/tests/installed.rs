//! Installed packages stay for as long as nobody has had a hand in them.

use super::*;

const PACKAGES: &str = "mkdir -p node_modules/p node_modules/.cache; echo 1 | tee node_modules/.cache/x > node_modules/p/i.js";

impl Scene {
    fn install(&self, setup: &str) {
        self.ws().uninstall().unwrap();
        self.ws().copy_packages().unwrap();
        self.run(setup);
        let tree = self.ws().tree().clone();
        self.ws().keep_installed(Installed { tree, recipe: setup.into(), by_setup: true }).unwrap();
    }

    fn is_installed(&self) -> bool {
        self.ws().installed().is_some()
    }
}

#[test]
fn the_user_s_packages_are_copied_and_outlast_attempts_and_runs() {
    let mut scene = Scene::new(PACKAGES);
    scene.start(1);
    scene.install("test ! -e node_modules/.cache");
    let candidate =
        scene.fail(1, "mkdir node_modules/q; touch node_modules/q/i.js node_modules/p/new.js");
    assert_eq!((candidate.changes, candidate.ignored_edits), (vec![], vec!["node_modules".into()]));
    scene.pass(2, "echo x > x");
    scene.next_run();
    scene.start(3);
    assert!(scene.is_installed());
    assert_eq!(scene.run("cat node_modules/p/*"), "1");
    let folder = scene.ws().root().join("node_modules");
    assert_eq!(scene.ws().package_folders(), [folder]);
}

#[test]
fn a_package_that_was_touched_is_installed_again() {
    let scene = Scene::new(PACKAGES);
    let snapshot = scene.start(1);
    let python = scene.ws().virtualenv_beside().display().to_string();
    for script in [
        "echo 2 > node_modules/p/i.js",
        "rm -r node_modules/p",
        "mv node_modules ../moved; ln -s ../moved node_modules",
        &format!("echo 2 > {python}/module.py"),
    ] {
        scene.install(&format!("mkdir {python}; echo 1 > {python}/module.py"));
        assert_eq!(scene.run("cat node_modules/p/i.js"), "1");
        assert_eq!(scene.agent(&snapshot, script).changes, [], "{script}");
        assert!(!scene.is_installed(), "{script}");
    }
}

#[test]
fn the_stamp_follows_the_user_s_packages_and_not_their_caches() {
    let scene = Scene::new(PACKAGES);
    let stamp = || scene.area().packages_stamp();
    let before = stamp();
    scene.user("echo more >> node_modules/.cache/x");
    assert_eq!(stamp(), before);
    scene.user("echo more >> node_modules/p/i.js");
    assert_ne!(stamp(), before);
}

#[test]
fn what_setup_generated_comes_back_without_running_it_again() {
    let mut scene = Scene::new("echo user > old.log");
    scene.start(1);
    scene.install("mkdir data; echo setup | tee data/generated > old.log");
    let candidate = scene.fail(1, "rm -r data; echo agent > old.log");
    assert_eq!(candidate.ignored_edits, ["data", "old.log"]);
    assert!(scene.is_installed());
    scene.user("echo newer > old.log");
    scene.next_run();
    scene.start(2);
    assert!(!scene.is_installed(), "`setup` read a file that has changed");
    scene.ws().uninstall().unwrap();
    assert_eq!(scene.run("test ! -e data; cat old.log"), "newer");
}

#[test]
fn uninstalling_brings_back_a_folder_that_setup_deleted() {
    let scene = Scene::new("mkdir data; echo user > data/rows");
    scene.start(1);
    scene.install("rm -r data");
    scene.ws().uninstall().unwrap();
    assert_eq!(scene.run("ls data"), "rows");
}
