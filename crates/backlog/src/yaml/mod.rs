//! The one tolerant YAML reader, for the backlog, the settings and imported files.
//!
//! [`Source`] decodes a file and parses it, within fixed limits, into a tree of [`Node`]s. A node
//! knows its place in the text, and a scalar stays text as typed, so `1.10` and `no` survive. A
//! [`Reader`] then takes typed values from the tree, and collects a diagnostic for each that is
//! wrong.
//!
//! ```text
//! let source = Source::read(path)?;
//! let root = source.parse()?;
//! let mut reader = Reader::new(&source);
//! let fields = reader.fields(&root, "the settings", &["jobs", "checks"]);
//! let jobs = fields.get("jobs").and_then(|node| reader.integer(node, "jobs"));
//! let diagnostics = reader.finish();
//! ```

pub(crate) mod emit;
mod encoding;
mod node;
mod parse;
mod reader;
mod source;
mod syntax_error;

pub use encoding::{STDIN, decode};
pub use node::{Entry, Node, Span};
pub use reader::{Fields, Reader, nearest, parse_bool};
pub use source::Source;

pub(crate) use node::Style;
pub(crate) use parse::too_many_values;

/// The largest file that is read.
pub const MAX_BYTES: usize = 16 << 20;
/// How deep lists and maps may nest, with aliases expanded.
pub const MAX_DEPTH: usize = 64;
/// How many keys and values a file may hold, with aliases expanded.
pub const MAX_NODES: usize = 1_000_000;
/// How many anchors a file may define.
pub const MAX_ANCHORS: usize = 100_000;
/// How much text its keys and values may hold, with aliases expanded.
pub const MAX_EXPANDED_BYTES: usize = 2 * MAX_BYTES;
