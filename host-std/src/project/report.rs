//! Gathers the problems of a project's files.

use std::collections::BTreeSet;
use std::fmt::Display;

use crate::Problem;
use crate::aetext::{self, Block, Pair, Position, Value};

/// How many errors, and how many warnings, are kept.
const MOST: usize = 200;

/// A prefab's problem is told once, however often the prefab is placed.
#[derive(Default)]
pub struct Report {
    errors: BTreeSet<(String, Position, String)>,
    warnings: BTreeSet<(String, Position, String)>,
}

impl Report {
    pub fn error(&mut self, file: &str, at: Position, message: impl Display) {
        if self.errors.len() <= MOST {
            self.errors.insert((file.to_owned(), at, message.to_string()));
        }
    }

    pub fn warn(&mut self, file: &str, at: Position, message: impl Display) {
        if self.warnings.len() <= MOST {
            self.warnings.insert((file.to_owned(), at, message.to_string()));
        }
    }

    pub fn malformed(&mut self, cause: aetext::Error) {
        self.error(&cause.file, cause.at, cause.message);
    }

    pub fn unknown_block(&mut self, file: &str, block: &Block) {
        self.warn(file, block.at, format_args!("unknown block `{}` is skipped", block.head));
    }

    /// The pair called `name`, as `read` takes it. One that it does not take is an error, which says
    /// that it must be `expected`.
    pub fn read<'a, T>(
        &mut self,
        file: &str,
        (pairs, name): (&'a [Pair], &str),
        expected: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Option<T> {
        let pair = Pair::find(pairs, name)?;
        let value = read(&pair.value);
        if value.is_none() {
            self.error(file, pair.at, format_args!("`{name}` must be {expected}"));
        }
        value
    }

    /// Whether there was an error, and the problems by file and place.
    pub fn finish(self) -> (bool, Vec<Problem>) {
        let failed = !self.errors.is_empty();
        let problems = [(false, self.warnings), (true, self.errors)].into_iter().flat_map(
            |(is_error, found)| {
                (0..).zip(found).map(move |(index, (file, at, message))| {
                    let message = if index == MOST {
                        "too many problems; the rest are not shown"
                    } else {
                        &message
                    };
                    Problem { is_error, cause: aetext::Error::new(&file, at, message) }
                })
            },
        );
        (failed, problems.collect())
    }
}
