//! The macOS backend: for real there, and with a stand-in anywhere.

use super::*;

#[test]
fn one_that_confines_nothing_fails_its_own_test() {
    let mut machine = Machine::new(Backend::Seatbelt);
    let skips_its_options =
        r#"echo "$@" >"$0.args"; while [ "$1" != -- ]; do shift; done; shift; exec "$@""#;
    let program = machine.install("sandbox-exec", skips_its_options);
    assert!(machine.detect().unwrap_err().to_string().contains("it confines nothing"));
    let args = fs::read_to_string(program.with_extension("args")).unwrap();
    let (before, _) =
        args.split_once(&format!("={} ", machine.root.join("home").display())).unwrap();
    let home = before.rsplit(' ').next().unwrap();
    assert!(
        args.contains(&format!("(deny file-read-data (subpath (param \"{home}\")))")),
        "{args}"
    );
    assert!(args.contains("(deny network-outbound (remote ip))"), "{args}");
}

#[cfg(target_os = "macos")]
#[test]
fn it_closes_the_home_and_the_network_and_opens_the_workspace() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!("nc -z 127.0.0.1 {}", server.local_addr().unwrap().port());
    let mut machine = Machine::new(Backend::Seatbelt);
    machine.add(&["home/.pgpass", "home/.zshrc", "home/.nvm/nvm.sh"]);
    let sandbox = machine.detect().unwrap();
    machine.check_writes(
        &sandbox,
        &["home/project/file", "tmp/file"],
        &["home/.zshrc", "home/.nvm/nvm.sh"],
    );
    machine.succeeds(&sandbox, "cat $ROOT/home/.nvm/nvm.sh && ! cat $ROOT/home/.pgpass");
    assert!(!machine.run(&sandbox, &connect).success());
    machine.access.kind = crate::Kind::Agent;
    machine.succeeds(&sandbox, &connect);
}
