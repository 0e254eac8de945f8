//! The initial values of the GPRs and pixel parameters that the launch does not specify.

use std::collections::{BTreeMap, BTreeSet};

use super::binder::ShaderBinder;
use super::vertex_stage::{ShaderRunner, compute_parameter_planes, get_corner_coordinates};
use crate::chip::Isa;
use crate::exec::error::RunError;
use crate::exec::registers::VReg;
use crate::graphics::{InputSource, Invocation, Location, Plane};
use crate::launch::Work;
use crate::program::{Input, InputKind, Stage, ValueType};

/// The number of lanes after which a default pattern repeats.
const PATTERN_LANE_COUNT: usize = 1 << 14;

/// The initial value of one GPR, or of one term of a parameter, in every lane.
pub enum InputValue {
    /// One value for each item, repeated if there are more items.
    PerItem(Vec<[u32; 4]>),
    Interpolated(Plane),
    Position,
    /// The barycentric coordinates i and j, once for each of two interpolation modes.
    Barycentrics,
}

impl InputValue {
    fn from_constant(value: [u32; 4]) -> Self {
        Self::PerItem(vec![value])
    }

    /// Takes four `words` for each item. The setup rejects too few words afterwards.
    fn from_words(words: &[u32]) -> Self {
        match words.as_chunks().0 {
            [] => Self::from_constant([0; 4]),
            values => Self::PerItem(values.into()),
        }
    }

    /// Converts four `fractions` for each item to values of the channel `types`.
    fn from_fractions(fractions: Vec<u32>, types: [ValueType; 4]) -> Self {
        let typed_fractions = fractions.into_iter().zip(types.into_iter().cycle());
        let words = typed_fractions.map(|(bits, value_type)| value_type.convert_fraction(bits));
        Self::from_words(&words.collect::<Vec<_>>())
    }
}

pub struct ShaderInputs {
    /// Each value with the register of its x channel.
    pub values: Vec<(VReg, InputValue)>,
    /// Whether `R0.x` starts as the index of the lane in the launch.
    pub has_lane_index: bool,
}

pub struct InputBinder<'a, 'b> {
    binder: &'a mut ShaderBinder<'b>,
    run_shader: &'a ShaderRunner<'a>,
    item_count: usize,
    /// The parameters that the paired vertex shader exports, once it has run.
    planes: Option<BTreeMap<u32, Plane>>,
}

impl<'a, 'b> InputBinder<'a, 'b> {
    pub fn new(
        binder: &'a mut ShaderBinder<'b>,
        item_count: usize,
        run_shader: &'a ShaderRunner<'a>,
    ) -> Self {
        Self { binder, run_shader, item_count, planes: None }
    }

    /// `invocations` are the inputs of a stage that does not start as a vertex or pixel shader does.
    pub fn bind_inputs(
        mut self,
        stage: Stage,
        invocations: Option<Vec<Invocation>>,
    ) -> Result<ShaderInputs, RunError> {
        let ShaderBinder { program, launch, .. } = *self.binder;
        let mut values = Vec::new();
        if program.stage == Some(Stage::Vertex) {
            // The other channels of R0 include the instance id, which is 0.
            values.push((VReg::from_gpr(0, 0), InputValue::from_constant([0; 4])));
        }
        for &gpr in &self.binder.reads.barycentric_gprs {
            values.push((VReg::from_gpr(gpr, 0), InputValue::Barycentrics));
        }
        let mut inputs = self.list_gpr_inputs(stage);
        if let Some(invocations) = &invocations {
            let r0 = invocations.iter().map(|invocation| invocation.r0).collect();
            values.push((VReg::from_gpr(0, 0), InputValue::PerItem(r0)));
            if let Some(r1) = invocations.iter().map(|invocation| invocation.r1).collect() {
                values.push((VReg::from_gpr(1, 0), InputValue::PerItem(r1)));
                inputs.retain(|input| input.gpr != 1);
            }
        }
        for &input in inputs.iter().filter(|input| !launch.gprs.contains_key(&input.gpr)) {
            let value = self.bind_gpr_input(input)?;
            values.extend(value.map(|value| (VReg::from_gpr(input.gpr, 0), value)));
        }
        for index in self.binder.reads.parameters.clone() {
            if launch.params.contains_key(&index) {
                continue;
            }
            let get_register = |term| VReg::from_parameter(index, term, 0);
            match self.bind_parameter(index, None, format!("parameter {index}"))? {
                InputValue::Interpolated(Plane { p0, p10, p20 }) => {
                    let terms = [p0, p10, p20].map(InputValue::from_constant);
                    values.extend((0..).map(get_register).zip(terms));
                }
                flat_value => values.push((get_register(0), flat_value)),
            }
        }
        Ok(ShaderInputs {
            values,
            has_lane_index: invocations.is_none() && self.bind_lane_index(&inputs),
        })
    }

