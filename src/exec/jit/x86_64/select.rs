//! Instruction selection: translates vector IR to AVX2 or AVX-512 instructions.

use iced_x86::Code::{self, *};
use rustc_hash::FxHashMap;

use super::extension::Extension;
use super::machine_ir::{Destination, MachineBlock, MachineInst, Variable, VariableKind};
use crate::exec::jit::vector_ir::{Coverage, Location, MaskOp, OpId, Operand, VectorOp};
use crate::semantics::{Primitive, PrimitiveComparison, SIGN};

/// The immediates of `VPCMPUD` and `VCMPPS`.
const PREDICATE_NLE: u8 = 6;
const PREDICATE_EQ_OQ: u8 = 0;
const PREDICATE_UNORD_Q: u8 = 3;
const PREDICATE_GE_OQ: u8 = 0x1d;
const PREDICATE_GT_OQ: u8 = 0x1e;

pub fn select_instructions(
    ops: &[VectorOp],
    coverage: Coverage,
    extension: Extension,
) -> MachineBlock {
    let mut use_counts = vec![0; ops.len()];
    for (id, op) in ops.iter().enumerate().rev() {
        if op.get_destination().is_some() || use_counts[id] > 0 {
            op.iter_inputs().for_each(|input| use_counts[input as usize] += 1);
        }
    }
    let mut is_full_width = Vec::with_capacity(ops.len());
    for &op in ops {
        is_full_width.push(match op {
            VectorOp::MaskLogic(_, masks) => masks.iter().all(|&mask| is_full_width[mask as usize]),
            _ => !matches!(op, VectorOp::Load(Location::Mask(_))),
        });
    }
    let mut selector = InstructionSelector {
        is_full_width,
        ops,
        extension,
        use_counts,
        results: vec![None; ops.len()],
        constants: FxHashMap::default(),
        block: MachineBlock {
            extension,
            variables: Vec::new(),
            insts: Vec::new(),
            coverage,
            constant_scalars: Vec::new(),
        },
    };
    let mut is_folded = vec![false; ops.len()];
    for id in (0..ops.len()).rev().filter(|&id| selector.use_counts[id] > 0) {
        if !is_folded[id] {
            selector.iter_folded_inputs(ops[id]).for_each(|input| is_folded[input as usize] = true);
        }
    }
    for (id, &op) in ops.iter().enumerate() {
        if let VectorOp::Store(location, value) = op {
            selector.select_store(location, value);
        } else if selector.use_counts[id] > 0 && !is_folded[id] {
            selector.select_op(id as OpId);
        }
    }
    selector.block
}

struct InstructionSelector<'a> {
    ops: &'a [VectorOp],
    extension: Extension,
    /// Indexed by [`OpId`].
    use_counts: Vec<u32>,
    /// For each mask, whether AVX2 holds it in all bits of a lane, as opposed to only the sign bit.
    is_full_width: Vec<bool>,
    /// Indexed by [`OpId`]. An operation that is folded into its consumer has no result.
    results: Vec<Option<Variable>>,
    constants: FxHashMap<u32, Variable>,
    block: MachineBlock,
}

/// The patterns that AVX-512 executes as one instruction.
impl InstructionSelector<'_> {
    /// Returns the primitive and the operands of `value` if it has one use and may be folded into it.
    fn match_foldable(&self, value: Operand) -> Option<(Primitive, [Operand; 3])> {
        let id = value.as_op().filter(|_| self.extension.is_avx512())? as usize;
        match (self.ops[id], self.use_counts[id]) {
            (VectorOp::Apply(primitive, operands), 1) => Some((primitive, operands)),
            _ => None,
        }
    }

    /// Returns the high word, the low word and the count if `a | b` shifts a pair of words right.
    fn match_funnel_shift(&self, a: Operand, b: Operand) -> Option<(Operand, Operand, u8)> {
        let (
            (Primitive::ShiftLeft, [high, Operand::Constant(left_count), _]),
            (Primitive::ShiftRight, [low, Operand::Constant(right_count), _]),
        ) = (self.match_foldable(a)?, self.match_foldable(b)?)
        else {
            return None;
        };
        let is_supported = high == low || self.extension == Extension::Avx512IceLake;
        (is_supported && left_count + right_count == 32).then_some((high, low, right_count as u8))
    }

    /// Returns `x` and `y` if the comparison is `x & y == 0`.
    fn match_bit_test(
        &self,
        test: PrimitiveComparison,
        [a, b]: [Operand; 2],
    ) -> Option<[Operand; 2]> {
        match (test, self.match_foldable(a)?, b) {
            (PrimitiveComparison::Equal, (Primitive::And, [x, y, _]), Operand::ZERO) => {
                Some([x, y])
            }
            _ => None,
        }
    }

    /// Returns the instruction and the operands of `value` if it can execute under a write mask.
    fn match_maskable(&self, value: Operand) -> Option<(Code, [Operand; 2])> {
        let (primitive, [a, b, _]) = self.match_foldable(value)?;
        Some((get_binary_code(primitive, self.extension)?, [a, b]))
    }

    /// Iterates over the inputs that become part of the instruction for `op`.
    fn iter_folded_inputs(&self, op: VectorOp) -> impl Iterator<Item = OpId> + use<> {
        let inputs = match op {
            VectorOp::Apply(Primitive::Or, [a, b, _])
                if self.match_funnel_shift(a, b).is_some() =>
            {
                [a.as_op(), b.as_op()]
            }
            VectorOp::Compare(test, operands) if self.match_bit_test(test, operands).is_some() => {
                [operands[0].as_op(), None]
            }
            VectorOp::Select(_, [if_true, _]) if self.match_maskable(if_true).is_some() => {
                [if_true.as_op(), None]
            }
            _ => [None; 2],
        };
        inputs.into_iter().flatten()
    }
}

