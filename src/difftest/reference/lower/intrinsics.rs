//! Lowers calls to the module's functions, to generic LLVM intrinsics and to R600 intrinsics.

use super::{Lowering, Result, ZERO, report_unsupported};
use crate::chip::Isa;
use crate::difftest::reference::Cause;
use crate::difftest::reference::bytecode::{Builtin, Domain, OpKind, Slot, region};
use crate::difftest::reference::float::{Conversion, FastMath, FloatOp};
use crate::difftest::reference::integer::{IntegerFlags, IntegerOp};
use crate::difftest::reference::value::{Orderings, Value, get_mask};
use crate::exec::format_export_name;
use crate::program::Stage;
use crate::toolchain::ir;

/// The name prefixes of the intrinsics that have no run-time effect.
const NO_OP_INTRINSICS: [&str; 5] =
    ["lifetime.", "dbg.", "experimental.noalias.", "donothing", "sideeffect"];

/// Returns the intrinsic `name` without its `llvm.` prefix and its overload type suffixes.
fn get_base_name(name: &str) -> Option<&str> {
    let is_type = |part: &str| {
        part.strip_prefix(['i', 'f', 'p', 'v'])
            .is_some_and(|suffix| suffix.starts_with(char::is_numeric))
    };
    let mut name = name.strip_prefix("llvm.")?;
    while let Some((base, _)) = name.rsplit_once('.').filter(|&(_, part)| is_type(part)) {
        name = base;
    }
    Some(name)
}

fn find_builtin_slot(name: &str) -> Option<Slot> {
    let (query, axis) = name.rsplit_once('.')?;
    let builtin = match query {
        "r600.read.tidig" | "amdgcn.workitem.id" => Builtin::LocalId,
        "r600.read.tgid" | "amdgcn.workgroup.id" => Builtin::GroupId,
        "r600.read.ngroups" => Builtin::GroupCount,
        "r600.read.global.size" => Builtin::GlobalSize,
        "r600.read.local.size" => Builtin::LocalSize,
        _ => return None,
    };
    Some(builtin.get_slot(["x", "y", "z"].iter().position(|&name| name == axis)?))
}

/// A call of an intrinsic, with its arguments lowered.
struct IntrinsicCall<'a> {
    name: &'a str,
    fast_math: FastMath,
    arguments: Vec<Vec<Slot>>,
    /// The element width of the first argument.
    source_width: u8,
    /// The element width of the result.
    width: u8,
}

impl<'a> Lowering<'a> {
    /// Lowers the call instruction `text`, which starts at the return type.
    pub(super) fn lower_call(&mut self, keywords: &str, text: &'a str) -> Result<Vec<Slot>> {
        let (result_type, callee) = ir::split_type(text);
        let name = ir::parse_name(callee.strip_prefix('@').unwrap_or_default());
        let argument_list =
            callee.get(1 + name.len()..).and_then(ir::split_bracketed).filter(|_| !name.is_empty());
        let Some((argument_list, _)) = argument_list else {
            return report_unsupported("inline assembly, or an indirect or variadic call");
        };
        let (base_name, argument_texts) = (get_base_name(name), ir::split_list(argument_list));
        if base_name.is_some_and(|name| NO_OP_INTRINSICS.iter().any(|hint| name.starts_with(hint)))
        {
            return Ok(Vec::new());
        }
        let arguments = argument_texts.iter().map(|text| Ok(self.lower_operand(text)?.1));
        let mut arguments = arguments.collect::<Result<Vec<_>>>()?;
        if let Some(function) = self.module.find_function(name) {
            let has_same_type = |(text, parameter): (&&str, &&str)| {
                ir::split_type(text).0 == ir::split_type(parameter).0
            };
            if argument_texts.len() != function.parameters.len()
                || !argument_texts.iter().zip(&function.parameters).all(has_same_type)
                || result_type != function.get_return_type()
            {
                return report_unsupported(format!(
                    "a call to `{name}` with a mismatched signature"
                ));
            }
            return self.emit_call(function, arguments);
        }
        let mut get_width = |ty| Ok(self.get_members(ty)?.first().map_or(1, |member| member.width));
        let source_width =
            get_width(argument_texts.first().map_or("void", |text| ir::split_type(text).0))?;
        let width: Result<u8> = get_width(result_type);
        if matches!(base_name, Some("memcpy" | "memcpy.inline" | "memmove")) {
            arguments[1] = vec![self.lower_address(argument_texts[1])?];
        }
        let call = IntrinsicCall {
            name: base_name.unwrap_or_default(),
            fast_math: self.get_fast_math(keywords),
            arguments,
            source_width,
            width: width?,
        };
        match self.lower_target_intrinsic(&call)?.or_else(|| self.lower_generic_intrinsic(&call)) {
            Some(slots) => Ok(slots),
            None => report_unsupported(format!("calls to `{name}`")),
        }
    }

