//! The engine's decisions, as plain functions over values. Nothing here touches a disk or a clock.

pub(crate) mod approval;
pub(crate) mod ending;
pub(crate) mod findings;
pub(crate) mod handover;
pub(crate) mod lineups;
pub(crate) mod message;
pub(crate) mod new_tasks;
pub(crate) mod providers;
pub(crate) mod regression;
pub(crate) mod schedule;

#[cfg(test)]
pub(crate) fn task(id: &str, files: &[&str], depends: &[&str]) -> loopdex_backlog::Task {
    let texts = |items: &[&str]| items.iter().map(|item| (*item).to_owned()).collect();
    loopdex_backlog::Task {
        id: id.into(),
        files: texts(files),
        depends: texts(depends),
        verify: vec![format!("check {id}")],
        ..Default::default()
    }
}
