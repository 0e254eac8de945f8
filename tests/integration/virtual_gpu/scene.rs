//! Builds R700 command streams that draw into a float colour buffer of 8 by 8 pixels.

use r600emu::capture::Record;
use r600emu::chip::Chip;
use r600emu::device::{Device, DeviceOptions};

use crate::common::assemble_program;

pub const POINTS: u32 = 1;
pub const LINES: u32 = 2;
pub const TRIANGLES: u32 = 4;
pub const TRIANGLE_FAN: u32 = 5;
pub const TRIANGLE_STRIP: u32 = 6;
pub const QUADS: u32 = 19;

/// The first resource of the vertex shader. Those of the pixel shader start at 0.
pub const VERTEX_RESOURCE: u32 = 160;
const COLOR_BUFFER: u32 = 0;
const PIXEL_COUNT: usize = 64;

const VERTEX_SHADER: &str = "
00 VTX:
  0 VFETCH R1.xyzw, R0.x, b0 DATA_FORMAT(35)
  1 VFETCH R2.xyzw, R0.x, b0 DATA_FORMAT(35) OFFSET(16)
01 EXP_DONE: POS0, R1.xyzw
02 EXP_DONE: PARAM0, R2.xyzw
END_OF_PROGRAM";

/// A position in clip space, followed by a colour.
pub type Vertex = [f32; 8];

/// Returns a grey vertex at the window coordinates `x` and `y`.
pub fn create_vertex(x: f32, y: f32, value: f32) -> Vertex {
    [x / 4.0 - 1.0, y / 4.0 - 1.0, 0.0, 1.0, value, value, value, value]
}

/// Returns the corners of the whole colour buffer, in the order of a fan.
pub fn create_square(value: f32) -> [Vertex; 4] {
    [[0.0, 0.0], [8.0, 0.0], [8.0, 8.0], [0.0, 8.0]].map(|[x, y]| create_vertex(x, y, value))
}

pub struct Scene {
    pub options: DeviceOptions,
    pub words: Vec<u32>,
    buffers: Vec<Vec<u32>>,
}

impl Scene {
    /// Creates a scene that adds the interpolated colour of each primitive to the colour buffer.
    pub fn new() -> Self {
        let buffers = vec![vec![0; 4 * PIXEL_COUNT]];
        let mut scene = Self { options: DeviceOptions::default(), words: Vec::new(), buffers };
        scene.set_register(0x28040, &[0]); // CB_COLOR0_BASE
        scene.add_relocation(COLOR_BUFFER);
        let [four, half] = [4.0, 0.5].map(f32::to_bits);
        let registers: [(u32, &[u32]); 15] = [
            (0x280a0, &[35 << 2 | 7 << 12]),                  // CB_COLOR0_INFO
            (0x28238, &[0xf, 0xf]),                           // CB_TARGET_MASK, CB_SHADER_MASK
            (0x28808, &[0xcc << 16 | 1 << 8]),                // CB_COLOR_CONTROL
            (0x28804, &[1 | 1 << 8]),                         // CB_BLEND_CONTROL
            (0x28030, &[0, 0x8_0008]),                        // PA_SC_SCREEN_SCISSOR
            (0x28204, &[0, 0x8_0008, 0xffff]),                // PA_SC_WINDOW_SCISSOR, CLIPRECT_RULE
            (0x28240, &[0, 0x8_0008]),                        // PA_SC_GENERIC_SCISSOR
            (0x282d0, &[0, 1f32.to_bits()]),                  // PA_SC_VPORT_ZMIN, ZMAX
            (0x2843c, &[four, four, four, four, half, half]), // PA_CL_VPORT_*
            (0x28818, &[0x3f | 1 << 10]),                     // PA_CL_VTE_CNTL
            (0x28c08, &[1]),                                  // PA_SU_VTX_CNTL
            (0x28400, &[u32::MAX]),                           // VGT_MAX_VTX_INDX
            (0x286cc, &[1]),                                  // SPI_PS_IN_CONTROL_0
            (0x28850, &[2]),                                  // SQ_PGM_RESOURCES_PS
            (0x28868, &[3]),                                  // SQ_PGM_RESOURCES_VS
        ];
        registers.into_iter().for_each(|(address, values)| scene.set_register(address, values));
        scene.add_packet(0x6c, &[0, 0x0100_0fff]); // SET_LOOP_CONST
        scene.set_shader(0x28858, VERTEX_SHADER);
        scene.set_pixel_shader("00 EXP_DONE: PIX0, R0.xyzw\nEND_OF_PROGRAM");
        scene
    }

