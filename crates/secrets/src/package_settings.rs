//! Takes the credentials out of a package manager's or git's settings, and leaves the mirrors and
//! proxies.

use crate::Secrets;
use crate::names::sound_of;
use crate::values::{is_one_of, mentions};

/// Names that give or lead to a credential, and do not sound like one.
const LOGIN_WORDS: &[&str] = &[
    "username",
    "npmAuthIdent",
    "npmAlwaysAuth",
    "tokenHelper",
    "helper",
    "extraheader",
    "signingkey",
    "gpgsign",
    "sshcommand",
    "key",
    "keyfile",
    "httpsKeyFilePath",
    "client_ssl_cert_key",
    "oauth",
    "bearer",
];
const LOGIN_ELEMENTS: &[&str] =
    &["servers", "packageSourceCredentials", "apikeys", "clientCertificates"];
/// Bundler's other names with two underscores stand for a host, and hold its login.
const BUNDLER_GROUPS: &[&str] =
    &["BUNDLE_MIRROR__", "BUNDLE_BUILD__", "BUNDLE_LOCAL__", "BUNDLE_GEM__"];

/// The text of the settings file `name`, less its credentials. A proxy keeps its login, without
/// which nothing could be fetched.
pub fn without_credentials(name: &str, text: &str) -> String {
    if text.trim_start_matches('\u{feff}').trim_start().starts_with('<') {
        return without_login_elements(text);
    }
    let is_yaml = name.ends_with(".yml") || name.ends_with(".yaml");
    let (is_json, mut is_continued) = (name.ends_with(".json"), false);
    let clean = |line: &str| {
        let plain = if is_about_proxy(line) { line.into() } else { without_logins_in_urls(line) };
        // Without a line that opens or continues something, the rest would not parse.
        let continues = line.trim_end().ends_with('\\');
        let is_structure = std::mem::replace(&mut is_continued, continues)
            || continues
            || !is_json && line.trim_end().ends_with(['{', '[', '(']);
        if is_structure || !gives_credential(&plain) {
            return Secrets::default().mask(&plain);
        }
        // A mapping that lost its only member would no longer be one.
        match line.split_once(": ").filter(|_| is_yaml && line.starts_with(' ')) {
            Some((key, value)) if value.trim() == "true" => format!("{key}: false\n"),
            Some((key, _)) => format!("{key}: null\n"),
            None => String::new(),
        }
    };
    let cleaned: String = text.split_inclusive('\n').map(clean).collect();
    if is_json && cleaned != text { "{}\n".into() } else { cleaned }
}

/// Whether a line's or a variable's name is that of a proxy. `GOPROXY` names a mirror.
pub(crate) fn is_about_proxy(line: &str) -> bool {
    let name = line.split(['=', ':']).next().unwrap_or_default().as_bytes();
    mentions(name, "proxy") && !mentions(name, "goproxy")
}

/// Drops `user:password@` from each address, and conda's `/t/TOKEN`.
pub fn without_logins_in_urls(text: &str) -> String {
    let mut parts = text.split("://");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let host_end = part.find(['/', ' ', '"', '\'', '\n', '<']).unwrap_or(part.len());
        let (authority, path) = part.split_at(host_end);
        let is_git_user = authority.starts_with("git@");
        let host =
            authority.rsplit_once('@').filter(|_| !is_git_user).map_or(authority, |(_, host)| host);
        let after_token =
            path.strip_prefix("/t/").and_then(|rest| rest.find('/').map(|end| &rest[end..]));
        plain.extend(["://", host, after_token.unwrap_or(path)]);
    }
    plain
}

fn gives_credential(line: &str) -> bool {
    let line = line.trim();
    if !Secrets::default().find(line).is_empty() {
        return true;
    } else if line.starts_with('[') || is_about_proxy(line) {
        return false;
    }
    let name = line.split(':').next().unwrap_or_default();
    let is_hosts_login = name.starts_with("BUNDLE_")
        && name.contains("__")
        && !BUNDLER_GROUPS.iter().any(|group| name.starts_with(group));
    // A table or a block may be written on one line.
    let settings = line
        .split(['{', ';'])
        .flat_map(|part| if line.contains('{') { part.split(',').collect() } else { vec![part] });
    is_hosts_login
        || settings
            .filter_map(key_of)
            .any(|key| sound_of(key.as_bytes()).is_some() || is_one_of(key.as_bytes(), LOGIN_WORDS))
}

