//! `loopdex pause`, `resume`, `stop` and `revise`.

use loopdex_engine::Steer;

use crate::args::Global;
use crate::exit::{Exit, OK};
use crate::output;

pub(super) fn steer(global: &Global, steer: Steer) -> Exit {
    output::say(&global.open()?.steer(steer)?);
    Ok(OK)
}
