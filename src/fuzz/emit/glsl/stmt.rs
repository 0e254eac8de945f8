//! Emits statements and functions.

use super::expr::{format_literal, get_operator};
use super::{Breakable, Emitter, get_variable_name, indent_lines};
use crate::fuzz::ast::{Expr, JumpTarget, Op, Stmt, StmtKind};
use crate::program::Stage;

impl Emitter<'_> {
    pub fn emit_stmt(&mut self, stmt: &Stmt) {
        let Stmt { kind, args, bodies } = stmt;
        let line = match *kind {
            StmtKind::Function => {
                self.emit_body(&bodies[0]);
                self.format_result(&args[0])
            }
            StmtKind::Assign(variable) => self.format_assignment(variable, &args[0]),
            StmtKind::Store { row, .. } => {
                format!(
                    "results[{}u + v.y] = {};",
                    row * self.ast.get_lane_count(),
                    self.format_expr(&args[0])
                )
            }
            StmtKind::WriteArray(array) => format!(
                "{} = {};",
                self.format_element(array, &args[0]),
                self.format_expr(&args[1])
            ),
            StmtKind::UpdateVector { opcode, swizzle, write_mask } => {
                let source: String = (0..4)
                    .map(|index| ['x', 'y', 'z', 'w'][usize::from(swizzle >> (2 * index) & 3)])
                    .collect();
                let mask: String = "xyzw"
                    .char_indices()
                    .filter(|(index, _)| write_mask >> index & 1 != 0)
                    .map(|(_, name)| name)
                    .collect();
                let [first, second] = [0, 1].map(|index| self.format_expr(&args[index]));
                format!(
                    "w.{mask} = (w.{source} {} uvec4({first}, {second}, v)).{mask};",
                    get_operator(opcode)
                )
            }
            StmtKind::If => {
                self.emit_block(
                    format!("if ({})", self.format_condition(&args[0])),
                    &bodies[0],
                    Vec::new(),
                );
                let else_body = bodies.get(1).filter(|body| !body.is_empty());
                return else_body
                    .into_iter()
                    .for_each(|body| self.emit_block("else".into(), body, Vec::new()));
            }
            StmtKind::Switch { fallthrough_mask } => {
                return self.emit_switch(&args[0], fallthrough_mask, bodies);
            }
            StmtKind::Loop { is_pre_test, mask } => {
                let counter = self.allocate_name('i');
                self.lines
                    .push(format!("uint {counter} = {};", self.format_masked_expr(&args[0], mask)));
                return self.emit_while_loop(
                    format!("{counter}-- > 0u"),
                    counter,
                    is_pre_test,
                    &bodies[0],
                );
            }
            StmtKind::CyclicLoop { is_pre_test, mask } => {
                let counter = self.allocate_name('n');
                let mut condition = format!("(++{counter} & {}) != 0u", format_literal(mask));
                if !matches!(args[0].op, Op::Literal(1..)) {
                    condition += &format!(" && {}", self.format_condition(&args[0]));
                }
                self.cyclic_counters.push(counter.clone());
                return self.emit_while_loop(condition, counter, is_pre_test, &bodies[0]);
            }
            StmtKind::CountedLoop { mask } => {
                let (bound, counter) =
                    (self.format_masked_operand(&args[0], mask), self.allocate_name('i'));
                return self.emit_loop(
                    format!("for (uint {counter} = 0u; {counter} < {bound}; {counter}++)"),
                    counter,
                    &bodies[0],
                );
            }
            StmtKind::Jump(target) => {
                let jump = self.format_jump(target, args.get(1));
                return self.emit_block(
                    format!("if ({})", self.format_condition(&args[0])),
                    &bodies[0],
                    jump,
                );
            }
            StmtKind::Call(variable) => format!(
                "{} = {};",
                get_variable_name(variable),
                self.emit_function(&bodies[0], &args[0])
            ),
            StmtKind::Exchange { variable, atomic } => {
                return self.emit_exchange(variable, atomic, &args[0], &args[1]);
            }
            StmtKind::Kill => format!("if ({}) discard;", self.format_condition(&args[0])),
            StmtKind::Label(_) | StmtKind::FinalBarrier | StmtKind::Idiom(..) => {
                unreachable!("GLSL programs have no {kind:?}")
            }
        };
        self.lines.push(line);
    }

    fn emit_body(&mut self, body: &[Stmt]) {
        body.iter().for_each(|stmt| self.emit_stmt(stmt));
    }

    /// Returns the lines of `body` instead of adding them to the function.
    fn collect_lines(&mut self, body: &[Stmt]) -> Vec<String> {
        let outer_lines = std::mem::take(&mut self.lines);
        self.emit_body(body);
        std::mem::replace(&mut self.lines, outer_lines)
    }

    /// Emits `header`, and a block of `body` followed by `last_lines`. A short block has no braces.
    fn emit_block(&mut self, header: String, body: &[Stmt], last_lines: Vec<String>) {
        let lines = [self.collect_lines(body), last_lines].concat();
        let is_simple =
            body.iter().all(|stmt| stmt.bodies.is_empty() && stmt.kind != StmtKind::Kill);
        match &lines[..] {
            [] => self.lines.push(format!("{header} {{}}")),
            [line] if is_simple => self.lines.push(format!("{header} {line}")),
            _ => {
                self.lines.push(format!("{header} {{"));
                self.lines.extend(indent_lines(lines).chain(["}".into()]));
            }
        }
    }

    fn format_assignment(&self, variable: u8, value: &Expr) -> String {
        let name = get_variable_name(variable);
        match (value.op, &value.args[..]) {
            (Op::Binary(opcode @ ("add" | "sub" | "xor"), _), [lhs, rhs])
                if lhs.op == Op::Variable(variable) =>
            {
                format!("{name} {}= {};", get_operator(opcode), self.format_expr(rhs))
            }
            _ => format!("{name} = {};", self.format_expr(value)),
        }
    }

    /// Returns the statement that delivers the result of the current function.
    fn format_result(&self, result: &Expr) -> String {
        let value = self.format_expr(result);
        match self.ast.stage {
            _ if !self.is_in_main => format!("return {value};"),
            Stage::Pixel => format!("color = unpack({value});"),
            Stage::Geometry => format!("result = {value}; EmitVertex();"),
            Stage::Tessellation if self.ast.is_control => format!("patch_result = {value};"),
            Stage::Vertex | Stage::Tessellation => format!("result = {value};"),
            _ => format!("results[v.y] = {value};"),
        }
    }

    /// Returns the lines of a jump, which are none if it has no target.
    fn format_jump(&self, target: JumpTarget, result: Option<&Expr>) -> Vec<String> {
        match (target, result) {
            (JumpTarget::Break, _) if !self.breakables.is_empty() => vec!["break;".into()],
            (JumpTarget::Continue, _) if self.find_loop_counter().is_some() => {
                vec!["continue;".into()]
            }
            (JumpTarget::Return, Some(result)) => [self.format_result(result)]
                .into_iter()
                .chain(self.is_in_main.then(|| "return;".into()))
                .collect(),
            _ => Vec::new(),
        }
    }

    fn emit_loop(&mut self, header: String, counter: String, body: &[Stmt]) {
        self.breakables.push(Breakable::Loop(counter));
        self.emit_block(header, body, Vec::new());
        self.breakables.pop();
    }

    fn emit_while_loop(
        &mut self,
        condition: String,
        counter: String,
        is_pre_test: bool,
        body: &[Stmt],
    ) {
        let test = format!("while ({condition})");
        self.emit_loop(if is_pre_test { test.clone() } else { "do".into() }, counter, body);
        if let Some(last_line) = self.lines.last_mut().filter(|_| !is_pre_test) {
            *last_line += &format!(" {test};");
        }
    }

    fn emit_switch(&mut self, selector: &Expr, fallthrough_mask: u8, bodies: &[Vec<Stmt>]) {
        let mask = (bodies.len() as u32).next_power_of_two() - 1;
        self.lines.push(format!("switch ({}) {{", self.format_masked_expr(selector, mask)));
        self.breakables.push(Breakable::Switch);
        for (index, body) in bodies.iter().enumerate() {
            let is_last = index + 1 == bodies.len();
            let label = if is_last { "default:".into() } else { format!("case {index}u:") };
            let mut lines = self.collect_lines(body);
            // A switch cannot end with a label.
            let has_break =
                if is_last { lines.is_empty() } else { fallthrough_mask >> index & 1 == 0 };
            let is_short = lines.len() <= 1;
            lines.extend(has_break.then(|| "break;".into()));
            match is_short {
                true => self.lines.push([vec![label], lines].concat().join(" ")),
                false => self.lines.extend([label].into_iter().chain(indent_lines(lines))),
            }
        }
        self.breakables.pop();
        self.lines.push("}".into());
    }

    /// Emits a function that has every variable as an `inout` parameter, and returns its call.
    fn emit_function(&mut self, body: &[Stmt], result: &Expr) -> String {
        let (name, breakables) = (self.allocate_name('f'), std::mem::take(&mut self.breakables));
        let was_in_main = std::mem::replace(&mut self.is_in_main, false);
        let mut lines = self.collect_lines(body);
        lines.push(self.format_result(result));
        (self.breakables, self.is_in_main) = (breakables, was_in_main);
        let format_list = |prefix: &str| {
            self.variables
                .iter()
                .map(|name| format!("{prefix}{name}"))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let (parameters, arguments) = (format_list("inout uint "), format_list(""));
        self.functions.push(format!("uint {name}({parameters}) {{"));
        self.functions.extend(indent_lines(lines).chain(["}".into()]));
        format!("{name}({arguments})")
    }

    fn emit_exchange(&mut self, variable: u8, atomic: Option<&str>, index: &Expr, value: &Expr) {
        let (value, mut source) = (
            self.format_expr(value),
            self.format_masked_expr(index, self.ast.get_lane_count() - 1),
        );
        self.lines.push(format!("cells[v.y] = {value}; barrier();"));
        if let Some(atomic) = atomic {
            let name = atomic.trim_start_matches('u');
            let index = std::mem::replace(&mut source, "v.y".into());
            self.lines.push(format!(
                "atomic{}{}(cells[{index}], {value}); barrier();",
                name[..1].to_uppercase(),
                &name[1..]
            ));
        }
        self.lines.push(format!("{} = cells[{source}]; barrier();", get_variable_name(variable)));
    }
}
