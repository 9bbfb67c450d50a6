use aego::compiler::{BuildOptions, Manifest};

include!("src/lib.rs");

fn main() -> aego::Result {
    let manifest = Manifest::of(&bindings)?;
    aego::build_script::native("probe.aes", manifest, BuildOptions::default(), "probe.rs")
}
