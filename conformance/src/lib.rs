//! Reads conformance cases and judges what a target made of them. `README.md` gives the case format.

mod case;
mod judge;
mod marks;
pub mod mutants;
mod run;

pub use case::{Case, Source, cases, cases_in, files_under};
pub use judge::{Diagnostic, Fault, Frame, Outcome};
pub use run::{Build, OPTIMISERS, execute, lone_workspace, outcome_of, run_modes};
