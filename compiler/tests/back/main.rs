//! Tests of the back end's output as bytes and listings. The conformance suite runs it.

mod builds;
#[allow(dead_code)]
#[path = "../front/host.rs"]
mod host;
mod limits;
mod listing;
mod native;
mod patterns;

use aego_compiler::manifest::Effect;
use aego_compiler::{BuildOptions, Built, Optimise, Workspace};

const MODES: [Optimise; 3] = [Optimise::None, Optimise::Size, Optimise::Speed];

/// Holds `text`, for a host whose square root is an intrinsic and whose nodes leave the VM alone.
fn workspace(text: &str) -> Workspace {
    let (mut workspace, mut manifest) = (host::workspace(text), host::manifest());
    manifest.modules[1].functions[0].call.intrinsic = Some("sqrt".into());
    manifest.node_methods.iter_mut().for_each(|method| method.call.effect = Effect::Host);
    workspace.set_manifest(&manifest).unwrap();
    workspace
}

fn build(text: &str, optimise: Optimise) -> Built {
    workspace(text).build(BuildOptions { optimise, ..BuildOptions::default() })
}

fn bytes(built: &Built) -> &[u8] {
    built.bundle.as_ref().unwrap_or_else(|| panic!("{}", built.checked.diagnostics[0]))
}
