//! A scratch folder in which commands run.

use crate::{deuteron, document, refusal};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub struct Workspace(TempDir);

impl Workspace {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With the results of these `solve` commands.
    pub fn solved(runs: &[&str]) -> Self {
        let workspace = Self::new();
        for run in runs {
            workspace.shell(&format!("solve {run} --tolerance 1e-7"));
        }
        workspace
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = deuteron(arguments);
        command.current_dir(self.folder());
        command
    }

    /// The document that `deuteron shell ARGUMENTS` prints.
    pub fn shell(&self, arguments: &str) -> Value {
        document(&mut self.command(&format!("shell {arguments}")))
    }

    /// Checks that each `deuteron shell ARGUMENTS` is refused with its cause.
    pub fn assert_refused(&self, requests: &[(&str, &str)]) {
        for (arguments, cause) in requests {
            let message = refusal(&mut self.command(&format!("shell {arguments}")));
            assert!(message.contains(cause), "{arguments}: {message}");
        }
    }
}
