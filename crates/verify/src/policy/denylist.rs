//! What no verify command may do. This catches accidents; the sandbox is the wall.

use super::Denied;
use crate::shell::{
    Call, Place, Root, Script, find_filters, find_starts, git_subcommand, has_option,
};

const ELEVATORS: &[&str] =
    &["sudo", "sudoedit", "sudo-rs", "doas", "su", "pkexec", "run0", "runuser"];
const POWER: &[&str] = &["shutdown", "reboot", "halt", "poweroff"];
const DISK_WRITERS: &[&str] = &[
    "blkdiscard",
    "cfdisk",
    "fdisk",
    "mke2fs",
    "mkfs",
    "mkswap",
    "parted",
    "sfdisk",
    "sgdisk",
    "shred",
    "tee",
    "wipefs",
];
/// How the names of disks and memory start, under `/dev`.
const DEVICES: &[&str] = &[
    "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper", "dm-", "md", "loop",
    "mem", "kmem", "root",
];
const SYSTEM_FOLDERS: &[&str] = &[
    "Applications",
    "Library",
    "System",
    "Users",
    "bin",
    "boot",
    "dev",
    "etc",
    "home",
    "lib",
    "lib64",
    "mnt",
    "opt",
    "proc",
    "root",
    "run",
    "sbin",
    "srv",
    "sys",
    "tmp",
    "usr",
    "var",
];

pub(super) fn check(script: &Script) -> Result<(), Denied> {
    script.calls.iter().try_for_each(check_call)?;
    script.writes.iter().try_for_each(check_write)?;
    if script.runs_download {
        return Err(Denied::new(
            "it runs code that it downloads",
            "read the script, commit it to the project, and run that copy",
        ));
    }
    if script.is_fork_bomb {
        return Err(Denied::new("it starts copies of itself without end", "remove the recursion"));
    }
    Ok(())
}

fn check_call(call: &Call) -> Result<(), Denied> {
    const ONLY_CHECK: &str =
        "a verify command should only check the work; do this yourself, outside loopdex";
    let program = call.program.as_str();
    let last = call.args.last().map(String::as_str);
    let is_the_projects_own = call.path.contains('/') && !call.path.starts_with('/');
    match program {
        _ if ELEVATORS.contains(&program) => Err(Denied::new(
            format!("`{program}` runs commands as another user"),
            "do what needs the privilege before the run, and verify without it",
        )),
        _ if POWER.contains(&program) && !is_the_projects_own => {
            Err(Denied::new(format!("`{program}` stops the machine"), ONLY_CHECK))
        }
        "kill" if call.args.len() > 1 && last == Some("-1") => Err(Denied::new(
            "`kill -1` signals every process of the user",
            "name the process, as in `kill $!`",
        )),
        "git" => match destructive_git(&call.args) {
            Some(what) => Err(Denied::new(what, ONLY_CHECK)),
            None => Ok(()),
        },
        "dd" => {
            let mut outputs = call.args.iter().filter_map(|arg| arg.strip_prefix("of="));
            outputs.try_for_each(|path| check_write(&call.cwd.join(path)))
        }
        "cp" => last.map_or(Ok(()), |path| check_write(&call.cwd.join(path))),
        _ if DISK_WRITERS.contains(&program) || program.starts_with("mkfs.") => {
            call.operands().try_for_each(|path| check_write(&call.cwd.join(path)))
        }
        _ => check_wipe(call),
    }
}

fn check_write(place: &Place) -> Result<(), Denied> {
    match (place.root, &place.parts()[..]) {
        (Root::System, ["dev", name, ..])
            if DEVICES.iter().any(|start| name.starts_with(start)) =>
        {
            Err(Denied::new(
                format!("it writes to the raw device `{place}`"),
                "write to an image file in the project or a temporary folder",
            ))
        }
        _ => Ok(()),
    }
}

