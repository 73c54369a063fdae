//! The backlog author and task planner of loopdex.
