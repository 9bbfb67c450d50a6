use std::fmt;
use std::path::Path;

/// Why a command or a library call failed.
#[derive(Clone, PartialEq, Eq)]
pub enum Error {
    /// Bad flags or bad bindings. The exit code is 2.
    Usage(String),
    /// The exit code is 1.
    Failed(String),
    /// The exit code is 1, and the details have been printed.
    Reported,
}

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn failed(cause: impl fmt::Display) -> Self {
        Self::Failed(cause.to_string())
    }

    /// `path: cause`
    pub fn at(path: &Path, cause: impl fmt::Display) -> Self {
        Self::Failed(format!("{}: {cause}", path.display()))
    }

    pub fn exit_code(&self) -> u8 {
        if let Self::Usage(_) = self { 2 } else { 1 }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Usage(message) | Self::Failed(message) => f.write_str(message),
            Self::Reported => f.write_str("failed for the reasons printed above"),
        }
    }
}

/// As it displays, so that a `main` which returns one prints diagnostics line by line.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<aego_vm::Fail> for Error {
    fn from(fail: aego_vm::Fail) -> Self {
        Self::Failed(format!("{} {}", fail.code(), fail.message()))
    }
}

impl From<aego_vm::bundle::BundleError> for Error {
    fn from(error: aego_vm::bundle::BundleError) -> Self {
        aego_vm::Fail::from(error).into()
    }
}

impl From<crate::aetext::Error> for Error {
    fn from(error: crate::aetext::Error) -> Self {
        Self::failed(error)
    }
}

#[cfg(feature = "compiler")]
impl From<aego_compiler::ManifestError> for Error {
    fn from(error: aego_compiler::ManifestError) -> Self {
        Self::Usage(error.to_string())
    }
}
