//! Stores, loads and atomic operations on a RAT whose elements have a format.

use crate::exec::ir::{RatWrite, RatWriteKind};
use crate::exec::memory::{AtomicOp, BufferView};
use crate::exec::registers::VReg;
use crate::exec::state::{Wavefront, Worker};
use crate::graphics::RatImage;
use crate::isa::Instruction;
use crate::isa::RatOp;
use crate::isa::cf::export::INDEX_GPR;
use crate::lane_mask::LaneMask;

/// Executes `write` on `image`, whose memory is region `region_index`.
///
/// A lane outside the image writes nothing and reads 0. OpenGL defines that result, so it is no finding.
#[inline(never)]
pub fn execute_image_access(
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    write: &RatWrite,
    (region_index, image): (usize, &RatImage),
    lanes: LaneMask,
) {
    let (buffer, element_size) =
        (worker.memory.buffers[region_index], image.format.get_size() as u32);
    let region_size = worker.memory.regions[region_index].byte_count;
    let data_gpr = wavefront.resolve_gpr(write.data_gpr, write.is_relative);
    for lane in lanes.iter() {
        let read_gpr = |gpr| wavefront.registers.read_vec4(VReg::from_gpr(gpr, 0), lane);
        let ([x, y, z, _], data) = (read_gpr(write.inst.get(INDEX_GPR)), read_gpr(data_gpr));
        let offset = image.find_offset([x, y, z]);
        let offset = offset.filter(|offset| offset.saturating_add(element_size) <= region_size);
        let element = offset.map(|offset| Element { buffer, offset, size: element_size });
        let old_words = element.map_or([0; 4], Element::read_words);
        let new_words = match write.kind {
            _ if write.inst.rat_op() == Some(RatOp::STORE_TYPED) => Some(image.encode_color(data)),
            RatWriteKind::Atomic { op, second_operand_channel, .. } if op != AtomicOp::Load => {
                let [first, second, third, fourth] = old_words;
                let second_operand = data[second_operand_channel as usize];
                Some([op.compute_new_value(first, data[0], second_operand), second, third, fourth])
            }
            _ => None,
        };
        if let Some((element, words)) = element.zip(new_words) {
            element.write_words(words);
        }
        if let RatWriteKind::Atomic { returns_value: true, .. } = write.kind {
            wavefront.registers.write_vec4(VReg::RAT_RETURN, lane, old_words);
        }
    }
    if worker.profiler.is_some() {
        wavefront.recorder.record_store(element_size.div_ceil(4) * lanes.count_lanes(), false);
    }
}

/// One element, whose `size` in bytes is a power of two that divides its `offset`.
#[derive(Clone, Copy)]
struct Element<'a> {
    buffer: BufferView<'a>,
    offset: u32,
    size: u32,
}

impl Element<'_> {
    /// Returns the mask of the element's bits in each of its words, before they are shifted.
    fn get_mask(self) -> u32 {
        u32::MAX >> (32 - 8 * self.size.min(4))
    }

    fn read_words(self) -> [u32; 4] {
        std::array::from_fn(|index| match index as u32 {
            index if 4 * index < self.size => {
                self.buffer.read_word(self.offset / 4 + index) >> (self.offset % 4 * 8)
                    & self.get_mask()
            }
            _ => 0,
        })
    }

    fn write_words(self, words: [u32; 4]) {
        let shift = self.offset % 4 * 8;
        for (index, word) in (self.offset / 4..).zip(words).take(self.size.div_ceil(4) as usize) {
            let other_bits = self.buffer.read_word(index) & !(self.get_mask() << shift);
            self.buffer.write_word(index, other_bits | (word & self.get_mask()) << shift);
        }
    }
}
