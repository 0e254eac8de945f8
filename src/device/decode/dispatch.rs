//! Decodes the state of a compute dispatch.

use std::collections::BTreeSet;

use super::resources::{COMPUTE_STAGE, StageDecoder};
use crate::device::error::PacketError;
use crate::device::fields::COMPUTE_NUM_THREAD_X;
use crate::device::state::CommandState;
use crate::launch::{Work, WorkRange};
use crate::pipeline::{Shader, StageBinding};

/// Returns the binding with which shader `shader_index` of `shaders` runs on `group_counts`
/// work-groups. Adds each approximation that it requires to `notes`.
pub fn decode_dispatch(
    state: &CommandState,
    group_counts: [u32; 3],
    shaders: &[Shader],
    shader_index: usize,
    notes: &mut BTreeSet<String>,
) -> Result<StageBinding, PacketError> {
    let local: [u32; 3] = state.get_registers().get_array(COMPUTE_NUM_THREAD_X);
    let global = [0, 1, 2].map(|axis| group_counts[axis].saturating_mul(local[axis]));
    let mut binding =
        StageDecoder { state, shaders, notes }.decode_stage(&COMPUTE_STAGE, shader_index, None)?;
    binding.launch.work =
        Work::Range(WorkRange { dimensions: 3, global, local: Some(local), offset: [0; 3] });
    Ok(binding)
}
