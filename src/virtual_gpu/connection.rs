//! Executes the requests of one process's driver on a device.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, BufReader, BufWriter, Write};
use std::net::Shutdown;
use std::ops::DerefMut;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use super::error::VirtualGpuError;
use crate::capture::{CaptureWriter, Record};
use crate::device::{BufferError, Device};

/// The state that all connections of a command share.
pub struct Session<'a, 'b, 'c> {
    pub device: &'a mut Device,
    pub capture: Option<&'b mut CaptureWriter<&'c mut (dyn Write + Send)>>,
}

/// The connection of one process.
pub struct Connection {
    reader: BufReader<UnixStream>,
    /// The device's id for each of the process's buffers.
    buffer_ids: HashMap<u32, u32>,
}

impl Connection {
    pub fn new(stream: UnixStream) -> Self {
        Self { reader: BufReader::new(stream), buffer_ids: HashMap::new() }
    }

    /// Returns the next record, or `None` if the process has disconnected. One that crashes can do so
    /// in the middle of a record.
    pub fn read_request(&mut self) -> Option<Record> {
        Record::read_from(&mut self.reader).ok().flatten()
    }

    /// Returns whether a part of the next record has been read from the socket.
    pub fn has_buffered_input(&self) -> bool {
        !self.reader.buffer().is_empty()
    }

    /// Frees the buffers of the process.
    pub fn destroy_buffers(&self, session: &mut Session) -> Result<(), VirtualGpuError> {
        let ids = BTreeSet::from_iter(self.buffer_ids.values().copied());
        ids.into_iter()
            .try_for_each(|id| session.execute_record(&Record::DestroyBuffer { id }).map(drop))
    }

    /// Executes `record`, and releases `session` before it sends the reply.
    pub fn execute_request<'a, 'b, 'c: 'b>(
        &mut self,
        mut record: Record,
        mut session: impl DerefMut<Target = Session<'a, 'b, 'c>>,
    ) -> Result<(), VirtualGpuError> {
        let mut process_ids = HashMap::new();
        match &mut record {
            Record::CreateBuffer { id, .. } => {
                let device_id = session.device.allocate_buffer_id();
                self.buffer_ids.insert(std::mem::replace(id, device_id), device_id);
            }
            Record::DestroyBuffer { id } => {
                *id = self.buffer_ids.remove(id).ok_or(BufferError::Unknown(*id))?
            }
            Record::WriteBuffer { id, .. } => *id = self.translate_id(*id)?,
            Record::Submit { buffer_ids, .. } => {
                for id in buffer_ids {
                    let process_id = std::mem::replace(id, self.translate_id(*id)?);
                    process_ids.insert(*id, process_id);
                }
            }
            Record::Completed { .. } => return Ok(()),
        }
        let Some(mut writes) = session.execute_record(&record)? else { return Ok(()) };
        drop(session);
        for write in &mut writes {
            if let Record::WriteBuffer { id, .. } = write {
                *id = process_ids[id];
            }
        }
        // If the process has ended, the next read detects it.
        let _ = self.send_reply(&writes);
        Ok(())
    }

    fn translate_id(&self, id: u32) -> Result<u32, BufferError> {
        self.buffer_ids.get(&id).copied().ok_or(BufferError::Unknown(id))
    }

    fn send_reply(&self, writes: &[Record]) -> io::Result<()> {
        let mut writer = BufWriter::new(self.reader.get_ref());
        writes
            .iter()
            .chain([&Record::Completed { checksum: 0 }])
            .try_for_each(|record| record.write_to(&mut writer))?;
        writer.flush()
    }
}

impl AsFd for Connection {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.reader.get_ref().as_fd()
    }
}

impl Drop for Connection {
    /// The acceptor holds a duplicate of the socket, so closing this one would leave the process waiting.
    fn drop(&mut self) {
        let _ = self.reader.get_ref().shutdown(Shutdown::Both);
    }
}

impl Session<'_, '_, '_> {
    /// Executes `record` and adds it to the capture. Returns the memory that a submission wrote.
    fn execute_record(&mut self, record: &Record) -> Result<Option<Vec<Record>>, VirtualGpuError> {
        let writes = self.device.execute_record(record)?;
        let Some(capture) = &mut self.capture else { return Ok(writes) };
        let completion = match record {
            // A submission that was cancelled has no result to compare a replay with.
            Record::Submit { buffer_ids, .. } if !self.device.has_stopped() => {
                Some(Record::Completed { checksum: self.device.compute_checksum(buffer_ids)? })
            }
            _ => None,
        };
        let result = [record]
            .into_iter()
            .chain(&completion)
            .try_for_each(|record| capture.write_record(record));
        result.map_err(VirtualGpuError::from_action("write the capture"))?;
        Ok(writes)
    }
}
