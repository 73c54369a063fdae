//! Supervised child processes and the sandbox of loopdex.
