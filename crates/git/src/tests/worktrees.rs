//! Managed worktrees, alone and side by side.

use super::*;

impl Scene {
    fn worktree_folder(&self) -> PathBuf {
        self.repo.project().join(".loop-agent/worktrees")
    }

    pub(super) fn worktree(&self, name: &str, branch: Option<&str>) -> Workspace {
        self.user("mkdir -p .loop-agent; echo '*' > .loop-agent/.gitignore");
        let (folder, copy) = (self.worktree_folder().join(name), [".env".into(), "build".into()]);
        let copy = if name == "w" { &[][..] } else { &copy };
        Workspace::worktree(&self.repo, &folder, branch, copy, options(&self.repo)).unwrap().0
    }
}

#[test]
fn a_landing_fast_forwards_the_checkout_around_the_user_s_edits() {
    let scene = Scene::new(
        "echo hush > .env; mkdir -p build/x; echo 1 > build/x/y; echo mine > src/b.txt; echo s > s; git add s",
    );
    *scene.ws() = scene.worktree("1", None);
    let (snapshot, candidate) = scene.work(
        1,
        "cat .env build/x/y > /dev/null; echo x > a.txt; echo n > new; echo edited > backlog.yaml",
    );
    assert_eq!(
        (paths(&candidate), &candidate.own_changes[..]),
        (vec!["a.txt", "new"], &["backlog.yaml".into()][..])
    );
    let commit = scene.commit(&snapshot, &candidate.tree);
    for (edit, path, undo) in [
        ("echo mine >> a.txt", "a.txt", "git checkout a.txt"),
        ("echo mine > new", "new", "rm new"),
        ("mkdir new; touch new/x.log", "new", "rm -r new"),
    ] {
        scene.user(edit);
        let before = scene.state();
        assert_eq!(scene.ws().land(&snapshot, &commit).unwrap(), Land::InTheWay(vec![path.into()]));
        assert_eq!(scene.state(), before);
        scene.user(undo);
    }
    assert_eq!(scene.ws().land(&snapshot, &commit).unwrap(), Land::Done);
    assert_eq!(scene.user("cat a.txt new; git status -s"), "x\nn\nA  s\n M src/b.txt");
}

#[test]
fn with_a_branch_of_its_own_the_checkout_is_never_written() {
    let scene = Scene::new("");
    scene.repo.create_branch("night").unwrap();
    *scene.ws() = scene.worktree("w", Some("night"));
    let files = "ls -li a.txt .git/index; cat a.txt; git rev-parse main";
    let before = scene.user(files);
    scene.pass(1, "echo x > a.txt; git commit -qam mine; git update-ref refs/heads/main HEAD; git checkout -q -B night");
    assert_eq!(scene.user(files), before);
    assert_eq!(scene.user("git log --format=%s night"), "task 1\nfirst");
}

#[test]
fn a_conflict_comes_back_with_markers_on_the_new_tip() {
    let scene = Scene::new("");
    *scene.ws() = scene.worktree("w", None);
    let (snapshot, candidate) = scene.work(1, "echo task > src/b.txt");
    scene.user("echo user > src/b.txt; echo hush > k.pem; echo 1 > f.log; git add -f src k.pem f.log; git commit -qm user");
    let (snapshot, merge) = scene.ws().rebase(&snapshot, &candidate.tree).unwrap();
    assert!(matches!(merge, Merge::Conflict { paths, .. } if paths == ["src/b.txt"]));
    assert_eq!(
        scene.agent(&snapshot, "cat src/b.txt k.pem; git status -s; echo both > src/b.txt"),
        "<<<<<<< branch\nuser\n=======\ntask\n>>>>>>> task\nhush\n M src/b.txt"
    );
    let candidate = scene.ws().freeze(&snapshot).unwrap();
    assert_eq!(
        (paths(&candidate), &candidate.private[..], &candidate.hidden[..]),
        (vec!["src/b.txt"], &[][..], &[][..])
    );
    scene.land(&snapshot, &candidate.tree);
    assert_eq!((scene.subjects(), scene.status()), ("task 1, user, first".into(), "".into()));
}

#[test]
fn kept_work_stays_only_when_asked_and_is_saved_otherwise() {
    let scene = Scene::new("");
    *scene.ws() = scene.worktree("w", None);
    let (snapshot, _) = scene.work(1, "echo kept > kept");
    scene.ws().keep(&snapshot).unwrap();
    let snapshot = scene.ws().snapshot(2, true).unwrap();
    assert!(scene.repo.read(&snapshot.tree, "kept").unwrap().is_some());
    scene.ws().rollback(&snapshot).unwrap();
    *scene.ws() = scene.worktree("w", None);
    let snapshot = scene.start(3);
    assert_eq!(
        scene.agent(
            &snapshot,
            "git status -s; git log refs/loopdex/checkpoints/3 --format= --name-only -- kept | uniq"
        ),
        "kept"
    );
}

