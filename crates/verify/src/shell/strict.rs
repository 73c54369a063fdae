//! Makes any line of a script able to fail it, as a reader of `verify: |` expects.

use super::parse::parse;

/// `set -e` overlooks a failed `a && b` and a failed `! a`, so the status is also looked at between
/// lines. It shares the next line, so that line numbers hold.
const CHECK: &str = "case $? in 0) ;; *) exit ;; esac; ";

/// What goes before a command. One line stays as it is.
pub(super) fn opening(command: &str) -> &'static str {
    if command.trim().contains('\n') { "set -e; " } else { "" }
}

/// The script that is run for a command. Lines between `set +e` and `set -e` are not checked.
pub(crate) fn strict(command: &str) -> String {
    let mut script = String::from(opening(command));
    if script.is_empty() {
        return command.into();
    }
    let (mut statement, mut is_checked) = (String::new(), true);
    for line in command.split_inclusive('\n') {
        let is_continued = statement.trim_end_matches('\n').ends_with('\\');
        if !statement.is_empty() && !is_continued && parse(&statement).is_ok() {
            script += if is_checked { CHECK } else { "" };
            statement.clear();
        }
        let (on, off) = (line.rfind("set -e"), line.rfind("set +e"));
        if on != off && !line.trim_start().starts_with('#') {
            is_checked = on > off;
        }
        statement += line;
        script += line;
    }
    script
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_goes_between_statements_and_never_inside_one() {
        let checks = |command| strict(command).matches(CHECK).count();
        assert_eq!(checks("a && b\n! c\nd\n"), 2);
        for whole in
            ["a &&\nb", "a |\nb", "a \\\nb", "echo 'a\nb'", "cat <<E\na\nE\n", "if a\nthen b\nfi"]
        {
            assert_eq!(checks(whole), 0, "{whole}");
        }
        assert_eq!(strict("a; b"), "a; b");
    }
}
