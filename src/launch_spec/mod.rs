//! Textual descriptions of a launch and of how to run it.
//!
//! A [`LaunchSpec`] refers to files and generated data without reading or allocating them. It is
//! parsed from options, printed as options, and loaded into a [`Launch`](crate::launch::Launch).

mod error;
mod generated;
mod loader;
mod run_spec;
mod spec;
mod values;

pub use error::{InputError, InputId, LaunchSpecError};
pub use generated::{InputDirectory, SaveInputsError, format_generated_inputs};
pub use run_spec::{RunSpec, RunSpecError};
pub use spec::{GraphicsSpec, LaunchSpec};
pub(crate) use values::parse_value;
pub use values::{
    Dimensions, GridSize, Indexed, Named, ParseError, Verbatim, Word, parse_major_version,
};
