//! The backlog, plan and change reviews of loopdex, and verdict parsing.
