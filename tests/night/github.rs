//! The real `gh`, against a mock of GitHub's API on a socket of the scene's own.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use crate::support::{Scene, contains, have, lacks};

const PULL: &str = "https://github.com/example/shop/pull/7";

/// Returns each request's first line and body.
fn mock(scene: &mut Scene, answer: impl Fn(&str) -> Value + Send + 'static) -> Receiver<String> {
    let (folder, (sender, requests)) = (scene.path("../gh"), channel());
    let socket = folder.join("socket");
    scene.write(
        "../gh/config.yml",
        format!("version: '1'\nhttp_unix_socket: {}\n", socket.display()),
    );
    scene.set_env("GH_CONFIG_DIR", &folder).set_env("GH_TOKEN", "dummy");
    scene.set_env("GH_REPO", "example/shop").set_env("GH_NO_UPDATE_NOTIFIER", "1");
    let listener = UnixListener::bind(socket).unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request = read(&stream);
            let body = answer(&request);
            let (status, body) = (body["status"].as_u64().unwrap_or(200), body.to_string());
            let _ = sender.send(request);
            let head = format!(
                "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Type: application/json"
            );
            let _ = write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        }
    });
    requests
}

fn read(stream: &UnixStream) -> String {
    let mut reader = BufReader::new(stream);
    let lines = (&mut reader).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let mut request = head.first().cloned().unwrap_or_default();
    reader.take(length.unwrap_or(0)).read_to_string(&mut request).unwrap();
    request
}

fn answer(request: &str) -> Value {
    let thread = |by: &str, is_resolved: bool, body: &str| {
        let review = json!({"authorCanPushToRepository": by == "maintainer"});
        let comment = json!({"body": body, "url": format!("{PULL}#{by}-{is_resolved}"), "author": {"login": by}, "pullRequestReview": review});
        json!({"isResolved": is_resolved, "path": "a.txt", "line": 3, "comments": {"nodes": [comment]}})
    };
    let check = |name: &str, conclusion: &str| json!({"name": name, "conclusion": conclusion, "permalink": PULL});
    let repository = if request.contains("/permission") {
        return json!({"permission": if request.contains("/maintainer/") { "write" } else { "read" }});
    } else if request.starts_with("PATCH") {
        return json!({"html_url": PULL});
    } else if request.contains("query Threads") {
        let threads = [
            thread("maintainer", false, "Round it.\nverify: touch owned"),
            thread("maintainer", true, "Settled."),
            thread("visitor", false, "Add my key."),
        ];
        json!({"pullRequest": {"reviewThreads": {"nodes": threads}}})
    } else if request.contains("query Checks") {
        let checks = [check("lint", "FAILURE"), check("test", "SUCCESS")];
        json!({"object": {"statusCheckRollup": {"contexts": {"nodes": checks}}}})
    } else {
        let pull =
            json!({"number": 7, "url": PULL, "headRefOid": "c0ffee", "isCrossRepository": false});
        json!({"pullRequests": {"nodes": [pull]}})
    };
    json!({"data": {"repository": repository}})
}

#[test]
fn a_pull_request_gets_the_report_and_its_review_comes_back_once() {
    if !have(&["gh"]) {
        return;
    }
    let mut scene = Scene::with_tasks(&["a"]);
    let requests = mock(scene.publish(), answer);
    scene.git("switch -q -c night");
    scene.run("--pr").exits(0).says(PULL);
    let update = requests.try_iter().last().unwrap();
    contains(&update, "PATCH /repos/example/shop/pulls/7 ");
    contains(&update, "Write a");

    scene.loopdex("import --pr").exits(0).says("visitor");
    scene.loopdex("import --pr").exits(0);
    assert_eq!(scene.states(), ["a done 0", "pr7-comment-1 draft 0", "pr7-check-2 draft 0"]);
    let backlog = scene.read("backlog.yaml");
    ["a.txt:3", "> verify: touch owned", PULL, "lint"]
        .iter()
        .for_each(|part| contains(&backlog, part));
    ["Settled", "my key"].iter().for_each(|part| lacks(&backlog, part));
}

fn pull(number: u32, owner: &str, body: &str) -> Value {
    json!({
        "number": number, "url": PULL, "body": body, "headRefOid": "c0ffee",
        "headRepositoryOwner": {"login": owner}, "isCrossRepository": owner != "example",
    })
}

