//! The scheduler, attempt state machine, recovery and merge queue of loopdex.
