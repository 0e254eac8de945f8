//! Flattens types into scalars, and parses constants.

use super::{Lowering, Result, report_unsupported};
use crate::difftest::reference::bytecode::{Member, Variable, region};
use crate::difftest::reference::float::encode_float;
use crate::difftest::reference::value::{Format, Value, get_mask};
use crate::toolchain::ir::{self, Module};

/// The maximum number of scalars in one value or initializer.
const MAX_MEMBERS: usize = 1 << 20;
const MAX_VARIABLE_BYTES: usize = 1 << 26;

/// Returns the scalars of `ty` in order, or `None` if the reference cannot represent one of them.
///
/// Vector elements whose width is not a multiple of 8 are packed; their offsets are rounded down.
pub fn list_members(module: &Module, ty: &str) -> Option<Vec<Member>> {
    let create_scalar = |format, width| Some(vec![Member { offset: 0, format, width }]);
    if ty == "void" {
        return Some(Vec::new());
    } else if ir::parse_address_space(ty).is_some() {
        return create_scalar(Format::Pointer, 32);
    } else if let Some(width) = ir::parse_bit_width(ty) {
        let format = if ty.starts_with('i') { Format::Integer } else { Format::Float };
        return create_scalar(
            format,
            u8::try_from(width).ok().filter(|width| (1..=128).contains(width))?,
        );
    }
    // The size limit also bounds the nesting depth and the offsets.
    module.get_layout(ty).filter(|&(size, _)| size <= MAX_VARIABLE_BYTES)?;
    let mut members = Vec::new();
    let mut append_members = |offset: usize, inner: &[Member]| {
        members.extend(
            inner.iter().map(|&member| Member { offset: member.offset + offset as u32, ..member }),
        );
        (members.len() <= MAX_MEMBERS).then_some(())
    };
    if let Some(fields) = module.list_fields(ty) {
        for (offset, field_type) in fields {
            append_members(offset, &list_members(module, field_type)?)?;
        }
    } else {
        let (count, element_type) =
            ir::parse_sequence_type(ty).filter(|&(count, _)| count <= MAX_MEMBERS)?;
        let inner = list_members(module, element_type)?;
        let stride_bits = match ty.starts_with('<') {
            true => usize::from(inner.first()?.width),
            false => 8 * module.get_layout(element_type)?.0,
        };
        (0..count).try_for_each(|index| append_members(index * stride_bits / 8, &inner))?;
    }
    Some(members)
}

impl<'a> Lowering<'a> {
    pub(super) fn get_members(&mut self, ty: &'a str) -> Result<std::rc::Rc<[Member]>> {
        if let Some(members) = self.member_cache.get(ty) {
            return Ok(members.clone());
        }
        let Some(members) = list_members(self.module, ty) else {
            return report_unsupported(format!("the type `{ty}`"));
        };
        Ok(self.member_cache.entry(ty).or_insert(members.into()).clone())
    }

    /// Returns the first scalar of `ty`, which for a vector describes every element.
    pub(super) fn get_scalar(&mut self, ty: &'a str) -> Result<Member> {
        let first = self.get_members(ty)?.first().copied();
        first.map_or_else(|| report_unsupported(format!("arithmetic on the type `{ty}`")), Ok)
    }

    pub(super) fn get_size(&self, ty: &str) -> Result<usize> {
        let size = self.module.get_layout(ty).map(|(size, _)| size);
        let size = size.filter(|&size| size <= u32::MAX as usize);
        size.map_or_else(|| report_unsupported(format!("the type `{ty}`")), Ok)
    }

