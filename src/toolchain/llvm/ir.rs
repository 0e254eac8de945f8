//! A minimal scanner for LLVM IR, which finds functions, splits operands and computes type layouts.
//!
//! LLVM itself validates the text, so this module reports no errors.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use crate::program::{Scalar, Stage};

/// The maximum nesting depth of a type whose layout is computed.
const MAX_TYPE_DEPTH: u32 = 32;

/// A size and an alignment, in bytes.
type Layout = (usize, usize);

/// The top-level definitions of a module.
#[derive(Default)]
pub struct Module<'a> {
    pub functions: Vec<Function<'a>>,
    /// The text after `NAME =` for each type, variable, attribute group and metadata node, keyed by
    /// the name with its sigil.
    pub definitions: HashMap<&'a str, &'a str>,
    /// The index of each function, by its name without quotes.
    function_indices: HashMap<&'a str, usize>,
}

/// A function definition.
pub struct Function<'a> {
    /// The name, without the `@` but with any quotes.
    pub name: &'a str,
    /// The text between `define` and the name.
    pub prefix: &'a str,
    pub parameters: Vec<&'a str>,
    /// The attributes and metadata after the parameter list.
    pub suffix: &'a str,
    /// The text between the braces.
    pub body: &'a str,
    /// The byte range of the definition in the module's text.
    pub span: Range<usize>,
}

impl<'a> Function<'a> {
    fn parse_definition(text: &'a str, start: usize) -> Option<Self> {
        let remainder = text[start..].strip_prefix("define")?;
        let (prefix, remainder) = remainder.split_at(find_top_level(remainder, b'@')?);
        let name = parse_name(&remainder[1..]);
        let (parameters, remainder) = split_bracketed(remainder[1 + name.len()..].trim_start())?;
        let (suffix, remainder) = remainder.split_at(find_top_level(remainder, b'{')?);
        let (body, remainder) = split_bracketed(remainder)?;
        let span = start..text.len() - remainder.len();
        Some(Self { name, prefix, parameters: split_list(parameters), suffix, body, span })
    }

    pub fn get_return_type(&self) -> &'a str {
        split_type(skip_to_type(self.prefix)).0
    }

    /// Returns the stage that the calling convention specifies, if this is a kernel or shader.
    pub fn get_stage(&self) -> Option<Stage> {
        self.prefix.split_whitespace().find_map(|word| match word {
            "amdgpu_kernel" | "spir_kernel" | "amdgpu_cs" => Some(Stage::Compute),
            "amdgpu_ps" => Some(Stage::Pixel),
            "amdgpu_vs" => Some(Stage::Vertex),
            "amdgpu_gs" => Some(Stage::Geometry),
            _ => None,
        })
    }
}

impl<'a> Module<'a> {
    pub fn from_text(text: &'a str) -> Self {
        let (mut module, mut offset) = (Self::default(), 0);
        while offset < text.len() {
            let remainder = text[offset..].trim_start();
            offset = text.len() - remainder.len();
            if remainder.starts_with("define") {
                let Some(function) = Function::parse_definition(text, offset) else { break };
                offset = function.span.end;
                module
                    .function_indices
                    .insert(function.name.trim_matches('"'), module.functions.len());
                module.functions.push(function);
                continue;
            }
            let line = &remainder[..find_top_level(remainder, b'\n').unwrap_or(remainder.len())];
            let definition = line.strip_prefix("attributes ").unwrap_or(line);
            if let Some(equals_offset) = find_top_level(definition, b'=')
                .filter(|_| definition.starts_with(['%', '@', '!', '#']))
            {
                module.definitions.insert(
                    definition[..equals_offset].trim(),
                    definition[equals_offset + 1..].trim(),
                );
            }
            offset += line.len();
        }
        module
    }

