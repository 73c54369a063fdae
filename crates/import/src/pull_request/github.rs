//! Asks GitHub about a pull request, through `gh api`, which is the same in every release of `gh`.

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

pub(super) struct GitHub<'a> {
    project: &'a Path,
    writers: HashMap<String, bool>,
}

impl<'a> GitHub<'a> {
    pub(super) fn new(project: &'a Path) -> Result<Self> {
        match find_program("gh") {
            Some(_) => Ok(Self { project, writers: HashMap::new() }),
            None => Err(Error::GitHub("`--pr` needs GitHub's `gh` on PATH; install it".to_owned())),
        }
    }

    /// The branch's open pull request, with the reviews that are in force.
    pub(super) fn pull_request(&self, branch: &str) -> Result<Value> {
        let answer = self.query(FIND, &["-f", &format!("branch={branch}")])?;
        let open = || nodes(&answer["pullRequests"]);
        // Anyone's fork may have a branch of the same name.
        let own = open().find(|request| request["isCrossRepository"] == false);
        let request = own.or_else(|| open().find(|request| request["viewerDidAuthor"] == true));
        request.cloned().ok_or_else(|| {
            Error::GitHub(format!(
                "the branch {} has no open pull request; name its branch with `--branch`, or open \
                 one with `loopdex run -i 0 --pr`",
                one_line(branch, 200)
            ))
        })
    }

    pub(super) fn threads(&self, number: &Value) -> Result<Vec<Value>> {
        self.pages(THREADS, &["-F", &format!("number={number}")], "/pullRequest/reviewThreads")
    }

    pub(super) fn checks(&self, commit: &str) -> Result<Vec<Value>> {
        self.pages(
            CHECKS,
            &["-f", &format!("commit={commit}")],
            "/object/statusCheckRollup/contexts",
        )
    }

    /// Being a member or a collaborator is not enough: either may only be able to read.
    pub(super) fn can_write(&mut self, author: &Value) -> Result<bool> {
        // An app's name is no user's, though a user may have the same.
        let login = author["login"].as_str().filter(|_| author["__typename"] != "Bot");
        let is_plain =
            |login: &&str| login.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let Some(login) = login.filter(is_plain) else { return Ok(false) };
        if let Some(known) = self.writers.get(login) {
            return Ok(*known);
        }
        let output =
            self.api(&[&format!("repos/{{owner}}/{{repo}}/collaborators/{login}/permission")])?;
        let is_stranger = !output.success() && output.stderr.text().contains("HTTP 404");
        let can_write = !is_stranger
            && matches!(json(&output)?["permission"].as_str(), Some("admin" | "write"));
        self.writers.insert(login.to_owned(), can_write);
        Ok(can_write)
    }

    fn pages(&self, query: &str, fields: &[&str], list: &str) -> Result<Vec<Value>> {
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
                _ => return Ok(all),
            }
        }
        Err(Error::GitHub(format!(
            "the pull request has over {MAX_PAGES} pages of threads or checks"
        )))
    }

    /// The repository's part of the answer. `gh` works out from the remotes which one is meant.
    fn query(&self, query: &str, fields: &[&str]) -> Result<Value> {
        let query = format!("query={query}");
        let call = ["graphql", "-F", "owner={owner}", "-F", "name={repo}", "-f", &query];
        let answer = json(&self.api(&[&call, fields].concat())?)?;
        let repository = answer.pointer("/data/repository").filter(|found| found.is_object());
        repository.cloned().ok_or_else(|| failure("its answer names no repository"))
    }

    fn api(&self, arguments: &[&str]) -> Result<Output> {
        let command = Command::new("gh").arg("api").args(arguments).cwd(self.project);
        let plain =
            ["CLICOLOR_FORCE", "GH_FORCE_TTY"].into_iter().fold(command, Command::env_remove);
        let output = plain.env("GH_PROMPT_DISABLED", "1").keep_all().timeout(TIMEOUT).run();
        output.map_err(|error| failure(&error.to_string()))
    }
}

pub(super) fn nodes(list: &Value) -> impl Iterator<Item = &Value> {
    list["nodes"].as_array().into_iter().flatten().filter(|node| node.is_object())
}

fn json(output: &Output) -> Result<Value> {
    if !output.success() {
        return Err(failure(&output.stderr.text()));
    }
    serde_json::from_str(&output.stdout.text()).map_err(|_| failure("its answer is not JSON"))
}

fn failure(cause: &str) -> Error {
    let cause = one_line(cause, 500);
    Error::GitHub(format!(
        "`gh api` failed, so nothing was imported: {cause}; check `gh auth status`"
    ))
}
