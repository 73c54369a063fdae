//! Adapters from loopdex to coding-agent CLIs, failure classes and prompt fencing.
