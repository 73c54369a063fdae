//! A whole night: limits, budgets, steering, notifications, the report and the push.

mod acceptance;
mod decisions;
mod github;
mod handover;
mod limits;
mod morning;
mod publish;
mod revise;
mod spending;
mod steering;
mod webhook;