    pub fn add_packet(&mut self, opcode: u32, body: &[u32]) {
        self.words.push(3 << 30 | (body.len() as u32 - 1) << 16 | opcode << 8);
        self.words.extend(body);
    }

    pub fn add_relocation(&mut self, buffer: u32) {
        self.add_packet(0x10, &[4 * buffer]);
    }

    /// Creates a buffer that contains `words`, and names it in a relocation.
    pub fn add_buffer(&mut self, words: Vec<u32>) {
        self.add_relocation(self.buffers.len() as u32);
        self.buffers.push(words);
    }

    /// Sets the context registers from `address` on.
    pub fn set_register(&mut self, address: u32, values: &[u32]) {
        self.add_packet(0x69, &[&[(address - 0x28000) / 4], values].concat());
    }

    fn set_shader(&mut self, address: u32, text: &str) {
        self.set_register(address, &[0]);
        let words = assemble_program("rv770", text).words;
        self.add_buffer(
            words.iter().flat_map(|&word| [word as u32, (word >> 32) as u32]).collect(),
        );
    }

    pub fn set_pixel_shader(&mut self, text: &str) {
        self.set_shader(0x28840, text);
    }

    pub fn bind_vertices(&mut self, resource: u32, vertices: &[Vertex]) {
        let last_byte = size_of_val(vertices) as u32 - 1;
        self.add_packet(0x6d, &[7 * resource, 0, last_byte, 32 << 8, 0, 0, 0, 3 << 30]);
        self.add_buffer(vertices.as_flattened().iter().map(|value| value.to_bits()).collect());
    }

    /// Binds a texture whose base and mipmap addresses are both in a buffer that contains `texels`.
    pub fn bind_texture(&mut self, resource: u32, descriptor: [u32; 7], texels: Vec<u32>) {
        self.add_packet(0x6d, &[&[7 * resource], &descriptor[..]].concat());
        self.add_relocation(self.buffers.len() as u32);
        self.add_buffer(texels);
    }

    /// Binds `vertices`, and sets `VGT_PRIMITIVE_TYPE`.
    pub fn set_geometry(&mut self, topology: u32, vertices: &[Vertex]) {
        self.bind_vertices(VERTEX_RESOURCE, vertices);
        self.add_packet(0x68, &[(0x8958 - 0x8000) / 4, topology]);
    }

    pub fn draw_vertices(&mut self, topology: u32, vertices: &[Vertex]) {
        self.set_geometry(topology, vertices);
        self.add_packet(0x2d, &[vertices.len() as u32, 2]);
    }

    /// Submits the stream. Returns the device, and the red channel of each row.
    pub fn submit_stream(self) -> (Device, [[f32; 8]; 8]) {
        let mut device = Device::new(Chip::named("rv770").unwrap(), self.options);
        let buffer_ids = (0..self.buffers.len() as u32).collect();
        for (id, words) in (0..).zip(self.buffers) {
            let word_count = words.len() as u32;
            device.execute_record(&Record::CreateBuffer { id, word_count }).unwrap();
            device.execute_record(&Record::WriteBuffer { id, first_word: 0, words }).unwrap();
        }
        let submission = Record::Submit { ring: 0, buffer_ids, words: self.words };
        let mut colors = [0; 4 * PIXEL_COUNT];
        for write in device.execute_record(&submission).unwrap().unwrap() {
            if let Record::WriteBuffer { id: COLOR_BUFFER, first_word, words } = write {
                colors[first_word as usize..][..words.len()].copy_from_slice(&words);
            }
        }
        (device, create_image(|x, y| f32::from_bits(colors[4 * (8 * y + x)])))
    }

    /// Returns the red channel of each row. Panics on a refusal or a finding.
    #[track_caller]
    pub fn render_image(self) -> [[f32; 8]; 8] {
        let (device, image) = self.submit_stream();
        assert_eq!(device.get_refusals().list_messages(), [""; 0]);
        assert!(device.list_findings().is_empty(), "{:?}", device.list_findings());
        image
    }
}

pub fn create_image(get_value: impl Fn(usize, usize) -> f32) -> [[f32; 8]; 8] {
    std::array::from_fn(|y| std::array::from_fn(|x| get_value(x, y)))
}
