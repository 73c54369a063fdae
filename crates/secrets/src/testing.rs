//! Fake credentials for tests, built at run time so that none is in the source.

use proptest::test_runner::{Config, RngSeed};

pub(crate) fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Letters and digits that look random.
pub(crate) fn noise(len: usize) -> String {
    "q7Zk2Vw9Lm4Rt8Bn3Hc6Jd5Fg1Ps0Ya".chars().cycle().take(len).collect()
}

pub(crate) fn github_token() -> String {
    format!("ghp_{}", noise(36))
}

/// The lines between the markers of a private key.
pub(crate) fn key_block(body: &[&str], line_break: &str) -> String {
    let marker = |edge: &str| format!("-----{edge} RSA PRIVATE KEY-----");
    [marker("BEGIN"), body.join(line_break), marker("END")].join(line_break)
}
