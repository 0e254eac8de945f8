//! Generates the statements that fill a variable with undefined values.

use std::collections::BTreeMap;
use std::fmt::Write;

use glsl_lang::ast::*;
use glsl_lang::transpiler::glsl::{FormattingState, show_type_specifier_non_array};

use crate::opengl::ValueType;

#[derive(Default)]
pub struct VariableFiller {
    /// The members of each named structure.
    structures: BTreeMap<String, Vec<StructFieldSpecifier>>,
    value_count: u32,
}

pub fn format_type(specifier: &TypeSpecifierNonArray) -> String {
    let mut name = String::new();
    let _ = show_type_specifier_non_array(&mut name, specifier, &mut FormattingState::default());
    name
}

/// Returns whether `qualifier` includes `storage`.
pub fn has_storage(qualifier: Option<&TypeQualifier>, storage: &StorageQualifierData) -> bool {
    let mut specifiers = qualifier.into_iter().flat_map(|qualifier| &qualifier.qualifiers);
    specifiers.any(|specifier| matches!(&**specifier, TypeQualifierSpecData::Storage(other) if **other == *storage))
}

fn count_dimensions(specifier: Option<&ArraySpecifier>) -> usize {
    specifier.map_or(0, |specifier| specifier.dimensions.len())
}

impl VariableFiller {
    /// Returns the statements for the variables of `list` that have no initializer.
    pub fn fill_declarators(&mut self, list: &InitDeclaratorList) -> String {
        let (head, specifier) = (&list.head, &list.head.ty.ty);
        if let TypeSpecifierNonArrayData::Struct(structure) = &*specifier.ty
            && let Some(name) = &structure.name
        {
            self.structures.insert(name.as_str().into(), structure.fields.clone());
        }
        let first = head.name.iter().map(|name| (name, &head.array_specifier, &head.initializer));
        let others = list
            .tail
            .iter()
            .map(|other| (&other.ident.ident, &other.ident.array_spec, &other.initializer));
        let uninitialized = first.chain(others).filter(|(name, _, initializer)| {
            initializer.is_none() && !name.as_str().starts_with("gl_")
        });
        uninitialized
            .map(|(name, array, _)| self.fill_variable(name.as_str(), specifier, array.as_ref()))
            .collect()
    }

    /// Returns the statements for the members of `block`.
    pub fn fill_block(&mut self, block: &Block) -> String {
        match &block.identifier {
            _ if block.name.as_str().starts_with("gl_") => String::new(),
            Some(instance) => {
                self.fill_members(&format!("{}.", instance.ident.as_str()), &block.fields)
            }
            None => self.fill_members("", &block.fields),
        }
    }

    /// Returns the statements for `target`, which has the type `specifier` and the dimensions `array`.
    pub fn fill_variable(
        &mut self,
        target: &str,
        specifier: &TypeSpecifier,
        array: Option<&ArraySpecifier>,
    ) -> String {
        let (mut loops, mut element) = (String::new(), target.to_owned());
        for _ in 0..count_dimensions(array) + count_dimensions(specifier.array_specifier.as_ref()) {
            let index = format!("r600emu_i{}", self.allocate_id());
            let _ =
                write!(loops, "for (int {index} = 0; {index} < {element}.length(); {index}++) ");
            let _ = write!(element, "[{index}]");
        }
        let members = match &*specifier.ty {
            TypeSpecifierNonArrayData::Struct(structure) => Some(structure.fields.clone()),
            TypeSpecifierNonArrayData::TypeName(name) => {
                self.structures.get(name.as_str()).cloned()
            }
            _ => None,
        };
        let body = match members {
            Some(members) => self.fill_members(&format!("{element}."), &members),
            None => self.fill_value(&element, &format_type(&specifier.ty)),
        };
        format!("{loops}{{ {body} }}")
    }

    /// Returns the assignment for `target`, unless `type_name` is opaque.
    pub fn fill_value(&mut self, target: &str, type_name: &str) -> String {
        let Some(value_type) = ValueType::from_name(type_name) else { return String::new() };
        let values: Vec<_> = (0..value_type.count_components())
            .map(|_| format!("r600emu_garbage({}u)", self.allocate_id()))
            .collect();
        format!("{target} = {type_name}({});", values.join(", "))
    }

    fn fill_members(&mut self, prefix: &str, members: &[StructFieldSpecifier]) -> String {
        let declarators = members
            .iter()
            .flat_map(|member| member.identifiers.iter().map(move |name| (name, &member.ty)));
        declarators
            .map(|(name, specifier)| {
                self.fill_variable(
                    &format!("{prefix}{}", name.ident.as_str()),
                    specifier,
                    name.array_spec.as_ref(),
                )
            })
            .collect()
    }

    fn allocate_id(&mut self) -> u32 {
        self.value_count += 1;
        self.value_count
    }
}
