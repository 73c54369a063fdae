//! `loopdex run --dry-run`.

use loopdex_engine::DryRun;

use crate::args::shell_words;
use crate::exit::{Exit, OK};
use crate::output::{self, Line, Tone, field, revealed};
use crate::view::banner;

pub(super) fn print(plan: &DryRun, json: bool) -> Exit {
    if json {
        output::json(plan)?;
        return Ok(OK);
    }
    let commands = |label: &str, commands: &[String]| {
        let shown: Vec<_> = commands.iter().map(|it| revealed(&format!("$ {it}"))).collect();
        field(label, Tone::Accent, &shown)
    };
    let mut lines = banner(&plan.start);
    let mut section = |title: &str, body: Vec<Line>| {
        if !body.is_empty() {
            lines.extend([Line::new(), Line::new().bold(title)].into_iter().chain(body));
        }
    };
    let agents = plan.agents.iter().flat_map(|(role, words)| commands(role, &[shell_words(words)]));
    section("Agents", agents.collect());
    section("Project", [commands("setup", &plan.setup), commands("checks", &plan.checks)].concat());
    let tasks = plan.tasks.iter().flat_map(|task| {
        let name = Line::new().bold(&task.id).plain(format!("  {}", task.title)).indent(2);
        std::iter::once(name).chain(commands("  verify", &task.verify))
    });
    section("Tasks, in order", tasks.collect());
    let why =
        |(id, why): &(String, String)| Line::new().bold(id).plain(format!("  {why}")).indent(2);
    section("Left out", plan.left_out.iter().map(why).collect());
    lines.extend([
        Line::new(),
        Line::new().dim("This was a dry run: nothing was called or changed."),
    ]);
    output::print(lines);
    Ok(OK)
}
