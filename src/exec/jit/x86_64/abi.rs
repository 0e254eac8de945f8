//! The register assignment of compiled code, the addresses that it derives from those registers, and
//! its transitions to and from Rust. None of these addresses depends on the program's data.
//!
//! All transitions use the System V calling convention, on every operating system.

use std::mem::offset_of;

use fearless_simd::{Level, Simd};
use iced_x86::Code::Call_rel32_64;
use iced_x86::Register::{AL, EAX, R8D, RAX, RCX, RDI, RDX, RSI, RSP};
use iced_x86::{MemoryOperand, Register};

use super::assembler::{Assembler, create_address, emit};
use crate::exec::jit::frame::{
    EXPR_SPILL_COUNT, FrameState, Label, REGION_CACHE_COUNT, ScalarSlot, WideSlot,
};
use crate::exec::jit::region_cache::RegionCache;
use crate::exec::jit::runtime::{RuntimeCall, RuntimeContext};
use crate::exec::jit::stack_slots::{ACTIVE_SLOT, SLOT_COUNT, VALID_SLOT};
use crate::exec::registers::VReg;
use crate::exec::simd::Lanes;
use crate::exec::state::{ExecutionCounter, Wavefront};
use crate::lane_mask::LaneMask;

/// Holds stack slot [`ACTIVE_SLOT`].
pub const ACTIVE_MASK: Register = Register::RBX;
/// Points to the wavefront's [`FrameState`].
pub const FRAME: Register = Register::RBP;
pub const STEP_COUNT: Register = Register::R12;
pub const ALU_GROUP_COUNT: Register = Register::R13;
/// Points [`REGISTER_FILE_BIAS`] bytes past the wavefront's first vector register.
pub const REGISTER_FILE: Register = Register::R14;
/// Points to the first counter of compiled code.
const COUNTERS: Register = Register::R15;
const CALLEE_SAVED: [Register; 6] =
    [ACTIVE_MASK, FRAME, STEP_COUNT, ALU_GROUP_COUNT, REGISTER_FILE, COUNTERS];
/// Holds the lanes for an inline access or a runtime call.
pub const LANES_ARGUMENT: Register = RDX;

/// Gives the first 16 GPRs addresses with a short encoding.
const REGISTER_FILE_BIAS: i32 = 8192;

/// The offsets from `RSP` of the `MXCSR` of Rust code, the `MXCSR` of compiled code, and the context.
const HOST_MXCSR_OFFSET: usize = 0;
const GUEST_MXCSR_OFFSET: usize = 4;
const CONTEXT_OFFSET: usize = 8;
/// The bit of `MXCSR` with which denormal operands count as 0.
///
/// The bit that flushes results stays clear, because it also flushes some that round to a normal number.
const MXCSR_DENORMALS_ARE_ZERO: u32 = 0x40;
/// The exception flags of `MXCSR`. They stay set, because an instruction that sets one is slow.
const MXCSR_FLAGS: u32 = 0x3f;

/// The type of the function at the start of the code. It jumps to its second argument.
pub type EntryFunction = extern "sysv64" fn(&mut RuntimeContext, *const u8) -> u32;

/// Returns the address of element `index` of an array of `count` elements of type `T`.
fn get_element_address<T>(
    base: Register,
    array_offset: usize,
    index: usize,
    count: usize,
) -> MemoryOperand {
    assert!(index < count, "index {index} is outside an array of {count} elements");
    create_address(base, array_offset + index * size_of::<T>())
}

pub fn get_stack_slot_address(slot: usize) -> MemoryOperand {
    get_element_address::<u64>(FRAME, offset_of!(FrameState, stack_slots), slot, SLOT_COUNT)
}

pub fn get_expr_spill_address(index: usize) -> MemoryOperand {
    get_element_address::<u64>(FRAME, offset_of!(FrameState, expr_spills), index, EXPR_SPILL_COUNT)
}

pub fn get_scalar_address(slot: ScalarSlot) -> MemoryOperand {
    get_element_address::<u32>(
        FRAME,
        offset_of!(FrameState, scalars),
        slot.0 as usize,
        ScalarSlot::COUNT as usize,
    )
}

