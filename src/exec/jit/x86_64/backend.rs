//! Implements [`Backend`] with the other modules of this directory.

use std::mem::offset_of;

use fearless_simd::Level;
use iced_x86::Code::{Ja_rel32_64, Je_rel32_64, Jmp_rel32_64, Jne_rel32_64};
use iced_x86::MemoryOperand;
use iced_x86::Register::EAX;

use super::abi::{self, Transitions};
use super::access_routines::AccessRoutines;
use super::assembler::{Assembler, create_address, emit};
use super::executable::MappedImage;
use super::extension::Extension;
use super::inline_access::emit_inline_access;
use super::machine_ir::MachineBlock;
use super::scalar::ScalarCache;
use super::{select, strips};
use crate::exec::jit::backend::{Backend, ExecutableCode};
use crate::exec::jit::frame::{FrameState, Label, WideSlot};
use crate::exec::jit::memory_access::InlineAccess;
use crate::exec::jit::options::CompileOptions;
use crate::exec::jit::progress::CountUpdate;
use crate::exec::jit::runtime::RuntimeCall;
use crate::exec::jit::symbolic_scalar::SymbolicScalar;
use crate::exec::jit::vector_ir::{Coverage, VectorOp};
use crate::semantics::Function;

pub struct X86Backend {
    assembler: Assembler,
    extension: Extension,
    lane_count: u32,
    transitions: Transitions,
    routines: AccessRoutines,
}

impl X86Backend {
    /// Returns `None` if the level of `options` is below AVX2. `has_float_sources` is whether any operation
    /// of the program can read a denormal.
    pub fn new(options: &CompileOptions, has_float_sources: bool) -> Option<Self> {
        let extension = match options.level {
            Level::Avx512(_) => Extension::Avx512IceLake,
            Level::Avx2(_) if options.uses_avx512 => Extension::Avx512,
            Level::Avx2(_) => Extension::Avx2,
            _ => return None,
        };
        let mut assembler = Assembler::new();
        let transitions = Transitions::emit_all(&mut assembler, has_float_sources);
        let (lane_count, routines) = (options.lane_count, AccessRoutines::default());
        Some(Self { assembler, extension, lane_count, transitions, routines })
    }
}

impl Backend for X86Backend {
    type ScalarCache<'a> = ScalarCache<'a>;
    type VectorBlock = MachineBlock;

    fn create_label(&mut self) -> Label {
        self.assembler.create_label()
    }

    fn bind_label(&mut self, label: Label) {
        self.assembler.bind_label(label);
    }

    fn get_code_size(&self) -> usize {
        self.assembler.get_code_size()
    }

    fn finish_code(mut self) -> Option<Box<dyn ExecutableCode>> {
        self.routines.emit_all(&mut self.assembler, self.extension, self.lane_count);
        Some(Box::new(MappedImage::new(self.assembler.into_image())?))
    }

    fn emit_jump(&mut self, target: Label) {
        self.assembler.emit_jump(Jmp_rel32_64, target);
    }

    fn emit_branch<'a>(
        &mut self,
        cache: &mut ScalarCache<'a>,
        value: SymbolicScalar<'a>,
        if_zero: bool,
        target: Label,
    ) {
        let register = cache.emit_in_register(&mut self.assembler, value);
        emit!(self.assembler, Test_rm64_r64, register, register);
        self.assembler.emit_jump(if if_zero { Je_rel32_64 } else { Jne_rel32_64 }, target);
    }

    fn emit_safepoint_poll(&mut self, target: Label) {
        let threshold = create_address(abi::FRAME, offset_of!(FrameState, safepoint_threshold));
        emit!(self.assembler, Cmp_r64_rm64, abi::STEP_COUNT, threshold);
        self.assembler.emit_jump(Ja_rel32_64, target);
    }

    fn emit_exit(&mut self, exit_index: u32) {
        emit!(self.assembler, Mov_r32_imm32, EAX, exit_index);
        self.emit_jump(self.transitions.epilogue);
    }

    fn emit_count_update<'a>(
        &mut self,
        cache: &mut ScalarCache<'a>,
        counter_index: usize,
        update: CountUpdate<'a>,
    ) {
        cache.emit_count_update(&mut self.assembler, counter_index, update);
    }

    fn emit_progress(&mut self, step_count: u32, group_count: u32) {
        for (register, increment) in
            [(abi::STEP_COUNT, step_count), (abi::ALU_GROUP_COUNT, group_count)]
        {
            if increment > 0 {
                emit!(self.assembler, Add_rm64_imm32, register, increment);
            }
        }
    }

    fn emit_conditional_steps(&mut self, step_count: u32) {
        let sum =
            MemoryOperand::with_base_index_scale(abi::STEP_COUNT, abi::LANES_ARGUMENT, step_count);
        emit!(self.assembler, Lea_r64_m, abi::STEP_COUNT, sum);
    }

    fn emit_slot_updates<'a>(
        &mut self,
        cache: ScalarCache<'a>,
        updates: &[(usize, SymbolicScalar<'a>)],
    ) {
        cache.emit_slot_updates(&mut self.assembler, updates);
    }

    fn emit_active_mask_store(&mut self, lanes: SymbolicScalar) {
        let address = abi::get_wide_slot_address(WideSlot::ACTIVE);
        ScalarCache::default().emit_store(&mut self.assembler, address, lanes);
    }

    fn get_function_filter(&self) -> fn(Function) -> bool {
        use Function::*;
        // The vector instructions that count bits came with two versions of AVX-512.
        match self.extension {
            Extension::Avx2 => |function| {
                !matches!(
                    function,
                    BitCount | BitCountAdd | FirstLow | FirstHighUint | FirstHighInt
                )
            },
            Extension::Avx512 => |function| !matches!(function, BitCount | BitCountAdd | FirstLow),
            Extension::Avx512IceLake => |_| true,
        }
    }

    fn select_instructions(&self, ops: &[VectorOp], coverage: Coverage) -> Option<MachineBlock> {
        Some(select::select_instructions(ops, coverage, self.extension))
            .filter(strips::has_enough_spill_slots)
    }

    fn emit_vector_block(&mut self, block: &MachineBlock) {
        strips::emit_block(&mut self.assembler, block, self.lane_count as usize);
    }

    fn emit_lanes_argument<'a>(
        &mut self,
        cache: &mut ScalarCache<'a>,
        lanes: SymbolicScalar<'a>,
        if_empty: Option<Label>,
    ) {
        cache.emit_move(&mut self.assembler, abi::LANES_ARGUMENT, lanes);
        if let Some(target) = if_empty {
            emit!(self.assembler, Test_rm64_r64, abi::LANES_ARGUMENT, abi::LANES_ARGUMENT);
            self.assembler.emit_jump(Je_rel32_64, target);
        }
    }

    fn emit_inline_access(&mut self, access: &InlineAccess, cache_index: usize, on_decline: Label) {
        emit_inline_access(
            &mut self.assembler,
            &mut self.routines,
            access,
            cache_index,
            on_decline,
        );
    }

    fn emit_call<C: RuntimeCall>(&mut self, address: u32, call: &C, on_halt: Option<Label>) {
        self.transitions.emit_runtime_call(&mut self.assembler, address, call);
        if let Some(target) = on_halt {
            self.assembler.emit_jump(Jne_rel32_64, target);
        }
    }
}
