//! The sealed environment: a temporary home, a project, and commands that see nothing else.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::{Background, Ran, skip};

/// One test's world. Relative paths are relative to the project.
pub(crate) struct Scene {
    temporary: TempDir,
    /// Holds the home and the project instead, if they are [outside](Self::outside_temp) that.
    elsewhere: Option<TempDir>,
    /// Holds `home`, `tmp`, `stage` and `project`.
    pub(crate) root: PathBuf,
    /// Where commands start.
    pub(crate) project: PathBuf,
    /// The agent's scripts and logs, outside the project. Scripts know it as `$STAGE`.
    pub(crate) stage: PathBuf,
    env: BTreeMap<String, OsString>,
}

impl Scene {
    /// An empty folder that is no repository. The user's settings choose the scripted agent, so
    /// the project's own settings are left to the test.
    pub(crate) fn empty() -> Self {
        let temporary = tempfile::Builder::new().prefix("loopdex-test-").tempdir().unwrap();
        let root = temporary.path().canonicalize().unwrap();
        let [home, tmp, stage, project] = ["home", "tmp", "stage", "project"].map(|name| {
            fs::create_dir(root.join(name)).unwrap();
            root.join(name)
        });
        let mut scene =
            Self { temporary, elsewhere: None, root, project, stage, env: BTreeMap::new() };
        scene.set_env("PATH", std::env::var_os("PATH").unwrap());
        scene.set_env("HOME", home).set_env("TMPDIR", tmp).set_env("TZ", "UTC");
        scene.set_env("GIT_CONFIG_NOSYSTEM", "1");
        let (root, stage) = (scene.root.clone(), scene.stage.clone());
        scene.set_env("GIT_CEILING_DIRECTORIES", root).set_env("STAGE", stage);
        scene.install_agent();
        scene
    }

    /// A repository on the branch `work`, with an identity and a committed `README.md`.
    pub(crate) fn new() -> Self {
        let scene = Self::empty();
        scene.init_repository("").write("README.md", "A project.\n").commit("Start");
        scene
    }

    /// Like [`Scene::new`], with a backlog made by [`backlog_of`] in the first commit.
    pub(crate) fn with_tasks(tasks: &[&str]) -> Self {
        Self::with_backlog(&backlog_of(tasks))
    }

    /// Like [`Scene::new`], with this `backlog.yaml` in the first commit.
    pub(crate) fn with_backlog(yaml: &str) -> Self {
        let scene = Self::empty();
        scene.init_repository("").write("README.md", "A project.\n");
        scene.write("backlog.yaml", yaml).commit("Start");
        scene
    }

    /// Like [`Scene::with_tasks`], if the backend works here. Temporary folders are open in a sandbox,
    /// so the home and the project lie elsewhere, in the folder that `$STAGE/root` names.
    pub(crate) fn outside_temp(backend: &str, tasks: &[&str]) -> Option<Self> {
        let folder = TempDir::with_prefix_in("sandbox-", env!("CARGO_TARGET_TMPDIR")).unwrap();
        let root = folder.path().canonicalize().unwrap();
        if ["/tmp", "/var/tmp", "/dev/shm"].iter().any(|temp| root.starts_with(temp)) {
            skip("the build folder is inside a temporary one");
            return None;
        }
        let mut scene = Self::with_tasks(tasks);
        scene.sh(&format!("cp -R ../home ../project '{}'", root.display()));
        // A variable would be turned to the workspace.
        scene.write(scene.stage.join("root"), root.display().to_string());
        (scene.project, scene.elsewhere) = (root.join("project"), Some(folder));
        let trial =
            scene.set_env("HOME", root.join("home")).run(&format!("--dry-run --sandbox {backend}"));
        if !trial.status.success() || trial.stdout.contains("no backend works") {
            skip(&format!("`sandbox: {backend}` confines nothing here"));
            return None;
        }
        Some(scene)
    }

    /// Writes and commits `loopdex.yaml`.
    pub(crate) fn settings(&self, yaml: &str) -> &Self {
        self.write("loopdex.yaml", format!("{yaml}\n")).commit("Configure")
    }

