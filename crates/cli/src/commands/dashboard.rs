//! `loopdex dashboard`.

use std::env;
use std::path::Path;

use anyhow::Context;
use loopdex_dashboard::{Dashboard, Options};

use crate::args::Global;
use crate::exit::{Exit, OK};
use crate::output::{self, Line, Stream};
use crate::signals;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 7411)]
    port: u16,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        let program = env::current_exe().context("cannot find the loopdex program")?;
        let dashboard = Dashboard::bind(global.open()?, Options { port: self.port, program })?;
        let cancel = signals::watch()?;
        // Alone on stdout, for scripts.
        Stream::Out.write(&format!("{}\n", dashboard.address()));
        if !global.quiet {
            let note =
                "Whoever has this address can start runs. Ctrl-C ends the dashboard, but no run.";
            Stream::Err.lines([Line::new().dim(note)]);
        }
        if !self.no_open {
            open_browser(&dashboard.one_time_address());
        }
        dashboard.serve(&cancel)?;
        Ok(OK)
    }
}

fn open_browser(address: &str) {
    let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    // Without a screen, xdg-open would start a text browser that nobody sees.
    let has_screen = cfg!(target_os = "macos")
        || ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER"].iter().any(|name| env::var_os(name).is_some());
    if has_screen
        && loopdex_process::spawn_detached(opener, [address], "/", Path::new("/dev/null")).is_err()
    {
        output::warning(&format!(
            "cannot start `{opener}`; open the address in a browser yourself"
        ));
    }
}
