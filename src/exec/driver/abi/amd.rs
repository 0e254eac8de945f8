//! The launch convention of AMD's OpenCL runtime on Evergreen and Cayman.
//!
//! Constant buffer 0 contains the work sizes, and constant buffer 1 the arguments. A global pointer
//! is a byte offset into a UAV, which is written as a RAT and read through several fetch resources.

use std::ops::RangeInclusive;

use super::arguments::{EncodedArguments, encode_arguments};
use crate::chip::Isa;
use crate::exec::driver::bindings::Bindings;
use crate::exec::driver::nd_range::NdRange;
use crate::exec::error::{LaunchError, RunError};
use crate::exec::memory::{Resource, Scope};
use crate::graphics::ElementFormat;
use crate::isa::cf::export;
use crate::isa::fetch::{DATA_FORMAT, vertex};
use crate::isa::{CfFlags, CfOp, FetchFormat, FetchInst, FetchOp, Instruction, RatOp};
use crate::launch::{Buffer, Launch};
use crate::program::{ConstantBuffer, Program, Scalar};

const WORK_SIZE_BANK: u32 = 0;
const ARGUMENT_BANK: u32 = 1;
const SLOT_BYTES: usize = 16;
/// The fetch resource of constant buffer 0.
const FIRST_CONSTANT_RESOURCE: u32 = 128;
/// The resources of the constant buffers with `__constant` data.
const CONSTANT_DATA_RESOURCES: RangeInclusive<u32> = 130..=143;
/// The RATs that are raw buffers. RATs 8 to 10 are the typed "arena" views for sub-dword stores.
const RAW_RATS: [u32; 9] = [0, 1, 2, 3, 4, 5, 6, 7, 11];
/// The resources that read the raw UAVs, with their stride and `DATA_FORMAT`.
const UAV_RESOURCES: [(RangeInclusive<u32>, u32, u32); 4] =
    [(144..=161, 4, 14), (173..=173, 4, 14), (174..=174, 8, 30), (175..=175, 16, 35)];
/// The resources that read the results of RAT atomics.
const RETURN_RESOURCES: RangeInclusive<u32> = 165..=172;

/// Binds the inputs of a kernel from AMD's compiler. Returns its local memory size in bytes.
pub fn bind_kernel(
    program: &Program,
    launch: &Launch,
    range: NdRange,
    bindings: &mut Bindings,
) -> Result<u32, RunError> {
    check_support(program)?;
    let EncodedArguments { values, lds_bytes } = encode_arguments(program, launch, bindings)?;
    let mut slots = Vec::new();
    for (index, bytes) in values.iter().enumerate() {
        // A slot holds at most four vector elements, so `char8` and `short8` occupy two.
        let element =
            program.signature.as_ref().and_then(|signature| signature.parameters[index].element);
        let chunk_size = element.map_or(SLOT_BYTES, |scalar| (4 * scalar.size()).min(SLOT_BYTES));
        for chunk in bytes.chunks(chunk_size) {
            slots.extend(chunk);
            slots.resize(slots.len().next_multiple_of(SLOT_BYTES), 0);
        }
    }
    bindings.constants.entry(Some(WORK_SIZE_BANK)).or_insert(build_work_size_block(range));
    bindings.constants.entry(Some(ARGUMENT_BANK)).or_insert(convert_to_words(&slots));
    bind_constant_data(program, launch, bindings)?;

    // Only a kernel that reads no argument can rely on where its buffer is in the UAV.
    let has_no_pointers = !list_locked_banks(program).any(|bank| bank == ARGUMENT_BANK);
    let is_single_buffer = launch.args.iter().filter_map(|arg| arg.buffer()).count() == 1;
    let scope = if has_no_pointers && is_single_buffer { Scope::Region(0) } else { Scope::Global };
    bindings.rats.extend(RAW_RATS.map(|rat| (rat, scope)));
    for (ids, stride, data_format) in UAV_RESOURCES {
        let format = FetchInst::new(program.isa(), FetchOp::VFETCH)
            .and_then(|inst| ElementFormat::from_fetch(inst.with(DATA_FORMAT, data_format)))
            .expect("every ISA has vertex fetches of 32-bit floats");
        bindings.resources.extend(ids.map(|id| (id, Resource::new(scope, stride, format))));
    }
    RETURN_RESOURCES.for_each(|id| bindings.bind_resource(id, Scope::RatReturn, 4));
    Ok(lds_bytes)
}

