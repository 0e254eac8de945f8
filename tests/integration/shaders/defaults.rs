//! The types of default inputs, and the findings that depend on them.

use std::collections::BTreeSet;

use r600emu::exec::{self, LaunchError, RunError};
use r600emu::finding::{Code, Severity};
use r600emu::launch::{Access, Arg, Buffer, Launch};
use r600emu::program::{Program, Scalar};

use super::{
    create_grid_launch, get_fixture_path, load_program, read_text, run_shader, try_run_shader,
};
use crate::common::{assemble_program, create_lane_launch};

/// Returns every value of the export `target` over 32 seeds, for each channel.
fn collect_values(program: &Program, launch: &Launch, target: &str) -> [BTreeSet<u32>; 4] {
    let run_seed =
        |seed| run_shader(program, Launch { seed, ..launch.clone() }).exports[target].clone();
    let values: Vec<_> = (0..32).flat_map(run_seed).flatten().collect();
    [0, 1, 2, 3].map(|chan| values.iter().map(|value| value[chan]).collect())
}

fn get_default_integers() -> BTreeSet<u32> {
    (0..=3).collect()
}

fn are_varied_fractions(values: &BTreeSet<u32>) -> bool {
    values.len() > 16 && values.iter().all(|&bits| (1e-9..1.0).contains(&f32::from_bits(bits)))
}

#[test]
fn declared_types_apply_to_values_that_are_only_copied() {
    let program = load_program("types.26.log", "shader2");
    assert_eq!(
        collect_values(&program, &create_lane_launch(2), "param0")[0],
        get_default_integers()
    );
    assert!(are_varied_fractions(&collect_values(&program, &create_lane_launch(2), "pos0")[0]));
}

#[test]
fn builds_of_one_shader_get_the_same_defaults() {
    let get_position = |version| {
        let program = load_program(&format!("types.{version}.log"), "shader2");
        let mut exports = run_shader(&program, Launch { seed: 7, ..create_lane_launch(8) }).exports;
        exports.remove("pos0").unwrap()
    };
    assert_eq!([get_position(22), get_position(25)], [get_position(26), get_position(26)]);

    let get_buffers = |version| {
        let create_buffer = |_| Arg::Buffer(Access::Out, Buffer::zeroed(Scalar::U32, 6));
        let mut launch =
            Launch { args: (0..4).map(create_buffer).collect(), seed: 3, ..create_lane_launch(1) };
        try_run_shader(&load_program(&format!("blocks.{version}.log"), "shader2"), &mut launch)
            .unwrap();
        launch.args
    };
    assert_eq!([get_buffers(22), get_buffers(25)], [get_buffers(26), get_buffers(26)]);
}

#[test]
fn booleans_arrays_and_integer_textures_get_valid_defaults() {
    for version in [22, 25, 26] {
        let program = load_program(&format!("types.{version}.log"), "shader3");
        let [selected, element, texel, _] =
            collect_values(&program, &create_lane_launch(4), "pixel0");
        assert_eq!(selected, [0, 5].into(), "Mesa {version}");
        assert_eq!([element, texel], [get_default_integers(), get_default_integers()]);
    }
}

#[test]
fn integer_uniform_bounds_its_loop() {
    let program = load_program("int-uniform.26.log", "shader2");
    let expected = [0.0, 0.25, 0.5, 0.75].map(f32::to_bits);
    assert_eq!(collect_values(&program, &create_lane_launch(1), "pixel0")[0], expected.into());
}

#[test]
fn attribute_that_is_used_as_an_index_is_an_integer() {
    let program =
        assemble_program("latte", &read_text(&get_fixture_path("fetch/integer-attribute.s")));
    assert_eq!(run_shader(&program, create_lane_launch(2)).findings, []);
}