pub fn get_wide_slot_address(slot: WideSlot) -> MemoryOperand {
    get_mask_address(FRAME, slot, 0)
}

/// Returns the address of the byte of `slot` that contains `lane`. `frame` is [`FRAME`], or a copy that
/// has advanced by one byte for each eight lanes.
pub fn get_mask_address(frame: Register, slot: WideSlot, lane: usize) -> MemoryOperand {
    let offset = offset_of!(FrameState, wide_slots) + lane / 8;
    get_element_address::<u64>(frame, offset, slot.0 as usize, WideSlot::COUNT as usize)
}

pub fn get_region_cache_address(cache_index: usize) -> MemoryOperand {
    get_element_address::<RegionCache>(
        FRAME,
        offset_of!(FrameState, region_caches),
        cache_index,
        REGION_CACHE_COUNT,
    )
}

/// Returns the address of `lane` of `register`. `register_file` is [`REGISTER_FILE`], or a copy that has
/// advanced by some lanes.
pub fn get_vreg_address(register_file: Register, register: VReg, lane: usize) -> MemoryOperand {
    let offset = register.to_index() * size_of::<Lanes>() + lane * size_of::<u32>();
    create_address(register_file, offset as i32 - REGISTER_FILE_BIAS)
}

/// Returns the address of [`ExecutionCounter::packed`] for a counter of compiled code.
pub fn get_counter_address(counter_index: usize) -> MemoryOperand {
    let offset = counter_index * size_of::<ExecutionCounter>();
    create_address(COUNTERS, offset + offset_of!(ExecutionCounter, packed))
}

/// Returns the registers that cache a field of the [`Wavefront`] at `RCX` or of the frame.
fn list_cached_fields() -> [(Register, MemoryOperand); 3] {
    [
        (ACTIVE_MASK, get_stack_slot_address(ACTIVE_SLOT)),
        (STEP_COUNT, create_address(RCX, offset_of!(Wavefront, progress.step_count))),
        (ALU_GROUP_COUNT, create_address(RCX, offset_of!(Wavefront, progress.alu_group_count))),
    ]
}

/// The code through which compiled code is entered and left.
pub struct Transitions {
    /// Returns `EAX` from the [`EntryFunction`].
    pub epilogue: Label,
    call_thunk: Label,
}

impl Transitions {
    /// Emits the transitions at the start of the code. With `flushes_denormals`, compiled code runs in a mode
    /// in which denormal operands count as 0. Rust code always runs in the default mode.
    pub fn emit_all(assembler: &mut Assembler, flushes_denormals: bool) -> Self {
        let emit_mode = |assembler: &mut Assembler, offset: usize| {
            if flushes_denormals {
                emit!(assembler, VEX_Vldmxcsr_m32, create_address(RSP, offset));
            }
        };
        emit_prologue(assembler, flushes_denormals);
        emit_mode(assembler, GUEST_MXCSR_OFFSET);
        emit!(assembler, Jmp_rm64, RSI);

        let epilogue = assembler.bind_new_label();
        emit_write_back(assembler, CONTEXT_OFFSET);
        emit_mode(assembler, HOST_MXCSR_OFFSET);
        let registers = [RDI, RDI].into_iter().chain(CALLEE_SAVED.into_iter().rev());
        registers.for_each(|register| emit!(assembler, Pop_r64, register));
        emit!(assembler, Retnq);

        // The return address of the thunk lies below the other slots, and aligns the stack for its call.
        let (call_thunk, return_size) = (assembler.bind_new_label(), size_of::<usize>());
        emit_write_back(assembler, return_size + CONTEXT_OFFSET);
        emit!(
            assembler,
            Mov_rm32_r32,
            create_address(RCX, offset_of!(Wavefront, progress.pc)),
            R8D
        );
        emit_mode(assembler, return_size + HOST_MXCSR_OFFSET);
        emit!(assembler, Call_rm64, RAX);
        emit_mode(assembler, return_size + GUEST_MXCSR_OFFSET);
        emit!(assembler, Test_rm8_r8, AL, AL);
        emit!(assembler, Retnq);
        Self { epilogue, call_thunk }
    }

