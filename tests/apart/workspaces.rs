//! Where workspaces are, what they are called, and what they keep.

use std::path::{Path, PathBuf};

use super::{at_one_job_and_four, both_land, needing};
use crate::support::Scene;

const WHERE: &str = "pwd -P >>\"$STAGE/folders\"";

/// Runs two tasks, and gives the folders in which agents, commands and hooks worked.
fn working_folders(scene: &Scene, jobs: &str) -> Vec<PathBuf> {
    scene.critic(&format!("{WHERE}; pass")).write("../stage/where", WHERE);
    scene.settings("setup: sh \"$STAGE/where\"\nchecks: ['sh \"$STAGE/where\"']");
    both_land(scene.script(".git/hooks/pre-commit", WHERE), jobs);
    let folders: Vec<_> = scene.log("folders").iter().map(PathBuf::from).collect();
    assert!(!folders.is_empty());
    folders
}

#[test]
fn agents_commands_and_hooks_work_in_a_plain_folder_of_the_home() {
    at_one_job_and_four(|jobs| {
        let scene = needing(WHERE);
        for folder in working_folders(&scene, jobs) {
            assert!(folder.starts_with(scene.root.join("home/loopdex-workspaces")), "{folder:?}");
        }
    });
}

#[test]
fn the_folder_for_workspaces_is_a_setting() {
    at_one_job_and_four(|jobs| {
        let scene = needing(WHERE);
        let (chosen, file) = (scene.root.join("fast disk"), "../home/.config/loopdex/config.yaml");
        scene.write(file, format!("{}workspace_dir: {}\n", scene.read(file), chosen.display()));
        for folder in working_folders(&scene, jobs) {
            assert!(folder.starts_with(&chosen), "{folder:?}");
        }
        assert!(!scene.exists("../home/loopdex-workspaces"));
    });
}

/// Express's file server, for one, serves nothing from below a folder whose name starts with a dot.
#[test]
fn a_working_folder_has_the_projects_name_and_nothing_hidden_above_it() {
    at_one_job_and_four(|jobs| {
        let mut scene = needing(WHERE);
        scene.sh("mv ../project ../web-shop");
        scene.project = scene.root.join("web-shop");
        for folder in working_folders(&scene, jobs) {
            // The path above the scene is not loopdex's choice.
            let chosen: &Path = folder.strip_prefix(&scene.root).unwrap_or(&folder);
            let is_hidden = chosen.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
            assert!(!is_hidden && folder.ends_with("web-shop"), "{folder:?}");
        }
    });
}

fn composed() -> Scene {
    let scene = needing("echo \"$1=$COMPOSE_PROJECT_NAME\" >>\"$STAGE/names\"");
    scene.write("compose.yaml", "services: {db: {image: postgres}}\n").commit("Compose");
    scene
}

#[test]
fn compose_never_gets_the_users_project_name() {
    at_one_job_and_four(|jobs| {
        for exported in [None, Some("mine")] {
            let mut scene = composed();
            if let Some(name) = exported {
                scene.set_env("COMPOSE_PROJECT_NAME", name);
            }
            both_land(&scene, jobs);
            for line in scene.log("names") {
                let name = line.split_once('=').unwrap().1;
                // With no name, Compose takes the folder's, which is the same as the checkout's.
                assert!(!["", "project", "mine"].contains(&name), "the name is {name:?}");
                let is_allowed = |letter| matches!(letter, 'a'..='z' | '0'..='9' | '-' | '_');
                assert!(name.chars().all(is_allowed), "Compose refuses {name:?}");
            }
        }
    });
}

#[test]
fn each_job_has_a_compose_project_of_its_own() {
    let scene = composed();
    let mut run = scene.implementer("work; pause $TASK").spawn("run -i 2 --jobs 4");
    scene.reached("a").reached("b").release("a").release("b");
    run.wait().exits(0);
    let names = scene.log("names");
    let first_of = |task| names.iter().find_map(|line| line.strip_prefix(task)).unwrap();
    assert_ne!(first_of("a="), first_of("b="));
}

#[test]
fn a_build_stays_warm_for_the_next_task_and_the_next_run() {
    let task = |id| format!("{id}: verify: test -f {id}.txt && sh \"$STAGE/build\" {id}");
    let mut scene = Scene::with_tasks(&[&task("a"), &task("b"), &task("c")]);
    let build = "if test -f target/debug/app; then state=warm; else state=cold; fi
        echo $1 $state >>\"$STAGE/builds\"; mkdir -p target/debug; touch target/debug/app";
    scene.install("cargo", "").write("../stage/build", build);
    scene.write("Cargo.toml", "[package]\nname = \"app\"\n").write(".gitignore", "/target\n");
    scene.commit("Use cargo").run("-i 2");
    scene.run("").exits(0);
    let builds = scene.log("builds");
    let first_of = |id| builds.iter().find(|line| line.starts_with(id)).unwrap();
    assert_eq!(["a", "b", "c"].map(first_of), ["a cold", "b warm", "c warm"]);
    assert!(!scene.exists("target"));
}