    /// Returns whether `R0.x` holds the lane index, given the GPR `inputs`.
    fn bind_lane_index(&mut self, inputs: &[Input]) -> bool {
        let ShaderBinder { program, launch, .. } = *self.binder;
        let uses_r0 = |inputs: &[Input]| inputs.iter().any(|input| input.gpr == 0);
        let has_lane_index = match launch.work {
            Work::Grid { .. } => false,
            _ if launch.params.contains_key(&0) && program.isa() < Isa::Evergreen => {
                !uses_r0(inputs)
            }
            Work::Wavefront => true,
            _ => !uses_r0(&program.shader.inputs),
        };
        let has_default_count = launch.work == Work::Wavefront && program.stage.is_some();
        if has_lane_index && has_default_count && !launch.gprs.contains_key(&0) {
            let options = &mut self.binder.default_generator.defaults.options;
            options.entry(InputSource::Gpr(0)).or_insert_with(|| "--lanes N".into());
        }
        has_lane_index
    }

    /// Returns the inputs that the file declares. If it declares none, each GPR that is read before
    /// it is written is an input, provided that the program is known to be a shader.
    fn list_gpr_inputs(&self, stage: Stage) -> Vec<Input> {
        let ShaderBinder { program, launch, ref reads, .. } = *self.binder;
        if !program.shader.inputs.is_empty() {
            return program.shader.inputs.clone();
        }
        let is_grid = matches!(launch.work, Work::Grid { .. });
        let uninitialized =
            reads.uninitialised_channels.iter().filter(|_| program.stage.is_some() || is_grid);
        let mut gprs: BTreeSet<_> = uninitialized
            .filter(|&&channel| channel != (0, 0) || is_grid)
            .map(|&(gpr, _)| gpr)
            .collect();
        gprs.retain(|gpr| !reads.barycentric_gprs.contains(gpr));
        gprs.extend(launch.params.keys().filter(|_| program.isa() < Isa::Evergreen));
        let create_input = |gpr: u32| match stage {
            Stage::Pixel => Some(Input { gpr, kind: InputKind::Parameter(gpr) }),
            _ => Some(Input { gpr, kind: InputKind::Attribute(gpr.checked_sub(1)?) }),
        };
        gprs.into_iter().filter_map(create_input).collect()
    }

    /// Returns the value of `input`, or `None` if the fetch shader writes it.
    fn bind_gpr_input(
        &mut self,
        Input { gpr, kind }: Input,
    ) -> Result<Option<InputValue>, RunError> {
        let ShaderBinder { program, launch, .. } = *self.binder;
        Ok(Some(match kind {
            InputKind::Attribute(_) if launch.fetch_shader.is_some() => return Ok(None),
            InputKind::Attribute(_) => self.bind_attribute(gpr),
            InputKind::Parameter(index) => match launch.params.get(&index) {
                Some(words) if program.isa() < Isa::Evergreen => InputValue::from_words(words),
                _ if program.shader.inputs.is_empty() => {
                    self.bind_parameter(index, Some(gpr), format!("R{gpr}"))?
                }
                _ => self.bind_parameter(index, Some(gpr), format!("parameter {index}"))?,
            },
            InputKind::Position => {
                if !matches!(launch.work, Work::Grid { .. }) {
                    self.binder.record_default(InputSource::Gpr(gpr), "--grid WxH".into());
                }
                InputValue::Position
            }
            InputKind::Coverage => InputValue::from_constant([1f32.to_bits(), 0, 1, 0]),
        }))
    }

