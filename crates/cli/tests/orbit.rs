//! The orbit commands.
