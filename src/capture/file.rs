//! The capture file: a header, followed by records in one gzip stream.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use super::record::Record;
use crate::chip::{Chip, UnknownChip};

const MAGIC: &[u8; 8] = b"R600CAP\0";
const VERSION: u32 = 1;
/// The size of the header's field for the chip's name, which is padded with zeros.
const CHIP_NAME_BYTES: usize = 20;

/// The reason why a capture cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    /// The file does not start with the signature.
    #[error("the file is not a capture")]
    NotACapture,
    /// The format version is unknown.
    #[error("the capture has format version {0}, and this release reads version {VERSION}")]
    UnknownVersion(u32),
    /// The chip is unknown.
    #[error(transparent)]
    Chip(#[from] UnknownChip),
    /// The file cannot be read, or is truncated or damaged.
    #[error("the capture is truncated or damaged after {record_count} records: {cause}")]
    Damaged {
        /// The number of records that were read.
        record_count: u64,
        /// The error of the next record.
        cause: io::Error,
    },
}

/// Returns whether `bytes` are the start of a capture.
pub fn is_capture(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// Returns whether `path` is a regular file that contains a capture.
pub fn is_capture_file(path: &Path) -> bool {
    let mut prefix = [0; MAGIC.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut prefix)).is_ok()
        && is_capture(&prefix)
}

/// Writes a capture.
pub struct CaptureWriter<W: Write>(GzEncoder<W>);

impl<W: Write> CaptureWriter<W> {
    /// Writes the header of a capture of `chip` to `out`.
    pub fn new(mut out: W, chip: &Chip) -> io::Result<Self> {
        let mut name = [0; CHIP_NAME_BYTES];
        name[..chip.name.len()].copy_from_slice(chip.name.as_bytes());
        out.write_all(&[&MAGIC[..], &VERSION.to_le_bytes(), &name].concat())?;
        Ok(Self(GzEncoder::new(out, Compression::new(2))))
    }

    /// Appends `record`.
    pub fn write_record(&mut self, record: &Record) -> io::Result<()> {
        record.write_to(&mut self.0)
    }

    /// Ends the capture, and returns the output.
    pub fn finish_capture(self) -> io::Result<W> {
        self.0.finish()
    }
}

/// Reads a capture, one record at a time.
pub struct CaptureReader<R> {
    /// The chip that the driver compiled for.
    pub chip: &'static Chip,
    records: BufReader<GzDecoder<R>>,
    record_count: u64,
}

impl<R: Read> CaptureReader<R> {
    /// Reads the header from `input`.
    pub fn new(mut input: R) -> Result<Self, CaptureError> {
        let (mut magic, mut version, mut name) = ([0; MAGIC.len()], [0; 4], [0; CHIP_NAME_BYTES]);
        let mut read_field = |field: &mut [u8]| {
            input
                .read_exact(field)
                .map_err(|cause| CaptureError::Damaged { record_count: 0, cause })
        };
        read_field(&mut magic)?;
        is_capture(&magic).ok_or(CaptureError::NotACapture)?;
        read_field(&mut version)?;
        let version = u32::from_le_bytes(version);
        (version == VERSION).ok_or(CaptureError::UnknownVersion(version))?;
        read_field(&mut name)?;
        let chip = Chip::named(
            &String::from_utf8_lossy(&name).trim_end_matches('\0').escape_debug().to_string(),
        )?;
        Ok(Self { chip, records: BufReader::new(GzDecoder::new(input)), record_count: 0 })
    }

    /// Returns the next record, or `None` at the end of the capture.
    pub fn read_record(&mut self) -> Result<Option<Record>, CaptureError> {
        let record_count = self.record_count;
        self.record_count += 1;
        Record::read_from(&mut self.records)
            .map_err(|cause| CaptureError::Damaged { record_count, cause })
    }
}
