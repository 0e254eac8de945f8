//! Emits the tests of an access's indices: for a pattern, and against the bounds of its region.

use std::mem::offset_of;

use iced_x86::Code::{self, *};
use iced_x86::Register::{self, EAX, ECX, ESI, K1, R10, R10D, RCX, SIL};
use iced_x86::{Instruction, MemoryOperand};

use super::abi::{self, LANES_ARGUMENT, REGISTER_FILE};
use super::assembler::{Assembler, add_offset, create_address, emit};
use super::routine_emitter::{
    CACHE, DATA, HOST_ADDRESS, INDICES, RoutineEmitter, get_element_address,
};
use crate::exec::jit::frame::{INDEX_SCRATCH_REGISTER, LANE_INDEX_REGISTER, Label};
use crate::exec::jit::region_cache::{AccessFormat, RegionCache};

/// Accumulates one bit for each lane that passes a test.
const PASSING_LANES: Register = R10;

/// Converts the index in `EAX` to [`HOST_ADDRESS`]. Jumps to `on_decline` unless its element, and with
/// `is_contiguous` the next 63, are aligned and inside the region of `cache`.
pub fn emit_address_lookup(
    assembler: &mut Assembler,
    format: AccessFormat,
    cache: MemoryOperand,
    is_contiguous: bool,
    on_decline: Label,
) {
    let limit_offset = match is_contiguous {
        true => offset_of!(RegionCache, vector_start_count),
        false => offset_of!(RegionCache, index_count),
    };
    emit!(assembler, Sub_r32_rm32, EAX, add_offset(cache, offset_of!(RegionCache, first_index)));
    emit!(assembler, Cmp_r32_rm32, EAX, add_offset(cache, limit_offset));
    assembler.emit_jump(Jae_rel32_64, on_decline);
    emit!(
        assembler,
        Mov_r64_rm64,
        HOST_ADDRESS,
        add_offset(cache, offset_of!(RegionCache, host_address))
    );
    emit!(assembler, Lea_r64_m, HOST_ADDRESS, get_element_address(format));
    if format.index_bytes < format.element_bytes {
        emit!(assembler, Test_rm8_imm8, SIL, format.element_bytes - 1);
        assembler.emit_jump(Jne_rel32_64, on_decline);
    }
}

