//! A branch's pull request on GitHub, through `gh`. `gh api` is the same in every release of it.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use loopdex_process::{Command, Output, find_program};
use loopdex_secrets::one_line;
use serde_json::Value;

use crate::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(120);
const MAX_PAGES: usize = 100;

const FIND: &str = include_str!("find.graphql");
const THREADS: &str = include_str!("threads.graphql");
const CHECKS: &str = include_str!("checks.graphql");

/// A branch, as the head of a pull request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Branch<'a> {
    /// A folder of the repository.
    pub project: &'a Path,
    /// Its name.
    pub name: &'a str,
    /// The address of the remote that it is pushed to.
    pub remote: Option<&'a str>,
}

/// What GitHub has of a branch.
#[derive(Debug)]
pub struct GitHub<'a> {
    branch: Branch<'a>,
    /// The owner and name of the repository that has the pull request. None for the one that `gh`
    /// works out from the remotes.
    base: Option<(String, String)>,
    /// The owner of the fork that has the branch, if that is not the base.
    fork: Option<String>,
    /// The branch's open pull request, with the reviews that are in force.
    pub(super) request: Option<Value>,
    writers: HashMap<String, bool>,
}

impl<'a> GitHub<'a> {
    /// Refuses if there is no `gh`.
    pub fn require_gh() -> Result<()> {
        let missing = || Error::GitHub("`--pr` needs GitHub's `gh` on PATH; install it".into());
        find_program("gh").map(drop).ok_or_else(missing)
    }

    /// Looks for the branch's open pull request. Anyone's fork may have a branch of the same name.
    pub fn find(branch: Branch<'a>) -> Result<Self> {
        Self::require_gh()?;
        let mut github =
            Self { branch, base: None, fork: None, request: None, writers: HashMap::new() };
        let (open, repository) = github.open_requests()?;
        let base_owner = repository["owner"]["login"].as_str().unwrap_or_default();
        let owner = github.owner_of_branch(base_owner);
        github.fork = owner.clone().filter(|owner| !owner.eq_ignore_ascii_case(base_owner));
        let is_own = |request: &&Value| match &github.fork {
            Some(fork) => is_from(request, fork),
            None => request["isCrossRepository"] == false,
        };
        let is_users = |request: &&Value| owner.is_none() && request["viewerDidAuthor"] == true;
        github.request = open.iter().find(is_own).or_else(|| open.iter().find(is_users)).cloned();

        // In a clone of a fork that has no other remote, `gh` takes the fork for the base.
        let parent = &repository["parent"];
        let parent = parent["owner"]["login"].as_str().zip(parent["name"].as_str());
        if let (Some((owner, name)), None, None) = (parent, &github.request, &github.fork) {
            github.base = Some((owner.into(), name.into()));
            let (open, _) = github.open_requests()?;
            github.request = open.into_iter().find(|request| is_from(request, base_owner));
        }
        Ok(github)
    }

    fn open_requests(&self) -> Result<(Vec<Value>, Value)> {
        self.pages(FIND, &["-f", &format!("branch={}", self.branch.name)], "/pullRequests")
    }

    /// None if the remote's address does not say. An address may outlive its owner's name.
    fn owner_of_branch(&self, base_owner: &str) -> Option<String> {
        let (owner, name) = repository_at(self.branch.remote?)?;
        let asked = || json(&self.gh(&["api", &format!("repos/{owner}/{name}")], "").ok()?).ok();
        let found = (!owner.eq_ignore_ascii_case(base_owner)).then(asked).flatten();
        Some(found.unwrap_or_default()["owner"]["login"].as_str().unwrap_or(owner).into())
    }

    /// The body of the branch's pull request, if one is open.
    pub fn body(&self) -> Option<&str> {
        self.request.as_ref().map(|request| request["body"].as_str().unwrap_or_default())
    }

    /// Gives the pull request this body, opening it if need be, and returns its address.
    pub fn write(&self, body: &str) -> Result<String> {
        let name = self.branch.name;
        let output = match &self.request {
            // `gh pr edit` also asks for projects, which GitHub refuses to older versions.
            Some(request) => {
                let path = self.path(&format!("pulls/{}", request["number"]));
                let edit = ["--method", "PATCH", "--field", "body=@-", "--jq", ".html_url"];
                self.gh(&[&["api", &path], &edit[..]].concat(), body)?
            }
            None => {
                let head = self.fork.as_ref().map_or(name.into(), |fork| format!("{fork}:{name}"));
                let title = format!("loopdex: {name}");
                let create = ["pr", "create", "--head", &head, "--title", &title];
                self.gh(&[&create[..], &["--body-file", "-"]].concat(), body)?
            }
        };
        Ok(one_line(&printed(&output)?, 200))
    }

    pub(super) fn threads(&self, number: &Value) -> Result<Vec<Value>> {
        let fields = ["-F", &format!("number={number}")];
        Ok(self.pages(THREADS, &fields, "/pullRequest/reviewThreads")?.0)
    }

    pub(super) fn checks(&self, commit: &str) -> Result<Vec<Value>> {
        let fields = ["-f", &format!("commit={commit}")];
        Ok(self.pages(CHECKS, &fields, "/object/statusCheckRollup/contexts")?.0)
    }

