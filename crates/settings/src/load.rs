//! Finds the sources of the settings, and applies them from the weakest to the strongest.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use loopdex_backlog::yaml::Source;
use loopdex_backlog::{Diagnostic, Problems, Severity};
use loopdex_process::Backend;

use crate::validate::validate;
use crate::{OnLimit, RiskMode, Settings, Until, layer, values, variables};

const PROJECT_FILES: [&str; 2] = ["loopdex.yaml", "loopdex.yml"];
const USER_FILES: [&str; 2] = ["loopdex/config.yaml", "loopdex/config.yml"];
const BASH_FILE: &str = ".loop-agent/config.env";

/// The flags of the command line. Each that is set beats the setting of its name.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Overrides {
    /// `--agent`.
    pub agent: Option<String>,
    /// `--model`.
    pub model: Option<String>,
    /// `--risk-mode`.
    pub risk_mode: Option<RiskMode>,
    /// `--sandbox`: the backend alone.
    pub sandbox: Option<Backend>,
    /// `--on-limit`.
    pub on_limit: Option<OnLimit>,
    /// `Some(false)` for `--no-commit`.
    pub commit: Option<bool>,
    /// `--iterations`. Unlike the setting it may be 0, for a run that only pushes.
    pub iterations: Option<u32>,
    /// `--until`.
    pub until: Option<Until>,
    /// `--budget-usd`.
    pub budget_usd: Option<f64>,
    /// `--budget-tokens`.
    pub budget_tokens: Option<u64>,
    /// `--jobs`.
    pub jobs: Option<usize>,
    /// `Some(true)` for `--allow-dirty`.
    pub allow_dirty: Option<bool>,
}

/// Settings that have no error.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Loaded {
    /// The result.
    pub settings: Settings,
    /// The files that were read, weakest first.
    pub files: Vec<PathBuf>,
    /// What is worth a look.
    pub warnings: Vec<Diagnostic>,
}

/// Resolves the settings. `config` takes the place of the project's `loopdex.yaml`, and must exist.
///
/// A flag beats the environment, which beats `loopdex.yaml`, `.loop-agent/config.env` and the
/// user's `config.yaml`, in that order. The error holds every problem of every source.
pub fn load(
    project: &Path,
    config: Option<&Path>,
    env: &BTreeMap<String, String>,
    flags: &Overrides,
) -> Result<Loaded, Problems> {
    let mut found = Vec::new();
    let bash = first_present(project, &[BASH_FILE], &mut found);
    let own =
        config.map(Path::to_owned).or_else(|| first_present(project, &PROJECT_FILES, &mut found));
    resolve([bash, own].map(|path| path.map(read)), found, env, flags)
}

/// The same with the project's files as `stored` has them, such as in a commit.
pub fn load_stored(
    stored: impl Fn(&str) -> Option<Vec<u8>>,
    env: &BTreeMap<String, String>,
    flags: &Overrides,
) -> Result<Loaded, Problems> {
    let read = |name: &str| {
        Some((name.into(), Source::decode(&format!("{name} of the base"), &stored(name)?)))
    };
    resolve([read(BASH_FILE), PROJECT_FILES.into_iter().find_map(read)], Vec::new(), env, flags)
}

type File = (PathBuf, Result<Source, Problems>);

fn read(path: PathBuf) -> File {
    let source = Source::read(&path);
    (path, source)
}

