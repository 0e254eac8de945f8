//! Loads the registers of a pixel shader's wavefront, as the hardware's interpolator (SPI) does.

use std::ops::Range;

use fearless_simd::Level;

use crate::exec::driver::position::LoadedParameters;
use crate::exec::registers::{RegisterFile, VReg};
use crate::exec::simd::LaneVector;
use crate::graphics::{
    PixelQuantity, Plane, Quad, QuadBatch, expand_quads, get_pixel_centre, list_quad_origins,
};
use crate::lane_mask::{LaneMask, Lanes};
use crate::vectorize::{FloatLanes, map_lanes, vectorize};

/// The quads of one wavefront. There is at least one.
#[derive(Clone, Copy)]
pub struct WavefrontQuads<'a> {
    pub simd_level: Level,
    pub batch: &'a QuadBatch,
    pub quads: &'a [Quad],
}

impl WavefrontQuads<'_> {
    /// Writes the plane equation of each input to its parameter, as from Evergreen on.
    pub fn load_parameters(self, registers: &mut RegisterFile, loaded: &mut LoadedParameters) {
        let Self { simd_level, batch, quads } = self;
        let [first, last] = [0, quads.len() - 1].map(|index| quads[index].primitive_index);
        let sole_primitive = (first == last).then_some(first);
        // Only the last wavefront of a launch can have fewer lanes than an earlier one.
        if std::mem::replace(&mut loaded.0, sole_primitive) == Some(first) && first == last {
            return;
        }
        for (first_quad, run, primitive) in batch.iter_primitives(quads) {
            for (index, input) in (0..).zip(&batch.layout.inputs) {
                let plane = batch.compute_plane(input, primitive);
                vectorize!(
                    simd_level,
                    load_plane(registers, index, first_quad..first_quad + run.len(), &plane)
                );
            }
        }
    }

    /// Interpolates each input into its GPR, as before Evergreen.
    pub fn interpolate_gprs(self, registers: &mut RegisterFile) {
        let (Self { simd_level, batch, quads }, mut cache) = (self, [None; 2]);
        for (gpr, input) in (0..).zip(&batch.layout.inputs) {
            let mode = input.interpolation;
            let [i, j] = cache[mode as usize].get_or_insert_with(|| {
                [0, 1].map(|index| self.evaluate_pixels(PixelQuantity::Barycentric(mode, index)))
            });
            for (first_quad, run, primitive) in batch.iter_primitives(quads) {
                let plane = batch.compute_plane(input, primitive);
                let lanes = LaneMask::from_count(4 * run.len() as u32) << (4 * first_quad as u32);
                vectorize!(simd_level, simd => {
                    for channel in 0..4 {
                        let values =
                            map_lanes!(lane => plane.interpolate_channel(channel, [i[lane], j[lane]]));
                        let register = &mut registers[VReg::from_gpr(gpr, channel as u32)];
                        LaneVector::load(simd, &values).store_mostly_unmasked(register, lanes);
                    }
                });
            }
        }
    }

    fn evaluate_pixels(self, quantity: PixelQuantity) -> FloatLanes {
        let mut values = [0; 64];
        self.batch.evaluate_pixels(self.simd_level, self.quads, quantity, &mut values);
        bytemuck::cast(values)
    }

    /// Returns the column and the row of each lane.
    fn list_pixels(self) -> [Lanes; 2] {
        let [columns, rows] = list_quad_origins(self.quads);
        [expand_quads(&columns, [1, 0]), expand_quads(&rows, [0, 1])]
    }

    /// Writes the barycentric coordinates, the position and the face to their GPRs.
    pub fn load_system_values(self, registers: &mut RegisterFile) {
        let Self { simd_level, batch, quads } = self;
        let layout = &*batch.layout;
        for (pair_index, &mode) in (0..).zip(&layout.barycentrics) {
            for index in 0..2 {
                let register = VReg::from_gpr(pair_index / 2, pair_index % 2 * 2 + index);
                let quantity = PixelQuantity::Barycentric(mode, index as usize);
                batch.evaluate_pixels(simd_level, quads, quantity, &mut registers[register]);
            }
        }
        let mut write_channels = |gpr: u32, channels: [&Lanes; 4]| {
            let lanes = LaneMask::from_count(4 * quads.len() as u32);
            vectorize!(simd_level, simd => {
                for (channel, values) in (0..).zip(channels) {
                    let register = &mut registers[VReg::from_gpr(gpr, channel)];
                    LaneVector::load(simd, values).store_mostly_unmasked(register, lanes);
                }
            });
        };
        if let Some(gpr) = layout.fixed_position_gpr {
            let [columns, rows] = self.list_pixels();
            write_channels(gpr, [&columns, &rows, &[0; 64], &[0; 64]]);
        }
        if let Some(gpr) = layout.position_gpr {
            let [x, y] = self.list_pixels().map(|indices| indices.map(get_pixel_centre));
            let position = [
                x,
                y,
                self.evaluate_pixels(PixelQuantity::Depth),
                self.evaluate_pixels(PixelQuantity::W),
            ];
            write_channels(gpr, position.each_ref().map(bytemuck::cast_ref));
        }
        if let Some(face) = layout.front_face {
            // Channel z of the same GPR holds the mask of covered samples.
            registers[VReg::from_gpr(face.gpr, 2)] = std::array::from_fn(|lane| {
                quads.get(lane / 4).map_or(0, |quad| u32::from(quad.coverage) >> (lane % 4) & 1)
            });
            for (first_quad, run, primitive) in batch.iter_primitives(quads) {
                let lanes = &mut registers[VReg::from_gpr(face.gpr, face.chan)][4 * first_quad..];
                lanes[..4 * run.len()].fill(face.encode_facing(primitive.is_front_facing));
            }
        }
    }
}

#[inline(always)]
fn load_plane(registers: &mut RegisterFile, index: u32, quads: Range<usize>, plane: &Plane) {
    for (term, values) in (0..).zip([plane.p0, plane.p10, plane.p20]) {
        for (channel, value) in (0..).zip(values) {
            let register = &mut registers[VReg::from_parameter(index, term, channel)];
            register.as_chunks_mut().0[quads.clone()].fill([value; 4]);
        }
    }
}
