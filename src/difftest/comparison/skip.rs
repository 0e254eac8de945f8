//! The reasons for skipping a launch, and their priorities in the report.

use crate::difftest::Cause;

/// The reason why the results of a launch cannot be compared.
#[derive(Clone, Copy)]
pub enum SkipReason {
    /// The source faults on the launch.
    Fault(Cause),
    /// No result can be compared, and work-items write different values to the same address.
    WriteConflict,
    /// No result can be compared, and some depend on the order of atomic operations.
    OrderDependentResults,
    /// No result can be compared, and some are too sensitive to rounding to be bounded.
    UnboundedResults,
    /// No result can be compared, and some depend on uninitialized or poison values.
    UndefinedResults,
    /// The source accesses memory with less than the declared alignment.
    UnderalignedAccess,
    /// Both builds have a run-time error on generated inputs.
    BothBuildsFailed,
    /// The launch has one work-item, which hides every race.
    SingleWorkItem,
}

impl SkipReason {
    /// Returns whether to report this reason instead of `other`.
    pub fn has_priority_over(self, other: Self) -> bool {
        self.get_rank() < other.get_rank()
    }

    /// Returns whether the source depends on the execution order of its work-items, or has a
    /// divergent barrier.
    pub fn is_concurrency_hazard(self) -> bool {
        matches!(
            self,
            Self::Fault(Cause::Race | Cause::DivergentBarrier)
                | Self::WriteConflict
                | Self::OrderDependentResults
        )
    }

    /// Returns the rank of this reason. Rank 0 is the most informative to the user.
    fn get_rank(self) -> u8 {
        match self {
            Self::Fault(Cause::Race) | Self::WriteConflict | Self::OrderDependentResults => 0,
            Self::Fault(Cause::DivergentBarrier) => 1,
            Self::Fault(Cause::InvalidPointer) => 2,
            Self::Fault(Cause::UndefinedValue)
            | Self::UnboundedResults
            | Self::UndefinedResults => 3,
            Self::Fault(Cause::Misaligned) | Self::UnderalignedAccess => 4,
            Self::Fault(Cause::OutOfBounds) | Self::BothBuildsFailed => 5,
            Self::Fault(Cause::InvalidVectorIndex) => 6,
            Self::Fault(Cause::InvalidDivision) => 7,
            Self::Fault(Cause::Unreachable) => 8,
            Self::Fault(Cause::IterationLimit) => 9,
            Self::Fault(Cause::StepLimit) | Self::SingleWorkItem => 10,
        }
    }
}
