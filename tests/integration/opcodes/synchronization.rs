//! `GLOBAL_WAVE_SYNC`, and the sequential sections of a work-group.

use r600emu::exec::{self, ExportBlock, ExportSink, Hooks, POISON, WavefrontOrder};
use r600emu::finding::Code;

use super::kernel::{TestKernel, list_expected};

const SEMA_V: &str = "GLOBAL_WAVE_SYNC GWS_OPCODE(0)";
const SEMA_P: &str = "GLOBAL_WAVE_SYNC GWS_OPCODE(1)";
const BARRIER: &str = "GLOBAL_WAVE_SYNC GWS_OPCODE(2)";
const INIT: &str = "GLOBAL_WAVE_SYNC GWS_OPCODE(3)";

/// Returns code that adds `amount` to the buffer's word for the local id, and loads its old value
/// into `R5.x`.
fn format_fetch_add(amount: u32) -> String {
    format!(
        "ALU: | MOV R3.x, {amount} | MOV R3.y, R0.x | MEM_RAT: ADD_RTN RAT0[R0].x, R3
         TEX: | VFETCH R5.x___, R0.x, b160 DATA_FORMAT(13)"
    )
}

/// Returns code that executes `body` only in the wavefronts where `source` equals `value`.
fn format_branch(source: &str, value: u32, body: &str) -> String {
    let label = format!("end_{value}_{}", body.len());
    format!(
        "ALU_PUSH_BEFORE: | PRED_SETE_INT ____, {source}, {value} UPDATE_EXEC_MASK
         JUMP ADDR({label}) POP_CNT(1) | {body} | ALU_POP_AFTER: | x: NOP ____ | {label}:"
    )
}

#[test]
fn global_barrier_orders_work_groups_and_keeps_their_local_memory() {
    // After the first barrier of each iteration, the counter includes all 6 work-groups.
    let body = format!(
        "ALU: | LSHL_INT R2.x, R0.x, 2 | LDS_READ_RET ____, R2.x | MOV R5.w, LDS_OQ_A_POP
         LDS_WRITE ____, R2.x, R1.x
         LOOP_START ADDR(end) | top: | {} | {BARRIER} VALUE(12) RESOURCE(3) | {}
         ALU: | ADD_INT R5.y, R5.y, R5.x | {BARRIER} VALUE(12) RESOURCE(3) | LOOP_END ADDR(top) | end:
         ALU: | GROUP_BARRIER ____ | ALU: | LDS_READ_RET ____, R2.x | MOV R5.z, LDS_OQ_A_POP",
        format_fetch_add(1),
        format_fetch_add(0),
    );
    for chip in ["cypress", "cayman"] {
        let mut kernel = TestKernel::new(chip, &body).with_groups(6, 128).with_buffer(vec![0; 128]);
        kernel.launch.loop_constants.insert(0, 3);
        let expected = list_expected(6 * 128, |item| [18, 6 + 12 + 18, item / 128, POISON]);
        assert_eq!(kernel.collect_results(&[]), expected);
    }
}

/// Returns a kernel whose work-group 0 waits for a `SEMA_V` in `last_group`, before both take a ticket.
fn create_late_signal_kernel(last_group: u32) -> TestKernel {
    let (wait, signal) = (format!("{SEMA_P} RESOURCE(15)"), format!("{SEMA_V} RESOURCE(15)"));
    let body = format!(
        "{} | {} | {}",
        format_branch("R1.x", 0, &wait),
        format_fetch_add(1),
        format_branch("R1.x", last_group, &signal)
    );
    TestKernel::new("caicos", &body).with_groups(last_group + 1, 64)
}

#[test]
fn semaphore_waits_for_a_work_group_that_is_not_yet_resident() {
    let tickets = create_late_signal_kernel(39).collect_results(&[]);
    assert_eq!(tickets[..64], [[39, 0, 0, 0]; 64]);
}

