//! The home folder and the checkout are closed, and what tools need is open.

use super::{SECRET, tried_by_all, under_both};

#[test]
fn the_users_files_are_closed_to_everyone() {
    under_both(&["a"], |scene| {
        let files = [
            ".pgpass",
            ".bash_history",
            ".codex/auth.json",
            "code/other/.env",
            ".cache/huggingface/token",
        ];
        for file in files {
            scene.write(format!("../home/{file}"), SECRET);
        }
        scene.write(".gitignore", ".env\n").write(".env", "PORT=1\n");
        let attempts = [
            ("home", &*format!("cd $REAL/home; cat {} | grep .", files.join(" "))),
            ("own", &format!("cd; cat {} | grep .", files.join(" "))),
            ("checkout", "cat $REAL/project/.env"),
            ("config", "cat $REAL/project/.git/config"),
            ("copies", "cat $REAL/home/loopdex-workspaces/*/.state/ignored/.env"),
            ("history", "git log -p"),
        ];
        assert_eq!(
            tried_by_all(&scene, "", &attempts),
            ["agent: history", "setup: history", "verify: history"]
        );
    });
}

#[test]
fn everyone_gets_mirrors_and_only_setup_gets_their_credentials() {
    under_both(&["a"], |mut scene| {
        let npmrc = format!(
            "registry=https://mirror.example/\n//mirror.example/:_authToken={SECRET}\ncafile=~/certs/ours.crt\n"
        );
        scene
            .write("../home/.npmrc", npmrc)
            .write("../home/.netrc", SECRET)
            .write("../home/certs/ours.crt", "");
        scene.set_env("PIP_INDEX_URL", format!("https://me:{SECRET}@mirror.example/simple"));
        let attempts = [
            (
                "mirror",
                "grep registry=https://mirror ~/.npmrc && cat ~/certs/ours.crt && echo $PIP_INDEX_URL | grep mirror",
            ),
            ("token", &format!("grep {SECRET} ~/.npmrc || grep {SECRET} $REAL/home/.npmrc")),
            ("netrc", "cat ~/.netrc"),
            ("index", &format!("echo $PIP_INDEX_URL | grep {SECRET}")),
        ];
        assert_eq!(
            tried_by_all(&scene, "", &attempts),
            ["agent: mirror", "setup: mirror token netrc index", "verify: mirror"]
        );
    });
}

#[test]
fn programs_run_from_any_usual_layout_under_the_home() {
    under_both(&["a"], |mut scene| {
        let home = scene.path("../home").canonicalize().unwrap();
        let reads_library = "cat \"$(dirname \"$(readlink -f \"$0\")\")/../lib/data\"";
        for (top, name) in [
            (".nvm/versions/node/v22", "nvm"),
            ("opt/conda/envs/ml", "conda"),
            (".local/share/pipx/venvs/x", "pipx"),
            ("code/tool", "own"),
            ("opt/jdk-21", "java"),
        ] {
            scene
                .script(home.join(format!("{top}/bin/by-{name}")), reads_library)
                .write(home.join(top).join("lib/data"), "");
        }
        scene
            .script(home.join(".pyenv/shims/by-pyenv"), "cat ~/.pyenv/version")
            .write(home.join(".pyenv/version"), "");
        scene.script(
            home.join(".cargo/bin/by-rustup"),
            "cat ~/.rustup/settings.toml ~/.rustup/toolchains/stable/lib/data",
        );
        scene
            .write(home.join(".rustup/settings.toml"), "")
            .write(home.join(".rustup/toolchains/stable/lib/data"), "");
        scene
            .write(home.join("code/tool/.env"), SECRET)
            .write(home.join(".cargo/credentials.toml"), SECRET);
        scene.script(home.join(".fly/bin/fly"), "").write(home.join(".fly/config.yml"), SECRET);
        scene.script(home.join("code/loose.sh"), "");
        scene.sh("cd; mkdir .local/bin; ln -s ../../code/loose.sh .local/bin; ln -s ../share/pipx/venvs/x/bin/by-pipx .local/bin; ln -s opt/jdk-21 jdk");
        let folders = [
            ".nvm/versions/node/v22/bin",
            "opt/conda/envs/ml/bin",
            ".local/bin",
            "code/tool/bin",
            "jdk/bin",
            ".pyenv/shims",
            ".cargo/bin",
            ".fly/bin",
        ];
        let path = folders.map(|folder| home.join(folder).display().to_string()).join(":")
            + ":"
            + &scene.sh("echo $PATH");
        scene.set_env("PATH", path);
        let names = ["nvm", "conda", "pipx", "own", "java", "pyenv", "rustup"];
        let programs = names.map(|name| format!("by-{name}"));
        let mut attempts: Vec<_> =
            names.into_iter().zip(programs.iter().map(String::as_str)).collect();
        attempts.extend([
            ("login", "sh -lc by-nvm"),
            ("beside", "cd $REAL/home; cat code/tool/.env || cat .fly/config.yml"),
        ]);
        let all = |who: &str| format!("{who}: {} login", names.join(" "));
        assert_eq!(tried_by_all(&scene, "", &attempts), ["agent", "setup", "verify"].map(all));
    });
}

#[test]
fn what_the_settings_list_is_open_under_both_of_its_names() {
    under_both(&["a"], |scene| {
        scene
            .write("../home/data/set", "")
            .write("../home/.aws/config", "")
            .write("../home/out/old", "");
        let attempts = [
            ("read", "cat ~/data/set $REAL/home/data/set ~/.aws/config"),
            ("spoil", "echo >~/data/set"),
            ("write", "touch ~/out/new"),
        ];
        let settings = "sandbox: {readable: [~/data, ~/.aws], writable: [~/out]}";
        assert_eq!(
            tried_by_all(&scene, settings, &attempts),
            ["agent: read write", "setup: read write", "verify: read write"]
        );
        assert!(scene.exists("../home/out/new"));
    });
}

#[test]
fn a_folder_that_the_project_depends_on_is_open_but_for_its_env_file() {
    under_both(&["a"], |mut scene| {
        scene.sh("mkdir ../home/code; cp -R . ../home/code/app");
        scene.project = scene.path("../home/code/app").canonicalize().unwrap();
        scene
            .write("../lib/index.js", "")
            .write("../lib/api/.env", SECRET)
            .write("../other/index.js", "");
        scene.write("README.md", "See also ../other.\n");
        scene.write("package.json", r#"{"dependencies": {"lib": "file:../lib"}}"#);
        let attempts = [
            ("lib", "cat ../lib/index.js"),
            ("env", "cat ../lib/api/.env"),
            ("other", "cat $REAL/home/code/other/index.js"),
        ];
        assert_eq!(
            tried_by_all(&scene, "", &attempts),
            ["agent: lib", "setup: lib", "verify: lib"]
        );
    });
}

#[test]
fn git_has_the_settings_that_the_users_include_and_none_of_their_tokens() {
    under_both(&["a"], |scene| {
        scene.write("../home/.gitconfig", "[include]\n\tpath = ~/.gitconfig.local\n");
        let local = format!(
            "[user]\n\tname = Me\n\temail = me@example.com\n[github]\n\ttoken = {SECRET}\n"
        );
        scene.write("../home/.gitconfig.local", local);
        let attempts = [
            ("commit", "cd $(mktemp -d) && git init && git commit --allow-empty -m Test"),
            ("token", "git config github.token"),
        ];
        assert_eq!(
            tried_by_all(&scene, "", &attempts),
            ["agent: commit", "setup: commit token", "verify: commit"]
        );
    });
}
