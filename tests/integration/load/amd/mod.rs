//! AMD's OpenCL binaries, and their launch convention.

pub mod builder;

use builder::{CYPRESS_MACHINE, build_bare_image, build_binary, build_image, build_kernel};
use r600emu::emulate::{Settings, emulate};
use r600emu::launch::{Access, Arg, Buffer, Launch, Work, WorkRange};
use r600emu::load::Format;
use r600emu::program::{Convention, Program, Scalar};

use super::{assert_error_contains, load_bytes};
use crate::common::get_corpus_directory;

/// `out[id] = in[id] * factor`, with `id` as AMD's compiler computes it.
pub const SCALE: &str = "
    ALU: KCACHE0(CB0:0-15) KCACHE1(CB1:0-15)
        MULLO_INT R2.x, R1.x, KC0[1].x
        ADD_INT R2.x, R2.x, R0.x
        ADD_INT R2.x, R2.x, KC0[6].x
        LSHR R3.x, KC1[0].x, 2
        ADD_INT R3.x, R3.x, R2.x
        LSHR R4.x, KC1[1].x, 2
        ADD_INT R4.x, R4.x, R2.x
    TEX:
        VFETCH R5.x___, R4.x, fc153 MEGA(4) FETCH_TYPE(NO_INDEX_OFFSET)
    ALU: KCACHE0(CB1:0-15)
        MULLO_INT R5.x, R5.x, KC0[2].x
    MEM_RAT_CACHELESS_STORE_RAW: RAT(11)[R3].x___, R5, ARRAY_SIZE(4) MARK VPM
    END_OF_PROGRAM";
pub const SCALE_METADATA: &str = ";ARGSTART:__OpenCL_k_kernel\n;memory:hwlocal:0\n\
    ;pointer:out:i32:1:1:0:uav:11:4:RW:0:0\n;pointer:in:i32:1:1:16:uav:11:4:RO:0:0\n\
    ;value:factor:i32:1:1:32\n;reflection:0:uint*\n;ARGEND:__OpenCL_k_kernel\n";
const OUTPUT_METADATA: &str = ";pointer:out:i32:1:1:0:uav:11:4:RW:0:0\n";

fn create_buffer(words: impl IntoIterator<Item = u32>) -> Arg {
    Arg::Buffer(Access::InOut, Buffer::from_words(Scalar::U32, words.into_iter().collect()))
}

fn create_range(global: [u32; 3], local: [u32; 3], offset: [u32; 3]) -> Work {
    Work::Range(WorkRange { dimensions: 3, global, local: Some(local), offset })
}

fn load_kernel(binary: &[u8]) -> Program {
    load_bytes(binary).unwrap().into_program(None).unwrap()
}

/// Returns the content of argument `output_index` after a run with no errors.
fn run_kernel(
    kernel: &Program,
    work: Work,
    args: Vec<Arg>,
    output_index: usize,
) -> Result<Vec<u32>, String> {
    let mut launch = Launch { work, args, ..Launch::default() };
    let run = emulate(kernel, &mut launch, &Settings::default(), None);
    let run = run.map_err(|error| error.to_string())?;
    assert!(!run.has_errors(), "{:?}", run.findings);
    Ok(launch.args[output_index].buffer().unwrap().words().into())
}

/// Returns a kernel that runs `body` and then stores `R5` at its first argument.
fn wrap_body(body: &str) -> String {
    format!(
        "ALU: KCACHE0(CB0:0-15) KCACHE1(CB1:0-15)\nLSHR R3.x, KC1[0].x, 2\n{body}
         MEM_RAT_CACHELESS_STORE_RAW: RAT(11)[R3], R5\nEND_OF_PROGRAM"
    )
}

/// Returns the moves of four `sources` into `R5`.
fn format_moves(sources: [&str; 4]) -> String {
    "xyzw".chars().zip(sources).map(|(chan, source)| format!("MOV R5.{chan}, {source}\n")).collect()
}

fn run_single_item(body: &str, metadata: &str, args: &[Arg]) -> Result<Vec<u32>, String> {
    let kernel =
        load_kernel(&build_kernel(&wrap_body(body), &[OUTPUT_METADATA, metadata].concat()));
    run_kernel(&kernel, Work::Lanes(1), [&[create_buffer([0; 4])], args].concat(), 0)
}

