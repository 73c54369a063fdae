//! What a project has around it: programs on the path, a remote, a terminal and a webhook.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use super::{Ran, Scene, backlog_of, have, skip};

impl Scene {
    /// Puts a shell script on the path, ahead of any real program of that name.
    pub(crate) fn install(&mut self, name: &str, body: &str) -> &mut Self {
        let folder = self.root.join("bin");
        self.script(folder.join(name), body);
        let path = format!("{}:{}", folder.display(), self.env("PATH").display());
        self.set_env("PATH", path)
    }

    /// Like [`Scene::with_tasks`], with stand-ins for `claude` and `codex`. See `cli.sh`.
    pub(crate) fn with_clis(tasks: &[&str]) -> Self {
        let mut scene = Self::with_backlog(&backlog_of(tasks));
        scene.install("claude", include_str!("cli.sh")).install("codex", include_str!("cli.sh"));
        scene
    }

    /// The lines of a file that scripts append to as `$STAGE/NAME`.
    pub(crate) fn log(&self, name: &str) -> Vec<String> {
        let text = std::fs::read_to_string(self.stage.join(name)).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }

    /// Makes a bare copy of the repository, and works from now on in a clone of it.
    pub(crate) fn publish(&mut self) -> &mut Self {
        self.git("clone -q --bare . ../remote.git");
        self.git("config --global user.name Tester");
        self.git("config --global user.email tester@example.com");
        self.clone_afresh("first", "")
    }

    /// Works from now on in a new shallow clone of the remote.
    pub(crate) fn clone_afresh(&mut self, name: &str, options: &str) -> &mut Self {
        let remote = self.root.join("remote.git");
        self.git(&format!("clone -q --depth 1 {options} 'file://{}' ../{name}", remote.display()));
        self.project = self.root.join(name);
        self
    }

    /// `git ARGS` in the remote.
    pub(crate) fn remote(&self, args: &str) -> String {
        self.git(&format!("-C ../remote.git {args}"))
    }

    /// Runs `loopdex ARGS` on a terminal, on which `keys` are typed. None if there can be none.
    pub(crate) fn on_terminal(&self, args: &str, keys: &str) -> Option<Ran> {
        self.on_terminal_with(args, &format!("printf '{keys}'"))
    }

    /// The same with a script that types. It can read the terminal in `$STAGE/screen`.
    pub(crate) fn on_terminal_with(&self, args: &str, typist: &str) -> Option<Ran> {
        if !cfg!(target_os = "linux") {
            skip("only util-linux's `script` passes an exit code on");
            return None;
        }
        let line = format!("({typist}) | script -qfec '\"$LOOPDEX\" {args}' $STAGE/screen");
        have(&["script"]).then(|| self.try_sh(&line))
    }

    /// Runs `loopdex ARGS` with these lines on a pipe.
    pub(crate) fn piped(&self, input: &str, args: &str) -> Ran {
        self.write(self.stage.join("input"), input);
        self.try_sh(&format!("cat \"$STAGE/input\" | \"$LOOPDEX\" {args}"))
    }
}

/// A server on loopback that answers every request with one status.
pub(crate) struct Webhook {
    pub(crate) url: String,
    bodies: Receiver<String>,
}

impl Webhook {
    pub(crate) fn answering(status: u16) -> Self {
        Self::with_head(format!("{status} -"))
    }

    pub(crate) fn moved_to(url: &str) -> Self {
        Self::with_head(format!("308 -\r\nlocation: {url}"))
    }

    fn with_head(answer: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/hooks/private-path", listener.local_addr().unwrap());
        let (sender, bodies) = channel();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut request = BufReader::new(&stream);
                let head = request.by_ref().lines().map_while(Result::ok);
                let length = (head.take_while(|line| !line.is_empty()))
                    .filter_map(|line| {
                        line.to_lowercase().strip_prefix("content-length: ")?.parse().ok()
                    })
                    .last();
                let mut body = String::new();
                request.take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
                let _ = sender.send(body);
                let _ = write!(stream, "HTTP/1.1 {answer}\r\ncontent-length: 0\r\n\r\n");
            }
        });
        Self { url, bodies }
    }

    /// The bodies that have come since the last call.
    pub(crate) fn received(&self) -> Vec<String> {
        self.bodies.try_iter().collect()
    }
}
