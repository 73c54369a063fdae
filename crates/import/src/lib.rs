//! Turns other tools' task files into loopdex tasks.
