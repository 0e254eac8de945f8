//! Decodes the random-access targets (RATs), which share their registers with the colour buffers.

use std::collections::BTreeSet;

use super::output::{COLOR_SURFACE, decode_color_format};
use super::surface::decode_surface;
use crate::device::error::PacketError;
use crate::device::fields::*;
use crate::device::registers::Registers;
use crate::device::state::{RAT_COUNT, select_color_target};
use crate::graphics::{Address, BufferResource, RatImage, SharedBuffer, StageResources};
use crate::pipeline::Surface;

/// The `RESOURCE_TYPE` of a RAT that is a buffer.
const BUFFER_TYPE: u32 = 0;
/// For each other `RESOURCE_TYPE`, whether it has rows and layers: 1D, 1D array, 2D, 2D array and 3D.
const IMAGE_AXES: [[bool; 2]; 5] =
    [[false, false], [false, true], [true, false], [true, true], [true, true]];
/// The `FORMAT` of one 32-bit integer.
const COLOR_32: u32 = 13;

/// Adds the RATs with `ids` to `resources`. One that is not bound is empty, so that writes to it are
/// discarded.
pub fn decode_rats(
    registers: Registers,
    ids: &BTreeSet<u32>,
    resources: &mut StageResources,
) -> Result<(), PacketError> {
    for &id in ids {
        let fields = select_color_target(registers, id);
        let is_bound = id < RAT_COUNT && fields.has(COLOR_RAT) && fields.has(COLOR_FORMAT);
        let mut buffer = BufferResource::default();
        if let Some(address) = fields.get_address(COLOR_BASE, 256).filter(|_| is_bound) {
            let (address, image) = decode_image(fields, address)?;
            let last_axis = image.strides.iter().rposition(|&stride| stride != 0).unwrap_or(0);
            let element_count =
                u64::from(image.size[last_axis]) * u64::from(image.strides[last_axis]);
            let byte_count = (element_count * image.format.get_size() as u64)
                .min(address.count_remaining_bytes());
            buffer = BufferResource { address, byte_count: byte_count as u32, stride: 4, ..buffer };
            if (fields.get(COLOR_RESOURCE_TYPE), fields.get(COLOR_FORMAT))
                != (BUFFER_TYPE, COLOR_32)
            {
                resources.images.insert(id, image);
            }
        }
        resources.rats.insert(id, buffer);
    }
    Ok(())
}

/// Returns the address of the first element and the layout of the RAT at `base`.
fn decode_image(fields: Registers, base: Address) -> Result<(Address, RatImage), PacketError> {
    let (format, channels) = decode_color_format(fields)?;
    let (resource_type, last_element) = (fields.get(COLOR_RESOURCE_TYPE), fields.get(COLOR_DIM));
    if resource_type == BUFFER_TYPE {
        let size = [last_element.saturating_add(1), 1, 1];
        return Ok((base, RatImage { format, channels, size, strides: [1, 0, 0] }));
    }
    let axes = IMAGE_AXES.get(resource_type as usize - 1);
    let [has_rows, has_layers] = *axes
        .ok_or_else(|| PacketError::from_reserved_value(COLOR_RESOURCE_TYPE, resource_type))?;
    let Surface { address, size: [pitch, row_count], layer_count, .. } =
        decode_surface(fields, COLOR_SURFACE, format)?;
    let size = [(last_element & 0xffff) + 1, (last_element >> 16) + 1, layer_count];
    let strides = [1, pitch * u32::from(has_rows), pitch * row_count * u32::from(has_layers)];
    Ok((address, RatImage { format, channels, size, strides }))
}

/// Returns whether a RAT writes the results of its returning operations to `buffer`.
pub fn is_return_buffer(registers: Registers, buffer: &SharedBuffer) -> bool {
    let get_address = |id| registers.select_element(id, 4).get_address(IMMED_BASE, 256);
    (0..RAT_COUNT).filter_map(get_address).any(|address| address.buffer.is_same_buffer(buffer))
}