#[test]
fn exports_are_delivered_in_launch_order() {
    struct BlockCounter(Vec<(u64, usize)>);
    impl ExportSink for BlockCounter {
        fn consume_exports(&mut self, index: u64, _: u64, blocks: &[ExportBlock]) -> bool {
            self.0.push((index, blocks.len()));
            true
        }
    }
    let (mut kernel, mut sink) = (create_late_signal_kernel(4), BlockCounter(Vec::new()));
    let hooks = Hooks { exports: Some(&mut sink), ..Hooks::default() };
    exec::run(&kernel.program, &mut kernel.launch, &kernel.options, hooks).unwrap();
    assert_eq!(sink.0, [0, 1, 2, 3, 4].map(|index| (index, 1)));
}

#[test]
fn semaphore_is_a_mutex_for_local_memory() {
    // The `SEMA_V` on resource 1 ends a time slice between the read and the write.
    let body = format!(
        "{} | ALU: | GROUP_BARRIER ____ | {SEMA_P}
         ALU: | LDS_READ_RET ____, 0 | MOV R5.x, LDS_OQ_A_POP | {SEMA_V} RESOURCE(1)
         ALU: | ADD_INT R2.x, R5.x, 1 | LDS_WRITE ____, 0, R2.x | {SEMA_V}",
        format_branch(
            "WAVE_ID_IN_GRP",
            0,
            &format!("ALU: | LDS_WRITE ____, 0, 0 | {INIT} VALUE(1)")
        )
    );
    let mut kernel = TestKernel::new("cypress", &body).with_groups(1, 256);
    assert_eq!(kernel.collect_results(&[]), list_expected(256, |item| [item / 64]));
}

#[test]
fn cf_indices_select_the_resource_and_replace_the_value() {
    let set_indices =
        "ALU: | MOVA_INT ____, 2 | SET_CF_IDX0 ____ | MOVA_INT ____, 5 | SET_CF_IDX1 ____";
    for (value_mode, resource_mode, resource, value) in [(1, 2, 9, 2), (2, 1, 6, 5)] {
        let wait = format!("| {SEMA_P} RESOURCE({resource})");
        let create_kernel = |wait_count| {
            let body = format!(
                "{set_indices} | {INIT} VALUE(100) VAL_INDEX_MODE({value_mode}) RESOURCE(4) \
                 RSRC_INDEX_MODE({resource_mode}) {}",
                wait.repeat(wait_count)
            );
            TestKernel::new("cypress", &body)
        };
        create_kernel(value).collect_results(&[]);
        assert!(
            create_kernel(value + 1)
                .assert_mismatch(&format!("resource {resource}, whose value is 0"))
        );
    }
}

#[test]
fn semaphore_has_ten_bits_that_may_be_signed() {
    let create_kernel =
        |init: &str| TestKernel::new("cayman", &format!("{INIT} {init} | {SEMA_V} | {SEMA_P}"));
    create_kernel("VALUE(1022)").collect_results(&[]);
    assert!(create_kernel("VALUE(1022) SIGN").assert_mismatch("whose value is -1"));
    for init in ["VALUE(1023)", "VALUE(511) SIGN"] {
        let findings = create_kernel(init).run_on_all_engines().unwrap().findings;
        let codes: Vec<_> = findings.iter().map(|finding| finding.code).collect();
        assert_eq!(codes, [Code::Undefined, Code::BarrierMismatch], "{init}");
    }
}

#[test]
fn global_barrier_requires_enough_resident_wavefronts() {
    let create_kernel = |directive: &str, size: u32, group_count| {
        let body = format!("{directive} | {BARRIER} VALUE({size})");
        TestKernel::new("caicos", &body).with_groups(group_count, 64)
    };
    assert!(create_kernel("", 5, 4).assert_mismatch("waits for 5 wavefronts and has 4"));
    // Caicos has two SIMDs, each of which holds 8 work-groups.
    create_kernel("", 16, 32).collect_results(&[]);
    assert!(create_kernel("", 17, 17).assert_mismatch("holds 16 of these work-groups"));
    assert!(create_kernel(".gprs 100", 5, 5).assert_mismatch("holds 4 of these work-groups"));
    assert!(
        create_kernel(".lds_bytes 20000", 3, 3).assert_mismatch("holds 2 of these work-groups")
    );
}

