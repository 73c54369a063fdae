//! What a person should know about a command before approving it.

use loopdex_secrets::one_line;

use crate::shell::{Call, Hidden, Place, Root, Script, git_subcommand, is_downloader};

const NETWORK_TOOLS: &[&str] = &[
    "apt", "apt-get", "aws", "az", "brew", "dig", "ftp", "gcloud", "gh", "kubectl", "ping", "scp",
    "sftp", "ssh", "telnet", "twine", "uvx",
];
const PACKAGE_TOOLS: &[&str] = &[
    "bun", "bundle", "cargo", "docker", "gem", "go", "npm", "pip", "pip3", "pipx", "pnpm",
    "podman", "poetry", "uv", "yarn",
];
const FETCHES: &[&str] = &[
    "add", "ci", "dlx", "download", "fetch", "get", "i", "install", "publish", "pull", "push",
    "sync", "update",
];

/// One sentence for each reason to look twice: it cannot fail, hides a failure, reaches the network
/// or leaves the project. A command that cannot be read is the policy's to refuse.
pub fn warnings(command: &str) -> Vec<String> {
    let Ok(script) = Script::read_as_run(command) else { return Vec::new() };
    let mut warnings = Vec::new();
    match script.hidden {
        Some(Hidden::ByPipe) => warnings.push(
            "a pipe hides a failure, since only its last command decides; start with `set -o pipefail;`".to_owned(),
        ),
        _ if !script.can_fail => warnings.push("it cannot fail, so it proves nothing".to_owned()),
        Some(Hidden::BySequence) => warnings.push(
            "a failure before `;` or a line break is ignored; join the commands with `&&`".to_owned(),
        ),
        None => {}
    }
    if let Some(call) = script.calls.iter().find(|call| reaches_network(call)) {
        warnings.push(format!("it reaches the network (`{}`)", one_line(&call.program, 40)));
    }
    if let Some(place) = places(&script).find(is_elsewhere) {
        let place = place.to_string();
        let shown = place.strip_prefix("$PWD/").unwrap_or(&place);
        warnings.push(format!("it leaves the project (`{}`)", one_line(shown, 80)));
    }
    warnings
}

/// The project's files that a command would execute, itself or through an interpreter.
pub fn scripts(command: &str) -> Vec<String> {
    let executed = Script::read(command).map(|script| script.executed).unwrap_or_default();
    let mut paths = Vec::new();
    for path in executed.iter().filter_map(Place::in_project).filter(|path| !path.is_empty()) {
        if !paths.iter().any(|known| known == path) {
            paths.push(path.to_owned());
        }
    }
    paths
}

/// The paths of the project that a command's arguments may mean.
pub fn named_paths(command: &str) -> Vec<String> {
    let Ok(script) = Script::read(command) else { return Vec::new() };
    let path = |place: Place| Some(place.in_project()?.split("::").next()?.to_owned());
    places(&script).filter_map(path).filter(|path| !path.is_empty()).collect()
}

fn reaches_network(call: &Call) -> bool {
    let program = call.program.as_str();
    let is_offline = call.args.iter().any(|arg| arg == "--offline" || arg == "--no-index");
    let mut operands = call.operands().skip_while(|operand| ["pip", "mod"].contains(operand));
    match program {
        "git" => git_subcommand(&call.args).is_some_and(|(name, _)| {
            ["clone", "fetch", "ls-remote", "pull", "push"].contains(&name)
        }),
        _ if is_downloader(program) => {
            let is_remote = |arg: &str| arg.contains("://") && !is_loopback(arg);
            call.operands().any(is_remote) || !call.operands().any(is_loopback)
        }
        _ if PACKAGE_TOOLS.contains(&program)
            || (program.starts_with("python") && call.operands().next() == Some("pip")) =>
        {
            !is_offline && operands.next().is_some_and(|verb| FETCHES.contains(&verb))
        }
        _ => NETWORK_TOOLS.contains(&program),
    }
}

fn is_loopback(address: &str) -> bool {
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = address.split('/').next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    ["localhost", "127.0.0.1", "0.0.0.0", "[::1]"]
        .iter()
        .filter_map(|name| host.strip_prefix(name))
        .any(|port| port.is_empty() || port.starts_with(':'))
}

/// Every place that a command may mean. Patterns and text are left out where they can be told.
pub(crate) fn places(script: &Script) -> impl Iterator<Item = Place> {
    let named = script.calls.iter().filter(|call| !call.is_wrapper).flat_map(|call| {
        let skipped = match call.program.as_str() {
            "echo" | "printf" => usize::MAX,
            "grep" | "egrep" | "rg" | "sed" | "awk" | "jq" => 1,
            _ => 0,
        };
        let values =
            call.args.iter().filter_map(|arg| Some(arg.strip_prefix("--")?.split_once('=')?.1));
        let paths = call.operands().skip(skipped).chain(values).map(|path| call.cwd.join(path));
        paths.chain([call.cwd.clone()])
    });
    named.chain(script.reads.iter().chain(&script.writes).chain(&script.executed).cloned())
}

