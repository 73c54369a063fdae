//! Real backends, on a made-up machine in a temporary folder.

#[cfg(target_os = "linux")]
mod containers;
mod detection;
#[cfg(target_os = "linux")]
mod native;
mod seatbelt;
#[cfg(target_os = "linux")]
mod toolchains;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use super::host::Host;
use super::{Access, Backend, Sandbox, SandboxConfig, detect};
use crate::testing::sh;
#[cfg(target_os = "linux")]
use crate::testing::skip;
use crate::{Error, Output};

/// A home folder with a project, and a temporary folder beside it.
struct Machine {
    root: PathBuf,
    host: Host,
    config: SandboxConfig,
    access: Access,
    _folder: tempfile::TempDir,
}

impl Machine {
    fn new(backend: Backend) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let workspace = root.join("home/project");
        let machine = Self {
            host: Host {
                variables: [("PATH".into(), std::env::var_os("PATH").unwrap())].into(),
                home: Some(root.join("home")),
                temp: vec![root.join("tmp"), "/dev/shm".into()],
            },
            config: SandboxConfig { backend, ..SandboxConfig::default() },
            access: Access {
                read_only: vec![workspace.join(".git"), workspace.join(".loop-agent")],
                home: Some(root.join("own")),
                write_workspace: true,
                workspace,
                ..Access::default()
            },
            root,
            _folder: folder,
        };
        machine.add(&[
            "tmp/file",
            "home/project/file",
            "home/project/.git/config",
            "home/project/.loop-agent/log",
        ]);
        machine
    }

    fn put(&self, path: &str, text: &str) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    fn add(&self, paths: &[&str]) {
        for path in paths {
            self.put(path, "old\n");
        }
    }

    /// Makes a script, in a folder that becomes the sandbox's whole `PATH`.
    fn install(&mut self, name: &str, script: &str) -> PathBuf {
        let path = self.root.join("bin").join(name);
        // Written by a child, or a fork in another test could hold it open and make it unrunnable.
        let write = sh("mkdir -p bin && cat > \"$0\"").arg(&path).cwd(&self.root);
        assert!(write.stdin(format!("#!/bin/sh\n{script}\n").into()).run().unwrap().success());
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        self.set("PATH", "bin");
        path
    }

    fn set(&mut self, variable: &str, path: &str) {
        self.host.variables.insert(variable.into(), self.root.join(path).into());
    }

    fn detect(&self) -> Result<Sandbox, Error> {
        detect::on(self.host.clone(), &self.config)
    }

    fn run(&self, sandbox: &Sandbox, script: &str) -> Output {
        let command = sh(script).cwd(&self.access.workspace).merge_stderr();
        command
            .env("TMPDIR", self.root.join("tmp"))
            .env("ROOT", &self.root)
            .env("LC_ALL", "C")
            .confine(sandbox, &self.access)
            .run()
            .unwrap()
    }

    #[track_caller]
    fn succeeds(&self, sandbox: &Sandbox, script: &str) -> String {
        let output = self.run(sandbox, script);
        let text = output.stdout.text();
        assert!(output.success(), "{}: {script}: {text}", sandbox.describe());
        text.into()
    }

    /// Tries to append to each path, and checks on the outside which of them changed.
    #[track_caller]
    fn check_writes(&self, sandbox: &Sandbox, allowed: &[&str], refused: &[&str]) {
        for path in allowed.iter().chain(refused) {
            let before = fs::read(self.root.join(path)).ok();
            self.run(sandbox, &format!("echo new >> \"$ROOT/{path}\""));
            let changed = fs::read(self.root.join(path)).ok() != before;
            assert_eq!(changed, allowed.contains(path), "{}: {path}", sandbox.describe());
        }
    }
}

/// Runs a test on a new machine for each of the backends that works here.
#[cfg(target_os = "linux")]
fn with(backends: &[Backend], test: impl Fn(Machine)) {
    for &backend in backends {
        let machine = Machine::new(backend);
        match machine.detect() {
            Ok(_) => test(machine),
            Err(error) => skip(error),
        }
    }
}

#[cfg(target_os = "linux")]
const NATIVE: &[Backend] = &[Backend::Bwrap, Backend::Landlock];

/// Whether all the programs are installed. If not, the test has been skipped.
#[cfg(target_os = "linux")]
fn have(programs: &[&str]) -> bool {
    let missing = programs.iter().find(|program| crate::find_program(program).is_none());
    missing.map(|program| skip(format!("`{program}` is not installed"))).is_none()
}