    fn get_channel_types(&self, locate_channel: impl Fn(u32) -> Location) -> [ValueType; 4] {
        [0, 1, 2, 3].map(|channel| self.binder.input_types.get_type(locate_channel(channel)))
    }

    fn bind_attribute(&mut self, gpr: u32) -> InputValue {
        self.binder.record_default(InputSource::Gpr(gpr), format!("--gpr {gpr}=DATA"));
        let pattern = self.binder.default_generator.create_pattern(format!("R{gpr}"));
        let fractions = pattern.generate_fractions(4 * self.item_count.min(PATTERN_LANE_COUNT));
        let types = self.get_channel_types(|channel| Location::Gpr(gpr, channel));
        InputValue::from_fractions(fractions, types)
    }

    /// Returns the value of the unbound parameter `index`, which the shader reads from `gpr` or else
    /// from the parameter cache. Over a grid the value is interpolated, so that it forms an image.
    fn bind_parameter(
        &mut self,
        index: u32,
        gpr: Option<u32>,
        name: String,
    ) -> Result<InputValue, RunError> {
        let ShaderBinder { program, launch, .. } = *self.binder;
        let partner = program.shader.partner.as_ref();
        if let Some(&value) = partner.and_then(|partner| partner.defaults.get(&index)) {
            let note =
                format!("{name} holds its DEFAULT_VAL: the vertex shader does not export it");
            self.binder.default_generator.add_note(note);
            return Ok(InputValue::from_constant(value));
        }
        let types = self.get_channel_types(|channel| match gpr {
            Some(gpr) => Location::Gpr(gpr, channel),
            None => Location::Parameter(index, channel),
        });
        let option = match gpr.filter(|_| program.isa() >= Isa::Evergreen) {
            Some(gpr) => format!("--gpr {gpr}=DATA"),
            None => format!("--param {index}=DATA"),
        };
        let source = gpr.map_or(InputSource::Parameter(index), InputSource::Gpr);
        self.binder.record_default(source, option);
        if !matches!(launch.work, Work::Grid { .. }) {
            let pattern = self.binder.default_generator.create_pattern(name);
            let fractions = pattern.generate_pixels(self.item_count.min(PATTERN_LANE_COUNT));
            return Ok(InputValue::from_fractions(fractions, types));
        }
        if let (None, Some(partner)) = (&self.planes, partner) {
            self.planes = Some(compute_parameter_planes(self.binder, partner, self.run_shader)?);
        }
        let plane = self.planes.as_ref().and_then(|planes| planes.get(&index)).copied();
        let plane = plane.unwrap_or_else(|| self.create_default_plane(name, types));
        let is_flat = program.shader.flat_parameters.contains(&index);
        Ok(if is_flat {
            InputValue::from_constant(plane.p0)
        } else {
            InputValue::Interpolated(plane)
        })
    }

    /// Returns the plane of (u, v, 0, 1), with a constant in each channel whose type is not a float.
    fn create_default_plane(&mut self, name: String, types: [ValueType; 4]) -> Plane {
        let generator = &mut self.binder.default_generator;
        generator.add_note(format!("{name} is unbound and holds u, v, 0, 1 over the grid"));
        let mut corners = get_corner_coordinates();
        if types != [ValueType::Float; 4] {
            let fractions = generator.create_pattern(name).generate_fractions(4);
            for channel in (0..4).filter(|&channel| types[channel] != ValueType::Float) {
                let value = types[channel].convert_fraction(fractions[channel]);
                corners.iter_mut().for_each(|corner| corner[channel] = value);
            }
        }
        Plane::from_vertices(corners)
    }
}
