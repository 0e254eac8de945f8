//! Rewrites the functions of a shader: initialises variables, bounds loops, and visits expressions.

use std::collections::BTreeSet;

use glsl_lang::ast::*;
use glsl_lang::parse::Parsable;
use glsl_lang::visitor::{Host, Visit, Visitor};

use super::expressions::{ExpressionRewriter, call_library};
use super::variables::{VariableFiller, has_storage};
use crate::program::Stage;

/// The built-in outputs, with their types. Those in an array are initialised for each literal index.
const BUILT_IN_OUTPUTS: [(&str, &str); 10] = [
    ("gl_Position", "vec4"),
    ("gl_ClipDistance", "float"),
    ("gl_TexCoord", "vec4"),
    ("gl_FrontColor", "vec4"),
    ("gl_BackColor", "vec4"),
    ("gl_FrontSecondaryColor", "vec4"),
    ("gl_FogFragCoord", "float"),
    ("gl_FragColor", "vec4"),
    ("gl_FragData", "vec4"),
    ("gl_FragDepth", "float"),
];

/// Rewrites `unit`, and renames its `main`. Returns the statements that initialise its global variables.
pub fn rewrite_unit(unit: &mut TranslationUnit, stage: Stage) -> String {
    let mut names = NameCollector { stage, functions: BTreeSet::new(), outputs: BTreeSet::new() };
    unit.visit(&mut names);
    let mut rewriter = StatementRewriter {
        expressions: ExpressionRewriter { user_functions: names.functions },
        filler: VariableFiller::default(),
    };
    let mut prologue: String = names
        .outputs
        .iter()
        .map(|(target, type_name)| rewriter.filler.fill_value(target, type_name))
        .collect();
    for declaration in &mut unit.0 {
        match &mut **declaration {
            ExternalDeclarationData::FunctionDefinition(function) => {
                rewriter.rewrite_function(function)
            }
            ExternalDeclarationData::Declaration(declaration) => {
                prologue += &rewriter.fill_global(declaration, stage)
            }
            ExternalDeclarationData::Preprocessor(_) => {}
        }
    }
    prologue
}

/// Finds the functions that a shader defines, and the built-in outputs that it mentions.
struct NameCollector {
    stage: Stage,
    functions: BTreeSet<String>,
    outputs: BTreeSet<(String, &'static str)>,
}

impl Visitor for NameCollector {
    fn visit_function_prototype(&mut self, prototype: &FunctionPrototype) -> Visit {
        self.functions.insert(prototype.name.as_str().into());
        Visit::Children
    }

    fn visit_expr(&mut self, expr: &Expr) -> Visit {
        let (name, suffix) = match &**expr {
            ExprData::Variable(name) => (name.as_str(), String::new()),
            ExprData::Bracket(array, index)
                if let (ExprData::Variable(name), ExprData::IntConst(index)) =
                    (&***array, &***index) =>
            {
                (name.as_str(), format!("[{index}]"))
            }
            _ => return Visit::Children,
        };
        let is_array = matches!(name, "gl_ClipDistance" | "gl_TexCoord" | "gl_FragData");
        let is_pixel_output = matches!(name, "gl_FragColor" | "gl_FragData" | "gl_FragDepth");
        if let Some(&(_, type_name)) = BUILT_IN_OUTPUTS.iter().find(|&&(output, _)| output == name)
            && is_array != suffix.is_empty()
            && is_pixel_output == (self.stage == Stage::Pixel)
        {
            self.outputs.insert((format!("{name}{suffix}"), type_name));
        }
        Visit::Children
    }
}

struct StatementRewriter {
    expressions: ExpressionRewriter,
    filler: VariableFiller,
}

fn parse_statement(text: &str) -> Statement {
    Statement::parse(&format!("{{ {text} }}")).expect("generated statements are valid")
}

impl StatementRewriter {
    fn fill_global(&mut self, declaration: &Declaration, stage: Stage) -> String {
        use StorageQualifierData::*;
        let (qualifier, statements) = match &**declaration {
            DeclarationData::InitDeclaratorList(list) => {
                (list.head.ty.qualifier.as_ref(), self.filler.fill_declarators(list))
            }
            DeclarationData::Block(block) => {
                (Some(&block.qualifier), self.filler.fill_block(block))
            }
            _ => return String::new(),
        };
        let is_input = [Const, In, Uniform, Buffer, Attribute]
            .iter()
            .any(|storage| has_storage(qualifier, storage));
        match () {
            () if is_input || stage == Stage::Pixel && has_storage(qualifier, &Varying) => {
                String::new()
            }
            () if has_storage(qualifier, &Shared) => {
                format!("if (gl_LocalInvocationIndex == 0u) {{ {statements} }} barrier();")
            }
            () => statements,
        }
    }

