//! Reads from a change which environment variables it newly needs.

/// What stands before a variable's name where code reads it.
const READERS: [&str; 15] = [
    "environ[",
    "environ.get(",
    "getenv(",
    "Getenv(",
    "LookupEnv(",
    "process.env.",
    "process.env[",
    "import.meta.env.",
    "ENV[",
    "ENV.fetch(",
    "env::var(",
    "env::var_os(",
    "env(",
    "env.get(",
    "GetEnvironmentVariable(",
];
/// Nobody has to set these.
const GIVEN: [&str; 9] =
    ["CI", "HOME", "LANG", "NODE_ENV", "PATH", "PWD", "TERM", "TMPDIR", "USER"];

/// Each variable that a line of this file reads, or lists as an example.
pub(crate) fn variables_in<'l>(path: &str, line: &'l str) -> Vec<&'l str> {
    let name_at = |text: &'l str| {
        let is_part = |letter: char| letter.is_alphanumeric() || letter == '_';
        let name = text.split(|letter| !is_part(letter)).next()?;
        let is_upper = name.starts_with(|first: char| first.is_ascii_uppercase())
            && !name.contains(char::is_lowercase);
        (is_upper && !GIVEN.contains(&name)).then_some(name)
    };
    if path.rsplit('/').next().is_some_and(|name| name.starts_with(".env.")) {
        let line = line.trim_start_matches("export ");
        return Vec::from_iter(name_at(line).filter(|name| line[name.len()..].starts_with('=')));
    }
    let places = READERS.iter().flat_map(|reader| line.match_indices(reader));
    let read = |(start, reader): (usize, &str)| {
        let rest = &line[start + reader.len()..];
        name_at(if reader.ends_with('.') { rest } else { rest.strip_prefix(['"', '\''])? })
    };
    places.filter_map(read).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_found_where_code_reads_them() {
        assert_eq!(variables_in("a.py", "x = os.environ.get('FEE') or 5"), ["FEE"]);
        assert_eq!(variables_in("a.js", "f(process.env.API_URL, process.env.HOME)"), ["API_URL"]);
        assert_eq!(variables_in("web/.env.example", "MAIL_PORT=25"), ["MAIL_PORT"]);
        for line in ["getenv(NAME)", "getenv('lower')", "getenv('Aé')", "getenv('", "FEE=5"] {
            assert_eq!(variables_in("a.py", line), [""; 0], "{line}");
        }
    }
}
