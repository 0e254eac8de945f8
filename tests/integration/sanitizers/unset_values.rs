//! The uses of unset values that are reported as `uninitialized`, and those that are harmless.

use r600emu::finding::Code;

use super::sanitize_kernel;

const STORE: &str = "MEM_RAT_CACHELESS: STORE_RAW RAT0[R2].x, R4";

/// Returns the messages and the lanes of the `uninitialized` findings of `code`, followed by a store of
/// `R4.x`. `R9` is unset.
#[track_caller]
fn list_reports(code: &str) -> Vec<(String, Vec<u8>)> {
    let findings = sanitize_kernel(&format!("ALU: | MOV R4.x, 0 | {code} | {STORE}"), 1, 4);
    let reports = findings.into_iter().filter(|finding| finding.code == Code::Uninitialized);
    reports.map(|finding| (finding.message, finding.lanes)).collect()
}

#[test]
fn unset_value_is_reported_where_it_is_used() {
    let all_lanes = &[0, 1, 2, 3][..];
    let cases = [
        ("ADD R4.x, R9.y, 1.0", "stored from R4.x depends on R9.y", all_lanes),
        ("AND_INT R4.x, R9.x, 1", "depends on R9.x", all_lanes),
        ("SUB_INT R4.x, R9.x, R9.z", "depends on R9.", all_lanes),
        ("if PRED_SETE_INT R9.x, 7 { | MOV R4.x, 1 | }", "a branch condition", all_lanes),
        ("AND_INT R5.x, R9.x, 4 | LDS_WRITE ____, R5.x, 1", "an address", all_lanes),
        ("AND_INT R5.x, R9.x, 1 | ADD_INT R2.x, R2.x, R5.x", "an address", all_lanes),
        (
            "AND_INT R5.x, R9.x, 1 | MOVA_INT ____, R5.x | MOV R4.x, R2[AR.x].x",
            "an address",
            all_lanes,
        ),
        ("CNDE_INT R4.x, R0.x, R9.x, 5", "depends on R9.x", &[0]),
        (
            "if PRED_SETNE_INT R0.x, 2 { | MOV R9.x, 1 | } | ALU: | MOV R4.x, R9.x",
            "depends on R9.x",
            &[2],
        ),
        (
            "PRED_SETE_INT ____, R0.x, 1 UPDATE_PRED | MOV R4.x, R9.x PRED_SEL_ONE",
            "depends on R9.x",
            &[1],
        ),
        (
            "LDS_WRITE ____, 4, 1 | LDS_READ_RET ____, R3.x | MOV R4.x, LDS_OQ_A_POP",
            "depends on byte 0 of local memory",
            &[0, 2, 3],
        ),
        (
            "LDS_WRITE ____, R3.x, R9.w | LDS_READ_RET ____, R3.x | MOV R4.x, LDS_OQ_A_POP",
            "depends on R9.w",
            all_lanes,
        ),
        (
            "LDS_ADD ____, 8, 1 | LDS_READ_RET ____, 8 | MOV R4.x, LDS_OQ_A_POP",
            "byte 8 of local",
            all_lanes,
        ),
    ];
    for (code, fragment, expected_lanes) in cases {
        let reports = list_reports(code);
        let is_expected = matches!(&reports[..], [(message, lanes)] if message.contains(fragment) && lanes == expected_lanes);
        assert!(is_expected, "{code}: {reports:?}");
    }
}

#[test]
fn unset_value_without_an_effect_is_not_reported() {
    for code in [
        "ADD_INT R5.x, R9.x, 1 | MOV R4.y, R9.x",
        "CNDE_INT R4.x, R1.x, 5, R9.x",
        "MUL R4.x, R9.x, R1.x",
        "AND_INT R5.x, R9.x, 0xff00 | OR_INT R5.x, R5.x, R0.x | AND_INT R4.x, R5.x, 255",
        "LDS_WRITE ____, R3.x, R9.x",
        "LDS_BYTE_WRITE ____, 1, 7 | LDS_UBYTE_READ_RET ____, 1 | MOV R4.x, LDS_OQ_A_POP",
        // The three bytes after a `char` member are padding.
        "LDS_BYTE_WRITE ____, 0, 7 | LDS_READ_RET ____, 0 | MOV R4.x, LDS_OQ_A_POP",
        "MOV R4.x, R9.x | TEX: | VFETCH R4.x___, R2.y, b1 DATA_FORMAT(13) FETCH_TYPE(NO_INDEX_OFFSET)",
        "MOV R4.x, 0xdeadbeef",
    ] {
        assert_eq!(list_reports(code), [], "{code}");
    }
}
