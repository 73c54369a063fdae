//! `loopdex ci init`.

mod template;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, ensure};
use clap::Subcommand;
use loopdex_agent::{Cli, Program};
use loopdex_engine::Project;
use loopdex_git::Repo;
use loopdex_journal::Layout;
use loopdex_settings::Settings;
use serde_json::json;

use crate::args::{AgentFlags, Global, shell_words};
use crate::exit::{Exit, OK};
use crate::output::{self, Line, Tone, beside, wrap};

const GITHUB_FILE: &str = ".github/workflows/loopdex.yml";
const GITLAB_FILE: &str = ".gitlab-ci.yml";
/// For a project that has a pipeline of its own.
const GITLAB_INCLUDE: &str = ".gitlab/loopdex.yml";

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Write a scheduled GitHub Actions workflow; never overwrites a file
    Init(Init),
}

#[derive(Debug, clap::Args)]
pub(crate) struct Init {
    /// Write a GitLab pipeline instead
    #[arg(long)]
    gitlab: bool,
    /// Run each ready task in a job of its own, and land them in a last one
    #[arg(long)]
    matrix: bool,
    /// The git address to install loopdex from [default: the CI variable LOOPDEX_SOURCE]
    #[arg(long, value_name = "URL")]
    source: Option<String>,
    /// The tag or commit of loopdex to install
    #[arg(long, value_name = "REF", default_value = concat!("v", env!("CARGO_PKG_VERSION")))]
    rev: String,
    #[command(flatten)]
    agent: AgentFlags,
}

/// What a workflow needs to know. Paths are relative to the repository's root.
struct Workflow<'a> {
    file: &'a str,
    source: &'a str,
    rev: &'a str,
    /// The flag that caps what a run spends, after a space.
    budget: &'static str,
    has_spec: bool,
    /// `loopdex` and the flags that every call gets.
    command: Vec<String>,
    state: String,
    agents: Vec<Cli>,
}

impl Command {
    pub(super) fn run(self, global: &Global) -> Exit {
        let Self::Init(flags) = self;
        let project = global.open_with(&flags.agent.overrides())?;
        let repo = Repo::open(project.dir())?;
        let pipeline = fs::read(repo.root().join(GITLAB_FILE));
        let file =
            match pipeline.map(|text| String::from_utf8_lossy(&text).contains("LOOPDEX_NIGHT")) {
                _ if !flags.gitlab => GITHUB_FILE,
                Ok(false) => GITLAB_INCLUDE,
                Ok(true) | Err(_) => GITLAB_FILE,
            };
        let workflow = Workflow::new(file, &flags, &project, repo.root())?;
        create(&repo.root().join(file), &workflow.text(flags.matrix))?;
        output::print([Line::new().add(Tone::Good, "Wrote ").bold(file)]);
        output::say("Before the first night:");
        for (number, chore) in (1..).zip(workflow.chores()) {
            let label = Line::new().dim(format!("{number}.")).indent(2);
            output::print(beside(label, 5, wrap(Tone::Plain, &chore, output::width() - 5)));
        }
        if !repo.is_tracked(&project.backlog_path())? {
            output::warning("git does not track the backlog, so CI will not find it; commit it");
        }
        Ok(OK)
    }
}

impl<'a> Workflow<'a> {
    fn new(file: &'a str, flags: &'a Init, project: &Project, root: &Path) -> anyhow::Result<Self> {
        let (source, rev) = (flags.source.as_deref().unwrap_or_default(), flags.rev.as_str());
        let relative = |path: &Path| {
            let inside = path.strip_prefix(root).ok().and_then(Path::to_str).map(str::to_owned);
            inside.with_context(|| {
                format!("CI cannot reach {}; keep it in the repository", path.display())
            })
        };
        let (location, mut command) = (project.location(), vec!["loopdex".to_owned()]);
        let folder = Some(location.project.clone()).filter(|folder| folder != root);
        for (flag, path) in
            [("-C", &folder), ("--backlog", &location.backlog), ("--config", &location.config)]
        {
            if let Some(path) = path {
                command.extend([flag.to_owned(), relative(path)?]);
            }
        }
        for text in command.iter().map(String::as_str).chain([source, rev]) {
            let is_plain = !text.contains(char::is_control) && !text.contains('$');
            ensure!(
                is_plain,
                "`{text}` cannot go in a workflow, which would act on its `$` or control character"
            );
        }
        ensure!(
            output::clean(source) == source,
            "`--source` holds a credential, which would be committed; leave it out"
        );
        let state = relative(&project.dir().join(Layout::FOLDER))?;
        let (settings, programs) = (project.settings(), programs(project.settings()));
        let budget = match () {
            () if settings.budget_usd.is_some() || settings.budget_tokens.is_some() => "",
            () if programs.contains(&None) => " --iterations 50",
            () if programs.iter().all(|cli| *cli == Some(Cli::Claude)) => " --budget-usd 20",
            () => " --budget-tokens 20000000",
        };
        let agents = Cli::ALL.into_iter().filter(|cli| programs.contains(&Some(*cli))).collect();
        let has_spec = project.backlog().is_ok_and(|backlog| !backlog.spec().is_empty());
        Ok(Self { file, source, rev, budget, has_spec, command, state, agents })
    }

