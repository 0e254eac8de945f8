//! Runs the shader that a file pairs with a later one, to compute that shader's inputs.

use std::collections::BTreeMap;

use super::binder::ShaderBinder;
use crate::exec::error::{LaunchError, RunError};
use crate::exec::outcome::Outcome;
use crate::graphics::{Constants, InputTypes, Inputs, Plane, UsedInputs};
use crate::launch::{Launch, Work};
use crate::program::{Partner, Program, Uniform};

/// Runs a shader. The engine supplies this function, so that the driver does not depend on it.
pub type ShaderRunner<'a> = dyn Fn(&Program, &mut Launch) -> Result<Outcome, RunError> + 'a;

/// Returns the vector (u, v, 0, 1) at the top left, top right and bottom left corners of a grid.
pub fn get_corner_coordinates() -> [[u32; 4]; 3] {
    [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]].map(|[u, v]| [u, v, 0.0, 1.0].map(f32::to_bits))
}

/// Runs the shader of `partner` on `lane_count` lanes, with the grid's corners as its attributes. Adds
/// `note`, and the shader's own notes and findings, to those of the launch.
pub fn run_partner(
    binder: &mut ShaderBinder,
    partner: &Partner,
    lane_count: u32,
    note: String,
    run_shader: &ShaderRunner,
) -> Result<Outcome, RunError> {
    let (program, own_launch) = (&*partner.program, binder.launch);
    let mut constants = collect_constants(binder, program)?.0;
    let corners = get_corner_coordinates().as_flattened().to_vec();
    let mut uniforms = own_launch.graphics.uniforms.clone();
    uniforms.retain(|name, _| {
        let mut earlier =
            program.iter_pipeline().skip(1).flat_map(|program| &program.shader.uniforms);
        earlier.any(|uniform| uniform.matches_name(name))
    });
    let mut launch = Launch {
        work: Work::Lanes(lane_count),
        gprs: program.shader.inputs.iter().map(|input| (input.gpr, corners.clone())).collect(),
        cfile: constants.remove(&None).unwrap_or_default(),
        constants: constants.into_iter().filter_map(|(bank, words)| Some((bank?, words))).collect(),
        graphics: Inputs { uniforms, ..own_launch.graphics.clone() },
        seed: own_launch.seed,
        ..Launch::default()
    };
    let outcome = run_shader(program, &mut launch)?;

    let name = program.name.as_deref().unwrap_or("the vertex shader");
    binder.default_generator.add_note(note);
    let findings = outcome.findings.iter().map(ToString::to_string);
    for message in outcome.notes.iter().cloned().chain(findings) {
        binder.default_generator.add_note(format!("in {name}: {message}"));
    }
    Ok(outcome)
}

/// Runs the vertex or copy shader of `partner` on three corners of the grid, and returns the
/// interpolation plane of each pixel parameter that it exports.
pub fn compute_parameter_planes(
    binder: &mut ShaderBinder,
    partner: &Partner,
    run_shader: &ShaderRunner,
) -> Result<BTreeMap<u32, Plane>, RunError> {
    let name = partner.program.name.as_deref().unwrap_or("the vertex shader");
    let inputs = match partner.program.shader.partner {
        Some(_) => "the first three emitted vertices as the grid's corners",
        None => "the grid's corners with u, v, 0, 1 in every attribute",
    };
    let note = format!("unbound parameters come from {name}, run on {inputs}");
    let outcome = run_partner(binder, partner, 3, note, run_shader)?;
    let find_plane = |export: &u32| match outcome.exports.get(&format!("param{export}"))?[..] {
        [Some(p0), Some(p1), Some(p2)] => Some(Plane::from_vertices([p0, p1, p2])),
        _ => None,
    };
    let exports = partner.exports.iter();
    Ok(exports.filter_map(|(&parameter, export)| Some((parameter, find_plane(export)?))).collect())
}

/// Returns the constants of `vertex_shader`. A uniform that it shares with the pixel shader gets the
/// value that the launch specifies for the pixel shader.
fn collect_constants(
    binder: &mut ShaderBinder,
    vertex_shader: &Program,
) -> Result<Constants, LaunchError> {
    let Launch { constants, cfile, graphics, .. } = binder.launch;
    let is_specified = |uniform: &&Uniform| match uniform.buffer {
        Some(bank) => constants.contains_key(&bank),
        None => !cfile.is_empty(),
    };
    let read_uniform = |uniform: &Uniform| {
        let buffer = binder.bindings.constants.get(&uniform.buffer)?;
        let words = uniform.offsets().map(|offset| buffer.get(offset).copied());
        Some((uniform.name.clone(), words.collect::<Option<_>>()?))
    };
    let mut uniforms = graphics.uniforms.clone();
    uniforms.extend(
        binder.program.shader.uniforms.iter().filter(is_specified).filter_map(read_uniform),
    );

    // The vertex shader's default constants are not inputs of the pixel shader.
    let generator = &mut binder.default_generator;
    let pixel_defaults = std::mem::take(&mut generator.defaults);
    let analysis =
        (&UsedInputs::from_program(vertex_shader), &InputTypes::from_program(vertex_shader));
    let mut constants = Constants::default();
    constants
        .apply_uniforms_and_defaults(vertex_shader, analysis, &uniforms, generator)
        .map_err(LaunchError::UniformSize)?;
    generator.defaults = pixel_defaults;
    Ok(constants)
}
