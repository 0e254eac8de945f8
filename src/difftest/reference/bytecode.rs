//! The bytecode of a kernel or shader: scalar operations on slots, with every call inlined.

use super::Cause;
use super::float::{Conversion, FastMath, FloatOp};
use super::integer::{IntegerFlags, IntegerOp};
use super::value::{Format, Orderings, Value};
use crate::toolchain::Entry;

/// An index into the values of a work-item; a virtual register.
pub type Slot = u32;
/// An index into [`Bytecode::labels`].
pub type Label = u32;

/// A built-in variable. Each occupies three slots, for x to z, at the start of a work-item's slots.
#[derive(Clone, Copy)]
pub enum Builtin {
    LocalId,
    GroupId,
    GroupCount,
    GlobalSize,
    LocalSize,
}

impl Builtin {
    pub const SLOT_COUNT: Slot = 15;

    pub fn get_slot(self, axis: usize) -> Slot {
        3 * self as Slot + axis as Slot
    }
}

/// Memory region ids. Region 0 contains no object, and the id of a constant buffer is its address
/// space number.
pub mod region {
    pub const IMPLICIT_ARGUMENTS: u32 = 7;
    pub const FIRST_CONSTANT_BUFFER: u32 = 8;
    /// The first of one region per parameter. The regions of the module's variables follow, then
    /// those of the private variables.
    pub const FIRST_ARGUMENT: u32 = 24;
}

/// The interpretation of a comparison's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Unsigned,
    Signed,
    /// `icmp samesign`: poison unless both operands have the same sign.
    SameSign,
    Float(FastMath),
    /// Whether null is a valid address, as it is in local and private memory.
    Pointer {
        null_is_address: bool,
    },
}

/// A load or store of one scalar at a constant offset from a pointer.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub format: Format,
    pub offset: u32,
    /// The base-2 logarithm of the pointer's declared alignment.
    pub alignment_log2: u8,
    pub is_atomic: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum OpKind {
    Move,
    Freeze,
    /// Returns the second operand if the first is true, and otherwise the third.
    Select,
    Integer(IntegerOp, IntegerFlags),
    /// Truncates or extends an integer of `source_width` bits.
    Resize {
        source_width: u8,
        is_signed: bool,
        flags: IntegerFlags,
    },
    /// Returns whether the ordering of the operands is in `accepted`. `site` is an index into
    /// [`Bytecode::sites`].
    Compare {
        domain: Domain,
        accepted: Orderings,
        site: Option<u32>,
    },
    Float(FloatOp, FastMath),
    Convert {
        conversion: Conversion,
        source_width: u8,
    },
    /// Adds an index times `stride` to a pointer. The index has the operation's width.
    Index {
        stride: u32,
    },
    PointerToInteger,
    PointerDifference,
    /// Returns a pointer to a new instance of this entry of [`Bytecode::private_variables`].
    Allocate(u32),
    Load(Access),
    /// The operands are the pointer and the value.
    Store(Access),
    /// The operands are the destination, the source and the byte count.
    CopyMemory,
    /// The operands are the destination, the byte and the byte count.
    FillMemory,
    Export {
        target: u32,
        channel: u8,
    },
    KillIf,
    /// Faults with this kind unless the operand is true.
    Require(Cause),
    Jump(Label),
    Branch {
        if_true: Label,
        if_false: Label,
    },
    /// Counts a loop iteration. All work-items of a group must execute the same iterations of a
    /// loop that contains a barrier.
    CountIteration {
        has_barrier: bool,
    },
    /// Yields to other work-items. Precedes each atomic operation.
    Yield,
    Barrier,
    Return,
}

#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub kind: OpKind,
    /// The bit width of the result, or of the operands for a comparison, an index or a store.
    pub width: u8,
    pub result: Slot,
    /// Unused operands refer to the constant 0.
    pub operands: [Slot; 3],
}

/// One scalar of a type, with its byte offset in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    pub offset: u32,
    pub format: Format,
    pub width: u8,
}

/// A module-level or private variable.
pub struct Variable {
    /// The description of the variable in messages.
    pub name: String,
    pub size: usize,
    /// Whether the variable is in local memory, so that each work-group has its own instance.
    pub is_local: bool,
    pub initializer: Vec<(Member, Value)>,
}

/// The mechanism that passes an argument to a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// By value, as `size` bytes in the parameter's region.
    Value { size: usize },
    /// As a pointer to global memory, in this slot.
    Buffer(Slot),
    /// As a pointer to local memory, in this slot.
    Local(Slot),
    /// As a pointer that no launch can supply, such as one to private memory.
    Unavailable,
    /// As an input register of a shader, in these slots.
    Register([Slot; 4]),
}

/// A comparison in the source with at least one non-constant operand.
#[derive(Clone, Copy, Debug)]
pub struct ComparisonSite {
    pub width: u8,
    pub is_float: bool,
    /// The bits of the constant operand, if any.
    pub constant: Option<u64>,
}

pub struct Bytecode {
    pub entry: Entry,
    pub ops: Vec<Op>,
    /// The index into `ops` of each label.
    pub labels: Vec<u32>,
    /// The initial slot values of a work-item, including the constants.
    pub initial_slots: Vec<Value>,
    pub parameters: Vec<Binding>,
    pub variables: Vec<Variable>,
    pub private_variables: Vec<Variable>,
    pub export_targets: Vec<String>,
    pub sites: Vec<ComparisonSite>,
}

impl Bytecode {
    pub fn get_first_variable_region(&self) -> u32 {
        region::FIRST_ARGUMENT + self.parameters.len() as u32
    }

    pub fn get_first_private_region(&self) -> u32 {
        self.get_first_variable_region() + self.variables.len() as u32
    }

    /// Returns a description, for messages, of the byte that `pointer` addresses.
    pub fn describe_address(&self, pointer: Value) -> String {
        let (region_id, offset) = pointer.split_pointer();
        let get_relative_index =
            |first: u32| region_id.checked_sub(first).map(|index| index as usize);
        let object = if let Some(index) = get_relative_index(self.get_first_private_region()) {
            self.private_variables[index % self.private_variables.len()].name.clone()
        } else if let Some(index) = get_relative_index(self.get_first_variable_region()) {
            self.variables[index].name.clone()
        } else if let Some(index) = get_relative_index(region::FIRST_ARGUMENT) {
            format!("the buffer of argument {index}")
        } else if let Some(index) = get_relative_index(region::FIRST_CONSTANT_BUFFER) {
            format!("constant buffer {index}")
        } else {
            "the implicit arguments".into()
        };
        format!("byte {} of {object}", offset.cast_signed())
    }
}
