//! Runs harmless commands in a temporary folder.

use tempfile::TempDir;

use super::*;

fn runner() -> (Runner, TempDir) {
    let folder = TempDir::new().unwrap();
    let runner = Runner {
        reports: None,
        policy: Policy::Denylist,
        sandbox: Sandbox::off(),
        access: Access::default(),
        project: folder.path().to_owned(),
        timeout: Duration::from_secs(60),
        env: Vec::new(),
        secrets: Secrets::default(),
        cancel: Cancel::new(),
    };
    (runner, folder)
}

fn run(runner: &Runner, command: &str) -> Outcome {
    runner.run(command, &mut |_| {}).unwrap()
}

#[test]
fn it_runs_in_the_project_with_null_input_and_merged_output() {
    let (runner, folder) = runner();
    std::fs::write(folder.path().join("a"), "one\n").unwrap();
    let outcome = run(&runner, "cat - a; echo two >&2; exit 3");
    assert_eq!(outcome.output, "one\ntwo\n");
    assert_eq!(outcome.summary(), "`cat - a; echo two >&2; exit 3` exited with 3");
    assert_eq!(run(&runner, "--version").result, Verdict::Failed(Some(127)));
}

#[test]
fn a_logging_pipe_hides_no_failure_and_an_early_reader_invents_none() {
    let (runner, _folder) = runner();
    if !run(&runner, "set -o pipefail").passed() {
        return println!("skipped: there is no bash, and this sh has no pipefail");
    }
    for (command, passes) in [
        ("false | tee log", false),
        ("cd . && false 2>&1 | tee log | tail -n 3", false),
        ("true | tee log", true),
        ("yes | grep -q y", true),
        ("yes | head -n 1", true),
        ("! yes | grep -q y", false),
        ("x=$(yes | head -n 1) && echo $x | tee log", true),
        ("(echo usage; exit 2) | grep usage", true),
        ("set +o pipefail; false | tee log", true),
    ] {
        assert_eq!(run(&runner, command).passed(), passes, "{command}");
    }
}

#[test]
fn a_denied_command_is_not_started() {
    let (mut runner, folder) = runner();
    runner.policy = Policy::Allowlist(Vec::new());
    assert!(matches!(runner.run("touch a", &mut |_| {}), Err(Error::Denied { .. })));
    assert!(!folder.path().join("a").exists());
}

#[test]
fn a_listed_command_runs_without_a_shell() {
    let (mut runner, folder) = runner();
    std::fs::write(folder.path().join("plain"), "").unwrap();
    let commands = ["echo * 'a  b' \\$HOME", "./missing", "./plain"];
    runner.policy = Policy::Allowlist(commands.map(str::to_owned).into());
    assert_eq!(run(&runner, commands[0]).output, "* a  b $HOME\n");
    assert_eq!(run(&runner, commands[1]).result, Verdict::Failed(Some(127)));
    assert_eq!(run(&runner, commands[2]).result, Verdict::Failed(Some(126)));
}

#[test]
fn output_is_redacted_and_printable_both_live_and_stored() {
    let (runner, _folder) = runner();
    let mut lines = Vec::new();
    let command = format!("printf 'ghp_\\033[1m{}\\n\\033[31m0 passing\\n'", "a1B2c3".repeat(6));
    let outcome = runner.run(&command, &mut |line| lines.push(line.to_owned())).unwrap();
    assert_eq!(lines, ["[REDACTED]", "0 passing"]);
    assert_eq!(outcome.output, "[REDACTED]\n0 passing\n");
    assert!(outcome.tests.ran_none);
}

#[test]
fn the_names_of_tests_are_redacted() {
    let (runner, _folder) = runner();
    let command =
        format!("echo 'FAILED a.py::logs_in[ghp_{}]'; echo 1 failed in 0.1s", "a1B2c3".repeat(6));
    let tests = run(&runner, &command).tests;
    assert_eq!(tests.named.keys().collect::<Vec<_>>(), ["a.py::logs_in[[REDACTED]]"]);
    assert_eq!(tests.counts.map(|counts| counts.failed), Some(1));
}

#[test]
fn long_output_keeps_its_ends() {
    let (runner, _folder) = runner();
    let output =
        run(&runner, "echo first; head -c 1100000 /dev/zero | tr '\\0' ' '; echo last").output;
    assert!(
        output.len() <= MOST_OUTPUT && output.starts_with("first") && output.ends_with("last\n")
    );
}

#[test]
fn a_timeout_and_a_cancellation_are_not_failures() {
    let (mut runner, _folder) = runner();
    runner.timeout = Duration::from_millis(50);
    assert_eq!(run(&runner, "sleep 60").result, Verdict::TimedOut);
    runner.cancel.cancel();
    assert_eq!(run(&runner, "true").result, Verdict::Cancelled);
}
