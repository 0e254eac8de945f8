//! The operands that access local memory or shared registers, and `SET_LDS_SIZE`.

use r600emu::chip::Isa;
use r600emu::exec::POISON;
use r600emu::finding::Code;
use r600emu::launch::{Launch, Work};

use super::kernel::{TestKernel, list_expected};
use super::run_assembly;

/// Sets the word of local memory at each local id to 1000 plus that id. `R2.x` is its address.
const FILL_LDS: &str = "ALU: | LSHL_INT R2.x, R0.x, 2 | ADD_INT R2.y, R0.x, 1000
    LDS_WRITE ____, R2.x, R2.y | ALU: | GROUP_BARRIER ____";

fn encode_direct_read(offset: u32, stride: u32, is_group_relative: bool) -> u32 {
    offset | stride << 13 | u32::from(is_group_relative) << 22
}

#[test]
fn direct_reads_follow_their_literals() {
    let (a, b) = (encode_direct_read(5, 3, false), encode_direct_read(0, 1, true));
    let body = format!(
        "{FILL_LDS} | ALU: | x: MOV R5.x, LDS_DIRECT_A | y: MOV R5.y, LDS_DIRECT_B | .literals {a:#x}, {b:#x}
         MOV R5.z, LDS_DIRECT_A | .literals 0x9"
    );
    for (chip, lane_count) in [("cypress", 64), ("cedar", 32), ("cayman", 64)] {
        let expected =
            list_expected(512, |item| [1005 + 3 * (item % lane_count), 1000 + item % 256, 1009]);
        assert_eq!(TestKernel::new(chip, &body).with_groups(2, 256).collect_results(&[]), expected);
    }
}

#[test]
fn direct_read_beyond_local_memory_returns_zero() {
    let literal = encode_direct_read(60, 1, false);
    let body = format!(
        ".lds_bytes 256 | {FILL_LDS} | ALU: | MOV R5.x, LDS_DIRECT_A | .literals {literal:#x}"
    );
    let expected = list_expected(64, |lane| [if lane < 4 { 1060 + lane } else { 0 }]);
    assert_eq!(TestKernel::new("cypress", &body).collect_results(&[Code::OutOfBounds]), expected);
}

#[test]
fn lds_size_limits_reads_and_writes_until_it_is_set_again() {
    let body = format!(
        "{FILL_LDS} | ALU: | SET_LDS_SIZE ____, 40, 0
         ALU: | LDS_WRITE ____, R2.x, 7 | LDS_READ_RET ____, R2.x | MOV R5.x, LDS_OQ_A_POP
         SET_LDS_SIZE ____, 256, 0 | LDS_READ_RET ____, R2.x | MOV R5.y, LDS_OQ_A_POP
         SET_LDS_SIZE ____, 0, 0"
    );
    let expected =
        list_expected(192, |item| if item % 64 < 10 { [7, 7] } else { [0, 1000 + item % 64] });
    let mut kernel = TestKernel::new("cypress", &body).with_groups(3, 64);
    assert_eq!(kernel.collect_results(&[Code::OutOfBounds]), expected);
    TestKernel::new("cayman", "ALU: | SET_LDS_SIZE ____, 40, 1")
        .collect_results(&[Code::Undefined]);
}

#[test]
fn global_gprs_accumulate_each_lane_over_all_wavefronts() {
    let body =
        "ALU: | MOV R9.y, 5 | CNDE_INT R9[G].y, R1.x, 0, R9[G].y | ADD_INT R9[G].y, R9[G].y, R0.x
        MOV R5.x, R9[G].y | MOV R5.y, R9.y | MOV R5.z, R9[G].z";
    for chip in ["rv770", "cypress", "cayman"] {
        let expected = list_expected(16 * 64, |item| [(item / 64 + 1) * (item % 64), 5, POISON]);
        assert_eq!(TestKernel::new(chip, body).with_groups(16, 64).collect_results(&[]), expected);
    }
}

#[test]
fn address_register_indexes_global_gprs() {
    let body = "ALU: | MOVA_INT ____, R0.x | MOV R66[G+AR.x].x, 7 | MOV R5.x, R70[G].x | MOV R5.y, R66[G+AR.x].x";
    let expected = list_expected(64, |lane| {
        [if lane == 4 { 7 } else { POISON }, if lane < 62 { 7 } else { 0 }]
    });
    assert_eq!(TestKernel::new("cypress", body).collect_results(&[Code::OutOfBounds]), expected);
    TestKernel::new("rv670", "ALU: | MOV R5.x, R0[G].x").collect_results(&[Code::ReservedEncoding]);
}

#[test]
fn clause_global_collects_bytes_until_the_clause_ends() {
    let body = "ALU: | ADD_INT R2.x, R0.x, 0x12 | MOVA_INT ____, R2.x DST_GPR(4) | MOVA_INT ____, -2 DST_GPR(6)
        MOV R5.x, CLAUSE_GLOBAL | MOVA_INT ____, 0x34 DST_GPR(5) | MOVA_INT ____, 0x56 DST_GPR(7)
        MOV R5.y, CLAUSE_GLOBAL | ALU: | MOV R5.z, CLAUSE_GLOBAL";
    let expected = [POISON & 0xff00_ff00 | 0x00fe_0012, 0x56fe_3412, POISON, 0];
    assert_eq!(TestKernel::new("cayman", body).collect_results(&[]), [expected; 64]);
    let reserved = "ALU: | MOVA_INT ____, 0 DST_GPR(8)";
    TestKernel::new("cayman", reserved).collect_results(&[Code::ReservedEncoding]);
}

#[test]
fn pixel_shader_reads_its_parameters_from_local_memory() {
    let mut launch = Launch { work: Work::Lanes(8), ..Launch::default() };
    launch.params.extend([(0, vec![1, 2, 3, 4]), (2, vec![5, 6, 7, 8])]);
    // `R2.x` is the size in bytes of one parameter of all primitives.
    let text = ".stage pixel\nALU:
        BCNT_INT R2.x, NEW_PRIM_MASK
        MUL_UINT24 R2.x, R2.x, 48
        MULADD_UINT24 R2.y, R2.x, 2, PARAM_BASE_ADDR
        ADD_INT R2.y, R2.y, 4
        LDS_READ_REL_RET ____, R2.y OFFSET(4)
        x: MOV R5.x, LDS_OQ_A_POP
        y: MOV R5.y, LDS_OQ_B_POP
        LDS_READ_RET ____, 12
        MOV R5.z, LDS_OQ_A_POP
        MOV R5.w, NEW_PRIM_MASK
        EXP_DONE: PIX0, R5
        END_OF_PROGRAM";
    let (outcome, _) = run_assembly(Isa::Evergreen, text, &launch);
    assert_eq!(outcome.findings, []);
    assert_eq!(outcome.exports["pixel0"], [Some([6, 0, 4, 1]); 8]);
}
