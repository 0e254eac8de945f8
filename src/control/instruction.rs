//! The fields of a CF instruction that the stack machine reads, decoded once.

use crate::isa::cf::plain;
use crate::isa::{CfFormat, CfInst, CfOp, Instruction};

/// The launch's constants that CF instructions select with `CF_CONST`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ControlConstants {
    /// Bit `n` is boolean constant `n`.
    pub booleans: u32,
    pub loops: [u32; 32],
    /// Bit `n` is set if loop constant `n` is a default that the launch did not specify.
    pub assumed_loops: u32,
}

/// A loop constant (section 3.7.3).
#[derive(Clone, Copy, Debug)]
pub struct LoopConstant {
    /// The `CF_CONST` field that selects the constant.
    pub index: u8,
    pub value: u32,
    /// Whether `value` is a default that the launch did not specify.
    pub is_assumed: bool,
}

impl LoopConstant {
    pub fn get_trip_count(self) -> u32 {
        self.value & 0xfff
    }

    pub fn get_initial_index(self) -> u32 {
        self.value >> 12 & 0xfff
    }

    pub fn get_index_increment(self) -> i32 {
        self.value as i32 >> 24
    }
}

/// A condition test that differs from the default, "the lane is active" (section 3.6.4).
#[derive(Clone, Copy, Debug)]
pub struct ConditionTest {
    /// The value of `COND`, with its boolean constant resolved.
    pub is_true: bool,
    pub whole_quad_mode: bool,
    pub valid_pixel_mode: bool,
}

/// A CF instruction with its constants resolved.
#[derive(Clone, Copy, Debug)]
pub struct ControlInst {
    pub op: CfOp,
    pub address: u32,
    /// The `ADDR` field. For `CALL_FS`, the address of the fetch shader, or 0 if there is none.
    pub target: u32,
    pub pop_count: u8,
    pub call_count: u8,
    /// `None` if `COND` is `ACTIVE` and neither mode bit is set.
    pub test: Option<ConditionTest>,
    pub loop_constant: LoopConstant,
    /// The `JUMPTABLE_SEL` field.
    pub jump_table_selector: u8,
    pub ends_program: bool,
}

/// The successor that an instruction selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    Jump(u32),
    /// Enters the subroutine at this address.
    Call(u32),
    /// Returns to a call that has the `END_OF_PROGRAM` bit.
    End,
}

impl ControlInst {
    /// Decodes `inst`, which is at `address` and branches to `target`. A reserved opcode decodes
    /// as `NOP`.
    pub fn decode(inst: CfInst, address: u32, target: u32, constants: &ControlConstants) -> Self {
        let get_field = |field| if inst.format() == CfFormat::Plain { inst.get(field) } else { 0 };
        let (cond, constant_index) = (get_field(plain::COND), get_field(plain::CF_CONST));
        let boolean = constants.booleans >> constant_index & 1 != 0;
        let test = ConditionTest {
            is_true: [true, false, boolean, !boolean][cond as usize],
            whole_quad_mode: inst.whole_quad_mode(),
            valid_pixel_mode: inst.valid_pixel_mode(),
        };
        Self {
            op: inst.op().unwrap_or(CfOp::NOP),
            address,
            target,
            pop_count: get_field(plain::POP_COUNT) as u8,
            call_count: inst.call_count() as u8,
            test: (cond != 0 || test.whole_quad_mode || test.valid_pixel_mode).then_some(test),
            loop_constant: LoopConstant {
                index: constant_index as u8,
                value: constants.loops[constant_index as usize],
                is_assumed: constants.assumed_loops >> constant_index & 1 != 0,
            },
            jump_table_selector: get_field(plain::JUMPTABLE_SEL) as u8,
            ends_program: inst.ends_program(),
        }
    }

    #[inline(always)]
    pub fn is_condition_true(self) -> bool {
        self.test.is_none_or(|test| test.is_true)
    }

    #[inline(always)]
    pub fn is_whole_quad_mode(self) -> bool {
        self.test.is_some_and(|test| test.whole_quad_mode)
    }

    #[inline(always)]
    pub fn is_valid_pixel_mode(self) -> bool {
        self.test.is_some_and(|test| test.valid_pixel_mode)
    }

    /// Returns the address that executes after this instruction selects `flow`, or `None` if the
    /// program ends. A call with the `END_OF_PROGRAM` bit ends the program when it returns.
    #[inline(always)]
    pub fn get_next_address(self, flow: Flow) -> Option<u32> {
        match flow {
            Flow::Call(target) => Some(target),
            Flow::End => None,
            _ if self.ends_program => None,
            Flow::Next => Some(self.address + 1),
            Flow::Jump(target) => Some(target),
        }
    }
}
