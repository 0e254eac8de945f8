//! Formats and parses the directives that declare a program's resources and interface.

use std::fmt::Display;

use super::arguments::{parse_keyword, parse_next_number, parse_register_field};
use super::bindings::{format_block, format_input_type, parse_block, parse_input_type};
use super::error::Result;
use super::keywords::{CHIP, CONVENTION, ISA, PROGRAM, RELOCATION, format_hex_list, format_quoted};
use super::register::{get_select_letter, parse_channel};
use super::tokens::TokenStream;
use crate::program::{
    ChipKnown, Convention, FrontFace, Input, InputKind, Program, Relocation, Uniform,
};

/// A directive that sets one property of a [`Program`].
struct Directive {
    name: &'static str,
    /// Returns the argument text of each occurrence of the directive in the program's listing.
    format: fn(&Program) -> Vec<String>,
    parse: fn(&mut TokenStream, &mut Program) -> Result<()>,
}

const DIRECTIVES: &[Directive] = &[
    Directive {
        name: ".stage",
        format: |program| format_values(program.stage),
        parse: |tokens, program| {
            let stages = "compute, vertex, pixel, fetch, geometry or tessellation";
            parse_keyword(tokens, stages).map(|stage| program.stage = Some(stage))
        },
    },
    Directive {
        name: CONVENTION,
        format: |program| {
            format_values((program.convention != Convention::Llvm).then_some(program.convention))
        },
        parse: |tokens, program| {
            parse_keyword(tokens, "llvm, mesa, gx2 or amd")
                .map(|convention| program.convention = convention)
        },
    },
    Directive {
        name: ".stack_size",
        format: |program| format_values(program.stack_size),
        parse: |tokens, program| {
            parse_register_field(tokens).map(|size| program.stack_size = Some(size))
        },
    },
    Directive {
        name: ".gprs",
        format: |program| format_values(program.gprs),
        parse: |tokens, program| {
            parse_register_field(tokens).map(|count| program.gprs = Some(count))
        },
    },
    Directive {
        name: ".lds_bytes",
        format: |program| format_values(program.lds_bytes),
        parse: |tokens, program| tokens.parse_number().map(|bytes| program.lds_bytes = Some(bytes)),
    },
    Directive {
        name: ".local_size",
        format: |program| {
            format_values(program.local_size.map(|[x, y, z]| format!("{x}, {y}, {z}")))
        },
        parse: |tokens, program| {
            let mut size = [tokens.parse_number()?, 1, 1];
            for extent in &mut size[1..] {
                *extent = if tokens.consume_text(",") { tokens.parse_number()? } else { 1 };
            }
            program.local_size = Some(size);
            Ok(())
        },
    },
    Directive {
        name: ".kills",
        format: |program| format_values(program.shader.kills.then_some("")),
        parse: |_, program| {
            program.shader.kills = true;
            Ok(())
        },
    },
    Directive {
        name: ".dx10_clamp",
        format: |program| format_values(program.shader.clamp_keeps_nan.then_some(0)),
        parse: |tokens, program| {
            let bit = tokens.expect_token("0 or 1", |token| {
                ["0", "1"].into_iter().find(|&digit| token.matches_text(digit))
            })?;
            program.shader.clamp_keeps_nan = bit == "0";
            Ok(())
        },
    },
    Directive {
        name: ".uniform_mode",
        format: |program| format_values(program.shader.uniform_mode),
        parse: |tokens, program| {
            parse_keyword(tokens, "registers or blocks")
                .map(|mode| program.shader.uniform_mode = Some(mode))
        },
    },
    Directive {
        name: ".hardware_stage",
        format: |program| format_values(program.shader.hardware_stage),
        parse: |tokens, program| {
            parse_keyword(tokens, "local, hull, export or copy")
                .map(|stage| program.shader.hardware_stage = Some(stage))
        },
    },
    Directive {
        name: ".front_face",
        format: |program| format_values(program.shader.front_face.map(format_front_face)),
        parse: |tokens, program| {
            parse_front_face(tokens).map(|face| program.shader.front_face = Some(face))
        },
    },
    Directive {
        name: ".flat",
        format: |program| format_values(&program.shader.flat_parameters),
        parse: |tokens, program| {
            program.shader.flat_parameters.insert(parse_register_field(tokens)?);
            Ok(())
        },
    },
    Directive {
        name: ".loop_const",
        format: |program| {
            let constants = program.shader.loop_constants.iter();
            format_values(constants.map(|(index, word)| format!("{index}, {word:#010X}")))
        },
        parse: |tokens, program| {
            let index = tokens.parse_number()?;
            program.shader.loop_constants.insert(index, parse_next_number(tokens)?);
            Ok(())
        },
    },
    Directive {
        name: ".input",
        format: |program| format_values(program.shader.inputs.iter().map(format_input)),
        parse: |tokens, program| parse_input(tokens).map(|input| program.shader.inputs.push(input)),
    },
    Directive {
        name: ".uniform",
        format: |program| format_values(program.shader.uniforms.iter().map(format_uniform)),
        parse: |tokens, program| {
            parse_uniform(tokens).map(|uniform| program.shader.uniforms.push(uniform))
        },
    },
    Directive {
        name: ".initial",
        format: |program| {
            let values = program.shader.initial_values.iter();
            format_values(
                values.map(|(offset, words)| {
                    format!("{offset}, {}", format_hex_list(words.iter(), 8))
                }),
            )
        },
        parse: |tokens, program| {
            let (offset, mut words) = (tokens.parse_number()?, [0; 4]);
            words
                .iter_mut()
                .try_for_each(|word| parse_next_number(tokens).map(|value| *word = value))?;
            program.shader.initial_values.insert(offset, words);
            Ok(())
        },
    },
    Directive {
        name: ".sampler",
        format: |program| {
            let samplers = program.shader.samplers.iter();
            format_values(samplers.map(|(name, unit)| format!("{}, {unit}", format_quoted(name))))
        },
        parse: |tokens, program| {
            let name = tokens.parse_name()?;
            program.shader.samplers.insert(name, parse_next_number(tokens)?);
            Ok(())
        },
    },
    Directive {
        name: ".block",
        format: |program| format_values(program.shader.blocks.iter().map(format_block)),
        parse: |tokens, program| parse_block(tokens).map(|block| program.shader.blocks.push(block)),
    },
    Directive {
        name: ".input_type",
        format: |program| format_values(program.shader.input_types.iter().map(format_input_type)),
        parse: |tokens, program| {
            parse_input_type(tokens).map(|entry| program.shader.input_types.extend([entry]))
        },
    },
    Directive {
        name: ".storage_base",
        format: |program| {
            format_values(Some(program.shader.storage_base).filter(|&base| base != 0))
        },
        parse: |tokens, program| {
            parse_register_field(tokens).map(|base| program.shader.storage_base = base)
        },
    },
    Directive {
        name: ".storage_sizes",
        format: |program| format_values(program.shader.storage_size_offset),
        parse: |tokens, program| {
            program.shader.storage_size_offset = Some(tokens.parse_number::<u16>()?.into());
            Ok(())
        },
    },
    Directive {
        name: ".compiler_error",
        format: |program| {
            format_values(program.shader.compiler_errors.iter().map(|text| format_quoted(text)))
        },
        parse: |tokens, program| {
            tokens.parse_name().map(|text| program.shader.compiler_errors.push(text))
        },
    },
    Directive {
        name: ".rat_base",
        format: |program| format_values(Some(program.shader.rat_base).filter(|&base| base != 0)),
        parse: |tokens, program| {
            parse_register_field(tokens).map(|base| program.shader.rat_base = base)
        },
    },
    Directive {
        name: RELOCATION,
        format: |program| {
            format_values(program.relocations.iter().map(|Relocation { dword, symbol, offset }| {
                format!("{}, {offset}, {dword}", format_quoted(symbol))
            }))
        },
        parse: |tokens, program| {
            let (symbol, offset) = (tokens.parse_name()?, parse_next_number(tokens)?);
            program.relocations.push(Relocation {
                dword: parse_next_number(tokens)?,
                symbol,
                offset,
            });
            Ok(())
        },
    },
];

