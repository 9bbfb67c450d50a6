//! A shipping build: the scripts are native code in the firmware. A bundle in the flash partition is a
//! patch, which takes their place and is interpreted. `conformance/cross native` builds and runs it.
#![no_std]
#![no_main]

use aego_embedded::{Console, Device, Memory, attach_every_script};
use aego_firmware::{Terminal, gauges, platform};
use aego_vm::world::{self, Level};
use aego_vm::{Capacities, Fail};

// From `aego build examples/native-game/orchard.aes --emit rust`.
include!(concat!(env!("AEGO_GENERATED"), "/orchard.rs"));

aego_firmware::main!(run);
aego_firmware::exit_on_panic!();

const CAPACITIES: Capacities = Capacities { heap: 1024, objects: 16, ..Capacities::TINY };

fn run() -> Result<u32, Fail> {
    static mut MEMORY: Memory<Device<Terminal>, 4096> = Memory::new();
    gauges::start();
    // SAFETY: this runs once.
    let memory = unsafe { &mut *core::ptr::addr_of_mut!(MEMORY) };
    let bundle =
        Some(platform::image()).filter(|patch| !patch.is_empty()).unwrap_or(NATIVE.bytes());
    let vm = memory.load(bundle, &CAPACITIES, &world::log::bind)?;
    Terminal.line(Level::Info, &[if vm.use_native(&NATIVE) { "native" } else { "interpreted" }]);
    attach_every_script(vm)?;
    let mut device = Device::new(Terminal, ());
    // The gauge counts its first call, so that one runs every frame.
    let mut frames = 0..120;
    gauges::measure_frames(&mut || frames.by_ref().for_each(|_| vm.step(&mut device, 1.0 / 60.0)));
    Ok(device.faults)
}
