//! What bubblewrap and Landlock enforce.

use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;

use super::*;
use crate::testing::say_skipped;
use crate::{Cancel, Command, Ending, Flow, Kind, is_root};

#[test]
fn only_the_listed_places_can_be_written() {
    let allowed =
        ["home/project/file", "tmp/file", "own/file", "home/.agent/file", "home/.agent.json"];
    let refused = [
        "home/.bashrc",
        "home/.cache/file",
        "home/.npm/file",
        "home/.rustup/file",
        "home/.cargo/registry/file",
        "home/.cargo/git/file",
        "home/.cargo/.package-cache",
        "home/.local/share/pnpm/store/file",
        "home/.local/share/uv/python/file",
        "home/go/pkg/file",
        "home/.m2/file",
        "home/.gradle/file",
        "home/venv/pyvenv.cfg",
        "home/.local/bin/file",
        "home/.cargo/bin/file",
        "home/.cargo/config.toml",
        "home/go/bin/file",
        "home/.local/share/pnpm/file",
        "home/.ssh/authorized_keys",
        "home/.config/loopdex/config.yaml",
        "home/.local/state/loopdex/trust",
        "home/other/file",
    ];
    with(NATIVE, |mut machine| {
        machine.add(&[&allowed[..], &refused[..]].concat());
        machine.set("VIRTUAL_ENV", "home/venv");
        machine.set("XDG_CACHE_HOME", "home");
        machine.access.writable = [".agent", ".agent.json", ".new-agent"]
            .map(|name| machine.root.join("home").join(name))
            .into();
        let sandbox = machine.detect().unwrap();
        machine.check_writes(&sandbox, &allowed, &refused);
        machine.check_writes(
            &sandbox,
            &["home/.new-agent/file"],
            &["home/.profile", "home/.cargo/config"],
        );
        machine
            .succeeds(&sandbox, "rm \"$(mktemp -p /dev/shm)\" && echo > /dev/null > /dev/stderr");
        machine.succeeds(&sandbox, "grep 'NoNewPrivs:.1' /proc/self/status");
        machine.succeeds(&sandbox, "mkdir a b && mv file a && ln a/file b && mv b $TMPDIR");
    });
}

#[test]
fn credentials_are_hidden_unless_made_readable() {
    with(NATIVE, |mut machine| {
        machine.add(&[
            "home/.ssh/key",
            "home/.ssh/known_hosts",
            "home/.aws/credentials",
            "home/.netrc",
        ]);
        machine.add(&[
            "home/.config/gh/hosts.yml",
            "home/.config/git/config",
            "home/keys/key",
            "home/.gitconfig",
        ]);
        for (target, link) in [("keys", ".gnupg"), (".ssh", "alias"), ("/dev/null", ".pypirc")] {
            symlink(target, machine.root.join("home").join(link)).unwrap();
        }
        machine.config.readable =
            vec!["~/.ssh/known_hosts".into(), "~/.aws".into(), "~/project".into()];
        let sandbox = machine.detect().unwrap();
        for hidden in
            [".ssh/key", "alias/key", ".netrc", ".config/gh/hosts.yml", ".gnupg/key", "keys/key"]
        {
            assert!(
                !machine.run(&sandbox, &format!("cat $ROOT/home/{hidden}")).success(),
                "{hidden}"
            );
        }
        let read =
            "cd; cat .ssh/known_hosts .aws/credentials .config/git/config .gitconfig /dev/null";
        assert_eq!(machine.succeeds(&sandbox, read), "old\n".repeat(4));
        machine.check_writes(&sandbox, &["home/project/file"], &["home/.aws/credentials"]);
    });
}

#[test]
fn a_reviewer_cannot_write_anywhere_in_the_workspace() {
    with(NATIVE, |mut machine| {
        machine.add(&["home/project/.venv/pyvenv.cfg", "home/project/out/file"]);
        machine.set("VIRTUAL_ENV", "home/project/.venv");
        machine.config.writable = vec!["out".into()];
        machine.access.write_workspace = false;
        let sandbox = machine.detect().unwrap();
        let refused =
            ["file", "new", ".venv/new", "out/file"].map(|name| format!("home/project/{name}"));
        machine.check_writes(&sandbox, &["tmp/file"], &refused.each_ref().map(String::as_str));
    });
}