fn build_work_size_block(range: NdRange) -> Vec<u32> {
    let extend = |[x, y, z]: [u32; 3], w| [x, y, z, w];
    let flat_offset = range.offset.into_iter().fold(1, u32::wrapping_mul);
    [
        extend(range.global, range.dimensions),
        extend(range.local, 0),
        extend(range.groups, 0),
        [0; 4], // Private memory that is emulated in global memory.
        [0; 4], // Local memory that is emulated in global memory.
        [0.0, 0.5, 1.0, 2.0].map(f32::to_bits),
        extend(range.offset, flat_offset),
        [0; 4], // The first group id, where the runtime splits a launch.
    ]
    .concat()
}

/// Returns `bytes` as words, padded to whole slots.
fn convert_to_words(bytes: &[u8]) -> Vec<u32> {
    pad_to_slots(Buffer::from_bytes(Scalar::U8, bytes).words())
}

fn pad_to_slots(words: &[u32]) -> Vec<u32> {
    let mut padded = words.to_vec();
    padded.resize(words.len().next_multiple_of(SLOT_BYTES / 4), 0);
    padded
}

/// Binds constant buffers 2 and up, both for the constant cache and as fetch resources.
fn bind_constant_data(
    program: &Program,
    launch: &Launch,
    bindings: &mut Bindings,
) -> Result<(), RunError> {
    for (&bank, source) in &program.constant_buffers {
        let words = match source {
            ConstantBuffer::Data(bytes) => Some(convert_to_words(bytes)),
            ConstantBuffer::Argument(index) => {
                launch.args.get(*index).and_then(|arg| Some(pad_to_slots(arg.buffer()?.words())))
            }
        };
        bindings.constants.entry(Some(bank)).or_insert(words.unwrap_or_default());
    }
    let fetched_banks = program
        .all_fetches()
        .filter(|(_, inst)| inst.op() == Some(FetchOp::VFETCH))
        .map(|(_, inst)| inst.get(vertex::BUFFER_ID))
        .filter(|id| CONSTANT_DATA_RESOURCES.contains(id))
        .map(|id| id - FIRST_CONSTANT_RESOURCE);
    for bank in fetched_banks.chain(list_locked_banks(program)) {
        let words = bindings.constants.get(&Some(bank));
        let words = words.ok_or(LaunchError::UndefinedConstantBuffer { bank })?;
        let id = FIRST_CONSTANT_RESOURCE + bank;
        if CONSTANT_DATA_RESOURCES.contains(&id) && !bindings.resources.contains_key(&id) {
            bindings.bind_constant_resource(id, bank, words.clone())?;
        }
    }
    Ok(())
}

fn list_locked_banks(program: &Program) -> impl Iterator<Item = u32> {
    let clauses = program
        .control_flow()
        .filter(|(_, inst)| inst.is(CfFlags::ALU_CLAUSE) || inst.op() == Some(CfOp::ALU_EXTENDED));
    clauses.flat_map(|(_, inst)| inst.locks()).filter(|lock| lock.mode != 0).map(|lock| lock.bank)
}

/// Rejects a kernel that needs runtime state for which no description was found.
fn check_support(program: &Program) -> Result<(), RunError> {
    let reject = |feature: &str, cf| {
        Err(RunError::Unsupported { feature: format!("{feature} in AMD's launch convention"), cf })
    };
    if program.isa() < Isa::Evergreen {
        return reject("R600 and R700 kernels", None);
    }
    if program.all_fetches().any(|(_, inst)| inst.format() == FetchFormat::Texture) {
        return reject("image reads", None);
    }
    let typed_write = program.control_flow().find(|(_, inst)| {
        inst.is(CfFlags::RAT)
            && (inst.rat_op() == Some(RatOp::STORE_TYPED)
                || !RAW_RATS.contains(&inst.get(export::RAT_ID)))
    });
    typed_write.map_or(Ok(()), |(address, _)| reject("image and arena UAV writes", Some(address)))
}

/// Rejects a launch whose kernel reads a constant that [`bind_kernel`] could not supply.
pub fn check_unbound_read(bank: Option<u32>, dword: u32) -> Result<(), RunError> {
    match bank {
        Some(WORK_SIZE_BANK) => Err(RunError::Unsupported {
            feature: format!(
                "the data segment, printf buffer and region size of AMD's runtime (CB0[{}])",
                dword / 4
            ),
            cf: None,
        }),
        Some(ARGUMENT_BANK) => Err(LaunchError::EmptyArgumentSlot { slot: dword / 4 }.into()),
        _ => Ok(()),
    }
}
