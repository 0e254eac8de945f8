//! The calls that complete an [`InlineAccess`]: its execution by a unit if the inline code has declined it,
//! and otherwise its record for the cycle model.

use fearless_simd::Simd;

use super::memory_access::{AccessOperation, IndexPattern, InlineAccess, MemoryAccess};
use super::region_cache::RegionCache;
use super::runtime::{RuntimeCall, RuntimeContext};
use crate::exec::ir::{Action, Effect, Fetch, RatWrite, VertexFetch};
use crate::exec::memory::{BufferView, StridedRange};
use crate::exec::registers::{AffineForm, VReg};
use crate::exec::simd::LaneVector;
use crate::exec::state::Halt;
use crate::exec::units;
use crate::isa::{AluOp, MASKED};
use crate::lane_mask::LaneMask;

/// An instruction whose registers have been replaced with those of an access.
enum UnitOperation {
    Fetch(Box<Fetch>),
    RatWrite(RatWrite),
    Lds(Effect<VReg>),
}

/// Executes an access in its unit, and points its region cache to the buffer of the first lane.
pub struct AccessCall {
    inline: InlineAccess,
    operation: UnitOperation,
}

impl AccessCall {
    pub fn new(inline: InlineAccess) -> Self {
        let InlineAccess { index_register, data_register, .. } = inline;
        let operation = match inline.access.operation {
            AccessOperation::Fetch { inst, slot, fetch } => {
                let static_fetch = Some(VertexFetch {
                    index_register,
                    destination: data_register,
                    selects: [0, 1, 2, 3].map(|word| {
                        if word * 4 < fetch.addressing.byte_count { word } else { MASKED }
                    }),
                    scalar_destination: fetch.scalar_destination.map(|_| data_register),
                    preserves_inactive_lanes: false,
                    ..fetch
                });
                let fetch = Fetch {
                    inst,
                    slot,
                    static_fetch,
                    fetches_whole_quads: false,
                    texture_fetch: None,
                };
                UnitOperation::Fetch(fetch.into())
            }
            AccessOperation::RatWrite(mut write) => {
                write.index_register = index_register;
                UnitOperation::RatWrite(write)
            }
            AccessOperation::Lds { is_write, slot } => {
                let (op, inputs, outputs): (_, &[_], &[_]) = match is_write {
                    true => {
                        (AluOp::LDS_WRITE, &[index_register, data_register, data_register], &[])
                    }
                    false => (AluOp::LDS_READ_RET, &[index_register; 3], &[data_register]),
                };
                let action = Action::Lds { op, offset: 0 };
                UnitOperation::Lds(Effect {
                    action,
                    slot,
                    inputs: inputs.into(),
                    outputs: outputs.into(),
                })
            }
        };
        Self { inline, operation }
    }

    /// Returns the cache for the buffer that contains `index`. Any buffer would be memory-safe.
    fn create_cache(&self, context: &mut RuntimeContext, index: u32) -> Option<RegionCache> {
        let (worker, format) = (&mut *context.worker, self.inline.access.format);
        let Some(addressing) = self.inline.access.operation.get_addressing() else {
            let buffer = BufferView::from_private(&mut worker.lds);
            return Some(RegionCache::new(format, buffer, worker.setup.lds_limit, 0, 0));
        };
        let address = index.wrapping_mul(addressing.stride).wrapping_add(addressing.offset);
        let (region_index, base_address) = worker.memory.find_region(addressing.scope, address)?;
        let (region, buffer) =
            (&worker.memory.regions[region_index], worker.memory.buffers[region_index]);
        let index_offset = i64::from(addressing.offset) - i64::from(base_address);
        Some(RegionCache::new(format, buffer, region.byte_count, region.base_address, index_offset))
    }
}

