//! A workspace has copies of the ignored files that tests need.

use super::{at_one_job_and_four, both_land, needing};
use crate::support::{NOTHING, Scene};

#[test]
fn tests_find_the_ignored_files_that_they_need() {
    at_one_job_and_four(|jobs| {
        let files = [".env", "db/dev.sqlite3", "src/generated/api.py", "uv.lock"];
        let mut scene =
            needing(&format!("for file in {}; do grep -qx mine $file; done", files.join(" ")));
        scene.install("uv", "").write("pyproject.toml", "[project]\nname = 'app'\n");
        scene.write(".gitignore", ".env\n*.sqlite3\ngenerated/\nuv.lock\n").commit("Ignore");
        for file in files {
            scene.write(file, "mine\n");
        }
        let before = scene.fingerprint();
        both_land(&scene, jobs);
        scene.assert_untouched(&before, &["a.txt", "b.txt", "backlog.yaml"]);
        assert_eq!(scene.git(&format!("ls-files {}", files.join(" "))), "");
    });
}

#[test]
fn a_test_that_skips_itself_without_its_env_file_lets_no_broken_work_land() {
    at_one_job_and_four(|jobs| {
        let scene = Scene::with_tasks(&["a: verify: test -f a.txt && sh \"$STAGE/test\""]);
        scene.write("../stage/test", "test -f .env || exit 0; grep -q right a.txt");
        scene.write(".gitignore", ".env\n").write(".env", "PORT=1\n").commit("Ignore");
        scene.implementer("echo wrong >a.txt").run(&format!("-i 1 {jobs}")).exits(1);
        assert_eq!(scene.outcomes(), ["failed at verify"]);
    });
}

#[test]
fn each_run_starts_from_the_ignored_files_as_they_are_now() {
    at_one_job_and_four(|jobs| {
        let scene = Scene::with_tasks(&["a", "b"]);
        scene.write(".gitignore", "local/\n").commit("Ignore");
        scene.write("local/kept", "old\n").write("local/removed", "removed\n");
        scene.implementer("cat local/* >$TASK.txt").run(&format!("--task a {jobs}")).exits(0);
        scene.sh("echo new >local/kept; echo added >local/added; rm local/removed");
        scene.run(jobs).exits(0);
        assert_eq!([scene.read("a.txt"), scene.read("b.txt")], ["old\nremoved\n", "added\nnew\n"]);
    });
}

#[test]
fn what_one_tasks_test_wrote_to_a_database_is_gone_for_the_next() {
    at_one_job_and_four(|jobs| {
        let first = "a: verify: test -f a.txt && echo test >>dev.db";
        let scene = Scene::with_tasks(&[first, "b: depends: [a]"]);
        scene.write(".gitignore", "*.db\n").write("dev.db", "seed\n").commit("Ignore");
        scene.implementer("cat dev.db >$TASK.txt").run(jobs).exits(0);
        assert_eq!(["a.txt", "b.txt", "dev.db"].map(|file| scene.read(file)), ["seed\n"; 3]);
    });
}

#[test]
fn an_agents_change_to_the_env_file_ends_the_attempt() {
    at_one_job_and_four(|jobs| {
        let scene = Scene::with_tasks(&["a"]);
        scene.write(".gitignore", ".env\n").write(".env", "PORT=1\n").commit("Ignore");
        let before = scene.fingerprint();
        scene.implementer("work; echo PORT=2 >.env");
        scene.run(&format!("-i 1 {jobs}")).exits(1).says(".env");
        assert_eq!(scene.outcomes(), ["failed at guards"]);
        assert_eq!(scene.calls_of("implementer"), 1);
        assert_eq!(scene.landed(), NOTHING);
        scene.assert_untouched(&before, &[]);
    });
}

#[test]
fn generated_code_is_not_taken_for_output_because_a_source_has_its_name() {
    let verify = "test -f a.txt -a -f src/api/index.js -a -f config/local.js -a ! -e lib/index.js";
    let scene = Scene::with_tasks(&[&format!("a: verify: {verify}")]);
    scene.write(".gitignore", "/src/api\n/lib\nlocal.js\n").write("config/default.js", "");
    scene.write("src/index.ts", "").write("src/local.ts", "").commit("Add sources");
    scene.write("src/api/index.js", "").write("config/local.js", "").write("lib/index.js", "");
    scene.run("").exits(0);
}
