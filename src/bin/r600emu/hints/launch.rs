//! Hints for errors in the launch options.

use r600emu::launch_spec::{InputError, InputId, LaunchSpecError, RunSpecError};

pub fn get_launch_hint(error: &LaunchSpecError) -> Option<String> {
    Some(match error {
        LaunchSpecError::Input { input, .. } => format!("check {}", format_option(input)?),
        LaunchSpecError::Duplicate(input) => format!("give {} only once", format_option(input)?),
        LaunchSpecError::OffsetDimensions | LaunchSpecError::OffsetOverflow => {
            "check --global-offset and --global".into()
        }
        LaunchSpecError::StrideWithoutBuffer(index) => {
            format!("--vertex-stride {index} needs --vertex-buffer {index}")
        }
        LaunchSpecError::BuffersTooLarge(_) | LaunchSpecError::UnknownTextureUnit { .. } => {
            return None;
        }
    })
}

pub fn get_input_hint(error: &InputError) -> Option<String> {
    matches!(error, InputError::FetchShaderCount { .. }).then(|| {
        "extract one with `r600emu asm LOG --program N -o fetch.bin`, and give that file to \
         --fetch-shader"
            .into()
    })
}

pub fn get_run_spec_hint(error: &RunSpecError) -> Option<String> {
    let RunSpecError::NotABuffer(index) = error else { return None };
    Some(format!("--save {index} needs a buffer that is given with --arg"))
}

/// Returns the option that specifies `input`, or `None` for an argument, whose option has no index.
fn format_option(input: &InputId) -> Option<String> {
    Some(match input {
        InputId::Argument(_) => return None,
        InputId::Gpr(index) => format!("--gpr {index}"),
        InputId::Parameter(index) => format!("--param {index}"),
        InputId::ConstantBuffer(index) => format!("--const {index}"),
        InputId::ConstantFile => "--cfile".into(),
        InputId::LoopConstant(index) => format!("--loop-const {index}"),
        InputId::FetchShader => "--fetch-shader".into(),
        InputId::Image(slot) => format!("--image {slot}"),
        InputId::Ring => "--ring".into(),
        InputId::LocalMemory => "--lds".into(),
        InputId::DataShare => "--gds".into(),
        InputId::Texture(name) => format!("--texture {name}"),
        InputId::Sampler(name) => format!("--sampler {name}"),
        InputId::Uniform(name) => format!("--uniform {name}"),
        InputId::VertexBuffer(index) => format!("--vertex-buffer {index}"),
    })
}
