//! The command processor, which executes the packets of each submission in order.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;

use super::decode::{ShaderReader, decode_dispatch, decode_draw};
use super::draw_packets::{read_group_counts, read_indices};
use super::error::PacketError;
use super::fields::COMPUTE_NUM_THREAD_X;
use super::options::DeviceOptions;
use super::packet::{Opcode, Packet, PacketReader};
use super::picture::PictureTracker;
use super::refusals::Refusals;
use super::state::CommandState;
use super::transfers::TransferUnit;
use crate::chip::{Chip, Isa};
use crate::graphics::{DATA_SHARE_WORDS, SharedBuffer};
use crate::pipeline::{self, DrawError, QueryCounters, ShaderRunner, Topology};

/// The number of each kind of work that was submitted, including any that was refused.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct WorkCounts {
    /// The command streams.
    pub submissions: u64,
    /// The draw packets.
    pub draws: u64,
    /// The compute dispatches.
    pub dispatches: u64,
}

impl WorkCounts {
    /// Returns the number of draws and dispatches, which are numbered in one sequence.
    pub fn count_launches(self) -> u64 {
        self.draws + self.dispatches
    }
}

pub struct CommandProcessor {
    pub options: DeviceOptions,
    pub runner: ShaderRunner,
    pub counts: WorkCounts,
    pub refusals: Refusals,
    pub notes: BTreeSet<String>,
    pub picture_tracker: PictureTracker,
    query_counters: QueryCounters,
    data_share: SharedBuffer,
    /// The value of the next timestamp query. It counts packets, so that runs repeat.
    timestamp: u64,
}

impl CommandProcessor {
    pub fn new(chip: &'static Chip, options: DeviceOptions) -> Self {
        let mut runner = ShaderRunner::new(chip, options.settings.clone());
        runner.finalizer = options.finalizer;
        runner.observed_draw = options.last_draw;
        runner.observes_every_draw = options.observes_every_draw;
        Self {
            options,
            runner,
            counts: WorkCounts::default(),
            refusals: Refusals::default(),
            notes: BTreeSet::new(),
            picture_tracker: PictureTracker::default(),
            query_counters: QueryCounters::default(),
            data_share: SharedBuffer::from_words(vec![0; DATA_SHARE_WORDS]),
            timestamp: 0,
        }
    }

    /// Returns whether the device executes no further packets.
    pub fn has_stopped(&self) -> bool {
        self.options.last_draw.is_some_and(|last_draw| self.counts.count_launches() > last_draw)
            || self.runner.is_cancelled.load(Relaxed)
    }

    /// Executes `words` on `ring`, with one of `buffers` for each relocation. A packet that fails is
    /// recorded and skipped.
    pub fn execute_submission(&mut self, ring: u32, words: &[u32], buffers: &[SharedBuffer]) {
        let submission = self.counts.submissions;
        self.counts.submissions += 1;
        if let Some(feature) = name_unsupported_ring(ring) {
            return self.refusals.record_error(
                PacketError::from_feature(feature),
                submission,
                0,
                None,
            );
        }
        let mut state = CommandState::new(self.runner.chip.isa, self.data_share.clone());
        let mut reader = PacketReader::new(words, buffers);
        while reader.skip_padding() && !self.has_stopped() {
            let (word, draw) = (reader.position, self.counts.count_launches());
            let result = reader
                .read_packet()
                .and_then(|packet| self.execute_packet(&packet, &mut state, &mut reader));
            if let Err(error) = result {
                self.refusals.record_error(
                    error,
                    submission,
                    word,
                    (self.counts.count_launches() > draw).then_some(draw),
                );
            }
            self.timestamp += 1;
        }
        self.picture_tracker.read_pending_target();
    }