impl RuntimeCall for AccessCall {
    #[inline(always)]
    fn execute_call<S: Simd>(
        &self,
        simd: S,
        context: &mut RuntimeContext,
        lanes: LaneMask,
    ) -> Result<(), Halt> {
        let InlineAccess { access, index_register, data_register, cache_index } = self.inline;
        if let IndexPattern::Contiguous { pointer: Some(pointer), .. } = access.pattern {
            // The pointer derives from the one that compiled code uses for every register.
            let address = context.registers.wrapping_add(data_register.to_index());
            context.frame.wide_slots[pointer.0 as usize] = address.expose_provenance() as u64;
        }
        if lanes.is_empty() {
            return Ok(());
        }
        if let Some(StridedRange { start, stride }) = find_known_indices(&access, context) {
            context.wavefront.registers[index_register] = AffineForm::expand_lanes(start, stride);
        }
        let first_index = context.wavefront.registers[index_register][lanes.get_first_lane()];
        if let Some(cache_index) = cache_index
            && let Some(cache) = self.create_cache(context, first_index)
        {
            context.frame.region_caches[cache_index] = cache;
        }
        let RuntimeContext { worker, wavefront, frame, .. } = context;
        match &self.operation {
            UnitOperation::Fetch(fetch) => {
                units::execute_fetch(simd, worker, wavefront, fetch, lanes)
            }
            UnitOperation::RatWrite(write) => {
                units::execute_rat_write(simd, worker, wavefront, write, lanes)
            }
            UnitOperation::Lds(effect) => {
                units::execute_effect(simd, worker, wavefront, effect, lanes)
            }
        }?;
        if let IndexPattern::Uniform { result, .. } = access.pattern {
            *frame.get_scalar(result) = wavefront.registers[data_register][lanes.get_first_lane()];
        }
        Ok(())
    }
}

/// Returns the indices of `access` if their pattern is known at compile time.
#[inline(always)]
fn find_known_indices(access: &MemoryAccess, context: &mut RuntimeContext) -> Option<StridedRange> {
    let (base, stride) = match access.pattern {
        IndexPattern::Uniform { base, .. } => (base, 0),
        IndexPattern::Contiguous { base, .. } => (base, access.format.get_index_stride()),
        IndexPattern::Unknown => return None,
    };
    Some(StridedRange { start: *context.frame.get_scalar(base), stride })
}

/// Records an access that the inline code has executed, as its unit would have.
pub struct RecordAccessCall(pub InlineAccess);

impl RuntimeCall for RecordAccessCall {
    #[inline(always)]
    fn execute_call<S: Simd>(
        &self,
        simd: S,
        context: &mut RuntimeContext,
        lanes: LaneMask,
    ) -> Result<(), Halt> {
        let InlineAccess { ref access, index_register, cache_index, .. } = self.0;
        let known_indices = find_known_indices(access, context);
        let RuntimeContext { worker, wavefront, frame, .. } = context;
        let (Some(profiler), Some(cache_index)) = (&mut worker.profiler, cache_index) else {
            return Ok(());
        };
        let RegionCache { guest_address, first_index, .. } = frame.region_caches[cache_index];
        let (format, recorder) = (access.format, &mut wavefront.recorder);
        let to_address = |index: u32| {
            let offset = index.wrapping_sub(first_index).wrapping_mul(format.index_bytes);
            offset.wrapping_add(guest_address)
        };
        let indices = &wavefront.registers[index_register];
        let range = match known_indices {
            Some(range) => Some(range),
            None => StridedRange::from_values(simd, indices, lanes, format.get_index_stride()),
        };
        let Some(StridedRange { start, stride }) = range else {
            let words = LaneVector::load(simd, indices).map_lanes(|index, _| to_address(index) / 4);
            let words = words.to_array();
            match access.operation {
                AccessOperation::Fetch { .. } => {
                    profiler.record_gather(simd, recorder, 0, &words, lanes)
                }
                AccessOperation::RatWrite(_) => {
                    profiler.record_scatter(simd, recorder, &words, lanes, false)
                }
                AccessOperation::Lds { .. } => {
                    profiler.record_lds_access(simd, recorder, &words, lanes, false)
                }
            }
            return Ok(());
        };
        let range = StridedRange { start: to_address(start), stride: stride * format.index_bytes };
        match access.operation {
            AccessOperation::Fetch { .. } => {
                profiler.record_strided_read(recorder, 0, range, format.element_bytes, lanes)
            }
            AccessOperation::RatWrite(_) => recorder.record_strided_store(range, lanes),
            AccessOperation::Lds { .. } => {}
        }
        Ok(())
    }
}
