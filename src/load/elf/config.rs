//! The records of `.AMDGPU.config`, which consist of (register address, value) pairs.

use super::ElfError;
use crate::chip::Isa;
use crate::program::{Program, Stage};

pub(super) const SECTION_NAME: &str = ".AMDGPU.config";

/// The address of each stage's `SQ_PGM_RESOURCES` register, before Evergreen and from Evergreen on.
/// A shared address maps to the first stage listed; a kernel is identified by its `SQ_LDS_ALLOC`.
const RESOURCE_REGISTERS: [(Stage, [u32; 2]); 4] = [
    (Stage::Pixel, [0x28850, 0x28844]),
    (Stage::Vertex, [0x28868, 0x28860]),
    (Stage::Geometry, [0x28868, 0x28878]),
    (Stage::Compute, [0x28868, 0x288d4]),
];
const DB_SHADER_CONTROL: u32 = 0x2880c;
const KILL_ENABLE: u32 = 1 << 6;
const SQ_LDS_ALLOC: u32 = 0x288e8;

/// A register's address and value.
type RegisterPair = [[u8; 4]; 2];

/// Returns the stage whose `SQ_PGM_RESOURCES` register has the address `register`.
fn find_stage(register: [u8; 4]) -> Option<Stage> {
    let register = u32::from_le_bytes(register);
    RESOURCE_REGISTERS
        .iter()
        .find(|(_, addresses)| addresses.contains(&register))
        .map(|&(stage, _)| stage)
}

/// Splits `section` into `function_count` records. An empty section yields empty records; any other
/// number of records is an error.
pub(super) fn split_records(
    section: &[u8],
    function_count: usize,
) -> Result<Vec<&[RegisterPair]>, ElfError> {
    let pairs: &[RegisterPair] = section.as_chunks().0.as_chunks().0;
    let records = pairs.chunk_by(|_, &[register, _]| find_stage(register).is_none());
    match records.clone().count() {
        0 => Ok(vec![&[]; function_count]),
        record_count if record_count == function_count => Ok(records.collect()),
        record_count => Err(ElfError::Damaged(format!(
            "{SECTION_NAME} has {record_count} records for {function_count} functions"
        ))),
    }
}

/// Sets the stage, resource counts and kill flag of `program` from `record`.
pub(super) fn apply_record(record: &[RegisterPair], program: &mut Program) {
    for &[register, value] in record {
        let value = u32::from_le_bytes(value);
        match (u32::from_le_bytes(register), find_stage(register)) {
            (DB_SHADER_CONTROL, _) => program.shader.kills = value & KILL_ENABLE != 0,
            (SQ_LDS_ALLOC, _) => {
                program.stage = Some(Stage::Compute);
                program.lds_bytes = Some(value.saturating_mul(4));
            }
            (_, stage @ Some(_)) => {
                program.stage = stage;
                program.gprs = Some(value & 0xff).filter(|&gprs| gprs != 0);
                program.stack_size = Some(value >> 8 & 0xff);
            }
            _ => {}
        }
    }
}

/// Encodes the record of `program`, which has index `program_index` in the object. An unknown GPR
/// count is encoded as a `NUM_GPRS` of 0, which `llc` never emits.
pub(super) fn encode_record(program_index: usize, program: &Program) -> Result<Vec<u8>, ElfError> {
    let check_field = |name: &str, value: u32| match value {
        ..=0xff => Ok(value),
        _ => {
            Err(ElfError::Unwritable(format!("{name} is {value}, and its field holds at most 255")))
        }
    };
    let stack_size = program.stack_size.ok_or(ElfError::MissingStackSize { program_index })?;
    let resources = check_field("NUM_GPRS", program.gprs.unwrap_or(0))?
        | check_field("STACK_SIZE", stack_size)? << 8;
    let stage = program.likely_stage().unwrap_or(Stage::Compute);
    let (_, registers) =
        RESOURCE_REGISTERS.iter().find(|entry| entry.0 == stage).unwrap_or(&RESOURCE_REGISTERS[1]);
    let mut words = vec![registers[usize::from(program.isa() >= Isa::Evergreen)], resources];
    words.extend([DB_SHADER_CONTROL, if program.shader.kills { KILL_ENABLE } else { 0 }]);
    if stage == Stage::Compute {
        words.extend([SQ_LDS_ALLOC, program.lds_bytes.unwrap_or(0).div_ceil(4)]);
    }
    Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
}
