//! The semantics of each ALU opcode for one lane. The engine applies them to each lane of a
//! wavefront.

mod bits;
mod comparison;
mod constants;
mod double;
mod float;
mod float_mode;
mod function;
mod integer;
mod inversion;
mod modal;
mod multi_slot;
mod opcodes;
mod transcendental;
mod word;

pub use bits::{Bits, Float, Primitive, PrimitiveComparison};
pub use comparison::{Comparison, ComparisonVisitor};
pub use constants::{NAN, SIGN};
pub use float_mode::{FloatMode, FloatModes};
pub use function::{Function, FunctionVisitor};
pub use inversion::invert_condition;
pub use multi_slot::{MultiSlotFunction, MultiSlotInput, OutputModifiers, VectorSources};
pub use opcodes::{get_output_scale, get_semantics, has_float_result};
pub use word::flush_denormal;

/// Describes how an opcode computes its result.
#[derive(Clone, Copy, Debug)]
pub enum OpcodeSemantics {
    /// Applies a function to the instruction's sources.
    Compute(Function),
    /// `SET*`, `PRED_SET*` and `KILL*`: compares two sources. The opcode's flags specify the side
    /// effects of the comparison.
    Compare {
        /// The comparison, which is true for the lanes that execute or are killed.
        comparison: Comparison,
        /// The result if the comparison is true.
        true_value: u32,
        /// The result if the comparison is false.
        false_value: u32,
    },
    /// `CND*`: compares the first source with zero, and selects the second source if the comparison
    /// is true and the third otherwise.
    Select(Comparison),
    /// Applies `map` in the four vector slots, then computes `fold(fold(x, y), fold(z, w))`.
    Reduce {
        /// The function that is applied to each slot's sources.
        map: Function,
        /// The function that combines two partial results.
        fold: Function,
    },
    /// Applies a function to the instruction's sources and the result of another vector slot of the
    /// group.
    Chain {
        /// The function, whose last argument is the other slot's result.
        function: Function,
        /// The other slot's channel minus this slot's channel.
        slot_offset: i8,
    },
    /// Depends on the sources of several slots, and is evaluated one lane at a time.
    MultiSlot(MultiSlotFunction),
    /// Like `MultiSlot`, for a `PRED_SET*` opcode.
    MultiSlotCompare {
        /// Returns a nonzero value for the lanes that execute.
        condition: MultiSlotFunction,
        /// Returns the instruction's result.
        result: MultiSlotFunction,
    },
    /// `MOVA*`: the function returns the address as a signed integer.
    Address(Function),
    /// Accesses machine state, so the engine implements it: LDS operations, barriers and
    /// interpolation.
    Stateful,
    /// The manuals do not define the result.
    Undefined,
}
