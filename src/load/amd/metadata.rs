//! A kernel's metadata: lines such as `;pointer:out:i32:1:1:0:uav:11:4:RW:0:0`.
//!
//! The fields are those that `AMDILKernelManager.cpp` of AMD's LLVM back end writes.

use super::AmdError;
use crate::program::{ConstantBuffer, Parameter, ParameterKind, Program, Scalar, Signature};

/// Sets the signature, local memory size and required work-group size of `kernel` from `text`.
pub(super) fn apply_metadata(text: &str, kernel: &mut Program) -> Result<(), AmdError> {
    let mut parameters = Some(Vec::new());
    for line in text.split(['\n', '\0']).map(str::trim) {
        let fields: Vec<_> = line.trim_start_matches(';').split(':').collect();
        apply_line(&fields, &mut parameters, kernel).ok_or_else(|| {
            AmdError::Damaged(format!("invalid metadata line `{}`", line.escape_debug()))
        })?;
    }
    kernel.signature = parameters.map(|parameters| Signature { parameters });
    Ok(())
}

/// Applies the metadata line `fields` to `parameters` and `kernel`. Returns `None` if the line is
/// invalid. Sets `parameters` to `None` for an argument that a [`Signature`] cannot describe.
fn apply_line(
    fields: &[&str],
    parameters: &mut Option<Vec<Parameter>>,
    kernel: &mut Program,
) -> Option<()> {
    let (name, type_name, kind) = match *fields {
        ["pointer", name, type_name, _, _, _, address_space, id, _, ref qualifiers @ ..] => {
            if let ("hc", Some(previous)) = (address_space, &parameters) {
                let argument = ConstantBuffer::Argument(previous.len());
                kernel.constant_buffers.insert(id.parse().ok().filter(|&id| id < 16)?, argument);
            }
            let kind = match address_space {
                "uav" => {
                    Some(ParameterKind::Buffer { writable: qualifiers.first() != Some(&"RO") })
                }
                "hc" | "c" => Some(ParameterKind::Buffer { writable: false }),
                "hl" => Some(ParameterKind::Local),
                _ => None,
            };
            (name, format!("{type_name}*"), kind)
        }
        ["value", name, type_name, count, _, _] => {
            let count = usize::from(count.parse::<u16>().ok()?);
            let kind = match parse_scalar(type_name) {
                Some(scalar) => {
                    let size = scalar.size() * count.next_power_of_two();
                    Some(ParameterKind::Value { size, align: size })
                }
                None => (type_name == "struct")
                    .then_some(ParameterKind::Value { size: count, align: 1 }),
            };
            (name, type_name.to_owned(), kind)
        }
        ["image" | "counter" | "sema", name, ..] => (name, String::new(), None),
        ["pointer" | "value", ..] => return None,
        ["memory", "hwlocal", byte_count] => {
            kernel.lds_bytes = Some(byte_count.parse().ok()?);
            return Some(());
        }
        ["cws", x, y, z] => {
            kernel.local_size = Some([x.parse().ok()?, y.parse().ok()?, z.parse().ok()?]);
            return Some(());
        }
        // The argument's type as written in the source. Only this line has the signedness of a
        // pointer's element type.
        ["reflection", index, type_name] => {
            let index: usize = index.parse().ok()?;
            if let Some(parameter) =
                parameters.as_mut().and_then(|parameters| parameters.get_mut(index))
            {
                let name = parameter.declaration.rsplit(' ').next()?;
                parameter.declaration = format!("{type_name} {name}");
                let scalar_name = type_name.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
                parameter.element = Scalar::from_opencl_name(scalar_name).or(parameter.element);
            }
            return Some(());
        }
        _ => return Some(()),
    };
    *parameters = parameters.take().zip(kind).map(|(mut parameters, kind)| {
        let element = parse_scalar(type_name.trim_end_matches('*'));
        parameters.push(Parameter { declaration: format!("{type_name} {name}"), kind, element });
        parameters
    });
    Some(())
}

/// Parses a scalar type name. Integer types are spelled `i32` or `u32`, and floating-point types as
/// in OpenCL C.
fn parse_scalar(type_name: &str) -> Option<Scalar> {
    type_name.parse().ok().or_else(|| Scalar::from_opencl_name(type_name))
}
