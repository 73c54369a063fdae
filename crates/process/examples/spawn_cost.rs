//! Measures what it costs to run `true` in the current folder, under each backend.
//!
//! `cargo run --release -p loopdex-process --example spawn_cost`

#![allow(clippy::print_stdout)]

use std::error::Error;
use std::time::{Duration, Instant};

use loopdex_process::{Access, Backend, Command, Sandbox, SandboxConfig};

const ROUNDS: usize = 201;

type Fallible<T> = Result<T, Box<dyn Error>>;

fn median(mut succeeds: impl FnMut() -> Fallible<bool>) -> Fallible<Duration> {
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        let started = Instant::now();
        if !succeeds()? {
            return Err("the command failed".into());
        }
        times.push(started.elapsed());
    }
    times.sort();
    Ok(times[ROUNDS / 2])
}

fn main() -> Fallible<()> {
    let workspace = std::env::current_dir()?;
    let read_only = vec![workspace.join(".git"), workspace.join(".loop-agent")];
    let access = Access { workspace, write_workspace: true, read_only, ..Access::default() };
    let floor = median(|| Ok(std::process::Command::new("true").status()?.success()))?;
    println!("unsupervised: {floor:.1?} a command");
    for backend in [Backend::Off, Backend::Landlock, Backend::Bwrap] {
        let config = SandboxConfig { backend, network: Some(true), ..SandboxConfig::default() };
        let started = Instant::now();
        match Sandbox::detect(&config) {
            Ok(sandbox) => {
                let detection = started.elapsed();
                let each = median(|| {
                    Ok(Command::new("true").confine(&sandbox, &access).run()?.success())
                })?;
                println!("{}: {each:.1?} a command, {detection:.1?} to detect", sandbox.describe());
            }
            Err(error) => println!("{error}"),
        }
    }
    Ok(())
}
