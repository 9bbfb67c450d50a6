//! Saved games as files.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::PathBuf;

use aego_vm::world::save::Storage;
use aego_vm::{Fail, fail};

use crate::files;

/// A folder with a file for each slot. It is made at the first save.
///
/// A save is written beside the old one and then renamed over it, so a crash leaves one of them whole.
pub struct SaveFolder(pub PathBuf);

impl SaveFolder {
    /// The prefix keeps a slot such as `con` from naming a device on Windows.
    pub fn path(&self, slot: &str) -> PathBuf {
        self.0.join(format!("slot-{slot}.aesave"))
    }

    fn failure(&self, slot: &str, cause: io::Error) -> Fail {
        fail!("{}: {cause}", self.path(slot).display())
    }
}

impl Storage for SaveFolder {
    fn exists(&mut self, slot: &str) -> bool {
        self.path(slot).is_file()
    }

    fn read(&mut self, slot: &str, buffer: &mut [u8]) -> Result<usize, Fail> {
        let mut read = || {
            let mut file = File::open(self.path(slot))?;
            let len = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
            buffer.get_mut(..len).map_or(Ok(()), |room| file.read_exact(room)).map(|()| len)
        };
        read().map_err(|cause| self.failure(slot, cause))
    }

    fn write(&mut self, slot: &str, save: &[u8]) -> Result<(), Fail> {
        fs::create_dir_all(&self.0).map_err(|cause| self.failure(slot, cause))?;
        files::write(&self.path(slot), save).map_err(|error| fail!("{error}"))
    }

    fn delete(&mut self, slot: &str) -> Result<(), Fail> {
        match fs::remove_file(self.path(slot)) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(self.failure(slot, cause)),
            _ => Ok(()),
        }
    }
}
