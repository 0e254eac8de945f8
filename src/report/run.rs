//! The report of `r600emu run`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::{Report, findings};
use crate::chip::Chip;
use crate::emulate::Run;
use crate::exec::{Export, SanitizerMode};
use crate::finding::Finding;
use crate::labels::format_count;
use crate::launch::{Access, Arg, Buffer, Launch};
use crate::launch_spec::RunSpec;
use crate::program::{ChipKnown, Program, Scalar, SourceLocation};
use crate::stack::{Needs, Rule, StackValidator};
use crate::{asm, data, timing};

/// The maximum number of elements of a buffer in the text.
const MAX_TEXT_ELEMENTS: usize = 256;
/// The maximum number of lines for an export in the text.
const MAX_EXPORT_LINES: usize = 64;
const ELEMENTS_PER_ROW: usize = 8;
/// The NaN without a payload. Any other NaN is shown in hexadecimal.
const QUIET_NAN: u32 = 0x7fc0_0000;

/// The results, statistics and findings of one run.
pub struct RunReport<'a> {
    /// The display name of the program's file.
    pub origin: &'a str,
    /// The program that ran.
    pub program: &'a Program,
    /// The description of the run. The buffers that it saves to files are omitted from the report.
    pub spec: &'a RunSpec,
    /// The launch after the run.
    pub launch: &'a Launch,
    /// The result of the run.
    pub run: &'a Run,
    /// Whether the report includes the exports.
    pub includes_exports: bool,
    /// Whether the text includes the cycles of each CF instruction.
    pub includes_profile: bool,
}

#[derive(Serialize)]
struct Document<'a> {
    chip: &'a Chip,
    chip_assumed: bool,
    cycles: Option<u64>,
    lane_ops: u64,
    wavefronts: u64,
    sanitized: bool,
    stack: StackUsage,
    findings: &'a [Finding],
    notes: &'a [String],
    buffers: BTreeMap<usize, BufferElements<'a>>,
    exports: BTreeMap<&'a str, &'a Export>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gds: Option<BufferElements<'a>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    images: BTreeMap<u32, BufferElements<'a>>,
    timing: Option<&'a timing::Report>,
}

#[derive(Serialize)]
struct StackUsage {
    declared: Option<u32>,
    used: u32,
    sub_entries: u32,
    used_by_rule: Needs,
    needed: Needs,
}

struct BufferElements<'a>(&'a Buffer);

impl Serialize for BufferElements<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(data::iter_elements(self.0))
    }
}

impl Serialize for RunReport<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Run { checked, outcome, timing, findings } = self.run;
        let (data_share, images) = (self.get_data_share(), self.list_images());
        let document = Document {
            images: images.iter().map(|(slot, buffer)| (*slot, BufferElements(buffer))).collect(),
            gds: data_share.as_ref().map(BufferElements),
            chip: self.program.chip,
            chip_assumed: self.program.chip_is_assumed(),
            cycles: timing.as_ref().map(|timing| timing.cycles),
            lane_ops: outcome.lane_ops,
            wavefronts: outcome.wavefronts,
            sanitized: outcome.sanitized,
            stack: StackUsage {
                declared: self.program.stack_size,
                used: outcome.stack_used[self.get_primary_rule()],
                sub_entries: outcome.peak_sub_entries,
                used_by_rule: outcome.stack_used,
                needed: checked.needed,
            },
            findings,
            notes: &outcome.notes,
            buffers: self
                .iter_buffers()
                .map(|(index, buffer)| (index, BufferElements(buffer)))
                .collect(),
            exports: self.iter_exports().collect(),
            timing: timing.as_ref(),
        };
        document.serialize(serializer)
    }
}

impl Report for RunReport<'_> {
    /// Writes the results, then the statistics, then the findings.
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        self.iter_buffers().try_for_each(|(index, buffer)| write_buffer(out, index, buffer))?;
        self.get_data_share()
            .iter()
            .try_for_each(|buffer| write_elements(out, "gds", buffer, "--json"))?;
        for (slot, buffer) in self.list_images() {
            write_elements(out, &format!("image {slot}"), &buffer, "--json")?;
        }
        self.iter_exports().try_for_each(|(name, lanes)| write_export(out, name, lanes))?;
        self.write_summary(out)?;
        if let Some(timing) = &self.run.timing {
            write_timing(out, timing)?;
            if self.includes_profile {
                write_profile(out, self.program, timing)?;
            }
        }
        self.run.outcome.notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))?;
        if !self.run.findings.is_empty() {
            writeln!(out)?;
            findings::write_findings(out, self.origin, Some(self.program), &self.run.findings)?;
            writeln!(out, "{}", findings::format_totals(&self.run.findings))?;
        }
        Ok(())
    }
}

