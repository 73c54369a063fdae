//! `loopdex run --dry-run`.

use loopdex_engine::DryRun;

use crate::args::shell_words;
use crate::exit::{Exit, OK};
use crate::output::{self, Line, Tone, field, revealed, section};
use crate::view::banner;

pub(super) fn print(plan: &DryRun, json: bool) -> Exit {
    if json {
        output::json(plan)?;
        return Ok(OK);
    }
    let commands = |label: &str, commands: &[String]| {
        let shown: Vec<_> =
            commands.iter().map(|command| revealed(&format!("$ {command}"))).collect();
        field(label, Tone::Accent, &shown)
    };
    let agents = plan.agents.iter().flat_map(|(role, words)| commands(role, &[shell_words(words)]));
    let project = [commands("setup", &plan.setup), commands("checks", &plan.checks)].concat();
    let tasks = plan.tasks.iter().flat_map(|task| {
        let name = Line::new().bold(&task.id).plain(format!("  {}", task.title)).indent(2);
        std::iter::once(name).chain(commands("  verify", &task.verify))
    });
    let why =
        |(id, why): &(String, String)| Line::new().bold(id).plain(format!("  {why}")).indent(2);
    let blocks = [
        banner(&plan.start),
        section("Agents", agents.collect()),
        section("Project", project),
        section("Tasks, in order", tasks.collect()),
        section("Left out", plan.left_out.iter().map(why).collect()),
        vec![Line::new(), Line::new().dim("This was a dry run: nothing was called or changed.")],
    ];
    output::print(blocks.concat());
    Ok(OK)
}
