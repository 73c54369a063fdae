//! The writing role of loopdex and its repair rounds.
