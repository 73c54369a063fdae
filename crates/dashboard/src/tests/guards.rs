//! What the server refuses.

use super::*;
use crate::guard::MAX_BODY_BYTES;
use crate::server::MAX_CONNECTIONS;

const READS: [&str; 8] = [
    "/",
    "/api/state",
    "/api/tasks",
    "/api/task?id=a",
    "/api/runs/1",
    "/api/attempts/1",
    "/api/attempts/1/files/0",
    "/api/agents",
];
const CHANGES: [&str; 5] =
    ["/api/run", "/api/dry-run", "/api/undo", "/api/sign-in", "/api/sign-in/cancel"];

#[test]
fn every_route_needs_the_token() {
    let served = Served::new();
    let approve = served.decision("approve", "");
    let wrong = ["", "0", &served.token[..31], &format!("{}0", served.token), &"0".repeat(32)]
        .map(|token| format!("{}Authorization: Bearer {token}\r\n", served.host()));
    for headers in wrong.iter().chain([&served.host()]) {
        for path in READS.iter().chain(&["/?token=", "/?ticket=", "/no-such-page"]) {
            assert_eq!(served.raw(&format!("GET {path}"), headers, "").status, 401, "{path}");
        }
        for path in CHANGES.iter().chain(&["/api/task"]) {
            assert_eq!(
                served.send(&format!("POST {path}"), headers, &approve).status,
                401,
                "{path}"
            );
        }
    }
    assert_eq!(served.backlog(), BACKLOG);
}

#[test]
fn the_printed_address_works_as_it_is_and_is_new_each_time() {
    let served = Served::new();
    let get =
        |path: &str| served.raw(&format!("GET {path}?token={}", served.token), &served.host(), "");
    assert!(get("/").body.starts_with("<!doctype html>"));
    assert_eq!(get("/api/tasks").json()[0]["title"], "A private title");
    assert_ne!(Served::new().token, served.token);
}

#[test]
fn the_address_for_the_browser_works_once() {
    let served = Served::new();
    assert!(!served.one_time_path.contains(&served.token));
    let visit = || served.raw(&format!("GET {}", served.one_time_path), &served.host(), "");
    assert!(visit().head.contains(&format!("location: /?token={}", served.token)));
    assert_eq!(visit().status, 401);
}

#[test]
fn only_its_own_host_is_answered() {
    let served = Served::new();
    let (port, line) = (served.port, format!("GET /api/tasks?token={}", served.token));
    let status = |host: &str| served.raw(&line, &format!("Host: {host}\r\n"), "").status;
    assert_eq!(status(&format!("localhost:{port}")), 200);
    for host in ["other.test", "localhost.other.test", "127.0.0.1.other.test", "x@localhost"] {
        assert_eq!(status(&format!("{host}:{port}")), 403, "{host}");
    }
    assert_eq!((status("localhost"), status("localhost:1")), (403, 403));
    assert_eq!(served.raw(&line, "", "").status, 403);
    assert_eq!(served.raw(&line, &(served.host() + "Host: other.test\r\n"), "").status, 403);
}

#[test]
fn another_origin_is_refused_even_with_the_token() {
    let served = Served::new();
    let approve = served.decision("approve", "");
    let from = |origin: &str| {
        let headers = format!("{}Origin: {origin}\r\n", served.credentials());
        served.send("POST /api/task", &headers, &approve)
    };
    let port = served.port;
    for origin in
        ["null", "http://other.test", "http://127.0.0.1:1", &format!("https://127.0.0.1:{port}")]
    {
        let answer = from(origin);
        assert_eq!(
            (answer.status, answer.head.contains("access-control")),
            (403, false),
            "{origin}"
        );
    }
    assert_eq!(served.backlog(), BACKLOG);
    assert_eq!(from(&format!("http://127.0.0.1:{port}")).status, 200);
}

#[test]
fn neither_a_get_nor_a_form_changes_anything() {
    let served = Served::new();
    let approve = served.decision("approve", "");
    for path in CHANGES {
        assert_eq!(served.get(&format!("{path}?action=start")).status, 405, "{path}");
    }
    let with_body =
        served.send("GET /api/task?id=a&action=approve", &served.credentials(), &approve);
    assert_eq!(with_body.status, 200);
    let body = approve.to_string();
    let form = format!(
        "{}Content-Type: text/plain\r\nContent-Length: {}\r\n",
        served.credentials(),
        body.len()
    );
    assert_eq!(served.raw("POST /api/task", &form, &body).status, 415);
    assert_eq!(served.backlog(), BACKLOG);
    assert_eq!(fs::read_dir(served.folder.path()).unwrap().count(), 1);
}

#[test]
fn every_answer_carries_the_policy() {
    let served = Served::new();
    let refused = served.raw("GET /", &served.host(), "");
    for answer in ["/", "/app.js", "/api/state", "/none"]
        .map(|path| served.get(path))
        .iter()
        .chain([&refused])
    {
        for header in [
            "content-security-policy: default-src 'none'; script-src 'self';",
            "frame-ancestors 'none'",
            "referrer-policy: no-referrer",
            "x-content-type-options: nosniff",
            "cache-control: no-store",
        ] {
            assert!(answer.head.contains(header), "{header} is not in {}", answer.head);
        }
        assert!(!answer.head.contains("unsafe-"));
    }
}

#[test]
fn a_large_body_is_refused_whether_or_not_it_says_its_length() {
    let served = Served::new();
    let headers = served.credentials() + "Content-Type: application/json\r\n";
    let announced = format!("{headers}Content-Length: 9000000000\r\n");
    assert_eq!(served.raw("POST /api/task", &announced, "").status, 413);
    let size = MAX_BODY_BYTES + 1;
    let chunk = format!("{size:x}\r\n{}\r\n0\r\n\r\n", " ".repeat(size));
    let chunked = format!("{headers}Transfer-Encoding: chunked\r\n");
    assert_eq!(served.raw("POST /api/task", &chunked, &chunk).status, 413);
    let padded = format!("{}Padding: {}\r\n", served.credentials(), "x".repeat(100_000));
    assert_eq!(served.raw("GET /", &padded, "").status, 431);
}

#[test]
fn idle_connections_are_bounded_and_lock_nobody_out() {
    let served = Served::new();
    let mut idle: Vec<_> = (0..MAX_CONNECTIONS).map(|_| served.connect()).collect();
    assert_eq!(served.get("/api/state").status, 200);
    let mut is_served = |index: usize| {
        let _ = write!(idle[index], "GET / HTTP/1.1\r\n{}\r\n", served.credentials());
        idle[index].read(&mut [0]).is_ok_and(|bytes| bytes > 0)
    };
    assert_eq!((is_served(0), is_served(1)), (false, true));
}

#[test]
fn a_busy_port_names_the_remedy() {
    let served = Served::new();
    let message = bind(&served.folder, served.port).err().unwrap().to_string();
    assert!(message.starts_with(&format!("port {} is already in use", served.port)), "{message}");
    assert!(message.contains("--port 0"));
}

#[test]
fn a_request_cannot_name_a_program_or_an_argument() {
    let served = Served::new();
    for (path, body) in [
        ("/api/sign-in", json!({ "cli": "gemini" })),
        ("/api/sign-in", json!({ "cli": "true" })),
        ("/api/run", json!({ "action": "start", "args": ["--push"] })),
    ] {
        assert_eq!(served.post(path, &body).status, 422, "{body}");
    }
}
