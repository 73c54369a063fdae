//! The local web view of loopdex.