fn check_wipe(call: &Call) -> Result<(), Denied> {
    let is_recursive = |letters| has_option(&call.args, letters, "recursive");
    let mut targets: Vec<_> = call.operands().collect();
    let (verb, spares_project) = match call.program.as_str() {
        "rm" if is_recursive("rR") => ("delete", false),
        "rimraf" => ("delete", false),
        "rm" => {
            targets.retain(|target| target.ends_with('*'));
            ("delete the files of", false)
        }
        "find" if call.args.iter().any(|arg| arg == "-delete") => {
            targets = find_starts(call);
            let is_filtered = find_filters(call);
            targets.retain(|start| !is_filtered || call.cwd.join(start).parts().is_empty());
            ("delete files throughout", is_filtered)
        }
        "rsync" if call.args.iter().any(|arg| arg.starts_with("--delete")) => {
            targets = targets.pop().into_iter().collect();
            ("delete files throughout", false)
        }
        "mv" => {
            targets.pop();
            ("move away", false)
        }
        "chmod" | "chown" | "chgrp" if is_recursive("R") => ("change access to all of", true),
        _ => return Ok(()),
    };
    for target in targets {
        let place = call.cwd.join(target);
        if let Some(what) =
            precious(&place).filter(|_| !spares_project || place.in_project().is_none())
        {
            return Err(Denied::new(
                format!("`{}` would {verb} {what}", call.program),
                "name the folder that you mean, such as `./build`",
            ));
        }
    }
    Ok(())
}

/// What would be lost with this path, if it is more than a command may take.
fn precious(place: &Place) -> Option<&'static str> {
    let mut parts = place.parts();
    while parts
        .pop_if(|last| matches!(*last, "*" | "**" | ".*" | "?*" | ".??*" | ".[!.]*" | ".[^.]*"))
        .is_some()
    {}
    let is_all_above = parts.iter().all(|part| *part == "..");
    match (place.root, &parts[..]) {
        (Root::System, []) => Some("the whole system"),
        (Root::System, ["home" | "Users", _] | ["root"]) => Some("a home folder"),
        (
            Root::System,
            [top] | [top @ "usr", "bin" | "lib" | "local" | "share"] | [top @ "var", "lib"],
        ) if SYSTEM_FOLDERS.contains(top) => Some("a system folder"),
        (Root::Home, _) if is_all_above => Some("the home folder"),
        (Root::Home, [".ssh" | ".gnupg" | ".aws" | ".config" | ".local"]) => {
            Some("the user's keys or settings")
        }
        (Root::Project, _) if is_all_above => Some("the project"),
        (Root::Project, [.., ".git"] | [.., ".git", "objects" | "refs"])
            if parts.iter().find(|part| **part != "..") == Some(&".git") =>
        {
            Some("the repository's history")
        }
        _ => None,
    }
}

fn destructive_git(all: &[String]) -> Option<&'static str> {
    let (subcommand, args) = git_subcommand(all)?;
    let has = |letters, long| has_option(args, letters, long);
    let first = args.first().map_or("", String::as_str);
    let takes_everything = args.iter().any(|arg| matches!(arg.as_str(), "." | "./" | ":/" | "*"));
    Some(match subcommand {
        _ if all.iter().any(|arg| arg.starts_with(&format!("alias.{subcommand}="))) => {
            "a git alias defined on the command line hides what runs"
        }
        "push" if !has("n", "dry-run") => "`git push` publishes work that has not passed yet",
        "reset" if has("", "hard") => "`git reset --hard` discards uncommitted work",
        "clean" if !has("n", "dry-run") => "`git clean` deletes untracked files",
        "checkout" | "switch" if has("f", "force") => "a forced checkout discards uncommitted work",
        "checkout" | "restore" if takes_everything => {
            "restoring every file discards uncommitted work"
        }
        "stash" if matches!(first, "drop" | "clear") => "dropping a stash discards saved work",
        "branch" if has("D", "") || (has("d", "delete") && has("f", "force")) => {
            "`git branch -D` discards commits"
        }
        "update-ref" if has("d", "") => "`git update-ref -d` deletes a reference",
        "reflog" if matches!(first, "expire" | "delete") => {
            "expiring the reflog discards the way back"
        }
        "filter-branch" | "filter-repo" => "it rewrites the repository's history",
        _ => return None,
    })
}
