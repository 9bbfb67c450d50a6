//! The least firmware that runs scripts: verifier, interpreter, heap, coroutines, signals and the log.
//! `conformance/cross footprint` measures it.
#![no_std]
#![no_main]

use aego_embedded::{Device, Memory, attach_every_script};
use aego_firmware::{Terminal, gauges, platform};
use aego_vm::{Capacities, Fail, world};

aego_firmware::main!(run);
aego_firmware::exit_on_panic!();

/// Deep enough for fib(20).
const CAPACITIES: Capacities = Capacities { depth: 21, stack: 512, ..Capacities::TINY };

fn run() -> Result<u32, Fail> {
    static mut MEMORY: Memory<Device<Terminal>, 3072> = Memory::new();
    gauges::start();
    // SAFETY: this runs once.
    let memory = unsafe { &mut *core::ptr::addr_of_mut!(MEMORY) };
    let vm = memory.load(platform::image(), &CAPACITIES, &world::log::bind)?;
    attach_every_script(vm)?;
    let mut device = Device::new(Terminal, ());
    gauges::measure_frames(&mut || vm.step(&mut device, 1.0 / 60.0));
    Ok(device.faults)
}
