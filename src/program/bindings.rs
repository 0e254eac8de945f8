//! The GLSL bindings and input types that a shader's file declares.

use std::collections::BTreeMap;

use super::ShaderInterface;

/// A GLSL interface block, or one element of an array of blocks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// Whether the block is a storage block or a uniform block.
    pub kind: BlockKind,
    /// The block's constant buffer number, or its RAT number minus [`ShaderInterface::rat_base`].
    pub slot: u32,
    /// The block's `layout(binding)`, or 0 if the source has none.
    pub binding: u32,
    /// The block's instance name, or the name of its first member.
    pub name: String,
}

/// The storage qualifier of a [`Block`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(ascii_case_insensitive, serialize_all = "lowercase")]
pub enum BlockKind {
    /// The `buffer` qualifier.
    Storage,
    /// The `uniform` qualifier.
    Uniform,
}

/// An input whose type a file can declare.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TypedInput {
    /// The attribute in this GPR.
    Gpr(u32),
    /// The texture in this unit.
    Texture(u32),
    /// The storage buffer in this slot.
    Storage(u32),
    /// Every word of the constant buffer with this number.
    Constants(u32),
    /// The uniform with this name.
    Uniform(String),
}

/// The class of an input's components, which selects its default values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(ascii_case_insensitive, serialize_all = "lowercase")]
pub enum ValueType {
    /// A float, or half of a double.
    Float,
    /// A signed or unsigned integer.
    Integer,
    /// All bits clear or all bits set.
    Boolean,
}

impl ShaderInterface {
    /// Returns the blocks of `kind`, in the order in which their command-line options bind them.
    pub fn get_blocks(&self, kind: BlockKind) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }

    /// Maps each key of [`Launch::constants`](crate::launch::Launch::constants) to the uniform
    /// block that it sets. Ascending keys follow the binding order, regardless of the slots that
    /// the compiler assigned.
    pub(crate) fn map_constant_buffers(&self) -> BTreeMap<u32, &Block> {
        let mut keys: Vec<_> =
            self.get_blocks(BlockKind::Uniform).map(|block| block.slot).collect();
        keys.sort_unstable();
        keys.into_iter().zip(self.get_blocks(BlockKind::Uniform)).collect()
    }
}
