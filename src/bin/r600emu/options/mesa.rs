//! The option that selects a Mesa.

use std::path::PathBuf;

use r600emu::virtual_gpu::{Mesa, VirtualGpuError};

#[derive(Clone, Debug, clap::Args)]
pub struct MesaOptions {
    /// The library directory of a Mesa installation or of unpacked packages, or a meson build
    /// directory [default: the installed Mesa]
    #[arg(long, value_name = "DIR")]
    mesa: Option<PathBuf>,
}

impl MesaOptions {
    pub fn is_specified(&self) -> bool {
        self.mesa.is_some()
    }

    pub fn get_directory(&self) -> Option<PathBuf> {
        self.mesa.clone()
    }

    pub fn find_mesa(&self) -> Result<Mesa, VirtualGpuError> {
        Mesa::find_libraries(self.mesa.as_deref())
    }
}
