//! Snapshots: a copy of the whole VM and its host's game state, for rewind and rollback.
//!
//! A [`Snapshot`] can be filled only by a VM, so restoring one is a plain copy. Bytes from outside
//! could name any resume point and so bypass the verifier; [`Vm::import`] validates them.

mod check;
mod lists;
mod tables;
mod visitor;

use core::fmt;

use bytemuck::{Pod, Zeroable};
pub use lists::is_free_list;
pub use visitor::{LiveState, StateVisitor};
use xxhash_rust::xxh64::xxh64;

use crate::instances::State;
use crate::machine::Machine;
use crate::{Host, Vm};

/// In the machine's byte order, like the tables that follow.
const MAGIC: u32 = u32::from_le_bytes(*b"\x7fAES");
/// Covers the header and the layout of the VM's tables.
const VERSION: u32 = 1;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: u32,
    version: u32,
    /// Of everything after it. Only [`Snapshot::export`] works it out.
    checksum: u64,
    /// The bundle's checksum.
    code: u64,
    host_layout: u64,
    /// Those that must be equal: instances, coroutines, connections, stack and depth.
    capacities: [u32; 5],
    /// What must fit: the heap's bytes, its objects, and its items by address.
    heap: [u32; 3],
}

const HEADER_SIZE: usize = size_of::<Header>();
const CHECKED_FROM: usize = core::mem::offset_of!(Header, code);

/// Why a snapshot was not taken or not restored. Nothing has changed, unless a variant says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SnapshotError {
    /// The state takes this many bytes now. The snapshot is left empty.
    BufferTooSmall(usize),
    /// The snapshot is empty, or the bytes are something else.
    NotASnapshot,
    /// Another version of the VM, or a machine of the other byte order, made it.
    Version,
    Checksum,
    /// It is of another bundle.
    OtherCode,
    /// The VM's capacities or the host's [`LiveState::layout`] differ, or the heap is too small.
    Capacities,
    /// The part that is not as a VM leaves it. From [`Vm::restore`] it means that the host's
    /// [`LiveState::visit`] read other values than it wrote, or that the bundle's checksum is forged;
    /// the state is then lost.
    Unsound(&'static str),
}

impl fmt::Display for SnapshotError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::BufferTooSmall(needed) => {
                return write!(
                    f,
                    "the snapshot's buffer is too small: the state takes {needed} bytes"
                );
            }
            Self::Unsound(what) => return write!(f, "the snapshot is malformed: bad {what}"),
            Self::NotASnapshot => "this is not a snapshot",
            Self::Version => "the snapshot is of another version of the VM, or another byte order",
            Self::Checksum => "the snapshot is damaged or cut short: its checksum differs",
            Self::OtherCode => "the snapshot is of other code",
            Self::Capacities => "the snapshot was taken with other capacities",
        })
    }
}

impl core::error::Error for SnapshotError {}

/// A lent buffer that holds one moment of a game. It can be filled any number of times.
pub struct Snapshot<'b> {
    buffer: &'b mut [u8],
    len: usize,
    /// Of the VM and bundle that filled it.
    identity: usize,
}

impl<'b> Snapshot<'b> {
    /// An empty one. The buffer need not be aligned.
    pub fn new(buffer: &'b mut [u8]) -> Self {
        Self { buffer, len: 0, identity: 0 }
    }

    /// Bytes in use.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Its bytes with a checksum, to store or send. [`Vm::import`] reads them.
    pub fn export(&mut self) -> &[u8] {
        let bytes = &mut self.buffer[..self.len];
        Self::seal(bytes);
        bytes
    }

    /// Writes the checksum of exported bytes anew, as a fuzzer must after changing them.
    pub fn seal(bytes: &mut [u8]) {
        if let Some((head, checked)) = bytes.split_first_chunk_mut::<CHECKED_FROM>() {
            head[CHECKED_FROM - 8..].copy_from_slice(&xxh64(checked, 0).to_ne_bytes());
        }
    }
}

/// A number that no other VM or bundle in this process has had; 0 where that cannot be known.
///
/// A checksum can be forged, so only this lets a restore skip comparing the tables with the code.
fn fresh_identity() -> usize {
    #[cfg(target_has_atomic = "ptr")]
    {
        use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
        static LAST: AtomicUsize = AtomicUsize::new(0);
        LAST.fetch_update(Relaxed, Relaxed, |last| last.checked_add(1)).map_or(0, |last| last + 1)
    }
    #[cfg(not(target_has_atomic = "ptr"))]
    0
}

