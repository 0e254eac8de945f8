//! The resource IDs that each driver convention assigns to buffers and textures.

use crate::program::Convention;

/// The resource that the `BUFFER_ID` of a vertex fetch selects, outside a fetch shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resource {
    /// The constant buffer with this index.
    Constants(u32),
    /// The storage buffer or image in this slot, which is its RAT minus `rat_base`.
    Storage(u32),
    /// The return buffer, which holds the result of the last returning RAT operation.
    ReturnBuffer,
    /// A buffer texture, whose format is specified only by its resource.
    Texture,
    /// The vertices of a geometry or copy shader.
    Ring,
}

impl Resource {
    /// The ID of Mesa's first texture, which follows its constant buffers.
    const MESA_TEXTURE_BASE: u32 = 18;
    /// The ID of Mesa's first return buffer for RAT atomics and the slot count, for Mesa 26.3 and
    /// later and for earlier versions. The storage buffers follow the return buffers. The ranges
    /// are disjoint, so both always apply.
    const MESA_STORAGE_RANGES: [(u32, u32); 2] = [(136, 12), (160, 8)];
    const MESA_RING: u32 = 17;
    const GX2_RING: u32 = 159;
    /// The ID of the Wii U's first uniform block.
    const GX2_UNIFORM_BLOCK_BASE: u32 = 128;
    /// The ID of the first vertex buffer before Evergreen, where a fetch shader's resources follow
    /// the vertex shader's.
    pub const VERTEX_BUFFER_BASE: u32 = 160;

    pub(super) fn from_buffer_id(convention: Convention, id: u32) -> Self {
        let find_storage = |(first_id, slot_count): (u32, u32)| {
            let slot = id.checked_sub(first_id)?.checked_sub(slot_count);
            Some(slot.map_or(Self::ReturnBuffer, Self::Storage))
        };
        match (convention, id) {
            (Convention::Mesa, Self::MESA_RING) | (Convention::Gx2, Self::GX2_RING) => Self::Ring,
            (Convention::Mesa, Self::MESA_TEXTURE_BASE..) => {
                let storage = Self::MESA_STORAGE_RANGES.into_iter().rev().find_map(find_storage);
                storage.unwrap_or(Self::Texture)
            }
            (_, Self::GX2_UNIFORM_BLOCK_BASE..Self::VERTEX_BUFFER_BASE) => {
                Self::Constants(id - Self::GX2_UNIFORM_BLOCK_BASE)
            }
            (Convention::Gx2, _) => Self::Texture,
            _ => Self::Constants(id),
        }
    }

    /// Returns the `BUFFER_ID` of each of Mesa's return buffers.
    pub fn get_return_ids() -> impl Iterator<Item = u32> {
        Self::MESA_STORAGE_RANGES.into_iter().flat_map(|(first, count)| first..first + count)
    }

    /// Returns each `BUFFER_ID` that a version of Mesa uses for the storage buffer in `slot`.
    pub fn get_storage_ids(slot: u32) -> impl Iterator<Item = u32> {
        let ids = Self::MESA_STORAGE_RANGES.map(|(first, count)| first + count + slot);
        ids.into_iter()
            .filter(move |&id| Self::from_buffer_id(Convention::Mesa, id) == Self::Storage(slot))
    }

    /// Returns the slot of the image whose size Mesa queries through texture `unit`, if there is one.
    pub fn find_image_slot(unit: u32) -> Option<u32> {
        match Self::from_buffer_id(Convention::Mesa, Self::MESA_TEXTURE_BASE + unit) {
            Self::Storage(slot) => Some(slot),
            _ => None,
        }
    }

    /// Returns the texture unit that the `RESOURCE_ID` value `id` selects.
    pub fn get_texture_unit(convention: Convention, id: u32) -> u32 {
        id.checked_sub(Self::MESA_TEXTURE_BASE)
            .filter(|_| convention == Convention::Mesa)
            .unwrap_or(id)
    }
}
