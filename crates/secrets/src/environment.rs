//! The values of the run's secret-named environment variables.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::Secrets;
use crate::context::url_password;
use crate::names::{Sound, sound_of, split_last_word};
use crate::package_settings::is_about_proxy;
use crate::shapes::LONGEST;
use crate::values::{
    has_letter_and_digit, is_example, is_one_of, is_reference, looks_random, mentions,
};

/// The environment variables that hold model providers' keys and tokens.
pub const PROVIDER_KEYS: &[&str] = &[
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AZURE_OPENAI_API_KEY",
    "CEREBRAS_API_KEY",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    "COHERE_API_KEY",
    "DEEPSEEK_API_KEY",
    "FIREWORKS_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "GROQ_API_KEY",
    "MISTRAL_API_KEY",
    "MOONSHOT_API_KEY",
    "OPENAI_API_KEY",
    "OPENCODE_API_KEY",
    "OPENROUTER_API_KEY",
    "PERPLEXITY_API_KEY",
    "TOGETHER_API_KEY",
    "XAI_API_KEY",
];

/// Whether a variable is kept from commands: a provider's key, a credential of a known shape, or a
/// long and unusual value under a secret's name. A proxy's login is not, since all need it.
pub fn is_secret_variable(name: &str, value: &str) -> bool {
    if is_about_proxy(name) && value.contains("://") {
        return false;
    }
    PROVIDER_KEYS.contains(&name)
        || !secrets_in(name, value).is_empty()
        || !Secrets::default().find(value).is_empty()
}

/// Searches for known values, and names the variable that each came from.
pub(crate) struct KnownValues {
    searcher: AhoCorasick,
    variables: Vec<String>,
}

impl KnownValues {
    /// `None` if no variable holds a secret.
    pub(crate) fn new(vars: impl IntoIterator<Item = (String, String)>) -> Option<Self> {
        let (mut variables, mut spellings) = (Vec::new(), Vec::new());
        for (name, value) in vars {
            for secret in secrets_in(&name, &value) {
                let quoted = serde_json::Value::from(secret).to_string();
                let escaped = &quoted[1..quoted.len() - 1];
                for spelling in
                    std::iter::once(secret).chain((escaped != secret).then_some(escaped))
                {
                    variables.push(name.clone());
                    spellings.push(spelling.to_owned());
                }
            }
        }
        if spellings.is_empty() {
            return None;
        }
        // A DFA takes longer to build than it saves. Building fails only on gigabytes of patterns,
        // which no environment can hold.
        let searcher = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(spellings)
            .ok()?;
        Some(Self { searcher, variables })
    }

    pub(crate) fn find<'a>(
        &'a self,
        line: &'a [u8],
    ) -> impl Iterator<Item = (&'a str, Range<usize>)> {
        self.searcher
            .find_overlapping_iter(line)
            .map(|hit| (self.variables[hit.pattern()].as_str(), hit.range()))
    }
}

/// The parts of a variable's value that are secret. Text is searched a line at a time, so a value
/// of several lines counts line by line.
pub fn secrets_in<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    let value = value.trim();
    let in_url = value.find("://").and_then(|at| value.get(url_password(value.as_bytes(), at)?));
    if let Some(password) = in_url {
        return Vec::from_iter(is_unusual(password, Sound::Secret).then_some(password));
    }
    let Some(sound) = sound_of_variable(name) else { return Vec::new() };
    if value.contains('\n') {
        return value
            .lines()
            .map(str::trim)
            .filter(|line| line.len() >= 16 && looks_random(line.as_bytes()))
            .collect();
    }
    let value = value.trim_matches(['"', '\'']);
    Vec::from_iter(is_unusual(value, sound).then_some(value))
}

