//! Choosing a backend, and saying what it does not do.

use super::*;
use crate::Native;

const BROKEN: &str = "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1";

#[test]
fn a_named_backend_that_cannot_start_is_an_error() {
    let mut machine = Machine::new(Backend::Bwrap);
    machine.install("podman", "echo 'Error: image not known' >&2; exit 125");
    let refusal = |machine: &Machine| machine.detect().unwrap_err().to_string();
    if cfg!(target_os = "linux") {
        assert!(refusal(&machine).contains("`bwrap` is not on PATH; install bubblewrap"));
        machine.install("bwrap", BROKEN);
        assert!(refusal(&machine).contains("cannot start: setting up uid map"));
    } else {
        assert!(refusal(&machine).contains("it needs Linux"));
    }
    machine.config.backend = Backend::Podman;
    assert!(refusal(&machine).contains("set `sandbox.image`"));
    machine.config.image = Some("rust".into());
    assert!(refusal(&machine).contains("image not known; check that `podman pull rust` works"));
    machine.config.backend = Backend::Docker;
    assert!(refusal(&machine).contains("docker sandbox cannot start: its program is not on PATH"));
}

#[test]
fn off_confines_nothing_and_says_that_the_network_stays() {
    let mut machine = Machine::new(Backend::Off);
    assert!(machine.detect().unwrap().warnings().is_empty());
    machine.config.network = Some(false);
    let sandbox = machine.detect().unwrap();
    assert_eq!((sandbox.native(), &*sandbox.describe()), (Native::None, "off"));
    assert!(sandbox.warnings()[0].contains("keep the network"));
    assert!(!sandbox.protects(&machine.access.workspace));
    assert_eq!(sandbox.explain(&machine.access, "Read-only file system"), None);
    machine.succeeds(&sandbox, "echo > $ROOT/home/anything");
    machine.check_writes(&sandbox, &["home/.profile"], &[]);
}

#[cfg(target_os = "linux")]
#[test]
fn auto_takes_bubblewrap_and_then_landlock() {
    with(NATIVE, |mut machine| {
        let expected = if machine.config.backend == Backend::Bwrap {
            ("bubblewrap", Native::Bwrap)
        } else {
            machine.install("bwrap", BROKEN);
            ("Landlock", Native::Landlock)
        };
        machine.config.backend = Backend::Auto;
        let sandbox = machine.detect().unwrap();
        assert_eq!((&*sandbox.describe(), sandbox.native()), expected);
        assert!(!machine.root.join("home/.cache").exists(), "detection must create nothing");
    });
}

#[test]
fn auto_says_so_when_nothing_works() {
    // The kernel allows a thread 16 layers of Landlock, so this one is left without any.
    #[cfg(target_os = "linux")]
    for _ in 0..16 {
        use landlock::{AccessFs, Ruleset, RulesetAttr};
        let ruleset = Ruleset::default().handle_access(AccessFs::MakeBlock).unwrap();
        let _ = ruleset.create().unwrap().restrict_self();
    }
    let mut machine = Machine::new(Backend::Auto);
    machine.install("bwrap", BROKEN);
    machine.install("npm", "");
    machine.config.writable = vec!["~/.config".into()];
    machine.add(&["home/.config/loopdex/config.yaml"]);
    let sandbox = machine.detect().unwrap();
    assert_eq!(
        (sandbox.native(), &*sandbox.describe()),
        (Native::None, "none (no backend works here)")
    );
    assert!(sandbox.warnings()[0].contains("no sandbox works here"));
    for about_linux in ["bwrap: setting up uid map", "install bubblewrap"] {
        assert_eq!(sandbox.warnings()[0].contains(about_linux), cfg!(target_os = "linux"));
    }
    assert!(sandbox.found_none() && !Sandbox::off().found_none());
    assert_eq!(sandbox.build_folders(), [machine.root.join("home/.npm")]);
    machine.check_writes(&sandbox, &["home/.profile"], &[]);
}

#[cfg(target_os = "linux")]
#[test]
fn nesting_is_tried_and_not_assumed() {
    with(NATIVE, |mut machine| {
        if machine.config.backend == Backend::Landlock {
            return assert!(!machine.detect().unwrap().allows_nesting());
        }
        let real = crate::find_program("bwrap").unwrap();
        for (inner, expected) in [("exit 0", true), (BROKEN, false)] {
            let script = format!("[ -z \"$INSIDE\" ] || {{ {inner}; }}; export INSIDE=1");
            machine.install("bwrap", &format!("{script}; exec {} \"$@\"", real.display()));
            assert_eq!(machine.detect().unwrap().allows_nesting(), expected);
        }
    });
}
