//! The log of optional passes that a tool prints while it has a pass limit.

/// The prefix of the lines that a tool prints for each optional pass while it has a limit.
pub(super) const LOG_PREFIX: &str = "BISECT: ";

/// One execution of an optional pass.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Pass {
    /// The index among the tool's optional passes, counted from 1.
    pub index: u32,
    /// The name, as LLVM prints it.
    pub name: String,
    /// The function, loop or module that it processes.
    pub unit: String,
}

impl Pass {
    /// Parses a line such as `BISECT: running pass (7) Early CSE on function (f)`.
    pub(super) fn from_log_line(line: &str) -> Option<Self> {
        let (_, text) = line.strip_prefix(LOG_PREFIX)?.split_once("pass (")?;
        let (index, text) = text.split_once(") ")?;
        let (name, unit) = text.split_once(" on ").unwrap_or((text, ""));
        Some(Self { index: index.parse().ok()?, name: name.into(), unit: unit.into() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_running_and_skipped_passes() {
        let pass =
            Pass::from_log_line("BISECT: NOT running pass (12) Expand memcmp() on function (k)");
        let expected =
            Pass { index: 12, name: "Expand memcmp()".into(), unit: "function (k)".into() };
        assert_eq!(pass, Some(expected));
        assert_eq!(Pass::from_log_line("error: pass (1) x on y"), None);
    }
}
