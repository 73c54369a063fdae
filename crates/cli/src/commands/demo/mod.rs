//! `loopdex demo`: the real engine on a sample project, with a scripted agent.

pub(super) mod agent;
mod sample;

use std::env;
use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use loopdex_engine::{Location, Project, RunOptions};
use loopdex_journal::Evidence;
use loopdex_settings::Overrides;

use crate::args::{Global, shell_words};
use crate::exit::{Exit, FAULT, OK};
use crate::output::{self, Line, Tone, field, wrap};
use crate::signals;
use crate::view::View;

/// The variables that the demo keeps: how to find programs, and how to draw.
const KEPT: [&str; 14] = [
    "PATH",
    "HOME",
    "TMPDIR",
    "TZ",
    "LANG",
    "LC_ALL",
    "TERM",
    "NO_COLOR",
    "CLICOLOR",
    "CLICOLOR_FORCE",
    "GIT_EXEC_PATH",
    "DEVELOPER_DIR",
    "LD_LIBRARY_PATH",
    "LLVM_PROFILE_FILE",
];

const OPENING: &str = "This is a demo. The agent is scripted: no model is called. Everything else is \
    real: git, the sandbox, the guards and the verify commands.";

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A new or empty folder for the sample project [default: a temporary one, which is kept]
    dir: Option<PathBuf>,
    /// Set by the demo itself, once it has shed the user's environment
    #[arg(long, hide = true)]
    sealed: bool,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        let program = env::current_exe().context("cannot find the loopdex executable")?;
        let dir = sample::empty_folder(self.dir.as_deref())?;
        if !self.sealed {
            return Err(start_afresh(&program, &dir, global)).context("cannot start the demo");
        }
        let cancel = signals::watch()?;
        sample::create(&dir, &program, io::stdout().is_terminal() && !global.quiet)?;
        let location = Location { project: dir.clone(), backlog: None, config: None };
        let project = Project::open(&location, &Overrides::default())?;
        output::print(wrap(Tone::Warn, OPENING, output::width()).into_iter().chain([Line::new()]));
        // A log of every step would bury the story.
        let shows_run = io::stdout().is_terminal() || global.verbose > 0;
        let view = match shows_run {
            true => View::of_run(global, &cancel, false),
            false => View::silent(&cancel),
        };
        let end = project.run(&RunOptions::default(), &view, &cancel)?;
        drop(view);
        output::print(shows_run.then(Line::new));
        // The sample is kept to look at, but nobody would think of its workspace.
        project.clean(false)?;
        if cancel.is_cancelled() {
            return Ok(end.exit);
        }
        let scenes = sample::scenes(&dir, &project.view()?);
        output::print([Line::new().bold("What happened")]);
        for sample::Scene { task, story, said } in &scenes {
            output::print(field(&format!("task {task}"), Tone::Plain, &[story]));
            output::print(match said {
                Some(said) => field("", Tone::Dim, &[format!("loopdex: {said}")]),
                None => field("", Tone::Bad, &["THIS DID NOT HAPPEN"]),
            });
        }
        closing(&dir);
        if scenes.iter().all(|scene| scene.said.is_some()) {
            return Ok(OK);
        }
        output::error(&format!(
            "the demo did not go as scripted ({}); try `loopdex doctor`",
            end.message
        ));
        Ok(FAULT)
    }
}

/// Replaces this process with one that sees none of the user's settings, variables or git config.
fn start_afresh(program: &Path, dir: &Path, global: &Global) -> io::Error {
    let kept = KEPT.iter().filter_map(|name| Some((name, env::var_os(name)?)));
    std::process::Command::new(program)
        .args(std::iter::repeat_n("-v", global.verbose.into()).chain(global.quiet.then_some("-q")))
        .args(["demo", "--sealed"])
        .arg(dir)
        .env_clear()
        .envs(kept)
        .env("XDG_CONFIG_HOME", dir.join(".git/no-config"))
        .envs([
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_ATTR_NOSYSTEM", "1"),
        ])
        .exec()
}

fn closing(dir: &Path) {
    let folder = shell_words(&[dir.display().to_string()]);
    let look = [
        format!("cd {folder}"),
        "loopdex status      # where every task stands".into(),
        "loopdex show 2      # the rejection, the repair and the diff".into(),
        "loopdex report      # the morning report".into(),
    ];
    let start = [
        "loopdex check       # judge your branch; needs no agent",
        "loopdex init        # draft a backlog from your planning documents",
        "loopdex review      # approve the drafts",
        "loopdex run",
    ];
    let evidence = dir.join(Evidence::relative(1)).with_file_name("");
    output::print([Line::new(), Line::new().bold("Look around")]);
    output::print(field("evidence", Tone::Plain, &[evidence.display().to_string()]));
    output::print(field("commands", Tone::Accent, &look));
    output::print([Line::new(), Line::new().bold("Then, in a project of your own")]);
    output::print(field("commands", Tone::Accent, &start));
}
