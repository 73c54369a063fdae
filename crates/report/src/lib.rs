//! The morning report of loopdex, as Markdown, JSON, JUnit and HTML.
