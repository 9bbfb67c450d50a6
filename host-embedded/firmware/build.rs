//! Gives the linker the memory map of the target's board.

use std::path::PathBuf;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=memory");
    let (map, scripts): (_, &[_]) = match &*env::var("TARGET").expect("set by cargo") {
        "thumbv7em-none-eabihf" => ("mps2-an386.x", &["link.x"]),
        "thumbv6m-none-eabi" => ("microbit.x", &["link.x"]),
        "riscv32imac-unknown-none-elf" => ("riscv-virt.x", &["memory.x", "link.x"]),
        _ => return,
    };
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("set by cargo"));
    fs::copy(PathBuf::from("memory").join(map), out.join("memory.x")).expect("the memory map");
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rustc-link-search={}/memory", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rustc-link-arg=--icf=all");
    for script in scripts {
        println!("cargo::rustc-link-arg=-T{script}");
    }
    if env::var_os("CARGO_FEATURE_DEFMT").is_some() {
        println!("cargo::rustc-link-arg-bin=beacon=-Tdefmt.x");
    }
}
