//! Names a failure of an LLVM tool independently of the program that caused it.

use super::Failure;
use crate::finding::format_symptom;
use crate::toolchain::process::Ending;

impl Failure {
    /// Returns a name that is equal for the failures that have the same cause.
    pub fn get_symptom(&self) -> String {
        // The CFG structurizer reads freed blocks, so the same graph can cause either this error or
        // a crash.
        let error = self.error().filter(|error| !error.contains("IRREDUCIBLE_CFG"));
        let kind = match (self.ending, error) {
            (Ending::TimedOut, _) => "hang",
            (Ending::OutOfMemory, _) => "out of memory",
            // Omit the pass name: LLVM prints it only if a crash follows the error message, which
            // is nondeterministic.
            (_, Some(error)) => {
                return format_symptom(trim_error_message(error));
            }
            (_, None) => "crash",
        };
        let location = self.pass().map_or(self.tool.to_string(), |(pass, _)| pass.into());
        let location = location.trim_end_matches(" Pass").split(':').next().unwrap_or_default();
        format_symptom(&format!("{kind} in {location}"))
    }
}

/// Returns the LLVM message `error` without its prefix, its operands and the function name.
fn trim_error_message(error: &str) -> &str {
    let prefixes = ["LLVM ERROR:", "error:", "Assertion"];
    let message = prefixes
        .iter()
        .find_map(|prefix| error.split_once(prefix))
        .map_or(error, |(_, message)| message);
    let message = message.trim_start_matches(" <unknown>");
    // A diagnostic starts with the function's signature, and may end with the name of its callee.
    let message = match message.contains(": in function ") {
        true => message.rsplit_once("): ").map_or(message, |(_, text)| text),
        false => message,
    };
    let end_offsets = [",", ". ", "<", "@", "%", " in function", " to function"]
        .into_iter()
        .filter_map(|delimiter| message.find(delimiter));
    &message[..end_offsets.min().unwrap_or(message.len())]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolchain::llvm::Tool;

    fn get_symptom(ending: Ending, messages: &str) -> String {
        Failure { tool: Tool::Llc, ending, commands: vec![], messages: messages.into() }
            .get_symptom()
    }

    #[test]
    fn symptom_depends_on_failure_kind_and_pass() {
        let stack_dump = "2.\tRunning pass 'CFG structurizer Pass' on function '@k7'";
        let aborted = format!("LLVM ERROR: IRREDUCIBLE_CFG\n{stack_dump}");
        assert_eq!(get_symptom(Ending::Crashed, stack_dump), "crash-in-cfg-structurizer");
        assert_eq!(get_symptom(Ending::Crashed, &aborted), "crash-in-cfg-structurizer");
        assert_eq!(get_symptom(Ending::TimedOut, ""), "hang-in-llc");
    }

    #[test]
    fn symptom_omits_case_specific_text() {
        let get_selection_symptom =
            |node| get_symptom(Ending::Crashed, &format!("LLVM ERROR: Cannot select: {node}"));
        assert_eq!(get_selection_symptom("t5: i32 = rotr t2, t4"), "cannot-select-rotr");
        assert_eq!(
            get_selection_symptom("0x55d1c0: i32 = rotr 0x55d200, Constant:i32<3>"),
            "cannot-select-rotr"
        );
        assert_eq!(get_selection_symptom("t5: i32 = ctlz t2"), "cannot-select-ctlz");
        let call =
            "error: <unknown>:0:0: in function k void (ptr, i32): unsupported call to function f";
        assert_eq!(get_symptom(Ending::Failed, call), "unsupported-call");
        let message = "ran out of registers during register allocation";
        let message_with_location = format!("error: <unknown>:0:0: {message} in function 'k'");
        assert_eq!(
            get_symptom(Ending::Failed, &message_with_location),
            get_symptom(Ending::Failed, &format!("error: {message}"))
        );
    }
}
