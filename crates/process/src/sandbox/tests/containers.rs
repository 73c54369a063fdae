//! Podman with a store of its own, and docker if it is given an engine, on an image of busybox.

use std::net::TcpListener;
use std::path::Path;

use super::*;
use crate::sandbox::engine::Engine;
use crate::testing::{eventually, given_folder, this_test_again};
use crate::{Command, Ending, Flow, Kind, Native, adopt_run};

const IMAGE: &str = "localhost/loopdex-test";

struct Rig {
    machine: Machine,
    engine: PathBuf,
}

impl Rig {
    fn podman() -> Option<Self> {
        have(&["podman", "runc", "busybox"]).then_some(())?;
        let machine = Machine::new(Backend::Podman);
        // These settings let it run where it is itself in a container or a small virtual machine.
        let settings = "[containers]\nnetns = 'host'\ndefault_ulimits = ['nofile=1024:1024', 'nproc=1024:1024']\n";
        machine.put("containers.conf", settings);
        let command = format!(
            "export CONTAINERS_CONF='{0}/containers.conf' XDG_RUNTIME_DIR='{0}'
             exec '{1}' --runtime=runc --storage-driver=vfs \
             --root='{0}/store' --runroot='{0}/run' --tmpdir='{0}/state' --events-backend=none \
             --cgroup-manager=cgroupfs",
            machine.root.display(),
            crate::find_program("podman")?.display()
        );
        Self::with_image(machine, &command)
    }

    fn with_image(mut machine: Machine, command: &str) -> Option<Self> {
        let engine = machine.install(machine.config.backend.name(), &format!("{command} \"$@\""));
        machine.config.image = Some(IMAGE.into());
        let import =
            "set -e; mkdir -p image/bin; mkdir -m 1777 image/tmp; cp \"$(command -v busybox)\" image/bin
             for name in sh cat id sleep touch nc; do ln -s busybox image/bin/$name; done
             tar --owner=0 --group=0 -C image -cf image.tar .";
        assert!(sh(import).cwd(&machine.root).run().unwrap().success());
        let rig = Self { machine, engine };
        let archive = rig.machine.root.join("image.tar");
        let ready = (rig.ask(&["import", archive.to_str()?, IMAGE]))
            .and_then(|_| rig.ask(&["run", "--rm", "--network=none", IMAGE, "/bin/sh", "-c", ":"]));
        ready
            .map_err(|reason| skip(format!("the engine cannot run a static busybox: {reason}")))
            .ok()?;
        Some(rig)
    }

    fn ask(&self, args: &[&str]) -> Result<String, String> {
        Engine { backend: self.machine.config.backend, program: self.engine.clone() }.ask(args)
    }

    fn containers(&self) -> usize {
        self.ask(&["ps", "--all", "--quiet", "--filter=name=loopdex-"]).unwrap().lines().count()
    }

    fn check_walls(&mut self) {
        let machine = &mut self.machine;
        let project = "home/a, b: é=1";
        machine.add(&["home/.gitconfig", "home/extra/file", &format!("{project}/.git/config")]);
        machine.access.workspace = machine.root.join(project);
        machine.config.writable = vec!["~/extra".into()];
        let sandbox = machine.detect().unwrap();
        let (new, git) = (format!("{project}/new"), format!("{project}/.git/config"));
        machine.check_writes(&sandbox, &[&new, &git, "home/extra/file"], &["tmp/file"]);
        let script = "cat; id -u; echo $GIVEN ${CARGO_PKG_NAME-unset}; test -e \"$0\" || exit 7";
        let command = sh(script).arg(machine.root.join("home/.gitconfig")).env("GIVEN", "given");
        let command = command.cwd(&machine.access.workspace).stdin(b"input\n".into());
        let output = command.confine(&sandbox, &machine.access).run().unwrap();
        let expected = format!("input\n{}\ngiven unset\n", rustix::process::geteuid().as_raw());
        assert_eq!((output.code(), &*output.stdout.text()), (Some(7), &*expected));
        assert_eq!(machine.succeeds(&sandbox, "cd /sys/class/net; echo */address"), "lo/address\n");

        machine.access.write_workspace = false;
        let refusal = machine.run(&sandbox, "touch other");
        assert!(
            sandbox
                .explain(&machine.access, &refusal.stdout.text())
                .unwrap()
                .contains("`sandbox.writable`")
        );
        let run = |command: Command| {
            command.cwd(&machine.access.workspace).confine(&sandbox, &machine.access).run()
        };
        assert!(matches!(run(Command::new("no-such-program")), Err(Error::Sandbox { .. })));
        let aborted = sh("echo; sleep 600").on_line(|_, _| Flow::Abort);
        assert_eq!(run(aborted).unwrap().ending, Ending::Aborted);
        let slow = sh("sleep 600").timeout(std::time::Duration::from_secs(1));
        assert_eq!(run(slow).unwrap().ending, Ending::TimedOut);
        assert_eq!(self.containers(), 0);
    }

