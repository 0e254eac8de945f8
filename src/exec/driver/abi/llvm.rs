//! LLVM's launch convention.
//!
//! Constant buffer 0 is the parameter block. It contains the work sizes, the arguments, the number of
//! dimensions and the global offset, in that order.

use super::arguments::{EncodedArguments, encode_arguments};
use crate::exec::driver::bindings::{Bindings, ConstantReads};
use crate::exec::driver::nd_range::NdRange;
use crate::exec::error::LaunchError;
use crate::exec::memory::Scope;
use crate::isa::fetch::vertex;
use crate::isa::{FetchOp, Instruction};
use crate::launch::{Arg, Buffer, Launch};
use crate::program::{ParameterKind, Program, Scalar};

const GLOBAL_RESOURCE: u32 = 1;
const CONSTANT_DATA_RESOURCE: u32 = 2;
const PARAMETER_RESOURCE: u32 = 3;
/// The index of the first argument's dword in the parameter block.
const FIRST_ARGUMENT_DWORD: u32 = 9;
const POINTER_BYTES: usize = 4;

/// Binds the inputs of a kernel, and returns its local memory size in bytes.
///
/// If the arguments could not be validated against a signature, it also returns the index of the
/// dword that follows them, for [`validate_argument_reads`].
pub fn bind_kernel(
    program: &Program,
    launch: &Launch,
    range: NdRange,
    bindings: &mut Bindings,
) -> Result<(u32, Option<u32>), LaunchError> {
    let EncodedArguments { values, lds_bytes } = encode_arguments(program, launch, bindings)?;
    let arguments = pack_arguments(program, &launch.args, values);
    let NdRange { dimensions, global, local, groups, offset } = range;
    let block = [&groups, &global, &local, arguments.words(), &[dimensions], &offset].concat();
    let block = bindings.constants.entry(Some(0)).or_insert(block).clone();
    bindings.bind_driver_buffer(PARAMETER_RESOURCE, "the parameter block".into(), block, 1)?;

    let reads_constant_data = iter_fetch_offsets(program, CONSTANT_DATA_RESOURCE).next().is_some();
    let is_overridden =
        program.relocations.is_empty() && launch.constants.contains_key(&CONSTANT_DATA_RESOURCE);
    if reads_constant_data && !is_overridden {
        let words = Buffer::from_bytes(Scalar::U8, &program.constant_data).words().to_vec();
        let name = "the program's constant data".into();
        bindings.bind_driver_buffer(CONSTANT_DATA_RESOURCE, name, words, 1)?;
    }
    bindings.bind_resource(GLOBAL_RESOURCE, Scope::Global, 1);
    bindings.rats.insert(0, Scope::Global);

    let is_unvalidated = program.signature.is_none() && !launch.constants.contains_key(&0);
    let end_dword = FIRST_ARGUMENT_DWORD + arguments.words().len() as u32;
    Ok((lds_bytes, is_unvalidated.then_some(end_dword)))
}

/// Concatenates the encoded `values` of `args`. Each is aligned relative to the first argument, not
/// to the start of the parameter block.
fn pack_arguments(program: &Program, args: &[Arg], values: Vec<Vec<u8>>) -> Buffer {
    let mut bytes = Vec::new();
    for (index, (arg, value)) in args.iter().zip(values).enumerate() {
        let kind = program.signature.as_ref().map(|signature| signature.parameters[index].kind);
        let alignment = match (kind, arg) {
            (Some(ParameterKind::Value { align, .. }), _) | (_, &Arg::Value { align, .. }) => align,
            _ => POINTER_BYTES,
        };
        bytes.resize(bytes.len().next_multiple_of(alignment.max(1)), 0);
        bytes.extend(value);
    }
    Buffer::from_bytes(Scalar::U8, &bytes)
}

fn iter_fetch_offsets(program: &Program, resource_id: u32) -> impl Iterator<Item = u32> {
    program
        .all_fetches()
        .filter(move |(_, inst)| {
            inst.op() == Some(FetchOp::VFETCH) && inst.get(vertex::BUFFER_ID) == resource_id
        })
        .map(|(_, inst)| inst.get(vertex::OFFSET))
}

/// Rejects a launch whose kernel appears to read more arguments than `argument_count`, which end
/// before `end_dword`.
///
/// An object file has no signature, so this is a heuristic. The number of dimensions and the global
/// offset follow the arguments, and a kernel that reads the former nearly always reads the offset's x.
pub fn validate_argument_reads(
    program: &Program,
    reads: &ConstantReads,
    end_dword: u32,
    argument_count: usize,
) -> Result<(), LaunchError> {
    let cached = reads.iter().filter(|(bank, _)| *bank == Some(0)).map(|&(_, dword)| dword);
    let fetched = iter_fetch_offsets(program, PARAMETER_RESOURCE).map(|offset| offset / 4);
    let trailing_dwords: Vec<u32> =
        cached.chain(fetched).filter_map(|dword| dword.checked_sub(end_dword)).collect();
    let [dimensions, x, y, z] = [0, 1, 2, 3].map(|dword| trailing_dwords.contains(&dword));
    let is_plausible =
        trailing_dwords.iter().all(|&dword| dword < 4) && (!dimensions || x && (y || !z));
    if trailing_dwords.is_empty() || is_plausible && argument_count > 0 {
        return Ok(());
    }
    Err(LaunchError::ReadPastArguments { argument_count })
}
