//! The state and the rules of the sanitizers, which never change a run. `units::sanitize` passes the
//! events of the run to them, and turns their results into findings.
//!
//! `data-race` stamps each location with its last write and one read (`race`), and compares the stamps
//! with the synchronisation so far (`ordering`). `uninitialized` tracks the unset bits of each register
//! and local word (`shadow`) through every operation (`propagation`).

mod local_shadow;
mod ordering;
mod propagation;
mod race;
mod shadow;

pub use local_shadow::LocalShadow;
pub use ordering::{AccessMode, AccessSite};
pub use propagation::{propagate_comparison, propagate_function, propagate_selection};
pub use race::{MemoryAccess, MemorySpace, Race, RaceDetector};
pub use shadow::{Origin, ShadowFile, ShadowVector, Taint};

/// The state that the wavefronts of a launch share.
pub struct Sanitizer {
    pub races: RaceDetector,
    pub local_shadow: LocalShadow,
}

/// The state of one wavefront.
#[derive(Default)]
pub struct WavefrontShadow {
    /// Indexed by vector register.
    pub registers: ShadowFile,
    /// Indexed by the interpreter's identifiers of the lane masks of the current clause.
    pub masks: ShadowFile,
    /// The number of synchronisations with the work-group so far.
    pub phase: u64,
    /// Whether the end of the current clause is such a synchronisation.
    pub synchronizes_at_clause_end: bool,
}
