//! From the typed tree to a bundle: [`lower`], [`optimise`] and [`machine`] work on one function at a
//! time, [`package`] keeps their results, and [`link`] joins them.

mod analysis;
mod dump;
mod ir;
mod layout;
mod link;
mod lower;
mod machine;
mod optimise;
mod package;
mod symbol;

pub use dump::{DumpError, dump};
pub(crate) use package::CodeCache;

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
    /// Leaves out the lines and inlined calls that fault reports show.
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
        let mut checked = self.check();
        if checked.has_errors() {
            return Built { checked, bundle: None };
        }
        let linked = self
            .code
            .update(&checked.program, options.optimise)
            .and_then(|packages| link::link(&checked.program, &packages, options));
        let bundle = linked.map_err(|errors| checked.diagnostics.extend(errors)).ok();
        checked
            .diagnostics
            .sort_by(|a, b| (&a.file.path, a.span.start).cmp(&(&b.file.path, b.span.start)));
        Built { checked, bundle }
    }
}
