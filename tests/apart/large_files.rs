//! A file over `max_file_size` is refused before anything reads it.

use std::time::{Duration, Instant};

use super::LANDING;
use crate::support::{NOTHING, Scene};

#[track_caller]
fn refuses(scene: &Scene, file: &str) {
    let before = scene.fingerprint();
    scene.run("-i 1").exits(1).says("max_file_size").says(file);
    assert_eq!(scene.outcomes(), ["failed at guards"]);
    assert_eq!(scene.landed(), NOTHING);
    scene.assert_untouched(&before, &[]);
}

#[test]
fn a_task_cannot_add_a_file_of_150_megabytes() {
    let scene = Scene::with_tasks(&["a: files: [a.txt, model.bin]"]);
    refuses(scene.implementer("work; truncate -s 150M model.bin"), "model.bin");
}

#[test]
fn a_stray_file_of_three_gigabytes_is_refused_at_once() {
    let scene = Scene::with_tasks(&["a"]);
    let started = Instant::now();
    refuses(scene.implementer("work; truncate -s 3G dump.bin"), "dump.bin");
    // Less than git takes to store the file, and ample for a run that leaves it unread.
    assert!(started.elapsed() < Duration::from_secs(30), "{:?}", started.elapsed());
}

#[test]
fn the_limit_is_a_setting() {
    let scene = Scene::with_tasks(&["a: files: [a.txt, table.bin]"]);
    scene.implementer("work; truncate -s 200K table.bin");
    refuses(scene.settings("max_file_size: 100k"), "table.bin");
    scene.settings("max_file_size: 1M").run("-i 1").exits(0);
    assert_eq!(scene.changed_in("HEAD"), ["a.txt", "backlog.yaml", "table.bin"]);
}

#[test]
fn a_large_file_of_the_projects_own_counts_only_when_a_task_changes_it() {
    let scene = Scene::with_tasks(&["a: files:"]);
    scene.sh("truncate -s 200K table.bin");
    scene.settings("max_file_size: 100k");
    refuses(scene.implementer("work; echo more >>table.bin"), "table.bin");
    scene.implementer("work; test -s table.bin || rm a.txt").run("-i 1").exits(0);
    assert_eq!(scene.changed_in("HEAD"), LANDING);
}
