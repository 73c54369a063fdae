//! A workspace has the checkout's ignored files, as the run found them.

use super::*;

/// More files than a test build copies.
const MANY: &str = "mkdir data; (cd data; echo x | tee $(seq 201))";

impl Scene {
    fn left_out(&self) -> Vec<String> {
        let show = |left: &LeftOut| format!("{} {:?}", left.path, left.reason);
        self.ws().area().left_out().iter().map(show).collect()
    }
}

#[test]
fn they_are_copied_and_come_back_whatever_is_done_to_them() {
    let scene = Scene::new(
        "mkdir -p data/empty data/deep; echo 1 | tee data/deep/rows src/old.log > untracked; chmod 750 src/old.log
        mkdir .loop-agent; echo '*' > .loop-agent/.gitignore",
    );
    for (number, (script, edited)) in (1..).zip([
        ("echo 2 >> data/deep/rows; echo new > data/new", "data/deep/rows"),
        ("rm -r data src", "data/deep/rows src/old.log"),
        ("rm src/old.log; mkdir src/old.log; touch src/old.log/x", "src/old.log"),
    ]) {
        assert_eq!(scene.fail(number, script).ignored_edits.join(" "), edited, "{script}");
    }
    scene
        .run("test -d data/empty; test -x src/old.log; test ! -e untracked; test ! -e .loop-agent");
    assert_eq!(scene.left_out(), NOTHING);
}

#[test]
fn they_come_back_after_a_candidate_had_a_file_in_place_of_their_folder() {
    let scene = Scene::new("mkdir data; echo 1 | tee data/rows > src/.env");
    scene.fail(1, "rm -r data src; echo file > data; ln -s data src");
}

#[test]
fn the_user_s_changes_arrive_with_the_next_run() {
    let mut scene =
        Scene::new("mkdir -p data/gone; echo 1 | tee data/gone/x data/kind a.log > b.log");
    scene.start(1);
    scene.user(
        "echo 2 | tee a.log > c.log; rm -r b.log data/*; mkdir data/kind; echo 2 > data/kind/x",
    );
    scene.run("rm a.log");
    scene.start(2);
    let look = "grep -r . *.log data | sort | xargs";
    assert_eq!(scene.run(look), "a.log:1 b.log:1 data/gone/x:1 data/kind:1");
    scene.next_run();
    scene.start(3);
    assert_eq!(scene.run(look), "a.log:2 c.log:2 data/kind/x:2");
}

#[test]
fn a_folder_over_the_budget_is_left_out_unless_it_is_asked_for() {
    let mut scene = Scene::new(&format!("{MANY}; echo 1 > small.log"));
    scene.start(1);
    assert_eq!(scene.left_out(), ["data TooLarge"]);
    scene.run("test -e small.log; test ! -e data");
    scene.provision.copy = vec!["data".into()];
    scene.next_run();
    scene.start(2);
    assert_eq!(scene.left_out(), NOTHING);
    assert_eq!(scene.run("ls data | grep -c ."), "201");

    scene.next_run();
    let outside = Provision { copy: vec!["../x".into()], ..Provision::default() };
    let area = Area::open(&scene.repo, &scene.area_folder()).unwrap();
    assert_refused(area.provide(&scene.snapshot(0).tree, &outside), "inside the repository");
}

#[test]
fn a_folder_over_the_budget_is_linked_only_under_a_sandbox() {
    let mut scene = Scene::new(MANY);
    scene.provision.may_link = true;
    assert_eq!(scene.fail(1, "test -e data/201; rm data; mkdir data; touch data/x").changes, []);
    assert_eq!(scene.left_out(), ["data ReadOnly"]);
    assert!(scene.ws().area().borrowed().contains(&scene.root.join("data")));
    scene.provision.may_link = false;
    scene.next_run();
    scene.start(2);
    scene.run("test ! -L data");
    assert_eq!(scene.user("ls data | grep -c ."), "201");
}

#[test]
fn a_linked_folder_is_still_ignored_by_the_workspace_s_git() {
    let mut scene = Scene::new(MANY);
    scene.provision.may_link = true;
    scene.start(1);
    assert_eq!(scene.run("git status -s"), "");
}

#[test]
fn a_link_into_the_checkout_leads_into_the_workspace() {
    let scene = Scene::new(
        "echo outside > ../far; ln -s $PWD/a.txt src/full.log; ln -s ../a.txt src/short.log; ln -s ../far out.log",
    );
    scene.agent(&scene.start(1), "echo task > a.txt");
    assert_eq!(scene.run("cat src/full.log src/short.log out.log"), "task\ntask\noutside");
}

#[test]
fn build_output_is_left_out_and_a_secret_file_that_names_the_checkout_is_named() {
    let scene = Scene::new(
        "printf 'dist\\n*.js\\n*.o\\n' >> .gitignore; touch package.json src/app.ts; git add .; git commit -qm app
        mkdir dist; touch dist/x src/app.js src/app.o config.js; echo DB=$PWD/data/db > .env",
    );
    scene.start(1);
    assert_eq!(
        scene.left_out(),
        [
            "dist BuildOutput",
            "src/app.js BuildOutput",
            "src/app.o BuildOutput",
            ".env NamesCheckout"
        ]
    );
    assert_eq!(scene.run("git ls-files --others"), ".env\nconfig.js");
}
