//! Scans source trees as if every line had just been added, and lists what would be rejected.
//!
//! `cargo run --release -p loopdex-secrets --example false_alarms -- FOLDER...`

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use loopdex_secrets::Secrets;

/// So that Python's standard library is measured without what is compiled or installed beside it.
const SKIPPED: &[&str] = &["__pycache__", "site-packages"];

fn main() -> io::Result<()> {
    let folders: Vec<_> = env::args_os().skip(1).map(PathBuf::from).collect();
    if folders.is_empty() {
        return Err(io::Error::other("name at least one folder to scan"));
    }
    let mut out = io::stdout().lock();
    for folder in folders {
        let (mut files, mut lines, mut rejected) = (0, 0, 0);
        for path in files_in(&folder)? {
            let bytes = fs::read(&path)?;
            let text = String::from_utf8_lossy(&bytes);
            files += 1;
            lines += text.lines().count();
            if let Some((line, rule)) = first_finding(&text) {
                rejected += 1;
                writeln!(out, "{}:{line}: {rule}", path.display())?;
            }
        }
        writeln!(
            out,
            "{}: {rejected} of {files} files rejected ({lines} lines)",
            folder.display()
        )?;
    }
    Ok(())
}

fn first_finding(text: &str) -> Option<(usize, String)> {
    let mut scanner = Secrets::default().scanner();
    text.lines()
        .zip(1..)
        .find_map(|(line, number)| Some((number, scanner.next_line(line).pop()?.rule)))
}

/// Sorted, and without following links.
fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut pending, mut files) = (vec![folder.to_owned()], Vec::new());
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let kind = entry.file_type()?;
            if kind.is_dir() && !SKIPPED.iter().any(|name| entry.file_name() == *name) {
                pending.push(entry.path());
            } else if kind.is_file() {
                files.push(entry.path());
            }
        }
    }
    files.sort();
    Ok(files)
}
