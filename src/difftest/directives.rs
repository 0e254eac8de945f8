//! Directives: options for `diff` in the comments that precede the first code of a source file.
//!
//! ```text
//! ; r600emu diff: --chip cayman --llc-arg=-O1
//! ; r600emu diff: --global 64 --arg out:u32:64 --arg u32:5
//! ```
//!
//! Words are separated by whitespace and are never quoted. Source files are untrusted, so a
//! directive is applied only if it cannot run a program or access another file.

use std::fmt;
use std::num::NonZeroU64;

use super::options::DiffOptions;
use crate::chip::Chip;
use crate::files;
use crate::launch_spec::{LaunchSpec, ParseError, parse_major_version, parse_value};
use crate::toolchain::{Language, Toolchain};

/// The prefix of a comment that contains directives.
pub const MARKER: &str = "r600emu diff:";

/// The options that are safe with any value.
const SETTING_OPTIONS: &str = "chip program llvm rule stack-size seed max-steps ulps trust-probes";
/// The options whose value is a flag for an LLVM tool.
const TOOL_FLAG_OPTIONS: &str = "clang-arg opt-arg llc-arg";
/// The pass pipeline elements that only transform the module.
const SAFE_PASSES: &str = "default O0 O1 O2 O3 Os Oz module function loop loop-mssa adce dce \
    early-cse fix-irreducible gvn indvars instcombine instsimplify jump-threading lcssa licm \
    loop-deletion loop-idiom loop-rotate loop-simplify loop-unroll lower-switch lowerswitch \
    mem2reg mergereturn simplifycfg sroa structurizecfg unify-loop-exits";

/// The options of the LLVM tools that only select how code is generated or verified, whatever their value.
const SAFE_TOOL_OPTIONS: &str = "O0 O1 O2 O3 Os Oz mllvm cl-std ffp-contract fp-contract mattr \
    verify-machineinstrs verify-misched verify-regalloc stress-sched tailcallopt gline-tables-only \
    denormal-fp-math denormal-fp-math-f32 enable-misched enable-unsafe-fp-math enable-no-infs-fp-math \
    enable-no-nans-fp-math enable-no-signed-zeros-fp-math amdgpu-scalarize-global-loads \
    amdgpu-atomic-optimizations amdgpu-atomic-optimizer-strategy amdgpu-function-calls amdgpu-sroa \
    amdgpu-load-store-vectorizer";

/// An error in the directives of a file. Its message quotes the file's own text.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DirectiveError {
    /// The value of a directive cannot be parsed.
    #[error("in its `{MARKER}` comment: invalid value `{}` for `{name}`", value.escape_debug())]
    InvalidValue {
        /// The name of the option.
        name: String,
        /// The value.
        value: String,
        /// The reason.
        source: ParseError,
    },
    /// The directives specify both a lane count and a work range.
    #[error("in its `{MARKER}` comment: `lanes` cannot be combined with `global` or `local`")]
    ConflictingWorkSizes,
    /// The directives specify a global offset but no global size.
    #[error("in its `{MARKER}` comment: `global-offset` requires `global`")]
    OffsetWithoutSize,
}

/// Merges the directives in the file content `bytes` into `options`. Returns notes that list the
/// applied and the ignored directives.
///
/// A value that is already set in `options` takes precedence, and its tool flags follow those of
/// the file. A non-empty launch replaces the file's whole launch, and an LLVM version or an `llc`
/// path replaces the file's version.
pub fn apply_directives(
    bytes: &[u8],
    options: &mut DiffOptions,
) -> Result<Vec<String>, DirectiveError> {
    // The loader reports an unsupported encoding.
    let text = files::decode_text(bytes).unwrap_or_default();
    let toolchain = &options.selector.options.toolchain;
    let overrides_llvm = toolchain.version.is_some() || toolchain.llc.is_some();
    let overrides_launch = !options.run.launch.is_empty();

    let (mut stored, mut applied, mut notes) = (DiffOptions::default(), Vec::new(), Vec::new());
    for directive in scan_directives(&text) {
        let is_llvm = directive.name == "llvm";
        if directive.is_launch_option() && overrides_launch || is_llvm && overrides_llvm {
            continue;
        } else if !directive.is_safe() {
            notes.push(format!("ignored `{directive}`: only the command line may set that"));
        } else if is_llvm && directive.value.parse().is_ok_and(|version| !is_installed(version)) {
            let version = directive.value;
            notes.push(format!("the file asks for LLVM {version}, which is not installed"));
        } else {
            directive.parse_into(&mut stored).map_err(|source| DirectiveError::InvalidValue {
                name: directive.name.into(),
                value: directive.value.into(),
                source,
            })?;
            applied.push(directive.to_string());
        }
    }
    check_work_size(&stored.run.launch)?;
    merge_options(options, stored);
    if !applied.is_empty() {
        notes.push(format!(
            "applied the options stored in the file, unless the command line overrides them: {}",
            applied.join(" ")
        ));
    }
    Ok(notes)
}