#[test]
fn binary_declares_chip_resources_and_signature() {
    let metadata = SCALE_METADATA.replace("hwlocal:0", "hwlocal:48\n;cws:8:2:1");
    let container = load_bytes(&build_kernel(SCALE, &metadata)).unwrap();
    let kernel = &container.programs[0];
    assert_eq!(container.format, Format::AmdOpenCl);
    assert_eq!((kernel.name.as_deref(), kernel.chip.name), (Some("k"), "cypress"));
    assert_eq!((kernel.gprs, kernel.stack_size, kernel.lds_bytes), (Some(8), Some(2), Some(48)));
    assert_eq!((kernel.local_size, kernel.shader.loop_constants[&0]), (Some([8, 2, 1]), 3));
    let parameters = &kernel.signature.as_ref().unwrap().parameters;
    let declarations: Vec<_> = parameters.iter().map(|parameter| &parameter.declaration).collect();
    assert_eq!(declarations, ["uint* out", "i32* in", "i32 factor"]);
    assert_eq!(parameters[0].element, Some(Scalar::U32));

    let image = build_image(SCALE);
    let barts =
        load_bytes(&build_binary(0x3fa, &[("b_kernel", &image), ("a_kernel", &image)])).unwrap();
    assert_eq!((barts.programs[1].chip.name, barts.position(Some("b"))), ("barts", Ok(1)));
}

#[test]
fn kernel_runs_from_its_binary_its_listing_and_its_object() {
    let kernel = load_kernel(&build_kernel(SCALE, SCALE_METADATA));
    let listing = r600emu::asm::disassemble(&kernel).to_string();
    let object = r600emu::load::elf::write(std::slice::from_ref(&kernel)).unwrap();
    let expected: Vec<_> = (0..200).map(|id| if id < 8 { 0 } else { 3 * id }).collect();
    let others = [listing.as_bytes(), &object, SCALE.as_bytes()].map(load_kernel);
    for kernel in others.iter().chain([&kernel]) {
        assert_eq!(kernel.convention, Convention::Amd);
        let work = create_range([192, 1, 1], [96, 1, 1], [8, 0, 0]);
        let args = vec![create_buffer([0; 200]), create_buffer(0..200), Arg::u32(3)];
        assert_eq!(run_kernel(kernel, work, args.clone(), 0).unwrap(), expected);
        assert_error_contains(run_kernel(kernel, work, args[..2].into(), 0), "argument");
    }
}

#[test]
fn bare_image_without_pointers_writes_its_only_buffer() {
    let assembly =
        "ALU:\nMOV R1.x, R0.x\nMEM_RAT_CACHELESS: STORE_RAW RAT11[R0].x, R1\nEND_OF_PROGRAM";
    let binary = build_binary(CYPRESS_MACHINE, &[("ids_kernel", &build_bare_image(assembly))]);
    let kernel = load_kernel(&binary);
    assert_eq!((kernel.stack_size, &kernel.signature), (None, &None));
    let output = run_kernel(&kernel, Work::Lanes(4), vec![create_buffer([9; 4])], 0);
    assert_eq!(output.unwrap(), [0, 1, 2, 3]);
}

#[test]
fn constant_buffer_0_contains_the_work_sizes() {
    let half = 0.5_f32.to_bits();
    for (sources, expected) in [
        (["KC0[0].x", "KC0[0].y", "KC0[0].z", "KC0[0].w"], [8, 6, 4, 3]),
        (["KC0[1].x", "KC0[1].y", "KC0[2].x", "KC0[2].z"], [4, 3, 2, 4]),
        (["KC0[5].y", "KC0[6].y", "KC0[6].z", "KC0[7].x"], [half, 6, 7, 0]),
    ] {
        let kernel =
            load_kernel(&build_kernel(&wrap_body(&format_moves(sources)), OUTPUT_METADATA));
        let work = create_range([8, 6, 4], [4, 3, 1], [5, 6, 7]);
        assert_eq!(run_kernel(&kernel, work, vec![create_buffer([0; 4])], 0).unwrap(), expected);
    }
}

#[test]
fn arguments_start_at_16_byte_slots() {
    let metadata = ";memory:hwlocal:20\n;value:a:i8:8:1:16\n;value:b:float:8:1:48\n\
                    ;pointer:c:i32:1:1:80:hl:1:4:RW:0:0\n;pointer:d:i32:1:1:96:hl:1:4:RW:0:0";
    let create_vector = |size: u8| Arg::Value { bytes: (1..=size).collect(), align: size.into() };
    let args = [create_vector(8), create_vector(32), Arg::Local(64), Arg::Local(4)];
    let body = format_moves(["KC1[2].x", "KC1[4].y", "KC1[5].x", "KC1[6].x"]);
    assert_eq!(
        run_single_item(&body, metadata, &args).unwrap(),
        [0x0807_0605, 0x1817_1615, 32, 96]
    );
}

#[test]
fn wide_resources_are_indexed_by_their_element_size() {
    let body = "LSHR R4.x, KC1[1].x, 3\nADD_INT R4.x, R4.x, 1\nLSHR R4.y, KC1[1].x, 4
                ADD_INT R4.y, R4.y, 1
                TEX:\nVFETCH R5.xy__, R4.x, fc174 MEGA(8)\nVFETCH R5.__xw, R4.y, fc175 MEGA(16)";
    let metadata = ";pointer:in:i32:1:1:16:uav:11:4:RO:0:0";
    assert_eq!(
        run_single_item(body, metadata, &[create_buffer(10..18)]).unwrap(),
        [12, 13, 14, 17]
    );
}

