//! Managed worktrees, several jobs behind one merge queue, and several machines.

mod jobs;
mod matrix;
mod upkeep;
mod worktree;
