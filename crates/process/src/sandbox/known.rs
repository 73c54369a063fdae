//! Where tools keep things. A pattern starts at `~` or at a variable.

/// The variables that move a tool's folder, and where each points when it is not set. A confined
/// command finds them all in its own home.
pub(super) const MOVABLE: &[(&str, &str)] = &[
    ("XDG_CONFIG_HOME", "~/.config"),
    ("XDG_DATA_HOME", "~/.local/share"),
    ("XDG_STATE_HOME", "~/.local/state"),
    ("XDG_CACHE_HOME", "~/.cache"),
    ("CARGO_HOME", "~/.cargo"),
    ("RUSTUP_HOME", "~/.rustup"),
    ("npm_config_cache", "~/.npm"),
    ("NPM_CONFIG_CACHE", "~/.npm"),
    ("npm_config_userconfig", "~/.npmrc"),
    ("NPM_CONFIG_USERCONFIG", "~/.npmrc"),
    ("COREPACK_HOME", "$XDG_CACHE_HOME/node/corepack"),
    ("PNPM_HOME", "$XDG_DATA_HOME/pnpm"),
    ("npm_config_store_dir", "$PNPM_HOME/store"),
    ("pnpm_config_store_dir", "$PNPM_HOME/store"),
    ("YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn"),
    ("BUN_INSTALL", "~/.bun"),
    ("PLAYWRIGHT_BROWSERS_PATH", "$XDG_CACHE_HOME/ms-playwright"),
    ("PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip"),
    ("PIP_CONFIG_FILE", "$XDG_CONFIG_HOME/pip/pip.conf"),
    ("UV_CACHE_DIR", "$XDG_CACHE_HOME/uv"),
    ("UV_TOOL_DIR", "$XDG_DATA_HOME/uv/tools"),
    ("UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/uv/python"),
    ("POETRY_CACHE_DIR", "$XDG_CACHE_HOME/pypoetry"),
    ("PRE_COMMIT_HOME", "$XDG_CACHE_HOME/pre-commit"),
    ("HF_HOME", "$XDG_CACHE_HOME/huggingface"),
    ("MISE_DATA_DIR", "$XDG_DATA_HOME/mise"),
    ("GOPATH", "~/go"),
    ("GOMODCACHE", "$GOPATH/pkg/mod"),
    ("GOCACHE", "$XDG_CACHE_HOME/go-build"),
    ("GRADLE_USER_HOME", "~/.gradle"),
    ("NUGET_PACKAGES", "~/.nuget/packages"),
    ("DOTNET_CLI_HOME", "~"),
    ("COMPOSER_HOME", "$XDG_CONFIG_HOME/composer"),
    ("GIT_CONFIG_GLOBAL", "~/.gitconfig"),
];

/// Toolchains and version managers, which programs find through the home folder.
pub(super) const TOOLCHAINS: &[&str] = &[
    "$CARGO_HOME/bin",
    "$MISE_DATA_DIR/plugins",
    "$XDG_CONFIG_HOME/git/ignore",
    "$XDG_CONFIG_HOME/git/attributes",
    "$XDG_CONFIG_HOME/direnv",
    "$XDG_DATA_HOME/fnm",
    "$XDG_DATA_HOME/fonts",
    "$XDG_DATA_HOME/gem/ruby",
    "~/.local/bin",
    "~/.local/lib",
    "~/.asdf",
    "~/.nvm",
    "~/.fnm",
    "~/.volta",
    "~/.nodenv",
    "~/.pyenv",
    "~/.rye",
    "~/.rbenv",
    "~/.rvm",
    "~/.rubies",
    "~/.gem/ruby",
    "~/.goenv",
    "~/sdk",
    "~/.jenv",
    "~/.jdks",
    "~/.sdkman",
    "~/.ghcup",
    "~/.opam",
    "~/.juliaup",
    "~/.swiftly",
    "~/.linuxbrew",
    "~/.nix-profile",
    "~/.conda/envs",
    "~/miniconda3",
    "~/miniforge3",
    "~/anaconda3",
    "~/micromamba",
    "~/.mamba/envs",
    "~/Android/Sdk",
    "~/nltk_data",
];

