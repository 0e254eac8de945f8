//! The encoding of one record. The preloaded library also includes this file, so it uses only `std`.

use std::io::{self, BufRead, ErrorKind, Write};

/// The maximum number of words that a writer puts in one [`Record::WriteBuffer`].
pub const MAX_WRITE_WORDS: usize = 1 << 20;
/// The limit on the number of words in a record that is read.
const MAX_RECORD_WORDS: u32 = 1 << 21;
/// The number of words that are converted at a time, so that a large record is not copied.
const CHUNK_WORDS: usize = 1 << 13;

/// One event between a driver and the GPU.
///
/// It is encoded as little-endian words: a tag from 1 to 5, the number of words that follow, and the
/// fields in order. The list `buffer_ids` is preceded by its length.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant documents its fields")]
pub enum Record {
    /// Creates the buffer `id`, which contains `word_count` zeros.
    CreateBuffer { id: u32, word_count: u32 },
    /// Frees the buffer `id`.
    DestroyBuffer { id: u32 },
    /// Stores `words` in the buffer `id`, from index `first_word` on.
    WriteBuffer { id: u32, first_word: u32, words: Vec<u32> },
    /// Executes the command stream `words` on `ring`. Relocation `n` refers to `buffer_ids[n]`.
    Submit { ring: u32, buffer_ids: Vec<u32>, words: Vec<u32> },
    /// Ends a submission. In a capture, `checksum` is the CRC-32 of all its buffers afterwards.
    Completed { checksum: u32 },
}

impl Record {
    /// Encodes the record to `out`.
    pub fn write_to(&self, out: &mut impl Write) -> io::Result<()> {
        let (tag, parts): (u32, [&[u32]; 3]) = match self {
            Self::CreateBuffer { id, word_count } => (1, [&[*id, *word_count], &[], &[]]),
            Self::DestroyBuffer { id } => (2, [&[*id], &[], &[]]),
            Self::WriteBuffer { id, first_word, words } => (3, [&[*id, *first_word], words, &[]]),
            Self::Submit { ring, buffer_ids, words } => {
                (4, [&[*ring, buffer_ids.len() as u32], buffer_ids, words])
            }
            Self::Completed { checksum } => (5, [&[*checksum], &[], &[]]),
        };
        let word_count: usize = parts.iter().map(|part| part.len()).sum();
        let mut bytes = vec![[0; 4]; CHUNK_WORDS.min(word_count + 2)];
        for part in [&[tag, word_count as u32][..]].into_iter().chain(parts) {
            for words in part.chunks(CHUNK_WORDS) {
                bytes.iter_mut().zip(words).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
                out.write_all(bytes[..words.len()].as_flattened())?;
            }
        }
        Ok(())
    }

    /// Decodes the next record of `input`. Returns `None` if the input ends before it starts.
    pub fn read_from(input: &mut impl BufRead) -> io::Result<Option<Self>> {
        loop {
            match input.fill_buf() {
                Ok([]) => return Ok(None),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                result => break result.map(drop)?,
            }
        }
        let [tag, word_count] = read_pair(input)?;
        let create_error = |reason: &str| {
            io::Error::new(
                ErrorKind::InvalidData,
                format!("a record with tag {tag} and {word_count} words {reason}"),
            )
        };
        if word_count > MAX_RECORD_WORDS {
            return Err(create_error("exceeds the limit of 8 MiB"));
        }
        if tag == 3 && word_count >= 2 {
            let [id, first_word] = read_pair(input)?;
            let words = read_words(input, word_count as usize - 2)?;
            return Ok(Some(Self::WriteBuffer { id, first_word, words }));
        }
        let words = read_words(input, word_count as usize)?;
        Ok(Some(match (tag, &words[..]) {
            (1, &[id, word_count]) => Self::CreateBuffer { id, word_count },
            (2, &[id]) => Self::DestroyBuffer { id },
            (4, &[ring, count, ref rest @ ..])
                if let Some((buffer_ids, words)) = rest.split_at_checked(count as usize) =>
            {
                Self::Submit { ring, buffer_ids: buffer_ids.into(), words: words.into() }
            }
            (5, &[checksum]) => Self::Completed { checksum },
            _ => return Err(create_error("is not defined")),
        }))
    }
}

fn read_pair(input: &mut impl BufRead) -> io::Result<[u32; 2]> {
    let mut bytes = [[0; 4]; 2];
    input.read_exact(bytes.as_flattened_mut())?;
    Ok(bytes.map(u32::from_le_bytes))
}

fn read_words(input: &mut impl BufRead, word_count: usize) -> io::Result<Vec<u32>> {
    let mut words = Vec::with_capacity(word_count);
    let mut buffer = vec![[0; 4]; word_count.min(CHUNK_WORDS)];
    while words.len() < word_count {
        let bytes = &mut buffer[..CHUNK_WORDS.min(word_count - words.len())];
        input.read_exact(bytes.as_flattened_mut())?;
        words.extend(bytes.iter().map(|&bytes| u32::from_le_bytes(bytes)));
    }
    Ok(words)
}
