//! A file for each language's tools. To add one, fill in an `Ecosystem` and list it here.

mod dotnet;
mod go;
mod java;
mod native;
mod node;
mod others;
mod php;
pub(crate) mod python;
mod ruby;
mod rust;
pub(crate) mod shell;

use crate::ecosystem::Ecosystem;

/// `shell` follows the languages, since a make target may only wrap one of their commands.
pub(crate) const ALL: &[Ecosystem] = &[
    rust::ECOSYSTEM,
    node::ECOSYSTEM,
    python::ECOSYSTEM,
    go::ECOSYSTEM,
    java::ECOSYSTEM,
    ruby::ECOSYSTEM,
    native::ECOSYSTEM,
    dotnet::ECOSYSTEM,
    php::ECOSYSTEM,
    shell::ECOSYSTEM,
    others::ECOSYSTEM,
];