fn sound_of_variable(name: &str) -> Option<Sound> {
    const ABOUT_A_SECRET: &[&str] =
        &["id", "name", "file", "path", "dir", "url", "arn", "type", "command", "version"];
    let has_word = |words: &[&str]| name.split('_').any(|word| is_one_of(word.as_bytes(), words));
    let last_word = split_last_word(name.as_bytes()).1;
    if has_word(&["public", "publishable"]) || is_one_of(last_word, ABOUT_A_SECRET) || name == "PWD"
    {
        None
    } else if has_word(&["token", "secret", "password"]) {
        Some(Sound::Secret)
    } else {
        sound_of(name.as_bytes()).or(is_one_of(last_word, &["key"]).then_some(Sound::Ambiguous))
    }
}

/// Whether the value could not turn up in a project by chance.
fn is_unusual(value: &str, sound: Sound) -> bool {
    const DEFAULTS: &[&str] =
        &["password", "postgres", "mysecretpassword", "minioadmin", "administrator", "localhost"];
    let bytes = value.as_bytes();
    let stem = value.trim_end_matches(|character: char| !character.is_alphabetic());
    let is_common =
        is_one_of(stem.as_bytes(), DEFAULTS) || (is_example(bytes) && !looks_random(bytes));
    let is_absent = is_reference(bytes) && !(mentions(bytes, "://") && sound == Sound::Secret);
    // A bare number cannot be masked without breaking JSON.
    if is_common || is_absent || value.len() > LONGEST || value.parse::<f64>().is_ok() {
        return false;
    }
    (value.len() >= 8 && looks_random(bytes))
        || (value.len() >= 12 && has_letter_and_digit(bytes))
        || (value.len() >= 16 && sound == Sound::Secret)
}

#[cfg(test)]
mod tests {
    use crate::testing::noise;
    use crate::{MASK, Secrets};

    fn knowing(name: &str, value: &str) -> Secrets {
        Secrets::from_env([(name.to_owned(), value.to_owned())])
    }

    #[test]
    fn an_unusual_value_is_found_by_its_variables_name() {
        let random = noise(24);
        for (name, value) in [
            ("DEPLOY_TOKEN", random.as_str()),
            ("AWS_BEARER_TOKEN_BEDROCK", &random),
            ("stripe_key", &random),
            ("DB_PASSWORD", "correct horse battery"),
            ("MY_SECRET", "pässwörd-of-2024"),
        ] {
            let (secrets, line) = (knowing(name, value), format!("x{value}y"));
            let found = secrets.find(&line);
            assert_eq!((found.len(), &line[found[0].range.clone()]), (1, value));
            assert_eq!(found[0].rule, format!("value of ${name}"));
            assert!(!format!("{secrets:?}").contains(value));
        }
    }

    #[test]
    fn ordinary_values_are_not_secrets() {
        for (name, value) in [
            ("POSTGRES_PASSWORD", "postgres"),
            ("DB_PASSWORD", "password1234"),
            ("API_KEY", "your-api-key-goes-here"),
            ("API_KEY", ""),
            ("PWD", "/tmp/.tmpA1b2C3"),
            ("SSH_AUTH_SOCK", "/tmp/ssh-A1b2C3d4/agent.1"),
            ("GOOGLE_APPLICATION_CREDENTIALS", "/home/me/project-1234.json"),
            ("GIT_CONFIG_KEY_0", "credential.interactive"),
            ("SECRET_NAME", "production-database-2"),
            ("MAX_TOKEN", "1000000000000000000"),
            ("DATABASE_URL", "postgres://postgres:postgres@localhost/app"),
            ("GITHUB_SHA", &noise(40)),
        ] {
            assert_eq!(knowing(name, value).find(value), [], "{name}");
        }
    }

    #[test]
    fn a_value_is_masked_in_its_other_forms() {
        let random = noise(20);
        assert_eq!(
            knowing("DATABASE_URL", &format!("postgres://app:{random}@db/app")).redact(&random),
            MASK
        );
        assert_eq!(knowing("TLS_KEY", &format!("first line\n{random}\n")).redact(&random), MASK);
        let awkward = format!("a\"b\\{random}");
        let json = serde_json::json!([awkward]).to_string();
        assert_eq!(knowing("A_SECRET", &awkward).redact(&json), format!("[\"{MASK}\"]"));
    }
}
