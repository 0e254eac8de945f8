//! Tracks unset bits through the operations of a block, for the `uninitialized` sanitizer.
//!
//! Most blocks read no unset value. They run in the normal inner loop, and their results are then marked
//! as set. Any other block runs one operation at a time, and only its tainted lanes are examined.

use fearless_simd::Simd;

use super::alu::{OpInspector, execute_inspected_ops, execute_ops_out_of_line};
use super::bytecode::{MaskId, Op, OpKind};
use super::frame::MaskFile;
use crate::exec::ir::Condition;
use crate::exec::registers::{RegisterFile, VReg};
use crate::exec::sanitizer::{
    ShadowVector, Taint, WavefrontShadow, propagate_comparison, propagate_function,
    propagate_selection,
};
use crate::exec::simd::Lanes;
use crate::lane_mask::LaneMask;

/// Executes `ops` for the active `lanes`, and updates `shadow`.
#[inline(never)]
pub fn execute_shadowed_ops<S: Simd>(
    simd: S,
    ops: &[Op],
    registers: RegisterFile,
    masks: &mut MaskFile,
    shadow: &mut WavefrontShadow,
    lanes: LaneMask,
) {
    if reads_taint(ops, shadow, lanes) {
        let mut tracker = TaintTracker { shadow, lanes, accumulator: ShadowVector::CLEAN };
        return execute_inspected_ops(simd, ops, registers, masks, &mut tracker);
    }
    execute_ops_out_of_line(simd, ops, registers, masks);
    if !shadow.registers.is_clean() {
        for op in ops.iter().filter(|op| op.store != Op::NO_REGISTER) {
            shadow.registers.clear_lanes(op.store.0, lanes & masks[op.store_mask]);
        }
    }
}

/// Returns the sources of `op` that are registers.
fn get_register_sources(op: &Op) -> &[u16] {
    &op.sources[..match op.kind {
        OpKind::Apply(function) => function.get_source_count() - 1,
        OpKind::Compare(_) | OpKind::Select => 1,
        OpKind::CompareSelect(_) => 3,
        OpKind::MaskAnd | OpKind::MaskXor | OpKind::Splat => 0,
    }]
}

/// Returns whether any of `ops` may read an unset value in `lanes`.
fn reads_taint(ops: &[Op], shadow: &WavefrontShadow, lanes: LaneMask) -> bool {
    let is_tainted = |&index: &u16| !(shadow.registers.get_vector(index).lanes & lanes).is_empty();
    // `Op::NO_REGISTER` indexes a constant, which is never tainted.
    let has_tainted_source =
        |op: &Op| is_tainted(&op.load.0) || get_register_sources(op).iter().any(is_tainted);
    !shadow.masks.is_clean() || !shadow.registers.is_clean() && ops.iter().any(has_tainted_source)
}

struct TaintTracker<'a> {
    shadow: &'a mut WavefrontShadow,
    lanes: LaneMask,
    accumulator: ShadowVector,
}

impl OpInspector for TaintTracker<'_> {
    fn begin_op(&mut self, op: &Op, first: &Lanes, registers: &RegisterFile, masks: &MaskFile) {
        if op.load != Op::NO_REGISTER {
            let loaded = self.shadow.registers.get_vector(op.load.0);
            match loaded.lanes & self.lanes {
                LaneMask::NONE => self.accumulator.lanes = LaneMask::NONE,
                _ => self.accumulator = loaded.clone(),
            }
        }
        let (mask_sources, mask_result) = match op.kind {
            OpKind::Compare(_) => (&[][..], Some(op.sources[1])),
            OpKind::MaskAnd | OpKind::MaskXor => (&op.sources[..2], Some(op.sources[2])),
            OpKind::Select => (&op.sources[1..2], None),
            _ => (&[][..], None),
        };
        let WavefrontShadow { registers: register_shadows, masks: mask_shadows, .. } =
            &*self.shadow;
        let sources =
            get_register_sources(op).iter().map(|&index| register_shadows.get_vector(index));
        let sources =
            sources.chain(mask_sources.iter().map(|&index| mask_shadows.get_vector(index)));
        let tainted =
            self.lanes & sources.fold(self.accumulator.lanes, |lanes, source| lanes | source.lanes);
        if !tainted.is_empty() {
            let result = ShadowVector::from_fn(tainted, |lane| {
                self.compute_taint(op, lane, first[lane], registers, masks)
            });
            match mask_result {
                Some(index) => self.shadow.masks.write_lanes(index, self.lanes, &result),
                None => self.accumulator = result,
            }
        }
    }

    /// A lane whose bit of the store's mask is unset may or may not be written, so it becomes unset.
    fn finish_op(&mut self, op: &Op, masks: &MaskFile) {
        if op.store != Op::NO_REGISTER {
            let WavefrontShadow { registers, masks: mask_shadows, .. } = self.shadow;
            let predicate = mask_shadows.get_vector(op.store_mask.0);
            registers.write_lanes(op.store.0, self.lanes & masks[op.store_mask], &self.accumulator);
            registers.write_lanes(op.store.0, self.lanes & predicate.lanes, predicate);
        }
    }
}

impl TaintTracker<'_> {
    /// Returns the taint of the value or the mask that `op` computes in `lane`.
    fn compute_taint(
        &self,
        op: &Op,
        lane: usize,
        first: u32,
        registers: &RegisterFile,
        masks: &MaskFile,
    ) -> Taint {
        let (mut values, mut taints) = ([0; 4], [Taint::NONE; 4]);
        (values[0], taints[0]) = (first, self.accumulator.get_taint(lane));
        for (index, &source) in (1..).zip(get_register_sources(op)) {
            values[index] = registers[VReg(source)][lane];
            taints[index] = self.shadow.registers.get_vector(source).get_taint(lane);
        }
        let ([a, b, c, d], [a_taint, b_taint, c_taint, d_taint]) = (values, taints);
        let read_mask = |index: usize| {
            let (mask, is_negated) = (MaskId(op.sources[index]), op.is_negated[index]);
            let is_set =
                masks.evaluate_condition(Condition { mask, is_negated }).contains_lane(lane);
            (is_set, self.shadow.masks.get_vector(mask.0).get_taint(lane))
        };
        match op.kind {
            OpKind::Apply(function) => {
                propagate_function(function, [a, b, c], [a_taint, b_taint, c_taint])
            }
            OpKind::Compare(comparison) => {
                propagate_comparison(comparison, [a, b], [a_taint, b_taint])
            }
            OpKind::CompareSelect(comparison) => {
                let condition = propagate_comparison(comparison, [a, b], [a_taint, b_taint]);
                propagate_selection(
                    comparison.evaluate_lane(a, b),
                    condition,
                    [c, d],
                    [c_taint, d_taint],
                )
            }
            OpKind::Select => {
                let (is_first, condition) = read_mask(1);
                propagate_selection(is_first, condition, [a, b], [a_taint, b_taint])
            }
            OpKind::MaskAnd | OpKind::MaskXor => {
                let operands = [read_mask(0), read_mask(1)];
                let is_false = operands.iter().any(|&(is_set, taint)| !is_set && taint.bits == 0);
                match op.kind {
                    OpKind::MaskAnd if is_false => Taint::NONE,
                    _ => Taint::merge_all(operands.map(|(_, taint)| taint)),
                }
            }
            OpKind::Splat => Taint::NONE,
        }
    }
}
