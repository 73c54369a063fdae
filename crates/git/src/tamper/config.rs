//! Takes harmless sections of git's configuration from one text and the rest from another.

/// Editors write `branch` sections at any time, and so does Git LFS its own.
pub(super) const LET_BE: &[&str] = &["branch", "lfs"];
/// All that Git LFS records by itself. Its other keys can name programs.
const LFS_KEYS: &[&str] = &["repositoryformatversion", "access", "locksverify"];

/// The name of the section that a line opens, provided that the line holds nothing else.
fn section_name(line: &str) -> Option<&str> {
    let inner = line.trim().strip_prefix('[')?.strip_suffix(']')?;
    let Some((name, quoted)) = inner.split_once(' ') else { return Some(inner) };
    let subsection = quoted.strip_prefix('"')?.strip_suffix('"')?;
    (!subsection.contains(['"', '\\'])).then_some(name)
}

/// Whether git can read this line only as one setting of the section, or as nothing.
fn is_plain_setting(section: &str, line: &str) -> bool {
    let line = line.trim();
    let key = line.split('=').next().unwrap_or_default().trim();
    let is_key = key.chars().all(|character| character.is_ascii_alphanumeric() || character == '-')
        && (section != "lfs" || LFS_KEYS.contains(&key));
    (line.is_empty() || line.starts_with(['#', ';']) || is_key) && !line.ends_with('\\')
}

/// The named sections, and everything else.
fn part(text: &str, names: &[&str]) -> (String, String) {
    let mut sections: Vec<Vec<&str>> = Vec::new();
    let mut is_continued = false;
    for line in text.split_inclusive('\n') {
        match sections.last_mut() {
            Some(section) if is_continued || !line.trim_start().starts_with('[') => {
                section.push(line);
            }
            _ => sections.push(vec![line]),
        }
        is_continued = line.trim_end().ends_with('\\');
    }
    let (mut named, mut rest) = (String::new(), String::new());
    for lines in sections {
        let name = section_name(lines[0]).filter(|name| names.contains(name));
        let is_named =
            name.is_some_and(|name| lines[1..].iter().all(|line| is_plain_setting(name, line)));
        let text = if is_named { &mut named } else { &mut rest };
        text.extend(lines);
        text.extend((!text.ends_with('\n')).then_some('\n'));
    }
    (named, rest)
}

/// `baseline`, but with the named sections of `current`. Either text is kept exactly if it can be.
pub(super) fn with_sections(baseline: &str, current: &str, names: &[&str]) -> String {
    let ((old_named, old_rest), (new_named, new_rest)) =
        (part(baseline, names), part(current, names));
    if old_rest == new_rest {
        current.to_owned()
    } else if old_named == new_named {
        baseline.to_owned()
    } else {
        old_rest + &new_named
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CORE: &str = "[core]\n\tbare = false\n";
    const BRANCH: &str = "[branch \"a]b\"]\n\tvscode-merge-base = origin/main\n";

    #[test]
    fn branch_keys_stay_while_the_rest_is_undone() {
        let current = format!("{BRANCH}{CORE}");
        assert_eq!(with_sections(CORE, &current, LET_BE), current);
        let current = format!("{CORE}\thooksPath = x\n{BRANCH}");
        assert_eq!(with_sections(CORE, &current, LET_BE), format!("{CORE}{BRANCH}"));
    }

    #[test]
    fn other_keys_cannot_pass_for_branch_keys() {
        let indented = format!("{CORE}{BRANCH}\t [core]\n\thooksPath = x\n");
        assert_eq!(with_sections(CORE, &indented, LET_BE), format!("{CORE}{BRANCH}"));
        for added in [
            "[branch \"a\"] [core] hooksPath = x\n",
            "[branch \"a\"][core \"b\"]\n\thooksPath = x\n",
            "[branch \"a\"]\n\tx = \\\n",
            "[lfs \"customtransfer.x\"]\n\tpath = x\n",
        ] {
            assert_eq!(with_sections(CORE, &format!("{CORE}{added}"), LET_BE), CORE, "{added}");
        }
    }
}
