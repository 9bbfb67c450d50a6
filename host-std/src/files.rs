//! Reading and writing whole files, with errors that name them.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use crate::{Error, Result};

/// The largest file that is read.
pub const MAX_BYTES: u64 = 1 << 30;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let too_large = || io::Error::other("the file is larger than 1 GiB");
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        if size > MAX_BYTES {
            return Err(too_large());
        }
        // A pipe has no size, so it is measured as it is read.
        let mut bytes = Vec::with_capacity(size as usize);
        let read = file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        if read as u64 > MAX_BYTES { Err(too_large()) } else { Ok(bytes) }
    };
    read().map_err(|cause| Error::at(path, cause))
}

/// Replaces the file all at once: a failure or a crash leaves the old one whole. It keeps the file's
/// permissions, and follows a symbolic link.
pub fn write(path: &Path, bytes: &[u8]) -> Result {
    replace(path, bytes).map_err(|cause| Error::at(path, format_args!("cannot write: {cause}")))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // Renaming over a device or a pipe would remove it.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, bytes);
    }
    let path = if old.is_some() { fs::canonicalize(path)? } else { path.to_owned() };
    let thread = format!("{:?}", std::thread::current().id()).replace(['(', ')'], "");
    let draft = path.with_file_name(format!(".aego-{}-{thread}.tmp", std::process::id()));
    let written = File::create(&draft).and_then(|mut file| {
        file.write_all(bytes)?;
        old.map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        file.sync_all()
    });
    written.and_then(|()| fs::rename(&draft, &path)).inspect_err(|_| _ = fs::remove_file(&draft))
}
