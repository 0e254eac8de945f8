//! The OpenCL kernels in `benches/kernels`, and their launch.
//!
//! Each kernel is `k(out, in, n)`, with one random word of `in` and one word of `out` for each
//! work-item, and declares its `n` in a comment. Results are exact, so every device must produce
//! the same bits.

use std::fs;
use std::path::{Path, PathBuf};

use r600emu::chip::Chip;
use r600emu::launch::{Access, Arg, Buffer, Launch, Work, WorkRange};
use r600emu::load;
use r600emu::program::{Program, Scalar};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

/// The minimum global size. Any greater power of two is also valid.
pub const MIN_GLOBAL_SIZE: u32 = 65_536;
pub const LOCAL_SIZE: u32 = 256;

pub struct Kernel {
    pub name: String,
    pub source: String,
    pub n: u32,
    pub item_count: u32,
    path: PathBuf,
}

impl Kernel {
    /// Loads every kernel, sorted by name, for a launch of `item_count` work-items.
    pub fn load_all(item_count: u32) -> Vec<Kernel> {
        let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/kernels");
        let mut paths: Vec<PathBuf> =
            fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths.into_iter().map(|path| Kernel::from_file(path, item_count)).collect()
    }

    fn from_file(path: PathBuf, item_count: u32) -> Kernel {
        let source = fs::read_to_string(&path).unwrap();
        let n = source
            .lines()
            .find_map(|line| line.strip_prefix("// n = ")?.parse().ok())
            .expect("the kernel has no `// n = VALUE` comment");
        Kernel {
            name: path.file_stem().unwrap().to_string_lossy().into(),
            source,
            n,
            item_count,
            path,
        }
    }

    /// Compiles the kernel for `chip` with the installed LLVM.
    pub fn compile_for_chip(&self, chip: &str) -> Program {
        let options =
            load::Options { chip: Some(Chip::named(chip).unwrap()), ..Default::default() };
        load::open(&self.path, &options).unwrap().into_program(Some("k")).unwrap()
    }

    pub fn create_launch(&self) -> Launch {
        let args = vec![
            Arg::Buffer(Access::Out, Buffer::zeroed(Scalar::U32, self.item_count as usize)),
            Arg::Buffer(Access::In, Buffer::from_words(Scalar::U32, self.generate_input())),
            Arg::u32(self.n),
        ];
        Launch {
            work: Work::Range(WorkRange::linear(self.item_count, LOCAL_SIZE)),
            args,
            ..Launch::default()
        }
    }

    pub fn generate_input(&self) -> Vec<u32> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        (0..self.item_count).map(|_| rng.next_u32()).collect()
    }
}

/// Returns the words of the `out` buffer of `launch`.
pub fn get_output(launch: &Launch) -> &[u32] {
    launch.args[0].buffer().expect("the first argument is a buffer").words()
}
