//! A worktree tests its own code, however the checkout's is installed.

use crate::support::{Scene, contains, have};

/// A package in `src`, which a virtualenv at `folder` has as an editable install.
fn python_project(folder: &str, verify: &str) -> Scene {
    let scene = Scene::with_tasks(&[&format!("a: files:; verify: {verify}")]);
    scene
        .write("src/shop.py", "OPEN = True\nNEW = False\n")
        .write(".gitignore", ".venv\n")
        .commit("Shop");
    scene.sh(&format!(
        r#"python3 -m venv --without-pip {folder}; cd {folder}
        echo "$OLDPWD/src" >"$(echo lib/*/site-packages)/__editable__.shop.pth"
        printf '#!%s/bin/python\nimport shop, sys\nassert getattr(shop, sys.argv[1])\n' "$(pwd -P)" >bin/expect
        chmod +x bin/expect"#
    ));
    scene
}

fn activate(scene: &mut Scene, folder: &str) {
    let folder = scene.path(folder).canonicalize().unwrap();
    let path = format!("{}/bin:{}", folder.display(), std::env::var("PATH").unwrap());
    scene.set_env("VIRTUAL_ENV", folder).set_env("PATH", path);
}

#[test]
fn an_editable_install_leads_to_the_worktrees_code() {
    if !have(&["python3"]) {
        return;
    }
    for (folder, program) in
        [(".venv", ".venv/bin/expect"), (".venv", "expect"), ("../python", "expect")]
    {
        let mut scene = python_project(folder, &format!("{program} NEW"));
        if program == "expect" {
            activate(&mut scene, folder);
        }
        scene.settings(&format!("plan: false\nrepair_rounds: 0\nchecks: [{program} OPEN]"));
        scene.implementer(
            "sed -i /NEW/s/False/True/ src/shop.py; ! first || sed -i /OPEN/d src/shop.py",
        );
        scene.run("--worktree").exits(0);
        assert_eq!(scene.outcomes(), ["failed at checks", "passed"], "{folder} {program}");
        scene.loopdex("audit").exits(0);
        scene.loopdex("doctor --worktree").says("fails once that copy's sources are broken");
    }
}

#[test]
fn a_virtualenv_beside_the_one_that_uv_makes_is_there_too() {
    if have(&["python3"]) {
        let scene = python_project("venv", "venv/bin/expect NEW");
        scene
            .write(".gitignore", "venv\n")
            .settings("setup: [echo uv sync $UV_COMPILE_BYTECODE >$STAGE/setup]");
        scene.implementer("sed -i /NEW/s/False/True/ src/shop.py").run("").exits(0);
        assert_eq!(scene.log("setup"), ["uv sync 1"]);
    }
}

#[test]
fn another_workspaces_setup_leaves_the_users_virtualenv_alone() {
    if !have(&["python3"]) {
        return;
    }
    let mut scene = python_project("../python", "test -f a.txt");
    activate(&mut scene, "../python");
    let install = r#"import os, site; open(site.getsitepackages()[0] + "/__editable__.shop.pth", "w").write(os.getcwd() + "/src")"#;
    scene.write("install.py", install).settings("setup: [python install.py]");
    scene.run("--worktree").exits(0);
    scene.loopdex("audit").exits(0);
    assert_eq!(scene.sh("cat ../python/lib/*/site-packages/*.pth"), scene.sh("echo $PWD/src"));
}

#[test]
fn npm_workspaces_lead_to_the_workspaces_packages() {
    if !have(&["npm"]) {
        return;
    }
    let scene =
        Scene::with_tasks(&[r#"a: files:; verify: node -e "process.exit(require('shop') - 2)""#]);
    scene
        .write("package.json", r#"{"workspaces": ["shop"]}"#)
        .write(".gitignore", "node_modules\n");
    scene.write("shop/package.json", r#"{"name": "shop", "version": "1.0.0"}"#);
    scene.write("shop/index.js", "module.exports = 1").sh("npm install --offline");
    scene.commit("Shop").implementer("sed -i s/1/2/ shop/index.js");
    scene.run("").exits(0);
    assert_eq!(scene.task("a")["proof"], "proven");
    assert_eq!(scene.sh("find . -name index.js -not -path './.git/*'"), "./shop/index.js");
}

#[test]
fn a_command_that_would_test_the_checkout_is_refused_before_any_call() {
    let scene = Scene::with_tasks(&["a"]);
    scene.settings(&format!("checks: ['cd {} && true']", scene.project.display()));
    scene.run("").exits(3).says("would test the checkout's code");
    assert_eq!(scene.calls(), [""; 0]);
}

#[test]
fn a_package_that_is_a_link_into_the_checkout_leads_into_the_workspace() {
    let scene = Scene::with_tasks(&["a: files:; verify: grep new node_modules/shop/index.js"]);
    scene.write("shop/index.js", "old").write(".gitignore", "node_modules\n").commit("Shop");
    scene.sh("mkdir node_modules; ln -s $PWD/shop node_modules");
    scene.implementer("echo new >shop/index.js").run("").exits(0);
    assert_eq!(scene.task("a")["proof"], "proven");
}

#[test]
fn search_paths_and_a_shared_build_folder_become_the_worktrees_own() {
    let mut scene = Scene::with_tasks(&[
        "a: verify: echo $PYTHONPATH $CARGO_TARGET_DIR $PWD >>$STAGE/seen && test -f a.txt -a -f go.work",
    ]);
    scene.write("go.mod", "").write(".gitignore", "go.work\n").write("go.work", "").commit("Go");
    let (project, shared) = (scene.project.clone(), scene.root.join("shared"));
    scene
        .set_env("PYTHONPATH", project)
        .set_env("CARGO_TARGET_DIR", shared)
        .run("--worktree")
        .exits(0);
    let seen = scene.log("seen").remove(0);
    let seen: Vec<_> = seen.split(' ').collect();
    assert_eq!(seen[0].trim_end_matches('/'), seen[2]);
    contains(seen[1], "tools/job-0/");
}

#[test]
fn a_new_clone_in_the_same_folder_clears_the_old_ones_worktree() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.run("--worktree -i 1").exits(0);
    scene.sh("git clone -q . ../again; cp .git/config ../again/.git; rm -rf .git .loop-agent; mv ../again/.git .");
    scene.run("--worktree").exits(0);
    assert_eq!(scene.landed().len(), 2);
}
