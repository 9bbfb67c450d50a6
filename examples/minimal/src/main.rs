//! Runs a bundle for a second of game time. From this folder:
//!
//! ```sh
//! aego build greeter.aes --manifest bindings.manifest -o greeter.aeb
//! cargo run -- greeter.aeb
//! ```

use aego_vm::bundle::Bundle;
use aego_vm::{Capacities, Fault, Host, NodeRef, Registry, Vm};

struct Screen;

impl Host for Screen {
    fn fault(&mut self, fault: &Fault<'_>) {
        eprintln!("{fault}");
    }
}

fn bindings(registry: &mut Registry<'_, Screen>) {
    registry.module("app/screen").func("Show", |_: &mut Screen, text: &str| println!("{text}"));
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bytes = std::fs::read(std::env::args_os().nth(1).ok_or("give the path of a bundle")?)?;
    let (bundle, capacities) = (Bundle::parse(&bytes)?, Capacities::DESKTOP);
    let mut block = vec![0; capacities.block_size(&bundle).try_into()?];
    let mut vm = Vm::new(&mut block, bundle, &capacities, &bindings)?;
    for (node, script) in (1..).map(NodeRef).zip(vm.scripts()) {
        vm.attach(node, script)?;
    }
    for _ in 0..60 {
        vm.step(&mut Screen, 1.0 / 60.0);
    }
    Ok(())
}
