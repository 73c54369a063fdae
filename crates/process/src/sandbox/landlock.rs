//! The Landlock backend: a view becomes a list of grants, which the child applies to itself.
//!
//! Landlock can only allow. A folder is hidden by granting everything beside it, and nothing can be
//! taken back beneath a writable folder.

use std::error::Error as StdError;
use std::fs;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset,
    RulesetAttr, RulesetCreated, RulesetCreatedAttr, Scope, make_bitflags,
};
use rustix::fs::{OFlags, open};

use super::Reach;
use super::launch::Launch;
use super::places::Places;
use super::view::{Mode, View};
use crate::command::Invocation;
use crate::{Backend, Error};

const REMEDY: &str = "use Linux 5.19 or later with Landlock switched on, or set `sandbox: auto`";
const DEVICES: &[&str] =
    &["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"];
const READ: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile});

type Fallible<T> = Result<T, Box<dyn StdError>>;

/// Fails on the first version of Landlock too, under which no file can move to another folder.
pub(super) fn check_kernel() -> Result<(), Error> {
    strict().handle_access(AccessFs::Refer).map(drop).map_err(|_| {
        Error::sandbox(
            Backend::Landlock,
            "this kernel has no Landlock, or only its first version",
            REMEDY,
        )
    })
}

/// What this kernel and these settings leave unenforced.
pub(super) fn gaps(places: &Places, offline: bool) -> Vec<String> {
    let mut gaps = Vec::new();
    if strict().handle_access(AccessFs::Truncate).is_err() {
        gaps.push("before Linux 6.2, Landlock cannot stop a file from being emptied".into());
    }
    if offline {
        let blocks = |access| strict().handle_access(access).is_ok();
        let extent = match (blocks(AccessNet::ConnectTcp), blocks(AccessNet::ConnectSendUdp)) {
            (false, _) => "before Linux 6.7 it blocks nothing",
            (true, false) => "it blocks only TCP, on loopback too",
            (true, true) => "it blocks only TCP and UDP, on loopback too",
        };
        gaps.push(format!("Landlock cannot fully cut off the network: {extent}; bubblewrap can"));
    }
    if !places.sockets.is_empty() && !can_close_sockets() {
        gaps.push("before Linux 7.1, Landlock cannot close the sockets of key agents and container engines; bubblewrap can".into());
    }
    // If the whole home folder is exposed, the paths inside it are not listed as well.
    let is_open =
        |path: &Path| places.temp.iter().chain(&places.writable).any(|open| path.starts_with(open));
    let exposed_home = places.home.iter().find(|home| is_open(home));
    let is_outside_home = |path: &&PathBuf| exposed_home.is_none_or(|home| !path.starts_with(home));
    let guarded =
        places.own.iter().chain(&places.credentials).filter(is_outside_home).chain(exposed_home);
    let exposed = guarded.filter_map(|path| {
        let mut open = places.temp.iter().chain(&places.writable);
        let above = open.find(|above| path != *above && path.starts_with(above))?;
        Some(format!(
            "Landlock cannot protect {}, inside the writable {}",
            path.display(),
            above.display()
        ))
    });
    gaps.extend(exposed);
    gaps
}

pub(super) fn launch(what: &Invocation, view: &View, reach: Reach) -> Result<Launch, Error> {
    let ruleset = ruleset(view, reach)
        .map_err(|reason| Error::sandbox(Backend::Landlock, reason.to_string(), REMEDY))?;
    let mut launch = Launch::plain(what);
    launch.extras.ruleset = Some(ruleset);
    Ok(launch)
}

/// Adds to another backend a ban on the abstract sockets of other processes, if the kernel has one.
pub(super) fn close_nameless_sockets(launch: &mut Launch) {
    let ruleset = strict().scope(Scope::AbstractUnixSocket).and_then(Ruleset::create);
    launch.extras.ruleset = ruleset.ok().and_then(Option::from);
}

fn can_close_sockets() -> bool {
    strict().handle_access(AccessFs::ResolveUnix).is_ok()
}

fn strict() -> Ruleset {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement)
}

/// Built for each command: a grant sticks to a file, so a kept one would miss a file saved since.
fn ruleset(view: &View, reach: Reach) -> Fallible<OwnedFd> {
    // The kernel always lets a command connect to a socket that it has made itself.
    let connect = if can_close_sockets() { AccessFs::ResolveUnix.into() } else { BitFlags::EMPTY };
    let files = AccessFs::from_write(ABI::V3) | READ;
    let write = files & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    let mut ruleset = Ruleset::default().handle_access(files | connect)?.scope(Scope::Signal)?;
    if !reach.network {
        ruleset = ruleset.handle_access(AccessNet::from_all(ABI::V10))?;
    }
    if !reach.has_bus {
        ruleset = ruleset.scope(Scope::AbstractUnixSocket)?;
    }
    let mut grants = Grants(ruleset.create()?);
    let with =
        |wanted| view.modes.iter().filter(move |(_, mode)| **mode == wanted).map(|(path, _)| path);
    let hidden: Vec<&PathBuf> = with(Mode::Hidden).collect();
    for path in with(Mode::Write).map(PathBuf::as_path).chain(DEVICES.iter().map(Path::new)) {
        grants.add(path, write)?;
    }
    let is_in_hidden = |path: &&PathBuf| hidden.iter().any(|folder| path.starts_with(folder));
    let uncovered = with(Mode::Read).chain(with(Mode::Write).filter(is_in_hidden));
    for path in uncovered.map(PathBuf::as_path).chain([Path::new("/")]) {
        grants.add_around(path, READ | connect, &hidden)?;
    }
    Ok(Option::from(grants.0).ok_or("the kernel made no ruleset")?)
}

struct Grants(RulesetCreated);

impl Grants {
    /// A link is not followed: what it points to has a grant of its own, or must have none.
    fn add(&mut self, path: &Path, access: BitFlags<AccessFs>) -> Fallible<()> {
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        if let Ok(file) = open(path, flags, rustix::fs::Mode::empty()) {
            (&mut self.0).add_rule(PathBeneath::new(file, access))?;
        }
        Ok(())
    }

    /// Grants `access` to `path`, but for what is hidden beneath it.
    fn add_around(
        &mut self,
        path: &Path,
        access: BitFlags<AccessFs>,
        hidden: &[&PathBuf],
    ) -> Fallible<()> {
        let mut ways: Vec<_> = hidden
            .iter()
            .filter_map(|secret| secret.strip_prefix(path).ok())
            .map(|rest| rest.iter().next())
            .collect();
        if ways.is_empty() {
            return self.add(path, access);
        }
        if ways.contains(&None) {
            return Ok(());
        }
        ways.dedup();
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            if !ways.contains(&Some(&entry.file_name())) {
                self.add(&entry.path(), access)?;
            }
        }
        // By name, since a folder on the way may be one that cannot be listed.
        ways.into_iter()
            .flatten()
            .try_for_each(|name| self.add_around(&path.join(name), access, hidden))
    }
}