impl<H: Host + LiveState> Vm<'_, H> {
    /// Bytes that a snapshot would take now. It follows what is in use, garbage included, so
    /// [`collect`](crate::Runtime::collect) makes it smaller.
    pub fn snapshot_size(&mut self, host: &mut H) -> usize {
        self.write_snapshot(host, &mut [])
    }

    fn write_snapshot(&mut self, host: &mut H, buffer: &mut [u8]) -> usize {
        self.machine.assert_idle();
        StateVisitor::saving(buffer, |state| {
            state.copy(&mut self.machine.header(host.layout()));
            self.machine.copy_state(state);
            host.visit(state);
        })
    }

    /// Copies the state of the VM and of `host` into `into`.
    pub fn snapshot(&mut self, host: &mut H, into: &mut Snapshot<'_>) -> Result<(), SnapshotError> {
        into.len = 0;
        let len = self.write_snapshot(host, into.buffer);
        if len > into.buffer.len() {
            return Err(SnapshotError::BufferTooSmall(len));
        }
        if self.code.identity == 0 {
            self.code.identity = fresh_identity();
        }
        (into.len, into.identity) = (len, self.code.identity);
        Ok(())
    }

    /// Goes back to a snapshot that this VM took, or another with the same bundle and capacities. The
    /// heap's size may differ.
    pub fn restore(&mut self, host: &mut H, from: &Snapshot<'_>) -> Result<(), SnapshotError> {
        let tables = self.machine.accept(&from.buffer[..from.len], host.layout())?;
        let rest = StateVisitor::restoring(tables, |state| self.machine.copy_state(state));
        if from.identity == 0 || from.identity != self.code.identity {
            self.machine
                .check_code()
                .inspect_err(|_| self.machine.abandon())
                .map_err(SnapshotError::Unsound)?;
        }
        Self::restore_host(host, rest).map_err(SnapshotError::Unsound)
    }

    fn restore_host(host: &mut H, bytes: Option<&[u8]>) -> check::Checked {
        let rest =
            bytes.and_then(|bytes| StateVisitor::restoring(bytes, |state| host.visit(state)));
        rest.filter(|rest| rest.is_empty()).map(|_| ()).ok_or("host state")
    }

    /// Restores exported bytes that may be damaged or forged, after checking all of them.
    ///
    /// They are checked where they will run, so the present state is first kept in `undo`, and is put
    /// back on any error.
    pub fn import(
        &mut self,
        host: &mut H,
        bytes: &[u8],
        undo: &mut Snapshot<'_>,
    ) -> Result<(), SnapshotError> {
        let (header, _) = read_header(bytes)?;
        if header.checksum != xxh64(&bytes[CHECKED_FROM..], 0) {
            return Err(SnapshotError::Checksum);
        }
        let tables = self.machine.accept(bytes, host.layout())?;
        self.snapshot(host, undo)?;
        // No code of the host's runs while the VM's tables are unchecked.
        let rest = StateVisitor::restoring(tables, |state| self.machine.copy_state(state));
        let checked = rest
            .ok_or("length")
            .and_then(|_| self.machine.check_structure())
            .and_then(|()| self.machine.check_code())
            .and_then(|()| Self::restore_host(host, rest))
            .and_then(|()| host.is_sound(&self.machine.bundle).then_some(()).ok_or("host state"));
        let Err(what) = checked else { return Ok(()) };
        let rest = StateVisitor::restoring(&undo.buffer[HEADER_SIZE..undo.len], |state| {
            self.machine.copy_state(state);
        });
        Self::restore_host(host, rest).and(Err(what)).map_err(SnapshotError::Unsound)
    }
}

fn read_header(bytes: &[u8]) -> Result<(Header, &[u8]), SnapshotError> {
    let (header, rest) = bytes.split_at_checked(HEADER_SIZE).ok_or(SnapshotError::NotASnapshot)?;
    let header: Header = bytemuck::pod_read_unaligned(header);
    if header.magic != MAGIC && header.magic != MAGIC.swap_bytes() {
        return Err(SnapshotError::NotASnapshot);
    }
    if (header.magic, header.version) == (MAGIC, VERSION) {
        Ok((header, rest))
    } else {
        Err(SnapshotError::Version)
    }
}

impl Machine {
    fn header(&self, host_layout: u64) -> Header {
        let (all, heap) = (&self.capacities, &self.heap);
        Header {
            magic: MAGIC,
            version: VERSION,
            checksum: 0,
            code: self.bundle.checksum(),
            host_layout,
            capacities: [all.instances, all.coroutines, all.connections, all.stack, all.depth],
            heap: [heap.top, heap.objects.count(), heap.order.count()],
        }
    }

    /// Gives what follows the header, if the snapshot suits this machine.
    fn accept<'b>(&self, bytes: &'b [u8], host_layout: u64) -> Result<&'b [u8], SnapshotError> {
        self.assert_idle();
        let ((header, rest), own) = (read_header(bytes)?, self.header(host_layout));
        if header.code != own.code {
            return Err(SnapshotError::OtherCode);
        }
        let room = [self.heap.limit, self.heap.objects.capacity(), self.heap.order.capacity()];
        let fits = header.heap.iter().zip(room).all(|(&used, room)| used <= room);
        let alike = (header.capacities, header.host_layout) == (own.capacities, own.host_layout);
        if fits && alike { Ok(rest) } else { Err(SnapshotError::Capacities) }
    }

    /// Removes every instance, so that nothing runs from tables that are of other code.
    fn abandon(&mut self) {
        (0..self.instances.slots.count()).for_each(|slot| self.stop_instance(slot, State::Removed));
        self.instances.sweep();
    }
}
