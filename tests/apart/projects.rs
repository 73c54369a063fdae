//! What works in a checkout works in a workspace, with no settings.

use super::{at_one_job_and_four, both_land, needing};
use crate::support::{NOTHING, Scene, have};

#[test]
fn a_package_in_a_folder_beside_the_project() {
    at_one_job_and_four(|jobs| {
        let mut scene =
            needing("grep -qx shared ../lib/index.js; test -f node_modules/lib/index.js");
        scene.install("npm", "").write("../lib/index.js", "shared\n");
        scene.write("../lib/package.json", r#"{"name": "lib"}"#);
        scene.write("package.json", r#"{"dependencies": {"lib": "file:../lib"}}"#);
        scene.write(".gitignore", "node_modules\n").commit("Depend");
        scene.sh("mkdir node_modules; ln -s ../../lib node_modules/lib");
        both_land(&scene, jobs);
    });
}

#[test]
fn a_crate_in_a_folder_beside_the_project() {
    at_one_job_and_four(|jobs| {
        let mut scene = needing("grep -q shared ../lib/src/lib.rs");
        scene.install("cargo", "").write("../lib/src/lib.rs", "pub fn shared() {}\n");
        scene.write("../lib/Cargo.toml", "[package]\nname = \"lib\"\n");
        let manifest = "[package]\nname = \"app\"\n\n[dependencies]\nlib = { path = \"../lib\" }\n";
        both_land(scene.write("Cargo.toml", manifest).commit("Depend"), jobs);
    });
}

#[test]
fn direnv_trusts_the_workspace_of_a_project_that_it_trusts() {
    if !have(&["direnv"]) {
        return;
    }
    at_one_job_and_four(|jobs| {
        let scene = needing("direnv exec . printenv GREETING");
        scene.write(".envrc", "export GREETING=hello\n").commit("Use direnv").sh("direnv allow");
        both_land(&scene, jobs);
    });
}

#[test]
fn direnv_does_not_trust_the_workspace_of_a_project_that_it_blocks() {
    if !have(&["direnv"]) {
        return;
    }
    let scene = Scene::with_tasks(&["a"]);
    scene.write(".envrc", "echo loaded >>\"$STAGE/loaded\"\n").commit("Use direnv");
    scene.implementer("direnv exec . true; work").run("-i 1").exits(0);
    assert_eq!(scene.log("loaded"), NOTHING);
}

#[test]
fn mise_trusts_the_workspace_of_a_project_that_it_trusts() {
    if !have(&["mise"]) {
        return;
    }
    at_one_job_and_four(|jobs| {
        // Where `CI` is set, mise trusts everything.
        let mut scene = needing("env -u CI mise exec -- printenv GREETING");
        scene.set_env("MISE_OFFLINE", "1").write("mise.toml", "[env]\nGREETING = 'hello'\n");
        scene.commit("Use mise").sh("mise trust");
        both_land(&scene, jobs);
    });
}

#[test]
fn git_crypt_shows_plain_text_and_commits_none() {
    if !have(&["git-crypt"]) {
        return;
    }
    at_one_job_and_four(|jobs| {
        let scene = needing("grep -qx plain notes.txt");
        scene.sh("git-crypt init");
        scene.write(".gitattributes", "*.txt filter=git-crypt diff=git-crypt\n");
        both_land(scene.write("notes.txt", "plain\n").commit("Encrypt"), jobs);
        assert!(scene.git("cat-file blob HEAD:a.txt").starts_with("\0GITCRYPT"));
        assert_eq!(scene.read("a.txt"), "a\n");
        assert_eq!(scene.dirt(), NOTHING);
    });
}

#[test]
fn a_shallow_clone() {
    at_one_job_and_four(|jobs| {
        let mut scene = needing("git log --oneline");
        scene.commit("Second").commit("Third");
        both_land(scene.publish(), jobs);
        assert_eq!(scene.git("rev-parse --is-shallow-repository"), "true");
        scene.git("fsck --no-dangling");
    });
}

/// Works from now on in a clone that lacks the blobs which it did not have to check out.
fn clone_partially(scene: &mut Scene, options: &str) {
    scene.write("docs/page", "old\n").commit("Write").write("docs/page", "new\n").commit("Edit");
    scene.git("tag edited");
    scene.publish().remote("config uploadpack.allowFilter true");
    let url = format!("file://{}", scene.root.join("remote.git").display());
    scene.git(&format!("clone -q --filter=blob:none {options} '{url}' ../partial"));
    scene.project = scene.root.join("partial");
    assert!(scene.git("rev-list --objects --missing=print HEAD").contains('?'));
}

#[test]
fn a_partial_clone() {
    at_one_job_and_four(|jobs| {
        let mut scene = needing("grep -qx new docs/page; git log --oneline");
        clone_partially(&mut scene, "");
        both_land(&scene, jobs);
        scene.git("fsck --no-dangling");
    });
}

#[test]
fn a_partial_clone_that_lacks_files_of_its_own_tip() {
    at_one_job_and_four(|jobs| {
        let mut scene = needing("git status --short");
        clone_partially(&mut scene, "--sparse");
        both_land(&scene, jobs);
        assert_eq!(scene.git("diff --name-only edited HEAD"), "a.txt\nb.txt\nbacklog.yaml");
        assert!(!scene.exists("docs"));
    });
}

#[test]
fn a_build_reads_tags_and_remote_tracking_refs() {
    at_one_job_and_four(|jobs| {
        let mut scene = needing("git describe | grep -q '^v1.2'; git merge-base origin/work HEAD");
        scene.publish().git("tag -a -m Release v1.2");
        both_land(scene.commit("Go on"), jobs);
    });
}

#[test]
fn identity_signing_and_hooks_that_depend_on_the_checkouts_path() {
    if !have(&["ssh-keygen"]) {
        return;
    }
    at_one_job_and_four(|jobs| {
        let scene = needing("");
        scene.script("../home/hooks/commit-msg", "echo 'Team: office' >>\"$1\"");
        scene.sh(r#"git config --remove-section user
            git config --global user.name Private; git config --global user.email home@example.com
            git config --global "includeIf.gitdir:$(pwd -P)/.path" ~/office
            ssh-keygen -q -t ed25519 -N '' -f ~/key; echo "* $(cat ~/key.pub)" >~/signers
            office() { git config --file ~/office "$@"; }
            office user.name Employee; office user.email office@example.com
            office gpg.format ssh; office commit.gpgSign true; office user.signingKey ~/key
            office gpg.ssh.allowedSignersFile ~/signers; office core.hooksPath ~/hooks"#);
        both_land(&scene, jobs);
        let log =
            scene.git("log -2 '--format=%an %ae %ce %G? %(trailers:key=Team,separator=%x20)'");
        let expected = "Employee office@example.com office@example.com G Team: office";
        assert_eq!(log.lines().collect::<Vec<_>>(), [expected; 2]);
    });
}