/// The last word of the key in `key=value`, `key: value` or `key value`.
fn key_of(setting: &str) -> Option<&str> {
    let (key, _) = setting.trim_start().split_once(['=', ' ', '\t', '('])?;
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let word =
        key.trim_end_matches(['"', '\'', ':']).rsplit(|letter| !is_in_word(letter)).next()?;
    Some(word)
}

/// For Maven and NuGet.
fn without_login_elements(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(start) = rest.find('<') {
        kept += &without_logins_in_urls(&rest[..start]);
        rest = &rest[start..];
        let name = rest[1..].split(['>', ' ', '/', '\n']).next().unwrap_or_default();
        let is_login =
            is_one_of(name.as_bytes(), LOGIN_ELEMENTS) || sound_of(name.as_bytes()).is_some();
        let tag_end = rest.find('>').map_or(rest.len(), |end| end + 1);
        let closing = format!("</{name}>");
        let whole = (is_login || name == "proxies").then(|| rest.find(&closing)).flatten();
        let (piece, after) = rest.split_at(whole.map_or(tag_end, |end| end + closing.len()));
        if name == "proxies" {
            kept += piece;
        } else if !is_login {
            kept += &without_logins_in_urls(piece);
        }
        rest = after;
    }
    kept + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_only_speaks_of_credentials_stays() {
        for text in [
            "global-credential-providers = [\n  \"cargo:token\",\n]\n",
            "[alias]\n\tkey = \"!f() { \\\n\t\tgit config user.key x; \\\n\t}; f\"\n\tk = log --grep token\n",
        ] {
            assert_eq!(without_credentials("config", text), text);
        }
    }

    #[test]
    fn credentials_go_and_mirrors_and_proxies_stay() {
        for (name, text, expected) in [
            (
                ".npmrc",
                "registry=https://auth.example.com/\r\n//auth.example.com/:_authToken=x\r\n_auth=x\nhttps-proxy=http://me:x@proxy\n",
                "registry=https://auth.example.com/\r\nhttps-proxy=http://me:x@proxy\n",
            ),
            (
                "pip.conf",
                "[global]\nindex-url = https://me:p@ss@pypi/simple",
                "[global]\nindex-url = https://pypi/simple",
            ),
            (
                ".yarnrc.yml",
                "npmAuthToken: x\nnpmRegistries:\n  //host:\n    npmAlwaysAuth: true\n    npmAuthIdent: me:x\n",
                "npmRegistries:\n  //host:\n    npmAlwaysAuth: false\n    npmAuthIdent: null\n",
            ),
            (
                "config.toml",
                "[registries.ours]\nindex = \"ssh://git@host/x\"\ntoken = \"x\"\n",
                "[registries.ours]\nindex = \"ssh://git@host/x\"\n",
            ),
            (
                "init.gradle",
                "credentials {\n  username 'me'\n  password = 'x'\n}\n",
                "credentials {\n}\n",
            ),
            (
                "bunfig.toml",
                "[install]\nregistry = { url = \"u\", token = \"x\" }\n",
                "[install]\n",
            ),
            ("env", "GOPROXY=https://me:x@host,direct\n", "GOPROXY=https://host,direct\n"),
            (
                "config",
                "BUNDLE_JOBS: \"4\"\nBUNDLE_GEMS__HOST__COM: \"me:x\"\n",
                "BUNDLE_JOBS: \"4\"\n",
            ),
            (
                ".condarc",
                "channels:\n  - https://host/t/xy-123/ours\n",
                "channels:\n  - https://host/ours\n",
            ),
            (
                "gradle.properties",
                "repoPassword=x\nsystemProp.http.proxyPassword=y\n",
                "systemProp.http.proxyPassword=y\n",
            ),
            (
                ".gitconfig",
                "[credential]\n\thelper = store\n[url \"https://x:y@host/\"]\n",
                "[credential]\n[url \"https://host/\"]\n",
            ),
            ("config.json", "{\"config\": {\n\"github-oauth\": {\n\"host\": \"x\"}}}", "{}\n"),
            (
                "settings.xml",
                "<s><servers><password>x</password></servers><gpg.passphrase>x</gpg.passphrase><url>https://me:x@host</url><proxies><password>y</password></proxies></s>",
                "<s><url>https://host</url><proxies><password>y</password></proxies></s>",
            ),
        ] {
            assert_eq!(without_credentials(name, text), expected, "{name}");
        }
    }
}
