//! Texture fetches and resource queries.

use fearless_simd::Level;

use super::fetch_result::write_fetch_result;
use crate::exec::error::LaunchError;
use crate::exec::ir::DecodedTextureFetch;
use crate::exec::memory::Scope;
use crate::exec::registers::VReg;
use crate::exec::simd::{LaneVector, Lanes};
use crate::exec::state::{Halt, Wavefront, Worker};
use crate::exec::trace::LINE_BYTES;
use crate::graphics::{Resource, Sampler, TexelReads, TextureOperands, hash_level_operands};
use crate::isa::fetch::vertex;
use crate::isa::{FetchInst, Instruction};
use crate::lane_mask::LaneMask;
use crate::vectorize::{map_lanes, vectorize};

/// The side length of the square of texels in one cache line. The cycle model assumes 4-byte texels.
const TILE_SIZE: u32 = 4;
/// The number of cache line addresses that the cycle model reserves for each texture.
const LINES_PER_TEXTURE: u32 = 1 << 22;
/// The cache line address of texture 0, which is above those of all buffers.
const FIRST_TEXTURE_LINE: u32 = 1 << 26;

/// Executes `inst`, a texture instruction that is `decoded`.
pub fn execute_texture_fetch(
    simd_level: Level,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    (inst, decoded): (FetchInst, &DecodedTextureFetch),
    lanes: LaneMask,
) -> Result<(), Halt> {
    let DecodedTextureFetch { fetch, source, destination, .. } = decoded;
    let [source_gpr, destination_gpr] = [source, destination]
        .map(|operand| wavefront.resolve_gpr(operand.gpr, operand.is_relative));
    // A gradient also reads the inactive lanes.
    let coordinates =
        source.selects.map(|select| wavefront.registers.select_channel(source_gpr, select));
    let (bindings, [unit, sampler_id]) =
        (&worker.setup.bindings, resolve_texture_ids(worker, wavefront, decoded));
    let texture_unit = worker.texture_unit.get_or_insert_with(bytemuck::zeroed_box);
    let mut results = match bindings.textures.get(&unit).filter(|_| fetch.reads_texture()) {
        Some(texture) => {
            let operands = TextureOperands {
                simd_level,
                texture,
                sampler: match bindings.samplers.get(&sampler_id) {
                    Some(sampler) => sampler,
                    None => &Sampler::default().into(),
                },
                coordinates,
                state: &wavefront.texture_state,
                lanes,
            };
            let mut record_reads = worker.profiler.as_mut().map(|profiler| {
                |reads: TexelReads| {
                    let mut lines = [0; 64];
                    let lanes = compute_cache_lines(simd_level, unit, reads, &mut lines);
                    profiler.record_line_reads(
                        &mut wavefront.recorder,
                        lanes.iter().map(|lane| lines[lane]),
                    );
                }
            });
            texture_unit.execute_fetch(
                fetch,
                &operands,
                record_reads.as_mut().map(|record| record as _),
            )
        }
        None if fetch.reads_texture() && !bindings.is_from_registers() => {
            let error = LaunchError::UnboundTexture { cf: wavefront.progress.pc, unit };
            return Err(worker.diagnostics.report_error(error));
        }
        // An invalid resource of a draw is assumed to read zeros.
        None => texture_unit.execute_without_texture(
            fetch,
            coordinates,
            &mut wavefront.texture_state,
            lanes,
        ),
    };
    let mut hashed_results;
    if worker.options.hashes_texture_operands {
        hashed_results = results.map(|channel| *channel);
        let hashes = wavefront.operand_hashes.get_or_insert_with(|| Box::new([[0; 3]; 64]));
        for lane in lanes.iter() {
            let mask = hash_level_operands(
                inst,
                coordinates.map(|values| values[lane]),
                &mut hashes[lane],
            );
            if fetch.reads_texture() {
                hashed_results.iter_mut().for_each(|channel| channel[lane] ^= mask);
            }
        }
        results = hashed_results.each_ref();
    }
    let (registers, first_register) =
        (&mut wavefront.registers, VReg::from_gpr(destination_gpr, 0));
    vectorize!(simd_level, simd => {
        registers.write_swizzled_with(
            first_register,
            destination.selects,
            results,
            #[inline(always)]
            |register, values| LaneVector::load(simd, values).store_mostly_unmasked(register, lanes),
        )
    });
    Ok(())
}

/// Computes the cache `lines` of `reads` from texture `unit`. Returns the lanes whose line differs from
/// that of a reading lane directly below, because the others cannot miss.
fn compute_cache_lines(
    simd_level: Level,
    unit: u32,
    reads: TexelReads,
    lines: &mut Lanes,
) -> LaneMask {
    let TexelReads { levels, position: [columns, rows, slices], lanes } = reads;
    let first_line = FIRST_TEXTURE_LINE.wrapping_add(unit.wrapping_mul(LINES_PER_TEXTURE));
    vectorize!(simd_level, simd => {
        *lines = map_lanes!(lane => {
            let width = levels.size[0][lane].div_ceil(TILE_SIZE);
            let height = levels.size[1][lane].div_ceil(TILE_SIZE);
            let tile_row = slices[lane].wrapping_mul(height).wrapping_add(rows[lane] / TILE_SIZE);
            let tile = tile_row.wrapping_mul(width).wrapping_add(columns[lane] / TILE_SIZE);
            tile.wrapping_add(first_line).wrapping_add(levels.offset[lane] / LINE_BYTES)
        });
        lanes & !(LaneVector::load(simd, lines).find_repeated_lanes() & lanes << 1)
    })
}

/// Returns the keys of the texture and of the sampler that `decoded` selects.
#[inline]
pub fn resolve_texture_ids(
    worker: &Worker,
    wavefront: &Wavefront,
    decoded: &DecodedTextureFetch,
) -> [u32; 2] {
    let is_draw = worker.setup.bindings.is_from_registers();
    let id_base = if is_draw { decoded.id_base } else { 0 };
    let resolve_id = |(id, index_mode)| id_base + id + wavefront.get_index_offset(index_mode);
    let resource_id = resolve_id(decoded.ids[0]);
    let unit = match is_draw {
        true => resource_id,
        false => Resource::get_texture_unit(worker.setup.convention, resource_id),
    };
    [unit, resolve_id(decoded.ids[1])]
}

/// Executes `GET_BUFFER_RESINFO`. Mesa sets the element count of a storage buffer to its byte count.
pub fn execute_buffer_size_query(
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    inst: FetchInst,
    lanes: LaneMask,
) -> Result<(), Halt> {
    let id = inst.get(vertex::BUFFER_ID)
        + wavefront.get_index_offset(inst.get(vertex::BUFFER_INDEX_MODE));
    let bindings = &worker.setup.bindings;
    let Some((Scope::Region(region_index), element_count)) =
        bindings.find_resource(inst, id).map(|resource| (resource.scope, resource.element_count))
    else {
        let feature = format!("GET_BUFFER_RESINFO on resource {id}");
        return Err(worker.diagnostics.report_unsupported(wavefront, feature));
    };
    let result = [element_count.unwrap_or(bindings.regions[region_index].byte_count), 0, 0, 0];
    write_fetch_result(wavefront, inst, 0, lanes, &result.map(|word| [word; 64]));
    Ok(())
}
