//! Makes any line of a script able to fail it, as a reader of `verify: |` expects.

use super::parse::parse;

/// `set -e` overlooks a failed `a && b` and a failed `! a`, so the status is also looked at between
/// lines. It shares the next line, so that line numbers hold.
const CHECK: &str = "case $? in 0) ;; *) exit ;; esac; ";

/// The script that is run for a command. One line, or a script that says `set +e`, stays as it is.
pub(crate) fn strict(command: &str) -> String {
    if !command.trim().contains('\n') || command.contains("set +e") {
        return command.into();
    }
    let mut script = String::from("set -e; ");
    let mut statement = String::new();
    for line in command.split_inclusive('\n') {
        let is_continued = statement.trim_end_matches('\n').ends_with('\\');
        if !statement.is_empty() && !is_continued && parse(&statement).is_ok() {
            script += CHECK;
            statement.clear();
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
