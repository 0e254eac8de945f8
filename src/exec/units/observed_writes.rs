//! Notifies the observer of writes to memory.

use crate::exec::observer::{Memory, MemoryWrite};
use crate::exec::sanitizer::MemorySpace;
use crate::exec::state::{Wavefront, Worker};
use crate::lane_mask::LaneMask;

/// Notifies the observer that `lanes` have written to `space`, unless that is a buffer of the driver.
/// `locate_bits` returns the index of a lane's word, and the bits of it that the lane has written.
#[inline(never)]
pub fn notify_write(
    worker: &mut Worker,
    wavefront: &Wavefront,
    space: MemorySpace,
    lanes: LaneMask,
    locate_bits: &dyn Fn(usize) -> (u32, u32),
) {
    let memory = match space {
        MemorySpace::Local => Some(Memory::Local),
        MemorySpace::Region(index) => {
            worker.memory.regions[index].argument_index.map(Memory::Argument)
        }
    };
    let Some(memory) = memory.filter(|_| !lanes.is_empty()) else { return };
    let mut write =
        MemoryWrite { memory, lanes: lanes.0, offsets: [0; 64], masks: [0; 64], values: [0; 64] };
    for lane in lanes.iter() {
        let (index, mask) = locate_bits(lane);
        (write.offsets[lane], write.masks[lane]) = (4 * index, mask);
        write.values[lane] = match space {
            MemorySpace::Local => worker.lds[index as usize],
            MemorySpace::Region(region_index) => {
                worker.memory.buffers[region_index].read_word(index)
            }
        };
    }
    worker.notify_observer(wavefront, |observer, view| {
        observer.record_write(view, wavefront.progress.pc, &write)
    });
}
