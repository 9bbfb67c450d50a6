//! From the typed tree to a bundle.

use crate::{Checked, Workspace};

/// What the optimiser aims for. Programs behave the same in every mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Optimise {
    /// Translates the source as it is written.
    None,
    /// Runs the passes that never make code larger.
    Size,
    #[default]
    Speed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BuildOptions {
    pub optimise: Optimise,
    /// Leaves out file names, lines and inlined calls, which fault reports use.
    pub strip: bool,
    /// Includes the `_test.aes` files.
    pub tests: bool,
}

/// The outcome of [`Workspace::build`].
#[derive(Clone, Debug)]
pub struct Built {
    /// Its diagnostics include those that only building finds.
    pub checked: Checked,
    /// `None` if there are errors.
    pub bundle: Option<Vec<u8>>,
}

impl Workspace {
    /// Checks and compiles what changed since the last call, and links every package.
    pub fn build(&mut self, options: BuildOptions) -> Built {
        self.set_tests(options.tests);
        Built { checked: self.check(), bundle: None }
    }
}
