//! A real server on a free port, and a client that sends exactly the bytes that it is given.

mod guards;
mod routes;

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use loopdex_engine::{Location, Project};
use loopdex_process::Cancel;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Dashboard, Options};

const BACKLOG: &str = "\
version: 1
tasks:
  - id: a # kept
    title: A private title
    status: draft
    verify: test -f a.txt
";

struct Served {
    folder: TempDir,
    port: u16,
    token: String,
    one_time_path: String,
    cancel: Cancel,
    thread: Option<JoinHandle<()>>,
}

struct Answer {
    status: u16,
    head: String,
    body: String,
}

impl Answer {
    fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {}", self.body))
    }
}

fn bind(folder: &TempDir, port: u16) -> Result<Dashboard, crate::Error> {
    let location = Location { project: folder.path().into(), ..Location::default() };
    let project = Project::open(&location, &Default::default()).unwrap();
    // In place of loopdex: it prints its arguments, and records no run.
    Dashboard::bind(project, Options { port, program: "echo".into() })
}

impl Served {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("backlog.yaml"), BACKLOG).unwrap();
        let dashboard = bind(&folder, 0).unwrap();
        let (address, one_time) = (dashboard.address(), dashboard.one_time_address());
        let rest = address.strip_prefix("http://127.0.0.1:").unwrap();
        let (port, token) = rest.split_once("/?token=").unwrap();
        let cancel = Cancel::new();
        let flag = cancel.clone();
        Self {
            folder,
            port: port.parse().unwrap(),
            token: token.into(),
            one_time_path: one_time[one_time.find("/?").unwrap()..].into(),
            cancel,
            thread: Some(thread::spawn(move || dashboard.serve(&flag).unwrap())),
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn backlog(&self) -> String {
        fs::read_to_string(self.path("backlog.yaml")).unwrap()
    }

    fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream
    }

    /// `line` is the method and the target; each of `headers` ends in a line break.
    fn raw(&self, line: &str, headers: &str, body: &str) -> Answer {
        let mut stream = self.connect();
        let request = format!("{line} HTTP/1.1\r\nConnection: close\r\n{headers}\r\n{body}");
        // A refusal may close the socket before all is written, and reset it after the answer.
        let _ = stream.write_all(request.as_bytes());
        let mut bytes = Vec::new();
        let _ = stream.read_to_end(&mut bytes);
        let text = String::from_utf8(bytes).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Answer { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    fn host(&self) -> String {
        format!("Host: 127.0.0.1:{}\r\n", self.port)
    }

    fn credentials(&self) -> String {
        format!("{}Authorization: Bearer {}\r\n", self.host(), self.token)
    }

    fn get(&self, path: &str) -> Answer {
        self.raw(&format!("GET {path}"), &self.credentials(), "")
    }

    fn send(&self, line: &str, headers: &str, body: &Value) -> Answer {
        let body = body.to_string();
        let length = body.len();
        let headers =
            format!("{headers}Content-Type: application/json\r\nContent-Length: {length}\r\n");
        self.raw(line, &headers, &body)
    }

    fn post(&self, path: &str, body: &Value) -> Answer {
        self.send(&format!("POST {path}"), &self.credentials(), body)
    }

    /// A request about task `a` as it stands now.
    fn decision(&self, action: &str, text: &str) -> Value {
        let seen = self.get("/api/task?id=a").json()["card"]["seen"].take();
        json!({ "action": action, "id": "a", "seen": seen, "text": text })
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.cancel.cancel();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