impl InstructionSelector<'_> {
    fn add_variable(&mut self, kind: VariableKind) -> Variable {
        self.block.variables.push(kind);
        self.block.variables.len() as Variable - 1
    }

    fn intern_constant(&mut self, bits: u32) -> Variable {
        self.constants.get(&bits).copied().unwrap_or_else(|| {
            let variable = self.add_variable(VariableKind::Constant(bits));
            *self.constants.entry(bits).or_insert(variable)
        })
    }

    fn push_inst(&mut self, kind: VariableKind, inst: MachineInst) -> Variable {
        let variable = self.add_variable(kind);
        self.block.insts.push(MachineInst { destination: Destination::Variable(variable), ..inst });
        variable
    }

    fn push_vector_inst(&mut self, inst: MachineInst) -> Variable {
        self.push_inst(VariableKind::Vector, inst)
    }

    fn push_mask_inst(&mut self, inst: MachineInst) -> Variable {
        self.push_inst(
            self.extension.select_variant(VariableKind::Mask, VariableKind::Vector),
            inst,
        )
    }

    fn select_operand(&mut self, operand: Operand) -> Variable {
        match operand {
            Operand::Constant(bits) => self.intern_constant(bits),
            Operand::Op(id) => self.select_op(id),
        }
    }

    fn select_store(&mut self, location: Location, value: Operand) {
        let code = match (location, value) {
            (Location::Scalar(slot), Operand::Constant(bits)) => {
                return self.block.constant_scalars.push((slot, bits));
            }
            (Location::Scalar(_), _) => {
                self.extension.select_variant(EVEX_Vmovd_rm32_xmm, VEX_Vmovd_rm32_xmm)
            }
            (Location::Mask(_) | Location::UniformMask(_), _) => {
                self.extension.get_mask_to_bits_code()
            }
            (Location::Register(_) | Location::Indirect(_), _) => self.extension.get_store_code(),
        };
        let inst = MachineInst::new(code, &[self.select_operand(value)]).with_register_sources();
        self.block.insts.push(MachineInst { destination: Destination::Memory(location), ..inst });
    }

    fn select_op(&mut self, id: OpId) -> Variable {
        if let Some(variable) = self.results[id as usize] {
            return variable;
        }
        let variable = match self.ops[id as usize] {
            VectorOp::Load(location) => self.add_variable(VariableKind::Input(location)),
            VectorOp::Apply(primitive, operands) => self.select_primitive(primitive, operands),
            VectorOp::Compare(test, operands) => self.select_compare(test, operands),
            VectorOp::MaskLogic(op, masks) => {
                let (avx512, avx2) = match op {
                    MaskOp::And => (VEX_Kandw_kr_kr_kr, VEX_Vpand_ymm_ymm_ymmm256),
                    MaskOp::AndNot => (VEX_Kandnw_kr_kr_kr, VEX_Vpandn_ymm_ymm_ymmm256),
                    MaskOp::Or => (VEX_Korw_kr_kr_kr, VEX_Vpor_ymm_ymm_ymmm256),
                    MaskOp::Xor => (VEX_Kxorw_kr_kr_kr, VEX_Vpxor_ymm_ymm_ymmm256),
                };
                let (code, masks) = (
                    self.extension.select_variant(avx512, avx2),
                    masks.map(|mask| self.select_op(mask)),
                );
                self.push_mask_inst(MachineInst::new(code, &masks).with_register_sources())
            }
            VectorOp::Select(mask, arms) if self.extension.is_avx512() => {
                self.select_blend(mask, arms)
            }
            VectorOp::Select(mask, arms) => self.select_vector_blend(mask, arms),
            op => unreachable!("{op:?} is a store, or is not part of a plan"),
        };
        *self.results[id as usize].insert(variable)
    }

    /// Returns the AVX2 form of a selection, which is cheaper than a blend if an arm is 0 or all ones.
    fn select_vector_blend(&mut self, mask_id: OpId, arms: [Operand; 2]) -> Variable {
        const ONES: Operand = Operand::Constant(u32::MAX);
        let mask = self.select_op(mask_id);
        let (code, value) = match arms {
            _ if !self.is_full_width[mask_id as usize] => (None, arms[0]),
            [ONES, Operand::ZERO] => return mask,
            [value, Operand::ZERO] => (Some(VEX_Vpand_ymm_ymm_ymmm256), value),
            [Operand::ZERO, value] => (Some(VEX_Vpandn_ymm_ymm_ymmm256), value),
            [ONES, value] => (Some(VEX_Vpor_ymm_ymm_ymmm256), value),
            _ => (None, arms[0]),
        };
        let value = self.select_operand(value);
        let inst = match code {
            Some(code) => MachineInst::new(code, &[mask, value]),
            None => MachineInst::new(
                VEX_Vblendvps_ymm_ymm_ymmm256_ymm,
                &[self.select_operand(arms[1]), value, mask],
            ),
        };
        self.push_vector_inst(inst)
    }

    fn select_blend(&mut self, mask: OpId, [if_true, if_false]: [Operand; 2]) -> Variable {
        let mask = self.select_op(mask);
        let inst = match self.match_maskable(if_true) {
            Some((code, operands)) => {
                MachineInst::new(code, &operands.map(|operand| self.select_operand(operand)))
            }
            None if if_false == Operand::ZERO => {
                MachineInst::new(EVEX_Vmovdqa32_zmm_k1z_zmmm512, &[self.select_operand(if_true)])
                    .with_register_sources()
            }
            None => {
                let sources = [self.select_operand(if_false), self.select_operand(if_true)];
                let inst = MachineInst::new(EVEX_Vpblendmd_zmm_k1z_zmm_zmmm512b32, &sources);
                return self.push_vector_inst(inst.with_operand(MachineInst::WRITE_MASK, mask));
            }
        };
        let inst = match if_false {
            Operand::ZERO => MachineInst { zeroes_masked_lanes: true, ..inst },
            _ => inst.with_operand(MachineInst::TIED, self.select_operand(if_false)),
        };
        self.push_vector_inst(inst.with_operand(MachineInst::WRITE_MASK, mask))
    }

    fn select_compare(&mut self, test: PrimitiveComparison, operands: [Operand; 2]) -> Variable {
        if let Some(operands) = self.match_bit_test(test, operands) {
            let sources = operands.map(|operand| self.select_operand(operand));
            return self
                .push_mask_inst(MachineInst::new(EVEX_Vptestnmd_kr_k1_zmm_zmmm512b32, &sources));
        }
        let extension = self.extension;
        let float = extension.select_variant(
            EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae,
            VEX_Vcmpps_ymm_ymm_ymmm256_imm8,
        );
        let greater = extension
            .select_variant(EVEX_Vpcmpgtd_kr_k1_zmm_zmmm512b32, VEX_Vpcmpgtd_ymm_ymm_ymmm256);
        let equal = extension
            .select_variant(EVEX_Vpcmpeqd_kr_k1_zmm_zmmm512b32, VEX_Vpcmpeqd_ymm_ymm_ymmm256);
        let (code, immediate) = match test {
            PrimitiveComparison::Equal => (equal, None),
            PrimitiveComparison::Greater if extension.is_avx512() => {
                (EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8, Some(PREDICATE_NLE))
            }
            PrimitiveComparison::Greater | PrimitiveComparison::GreaterSigned => (greater, None),
            PrimitiveComparison::FloatEqual => (float, Some(PREDICATE_EQ_OQ)),
            PrimitiveComparison::FloatGreater => (float, Some(PREDICATE_GT_OQ)),
            PrimitiveComparison::FloatGreaterOrEqual => (float, Some(PREDICATE_GE_OQ)),
            PrimitiveComparison::Unordered => (float, Some(PREDICATE_UNORD_Q)),
        };
        // AVX2 has only signed integer comparisons.
        let flips_sign = test == PrimitiveComparison::Greater && !extension.is_avx512();
        let sources = operands.map(|operand| match operand {
            Operand::Constant(bits) if flips_sign => self.intern_constant(bits ^ SIGN),
            _ if flips_sign => self.select_primitive(
                Primitive::Xor,
                [operand, Operand::Constant(SIGN), Operand::ZERO],
            ),
            _ => self.select_operand(operand),
        });
        self.push_mask_inst(MachineInst { immediate, ..MachineInst::new(code, &sources) })
    }

    fn select_primitive(&mut self, primitive: Primitive, [a, b, c]: [Operand; 3]) -> Variable {
        use Primitive::*;
        if let Some((high, low, count)) = self.match_funnel_shift(a, b).filter(|_| primitive == Or)
        {
            let sources = [self.select_operand(low), self.select_operand(high)];
            let inst = match high == low {
                true => MachineInst::new(EVEX_Vprord_zmm_k1z_zmmm512b32_imm8, &sources[..1]),
                false => MachineInst::new(EVEX_Vpshrdd_zmm_k1z_zmm_zmmm512b32_imm8, &sources),
            };
            return self.push_vector_inst(inst.with_immediate(count));
        }
        let (first, extension) = (self.select_operand(a), self.extension);
        let create_unary = |code| MachineInst::new(code, &[first]);
        let create_round = |mode| {
            let code = extension.select_variant(
                EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae,
                VEX_Vroundps_ymm_ymmm256_imm8,
            );
            create_unary(code).with_immediate(mode)
        };
        let inst = match (primitive, b) {
            (ShiftLeft | ShiftRight | ShiftRightSigned, Operand::Constant(count)) => {
                self.create_constant_shift(primitive, first, count as u8)
            }
            (MultiplyHigh | MultiplyHighSigned, _) => {
                self.select_multiply_high(primitive, first, b)
            }
            (CountOnes, _) => create_unary(EVEX_Vpopcntd_zmm_k1z_zmmm512b32),
            (LeadingZeros, _) => create_unary(EVEX_Vplzcntd_zmm_k1z_zmmm512b32),
            (ToFloat, _) if extension.is_avx512() => {
                create_unary(EVEX_Vcvtudq2ps_zmm_k1z_zmmm512b32_er)
            }
            (ToFloat, _) => self.select_unsigned_to_float(first),
            (ToFloatSigned, _) => {
                create_unary(extension.select_variant(
                    EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er,
                    VEX_Vcvtdq2ps_ymm_ymmm256,
                ))
            }
            (ToInt, _) => create_unary(extension.select_variant(
                EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae,
                VEX_Vcvttps2dq_ymm_ymmm256,
            )),
            (Sqrt, _) => create_unary(
                extension
                    .select_variant(EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er, VEX_Vsqrtps_ymm_ymmm256),
            ),
            (RoundEven, _) => create_round(0),
            (Floor, _) => create_round(1),
            (Ceil, _) => create_round(2),
            (Trunc, _) => create_round(3),
            (FusedMultiplyAdd, _) => {
                let code = extension.select_variant(
                    EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er,
                    VEX_Vfmadd231ps_ymm_ymm_ymmm256,
                );
                MachineInst::new(code, &[first, self.select_operand(b)])
                    .with_operand(MachineInst::TIED, self.select_operand(c))
            }
            _ => {
                let code =
                    get_binary_code(primitive, extension).expect("the other primitives are above");
                MachineInst::new(code, &[first, self.select_operand(b)])
            }
        };
        self.push_vector_inst(inst)
    }

    fn create_constant_shift(
        &self,
        primitive: Primitive,
        source: Variable,
        count: u8,
    ) -> MachineInst {
        let (avx512, avx2) = match primitive {
            Primitive::ShiftLeft => (EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8, VEX_Vpslld_ymm_ymm_imm8),
            Primitive::ShiftRight => (EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8, VEX_Vpsrld_ymm_ymm_imm8),
            _ => (EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8, VEX_Vpsrad_ymm_ymm_imm8),
        };
        let inst = self.extension.select_variant(
            MachineInst::new(avx512, &[source]),
            MachineInst::new(avx2, &[source]).with_register_sources(),
        );
        inst.with_immediate(count)
    }

    /// The host's widening multiplication uses only the even lanes, so the odd lanes need a second one.
    fn select_multiply_high(
        &mut self,
        primitive: Primitive,
        a: Variable,
        b: Operand,
    ) -> MachineInst {
        let extension = self.extension;
        let multiply = match primitive {
            Primitive::MultiplyHigh => extension
                .select_variant(EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64, VEX_Vpmuludq_ymm_ymm_ymmm256),
            _ => extension
                .select_variant(EVEX_Vpmuldq_zmm_k1z_zmm_zmmm512b64, VEX_Vpmuldq_ymm_ymm_ymmm256),
        };
        let permute = extension
            .select_variant(EVEX_Vpshufd_zmm_k1z_zmmm512b32_imm8, VEX_Vpshufd_ymm_ymmm256_imm8);
        let merge = extension.select_variant(
            EVEX_Vshufps_zmm_k1z_zmm_zmmm512b32_imm8,
            VEX_Vshufps_ymm_ymm_ymmm256_imm8,
        );
        let even = [a, self.select_operand(b)];
        let odd = even.map(|source| match self.block.variables[source as usize] {
            VariableKind::Constant(_) => source,
            _ => self.push_vector_inst(
                MachineInst::new(permute, &[source]).with_immediate(0b11_11_01_01),
            ),
        });
        let products = [even, odd].map(|sources| {
            self.push_vector_inst(MachineInst::new(multiply, &sources).with_register_sources())
        });
        let high_words =
            self.push_vector_inst(MachineInst::new(merge, &products).with_immediate(0b11_01_11_01));
        MachineInst::new(permute, &[high_words]).with_immediate(0b11_01_10_00)
    }

    /// AVX2 converts only signed integers. Each 16-bit half converts exactly, so the sum is rounded once.
    fn select_unsigned_to_float(&mut self, source: Variable) -> MachineInst {
        let [low_mask, high_scale] =
            [0xffff, 65536f32.to_bits()].map(|bits| self.intern_constant(bits));
        let halves = [
            self.create_constant_shift(Primitive::ShiftRight, source, 16),
            MachineInst::new(VEX_Vpand_ymm_ymm_ymmm256, &[source, low_mask]),
        ];
        let [high, low] = halves.map(|half| {
            let half = self.push_vector_inst(half);
            self.push_vector_inst(MachineInst::new(VEX_Vcvtdq2ps_ymm_ymmm256, &[half]))
        });
        MachineInst::new(VEX_Vfmadd231ps_ymm_ymm_ymmm256, &[high, high_scale])
            .with_operand(MachineInst::TIED, low)
    }
}

