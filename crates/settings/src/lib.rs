//! The settings of loopdex: model, files and environment.