#[test]
fn bubblewrap_protects_paths_inside_writable_folders() {
    with(&[Backend::Bwrap], |mut machine| {
        machine.config.writable = vec!["~".into(), "~/.config/loopdex".into()];
        let sandbox = machine.detect().unwrap();
        let refused = [
            "home/project/.git/config",
            "home/project/.loop-agent/log",
            "home/.config/loopdex/new",
            "home/.local/state/loopdex/new",
        ];
        machine.check_writes(&sandbox, &["home/.profile", "home/.config/new"], &refused);
        for script in [
            "mv .git moved",
            "mv $ROOT/home/.config $ROOT/home/moved",
            "mv $ROOT/home/project $ROOT/home/moved",
        ] {
            assert!(!machine.run(&sandbox, script).success(), "{script}");
        }
        let status = machine.succeeds(&sandbox, "grep CapEff /proc/self/status");
        let held = u64::from_str_radix(status.split_whitespace().last().unwrap(), 16).unwrap();
        assert_eq!(held & rustix::thread::CapabilitySet::SYS_ADMIN.bits(), 0, "it could remount");

        machine.add(&["tmp/a/project/file"]);
        machine.access.workspace = machine.root.join("tmp/a/project");
        machine.access.write_workspace = false;
        machine.check_writes(&sandbox, &["tmp/a/new"], &["tmp/a/project/file"]);
        assert!(!machine.run(&sandbox, "mv $TMPDIR/a $TMPDIR/b").success());
    });
}

#[test]
fn bubblewrap_keeps_an_agents_settings_and_passes_only_named_devices() {
    with(&[Backend::Bwrap], |mut machine| {
        machine.add(&["home/.agent/settings.json"]);
        machine.access.writable.push(machine.root.join("home/.agent"));
        machine.access.read_only.push(machine.root.join("home/.agent/settings.json"));
        let sandbox = machine.detect().unwrap();
        machine.check_writes(&sandbox, &["home/.agent/log"], &["home/.agent/settings.json"]);
        assert_eq!(
            machine.succeeds(&sandbox, "find /dev/ -path /dev/shm -prune -o -type b -print"),
            ""
        );
        machine.config.writable = vec!["/dev/zero".into()];
        machine.succeeds(&machine.detect().unwrap(), "echo > /dev/zero");
    });
}

#[test]
fn a_command_cannot_signal_a_process_outside() {
    with(NATIVE, |machine| {
        use landlock::{CompatLevel, Compatible, Ruleset, RulesetAttr, Scope};
        let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        if machine.config.backend == Backend::Landlock && ruleset.scope(Scope::Signal).is_err() {
            return say_skipped("this kernel's Landlock cannot block signals");
        }
        let probe = format!("kill -0 {}", std::process::id());
        assert!(!machine.run(&machine.detect().unwrap(), &probe).success());
    });
}

#[test]
fn landlock_says_what_it_cannot_enforce() {
    with(&[Backend::Landlock], |mut machine| {
        machine.config.writable = vec!["~/.config".into()];
        let warnings = machine.detect().unwrap().warnings().join("\n");
        assert!(warnings.contains("cannot fully cut off the network"), "{warnings}");
        assert!(warnings.contains("home/.config/loopdex, inside the writable"), "{warnings}");
    });
}

#[test]
fn a_grant_does_not_follow_a_link_made_later() {
    with(NATIVE, |mut machine| {
        machine.add(&["home/.local/bin/file", "home/project/.venv/pyvenv.cfg"]);
        machine.set("VIRTUAL_ENV", "home/project/.venv");
        machine.config.writable = vec!["out".into(), "../sibling".into()];
        let sandbox = machine.detect().unwrap();
        machine.succeeds(
            &sandbox,
            "rm -r .venv; ln -s $ROOT/home/.local/bin .venv; ln -s $ROOT/home/.local/bin out",
        );
        machine.check_writes(&sandbox, &["home/sibling/new"], &["home/.local/bin/file"]);
    });
}

