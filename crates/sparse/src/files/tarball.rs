//! The archives of the SuiteSparse collection, in which `name/name.mtx` is the matrix. Others, such as
//! `name/name_b.mtx`, may lie beside it.

use crate::{Error, Result};
use std::path::{Path, PathBuf};

pub(super) fn is_tar(bytes: &[u8]) -> bool {
    bytes.get(257..263).is_some_and(|magic| matches!(magic, b"ustar\0" | b"ustar "))
}

/// The name and the contents of each Matrix Market file.
fn members(bytes: &[u8]) -> std::io::Result<Vec<(PathBuf, &[u8])>> {
    let mut members = vec![];
    for entry in tar::Archive::new(bytes).entries()? {
        let entry = entry?;
        let name = entry.path()?.into_owned();
        let rest = bytes.get(entry.raw_file_position() as usize..);
        let contents = rest.and_then(|rest| rest.get(..entry.size() as usize));
        // macOS packs a hidden companion with each file.
        let is_hidden = name.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mtx")) && !is_hidden {
            members.push((name, contents.ok_or(std::io::ErrorKind::UnexpectedEof)?));
        }
    }
    Ok(members)
}

/// The file that is named like its folder, or else the only one. Its name starts with the archive's.
pub(super) fn matrix_in<'a>(path: &Path, bytes: &'a [u8]) -> Result<(PathBuf, &'a [u8])> {
    let refuse = |reason: String| Error::File { path: path.to_owned(), line: None, reason };
    let mut members =
        members(bytes).map_err(|error| refuse(format!("the archive is cut off or damaged: {error}")))?;
    let count = members.len();
    members.retain(|(name, _)| count == 1 || name.file_stem() == name.parent().and_then(Path::file_name));
    match &members[..] {
        [(name, contents)] => Ok((format!("{}/{}", path.display(), name.display()).into(), contents)),
        _ => Err(refuse(format!(
            "the archive holds {count} .mtx files, and not just one that is named like its folder: unpack it"
        ))),
    }
}
