//! Extracts the launch requirements of a kernel or shader from its source.

use super::Reference;
use super::reference::{Format, Member, list_members};
use crate::chip::Isa;
use crate::exec::format_export_name;
use crate::finding::{Code, Finding, Severity};
use crate::isa::cf::export;
use crate::isa::{CfFlags, CfInst, Instruction};
use crate::program::{Program, Stage};
use crate::toolchain::ir::{self, Function, Module};
use crate::toolchain::{Entry, find_pointee_types, parse_by_reference_type};

/// The maximum work-group size that LLVM assumes for a kernel without the attribute
/// `amdgpu-flat-work-group-size`.
const DEFAULT_MAX_GROUP_ITEMS: u32 = 256;

/// A launch property that a kernel can query.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Query {
    LocalId,
    /// A work-group id or a global id, either of which differs between work-groups.
    GroupId,
    Size,
}

/// The OpenCL work-item functions that have a dimension parameter, by their names as clang mangles
/// them.
const OPENCL_QUERIES: [(&str, Query); 7] = [
    ("_Z13get_global_idj", Query::GroupId),
    ("_Z12get_group_idj", Query::GroupId),
    ("_Z12get_local_idj", Query::LocalId),
    ("_Z15get_global_sizej", Query::Size),
    ("_Z14get_local_sizej", Query::Size),
    ("_Z14get_num_groupsj", Query::Size),
    ("_Z17get_global_offsetj", Query::Size),
];

/// The memory layout of a by-value argument, or of one buffer element.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub members: Vec<Member>,
    /// The distance between consecutive elements, in bytes.
    pub stride: usize,
}

impl Layout {
    pub fn new_scalar(format: Format, width: u8) -> Self {
        Self {
            members: vec![Member { offset: 0, format, width }],
            stride: usize::from(width).div_ceil(8),
        }
    }

    fn parse(module: &Module, ty: &str) -> Option<Self> {
        let (mut members, (stride, _)) = (list_members(module, ty)?, module.get_layout(ty)?);
        let width = members.first()?.width;
        if ty.starts_with('<') && !ty.starts_with("<{") && !width.is_multiple_of(8) {
            // Memory holds the elements packed into one integer.
            members = vec![Member {
                width: width.checked_mul(members.len().try_into().ok()?)?,
                ..members[0]
            }];
        }
        members.iter().all(|member| member.width <= 128).then_some(Self { members, stride })
    }
}

/// The properties of a program's source that determine its valid launches.
pub struct SourceInfo<'a> {
    pub(super) reference: &'a Reference,
    pub(super) entry: Entry,
    /// The number of launch dimensions that a kernel queries.
    pub(super) dimensions: u32,
    pub(super) reads_id: bool,
    pub(super) reads_group_id: bool,
    pub(super) max_group_items: u32,
    /// For each kernel parameter, the layout of its value or pointee, or `None` if it is unknown.
    pub(super) layouts: Vec<Option<Layout>>,
    /// The number of a shader's input registers, which start at R0.
    pub(super) input_gpr_count: u32,
    /// Whether the function may interpret a register, a constant or an export as an integer.
    pub(super) uses_integers: bool,
    pub(super) constant_buffers: Vec<u32>,
    /// Whether the source of a shader lacks the pixel or position export that the chip requires.
    lacks_export: bool,
    /// Whether the source exports to a target that does not exist on the chip.
    has_invalid_export: bool,
}

impl<'a> SourceInfo<'a> {
    /// Analyses the kernel or shader `name`. Returns `None` if `reference` does not define it.
    pub fn new(reference: &'a Reference, name: &str) -> Option<Self> {
        let module = reference.parse_module();
        let function = module.find_function(name)?;
        let entry = Entry::from_function(&module, function)?;
        let is_kernel = entry.signature.is_some();
        // Skip the bodies of OpenCL's work-item functions, which reference every dimension.
        let is_query = |name: &str| OPENCL_QUERIES.iter().any(|&(query, _)| query == name);
        let callees = module.list_reachable_names([function.name], is_query);
        let callees = callees.into_iter().filter(|name| !is_query(name));
        let bodies: Vec<_> =
            callees.filter_map(|name| Some(module.find_function(name)?.body)).collect();
        let queries: Vec<_> = bodies
            .iter()
            .flat_map(|body| {
                ir::find_names_with_offsets(body, '@').filter_map(|(offset, callee)| {
                    parse_query(callee, &body[offset + 1 + callee.len()..])
                })
            })
            .collect();
        let contains_text = |text: &str| bodies.iter().any(|body| body.contains(text));
        let is_buffer_referenced =
            |number: &u32| contains_text(&format!("addrspace({})", 8 + number));
        let mut attributes = module.list_string_attributes(function);
        let group_range = attributes.find(|&(name, _)| name == "amdgpu-flat-work-group-size");
        let max_group_items =
            group_range.and_then(|(_, range)| range.split_once(',')?.1.trim().parse().ok());
        let calls = bodies.iter().flat_map(|body| body.split("@llvm.r600.store.swizzle").skip(1));
        let targets: Vec<_> = calls.map(parse_export_target).collect();
        let required_prefixes =
            if entry.stage == Stage::Pixel { ["pixel", "depth"].as_slice() } else { &["pos"] };
        let is_required =
            |target: &String| required_prefixes.iter().any(|name| target.starts_with(name));
        Some(Self {
            lacks_export: !is_kernel && !targets.iter().flatten().any(is_required),
            has_invalid_export: targets.contains(&None),
            reference,
            entry,
            dimensions: queries.iter().map(|&(_, axis)| axis + 1).max().unwrap_or(1),
            reads_id: queries.iter().any(|&(query, _)| query != Query::Size),
            reads_group_id: queries.iter().any(|&(query, _)| query == Query::GroupId),
            max_group_items: max_group_items.unwrap_or(DEFAULT_MAX_GROUP_ITEMS).max(1),
            layouts: list_layouts(&module, function),
            input_gpr_count: if is_kernel { 0 } else { function.parameters.len() as u32 },
            uses_integers: is_kernel
                || function.parameters.iter().any(|parameter| parameter.contains("i32"))
                || ["bitcast", "load i", "load <4 x i"].into_iter().any(contains_text),
            // Constant buffer 0 of a kernel holds its arguments.
            constant_buffers: (u32::from(is_kernel)..16).filter(is_buffer_referenced).collect(),
        })
    }

