//! The kinds of picture file.

use super::canvas::Canvas;
use crate::failure::Failure;
use clap::ValueEnum;
use deuteron_support::files::Content;
use std::path::Path;

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Svg,
    Png,
}

impl Format {
    /// The one that was named, else that of the path's extension, or SVG if it has none.
    pub fn choose(named: Option<Self>, path: &Path) -> Result<Self, Failure> {
        match (named, path.extension()) {
            (Some(format), _) => Ok(format),
            (None, None) => Ok(Self::Svg),
            (None, Some(extension)) => Self::from_str(&extension.to_string_lossy(), true).map_err(|_| {
                Failure::BadInput(format!("pictures are SVG or PNG: end {} in .svg or .png", path.display()))
            }),
        }
    }

    pub fn content(self) -> Content {
        match self {
            Self::Svg => Content::SVG,
            Self::Png => Content::PNG,
        }
    }

    pub fn encode(self, canvas: &Canvas) -> Result<Vec<u8>, Failure> {
        match self {
            Self::Svg => Ok(canvas.to_svg().into_bytes()),
            Self::Png => canvas.to_png(),
        }
    }
}
