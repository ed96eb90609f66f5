//! An interaction's text in pieces, which are parsed side by side.

use super::input::Input;
use super::lines::{Line, check_last_number, data_lines, numbered_lines};
use crate::{Error, Result};
use deuteron_support::parallel;
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

/// For the formats that are read whole, and for one line of any. It is several times a file that lists every element
/// of six oscillator shells.
const LARGEST_TEXT_MIB: u64 = 128;
/// The head of a text has its orbits, its one-body elements and the comments that count.
const HEAD_BYTES: u64 = 8 << 20;
/// The rest is cut into pieces of about this size, of which so many are parsed at once.
const PIECE_BYTES: u64 = 1 << 20;
const PIECES: usize = 32;

/// All of a file that is of a usual size.
pub(super) fn read_text(path: &Path) -> Result<String> {
    let mut input = Input::open(path)?;
    let (head, rest) = input.text()?;
    rest.after(head)
}

impl Input {
    /// Its head, which is all of a usual file, and the rest.
    pub fn text(&mut self) -> Result<(String, Text<'_>)> {
        let name = self.name();
        let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(self);
        let mut rest = Text { name, reader: Box::new(BufReader::new(decoded)) };
        Ok((rest.piece(HEAD_BYTES)?, rest))
    }
}

/// What follows the head of a text.
pub(super) struct Text<'a> {
    name: String,
    reader: Box<dyn BufRead + 'a>,
}

/// What some lines gave, up to the first that has a fault.
struct Outcome<T> {
    found: T,
    lines: u64,
    last_line: Option<usize>,
    fault: Option<Error>,
}

impl Text<'_> {
    /// Of a text whose head is all of it.
    pub fn ended(name: &str) -> Self {
        Self { name: name.to_owned(), reader: Box::new(io::empty()) }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// So many bytes, and the rest of their last line.
    fn piece(&mut self, least: u64) -> Result<String> {
        let mut bytes = vec![];
        let mut reader = self.reader.by_ref().take((LARGEST_TEXT_MIB << 20) + 1);
        let read = reader.by_ref().take(least).read_to_end(&mut bytes);
        let read =
            read.and_then(|_| reader.read_until(b'\n', &mut bytes)).and_then(|_| match reader.limit() {
                0 => Err(io::Error::new(
                    io::ErrorKind::FileTooLarge,
                    format!("it is larger than the limit of {LARGEST_TEXT_MIB} MiB"),
                )),
                _ => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            });
        read.map_err(|source| Error::Read { path: self.name.clone().into(), source })
    }

    /// The whole text.
    pub fn after(mut self, head: String) -> Result<String> {
        Ok(head + &self.piece(u64::MAX)?)
    }

    /// Reads the `count` two-body elements that end the file, after the line of the `head` that announces them. Each
    /// piece is `read` into a `new` list, and those are joined in order.
    pub fn collect<T: Send>(
        mut self,
        head: &str,
        (header, count): (&Line<'_>, u64),
        new: impl Fn() -> T + Sync,
        read: impl Fn(&Line<'_>, &mut T) -> Result<()> + Sync,
        append: impl Fn(&mut T, T) -> Result<()>,
    ) -> Result<T> {
        const WHAT: &str = "two-body elements";
        let name = &self.name.clone();
        let mut all = new();
        let (mut done, mut last_line, mut lines_before) = (0, header.number, 0);
        let mut pieces = vec![std::borrow::Cow::Borrowed(head)];
        while !pieces.is_empty() {
            let lengths: Vec<usize> = parallel::map(&pieces, |piece| numbered_lines(piece).count());
            let offsets = Vec::from_iter(lengths.iter().map(|length| {
                lines_before += length;
                lines_before - length
            }));
            let lines_of = |piece: usize| {
                let offset = offsets[piece];
                let numbered = data_lines(name, &pieces[piece]).map(move |line| line.moved_down(offset));
                numbered.skip_while(|line| line.number <= header.number)
            };
            let parse = |piece: usize| {
                let mut outcome = Outcome { found: new(), lines: 0, last_line: None, fault: None };
                for line in lines_of(piece) {
                    outcome.lines += 1;
                    outcome.last_line = Some(line.number);
                    outcome.fault = read(&line, &mut outcome.found).err();
                    if outcome.fault.is_some() {
                        break;
                    }
                }
                outcome
            };
            for (piece, outcome) in parallel::map(0..pieces.len(), parse).into_iter().enumerate() {
                if done + outcome.lines > count
                    && let Some(surplus) = lines_of(piece).nth((count - done) as usize)
                {
                    return Err(surplus.error(header.goes_on_after(count, WHAT)));
                }
                outcome.fault.map_or(Ok(()), Err)?;
                append(&mut all, outcome.found)?;
                done += outcome.lines;
                last_line = outcome.last_line.unwrap_or(last_line);
                if done == count {
                    check_last_number(name, &pieces[piece]).map_err(|error| match error {
                        Error::File { reason, .. } => Error::file(name, last_line, reason),
                        other => other,
                    })?;
                }
            }
            let next = (0..PIECES).map(|_| self.piece(PIECE_BYTES).map(Into::into));
            pieces = next.collect::<Result<_>>()?;
            pieces.retain(|piece| !piece.is_empty());
        }
        if done < count {
            return Err(Error::file(
                name,
                last_line,
                format!("the file ends {}", header.ends_after(done, count, WHAT)),
            ));
        }
        Ok(all)
    }
}
