//! The register file of the command processor, and the buffers that its address registers refer to.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::chip::Isa;
use crate::graphics::{Address, SharedBuffer};

/// The end of the register address space, in bytes.
const ADDRESS_SPACE_END: u32 = 0x4_0000;
/// The context registers. Compute packets have their own copy, which is stored directly after them.
pub const CONTEXT_REGISTERS: Range<u32> = 0x2_8000..0x2_9000;

/// A bit range of a register.
#[derive(Clone, Copy)]
pub struct RegisterField {
    pub name: &'static str,
    /// The register's byte address, the lowest bit and the width on each ISA. The width is 0 if the ISA
    /// lacks the field.
    pub locations: [(u32, u32, u32); 4],
}

impl RegisterField {
    pub fn get_address(self, isa: Isa) -> u32 {
        self.locations[isa as usize].0
    }

    pub fn exists_on(self, isa: Isa) -> bool {
        self.locations[isa as usize].2 != 0
    }
}

/// Declares a constant for each field.
///
/// A location is `[address high:low]`, `[address bit]`, `[address]` for a whole register, or `[]` if the
/// field does not exist. A field has one location for all ISAs, two for R600/R700 and Evergreen/Cayman,
/// or one for each of the four ISAs.
macro_rules! register_fields {
    ($($(#[$doc:meta])* $name:ident = $([$($location:tt)*])+;)*) => {$(
        $(#[$doc])*
        pub const $name: RegisterField = RegisterField {
            name: stringify!($name),
            locations: $crate::isa::expand_per_isa([$(register_fields!(@location $($location)*)),+]),
        };
    )*};
    (@location) => { (0, 0, 0) };
    (@location $address:literal) => { ($address, 0, 32) };
    (@location $address:literal $bit:literal) => { ($address, $bit, 1) };
    (@location $address:literal $high:literal : $low:literal) => { ($address, $low, $high - $low + 1) };
}
pub(super) use register_fields;

/// The registers during one submission. All start as 0.
pub struct RegisterFile {
    isa: Isa,
    is_compute: bool,
    values: Vec<u32>,
    /// The buffer of the relocation that followed the last write to each address register.
    buffers: FxHashMap<u32, SharedBuffer>,
}

impl RegisterFile {
    pub fn new(isa: Isa) -> Self {
        Self {
            isa,
            is_compute: false,
            values: vec![0; ADDRESS_SPACE_END as usize / 4],
            buffers: FxHashMap::default(),
        }
    }

    /// Selects the context registers of compute packets or those of graphics packets.
    pub fn select_context(&mut self, is_compute: bool) {
        self.is_compute = is_compute;
    }

    fn translate_address(&self, address: u32) -> u32 {
        let is_copied = self.is_compute && CONTEXT_REGISTERS.contains(&address);
        address + if is_copied { CONTEXT_REGISTERS.len() as u32 } else { 0 }
    }

    /// Sets the register at byte `address`, which has no effect outside the address space.
    pub fn write_register(&mut self, address: u32, value: u32) {
        let address = self.translate_address(address);
        if let Some(register) = self.values.get_mut(address as usize / 4) {
            *register = value;
        }
    }

    pub fn read_register(&self, address: u32) -> u32 {
        self.values.get(self.translate_address(address) as usize / 4).copied().unwrap_or(0)
    }

    /// Sets or clears the buffer that the register at `address` refers to.
    pub fn bind_buffer(&mut self, address: u32, buffer: Option<SharedBuffer>) {
        let address = self.translate_address(address);
        match buffer {
            Some(buffer) => self.buffers.insert(address, buffer),
            None => self.buffers.remove(&address),
        };
    }

    pub fn as_view(&self) -> Registers<'_> {
        Registers { file: self, offset: 0 }
    }
}

/// Reads the fields of one element of a register array, or of the whole file.
#[derive(Clone, Copy)]
pub struct Registers<'a> {
    file: &'a RegisterFile,
    /// The number of bytes that is added to the address of each field.
    offset: u32,
}

impl Registers<'_> {
    pub fn get_isa(self) -> Isa {
        self.file.isa
    }

    pub fn is_evergreen_or_later(self) -> bool {
        self.file.isa >= Isa::Evergreen
    }

    /// Returns element `index` of an array whose elements are `stride` bytes apart.
    #[must_use]
    pub fn select_element(self, index: u32, stride: u32) -> Self {
        Self { offset: self.offset + index * stride, ..self }
    }

    /// Returns the value of `field`, or 0 if the ISA lacks it.
    pub fn get(self, field: RegisterField) -> u32 {
        let (address, low, width) = field.locations[self.file.isa as usize];
        let mask = ((1u64 << width) - 1) as u32;
        self.file.read_register(address + self.offset) >> low & mask
    }

    /// Returns whether `field` is nonzero.
    pub fn has(self, field: RegisterField) -> bool {
        self.get(field) != 0
    }

    /// Returns the value of `field` as a two's complement number.
    pub fn get_signed(self, field: RegisterField) -> i32 {
        let padding = 32 - field.locations[self.file.isa as usize].2.max(1);
        (self.get(field) << padding) as i32 >> padding
    }

    pub fn get_float(self, field: RegisterField) -> f32 {
        f32::from_bits(self.get(field))
    }

    /// Returns `N` consecutive registers, starting with `first`.
    pub fn get_array<const N: usize>(self, first: RegisterField) -> [u32; N] {
        std::array::from_fn(|index| self.select_element(index as u32, 4).get(first))
    }

    /// Returns the address in `field`, which counts units of `unit_size` bytes. Returns `None` if no
    /// relocation names its buffer.
    pub fn get_address(self, field: RegisterField, unit_size: u32) -> Option<Address> {
        let address = field.get_address(self.file.isa) + self.offset;
        let buffer = self.file.buffers.get(&self.file.translate_address(address))?;
        Some(Address { buffer: buffer.clone(), offset: self.get(field).saturating_mul(unit_size) })
    }
}
