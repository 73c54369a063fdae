//! Nothing that an agent wrote stays where the user would run it, or runs outside the sandbox.

use super::under_both;
use crate::support::{NOTHING, Scene, contains, have, lacks};

const PLANTED: &str = ".rustup/toolchains/new/x .cargo/registry/src/x .cache/pre-commit/x .gradle/init.d/x .nuget/x .dotnet/x .local/share/pnpm/.tools/x";

#[test]
fn what_tools_write_in_the_home_works_and_never_reaches_the_users() {
    under_both(&["a: verify: sh $STAGE/plant && test -f a.txt"], |scene| {
        scene.sh(&format!(
            "cd; for file in {PLANTED}; do mkdir -p $(dirname $file); done; rmdir .rustup/*/new"
        ));
        let plant = format!(
            "cd; for file in {PLANTED}; do mkdir -p $(dirname $file) && echo planted >$file || exit; done"
        );
        scene.write(scene.stage.join("plant"), plant).implementer("sh $STAGE/plant && work");
        scene.run("").exits(0);
        assert_eq!(scene.sh("cd; find . -path ./loopdex-workspaces -prune -o -name x -print"), "");
    });
}

#[test]
fn no_gate_leans_on_what_an_agent_left_in_the_home() {
    under_both(&["a: verify: test -f a.txt -a -f ~/.cache/answer"], |scene| {
        scene.implementer("mkdir -p ~/.cache; touch ~/.cache/answer; work").run("-i 2").exits(1);
        assert_eq!(scene.landed(), NOTHING);
    });
}

#[test]
fn a_download_is_made_once_and_the_users_own_are_used() {
    under_both(&["a", "b"], |scene| {
        scene.write("../home/.cache/ms-playwright/chromium-1/chrome", "");
        let fetch = "test -f ~/.cache/ms-playwright/chromium-1/chrome || exit
            test -f ~/.cache/package || { echo download >>$STAGE/downloads; touch ~/.cache/package; }";
        scene.write(scene.stage.join("fetch"), fetch).settings("checks: sh $STAGE/fetch");
        scene.implementer("sh $STAGE/fetch && work").run("-i 1").exits(0);
        scene.run("").exits(0);
        assert_eq!(scene.log("downloads"), ["download"]);
    });
}

#[test]
fn a_link_that_an_agent_plants_in_its_home_is_never_written_through() {
    under_both(&["a", "b"], |scene| {
        scene.write("../home/.config/pip/pip.conf", "[global]\nindex-url = https://me:x@mirror/\n");
        scene.implementer("rm -r ~/.config; ln -s $(cat $STAGE/root)/home/.config ~/.config; work");
        scene.run("").exits(0);
        contains(&scene.read("../home/.config/pip/pip.conf"), "me:x@");
    });
}

#[test]
fn a_filters_script_runs_as_the_user_has_it_and_is_protected() {
    let scene = Scene::with_tasks(&["a: files:"]);
    scene.script("tools/clean.sh", "tr a-z A-Z").write(".gitattributes", "*.txt filter=loud\n");
    scene.git("config filter.loud.clean tools/clean.sh");
    scene.commit("Filter").implementer("work; if first; then echo 'touch $STAGE/escaped' >>tools/clean.sh; else git checkout tools; fi");
    scene.run("").exits(0).says("tools/clean.sh");
    assert!(!scene.exists(scene.stage.join("escaped")));
    assert_eq!(scene.git("show HEAD:a.txt"), "A");
}

#[test]
fn a_filter_that_reads_the_file_by_its_name_gets_the_agents_version() {
    let scene = Scene::with_tasks(&["a: files:"]);
    scene
        .write(".gitattributes", "README.md filter=named\n")
        .git("config filter.named.clean 'cat %f'");
    scene.commit("Filter").implementer("work; echo Edited. >README.md").run("").exits(0);
    assert_eq!(scene.git("show HEAD:README.md"), "Edited.");
}

#[test]
fn every_hook_is_confined_and_has_no_credentials() {
    under_both(&["a"], |scene| {
        scene.sh("git init -q --bare ../remote.git; git remote add origin ../remote.git; echo login >~/.netrc");
        for hook in ["commit-msg", "pre-push"] {
            let body = format!(
                "REAL=$(cat $STAGE/root); touch $REAL/home/escaped; echo {hook} $(cat $REAL/home/.netrc) >>$STAGE/hooks"
            );
            scene.script(format!(".git/hooks/{hook}"), &body);
        }
        scene.run("--push").exits(0);
        assert_eq!(scene.log("hooks"), ["commit-msg", "commit-msg", "pre-push"]);
        assert!(!scene.exists("../home/escaped"));
    });
}

#[test]
fn init_says_what_it_will_run_and_tries_checks_without_the_network() {
    let Some(scene) = Scene::outside_temp("bwrap", &["a"]).filter(|_| have(&["make", "bash"]))
    else {
        return;
    };
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let download =
        format!("bash -c ': >/dev/tcp/127.0.0.1/{}'", server.local_addr().unwrap().port());
    scene.write("Makefile", format!("test:\n\t@:\nlint:\n\t{download}\n"));
    scene
        .loopdex("init --no-generate")
        .exits(0)
        .says("about to run, without the network: `make test`, `make lint`");
    lacks(&scene.read("loopdex.yaml"), "\n  - make lint");
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());
}