#[test]
fn undeclared_inputs_get_the_type_of_their_use() {
    let text = "
        .stage pixel
        ALU: KCACHE0(CB0:0-15)
            MOV R2.x, R1.x
            MOV R2.y, KC0[0].y
            ADD_INT R3.x, R2.x, R2.y
            MUL R3.y, R1.z, KC0[0].w
            MOV R2.z, R1.z
            MOV R2.w, KC0[0].w
        EXP_DONE: PIX0, R2.xyzw
        END_OF_PROGRAM";
    let program = assemble_program("rv770", text);
    let [x, y, z, w] = collect_values(&program, &create_lane_launch(4), "pixel0");
    assert_eq!([x, y], [get_default_integers(), get_default_integers()]);
    assert!(are_varied_fractions(&z) && are_varied_fractions(&w));
    assert_eq!(
        collect_values(&program, &create_grid_launch(2, 2), "pixel0")[0],
        get_default_integers()
    );
}

/// Runs a compute shader whose `body` computes an index in `R2.x` for a store to a buffer of 8
/// words. Returns the code, severity and help of each finding.
fn get_store_findings(body: &str, constants: Option<Vec<u32>>) -> Vec<(Code, Severity, String)> {
    let text = format!(
        ".stage compute\n.convention mesa\n{body}\nMEM_RAT: STORE_TYPED RAT0[R2].x, R0\nEND_OF_PROGRAM"
    );
    let buffer = Arg::Buffer(Access::Out, Buffer::zeroed(Scalar::U32, 8));
    let mut launch = Launch { args: vec![buffer], ..create_lane_launch(1) };
    launch.constants.extend(constants.map(|words| (0, words)));
    let findings =
        try_run_shader(&assemble_program("cypress", &text), &mut launch).unwrap().findings;
    findings
        .into_iter()
        .map(|finding| (finding.code, finding.severity, finding.help.unwrap()))
        .collect()
}

#[test]
fn error_is_a_warning_only_if_it_depends_on_a_default() {
    let data_dependence = "ALU: KCACHE0(CB0:0-15)\n ADD_INT R2.x, KC0[0].x, 100";
    let control_dependence = "
        ALU:
            MOV R2.x, 0
        ALU_PUSH_BEFORE: KCACHE0(CB0:0-15)
            PRED_SETGE_INT ____, KC0[0].x, 0 UPDATE_EXEC_MASK UPDATE_PRED
        ALU_POP_AFTER:
            MOV R2.x, 100";
    for body in [data_dependence, control_dependence] {
        let help = "give the real inputs with --const 0=DATA".to_owned();
        assert_eq!(get_store_findings(body, None), [(Code::OutOfBounds, Severity::Warning, help)]);
        assert_eq!(get_store_findings(body, Some(vec![0; 4]))[0].1, Severity::Error);
    }
    let independent = format!("{control_dependence}\nALU:\n MOV R2.x, 100");
    assert_eq!(get_store_findings(&independent, None)[0].1, Severity::Error);
}

#[test]
fn runaway_is_an_error_only_if_its_exit_is_independent_of_defaults() {
    let run_loop = |limit: &str| {
        let text = format!(
            ".stage pixel
            LOOP_START_DX10 ADDR(3)
            ALU_BREAK: KCACHE0(CB0:0-15)
                ADD_INT R1.x, KC0[0].x, 1
                PRED_SETNE_INT ____, {limit}, 99 UPDATE_EXEC_MASK UPDATE_PRED
            LOOP_END ADDR(1)
            EXP_DONE: PIX0, R1.x000
            END_OF_PROGRAM"
        );
        let options = exec::Options { max_steps: 1000, ..exec::Options::default() };
        exec::run(
            &assemble_program("cypress", &text),
            &mut create_lane_launch(1),
            &options,
            exec::Hooks::default(),
        )
    };
    let error = run_loop("KC0[0].y").unwrap_err();
    assert!(
        matches!(&error, RunError::Launch(LaunchError::RunawayOnDefaultInputs { inputs, .. }) if inputs == &["--const 0=DATA"])
    );
    let findings = run_loop("0").unwrap().findings;
    assert_eq!((findings[0].code, findings[0].severity), (Code::Runaway, Severity::Error));
}
