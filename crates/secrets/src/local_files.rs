//! The files in which a project keeps its secrets out of git, such as `.env`.

use crate::environment::secrets_in;
use crate::paths::secret_path_rule;
use crate::{MASK, Secrets};

/// Besides secret-like paths, and names with `secret` or the like in them.
const LOCAL_SETTINGS: &[&str] = &[
    ".npmrc",
    ".yarnrc.yml",
    ".dev.vars",
    "auth.json",
    "database.yml",
    "local_settings.py",
    "local.properties",
    "local.settings.json",
];
const NAME_PARTS: &[&str] = &[
    "secret",
    "credential",
    "password",
    "service-account",
    "service_account",
    "serviceaccount",
    ".token",
    "_token",
    ".local.",
    ".tfvars",
];

/// Whether an untracked file at this `/`-separated path is a usual place for secrets.
pub fn may_hold_secrets(path: &str) -> bool {
    let lower = path.to_ascii_lowercase();
    let (folders, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
    secret_path_rule(path).is_some()
        || LOCAL_SETTINGS.contains(&name)
        || NAME_PARTS.iter().any(|part| name.contains(part))
        || folders
            .split('/')
            .any(|folder| ["secrets", "credentials"].contains(&folder.trim_start_matches('.')))
}

/// Each `NAME=value` or `name: value` in such a file, with the value's quotes or comment removed.
pub fn assignments(text: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    let mut rest = text.trim_start_matches('\u{feff}');
    while !rest.is_empty() {
        let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
        let separator = [line.find('='), line.find(": ")].into_iter().flatten().min();
        let whole = std::mem::replace(&mut rest, after);
        let Some(separator) = separator else { continue };
        let name = line[..separator].trim().rsplit([' ', ':', '#', '{']).next().unwrap_or_default();
        let value = whole[separator + 1..].trim_start_matches([' ', '\t']);
        let quote = value.chars().next().filter(|first| ['"', '\'', '`'].contains(first));
        let value = match quote.and_then(|quote| value[1..].split_once(quote)) {
            Some((quoted, _)) => quoted,
            None => value.lines().next().unwrap_or_default().split(" #").next().unwrap_or_default(),
        };
        found.push((name.trim_matches(['"', '\'']).to_owned(), value.trim().to_owned()));
    }
    found
}

/// What such a file gives to [`Secrets::learn`]. A file of one word, as Rails and Docker Compose
/// have, is a value with no name.
pub fn values_in(text: &str) -> Vec<(String, String)> {
    let bare = text.trim();
    let is_one_word = !bare.trim_end_matches('=').contains(['=', ':', ' ', '\n']);
    let mut found =
        if is_one_word { vec![("SECRET".into(), bare.into())] } else { assignments(text) };
    found.retain(|(name, value)| !secrets_in(name, value).is_empty());
    found
}

impl Secrets {
    /// The text with [`MASK`] for each known value and each certain credential. Unlike
    /// [`redact`](Self::redact), it leaves `DB_PASSWORD=postgres`, so that tests still run on it.
    pub fn mask(&self, text: &str) -> String {
        let (mut scanner, mut masked) = (self.scanner(), String::new());
        for line in text.split_inclusive('\n') {
            let mut done = 0;
            for finding in scanner.next_line(line) {
                masked.extend([line.get(done..finding.range.start).unwrap_or_default(), MASK]);
                done = finding.range.end;
            }
            masked += line.get(done..).unwrap_or_default();
        }
        masked
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::noise;

    fn masked(text: &str) -> String {
        let secrets = Secrets::default();
        secrets.clone().learn(values_in(text));
        secrets.mask(text)
    }

    #[test]
    fn an_unusual_value_is_masked_however_it_is_written() {
        for line in [
            "DB_PASSWORD=@\n",
            "\u{feff}API_KEY=@\r\n",
            "export API_KEY = \"@\" # live\n",
            "# OLD_TOKEN='@'",
            "API_KEY=@ # live",
            "DATABASE_URL=postgres://app:@@db/app\n",
            "  \"clientSecret\": \"@\",\n",
            "  password: @\n",
            "//host/:_authToken=@\n",
            "TLS_KEY=\"first\n@\n\"\n",
        ] {
            let text = line.replacen('@', &noise(24), 1);
            assert_eq!(masked(&text), line.replacen('@', MASK, 1));
        }
        assert_eq!(masked(&noise(32)), MASK);
    }

    #[test]
    fn an_ordinary_value_stays() {
        let text = format!("DB_PASSWORD=postgres\nPORT=3000\nRELEASE={}\nODD=\"é\n=\n", noise(24));
        assert_eq!(masked(&text), text);
    }
}
