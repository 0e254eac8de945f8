//! The device's interface: buffers and submissions in, modified memory and results out.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::buffers::BufferTable;
use super::error::BufferError;
use super::options::DeviceOptions;
use super::picture::Picture;
use super::processor::{CommandProcessor, WorkCounts};
use super::refusals::Refusals;
use crate::capture::{MAX_WRITE_WORDS, Record};
use crate::chip::Chip;
use crate::pipeline::{DrawFinding, ObservedLaunch, Shader};

/// A virtual GPU with its memory, and the results of everything that it has executed.
pub struct Device {
    buffers: BufferTable,
    processor: CommandProcessor,
    next_buffer_id: u32,
}

/// The results of the work that a device executed during some interval.
#[derive(Default)]
pub struct DeviceResults {
    /// The distinct shaders, in the order of their first draws.
    pub shaders: Vec<Shader>,
    /// The launches that [`DeviceOptions`] selects.
    pub launches: Vec<ObservedLaunch>,
    /// One finding for each shader, code and location.
    pub findings: Vec<DrawFinding>,
    /// The packets that were not executed.
    pub refusals: Refusals,
}

impl Device {
    /// Creates a device without buffers.
    pub fn new(chip: &'static Chip, options: DeviceOptions) -> Self {
        Self {
            buffers: BufferTable::default(),
            processor: CommandProcessor::new(chip, options),
            next_buffer_id: 0,
        }
    }

    /// Returns an id for a new buffer, for a client that does not choose its own.
    pub fn allocate_buffer_id(&mut self) -> u32 {
        let id = self.next_buffer_id;
        self.next_buffer_id = id.wrapping_add(1);
        id
    }

    /// Executes `record`. For a [`Record::Submit`], returns [`Record::WriteBuffer`]s that contain every
    /// word that it wrote.
    pub fn execute_record(&mut self, record: &Record) -> Result<Option<Vec<Record>>, BufferError> {
        match record {
            &Record::CreateBuffer { id, word_count } => {
                self.buffers.create_buffer(id, word_count)?
            }
            &Record::DestroyBuffer { id } => self.buffers.destroy_buffer(id)?,
            Record::WriteBuffer { id, first_word, words } => {
                self.buffers.write_buffer(*id, *first_word, words)?
            }
            Record::Submit { ring, buffer_ids, words } => {
                return self.execute_submission(*ring, buffer_ids, words).map(Some);
            }
            Record::Completed { .. } => {}
        }
        Ok(None)
    }

    fn execute_submission(
        &mut self,
        ring: u32,
        buffer_ids: &[u32],
        words: &[u32],
    ) -> Result<Vec<Record>, BufferError> {
        let buffers = buffer_ids.iter().map(|&id| self.buffers.get_buffer(id).cloned());
        let buffers: Vec<_> = buffers.collect::<Result<_, _>>()?;
        self.processor.execute_submission(ring, words, &buffers);

        let mut writes = Vec::new();
        for (&id, buffer) in buffer_ids.iter().zip(&buffers) {
            let range = buffer.take_modified_range().unwrap_or_default();
            for first_word in range.clone().step_by(MAX_WRITE_WORDS) {
                let words =
                    buffer.read_words(first_word..range.end.min(first_word + MAX_WRITE_WORDS));
                writes.push(Record::WriteBuffer { id, first_word: first_word as u32, words });
            }
        }
        Ok(writes)
    }

    /// Returns the results since the previous call, and resets everything except the buffers.
    pub fn take_results(&mut self) -> DeviceResults {
        let (findings, options) = (self.list_findings(), self.get_options().clone());
        let replacement = CommandProcessor::new(self.get_chip(), options);
        let CommandProcessor { runner, refusals, .. } =
            std::mem::replace(&mut self.processor, replacement);
        let (shaders, launches) = runner.into_results();
        DeviceResults { shaders, launches, findings, refusals }
    }

    /// Returns the CRC-32 of the contents of the distinct buffers among `buffer_ids`, in order of id.
    pub fn compute_checksum(&self, buffer_ids: &[u32]) -> Result<u32, BufferError> {
        const CHUNK_WORDS: usize = 1 << 12;
        let mut hasher = crc32fast::Hasher::new();
        for &id in BTreeSet::from_iter(buffer_ids) {
            let buffer = self.buffers.get_buffer(id)?;
            for start in (0..buffer.as_words().len()).step_by(CHUNK_WORDS) {
                let bytes: Vec<_> = buffer
                    .read_words(start..start + CHUNK_WORDS)
                    .into_iter()
                    .map(u32::to_le_bytes)
                    .collect();
                hasher.update(bytes.as_flattened());
            }
        }
        Ok(hasher.finalize())
    }

    /// Returns the chip that the device emulates.
    pub fn get_chip(&self) -> &'static Chip {
        self.processor.runner.chip
    }

    /// Returns the settings that the device was created with.
    pub fn get_options(&self) -> &DeviceOptions {
        &self.processor.options
    }

    /// Returns a flag with which another thread can stop the device, within one wavefront.
    pub fn get_cancellation_flag(&self) -> Arc<AtomicBool> {
        self.processor.runner.is_cancelled.clone()
    }

    /// Returns whether the device was cancelled or has executed [`DeviceOptions::last_draw`].
    pub fn has_stopped(&self) -> bool {
        self.processor.has_stopped()
    }

    /// Returns the amount of work that was submitted.
    pub fn get_counts(&self) -> WorkCounts {
        self.processor.counts
    }

    /// Returns the distinct shaders, in the order of their first draws.
    pub fn get_shaders(&self) -> &[Shader] {
        self.processor.runner.get_shaders()
    }

    /// Returns one finding for each shader, code and location, in the order of their draws.
    pub fn list_findings(&self) -> Vec<DrawFinding> {
        self.processor.runner.list_findings()
    }

    /// Returns the packets that were not executed.
    pub fn get_refusals(&self) -> &Refusals {
        &self.processor.refusals
    }

    /// Returns the approximations and other remarks that apply to the results.
    pub fn get_notes(&self) -> &BTreeSet<String> {
        &self.processor.notes
    }

    /// Adds a remark to the results.
    pub fn add_note(&mut self, note: String) {
        self.processor.notes.insert(note);
    }

    /// Returns one launch of each shader of [`DeviceOptions::last_draw`] that ran.
    pub fn get_observed_launches(&self) -> &[ObservedLaunch] {
        &self.processor.runner.observed_launches
    }

    /// Returns the picture, if [`DeviceOptions::keeps_picture`] is set and a draw wrote a colour buffer.
    pub fn get_picture(&self) -> Option<&Picture> {
        self.processor.picture_tracker.picture.as_ref()
    }
}
