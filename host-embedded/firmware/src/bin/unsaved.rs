//! `library` without saved games. `conformance/cross footprint` measures it.
#![no_std]
#![no_main]

use core::mem::MaybeUninit;
use core::ptr::addr_of_mut;

use aego_embedded::{Device, Memory};
use aego_firmware::{Terminal, gauges, platform, scene};
use aego_vm::Fail;
use aego_vm::memory::Block;
use aego_vm::world::{self, World, WorldCapacities};

aego_firmware::main!(run);
aego_firmware::exit_on_panic!();

type Host = Device<Terminal, World<'static>>;

/// Apart, so that the world is off the stack while scripts run.
#[inline(never)]
fn make_host(place: &mut MaybeUninit<Host>) -> &mut Host {
    // SAFETY: this runs once.
    let block = &mut Block::new(unsafe { platform::spare() });
    place.write(Device::new(Terminal, World::cut(block, &WorldCapacities::TINY, 1)))
}

#[inline(always)]
fn run() -> Result<u32, Fail> {
    static mut MEMORY: Memory<Host, 4096> = Memory::new();
    static mut HOST: MaybeUninit<Host> = MaybeUninit::uninit();
    gauges::start();
    // SAFETY: this runs once.
    let (memory, place) = unsafe { (&mut *addr_of_mut!(MEMORY), &mut *addr_of_mut!(HOST)) };
    Ok(scene::play(memory, make_host(place), &world::bind, |_, _| {}))
}
