//! The one doorway from loopdex to git: workspaces, checkpoints and diffs.
