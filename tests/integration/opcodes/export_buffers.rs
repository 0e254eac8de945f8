//! The scatter buffer and the reduction buffer.

use r600emu::exec::{LaunchError, POISON};
use r600emu::finding::Code;

use super::kernel::{TestKernel, list_expected};

/// Sets `R2.x` to four times the local id, and `R3.xy` and `R4.xy` to 100, 200, 300 and 400 plus that id.
const SET_VALUES: &str = "ALU: | LSHL_INT R2.x, R0.x, 2 | ADD_INT R3.x, R0.x, 100
    ADD_INT R3.y, R0.x, 200 | ADD_INT R4.x, R0.x, 300 | ADD_INT R4.y, R0.x, 400";

#[test]
fn scatter_write_addresses_dwords() {
    let body = format!("{SET_VALUES} | MEM_EXPORT: MEM3[R2], R3 ELEM_SIZE(1) BURSTCNT(1)");
    let elements = (0..64).flat_map(|lane| [100, 200, 300, 400].map(|base| base + lane));
    let expected: Vec<u32> = [0; 3].into_iter().chain(elements).chain([0; 2]).collect();
    for chip in ["rv670", "rv770", "cypress", "cayman"] {
        let mut kernel = TestKernel::new(chip, &body).with_buffer(vec![0; 261]);
        kernel.collect_results(&[]);
        assert_eq!(kernel.get_buffer(), expected, "{chip}");
    }
}

#[test]
fn combined_scatter_write_takes_its_address_from_w() {
    for (mask, second_base) in [("xy", Some(200)), ("x", None)] {
        let body = format!("{SET_VALUES} | MOV R3.w, R2.x | MEM_EXPORT_COMBINED: MEM0.{mask}, R3");
        let mut kernel = TestKernel::new("cypress", &body).with_buffer(vec![0; 256]);
        kernel.collect_results(&[]);
        let expected =
            list_expected(64, |lane| [100 + lane, second_base.map_or(0, |base| base + lane)]);
        assert_eq!(kernel.get_buffer(), expected.as_flattened());
    }
}

#[test]
fn scatter_read_addresses_dwords() {
    let fetch = "TEX: | READ_SCATTER R4.xy__, R0.x INDEXED ARRAY_BASE(3) ELEM_SIZE(1) BURSTCNT(1)";
    let import = "MEM_EXPORT: MEM3[R0], R4 TYPE(3) ELEM_SIZE(1) BURSTCNT(1)";
    for (chip, body) in [("rv670", import), ("rv770", fetch), ("cayman", fetch)] {
        let mut kernel = TestKernel::new(chip, body).with_buffer((1000..1070).collect());
        assert_eq!(
            kernel.collect_results(&[]),
            list_expected(64, |lane| [1005 + lane, 1006 + lane]),
            "{chip}"
        );
    }
}

#[test]
fn scatter_access_requires_a_large_enough_buffer() {
    let body = format!(
        "{SET_VALUES} | MEM_EXPORT: MEM0[R0].x, R3 | TEX: | READ_SCATTER R5.x___, R0.x INDEXED"
    );
    let mut kernel = TestKernel::new("cypress", &body).with_buffer(vec![0; 10]);
    let expected = list_expected(64, |lane| [if lane < 10 { 100 + lane } else { 0 }]);
    assert_eq!(kernel.collect_results(&[Code::OutOfBounds; 2]), expected);
    kernel.launch.args.clear();
    assert_eq!(
        kernel.run_on_all_engines(),
        Err(LaunchError::UnboundScatterBuffer { cf: 1 }.into())
    );
}

#[test]
fn reduction_buffer_is_private_and_separate_from_scratch_memory() {
    let fields = "ARRAY_SIZE(4) ELEM_SIZE(3)";
    let writes = format!(
        "{SET_VALUES} | MEM_REDUCTION: MEM2.xy, R3 {fields} | MEM_SCRATCH: MEM2, R4 {fields}"
    );
    for (chip, read) in [
        ("rv670", "MEM_REDUCTION: MEM2, R5 TYPE(2)"),
        ("rv770", "TEX: | READ_REDUCTION R5, R0.x ARRAY_BASE(2)"),
    ] {
        let mut kernel =
            TestKernel::new(chip, &format!("{writes} | {read} {fields}")).with_groups(1, 128);
        let expected = list_expected(128, |item| [100 + item, 200 + item, POISON, POISON]);
        assert_eq!(kernel.collect_results(&[]), expected, "{chip}");
    }
}
