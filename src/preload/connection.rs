//! Keeps the emulator's copy of each buffer consistent with the driver's.

use std::collections::BTreeMap;
use std::io::{self, BufReader, BufWriter, Write};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::record::{MAX_WRITE_WORDS, Record};

/// The granularity at which the driver's writes are detected.
const PAGE_WORDS: usize = 1024;

/// A file descriptor of the device, and a buffer's handle in it.
pub type BufferKey = (i32, u32);

struct Buffer {
    mapping: Box<dyn AsRef<[AtomicU32]> + Send>,
    /// The contents that the emulator has.
    shadow: Vec<u32>,
}

pub struct Connection {
    reader: BufReader<UnixStream>,
    writer: BufWriter<UnixStream>,
    ids: BTreeMap<BufferKey, u32>,
    buffers: BTreeMap<u32, Buffer>,
    next_id: u32,
}

impl Connection {
    pub fn connect_to_emulator() -> io::Result<Self> {
        let path = std::env::var_os("R600EMU_SOCKET")
            .ok_or(io::Error::other("R600EMU_SOCKET is not set"))?;
        let stream = UnixStream::connect(path)?;
        Ok(Self {
            reader: BufReader::new(stream.try_clone()?),
            writer: BufWriter::new(stream),
            ids: BTreeMap::new(),
            buffers: BTreeMap::new(),
            next_id: 0,
        })
    }

    pub fn create_buffer(
        &mut self,
        key: BufferKey,
        mapping: impl AsRef<[AtomicU32]> + Send + 'static,
    ) -> io::Result<()> {
        // Closing a descriptor frees its handles without a request for each.
        self.destroy_buffer(key)?;
        let (id, word_count) = (self.next_id, mapping.as_ref().len());
        self.next_id += 1;
        self.ids.insert(key, id);
        self.buffers.insert(id, Buffer { mapping: Box::new(mapping), shadow: vec![0; word_count] });
        Record::CreateBuffer { id, word_count: word_count as u32 }.write_to(&mut self.writer)
    }

    pub fn destroy_buffer(&mut self, key: BufferKey) -> io::Result<()> {
        let Some(id) = self.ids.remove(&key) else { return Ok(()) };
        self.buffers.remove(&id);
        Record::DestroyBuffer { id }.write_to(&mut self.writer)
    }

    /// Executes the stream `words`, whose relocations refer to the buffers `keys`, and waits for it.
    pub fn submit_commands(
        &mut self,
        ring: u32,
        keys: Vec<BufferKey>,
        words: &[u32],
    ) -> io::Result<()> {
        let find_id = |key| {
            self.ids.get(key).copied().ok_or(io::Error::other("a relocation has an unknown handle"))
        };
        let buffer_ids: Vec<u32> = keys.iter().map(find_id).collect::<Result<_, _>>()?;
        for &id in &buffer_ids {
            if let Some(buffer) = self.buffers.get_mut(&id) {
                buffer.send_changes(id, &mut self.writer)?;
            }
        }
        Record::Submit { ring, buffer_ids, words: words.into() }.write_to(&mut self.writer)?;
        self.writer.flush()?;
        loop {
            match Record::read_from(&mut self.reader)? {
                Some(Record::WriteBuffer { id, first_word, words })
                    if let Some(buffer) = self.buffers.get_mut(&id) =>
                {
                    buffer.apply_results(first_word as usize, &words);
                }
                Some(Record::Completed { .. }) => return Ok(()),
                _ => return Err(io::Error::other("the emulator closed it")),
            }
        }
    }
}

impl Buffer {
    /// Sends each run of pages that the driver has changed.
    fn send_changes(&mut self, id: u32, writer: &mut impl Write) -> io::Result<()> {
        let mut page = [0; PAGE_WORDS];
        let pages =
            (*self.mapping).as_ref().chunks(PAGE_WORDS).zip(self.shadow.chunks_mut(PAGE_WORDS));
        let update_page = |(mapped, shadow): (&[AtomicU32], &mut [u32])| {
            let current = &mut page[..mapped.len()];
            current.iter_mut().zip(mapped).for_each(|(word, source)| *word = source.load(Relaxed));
            let has_changed = current != shadow;
            if has_changed {
                shadow.copy_from_slice(current);
            }
            has_changed
        };
        let changes: Vec<bool> = pages.map(update_page).collect();
        let runs = changes
            .chunks(MAX_WRITE_WORDS / PAGE_WORDS)
            .flat_map(|changes| changes.chunk_by(|a, b| a == b));
        let mut start = 0;
        for run in runs {
            let end = self.shadow.len().min(start + run.len() * PAGE_WORDS);
            if run[0] {
                Record::WriteBuffer {
                    id,
                    first_word: start as u32,
                    words: self.shadow[start..end].into(),
                }
                .write_to(writer)?;
            }
            start = end;
        }
        Ok(())
    }

    /// Stores only the `words` that the GPU has changed, because another thread of the application may
    /// be writing to the others.
    fn apply_results(&mut self, first_word: usize, words: &[u32]) {
        let targets = (*self.mapping).as_ref().iter().zip(&mut self.shadow).skip(first_word);
        for ((mapped, shadow), &word) in targets.zip(words) {
            if *shadow != word {
                *shadow = word;
                mapped.store(word, Relaxed);
            }
        }
    }
}