    fn rewrite_function(&mut self, function: &mut FunctionDefinition) {
        let FunctionDefinitionData { prototype, statement } = &mut **function;
        self.rewrite_list(&mut statement.statement_list);
        for parameter in &prototype.parameters {
            if let FunctionParameterDeclarationData::Named(qualifier, declarator) = &**parameter
                && has_storage(qualifier.as_ref(), &StorageQualifierData::Out)
                && !has_storage(qualifier.as_ref(), &StorageQualifierData::In)
            {
                let (name, array) =
                    (declarator.ident.ident.as_str(), declarator.ident.array_spec.as_ref());
                statement.statement_list.insert(
                    0,
                    parse_statement(&self.filler.fill_variable(name, &declarator.ty, array)),
                );
            }
        }
        if *prototype.ty.ty.ty != TypeSpecifierNonArrayData::Void {
            statement.statement_list.push(parse_statement("r600emu_require(false);"));
        }
        if prototype.name.as_str() == "main" {
            prototype.name = IdentifierData::from("r600emu_main").into();
        }
    }

    fn rewrite_list(&mut self, statements: &mut Vec<Statement>) {
        for mut statement in std::mem::take(statements) {
            self.rewrite_statement(&mut statement);
            let assignments = match &*statement {
                StatementData::Declaration(declaration)
                    if let DeclarationData::InitDeclaratorList(list) = &**declaration =>
                {
                    self.filler.fill_declarators(list)
                }
                _ => String::new(),
            };
            statements.push(statement);
            statements.extend((!assignments.is_empty()).then(|| parse_statement(&assignments)));
        }
    }

    fn rewrite_statement(&mut self, statement: &mut Statement) {
        match &mut **statement {
            StatementData::Declaration(declaration) => self.rewrite_declaration(declaration),
            StatementData::Expression(expression) => {
                expression.content.0.iter_mut().for_each(|expr| self.expressions.rewrite_expr(expr))
            }
            StatementData::Selection(selection) => {
                self.expressions.rewrite_expr(&mut selection.cond);
                match &mut *selection.rest {
                    SelectionRestStatementData::Statement(body) => self.rewrite_statement(body),
                    SelectionRestStatementData::Else(first, second) => {
                        [first, second].into_iter().for_each(|body| self.rewrite_statement(body))
                    }
                }
            }
            StatementData::Switch(switch) => {
                self.expressions.rewrite_expr(&mut switch.head);
                self.rewrite_list(&mut switch.body);
            }
            StatementData::Iteration(iteration) => self.rewrite_loop(iteration),
            StatementData::Jump(jump) => match &mut **jump {
                JumpStatementData::Return(Some(expr)) => self.expressions.rewrite_expr(expr),
                JumpStatementData::Discard => {
                    *statement = parse_statement("r600emu_finish(); discard;")
                }
                _ => {}
            },
            StatementData::Compound(block) => self.rewrite_list(&mut block.statement_list),
            StatementData::CaseLabel(_) => {}
        }
    }

    fn rewrite_declaration(&self, declaration: &mut Declaration) {
        if let DeclarationData::InitDeclaratorList(list) = &mut **declaration
            && !has_storage(list.head.ty.qualifier.as_ref(), &StorageQualifierData::Const)
        {
            let InitDeclaratorListData { head, tail } = &mut **list;
            let initializers = head
                .initializer
                .iter_mut()
                .chain(tail.iter_mut().flat_map(|other| &mut other.initializer));
            initializers.for_each(|initializer| self.rewrite_initializer(initializer));
        }
    }

    fn rewrite_initializer(&self, initializer: &mut Initializer) {
        match &mut **initializer {
            InitializerData::Simple(expr) => self.expressions.rewrite_expr(expr),
            InitializerData::List(items) => {
                items.iter_mut().for_each(|item| self.rewrite_initializer(item))
            }
        }
    }

    fn rewrite_loop(&mut self, iteration: &mut IterationStatement) {
        let (condition, body) = match &mut **iteration {
            IterationStatementData::While(condition, body) => (get_condition_expr(condition), body),
            IterationStatementData::DoWhile(body, condition) => (Some(&mut **condition), body),
            IterationStatementData::For(initializer, rest, body) => {
                match &mut **initializer {
                    ForInitStatementData::Expression(expr) => {
                        expr.iter_mut().for_each(|expr| self.expressions.rewrite_expr(expr))
                    }
                    ForInitStatementData::Declaration(declaration) => {
                        self.rewrite_declaration(declaration)
                    }
                }
                let ForRestStatementData { condition, post_expr } = &mut **rest;
                post_expr.iter_mut().for_each(|expr| self.expressions.rewrite_expr(expr));
                let condition = condition.get_or_insert_with(|| {
                    ConditionData::Expr(ExprData::BoolConst(true).into()).into()
                });
                (get_condition_expr(condition), body)
            }
        };
        if let Some(condition) = condition {
            self.expressions.rewrite_expr(condition);
            let [left, right] = [condition.clone(), call_library("iterate", [])].map(Box::new);
            *condition = ExprData::Binary(BinaryOpData::And.into(), left, right).into();
        }
        self.rewrite_statement(body);
    }
}

fn get_condition_expr(condition: &mut Condition) -> Option<&mut Expr> {
    if let ConditionData::Expr(expr) = &mut **condition { Some(expr) } else { None }
}
