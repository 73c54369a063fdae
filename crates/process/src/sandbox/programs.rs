//! Finds what the programs that are installed in the home folder need in order to run.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::host::{Host, children, join, real};
use super::known;

const PROGRAM_FOLDERS: &[&str] = &["bin", "sbin", "shims", "condabin"];
/// Beside a `bin` in a folder that is not opened whole.
const LIBRARY_FOLDERS: &[&str] = &["lib", "lib64", "libexec", "node_modules", "vendor"];
const SCRIPT_ENDINGS: &[&str] = &["sh", "py", "js", "mjs", "cjs", "ts", "rb", "jar"];

/// Gathers folders and files to open.
pub(super) struct Needs<'a> {
    host: &'a Host,
    home: &'a Path,
    shared: BTreeSet<PathBuf>,
    pub(super) found: BTreeSet<PathBuf>,
}

impl<'a> Needs<'a> {
    /// `home` is a real path.
    pub(super) fn new(host: &'a Host, home: &'a Path) -> Self {
        let shared = host.existing(&known::shared()).iter().map(|folder| real(folder)).collect();
        Self { host, home, shared, found: BTreeSet::new() }
    }

    /// Somebody's project may hold their secrets.
    fn may_open_whole(&self, folder: &Path) -> bool {
        let is_project =
            |folder: &Path| [".git", ".env"].iter().any(|name| folder.join(name).exists());
        let has_project =
            is_project(folder) || children(folder).iter().any(|child| is_project(child));
        !has_project && !self.shared.contains(&real(folder)) && !self.home.starts_with(real(folder))
    }

    /// Says whether it is new.
    pub(super) fn add(&mut self, path: &Path) -> bool {
        let is_closed = path.starts_with(self.home) || real(path).starts_with(self.home);
        is_closed
            && path.exists()
            && !self.shared.contains(&real(path))
            && !self.home.starts_with(real(path))
            && self.found.insert(path.into())
    }

    /// A folder on `PATH`. One outside the home may have links into it.
    pub(super) fn add_programs_in(&mut self, folder: &Path) {
        if self.home.starts_with(real(folder))
            || folder.starts_with("/usr/bin")
            || folder == Path::new("/bin")
        {
            return;
        }
        let is_closed = self.add(folder);
        if is_closed {
            self.add_installation_of(&real(folder));
        }
        for program in children(folder) {
            if program.is_symlink() {
                self.add_program(&program);
            } else if is_closed && !self.found.iter().any(|whole| Some(&**whole) == folder.parent())
            {
                self.add_interpreter_of(&program);
            }
        }
    }

    /// A program or a script, wherever it lies.
    pub(super) fn add_program(&mut self, program: &Path) {
        let file = real(program);
        let Some(folder) = file.parent().filter(|_| file.starts_with(self.home) && file.is_file())
        else {
            return;
        };
        self.add(program);
        self.add(&file);
        if can_be_run(&file) && !self.found.iter().any(|open| folder.starts_with(open)) {
            self.add_installation_of(folder);
            self.add_interpreter_of(&file);
        }
    }

    fn add_installation_of(&mut self, folder: &Path) {
        let is_named = |names: &[&str]| names.iter().any(|name| folder.ends_with(name));
        let packages = folder.ancestors().filter(|above| above.ends_with("node_modules")).last();
        if let Some(packages) = packages {
            self.add(packages);
        } else if let Some(top) = folder.parent().filter(|_| is_named(PROGRAM_FOLDERS)) {
            self.add(folder);
            // A tool that is one program keeps only its state there, with its login.
            let has_libraries = LIBRARY_FOLDERS.iter().any(|name| top.join(name).is_dir());
            if has_libraries && self.may_open_whole(top) {
                self.add(top);
            } else {
                LIBRARY_FOLDERS.iter().for_each(|name| _ = self.add(&top.join(name)));
            }
            self.add_base_of_virtualenv(top);
        } else if self.may_open_whole(folder) {
            self.add(folder);
        }
    }

    /// The Python that a virtualenv was made from.
    pub(super) fn add_base_of_virtualenv(&mut self, folder: &Path) {
        let python = folder.join("bin/python");
        if folder.join("pyvenv.cfg").is_file()
            && let Ok(target) = python.read_link()
        {
            self.add_program(&join(&folder.join("bin"), &target));
        }
    }

    /// As in the wrappers that pipx, uv and pnpm write.
    fn add_interpreter_of(&mut self, script: &Path) {
        let mut start = [0; 256];
        let length = fs::File::open(script).and_then(|mut file| file.read(&mut start)).unwrap_or(0);
        let start = String::from_utf8_lossy(&start[..length]);
        let first_line = start.strip_prefix("#!").and_then(|rest| rest.lines().next());
        for interpreter in self.host.named_in(first_line.unwrap_or_default()) {
            if self.add(&interpreter) {
                interpreter
                    .parent()
                    .into_iter()
                    .for_each(|folder| self.add_installation_of(folder));
                self.add_program(&interpreter);
            }
        }
    }
}

fn can_be_run(file: &Path) -> bool {
    file.extension().is_some_and(|ending| SCRIPT_ENDINGS.iter().any(|known| ending == *known))
        || file.metadata().is_ok_and(|found| found.mode() & 0o111 != 0)
}
