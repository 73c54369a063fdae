//! Which source wins.

use std::collections::BTreeMap;
use std::time::Duration;

use loopdex_settings::{Choice, Overrides, Regression, RiskMode, load, project_files};

use crate::{load_with, some};

const USER: &str = "home/.config/loopdex/config.yaml";
const BASH: &str = ".loop-agent/config.env";

#[test]
fn each_source_beats_the_weaker_ones() {
    let files =
        [(USER, "agent: codex"), (BASH, "LOOP_CLI=claude"), ("loopdex.yml", "agent: gemini")];
    let agent = |files, env, flags| load_with(files, env, flags).unwrap().settings.agent;
    let (none, flag) =
        (Overrides::default(), Overrides { agent: some("opencode"), ..Overrides::default() });
    assert_eq!(agent(&files[..1], &[], &none), some("codex"));
    assert_eq!(agent(&files[..2], &[], &none), some("claude"));
    assert_eq!(agent(&files, &[("LOOP_CLI", "")], &none), some("gemini"));
    assert_eq!(agent(&files, &[("LOOP_CLI", "lcode")], &none), some("lcode"));
    assert_eq!(agent(&files, &[("LOOP_CLI", "unknown")], &flag), some("opencode"));
}

#[test]
fn maps_merge_and_lists_replace() {
    let user = "agents: {mine: {command: a, model: m}}\nchecks: [a]\nbudget_usd: 5\nregression: all\n\
        roles: {critic: {agent: claude, model: opus}, planner: {agent: claude}}";
    let own = "agent: mine\nagents: {mine: {effort: low}}\nchecks: [b]\nbudget_usd: none\nregression:\n\
        roles: {critic: codex, planner: {model: haiku}}";
    let loaded = load_with(&[(USER, user), ("loopdex.yaml", own)], &[], &Overrides::default());
    let settings = loaded.unwrap().settings;
    let mine = &settings.agents["mine"];
    assert_eq!(
        (&mine.command[0], &mine.model, &mine.effort),
        (&"a".to_owned(), &some("m"), &some("low"))
    );
    assert_eq!(settings.checks, ["b"]);
    assert_eq!((settings.budget_usd, settings.regression), (None, Regression::All));
    assert_eq!(settings.roles["critic"], Choice { agent: some("codex"), ..Choice::default() });
    assert_eq!(
        settings.roles["planner"],
        Choice { agent: some("claude"), model: some("haiku"), effort: None }
    );
}

#[test]
fn an_agent_has_one_program_and_a_later_file_replaces_it() {
    let load = |user, own| {
        let files = [(USER, user), ("loopdex.yaml", own)];
        load_with(&files, &[], &Overrides::default()).map(|loaded| loaded.settings)
    };
    let (command, acp) = ("agents: {mine: {command: a}}", "agents: {mine: {acp: goose acp}}");
    let mine = &load(command, acp).unwrap().agents["mine"];
    assert_eq!((mine.command.len(), mine.acp.join("+")), (0, "goose+acp".into()));
    assert!(load(acp, command).unwrap().agents["mine"].acp.is_empty());
    let both = load(acp, "agents: {mine: {command: a, acp: b}}").unwrap_err();
    assert!(both.to_string().contains("has both `command` and `acp`"), "{both}");
    assert!(load(command, "agents: {mine: {acp: []}}").is_err());
}

#[test]
fn the_bash_variables_work_in_both_places() {
    let file = "\u{feff}# saved\r\nexport CODEX_MODEL=\"a b\" # why\r\nLOOP_RISK_MODE = 'ask'\r\nOTHER=$(x)\r\n\
        LOOP_BACKLOG_SOURCE=user\r\nLOOP_REQUIRE_BRANCH_PREFIX=loop/\r\nLOOP_MAX_ATEMPTS=9";
    let env = [
        ("LOOP_RISK_MODE", "safe"),
        ("LOOP_GEMINI_MODEL", "g"),
        ("COMMIT_ON_PASS", "0"),
        ("LOOP_VERIFY_TIMEOUT", "7"),
        ("LOOP_MAX_ATTEMPTS", "2"),
        ("LOOP_ALLOW_DIRTY", "1"),
        ("LOOP_GEMINI_FLAGS", "--yolo"),
    ];
    let loaded = load_with(&[(BASH, file)], &env, &Overrides::default()).unwrap();
    let s = loaded.settings;
    assert_eq!((&s.agents["codex"].model, &s.agents["gemini"].model), (&some("a b"), &some("g")));
    assert_eq!((s.risk_mode, s.require_branch_prefix), (RiskMode::Safe, some("loop/")));
    assert_eq!((s.commit, s.allow_dirty, s.generate_backlog), (false, true, false));
    assert_eq!((s.verify_timeout.unwrap(), s.max_attempts), (Duration::from_secs(7), 2));
    let hints: Vec<_> = loaded.warnings.iter().map(|warning| &warning.hint).collect();
    assert_eq!(hints, ["did you mean LOOP_MAX_ATTEMPTS?", "remove it; use `agents.gemini.args`"]);
}

#[test]
fn a_named_file_replaces_the_project_file_and_must_exist() {
    let project = tempfile::tempdir().unwrap();
    let named = project.path().join("night.yaml");
    std::fs::write(project.path().join("loopdex.yaml"), "jobs: 2\nweb: off").unwrap();
    let load = || load(project.path(), Some(&named), &BTreeMap::new(), &Overrides::default());
    assert!(load().unwrap_err().to_string().contains("night.yaml"));
    std::fs::write(&named, "jobs: 3").unwrap();
    let loaded = load().unwrap();
    assert_eq!((loaded.settings.jobs, loaded.settings.web), (3, true));
    assert_eq!(loaded.files, project_files(project.path(), Some(&named))[..1]);
}

#[test]
fn a_second_project_file_gets_a_warning() {
    let files = [("loopdex.yaml", "jobs: 2"), ("loopdex.yml", "jobs: 3")];
    let loaded = load_with(&files, &[], &Overrides::default()).unwrap();
    assert_eq!(loaded.settings.jobs, 2);
    assert!(loaded.warnings[0].file.ends_with("loopdex.yml"));
}
