//! Runs the shaders of draws, and accumulates their findings and statistics.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::Serialize;

use super::shader_table::{Shader, ShaderKey, ShaderTable};
use super::stage_binding::StageBinding;
use crate::chip::Chip;
use crate::emulate::{Run, Settings, emulate_checked};
use crate::exec::{ExportBlock, ExportSink, ExportTarget, RunError};
use crate::finding::{Code, Finding};
use crate::graphics::{DrawInputs, DrawItems};
use crate::launch::Launch;
use crate::program::Stage;

/// A finding in a shader, with the first draw and the first item in which it occurred.
#[derive(Clone, Debug, Serialize)]
pub struct DrawFinding {
    /// The index of the draw.
    pub draw: u64,
    /// The stage of the shader.
    pub stage: Stage,
    /// The index of the shader.
    pub shader: usize,
    /// The x and y of the pixel in the render target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pixel: Option<[u32; 2]>,
    /// The index of the vertex.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vertex: Option<u32>,
    /// The instance of the vertex.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<u32>,
    /// The id of the primitive or patch, in a geometry or tessellation stage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub primitive: Option<u32>,
    /// The index of the invocation among those of the primitive.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invocation: Option<u32>,
    /// The finding, whose addresses refer to the shader's listing.
    #[serde(flatten)]
    pub finding: Finding,
}

impl DrawFinding {
    /// Describes the draw, the shader and the item, such as "draw 2, pixel shader4, pixel (8, 0)".
    pub fn format_location(&self) -> String {
        let Self { draw, stage, shader, .. } = self;
        let item = match (self.pixel, self.vertex, self.instance) {
            (Some([x, y]), ..) => format!(", pixel ({x}, {y})"),
            (_, Some(vertex), Some(instance @ 1..)) => {
                format!(", vertex {vertex} of instance {instance}")
            }
            (_, Some(vertex), _) => format!(", vertex {vertex}"),
            _ if let Some((primitive, invocation)) = self.primitive.zip(self.invocation) => {
                format!(", invocation {invocation} of primitive {primitive}")
            }
            _ => String::new(),
        };
        format!("draw {draw}, {stage} shader{shader}{item}")
    }
}

impl fmt::Display for DrawFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.format_location(), self.finding)
    }
}

/// One launch of a shader, which can be repeated while the memory that it only reads is unchanged.
#[derive(Clone)]
pub struct ObservedLaunch {
    /// The index of the shader.
    pub shader_index: usize,
    /// The inputs.
    pub launch: Launch,
    /// The results.
    pub run: Run,
}

/// The shader index, the CF address, the word address and the code of a finding.
type FindingKey = (usize, Option<u32>, Option<usize>, Code);

pub struct ShaderRunner {
    pub chip: &'static Chip,
    pub settings: Settings,
    /// The options with which each shader is finalized again before it runs, if any.
    pub finalizer: Option<crate::finalize::Options>,
    /// Once this is set, every launch stops after its current wavefront.
    pub is_cancelled: Arc<AtomicBool>,
    /// The draw whose launches are retained in `observed_launches`.
    pub observed_draw: Option<u64>,
    /// Whether the launches of every draw are retained instead.
    pub observes_every_draw: bool,
    /// For each shader of those draws, the first launch with a finding, or else the first launch.
    pub observed_launches: Vec<ObservedLaunch>,
    table: ShaderTable,
    findings: BTreeMap<FindingKey, DrawFinding>,
}

impl ShaderRunner {
    pub fn new(chip: &'static Chip, settings: Settings) -> Self {
        Self {
            chip,
            settings,
            finalizer: None,
            is_cancelled: Arc::default(),
            observed_draw: None,
            observes_every_draw: false,
            observed_launches: Vec::new(),
            table: ShaderTable::default(),
            findings: BTreeMap::new(),
        }
    }

    pub fn get_shaders(&self) -> &[Shader] {
        &self.table.shaders
    }

    /// Returns the shaders and the observed launches.
    pub fn into_results(self) -> (Vec<Shader>, Vec<ObservedLaunch>) {
        (self.table.shaders, self.observed_launches)
    }

    /// Returns one finding for each code and location, in the order of their draws.
    pub fn list_findings(&self) -> Vec<DrawFinding> {
        let mut findings: Vec<_> = self.findings.values().cloned().collect();
        findings.sort_by_key(|finding| finding.draw);
        findings
    }

    /// Records that draw `draw_index` binds the shader with `key`, which is checked if it is new.
    /// Returns its index, or `None` if there are too many shaders.
    pub fn bind_shader(&mut self, draw_index: u64, key: ShaderKey) -> Option<usize> {
        let index = self.table.intern_shader(
            self.chip,
            self.settings.exec.rule,
            self.finalizer.as_ref(),
            key,
        )?;
        let shader = &mut self.table.shaders[index];
        shader.draws.push(draw_index);
        if shader.draws.len() == 1 {
            for finding in shader.checked.findings.clone() {
                self.record_finding(draw_index, index, finding, None);
            }
        }
        Some(index)
    }

    /// Runs the compute shader of `binding` on the work range of its launch.
    pub fn run_dispatch(
        &mut self,
        draw_index: u64,
        binding: &mut StageBinding,
    ) -> Result<bool, RunError> {
        self.run_launch(draw_index, binding, None, None)
    }

    /// Runs the shader of `binding` on `items`, and passes its exports to `sink`. Returns whether every
    /// wavefront has run.
    pub fn run_stage(
        &mut self,
        draw_index: u64,
        binding: &mut StageBinding,
        items: DrawItems,
        sink: &mut dyn ExportSink,
    ) -> Result<bool, RunError> {
        self.run_launch(draw_index, binding, Some(items), Some(sink))
    }

