//! Paths whose name alone says that they hold a secret.

/// Parts of a name that mark a `.env` file as a template without real values.
const TEMPLATE_WORDS: &[&str] =
    &["example", "examples", "sample", "template", "tmpl", "tpl", "dist", "schema"];
/// `.env.ts` is code that reads the environment.
const SOURCE_EXTENSIONS: &[&str] = &["ts", "js", "mjs", "cjs", "md"];
const KEY_STORE_EXTENSIONS: &[&str] =
    &["pem", "key", "p8", "p12", "pfx", "pkcs12", "jks", "jceks", "keystore", "ppk", "kdbx"];
const BACKUP_EXTENSIONS: &[&str] = &["bak", "backup", "old", "orig", "save"];
const SSH_KEYS: &[&str] = &["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_xmss"];
const CREDENTIAL_FILES: &[&str] = &[".netrc", "_netrc", ".git-credentials", ".pgpass", ".pypirc"];

/// The rule that makes a `/`-separated path secret-like, in any folder and letter case.
pub fn secret_path_rule(path: &str) -> Option<&'static str> {
    let path = path.to_ascii_lowercase();
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", &path));
    let name = without_backup_suffix(name);
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_under = |folder: &str| path.split('/').any(|part| part == folder);

    if is_env_file(name, extension) {
        Some(".env file")
    } else if is_under(".ssh") {
        Some(".ssh folder")
    } else if is_under(".gnupg") {
        Some(".gnupg folder")
    } else if KEY_STORE_EXTENSIONS.contains(&extension) {
        Some("key store")
    } else if is_ssh_key(name, extension) {
        Some("SSH private key")
    } else if CREDENTIAL_FILES.contains(&name)
        || (name == "credentials" && folders.ends_with(".aws"))
    {
        Some("credentials file")
    } else if path.contains("private_key") {
        Some("private_key in the path")
    } else {
        None
    }
}

fn without_backup_suffix(name: &str) -> &str {
    let name = name.trim_end_matches('~');
    match name.rsplit_once('.') {
        Some((stem, extension)) if BACKUP_EXTENSIONS.contains(&extension) => stem,
        _ => name,
    }
}

fn is_env_file(name: &str, extension: &str) -> bool {
    let is_variant = name
        .strip_prefix(".env")
        .is_some_and(|rest| rest == "rc" || rest.starts_with(['.', '-', '_']));
    (is_variant || extension == "env")
        && !SOURCE_EXTENSIONS.contains(&extension)
        && !name.split(['.', '-', '_']).any(|word| TEMPLATE_WORDS.contains(&word))
}

/// `id_rsa`, `id_rsa_work` and `id_rsa.deploy`, but neither the public half nor code about it.
fn is_ssh_key(name: &str, extension: &str) -> bool {
    const HARMLESS: &[&str] = &["pub", "rs", "py", "go", "rb", "java", "c", "h", "sh"];
    SSH_KEYS
        .iter()
        .filter_map(|key| name.strip_prefix(key))
        .any(|rest| !rest.starts_with(char::is_alphabetic))
        && !HARMLESS.contains(&extension)
        && !SOURCE_EXTENSIONS.contains(&extension)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secret_like_paths_name_their_rule() {
        for (rule, paths) in [
            (
                ".env file",
                ".env a/b/.ENV .env.local .env.production.local .env-prod prod.env .envrc .env~ .env.bak",
            ),
            (".ssh folder", ".ssh/config home/.SSH/id_rsa.pub .ssh"),
            (".gnupg folder", ".gnupg/pubring.kbx"),
            (
                "key store",
                "a.pem certs/Server.PEM tls.key a.p12 a.pfx a.jks release.keystore a.pem.bak",
            ),
            (
                "SSH private key",
                "id_rsa keys/ID_ED25519 id_ecdsa_sk id_rsa.old id_rsa_work id_rsa2 id_rsa.deploy",
            ),
            ("credentials file", ".netrc .git-credentials x/.aws/credentials"),
            ("private_key in the path", "src/private_key.rs My_Private_Keys/a.txt"),
        ] {
            for path in paths.split(' ') {
                assert_eq!(secret_path_rule(path), Some(rule), "{path}");
            }
        }
    }

    #[test]
    fn near_misses_are_ordinary() {
        let paths = ".env.example .env.local.sample .env.template example.env .env.d.ts src/env.rs env .environment \
                     .env/bin/python id_rsa.pub id_ed25519-cert.pub src/id_rsa.rs grid_rsa pem.rs src/key.rs \
                     keys/README.md monkey ssh/config docs/credentials é.日本 ";
        for path in paths.split(' ') {
            assert_eq!(secret_path_rule(path), None, "{path}");
        }
    }
}
