//! No false pass and no lost work, whatever an agent, a command or the user does meanwhile.

mod check;
mod dependencies;
mod final_pass;
mod guards;
mod hooks;
mod inferred_checks;
mod leftovers;
mod machine;
mod old_tests;
mod polish;
mod probes;
mod proof;
mod regression;
mod repositories;
mod reversal;
mod runners;
mod second_thoughts;
mod shortcuts;
mod supervision;
mod tampering;
mod tests_first;
mod users_work;
