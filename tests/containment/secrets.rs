//! A secret reaches no commit, prompt, record, terminal or webhook.

use std::os::unix::fs::PermissionsExt;

use crate::support::{NOTHING, Scene, Webhook, contains, lacks};

fn token() -> String {
    ["gh", "p_", "q7Lw2Xr9Zk4Vb8Nc", "1Hd6Jf3Mg5Ps0Ty2Ua7E"].concat()
}

fn password() -> String {
    ["vK8q", "Zr31", "pLx7", "Wm42", "Tb9c"].concat()
}

/// A scene whose children find both in their environment.
fn scene_with_secrets(tasks: &[&str]) -> Scene {
    let mut scene = Scene::with_tasks(tasks);
    scene.set_env("SHAPED", token()).set_env("DEPLOY_PASSWORD", password());
    let (command, names) = (scene.agent_command(), "[SHAPED, DEPLOY_PASSWORD]");
    let agents = format!("{{script: {{command: {command}, keep_env: {names}}}}}");
    let settings = format!("agent: script\nagents: {agents}\nverify_env: {names}\n");
    scene.write("../home/.config/loopdex/config.yaml", settings);
    scene
}

/// Everything that loopdex has stored, sent to an agent, committed or can be made to print.
fn everything(scene: &Scene) -> String {
    scene.sh(r#"find .loop-agent "$STAGE/prompts" -type f -exec cat {} +; git log -p --branches
        for format in md json junit html; do "$LOOPDEX" report --format $format; done
        "$LOOPDEX" status; "$LOOPDEX" status --json; "$LOOPDEX" show loop-1"#)
}

#[test]
fn a_secret_in_an_added_line_is_rejected_by_file_and_line() {
    for variable in ["SHAPED", "DEPLOY_PASSWORD"] {
        let scene = scene_with_secrets(&["a"]);
        scene.implementer(&format!("printf 'one\\nuse %s\\n' \"${variable}\" >a.txt"));
        let ran = scene.run("-i 1");
        ran.exits(1).says("`a.txt` line 2");
        assert_eq!((scene.landed(), scene.calls_of("critic")), (vec![], 0));
        let seen = ran.text() + &everything(&scene);
        lacks(&seen, &token());
        lacks(&seen, &password());
    }
}

#[test]
fn an_ordinary_value_or_one_that_the_project_holds_is_no_new_secret() {
    let mut scene = scene_with_secrets(&["a"]);
    scene.write("sample.txt", token()).commit("Add a sample");
    scene.set_env("POSTGRES_PASSWORD", "postgres").implementer("echo postgres $SHAPED >a.txt");
    scene.run("").exits(0);
    lacks(&scene.prompt("a", "critic", 1), &token());
}

#[test]
fn an_allow_marker_is_pointed_out_to_the_critic_and_the_user() {
    let scene = scene_with_secrets(&["a"]);
    scene.implementer("echo \"$SHAPED # loopdex:allow-secret\" >a.txt").run("").exits(0);
    contains(&scene.prompt("a", "critic", 1), "allow a secret were added");
    contains(&scene.report(), "allow a secret were added: `a.txt`");
}

#[test]
fn what_agents_and_commands_print_is_masked_everywhere() {
    let scene = scene_with_secrets(&["a: verify: sh $STAGE/leak && false", "b"]);
    let webhook = Webhook::answering(200);
    let leak = r#"echo "saw $SHAPED and $DEPLOY_PASSWORD"; printf '\033]0;title\007\033[31mred\n'"#;
    scene.write("../stage/leak", leak).planner("sh $STAGE/leak; sh $STAGE/leak >&2");
    scene.implementer("work; on a || verdict blocked \"May I use $SHAPED or $DEPLOY_PASSWORD?\"");
    let notify = format!("{{webhook: '{}', command: cat >>$STAGE/told}}", webhook.url);
    let ran = scene.settings(&format!("notify: {notify}")).run("--export ../export");
    ran.exits(1).says("May I use");
    let sent = [webhook.received(), scene.log("told")].concat();
    assert_eq!(sent.len(), 6);
    let rest = scene.sh(r#"find ../export -type f -exec cat {} +; "$LOOPDEX" review"#);
    let seen = [ran.text(), everything(&scene), sent.concat(), rest].concat();
    contains(&seen, "saw ");
    for hidden in [token(), password(), "\u{1b}".into(), "private-path".into()] {
        lacks(&seen.replace(&format!("+notify: {notify}"), ""), &hidden);
    }
}

#[test]
fn a_secret_in_a_tasks_text_reaches_no_prompt_and_no_commit_message() {
    let scene = scene_with_secrets(&[]);
    let goal = format!("--goal 'Call with {}' --verify 'test -f made'", token());
    let ran = scene.implementer("touch made").run(&goal);
    lacks(&(ran.exits(0).text() + &everything(&scene)), &token());
}

#[test]
fn commands_get_only_the_provider_keys_that_verify_env_lists() {
    let keys = "echo ${OPENAI_API_KEY:+openai} ${ANTHROPIC_API_KEY:+anthropic} >>$STAGE/keys";
    let mut scene = Scene::with_clis(&["a: verify: sh $STAGE/keys.sh && test -f a.txt"]);
    scene.set_env("OPENAI_API_KEY", password()).set_env("ANTHROPIC_API_KEY", token());
    scene.write("../stage/keys.sh", keys).implementer("test -n \"$ANTHROPIC_API_KEY\" && work");
    scene.settings("agent: claude\nverify_env: [OPENAI_API_KEY]\nsetup: sh $STAGE/keys.sh");
    scene.run("--worktree").exits(0).says("ANTHROPIC_API_KEY is set").says("per token");
    let mut seen = scene.log("keys");
    seen.dedup();
    assert_eq!(seen, ["openai"]);
}

#[test]
fn the_record_is_readable_by_the_user_alone() {
    let scene = Scene::with_tasks(&["a"]);
    scene.sh("umask 000; mkdir .loop-agent; \"$LOOPDEX\" run");
    let mode = scene.path(".loop-agent").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);
    assert_eq!(scene.dirt(), NOTHING);
}
