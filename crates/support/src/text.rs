//! Text as programs write it and people edit it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// A whole file or pipe, in UTF-8 or what its byte-order mark says. One of more than `most_mib` MiB is an error
/// of the kind [`FileTooLarge`](io::ErrorKind::FileTooLarge).
pub fn read(path: &Path, most_mib: u64) -> io::Result<String> {
    let (file, most, mut bytes) = (File::open(path)?, most_mib << 20, vec![]);
    if file.metadata()?.len() > most || file.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
        let reason = format!("it is larger than the limit of {most_mib} MiB");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, reason));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// A number, perhaps not finite, whose exponent may be Fortran's.
#[inline]
pub fn number(field: &str) -> Option<f64> {
    field.parse().or_else(|_| from_fortran(field).parse()).ok()
}

/// A finite [`number`], or a sentence that starts with the field and says what is wrong with it.
#[inline]
pub fn real(field: &str) -> Result<f64, String> {
    let fault = match number(field) {
        Some(value) if value.is_finite() => return Ok(value),
        Some(_) => "is not a finite number",
        None if field.contains(',') => "is not a number: write a decimal point, and no commas",
        None => "is not a number",
    };
    Err(format!("{} {fault}", quoted(field)))
}

/// A user's text for a message: short, in backticks, and without control characters.
pub fn quoted(text: &str) -> String {
    format!("`{}`", text.chars().take(40).map(|c| if c.is_control() { '?' } else { c }).collect::<String>())
}

/// 1.5D+02 is 1.5e+02. Fortran drops the letter when the exponent has three digits, as in 1.5-100.
fn from_fortran(field: &str) -> String {
    let mut field = field.replace(['D', 'd', 'Q', 'q'], "e").replace('−', "-");
    let sign = field.rfind(['+', '-']).filter(|&sign| field.len() == sign + 4 && field[..sign].contains('.'));
    if let Some(sign) = sign.filter(|_| !field.contains(['e', 'E'])) {
        field.insert(sign, 'e');
    }
    field
}
