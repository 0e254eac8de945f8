//! Emits the moves between memory and a vector register, for indices that have been checked.

use iced_x86::Code::*;
use iced_x86::Register::{EAX, ECX, EDX, K1, R10D, RAX, RCX, XMM0, XMM1, YMM0, YMM1};
use iced_x86::{Instruction, MemoryOperand};

use super::abi::LANES_ARGUMENT;
use super::assembler::{Assembler, create_address, emit};
use super::routine_emitter::{DATA, HOST_ADDRESS, INDICES, RoutineEmitter, get_element_address};
use crate::exec::jit::region_cache::AccessFormat;
use crate::lane_mask::Lanes;

/// The lane count up to which a gather is faster on the active lanes alone than on all.
const MAX_SPARSE_LANES: u32 = 20;

impl RoutineEmitter<'_> {
    pub fn emit_contiguous(&mut self) {
        let (extension, AccessFormat { element_bytes, is_write, .. }) =
            (self.extension, self.format);
        let (vector, masked) = (extension.get_vector_register(0), self.assembler.create_label());
        if is_write {
            self.emit_jump_if_partial(masked);
        }
        let load_code = match element_bytes {
            1 => extension.select_variant(EVEX_Vpmovzxbd_zmm_k1z_xmmm128, VEX_Vpmovzxbd_ymm_xmmm64),
            2 => {
                extension.select_variant(EVEX_Vpmovzxwd_zmm_k1z_ymmm256, VEX_Vpmovzxwd_ymm_xmmm128)
            }
            _ => extension.get_load_code(),
        };
        let (source, destination) =
            if is_write { (DATA, HOST_ADDRESS) } else { (HOST_ADDRESS, DATA) };
        for lane in self.iter_vectors() {
            let address = create_address(source, lane * element_bytes as usize);
            self.assembler.push_instruction(Instruction::with2(load_code, vector, address));
            self.emit_store(create_address(destination, lane * 4), vector);
        }
        self.emit_success();
        if is_write {
            self.assembler.bind_label(masked);
            self.emit_masked_write();
        }
    }

    /// Writes the words of the active lanes only, because other threads may own the rest.
    fn emit_masked_write(&mut self) {
        let (extension, next_vector) = (self.extension, self.assembler.bind_new_label());
        let (vector, address) = (extension.get_vector_register(0), create_address(HOST_ADDRESS, 0));
        self.emit_load(vector, create_address(DATA, 0));
        let assembler = &mut *self.assembler;
        if extension.is_avx512() {
            emit!(assembler, VEX_Kmovw_kr_r32, K1, EDX);
            let store = Instruction::with2(extension.get_store_code(), address, vector);
            assembler.push_instruction(store.map(|mut store| {
                store.set_op_mask(K1);
                store
            }));
        } else {
            emit!(assembler, VEX_Vmovd_xmm_rm32, XMM1, EDX);
            emit!(assembler, VEX_Vpbroadcastb_ymm_xmmm8, YMM1, XMM1);
            emit!(
                assembler,
                VEX_Vpsllvd_ymm_ymm_ymmm256,
                YMM1,
                YMM1,
                Assembler::get_descending_sequence()
            );
            emit!(assembler, VEX_Vpmaskmovd_m256_ymm_ymm, address, YMM1, vector);
        }
        let lane_count = extension.get_lane_count() as u32;
        [DATA, HOST_ADDRESS]
            .into_iter()
            .for_each(|pointer| emit!(assembler, Add_rm64_imm8, pointer, lane_count * 4));
        emit!(assembler, Shr_rm64_imm8, LANES_ARGUMENT, lane_count);
        assembler.emit_jump(Jne_rel32_64, next_vector);
        self.emit_success();
    }

    /// Moves the elements with scalar accesses in ascending order of lanes. The host's gather instructions
    /// are no faster on some processors, and several times slower on others.
    pub fn emit_scattered_transfer(&mut self) {
        let sparse = self.assembler.create_label();
        if self.format.is_write {
            self.emit_jump_if_partial(sparse);
        } else if !self.format.is_wide() {
            emit!(self.assembler, Popcnt_r64_rm64, RAX, LANES_ARGUMENT);
            emit!(self.assembler, Cmp_rm32_imm8, EAX, MAX_SPARSE_LANES * self.lane_count / 64);
            self.assembler.emit_jump(Jbe_rel32_64, sparse);
        }
        emit!(self.assembler, Mov_r32_imm32, ECX, self.lane_count / 8);
        let next_vector = self.assembler.bind_new_label();
        if self.format.is_wide() {
            self.emit_transposing_read();
        } else {
            self.emit_eight_lanes();
        }
        let assembler = &mut *self.assembler;
        [INDICES, DATA]
            .into_iter()
            .for_each(|pointer| emit!(assembler, Add_rm64_imm8, pointer, 32));
        emit!(assembler, Dec_rm32, ECX);
        assembler.emit_jump(Jne_rel32_64, next_vector);
        self.emit_success();
        if self.format.is_wide() {
            return;
        }
        self.assembler.bind_label(sparse);
        emit!(self.assembler, Tzcnt_r64_rm64, RCX, LANES_ARGUMENT);
        self.emit_one_lane(
            [INDICES, DATA].map(|base| MemoryOperand::with_base_index_scale(base, RCX, 4)),
        );
        emit!(self.assembler, VEX_Blsr_r64_rm64, LANES_ARGUMENT, LANES_ARGUMENT);
        self.assembler.emit_jump(Jne_rel32_64, sparse);
        self.emit_success();
    }

    /// Reads four words for each of eight lanes into four consecutive registers.
    fn emit_transposing_read(&mut self) {
        let (assembler, index_bytes) = (&mut *self.assembler, self.format.index_bytes);
        let get_vector = |index: u32| YMM0 + index;
        for lane in 0..8u32 {
            emit!(
                assembler,
                Imul_r32_rm32_imm8,
                EAX,
                create_address(INDICES, lane * 4),
                index_bytes
            );
            let (element, row) =
                (MemoryOperand::with_base_index(HOST_ADDRESS, RAX), get_vector(lane % 4));
            assembler.push_instruction(match lane {
                0..4 => Instruction::with2(VEX_Vmovdqu_xmm_xmmm128, XMM0 + lane, element),
                _ => Instruction::with4(VEX_Vinserti128_ymm_ymm_xmmm128_imm8, row, row, element, 1),
            });
        }
        for (low, first_row) in [(4, 0), (6, 2)] {
            let [a, b] = [first_row, first_row + 1].map(get_vector);
            emit!(assembler, VEX_Vpunpckldq_ymm_ymm_ymmm256, get_vector(low), a, b);
            emit!(assembler, VEX_Vpunpckhdq_ymm_ymm_ymmm256, get_vector(low + 1), a, b);
        }
        for word in 0..4u32 {
            let code = [VEX_Vpunpcklqdq_ymm_ymm_ymmm256, VEX_Vpunpckhqdq_ymm_ymm_ymmm256]
                [word as usize % 2];
            assembler.push_instruction(Instruction::with3(
                code,
                YMM0,
                get_vector(4 + word / 2),
                get_vector(6 + word / 2),
            ));
            emit!(
                assembler,
                VEX_Vmovdqu_ymmm256_ymm,
                create_address(DATA, word as usize * size_of::<Lanes>()),
                YMM0
            );
        }
    }

    fn emit_eight_lanes(&mut self) {
        for lane in 0..8 {
            let [index, data] = [INDICES, DATA].map(|base| create_address(base, lane * 4));
            if self.format.is_write {
                self.emit_one_lane([index, data]);
                continue;
            }
            // Blending avoids scalar stores, from which a vector load could not be forwarded.
            emit!(self.assembler, Mov_r32_rm32, EAX, index);
            let element = get_element_address(self.format);
            emit!(
                self.assembler,
                VEX_Vpbroadcastd_ymm_xmmm32,
                if lane == 0 { YMM0 } else { YMM1 },
                element
            );
            if lane > 0 {
                let blend = Instruction::with4(
                    VEX_Vpblendd_ymm_ymm_ymmm256_imm8,
                    YMM0,
                    YMM0,
                    YMM1,
                    1u32 << lane,
                );
                self.assembler.push_instruction(blend);
            }
        }
        if !self.format.is_write {
            emit!(self.assembler, VEX_Vmovdqu_ymmm256_ymm, create_address(DATA, 0), YMM0);
        }
    }

    fn emit_one_lane(&mut self, [index, data]: [MemoryOperand; 2]) {
        let element = get_element_address(self.format);
        let (source, destination) =
            if self.format.is_write { (data, element) } else { (element, data) };
        emit!(self.assembler, Mov_r32_rm32, EAX, index);
        emit!(self.assembler, Mov_r32_rm32, R10D, source);
        emit!(self.assembler, Mov_rm32_r32, destination, R10D);
    }
}