    fn text(&self, matrix: bool) -> String {
        let or = |lines: Vec<String>, none: &str| {
            if lines.is_empty() { none.into() } else { lines.join("\n") }
        };
        let installs =
            self.agents.iter().map(|cli| format!("{}{}", recipe(*cli).0, cli.tested_version()));
        let keys = self.keys().into_iter().map(|key| format!("{key}: ${{{{ secrets.{key} }}}}"));
        let source =
            format!("${{{{ vars.LOOPDEX_SOURCE || '{}' }}}}", self.source.replace('\'', "''"));
        let mut values = vec![
            ("BUDGET", self.budget.to_owned()),
            ("REF", json!(self.rev).to_string()),
            ("FILE", self.file.to_owned()),
            ("GITHUB_KEYS", or(keys.collect(), "AGENT_API_KEY: ${{ secrets.AGENT_API_KEY }}")),
            ("GITHUB_SOURCE", json!(source).to_string()),
            ("INSTALL", or(installs.collect(), "true # install what your agent command needs")),
            ("LOOPDEX", shell_words(&self.command)),
            ("RUST", env!("CARGO_PKG_RUST_VERSION").to_owned()),
            ("SOURCE", json!(self.source).to_string()),
            ("STATE", json!(self.state).to_string()),
        ];
        let system = if self.file == GITHUB_FILE { "github" } else { "gitlab" };
        let last_step = format!("{system}-{}", if self.has_spec { "accept" } else { "idle" });
        values.push(("LAST_STEP", template::fill(&last_step, &values)));
        template::fill(&format!("{system}{}", if matrix { "-matrix" } else { "" }), &values)
    }

    fn keys(&self) -> Vec<&'static str> {
        let mut keys: Vec<_> = self.agents.iter().flat_map(|cli| recipe(*cli).1).copied().collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// What only the user can do.
    fn chores(&self) -> Vec<String> {
        let mut chores = Vec::new();
        if self.source.is_empty() {
            chores.push("Set the CI variable LOOPDEX_SOURCE to the git address of loopdex.".into());
        }
        chores.push(format!(
            "See that this address has `{}`, or change LOOPDEX_REF in the file.",
            self.rev
        ));
        for &cli in &self.agents {
            if let (_, keys @ [_, ..]) = recipe(cli) {
                let (noun, link) =
                    if cli == Cli::Qwen { ("secrets", " and ") } else { ("secret", " or ") };
                chores.push(format!("For {cli}, add the {noun} {}.", keys.join(link)));
            }
        }
        if self.file == GITHUB_FILE {
            chores
                .push("In the repository's Actions settings, allow creating pull requests.".into());
        } else {
            chores.push(
                "Add LOOPDEX_PUSH_TOKEN, masked, with the environment scope loopdex-push.".into(),
            );
            chores.push("Add a pipeline schedule for the default branch.".into());
        }
        if self.file == GITLAB_INCLUDE {
            chores.push(format!("In {GITLAB_FILE}, add `include: {GITLAB_INCLUDE}`."));
        }
        chores.push(format!(
            "Add the tools that your commands need to {}, then commit and push it.",
            self.file
        ));
        chores
    }
}

