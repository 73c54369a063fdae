//! Paths that leave the project, or name the checkout, work from a workspace.

use super::*;

#[test]
fn folders_that_the_project_names_are_beside_the_workspace() {
    let mut scene = Scene::new(
        "for name in lib inner linked set typed unnamed ../far; do mkdir ../$name; basename $name > ../$name/f; done
        echo 'lib = { path = \"../../lib\" }' > src/Cargo.toml; echo 'path = \"../inner\"' > ../lib/Cargo.toml
        echo '\"file:../../far\", \"file:../missing\"' > package.json; ln -s ../linked link
        git add .; git commit -qm neighbours",
    );
    scene.provision.texts = vec!["make -C ../set".into()];
    scene.start(1);
    scene.ws().link_named_in("cat ../typed/f").unwrap();
    assert_eq!(scene.run("ls .. | xargs"), "inner lib linked repo set typed");
    assert_eq!(scene.run("cat ../lib/f ../../far/f link/f"), "lib\nfar\nlinked");
}

#[test]
fn a_workspace_that_is_made_anew_leaves_the_neighbours_whole() {
    let mut scene = Scene::new(
        "mkdir ../lib; echo lib > ../lib/f; echo ../lib > paths; git add .; git commit -qm lib",
    );
    scene.start(1);
    scene.user("git config core.eol lf");
    scene.next_run();
    scene.start(2);
    assert_eq!(scene.run("cat ../lib/f"), "lib");
}

#[track_caller]
fn assert_turned(scene: &Scene, expected: &str) {
    let (checkout, own) =
        (scene.root.display().to_string(), scene.ws().root().display().to_string());
    let text = expected.replace("OWN", &checkout).replace("USER", &checkout);
    assert_eq!(scene.ws().turn(&text).replace(&own, "OWN").replace(&checkout, "USER"), expected);
}

#[test]
fn full_paths_into_the_checkout_are_turned_where_the_workspace_has_a_twin() {
    let scene = Scene::new("mkdir -p data node_modules/.bin toolchain; touch data/db toolchain/cc");
    scene.start(1);
    for expected in [
        "OWN",
        "OWN/src:/usr/bin:OWN/node_modules/.bin",
        "sqlite:///OWN/data/db?mode=rw",
        "--out='OWN/not/there/yet'",
        "USER/toolchain/cc",
        "USER-old/src /mntUSER/src",
    ] {
        assert_turned(&scene, expected);
    }
}

#[test]
fn a_path_that_is_joined_to_a_compiler_s_flag_is_turned() {
    let scene = Scene::new("");
    scene.start(1);
    assert_turned(&scene, "-IOWN/src -LOWN/src");
}
