//! Validates a kernel's arguments against its signature, and encodes their values.

use crate::exec::driver::bindings::Bindings;
use crate::exec::error::LaunchError;
use crate::launch::{Arg, Launch};
use crate::program::{Parameter, ParameterKind, Program, Signature};

/// The alignment of local memory arguments, which suffices for every type of up to four words.
const LOCAL_ALIGNMENT: u32 = 16;

pub struct EncodedArguments {
    /// The bytes of each argument. Those of a buffer or of local memory are its address.
    pub values: Vec<Vec<u8>>,
    /// The kernel's total local memory size.
    pub lds_bytes: u32,
}

pub fn encode_arguments(
    program: &Program,
    launch: &Launch,
    bindings: &Bindings,
) -> Result<EncodedArguments, LaunchError> {
    if let Some(signature) = &program.signature {
        validate_arguments(signature, &launch.args)?;
    }
    let mut lds_bytes = program.lds_bytes.unwrap_or(0);
    let mut base_addresses = bindings.regions.iter().map(|region| region.base_address);
    let values = launch.args.iter().map(|arg| match arg {
        Arg::Value { bytes, .. } => bytes.clone(),
        Arg::Buffer(..) => base_addresses.next().unwrap_or(0).to_le_bytes().into(),
        Arg::Local(size) => {
            let address = lds_bytes.checked_next_multiple_of(LOCAL_ALIGNMENT).unwrap_or(u32::MAX);
            lds_bytes = address.saturating_add(*size);
            address.to_le_bytes().into()
        }
    });
    Ok(EncodedArguments { values: values.collect(), lds_bytes })
}

fn validate_arguments(signature: &Signature, args: &[Arg]) -> Result<(), LaunchError> {
    let parameters = &signature.parameters;
    if parameters.len() != args.len() {
        let parameters = parameters.clone();
        return Err(LaunchError::ArgumentCount { parameters, argument_count: args.len() });
    }
    match parameters.iter().zip(args).position(|(parameter, arg)| !is_compatible(parameter, arg)) {
        Some(index) => {
            Err(LaunchError::ArgumentType { index, parameter: parameters[index].clone() })
        }
        None => Ok(()),
    }
}

fn is_compatible(parameter: &Parameter, arg: &Arg) -> bool {
    const NULL_POINTER: [u8; 4] = [0; 4];
    match (parameter.kind, arg) {
        (ParameterKind::Value { size, .. }, Arg::Value { bytes, .. }) => size == bytes.len(),
        (ParameterKind::Buffer { .. }, Arg::Value { bytes, .. }) => bytes[..] == NULL_POINTER,
        (ParameterKind::Buffer { .. }, Arg::Buffer(..)) => true,
        (ParameterKind::Local, Arg::Local(_)) => true,
        _ => false,
    }
}
