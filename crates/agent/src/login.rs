//! Opens the sandbox for what an agent needs in order to sign in, and for nothing else.
//!
//! Nothing here is asked of the user. It is read from the agent's own configuration: the variables
//! and files that this names, its credential helper, and the cloud that it has chosen.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use loopdex_process::{Access, Door, Native, Sandbox, Service, find_program, names_variable};
use loopdex_secrets::PROVIDER_KEYS;
use serde_json::Value;

use crate::adapter::{State, variable};
use crate::{Agent, Call, Cli};

/// A larger file is no script and no configuration.
const LARGEST_TEXT: u64 = 16 << 20;
/// A line of configuration with one of these leads to a login.
const HELPER_KEYS: &[&str] =
    &["helper", "authrefresh", "credential", "auth_refresh", "auth.command", "{file:"];
/// A line of configuration with one of these may choose a cloud.
const CHOICE_KEYS: &[&str] = &["_use_", "provider", "model", "selectedtype"];
/// They name files in order to keep an agent from them.
const RULE_KEYS: &[&str] = &["permissions", "permission", "sandbox"];
/// Their names say nothing of whose state is whose.
const INTERPRETERS: &[&str] = &[
    "sh", "bash", "zsh", "env", "node", "npx", "bun", "deno", "uv", "uvx", "ruby", "python",
    "python3",
];

/// Where a login is kept, apart from the agent's own state.
struct Store {
    /// In an agent's configuration, one of these chooses it as the model's provider.
    signs: &'static [&'static str],
    /// The programs with which a credential helper gets at it.
    programs: &'static [&'static str],
    /// How its variables start.
    variables: &'static [&'static str],
    reads: &'static [&'static str],
    /// Its tokens rotate there.
    writes: &'static [&'static str],
    services: &'static [Service],
}

const NO_STORE: Store =
    Store { signs: &[], programs: &[], variables: &[], reads: &[], writes: &[], services: &[] };
const KEYCHAIN: &[Service] = &[Service::SessionBus];

const STORES: &[Store] = &[
    Store {
        signs: &["bedrock", "use_mantle", "anthropic_aws"],
        programs: &["aws", "aws-vault"],
        variables: &["AWS_"],
        reads: &["~/.aws"],
        writes: &["~/.aws/sso/cache", "~/.aws/cli/cache", "~/.aws/login/cache"],
        ..NO_STORE
    },
    Store {
        signs: &["vertex", "anthropic_google_cloud", "\"gcp\""],
        programs: &["gcloud"],
        variables: &["GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_", "CLOUDSDK_"],
        writes: &["~/.config/gcloud", "$CLOUDSDK_CONFIG"],
        ..NO_STORE
    },
    Store {
        signs: &["foundry", "azure"],
        programs: &["az", "azd"],
        variables: &["AZURE_", "IDENTITY_HEADER", "MSI_SECRET"],
        writes: &["~/.azure", "~/.azd", "$AZURE_CONFIG_DIR"],
        ..NO_STORE
    },
    Store {
        programs: &["pass", "gopass", "gpg"],
        reads: &["~/.password-store", "$PASSWORD_STORE_DIR"],
        writes: &["~/.gnupg"],
        services: &[Service::GpgAgent],
        ..NO_STORE
    },
    Store {
        programs: &["op"],
        variables: &["OP_"],
        writes: &["~/.config/op", "~/.op"],
        ..NO_STORE
    },
    Store { programs: &["vault"], variables: &["VAULT_"], reads: &["~/.vault-token"], ..NO_STORE },
    Store {
        programs: &["gh"],
        variables: &["GH_TOKEN"],
        reads: &["~/.config/gh"],
        services: KEYCHAIN,
        ..NO_STORE
    },
    Store {
        programs: &["secret-tool", "keyring", "security", "aws-vault"],
        services: KEYCHAIN,
        ..NO_STORE
    },
];

/// What has been read about one agent.
#[derive(Default)]
struct Login {
    /// Its arguments, scripts and configuration.
    text: String,
    /// The part of that which leads to a credential.
    helpers: String,
    /// How the variables that are its own start.
    variables: Vec<String>,
}

pub(crate) fn read_text(file: &Path) -> String {
    let is_small =
        file.metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGEST_TEXT);
    is_small.then(|| std::fs::read_to_string(file).ok()).flatten().unwrap_or_default()
}

