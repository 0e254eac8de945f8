//! The geometry of the chart that shows the state of each lane and the stack depth at each step.
//!
//! All lengths are in pixels.

use strum::VariantArray;

use crate::analysis::recording::{LaneState, Recording};
use crate::stack::{Nest, Rule, StackValidator, Verdict};

/// The width that the chart fills if the limits on the step width allow it.
const PREFERRED_WIDTH: usize = 1100;
const MIN_STEP_WIDTH: usize = 3;
const MAX_STEP_WIDTH: usize = 44;
/// The minimum distance between two ticks of the step axis.
const MIN_TICK_DISTANCE: usize = 60;
/// The heights of the lanes and of the stack, and those in a page that also has tables.
const HEIGHTS: (usize, usize) = (192, 84);
const COMPACT_HEIGHTS: (usize, usize) = (128, 56);
/// The height of the gap between the lanes and the stack, which contains the step axis and the
/// markers of findings.
const AXIS_HEIGHT: usize = 34;
/// The number of sub-entries in one unit of `STACK_SIZE`, according to the compilers.
const SUB_ENTRIES_PER_UNIT: f64 = 4.0;

/// An SVG path and its CSS class.
pub(super) struct Shape {
    pub class: String,
    pub path: String,
}

/// A labelled coordinate on an axis.
pub(super) struct Tick {
    pub coordinate: f64,
    pub label: u64,
}

pub(super) struct LaneChart {
    pub step_width: usize,
    pub lane_height: usize,
    pub width: usize,
    pub height: usize,
    pub lanes_height: usize,
    pub stack_top: usize,
    pub shapes: Vec<Shape>,
    pub lane_ticks: Vec<Tick>,
    pub step_ticks: Vec<Tick>,
    pub stack_ticks: Vec<Tick>,
    /// The declared `STACK_SIZE`.
    pub declared_size: Option<Tick>,
}

impl LaneChart {
    pub fn new(validator: &StackValidator, recording: &Recording, is_compact: bool) -> Self {
        let (lanes_height, stack_height) = if is_compact { COMPACT_HEIGHTS } else { HEIGHTS };
        let (step_count, lane_count) = (recording.steps.len(), validator.chip.lanes as usize);
        let step_width =
            (PREFERRED_WIDTH / step_count.max(1)).clamp(MIN_STEP_WIDTH, MAX_STEP_WIDTH);
        let lane_height = lanes_height / lane_count;
        let make_tick = |coordinate: usize, label| Tick { coordinate: coordinate as f64, label };
        let steps_per_tick = MIN_TICK_DISTANCE.div_ceil(step_width).next_multiple_of(5);
        let mut chart = Self {
            step_width,
            lane_height,
            width: step_width * step_count,
            height: lanes_height + AXIS_HEIGHT + stack_height,
            lanes_height,
            stack_top: lanes_height + AXIS_HEIGHT,
            shapes: Vec::new(),
            lane_ticks: (0..lane_count)
                .step_by(lane_count / 4)
                .map(|lane| make_tick(lane * lane_height, lane as u64))
                .collect(),
            step_ticks: (0..step_count)
                .step_by(steps_per_tick)
                .map(|index| make_tick(index * step_width, recording.first_step + index as u64))
                .collect(),
            stack_ticks: Vec::new(),
            declared_size: None,
        };
        chart.draw_lanes(recording, lane_count);
        chart.draw_stack(validator, recording);
        chart
    }

    fn draw_lanes(&mut self, recording: &Recording, lane_count: usize) {
        for &state in LaneState::VARIANTS {
            let format_lane = |lane: usize| {
                let span = ((lane * self.lane_height) as f64, self.lane_height as f64);
                let masks = recording.steps.iter().map(|step| recording.get_lane_mask(step, state));
                let spans = masks.map(|mask| (mask >> lane & 1 == 1).then_some(span));
                format_rectangles(spans, self.step_width)
            };
            let path = (0..lane_count).map(format_lane).collect();
            self.shapes.push(Shape { class: state.to_string(), path });
        }
    }

    fn draw_stack(&mut self, validator: &StackValidator, recording: &Recording) {
        let depths =
            recording.steps.iter().map(|step| step.frames.iter().map(|frame| frame.kind).collect());
        let bands: Vec<_> = depths.map(|depth| compute_stack_bands(validator, depth)).collect();
        let used_size = bands.iter().flatten().map(|&(_, top)| top as u32).max();
        let axis_size = used_size.max(validator.declared_size).unwrap_or(0).max(1);
        let (bottom, height) = (self.height as f64, (self.height - self.stack_top) as f64);
        let to_y = |size: f64| bottom - size * height / f64::from(axis_size);
        for (index, class) in
            ["loops", "pushes", "reserve", "disputed", "over"].into_iter().enumerate()
        {
            let spans = bands.iter().map(|bands| bands[index]);
            let spans = spans.map(|(low, high)| Some((to_y(high), to_y(low) - to_y(high))));
            let path = format_rectangles(spans, self.step_width);
            self.shapes.push(Shape { class: class.to_owned(), path });
        }
        let make_tick = |size: u32| Tick { coordinate: to_y(size.into()), label: size.into() };
        self.stack_ticks =
            (0..=axis_size).step_by(axis_size.div_ceil(4) as usize).map(make_tick).collect();
        self.declared_size = validator.declared_size.map(make_tick);
    }
}

/// Returns an SVG path for `spans`, which has an optional top and height for each step. Adjacent
/// equal spans are merged into one rectangle.
fn format_rectangles(spans: impl Iterator<Item = Option<(f64, f64)>>, step_width: usize) -> String {
    let (spans, mut next_left): (Vec<_>, _) = (spans.collect(), 0);
    let format_rectangle = |equal_spans: &[Option<(f64, f64)>]| {
        let (left, width) = (next_left, equal_spans.len() * step_width);
        next_left += width;
        let (top, height) = equal_spans[0].filter(|&(_, height)| height > 0.0)?;
        Some(format!("M{left} {}h{width}v{}H{left}z", top as f32, height as f32))
    };
    spans.chunk_by(PartialEq::eq).filter_map(format_rectangle).collect()
}

/// Returns the ranges of `STACK_SIZE` that `depth` occupies under the primary rule: the whole entries,
/// the pushes and calls, the reserve, a disputed excess and a certain excess.
fn compute_stack_bands(validator: &StackValidator, depth: Nest) -> [(f64, f64); 5] {
    let (chip, rule) = (validator.chip, validator.get_primary_rule());
    let entry_size = f64::from(chip.entry_size());
    let (units_per_entry, sub_entries_per_unit) = match rule {
        Rule::Manual => (1.0, entry_size),
        Rule::Mesa => (entry_size / SUB_ENTRIES_PER_UNIT, SUB_ENTRIES_PER_UNIT),
        Rule::Llvm | Rule::Amd => (1.0, SUB_ENTRIES_PER_UNIT),
    };
    let entries = f64::from(depth.entries()) * units_per_entry;
    let pushes = entries + f64::from(depth.sub_entries(chip)) / sub_entries_per_unit;
    let total = f64::from(validator.get_required_sizes(depth)[rule]);
    let limit = validator.declared_size.map_or(total, |size| total.min(size.into()));
    let get_excess =
        |verdict| (if validator.validate_size(depth) == verdict { limit } else { total }, total);
    [
        (0.0, entries),
        (entries, pushes),
        (pushes, total),
        get_excess(Verdict::Disputed),
        get_excess(Verdict::Violation),
    ]
}