/// Returns the comment text that stores `options`, and the options that a file cannot store.
pub(crate) fn format_directives(options: &DiffOptions) -> (String, Vec<String>) {
    fn format_option(name: &str, value: Option<impl fmt::Display>) -> Option<String> {
        value.map(|value| format!("--{name} {value}"))
    }
    let (load, run) = (&options.selector.options, &options.run);
    let Toolchain { clang_args, opt_args, llc_args, llc, version, .. } = &load.toolchain;
    let settings = [
        format_option("chip", load.chip),
        format_option("llvm", *version),
        format_option("llc", llc.as_ref().map(|path| path.display())),
        format_option("stage", load.stage),
        format_option("stack-size", load.stack_size),
        format_option("rule", run.exec.rule),
        format_option("seed", run.seed),
        format_option("max-steps", run.max_steps),
        format_option("ulps", options.ulps),
        format_option("deny", options.denies_warnings.then_some("warnings")),
    ];
    let flags = [("clang", clang_args), ("opt", opt_args), ("llc", llc_args)].into_iter();
    let flags = flags
        .flat_map(|(tool, flags)| flags.iter().map(move |flag| format!("--{tool}-arg={flag}")));
    let launch = (!run.launch.is_empty()).then(|| run.launch.to_string());
    let is_storable = |option: &String| {
        let comment = format!("; {MARKER} {option}");
        !option.contains('\n') && scan_directives(&comment).into_iter().all(Directive::is_safe)
    };
    let (stored, unstored): (Vec<_>, _) =
        settings.into_iter().flatten().chain(flags).chain(launch).partition(is_storable);
    (format!("{MARKER} {}", stored.join(" ")), unstored)
}

fn check_work_size(launch: &LaunchSpec) -> Result<(), DirectiveError> {
    if launch.lane_count.is_some() {
        let has_range = launch.global.is_some() || launch.local.is_some();
        (!has_range).ok_or(DirectiveError::ConflictingWorkSizes)
    } else {
        let has_only_offset = launch.global_offset.is_some() && launch.global.is_none();
        (!has_only_offset).ok_or(DirectiveError::OffsetWithoutSize)
    }
}

/// Fills the unset values of `options` from `stored`, and prepends the tool flags of `stored`.
fn merge_options(options: &mut DiffOptions, stored: DiffOptions) {
    let DiffOptions { selector, run, ulps, trusts_probes, .. } = options;
    *trusts_probes |= stored.trusts_probes;
    *ulps = ulps.or(stored.ulps);
    selector.program = selector.program.take().or(stored.selector.program);

    let (load, stored_load) = (&mut selector.options, stored.selector.options);
    load.chip = load.chip.or(stored_load.chip);
    load.stack_size = load.stack_size.or(stored_load.stack_size);

    let (toolchain, stored_toolchain) = (&mut load.toolchain, stored_load.toolchain);
    toolchain.version = toolchain.version.or(stored_toolchain.version);
    toolchain.clang_args.splice(..0, stored_toolchain.clang_args);
    toolchain.opt_args.splice(..0, stored_toolchain.opt_args);
    toolchain.llc_args.splice(..0, stored_toolchain.llc_args);

    run.seed = run.seed.or(stored.run.seed);
    run.max_steps = run.max_steps.or(stored.run.max_steps);
    run.exec.rule = run.exec.rule.or(stored.run.exec.rule);
    if run.launch.is_empty() {
        run.launch = stored.run.launch;
    }
}

