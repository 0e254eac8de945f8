//! The distinct shaders of a session. Each is checked once.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::check::{Checked, check};
use crate::chip::Chip;
use crate::exec::{ExecutableCache, Occupancy};
use crate::finalize;
use crate::graphics::{TextureFetch, get_id_base};
use crate::isa::cf::{clause, export};
use crate::isa::fetch::{texture, vertex};
use crate::isa::{CfFlags, CfOp, FetchFormat, FetchOp, Instruction};
use crate::program::{Convention, HardwareStage, MAX_PROGRAMS, Program, ShaderInterface, Stage};
use crate::stack::{Needs, Rule, StackValidator};

/// The limit on the total size of all shaders, in 64-bit words.
const MAX_TOTAL_WORDS: usize = 1 << 26;
/// The number of resource, sampler or constant buffer ids that an instruction can address.
const ID_COUNT: u32 = 256;
const RAT_ID_COUNT: usize = 16;

/// The code of a shader and the register fields that affect it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ShaderKey {
    pub stage: Stage,
    pub hardware_stage: Option<HardwareStage>,
    pub words: Vec<u64>,
    pub stack_size: Option<u32>,
    pub gpr_count: Option<u32>,
    pub lds_bytes: Option<u32>,
    pub clamp_keeps_nan: bool,
}

/// One distinct shader, with its totals over all draws.
pub struct Shader {
    /// The code, with `STACK_SIZE` and `NUM_GPRS` from the registers. Shader `n` is named `shaderN`.
    pub program: Program,
    /// The results of checking every path.
    pub checked: Checked,
    /// The indices of the draws that bind it, in ascending order.
    pub draws: Vec<u64>,
    /// The number of wavefronts that have run it.
    pub wavefront_count: u64,
    /// The number of CF instructions that those wavefronts have executed.
    pub cf_run_count: u64,
    /// The occupancy in its last timed launch.
    pub occupancy: Option<Occupancy>,
    /// The modelled cycles of its launches, or `None` if the cycle model has timed none.
    pub cycles: Option<u64>,
    /// The stack size that the executed paths required.
    pub stack_used: Needs,
    /// The sizing rule whose result represents the shader's stack use.
    pub primary_rule: Rule,
    pub(crate) resources: UsedResources,
    pub(crate) executable_cache: ExecutableCache,
}

/// The ids that a shader can access. An indexed access includes every id from its base on.
#[derive(Default)]
pub struct UsedResources {
    pub buffers: BTreeSet<u32>,
    pub textures: BTreeSet<u32>,
    pub samplers: BTreeSet<u32>,
    pub constant_buffers: BTreeSet<u32>,
    pub rats: BTreeSet<u32>,
    /// Whether an ALU clause reads the constants of another stage.
    pub has_alternate_constants: bool,
    pub has_data_share: bool,
}

#[derive(Default)]
pub struct ShaderTable {
    pub shaders: Vec<Shader>,
    indices: FxHashMap<ShaderKey, usize>,
    total_word_count: usize,
}

impl ShaderTable {
    /// Returns the index of the shader with `key`, which is added if it is new. Returns `None` if the
    /// table is full.
    pub fn intern_shader(
        &mut self,
        chip: &'static Chip,
        rule: Option<Rule>,
        finalizer: Option<&finalize::Options>,
        key: ShaderKey,
    ) -> Option<usize> {
        if let Some(&index) = self.indices.get(&key) {
            return Some(index);
        }
        let index = self.shaders.len();
        self.total_word_count += key.words.len();
        if index == MAX_PROGRAMS || self.total_word_count > MAX_TOTAL_WORDS {
            return None;
        }
        let program = Program {
            name: Some(format!("shader{index}")),
            stage: Some(key.stage),
            convention: Convention::Mesa,
            stack_size: key.stack_size,
            gprs: key.gpr_count,
            lds_bytes: key.lds_bytes,
            shader: ShaderInterface {
                clamp_keeps_nan: key.clamp_keeps_nan,
                hardware_stage: key.hardware_stage,
                ..Default::default()
            },
            ..Program::new(chip, key.words.clone())
        };
        let program = finalize::finalize_if_valid(program, finalizer);
        self.shaders.push(Shader {
            checked: check(&program, rule),
            draws: Vec::new(),
            wavefront_count: 0,
            cf_run_count: 0,
            occupancy: None,
            cycles: None,
            stack_used: Needs::default(),
            primary_rule: StackValidator::new(&program, rule).get_primary_rule(),
            resources: UsedResources::from_program(&program),
            executable_cache: ExecutableCache::default(),
            program,
        });
        self.indices.insert(key, index);
        Some(index)
    }
}

impl UsedResources {
    fn from_program(program: &Program) -> Self {
        let mut used = Self { has_data_share: program.has_fetch(FetchOp::GDS), ..Self::default() };
        let list_ids = |id: u32, is_indexed: bool| id..if is_indexed { ID_COUNT } else { id + 1 };
        for (_, inst) in program.control_flow() {
            if inst.is(CfFlags::RAT) {
                let ids = list_ids(inst.get(export::RAT_ID), inst.has(export::RAT_INDEX_MODE));
                used.rats.extend(ids.take(RAT_ID_COUNT));
            }
            if inst.op() == Some(CfOp::ALU_EXTENDED) {
                used.constant_buffers.extend(0..16);
            } else if inst.is(CfFlags::ALU_CLAUSE) {
                used.has_alternate_constants |= inst.has(clause::ALT_CONST);
                let locks = inst.locks().into_iter().filter(|lock| lock.mode != 0);
                used.constant_buffers.extend(locks.map(|lock| lock.bank));
            }
        }
        for (_, inst) in program.all_fetches() {
            let list_field = |id, index_mode| {
                list_ids(inst.get(id), inst.has(index_mode)).map(move |id| id + get_id_base(inst))
            };
            if inst.format() == FetchFormat::Vertex {
                used.buffers.extend(list_field(vertex::BUFFER_ID, vertex::BUFFER_INDEX_MODE));
            } else if TextureFetch::from_instruction(inst)
                .is_some_and(|fetch| fetch.reads_texture())
            {
                used.textures
                    .extend(list_field(texture::RESOURCE_ID, texture::RESOURCE_INDEX_MODE));
                used.samplers.extend(list_field(texture::SAMPLER_ID, texture::SAMPLER_INDEX_MODE));
            }
        }
        used
    }
}