impl<'a> RunReport<'a> {
    /// Returns the rule by which the reported stack usage is computed.
    fn get_primary_rule(&self) -> Rule {
        StackValidator::new(self.program, self.spec.exec.rule).get_primary_rule()
    }

    /// Returns the output buffers that are not saved to files, with their argument indices.
    fn iter_buffers(&self) -> impl Iterator<Item = (usize, &'a Buffer)> {
        self.launch.args.iter().enumerate().filter_map(|(index, arg)| match arg {
            Arg::Buffer(Access::Out | Access::InOut, buffer)
                if !self.spec.is_buffer_saved(index) =>
            {
                Some((index, buffer))
            }
            _ => None,
        })
    }

    /// Returns the global data share up to its last nonzero word, if the launch has one.
    fn get_data_share(&self) -> Option<Buffer> {
        let words = &self.launch.graphics.data_share;
        let last_index = words.iter().rposition(|&word| word != 0).unwrap_or(0);
        Some(Buffer::from_words(Scalar::U32, words.get(..=last_index)?.to_vec()))
    }

    /// Returns the slot and the texels of each image that the launch specifies.
    fn list_images(&self) -> Vec<(u32, Buffer)> {
        let images = self.launch.graphics.images.iter().map(|(&slot, image)| {
            let (texels, are_integers) = image.decode_texels();
            let element = if are_integers { Scalar::U32 } else { Scalar::F32 };
            (slot, Buffer::from_words(element, texels.into_flattened()))
        });
        images.collect()
    }

    fn iter_exports(&self) -> impl Iterator<Item = (&'a str, &'a Export)> {
        let exports = self.run.outcome.exports.iter().filter(|_| self.includes_exports);
        exports.map(|(name, lanes)| (name.as_str(), lanes))
    }

    fn write_summary(&self, out: &mut dyn Write) -> io::Result<()> {
        let (Program { chip, stack_size, .. }, Run { checked, outcome, .. }) =
            (self.program, self.run);
        let suffix = match self.program.chip_known {
            ChipKnown::Exactly => String::new(),
            ChipKnown::IsaOnly => {
                format!(" (assumed: the file says only {}; set it with --chip)", chip.isa)
            }
            ChipKnown::Assumed => " (assumed; set it with --chip)".to_owned(),
        };
        writeln!(out, "chip    {chip}{suffix}")?;
        writeln!(
            out,
            "work    {}, {}",
            format_count(outcome.wavefronts as usize, "wavefront"),
            format_count(outcome.lane_ops as usize, "lane-op")
        )?;
        let declared =
            stack_size.map_or("none declared".to_owned(), |size| format!("{size} declared"));
        writeln!(
            out,
            "stack   {} used by the {} rule, {declared}",
            outcome.stack_used[self.get_primary_rule()],
            self.get_primary_rule()
        )?;
        writeln!(out, "        the deepest path needs: {}", checked.needed)?;
        let is_too_large = self.spec.sanitizers.is_none()
            && outcome.wavefronts * u64::from(chip.lanes)
                > SanitizerMode::MAX_SMALL_ITEM_COUNT as u64;
        let hint = if is_too_large && !outcome.sanitized { "; --sanitize forces them" } else { "" };
        writeln!(out, "checks  {}{hint}", findings::describe_sanitizers(outcome.sanitized))
    }
}

fn write_buffer(out: &mut dyn Write, index: usize, buffer: &Buffer) -> io::Result<()> {
    write_elements(
        out,
        &format!("argument {index}"),
        buffer,
        &format!("--save {index}=FILE or --json"),
    )
}

/// Writes the first elements of `buffer`, and the `options` that show the others.
fn write_elements(
    out: &mut dyn Write,
    name: &str,
    buffer: &Buffer,
    options: &str,
) -> io::Result<()> {
    writeln!(out, "{name}: {} x {}", buffer.count(), buffer.element)?;
    let values: Vec<String> = data::iter_elements(buffer)
        .take(MAX_TEXT_ELEMENTS)
        .map(|element| element.to_string())
        .collect();
    let width = values.iter().map(String::len).max().unwrap_or(0);
    for (row, elements) in values.chunks(ELEMENTS_PER_ROW).enumerate() {
        write!(out, "{:>6}:", row * ELEMENTS_PER_ROW)?;
        elements.iter().try_for_each(|element| write!(out, " {element:>width$}"))?;
        writeln!(out)?;
    }
    if buffer.count() > values.len() {
        writeln!(out, "  and {} more; {options} gives all", buffer.count() - values.len())?;
    }
    writeln!(out)
}

