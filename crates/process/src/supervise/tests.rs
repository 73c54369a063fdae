//! The supervisor against real children.

use super::*;
use crate::Input;
use crate::testing::{FOREVER, is_alive, sh};

const SOON: Duration = Duration::from_millis(100);

#[test]
fn exit_codes_signals_and_both_streams_come_back() {
    let output = sh("echo out; echo err >&2; exit 7").run().unwrap();
    assert_eq!((output.code(), output.success()), (Some(7), false));
    assert_eq!((&*output.stdout.text(), &*output.stderr.text()), ("out\n", "err\n"));
    assert_eq!(sh("kill -USR1 $$").run().unwrap().ending, Ending::Signalled(libc::SIGUSR1));
    let merged = sh("echo 1; echo 2 >&2; echo 3").merge_stderr().run().unwrap();
    assert_eq!(merged.stdout.text(), "1\n2\n3\n");
}

#[test]
fn a_failed_start_names_its_cause() {
    assert!(matches!(Command::new("no-such-program").run(), Err(Error::NotFound { .. })));
    assert!(matches!(sh("").cwd("/no/such/folder").run(), Err(Error::NoFolder { .. })));
    let plain = tempfile::NamedTempFile::new().unwrap();
    assert!(Command::new(plain.path()).run().unwrap_err().to_string().contains("chmod +x"));
    assert!(sh("a\0b").run().unwrap_err().to_string().contains("NUL"));
}

#[test]
fn the_environment_is_inherited_but_for_changes_and_fail_points() {
    let output = sh("echo $A ${HOME-unset} ${LOOPDEX_FAILPOINT-unset} ${PATH:+path}")
        .envs([("A", "1"), ("LOOPDEX_FAILPOINT", "1")])
        .env_remove("HOME");
    assert_eq!(output.run().unwrap().stdout.text(), "1 unset unset path\n");
}

#[test]
fn input_is_written_while_output_is_drained_and_need_not_be_read() {
    let input = b"0123456789".repeat(1_200_000);
    assert!(sh("cat").stdin(input.clone()).keep_all().run().unwrap().stdout.into_bytes() == input);
    assert!(sh("exec <&-; sleep 0.05").stdin(input).run().unwrap().success());
    assert!(sh("cat").stdin(Vec::new()).run().unwrap().success());
    assert!(sh("cat").run().unwrap().success());
}

#[test]
fn a_line_can_be_answered_until_the_input_is_closed() {
    let input = Input::default();
    let command = sh("echo 1; while read n; do echo $((n * 2)); done").input(input.clone());
    let command = command.on_line(|_, line| {
        if line == "8" {
            input.close();
        }
        input.send(format!("{line}\n").as_bytes());
        Flow::Continue
    });
    let output = command.run().unwrap();
    assert_eq!((output.code(), &*output.stdout.text()), (Some(0), "1\n2\n4\n8\n"));
}

#[test]
fn a_stopped_child_gets_its_farewell_and_its_answer_is_no_result() {
    for script in ["echo hi; exec cat", "echo hi; cat; sleep 600"] {
        let (input, cancel, mut heard) = (Input::default(), Cancel::new(), Vec::new());
        input.set_farewell(b"bye\n".into());
        let command = sh(&format!("trap '' TERM; {script}")).input(input).cancel(&cancel);
        let command = command.on_line(|_, line| {
            heard.push(line.to_owned());
            cancel.cancel();
            Flow::Continue
        });
        let output = command.run().unwrap();
        assert_eq!((output.ending, &*output.stdout.text()), (Ending::Cancelled, "hi\nbye\n"));
        assert_eq!(heard, ["hi"]);
    }
}

#[test]
fn each_limit_has_its_ending() {
    let chatty = "while :; do echo; sleep 0.01; done";
    assert_eq!(sh(chatty).timeout(SOON).run().unwrap().ending, Ending::TimedOut);
    assert_eq!(sh("exec sleep 600").idle_timeout(SOON).run().unwrap().ending, Ending::Idle);
    assert!(sh("").timeout(Duration::MAX).idle_timeout(Duration::MAX).run().unwrap().success());
}

#[test]
fn a_child_that_exits_cleanly_when_stopped_has_not_succeeded() {
    let cancel = Cancel::new();
    let command = sh("trap 'echo bye; exit 0' TERM; echo hi; while :; do sleep 0.01; done");
    let output = command.cancel(&cancel).on_line(|_, _| {
        cancel.cancel();
        Flow::Continue
    });
    let output = output.run().unwrap();
    assert_eq!((output.ending, &*output.stdout.text()), (Ending::Cancelled, "hi\nbye\n"));
    let never = Command::new("no-such-program").cancel(&cancel).run().unwrap();
    assert_eq!(never.ending, Ending::Cancelled);
}

#[test]
fn a_result_is_kept_whether_or_not_the_child_exits() {
    let run = |script| sh(script).on_line(|_, _| Flow::Finished).run().unwrap();
    assert_eq!(run("echo result; exit 3").ending, Ending::Exited(3));
    let output = run("echo result; sleep 600");
    assert_eq!((output.ending, &*output.stdout.text()), (Ending::Lingered, "result\n"));
}

#[test]
fn abort_is_the_last_line_heard() {
    for script in ["echo 1; echo 2; exec sleep 600", "printf 1"] {
        let mut heard = Vec::new();
        let command = sh(script).on_line(|stream, line| {
            heard.push((stream, line.to_owned()));
            Flow::Abort
        });
        assert_eq!(command.run().unwrap().ending, Ending::Aborted);
        assert_eq!(heard, [(Stream::Stdout, "1".to_owned())]);
    }
}

#[test]
fn a_flood_is_capped_but_every_line_is_heard() {
    let script = "echo first; yes $(printf %0999d 0) | head -n 30000; printf last";
    for command in [sh(script), sh(script).stdout_to_file()] {
        let mut lines = 0;
        let command = command.on_line(|_, _| {
            lines += 1;
            Flow::Continue
        });
        let stdout = command.run().unwrap().stdout;
        let bytes = stdout.clone().into_bytes();
        assert_eq!((lines, bytes.len(), stdout.truncated()), (30_002, STDOUT_LIMIT, true));
        assert!(bytes.starts_with(b"first\n") && bytes.ends_with(b"\nlast"));
    }
}

#[test]
fn a_background_child_that_holds_the_pipe_is_ended() {
    let output = sh("sleep 600 & echo $!").run().unwrap();
    assert!(output.success());
    assert!(!is_alive(&output.stdout.text()));
}

#[test]
fn a_line_can_change_the_idle_timeout_until_the_next() {
    let ending = |script, idle, timeout| {
        let command =
            sh(script).idle_timeout(idle).timeout(timeout).on_line(|_, line| match line {
                "busy" => Flow::AllowSilence(Duration::MAX),
                "soon" => Flow::AllowSilence(SOON),
                _ => Flow::Continue,
            });
        command.run().unwrap().ending
    };
    let second = Duration::from_secs(1);
    assert_eq!(ending("echo busy; sleep 600", second, 2 * second), Ending::TimedOut);
    assert_eq!(ending("echo busy; echo done; sleep 600", second, FOREVER), Ending::Idle);
    assert_eq!(ending("echo soon; sleep 600", Duration::MAX, FOREVER), Ending::Idle);
}