#[test]
fn constant_data_and_arguments_fill_their_constant_buffers() {
    let body = "MOV R4.x, 1\nALU: KCACHE0(CB2:0-15) KCACHE1(CB3:0-15)
                MOV R5.x, KC0[0].y\nMOV R5.y, KC1[0].z\nTEX:\nVFETCH R5.__xw, R4.x, fc131 MEGA(16)";
    let image = build_image(&wrap_body(body));
    let metadata = [OUTPUT_METADATA, ";pointer:table:i32:1:1:16:hc:3:4:RO:0:0"].concat();
    let symbols = [
        ("k_kernel", &image[..]),
        ("k_metadata", metadata.as_bytes()),
        ("2_global", &[0, 0, 0, 0, 7]),
    ];
    let run_binary = |symbols| {
        let kernel = load_kernel(&build_binary(CYPRESS_MACHINE, symbols));
        run_kernel(&kernel, Work::Lanes(1), vec![create_buffer([0; 4]), create_buffer(10..15)], 0)
    };
    assert_eq!(run_binary(&symbols).unwrap(), [7, 12, 14, 0]);
    assert_error_contains(
        run_binary(&symbols[..2]),
        "constant buffer 2, which its file does not define",
    );
}

#[test]
fn unmodelled_runtime_state_is_unsupported() {
    for (body, feature) in [
        ("MOV R5.x, KC0[8].x", "data segment"),
        ("TEX:\nSAMPLE R5, R0, t0, s0", "image reads"),
        ("MEM_RAT_STORE_TYPED: RAT(9)[R0], R0", "arena UAV writes"),
    ] {
        assert_error_contains(run_single_item(body, "", &[]), feature);
    }
}

#[test]
fn invalid_binaries_name_the_cause() {
    let binary = build_kernel(SCALE, SCALE_METADATA);
    assert_error_contains(
        load_bytes(&binary[..binary.len() - 9]),
        "AMD OpenCL binary is truncated",
    );
    assert_error_contains(
        load_bytes(&build_binary(0x3fd, &[])),
        "GCN or unknown chip (e_machine 0x3fd)",
    );
    assert_error_contains(
        load_bytes(&build_binary(CYPRESS_MACHINE, &[])),
        "no kernel with machine code",
    );
    assert_error_contains(load_bytes(&build_kernel(SCALE, ";value:n:i32")), "line `;value:n:i32`");
}

fn load_corpus_kernel(file_name: &str) -> Program {
    let directory = get_corpus_directory("R600EMU_AMD_BINARIES");
    load_kernel(&std::fs::read(directory.join(file_name)).unwrap())
}

fn generate_words(count: u32, multiplier: u32) -> Vec<u32> {
    (1..=count).map(|index| index.wrapping_mul(multiplier).rotate_left(index)).collect()
}

#[test]
#[ignore = "needs Multi2Sim/m2s-client-kit's vector-add.bin in $R600EMU_AMD_BINARIES"]
fn corpus_vector_add_matches_its_source() {
    let kernel = load_corpus_kernel("vector-add.bin");
    let [first, second] = [0x9e37_79b9, 0x85eb_ca6b].map(|seed| generate_words(1000, seed));
    let expected: Vec<_> = first.iter().zip(&second).map(|(a, b)| a.wrapping_add(*b)).collect();
    let args = [first, second, vec![0; 1000]].map(create_buffer).into();
    assert_eq!(run_kernel(&kernel, Work::Lanes(1000), args, 2).unwrap(), expected);
}

#[test]
#[ignore = "needs Multi2Sim/m2s-client-kit's matrix-mul.bin in $R600EMU_AMD_BINARIES"]
fn corpus_matrix_mul_matches_its_source() {
    let kernel = load_corpus_kernel("matrix-mul.bin");
    for (size, block_size) in [(1, 1), (6, 3), (32, 8), (64, 16)] {
        let matrix = generate_words(size * size, 0x9e37_79b9);
        let get_element = |row: u32, column: u32| matrix[(row * size + column) as usize];
        // The source reads both factors from its first argument.
        let products = (0..size * size).map(|index| {
            let (row, column) = (index / size, index % size);
            let terms = (0..size).map(|k| get_element(row, k).wrapping_mul(get_element(k, column)));
            terms.fold(0, u32::wrapping_add)
        });
        let zeros = create_buffer(vec![0; matrix.len()]);
        let block = Arg::Local(4 * block_size * block_size);
        let args = vec![create_buffer(matrix.clone()), zeros.clone(), zeros, block.clone(), block];
        let work = create_range([size, size, 1], [block_size, block_size, 1], [0; 3]);
        assert_eq!(run_kernel(&kernel, work, args, 2).unwrap(), products.collect::<Vec<_>>());
    }
}
