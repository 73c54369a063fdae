//! Values for this crate's tests.

use std::time::Duration;

use loopdex_process::Sandbox;
use loopdex_secrets::Secrets;

use crate::adapter::{Reader, Request};
use crate::turn::Turn;
use crate::{Agent, Cli, Conditions, Program, Role};

/// Only a broken test takes this long.
pub(crate) const FOREVER: Duration = Duration::from_secs(60);

pub(crate) fn agent(cli: Cli) -> Agent {
    let (name, program) = (cli.name().into(), Program::Cli(cli));
    Agent { name, program, model: None, effort: None, args: Vec::new(), keep_env: Vec::new() }
}

pub(crate) fn conditions() -> Conditions {
    Conditions {
        bypass: true,
        in_copy: false,
        web: true,
        trusted: false,
        allow_overage: false,
        limit_patterns: Vec::new(),
        sandbox: Sandbox::off(),
        secrets: Secrets::from_env([]),
        idle_timeout: FOREVER,
    }
}

/// A turn that has not begun, and the reader of its CLI.
pub(crate) fn new_turn(cli: Cli, conditions: &Conditions) -> (Turn, Box<dyn Reader>) {
    let reader = (cli.adapter().reader)(&Request::preview(&agent(cli), conditions, Role::Critic));
    (Turn::default(), reader)
}