/// A file of configuration, with a line for each setting.
fn read_configuration(file: &Path) -> String {
    let text = read_text(file);
    match serde_json::from_str(&text) {
        // The rest of that file is history, which mentions all sorts of things.
        Ok(Value::Object(all)) if file.ends_with(".claude.json") => {
            format!("{:#}", all.get("mcpServers").unwrap_or_default())
        }
        Ok(Value::Object(mut all)) => {
            all.retain(|key, _| !RULE_KEYS.contains(&key.as_str()));
            format!("{:#}", Value::Object(all))
        }
        _ => text
            .lines()
            .filter(|line| {
                !["#", "//", "[projects.", "exclude"]
                    .iter()
                    .any(|start| line.trim_start().starts_with(start))
            })
            .flat_map(|line| [line, "\n"])
            .collect(),
    }
}

fn helper_lines(configuration: &str) -> String {
    let mut table = "";
    let leads_to_login = |line: &&str| {
        let key = line.to_lowercase();
        HELPER_KEYS.iter().any(|helper| key.contains(helper))
    };
    let lines = configuration.lines().filter(|line| {
        table = if line.starts_with('[') { line } else { table };
        table.ends_with(".auth]") || leads_to_login(&table) || leads_to_login(line)
    });
    lines.flat_map(|line| [line, "\n"]).collect()
}

impl Agent {
    /// Adds its program, its state and its login to what it may reach.
    pub(crate) fn admit(
        &self,
        program: &Path,
        call: &Call,
        sandbox: &Sandbox,
        access: &mut Access,
    ) {
        let words = self.args.iter().chain(&self.model).map(String::as_str);
        let arguments = words.collect::<Vec<_>>().join("\n");
        let mut login = Login { text: arguments.clone(), ..Login::default() };
        access.programs.push(program.into());
        let clis = match self.cli() {
            Some(cli) => vec![cli],
            None => login.read_command(self.program.words(), program, call, access),
        };
        if let Some(home) = std::env::home_dir() {
            for cli in clis {
                let state = (cli.adapter().state)(&home, self);
                login.read_state(state, sandbox, access);
            }
        }
        login.read_helpers(sandbox, access);
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let variables: Vec<_> = variables.chain(call.env.iter().cloned()).collect();
        login.open_stores(&arguments, &variables, sandbox, access);
        for (name, value) in variables.into_iter().filter(|(name, _)| login.owns(name)) {
            access.opened.extend(
                Path::new(&value)
                    .is_absolute()
                    .then(|| PathBuf::from(&value))
                    .filter(|file| file.is_file())
                    .map(Door::Path),
            );
            access.opened.push(Door::Variable(name));
        }
        let named = sandbox.secret_variables().filter(|name| names_variable(&login.text, name));
        access.opened.extend(
            named
                .chain(self.keep_env.iter().map(String::as_str))
                .map(|name| Door::Variable(name.into())),
        );
    }
}

impl Login {
    fn owns(&self, name: &str) -> bool {
        self.variables.iter().any(|start| name.starts_with(start))
    }

    /// Returns the CLIs that the command wraps.
    fn read_command(
        &mut self,
        words: &[String],
        program: &Path,
        call: &Call,
        access: &mut Access,
    ) -> Vec<Cli> {
        self.variables.extend(PROVIDER_KEYS.iter().map(|&name| name.into()));
        self.text += &format!("\n{}\n", words.join("\n"));
        let files =
            words.iter().skip(1).map(|word| call.project.join(word)).chain([program.into()]);
        for file in files.filter(|file| file.is_file()) {
            // A script among the project's files is one that an agent may have edited.
            if !file.starts_with(&call.access.workspace) {
                self.text += &read_text(&file);
            }
            access.programs.push(file);
        }
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        if let Some(home) = std::env::home_dir().filter(|_| !INTERPRETERS.contains(&&*name)) {
            let usual = [
                format!(".{name}"),
                format!(".{name}.conf.yml"),
                format!(".config/{name}"),
                format!(".local/share/{name}"),
            ];
            access.programs.extend(
                usual.map(|place| home.join(place)).into_iter().filter(|place| place.exists()),
            );
        }
        let words: Vec<_> = self
            .text
            .split(|letter: char| letter.is_whitespace() || "\"'`;|&()[],".contains(letter))
            .collect();
        let is_named = |cli: &Cli| {
            words.iter().any(|word| {
                *word == cli.name()
                    || word.starts_with(['/', '~', '$']) && word.ends_with(&format!("/{cli}"))
            })
        };
        let is_wrapped = |cli: &Cli| is_named(cli) && find_program(cli.name()).is_some();
        Cli::ALL.into_iter().filter(is_wrapped).collect()
    }

