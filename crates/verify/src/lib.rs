//! The command policy of loopdex, and the running of verify commands.