    /// Lowers `call` and returns its result slots, or `None` if it is not a supported R600
    /// intrinsic.
    fn lower_target_intrinsic(&mut self, call: &IntrinsicCall) -> Result<Option<Vec<Slot>>> {
        let is_kernel = self.bytecode.entry.stage == Stage::Compute;
        let mut results = Vec::new();
        match (call.name, &call.arguments[..]) {
            ("r600.group.barrier", _) => self.emit_effect(OpKind::Barrier, &[]),
            ("r600.implicitarg.ptr", _) if is_kernel => {
                results
                    .push(self.intern_constant(Value::new_pointer(region::IMPLICIT_ARGUMENTS, 0)));
            }
            ("r600.kill", [value]) if !is_kernel => {
                let domain = Domain::Float(call.fast_math);
                let is_negative =
                    self.emit_comparison(domain, Orderings::LESS, 32, [value[0], ZERO]);
                self.emit_effect(OpKind::KillIf, &[is_negative]);
            }
            ("r600.dot4", [_, _]) => {
                let flags = call.fast_math | FastMath::REASSOC;
                let products = self.emit_elementwise(
                    OpKind::Float(FloatOp::LegacyMul, flags),
                    32,
                    &call.arguments,
                );
                results.extend(self.emit_reduction(
                    OpKind::Float(FloatOp::FAdd, flags),
                    32,
                    products,
                ));
            }
            ("r600.store.swizzle", [values, base, kind]) if !is_kernel => {
                let [base, kind] =
                    [base, kind].map(|slots| Some(self.get_constant(slots[0])?.bits as u32));
                // Only R600 has additional targets: the fog colour buffers, which are unsupported.
                let name = kind
                    .zip(base)
                    .and_then(|(kind, base)| format_export_name(Isa::Evergreen, kind, base));
                let Some(name) = name else {
                    return report_unsupported("an export to a target that does not exist");
                };
                let targets = &mut self.bytecode.export_targets;
                let target =
                    targets.iter().position(|target| *target == name).unwrap_or_else(|| {
                        targets.push(name);
                        targets.len() - 1
                    }) as u32;
                for (channel, &value) in (0..).zip(values) {
                    self.emit_effect(OpKind::Export { target, channel }, &[value]);
                }
            }
            _ => {
                return Ok(find_builtin_slot(call.name)
                    .filter(|_| is_kernel)
                    .map(|slot| vec![slot]));
            }
        }
        Ok(Some(results))
    }

    /// Lowers `call` and returns its result slots, or `None` if it is not a supported generic
    /// intrinsic.
    fn lower_generic_intrinsic(&mut self, call: &IntrinsicCall) -> Option<Vec<Slot>> {
        let IntrinsicCall { name, fast_math, ref arguments, source_width, width } = *call;
        let parse_operation = |name: &str| {
            let integer = name.parse().map(|op| OpKind::Integer(op, IntegerFlags::empty()));
            integer.or_else(|_| name.parse().map(|op| OpKind::Float(op, fast_math))).ok()
        };
        let create_conversion = |conversion| OpKind::Convert { conversion, source_width };
        let effect = match name {
            "assume" | "trap" => Some(OpKind::Require(Cause::Unreachable)),
            "memcpy" | "memcpy.inline" | "memmove" => Some(OpKind::CopyMemory),
            "memset" | "memset.inline" => Some(OpKind::FillMemory),
            _ => None,
        };
        if let Some(kind) = effect {
            self.emit_effect(kind, &arguments.concat());
            return Some(Vec::new());
        } else if let Some(operation) = name.strip_prefix("vector.reduce.") {
            return Some(vec![self.emit_reduction(
                parse_operation(operation)?,
                width,
                arguments.concat(),
            )?]);
        } else if let Some(operation) = name.strip_suffix(".with.overflow") {
            let op = operation.get(1..)?.parse().ok()?;
            let overflow_flag =
                if operation.starts_with('s') { IntegerFlags::NSW } else { IntegerFlags::NUW };
            let flag_sets = [IntegerFlags::empty(), overflow_flag | IntegerFlags::TEST_OVERFLOW];
            return Some(
                flag_sets
                    .map(|flags| {
                        self.emit_elementwise(OpKind::Integer(op, flags), width, arguments)
                    })
                    .concat(),
            );
        }
        let kind = match name {
            "expect" | "expect.with.probability" => return arguments.first().cloned(),
            "scmp" | "ucmp" => return Some(self.emit_three_way_comparison(call)),
            "is.fpclass" => {
                let classes = self.emit_elementwise(
                    create_conversion(Conversion::FloatToClass),
                    32,
                    &arguments[..1],
                );
                let test_class = |class| {
                    let selected = self.emit_integer(IntegerOp::And, 32, &[class, arguments[1][0]]);
                    self.emit_comparison(Domain::Unsigned, Orderings::GREATER, 32, [selected, ZERO])
                };
                return Some(classes.into_iter().map(test_class).collect());
            }
            "convert.to.fp16" | "convert.from.fp16" => create_conversion(Conversion::FloatToFloat),
            "fptosi.sat" | "fptoui.sat" => create_conversion(Conversion::FloatToInteger {
                is_signed: name == "fptosi.sat",
                saturates: true,
            }),
            _ => parse_operation(name)?,
        };
        Some(self.emit_elementwise(kind, width, arguments))
    }

    fn emit_reduction(&mut self, kind: OpKind, width: u8, slots: Vec<Slot>) -> Option<Slot> {
        slots.into_iter().reduce(|total, slot| self.emit(kind, width, &[total, slot]))
    }

    fn emit_three_way_comparison(&mut self, call: &IntrinsicCall) -> Vec<Slot> {
        let domain = if call.name == "scmp" { Domain::Signed } else { Domain::Unsigned };
        let minus_one = self.intern_integer(get_mask(call.width));
        let compare = |(&left, &right)| {
            let [is_less, is_greater] = [Orderings::LESS, Orderings::GREATER].map(|accepted| {
                self.emit_comparison(domain, accepted, call.source_width, [left, right])
            });
            self.emit(OpKind::Select, call.width, &[is_less, minus_one, is_greater])
        };
        call.arguments[0].iter().zip(&call.arguments[1]).map(compare).collect()
    }
}