    pub fn find_function(&self, name: &str) -> Option<&Function<'a>> {
        Some(&self.functions[*self.function_indices.get(name.trim_matches('"'))?])
    }

    /// Returns `roots` and every global name that they reference, directly or transitively. The
    /// definition of a name for which `is_leaf` returns true is not searched.
    pub fn list_reachable_names(
        &self,
        roots: impl IntoIterator<Item = &'a str>,
        is_leaf: impl Fn(&str) -> bool,
    ) -> BTreeSet<&'a str> {
        let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
        while let Some(name) = pending.pop() {
            if reached.insert(name) && !is_leaf(name) {
                let variable = || self.definitions.get(&*format!("@{name}")).copied();
                let text = self.find_function(name).map(|function| function.body).or_else(variable);
                pending.extend(find_names(text.unwrap_or_default(), '@'));
            }
        }
        reached
    }

    /// Returns the items of the metadata `node`, such as `!3`, with strings unquoted.
    pub fn list_metadata_items(&self, node: &str) -> Vec<&'a str> {
        let list =
            self.definitions.get(node).and_then(|text| split_bracketed(text.strip_prefix('!')?));
        let items = list.map(|(list, _)| split_list(list)).unwrap_or_default();
        items.iter().map(|item| item.trim_matches(['!', '"'])).collect()
    }

    /// Returns the items of the metadata node that is attached to `function` as `key`.
    pub fn list_attached_items(&self, function: &Function, key: &str) -> Vec<&'a str> {
        let mut words = function.suffix.split_whitespace();
        let node =
            words.find(|word| word.strip_prefix('!') == Some(key)).and_then(|_| words.next());
        node.map(|node| self.list_metadata_items(node)).unwrap_or_default()
    }

    /// Returns the name and value of each `"name"="value"` in the attribute groups of `function`.
    pub fn list_string_attributes(
        &self,
        function: &Function<'a>,
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        let groups = function.suffix.split_whitespace().filter(|word| word.starts_with('#'));
        let words = groups
            .filter_map(|group| self.definitions.get(group))
            .flat_map(|attributes| attributes.split_whitespace());
        words.filter_map(|word| word.trim_matches('"').split_once("\"=\""))
    }

    /// Returns the offset and type of each field, if `ty` is a structure.
    pub fn list_fields<'t>(&'t self, ty: &'t str) -> Option<Vec<(usize, &'t str)>> {
        Some(self.lay_out_structure(ty, MAX_TYPE_DEPTH, &mut HashMap::new())?.0)
    }

    /// Returns the offset and type of each field of the structure `ty`, and the structure's layout.
    fn lay_out_structure<'t>(
        &'t self,
        mut ty: &'t str,
        remaining_depth: u32,
        cache: &mut HashMap<&'t str, Layout>,
    ) -> Option<(Vec<(usize, &'t str)>, Layout)> {
        if ty.starts_with('%') {
            ty = split_type(self.definitions.get(ty)?.strip_prefix("type")?).0;
        }
        let list = ty.trim_start_matches('<');
        let (mut fields, mut size, mut align) = (Vec::new(), 0usize, 1);
        for field in split_list(split_bracketed(list).filter(|_| list.starts_with('{'))?.0) {
            let (field_size, natural_align) = self.compute_layout(field, remaining_depth, cache)?;
            let field_align = if ty.starts_with('<') { 1 } else { natural_align };
            let offset = size.checked_next_multiple_of(field_align)?;
            fields.push((offset, field));
            (size, align) = (offset.checked_add(field_size)?, align.max(field_align));
        }
        Some((fields, (size.checked_next_multiple_of(align)?, align)))
    }

    /// Returns the size and alignment of `ty` on R600.
    pub fn get_layout(&self, ty: &str) -> Option<Layout> {
        self.compute_layout(ty, MAX_TYPE_DEPTH, &mut HashMap::new())
    }

    fn compute_layout<'t>(
        &'t self,
        ty: &'t str,
        remaining_depth: u32,
        cache: &mut HashMap<&'t str, Layout>,
    ) -> Option<Layout> {
        let remaining_depth = remaining_depth.checked_sub(1)?;
        if let Some(&layout) = cache.get(ty) {
            return Some(layout);
        }
        let layout = if parse_address_space(ty).is_some() {
            (4, 4)
        } else if ty.starts_with(['%', '{']) || ty.starts_with("<{") {
            self.lay_out_structure(ty, remaining_depth, cache)?.1
        } else if let Some((count, element)) = parse_sequence_type(ty) {
            let (size, align) = self.compute_layout(element, remaining_depth, cache)?;
            // A vector's elements are packed, even if they are smaller than a byte.
            let element_bits =
                parse_bit_width(element).map_or(size.checked_mul(8)?, |bits| bits as usize);
            let vector_size =
                element_bits.checked_mul(count)?.div_ceil(8).checked_next_power_of_two()?;
            if ty.starts_with('<') {
                (vector_size, vector_size)
            } else {
                (size.checked_mul(count)?, align)
            }
        } else {
            let size = parse_bit_width(ty)?.div_ceil(8).next_power_of_two() as usize;
            (size, size.min(8))
        };
        cache.insert(ty, layout);
        Some(layout)
    }
}

/// One line of a function's body.
#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    /// The name of the result, with its `%`.
    pub result: Option<&'a str>,
    pub opcode: &'a str,
    /// The flags and operands.
    pub operand_text: &'a str,
}

/// The value type and address of a load, store or atomic operation.
pub struct MemoryAccess<'a> {
    pub ty: &'a str,
    /// The address, with its type.
    pub pointer: &'a str,
}

