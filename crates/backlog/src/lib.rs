//! The backlog of loopdex: model, parser, lint, graph and edits.
