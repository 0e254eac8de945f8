//! The `.txt` files of decaf-emu's shader dumps: a summary of the GX2 header, then a listing.

use std::collections::BTreeMap;

use super::error::Result;
use super::latte::parse_glsl_type;
use super::tokens::TokenStream;
use crate::isa::cf::plain;
use crate::isa::{CfFlags, CfOp, Instruction};
use crate::program::{Program, Stage, Uniform};

/// The line between the summary and the listing.
const LISTING_HEADING: &str = "Disassembly:";

/// The version of decaf that wrote a dump. `Legacy` listings, from before May 2017, have no
/// `END_OF_PROGRAM` line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Version {
    Legacy,
    Current,
}

impl Version {
    /// Returns the `LOD_BIAS` field value that encodes `LOD(1)`.
    pub fn get_lod_bias_scale(self) -> f32 {
        if self == Self::Legacy { 1.0 } else { 8.0 }
    }
}

/// The summary at the start of a dump.
pub(super) struct Summary<'a> {
    pub stage: Stage,
    pub version: Version,
    /// The byte offset of the listing.
    pub listing_offset: usize,
    records: Vec<Record<'a>>,
}

/// One `Var N` or `Block N` with its `key: value` lines.
struct Record<'a> {
    /// The key of the preceding count line, such as `loopVarCount`.
    section: &'a str,
    /// The value of each key, as text and as tokens.
    values: BTreeMap<&'a str, (&'a str, TokenStream<'a>)>,
}

impl<'a> Record<'a> {
    fn get_text(&self, key: &str) -> &'a str {
        self.values.get(key).map_or("", |&(text, _)| text)
    }

    fn parse_number(&self, key: &str) -> Result<u32> {
        self.values.get(key).map_or(Ok(0), |&(_, mut tokens)| tokens.parse_number())
    }
}

impl<'a> Summary<'a> {
    /// Parses the summary at the start of `source`, or returns `None` if there is none.
    pub fn parse_dump(source: &'a str) -> Option<Self> {
        let title = TokenStream::new(source, 0).next.text;
        let stage = title.strip_prefix("GX2")?.strip_suffix("Shader")?.parse().ok()?;
        let (mut records, mut section, mut line_end) = (Vec::<Record>::new(), "", 0);
        for line in source.split_inclusive(['\n', '\r']) {
            line_end += line.len();
            if line.trim() == LISTING_HEADING {
                // Only current versions put a colon after a clause's mnemonic or an export's.
                let listing = &source[line_end..];
                let is_current = [": ADDR(", "EXP_DONE:"].iter().any(|text| listing.contains(text));
                let version = if is_current { Version::Current } else { Version::Legacy };
                return Some(Self { stage, version, listing_offset: line_end, records });
            }
            match line.trim_start().split_once(':') {
                Some((key, _)) if key.ends_with("Count") => section = key,
                Some((key, value)) if let Some(record) = records.last_mut() => {
                    let tokens = TokenStream::new(&source[..line_end], line_end - value.len());
                    record.values.insert(key, (value.trim(), tokens));
                }
                None if !line.trim().is_empty() && !section.is_empty() => {
                    records.push(Record { section, values: BTreeMap::new() });
                }
                _ => {}
            }
        }
        None
    }

    fn list_records(&self, section: &str) -> impl Iterator<Item = &Record<'a>> {
        self.records.iter().filter(move |record| record.section == section)
    }

    /// Sets the loop constants, samplers, uniforms and initial values of `program`.
    pub fn apply_to_program(&self, program: &mut Program) -> Result<()> {
        restore_loop_constant_indices(program);
        let shader = &mut program.shader;
        for record in self.list_records("loopVarCount") {
            let index = record.parse_number("offset")?;
            shader.loop_constants.insert(index, record.parse_number("value")?);
        }
        for record in self.list_records("samplerVarCount") {
            shader
                .samplers
                .insert(record.get_text("name").into(), record.parse_number("location")?);
        }
        // The key is misspelled in decaf.
        for record in self.list_records("intialValueCount") {
            let Some(&(_, mut tokens)) = record.values.get("value") else { continue };
            let mut words = [0; 4];
            for (word, separator) in words.iter_mut().zip(["(", ",", ",", ","]) {
                tokens.expect_text(separator)?;
                *word = tokens.parse_float()?.to_bits();
            }
            shader.initial_values.insert(record.parse_number("offset")?, words);
        }
        let blocks: Vec<_> = self.list_records("uniformBlockCount").collect();
        for record in self.list_records("uniformVarCount") {
            let (scalar, rows, columns) =
                parse_glsl_type(&record.get_text("type").to_ascii_lowercase());
            let block =
                record.get_text("block").parse().ok().and_then(|index: usize| blocks.get(index));
            shader.uniforms.push(Uniform {
                name: record.get_text("name").into(),
                buffer: block.map(|block| block.parse_number("offset")).transpose()?,
                offset: record.parse_number("offset")?,
                count: record.parse_number("count")?.max(1),
                scalar,
                rows,
                columns,
            });
        }
        Ok(())
    }
}

/// Copies `CF_CONST` from each `LOOP_END` to its loop start, where decaf mostly omits it.
fn restore_loop_constant_indices(program: &mut Program) {
    let loop_starts = program.control_flow().filter(|(_, inst)| inst.is(CfFlags::LOOP_START));
    let updates: Vec<_> = loop_starts
        .filter(|(_, start)| !start.has(plain::CF_CONST))
        .filter_map(|(address, start)| {
            let end = program.cf(start.target()?.checked_sub(1)?)?;
            let restored = start.with(plain::CF_CONST, end.get(plain::CF_CONST));
            (end.op() == Some(CfOp::LOOP_END)).then_some((address, restored))
        })
        .collect();
    for (address, start) in updates {
        program.words[address as usize] = start.word;
    }
}
