//! The local web view of loopdex: one page, and the JSON behind it.
//!
//! It decides nothing. Each request becomes a call of the engine, or starts the `loopdex` program.
//! `guard` sees every request first, and `reply` redacts every answer.

mod api;
mod assets;
mod guard;
mod launch;
mod mirror;
mod reply;
mod server;
#[cfg(test)]
mod tests;

pub use server::{Dashboard, Error, Options};