#[test]
fn only_verify_commands_of_a_named_backend_lose_the_network() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect =
        format!("bash -c ': > /dev/tcp/127.0.0.1/{}'", server.local_addr().unwrap().port());
    if !have(&["bash"]) {
        return;
    }
    with(NATIVE, |mut machine| {
        let strict = machine.detect().unwrap();
        if strict.warnings().iter().any(|warning| warning.contains("blocks nothing")) {
            return say_skipped("this kernel's Landlock cannot block TCP");
        }
        let refused = machine.run(&strict, &connect);
        assert!(!refused.success());
        assert!(
            strict
                .explain(&machine.access, &refused.stdout.text())
                .unwrap()
                .contains("`sandbox.network: true`")
        );
        machine.config.network = Some(true);
        machine.succeeds(&machine.detect().unwrap(), &connect);
        machine.config = SandboxConfig::default();
        machine.succeeds(&machine.detect().unwrap(), &connect);
        for kind in [Kind::Agent, Kind::Setup] {
            machine.access.kind = kind;
            machine.succeeds(&strict, &connect);
        }
    });
}

#[test]
fn a_refusal_is_explained_and_an_ordinary_failure_is_not() {
    with(NATIVE, |machine| {
        machine.add(&["home/.aws/credentials"]);
        let sandbox = machine.detect().unwrap();
        let explain =
            |script| sandbox.explain(&machine.access, &machine.run(&sandbox, script).stdout.text());
        assert!(explain("touch $ROOT/new").unwrap().contains("`sandbox.writable`"));
        assert!(explain("cat ~/.aws/credentials").unwrap().ends_with(".aws/credentials']}`"));
        assert_eq!(explain("cat missing"), None);
    });
}

#[test]
fn a_command_that_never_ran_is_not_a_failed_command() {
    with(NATIVE, |machine| {
        let sandbox = machine.detect().unwrap();
        let run = |command: Command| command.confine(&sandbox, &machine.access).run();
        assert_eq!(
            run(sh("echo 'bwrap: execvp x: Permission denied'; exit 1")).unwrap().code(),
            Some(1)
        );
        assert!(matches!(run(Command::new("no-such-program")), Err(Error::NotFound { .. })));
        assert!(matches!(
            run(Command::new(machine.root.join("tmp/file"))),
            Err(Error::Start { .. })
        ));
        assert!(matches!(run(sh("").cwd(machine.root.join("gone"))), Err(Error::NoFolder { .. })));
    });
}

#[test]
fn a_cancelled_tree_has_time_to_clean_up_and_is_gone() {
    with(NATIVE, |machine| {
        let (sandbox, cancel) = (machine.detect().unwrap(), Cancel::new());
        let script = "exec 9> lock; flock 9; trap 'sleep 0.05; echo bye; exit' TERM; \
                      setsid sleep 600 & cat; while :; do sleep 0.01; done 2> /dev/null";
        let command =
            sh(script).cwd(&machine.access.workspace).stdin(b"hi\n".into()).stdout_to_file();
        let command = command.cancel(&cancel).on_line(|_, _| {
            cancel.cancel();
            Flow::Continue
        });
        let output = command.confine(&sandbox, &machine.access).run().unwrap();
        assert_eq!((output.ending, &*output.stdout.text()), (Ending::Cancelled, "hi\nbye\n"));
        machine.succeeds(&sandbox, "flock --nonblock lock true");
    });
}

#[test]
fn all_of_this_holds_for_an_ordinary_user_too() {
    if !is_root() {
        return;
    }
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
    let copy = folder.path().join("tests");
    let copying = Command::new("install").arg(std::env::current_exe().unwrap()).arg(&copy);
    assert!(copying.run().unwrap().success());
    let mut tests = std::process::Command::new(copy);
    tests
        .arg("sandbox::tests::native::")
        .env("PATH", "/usr/local/bin:/usr/bin:/bin")
        .env_remove("TMPDIR");
    let output = tests
        .current_dir("/")
        .uid(65534)
        .gid(65534)
        .stderr(std::process::Stdio::inherit())
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && !report.contains(" 0 passed"), "{report}");
}
