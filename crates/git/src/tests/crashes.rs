//! A run that dies at any instant is recovered. The run is this test program, started again.

use super::*;

/// The repository in which the started test is to play the run.
const VICTIM: &str = "LOOPDEX_TEST_REPOSITORY";
const DIRT: &str = "echo hush > .env; echo mine > notes; echo s > s; git add s; echo 1 > old.log
    mkdir .loop-agent; echo '*' > .loop-agent/.gitignore";

/// An attempt that misbehaves and fails, then one that lands.
fn night(root: &Path, in_worktree: bool) {
    let repo = Repo::open(root).unwrap();
    recover(&repo, options(&repo)).unwrap();
    let mut workspace = match in_worktree {
        true => {
            Workspace::worktree(&repo, &root.join(".loop-agent/w"), None, &[], options(&repo))
                .unwrap()
                .0
        }
        false => Workspace::checkout(&repo, options(&repo)).unwrap(),
    };
    if !repo.landed(None).unwrap().is_empty() {
        return;
    }
    let number = repo.checkpoints().unwrap().last().map_or(1, |last| last.number + 1);
    let snapshot = workspace.snapshot(number, false).unwrap();
    let script = "echo bad > a.txt; echo bad > .env; rm .gitignore; echo n > new; git add new; git commit -qm bad
        git checkout -qb other; git config core.pager bad";
    shell(workspace.project(), script, &workspace.agent_env(&snapshot));
    workspace.freeze(&snapshot).unwrap();
    workspace.rollback(&snapshot).unwrap();

    let snapshot = workspace.snapshot(number + 1, false).unwrap();
    shell(workspace.project(), "echo good >> a.txt; rm src/b.txt", &[]);
    let tree = workspace.freeze(&snapshot).unwrap().tree;
    let commit = made(workspace.commit(&snapshot, &tree, &[], "good\n\nLoopdex-Task: 1"));
    assert_eq!(workspace.land(&snapshot, &commit).unwrap(), Land::Done);
}

/// Whether the run lived to its end. Its inherited git variables point at nothing useful.
fn survives(test: &str, root: &Path, failpoint: &str) -> bool {
    let output = Command::new("env")
        .args([format!("LOOPDEX_FAILPOINT={failpoint}"), format!("{VICTIM}={}", root.display())])
        .args(["GIT_DIR=/dev/null", "GIT_WORK_TREE=/dev/null", "GIT_INDEX_FILE=/dev/null"])
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", &format!("tests::crashes::{test}")])
        .timeout(Duration::from_secs(120))
        .run()
        .unwrap();
    assert!(output.code().is_none_or(|code| code == 0), "{}", output.stdout.text());
    output.success()
}

fn crash_at_every_point(test: &str, in_worktree: bool) {
    if let Some(root) = std::env::var_os(VICTIM) {
        return night(Path::new(&root), in_worktree);
    }
    if !cfg!(debug_assertions) {
        return eprintln!("skipped, because a release build has no fail points");
    }
    let outside = |text: String| {
        text.lines().filter(|line| !line.contains(".loop-agent")).collect::<Vec<_>>().join("\n")
    };
    for point in 1.. {
        let scene = Scene::new(DIRT);
        let before = outside(scene.state());
        let is_last = survives(test, &scene.root, &point.to_string());
        // Recovery may die too.
        if point % 3 == 0 && !is_last {
            survives(test, &scene.root, &(point % 7 + 1).to_string());
        }
        let recovered = recover(&scene.repo, options(&scene.repo)).unwrap();
        assert_eq!(recover(&scene.repo, options(&scene.repo)).unwrap(), []);
        let landed = scene.repo.landed(None).unwrap().pop().map(|landed| landed.commit);
        assert!(recovered.iter().all(|attempt| attempt.landed == landed), "point {point}");
        if landed.is_none() {
            assert_eq!(outside(scene.state()), before, "point {point}");
            night(&scene.root, in_worktree);
        }
        let facts = scene.user(
            "git log --format=%s; git branch; git status -s; tail -n 2 a.txt; cat .env old.log",
        );
        assert_eq!(
            facts, "good\nfirst\n* main\nA  s\n?? notes\n20\ngood\nhush\n1",
            "point {point}"
        );
        if is_last {
            return assert!(point > 20);
        }
    }
}

#[test]
fn in_the_checkout() {
    crash_at_every_point("in_the_checkout", false);
}

#[test]
fn in_a_worktree() {
    crash_at_every_point("in_a_worktree", true);
}

#[test]
fn what_the_user_does_after_a_crash_is_kept() {
    let scene = Scene::new("");
    let snapshot = scene.start(7);
    scene
        .agent(&snapshot, "echo half > half; git add half; git commit -qm mine; echo half > a.txt");
    *scene.ws() = Workspace::checkout(&scene.repo, options(&scene.repo)).unwrap();
    assert_refused(scene.ws().snapshot(8, false), "has not ended");
    let users = scene.user(
        "echo u > u; git add u; git commit -qm user; echo typed > src/b.txt; git rev-parse HEAD",
    );

    scene.user("echo theirs > .git/index.lock");
    assert_refused(recover(&scene.repo, options(&scene.repo)), "index.lock");
    assert_eq!(scene.user("cat .git/index.lock; rm .git/index.lock"), "theirs");

    let [recovered] = &recover(&scene.repo, options(&scene.repo)).unwrap()[..] else { panic!() };
    assert!(
        recovered.attempt == 7
            && recovered.rolled_back.kept_commits.contains(&Oid::parse(&users).unwrap())
    );
    assert_eq!(scene.user("git status -s; ls"), "a.txt\nbacklog.yaml\nsrc\nu");
    assert!(scene.repo.checkpoints().unwrap()[0].permanent);
    scene.repo.restore_checkpoint(7).unwrap();
    assert_eq!(scene.user("cat src/b.txt half"), "typed\nhalf");
}

#[test]
fn a_merge_that_the_user_began_after_a_crash_is_left_to_them() {
    let scene = Scene::new(
        "git checkout -qb side; echo s > a.txt; git commit -qam side; git checkout -q main; echo m > a.txt; git commit -qam main",
    );
    scene.start(1);
    scene.user("! git merge side");
    let before = scene.state();
    assert_refused(recover(&scene.repo, options(&scene.repo)), "a merge is under way");
    assert_eq!(scene.state(), before);
}
