//! Finds the inputs that a shader's instructions reference, so that only those get default values.

use std::collections::{BTreeMap, BTreeSet};

use super::Resource;
use super::dataflow::{Location, Operation, visit_steps};
use crate::isa::{CfFlags, CfInst};
use crate::program::{Convention, Program};

/// The inputs that a shader's instructions reference.
#[derive(Debug, Default)]
pub(crate) struct UsedInputs {
    /// The buffer of each constant (`None` for the constant registers) and its index (`None` for a
    /// run-time index).
    constants: BTreeSet<(Option<u32>, Option<u32>)>,
    /// The resources of vertex fetches, keyed by `BUFFER_ID`.
    pub buffers: BTreeMap<u32, Resource>,
    pub rats: BTreeSet<u32>,
    pub textures: BTreeSet<u32>,
    pub parameters: BTreeSet<u32>,
    /// Each GPR and channel that is read before any write in listing order.
    pub uninitialised_channels: BTreeSet<(u32, u32)>,
    /// The uninitialised GPRs from which `INTERP_*` reads barycentric coordinates.
    pub barycentric_gprs: BTreeSet<u32>,
    written_channels: BTreeSet<(u32, u32)>,
}

impl UsedInputs {
    pub fn from_program(program: &Program) -> Self {
        let mut used_inputs = Self::default();
        visit_steps(program, |_, inst, operations| {
            for operation in operations {
                used_inputs.add_sources(program.convention, inst, operation);
            }
            for &destination in operations.iter().flat_map(|operation| &operation.destinations) {
                if let Location::Gpr(gpr, chan) | Location::GprArray(gpr, chan) = destination {
                    used_inputs.written_channels.insert((gpr, chan));
                }
            }
        });
        used_inputs
    }

    fn add_sources(&mut self, convention: Convention, inst: CfInst, operation: &Operation) {
        // Compilers enable channels of RAT and scratch writes that hold no value.
        let tracks_gprs = !inst.is(CfFlags::MEMORY) || inst.is(CfFlags::STREAM);
        for &(location, _) in &operation.sources {
            match location {
                Location::Gpr(gpr, chan)
                    if tracks_gprs && !self.written_channels.contains(&(gpr, chan)) =>
                {
                    self.uninitialised_channels.insert((gpr, chan));
                    self.barycentric_gprs.extend(operation.is_interpolation.then_some(gpr));
                }
                Location::Constant { buffer, offset } => {
                    self.constants.insert((buffer, Some(offset / 4)));
                }
                Location::ConstantArray { buffer, .. } => self.constants.extend([(buffer, None)]),
                Location::Parameter(index, _) => self.parameters.extend([index]),
                Location::Buffer(id) => {
                    self.buffers.extend([(id, Resource::from_buffer_id(convention, id))])
                }
                Location::Texture(unit) => self.textures.extend([unit]),
                Location::Rat(id) => self.rats.extend([id]),
                _ => {}
            }
        }
    }

    /// Returns the constant buffers that are read. `None` denotes the constant registers.
    pub fn get_constant_buffers(&self) -> BTreeSet<Option<u32>> {
        self.constants.iter().map(|&(buffer, _)| buffer).collect()
    }

    /// Returns whether the word at `offset` in `buffer` may be read.
    pub fn has_constant(&self, buffer: Option<u32>, offset: usize) -> bool {
        [None, Some(offset as u32 / 4)]
            .iter()
            .any(|&index| self.constants.contains(&(buffer, index)))
    }
}