fn is_installed(llvm_version: u32) -> bool {
    let toolchain = Toolchain { version: Some(llvm_version), ..Toolchain::default() };
    toolchain.version_for(Language::Ir, Chip::fallback()).is_ok()
}

/// One option of a directive comment, with its value unparsed.
#[derive(Clone, Copy, Debug)]
struct Directive<'a> {
    /// The name without its leading dashes.
    name: &'a str,
    /// The value, which is empty if it is omitted.
    value: &'a str,
}

impl Directive<'_> {
    fn is_launch_option(self) -> bool {
        LaunchSpec::PARSED_OPTIONS.contains(&self.name)
    }

    /// Returns whether an untrusted file may set this option to this value.
    fn is_safe(self) -> bool {
        contains_word(SETTING_OPTIONS, self.name)
            || self.is_launch_option() && !self.value.contains('@')
            || contains_word(TOOL_FLAG_OPTIONS, self.name) && is_safe_tool_flag(self.value)
    }

    /// Parses the value into its field of `options`.
    fn parse_into(self, options: &mut DiffOptions) -> Result<(), ParseError> {
        let Self { name, value } = self;
        let DiffOptions { selector, run, ulps, trusts_probes, .. } = options;
        let load = &mut selector.options;
        match name {
            "chip" => load.chip = Some(parse_value(value)?),
            "program" => selector.program = Some(value.into()),
            "stack-size" => load.stack_size = Some(parse_value::<u8>(value)?.into()),
            "llvm" => load.toolchain.version = Some(parse_major_version(value)?),
            "clang-arg" => load.toolchain.clang_args.push(value.into()),
            "opt-arg" => load.toolchain.opt_args.push(value.into()),
            "llc-arg" => load.toolchain.llc_args.push(value.into()),
            "rule" => {
                let error = ParseError::Syntax("manual, llvm, mesa or amd");
                run.exec.rule = Some(value.parse().map_err(|_| error)?);
            }
            "seed" => run.seed = Some(parse_value(value)?),
            "max-steps" => run.max_steps = Some(parse_value::<NonZeroU64>(value)?.get()),
            "trust-probes" => *trusts_probes = true,
            "ulps" => *ulps = Some(parse_value(value)?),
            _ => run.launch.parse_option(name, value)?,
        }
        Ok(())
    }
}

/// Prints `--NAME VALUE` with control characters escaped.
impl fmt::Display for Directive<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.value.is_empty() { "" } else { " " };
        write!(f, "--{}{separator}{}", self.name.escape_debug(), self.value.escape_debug())
    }
}

/// Returns the directives in the leading comments of `text`.
fn scan_directives(text: &str) -> Vec<Directive<'_>> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let comments = lines.map_while(|line| {
        [";", "//", "# "].into_iter().find_map(|prefix| line.strip_prefix(prefix))
    });
    let marked_comments = comments.filter_map(|comment| {
        let comment = comment.trim_start_matches([';', '/']).trim_start();
        let (prefix, options) = comment.split_at_checked(MARKER.len())?;
        prefix.eq_ignore_ascii_case(MARKER).then_some(options)
    });
    let mut words = marked_comments.flat_map(str::split_whitespace).peekable();
    let mut directives = Vec::new();
    while let Some(word) = words.next() {
        let word = word.strip_prefix("--").unwrap_or(word);
        let is_value =
            |next: &&str| contains_word(TOOL_FLAG_OPTIONS, word) || !next.starts_with("--");
        let (name, value) = word
            .split_once('=')
            .unwrap_or_else(|| (word, words.next_if(is_value).unwrap_or_default()));
        directives.push(Directive { name, value });
    }
    directives
}

fn contains_word(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}

