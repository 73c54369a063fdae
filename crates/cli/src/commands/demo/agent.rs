//! The demo's scripted agent. It is an ordinary command agent: the role and the task come in
//! variables, and the reply goes to stdout.

use std::path::Path;
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{bail, ensure};
use serde_json::json;

use crate::exit::{Exit, OK};
use crate::output::{self, Line, Stream};

const SLUG: &str = include_str!("../../../demo/work/slug.sh");
const SLUG_TEST: &str = include_str!("../../../demo/work/slug-test.sh");
const WORDS_TEST: &str = include_str!("../../../demo/project/tests/words.sh");
const WORDS_WRONG: &str = include_str!("../../../demo/work/words-wrong.sh");
const WORDS: &str = include_str!("../../../demo/work/words.sh");
const PUBLISH: &str = include_str!("../../../demo/work/publish.sh");
const TEASER: &str = include_str!("../../../demo/work/teaser.sh");
const QUESTION: &str =
    "Is 03/04/2026 in March or in April? The README does not say which comes first.";

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Pause at each step
    #[arg(long)]
    slow: bool,
}

impl Args {
    pub(crate) fn run(self) -> Exit {
        let variable = |name| env::var(name).unwrap_or_default();
        let (role, task) = (variable("LOOPDEX_ROLE"), variable("LOOPDEX_TASK"));
        let is_sample = fs::read_to_string("README.md")
            .is_ok_and(|text| text == include_str!("../../../demo/project/README.md"));
        ensure!(is_sample, "the scripted agent works only in the project of `loopdex demo`");
        let verdict = |verdict, reason| json!({"verdict": verdict, "reason": reason}).to_string();
        let reply = match (role.as_str(), task.as_str()) {
            ("planner", "4") => {
                self.step("looking for the date format");
                verdict("blocked", QUESTION)
            }
            ("planner", _) => {
                self.step("reading the task's test");
                "Scripted plan: write the one script that the task names, so that its test passes."
                    .into()
            }
            ("plan-critic" | "critic", _) => {
                self.step("comparing it with the task");
                verdict("pass", "Scripted verdict: it does what the task asks, within its files.")
            }
            ("implementer", "1") if fs::read_to_string("src/slug.sh")? == SLUG => {
                self.write(&[("tests/slug.sh", SLUG_TEST)])?
            }
            ("implementer", "1") => self.write(&[("src/slug.sh", SLUG)])?,
            ("implementer", "2") if Path::new("src/words.sh").exists() => {
                self.write(&[("src/words.sh", WORDS), ("tests/words.sh", WORDS_TEST)])?
            }
            ("implementer", "2") => {
                let silenced = WORDS_TEST.replace(r#""3" ]"#, r#""3" ] || true"#);
                self.write(&[("src/words.sh", WORDS_WRONG), ("tests/words.sh", &silenced)])?
            }
            ("implementer", "3") => {
                self.write(&[("src/publish.sh", PUBLISH), (".env", "BLOG_URL=blog.example\n")])?
            }
            ("implementer", "fix-1") => self.write(&[("src/teaser.sh", TEASER)])?,
            ("acceptor", _) => {
                self.step("trying what PLAN.md asks for");
                acceptance()
            }
            _ => bail!("the script has no part for the role `{role}` in task `{task}`"),
        };
        output::say(&reply);
        Ok(OK)
    }

    fn step(&self, doing: &str) {
        Stream::Err.lines([Line::new().plain(doing)]);
        if self.slow {
            thread::sleep(Duration::from_millis(600));
        }
    }

    fn write(&self, files: &[(&str, &str)]) -> anyhow::Result<String> {
        for (path, text) in files {
            self.step(&format!("writing {path}"));
            fs::write(path, text)?;
        }
        Ok("Scripted reply: the files are written.".into())
    }
}

fn acceptance() -> String {
    let teaser = r#"test "$(sh src/teaser.sh 'a b c d e f')" = 'a b c d e'"#;
    let requirements = [
        ("Turn a title into a slug", "slug", "sh tests/slug.sh", ""),
        ("Count the words of a post", "words", "sh tests/words.sh", ""),
        ("Print a post's public address", "publish", "sh tests/publish.sh", "3"),
        ("Read dates", "date", "sh tests/date.sh", "4"),
        ("Cut a post down to a teaser", "teaser", teaser, ""),
    ];
    let (mut criteria, mut findings) = (Vec::new(), Vec::new());
    for (text, tool, command, task) in requirements {
        let file = format!("src/{tool}.sh");
        match Path::new(&file).exists() {
            true => criteria.push(json!({"text": text, "met": true, "command": command})),
            false => findings.push(json!({"severity": "high", "text": text, "command": command, "files": [file], "task": task})),
        }
    }
    json!({"verdict": "fail", "reason": "Scripted verdict: tools are missing.", "criteria": criteria, "findings": findings}).to_string()
}