fn is_elsewhere(place: &Place) -> bool {
    /// `/api/users` is more likely a route than a file.
    const FOLDERS: &[&str] =
        &["Users", "etc", "home", "mnt", "opt", "proc", "root", "srv", "sys", "var"];
    match (place.root, place.parts().first()) {
        (Root::Home, _) | (Root::Project, Some(&"..")) | (Root::System, None) => true,
        (Root::System, Some(top)) => FOLDERS.contains(top),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_all_warn(commands: &[&str], start: &str) {
        for command in commands {
            let warnings = warnings(command);
            assert!(
                matches!(&warnings[..], [only] if only.starts_with(start)),
                "{command}: {warnings:?}"
            );
        }
    }

    #[test]
    fn a_command_that_cannot_fail_is_pointed_out() {
        let commands = [
            "true",
            "echo ok",
            "exit 0",
            "cargo test || true",
            "cargo test || echo failed",
            "cargo test; echo done",
            "pytest; exit 0",
            "cargo test &",
            "sh -c 'npm test || :'",
            "if grep -q a b; then echo yes; else echo no; fi",
            "echo \"$(cargo test)\"",
            "git diff",
        ];
        assert_all_warn(&commands, "it cannot fail");
    }

    #[test]
    fn a_hidden_failure_is_pointed_out() {
        let pipes = [
            "cargo test | head -20",
            "cargo test | grep ok",
            "sh -c 'make | tee log'",
            "make | tee log && ls | grep -q a",
        ];
        assert_all_warn(&pipes, "a pipe hides");
        assert_all_warn(
            &["cargo test; cargo clippy", "set +e\ntest -f a\ntest -f b"],
            "a failure before",
        );
    }

    #[test]
    fn the_network_and_other_folders_are_pointed_out() {
        let network = [
            "curl -f https://example.com",
            "curl localhost.example.com",
            "timeout 9 git fetch",
            "python3 -m pip install a",
            "npm ci && npm test",
        ];
        assert_all_warn(&network, "it reaches the network");
        let elsewhere = [
            "cd .. && make",
            "cat ~/.netrc",
            "make > ../log",
            "grep a /etc/passwd",
            "cargo test --manifest-path=../a",
        ];
        assert_all_warn(&elsewhere, "it leaves the project");
    }

    #[test]
    fn sound_commands_get_no_warning() {
        for command in [
            "cargo test install",
            "cargo test 2>&1 | tee log | tail -n 5",
            "./app --help | grep -q usage",
            "set -o pipefail; cargo test | head",
            "set -e; cargo test; echo done",
            "test -f a\ntest -f b\necho done",
            "cargo test || exit 1; echo done",
            "grep -q a b; test $? -eq 1",
            "if grep -q a b; then exit 1; fi",
            "! grep -r TODO src",
            "rm -f out; ./app > /dev/null && test -f out",
            "test \"$(ls src | wc -l)\" -gt 3",
            "curl -fs http://localhost:8000/health",
            "cd web && cat ../README.md",
            "grep -q '../a' src/a.js && ./app /api/users /tmp/out",
            "git diff --exit-code",
        ] {
            assert_eq!(warnings(command), [""; 0], "{command}");
        }
    }

    #[test]
    fn scripts_are_found_wherever_they_are_run() {
        for (command, expected) in [
            ("./check.sh a.sh && ./check.sh", "check.sh"),
            ("bash -euo pipefail ci/a.sh b", "ci/a.sh"),
            ("cd web && node -r x tools/a.js && ../b", "web/tools/a.js b"),
            ("(cd a && ./x); sh y", "a/x y"),
            ("A=1 timeout 5 python3.12 -W error -u 'my check.py'", "my check.py"),
            (". ./env.sh; test \"$(uv run a.py)\" = 1", "env.sh a.py"),
            ("sh -c \"$PWD/a.sh\"; env -C d ./b", "a.sh d/b"),
            ("bash < a.sh", "a.sh"),
            ("python -m pytest a.py; python -c 'a.py'; node --test a.js; bash -n a.sh", ""),
            ("cat a.sh; /bin/ls; ../a.sh; $DIR/a.sh; ~/a.sh", ""),
        ] {
            assert_eq!(scripts(command).join(" "), expected, "{command}");
        }
    }
}
