//! The inputs that a program reads and that the user's launch does not specify.

use std::collections::BTreeSet;

use super::values::Dictionary;
use crate::chip::Chip;
use crate::difftest::SourceInfo;
use crate::difftest::reference::{ComparisonSite, Format};
use crate::difftest::source_info::Layout;
use crate::graphics::{InputTypes, Location, UsedInputs, count_storage_arguments};
use crate::isa::alu::{Operand, Special};
use crate::isa::cf::plain;
use crate::isa::{AluFlags, AluInst, CfFlags, CfFormat, CfOp, Group, Instruction};
use crate::launch::Launch;
use crate::program::{
    Convention, InputKind, ParameterKind, Program, Scalar, Stage, Uniform, ValueType,
};

/// The maximum size of one local-memory argument.
const MAX_LOCAL_BYTES: u32 = 8 << 10;
/// The amount of local memory that is not allocated, since Cayman has less than the other chips.
const RESERVED_LOCAL_BYTES: u32 = 2 << 10;

/// The part of a launch that receives an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Value {
        align: usize,
    },
    Buffer {
        is_writable: bool,
    },
    Local {
        size: u32,
    },
    Gpr(u32),
    Parameter(u32),
    /// A constant buffer, or the constant registers for `None`.
    Constants(Option<u32>),
}

/// One input to generate.
pub struct Input {
    pub target: Target,
    /// The element type of a buffer, for display.
    pub element: Scalar,
    /// The layout of one element, or `None` for untyped words, which may be floats or integers.
    pub layout: Option<Layout>,
    /// For untyped words, the type of each word that the program declares or implies. The list is
    /// applied cyclically.
    pub word_types: Vec<Option<ValueType>>,
    /// Whether the builds imply different types, and would therefore have different default values.
    pub has_unequal_defaults: bool,
}

impl Input {
    fn new_untyped(target: Target) -> Self {
        Self {
            target,
            element: Scalar::U32,
            layout: None,
            word_types: Vec::new(),
            has_unequal_defaults: false,
        }
    }

    /// Creates an input whose word types come from `builds`, which holds the types that each build
    /// implies, in order of decreasing reliability.
    fn new_typed(target: Target, builds: &[InputTypes]) -> Self {
        let find_type = |location| builds.iter().find_map(|types| types.find_type(location));
        let has_type_conflict = |location| {
            builds.iter().any(|types| types.get_type(location) != builds[0].get_type(location))
        };
        Self {
            word_types: list_word_locations(target).map(find_type).collect(),
            has_unequal_defaults: list_word_locations(target).any(has_type_conflict),
            ..Self::new_untyped(target)
        }
    }
}

/// The inputs and state that the search can vary.
#[derive(Default)]
pub struct Interface {
    /// The kernel arguments in order, followed by the other inputs.
    pub inputs: Vec<Input>,
    pub reads_bool_constants: bool,
    pub loop_constants: BTreeSet<u32>,
    pub has_textures: bool,
    /// Whether the emulator has default values for the inputs. They depend on the launch's seed.
    pub has_defaults: bool,
    /// Whether a shader indexes an array. The valid indices are known only from its source, and
    /// correct builds may differ on invalid ones.
    pub has_indexing: bool,
    pub dictionary: Dictionary,
}