/// Returns the instruction for `primitive` if it is a single instruction on two vectors.
fn get_binary_code(primitive: Primitive, extension: Extension) -> Option<Code> {
    use Primitive::*;
    let [avx512, avx2] = match primitive {
        And => [EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32, VEX_Vpand_ymm_ymm_ymmm256],
        Or => [EVEX_Vpord_zmm_k1z_zmm_zmmm512b32, VEX_Vpor_ymm_ymm_ymmm256],
        Xor => [EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32, VEX_Vpxor_ymm_ymm_ymmm256],
        Add => [EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32, VEX_Vpaddd_ymm_ymm_ymmm256],
        Subtract => [EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32, VEX_Vpsubd_ymm_ymm_ymmm256],
        Multiply => [EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32, VEX_Vpmulld_ymm_ymm_ymmm256],
        ShiftLeft => [EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32, VEX_Vpsllvd_ymm_ymm_ymmm256],
        ShiftRight => [EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32, VEX_Vpsrlvd_ymm_ymm_ymmm256],
        ShiftRightSigned => [EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32, VEX_Vpsravd_ymm_ymm_ymmm256],
        Min => [EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32, VEX_Vpminud_ymm_ymm_ymmm256],
        Max => [EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32, VEX_Vpmaxud_ymm_ymm_ymmm256],
        MinSigned => [EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32, VEX_Vpminsd_ymm_ymm_ymmm256],
        MaxSigned => [EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32, VEX_Vpmaxsd_ymm_ymm_ymmm256],
        FloatAdd => [EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er, VEX_Vaddps_ymm_ymm_ymmm256],
        FloatSubtract => [EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er, VEX_Vsubps_ymm_ymm_ymmm256],
        FloatMultiply => [EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er, VEX_Vmulps_ymm_ymm_ymmm256],
        FloatDivide => [EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er, VEX_Vdivps_ymm_ymm_ymmm256],
        _ => return None,
    };
    Some(extension.select_variant(avx512, avx2))
}
