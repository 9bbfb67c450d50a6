//! Turns on the tail-call dispatcher where the compiler is known to make tail calls of it.
//!
//! Stable Rust does not promise them, and a lost one would overflow the native stack.

use std::env;

fn main() {
    println!("cargo::rustc-check-cfg=cfg(tail_calls, small_code)");
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name| env::var(name).unwrap_or_default();
    let known_target = matches!(&*setting("CARGO_CFG_TARGET_ARCH"), "x86_64" | "aarch64");
    let optimised = matches!(&*setting("OPT_LEVEL"), "2" | "3");
    if matches!(&*setting("OPT_LEVEL"), "s" | "z") {
        println!("cargo::rustc-cfg=small_code");
    }
    let flags = setting("CARGO_ENCODED_RUSTFLAGS");
    let instrumented = env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some()
        || ["sanitizer", "instrument", "profile-generate", "opt-level"]
            .iter()
            .any(|flag| flags.contains(flag));
    if known_target && optimised && !instrumented {
        println!("cargo::rustc-cfg=tail_calls");
    }
}