    /// Sets a variable for every later command.
    pub(crate) fn set_env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.env.insert(name.into(), value.as_ref().into());
        self
    }

    pub(super) fn env(&self, name: &str) -> &OsStr {
        &self.env[name]
    }

    pub(crate) fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.project.join(path)
    }

    /// Whether anything is there, a dangling link included.
    pub(crate) fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    #[track_caller]
    pub(crate) fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        match fs::read(&path) {
            Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
            Err(error) => panic!("cannot read {}: {error}", path.display()),
        }
    }

    /// Writes a file, and the folders above it.
    pub(crate) fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Writes an executable shell script, such as a git hook.
    pub(crate) fn script(&self, path: impl AsRef<Path>, body: &str) -> &Self {
        self.write(&path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Any program, started in the project with the sealed environment.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.project).stdin(Stdio::null());
        command
    }

    /// Runs a shell line that must succeed, and gives its trimmed output. It can call the
    /// executable as `"$LOOPDEX"`.
    #[track_caller]
    pub(crate) fn sh(&self, line: &str) -> String {
        let ran = self.try_sh(line);
        ran.exits(0).stdout.trim_end().to_owned()
    }

    /// Like [`Scene::sh`], but it may fail.
    pub(crate) fn try_sh(&self, line: &str) -> Ran {
        let mut command = self.command("sh");
        command.args(["-ec", line]).env("LOOPDEX", Self::EXECUTABLE);
        self.start(&mut command).wait()
    }

    /// The executable under test.
    pub(crate) const EXECUTABLE: &str = env!("CARGO_BIN_EXE_loopdex");

    /// `loopdex ARGS`, not yet started. The arguments are split as a shell would split them.
    pub(crate) fn loopdex_command(&self, args: &str) -> Command {
        let mut command = self.command(Self::EXECUTABLE);
        command.args(shlex::split(args).expect("balanced quotes"));
        command
    }

    /// Starts a command and captures its output.
    pub(crate) fn start(&self, command: &mut Command) -> Background {
        Background::start(command, &self.root)
    }

    /// Starts `loopdex ARGS` in the background.
    pub(crate) fn spawn(&self, args: &str) -> Background {
        self.start(&mut self.loopdex_command(args))
    }

    /// Runs `loopdex ARGS` to its end.
    pub(crate) fn loopdex(&self, args: &str) -> Ran {
        self.spawn(args).wait()
    }

    /// Runs `loopdex run ARGS` to its end.
    pub(crate) fn run(&self, args: &str) -> Ran {
        self.loopdex(&format!("run {args}"))
    }

    /// Runs `loopdex ARGS` so that it is killed at a fail point: `N`, `NAME` or `NAME:K`.
    pub(crate) fn crash_at(&self, point: &str, args: &str) -> Ran {
        self.start(self.loopdex_command(args).env("LOOPDEX_FAILPOINT", point)).wait()
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        if std::thread::panicking() && std::env::var_os("LOOPDEX_TEST_KEEP").is_some() {
            self.temporary.disable_cleanup(true);
            self.elsewhere.iter_mut().for_each(|folder| folder.disable_cleanup(true));
            eprintln!("kept {}", self.root.display());
        }
    }
}

/// A backlog from one line a task: `"a"`, or `"b: depends: [a]; files: [src]"` with `; ` between
/// keys. Unless the line says otherwise, task `a` is titled `Write a`, may change `a.txt` and is
/// verified by `test -f a.txt`, which the default implementer satisfies. A key with no value, as
/// in `"a: files:"`, is left out.
pub(crate) fn backlog_of(tasks: &[&str]) -> String {
    let mut yaml = String::from("version: 1\ntasks:\n");
    for task in tasks {
        let (id, keys) = task.split_once(": ").unwrap_or((task, ""));
        let given: Vec<&str> = keys.split("; ").filter(|key| !key.is_empty()).collect();
        let defaults = [
            format!("title: Write {id}"),
            format!("files: [{id}.txt]"),
            format!("verify: test -f {id}.txt"),
        ];
        let is_given =
            |line: &str| given.iter().any(|key| key.split(':').next() == line.split(':').next());
        let defaults = defaults.iter().map(String::as_str).filter(|line| !is_given(line));
        yaml += &format!("  - id: {id}\n");
        for line in defaults.chain(given.iter().copied().filter(|key| !key.ends_with(':'))) {
            yaml += &format!("    {line}\n");
        }
    }
    yaml
}