    fn run_launch(
        &mut self,
        draw_index: u64,
        binding: &mut StageBinding,
        items: Option<DrawItems>,
        sink: Option<&mut dyn ExportSink>,
    ) -> Result<bool, RunError> {
        let StageBinding { shader_index, fetch_shader_index, launch, resources } = binding;
        let is_observed = self.observes_every_draw || self.observed_draw == Some(draw_index);
        let snapshot = is_observed.then(|| DrawInputs {
            resources: resources.copy_writable_buffers().into(),
            items: items.clone(),
            index: draw_index,
            is_snapshot: true,
        });
        launch.graphics.draw = Some(DrawInputs {
            resources: resources.clone(),
            items: items.clone(),
            index: draw_index,
            is_snapshot: false,
        });
        let shader = &mut self.table.shaders[*shader_index];
        let (checked, mut sink) =
            (shader.checked.clone(), CancellableSink(sink, &self.is_cancelled));
        let run = emulate_checked(
            &shader.program,
            checked,
            &mut shader.executable_cache,
            launch,
            &self.settings,
            None,
            Some(&mut sink),
        )?;

        for rat in resources.rats.values() {
            rat.address.mark_modified(rat.byte_count.into());
        }
        shader.wavefront_count += run.outcome.wavefronts;
        shader.cf_run_count += run.outcome.count_cf_runs();
        shader.stack_used = shader.stack_used.max(run.outcome.stack_used);
        if let Some(timing) = &run.timing {
            *shader.cycles.get_or_insert_default() += timing.cycles;
            shader.occupancy = Some(timing.occupancy);
        }
        let fetch_shader_base = shader.program.words.len() as u32 + 1;
        for mut finding in
            run.findings.iter().filter(|finding| finding.wavefront.is_some()).cloned()
        {
            let mut index = *shader_index;
            if let (Some(cf), Some(fetch_shader_index)) = (&mut finding.cf, *fetch_shader_index)
                && *cf >= fetch_shader_base
            {
                (*cf, index) = (*cf - fetch_shader_base, fetch_shader_index);
            }
            self.record_finding(draw_index, index, finding, items.as_ref());
        }
        let has_completed = !run.outcome.stopped;
        if snapshot.is_some() {
            let mut launch = launch.clone();
            launch.graphics.draw = snapshot;
            self.retain_launch(ObservedLaunch { shader_index: *shader_index, launch, run });
        }
        Ok(has_completed)
    }

    fn retain_launch(&mut self, new: ObservedLaunch) {
        let has_finding = |launch: &ObservedLaunch| !launch.run.outcome.findings.is_empty();
        match self.observed_launches.iter_mut().find(|old| old.shader_index == new.shader_index) {
            Some(old) if has_finding(&new) && !has_finding(old) => *old = new,
            Some(_) => {}
            None => self.observed_launches.push(new),
        }
    }

    /// Records `finding`, unless its location already has one that is as severe and as specific.
    fn record_finding(
        &mut self,
        draw: u64,
        shader: usize,
        finding: Finding,
        items: Option<&DrawItems>,
    ) {
        let coordinates = items.zip(finding.wavefront).and_then(|(items, wavefront)| {
            let lane = usize::from(finding.lanes.first().copied().unwrap_or(0));
            items.get_coordinates(wavefront.index as usize * self.chip.lanes as usize + lane)
        });
        let stage = self.table.shaders[shader].program.stage.unwrap_or(Stage::Pixel);
        let vertex_ids = coordinates.filter(|_| matches!(stage, Stage::Vertex | Stage::Fetch));
        let primitive_ids =
            coordinates.filter(|_| matches!(stage, Stage::Geometry | Stage::Tessellation));
        let new = DrawFinding {
            draw,
            stage,
            shader,
            pixel: coordinates.filter(|_| stage == Stage::Pixel),
            vertex: vertex_ids.map(|[vertex, _]| vertex),
            instance: vertex_ids.map(|[_, instance]| instance),
            primitive: primitive_ids.map(|[primitive, _]| primitive),
            invocation: primitive_ids.map(|[_, invocation]| invocation),
            finding,
        };
        let get_rank = |finding: &Finding| (finding.severity, finding.wavefront.is_some());
        match self.findings.entry((shader, new.finding.cf, new.finding.slot, new.finding.code)) {
            Entry::Vacant(entry) => drop(entry.insert(new)),
            Entry::Occupied(mut old) if get_rank(&new.finding) > get_rank(&old.get().finding) => {
                old.insert(new);
            }
            Entry::Occupied(_) => {}
        }
    }
}

/// Forwards exports to a sink, if there is one, until the flag is set.
struct CancellableSink<'a, 'b>(Option<&'a mut dyn ExportSink>, &'b AtomicBool);

impl ExportSink for CancellableSink<'_, '_> {
    fn consume_exports(
        &mut self,
        wavefront_index: u64,
        valid_mask: u64,
        blocks: &[ExportBlock],
    ) -> bool {
        self.0.as_mut().is_none_or(|sink| sink.consume_exports(wavefront_index, valid_mask, blocks))
            && !self.1.load(Relaxed)
    }

    fn uses_component(&self, target: ExportTarget, index: usize) -> bool {
        self.0.as_ref().is_some_and(|sink| sink.uses_component(target, index))
    }

    fn consume_local_memory(&mut self, words: &[u32]) {
        self.0.iter_mut().for_each(|sink| sink.consume_local_memory(words));
    }
}
