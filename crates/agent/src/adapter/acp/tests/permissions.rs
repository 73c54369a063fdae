//! What loopdex answers when an agent asks for permission.

use std::os::unix::fs::symlink;

use super::*;

#[test]
fn each_kind_of_tool_is_allowed_by_role_and_risk_mode() {
    let kinds = ["read", "search", "edit", "delete", "move", "fetch", "execute", "switch_mode"];
    let mut calls = kinds.map(|kind| json!({"toolCallId": kind, "kind": kind})).to_vec();
    calls.push(json!({"toolCallId": "of no kind"}));
    for (role, bypass, allowed) in [
        (Role::Critic, true, 2),
        (Role::Planner, false, 2),
        (Role::Implementer, false, 6),
        (Role::Implementer, true, 9),
    ] {
        let mut stage = Stage::new();
        (stage.role, stage.conditions.bypass) = (role, bypass);
        let mut expected: Vec<_> = (0..calls.len()).map(|at| at < allowed).collect();
        assert_eq!(stage.allows(&[], &calls), expected, "{role} {bypass}");
        (stage.conditions.web, expected[5]) = (false, false);
        assert_eq!(stage.allows(&[], &calls), expected, "{role} {bypass}");
    }
}

#[test]
fn a_safe_edit_stays_in_the_workspace_and_out_of_gits_folder() {
    let (mut stage, elsewhere) = (Stage::new(), tempfile::tempdir().unwrap());
    stage.conditions.bypass = false;
    symlink(elsewhere.path(), stage.folder.path().join("link")).unwrap();
    symlink(elsewhere.path().join("new"), stage.folder.path().join("dangling")).unwrap();
    let inside = stage.folder.path().join("src/new.rs").display().to_string();
    let paths = [&inside, "a", "../a", "new/../../a", "link/a", "dangling", "~/a", ".git/config"];
    let calls = paths
        .map(|path| json!({"toolCallId": path, "kind": "edit", "locations": [{"path": path}]}));
    assert_eq!(stage.allows(&[], &calls), [true, true, false, false, false, false, false, false]);
}

#[test]
fn a_request_that_has_only_an_id_is_judged_by_the_call_that_was_announced() {
    let mut stage = Stage::new();
    stage.role = Role::Critic;
    let announced = [("1", "read", "a"), ("2", "edit", "a"), ("3", "read", "../a")];
    let before = announced.map(|(id, kind, path)| {
        let input = json!({"path": path});
        update(
            json!({"sessionUpdate": "tool_call", "toolCallId": id, "kind": kind, "rawInput": input}),
        )
    });
    let calls = announced.map(|(id, ..)| json!({"toolCallId": id}));
    assert_eq!(stage.allows(&before, &calls), [true, false, false]);
}

#[test]
fn an_option_that_would_be_remembered_is_never_chosen() {
    let (mut stage, mut request) = (Stage::new(), asks(json!({"kind": "edit"})));
    request["params"]["options"] = json!([{"kind": "allow_always", "optionId": "always"}]);
    stage.play(&script(&[request, LISTEN, says("Done"), stops(2, "end_turn")]));
    assert_eq!(stage.heard()[3]["result"], json!({"outcome": {"outcome": "cancelled"}}));
}

#[test]
fn a_turn_that_ends_at_a_refusal_is_asked_to_go_on_but_not_for_ever() {
    let mut stage = Stage::new();
    stage.role = Role::Critic;
    let refused = |id| {
        let request = asks(json!({"kind": "edit"}));
        [says("VERDICT: PASS"), request, LISTEN, stops(id, "end_turn"), LISTEN]
    };
    let turn = [&refused(2)[..], &[says("VERDICT: FAIL"), stops(3, "end_turn")]].concat();
    assert_eq!(stage.play(&script(&turn)).result.unwrap(), "VERDICT: FAIL");
    let stubborn: Vec<_> = (2..13).flat_map(refused).collect();
    assert!(stage.play(&script(&stubborn)).result.unwrap_err().message.contains("kept asking"));
}
