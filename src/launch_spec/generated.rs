//! Formats the generated inputs of a launch as options of `r600emu run`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::values::{Dimensions, GridSize};
use crate::data;
use crate::exec::{self, WavefrontOrder};
use crate::files::{FileError, OutputError, OutputGuard};
use crate::launch::{Access, Arg, Buffer, Launch, Work, WorkRange};
use crate::program::{Program, Scalar};

/// A directory to which generated inputs are written.
#[derive(Clone)]
pub struct InputDirectory<'a> {
    /// The directory, which is created when the first file is written.
    pub path: &'a Path,
    /// The guard that checks each file before it is written.
    pub guard: OutputGuard,
    /// The label of these files in the errors of `guard`.
    pub label: &'a str,
}

/// An error from writing generated inputs to an [`InputDirectory`].
#[derive(Debug, thiserror::Error)]
pub enum SaveInputsError {
    /// The directory could not be created.
    #[error("cannot create {}", .0.display())]
    CreateDirectory(PathBuf, #[source] io::Error),
    /// The guard rejected a file.
    #[error(transparent)]
    Output(#[from] OutputError),
    /// A file could not be written.
    #[error(transparent)]
    File(#[from] FileError),
}

impl InputDirectory<'_> {
    /// Writes `buffer`, which is the input `input_name` of `program`, and returns the file's path.
    fn save_buffer(
        &mut self,
        program: &Program,
        input_name: &str,
        buffer: &Buffer,
    ) -> Result<PathBuf, SaveInputsError> {
        fs::create_dir_all(self.path)
            .map_err(|error| SaveInputsError::CreateDirectory(self.path.into(), error))?;
        // An IR name can contain any character. The guard rejects two names that become equal.
        let program_name = program.name.as_deref().unwrap_or_default();
        let program_name = program_name.replace(|c: char| !c.is_alphanumeric(), "_");
        let path = self.path.join(format!("{program_name}-{input_name}.bin"));
        self.guard.check_output(self.label, &path)?;
        data::write_buffer(&path, buffer)?;
        Ok(path)
    }
}

/// Returns the options that extend `base` to `launch`, or `None` if no option is required.
///
/// With a `directory`, the data is written to files in it. Without one, the options show only the
/// type and length of the data.
pub fn format_generated_inputs(
    program: &Program,
    base: &Launch,
    launch: &Launch,
    exec_options: &exec::Options,
    mut directory: Option<&mut InputDirectory>,
) -> Result<Option<String>, SaveInputsError> {
    let mut format_data = |input_name: &str, buffer: &Buffer| match &mut directory {
        Some(directory) => directory
            .save_buffer(program, input_name, buffer)
            .map(|path| format!("{}:@{}", buffer.element, path.display())),
        None => Ok(format!("{}[{}]", buffer.element, buffer.count())),
    };
    let to_buffer = |words: &[u32]| Buffer::from_words(Scalar::U32, words.into());
    let mut options = Vec::new();
    for (index, arg) in launch.args.iter().enumerate().skip(base.args.len()) {
        let value = match arg {
            Arg::Buffer(access, buffer) => {
                let access = if *access == Access::In { "in" } else { "inout" };
                format!("{access}:{}", format_data(&format!("arg{index}"), buffer)?)
            }
            Arg::Local(byte_count) => format!("local:{byte_count}"),
            Arg::Value { bytes, .. } => format_value_argument(program, index, bytes),
        };
        options.push(format!("--arg {value}"));
    }
    let tables = [
        ("gpr", &launch.gprs, &base.gprs),
        ("param", &launch.params, &base.params),
        ("const", &launch.constants, &base.constants),
    ];
    for (name, table, base_table) in tables {
        for (index, words) in table.iter().filter(|(index, _)| !base_table.contains_key(index)) {
            let data = format_data(&format!("{name}{index}"), &to_buffer(words))?;
            options.push(format!("--{name} {index}={data}"));
        }
    }
    if launch.cfile != base.cfile {
        options.push(format!("--cfile {}", format_data("cfile", &to_buffer(&launch.cfile))?));
    }
    options.extend(format_settings(base, launch, exec_options));
    if options.is_empty() {
        return Ok(None);
    }
    options.splice(..0, format_work(launch.work));
    Ok(Some(options.join(" ")))
}

/// Formats the `bytes` of by-value argument `index` with the type that `program` declares for it.
fn format_value_argument(program: &Program, index: usize, bytes: &[u8]) -> String {
    let signature = program.signature.as_ref();
    let element = signature.and_then(|signature| signature.parameters.get(index)?.element);
    let buffer = Buffer::from_bytes(element.unwrap_or(Scalar::U8), bytes);
    let values: Vec<_> = data::iter_elements(&buffer).map(|element| element.to_string()).collect();
    let width = if values.len() > 1 { format!("x{}", values.len()) } else { String::new() };
    format!("{}{width}:{}", buffer.element, values.join(","))
}

/// Returns the options whose values require no file.
fn format_settings(base: &Launch, launch: &Launch, exec_options: &exec::Options) -> Vec<String> {
    let mut options = Vec::new();
    for (index, word) in &launch.loop_constants {
        if !base.loop_constants.contains_key(index) {
            options.push(format!("--loop-const {index}={word:#x}"));
        }
    }
    for (unit, sampler) in &launch.graphics.samplers {
        if !base.graphics.samplers.contains_key(unit) {
            let option = format!("--sampler {unit}={:?},{:?}", sampler.filter, sampler.edge);
            options.push(option.to_lowercase());
        }
    }
    if launch.bool_constants != base.bool_constants {
        options.push(format!("--bool-const {:#x}", launch.bool_constants));
    }
    if launch.seed != base.seed {
        options.push(format!("--seed {}", launch.seed));
    }
    if exec_options.wavefront_order != WavefrontOrder::Forward {
        options.push(format!("--wavefront-order {}", exec_options.wavefront_order));
    }
    options
}

fn format_work(work: Work) -> Option<String> {
    match work {
        Work::Range(range) => Some(format_work_range(range)),
        Work::Lanes(lane_count) => Some(format!("--lanes {lane_count}")),
        Work::Grid { width, height } => Some(format!("--grid {}", GridSize { width, height })),
        Work::Wavefront => None,
    }
}

fn format_work_range(range: WorkRange) -> String {
    let format_option = |name: &str, values: [u32; 3]| {
        let used_count = values.iter().rposition(|&value| value > 1).unwrap_or(0) + 1;
        format!(
            "--{name} {}",
            Dimensions(values[..used_count.max(range.dimensions as usize)].into())
        )
    };
    let mut options = vec![format_option("global", range.global)];
    options.extend(range.local.map(|sizes| format_option("local", sizes)));
    options.extend((range.offset != [0; 3]).then(|| format_option("global-offset", range.offset)));
    options.join(" ")
}
