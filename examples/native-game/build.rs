use aego::compiler::BuildOptions;

fn main() -> aego::Result {
    let bindings = aego::manifest::of::<aego::Standard>()?;
    aego::build_script::native("orchard.aes", bindings, BuildOptions::default(), "scripts.rs")
}
