//! Firmware with the scene and the whole standard library. `conformance/cross footprint` measures it.
#![no_std]
#![no_main]

use core::mem::MaybeUninit;
use core::ptr::addr_of_mut;

use aego_embedded::{Device, Game, Memory};
use aego_firmware::{Terminal, gauges, platform};
use aego_vm::memory::Block;
use aego_vm::world::save::{self, MemoryStorage, Saves};
use aego_vm::world::{self, Start, World, WorldCapacities};
use aego_vm::{Capacities, Fail, Registry};

aego_firmware::main!(run);

type Host = Device<Terminal, Game<'static, MemoryStorage<'static>>>;

const CAPACITIES: Capacities = Capacities { depth: 21, stack: 512, ..Capacities::TINY };

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    platform::exit(101)
}

/// Apart, so that the world is off the stack while scripts run.
#[inline(never)]
fn make_host() -> &'static mut Host {
    static mut HOST: MaybeUninit<Host> = MaybeUninit::uninit();
    // SAFETY: this runs once.
    let (block, place) = unsafe { (&mut Block::new(platform::spare()), &mut *addr_of_mut!(HOST)) };
    let game = Game {
        world: World::cut(block, &WorldCapacities::TINY, 1),
        saves: Saves::new(block, WorldCapacities::TINY.nodes, 256, 4),
        storage: MemoryStorage::new(block, 1, 256),
    };
    place.write(Device::new(Terminal, game))
}

fn bindings(registry: &mut Registry<'_, Host>) {
    world::bind(registry);
    save::bind(registry);
}

fn run() -> Result<u32, Fail> {
    static mut MEMORY: Memory<Host, 4096> = Memory::new();
    gauges::start();
    // SAFETY: this runs once.
    let memory = unsafe { &mut *addr_of_mut!(MEMORY) };
    let vm = memory.load(platform::image(), &CAPACITIES, &bindings)?;
    let device = make_host();
    world::start(device, vm, Start::default())?;
    gauges::measure_frames(&mut || {
        world::frame(device, vm, world::FRAME_SECONDS);
        save::end_frame(device, vm);
    });
    Ok(device.faults)
}
