//! Hints for the launches that the engine rejects.

use r600emu::exec::{LaunchError, RegisterKind};
use r600emu::program::{Parameter, ParameterKind, Scalar, Stage};

const ARG_EXAMPLES: &str = "--arg out:u32:64 for a result buffer, --arg in:u32:iota:64 for an input, \
                            --arg u32:7 for a value, --arg local:256 for local memory";

pub fn get_launch_hint(error: &LaunchError) -> Option<String> {
    use LaunchError::*;
    Some(match error {
        TooManyExports { .. } => "run fewer lanes".into(),
        GridRequiresPixelShader { width, height, stage: Stage::Compute } => {
            format!("--grid is for pixel shaders; give a kernel --global {width},{height}")
        }
        GridRequiresPixelShader { .. } => {
            "--grid is for pixel shaders; give a vertex shader --lanes N".into()
        }
        RangeRequiresKernel { .. } => {
            "--global and --local are for kernels; give a shader --lanes N".into()
        }
        StandaloneFetchShader => "give it to a vertex shader with --fetch-shader".into(),
        IndivisibleGlobalSize { rounded_global, .. } => {
            format!("use --global {rounded_global}, or leave --local out")
        }
        RegisterIndex { kind, index } => format!("check {} {index}", get_option_name(*kind)),
        RegisterValueCount { kind, index, .. } => {
            format!(
                "check {} {index}, or set the number of lanes with --lanes",
                get_option_name(*kind)
            )
        }
        ArgumentCount { parameters, .. } => {
            let examples = parameters.iter().map(|parameter| {
                format!("\n  {}: --arg {}", parameter.declaration, format_example(parameter))
            });
            format!("give each in order, for example:{}", examples.collect::<String>())
        }
        ArgumentType { parameter, .. } => {
            format!("give it as, for example, --arg {}", format_example(parameter))
        }
        ReadPastArguments { .. } => format!(
            "give each in order: {ARG_EXAMPLES}\n(if it only calls get_work_dim, run it from its \
             source, or add --arg u32:DIMENSIONS and three --arg u32:0)"
        ),
        EmptyArgumentSlot { .. } => format!("give each argument in order: {ARG_EXAMPLES}"),
        StorageBufferCount { .. } => "give one --arg for each".into(),
        NoNamedUniforms { .. } => "use --const or --cfile".into(),
        UndefinedConstantBuffer { bank: index } | UnboundResource { resource: index, .. } => {
            format!("give it with --const {index}=DATA")
        }
        UnboundTexture { unit, .. } => format!("give it with --texture {unit}=FILE"),
        UnboundRat { .. } | UnboundScatterBuffer { .. } => {
            "give one with --arg out:u32:COUNT".into()
        }
        RunawayOnDefaultInputs { inputs, .. } => {
            format!("give {}, or raise --max-steps", inputs.join(", "))
        }
        _ => return None,
    })
}

fn get_option_name(kind: RegisterKind) -> &'static str {
    match kind {
        RegisterKind::Gpr => "--gpr",
        RegisterKind::Parameter => "--param",
    }
}

/// Returns a value of `--arg` that is valid for `parameter`.
fn format_example(parameter: &Parameter) -> String {
    let buffer_element = parameter.element.unwrap_or(Scalar::U32);
    match parameter.kind {
        ParameterKind::Buffer { writable: true } => format!("out:{buffer_element}:64"),
        ParameterKind::Buffer { writable: false } => format!("in:{buffer_element}:iota:64"),
        ParameterKind::Local => "local:256".into(),
        ParameterKind::Value { size, .. } => {
            let element = parameter.element.unwrap_or(Scalar::U8);
            match size / element.size() {
                1 => format!("{element}:1"),
                count => format!("{element}x{count}:{}", vec!["1"; count].join(",")),
            }
        }
    }
}