fn resolve(
    [bash, own]: [Option<File>; 2],
    mut found: Vec<Diagnostic>,
    env: &BTreeMap<String, String>,
    flags: &Overrides,
) -> Result<Loaded, Problems> {
    let (mut settings, mut files, mut all_read) = (Settings::default(), Vec::new(), true);
    let user = config_home(env).and_then(|home| first_present(&home, &USER_FILES, &mut found));
    for (file, is_yaml) in [(user.map(read), true), (bash, false), (own, true)] {
        let Some((path, source)) = file else { continue };
        let applied = source.and_then(|source| match is_yaml {
            true => layer::apply(&source, &mut settings),
            false => Ok(variables::apply_file(&source, &mut settings)),
        });
        all_read &= applied.is_ok();
        found.extend(applied.unwrap_or_else(|problems| problems.0));
        files.push(path);
    }
    found.extend(variables::apply_environment(env, &mut settings));
    found.extend(flags.apply(&mut settings));
    // An agent that seems unknown may be defined in the file that could not be read.
    if all_read {
        found.extend(validate(&mut settings));
    }
    if found.iter().any(Diagnostic::is_error) {
        return Err(Problems(found));
    }
    Ok(Loaded { settings, files, warnings: found })
}

/// Every file of the project that [`load`] would read, present or not.
pub fn project_files(project: &Path, config: Option<&Path>) -> Vec<PathBuf> {
    let mut files = match config {
        Some(config) => vec![config.to_owned()],
        None => PROJECT_FILES.map(|name| project.join(name)).to_vec(),
    };
    files.push(project.join(BASH_FILE));
    files
}

fn config_home(env: &BTreeMap<String, String>) -> Option<PathBuf> {
    let folder = |name: &str| env.get(name).map(PathBuf::from).filter(|path| path.is_absolute());
    folder("XDG_CONFIG_HOME").or_else(|| Some(folder("HOME")?.join(".config")))
}

/// A broken link counts as present: running without its guards would be worse than an error.
fn first_present(folder: &Path, names: &[&str], found: &mut Vec<Diagnostic>) -> Option<PathBuf> {
    let paths = names.iter().map(|name| folder.join(name));
    let mut present = paths.filter(|path| path.symlink_metadata().is_ok());
    let first = present.next()?;
    found.extend(present.map(|other| {
        let message = format!("this file is ignored, because {} is there too", names[0]);
        let finding =
            Diagnostic::error(&other.display().to_string(), message, "keep one of the two");
        Diagnostic { severity: Severity::Warning, ..finding }
    }));
    Some(first)
}

impl Overrides {
    fn apply(&self, settings: &mut Settings) -> Vec<Diagnostic> {
        let flags = self.clone();
        if let Some(agent) = &flags.agent {
            settings.origins.record("agent", agent, Diagnostic::error("flag --agent", "", ""));
        }
        settings.agent = flags.agent.or(settings.agent.take());
        settings.model = flags.model.or(settings.model.take());
        settings.risk_mode = flags.risk_mode.unwrap_or(settings.risk_mode);
        settings.sandbox.backend = flags.sandbox.unwrap_or(settings.sandbox.backend);
        settings.on_limit = flags.on_limit.unwrap_or(settings.on_limit);
        settings.commit = flags.commit.unwrap_or(settings.commit);
        settings.iterations = flags.iterations.or(settings.iterations);
        settings.until = flags.until.or(settings.until);
        settings.budget_usd = flags.budget_usd.or(settings.budget_usd);
        settings.budget_tokens = flags.budget_tokens.or(settings.budget_tokens);
        settings.jobs = flags.jobs.unwrap_or(settings.jobs);
        settings.allow_dirty = flags.allow_dirty.unwrap_or(settings.allow_dirty);
        let refusals = [
            refusal("--budget-usd", flags.budget_usd, values::budget),
            refusal("--budget-tokens", flags.budget_tokens, values::tokens),
            refusal("--jobs", flags.jobs, values::jobs),
        ];
        refusals.into_iter().flatten().collect()
    }
}

/// Holds a flag to the same range as its setting.
fn refusal<T: ToString>(
    flag: &str,
    value: Option<T>,
    parse: fn(&str) -> Result<T, String>,
) -> Option<Diagnostic> {
    let text = value?.to_string();
    let hint = parse(&text).err()?;
    Some(Diagnostic::error("", format!("{flag} cannot be {text}"), hint))
}
