//! The subroutines that move one element for each lane between memory and a vector register. A program has
//! one copy for each format that it uses. `routine_emitter` describes their calling convention.

use super::assembler::{Assembler, emit};
use super::extension::Extension;
use super::routine_emitter::RoutineEmitter;
use crate::exec::jit::frame::Label;
use crate::exec::jit::region_cache::AccessFormat;

/// The routines that the code calls.
#[derive(Default)]
pub struct AccessRoutines {
    contiguous: Vec<(AccessFormat, Label)>,
    indexed: Vec<(AccessFormat, Label)>,
}

impl AccessRoutines {
    /// Returns the routine that moves the adjacent elements at `HOST_ADDRESS`.
    pub fn request_contiguous(&mut self, assembler: &mut Assembler, format: AccessFormat) -> Label {
        request_routine(&mut self.contiguous, assembler, format)
    }

    /// Returns the routine that checks `INDICES` against `CACHE`, and moves their elements.
    pub fn request_indexed(&mut self, assembler: &mut Assembler, format: AccessFormat) -> Label {
        request_routine(&mut self.indexed, assembler, format)
    }

    pub fn emit_all(mut self, assembler: &mut Assembler, extension: Extension, lane_count: u32) {
        for (format, label) in std::mem::take(&mut self.indexed) {
            let contiguous =
                (!format.is_wide()).then(|| self.request_contiguous(assembler, format));
            assembler.bind_label(label);
            RoutineEmitter { assembler, extension, format, lane_count }.emit_indexed(contiguous);
        }
        for (format, label) in self.contiguous {
            assembler.bind_label(label);
            RoutineEmitter { assembler, extension, format, lane_count }.emit_contiguous();
        }
    }
}

fn request_routine(
    routines: &mut Vec<(AccessFormat, Label)>,
    assembler: &mut Assembler,
    format: AccessFormat,
) -> Label {
    let known = routines.iter().find(|(known, _)| *known == format).map(|&(_, label)| label);
    known.unwrap_or_else(|| routines.push_mut((format, assembler.create_label())).1)
}

impl RoutineEmitter<'_> {
    fn emit_indexed(&mut self, contiguous: Option<Label>) {
        let [scattered, decline] = [(); 2].map(|()| self.assembler.create_label());
        if let Some(contiguous) = contiguous {
            self.emit_pattern_dispatch(contiguous, scattered, decline);
        }
        self.assembler.bind_label(scattered);
        self.emit_bounds_check(decline);
        self.emit_scattered_transfer();
        self.assembler.bind_label(decline);
        emit!(self.assembler, Stc);
        emit!(self.assembler, Retnq);
    }
}
