//! The type of each shader input: its declared type, or else the type inferred from its uses.

use std::collections::HashMap;

use super::Resource;
use super::dataflow::{Location, Operation, Usage, visit_steps};
use crate::program::{Program, TypedInput, ValueType};

/// The maximum number of source inputs that are tracked for one copied value.
const MAX_ORIGINS: usize = 8;

/// The types of a program's inputs.
pub(crate) struct InputTypes {
    declared: HashMap<Location, ValueType>,
    /// The highest-precedence usage of each input. A float use overrides an integer use, because
    /// compilers manipulate floats with integer instructions, and an address use overrides both.
    usages: HashMap<Location, Usage>,
}

impl InputTypes {
    pub fn from_program(program: &Program) -> Self {
        let mut inference = TypeInference::default();
        visit_steps(program, |_, _, operations| inference.apply_step(operations));
        Self { declared: collect_declared_types(program), usages: inference.usages }
    }

    /// Returns the type of the input at `location`, or `None` if it is undeclared and only copied.
    pub fn find_type(&self, location: Location) -> Option<ValueType> {
        let array = match location {
            Location::Constant { buffer, offset } => {
                Some(Location::ConstantArray { buffer, chan: offset % 4 })
            }
            _ => None,
        };
        let declared = self.declared.get(&location).or_else(|| self.declared.get(&array?));
        declared.copied().or_else(|| {
            let usage = self.usages.get(&location).or_else(|| self.usages.get(&array?))?;
            Some(if *usage == Usage::Float { ValueType::Float } else { ValueType::Integer })
        })
    }

    /// Returns the type of the input at `location`, defaulting to float if it is unknown.
    pub fn get_type(&self, location: Location) -> ValueType {
        self.find_type(location).unwrap_or(ValueType::Float)
    }
}

fn collect_declared_types(program: &Program) -> HashMap<Location, ValueType> {
    let (shader, mut types) = (&program.shader, HashMap::new());
    for uniform in &shader.uniforms {
        let scalar_type =
            if uniform.scalar.is_float() { ValueType::Float } else { ValueType::Integer };
        let declared = shader.input_types.get(&TypedInput::Uniform(uniform.name.clone()));
        for offset in uniform.offsets() {
            let location = Location::Constant { buffer: uniform.buffer, offset: offset as u32 };
            types.insert(location, declared.copied().unwrap_or(scalar_type));
        }
    }
    for (input, &value_type) in &shader.input_types {
        let locations: Vec<_> = match *input {
            TypedInput::Gpr(gpr) => (0..4).map(|chan| Location::Gpr(gpr, chan)).collect(),
            TypedInput::Texture(unit) => vec![Location::Texture(unit)],
            TypedInput::Storage(slot) => {
                Resource::get_storage_ids(slot).map(Location::Buffer).collect()
            }
            TypedInput::Constants(bank) => {
                (0..4).map(|chan| Location::ConstantArray { buffer: Some(bank), chan }).collect()
            }
            TypedInput::Uniform(_) => continue,
        };
        types.extend(locations.into_iter().map(|location| (location, value_type)));
    }
    types
}

/// The state of type inference, which propagates copies of inputs in listing order and ignores
/// branches.
#[derive(Default)]
struct TypeInference {
    /// The inputs that each written location is a copy of.
    origins: HashMap<Location, Vec<Location>>,
    usages: HashMap<Location, Usage>,
}

impl TypeInference {
    fn apply_step(&mut self, operations: &[Operation]) {
        let results: Vec<_> =
            operations.iter().map(|operation| self.record_sources(operation)).collect();
        for (operation, origins) in operations.iter().zip(results) {
            for &destination in &operation.destinations {
                if matches!(destination, Location::Gpr(..) | Location::Previous(_)) {
                    self.origins.insert(destination, origins.clone());
                }
            }
        }
    }

    /// Records the usage of each input that `operation` interprets, and returns the inputs that it
    /// copies.
    fn record_sources(&mut self, operation: &Operation) -> Vec<Location> {
        let mut copied = Vec::new();
        for &(source, usage) in &operation.sources {
            let source = match source {
                Location::GprArray(gpr, chan) => Location::Gpr(gpr, chan),
                Location::Memory => continue,
                // A size query does not interpret the texels.
                Location::Texture(_) if usage != Usage::Copy => continue,
                _ => source,
            };
            let origins = self.origins.get(&source);
            for &origin in origins.map_or(std::slice::from_ref(&source), Vec::as_slice) {
                if usage != Usage::Copy {
                    let max_usage = self.usages.entry(origin).or_insert(usage);
                    *max_usage = usage.max(*max_usage);
                } else if copied.len() < MAX_ORIGINS && !copied.contains(&origin) {
                    copied.push(origin);
                }
            }
        }
        copied
    }
}