/// The built-in CLIs that a run may call, and none for each command of the user's own.
fn programs(settings: &Settings) -> Vec<Option<Cli>> {
    let default = Cli::first_installed().unwrap_or(Cli::Codex).name();
    let choices = settings.roles.values().chain(settings.escalate.iter().map(|step| &step.choice));
    let others = choices.filter_map(|choice| choice.agent.as_ref()).chain(&settings.fallback);
    let names = [settings.agent.as_deref().unwrap_or(default)]
        .into_iter()
        .chain(others.map(String::as_str));
    let cli = |name| match settings.agents.get(name) {
        Some(agent) if !agent.command.is_empty() => None,
        Some(agent) if !agent.acp.is_empty() => Program::Acp(agent.acp.clone()).cli(),
        agent => Cli::from_name(agent.and_then(|agent| agent.kind.as_deref()).unwrap_or(name)),
    };
    names.map(cli).collect()
}

/// How CI installs a CLI, up to its version, and its secrets. Only Qwen Code needs them all.
fn recipe(cli: Cli) -> (&'static str, &'static [&'static str]) {
    match cli {
        Cli::Codex => ("npm install --global @openai/codex@", &["CODEX_API_KEY"]),
        Cli::Claude => (
            "npm install --global @anthropic-ai/claude-code@",
            &["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"],
        ),
        Cli::Gemini => ("npm install --global @google/gemini-cli@", &["GEMINI_API_KEY"]),
        Cli::Lcode => ("pipx install lcode-cli==", &[]),
        Cli::Opencode => {
            ("npm install --global opencode-ai@", &["ANTHROPIC_API_KEY", "OPENAI_API_KEY"])
        }
        Cli::Copilot => ("npm install --global @github/copilot@", &["COPILOT_GITHUB_TOKEN"]),
        Cli::Qwen => (
            "npm install --global @qwen-code/qwen-code@",
            &["OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_MODEL"],
        ),
    }
}

fn create(path: &Path, text: &str) -> anyhow::Result<()> {
    ensure!(
        path.symlink_metadata().is_err(),
        "{} exists and was left as it is; move it away to get a new one",
        path.display()
    );
    (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| File::create_new(path)?.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(file: &str, matrix: bool) -> String {
        let command = ["loopdex", "-C", "my app"].map(String::from).into();
        let (state, agents) = (
            "my app/.loop-agent".into(),
            vec![Cli::Claude, Cli::Opencode, Cli::Copilot, Cli::Qwen],
        );
        let (source, budget) = ("../it's: here", " --budget-usd 20");
        Workflow { file, source, rev: "v1", budget, has_spec: true, command, state, agents }
            .text(matrix)
    }

    #[test]
    fn every_workflow_is_complete_yaml() {
        for file in [GITHUB_FILE, GITLAB_FILE] {
            for text in [text(file, false), text(file, true)] {
                assert!(!text.contains("@@") && text.contains("loopdex -C 'my app' run"), "{text}");
                assert!(text.contains("claude-code@2.") && text.contains("h --budget-usd 20"));
                loopdex_backlog::yaml::Source::decode(file, text.as_bytes())
                    .unwrap()
                    .parse()
                    .unwrap();
            }
        }
    }

    #[test]
    fn copilot_is_installed_with_a_secret_of_its_own_however_it_is_named() {
        let mut settings = Settings { agent: Some("mine".into()), ..Settings::default() };
        settings.agents.entry("mine".into()).or_default().acp = vec!["copilot".into()];
        settings.agents.entry("other".into()).or_default().acp = vec!["goose".into()];
        settings.fallback = vec!["qwen".into(), "other".into()];
        assert_eq!(programs(&settings), [Some(Cli::Copilot), Some(Cli::Qwen), None]);
        let text = text(GITHUB_FILE, false);
        assert!(text.contains("@github/copilot@1.") && text.contains("qwen-code@0."));
        assert!(text.contains("COPILOT_GITHUB_TOKEN: ${{ secrets.COPILOT_GITHUB_TOKEN }}"));
    }

    #[test]
    fn the_github_token_goes_only_to_a_step_that_calls_no_agent() {
        for text in [text(GITHUB_FILE, false), text(GITHUB_FILE, true)] {
            let steps: Vec<_> =
                text.split("\n      - ").filter(|step| step.contains("github.token")).collect();
            assert!(matches!(steps[..], [only] if only.contains("run --iterations 0 --push")));
            assert_eq!(text.matches("contents: write").count(), 1);
            assert_eq!(
                text.matches("actions/checkout").count(),
                text.matches("persist-credentials: false").count()
            );
        }
    }
}
