//! Numbers with a decimal point or a decimal comma.

use deuteron_support::text::{number, quoted};

pub fn finite(field: &str) -> Option<f64> {
    number(field).filter(|value| value.is_finite())
}

/// With either mark.
pub fn decimal(field: &str) -> Option<f64> {
    finite(field).or_else(|| finite(&field.replace(',', ".")))
}

/// Whether `mark` could be separating thousands.
fn may_group(field: &str, mark: char) -> bool {
    let (whole, rest) = field.trim_start_matches(['-', '+']).split_once(mark).unwrap_or_default();
    let is_group = rest.len() == 3 && rest.bytes().all(|c| c.is_ascii_digit());
    is_group && (1..=3).contains(&whole.len()) && !whole.starts_with('0')
}

/// Reads those of one file, but never guesses what 80,000 or 80.000 means.
#[derive(Default)]
pub struct Numbers {
    has_commas: bool,
    /// A number whose point would separate thousands in a file with decimal commas.
    doubtful: Option<String>,
}

impl Numbers {
    /// `may_be_large` if the column can reach a thousand.
    pub fn read(&mut self, field: &str, name: &str, may_be_large: bool) -> Result<f64, String> {
        let named = || format!("{name} is {}", quoted(field));
        let value = match finite(field) {
            Some(value) => value,
            None if field.is_empty() => return Err(format!("{name} is empty")),
            None => {
                self.has_commas = true;
                decimal(field).ok_or_else(|| named() + ", which is not a finite number")?
            }
        };
        if may_be_large && may_group(field, ',') {
            return Err(named() + ", whose comma may mark decimals or thousands: write a point, or nothing");
        }
        if self.doubtful.is_none() && may_be_large && may_group(field, '.') {
            self.doubtful = Some(named());
        }
        match &self.doubtful {
            Some(number) if self.has_commas => {
                Err(format!("the file has decimal commas, but {number}: remove any separator of thousands"))
            }
            _ => Ok(value),
        }
    }
}
