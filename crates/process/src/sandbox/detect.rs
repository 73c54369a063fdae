//! Finds a backend by running a command in it.

use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use super::container::Image;
use super::host::Host;
use super::places::Places;
use super::view::{self, Mode, View};
use super::{Confinement, Launch, Reach, Walls, bwrap, landlock, seatbelt};
use crate::adopt::Job;
use crate::command::Invocation;
use crate::{Backend, Command, Error, Sandbox, SandboxConfig, supervise};

const TRIAL_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) fn on(host: Host, config: &SandboxConfig) -> Result<Sandbox, Error> {
    let strict = !matches!(config.backend, Backend::Auto | Backend::Off);
    let offline = !config.network.unwrap_or(!strict);
    let unenforced = offline.then(|| "without a sandbox, verify commands keep the network".into());
    if config.backend == Backend::Off {
        return Ok(Sandbox::on(&host, None, unenforced.into_iter().collect()));
    }
    let places = Places::new(host.clone(), config);
    let image = match config.backend {
        Backend::Docker | Backend::Podman => Some(try_image(&places, config, offline)?),
        _ => None,
    };
    let native_offline = offline && image.is_none();
    let mut warnings = Vec::new();
    let walls = match config.backend {
        Backend::Bwrap => Ok(try_bwrap(&places, native_offline)?),
        Backend::Landlock => Ok(try_landlock(&places, native_offline)?),
        Backend::Seatbelt => Ok(try_seatbelt(&places, native_offline)?),
        _ => try_bwrap(&places, native_offline).or_else(|first| {
            try_landlock(&places, native_offline).map_err(|second| [brief(&first), brief(&second)])
        }),
    };
    match &walls {
        Ok(Walls::Bwrap(_) | Walls::Seatbelt(_)) => {}
        Ok(Walls::Landlock) => warnings.extend(landlock::gaps(&places, native_offline)),
        Err([first, second]) => {
            let who = if image.is_some() { "agents" } else { "agents and commands" };
            let advice = if cfg!(target_os = "linux") {
                format!("({first}; {second}); install bubblewrap")
            } else {
                "(`auto` has one only for Linux); try `sandbox: seatbelt`, or a Linux container or VM".into()
            };
            warnings.push(format!(
                "no sandbox works here, so {who} can reach all that you can {advice}"
            ));
            warnings.extend(unenforced.filter(|_| native_offline));
        }
    }
    let confinement = Confinement {
        places,
        walls: walls.ok(),
        image,
        offline,
        is_online_by_choice: config.network == Some(true),
        stocked: Mutex::default(),
        nests: OnceLock::new(),
    };
    Ok(Sandbox::on(&host, Some(confinement), warnings))
}

/// Some systems, such as Ubuntu with its AppArmor profile, allow bubblewrap only one level deep.
pub(super) fn nests(confinement: &Confinement) -> bool {
    match &confinement.walls {
        None => true,
        Some(Walls::Landlock | Walls::Seatbelt(_)) => false,
        Some(walls @ Walls::Bwrap(program)) => {
            let inner = ["--unshare-user", "--unshare-pid", "--ro-bind", "/", "/", "--"];
            let view = view::standing(&confinement.places);
            try_out(Backend::Bwrap, |what, _| {
                let nested = Command::new(program).args(inner).arg(&what.program);
                walls.launch(
                    &nested.args(&what.args).cwd("/").invocation,
                    &view,
                    Reach::of_trial(true),
                )
            })
            .is_ok()
        }
    }
}

fn try_bwrap(places: &Places, offline: bool) -> Result<Walls, Error> {
    if !cfg!(target_os = "linux") {
        return Err(Error::sandbox(Backend::Bwrap, "it needs Linux", "choose another `sandbox`"));
    }
    let missing = || Error::sandbox(Backend::Bwrap, "`bwrap` is not on PATH", bwrap::REMEDY);
    let program = places.host.find("bwrap").ok_or_else(missing)?;
    try_walls(Walls::Bwrap(program), Backend::Bwrap, places, offline)
}

fn try_landlock(places: &Places, offline: bool) -> Result<Walls, Error> {
    landlock::check_kernel()?;
    try_walls(Walls::Landlock, Backend::Landlock, places, offline)
}

/// Apple has deprecated `sandbox-exec`, so it must show that it still confines.
fn try_seatbelt(places: &Places, offline: bool) -> Result<Walls, Error> {
    const TEST: &str =
        "cd \"$0\"; if ! : >open/new; then echo it refuses all writing >&2; exit 1; fi
        if (: >read/new) || cat hidden/file; then echo it confines nothing >&2; exit 1; fi";
    let missing =
        || Error::sandbox(Backend::Seatbelt, "`sandbox-exec` is not on PATH", seatbelt::REMEDY);
    let walls = Walls::Seatbelt(places.host.find("sandbox-exec").ok_or_else(missing)?);
    let mut view = view::standing(places);
    let prepare = |view: &mut View| {
        let scratch = tempfile::tempdir()?;
        for (name, mode) in [("open", Mode::Write), ("read", Mode::Read), ("hidden", Mode::Hidden)]
        {
            let folder = scratch.path().canonicalize()?.join(name);
            std::fs::create_dir(&folder).and_then(|()| std::fs::write(folder.join("file"), ""))?;
            view.modes.insert(folder, mode);
        }
        Ok(scratch)
    };
    let scratch = prepare(&mut view).map_err(Error::io("prepare a test of the sandbox"))?;
    try_out(Backend::Seatbelt, |what, _| {
        let test = Command::new(&what.program).args(["-c", TEST]).arg(scratch.path()).cwd("/");
        walls.launch(&test.invocation, &view, Reach::of_trial(!offline))
    })?;
    Ok(walls)
}

fn try_walls(
    walls: Walls,
    backend: Backend,
    places: &Places,
    offline: bool,
) -> Result<Walls, Error> {
    try_out(backend, |what, _| {
        walls.launch(what, &view::standing(places), Reach::of_trial(!offline))
    })?;
    Ok(walls)
}

fn try_image(places: &Places, config: &SandboxConfig, offline: bool) -> Result<Image, Error> {
    let image = Image::find(config.backend, config.image.as_deref(), &places.host)?;
    try_out(config.backend, |what, job| image.launch(what, &View::default(), !offline, None, job))?;
    Ok(image)
}

/// Runs a command that does nothing.
fn try_out(
    backend: Backend,
    prepare: impl FnOnce(&Invocation, &Job) -> Result<Launch, Error>,
) -> Result<(), Error> {
    let command = Command::new("/bin/sh").args(["-c", ":"]).cwd("/").timeout(TRIAL_TIMEOUT);
    let job = Job::next();
    let outcome = prepare(&command.invocation, &job)
        .and_then(|launch| supervise::run_as(command, launch, &job));
    let reason = match outcome {
        Ok(output) if output.success() => return Ok(()),
        Ok(output) => {
            format!("a trial command failed ({:?}) {}", output.ending, output.stderr.text().trim())
        }
        Err(error @ Error::Sandbox { .. }) => return Err(error),
        Err(error) => error.to_string(),
    };
    Err(Error::sandbox(backend, reason.trim(), "mend that, or choose another `sandbox`"))
}

fn brief(error: &Error) -> String {
    match error {
        Error::Sandbox { backend, reason, .. } => format!("{backend}: {reason}"),
        other => other.to_string(),
    }
}