impl<'a> Instruction<'a> {
    pub fn from_line(line: &'a str) -> Option<Self> {
        let line = line.trim();
        let (result, line) = match find_top_level(line, b'=').filter(|_| line.starts_with('%')) {
            Some(equals_offset) => {
                (Some(line[..equals_offset].trim_end()), line[equals_offset + 1..].trim_start())
            }
            None => (None, line),
        };
        let tail_markers = ["tail ", "musttail ", "notail "];
        let line = tail_markers.iter().find_map(|marker| line.strip_prefix(marker)).unwrap_or(line);
        let (opcode, operand_text) = line.split_at(parse_name(line).len());
        (!opcode.is_empty()).then_some(Self {
            result,
            opcode,
            operand_text: operand_text.trim_start(),
        })
    }

    /// Returns the operands, without the flags that precede the first.
    pub fn list_operands(&self) -> Vec<&'a str> {
        split_list(skip_to_type(self.operand_text))
    }

    pub fn get_memory_access(&self) -> Option<MemoryAccess<'a>> {
        let (value_index, pointer_index) = match self.opcode {
            "load" | "store" => (0, 1),
            "atomicrmw" | "cmpxchg" => (1, 0),
            _ => return None,
        };
        let operands = self.list_operands();
        Some(MemoryAccess {
            ty: split_type(operands.get(value_index)?).0,
            pointer: operands.get(pointer_index)?,
        })
    }
}

/// Returns the suffix of `text` that starts at its first type, skipping keywords and attributes.
pub fn skip_to_type(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let word = parse_name(text);
        if word.is_empty()
            || parse_bit_width(word).is_some()
            || ["ptr", "void", "label"].contains(&word)
        {
            return text;
        }
        text = &text[word.len()..];
        text = split_bracketed(text).map_or(text, |(_, remainder)| remainder);
    }
}

/// Splits `text` at its first type.
pub fn split_at_type(text: &str) -> (&str, &str) {
    text.split_at(text.len() - skip_to_type(text).len())
}

/// Returns the type and the value of the parameter or argument `text`, without the attributes
/// between them.
pub fn split_typed_value(text: &str) -> (&str, &str) {
    const CONSTANT_KEYWORDS: &str = "true false null undef poison zeroinitializer splat \
                                     getelementptr bitcast addrspacecast ptrtoint inttoptr trunc \
                                     add sub xor";
    let (ty, mut remainder) = split_type(text);
    loop {
        let word = parse_name(remainder);
        if !word.starts_with(char::is_lowercase)
            || CONSTANT_KEYWORDS.split(' ').any(|keyword| keyword == word)
        {
            return (ty, remainder);
        }
        remainder = &remainder[word.len()..];
        remainder = match split_bracketed(remainder) {
            Some((_, after)) => after,
            None if word == "align" => remainder.trim_start().trim_start_matches(char::is_numeric),
            None => remainder,
        }
        .trim_start();
    }
}

