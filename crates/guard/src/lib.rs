//! Pure judgements of loopdex on a diff.
