//! Ordinary work goes on in the sandbox, starting from a home folder without caches.

use super::*;

/// Runs a script under each native backend, and checks that it has filled `cache`.
fn check(programs: &[&str], files: &[(&str, &str)], script: &str, expected: &str, cache: &str) {
    if !have(programs) {
        return;
    }
    with(NATIVE, |mut machine| {
        // With the network on, a named backend is the same as under `auto`.
        machine.config.network = Some(true);
        machine.add(&["home/.cargo/bin/file", "home/.cargo/credentials.toml", "home/.netrc"]);
        for (path, text) in files {
            machine.put(path, text);
        }
        let rustup = Host::current().expand("$RUSTUP_HOME").unwrap();
        let script = format!(
            "set -e; export RUSTUP_HOME='{}' GIT_CONFIG_NOSYSTEM=1
             unset $(env | grep -oE '^(CARGO|XDG|NPM|npm)_[A-Za-z0-9_]+')
             {script}",
            rustup.display()
        );
        let sandbox = machine.detect().unwrap();
        let output = machine.succeeds(&sandbox, &script);
        assert!(output.contains(expected), "{output}");
        assert!(!output.to_lowercase().contains("warning"), "{output}");
        assert!(fs::read_dir(machine.root.join(cache)).unwrap().next().is_some(), "{cache}");
    });
}

#[test]
fn cargo_fetches_a_dependency_and_tests() {
    let files = [
        ("tmp/two/Cargo.toml", "[package]\nname = 'two'\nversion = '1.0.0'\nedition = '2021'\n"),
        ("tmp/two/src/lib.rs", "pub const TWO: u8 = 2;"),
        (
            "home/project/Cargo.toml",
            "[package]\nname = 'app'\nversion = '1.0.0'\nedition = '2021'\n[workspace]\n[dependencies]\n",
        ),
        ("home/project/src/lib.rs", "#[test] fn adds() { assert_eq!(two::TWO, 1 + 1); }"),
    ];
    let script = r#"(cd "$TMPDIR/two"; git init -qb main; git add .
                     git -c user.name=t -c user.email=t@example.com commit -qm two)
                    echo "two.git = 'file://$TMPDIR/two'" >> Cargo.toml
                    cargo test"#;
    check(&["cargo", "git"], &files, script, "1 passed", "own/.cargo/git");
}

#[test]
fn npm_installs_a_package_and_tests() {
    let files = [
        ("tmp/two/package.json", r#"{"name": "two", "version": "1.0.0"}"#),
        ("tmp/two/index.js", "module.exports = 2;"),
        (
            "home/project/package.json",
            r#"{"scripts": {"test": "node --test --test-reporter=tap"}}"#,
        ),
        (
            "home/project/app.test.js",
            "require('node:test')('adds', () => require('node:assert').equal(require('two'), 1 + 1));",
        ),
    ];
    let script = r#"export npm_config_offline=true npm_config_audit=false npm_config_update_notifier=false
                    npm pack "$TMPDIR/two"; npm install ./two-1.0.0.tgz; npm test"#;
    check(&["npm"], &files, script, "# pass 1", "own/.npm/_cacache");
}

#[test]
fn pytest_uses_temporary_files_semaphores_and_terminals() {
    let test = "\
import multiprocessing, os, pathlib

def test_work(tmp_path: pathlib.Path) -> None:
    (tmp_path / 'file').write_text('text')
    assert os.isatty(os.openpty()[1])
    with multiprocessing.Pool(2) as pool:
        assert pool.map(abs, [-1, -2]) == [1, 2]
";
    // A `pip install --user` is found through the real home folder.
    let script = format!(
        "PYTHONUSERBASE='{}' pytest",
        Host::current().expand("~/.local").unwrap().display()
    );
    check(
        &["pytest"],
        &[("home/project/test_app.py", test)],
        &script,
        "1 passed",
        "home/project/.pytest_cache",
    );
}

#[test]
fn a_pnpm_project_is_told_of_a_store_that_it_can_write() {
    with(NATIVE, |machine| {
        machine.add(&["home/project/pnpm-lock.yaml"]);
        machine.succeeds(&machine.detect().unwrap(), "mkdir -p \"$npm_config_store_dir\"");
        assert!(machine.root.join("own/.local/share/pnpm/store").is_dir());
    });
}