/// Returns whether an untrusted file may pass `flag` to an LLVM tool.
pub(crate) fn is_safe_tool_flag(flag: &str) -> bool {
    let Some(flag) = flag.strip_prefix("--").or(flag.strip_prefix('-')) else { return false };
    let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
    if name == "passes" {
        let mut passes = value.split([',', '(', ')', '<', '>']);
        return passes.all(|pass| pass.is_empty() || contains_word(SAFE_PASSES, pass));
    }
    let is_boolean = value.is_empty() || contains_word("0 1 true false", value);
    contains_word(SAFE_TOOL_OPTIONS, name)
        || name.len() > 1 && name.starts_with('D')
        || is_boolean && ["r600-", "disable-", "cl-"].iter().any(|prefix| name.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    fn apply_words(words: &str, options: &mut DiffOptions) -> Result<Vec<String>, DirectiveError> {
        apply_directives(format!("; {MARKER} {words}").as_bytes(), options)
    }

    #[test]
    fn reads_only_leading_comments() {
        let text = "\u{feff}; A title\r\n\r\n  ;; r600emu diff: --chip cayman --llc-arg -O0\r\n\
                    ; r600emu diff: --gpr 0=u32:1,2 --seed=3\ntarget\n; r600emu diff: --chip r600";
        let mut options = DiffOptions::default();
        apply_directives(text.as_bytes(), &mut options).unwrap();
        assert_eq!(options.selector.options.chip, Chip::named("cayman").ok());
        assert_eq!(options.selector.options.toolchain.llc_args, ["-O0"]);
        assert_eq!(options.run.launch.to_string(), "--gpr 0=u32:1,2");
        assert_eq!(options.run.seed, Some(3));
    }

    #[test]
    fn explicit_options_take_precedence() {
        let mut options = DiffOptions::default();
        options.run.seed = Some(0);
        options.run.launch.parse_option("lanes", "8").unwrap();
        let toolchain = &mut options.selector.options.toolchain;
        (toolchain.llc, toolchain.llc_args) = (Some("llc".into()), vec!["-O2".into()]);

        let words = "--seed 3 --ulps 1 --ulps 2 --llvm 19 --llc-arg=-O0 --arg invalid";
        apply_words(words, &mut options).unwrap();
        assert_eq!((options.run.seed, options.ulps), (Some(0), Some(2)));
        assert_eq!(options.run.launch.to_string(), "--lanes 8");
        assert_eq!(options.selector.options.toolchain.version, None);
        assert_eq!(options.selector.options.toolchain.llc_args, ["-O0", "-O2"]);
    }

    #[test]
    fn rejects_invalid_directives() {
        let get_error = |words| apply_words(words, &mut DiffOptions::default()).unwrap_err();
        for words in ["--chip", "--stack-size 256", "--max-steps 0", "--gpr 128=u32:1", "--rule x"]
        {
            assert_matches!(get_error(words), DirectiveError::InvalidValue { .. }, "{words}");
        }
        assert_eq!(get_error("--lanes 1 --local 1"), DirectiveError::ConflictingWorkSizes);
        assert_eq!(get_error("--global-offset 1"), DirectiveError::OffsetWithoutSize);
    }

    #[test]
    fn directives_cannot_run_a_program_or_access_another_file() {
        let is_safe = |words: &str| scan_directives(&format!("; {MARKER} {words}"))[0].is_safe();
        for words in [
            "--llc ./other",
            "--against other.o",
            "--html page.html",
            "--save 0=out.bin",
            "--arg in:u32:@other.bin",
            "--llc-arg=-load=other.so",
            "--llc-arg=@flags",
            "--llc-arg=-stats-file=out",
            "--opt-arg=-passes=sroa,dot-cfg",
            "--clang-arg=-fplugin=other.so",
            "--clang-arg=-Xclang",
        ] {
            assert!(!is_safe(words), "{words}");
        }
        for words in [
            "--llc-arg=-r600-ir-structurize=0",
            "--opt-arg=-passes=loop(loop-idiom)",
            "--clang-arg=-DN=4",
        ] {
            assert!(is_safe(words), "{words}");
        }
    }
}
