//! Calls an agent for a role, and keeps its provider's trouble from counting against the task.

use std::time::Duration;

use jiff::Timestamp;
use loopdex_agent::{Agent, Answer, Call, Class, Conditions, Failure, Program, Role};
use loopdex_backlog::Task;
use loopdex_git::Candidate;
use loopdex_journal::{AgentCall, Event, Spend, StopReason, Tokens, Wait};
use loopdex_process::Kind;
use loopdex_secrets::MASK;
use loopdex_settings::Prices;

use super::{Executor, millis};
use crate::Result;
use crate::error::some_of;
use crate::halt::{Flow, Halt, Rejection, Stop};
use crate::rules::ending::cap_reached;
use crate::rules::providers::Standing;

/// Seconds. Trouble that outlasts these is waited out between attempts, like a limit.
const RETRY_PAUSES: [u64; 3] = [2, 10, 45];

/// Who is to speak, and about what.
#[derive(Clone, Copy)]
pub(crate) struct Speaker<'t> {
    pub(crate) role: Role,
    pub(crate) task: Option<&'t Task>,
    /// Counts the task's attempts, from 1.
    pub(crate) ordinal: u32,
    pub(crate) failures: usize,
    /// Sent in place of the prompt, if the speaker's conversation can go on.
    pub(crate) follow_up: Option<&'t str>,
    /// Whether it may build and run things, though its role writes nothing that is kept.
    pub(crate) tries_things: bool,
}

impl Speaker<'_> {
    /// One that speaks of the whole project, and so of no task.
    pub(crate) fn in_round(role: Role, round: u32) -> Self {
        let tries_things = role == Role::Acceptor;
        Self { role, task: None, ordinal: round, failures: 0, follow_up: None, tries_things }
    }
}

/// Builds a prompt from a size budget and the instruction files that the agent will not load itself.
type Prompter<'p> = &'p dyn Fn(usize, &[(String, String)]) -> String;

pub(crate) struct Reply {
    pub(crate) text: String,
    /// As it was sent, to tell an echo from an answer.
    pub(crate) prompt: String,
}

