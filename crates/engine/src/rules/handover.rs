//! Reads from a change which packages and environment variables it newly needs.

use std::collections::BTreeSet;

use serde_json::Value;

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

/// The packages that a manifest asks for, with their versions. None if it cannot be read for them.
pub(crate) fn packages_in(path: &str, text: &str) -> Option<BTreeSet<String>> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let document: Value = match name {
        _ if text.trim().is_empty() => return Some(BTreeSet::new()),
        "package.json" | "composer.json" => serde_json::from_str(text).ok()?,
        "Cargo.toml" | "pyproject.toml" | "Pipfile" => toml::from_str(text).ok()?,
        _ if name.ends_with(".txt") || ["Gemfile", "go.mod"].contains(&name) => {
            let lines = text.lines().filter_map(|line| line.split('#').next()).map(str::trim);
            let is_package = |line: &&str| !line.is_empty() && !line.starts_with("--hash");
            return Some(lines.filter(is_package).map(str::to_owned).collect());
        }
        _ => return None,
    };
    let mut packages = BTreeSet::new();
    collect(&document, false, &mut packages);
    Some(packages)
}

/// `is_list` says whether `value` lists packages, or groups of them.
fn collect(value: &Value, is_list: bool, packages: &mut BTreeSet<String>) {
    let texts = value.as_array().into_iter().flatten().filter_map(Value::as_str);
    packages.extend(texts.filter(|_| is_list).map(str::to_owned));
    for (key, inner) in value.as_object().into_iter().flatten() {
        if is_list && !inner.is_array() {
            let version = inner.as_str().map_or_else(|| inner.to_string(), str::to_owned);
            packages.insert(format!("{key} {version}"));
        } else {
            let lists = key.to_lowercase().contains("dependenc")
                || ["require", "require-dev", "packages", "dev-packages"].contains(&key.as_str());
            collect(inner, is_list || lists, packages);
        }
    }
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

    #[test]
    fn a_manifest_is_read_for_its_packages_alone() {
        let read = |path, text| Vec::from_iter(packages_in(path, text).unwrap());
        let node = r#"{"scripts": {"a": "b"}, "files": ["c"], "devDependencies": {"ky": "^1"}}"#;
        assert_eq!(read("web/package.json", node), ["ky ^1"]);
        let python = "[project]\nname = 'a'\ndependencies = ['flask>=3']\n[dependency-groups]\ndev = ['ruff']";
        assert_eq!(read("pyproject.toml", python), ["flask>=3", "ruff"]);
        assert_eq!(read("requirements.txt", "# Web\nflask==3 # pinned\n"), ["flask==3"]);
        assert_eq!((packages_in("uv.lock", "x"), packages_in("package.json", "{")), (None, None));
    }
}