    /// Downgrades to warnings those `findings` of `program` that an error in the source causes.
    pub(super) fn downgrade_source_errors(&self, program: &Program, findings: &mut [Finding]) {
        for finding in findings {
            let inst = finding.cf.and_then(|address| program.cf(address));
            let reason = match finding.code {
                Code::MissingExport if self.lacks_export => "the source has no such export",
                Code::Undefined
                    if self.has_invalid_export && inst.is_some_and(is_invalid_export) =>
                {
                    "the source specifies that export target"
                }
                _ => continue,
            };
            finding.severity = Severity::Warning;
            finding.help = Some(format!("{reason}, so this is not a compiler bug"));
        }
    }
}

/// Returns whether `inst` is an export to a target that does not exist.
fn is_invalid_export(inst: CfInst) -> bool {
    let get_target = |burst| {
        format_export_name(inst.isa(), inst.get(export::TYPE), inst.get(export::ARRAY_BASE) + burst)
    };
    inst.is(CfFlags::EXPORT)
        && (0..=inst.get(export::BURST_COUNT)).any(|burst| get_target(burst).is_none())
}

/// Returns the name of the target that the `arguments` of a call to `llvm.r600.store.swizzle`
/// select, or `None` if the chip has no such target.
fn parse_export_target(arguments: &str) -> Option<String> {
    let &[_, base, kind] = &ir::split_list(ir::split_bracketed(arguments)?.0)[..] else {
        return None;
    };
    let [base, kind] = [base, kind].map(|argument| ir::split_typed_value(argument).1.parse().ok());
    format_export_name(Isa::Evergreen, kind?, base?)
}

fn list_layouts(module: &Module, function: &Function) -> Vec<Option<Layout>> {
    let accessed_types = find_pointee_types(function);
    let opencl_types = module.list_attached_items(function, "kernel_arg_base_type");
    let find_layout = |(index, parameter): (usize, &&str)| {
        let (ty, attributes) = ir::split_type(parameter);
        if parse_by_reference_type(attributes).is_some() || ir::parse_address_space(ty).is_none() {
            return Layout::parse(module, parse_by_reference_type(attributes).unwrap_or(ty));
        }
        match opencl_types
            .get(index)
            .map(|name| name.trim_end_matches('*').trim_start_matches("struct "))
        {
            Some("bool") => Layout::parse(module, "i1"),
            Some(name) => Layout::parse(module, &format!("%struct.{name}")),
            None => Layout::parse(module, accessed_types.get(&index)?),
        }
    };
    function.parameters.iter().enumerate().map(find_layout).collect()
}

/// Returns the launch property and the axis that a call to `callee` with `arguments` queries.
fn parse_query(callee: &str, arguments: &str) -> Option<(Query, u32)> {
    if let Some(&(_, query)) = OPENCL_QUERIES.iter().find(|&&(name, _)| name == callee) {
        // A non-constant dimension can select any axis, so assume the highest.
        let axis = ir::split_typed_value(ir::split_bracketed(arguments)?.0).1.parse().unwrap_or(2);
        return Some((query, if axis < 3 { axis } else { 0 }));
    }
    let (name, axis) = callee.strip_prefix("llvm.")?.rsplit_once('.')?;
    let query = match name {
        "r600.read.tgid" | "amdgcn.workgroup.id" => Query::GroupId,
        "r600.read.tidig" | "amdgcn.workitem.id" => Query::LocalId,
        _ => Query::Size,
    };
    Some((query, ["x", "y", "z"].iter().position(|&name| name == axis)? as u32))
}