    /// Only what exists can be opened, so the state's folders are made.
    fn read_state(&mut self, state: State, sandbox: &Sandbox, access: &mut Access) {
        for folder in state.folders.iter().filter(|_| sandbox.native() != Native::None) {
            if let Err(error) =
                std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)
            {
                tracing::debug!(?folder, %error, "cannot create the agent's state folder");
            }
        }
        let exists = |path: &PathBuf| path.exists();
        access.writable.extend(state.folders.into_iter().chain(state.files).filter(exists));
        // People keep such files among their dotfiles, and link to them.
        access.needed.extend(state.settings.iter().filter(|path| path.is_symlink()).cloned());
        access.read_only.extend(state.settings.into_iter().filter(exists));
        access.programs.extend(state.reads.into_iter().filter(exists));
        let configuration: String =
            state.configuration.iter().map(|file| read_configuration(file) + "\n").collect();
        self.helpers += &helper_lines(&configuration);
        self.text += &configuration;
        self.variables.extend(state.variables);
        if state.uses_keychain {
            open_keychain(sandbox, access);
        }
    }

    fn read_helpers(&mut self, sandbox: &Sandbox, access: &mut Access) {
        let files =
            |text: &str| sandbox.paths_named_in(text).into_iter().filter(|path| path.is_file());
        access.programs.extend(files(&self.text));
        let scripts: String = files(&self.helpers)
            .map(|file| read_text(&file))
            .filter(|text| text.starts_with("#!"))
            .collect();
        self.helpers += &scripts;
        self.text += &scripts;
        access.opened.extend(files(&self.helpers).map(Door::Path));
    }

    fn open_stores(
        &mut self,
        arguments: &str,
        variables: &[(String, String)],
        sandbox: &Sandbox,
        access: &mut Access,
    ) {
        let is_switch = |(name, value): &&(String, String)| {
            self.owns(name) && name.contains("_USE_") && !["", "0", "false"].contains(&&**value)
        };
        let switches = variables.iter().filter(is_switch).map(|(name, _)| name.as_str());
        let is_choice = |line: &&str| {
            let line = line.to_lowercase();
            CHOICE_KEYS.iter().any(|key| line.contains(key))
                && !["\"0\"", "=0", "false"].iter().any(|off| line.contains(off))
        };
        let choices = switches.chain(self.text.lines().filter(is_choice)).chain([arguments]);
        let choices = choices.collect::<Vec<_>>().join("\n").to_lowercase();
        let place = |pattern: &&str| match pattern.strip_prefix('$') {
            Some(name) => {
                variable(name).map(PathBuf::from).filter(|path| path.is_absolute() && path.exists())
            }
            None => sandbox.paths_named_in(pattern).pop(),
        };
        for store in STORES {
            let mut words = self
                .helpers
                .split(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter));
            if !store.signs.iter().any(|sign| choices.contains(sign))
                && !words.any(|word| store.programs.contains(&word))
            {
                continue;
            }
            self.variables.extend(store.variables.iter().map(|&start| start.into()));
            let reads: Vec<_> = store.reads.iter().filter_map(place).collect();
            // A cloud's profile may have a helper of its own.
            self.helpers.extend(
                reads.iter().map(|folder| helper_lines(&read_text(&folder.join("config")))),
            );
            access.opened.extend(reads.into_iter().map(Door::Path));
            access.writable.extend(store.writes.iter().filter_map(place));
            access.opened.extend(store.services.iter().copied().map(Door::Service));
            if store.services == KEYCHAIN {
                open_keychain(sandbox, access);
            }
        }
        access.programs.extend(
            sandbox.paths_named_in(&self.helpers).into_iter().filter(|path| path.is_file()),
        );
    }
}

fn open_keychain(sandbox: &Sandbox, access: &mut Access) {
    access.opened.push(Door::Service(Service::SessionBus));
    access.writable.extend(sandbox.paths_named_in("~/Library/Keychains"));
}
