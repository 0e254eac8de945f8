//! Opcodes that are evaluated one lane at a time: multi-slot opcodes and predicate counters.

use super::bits::Float;
use super::float_mode::FloatModes;
use super::function::Function;
use super::word::Word;
use super::{OpcodeSemantics, float};
use crate::isa::AluOp::{self, *};

/// The sources of the slots x, y, z and w for one lane, after the negate and absolute-value
/// modifiers.
pub type VectorSources = [[u32; 3]; 4];

/// A slot's output modifiers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OutputModifiers {
    /// The `OMOD` field, or 0 if the encoding has none.
    pub omod: u32,
    /// The saturation function, if the `CLAMP` bit is set.
    pub clamp: Option<Function>,
}

/// The inputs of one slot of a multi-slot opcode, for one lane. The trans slot is passed as slot x.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MultiSlotInput {
    /// The index of the slot to evaluate, 0 to 3.
    pub chan: usize,
    /// Each slot's sources.
    pub sources: VectorSources,
    /// Each slot's output modifiers.
    pub modifiers: [OutputModifiers; 4],
    /// The rounding and denormal modes.
    pub modes: FloatModes,
}

/// A function that returns a slot's result, with the output modifiers applied.
pub type MultiSlotFunction = fn(&MultiSlotInput) -> u32;

impl MultiSlotInput {
    /// Returns the source at `index` of the evaluated slot.
    pub(super) fn read_source<T: Word>(&self, index: usize) -> T {
        self.decode_source(self.sources[self.chan][index])
    }

    /// Converts the source `bits` to an operand, in the single-precision mode.
    pub(super) fn decode_source<T: Word>(&self, bits: u32) -> T {
        match self.modes.single.allows_denormal_sources() {
            true => T::from_unflushed(bits),
            false => T::from_register(bits),
        }
    }

    /// Returns the bits of the float result `value`, with the slot's output modifiers applied.
    pub(super) fn write_float(&self, value: f32) -> u32 {
        self.apply_modifiers(self.modes.single.encode_single(value))
    }

    pub(super) fn apply_modifiers(&self, bits: u32) -> u32 {
        let OutputModifiers { omod, clamp } = self.modifiers[self.chan];
        let functions = Function::from_omod(omod).into_iter().chain(clamp);
        functions.fold(bits, |bits, function| {
            self.modes.single.evaluate_function(function, [bits, 0, 0])
        })
    }
}

/// `CUBE`: returns T, S, twice the major axis or the face index, depending on the slot. If
/// magnitudes are equal, z has priority, then y.
fn cube(input: &MultiSlotInput) -> u32 {
    // The first sources are swizzled `zzxy`.
    let [_, z, x, y] = input.sources.map(|slot| input.decode_source::<f32>(slot[0]));
    let apply_sign = |axis: f32, value: f32| if axis < 0.0 { -value } else { value };
    let (t, s, major, positive_face) = if z.abs() >= x.abs() && z.abs() >= y.abs() {
        (-y, apply_sign(z, x), z, 4.0)
    } else if y.abs() >= x.abs() {
        (apply_sign(y, z), x, y, 2.0)
    } else {
        (-y, apply_sign(x, -z), x, 0.0)
    };
    match [t, s, 2.0 * major].get(input.chan) {
        Some(&coordinate) => input.write_float(coordinate),
        None => (positive_face + f32::from(major < 0.0)).into_register(),
    }
}

/// `FLT_TO_UINT4`: packs the low byte of each slot's converted source, with x least significant.
fn pack_bytes(input: &MultiSlotInput) -> u32 {
    u32::from_le_bytes(
        input.sources.map(|slot| float::to_uint(Float::from_register(slot[0])) as u8),
    )
}

/// Defines a predicate counter opcode. Where `$executes` is true the lane executes and the counter
/// becomes 0; elsewhere the counter becomes `$otherwise`.
macro_rules! predicate_counter {
    (|$input:ident| $executes:expr, $otherwise:expr) => {
        OpcodeSemantics::MultiSlotCompare {
            condition: |$input| u32::from($executes),
            result: |$input| $input.write_float(if $executes { 0.0 } else { $otherwise }),
        }
    };
}

/// Defines a `PRED_SET*_PUSH*` opcode, whose lanes execute if the counter is 0 and
/// `src1 $operator 0` is true.
macro_rules! push_counter {
    ($type:ty, $operator:tt) => {
        predicate_counter!(
            |input| input.read_source::<f32>(0) == 0.0
                && input.read_source::<$type>(1) $operator <$type>::default(),
            input.read_source::<f32>(0) + 1.0
        )
    };
}

/// Returns the semantics of `op`, or `None` if this module does not implement it.
pub(super) fn find_semantics(op: AluOp) -> Option<OpcodeSemantics> {
    Some(match op {
        CUBE => OpcodeSemantics::MultiSlot(cube),
        FLT_TO_UINT4 => OpcodeSemantics::MultiSlot(pack_bytes),
        PRED_SETE_PUSH => push_counter!(f32, ==),
        PRED_SETNE_PUSH => push_counter!(f32, !=),
        PRED_SETGT_PUSH => push_counter!(f32, >),
        PRED_SETGE_PUSH => push_counter!(f32, >=),
        PRED_SETE_PUSH_INT => push_counter!(i32, ==),
        PRED_SETNE_PUSH_INT => push_counter!(i32, !=),
        PRED_SETGT_PUSH_INT => push_counter!(i32, >),
        PRED_SETGE_PUSH_INT => push_counter!(i32, >=),
        PRED_SETLT_PUSH_INT => push_counter!(i32, <),
        PRED_SETLE_PUSH_INT => push_counter!(i32, <=),
        PRED_SET_RESTORE => {
            predicate_counter!(|input| input.read_source::<f32>(0) == 0.0, input.read_source(0))
        }
        PRED_SET_POP => predicate_counter!(
            |input| input.read_source::<f32>(0) <= input.read_source(1),
            input.read_source::<f32>(0) - input.read_source::<f32>(1)
        ),
        PRED_SET_INV => predicate_counter!(
            |input| input.read_source::<f32>(0) == 1.0,
            if input.read_source::<f32>(0) == 0.0 { 1.0 } else { input.read_source(0) }
        ),
        PRED_SET_CLR => OpcodeSemantics::MultiSlotCompare {
            condition: |_| 0,
            result: |input| input.write_float(f32::MAX),
        },
        _ => return None,
    })
}