    /// Emits `call` for the instruction at `cf_address`. It clears the zero flag if the call fails.
    pub fn emit_runtime_call<C: RuntimeCall>(
        &self,
        assembler: &mut Assembler,
        cf_address: u32,
        call: &C,
    ) {
        let function: extern "sysv64" fn(&mut RuntimeContext, &C, LaneMask) -> bool = enter_runtime;
        emit!(assembler, Mov_r32_imm32, R8D, cf_address);
        emit!(assembler, Mov_r64_imm64, RSI, std::ptr::from_ref(call).expose_provenance() as u64);
        emit!(assembler, Mov_r64_imm64, RAX, function as usize as u64);
        assembler.emit_jump(Call_rel32_64, self.call_thunk);
    }
}

/// Emits the start of the [`EntryFunction`].
fn emit_prologue(assembler: &mut Assembler, flushes_denormals: bool) {
    // The second copy of the context reserves the space for both values of `MXCSR`.
    CALLEE_SAVED
        .into_iter()
        .chain([RDI, RDI])
        .for_each(|register| emit!(assembler, Push_r64, register));
    for (register, offset) in [
        (FRAME, offset_of!(RuntimeContext, frame)),
        (COUNTERS, offset_of!(RuntimeContext, counters)),
        (REGISTER_FILE, offset_of!(RuntimeContext, registers)),
        (RCX, offset_of!(RuntimeContext, wavefront)),
    ] {
        emit!(assembler, Mov_r64_rm64, register, create_address(RDI, offset));
    }
    emit!(assembler, Add_rm64_imm32, REGISTER_FILE, REGISTER_FILE_BIAS);
    for (register, field) in list_cached_fields() {
        emit!(assembler, Mov_r64_rm64, register, field);
    }
    if flushes_denormals {
        emit!(assembler, VEX_Vstmxcsr_m32, create_address(RSP, HOST_MXCSR_OFFSET));
        emit!(assembler, Mov_r32_rm32, EAX, create_address(RSP, HOST_MXCSR_OFFSET));
        for (bits, offset) in
            [(MXCSR_FLAGS, HOST_MXCSR_OFFSET), (MXCSR_DENORMALS_ARE_ZERO, GUEST_MXCSR_OFFSET)]
        {
            emit!(assembler, Or_rm32_imm32, EAX, bits);
            emit!(assembler, Mov_rm32_r32, create_address(RSP, offset), EAX);
        }
    }
}

/// Stores the cached fields and clears the upper vector state, as Rust code expects. It leaves the
/// context, which is at `context_offset` from `RSP`, in `RDI` and the wavefront in `RCX`.
fn emit_write_back(assembler: &mut Assembler, context_offset: usize) {
    emit!(assembler, Mov_r64_rm64, RDI, create_address(RSP, context_offset));
    emit!(assembler, Mov_r64_rm64, RCX, create_address(RDI, offset_of!(RuntimeContext, wavefront)));
    for (register, field) in list_cached_fields() {
        emit!(assembler, Mov_rm64_r64, field, register);
    }
    emit!(assembler, VEX_Vzeroupper);
}

/// Executes `call` at the SIMD level of `context`, and returns whether it failed.
extern "sysv64" fn enter_runtime<C: RuntimeCall>(
    context: &mut RuntimeContext,
    call: &C,
    lanes: LaneMask,
) -> bool {
    context.wavefront.control.valid = LaneMask(context.frame.stack_slots[VALID_SLOT]);
    let result = match context.level {
        Level::Avx512(simd) => simd.vectorize(
            #[inline(always)]
            || call.execute_call(simd, context, lanes),
        ),
        Level::Avx2(simd) => simd.vectorize(
            #[inline(always)]
            || call.execute_call(simd, context, lanes),
        ),
        _ => unreachable!("the back end supports no other level"),
    };
    result.map_err(|halt| context.halt = halt).is_err()
}