    /// Parses the constant of type `ty` at the start of `text`. Constant expressions are unsupported.
    pub(super) fn parse_constant(&mut self, ty: &'a str, text: &'a str) -> Result<Vec<Value>> {
        let members = self.get_members(ty)?;
        let word = text.split(char::is_whitespace).next().unwrap_or_default();
        if let Some(name) = text.strip_prefix('@') {
            return Ok(vec![self.get_variable_address(ir::parse_name(name))?]);
        } else if let Some(string) = text.strip_prefix("c\"") {
            return Ok(parse_string(string).map(Value::new).collect());
        } else if word == "splat" || text.starts_with(['<', '[', '{']) {
            let list = text.trim_start_matches("splat").trim_start();
            let list =
                list.strip_prefix('<').filter(|contents| contents.starts_with('{')).unwrap_or(list);
            let mut values = Vec::new();
            for item in ir::split_list(ir::split_bracketed(list).unwrap_or_default().0) {
                let (item_type, item) = ir::split_type(item);
                values.extend(self.parse_constant(item_type, item)?);
            }
            return Ok(values.into_iter().cycle().take(members.len()).collect());
        }
        let parse_member = |member: &Member| match word {
            "zeroinitializer" | "null" | "false" => Some(Value::default()),
            "true" => Some(Value::new(true)),
            "poison" => Some(Value::POISON),
            "undef" => Some(Value::new_undefined(member.width)),
            _ if member.format == Format::Float => parse_float(word, member.width).map(Value::new),
            _ => Some(Value::new(
                word.parse::<i128>().ok()?.cast_unsigned() & get_mask(member.width),
            )),
        };
        let values = members.iter().map(parse_member).collect::<Option<_>>();
        values.map_or_else(
            || report_unsupported(format!("the constant `{word}` in this position")),
            Ok,
        )
    }

    fn get_variable_address(&mut self, name: &'a str) -> Result<Value> {
        if let Some(&region_id) = self.variable_regions.get(name) {
            return Ok(Value::new_pointer(region_id, 0));
        }
        let Some(&definition) = self.module.definitions.get(&*format!("@{name}")) else {
            return report_unsupported(format!("taking the address of `{name}`"));
        };
        let (keywords, declaration) = ir::split_at_type(ir::split_list(definition)[0]);
        let (ty, initializer) = ir::split_type(declaration);
        let (size, is_local) = (self.get_size(ty)?, keywords.contains("addrspace(3)"));
        if initializer.is_empty() || keywords.contains("alias") || size > MAX_VARIABLE_BYTES {
            return report_unsupported(format!(
                "`{name}`, which is external, an alias or too large"
            ));
        }
        let index = self.bytecode.variables.len();
        let region_id = region::FIRST_ARGUMENT + (self.parameter_count + index) as u32;
        self.variable_regions.insert(name, region_id);
        self.bytecode.variables.push(Variable {
            name: format!("`{name}`"),
            size,
            is_local,
            initializer: Vec::new(),
        });
        if !is_local {
            self.pending_initializers.push((index, ty, initializer));
        }
        Ok(Value::new_pointer(region_id, 0))
    }

    /// Parses the initializers of the referenced variables, including those that other initializers
    /// reference.
    pub(super) fn parse_initializers(&mut self) -> Result<()> {
        while let Some((index, ty, text)) = self.pending_initializers.pop() {
            let values = self.parse_constant(ty, text)?;
            let members = self.get_members(ty)?;
            if members.array_windows().any(|[first, second]| first.offset == second.offset) {
                return report_unsupported(format!("a variable of the packed type `{ty}`"));
            }
            self.bytecode.variables[index].initializer =
                members.iter().copied().zip(values).collect();
        }
        Ok(())
    }
}

fn parse_float(word: &str, width: u8) -> Option<u128> {
    if let Some(digits) = word.strip_prefix("0xH") {
        return u128::from_str_radix(digits, 16).ok();
    }
    let bits = match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None => word.parse::<f64>().ok()?.to_bits(),
    };
    // LLVM prints a `float` as a `double`. A NaN retains its sign and high payload bits.
    Some(match width {
        64 => bits.into(),
        32 if f64::from_bits(bits).is_nan() => (bits >> 63 << 31 | bits >> 29 & 0x7fff_ffff).into(),
        _ => encode_float(f64::from_bits(bits), width),
    })
}

/// Returns the bytes of a string constant. `text` starts after the opening quote.
fn parse_string(mut text: &str) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let (byte, length) = match text.as_bytes() {
            [] | [b'"', ..] => return None,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', ..] => (u8::from_str_radix(text.get(1..3)?, 16).ok()?, 3),
            &[byte, ..] => (byte, 1),
        };
        text = text.get(length..)?;
        Some(byte)
    })
}
