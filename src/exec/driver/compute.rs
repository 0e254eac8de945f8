//! A compute launch: its work-groups, and the ids that each lane starts with.

use fearless_simd::Simd;

use super::abi::{amd, llvm};
use super::bindings::Bindings;
use super::nd_range::{NdRange, compute_volume};
use super::position::{InitialMasks, WavefrontPosition};
use super::shader::bind_compute_shader;
use crate::chip::Chip;
use crate::exec::error::{LaunchError, RunError};
use crate::exec::registers::{AffineForm, GprSet, RegisterFile, VReg};
use crate::exec::simd::{AlignedLanes, LaneVector};
use crate::exec::trace::DispatchSize;
use crate::lane_mask::LaneMask;
use crate::launch::Launch;
use crate::program::{Convention, Program, Stage};

/// The lanes of one wavefront of a work-group.
struct WavefrontLayout {
    present: LaneMask,
    /// The local id of each lane, by axis.
    local_ids: [AlignedLanes; 3],
}

pub struct ComputeSetup {
    pub size: DispatchSize,
    /// The number of bytes of local memory that a work-group may access.
    pub lds_limit: u32,
    /// The dword after the last argument, if the arguments were not validated against a signature.
    pub unvalidated_arguments_end: Option<u32>,
    range: NdRange,
    lanes_per_wavefront: u32,
    /// Indexed by [`WavefrontPosition::index_in_group`].
    layouts: Vec<WavefrontLayout>,
}

impl ComputeSetup {
    pub fn new(
        program: &Program,
        launch: &Launch,
        bindings: &mut Bindings,
    ) -> Result<Self, RunError> {
        let range = NdRange::new(program.chip, program.local_size, launch.work)?;
        let (lds_bytes, unvalidated_arguments_end) = match program.convention {
            _ if bindings.is_from_registers() => (program.lds_bytes.unwrap_or(0), None),
            Convention::Llvm => llvm::bind_kernel(program, launch, range, bindings)?,
            Convention::Amd => (amd::bind_kernel(program, launch, range, bindings)?, None),
            Convention::Mesa | Convention::Gx2 => {
                bind_compute_shader(program, launch, range, bindings)?;
                (program.lds_bytes.unwrap_or(0), None)
            }
        };
        let available = Chip::LDS_BYTES;
        if lds_bytes > available {
            return Err(LaunchError::LocalMemoryTooLarge { required: lds_bytes, available }.into());
        }
        let layouts = lay_out_wavefronts(range.local, program.chip.lanes);
        Ok(Self {
            size: DispatchSize {
                stage: Stage::Compute,
                group_count: compute_volume(range.groups),
                wavefronts_per_group: layouts.len() as u32,
                lds_bytes,
            },
            lds_limit: program.lds_bytes.map_or(available, |_| lds_bytes.next_multiple_of(4)),
            unvalidated_arguments_end,
            range,
            lanes_per_wavefront: program.chip.lanes,
            layouts,
        })
    }

    /// Returns whether [`Self::initialize_wavefront`] sets `register` in every lane.
    pub fn is_id_register(register: VReg) -> bool {
        register < VReg::from_gpr(2, 0) && register.get_channel() < 3
    }

    /// Writes the local id to `R0.xyz` and the work-group id to `R1.xyz`, skipping the channels that
    /// are not in `live_gprs`.
    #[inline(always)]
    pub fn initialize_wavefront<S: Simd>(
        &self,
        simd: S,
        position: WavefrontPosition,
        registers: &mut RegisterFile,
        live_gprs: &GprSet,
    ) -> InitialMasks {
        let layout = &self.layouts[position.index_in_group as usize];
        let group_id = convert_to_coordinates(position.id.group as u32, self.range.groups);
        for axis in 0..3 {
            let [local, group] = [0, 1].map(|gpr| VReg::from_gpr(gpr, axis as u32));
            if live_gprs.contains(local) {
                LaneVector::load(simd, &layout.local_ids[axis]).store(&mut registers[local]);
            }
            if live_gprs.contains(group) {
                LaneVector::splat(simd, group_id[axis]).store(&mut registers[group]);
            }
        }
        InitialMasks { present: layout.present, valid: layout.present }
    }

    /// Iterates over the ids that have one form in all wavefronts.
    pub fn iter_affine_ids(&self) -> impl Iterator<Item = (VReg, AffineForm)> {
        let find_local_form = |axis: usize| {
            let first_ids =
                self.layouts.iter().map(|layout| layout.local_ids[axis][0].trailing_zeros());
            let alignment = first_ids.min()?;
            [0, 1].map(|stride| AffineForm { stride, alignment }).into_iter().find(|form| {
                self.layouts
                    .iter()
                    .all(|layout| form.matches_lanes(&layout.local_ids[axis], layout.present))
            })
        };
        let local_ids = (0..3).filter_map(move |axis| {
            Some((VReg::from_gpr(0, axis), find_local_form(axis as usize)?))
        });
        local_ids.chain(
            (0..3).map(|axis| (VReg::from_gpr(1, axis), AffineForm { stride: 0, alignment: 0 })),
        )
    }

    pub fn get_global_id(&self, position: WavefrontPosition, lane: usize) -> [u32; 3] {
        let NdRange { local, groups, offset, .. } = self.range;
        let group_id = convert_to_coordinates(position.id.group as u32, groups);
        let local_ids = &self.layouts[position.index_in_group as usize].local_ids;
        [0, 1, 2].map(|axis| {
            offset[axis].wrapping_add(group_id[axis] * local[axis] + local_ids[axis][lane])
        })
    }

    pub fn count_items(&self) -> usize {
        compute_volume(self.range.global) as usize
    }

    /// Returns the index of the work-item in `lane`, counting through the work-groups in order.
    pub fn get_item_index(&self, position: WavefrontPosition, lane: usize) -> usize {
        let first_item = position.id.group * compute_volume(self.range.local)
            + u64::from(position.index_in_group * self.lanes_per_wavefront);
        first_item as usize + lane
    }
}

fn lay_out_wavefronts(local_size: [u32; 3], lanes_per_wavefront: u32) -> Vec<WavefrontLayout> {
    let item_count = compute_volume(local_size) as u32;
    let lay_out_wavefront = |first_item: u32| {
        let mut local_ids = [AlignedLanes::ZERO; 3];
        let [x, y, z] = &mut local_ids;
        for (item, lane) in (first_item..).zip(0..64) {
            [x[lane], y[lane], z[lane]] = convert_to_coordinates(item, local_size);
        }
        let present = LaneMask::from_count(lanes_per_wavefront.min(item_count - first_item));
        WavefrontLayout { present, local_ids }
    };
    (0..item_count).step_by(lanes_per_wavefront as usize).map(lay_out_wavefront).collect()
}

/// Converts a linear `index`, in which x varies fastest, to coordinates in a box of the given size.
#[inline(always)]
fn convert_to_coordinates(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    if index < width {
        [index, 0, 0]
    } else {
        [index % width, index / width % height, index / width / height]
    }
}