fn format_values(values: impl IntoIterator<Item = impl Display>) -> Vec<String> {
    values.into_iter().map(|value| value.to_string()).collect()
}

fn format_input(&Input { gpr, kind }: &Input) -> String {
    match kind {
        InputKind::Attribute(semantic) => format!("R{gpr}, attribute {semantic}"),
        InputKind::Parameter(number) => format!("R{gpr}, parameter {number}"),
        InputKind::Position => format!("R{gpr}, position"),
        InputKind::Coverage => format!("R{gpr}, coverage"),
    }
}

fn format_front_face(FrontFace { gpr, chan, is_integer }: FrontFace) -> String {
    format!("R{gpr}.{}, {}", get_select_letter(chan), if is_integer { "integer" } else { "float" })
}

fn parse_front_face(tokens: &mut TokenStream) -> Result<FrontFace> {
    let (gpr, chan) = (parse_input_gpr(tokens)?, parse_channel(tokens)?.unwrap_or(0));
    tokens.expect_text(",")?;
    let is_integer = tokens.expect_token("float or integer", |token| {
        (token.matches_text("float") || token.matches_text("integer"))
            .then(|| token.matches_text("integer"))
    })?;
    Ok(FrontFace { gpr, chan, is_integer })
}

fn parse_input_gpr(tokens: &mut TokenStream) -> Result<u32> {
    tokens.expect_token("R0 to R127", |token| {
        token.parse_prefixed_number("R").filter(|&gpr| gpr < 128)
    })
}

