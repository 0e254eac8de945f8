//! Emits the code for an [`InlineAccess`] at its instruction, which calls the shared `access_routines`.

use iced_x86::Code::{Call_rel32_64, Jb_rel32_64};
use iced_x86::Register::EAX;

use super::abi::{self, REGISTER_FILE};
use super::access_routines::AccessRoutines;
use super::assembler::{Assembler, create_address, emit};
use super::index_checks::emit_address_lookup;
use super::routine_emitter::{CACHE, DATA, HOST_ADDRESS, INDICES};
use crate::exec::jit::frame::Label;
use crate::exec::jit::memory_access::{IndexPattern, InlineAccess, MemoryAccess};

/// Implements [`Backend::emit_inline_access`](crate::exec::jit::backend::Backend::emit_inline_access).
pub fn emit_inline_access(
    assembler: &mut Assembler,
    routines: &mut AccessRoutines,
    inline: &InlineAccess,
    cache_index: usize,
    on_decline: Label,
) {
    let MemoryAccess { format, pattern, .. } = inline.access;
    let cache = abi::get_region_cache_address(cache_index);
    let data = abi::get_vreg_address(REGISTER_FILE, inline.data_register, 0);
    if let IndexPattern::Uniform { base, .. } | IndexPattern::Contiguous { base, .. } = pattern {
        emit!(assembler, Mov_r32_rm32, EAX, abi::get_scalar_address(base));
        let is_contiguous = matches!(pattern, IndexPattern::Contiguous { .. });
        emit_address_lookup(assembler, format, cache, is_contiguous, on_decline);
    }
    match pattern {
        IndexPattern::Uniform { result, .. } => {
            emit!(assembler, Mov_r32_rm32, EAX, create_address(HOST_ADDRESS, 0));
            emit!(assembler, Mov_rm32_r32, abi::get_scalar_address(result), EAX);
        }
        IndexPattern::Contiguous { pointer: Some(pointer), .. } => {
            emit!(assembler, Mov_rm64_r64, abi::get_wide_slot_address(pointer), HOST_ADDRESS)
        }
        IndexPattern::Contiguous { pointer: None, .. } => {
            emit!(assembler, Lea_r64_m, DATA, data);
            let routine = routines.request_contiguous(assembler, format);
            assembler.emit_jump(Call_rel32_64, routine);
        }
        IndexPattern::Unknown => {
            emit!(assembler, Lea_r64_m, DATA, data);
            emit!(
                assembler,
                Lea_r64_m,
                INDICES,
                abi::get_vreg_address(REGISTER_FILE, inline.index_register, 0)
            );
            emit!(assembler, Lea_r64_m, CACHE, cache);
            let routine = routines.request_indexed(assembler, format);
            assembler.emit_jump(Call_rel32_64, routine);
            assembler.emit_jump(Jb_rel32_64, on_decline);
        }
    }
}