    /// Whether the author of a comment or a review can write to the repository. Being a member or a
    /// collaborator is not enough: either may only be able to read.
    pub(super) fn can_write(&mut self, comment: &Value) -> Result<bool> {
        // An app's name is no user's, though a user may have the same.
        let author = &comment["author"];
        let login = author["login"].as_str().filter(|_| author["__typename"] != "Bot");
        let Some(login) = login.filter(|login| is_plain(login)) else { return Ok(false) };
        if let Some(known) = self.writers.get(login) {
            return Ok(*known);
        }
        let path = self.path(&format!("collaborators/{login}/permission"));
        let output = self.gh(&["api", &path], "")?;
        let complaint = output.stderr.text();
        let is_refused = |status: &str| !output.success() && complaint.contains(status);
        let review = comment.get("pullRequestReview").unwrap_or(comment);
        let can_write = match review["authorCanPushToRepository"].as_bool() {
            // Only those who can push may ask for permissions, which a fork's owner cannot.
            Some(can_push) if is_refused("HTTP 403") => can_push,
            _ if is_refused("HTTP 404") => false,
            _ => matches!(json(&output)?["permission"].as_str(), Some("admin" | "write")),
        };
        self.writers.insert(login.to_owned(), can_write);
        Ok(can_write)
    }

    /// Every node of a list, and the repository as the last page has it.
    fn pages(&self, query: &str, fields: &[&str], list: &str) -> Result<(Vec<Value>, Value)> {
        let (mut all, mut after) = (Vec::new(), None::<String>);
        for _ in 0..MAX_PAGES {
            let cursor = after.iter().flat_map(|after| ["-f", after]);
            let answer =
                self.query(query, &Vec::from_iter(fields.iter().copied().chain(cursor)))?;
            let page = answer.pointer(list).unwrap_or(&Value::Null);
            all.extend(nodes(page).cloned());
            match page["pageInfo"]["endCursor"].as_str() {
                Some(end) if page["pageInfo"]["hasNextPage"] == true => {
                    after = Some(format!("after={end}"));
                }
                _ => return Ok((all, answer)),
            }
        }
        Err(Error::GitHub(format!(
            "GitHub lists over {MAX_PAGES} pages of pull requests, threads or checks for the branch"
        )))
    }

    /// The repository's part of the answer.
    fn query(&self, query: &str, fields: &[&str]) -> Result<Value> {
        // Only `-F` fills in the placeholders, and only `-f` keeps a name of digits a text.
        let (flag, (owner, name)) = (if self.base.is_some() { "-f" } else { "-F" }, self.names());
        let [owner, name, query] =
            [format!("owner={owner}"), format!("name={name}"), format!("query={query}")];
        let call = ["api", "graphql", flag, &owner, flag, &name, "-f", &query];
        let answer = json(&self.gh(&[&call, fields].concat(), "")?)?;
        let repository = answer.pointer("/data/repository").filter(|found| found.is_object());
        repository.cloned().ok_or_else(|| failure("its answer names no repository"))
    }

    fn names(&self) -> (&str, &str) {
        self.base.as_ref().map_or(("{owner}", "{repo}"), |(owner, name)| (owner, name))
    }

    fn path(&self, rest: &str) -> String {
        let (owner, name) = self.names();
        format!("repos/{owner}/{name}/{rest}")
    }

    fn gh(&self, arguments: &[&str], input: &str) -> Result<Output> {
        let command = Command::new("gh").args(arguments).cwd(self.branch.project);
        let plain =
            ["CLICOLOR_FORCE", "GH_FORCE_TTY"].into_iter().fold(command, Command::env_remove);
        let command = plain.env("GH_PROMPT_DISABLED", "1").stdin(input.into());
        command.keep_all().timeout(TIMEOUT).run().map_err(|error| failure(&error.to_string()))
    }
}

fn is_from(request: &Value, owner: &str) -> bool {
    let login = request["headRepositoryOwner"]["login"].as_str();
    login.is_some_and(|login| login.eq_ignore_ascii_case(owner))
}

fn is_plain(name: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    !name.is_empty() && name.chars().all(is_allowed)
}

/// The owner and name in a remote's address. None for a folder of this machine.
fn repository_at(address: &str) -> Option<(&str, &str)> {
    let path = match address.split_once("://") {
        Some((_, rest)) => rest.split_once('/').filter(|(host, _)| !host.is_empty())?.1,
        None => address.split_once(':')?.1,
    };
    let (owner, name) = path.trim_matches('/').split_once('/')?;
    (is_plain(owner) && is_plain(name)).then(|| (owner, name.trim_end_matches(".git")))
}

pub(super) fn nodes(list: &Value) -> impl Iterator<Item = &Value> {
    list["nodes"].as_array().into_iter().flatten().filter(|node| node.is_object())
}

fn printed(output: &Output) -> Result<String> {
    if output.success() {
        Ok(output.stdout.text().into())
    } else {
        Err(failure(&output.stderr.text()))
    }
}

fn json(output: &Output) -> Result<Value> {
    serde_json::from_str(&printed(output)?).map_err(|_| failure("its answer is not JSON"))
}

fn failure(cause: &str) -> Error {
    Error::GitHub(format!("`gh` failed: {}; check `gh auth status`", one_line(cause, 500)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_names_its_repository_in_any_spelling() {
        for address in [
            "https://github.com/ann/shop",
            "https://token@github.com/ann/shop.git/",
            "ssh://git@ssh.github.com:443/ann/shop.git",
            "git@github.com:ann/shop.git",
            "work:ann/shop",
        ] {
            assert_eq!(repository_at(address), Some(("ann", "shop")), "{address}");
        }
        for address in ["../ann/shop", "file:///ann/shop", "https://example.com/a/b/c"] {
            assert_eq!(repository_at(address), None, "{address}");
        }
    }
}
