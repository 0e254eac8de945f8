//! Reports the compiler errors in a Mesa log, and fetches on which Mesa contradicts the manuals.

use super::FindingCollector;
use crate::finding::{Code, Finding};
use crate::graphics::ElementFormat;
use crate::isa::{CfFlags, FetchFormat, FetchOp};
use crate::program::{Convention, Program};

pub(super) fn check_mesa_diagnostics(program: &Program, collector: &mut FindingCollector) {
    collector.add_findings(program.shader.compiler_errors.iter().map(|text| {
        let message = format!("Mesa reported `{text}`, and omitted those instructions");
        Finding::error(Code::CompilerFailed, message)
            .help("the log lists them after that line; the results of this program are unreliable")
    }));
    // Mesa's own fetches rely on the unconverted bits.
    if program.convention != Convention::Mesa {
        check_word_conversions(program, collector);
    }
}

/// Reports each vertex fetch that converts 32-bit integers to floats.
fn check_word_conversions(program: &Program, collector: &mut FindingCollector) {
    for (cf, inst) in program.control_flow().filter(|(_, inst)| inst.is(CfFlags::FETCH_CLAUSE)) {
        for (slot, fetch) in program.fetches(inst.clause().unwrap_or_default()) {
            let reads_element = fetch.format() == FetchFormat::Vertex
                && fetch.op() != Some(FetchOp::GET_BUFFER_RESINFO);
            if reads_element
                && ElementFormat::from_fetch(fetch).is_some_and(ElementFormat::is_scaled_32_bit)
            {
                let message = "this fetch scales 32-bit integers: the manuals state that it returns floats, but Mesa relies on it returning the integers, as the emulator does";
                let finding = Finding::warning(Code::Undefined, message)
                    .help("fetch with NUM_FORMAT(INT), and convert in an ALU clause");
                collector.add_finding(finding.at(cf).in_slot(slot));
            }
        }
    }
}
