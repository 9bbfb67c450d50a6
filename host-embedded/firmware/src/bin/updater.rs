//! A device takes new code while it runs, with no allocator. Its flash partition holds the first bundle
//! and then the updates, which arrive here as a download would: into one of two RAM buffers.
#![no_std]
#![no_main]

use aego_embedded::{Console, Device, Memory, attach_every_script};
use aego_firmware::{Terminal, platform};
use aego_vm::world::{self, Level};
use aego_vm::{Capacities, Fail, Generation, num};

aego_firmware::explain_panics!();

/// A reload works in the heap's free space, and the new code may use more bindings.
const CAPACITIES: Capacities =
    Capacities { heap: 1024, objects: 16, imports: 4, ..Capacities::TINY };

type Host = Device<Terminal>;
type Buffers = [[u8; 2048]; 2];

#[platform::entry]
fn main() -> ! {
    static mut MEMORY: Memory<Host, 4096> = Memory::new();
    static mut BUFFERS: Buffers = [[0; _]; _];
    aego_firmware::finish(run(MEMORY, BUFFERS))
}

fn run<'m>(memory: &'m mut Memory<Host, 4096>, buffers: &'m mut Buffers) -> Result<u32, Fail> {
    let [mut free, mut other] = buffers.each_mut().map(|buffer| Some(&mut buffer[..]));
    let mut partition = platform::image();
    let vm = memory.load(platform::take_item(&mut partition), &CAPACITIES, &world::log::bind)?;
    attach_every_script(vm)?;
    let mut device = Device::new(Terminal, ());
    loop {
        (0..60).for_each(|_| vm.step(&mut device, 1.0 / 60.0));
        let update = platform::take_item(&mut partition);
        let Some(buffer) = free.take().or_else(|| other.take()).filter(|_| !update.is_empty())
        else {
            return Ok(device.faults);
        };
        buffer.iter_mut().zip(update).for_each(|(to, from)| *to = *from);
        // Whichever buffer is not running afterwards comes back, for the next update.
        let outcome;
        (outcome, free) = match Generation::in_buffer(buffer, update.len()) {
            Ok(mut next) => {
                (vm.reload(&mut device, &mut next, &world::log::bind), next.into_buffer())
            }
            Err((damage, buffer)) => (Err(damage.into()), Some(buffer)),
        };
        match outcome {
            Ok(done) => {
                Terminal.line(Level::Info, &["generation ", &num::int_text(done.generation.into())])
            }
            Err(refusal) => Terminal.fail(&refusal),
        }
    }
}
