//! Copies of the evidence that a prompt points to, for CLIs that cannot read it in place.
//!
//! A prompt that had to cut a diff or a log names the whole file. Most CLIs' file tools refuse it,
//! because it lies outside the workspace.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

const EVIDENCE: &str = ".loop-agent/evidence/";

/// Copies each evidence file that the prompt names into `to`, and returns a note for the end of the
/// prompt if there was any. The folder of evidence is among the `needed` ones.
pub(super) fn copy(prompt: &str, needed: &[PathBuf], to: &Path) -> io::Result<Option<String>> {
    let evidence = needed.iter().find(|folder| folder.ends_with(EVIDENCE));
    let Some(evidence) = evidence.and_then(|folder| folder.canonicalize().ok()) else {
        return Ok(None);
    };
    let mut any = false;
    for name in named_in(prompt) {
        // The name may come from the repository, so neither `..` nor a link may lead elsewhere.
        let (from, copy) = (evidence.join(name), to.join(name));
        if from.is_file() && from.canonicalize()? == from {
            fs::create_dir_all(copy.parent().unwrap_or(to))?;
            fs::copy(from, copy)?;
            any = true;
        }
    }
    Ok(any.then(|| {
        format!(
            "\n\nThe files named above in {EVIDENCE} cannot be read in place. Read their copies, \
             which have the same names, in {}/.\n",
            to.display()
        )
    }))
}

fn named_in(prompt: &str) -> BTreeSet<&str> {
    let ends_name = |c: char| !c.is_ascii_alphanumeric() && !"-_./".contains(c);
    let names = prompt.split(EVIDENCE).skip(1).filter_map(|rest| rest.split(ends_name).next());
    names.map(|name| name.trim_end_matches('.')).filter(|name| !name.starts_with('/')).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_named_files_inside_the_evidence_are_copied() {
        let folder = tempfile::tempdir().unwrap();
        let (own, to) = (folder.path().join(".loop-agent"), folder.path().join("copies"));
        let attempt = own.join("evidence/loop-1");
        fs::create_dir_all(&attempt).unwrap();
        for file in [attempt.join("diff.patch"), attempt.join("reply.md"), own.join("private")] {
            fs::write(file, "content").unwrap();
        }
        std::os::unix::fs::symlink(own.join("private"), attempt.join("link")).unwrap();
        let needed = [own.clone(), own.join("evidence")];

        let private = own.join("private").display().to_string();
        for name in ["../private", "loop-1/link", "loop-1", "loop-1/missing", "", &private] {
            assert_eq!(copy(&format!("{EVIDENCE}{name}"), &needed, &to).unwrap(), None);
        }
        let note = copy("see /p/.loop-agent/evidence/loop-1/diff.patch.", &needed, &to).unwrap();
        assert!(note.unwrap().contains(to.to_str().unwrap()));
        assert_eq!(fs::read_to_string(to.join("loop-1/diff.patch")).unwrap(), "content");
        assert_eq!(fs::read_dir(to.join("loop-1")).unwrap().count(), 1);
    }
}