fn parse_input(tokens: &mut TokenStream) -> Result<Input> {
    let gpr = parse_input_gpr(tokens)?;
    tokens.expect_text(",")?;
    let kind = match tokens.consume_token() {
        token if token.matches_text("attribute") => {
            InputKind::Attribute(parse_register_field(tokens)?)
        }
        token if token.matches_text("parameter") => {
            InputKind::Parameter(parse_register_field(tokens)?)
        }
        token if token.matches_text("position") => InputKind::Position,
        token if token.matches_text("coverage") => InputKind::Coverage,
        token => {
            return Err(
                token.create_error("expected attribute N, parameter N, position or coverage")
            );
        }
    };
    Ok(Input { gpr, kind })
}

fn format_uniform(uniform: &Uniform) -> String {
    let Uniform { name, buffer, offset, scalar, rows, columns, count } = uniform;
    let storage = buffer.map_or("C".to_owned(), |buffer| format!("CB{buffer}"));
    format!("{}, {storage}, {offset}, {scalar}, {rows}, {columns}, {count}", format_quoted(name))
}

fn parse_uniform(tokens: &mut TokenStream) -> Result<Uniform> {
    let name = tokens.parse_name()?;
    tokens.expect_text(",")?;
    let buffer = tokens.expect_token("C or a buffer such as CB1", |token| {
        if token.matches_text("C") {
            Some(None)
        } else {
            token.parse_prefixed_number("CB").map(Some)
        }
    })?;
    let offset = parse_next_number(tokens)?;
    tokens.expect_text(",")?;
    let scalar = parse_keyword(tokens, "a type such as f32")?;
    let (rows, columns) =
        (parse_next_number::<u8>(tokens)?.into(), parse_next_number::<u8>(tokens)?.into());
    Ok(Uniform { name, buffer, offset, scalar, rows, columns, count: parse_next_number(tokens)? })
}

/// Returns the directive lines at the start of the listing of `program`.
pub(super) fn format_directives(program: &Program) -> Vec<String> {
    let mut lines =
        format_values(program.name.iter().map(|name| format!("{PROGRAM} {}", format_quoted(name))));
    let isa = program.isa().to_string().to_lowercase();
    lines.push(match program.chip_known {
        ChipKnown::Exactly => format!("{CHIP} {}", program.chip),
        ChipKnown::IsaOnly => format!("{ISA} {isa}"),
        ChipKnown::Assumed => format!("{ISA} {isa} ; assumed"),
    });
    for Directive { name, format, .. } in DIRECTIVES {
        let arguments = format(program).into_iter();
        lines.extend(arguments.map(|text| format!("{name} {text}").trim_end().to_owned()));
    }
    lines
}

/// Parses one of [`DIRECTIVES`] into `program` if it is next, and returns whether it did.
pub(super) fn parse_directive(tokens: &mut TokenStream, program: &mut Program) -> Result<bool> {
    match tokens
        .consume_if(|token| DIRECTIVES.iter().find(|directive| token.matches_text(directive.name)))
    {
        Some(directive) => (directive.parse)(tokens, program).map(|()| true),
        None => Ok(false),
    }
}
