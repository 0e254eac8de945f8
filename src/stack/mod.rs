//! Sizing rules, errata and verdicts for the control-flow stack.
//!
//! Each is a pure function of the chip and the frames on the stack. The checker, the emulator and
//! the finalizer all use this module, so their results agree. `docs/stack.md` lists the rules and
//! their sources.

mod errata;
mod sizing;
mod validator;

pub use errata::SplitCondition;
pub use sizing::{Frame, Needs, Nest, Rule};
pub use validator::{StackValidator, Verdict};
