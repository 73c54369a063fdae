//! The command lines. The contract suite checks what the real CLIs make of them.

use super::*;
use crate::testing::{agent, conditions};
use crate::{Cli, Program};

fn launch(cli: Cli, conditions: &Conditions, role: Role, adjust: fn(&mut Request)) -> Launch {
    let agent = agent(cli);
    let mut request = Request { root: false, ..Request::preview(&agent, conditions, role) };
    adjust(&mut request);
    (cli.adapter().launch)(&request)
}

/// Arguments, variables and files as one text.
fn everything(cli: Cli, conditions: &Conditions, role: Role, adjust: fn(&mut Request)) -> String {
    let Launch { args, env, files, .. } = launch(cli, conditions, role, adjust);
    let env = env.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?)));
    args.into_iter()
        .chain(env)
        .chain(files.into_iter().map(|(_, content)| content))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn only_an_unattended_implementer_bypasses() {
    let table = [
        (Cli::Codex, ["-s read-only", "-s workspace-write", "--dangerously-bypass"]),
        (Cli::Claude, ["dontAsk --tools Read,Grep,Glob", "acceptEdits", "--dangerously-skip"]),
        (Cli::Gemini, ["toolName = \"*\"\ndecision = \"deny\"", "auto_edit", "yolo"]),
        (Cli::Lcode, ["--allowed-tools read_file,grep,glob", "--auto-edit", "--yolo"]),
        (Cli::Opencode, [r#""edit":"deny","bash":"deny""#, r#""edit":"allow""#, "--auto"]),
    ];
    for (cli, marks) in table {
        for (role, bypass) in Role::ALL.into_iter().flat_map(|role| [(role, false), (role, true)]) {
            let text = everything(cli, &Conditions { bypass, ..conditions() }, role, |_| {});
            let writes = role.writes();
            let expected = [!writes, writes && !bypass, writes && bypass];
            assert_eq!(marks.map(|mark| text.contains(mark)), expected, "{role}: {text}");
        }
    }
}

#[test]
fn the_web_and_repository_configuration_are_off_only_when_they_should_be() {
    let table = [
        (Cli::Codex, "web_search=disabled", r#"{"<project>"={trust_level="untrusted"}}"#),
        (Cli::Claude, "--disallowedTools WebFetch", "--setting-sources user --strict-mcp-config"),
        (Cli::Gemini, "web_fetch\"]\ndecision = \"deny\"", "GEMINI_CLI_TRUSTED_FOLDERS_PATH"),
        (Cli::Lcode, "--no-web", "--no-mcp"),
        (Cli::Opencode, r#""webfetch":"deny""#, "OPENCODE_DISABLE_PROJECT_CONFIG=1"),
        (Cli::Qwen, "web_fetch", r#"{"<project>":"DO_NOT_TRUST"}"#),
    ];
    for (cli, no_web, no_config) in table {
        for (role, web) in Role::ALL.into_iter().flat_map(|role| [(role, false), (role, true)]) {
            let conditions = Conditions { web, trusted: !web, ..conditions() };
            let text = everything(cli, &conditions, role, |_| {});
            assert_eq!((text.contains(no_web), text.contains(no_config)), (!web, web), "{text}");
        }
    }
}

#[test]
fn an_acp_command_that_starts_a_built_in_cli_gets_its_safeguards() {
    let line = |program| {
        Agent { program, ..agent(Cli::Copilot) }.command_line(&conditions(), Role::Critic)
    };
    let own = |start: &str| line(Program::Acp(vec![start.into(), "--acp".into()]));
    assert_eq!(own("/opt/bin/copilot")[1..], line(Program::Cli(Cli::Copilot))[1..]);
    assert!(own("copilot").contains(&"--no-auto-login".into()));
    assert_eq!(own("gemini"), ["gemini", "--acp"]);
}

#[test]
fn codex_gives_up_its_own_sandbox_only_where_loopdexs_replaces_it() {
    let critic = |adjust| everything(Cli::Codex, &conditions(), Role::Critic, adjust);
    assert!(
        critic(|request| request.own_sandbox = OwnSandbox::Replaced)
            .contains("--dangerously-bypass")
    );
    assert!(critic(|request| request.native = Native::Bwrap).contains("-s read-only"));
    let alone = everything(Cli::Codex, &conditions(), Role::Implementer, |request| {
        (request.own_sandbox, request.workspace) = (OwnSandbox::OnlyWall, Path::new("/repo"));
    });
    for kept in ["-s workspace-write", "network_access=true", r#"writable_roots=["/repo"]"#] {
        assert!(alone.contains(kept) && !alone.contains("--dangerously"), "{alone}");
    }
}

#[test]
fn the_version_that_is_said_to_work_is_the_one_that_is_tested() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/contract/install.sh");
    let pins = std::fs::read_to_string(path).unwrap();
    for cli in Cli::ALL {
        let is_pin = |line: &str| line.contains(cli.name()) && line.ends_with(cli.adapter().tested);
        assert!(pins.lines().any(is_pin), "{cli}");
    }
}

#[test]
fn claude_as_root_is_told_that_it_is_sandboxed_only_when_it_is() {
    let implementer = |adjust| everything(Cli::Claude, &conditions(), Role::Implementer, adjust);
    let bare = implementer(|request| request.root = true);
    assert!(bare.contains("acceptEdits --allowedTools Bash") && !bare.contains("IS_SANDBOX"));
    let confined = implementer(|request| (request.root, request.native) = (true, Native::Bwrap));
    assert!(confined.contains("--dangerously-skip") && confined.contains("IS_SANDBOX=1"));
}

#[test]
fn codex_distrusts_every_folder_up_to_the_workspace_however_it_is_named() {
    let text = everything(Cli::Codex, &conditions(), Role::Critic, |request| {
        (request.workspace, request.project) = (Path::new("/no/repo"), Path::new("/no/repo/a\"b"));
    });
    let untrusted = r#"={trust_level="untrusted"}"#;
    assert!(text.contains(&format!(r#"{{"/no/repo/a\"b"{untrusted},"/no/repo"{untrusted}}}"#)));
}

#[test]
fn a_prompt_stays_text() {
    let launch = |cli, adjust| launch(cli, &conditions(), Role::Critic, adjust);
    for cli in [Cli::Claude, Cli::Gemini, Cli::Opencode] {
        let stdin = launch(cli, |request| request.prompt = " /init").stdin;
        assert_eq!(stdin.unwrap(), "Instructions:\n\n /init");
    }
    let mention = launch(Cli::Gemini, |request| request.prompt = "see @.env").stdin.unwrap();
    assert!(mention.starts_with("see \\@.env\n") && mention.matches('@').count() == 1);
    assert_eq!(
        launch(Cli::Lcode, |request| request.prompt = "see @.env").args.last(),
        Some(&mention)
    );
    let args = launch(Cli::Lcode, |request| request.prompt = "--yolo\0").args;
    assert_eq!(args[args.len() - 2..], ["-p", " --yolo "]);
}

#[test]
fn the_model_the_effort_and_extra_arguments_are_passed_on() {
    let table = [
        (Cli::Codex, r#"-m big -c model_reasoning_effort="none""#),
        (Cli::Claude, "--model big --effort none"),
        (Cli::Gemini, "-m big"),
        (Cli::Lcode, "-m big --no-think"),
        (Cli::Opencode, "-m big --variant none"),
        (Cli::Copilot, "--model big --reasoning-effort none"),
        (Cli::Qwen, "--model big"),
    ];
    for (cli, expected) in table {
        let (model, effort) = (Some("big".into()), Some("none".into()));
        let agent = Agent { model, effort, args: vec!["--extra".into()], ..agent(cli) };
        let line = agent.command_line(&conditions(), Role::Planner).join(" ");
        assert!(line.starts_with(cli.name()), "{line}");
        assert!(line.contains(expected) && line.contains(" --extra"), "{line}");
    }
}
