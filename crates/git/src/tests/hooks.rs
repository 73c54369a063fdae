//! The user's hooks run as in git; an agent's hooks and configuration never do.

use super::*;

impl Scene {
    fn run_hooks(&self) -> Hooks {
        self.ws().run_commit_hooks("subject", &|command| command).unwrap()
    }
}

#[test]
fn what_an_agent_or_a_command_plants_in_git_never_runs() {
    let scene = Scene::new(&hook(".git/hooks/pre-commit", "exit 1"));
    let plant = format!(
        "{}rm .git/hooks/pre-commit; mkdir -p .git/info; echo '* filter=x' > .git/info/attributes
        git config filter.x.clean 'touch ../ran; cat'; echo n >> new",
        hook(".git/hooks/post-commit", "touch ../ran")
    );
    assert_eq!(paths(&scene.agent(&scene.start(1), &plant)), ["new"]);
    scene.run(&plant);
    assert!(matches!(scene.run_hooks(), Hooks::Rejected { .. }));
    scene.ws().run_post_commit(&|command| command);
    scene.run("git add -A; test ! -e ../ran");
    scene.user("test ! -e ../ran; test ! -e .git/hooks/post-commit");
}

#[test]
fn hooks_see_the_candidate_staged_and_may_reject_or_reformat_it() {
    let pre_commit = "git diff --cached --name-only > ../staged
if grep -q bad new; then echo no bad words; exit 1; fi
echo formatted > new; git add new";
    let scene = Scene::new(
        &[
            hook(".git/hooks/pre-commit", pre_commit),
            hook(".git/hooks/prepare-commit-msg", "echo \"\nFrom: $2\" >> \"$1\""),
            hook(
                ".git/hooks/commit-msg",
                "grep -q subject \"$1\" || { echo needs a subject; exit 1; }",
            ),
        ]
        .concat(),
    );
    let snapshot = scene.start(1);
    let objection = |message| scene.ws().check_message(message, &|command| command).unwrap();
    assert_eq!([objection("other"), objection("subject")], [Some("needs a subject".into()), None]);

    scene.agent(&snapshot, "echo bad > new; rm src/b.txt");
    let rejected = Hooks::Rejected { hook: "pre-commit".into(), output: "no bad words".into() };
    assert_eq!(scene.run_hooks(), rejected);
    assert_eq!(scene.run("cat ../staged"), "new\nsrc/b.txt");
    scene.agent(&snapshot, "echo good > new");
    assert_eq!(
        scene.run_hooks(),
        Hooks::Passed { message: "subject\n\nFrom: message\n".into(), staged: vec!["new".into()] }
    );
    let tree = scene.ws().capture(&snapshot.tree).unwrap().tree;
    assert_eq!(scene.repo.read(&tree, "new").unwrap().unwrap(), b"formatted\n");
}

/// Those of these values of `core.hooksPath` with which the workspace does not run the hook.
fn skipped<'a>(folders: &[&'a str]) -> Vec<&'a str> {
    let is_skipped = |folder: &&str| {
        let script = hook(&format!("{folder}/pre-commit"), "test ! -e new");
        let scene = Scene::new(&format!(
            "{script}git config core.hooksPath {folder}; git add .; git commit -qm hooks --allow-empty"
        ));
        scene.agent(&scene.start(1), "touch new");
        !matches!(scene.run_hooks(), Hooks::Rejected { .. })
    };
    folders.iter().copied().filter(is_skipped).collect()
}

#[test]
fn hooks_run_from_a_tracked_or_ignored_folder_or_by_a_full_path() {
    assert_eq!(
        skipped(&["hooks", "data/hooks", "$PWD/hooks", "$PWD/.git/mine", "$PWD/../hooks"]),
        NOTHING
    );
}

#[test]
fn hooks_run_by_a_relative_path_that_only_the_checkout_has() {
    assert_eq!(skipped(&["../hooks", ".git/mine"]), NOTHING);
}

#[test]
fn no_hook_runs_in_the_checkout() {
    let events = [
        "post-merge",
        "post-checkout",
        "post-commit",
        "reference-transaction",
        "post-index-change",
    ];
    let scene = Scene::new(
        &events.map(|event| hook(&format!(".git/hooks/{event}"), "echo $0 >> ../ran")).concat(),
    );
    scene.pass(1, "echo x > a.txt");
    assert!(!scene.ws().has_commit_hooks());
    scene.user("test ! -e ../ran");
}

#[test]
fn the_pre_push_hook_hears_what_is_pushed_but_not_the_token() {
    let script = hook(".git/hooks/pre-push", "echo $1 $2; cat; exit 1");
    let scene =
        Scene::new(&format!("{script}git remote add up https://me:token@example.invalid/x"));
    let (tip, none) = (scene.start(1).head.commit.unwrap(), Oid::default());
    assert_eq!(
        scene.ws().run_pre_push("main", &|command| command).unwrap().unwrap(),
        format!("up https://example.invalid/x\nrefs/heads/main {tip} refs/heads/main {none}")
    );
    scene.run("! grep -r token .git/config");
}
