//! Where a shell or an interpreter takes its code from.

use super::Word;

const SHELLS: &[&str] = &[
    "sh", "bash", "ash", "dash", "zsh", "ksh", "mksh", "rbash", "fish", "csh", "tcsh", "$shell",
    "$bash",
];
const STANDARD_INPUT: &[&str] = &["-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"];

pub(super) enum Code<'a> {
    /// On the command line, with its positional parameters.
    Text(Word, &'a [Word]),
    File(&'a Word),
    Input,
}

/// An interpreter's options, as letters.
struct Options {
    /// The code follows.
    inline: &'static str,
    /// A value follows.
    valued: &'static str,
    /// No file is run: it is only checked, or a module is run in its place.
    no_file: &'static str,
}

pub(crate) fn is_shell(program: &str) -> bool {
    SHELLS.contains(&program)
}

pub(super) fn code_of<'a>(program: &str, args: &'a [Word]) -> Option<Code<'a>> {
    let is_version = |character: char| character.is_ascii_digit() || character == '.';
    let options = match program.trim_end_matches(is_version) {
        _ if program == "eval" => return Some(Code::Text(Word::join(args), &[])),
        _ if program == "trap" => {
            let action = args.iter().find(|arg| !arg.text.starts_with('-'))?;
            return Some(Code::Text(action.clone(), &[]));
        }
        _ if program == "." || program == "source" => {
            Options { inline: "", valued: "", no_file: "" }
        }
        _ if is_shell(program) => Options { inline: "c", valued: "oO", no_file: "n" },
        "python" | "pypy" => Options { inline: "c", valued: "WX", no_file: "mV" },
        "node" | "nodejs" | "tsx" | "ts-node" => {
            Options { inline: "ep", valued: "r", no_file: "cv" }
        }
        "deno" | "bun" => {
            return args.iter().find(|arg| has_script_extension(&arg.text)).map(Code::File);
        }
        "ruby" | "perl" | "lua" | "rscript" => {
            Options { inline: "eE", valued: "Ir", no_file: "cv" }
        }
        "php" => Options { inline: "r", valued: "d", no_file: "lvS" },
        _ => return None,
    };
    let (mut is_inline, mut reads_input) = (false, false);
    let mut rest = args;
    while let Some((word, after)) = rest.split_first() {
        rest = after;
        let arg = word.text.as_str();
        let mut takes_value = false;
        if STANDARD_INPUT.contains(&arg) {
            return Some(Code::Input);
        } else if let Some(long) = arg.strip_prefix("--") {
            match long {
                "version" | "help" | "check" | "test" | "run" => return None,
                "eval" | "print" => is_inline = true,
                _ => takes_value = ["require", "import", "loader", "rcfile"].contains(&long),
            }
        } else if let Some(letters) = arg.strip_prefix(['-', '+']) {
            for (at, letter) in letters.char_indices() {
                if options.no_file.contains(letter) {
                    return None;
                }
                is_inline |= options.inline.contains(letter);
                reads_input |= letter == 's' && is_shell(program);
                if options.valued.contains(letter) || letter == 'M' {
                    takes_value = at + 1 == letters.len();
                    break;
                }
            }
        } else if is_inline {
            return Some(Code::Text(word.clone(), after));
        } else {
            return Some(if reads_input { Code::Input } else { Code::File(word) });
        }
        if takes_value {
            rest = rest.get(1..)?;
        }
    }
    (!is_inline).then_some(Code::Input)
}

pub(super) fn has_script_extension(path: &str) -> bool {
    const EXTENSIONS: &[&str] = &["sh", "bash", "py", "js", "mjs", "cjs", "ts", "mts", "rb", "pl"];
    path.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}
