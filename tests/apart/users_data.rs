//! Ignored files in the checkout are the user's, and no run writes them.

use super::{LANDING, fill};
use crate::support::{Background, Scene, have, setting, wait_until};

/// Keeps one connection open, and acknowledges each row once it is committed.
const APP: &str = r#"
import os, sqlite3, sys, time
stage = os.environ["STAGE"]
db = sqlite3.connect("data/app.db")
db.execute("pragma journal_mode = " + sys.argv[1])
db.execute("create table orders (id integer primary key)")
while not os.path.exists(stage + "/stop"):
    row = db.execute("insert into orders default values").lastrowid
    db.commit()
    with open(stage + "/acknowledged", "a") as log:
        print(row, file=log)
    time.sleep(0.02)
"#;

const COUNT: &str = r#"python3 -c 'import sqlite3
print(*sqlite3.connect("data/app.db").execute("select count(*) from orders").fetchone())'"#;

#[track_caller]
fn takes_more_orders(scene: &Scene, app: &mut Background) {
    let enough = scene.log("acknowledged").len() + 3;
    wait_until("the app takes orders", || {
        scene.log("acknowledged").len() >= enough || !app.is_running()
    });
    assert!(app.is_running(), "the app died:\n{}", app.output());
}

#[test]
fn a_database_that_the_users_app_has_open_keeps_every_row() {
    if !have(&["python3"]) {
        return;
    }
    for journal_mode in ["delete", "wal"] {
        let scene = Scene::with_tasks(&["a"]);
        scene.write(".gitignore", "data/\n").commit("Ignore").sh("mkdir data");
        let before = scene.fingerprint();
        let mut app = scene.start(scene.command("python3").args(["-c", APP, journal_mode]));
        takes_more_orders(&scene, &mut app);

        let mut run = scene.implementer("work; pause work").spawn("run -i 1");
        takes_more_orders(scene.reached("work"), &mut app);
        scene.release("work");
        let ran = run.wait();
        takes_more_orders(&scene, &mut app);
        scene.write(scene.stage.join("stop"), "");
        app.wait().exits(0);

        assert_eq!(scene.sh(COUNT), scene.log("acknowledged").len().to_string(), "{journal_mode}");
        ran.exits(0);
        scene.assert_untouched(&before, &["a.txt", "backlog.yaml", "data"]);
    }
}

/// Lets an agent do the damage, and then in a new scene a passing test.
#[track_caller]
fn outlasts(damage: &str, prepare: impl Fn(&Scene)) {
    for culprit in ["agent", "test"] {
        println!("the {culprit} runs `{damage}`");
        let scene = Scene::with_tasks(&["a: verify: test -f a.txt && sh \"$STAGE/test\""]);
        prepare(&scene);
        scene.write("../stage/agent", "").write("../stage/test", "");
        // A sandbox may refuse the write, which is as good.
        scene.write(scene.stage.join(culprit), format!("({damage}) 2>/dev/null; true"));
        scene.commit("Ignore").implementer("sh \"$STAGE/agent\"; work");
        let before = scene.fingerprint();
        let ran = scene.run("-i 1");
        scene.assert_untouched(&before, &LANDING);
        ran.exits(0);
    }
}

#[test]
fn a_large_ignored_database_outlasts_being_deleted_or_overwritten() {
    for damage in ["rm app.db", "echo empty >app.db"] {
        outlasts(damage, |scene| {
            scene.write(".gitignore", "*.db\n").sh("echo rows >app.db; truncate -s 50M app.db");
        });
    }
}

#[test]
fn thousands_of_ignored_uploads_outlast_being_deleted() {
    outlasts("rm -r uploads", |scene| {
        scene.write(".gitignore", "uploads/\n");
        fill(scene, "uploads", setting("LOOPDEX_TEST_UPLOADS", 3_000));
    });
}

#[test]
fn a_virtualenv_outlasts_being_overwritten_and_deleted() {
    if !have(&["python3"]) {
        return;
    }
    let damage =
        "for file in .venv/lib/*/site-packages/mine.py; do echo >$file; done; rm -rf .venv";
    outlasts(damage, |scene| {
        scene.write(".gitignore", ".venv/\n").sh("python3 -m venv --without-pip .venv");
        scene.sh("cd .venv/lib/*/site-packages; echo 'patched = True' >mine.py");
    });
}

#[test]
fn a_passing_test_does_not_overwrite_the_users_ignored_files() {
    let scene = Scene::with_tasks(&["a: verify: test -f a.txt && sh \"$STAGE/test\""]);
    scene.write(".gitignore", "*.local.js\nout/\n").commit("Ignore");
    scene.write("config.local.js", "mine\n").write("out/results.csv", "mine\n");
    scene.write("../stage/test", "mkdir -p out; echo test | tee config.local.js out/results.csv");
    let before = scene.fingerprint();
    scene.run("-i 1").exits(0);
    assert_eq!([scene.read("config.local.js"), scene.read("out/results.csv")], ["mine\n"; 2]);
    scene.assert_untouched(&before, &LANDING);
}
