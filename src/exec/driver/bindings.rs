//! The address space of a launch, and the resources and constants that are bound to it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use crate::exec::error::LaunchError;
use crate::exec::memory::{Region, Resource, Scope};
use crate::graphics::{
    Address, BufferResource, DefaultInputs, ElementFormat, RatImage, SamplerState, Texture,
    get_id_base,
};
use crate::isa::FetchInst;
use crate::launch::{Arg, Launch};
use crate::program::Program;

/// The alignment of each buffer, and the minimum unmapped gap before it.
const BUFFER_GAP: u32 = 1 << 16;
/// All buffers must end below this address.
const ADDRESS_LIMIT: u32 = 1 << 31;

/// The constants that a program reads at fixed offsets, each as a key of [`Bindings::constants`] and
/// a dword index.
pub type ConstantReads = BTreeSet<(Option<u32>, u32)>;

#[derive(Default)]
pub struct Bindings {
    /// The buffers of the arguments in order, followed by those of the driver.
    pub regions: Vec<Region>,
    /// The contents of the driver's buffers.
    pub driver_buffers: Vec<Vec<u32>>,
    /// The buffers of a draw, which has no others. Each starts at its region's first word.
    pub(crate) shared_buffers: Vec<Address>,
    /// The values that a fetch of vertex data and a fetch of instance data add to their indices.
    pub index_offsets: [u32; 2],
    /// The high word of the clock when the launch starts. It is the index of a draw.
    pub clock_epoch: u32,
    /// The fetch resources by id.
    pub resources: BTreeMap<u32, Resource>,
    /// The empty resource that a draw substitutes for an invalid one. Other launches have none.
    pub invalid_resource: Option<Resource>,
    /// The RATs by id.
    pub rats: BTreeMap<u32, Scope>,
    /// The layouts of the RATs that are not plain arrays of words.
    pub(crate) images: BTreeMap<u32, RatImage>,
    /// The region of the global data share, if the program uses it.
    pub data_share: Option<usize>,
    /// The constant buffers by bank, and the constant registers under `None`.
    pub constants: BTreeMap<Option<u32>, Vec<u32>>,
    /// The textures by unit, or by resource id in a draw.
    pub textures: BTreeMap<u32, Arc<Texture>>,
    pub(crate) samplers: BTreeMap<u32, SamplerState>,
    /// The target of `CALL_FS`, linked to the program.
    pub fetch_shader: Option<Program>,
    /// The inputs that the launch did not specify.
    pub defaults: DefaultInputs,
    /// The assumptions to report with the outcome.
    pub notes: Vec<String>,
}

impl Bindings {
    /// Binds the buffers, constants and textures that `launch` specifies.
    pub fn from_launch(launch: &Launch) -> Result<Self, LaunchError> {
        let constant_buffers = launch.constants.iter().map(|(&bank, words)| (Some(bank), words));
        let constants = constant_buffers.chain([(None, &launch.cfile)]);
        let mut bindings = Self {
            constants: constants.map(|(bank, words)| (bank, words.clone())).collect(),
            textures: launch.graphics.textures.clone(),
            samplers: launch
                .graphics
                .samplers
                .iter()
                .map(|(&id, &sampler)| (id, sampler.into()))
                .collect(),
            ..Self::default()
        };
        for (index, buffer) in launch.args.iter().map(Arg::buffer).enumerate() {
            if let Some(buffer) = buffer {
                let name = format!("argument {index}");
                bindings.allocate_region(name, Some(index), size_of_val(buffer.words()))?;
            }
        }
        Ok(bindings)
    }

    /// Appends a region of `byte_count` bytes to the address space, and returns its index.
    fn allocate_region(
        &mut self,
        name: String,
        argument_index: Option<usize>,
        byte_count: usize,
    ) -> Result<usize, LaunchError> {
        let end_address = self.regions.last().map_or(0, |last| last.base_address + last.byte_count);
        let base_address = end_address.next_multiple_of(BUFFER_GAP) + BUFFER_GAP;
        match u32::try_from(byte_count) {
            Ok(byte_count) if byte_count < ADDRESS_LIMIT.saturating_sub(base_address) => {
                self.regions.push(Region { base_address, byte_count, argument_index, name });
                Ok(self.regions.len() - 1)
            }
            _ => Err(LaunchError::AddressSpaceExhausted { buffer_name: name }),
        }
    }

