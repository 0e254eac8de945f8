//! Applies the sanitizers to each instruction before its unit executes it. The units call these
//! functions only if the run has a [`Sanitizer`](crate::exec::sanitizer::Sanitizer).

mod effects;
mod exports;
mod fetches;
mod findings;
mod local_memory;
mod setup;
mod stores;

pub use effects::check_effect;
pub use exports::check_export;
pub use fetches::check_fetch;
pub use findings::{check_access, check_branch};
pub use setup::{create_sanitizer, initialize_shadow};
pub use stores::{check_image_access, check_indexed_access, check_rat_write, check_stored_word};
