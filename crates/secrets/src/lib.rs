//! Secret-like paths, credential shapes and the redactor of loopdex.