    /// Creates a buffer that contains `words`, and returns the index of its region.
    pub fn add_driver_buffer(
        &mut self,
        name: String,
        words: Vec<u32>,
    ) -> Result<usize, LaunchError> {
        let region_index = self.allocate_region(name, None, size_of_val(&words[..]))?;
        self.driver_buffers.push(words);
        Ok(region_index)
    }

    /// Creates a buffer that contains `words`, and binds it to the fetch resource `resource_id`.
    /// Returns the index of its region.
    pub fn bind_driver_buffer(
        &mut self,
        resource_id: u32,
        name: String,
        words: Vec<u32>,
        stride: u32,
    ) -> Result<usize, LaunchError> {
        let region_index = self.add_driver_buffer(name, words)?;
        self.bind_resource(resource_id, Scope::Region(region_index), stride);
        Ok(region_index)
    }

    /// Binds `words`, the contents of constant buffer `bank`, to the fetch resource `resource_id`.
    pub fn bind_constant_resource(
        &mut self,
        resource_id: u32,
        bank: u32,
        words: Vec<u32>,
    ) -> Result<(), LaunchError> {
        self.bind_driver_buffer(resource_id, format!("constant buffer {bank}"), words, 16).map(drop)
    }

    /// Binds the fetch resource `resource_id` to `scope`, with a format of four floats.
    pub fn bind_resource(&mut self, resource_id: u32, scope: Scope, stride: u32) {
        self.resources.insert(resource_id, Resource::new(scope, stride, ElementFormat::FLOAT4));
    }

    /// Binds each constant buffer to the fetch resource with the same id, unless that is in use.
    pub fn bind_remaining_constant_resources(&mut self) -> Result<(), LaunchError> {
        for (bank, words) in self.constants.clone() {
            if let Some(bank) = bank.filter(|bank| !self.resources.contains_key(bank)) {
                self.bind_constant_resource(bank, bank, words)?;
            }
        }
        Ok(())
    }

    /// Binds `buffer`, a part of the GPU's memory, to the fetch resource `resource_id`.
    pub(crate) fn map_shared_buffer(
        &mut self,
        name: String,
        buffer: &BufferResource,
    ) -> Result<Resource, LaunchError> {
        let &BufferResource { ref address, byte_count, stride, format, swizzle, element_count } =
            buffer;
        let offset = if byte_count == 0 { 0 } else { address.offset % 4 };
        let region_index = self.allocate_region(name, None, (offset + byte_count) as usize)?;
        self.shared_buffers.push(address.clone());
        Ok(Resource {
            scope: Scope::Region(region_index),
            stride,
            format,
            offset,
            swizzle,
            element_count: Some(element_count),
        })
    }

    /// Returns whether the GPU's registers define the bindings, rather than a driver convention.
    pub fn is_from_registers(&self) -> bool {
        self.invalid_resource.is_some()
    }

    /// Returns the resource that the vertex fetch `inst` reads with `id`, its indexed `BUFFER_ID`.
    pub fn find_resource(&self, inst: FetchInst, id: u32) -> Option<&Resource> {
        match &self.invalid_resource {
            Some(invalid) => Some(self.resources.get(&(get_id_base(inst) + id)).unwrap_or(invalid)),
            None => self.resources.get(&id),
        }
    }

    /// Returns the words of each of [`Self::shared_buffers`].
    pub fn iter_shared_buffers(&self) -> impl Iterator<Item = &[AtomicU32]> {
        self.shared_buffers.iter().zip(&self.regions).map(|(address, region)| {
            let words = address.buffer.as_words().get(address.offset as usize / 4..);
            &words.unwrap_or_default()[..region.byte_count.div_ceil(4) as usize]
        })
    }

    /// Returns one dword of constant buffer `bank`, or of the constant registers if `bank` is `None`.
    pub fn get_constant(&self, bank: Option<u32>, dword_index: u32) -> Option<u32> {
        self.constants.get(&bank)?.get(dword_index as usize).copied()
    }
}
