//! The output of `--watch`, which has one line for each write to a register or to a byte of memory.

use super::step_log::{format_instruction, format_label_prefix, format_lane_values};
use crate::analysis::watch::{WatchLog, WatchedWrite, watch_target};
use crate::analysis::{RecordingError, ReplayableRun, StepSelection, WatchTarget};
use crate::labels::format_count;

/// Returns the list of the writes of `run` to `target` that `selection` includes.
pub fn format_watch_log(
    run: &ReplayableRun,
    target: &WatchTarget,
    selection: StepSelection,
) -> Result<String, RecordingError> {
    let WatchLog { wavefront, writes, omitted_count } = watch_target(run, target, selection)?;
    let scope = wavefront.map(|index| format!(" in wavefront {index}")).unwrap_or_default();
    let total = format_count(writes.len() + omitted_count as usize, "write");
    let mut lines = vec![format!("{}{target}{scope}: {total}", format_label_prefix(run))];
    if !writes.is_empty() {
        lines.push("wavefront  group    step   CF  instruction".into());
    }
    for WatchedWrite { wavefront, step, cf, register, group_slot, lanes, values } in &writes {
        let instruction = format_instruction(run, *cf);
        lines.push(format!(
            "{:9} {:6} {step:7} {cf:4}  {instruction}",
            wavefront.index, wavefront.group
        ));
        let group = group_slot.map(|slot| format!("word {slot}: ")).unwrap_or_default();
        let name = register.as_deref().unwrap_or("lanes ");
        lines.push(format!("{:33}{group}{name}{}", "", format_lane_values(*lanes, values)));
    }
    if omitted_count > 0 {
        lines.push(format!("and {omitted_count} more; --from-step and --window move the cut"));
    }
    Ok(lines.join("\n") + "\n")
}