#[test]
fn invalid_wave_sync_is_reported() {
    for (chip, fields, expected) in [
        ("cypress", "RESOURCE(31)", &[][..]),
        ("juniper", "RESOURCE(16)", &[Code::OutOfBounds]),
        ("cypress", "RSRC_INDEX_MODE(3)", &[Code::ReservedEncoding]),
    ] {
        TestKernel::new(chip, &format!("{SEMA_V} {fields}")).collect_results(expected);
    }
    let [first, second] = [(0, 2), (1, 3)]
        .map(|(group, size)| format_branch("R1.x", group, &format!("{BARRIER} VALUE({size})")));
    let mut kernel = TestKernel::new("cypress", &format!("{first} | {second}")).with_groups(2, 64);
    assert!(!kernel.assert_mismatch("is for 3 wavefronts"));
}

#[test]
fn endless_loop_around_a_global_barrier_is_a_runaway() {
    let body = format!(
        "LOOP_START_DX10 ADDR(end) | top: | {BARRIER} VALUE(2) | LOOP_END ADDR(top) | end:"
    );
    let outcome =
        TestKernel::new("cypress", &body).with_groups(2, 64).run_on_all_engines().unwrap();
    assert!(outcome.stopped);
    assert_eq!(outcome.findings[0].code, Code::Runaway);
}

#[test]
fn sequential_section_runs_wavefronts_in_order() {
    // The section spans two clauses, between which the time slice ends.
    let body = "ALU: | LDS_WRITE ____, 0, 0 | GROUP_SEQ_BEGIN ____
        LDS_READ_RET ____, 0 | MOV R5.x, LDS_OQ_A_POP
        ALU: | ADD_INT R2.x, R5.x, 1 | LDS_WRITE ____, 0, R2.x | GROUP_SEQ_END ____
        ALU: | GROUP_BARRIER ____ | ALU: | LDS_READ_RET ____, 0 | MOV R5.y, LDS_OQ_A_POP";
    for order in [WavefrontOrder::Forward, WavefrontOrder::Reverse] {
        let mut kernel = TestKernel::new("cypress", body).with_groups(3, 256);
        kernel.options.wavefront_order = order;
        assert_eq!(kernel.collect_results(&[]), list_expected(768, |item| [item / 64 % 4, 4]));
    }
}

#[test]
fn unbalanced_sequential_section_is_reported() {
    let [begin, end, barrier] =
        ["GROUP_SEQ_BEGIN", "GROUP_SEQ_END", "GROUP_BARRIER"].map(|op| format!("ALU: | {op} ____"));
    let in_wavefront = |index, body: &str| format_branch("WAVE_ID_IN_GRP", index, body);
    let section = format!("{begin} | {end}");
    for (body, expected, stops_run) in [
        (begin.clone(), "ends before GROUP_SEQ_END", false),
        (end.clone(), "without GROUP_SEQ_BEGIN", false),
        (format!("{begin} | {section}"), "a second GROUP_SEQ_BEGIN", false),
        (in_wavefront(1, &section), "has ended without reaching it", false),
        (
            format!("{} | {}", in_wavefront(0, &barrier), in_wavefront(1, &section)),
            "while another",
            false,
        ),
        (format!("{begin} | {barrier} | {end}"), "inside a sequential section", true),
    ] {
        let mut kernel = TestKernel::new("cypress", &body).with_groups(1, 128);
        assert_eq!(kernel.assert_mismatch(expected), stops_run, "{body}");
    }
}
