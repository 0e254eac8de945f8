//! Decodes the address and the size of a render target.

use crate::device::error::PacketError;
use crate::device::packet::check_range;
use crate::device::registers::{RegisterField, Registers};
use crate::graphics::{Address, ElementFormat};
use crate::pipeline::Surface;

/// The number of pixels in a unit of the pitch, and in a unit of the slice size.
const PITCH_UNIT: u32 = 8;
const SLICE_UNIT: u32 = 64;

/// The fields that locate one kind of render target.
#[derive(Clone, Copy)]
pub struct SurfaceFields {
    pub name: &'static str,
    pub base: RegisterField,
    pub pitch_tile_max: RegisterField,
    pub slice_tile_max: RegisterField,
    pub slice_start: RegisterField,
    pub slice_max: RegisterField,
}

pub fn decode_surface(
    registers: Registers,
    fields: SurfaceFields,
    format: ElementFormat,
) -> Result<Surface, PacketError> {
    let address = registers.get_address(fields.base, 256);
    let address = address.ok_or_else(|| PacketError::from_missing_relocation(fields.base))?;
    let width = (registers.get(fields.pitch_tile_max) + 1) * PITCH_UNIT;
    let height = ((registers.get(fields.slice_tile_max) + 1) * SLICE_UNIT / width).min(1 << 15);
    let first_layer = registers.get(fields.slice_start);
    let layer_count = registers.get(fields.slice_max).saturating_sub(first_layer) + 1;
    let surface = Surface { address, format, size: [width, height], layer_count };

    let [skipped_bytes, used_bytes] =
        [first_layer, layer_count].map(|count| surface.count_layer_bytes() * u64::from(count));
    let Address { buffer, offset } =
        check_range(surface.address.clone(), skipped_bytes + used_bytes, fields.name)?;
    Ok(Surface { address: Address { buffer, offset: offset + skipped_bytes as u32 }, ..surface })
}