impl RoutineEmitter<'_> {
    /// Executes a uniform read, or jumps to the code for the pattern of the indices.
    pub fn emit_pattern_dispatch(&mut self, contiguous: Label, scattered: Label, decline: Label) {
        let (format, assembler) = (self.format, &mut *self.assembler);
        let uniform = assembler.create_label();
        let (index_stride, cache) = (format.get_index_stride(), create_address(CACHE, 0));
        // The first and the last lane reject most scattered accesses without a vector operation.
        emit!(assembler, Tzcnt_r64_rm64, RCX, LANES_ARGUMENT);
        emit!(assembler, Lzcnt_r64_rm64, HOST_ADDRESS, LANES_ARGUMENT);
        emit!(assembler, Xor_rm32_imm8, ESI, 63);
        emit!(assembler, Mov_r32_rm32, EAX, MemoryOperand::with_base_index_scale(INDICES, RCX, 4));
        emit!(
            assembler,
            Mov_r32_rm32,
            R10D,
            MemoryOperand::with_base_index_scale(INDICES, HOST_ADDRESS, 4)
        );
        emit!(assembler, Sub_r32_rm32, R10D, EAX);
        assembler.emit_jump(Je_rel32_64, if format.is_write { scattered } else { uniform });
        emit!(assembler, Sub_r32_rm32, ESI, ECX);
        emit!(assembler, Imul_r32_rm32_imm8, ESI, ESI, index_stride);
        emit!(assembler, Cmp_r32_rm32, ESI, R10D);
        assembler.emit_jump(Jne_rel32_64, scattered);
        emit!(assembler, Imul_r32_rm32_imm8, ECX, ECX, index_stride);
        emit!(assembler, Sub_r32_rm32, EAX, ECX);
        self.emit_pattern_check(index_stride, scattered);
        emit_address_lookup(self.assembler, format, cache, true, decline);
        self.assembler.emit_jump(Jmp_rel32_64, contiguous);

        if !format.is_write {
            self.assembler.bind_label(uniform);
            self.emit_pattern_check(0, scattered);
            emit_address_lookup(self.assembler, format, cache, false, decline);
            let vector = self.extension.get_vector_register(0);
            self.emit_broadcast(vector, create_address(HOST_ADDRESS, 0));
            self.iter_vectors()
                .for_each(|lane| self.emit_store(create_address(DATA, lane * 4), vector));
            self.emit_success();
        }
    }

    /// Adds the lanes in which `a` equals `b` to [`PASSING_LANES`], from `lane` on. It overwrites `a`.
    fn emit_lane_test(&mut self, lane: usize, a: Register, b: Register) {
        let is_equal = self.extension.select_variant(K1, a);
        self.emit_binary(
            [EVEX_Vpcmpeqd_kr_k1_zmm_zmmm512b32, VEX_Vpcmpeqd_ymm_ymm_ymmm256],
            [is_equal, a, b],
        );
        let bits = if lane == 0 { R10D } else { ECX };
        self.assembler.push_instruction(Instruction::with2(
            self.extension.get_mask_to_bits_code(),
            bits,
            is_equal,
        ));
        if lane > 0 {
            emit!(self.assembler, Shl_rm64_imm8, RCX, lane as u32);
            emit!(self.assembler, Or_r64_rm64, PASSING_LANES, RCX);
        }
    }

    /// Jumps to `target` if an active lane is not in [`PASSING_LANES`].
    fn emit_jump_if_any_fails(&mut self, target: Label) {
        emit!(self.assembler, VEX_Andn_r64_r64_rm64, RCX, PASSING_LANES, LANES_ARGUMENT);
        self.assembler.emit_jump(Jne_rel32_64, target);
    }

    /// Jumps to `on_mismatch` unless the index of each active lane is `EAX` plus `stride` for each lane.
    fn emit_pattern_check(&mut self, stride: u32, on_mismatch: Label) {
        const ADD: [Code; 2] = [EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32, VEX_Vpaddd_ymm_ymm_ymmm256];
        let [indices, expected, increment] =
            [0, 1, 2].map(|index| self.extension.get_vector_register(index));
        self.emit_splat(expected);
        if stride > 0 {
            self.emit_load(indices, abi::get_vreg_address(REGISTER_FILE, LANE_INDEX_REGISTER, 0));
            (0..stride.ilog2()).for_each(|_| self.emit_binary(ADD, [indices; 3]));
            self.emit_binary(ADD, [expected, expected, indices]);
            self.emit_constant(increment, stride * self.extension.get_lane_count() as u32);
        }
        for lane in self.iter_vectors() {
            if lane > 0 && stride > 0 {
                self.emit_binary(ADD, [expected, expected, increment]);
            }
            self.emit_load(indices, create_address(INDICES, lane * 4));
            self.emit_lane_test(lane, indices, expected);
        }
        self.emit_jump_if_any_fails(on_mismatch);
    }

    /// Jumps to `on_decline` unless the element of each active lane is aligned and inside the region. Points
    /// [`HOST_ADDRESS`] to the region, and [`INDICES`] to indices from there that are valid in every lane.
    pub fn emit_bounds_check(&mut self, on_decline: Label) {
        let vectors = [0, 1, 2, 3, 4].map(|index| self.extension.get_vector_register(index));
        let [indices, clamped, max_index, first_index, alignment_mask] = vectors;
        let get_field = |offset: usize| create_address(CACHE, offset);
        emit!(self.assembler, Mov_r32_rm32, EAX, get_field(offset_of!(RegionCache, index_count)));
        emit!(self.assembler, Sub_rm32_imm8, EAX, 1);
        self.assembler.emit_jump(Jb_rel32_64, on_decline);
        self.emit_splat(max_index);
        self.emit_broadcast(first_index, get_field(offset_of!(RegionCache, first_index)));
        let index_alignment = self.format.get_alignment() / self.format.index_bytes;
        self.emit_constant(alignment_mask, index_alignment.wrapping_neg());
        let scratch = abi::get_vreg_address(REGISTER_FILE, INDEX_SCRATCH_REGISTER, 0);
        for lane in self.iter_vectors() {
            self.emit_load(indices, create_address(INDICES, lane * 4));
            self.emit_binary(
                [EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32, VEX_Vpsubd_ymm_ymm_ymmm256],
                [indices, indices, first_index],
            );
            self.emit_binary(
                [EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32, VEX_Vpminud_ymm_ymm_ymmm256],
                [clamped, indices, max_index],
            );
            if index_alignment > 1 {
                self.emit_binary(
                    [EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32, VEX_Vpand_ymm_ymm_ymmm256],
                    [clamped, clamped, alignment_mask],
                );
            }
            self.emit_store(add_offset(scratch, lane * 4), clamped);
            self.emit_lane_test(lane, indices, clamped);
        }
        self.emit_jump_if_any_fails(on_decline);
        emit!(
            self.assembler,
            Mov_r64_rm64,
            HOST_ADDRESS,
            get_field(offset_of!(RegionCache, host_address))
        );
        emit!(self.assembler, Lea_r64_m, INDICES, scratch);
    }
}
