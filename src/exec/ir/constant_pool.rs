//! Assigns read-only vector registers to the constants of all ALU clauses.

use rustc_hash::FxHashMap;

use crate::exec::registers::VReg;

#[derive(Default)]
pub struct ConstantPool {
    registers: FxHashMap<u32, VReg>,
}

impl ConstantPool {
    /// Assigns a register to `bits`, unless it has one or none is left.
    pub fn add_constant(&mut self, bits: u32) {
        if let Some(index) = VReg::CONSTANTS.clone().nth(self.registers.len()) {
            self.registers.entry(bits).or_insert(VReg(index));
        }
    }

    pub fn find_register(&self, bits: u32) -> Option<VReg> {
        self.registers.get(&bits).copied()
    }

    /// Iterates over each constant with its register, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (u32, VReg)> {
        self.registers.iter().map(|(&bits, &register)| (bits, register))
    }
}