/// Formats an untyped exported `word` as an integer or a float if its value is plausible for that
/// type, and otherwise in hexadecimal.
fn format_export_word(word: u32) -> String {
    let value = f32::from_bits(word);
    match word as i32 {
        // More negative integers have the same bits as -NaN, -inf and the most negative floats.
        integer @ -0xf_ffff..=0xff_ffff => integer.to_string(),
        _ if value.abs().to_bits() == QUIET_NAN || value.is_infinite() => format!("{value:?}"),
        _ if (1e-6..1e9).contains(&value.abs()) => format!("{value:?}"),
        _ => format!("{word:#010x}"),
    }
}

/// Writes one line for each sequence of adjacent lanes that have equal values.
fn write_export(out: &mut dyn Write, name: &str, lanes: &Export) -> io::Result<()> {
    writeln!(out, "{name}: {}", format_count(lanes.len(), "lane"))?;
    let mut first_lane = 0;
    for equal_lanes in lanes.chunk_by(PartialEq::eq).take(MAX_EXPORT_LINES) {
        let range = if equal_lanes.len() == 1 {
            first_lane.to_string()
        } else {
            format!("{first_lane}-{}", first_lane + equal_lanes.len() - 1)
        };
        let values = equal_lanes[0].map_or("killed, or not exported".to_owned(), |words| {
            words.map(|word| format!("{:>12}", format_export_word(word))).join(" ")
        });
        writeln!(out, "{range:>7}: {values}")?;
        first_lane += equal_lanes.len();
    }
    if first_lane < lanes.len() {
        writeln!(out, "  and {} more; --json gives all", lanes.len() - first_lane)?;
    }
    writeln!(out)
}

fn write_timing(out: &mut dyn Write, timing: &timing::Report) -> io::Result<()> {
    let timing::Report { cycles, microseconds, clock_mhz, occupancy, .. } = timing;
    writeln!(
        out,
        "cycles  {cycles}, or {microseconds:.2} us at {clock_mhz} MHz (modelled, not measured)"
    )?;
    let breakdown: Vec<String> = timing
        .breakdown
        .iter()
        .filter(|&(_, cycles)| cycles > 0)
        .map(|(cause, cycles)| format!("{cause} {cycles}"))
        .collect();
    writeln!(out, "        {}", breakdown.join(" + "))?;
    writeln!(
        out,
        "simd    room for {}, limited by {}",
        format_count(occupancy.wavefronts as usize, "wavefront"),
        occupancy.limit
    )?;
    let [busy, lanes, slots] =
        [timing.alu_busy, timing.lane_utilisation, timing.vliw_packing].map(|share| share * 100.0);
    writeln!(
        out,
        "        ALUs busy {busy:.0}%, lanes active {lanes:.0}%, VLIW slots filled {slots:.0}%"
    )
}

fn write_profile(
    out: &mut dyn Write,
    program: &Program,
    timing: &timing::Report,
) -> io::Result<()> {
    let total_cycles: u64 = timing.profile.iter().map(|line| line.cycles).sum();
    writeln!(
        out,
        "\n{:>5} {:>12} {:>6} {:>14} {:>6}  instruction",
        "CF", "runs", "lanes", "wave-cycles", "share"
    )?;
    timing.profile.iter().try_for_each(|&timing::CfProfile { cf, runs, lanes, cycles }| {
        let text = program.cf(cf).map_or("(fetch shader)".to_owned(), asm::cf_text);
        let share = cycles as f64 * 100.0 / total_cycles.max(1) as f64;
        let comment = format_source_comment(program, cf);
        writeln!(out, "{cf:>5} {runs:>12} {lanes:>6.1} {cycles:>14} {share:>5.1}%  {text}{comment}")
    })
}

/// Returns a comment with the source lines of the instruction at `cf`, or of its clause if it has one.
fn format_source_comment(program: &Program, cf: u32) -> String {
    let addresses =
        program.cf(cf).map(|inst| inst.clause().unwrap_or(cf as usize..cf as usize + 1));
    let locations = Vec::from_iter(program.lines.list_locations(addresses.unwrap_or_default()));
    let format_file = |locations: &[SourceLocation]| {
        let later_lines = locations[1..].iter().map(|location| format!(",{}", location.line));
        format!(" ; {}{}", locations[0], later_lines.collect::<String>())
    };
    locations.chunk_by(|left, right| left.file == right.file).map(format_file).collect()
}
