use std::path::{Path, PathBuf};

use crate::{Error, Result, Sources, console, files};

#[derive(clap::Args)]
pub struct Args {
    /// .aes files, or folders to search for them
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// Change nothing; list the files that would change, and fail if there are any
    #[arg(long)]
    check: bool,
}

impl Args {
    pub fn execute(self) -> Result {
        let mut scripts = Vec::new();
        for path in &self.paths {
            match std::fs::metadata(path).map_err(|cause| Error::at(path, cause))?.is_dir() {
                true => scripts.extend(Sources::scripts_below(path)?),
                false if Sources::is_script(path) => scripts.push(path.clone()),
                false => return Err(Error::at(path, "expected a .aes file or a folder")),
            }
        }
        let mut outcome = Ok(());
        for error in scripts.iter().filter_map(|path| self.format(path).err()) {
            if error != Error::Reported {
                console::complain(format_args!("aego: {error}"));
            }
            outcome = Err(Error::Reported);
        }
        outcome
    }

    fn format(&self, path: &Path) -> Result {
        let (name, old) = (path.display().to_string(), files::read(path)?);
        match aego_compiler::format(&name, &old) {
            Ok(new) if new.as_bytes() == old => return Ok(()),
            Ok(new) if !self.check => return files::write(path, new.as_bytes()),
            Ok(_) => console::print(format_args!("{name}\n"))?,
            Err(errors) => {
                errors.iter().for_each(|error| console::complain(error.render(false).trim_end()))
            }
        }
        Err(Error::Reported)
    }
}
