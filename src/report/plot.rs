//! Plots comparisons of workarounds as one SVG image, with a row of charts for each chip.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::workarounds::{Comparison, MAX_LOOPS, MAX_PUSHES, Measurement, Workload};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
/// The name of a kind of variant, and the function that returns its measurements.
type Series = (&'static str, fn(&Comparison) -> &[Measurement]);
/// An error from drawing a chart.
pub type PlotError = DrawingAreaErrorKind<std::io::Error>;
/// The name of a plotted quantity, and the function that reads it from a measurement.
type Metric = (&'static str, fn(&Measurement) -> Option<f64>);

const CHART_SIZE: (u32, u32) = (420, 250);
/// The extension of the depth axis that keeps the legend from covering the lines.
const LEGEND_MARGIN: u32 = 12;
const FONT: &str = "sans-serif";
/// The Okabe-Ito palette, whose colours are distinguishable with colour blindness.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 0, 0),
    RGBColor(213, 94, 0),
    RGBColor(230, 159, 0),
    RGBColor(0, 114, 178),
    RGBColor(204, 121, 167),
    RGBColor(0, 158, 115),
];

const SLOWDOWN: Metric = ("slowdown", |measurement| measurement.slowdown);
const STACK_SIZE: Metric = ("STACK_SIZE", |measurement| Some(measurement.stack_size.into()));
const WAVEFRONTS: Metric =
    ("wavefronts per SIMD", |measurement| measurement.wavefronts.map(f64::from));

/// Renders `comparisons` as SVG. The comparisons of each chip must be adjacent.
pub fn render_svg(comparisons: &[Comparison]) -> Result<String, PlotError> {
    let groups: Vec<_> = comparisons.chunk_by(|left, right| left.chip == right.chip).collect();
    let mut svg = String::new();
    let size = (3 * CHART_SIZE.0, groups.len() as u32 * CHART_SIZE.1);
    let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    root.fill(&WHITE)?;
    for (areas, group) in root.split_evenly((groups.len(), 3)).chunks(3).zip(groups) {
        if group[0].nest.is_some() {
            let policies: Series = ("policy", Comparison::get_policy_measurements);
            let rules: Series = ("rule", Comparison::get_rule_measurements);
            draw_depth_chart(&areas[0], group, Workload::Branch, policies, SLOWDOWN)?;
            draw_depth_chart(&areas[1], group, Workload::Latency, rules, WAVEFRONTS)?;
            draw_depth_chart(&areas[2], group, Workload::Latency, rules, SLOWDOWN)?;
        } else {
            for (area, metric) in areas.iter().zip([SLOWDOWN, STACK_SIZE, WAVEFRONTS]) {
                draw_policy_chart(area, &group[0], metric)?;
            }
        }
    }
    root.present()?;
    drop(root);
    Ok(svg)
}

/// Returns an axis range that encloses `values` with a margin. It spans at least 10% of the lowest
/// value, so that insignificant differences are not magnified.
fn compute_axis_range(values: impl Iterator<Item = f64> + Clone) -> Range<f64> {
    let low = values.clone().reduce(f64::min).unwrap_or(1.0);
    let span = (values.fold(low, f64::max) - low).max(0.1 * low).max(0.1);
    low - 0.08 * span..low + 1.08 * span
}

/// Draws one line for each variant, over the number of nested ifs inside `MAX_LOOPS` loops.
fn draw_depth_chart(
    area: &Area,
    sweep: &[Comparison],
    workload: Workload,
    (kind, get_measurements): Series,
    (name, read_metric): Metric,
) -> Result<(), PlotError> {
    let iter_depths = || {
        sweep.iter().filter_map(|comparison| {
            let nest = comparison
                .nest
                .filter(|nest| nest.workload == workload && nest.loops == MAX_LOOPS)?;
            Some((nest.pushes, get_measurements(comparison)))
        })
    };
    let range = compute_axis_range(
        iter_depths().flat_map(|(_, measurements)| measurements).filter_map(read_metric),
    );
    let caption = format!("{}: {name} by {kind}, {workload}-bound", sweep[0].chip);
    let mut chart =
        create_chart(area, &caption).build_cartesian_2d(0..MAX_PUSHES + LEGEND_MARGIN, range)?;
    let format_depth =
        |&pushes: &u32| if pushes <= MAX_PUSHES { pushes.to_string() } else { String::new() };
    let axis = format!("ifs inside {MAX_LOOPS} loops");
    chart
        .configure_mesh()
        .disable_mesh()
        .x_labels(10)
        .x_label_formatter(&format_depth)
        .y_labels(6)
        .x_desc(axis)
        .draw()?;
    let variants = get_measurements(&sweep[0]);
    for (index, (measurement, colour)) in variants.iter().zip(COLOURS).enumerate() {
        // Later lines are thinner, so that coinciding lines all remain visible.
        let style = colour.stroke_width((variants.len() - index) as u32);
        let points = iter_depths().filter_map(|(pushes, measurements)| {
            Some((pushes, read_metric(&measurements[index])?))
        });
        chart
            .draw_series(LineSeries::new(points, style))?
            .label(measurement.variant.format_name())
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 16, y)], style));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::MiddleRight)
        .margin(0)
        .label_font((FONT, 12))
        .draw()
}

/// Draws one bar for each policy.
fn draw_policy_chart(
    area: &Area,
    comparison: &Comparison,
    (name, read_metric): Metric,
) -> Result<(), PlotError> {
    let measurements = comparison.get_policy_measurements();
    let max_value = 1.1 * measurements.iter().filter_map(read_metric).fold(1.0, f64::max);
    let suffix = if comparison.chip_assumed { " (assumed)" } else { "" };
    let caption = format!("{}{suffix}: {name}", comparison.chip);
    let mut chart = create_chart(area, &caption)
        .build_cartesian_2d(-0.5..measurements.len() as f64 - 0.5, 0.0..max_value)?;
    let format_policy = |x: &f64| {
        measurements
            .get(x.round() as usize)
            .map(|measurement| measurement.variant.format_name())
            .unwrap_or_default()
    };
    chart
        .configure_mesh()
        .disable_mesh()
        .x_labels(measurements.len())
        .x_label_formatter(&format_policy)
        .y_labels(6)
        .draw()?;
    let bars = measurements.iter().zip(COLOURS).enumerate().filter_map(
        |(index, (measurement, colour))| {
            let x = index as f64;
            Some(Rectangle::new(
                [(x - 0.35, 0.0), (x + 0.35, read_metric(measurement)?)],
                colour.filled(),
            ))
        },
    );
    chart.draw_series(bars).map(drop)
}

fn create_chart<'a, 'b>(
    area: &'a Area<'b>,
    caption: &str,
) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(area);
    builder.caption(caption, (FONT, 16)).margin(10).x_label_area_size(34).y_label_area_size(40);
    builder
}
