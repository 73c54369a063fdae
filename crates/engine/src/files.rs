//! Writes a file whose folder may not be there yet.

use std::fs;
use std::path::Path;

use crate::{Error, Result};

pub(crate) fn write_file(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(path, text))
        .map_err(Error::io("write", path))
}
