//! Limits and lists the optional passes of a tool, with LLVM's `-opt-bisect-limit`.

use super::pass_log::Pass;
use super::session::Session;
use super::{Source, Tool, ToolError, Toolchain};
use crate::chip::Chip;

impl Toolchain {
    /// Returns a toolchain in which `tool` runs only its first `limit` optional passes.
    pub(crate) fn with_pass_limit(&self, tool: Tool, limit: u32) -> Self {
        let (mut toolchain, flag) = (self.clone(), format!("-opt-bisect-limit={limit}"));
        match tool {
            Tool::Clang => toolchain.clang_args.extend(["-mllvm".into(), flag]),
            Tool::Opt => toolchain.opt_args.push(flag),
            _ => toolchain.llc_args.push(flag),
        }
        toolchain
    }

    /// Returns the optional passes that `tool` runs or skips on `source` under `limit`. If the tool
    /// crashes, the list ends there.
    pub(crate) fn list_passes(
        &self,
        source: &Source,
        chip: &'static Chip,
        tool: Tool,
        limit: u32,
    ) -> Result<Vec<Pass>, ToolError> {
        let toolchain = self.with_pass_limit(tool, limit);
        let mut session = Session::new(&toolchain, source, chip, "passes")?;
        let result = toolchain.run_front_end(&mut session, source, chip);
        match result.and_then(|(_, input)| toolchain.run_back_end(&mut session, input, chip)) {
            Ok(_) | Err(ToolError::Compiler(_)) => Ok(session.passes),
            Err(error) => Err(error),
        }
    }
}
