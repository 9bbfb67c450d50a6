//! The program that `library` and `unsaved` share.

use aego_embedded::{Device, Memory};
use aego_vm::bind::Bindings;
use aego_vm::world::{self, Start, WorldHost};
use aego_vm::{Capacities, Vm};

use crate::{Terminal, finish, gauges, platform};

const CAPACITIES: Capacities =
    Capacities { depth: 21, stack: 512, heap: 384, objects: 12, ..Capacities::TINY };

/// Runs the bundle in flash under the gauges, and gives the number of faults.
#[inline(always)]
pub fn play<S>(
    memory: &'static mut Memory<Device<Terminal, S>, 4096>,
    device: &mut Device<Terminal, S>,
    bindings: Bindings<'_, Device<Terminal, S>>,
    end_frame: impl Fn(&mut Device<Terminal, S>, &mut Vm<'_, Device<Terminal, S>>),
) -> u32
where
    Device<Terminal, S>: WorldHost<'static>,
{
    let vm = start(memory, device, bindings);
    gauges::measure_frames(&mut || {
        world::frame(device, vm, world::FRAME_SECONDS);
        end_frame(device, vm);
    });
    device.faults
}

/// Apart, so that what it holds on the stack is gone while scripts run.
#[inline(never)]
fn start<H: WorldHost<'static>>(
    memory: &'static mut Memory<H, 4096>,
    host: &mut H,
    bindings: Bindings<'_, H>,
) -> &'static mut Vm<'static, H> {
    let started = memory
        .load(platform::image(), &CAPACITIES, bindings)
        .and_then(|vm| world::start(host, vm, Start::default()).map(|()| vm));
    started.unwrap_or_else(|fail| finish(Err(fail)))
}
