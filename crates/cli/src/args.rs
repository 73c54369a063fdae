//! The flags that several commands share.

use std::path::{Path, PathBuf};

use clap::{ArgAction, Args};
use loopdex_engine::{Location, Project};
use loopdex_settings::Overrides;

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// The project's folder, which may be a subfolder of a repository [default: the current one]
    #[arg(short = 'C', long, global = true, value_name = "DIR")]
    project: Option<PathBuf>,
    /// The backlog [default: backlog.yaml, else .loop-agent/backlog.yaml]
    #[arg(long, global = true, value_name = "FILE")]
    backlog: Option<PathBuf>,
    /// The settings [default: loopdex.yaml]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print every line of agents and commands, and trace to stderr; twice for more
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub(crate) verbose: u8,
    /// Print no progress, only the summary
    #[arg(short, long, global = true)]
    pub(crate) quiet: bool,
}

impl Global {
    pub(crate) fn location(&self) -> Location {
        Location {
            project: self.project.clone().unwrap_or_else(|| ".".into()),
            backlog: self.backlog.clone(),
            config: self.config.clone(),
        }
    }

    pub(crate) fn open(&self) -> anyhow::Result<Project> {
        self.open_with(&Overrides::default())
    }

    pub(crate) fn open_with(&self, flags: &Overrides) -> anyhow::Result<Project> {
        Ok(Project::open(&self.location(), flags)?)
    }

    /// A relative path starts at the project, unless it exists only from the current folder.
    pub(crate) fn find(&self, path: &Path) -> PathBuf {
        let in_project = self.project.as_deref().map(|project| project.join(path));
        let found = in_project.filter(|joined| joined.exists() || !path.exists());
        absolute(found.as_deref().unwrap_or(path))
    }

    /// A command for the user to type next, aimed at the same project.
    pub(crate) fn suggest(&self, words: &[&str]) -> String {
        let mut line = vec!["loopdex".to_owned()];
        let flags =
            [("-C", &self.project), ("--backlog", &self.backlog), ("--config", &self.config)];
        for (flag, path) in flags {
            line.extend(path.iter().flat_map(|path| [flag.to_owned(), path.display().to_string()]));
        }
        line.extend(words.iter().map(|word| (*word).to_owned()));
        shell_words(&line)
    }
}

#[derive(Debug, Args)]
pub(crate) struct AgentFlags {
    /// The agent: codex, claude, gemini, lcode, opencode, copilot, qwen, or one from the settings
    #[arg(long, visible_alias = "cli", value_name = "NAME")]
    agent: Option<String>,
    /// The agent's model
    #[arg(long)]
    model: Option<String>,
}

impl AgentFlags {
    pub(crate) fn overrides(&self) -> Overrides {
        Overrides { agent: self.agent.clone(), model: self.model.clone(), ..Overrides::default() }
    }
}

pub(crate) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// The words as one would type them in a shell.
pub(crate) fn shell_words(words: &[String]) -> String {
    let quote = |word: &String| shlex::try_quote(word).map_or_else(|_| word.clone(), Into::into);
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// Splits `--files a,b`, but not the commas of a glob such as `*.{c,h}`.
pub(crate) fn split_globs(values: &[String]) -> Vec<String> {
    let split = |value: &String| {
        let mut depth = 0_usize;
        let is_separator = |c| {
            depth = (depth + usize::from(c == '{')).saturating_sub(usize::from(c == '}'));
            c == ',' && depth == 0
        };
        value.split(is_separator).map(|glob| glob.trim().to_owned()).collect::<Vec<_>>()
    };
    values.iter().flat_map(split).filter(|glob| !glob.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggestion_can_be_pasted() {
        let global = Global { project: Some("my app".into()), ..Global::default() };
        assert_eq!(global.suggest(&["show", "a;b"]), "loopdex -C 'my app' show 'a;b'");
    }

    #[test]
    fn commas_separate_globs_except_in_braces() {
        let typed = ["a.c, src/*.{c,h},".to_owned(), "b".to_owned()];
        assert_eq!(split_globs(&typed), ["a.c", "src/*.{c,h}", "b"]);
    }
}