    /// Kills a runner twice: its keeper cleans up, and if that fails the next run does.
    fn check_crashes(&mut self) {
        let root = self.machine.root.clone();
        let path = format!("{}/bin:{}", root.display(), std::env::var("PATH").unwrap());
        let runner = || {
            let mut command = this_test_again(&root);
            command.env("PATH", &path);
            command
        };
        let crash = |files: &[&str]| {
            let mut runner = runner().spawn().unwrap();
            eventually(|| fs::remove_file(root.join("home/project/started")).is_ok());
            for file in files {
                fs::write(root.join(file), "").unwrap();
            }
            runner.kill().unwrap();
            runner.wait().unwrap();
        };
        crash(&[]);
        eventually(|| self.containers() == 0);

        let name = self.machine.config.backend.name();
        let script = fs::read_to_string(&self.engine).unwrap();
        let once = format!(
            "cd '{}'; if [ $1 = rm ] && rm armed; then : > failed; exit 1; fi",
            root.display()
        );
        self.machine.install(name, &format!("{once}\n{script}"));
        crash(&["armed"]);
        eventually(|| root.join("failed").exists());
        assert_eq!(self.containers(), 1);
        assert!(runner().status().unwrap().success());
        assert_eq!(self.containers(), 0);
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if self.machine.config.backend == Backend::Podman && !crate::is_root() {
            // Empties the test's own store, and ends the process that rootless podman keeps for it.
            let _ = self.ask(&["rmi", "--force", IMAGE]);
            let _ = self.ask(&["system", "migrate"]);
        }
    }
}

/// The runner that [`Rig::check_crashes`] starts. After a failed removal it only recovers.
fn be_the_runner(root: &Path, backend: Backend) {
    adopt_run(&root.join("vault")).unwrap();
    if root.join("failed").exists() {
        return assert_eq!(fs::read_dir(root.join("vault/containers")).unwrap().count(), 0);
    }
    let config = SandboxConfig { backend, image: Some(IMAGE.into()), ..SandboxConfig::default() };
    let workspace = root.join("home/project");
    let command = sh("touch started; sleep 600").cwd(&workspace);
    let access = Access { workspace, write_workspace: true, ..Access::default() };
    command.confine(&Sandbox::detect(&config).unwrap(), &access).run().unwrap();
}

#[test]
fn podman_shows_only_the_workspace_and_leaves_no_container() {
    if let Some(mut rig) = Rig::podman() {
        rig.check_walls();
    }
}

#[test]
fn podman_leaves_no_container_after_a_crash() {
    if let Some(root) = given_folder() {
        be_the_runner(&root, Backend::Podman);
    } else if let Some(mut rig) = Rig::podman() {
        rig.check_crashes();
    }
}

#[test]
fn set_up_has_the_network_and_agents_stay_outside() {
    let Some(mut rig) = Rig::podman() else { return };
    let machine = &mut rig.machine;
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!("nc 127.0.0.1 {} -e /bin/id", server.local_addr().unwrap().port());
    let sandbox = machine.detect().unwrap();
    assert!(machine.run(&sandbox, &connect).stdout.text().contains("refused"));
    machine.access.kind = Kind::Setup;
    machine.succeeds(&sandbox, &connect);
    machine.access.kind = Kind::Agent;
    let refused: &[_] = if sandbox.native() == Native::None { &[] } else { &["home/.profile"] };
    machine.check_writes(&sandbox, &["tmp/file"], refused);
}

#[test]
#[ignore = "needs a throwaway docker engine, whose address is in LOOPDEX_TEST_DOCKER_HOST"]
fn docker_does_the_same() {
    if let Some(root) = given_folder() {
        return be_the_runner(&root, Backend::Docker);
    }
    let host = std::env::var("LOOPDEX_TEST_DOCKER_HOST").unwrap();
    let docker = crate::find_program("docker").unwrap();
    let command = format!("exec '{}' --host='{host}'", docker.display());
    let mut rig = Rig::with_image(Machine::new(Backend::Docker), &command).unwrap();
    rig.check_walls();
    rig.check_crashes();
}
