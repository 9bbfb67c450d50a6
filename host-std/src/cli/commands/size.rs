use std::fmt::Write;
use std::path::PathBuf;

use aego_vm::bundle::{Bundle, Section};

use crate::options::{CapacityFlags, WorldFlags};
use crate::{Error, Result, console, files};

#[derive(clap::Args)]
pub struct Args {
    /// A .aeb file
    bundle: PathBuf,
    #[command(flatten)]
    capacities: CapacityFlags,
    #[command(flatten)]
    world: WorldFlags,
}

impl Args {
    pub fn execute(self) -> Result {
        let bytes = files::read(&self.bundle)?;
        let bundle = Bundle::parse(&bytes).and_then(|bundle| bundle.verify().map(|()| bundle));
        let bundle = bundle.map_err(|cause| Error::at(&self.bundle, Error::from(cause)))?;
        let size = |sections: &[Section]| sections.iter().map(|&it| bundle.section(it).len()).sum();
        let parts: [(_, usize); _] = [
            ("code", size(&[Section::Code])),
            ("names and strings", size(&[Section::Text])),
            ("scenes and data", size(&[Section::Assets])),
            ("lines, which --strip drops", size(&[Section::Lines, Section::Inlines])),
        ];
        let tables = bytes.len() - parts.iter().map(|(_, size)| size).sum::<usize>();
        let (vm, world) =
            (self.capacities.get().block_size(&bundle), self.world.get().block_size());

        let mut text = format!("flash: {} bytes\n", bytes.len());
        for (part, size) in parts.into_iter().chain([("tables", tables)]) {
            _ = writeln!(text, "{size:>10}  {part}");
        }
        _ = writeln!(text, "block for the VM: {vm} bytes");
        _ = writeln!(text, "block for the world, if the host has one: {world} bytes");
        console::print(text)
    }
}