#[test]
fn jobs_land_one_after_another_while_their_agents_tamper() {
    let scene = Scene::new("");
    scene.user("mkdir .loop-agent; echo '*' > .loop-agent/.gitignore");
    let (repo, folder) = (&scene.repo, &scene.worktree_folder());
    let job = |slot: u64| {
        let (mut workspace, _) =
            Workspace::worktree(repo, &folder.join(slot.to_string()), None, &[], options(repo))
                .unwrap();
        for number in [slot * 10, slot * 10 + 1] {
            let mut snapshot = workspace.snapshot(number, false).unwrap();
            let script = format!(
                "echo x > f{number}; git add -A; git commit -qm mine; touch $(git rev-parse --git-common-dir)/hooks/h{number}; echo gone > .git"
            );
            shell(workspace.project(), &script, &workspace.agent_env(&snapshot));
            let undone = workspace.undo_tampering().unwrap();
            assert!(
                undone.contains(&".git".into())
                    && undone.contains(&format!(".git/hooks/h{number}")),
                "{undone:?}"
            );
            loop {
                let tree = workspace.freeze(&snapshot).unwrap().tree;
                let commit = made(workspace.commit(&snapshot, &tree, &[], "task"));
                match workspace.land(&snapshot, &commit).unwrap() {
                    Land::Moved => snapshot = workspace.rebase(&snapshot, &tree).unwrap().0,
                    landed => break assert_eq!(landed, Land::Done),
                }
            }
        }
    };
    std::thread::scope(|scope| (1..=4).for_each(|slot| drop(scope.spawn(move || job(slot)))));
    assert_eq!(scene.user("git status -s; git rev-list --count HEAD; ls f* | grep -c f"), "9\n8");
}

#[test]
fn only_loopdex_s_own_worktrees_are_repaired_or_removed() {
    let scene = Scene::new(
        "git worktree add -q ../theirs; rm -r ../theirs; mkdir ../precious; touch ../precious/f",
    );
    let folder = scene.worktree_folder();
    for name in ["clean", "gone", "unsaved", "swapped"] {
        scene.worktree(name, None);
    }
    scene.user("cd .loop-agent/worktrees; rm -r gone swapped; echo x > unsaved/x; ln -s ../../../precious swapped
        ln -s ../../../../precious clean/node_modules; git worktree add -q users");
    let listed = scene.repo.worktrees(&folder).unwrap();
    let listed: Vec<_> = listed
        .iter()
        .map(|info| {
            (info.path.strip_prefix(&folder).unwrap().to_str().unwrap(), info.ours, info.unsaved)
        })
        .collect();
    assert_eq!(
        listed,
        [
            ("clean", true, false),
            ("swapped", false, false),
            ("unsaved", true, true),
            ("users", false, false),
            ("gone", true, false)
        ]
    );
    for name in ["swapped", "users"] {
        assert_refused(
            scene.repo.remove_worktree(&folder.join(name), true),
            "not a worktree that loopdex made",
        );
        assert_refused(
            Workspace::worktree(&scene.repo, &folder.join(name), None, &[], Options::default()),
            "not a worktree",
        );
    }
    assert_refused(scene.repo.remove_worktree(&folder.join("unsaved"), false), "--force");
    scene.repo.remove_worktree(&folder.join("unsaved"), true).unwrap();
    scene.repo.remove_worktree(&folder.join("clean"), false).unwrap();
    assert!(
        Workspace::worktree(&scene.repo, &folder.join("gone"), None, &[], Options::default())
            .unwrap()
            .1
    );
    assert_eq!(
        scene.user("ls .git/worktrees ../precious | xargs"),
        "../precious: f .git/worktrees: gone swapped theirs users"
    );
}

#[test]
fn a_worktree_has_its_submodules_at_the_tip_s_commits() {
    let scene = Scene::new(&format!(
        "mkdir ../lib; (cd ../lib; {INIT}; echo 1 > f; git add f; git commit -qm lib)
        git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib"
    ));
    *scene.ws() = scene.worktree("w", None);
    scene.pass(1, "cp lib/f one");
    scene.user(&format!("(cd lib; {INIT}; echo 2 > f; git commit -qam two); git commit -qam bump"));
    scene.pass(2, "cp lib/f two");
    assert_eq!(scene.user("cat one two; git status -s"), "1\n2");
    assert_eq!(scene.ws().undo_tampering().unwrap(), [""; 0]);
}
