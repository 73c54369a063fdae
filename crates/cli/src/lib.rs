//! The command line of loopdex: arguments and terminal output.
