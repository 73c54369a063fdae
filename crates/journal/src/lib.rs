//! The event log of loopdex, its evidence, and the views made from them.
