//! Describes a table of bindings to the compiler.

use core::ffi::c_char;

use aego::compiler::Manifest;

use crate::config::AegoConfig;
use crate::error::{AEGO_MISUSE, AegoError, AegoStatus, report};
use crate::pointers::{given, text};
use crate::vm::with_bindings;

/// Writes the file that `aego build --manifest` and editors read. Only in a library with the feature
/// `manifest`. `error` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_write_manifest(
    config: *const AegoConfig,
    path: *const c_char,
    error: *mut AegoError,
) -> AegoStatus {
    let refused = |cause: aego::Error| AegoError::new(AEGO_MISUSE, &[&cause.to_string()]);
    let write = || {
        let (table, path) = unsafe { (given(config)?.bindings()?, text(path)?) };
        let manifest = with_bindings(table, &|_| {}, |bindings| {
            Manifest::of(bindings).map_err(|cause| refused(cause.into()))
        })?;
        // The compiler has rules of its own, and they are best heard here.
        aego::compiler::Workspace::new(&manifest).map_err(|cause| refused(cause.into()))?;
        aego::files::write(path.as_ref(), aego::manifest::text(&manifest).as_bytes())
            .map_err(refused)
    };
    unsafe { report(write(), error) }
}