/// What tools look for in every folder above a project. Landlock leaves these in sight, and a tool
/// that finds one and cannot read it gives up.
pub(super) const FOUND_FROM_BELOW: &[&str] = &[
    "~/.tool-versions",
    "~/.nvmrc",
    "~/.node-version",
    "~/.python-version",
    "~/.ruby-version",
    "~/.editorconfig",
    "~/.gitignore",
    "~/.prettierrc",
    "~/.eslintrc.json",
    "~/.rubocop.yml",
    "~/.rspec",
    "~/.rustfmt.toml",
    "~/package.json",
    "~/tsconfig.json",
    "~/pyproject.toml",
    "~/setup.cfg",
    "~/Cargo.toml",
    "~/go.work",
];

/// The variables that list folders of programs and libraries.
pub(super) const SEARCH_PATHS: &[&str] = &[
    "LD_LIBRARY_PATH",
    "LIBRARY_PATH",
    "CPATH",
    "PKG_CONFIG_PATH",
    "CMAKE_PREFIX_PATH",
    "PYTHONPATH",
    "NODE_PATH",
    "GEM_PATH",
    "GEM_HOME",
    "PERL5LIB",
    "CLASSPATH",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "MAMBA_ROOT_PREFIX",
    "NVM_DIR",
    "PYENV_ROOT",
    "RBENV_ROOT",
    "ASDF_DATA_DIR",
    "VOLTA_HOME",
    "SDKMAN_DIR",
    "GOROOT",
    "JAVA_HOME",
    "ANDROID_HOME",
    "DOTNET_ROOT",
    "CUDA_HOME",
];

/// A variable whose name ends in one of these names the authorities that a connection trusts.
pub(super) const AUTHORITY_ENDINGS: &[&str] = &[
    "CERT_FILE",
    "CERT_DIR",
    "CA_CERTS",
    "CA_CERTS_FILE",
    "CA_CERTIFICATE",
    "CA_BUNDLE",
    "CAINFO",
    "CAFILE",
    "_CERT",
    "ROOTS_FILE_PATH",
];

/// What the user has downloaded. A command's own home links to it piece by piece, so that it can
/// add to it.
pub(super) struct Downloads {
    pub(super) pattern: &'static str,
    /// How far below it the pieces lie.
    pub(super) depth: usize,
    /// A file without which a project has no use for it.
    pub(super) manifest: &'static str,
}

const fn downloads(pattern: &'static str, depth: usize, manifest: &'static str) -> Downloads {
    Downloads { pattern, depth, manifest }
}

pub(super) const EACH_FILE: usize = usize::MAX;
/// Cargo rewrites the files of its index, so those are copied.
pub(super) const CARGO_INDEX: &str = "$CARGO_HOME/registry/index";

pub(super) const DOWNLOADS: &[Downloads] = &[
    downloads("$RUSTUP_HOME/toolchains", 1, ""),
    downloads("$UV_PYTHON_INSTALL_DIR", 1, ""),
    downloads("$MISE_DATA_DIR/installs", 2, ""),
    downloads("$COREPACK_HOME", 3, ""),
    downloads("$PNPM_HOME/.tools", 2, ""),
    downloads("$PLAYWRIGHT_BROWSERS_PATH", 1, ""),
    downloads("$XDG_CACHE_HOME/puppeteer", 2, ""),
    downloads("$XDG_CACHE_HOME/Cypress", 1, ""),
    downloads("$HF_HOME/hub", 1, ""),
    downloads("$CARGO_HOME/registry/cache", 2, "Cargo.toml"),
    downloads("$CARGO_HOME/registry/src", 2, "Cargo.toml"),
    downloads(CARGO_INDEX, EACH_FILE, "Cargo.toml"),
    downloads("$GOMODCACHE/cache/download", EACH_FILE, "go.mod"),
    downloads("~/.m2/repository", EACH_FILE, "pom.xml"),
];

