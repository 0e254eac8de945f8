//! The cost of a build, and the comparison of two.

use super::table::{Table, format_optional};
use crate::emulate::Run;
use crate::program::Program;
use crate::stack::Rule;

/// The label and the JSON key of each metric.
pub const COST_METRICS: [(&str, &str); 5] = [
    ("stack size", "stack_size"),
    ("stack used", "stack_used"),
    ("GPRs", "gprs"),
    ("words", "words"),
    ("cycles", "cycles"),
];

/// The values of [`COST_METRICS`].
pub type Cost = [Option<u64>; 5];

/// Returns the cost of `program` in `run`. The stack usage follows `rule`, or else Mesa's rule.
pub fn measure_cost(program: &Program, run: Option<&Run>, rule: Option<Rule>) -> Cost {
    [
        program.stack_size.map(u64::from),
        run.map(|run| run.outcome.stack_used[rule.unwrap_or(Rule::Mesa)].into()),
        program.gprs.map(u64::from),
        Some(program.words.len() as u64),
        run.and_then(|run| Some(run.timing.as_ref()?.cycles)),
    ]
}

/// Adds each metric of `cost` to the JSON object `build`.
pub fn add_cost_keys(build: &mut serde_json::Value, cost: Cost) {
    for ((_, key), value) in COST_METRICS.iter().zip(cost) {
        build[key] = value.into();
    }
}

/// Returns a table with a row for each metric.
pub fn build_cost_table(costs: Cost, baseline_costs: Cost) -> Table {
    let format_row =
        |(((label, _), cost), baseline_cost): (((&str, _), Option<u64>), Option<u64>)| {
            let change = match cost.zip(baseline_cost) {
                Some((cost, baseline_cost)) if cost != baseline_cost => {
                    format!("{:+}", i128::from(cost) - i128::from(baseline_cost))
                }
                _ => String::new(),
            };
            vec![label.to_owned(), format_optional(cost), format_optional(baseline_cost), change]
        };
    let rows = COST_METRICS.into_iter().zip(costs).zip(baseline_costs).map(format_row);
    Table::new("Cost", &["", "this", "against", "change"], rows.collect())
}
