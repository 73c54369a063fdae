//! Files as people write them.

use loopdex_settings::Settings;

use crate::{EVERYTHING, load_yaml};

#[test]
fn a_loose_spelling_means_the_same_as_the_clean_one() {
    for (loose, clean) in [
        ("Max-Attempts: '3'", "max_attempts: 3"),
        ("Agent: Claude", "agent: claude"),
        ("sandbox: false", "sandbox: {backend: 'off'}"),
        ("sandbox: Bubblewrap", "sandbox: bwrap"),
        ("regression: no", "regression: 'off'"),
        ("web: OFF", "web: false"),
        ("verify_policy: allow-list", "verify_policy: allowlist"),
        ("checks: a, b", "checks: ['a, b']"),
        ("checks: true", "checks: ['true']"),
        ("fallback: claude, gemini", "fallback: [claude, gemini]"),
        (r"protect: ./src\a/, b", "protect: [src/a, b]"),
        ("protect: 'a/{b,c}'", "protect: ['a/{b,c}']"),
        ("roles: {Plan_Critic: claude}", "roles: {plan-critic: {agent: claude}}"),
        ("agents: {a: {command: sh 'my file' ''}}", "agents: {a: {command: [sh, my file, '']}}"),
        ("agents: {a: {command: [x, null]}}", "agents: {a: {command: x null}}"),
        (
            "escalate: [{model: a}, {model: b}]",
            "escalate: [{after: 2, model: b}, {after: 1, model: a}]",
        ),
        ("notify: {command: [say, a b]}", "notify: {command: say 'a b'}"),
        ("budget_usd: $1,200.50", "budget_usd: 1200.5"),
        ("budget_tokens: 1.5M", "budget_tokens: 1,500,000"),
        ("prompt_budget: 50 KB", "prompt_budget: 50_000"),
        ("---\nx-fast: &fast 90s\nidle_timeout: *fast\n...\n", "idle_timeout: 90"),
    ] {
        let expected = load_yaml(clean).unwrap();
        assert_ne!(expected, Settings::default(), "{clean}");
        assert_eq!(load_yaml(loose), Ok(expected), "{loose}");
    }
}

#[test]
fn a_file_from_windows_reads_the_same() {
    let saved = format!("\u{feff}{}", EVERYTHING.replace('\n', " \r\n"));
    assert_eq!(load_yaml(&saved).unwrap(), load_yaml(EVERYTHING).unwrap());
}