impl Executor<'_> {
    /// Gets a reply from the first agent of the role's line-up that is not at a limit.
    pub(crate) fn consult(&mut self, speaker: Speaker, prompter: Prompter) -> Flow<Reply> {
        let context = self.context;
        let lineup = context.tools.lineups.lineup(speaker.role, speaker.task, speaker.failures);
        let mut refusal = String::from("every agent for this role is at its limit");
        for agent in &lineup {
            let mut pauses = RETRY_PAUSES.into_iter();
            loop {
                let standing = self.link.standing(&agent.name);
                if standing == Standing::Limited {
                    break;
                }
                let before = self.tree();
                let failure = match self.call(agent, speaker, prompter)? {
                    Ok(reply) => return Ok(reply),
                    Err(failure) => failure,
                };
                let (until, pause) = match failure.class {
                    Class::Limit { reset } => (reset, None),
                    Class::Transient => {
                        (None, pauses.next().filter(|_| standing == Standing::Working))
                    }
                    _ => return Err(self.breakdown(agent, speaker, failure)),
                };
                // The next call starts from where the interrupted one did.
                self.show(&before)?;
                self.beside_tree = Candidate::default();
                let Some(seconds) = pause else {
                    refusal =
                        format!("{} cannot be called for now: {}", agent.name, failure.message);
                    self.limit(agent, until, failure.message)?;
                    break;
                };
                self.activity(&format!("{}; trying again in {seconds}s", failure.message));
                self.cancel.sleep(Duration::from_secs(seconds));
            }
        }
        Err(Halt::Limited(refusal))
    }

    fn call(
        &mut self,
        agent: &Agent,
        speaker: Speaker,
        prompter: Prompter,
    ) -> Flow<Result<Reply, Failure>> {
        let context = self.context;
        self.check_cancelled()?;
        if let Some(stop) =
            cap_reached(&context.tools.caps, &self.link.spend(Spend::default()), Timestamp::now())
        {
            return Err(Halt::Stop(stop));
        }
        self.show(&self.tree())?;
        if speaker.role.writes() || speaker.tries_things {
            // A proof may have left the snapshot's packages installed, so they are brought up to
            // date. If `setup` fails, the agent still runs, since it may mend that.
            self.install().or_else(Halt::unless_rejection)?;
        }
        let workspace = &self.slot.workspace;
        let trusted = context.project.is_trusted_in(workspace.project(), workspace.root());
        let conditions = Conditions {
            trusted,
            in_copy: speaker.tries_things,
            ..context.tools.conditions.clone()
        };
        let budget = context.settings.prompt_budget.min(agent.max_prompt().unwrap_or(usize::MAX));
        let redact = |text: &str| context.project.secrets().redact(text).into_owned();
        let mut instructions = context.conventions(&self.snapshot).for_role(speaker.role);
        for name in agent.hidden_instructions(&conditions) {
            let text = context.document(&self.snapshot.tree, name)?;
            instructions.extend(text.map(|text| ((*name).to_owned(), text)));
        }
        let masks = workspace.masks(context.project.secrets());
        let about_masks = about_masks(&workspace.masked_by(&masks));
        let budget = budget.saturating_sub(about_masks.len());
        let prompt = redact(&prompter(budget, &instructions)) + &about_masks;
        let goes_on = self.conversation.goes_on_with(agent, speaker.role, workspace.project());
        let follow_up = speaker.follow_up.filter(|_| goes_on).map(redact);
        let stem = self.next_file(speaker.role.name());
        self.write(&format!("{stem}.prompt.md"), follow_up.as_ref().unwrap_or(&prompt))?;

        if let Program::Command(words) | Program::Acp(words) = &agent.program {
            self.slot.workspace.link_named_in(&words.join(" "))?;
        }
        self.slot.workspace.admit_agent(speaker.role.writes().then_some(&self.snapshot), &masks)?;
        let mut env = self.env();
        env.retain(|(name, _)| !loopdex_toolchain::NOT_FOR_AGENTS.contains(&name.as_str()));
        let call = Call {
            role: speaker.role,
            prompt: &prompt,
            task: speaker.task.map(|task| task.id.as_str()),
            attempt: speaker.ordinal,
            project: self.slot.workspace.project(),
            origin: context.project.dir(),
            access: self.access(Kind::Agent),
            env: &env,
            timeout: speaker
                .task
                .and_then(|task| task.timeout)
                .unwrap_or(context.settings.agent_timeout),
            cancel: &self.cancel,
        };
        let mut conversation = std::mem::take(&mut self.conversation);
        let activity = &mut |line: &str| self.activity(line);
        let answer = context.crowd.with_agent(|| {
            agent.converse(&conditions, &call, &mut conversation, follow_up.as_deref(), activity)
        })?;
        self.conversation = conversation;
        let settled = self.settle_after(speaker);
        let prompt = match follow_up {
            Some(follow_up) if answer.resumed => follow_up,
            Some(_) => self.write(&format!("{stem}.prompt.md"), &prompt).map(|()| prompt)?,
            None => prompt,
        };
        let measured = self.account(agent, speaker, &stem, prompt.len(), &answer);
        self.check_cancelled()?;
        settled?;
        measured?;
        Ok(answer.result.map(|text| Reply { text, prompt }))
    }

    /// An author's files become the tree. Whatever any other role wrote is discarded.
    fn settle_after(&mut self, speaker: Speaker) -> Flow {
        if speaker.role == Role::Critic && !speaker.tries_things {
            self.require_critic_only_read()?;
        }
        if !speaker.role.writes() {
            return Ok(self.show(&self.tree())?);
        }
        let mut work = self.take_files()?;
        // Ignored files from earlier rounds stay listed, since the commit still lacks them.
        work.hidden.append(&mut self.beside_tree.hidden);
        work.hidden.sort();
        work.hidden.dedup();
        self.beside_tree = work;
        Ok(())
    }

    /// A critic that mends the work gives its verdict on files that would never land.
    fn require_critic_only_read(&mut self) -> Flow {
        let workspace = &mut self.slot.workspace;
        let written = [workspace.undo_edits()?, workspace.drop_new_files()?].concat();
        if written.is_empty() {
            return Ok(());
        }
        let reason = format!("the critic may only read, and changed {}", some_of(written));
        Err(Rejection::fatal(self.step, reason).into())
    }

    /// Stores the reply and what it cost. A budget that the call cannot be held to ends the run.
    fn account(
        &mut self,
        agent: &Agent,
        speaker: Speaker,
        stem: &str,
        prompt_bytes: usize,
        answer: &Answer,
    ) -> Flow {
        let context = self.context;
        let reply = answer.result.as_ref().ok().map(|text| (format!("{stem}.reply.md"), text));
        if let Some((name, text)) = &reply {
            self.write(name, text)?;
        }
        if reply.as_ref().is_none_or(|(_, text)| answer.log.trim() != text.trim()) {
            self.write(&format!("{stem}.log"), &answer.log)?;
        }
        let tokens = answer.usage.as_ref().map(|used| Tokens {
            input: used.input,
            cached: used.cached,
            output: used.output,
        });
        let prices = context.settings.agents.get(&agent.name).and_then(|own| own.prices.as_ref());
        let call = AgentCall {
            role: speaker.role.name().into(),
            agent: agent.name.clone(),
            model: agent.model.clone(),
            millis: millis(answer.elapsed),
            prompt_bytes: prompt_bytes as u64,
            tokens,
            cost_usd: prices
                .zip(tokens)
                .map(|(prices, tokens)| price(prices, tokens))
                .or(answer.cost_usd),
            failure: answer
                .result
                .as_ref()
                .err()
                .map(|failure| format!("{}: {}", failure.class.name(), failure.message)),
            reply: reply.map(|(name, _)| name),
        };
        let caps = &context.tools.caps;
        let unmeasured = (caps.budget_usd.is_some() && call.cost_usd.is_none())
            || (caps.budget_tokens.is_some() && call.tokens.is_none());
        self.link.spend((&call).into());
        if self.attempt().is_some() || speaker.role == Role::Acceptor {
            self.link.record(Event::AgentCalled { attempt: self.number(), call })?;
        }
        if let Some(hint) = &answer.sandbox_hint {
            self.flag(hint.clone())?;
        }
        if answer.result.is_err() {
            return Ok(());
        }
        self.link.answered(&agent.name);
        if let Some(reset) = answer.overage {
            self.limit(
                agent,
                reset,
                "it is on paid overage, which only `allow_overage: true` permits".into(),
            )?;
        }
        if unmeasured {
            let message = format!(
                "{} did not report what a call used, so the budget cannot be kept; run without one",
                agent.name
            );
            return Err(Halt::error(message));
        }
        Ok(())
    }

    fn limit(&self, agent: &Agent, until: Option<Timestamp>, reason: String) -> Result<()> {
        self.link.limited(Wait { agent: agent.name.clone(), until, reason })
    }

    /// What follows from a failure that no wait and no other agent will mend.
    fn breakdown(&self, agent: &Agent, speaker: Speaker, failure: Failure) -> Halt {
        let Failure { class, message, remedy } = failure;
        let reason = match class {
            Class::Login | Class::Billing => StopReason::Login,
            Class::BadModel | Class::Setup => StopReason::Error,
            _ => {
                let reason =
                    format!("the {} ({}) failed: {message}", speaker.role.name(), agent.name);
                let mut rejection = Rejection::fatal(self.step, reason);
                rejection.failure.hint = remedy;
                return rejection.into();
            }
        };
        let remedy = remedy.map(|remedy| format!("; {remedy}")).unwrap_or_default();
        Halt::Stop(Stop::new(reason, format!("{}: {message}{remedy}", agent.name)))
    }
}

fn about_masks(files: &[String]) -> String {
    if files.is_empty() {
        return String::new();
    }
    format!(
        "\nYou see {MASK} in place of the secret values in {}. Leave that as it is: loopdex's own \
         commands get the real values, so a test that needs one may fail for you alone.\n",
        loopdex_secrets::one_line(&some_of(files), 300)
    )
}

fn price(prices: &Prices, tokens: Tokens) -> f64 {
    let fresh = tokens.input.saturating_sub(tokens.cached) as f64 * prices.input;
    let cached = tokens.cached as f64 * prices.cached_input.unwrap_or(prices.input);
    (fresh + cached + tokens.output as f64 * prices.output) / 1e6
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cached_tokens_are_priced_once_at_their_own_rate() {
        let tokens = Tokens { input: 3_000_000, cached: 1_000_000, output: 500_000 };
        let prices = Prices { input: 2.0, cached_input: Some(0.5), output: 10.0 };
        assert_eq!(price(&prices, tokens), 9.5);
        assert_eq!(price(&Prices { cached_input: None, ..prices }, tokens), 11.0);
    }
}