    fn execute_packet(
        &mut self,
        packet: &Packet,
        state: &mut CommandState,
        reader: &mut PacketReader,
    ) -> Result<(), PacketError> {
        use Opcode::*;
        let opcode = Opcode::from_repr(packet.code);
        let opcode = opcode
            .ok_or_else(|| PacketError::Unsupported(format!("packet {:#04x}", packet.code)))?;
        tracing::trace!(%opcode, body = format_args!("{:x?}", packet.body));
        state.file.select_context(packet.is_compute);
        let mut unit = TransferUnit { state, reader };
        match opcode {
            SetConfigReg | SetContextReg | SetBoolConst | SetLoopConst | SetResource
            | SetSampler | SetCtlConst => {
                let [offset] = packet.get_operands()?;
                state.set_registers(opcode, offset, &packet.body[1..], reader)?;
            }
            IndexType => {
                let [index_type] = packet.get_operands()?;
                (index_type >> 2 == 0)
                    .ok_or_else(|| PacketError::from_feature("byte-swapped indices"))?;
                state.index_size = 2 << (index_type & 1);
            }
            NumInstances => [state.instance_count] = packet.get_operands()?,
            IndexBufferSize => [state.max_index_count] = packet.get_operands()?,
            IndexBase => {
                state.index_base = Some(reader.read_address(packet.get_operands::<1>()?[0], 0)?)
            }
            SetBase => {
                state.argument_base = Some(reader.read_address(packet.get_operands::<2>()?[1], 0)?)
            }

            DrawIndirect if self.runner.chip.isa < Isa::Evergreen => {}
            DrawIndex | DrawIndexAuto | DrawIndexImmd | DrawIndirect | DrawIndexIndirect => {
                self.execute_draw_packet(opcode, packet, state, reader)?;
            }
            DispatchDirect | DispatchIndirect => {
                self.execute_dispatch_packet(opcode, packet, state)?;
            }

            CpDma => unit.execute_cp_dma(packet)?,
            MemWrite => unit.execute_mem_write(packet)?,
            CopyDw => unit.execute_copy_dw(packet)?,
            CondWrite => unit.execute_cond_write(packet)?,
            WaitRegMem => unit.execute_wait_reg_mem(packet)?,
            EventWrite => unit.execute_event_write(packet, &self.query_counters)?,
            EventWriteEop => unit.execute_event_write_eop(packet, self.timestamp)?,
            StrmoutBufferUpdate => unit.execute_strmout_buffer_update(packet)?,
            SetPredication => unit.execute_set_predication(packet)?,
            EventWriteEos => unit.execute_event_write_eos(packet)?,
            SetAppendCnt => unit.execute_set_append_cnt(packet)?,

            SetAluConst | CondExec => {
                return Err(PacketError::Unsupported(format!("the packet {opcode}")));
            }
            // These order the work, flush caches or manage register contexts. The device has no caches,
            // one context, and no concurrency.
            Nop | ContextControl | ClearState | DeallocState | PfpSyncMe | SurfaceSync
            | StrmoutBaseUpdate | SurfaceBaseUpdate => {}
        }
        Ok(())
    }

    /// Returns a reader for the shaders of the draw or dispatch `draw_index`.
    fn create_shader_reader<'a>(
        &'a mut self,
        state: &'a CommandState,
        draw_index: u64,
    ) -> ShaderReader<'a> {
        let (registers, stack_size) = (state.get_registers(), self.options.stack_size);
        ShaderReader { registers, runner: &mut self.runner, draw_index, stack_size }
    }

    fn is_skipped(&self, packet: &Packet, state: &CommandState) -> bool {
        self.options.skips_draws || packet.is_predicated && state.skips_predicated_packets
    }

    fn execute_dispatch_packet(
        &mut self,
        opcode: Opcode,
        packet: &Packet,
        state: &CommandState,
    ) -> Result<(), PacketError> {
        let index = self.counts.count_launches();
        self.counts.dispatches += 1;
        let shader_index = self.create_shader_reader(state, index).bind_compute_shader()?;
        let group_counts = read_group_counts(opcode, packet, state)?;
        if self.is_skipped(packet, state) || group_counts.contains(&0) {
            return Ok(());
        }
        let shaders = self.runner.get_shaders();
        let mut binding =
            decode_dispatch(state, group_counts, shaders, shader_index, &mut self.notes)?;
        let local_size = state.get_registers().get_array::<3>(COMPUTE_NUM_THREAD_X);
        let counts = group_counts.into_iter().chain(local_size).map(u64::from);
        let invocations = &mut self.query_counters.statistics.compute_invocations;
        *invocations = invocations.wrapping_add(counts.fold(1, u64::wrapping_mul));
        self.runner.run_dispatch(index, &mut binding).map_err(DrawError::Run)?;
        Ok(())
    }

    fn execute_draw_packet(
        &mut self,
        opcode: Opcode,
        packet: &Packet,
        state: &mut CommandState,
        reader: &mut PacketReader,
    ) -> Result<(), PacketError> {
        let index = self.counts.count_launches();
        self.counts.draws += 1;
        let bound = self.create_shader_reader(state, index).bind_draw_shaders()?;
        if self.is_skipped(packet, state) {
            return Ok(());
        }
        let indices = read_indices(opcode, packet, state, reader)?;
        let mut draw = decode_draw(
            state,
            (index, indices),
            self.runner.get_shaders(),
            bound,
            &mut self.notes,
        )?;
        tracing::debug!(index, topology = ?draw.vertex_input.topology, vertex = bound.vertex, pixel = bound.pixel, "draw");
        let result = pipeline::execute_draw(&mut self.runner, &mut self.query_counters, &mut draw);
        for buffer in &draw.backend.streams.buffers {
            state.stream_offsets[buffer.index as usize] = buffer.offset;
        }
        if self.options.keeps_picture {
            let is_selected = self.options.last_draw == Some(index)
                || draw.vertex_input.topology != Topology::Rectangles;
            self.picture_tracker.record_draw(state.get_registers(), is_selected);
        }
        match result {
            // The finding that stopped the draw has been recorded.
            Ok(()) | Err(DrawError::Stopped) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}

/// Returns the name of `ring`, a `RADEON_CS_RING_*` value, unless it is the graphics ring.
fn name_unsupported_ring(ring: u32) -> Option<&'static str> {
    match ring {
        0 | 1 => None,
        2 => Some("the DMA ring, which R600_DEBUG=nodma disables"),
        _ => Some("the video rings"),
    }
}
