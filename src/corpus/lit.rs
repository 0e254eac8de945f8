//! Reads the `RUN:` lines of an LLVM lit test.

use crate::chip::Chip;
use crate::difftest::directives::is_safe_tool_flag;

/// The options that select the target or the output, which the emulator sets itself.
const REPLACED_OPTIONS: [&str; 9] = [
    "march",
    "mtriple",
    "mcpu",
    "filetype",
    "o",
    "S",
    "show-mc-encoding",
    "asm-verbose",
    "debug-only",
];
/// The CPU of `llc` for the r600 target if there is no `-mcpu`.
const DEFAULT_CPU: &str = "r600";

/// One compilation for r600 that a test performs.
#[derive(Clone, Debug, PartialEq)]
pub struct RunLine {
    pub chip: &'static Chip,
    /// The safe flags of an `opt` whose output `llc` compiles.
    pub opt_args: Vec<String>,
    /// The safe flags of `llc`.
    pub llc_args: Vec<String>,
    /// The flags that a file may not set.
    pub ignored_flags: Vec<String>,
}

/// Returns the distinct compilations for r600 that `text` expects to succeed. Returns `None` if it is not
/// a lit test of an LLVM tool.
pub fn parse_run_lines(text: &str) -> Option<Vec<RunLine>> {
    let commands = list_commands(text);
    let has_r600_triple =
        text.lines().any(|line| line.starts_with("target triple") && line.contains("\"r600"));
    let mut run_lines = Vec::<RunLine>::new();
    for line in commands.iter().filter_map(|command| parse_command(command, has_r600_triple)) {
        let is_duplicate = |other: &RunLine| {
            (other.chip, &other.opt_args, &other.llc_args)
                == (line.chip, &line.opt_args, &line.llc_args)
        };
        if !run_lines.iter().any(is_duplicate) {
            run_lines.push(line);
        }
    }
    let is_foreign =
        !commands.is_empty() && !commands.iter().any(|command| command.contains("r600emu"));
    (is_foreign || !run_lines.is_empty()).then_some(run_lines)
}

/// Returns the text after each `RUN:`, joined where a line ends with a backslash.
fn list_commands(text: &str) -> Vec<String> {
    let (mut commands, mut command) = (Vec::new(), String::new());
    for (_, line) in text.lines().filter_map(|line| line.split_once("RUN:")) {
        match line.trim_end().strip_suffix('\\') {
            Some(start) => command += start,
            None => commands.push(std::mem::take(&mut command) + line),
        }
    }
    commands
}

fn parse_command(command: &str, has_r600_triple: bool) -> Option<RunLine> {
    let words = shlex::split(&command.replace('|', " | "))?;
    let mut stages = words.split(|word| matches!(word.as_str(), "|" | "&&" | ";"));
    let mut opt_flags = Vec::new();
    let llc_flags = stages.find_map(|stage| {
        opt_flags.extend(list_flags(stage, "opt").into_iter().flatten());
        list_flags(stage, "llc").filter(|_| !stage.iter().any(|word| word == "not"))
    })?;
    let find_value = |name: &str| {
        let mut flags = opt_flags.iter().chain(&llc_flags).rev();
        flags.find_map(|flag| flag.strip_prefix('-')?.strip_prefix(name)?.strip_prefix('='))
    };
    let target = find_value("march").or_else(|| find_value("mtriple"));
    if !target.map_or(has_r600_triple, |target| target.starts_with("r600")) {
        return None;
    }
    let chip = Chip::named(find_value("mcpu").unwrap_or(DEFAULT_CPU)).ok()?;
    let mut ignored_flags = Vec::new();
    let [opt_args, llc_args] = [opt_flags, llc_flags].map(|mut flags| {
        flags.retain(|flag| {
            !REPLACED_OPTIONS.contains(&flag[1..].split('=').next().unwrap_or_default())
        });
        ignored_flags.extend(flags.extract_if(.., |flag| !is_safe_tool_flag(flag)));
        flags
    });
    Some(RunLine { chip, opt_args, llc_args, ignored_flags })
}

/// Returns the flags of `tool` in the command `words`, each as `-NAME` or `-NAME=VALUE`. Returns `None` if
/// the command does not run `tool`.
fn list_flags(words: &[String], tool: &str) -> Option<Vec<String>> {
    let mut words = words.iter().skip_while(|word| *word != tool);
    words.next()?;
    let mut flags = Vec::new();
    while let Some(word) = words.next() {
        match word.strip_prefix("--").or(word.strip_prefix('-')) {
            Some(name @ ("march" | "mtriple" | "mcpu" | "mattr" | "passes" | "o")) => {
                flags.push(format!("-{name}={}", words.next()?));
            }
            Some("") | None => {}
            Some(flag) => flags.push(format!("-{flag}")),
        }
    }
    Some(flags)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summarize_lines(text: &str) -> Option<Vec<String>> {
        let format_line = |line: RunLine| {
            let lists =
                [line.opt_args, line.llc_args, line.ignored_flags].map(|flags| flags.join(" "));
            format!("{}|{}", line.chip, lists.join("|"))
        };
        Some(parse_run_lines(text)?.into_iter().map(format_line).collect())
    }

    #[test]
    fn reads_each_r600_compilation_once() {
        let text = "; RUN: llc -mtriple=amdgcn -mcpu=tahiti < %s | FileCheck %s\n\
            ; RUN: llc -march=r600 -mcpu=redwood -verify-machineinstrs < %s|FileCheck -check-prefix=EG %s\n\
            ; RUN: llc < %s --mtriple r600-- -mcpu=redwood -filetype=obj -o - \\\r\n\
            ; RUN:   --verify-machineinstrs\n\
            ; RUN: not --crash llc -march=r600 -mcpu=barts < %s\n\
            ; RUN: opt -S -mtriple=r600-- -passes='sroa' %s | llc -mcpu=cayman -load=x.so -O0\n\
            ; RUN: llc -march=r600 < %s\n";
        let expected =
            ["redwood||-verify-machineinstrs|", "cayman|-passes=sroa|-O0|-load=x.so", "r600|||"];
        assert_eq!(summarize_lines(text).unwrap(), expected);
    }

    #[test]
    fn distinguishes_a_test_of_another_target_from_a_plain_file() {
        assert_eq!(summarize_lines("; RUN: llc -march=amdgcn < %s"), Some(vec![]));
        assert_eq!(summarize_lines("; RUN: r600emu diff %s"), None);
        assert_eq!(summarize_lines("define void @f()"), None);
        let text = "; RUN: llc -mcpu=cedar < %s\ntarget triple = \"r600--\"";
        assert_eq!(summarize_lines(text).unwrap(), ["cedar|||"]);
    }
}
