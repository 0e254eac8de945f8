//! Extracts kernel signatures from LLVM IR.

use std::collections::HashMap;

use super::ir::{self, Function, Module};
use crate::program::{Parameter, ParameterKind, Scalar, Signature, Stage};

/// An entry point: a kernel or shader that the source defines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The symbol name.
    pub name: String,
    /// The stage that the calling convention specifies.
    pub stage: Stage,
    /// The arguments of a kernel. A shader has no signature, because its parameters are registers.
    pub signature: Option<Signature>,
    /// The value of `reqd_work_group_size`.
    pub local_size: Option<[u32; 3]>,
}

/// Returns the kernels and shaders that the IR `text` defines.
pub(super) fn parse_entries(text: &str) -> Vec<Entry> {
    let module = Module::from_text(text);
    module.functions.iter().filter_map(|function| Entry::from_function(&module, function)).collect()
}

impl Entry {
    /// Returns `None` if `function` is neither a kernel nor a shader.
    pub(crate) fn from_function(module: &Module, function: &Function) -> Option<Self> {
        let stage = function.get_stage()?;
        let is_kernel = function.prefix.contains("_kernel");
        let size = module.list_attached_items(function, "reqd_work_group_size");
        let size: Vec<u32> =
            size.iter().filter_map(|item| ir::split_type(item).1.parse().ok()).collect();
        Some(Self {
            name: function.name.trim_matches('"').to_owned(),
            stage,
            signature: is_kernel.then(|| parse_signature(module, function)).flatten(),
            local_size: size.try_into().ok(),
        })
    }
}

fn parse_signature(module: &Module, function: &Function) -> Option<Signature> {
    let [names, types, base_types, qualifiers] = ["name", "type", "base_type", "type_qual"]
        .map(|key| module.list_attached_items(function, &format!("kernel_arg_{key}")));
    let pointee_types = find_pointee_types(function);
    let parse_parameter = |(index, text): (usize, &&str)| {
        let (ty, attributes) = ir::split_type(text);
        let is_const = qualifiers.get(index).is_some_and(|qualifier| qualifier.contains("const"));
        let pass_by_value =
            |ty| module.get_layout(ty).map(|(size, align)| ParameterKind::Value { size, align });
        let kind = match (parse_by_reference_type(attributes), ir::parse_address_space(ty)) {
            (Some(pointee), _) => pass_by_value(pointee)?,
            (None, None) => pass_by_value(ty)?,
            (None, Some(3)) => ParameterKind::Local,
            (None, Some(address_space)) => ParameterKind::Buffer {
                writable: address_space != 4 && !is_const && !attributes.contains("readonly"),
            },
        };
        let declaration = match (types.get(index), names.get(index)) {
            (Some(ty), Some(name)) => format!("{ty} {name}"),
            _ => ir::find_names(attributes, '%')
                .last()
                .map_or(ty.to_owned(), |name| format!("{ty} %{name}")),
        };
        let element = match base_types.get(index) {
            Some(base_type) => parse_opencl_scalar(base_type),
            None => ir::parse_scalar(ty).or_else(|| ir::parse_scalar(pointee_types.get(&index)?)),
        };
        Some(Parameter { declaration, kind, element })
    };
    let parameters = function.parameters.iter().enumerate().map(parse_parameter);
    Some(Signature { parameters: parameters.collect::<Option<_>>()? })
}

/// Returns the type in the `byref` or `byval` attribute of a parameter, which passes a structure
/// through a pointer.
pub(crate) fn parse_by_reference_type(attributes: &str) -> Option<&str> {
    let offset = attributes.find("byref(").or_else(|| attributes.find("byval("))?;
    Some(ir::split_bracketed(&attributes[offset + "byref".len()..])?.0)
}

fn parse_opencl_scalar(base_type: &str) -> Option<Scalar> {
    Scalar::from_opencl_name(
        base_type.split(|c: char| !c.is_ascii_alphabetic() && c != '_').next()?,
    )
}

/// Maps the index of each pointer parameter of `function` to its pointee type: the first structure
/// that it indexes, or the first type that is accessed through it.
pub(crate) fn find_pointee_types<'a>(function: &Function<'a>) -> HashMap<usize, &'a str> {
    let parameters = function.parameters.iter().enumerate();
    let mut base_parameters: HashMap<_, _> = parameters
        .filter(|(_, text)| ir::parse_address_space(ir::split_type(text).0).is_some())
        .filter_map(|(index, text)| Some((ir::find_names(text, '%').last()?, index)))
        .collect();
    let mut types = HashMap::new();
    for line in function.body.lines() {
        let Some(instruction) = ir::Instruction::from_line(line) else { continue };
        let find_base_parameter =
            |text| ir::find_names(text, '%').find_map(|name| base_parameters.get(name).copied());
        if let Some(access) = instruction.get_memory_access() {
            if let Some(index) = find_base_parameter(access.pointer) {
                types.entry(index).or_insert(access.ty);
            }
        } else if ["getelementptr", "bitcast", "phi", "select"].contains(&instruction.opcode)
            && let (Some(result), Some(index)) =
                (instruction.result, find_base_parameter(instruction.operand_text))
        {
            base_parameters.insert(&result[1..], index);
            let ty = ir::split_type(ir::skip_to_type(instruction.operand_text)).0;
            if instruction.opcode == "getelementptr" && ty.starts_with(['%', '{']) {
                types.entry(index).or_insert(ty);
            }
        }
    }
    types
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn infer_signature_from_types_and_accesses() {
        let text = "define void @helper() {\n ret void\n}\n\
            define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(3) %l, <3 x i16> %v) {\n\
              %p = getelementptr i8, ptr addrspace(1) %out, i32 4\n\
              store volatile float 1.0, ptr addrspace(1) %p\n ret void\n}";
        let [entry] = &parse_entries(text)[..] else { panic!("expected one kernel") };
        let parameters = &entry.signature.as_ref().unwrap().parameters;
        let actual: Vec<_> =
            parameters.iter().map(|parameter| (parameter.kind, parameter.element)).collect();
        let expected = [
            (ParameterKind::Buffer { writable: true }, Some(Scalar::F32)),
            (ParameterKind::Local, None),
            (ParameterKind::Value { size: 8, align: 8 }, Some(Scalar::U16)),
        ];
        assert_eq!(actual, expected);
        assert_eq!(parameters[2].declaration, "<3 x i16> %v");
    }
}