/// Settings that may have credentials among their mirrors and proxies. A folder stands for its files.
pub(super) const SETTINGS: &[&str] = &[
    "$GIT_CONFIG_GLOBAL",
    "$XDG_CONFIG_HOME/git/config",
    "$NPM_CONFIG_USERCONFIG",
    "$npm_config_userconfig",
    "$XDG_CONFIG_HOME/pnpm/rc",
    "$XDG_CONFIG_HOME/pnpm/config.yaml",
    "~/.yarnrc",
    "~/.yarnrc.yml",
    "~/.bunfig.toml",
    "$PIP_CONFIG_FILE",
    "~/.pip/pip.conf",
    "$XDG_CONFIG_HOME/uv/uv.toml",
    "$XDG_CONFIG_HOME/pypoetry/config.toml",
    "$XDG_CONFIG_HOME/mise/config.toml",
    "~/.condarc",
    "~/.mambarc",
    "$CARGO_HOME/config",
    "$CARGO_HOME/config.toml",
    "$RUSTUP_HOME/settings.toml",
    "$XDG_CONFIG_HOME/go/env",
    "~/.m2/settings.xml",
    "~/.m2/toolchains.xml",
    "$GRADLE_USER_HOME/gradle.properties",
    "$GRADLE_USER_HOME/init.gradle",
    "$GRADLE_USER_HOME/init.gradle.kts",
    "$GRADLE_USER_HOME/init.d",
    "~/.bundle/config",
    "~/.gemrc",
    "$COMPOSER_HOME/config.json",
    "~/.nuget/NuGet/NuGet.Config",
];

/// What `setup` needs in order to fetch private packages.
pub(super) const PACKAGE_LOGINS: &[&str] = &[
    "~/.netrc",
    "~/.git-credentials",
    "~/.ssh/config",
    "~/.ssh/known_hosts",
    "~/.gem/credentials",
    "~/.m2/settings-security.xml",
    "~/.nuget/plugins",
    "$CARGO_HOME/credentials",
    "$CARGO_HOME/credentials.toml",
    "$COMPOSER_HOME/auth.json",
    "$XDG_CONFIG_HOME/git/credentials",
    "$XDG_CONFIG_HOME/pnpm/auth.ini",
    "$XDG_CONFIG_HOME/pypoetry/auth.toml",
    "$XDG_DATA_HOME/uv/credentials",
];

/// These stay closed even where a variable moves them out of the home folder, or a setting names them.
pub(super) const CREDENTIALS: &[&str] = &[
    "~/.ssh",
    "~/.gnupg",
    "~/.aws",
    "~/.azure",
    "~/.kube",
    "~/.docker",
    "~/.pgpass",
    "~/.pypirc",
    "~/.vault-token",
    "~/.password-store",
    "~/.config/gcloud",
    "$HF_HOME/token",
    "$XDG_CONFIG_HOME/gh",
    "$XDG_CONFIG_HOME/glab-cli",
    "$XDG_CONFIG_HOME/op",
    "$XDG_CONFIG_HOME/chromium",
    "$XDG_CONFIG_HOME/google-chrome",
    "$XDG_DATA_HOME/keyrings",
];

/// The user's settings and consent, which decide what later runs may do.
pub(super) const OWN: &[&str] = &[
    "$XDG_CONFIG_HOME/loopdex",
    "$XDG_STATE_HOME/loopdex",
    "~/.config/loopdex",
    "~/.local/state/loopdex",
];

/// Folders that many programs share, or that hold a login beside a `bin`. None is ever opened
/// whole for the sake of a program in it.
pub(super) const SHARED: &[&str] = &[
    "~",
    "~/.local",
    "~/Desktop",
    "~/Documents",
    "~/Downloads",
    "$XDG_CONFIG_HOME",
    "$XDG_DATA_HOME",
    "$XDG_STATE_HOME",
    "$XDG_CACHE_HOME",
    "$CARGO_HOME",
    "$GOPATH",
    "$COMPOSER_HOME",
    "~/.claude",
    "~/.codex",
    "~/.gemini",
    "~/.opencode",
    "~/.copilot",
    "~/.qwen",
];

/// The caches that a build writes, each with a program that uses it.
pub(super) const CACHES: &[(&str, &str)] = &[
    ("$XDG_CACHE_HOME", "sh"),
    ("~/Library/Caches", "open"),
    ("$CARGO_HOME/registry", "cargo"),
    ("$CARGO_HOME/git", "cargo"),
    ("$NPM_CONFIG_CACHE", "npm"),
    ("$PNPM_HOME/store", "pnpm"),
    ("~/.yarn/berry", "yarn"),
    ("$BUN_INSTALL/install/cache", "bun"),
    ("$UV_PYTHON_INSTALL_DIR", "uv"),
    ("$GOPATH/pkg", "go"),
    ("~/.m2/repository", "java"),
    ("$GRADLE_USER_HOME", "java"),
];
