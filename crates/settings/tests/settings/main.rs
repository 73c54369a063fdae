//! The settings, through the crate's public functions.

#![allow(clippy::unwrap_used, reason = "the helpers are test code too")]

mod layers;
mod mistakes;
mod spellings;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use loopdex_backlog::Planning;
use loopdex_backlog::Problems;
use loopdex_process::{Backend, SandboxConfig};
use loopdex_settings::*;

const EVERYTHING: &str = include_str!("everything.yaml");

/// Loads a project that has these files. Its `home` folder is the user's.
fn load_with(
    files: &[(&str, &str)],
    env: &[(&str, &str)],
    flags: &Overrides,
) -> Result<Loaded, Problems> {
    let project = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = project.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let mut env: BTreeMap<_, _> =
        env.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    env.insert("HOME".to_owned(), project.path().join("home").display().to_string());
    load(project.path(), None, &env, flags)
}

fn load_yaml(yaml: &str) -> Result<Settings, Problems> {
    load_with(&[("loopdex.yaml", yaml)], &[], &Overrides::default()).map(|loaded| loaded.settings)
}

fn list(items: &[&str]) -> Vec<String> {
    items.iter().map(|&item| item.to_owned()).collect()
}

fn some(text: &str) -> Option<String> {
    Some(text.to_owned())
}

#[test]
fn no_file_is_needed() {
    assert_eq!(load_with(&[], &[], &Overrides::default()), Ok(Loaded::default()));
    assert_eq!(load_yaml("# nothing yet\n"), Ok(Settings::default()));
}

#[test]
fn every_key_reaches_its_field() {
    let mine = AgentSettings {
        command: list(&["python3", "tools/agent.py"]),
        max_jobs: Some(2),
        ..AgentSettings::default()
    };
    let quick = AgentSettings {
        kind: some("claude"),
        model: some("haiku"),
        effort: some("low"),
        args: list(&["--verbose"]),
        ..AgentSettings::default()
    };
    let prices = Some(Prices { input: 1.25, cached_input: Some(0.125), output: 10.0 });
    let codex = AgentSettings { prices, ..AgentSettings::default() };
    let critic = Choice { agent: some("claude"), model: some("opus"), effort: some("high") };
    let expected = Settings {
        agent: some("mine"),
        model: some("m1"),
        agents: [("mine".into(), mine), ("quick".into(), quick), ("codex".into(), codex)].into(),
        roles: [("plan-critic".into(), critic)].into(),
        fallback: list(&["quick", "gemini"]),
        escalate: vec![Escalation {
            after: 2,
            choice: Choice { effort: some("high"), ..Choice::default() },
        }],
        on_limit: OnLimit::Exit,
        max_wait: Duration::from_hours(2),
        allow_overage: true,
        limit_patterns: list(&[r"quota \d+"]),
        risk_mode: RiskMode::Safe,
        sandbox: SandboxConfig {
            backend: Backend::Podman,
            network: Some(true),
            image: some("rust"),
            writable: vec!["~/cache".into()],
            readable: vec!["~/.aws".into()],
        },
        web: false,
        require_branch_prefix: some("loop/"),
        commit: false,
        commit_message: "feat: {title} ({id})".into(),
        checkpoint_days: 3,
        max_attempts: 4,
        plan: Planning::Auto,
        repair_rounds: 0,
        agent_timeout: Duration::from_mins(10),
        idle_timeout: Duration::from_mins(2),
        verify_timeout: Some(Duration::from_secs(90)),
        setup_timeout: Duration::from_hours(1),
        verify_policy: VerifyPolicy::Allowlist,
        allowed_commands: list(&["make all"]),
        verify_env: list(&["OPENAI_API_KEY"]),
        setup: list(&["npm ci"]),
        infers_setup: false,
        infers_checks: false,
        polish_rounds: 5,
        env: [("PORT".into(), "80{slot}".into())].into(),
        checks: list(&["npm test", "npm run lint"]),
        regression: Regression::All,
        require_proof: true,
        probes: 2,
        probe_time: Some(Duration::from_mins(1)),
        tests_first: true,
        auto_approve: vec![loopdex_settings::AutoApprove::Fix],
        acceptance_rounds: 1,
        protect: list(&[".github/**"]),
        allow_secret_paths: list(&["tests/cert.pem"]),
        test_files: list(&["checks/**"]),
        max_file_size: 2 << 30,
        workspace_dir: Some("~/work".into()),
        worktree_copy: list(&[".env"]),
        notify_command: some("./notify.sh"),
        notify_webhook: some("https://example.invalid/hook"),
        prompts: Some("prompts".into()),
        prompt_budget: 50_000,
        iterations: Some(7),
        until: "7am".parse().ok(),
        budget_usd: Some(12.5),
        budget_tokens: Some(2_000_000),
        jobs: 8,
        verify_jobs: Some(6),
        allow_dirty: true,
        generate_backlog: true,
        origins: Origins::default(),
    };
    assert_eq!(load_yaml(EVERYTHING).unwrap(), expected);
    assert_eq!(expected.agent_names()[4..], ["opencode", "copilot", "qwen", "mine", "quick"]);
}

#[test]
fn the_starter_reads_back_also_with_its_comments_switched_on() {
    let checks = list(&["cargo test", "echo 'a: b' # \"c\"", "true"]);
    let text = starter(Some("claude"), &checks, &[], &list(&["make\nlint"]));
    let bare = Settings { plan: Planning::Auto, ..Settings::default() };
    let expected = Settings { agent: some("claude"), checks, infers_checks: false, ..bare.clone() };
    assert_eq!(load_yaml(&text), Ok(expected));
    let (head, examples) = text.split_at(text.find("# roles").unwrap());
    let all = load_yaml(&format!(
        "{}{}",
        head.replace("# - ", "- "),
        format!("\n{examples}").replace("\n# ", "\n")
    ))
    .unwrap();
    assert_eq!((&*all.checks[3], all.budget_usd), ("make\nlint", Some(20.0)));
    assert_eq!(load_yaml(&starter(None, &[], &[], &[])), Ok(bare));
}

#[test]
fn the_published_schema_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../schemas/settings.schema.json");
    let current = format!("{:#}\n", schema());
    if std::env::var_os("UPDATE_SCHEMAS").is_some() {
        fs::write(&path, &current).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == current, "run this test with UPDATE_SCHEMAS=1");
}
