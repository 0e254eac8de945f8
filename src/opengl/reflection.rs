//! Queries the variables and blocks of a linked program.

use glow::*;

use super::context::{Context, call_gl};
use super::error::GlError;
use super::types::ValueType;
use crate::virtual_gpu::Argument;

/// The limit on the length of a name.
const MAX_NAME_BYTES: usize = 4096;

/// An active input, output, uniform or member of a block. It is not a structure.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    /// The name, without the `[0]` that OpenGL appends for an array.
    pub name: String,
    pub type_code: u32,
    pub is_array: bool,
    /// The number of elements, which is 0 if the size of the buffer determines it.
    pub array_size: usize,
    pub location: Option<u32>,
    /// The position in the block, in bytes.
    pub offset: usize,
    pub array_stride: usize,
    pub matrix_stride: usize,
    pub is_row_major: bool,
    /// The size and the stride of the outermost array of a storage block that contains the variable.
    /// The variable describes element 0 of that array.
    pub outer_size: usize,
    pub outer_stride: usize,
}

/// A uniform block or a storage block.
#[derive(Clone, Debug)]
pub struct Block {
    pub name: String,
    /// The size in bytes, in which an array without a declared size has one element.
    pub size: usize,
    pub members: Vec<Variable>,
}

impl Variable {
    pub fn get_value_type(&self) -> Option<ValueType> {
        ValueType::from_code(self.type_code)
    }

    /// Returns the size of all elements without padding, unless the type is opaque.
    pub fn count_bytes(&self) -> Option<usize> {
        let value_type = self.get_value_type()?;
        Some(self.array_size * value_type.count_components() * value_type.scalar.get_size())
    }

    pub fn format_element_name(&self, index: usize) -> String {
        if self.is_array { format!("{}[{index}]", self.name) } else { self.name.clone() }
    }

    /// Returns the offset of each component of array element `index`, in column-major order.
    pub fn iter_offsets(
        &self,
        value_type: ValueType,
        index: usize,
    ) -> impl Iterator<Item = usize> + use<> {
        let (start, scalar_size) =
            (self.offset + index * self.array_stride, value_type.scalar.get_size());
        let [row_stride, column_stride] = match self.is_row_major && value_type.column_count > 1 {
            true => [self.matrix_stride, scalar_size],
            false => [scalar_size, self.matrix_stride],
        };
        (0..value_type.count_components()).map(move |component| {
            let (column, row) =
                (component / value_type.row_count, component % value_type.row_count);
            start + column * column_stride + row * row_stride
        })
    }
}

/// Queries the resources of one interface, such as `GL_UNIFORM`, of `program`.
pub struct InterfaceQuery<'a> {
    pub context: &'a mut Context,
    pub program: u32,
    pub interface: u32,
}

impl InterfaceQuery<'_> {
    pub fn list_variables(&mut self) -> Result<Vec<Variable>, GlError> {
        (0..self.count_resources()?).map(|index| self.get_variable(index)).collect()
    }

    /// Returns the blocks. `variables` are the resources of the interface that has their members.
    pub fn list_blocks(&mut self, variables: &[Variable]) -> Result<Vec<Block>, GlError> {
        let count = self.count_resources()?;
        let get_block = |index| {
            let name = self.get_name(index)?;
            let sizes = self.get_properties(index, &[BUFFER_DATA_SIZE, NUM_ACTIVE_VARIABLES], 2)?;
            let indices = self.get_properties(index, &[ACTIVE_VARIABLES], sizes[1] as usize)?;
            let members = indices.into_iter().filter_map(|index| variables.get(index as usize));
            Ok(Block { name, size: sizes[0] as usize, members: members.cloned().collect() })
        };
        (0..count).map(get_block).collect()
    }

    fn count_resources(&mut self) -> Result<u32, GlError> {
        let (program, interface, count) =
            (self.program, self.interface, Argument::from_capacity(4));
        let reply = call_gl!(
            self.context,
            glGetProgramInterfaceiv(program, interface, ACTIVE_RESOURCES, count)
        )?;
        Ok(reply.into_words()[0])
    }

    fn get_name(&mut self, index: u32) -> Result<String, GlError> {
        let (program, interface, name) =
            (self.program, self.interface, Argument::from_capacity(MAX_NAME_BYTES));
        let reply = call_gl!(
            self.context,
            glGetProgramResourceName(program, interface, index, MAX_NAME_BYTES, 0, name)
        )?;
        Ok(reply.into_string())
    }

    fn get_properties(
        &mut self,
        index: u32,
        properties: &[u32],
        value_count: usize,
    ) -> Result<Vec<i32>, GlError> {
        let (program, interface) = (self.program, self.interface);
        let (names, values) =
            (Argument::from_slice(properties), Argument::from_capacity(4 * value_count));
        let reply = call_gl!(
            self.context,
            glGetProgramResourceiv(
                program,
                interface,
                index,
                properties.len(),
                names,
                value_count,
                0,
                values
            )
        )?;
        Ok(reply.into_words().into_iter().map(u32::cast_signed).collect())
    }

    fn get_variable(&mut self, index: u32) -> Result<Variable, GlError> {
        let mut properties = vec![TYPE, ARRAY_SIZE];
        if matches!(self.interface, UNIFORM | BUFFER_VARIABLE) {
            properties.extend([OFFSET, ARRAY_STRIDE, MATRIX_STRIDE, IS_ROW_MAJOR]);
        }
        match self.interface {
            BUFFER_VARIABLE => properties.extend([TOP_LEVEL_ARRAY_SIZE, TOP_LEVEL_ARRAY_STRIDE]),
            _ => properties.push(LOCATION),
        }
        let values = self.get_properties(index, &properties, properties.len())?;
        let find_value = |property| {
            let index = properties.iter().position(|&candidate| candidate == property)?;
            usize::try_from(values[index]).ok()
        };
        let get_value = |property| find_value(property).unwrap_or(0);
        let name = self.get_name(index)?;
        let array_name = name.strip_suffix("[0]");
        // An outermost array of a basic type is the variable itself.
        let has_outer_array =
            array_name.unwrap_or(&name).contains('[') && get_value(TOP_LEVEL_ARRAY_STRIDE) > 0;
        Ok(Variable {
            type_code: get_value(TYPE) as u32,
            is_array: array_name.is_some(),
            array_size: get_value(ARRAY_SIZE),
            location: find_value(LOCATION).map(|location| location as u32),
            offset: get_value(OFFSET),
            array_stride: get_value(ARRAY_STRIDE),
            matrix_stride: get_value(MATRIX_STRIDE),
            is_row_major: get_value(IS_ROW_MAJOR) != 0,
            outer_size: if has_outer_array { get_value(TOP_LEVEL_ARRAY_SIZE) } else { 1 },
            outer_stride: if has_outer_array { get_value(TOP_LEVEL_ARRAY_STRIDE) } else { 0 },
            name: array_name.unwrap_or(&name).into(),
        })
    }
}
