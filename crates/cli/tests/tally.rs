//! The tally commands.
