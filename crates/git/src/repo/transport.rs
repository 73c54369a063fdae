//! Commits that leave this clone or come into it: pushes and bundles.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Repo;
use crate::error::Doing;
use crate::{Bundle, Error, Oid, Result, disk, path, refs};

const SIGNATURES: [&str; 2] = ["# v2 git bundle", "# v3 git bundle"];
const LARGEST_BUNDLE: u64 = 256 << 20;

impl Repo {
    /// The remote that `git push` would choose.
    pub fn remote(&self, branch: &str) -> Result<String> {
        let config = self.config();
        let remotes =
            config.all().filter_map(|(key, _)| key.strip_prefix("remote.")?.strip_suffix(".url"));
        let mut remotes: Vec<_> = remotes.collect();
        remotes.dedup();
        let keys = [
            format!("branch.{branch}.pushremote"),
            "remote.pushdefault".into(),
            format!("branch.{branch}.remote"),
        ];
        let chosen = keys.iter().filter_map(|key| config.get(key)).find(|name| *name != ".");
        let usual = if remotes.len() == 1 {
            remotes.pop()
        } else {
            remotes.into_iter().find(|remote| *remote == "origin")
        };
        chosen.or(usual).map(str::to_owned).ok_or_else(|| {
            let fix = "run `git remote add origin URL`, or set `remote.pushDefault`";
            Error::refused("there is no remote to push to", fix)
        })
    }

    /// A branch's tip, or in a fresh clone that of its namesake on the remote, as `git switch` has it.
    pub fn tip_or_remote(&self, branch: &str) -> Result<Option<Oid>> {
        match (self.tip(branch)?, self.remote(branch)) {
            (None, Ok(remote)) => self.site().resolve(&format!("refs/remotes/{remote}/{branch}")),
            (tip, _) => Ok(tip),
        }
    }

    /// The address of that remote, as it is written in the configuration.
    pub fn push_address(&self, branch: &str) -> Option<&str> {
        let remote = self.remote(branch).ok()?;
        ["pushurl", "url"]
            .iter()
            .find_map(|key| self.config().get(&format!("remote.{remote}.{key}")))
    }

    /// What is known here of the default branches into which `branch` would be merged: the remote's
    /// and, for a fork, that of `upstream`.
    pub fn default_tips(&self, branch: &str) -> Result<Vec<Oid>> {
        let own = self.remote(branch)?;
        let upstream = self.config().get("remote.upstream.url").map(|_| "upstream");
        let tip = |remote: &str| {
            let git = self.site().git().env("GCM_INTERACTIVE", "never");
            let listed = git.args(["ls-remote", "--symref", "--", remote, "HEAD"]).text().ok()?;
            let name = listed.strip_prefix("ref: refs/heads/")?.split('\t').next();
            let other = name.filter(|name| remote != own || *name != branch)?;
            self.site().resolve(&format!("refs/remotes/{remote}/{other}")).ok()?
        };
        Ok([own.as_str()].into_iter().chain(upstream).filter_map(tip).collect())
    }

    /// Pushes one branch to its namesake, without force, tags, prompts or hooks. Returns the remote.
    pub fn push(&self, branch: &str) -> Result<String> {
        let (remote, reference) = (self.remote(branch)?, refs::branch_ref(branch));
        let git = || {
            let git = self.site().git().env("GCM_INTERACTIVE", "never");
            git.env("SSH_ASKPASS_REQUIRE", "never").set([format!("remote.{remote}.mirror=false")])
        };
        // Git LFS normally uploads from the `pre-push` hook, but this push runs no hooks.
        if disk::files_below(&self.large_files()).next().is_some() {
            git().args(["lfs", "push", "--", &remote]).name(&reference).run()?;
        }
        let git =
            git().args(["push", "--no-follow-tags", "--recurse-submodules=no", "--", &remote]);
        disk::mutate("push", || git.name(&format!("{reference}:{reference}")).run())?;
        Ok(remote)
    }

    /// Where Git LFS keeps its content.
    fn large_files(&self) -> PathBuf {
        let storage = self.config().path("lfs.storage").unwrap_or("lfs".into());
        self.site().common_dir.join(storage).join("objects")
    }

    /// Writes a git bundle of one commit on top of `base`.
    pub fn write_bundle(&self, base: &Oid, commit: &Oid, file: &Path) -> Result<()> {
        let git = self.site().git().args(["pack-objects", "--revs", "--stdout", "-q"]);
        let pack = git.stdin(format!("{commit}\n^{base}\n").into_bytes()).bytes()?;
        let header = format!("{}\n-{base}\n{commit} refs/heads/loopdex-task\n\n", SIGNATURES[0]);
        disk::write(file, &[header.as_bytes(), &pack].concat(), 0o644)
    }

    /// Checks an untrusted bundle and takes its objects in. No ref is made or moved.
    pub fn read_bundle(&self, file: &Path) -> Result<Bundle> {
        let refuse = |why: &str| {
            let cause = format!("the bundle {} {why}", file.display());
            Error::refused(cause, "export the task again with `run --task ID --export DIR`")
        };
        let metadata = std::fs::symlink_metadata(file).doing("read", file)?;
        if !metadata.is_file() || metadata.len() > LARGEST_BUNDLE {
            return Err(refuse("is not a plain file of at most 256 MB"));
        }
        let mut bytes = Vec::new();
        File::open(file)
            .and_then(|file| file.take(LARGEST_BUNDLE).read_to_end(&mut bytes))
            .doing("read", file)?;
        let length = bytes.windows(2).take(4096).position(|pair| pair == b"\n\n");
        let header: Vec<u8> = bytes.drain(..length.map_or(0, |length| length + 2)).collect();
        let bundle = parse_header(&path::encode(&header))
            .ok_or_else(|| refuse("is not a git bundle of one commit on one base"))?;

        let (site, objects) = (self.site(), self.objects());
        if !objects.has(&bundle.base) && site.common_dir.join("shallow").exists() {
            let remote = self.remote(&self.head()?.branch.unwrap_or_default())?;
            site.git().args(["fetch", "-q", "--unshallow", "--no-tags", "--", &remote]).run()?;
        }
        if !objects.has(&bundle.base) {
            return Err(refuse(&format!(
                "starts from {}, which this clone lacks",
                bundle.base.short()
            )));
        }
        let git = site.git().args(["index-pack", "--strict", "--fix-thin", "--stdin"]).stdin(bytes);
        git.run().map_err(|error| refuse(&format!("is damaged ({error})")))?;
        let commit = objects.commit(&bundle.commit);
        if !commit.is_ok_and(|commit| commit.parents == [bundle.base.clone()]) {
            return Err(refuse("does not hold exactly one commit on its base"));
        }
        Ok(bundle)
    }
}

fn parse_header(header: &str) -> Option<Bundle> {
    let lines: Vec<_> =
        header.lines().filter(|line| !["", "@object-format=sha1"].contains(line)).collect();
    let [signature, base, commit] = lines[..] else { return None };
    let id = |line: &str| Oid::parse(line.split(' ').next()?);
    let bundle = Bundle { base: id(base.strip_prefix('-')?)?, commit: id(commit)? };
    SIGNATURES.contains(&signature).then_some(bundle)
}
