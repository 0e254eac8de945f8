//! The error type of the Mesa log parser, which a container also stores for incomplete programs.

use crate::program::MAX_PROGRAMS;

/// An error in reading a Mesa log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MesaError {
    /// A listing is truncated or damaged.
    #[error("line {line} of the Mesa log: {problem}")]
    Damaged {
        /// The 1-based line number.
        line: usize,
        /// A description of the error.
        problem: String,
    },
    /// The log has more than the maximum number of programs.
    #[error("the Mesa log is over the limit of {MAX_PROGRAMS} programs")]
    TooManyPrograms,
    /// The log contains no listing header.
    #[error(
        "this Mesa log has no `bytecode N dw` or `===== SHADER` line, which starts a program; \
         include it, or dump with MESA_SHADER_CACHE_DISABLE=true R600_DEBUG=vs,ps,cs"
    )]
    NoProgram,
}
