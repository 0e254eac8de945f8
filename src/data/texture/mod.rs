//! Reads a texture from one file, or from a list of images.

mod image;
mod ktx;
mod shape;

use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::{DataError, MAX_BUFFER_BYTES, TextureError};
use crate::files;
use crate::graphics::{
    MAX_PIXELS, SharedBuffer, TexelEncoding, Texture, TextureKind, TextureShape,
};

/// The files of a texture, written as `FILE` or as `KIND:FILE,FILE,...`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextureSpec {
    /// The kind that the images form, or `None` if the only file determines it.
    kind: Option<TextureKind>,
    /// There is at least one path.
    paths: Vec<PathBuf>,
}

impl FromStr for TextureSpec {
    type Err = TextureError;

    fn from_str(text: &str) -> Result<Self, TextureError> {
        let list = text.split_once(':').and_then(|(kind, list)| Some((kind.parse().ok()?, list)));
        let (kind, paths) = match list {
            Some((kind, list)) => (Some(kind), list.split(',').collect()),
            None => (None, vec![text]),
        };
        (!paths.contains(&"")).ok_or(TextureError::EmptyPath)?;
        Ok(Self { kind, paths: paths.into_iter().map(PathBuf::from).collect() })
    }
}

impl TextureSpec {
    /// Returns the paths of the files.
    pub fn list_paths(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().map(PathBuf::as_path)
    }

    /// Reads the files. A list has the slices of level 0, followed by those of each smaller level.
    pub fn load_texture(&self) -> Result<Texture, DataError> {
        let Some(kind) = self.kind else { return read_texture(&self.paths[0]) };
        let (mut images, mut texel_count) = (Vec::new(), 0);
        for path in &self.paths {
            let image = decode_file(path, image::decode_image)?;
            texel_count += image.size().map(u64::from).iter().product::<u64>();
            // The other levels together are smaller than level 0.
            if texel_count > 2 * MAX_PIXELS {
                return Err(attribute_error(path, TextureError::TooManyTexels));
            }
            images.push(image);
        }
        combine_images(kind, &images)
            .map_err(|(index, error)| attribute_error(&self.paths[index], error))
    }
}

/// Reads a KTX2 file, a PNG file, or a `.npy` array of shape (height, width) or (height, width,
/// channels).
///
/// In the last two, unsigned 8- and 16-bit values are normalised to [0, 1], with no gamma applied.
/// Other integers remain integers.
pub fn read_texture(path: &Path) -> Result<Texture, DataError> {
    decode_file(path, |bytes| match bytes.starts_with(&ktx2::MAGIC) {
        true => ktx::decode_ktx2(bytes),
        false => image::decode_image(bytes),
    })
}

fn decode_file(
    path: &Path,
    decode: fn(&[u8]) -> Result<Texture, TextureError>,
) -> Result<Texture, DataError> {
    decode(&files::read_bytes(path, MAX_BUFFER_BYTES)?)
        .map_err(|error| attribute_error(path, error))
}

fn attribute_error(path: &Path, error: TextureError) -> DataError {
    DataError::Content { path: path.into(), problem: error.into() }
}

/// Joins `images`, which is not empty. An error has the index of the image that causes it.
fn combine_images(kind: TextureKind, images: &[Texture]) -> Result<Texture, (usize, TextureError)> {
    let ([width, height], format) = (images[0].size(), images[0].format);
    let count_same_size =
        || images.iter().take_while(|image| image.size() == [width, height]).count();
    // One image holds all layers of a one-dimensional texture, as its rows.
    let has_row_layers = kind.count_axes() == 1;
    let size =
        if has_row_layers { [width, 1, height] } else { [width, height, count_same_size() as u32] };
    let shape = TextureShape { kind, size };
    let (mut index, mut level) = (0, 0);
    while index < images.len() {
        shape::check_shape(shape, level + 1).map_err(|error| (index, error))?;
        let [width, height, slice_count] = shape.get_level_size(level);
        let (expected, image_count) =
            if has_row_layers { ([width, slice_count], 1) } else { ([width, height], slice_count) };
        for _ in 0..image_count {
            let incomplete =
                (images.len() - 1, TextureError::IncompleteLevel { level, image_count });
            let image = images.get(index).ok_or(incomplete)?;
            let size = image.size();
            (size == expected).ok_or((index, TextureError::ImageSize { size, level, expected }))?;
            (image.format == format).ok_or((index, TextureError::MixedTexelTypes))?;
            index += 1;
        }
        level += 1;
    }
    let join_words = |buffers: Vec<&SharedBuffer>| {
        buffers.into_iter().flat_map(|buffer| buffer.read_words(0..usize::MAX)).collect()
    };
    let words = join_words(images.iter().map(|image| &image.buffer).collect());
    let byte_buffers: Option<_> = images.iter().map(|image| image.byte_texels.as_ref()).collect();
    Ok(Texture {
        byte_texels: byte_buffers.map(join_words).map(SharedBuffer::from_words),
        ..Texture::from_packed_levels(words, TexelEncoding::from_format(format), shape, level)
    })
}
