//! Firmware with the scene and the whole standard library. `conformance/cross footprint` measures it.
#![no_std]
#![no_main]

use core::mem::MaybeUninit;
use core::ptr::addr_of_mut;

use aego_embedded::{Device, Memory};
use aego_firmware::{Terminal, gauges, platform};
use aego_vm::world::{self, Start, World, WorldCapacities};
use aego_vm::{Capacities, Fail};

aego_firmware::main!(run);

type Host = Device<Terminal, World<'static>>;

const CAPACITIES: Capacities = Capacities { depth: 21, stack: 512, ..Capacities::TINY };

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    platform::exit(101)
}

/// Apart, so that the world is off the stack while scripts run.
#[inline(never)]
fn make_host() -> Result<&'static mut Host, Fail> {
    static mut HOST: MaybeUninit<Host> = MaybeUninit::uninit();
    // SAFETY: this runs once.
    let (block, place) = unsafe { (platform::spare(), &mut *addr_of_mut!(HOST)) };
    Ok(place.write(Device::new(Terminal, World::new(block, &WorldCapacities::TINY, 1)?)))
}

fn run() -> Result<u32, Fail> {
    static mut MEMORY: Memory<Host, 4096> = Memory::new();
    gauges::start();
    // SAFETY: this runs once.
    let memory = unsafe { &mut *addr_of_mut!(MEMORY) };
    let vm = memory.load(platform::image(), &CAPACITIES, &world::bind)?;
    let device = make_host()?;
    world::start(device, vm, Start::default())?;
    gauges::measure_frames(&mut || world::frame(device, vm, world::FRAME_SECONDS));
    Ok(device.faults)
}