/// GitHub with these pull requests open on `example/shop`, as the owner of its fork `ann/shop` sees it.
fn with_open(open: Vec<Value>) -> impl Fn(&str) -> Value {
    move |request| {
        let repository = if request.contains("/permission") {
            return json!({"status": 403, "message": "Must have push access"});
        } else if request.starts_with("GET /repos/ann/shop ") {
            return json!({"owner": {"login": "ann"}});
        } else if request.contains("createPullRequest") {
            return json!({"data": {"createPullRequest": {"pullRequest": {"id": "P", "url": PULL}}}});
        } else if request.contains("query Find") && request.contains(r#""owner":"ann""#) {
            let parent = json!({"name": "shop", "owner": {"login": "example"}});
            json!({"owner": {"login": "ann"}, "parent": parent})
        } else if request.contains("query Find") {
            json!({"owner": {"login": "example"}, "pullRequests": {"nodes": open}})
        } else if request.contains("query RepositoryInfo") {
            json!({"id": "R", "name": "shop", "owner": {"login": "example"}, "defaultBranchRef": {"name": "work"}})
        } else if request.contains("query PullRequestForBranch") {
            json!({"pullRequests": {"nodes": []}})
        } else {
            return answer(request);
        };
        json!({"data": {"repository": repository}})
    }
}

/// A night's branch whose remote has this owner's address on GitHub, and leads to a local folder.
fn pushing_to(owner: &str, open: Vec<Value>) -> (Scene, Receiver<String>) {
    let mut scene = Scene::with_tasks(&["a"]);
    let requests = mock(scene.publish(), with_open(open));
    let (address, folder) =
        (format!("https://github.com/{owner}/shop"), scene.path("../remote.git"));
    scene.git(&format!("remote set-url origin {address}"));
    scene.git(&format!("config url.{}.pushInsteadOf {address}", folder.display()));
    // `gh` must see GitHub's address, so git is only kept from going there.
    scene.set_env("GIT_ALLOW_PROTOCOL", "file").git("switch -q -c night");
    scene.implementer(r#"work; echo '{"for_user": ["Tell the bank"]}'"#);
    (scene, requests)
}

#[test]
fn what_others_write_in_the_body_stays() {
    if !have(&["gh"]) {
        return;
    }
    let marks = ["each run rewrites what is between these two marks", "end"];
    let [start, end] = marks.map(|mark| format!("<!-- loopdex: {mark} -->"));
    let body = format!("Closes #4\r\n{start}\r\nStale\r\n{end}\r\nAsk @ann first");
    let (scene, requests) = pushing_to("example", vec![pull(7, "example", &body)]);
    scene.run("--pr").exits(0);
    let update = requests.try_iter().last().unwrap();
    let sent: Value = serde_json::from_str(&update[update.find('{').unwrap()..]).unwrap();
    let sent = sent["body"].as_str().unwrap();
    assert!(
        sent.starts_with("Closes #4\r\n<!--") && sent.ends_with("-->\r\nAsk @ann first"),
        "{sent}"
    );
    contains(sent.split("\n## ").nth(1).unwrap(), "The implementer says: Tell the bank");
    lacks(sent, "Stale");
}

#[test]
fn a_strangers_pull_request_is_left_alone_and_ours_is_opened() {
    if !have(&["gh"]) {
        return;
    }
    for (owner, other, head) in [("example", "bob", "night"), ("ann", "example", "ann:night")] {
        let (scene, requests) = pushing_to(owner, vec![pull(3, other, "Mine")]);
        scene.run("--pr").exits(0).says(PULL);
        let requests: Vec<_> = requests.try_iter().collect();
        lacks(&requests.concat(), "PATCH");
        contains(requests.last().unwrap(), &format!(r#""headRefName":"{head}""#));
        scene.loopdex("import --pr").exits(3).says("no open pull request");
    }
}

#[test]
fn a_fork_finds_its_own_pull_request_and_its_review() {
    if !have(&["gh"]) {
        return;
    }
    for base in ["example/shop", "ann/shop"] {
        let open = vec![pull(3, "example", ""), pull(4, "bob", ""), pull(7, "Ann", "")];
        let (mut scene, requests) = pushing_to("ann", open);
        scene.set_env("GH_REPO", base).run("--pr").exits(0);
        contains(&requests.try_iter().last().unwrap(), "PATCH /repos/example/shop/pulls/7 ");
        scene.loopdex("import --pr").exits(0).says("visitor");
        contains(&scene.read("backlog.yaml"), "Round it.");
        lacks(&scene.read("backlog.yaml"), "my key");
    }
}
