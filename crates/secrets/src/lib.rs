//! Secret-like paths, credential shapes and the redactor of loopdex.
//!
//! [`Secrets`] answers two questions. What is certainly a credential, and must not be committed
//! ([`Secrets::find`])? What may be one, and must not be stored, printed or put in a prompt
//! ([`Secrets::redact`])? Every prompt and log line passes through here, so there is no regex to
//! compile: a line is read word by word.

mod context;
mod environment;
mod local_files;
mod names;
mod package_settings;
mod paths;
mod private_key;
mod redactor;
mod scanner;
mod shapes;
mod stream;
#[cfg(test)]
mod testing;
mod text;
mod values;

pub use environment::{PROVIDER_KEYS, is_secret_variable, secrets_in};
pub use local_files::{assignments, may_hold_secrets, values_in};
pub use package_settings::{without_credentials, without_logins_in_urls};
pub use paths::secret_path_rule;
pub use private_key::PRIVATE_KEY_RULE;
pub use redactor::{MASK, Secrets};
pub use scanner::{Finding, Scanner};
pub use stream::Stream;
pub use text::{head_and_tail, one_line, printable, revealed};
