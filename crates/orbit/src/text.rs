//! Text files, and the numbers in them.

use crate::{Error, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

/// A file as UTF-8, whatever its byte-order mark says.
pub fn open(path: &Path) -> Result<impl BufRead + use<>> {
    let file = File::open(path).map_err(Error::reading(path))?;
    Ok(BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(file)))
}

/// A whole file of at most `most_mib` MiB.
pub fn read(path: &Path, most_mib: u64) -> Result<String> {
    let mut bytes = Vec::new();
    open(path)?.take((most_mib << 20) + 1).read_to_end(&mut bytes).map_err(Error::reading(path))?;
    if bytes.len() as u64 > most_mib << 20 {
        return Err(Error::file(path, None, format!("the file is larger than the limit of {most_mib} MiB")));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// A finite number, whose exponent may be Fortran's.
pub fn number(text: &str) -> Option<f64> {
    let plain = || text.replace(['d', 'D'], "e").replace('−', "-").parse();
    text.parse().or_else(|_| plain()).ok().filter(|value: &f64| value.is_finite())
}

/// The start of a user's text, for a message.
pub fn excerpt(text: &str) -> String {
    format!("`{}`", text.chars().take(40).map(|c| if c.is_control() { '?' } else { c }).collect::<String>())
}