impl Interface {
    /// Returns the inputs that the signature of `source` declares and `user_launch` omits.
    pub fn from_source(
        source: &SourceInfo,
        sites: &[ComparisonSite],
        programs: &[&Program],
        user_launch: &Launch,
    ) -> Self {
        let signature = source.entry.signature.as_ref().filter(|_| user_launch.args.is_empty());
        let parameters = signature.map_or(&[][..], |signature| &signature.parameters);
        let local_count =
            parameters.iter().filter(|parameter| parameter.kind == ParameterKind::Local).count()
                as u32;
        let static_bytes =
            programs.iter().filter_map(|program| program.lds_bytes).max().unwrap_or(0);
        let free_bytes = (Chip::LDS_BYTES - RESERVED_LOCAL_BYTES).saturating_sub(static_bytes);
        let mut interface = Self::default();
        for (parameter, layout) in parameters.iter().zip(&source.layouts) {
            let element = parameter.element.unwrap_or(Scalar::U32);
            let format = if element.is_float() { Format::Float } else { Format::Integer };
            let mut layout = layout.clone();
            let target = match parameter.kind {
                ParameterKind::Value { size, align } => {
                    layout.get_or_insert(Layout { members: Vec::new(), stride: size });
                    Target::Value { align }
                }
                ParameterKind::Buffer { writable } => Target::Buffer { is_writable: writable },
                ParameterKind::Local => {
                    Target::Local { size: (free_bytes / local_count).min(MAX_LOCAL_BYTES) & !127 }
                }
            };
            layout.get_or_insert(Layout::new_scalar(format, 8 * element.size() as u8));
            interface.inputs.push(Input { element, layout, ..Input::new_untyped(target) });
        }
        let gprs = (0..source.input_gpr_count).map(Target::Gpr);
        let constants =
            source.constant_buffers.iter().map(|&number| Target::Constants(Some(number)));
        let layout = (!source.uses_integers).then(|| Layout::new_scalar(Format::Float, 32));
        for target in
            gprs.chain(constants).filter(|&target| !is_user_specified(target, user_launch))
        {
            interface.inputs.push(Input { layout: layout.clone(), ..Input::new_untyped(target) });
        }
        for site in sites {
            match (site.constant, site.is_float, site.width) {
                (Some(bits), true, 32) => interface.dictionary.floats.push(bits as u32),
                (Some(bits), false, _) => interface.dictionary.integers.push(bits),
                _ => {}
            }
        }
        interface.add_literals(programs, |_| true);
        interface
    }

    /// Returns the inputs that the instructions of `programs` read and `user_launch` omits.
    pub fn from_programs(programs: &[&Program], user_launch: &Launch) -> Self {
        let (mut interface, mut targets) = (Self::default(), BTreeSet::new());
        let mut buffer_count = 0;
        for program in programs {
            let reads = UsedInputs::from_program(program);
            buffer_count = buffer_count.max(count_storage_arguments(program));
            // The constant buffers of a kernel from LLVM or AMD hold its arguments.
            let is_shader = !matches!(program.convention, Convention::Llvm | Convention::Amd)
                || program.likely_stage().is_some_and(|stage| stage != Stage::Compute);
            if is_shader {
                targets.extend(list_shader_inputs(program, &reads, user_launch));
                interface.has_textures |= !reads.textures.is_empty();
            }
            for (_, inst) in
                program.control_flow().filter(|(_, inst)| inst.format() == CfFormat::Plain)
            {
                // `COND` is 2 or 3 for a test of a boolean constant.
                interface.reads_bool_constants |= inst.get(plain::COND) >= 2;
                let index = inst.get(plain::CF_CONST);
                let is_counted =
                    matches!(inst.op(), Some(CfOp::LOOP_START | CfOp::LOOP_START_NO_AL));
                let is_defined = [&user_launch.loop_constants, &program.shader.loop_constants]
                    .iter()
                    .any(|constants| constants.contains_key(&index));
                interface.loop_constants.extend((is_counted && !is_defined).then_some(index));
            }
        }
        let buffers =
            (user_launch.args.len()..buffer_count).map(|_| Target::Buffer { is_writable: true });
        targets.retain(|&target| !is_user_specified(target, user_launch));
        interface.has_defaults = interface.has_textures || !targets.is_empty();
        interface.has_indexing = programs.iter().any(|program| indexes_private_memory(program));
        // Declared types are more reliable than inferred ones.
        let mut programs_by_reliability = programs.to_vec();
        programs_by_reliability.sort_by_key(|program| {
            program.shader.input_types.is_empty() && program.shader.uniforms.is_empty()
        });
        let types: Vec<_> =
            programs_by_reliability.into_iter().map(InputTypes::from_program).collect();
        interface.inputs =
            buffers.chain(targets).map(|target| Input::new_typed(target, &types)).collect();
        // Only the constants in comparisons can select new paths.
        interface.add_literals(programs, |inst| {
            let name: &str = inst.op().map_or("", Into::into);
            name.contains("SET") || name.starts_with("KILL")
        });
        interface
    }

    pub fn is_empty(&self) -> bool {
        self.inputs.is_empty()
            && !self.reads_bool_constants
            && self.loop_constants.is_empty()
            && !self.has_defaults
    }

