use super::ManifestFlag;
use crate::{Engine, Error, Result};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    manifest: ManifestFlag,
    /// Some editors pass this; it is the only transport
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Args {
    pub fn execute<E: Engine>(self) -> Result {
        let (connection, threads) = lsp_server::Connection::stdio();
        // After a failure the reading thread may wait forever, so it is left to end with the process.
        crate::lsp::serve(&connection, &|| self.manifest.load::<E>())?;
        drop(connection);
        threads.join().map_err(Error::failed)
    }
}