/// Returns the offset, value and bracket depth of each byte of `text` outside strings and comments.
fn scan_bytes(text: &str) -> impl Iterator<Item = (usize, u8, usize)> {
    let (mut depth, mut terminator) = (0usize, None);
    text.bytes().enumerate().filter_map(move |(offset, byte)| {
        if let Some(end) = terminator {
            terminator = terminator.filter(|_| byte != end);
            return (byte == end && end == b'\n').then_some((offset, byte, depth));
        }
        let previous_depth = depth;
        match byte {
            b'"' => terminator = Some(b'"'),
            b';' => terminator = Some(b'\n'),
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        Some((offset, byte, depth.min(previous_depth)))
    })
}

/// Returns the offset of the first `delimiter` in `text` that is outside all brackets.
pub fn find_top_level(text: &str, delimiter: u8) -> Option<usize> {
    scan_bytes(text)
        .find(|&(_, byte, depth)| byte == delimiter && depth == 0)
        .map(|(offset, ..)| offset)
}

/// If `text` starts with a bracket, returns the enclosed text and the text after the matching
/// bracket.
pub fn split_bracketed(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix(['(', '[', '{', '<'])?;
    let (end, ..) = scan_bytes(text).skip(1).find(|&(.., depth)| depth == 0)?;
    Some((&text[1..end], &text[end + 1..]))
}

/// Splits `list` at its top-level commas, and trims whitespace and comments from each item.
pub fn split_list(list: &str) -> Vec<&str> {
    let commas = scan_bytes(list).filter(|&(_, byte, depth)| byte == b',' && depth == 0);
    let mut start = 0;
    let items = commas.map(|(offset, ..)| offset).chain([list.len()]).map(|end| {
        let mut item = list[std::mem::replace(&mut start, end + 1)..end].trim();
        while item.starts_with(';') {
            item = item.split_once('\n').map_or("", |(_, remainder)| remainder.trim());
        }
        item[..find_top_level(item, b';').unwrap_or(item.len())].trim_end()
    });
    items.filter(|item| !item.is_empty()).collect()
}

/// Returns the name at the start of `text`, including any quotes.
pub fn parse_name(text: &str) -> &str {
    let end = match text.strip_prefix('"') {
        Some(quoted) => quoted.find('"').map(|end| end + 2),
        None => text.find(|c: char| !c.is_ascii_alphanumeric() && !"-$._".contains(c)),
    };
    &text[..end.unwrap_or(text.len())]
}

/// Returns the offset of each `sigil` in `text`, with the name that follows it.
pub fn find_names_with_offsets(text: &str, sigil: char) -> impl Iterator<Item = (usize, &str)> {
    let sigils = scan_bytes(text).filter(move |&(_, byte, _)| char::from(byte) == sigil);
    sigils.map(|(offset, ..)| (offset, parse_name(&text[offset + 1..])))
}

/// Returns the names in `text` that follow `sigil`.
pub fn find_names(text: &str, sigil: char) -> impl Iterator<Item = &str> {
    find_names_with_offsets(text, sigil).map(|(_, name)| name)
}

/// Returns the type at the start of `text`, and the text after it.
pub fn split_type(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let without_sigil = text.strip_prefix('%').unwrap_or(text);
    let mut remainder = split_bracketed(text)
        .map_or(&without_sigil[parse_name(without_sigil).len()..], |(_, remainder)| remainder);
    loop {
        let next = remainder.trim_start();
        let skip_address_space = || Some(split_bracketed(next.strip_prefix("addrspace")?)?.1);
        match next.strip_prefix('*').or_else(skip_address_space) {
            Some(after) => remainder = after,
            None => return (&text[..text.len() - remainder.len()], next),
        }
    }
}

/// Returns the element count and element type of `ty`, if it is a vector or array type.
pub fn parse_sequence_type(ty: &str) -> Option<(usize, &str)> {
    let (count, element) = split_bracketed(ty)?.0.split_once('x')?;
    Some((count.trim().parse().ok()?, element.trim()))
}

/// Returns the address space of `ty`, if it is an opaque or typed pointer.
pub fn parse_address_space(ty: &str) -> Option<u32> {
    if !ty.starts_with("ptr") && !ty.ends_with('*') {
        return None;
    }
    let qualified = ty.strip_suffix('*').unwrap_or(ty).trim_end().strip_suffix(')');
    qualified.map_or(Some(0), |qualified| qualified.rsplit_once('(')?.1.trim().parse().ok())
}

/// Returns the width of `ty` in bits, if it is an integer or floating-point type.
pub fn parse_bit_width(ty: &str) -> Option<u32> {
    match ty {
        "half" => Some(16),
        "float" => Some(32),
        "double" => Some(64),
        _ => ty.strip_prefix('i')?.parse().ok(),
    }
}

/// Returns the element type of the scalar, vector or array type `ty`. IR integers are signless, and
/// map to unsigned types.
pub fn parse_scalar(mut ty: &str) -> Option<Scalar> {
    for _ in 0..MAX_TYPE_DEPTH {
        ty = parse_sequence_type(ty).map_or(ty, |(_, element)| element);
    }
    format!("{}{}", if ty.starts_with('i') { 'u' } else { 'f' }, parse_bit_width(ty)?).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parse_skips_comments_and_strings() {
        let text = "; define void @no() {\n@s = constant [2 x i8] c\"{;\"\n\
                    define amdgpu_ps void @\"a b\"(<2 x i32> %x, ; first (\n  {i8, i8} %y) #0 {\n ret void ; }\n}";
        let module = Module::from_text(text);
        let [function] = &module.functions[..] else { panic!("expected one function") };
        assert_eq!((function.name, function.get_stage()), ("\"a b\"", Some(Stage::Pixel)));
        assert_eq!(function.parameters, ["<2 x i32> %x", "{i8, i8} %y"]);
        assert_eq!(function.span.end, text.len());
    }

    #[test]
    fn compute_type_layouts_for_r600() {
        let module = Module::from_text("%s = type { i8, i64, ptr }\n%loop = type { %loop }");
        assert_eq!(module.get_layout("%s"), Some((24, 8)));
        assert_eq!(module.get_layout("<3 x i16>"), Some((8, 8)));
        assert_eq!(module.get_layout("[3 x <{ i8, i32 }>]"), Some((15, 1)));
        assert_eq!(module.get_layout("%loop"), None);
        assert_eq!(split_type("i32 addrspace(1)* noalias %p"), ("i32 addrspace(1)*", "noalias %p"));
        assert_eq!(parse_address_space("ptr addrspace(3)"), Some(3));
    }
}
