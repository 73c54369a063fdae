//! Credentials that can be told by their prefix, alphabet and length.

use std::ops::RangeInclusive;

use crate::values::{is_word_byte, looks_random, run};

#[derive(Clone, Copy)]
enum Alphabet {
    UpperAndDigits,
    Hex,
    Alphanumeric,
    /// Letters, digits and the given punctuation.
    With(&'static [u8]),
}

impl Alphabet {
    fn holds(self, byte: u8) -> bool {
        match self {
            Self::UpperAndDigits => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Self::Hex => byte.is_ascii_hexdigit(),
            Self::Alphanumeric => byte.is_ascii_alphanumeric(),
            Self::With(punctuation) => byte.is_ascii_alphanumeric() || punctuation.contains(&byte),
        }
    }
}

const URL_SAFE: Alphabet = Alphabet::With(b"_-");
const DOTTED: Alphabet = Alphabet::With(b"_-.");
/// No credential is longer. The bound also keeps the time for a line linear.
pub(crate) const LONGEST: usize = 8192;

/// The rule's name, its prefixes, and the alphabet and length of what follows a prefix.
type Shape = (&'static str, &'static [&'static str], Alphabet, RangeInclusive<usize>);

const SHAPES: &[Shape] = &[
    ("AWS access key", &["AKIA", "ASIA"], Alphabet::UpperAndDigits, 16..=16),
    ("GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], Alphabet::Alphanumeric, 30..=255),
    ("GitHub token", &["github_pat_"], Alphabet::With(b"_"), 40..=255),
    ("GitLab token", &["glpat-", "gldt-", "glrt-", "glptt-"], URL_SAFE, 20..=255),
    ("Anthropic key", &["sk-ant-"], URL_SAFE, 20..=255),
    ("OpenRouter key", &["sk-or-v1-"], Alphabet::Hex, 64..=64),
    ("OpenAI key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], URL_SAFE, 20..=255),
    ("provider API key", &["sk-"], URL_SAFE, 20..=255),
    ("Google API key", &["AIza"], URL_SAFE, 35..=35),
    ("Google OAuth secret", &["GOCSPX-"], URL_SAFE, 28..=28),
    ("Google OAuth token", &["ya29."], DOTTED, 40..=2048),
    ("Groq key", &["gsk_"], Alphabet::Alphanumeric, 48..=64),
    ("xAI key", &["xai-"], Alphabet::Alphanumeric, 60..=100),
    ("Hugging Face token", &["hf_"], Alphabet::Alphanumeric, 34..=40),
    (
        "Slack token",
        &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-"],
        URL_SAFE,
        20..=255,
    ),
    ("Slack webhook", &["hooks.slack.com/services/"], Alphabet::With(b"/"), 40..=100),
    ("Discord webhook", &["discord.com/api/webhooks/"], Alphabet::With(b"/_-"), 70..=120),
    ("Stripe key", &["sk_live_", "rk_live_"], Alphabet::Alphanumeric, 20..=255),
    ("SendGrid key", &["SG."], DOTTED, 66..=66),
    ("npm token", &["npm_"], Alphabet::Alphanumeric, 36..=36),
    ("PyPI token", &["pypi-AgE"], URL_SAFE, 50..=2048),
    ("RubyGems key", &["rubygems_"], Alphabet::Hex, 48..=48),
    ("Docker Hub token", &["dckr_pat_"], URL_SAFE, 27..=64),
    ("DigitalOcean token", &["dop_v1_", "doo_v1_", "dor_v1_"], Alphabet::Hex, 64..=64),
    ("Shopify token", &["shpat_", "shpss_", "shpca_"], Alphabet::Hex, 32..=32),
    ("Vault token", &["hvs."], URL_SAFE, 90..=255),
    ("age secret key", &["AGE-SECRET-KEY-1"], Alphabet::UpperAndDigits, 58..=58),
    ("Azure storage key", &["AccountKey="], Alphabet::With(b"+/"), 86..=86),
];

/// For each first byte, the second bytes (modulo 64) with which some prefix starts.
const OPENINGS: [u64; 256] = {
    let mut openings = [0; 256];
    let mut shape = 0;
    while shape < SHAPES.len() {
        let mut prefix = 0;
        while prefix < SHAPES[shape].1.len() {
            let bytes = SHAPES[shape].1[prefix].as_bytes();
            openings[bytes[0] as usize] |= 1 << (bytes[1] % 64);
            prefix += 1;
        }
        shape += 1;
    }
    openings
};

/// The rule and length of the credential with which `text` starts.
pub(crate) fn credential_at(text: &[u8]) -> Option<(&'static str, usize)> {
    let [first, second, ..] = *text else { return None };
    if OPENINGS[usize::from(first)] & (1 << (second % 64)) == 0 {
        return None;
    }
    SHAPES.iter().find_map(|(rule, prefixes, alphabet, length)| {
        let rest = prefixes.iter().find_map(|prefix| text.strip_prefix(prefix.as_bytes()))?;
        let body = run(&rest[..rest.len().min(length.end() + 1)], |byte| alphabet.holds(byte));
        // A full stop after a credential belongs to the sentence.
        let body = body.strip_suffix(b".").unwrap_or(body);
        let ends_here = !rest.get(body.len()).is_some_and(u8::is_ascii_alphanumeric);
        (length.contains(&body.len()) && ends_here && !reads_as_words(body))
            .then_some((*rule, text.len() - rest.len() + body.len()))
    })
}

/// `sk-ecdsa-sha2-nistp256-cert` and `sk-fading-circle-container` are names.
fn reads_as_words(body: &[u8]) -> bool {
    let is_word = |part: &[u8]| {
        part.len() < 16 && part.iter().filter(|byte| byte.is_ascii_digit()).count() < 8
    };
    body.split(|byte| !byte.is_ascii_alphanumeric())
        .all(|part| is_word(part) && !looks_random(part))
}

/// The length of the JSON Web Token with which `text` starts.
///
/// Test suites are full of expired ones, so they are masked but not rejected.
pub(crate) fn web_token_at(text: &[u8]) -> Option<usize> {
    if !text.starts_with(b"eyJ") {
        return None;
    }
    let dotted = run(&text[..text.len().min(LONGEST)], |byte| {
        is_word_byte(byte) || byte == b'-' || byte == b'.'
    });
    let mut parts = dotted.split(|&byte| byte == b'.');
    let (header, claims, signature) = (parts.next()?, parts.next()?, parts.next()?);
    (header.len() >= 10 && claims.starts_with(b"ey"))
        .then_some(header.len() + claims.len() + signature.len() + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_matches_at_its_length_and_not_below() {
        for (rule, prefixes, _, length) in SHAPES {
            for prefix in *prefixes {
                let token: String =
                    prefix.chars().chain("A1B2C3".chars().cycle().take(*length.start())).collect();
                assert_eq!(
                    credential_at(format!("{token}.").as_bytes()),
                    Some((*rule, token.len())),
                    "{prefix}"
                );
                assert_eq!(credential_at(&token.as_bytes()[..prefix.len() + 9]), None, "{prefix}");
            }
        }
    }

    #[test]
    fn names_with_a_credentials_prefix_do_not_match() {
        for name in [
            "sk-ecdsa-sha2-nistp256-cert-v01@openssh.com",
            "sk-fading-circle-container-large",
            "sk-ant-api03-put-the-key-in-here",
            "github_pat_is_read_from_the_environment_when_it_is_set",
            "npm_config_registry_and_other_long_names",
            "ASIAPACIFICREGIONNUMBERONE",
        ] {
            assert_eq!(credential_at(name.as_bytes()), None, "{name}");
        }
    }
}
