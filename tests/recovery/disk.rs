//! A disk that fills, and writes that are cut short.

use super::assert_spotless;
use crate::support::{NOTHING, Scene, have, setting, skip};

const TASKS: [&str; 2] = ["a: plan: false", "b: plan: false"];

/// Copies the project to a small file system and leaves `$1` pages of it free. The same command
/// then runs twice: on the filling disk, and with room again. The result is copied back.
const ON_A_SMALL_DISK: &str = r#"
mount -t tmpfs -o size=4m tmpfs ../disk
cp -a . ../disk/project
cd ../disk/project
head -c $(($1 * 4096)) /dev/zero >../room
cat /dev/zero >../filler 2>/dev/null || rm ../room
"$LOOPDEX" run >"$STAGE/full" 2>&1 || echo "exit $?" >>"$STAGE/full"
"$LOOPDEX" status --json >/dev/null
rm ../filler
"$LOOPDEX" run
cp -a . ../../after
"#;

/// `LOOPDEX_TEST_DISK_STEP=1` tries every amount of room.
#[test]
fn a_full_disk_is_a_clear_error_and_the_same_command_carries_on() {
    if !have(&["unshare", "mount"]) {
        return;
    }
    if !Scene::empty().try_sh("unshare -Urm mount -t tmpfs tmpfs .").status.success() {
        return skip("a user namespace cannot mount a file system here");
    }
    let step = setting("LOOPDEX_TEST_DISK_STEP", 5) as usize;
    for pages in (0..).step_by(step) {
        let mut scene = Scene::with_tasks(&TASKS);
        scene.write("../stage/disk.sh", ON_A_SMALL_DISK);
        let ran =
            scene.try_sh(&format!("mkdir ../disk; unshare -Urm sh -e ../stage/disk.sh {pages}"));
        let said = scene.read("../stage/full");
        println!("with {pages} pages free:\n{said}");
        ran.exits(0);
        scene.project = scene.root.join("after");
        assert_eq!(scene.landed(), ["a", "b"]);
        assert_eq!(scene.states(), ["a done 0", "b done 0"]);
        assert_eq!(scene.dirt(), NOTHING);
        assert_spotless(&scene);
        if !said.lines().any(|line| line.starts_with("exit ")) {
            return assert!(pages > 0);
        }
        assert!(said.ends_with("exit 3\n") && said.to_lowercase().contains("space"), "{said}");
    }
}

#[test]
fn a_write_past_the_file_size_limit_is_an_error_that_loses_nothing() {
    for blocks in [1, 4, 8] {
        let scene = Scene::with_tasks(&TASKS);
        let limited = format!(
            "(trap '' XFSZ; ulimit -f {blocks}; \"$LOOPDEX\" run 2>&1 || echo exit $?) | cat"
        );
        scene.try_sh(&limited).says("File too large").says("exit 3");
        scene.status();
        scene.run("").exits(0);
        assert_eq!(scene.landed(), ["a", "b"]);
        assert_spotless(&scene);
    }
}
