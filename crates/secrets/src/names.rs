//! Which names of variables, fields and headers sound as if they held a secret.

use crate::values::{is_one_of, mentions};

/// How sure a name makes us that its value is secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sound {
    /// `password`, `client_secret`, `apiKey`.
    Secret,
    /// `token` or `auth`, which lexers and routers use too.
    Ambiguous,
}

const SECRET_ENDINGS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "secret",
    "apikey",
    "accesskey",
    "secretkey",
    "authtoken",
    "secret_key_base",
];
const AMBIGUOUS_WORDS: &[&str] =
    &["token", "auth", "credential", "credentials", "pass", "pwd", "pat", "cookie"];
/// Words that leave no doubt about a following `key`, `token` or `pass`.
const QUALIFIERS: &[&str] = &[
    "api",
    "access",
    "secret",
    "private",
    "auth",
    "refresh",
    "session",
    "bearer",
    "signing",
    "encryption",
    "master",
    "account",
    "oauth",
    "db",
    "smtp",
];

/// Only the end of a name counts: `token_type` and `password_file` hold no secret.
pub(crate) fn sound_of(name: &[u8]) -> Option<Sound> {
    let ends_with = |ending: &str| {
        name.len() >= ending.len() && mentions(&name[name.len() - ending.len()..], ending)
    };
    if SECRET_ENDINGS.iter().any(|ending| ends_with(ending)) {
        return Some(Sound::Secret);
    }
    let (before, last) = split_last_word(name);
    if is_one_of(last, &["key", "token", "pass", "pwd"])
        && is_one_of(split_last_word(before).1, QUALIFIERS)
    {
        return Some(Sound::Secret);
    }
    is_one_of(last, AMBIGUOUS_WORDS).then_some(Sound::Ambiguous)
}

/// Splits `db_password`, `db-password` and `dbPassword` alike.
pub(crate) fn split_last_word(name: &[u8]) -> (&[u8], &[u8]) {
    let end = name.iter().rposition(u8::is_ascii_alphabetic).map_or(0, |last| last + 1);
    let starts_word = |at: &usize| {
        let (before, here) = (name[at - 1], name[*at]);
        !before.is_ascii_alphabetic() || (before.is_ascii_lowercase() && here.is_ascii_uppercase())
    };
    name[..end].split_at((1..end).rev().find(starts_word).unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_of_a_name_decides() {
        for (sound, names) in [
            (
                Some(Sound::Secret),
                "PGPASSWORD client_secret apiKey X-Api-Key AWS_SECRET_ACCESS_KEY DB_PASS API_KEY_2",
            ),
            (Some(Sound::Ambiguous), "token GITHUB_TOKEN nextToken _auth"),
            (
                None,
                "token_type max_tokens password_file author key sort_key bypass compat secretary _ ",
            ),
        ] {
            for name in names.split(' ') {
                assert_eq!(sound_of(name.as_bytes()), sound, "{name}");
            }
        }
    }
}
