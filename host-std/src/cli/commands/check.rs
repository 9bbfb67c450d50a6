use std::collections::BTreeSet;
use std::path::PathBuf;

use aego_compiler::{Code, Diagnostic, Explanation, explain};
use serde_json::json;

use super::ManifestFlag;
use crate::{Compiled, Compiler, Engine, Error, Problem, Result, Sources, console};

#[derive(clap::Args)]
pub struct Args {
    /// A .aes file or a project's folder
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Describe CODE, such as AES2052; with no CODE, each one that is reported
    #[arg(long, value_name = "CODE", value_parser = explanation)]
    explain: Option<Option<Explanation>>,
    /// Print the problems on stdout as JSON
    #[arg(long, conflicts_with = "explain")]
    json: bool,
    #[command(flatten)]
    manifest: ManifestFlag,
}

fn explanation(code: &str) -> Result<Explanation, &'static str> {
    code.parse().ok().and_then(explain).ok_or("there is no such code; one looks like AES2052")
}

impl Args {
    pub fn execute<E: Engine>(self) -> Result {
        if let Some(Some(explanation)) = self.explain {
            return console::print(explanation);
        }
        let path = Sources::home_of(&self.path).map_or(self.path, |(root, _)| root);
        let compiled = Compiler::open(path, self.manifest.load::<E>()?)?.check()?;
        let diagnostics = &compiled.checked.diagnostics;
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
        let documents = compiled.problems.iter().filter(|problem| problem.is_error).count();
        let problems = documents + errors.min(1);
        if self.json {
            console::print(format_args!("{}\n", to_json(&compiled)))?;
        } else {
            compiled.report();
            if self.explain.is_some() {
                let codes: BTreeSet<Code> = diagnostics.iter().map(|each| each.code).collect();
                let mut explanations = codes.into_iter().filter_map(explain);
                explanations.try_for_each(|text| console::print(format_args!("{text}\n")))?;
            }
            if errors != 0 {
                console::complain(format_args!("scripts: {errors} error(s)"));
            }
            match problems {
                0 => console::print("check: ok\n")?,
                _ => console::complain(format_args!("check: {problems} problem(s)")),
            }
        }
        if problems == 0 { Ok(()) } else { Err(Error::Reported) }
    }
}

fn to_json(compiled: &Compiled) -> serde_json::Value {
    let document = |Problem { is_error, cause }: &Problem| {
        json!({
            "file": cause.file,
            "line": cause.at.line,
            "col": cause.at.column,
            "severity": if *is_error { "error" } else { "warning" },
            "message": cause.message,
        })
    };
    let diagnostics = compiled.checked.diagnostics.iter().map(Diagnostic::to_json);
    json!({
        "diagnostics": diagnostics.collect::<Vec<_>>(),
        "documents": compiled.problems.iter().map(document).collect::<Vec<_>>(),
    })
}
