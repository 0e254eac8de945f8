//! Builds arithmetic in the clause's current floating-point mode.
//!
//! Graph nodes have the default mode. Any other mode is rare, so it becomes an effect, which both
//! engines evaluate one lane at a time.

use super::builder::{ClauseBuilder, IssuedInst};
use crate::exec::ir::{ALWAYS, Action, Predicate, Value};
use crate::semantics::{Comparison, FloatMode, Function};

/// Returns the value of `function` on `operands` for `issued`. Missing operands are zero.
pub fn build_function(
    clause: &mut ClauseBuilder,
    issued: &IssuedInst,
    function: Function,
    operands: &[Value],
) -> Value {
    let mode = clause.float_modes.single;
    if mode == FloatMode::default() || !(function.has_float_source() || function.has_float_result())
    {
        return clause.graph_builder.build_apply(function, operands);
    }
    let inputs = [0, 1, 2].map(|index| operands.get(index).copied().unwrap_or(Value::ZERO));
    // Another slot, whose predicate may differ, can read the result.
    clause.add_effect(Action::ApplyInMode(function, mode), issued.address, ALWAYS, &inputs, 1)[0]
}

/// Returns the lanes in which `comparison` holds for the `operands` of `issued`.
pub fn build_comparison(
    clause: &mut ClauseBuilder,
    issued: &IssuedInst,
    comparison: Comparison,
    operands: [Value; 2],
) -> Predicate {
    let mode = clause.float_modes.single;
    if !(mode.allows_denormal_sources() && comparison.is_float()) {
        return clause.graph_builder.build_compare(comparison, operands[0], operands[1]);
    }
    let action = Action::CompareInMode(comparison, mode);
    let flag = clause.add_effect(action, issued.address, ALWAYS, &operands, 1)[0];
    clause.graph_builder.build_compare(Comparison::NeInt, flag, Value::ZERO)
}