    /// Adds to the dictionary the literals of the ALU instructions that satisfy `is_relevant`.
    /// Constant folding produces literals that do not appear in the source.
    fn add_literals(&mut self, programs: &[&Program], is_relevant: impl Fn(AluInst) -> bool) {
        let mut add_group = |group: Group| {
            for source in group.insts().filter(|&inst| is_relevant(inst)).flat_map(AluInst::sources)
            {
                let Some(bits) = group
                    .literal(source.chan)
                    .filter(|_| source.operand == Operand::Special(Special::LITERAL))
                else {
                    continue;
                };
                self.dictionary.integers.push(i64::from(bits.cast_signed()).cast_unsigned());
                self.dictionary.floats.extend(f32::from_bits(bits).is_normal().then_some(bits));
            }
        };
        for program in programs {
            let clauses = program.control_flow().filter(|(_, inst)| inst.is(CfFlags::ALU_CLAUSE));
            let clauses: BTreeSet<_> = clauses
                .filter_map(|(_, inst)| inst.clause())
                .map(|slots| (slots.start, slots.end))
                .collect();
            clauses
                .into_iter()
                .flat_map(|(start, end)| program.groups(start..end))
                .for_each(&mut add_group);
        }
        let Dictionary { integers, floats } = &mut self.dictionary;
        integers.sort_unstable();
        integers.dedup();
        floats.sort_unstable();
        floats.dedup();
    }
}

fn indexes_private_memory(program: &Program) -> bool {
    program.control_flow().any(|(_, inst)| {
        let slots = inst.clause().filter(|_| inst.is(CfFlags::ALU_CLAUSE)).unwrap_or_default();
        let mut insts = program.groups(slots).flat_map(Group::insts);
        inst.op() == Some(CfOp::MEM_SCRATCH) || insts.any(|inst| inst.is(AluFlags::MOVA))
    })
}

fn list_word_locations(target: Target) -> impl Iterator<Item = Location> {
    (0..).map_while(move |index: u32| match target {
        Target::Gpr(gpr) => (index < 4).then_some(Location::Gpr(gpr, index)),
        Target::Parameter(number) => (index < 4).then_some(Location::Parameter(number, index)),
        Target::Constants(buffer) => {
            (index < Uniform::MAX_WORDS).then_some(Location::Constant { buffer, offset: index })
        }
        Target::Value { .. } | Target::Buffer { .. } | Target::Local { .. } => None,
    })
}

fn is_user_specified(target: Target, user_launch: &Launch) -> bool {
    match target {
        Target::Gpr(gpr) => user_launch.gprs.contains_key(&gpr),
        Target::Parameter(number) => user_launch.params.contains_key(&number),
        Target::Constants(_) if !user_launch.graphics.uniforms.is_empty() => true,
        Target::Constants(Some(number)) => user_launch.constants.contains_key(&number),
        Target::Constants(None) => !user_launch.cfile.is_empty(),
        Target::Value { .. } | Target::Buffer { .. } | Target::Local { .. } => false,
    }
}

fn list_shader_inputs(program: &Program, reads: &UsedInputs, user_launch: &Launch) -> Vec<Target> {
    /// Mesa's driver fills this constant buffer and all higher ones.
    const FIRST_DRIVER_BUFFER: Option<u32> = Some(15);
    let declared = program.shader.inputs.iter().filter_map(|input| match input.kind {
        InputKind::Attribute(_) if user_launch.fetch_shader.is_none() => {
            Some(Target::Gpr(input.gpr))
        }
        InputKind::Parameter(number) => Some(Target::Parameter(number)),
        _ => None,
    });
    // As in the `run` command, a register that a shader reads before writing it is an input. The
    // exception is R0.x, which holds the lane index.
    let is_undeclared = program.shader.inputs.is_empty()
        && program.convention == Convention::Llvm
        && program.stage.is_some();
    let uninitialized_reads = reads.uninitialised_channels.iter().filter(|&&(gpr, chan)| {
        is_undeclared && (gpr, chan) != (0, 0) && !reads.barycentric_gprs.contains(&gpr)
    });
    let constants = reads.get_constant_buffers().into_iter();
    let constants = constants
        .filter(|&number| program.convention != Convention::Mesa || number < FIRST_DRIVER_BUFFER);
    declared
        .chain(uninitialized_reads.map(|&(gpr, _)| Target::Gpr(gpr)))
        .chain(reads.parameters.iter().copied().map(Target::Parameter))
        .chain(constants.map(Target::Constants))
        .collect()
}
