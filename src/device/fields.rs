//! The register fields that the device reads, from AMD's 3D register references for R6xx/R7xx,
//! Evergreen and Cayman. Fields of an array refer to its element 0.

use super::registers::{RegisterField, register_fields};

// Vertex grouping (VGT).
register_fields! {
    PRIM_TYPE = [0x8958 5:0];
    MAX_VTX_INDX = [0x28400];
    MIN_VTX_INDX = [0x28404];
    INDX_OFFSET = [0x28408];
    MULTI_PRIM_IB_RESET_INDX = [0x2840c];
    MULTI_PRIM_IB_RESET_EN = [0x28a94 0];
    GS_MODE = [0x28a40 1:0];
    HS_EN = [] [0x28b54 2];
    PRIMITIVEID_EN = [0x28a84 0];
    BASE_VTX_LOC = [0x3cff0];
    START_INST_LOC = [0x3cff4];
    /// One bit for each stream.
    STRMOUT_EN = [0x28ab0 0] [0x28b94 3:0];
    RAST_STREAM = [] [0x28b94 6:4];
    /// Four bits for each stream.
    STRMOUT_BUFFER_EN = [0x28b20 3:0] [0x28b98 15:0];
    STRMOUT_BUFFER_SIZE = [0x28ad0];
    STRMOUT_VTX_STRIDE = [0x28ad4 9:0];
    STRMOUT_BUFFER_BASE = [0x28ad8];
    DRAW_OPAQUE_OFFSET = [0x28b28];
    DRAW_OPAQUE_BUFFER_FILLED_SIZE = [0x28b2c];
    DRAW_OPAQUE_VERTEX_STRIDE = [0x28b30];
}

// Tessellation and geometry (VGT, SQ). Mesa's `evergreend.h` has those that the references omit.
register_fields! {
    NUM_PATCHES = [] [0x28b58 7:0];
    HS_NUM_INPUT_CP = [] [0x28b58 13:8];
    HS_NUM_OUTPUT_CP = [] [0x28b58 19:14];
    TF_TYPE = [] [0x28b6c 1:0];
    TF_PARTITIONING = [] [0x28b6c 4:2];
    TF_TOPOLOGY = [] [0x28b6c 7:5];
    MAX_TESS_LEVEL = [0x28a18];
    MIN_TESS_LEVEL = [0x28a1c];
    GS_OUT_PRIM_TYPE = [0x28a6c 5:0];
    GS_MAX_VERT_OUT = [] [0x28b38 10:0] [0x28b38 10:0] [0x28b38 10:0];
    GS_INSTANCE_ENABLE = [] [0x28b90 0];
    GS_INSTANCE_CNT = [] [0x28b90 8:2];
    ESGS_RING_BASE = [0x8c40];
    GSVS_RING_BASE = [0x8c48];
    ESGS_RING_ITEMSIZE = [0x288a8 14:0] [0x28900 14:0];
    GSVS_RING_ITEMSIZE = [0x288ac 14:0] [0x28904 14:0];
    /// From Evergreen on, one register for each stream.
    GS_VERT_ITEMSIZE = [0x288c8 14:0] [0x2891c 14:0];
    /// One register for each of the streams 1 to 3.
    GSVS_RING_OFFSET_1 = [] [0x2892c 14:0];
}

// Shader programs and constants (SQ).
register_fields! {
    PGM_START_PS = [0x28840];
    PS_NUM_GPRS = [0x28850 7:0] [0x28844 7:0];
    PS_STACK_SIZE = [0x28850 15:8] [0x28844 15:8];
    PS_DX10_CLAMP = [0x28850 21] [0x28844 21];
    PGM_START_VS = [0x28858] [0x2885c];
    VS_NUM_GPRS = [0x28868 7:0] [0x28860 7:0];
    VS_STACK_SIZE = [0x28868 15:8] [0x28860 15:8];
    VS_DX10_CLAMP = [0x28868 21] [0x28860 21];
    PGM_START_GS = [0x2886c] [0x28874];
    GS_NUM_GPRS = [0x2887c 7:0] [0x28878 7:0];
    GS_STACK_SIZE = [0x2887c 15:8] [0x28878 15:8];
    GS_DX10_CLAMP = [0x2887c 21] [0x28878 21];
    PGM_START_ES = [0x28880] [0x2888c];
    ES_NUM_GPRS = [0x28890 7:0];
    ES_STACK_SIZE = [0x28890 15:8];
    ES_DX10_CLAMP = [0x28890 21];
    PGM_START_HS = [] [0x288b8];
    HS_NUM_GPRS = [] [0x288bc 7:0];
    HS_STACK_SIZE = [] [0x288bc 15:8];
    HS_DX10_CLAMP = [] [0x288bc 21];
    HS_ALU_CONST_BUFFER_SIZE = [] [0x28f80 8:0];
    HS_ALU_CONST_CACHE = [] [0x28f00];
    /// One register for each append counter.
    GDS_APPEND_COUNT = [] [0x2872c];
    PGM_START_FS = [0x28894] [0x288a4];
    /// A compute shader runs as the local shader (LS) stage.
    PGM_START_LS = [] [0x288d0];
    LS_NUM_GPRS = [] [0x288d4 7:0];
    LS_STACK_SIZE = [] [0x288d4 15:8];
    LS_DX10_CLAMP = [] [0x288d4 21];
    LS_ALU_CONST_BUFFER_SIZE = [] [0x28fc0 8:0];
    LS_ALU_CONST_CACHE = [] [0x28f40];
    /// The number of words of local memory for each work-group.
    LDS_ALLOC_SIZE = [] [0x288e8 13:0];
    /// One register for each axis.
    COMPUTE_NUM_THREAD_X = [] [0x286ec 15:0];
    /// The pixel, vertex and geometry shaders have 16 registers each.
    ALU_CONST_BUFFER_SIZE = [0x28140 8:0];
    ALU_CONST_CACHE = [0x28940];
    /// Each stage has 32 registers.
    LOOP_CONST = [0x3e200] [0x3a200];
    BOOL_CONST = [0x3e380] [0x3a500];
}

// Buffer and texture resources.
register_fields! {
    RESOURCE_TYPE = [0x38018 31:30] [0x3001c 31:30];
    BUFFER_BASE_ADDRESS = [0x38000] [0x30000];
    BUFFER_LAST_BYTE = [0x38004] [0x30004];
    BUFFER_STRIDE = [0x38008 18:8] [0x30008 18:8];
    BUFFER_DATA_FORMAT = [0x38008 25:20] [0x30008 25:20];
    BUFFER_NUM_FORMAT_ALL = [0x38008 27:26] [0x30008 27:26];
    BUFFER_FORMAT_COMP_ALL = [0x38008 28] [0x30008 28];
    BUFFER_SRF_MODE_ALL = [0x38008 29] [0x30008 29];
    BUFFER_ENDIAN_SWAP = [0x38008 31:30] [0x30008 31:30];
    /// Three bits for each channel.
    BUFFER_DST_SEL = [] [0x3000c 14:3];
    BUFFER_NUM_ELEMENTS = [] [0x30010];
    TEX_DIM = [0x38000 2:0] [0x30000 2:0];
    TEX_ARRAY_MODE = [0x38000 6:3] [0x30004 31:28];
    TEX_PITCH = [0x38000 18:8] [0x30000 17:6];
    TEX_WIDTH = [0x38000 31:19] [0x30000 31:18];
    TEX_HEIGHT = [0x38004 12:0] [0x30004 13:0];
    TEX_DEPTH = [0x38004 25:13] [0x30004 26:14];
    TEX_DATA_FORMAT = [0x38004 31:26] [0x3001c 5:0];
    TEX_BASE_ADDRESS = [0x38008] [0x30008];
    TEX_MIP_ADDRESS = [0x3800c] [0x3000c];
    /// Two bits for each component.
    TEX_FORMAT_COMP = [0x38010 7:0] [0x30010 7:0];
    TEX_NUM_FORMAT_ALL = [0x38010 9:8] [0x30010 9:8];
    TEX_SRF_MODE_ALL = [0x38010 10] [0x30010 10];
    TEX_FORCE_DEGAMMA = [0x38010 11] [0x30010 11];
    TEX_ENDIAN_SWAP = [0x38010 13:12] [0x30010 13:12];
    /// Three bits for each channel.
    TEX_DST_SEL = [0x38010 27:16] [0x30010 27:16];
    TEX_BASE_LEVEL = [0x38010 31:28] [0x30010 31:28];
    TEX_LAST_LEVEL = [0x38014 3:0] [0x30014 3:0];
    TEX_BASE_ARRAY = [0x38014 16:4] [0x30014 16:4];
    TEX_LAST_ARRAY = [0x38014 29:17] [0x30014 29:17];
}

// Samplers.
register_fields! {
    /// Three bits for each axis.
    CLAMP_MODES = [0x3c000 8:0];
    XY_MAG_FILTER = [0x3c000 11:9] [0x3c000 10:9];
    XY_MIN_FILTER = [0x3c000 14:12] [0x3c000 12:11];
    MIP_FILTER = [0x3c000 18:17] [0x3c000 16:15];
    MAX_ANISO_RATIO = [0x3c000 21:19] [0x3c000 19:17];
    BORDER_COLOR_TYPE = [0x3c000 23:22] [0x3c000 21:20];
    DEPTH_COMPARE_FUNCTION = [0x3c000 28:26] [0x3c000 24:22];
    MIN_LOD = [0x3c004 9:0] [0x3c004 11:0];
    MAX_LOD = [0x3c004 19:10] [0x3c004 23:12];
    LOD_BIAS = [0x3c004 31:20] [0x3c008 13:0];
    /// Before Evergreen, this is one bit of `TA_CNTL_AUX` for all samplers.
    DISABLE_CUBE_WRAP = [0x9508 0] [0x3c008 29];
    /// From Evergreen on, each stage has an index and one colour, which is stored at that index.
    BORDER_COLOR_INDEX = [] [0xa400 4:0];
    BORDER_COLOR_RED = [0xa400] [0xa404];
}

// Clipping and viewports (PA_CL).
register_fields! {
    UCP_ENA = [0x28810 5:0];
    CLIP_DISABLE = [0x28810 16];
    DX_CLIP_SPACE_DEF = [0x28810 19];
    /// R600 has `SX_MISC.MULTIPASS` instead.
    RASTERIZATION_KILL = [0x28350 0] [0x28810 22] [0x28810 22] [0x28810 22];
    ZCLIP_NEAR_DISABLE = [0x28810 26];
    ZCLIP_FAR_DISABLE = [0x28810 27];
    UCP_X = [0x28e20] [0x285bc];
    GB_VERT_CLIP_ADJ = [0x28c0c] [0x28c0c] [0x28c0c] [0x28be8];
    GB_HORZ_CLIP_ADJ = [0x28c14] [0x28c14] [0x28c14] [0x28bf0];
    /// A scale bit and an offset bit for each axis.
    VPORT_ENA = [0x28818 5:0];
    VTX_XY_FMT = [0x28818 8];
    VTX_Z_FMT = [0x28818 9];
    VTX_W0_FMT = [0x28818 10];
    /// A scale and an offset for each axis.
    VPORT_XSCALE = [0x2843c];
    CLIP_DIST_ENA = [0x2881c 7:0];
    CULL_DIST_ENA = [0x2881c 15:8];
    /// The point size, the edge flag, the render target index and the viewport index.
    USE_VTX_MISC = [0x2881c 19:16];
    USE_VTX_KILL_FLAG = [0x2881c 20];
    VS_OUT_MISC_VEC_ENA = [0x2881c 21];
    VS_OUT_CCDIST0_VEC_ENA = [0x2881c 22];
    VS_OUT_CCDIST1_VEC_ENA = [0x2881c 23];
}

// Setup and scan conversion (PA_SU, PA_SC).
register_fields! {
    CULL_FRONT = [0x28814 0];
    CULL_BACK = [0x28814 1];
    FACE = [0x28814 2];
    POLY_MODE = [0x28814 4:3];
    POLYMODE_FRONT_PTYPE = [0x28814 7:5];
    POLYMODE_BACK_PTYPE = [0x28814 10:8];
    POLY_OFFSET_FRONT_ENABLE = [0x28814 11];
    POLY_OFFSET_BACK_ENABLE = [0x28814 12];
    PROVOKING_VTX_LAST = [0x28814 19];
    POLY_OFFSET_NEG_NUM_DB_BITS = [0x28df8 7:0] [0x28b78 7:0];
    POLY_OFFSET_DB_IS_FLOAT_FMT = [0x28df8 8] [0x28b78 8];
    POLY_OFFSET_CLAMP = [0x28dfc] [0x28b7c];
    /// A scale and an offset for front faces, then for back faces.
    POLY_OFFSET_FRONT_SCALE = [0x28e00] [0x28b80];
    POINT_HEIGHT = [0x28a00 15:0];
    POINT_WIDTH = [0x28a00 31:16];
    POINT_MIN_SIZE = [0x28a04 15:0];
    POINT_MAX_SIZE = [0x28a04 31:16];
    LINE_WIDTH = [0x28a08 15:0];
    LINE_STIPPLE_ENABLE = [0x28a4c 2] [0x28a48 2];
    PIX_CENTER_HALF = [0x28c08 0] [0x28c08 0] [0x28c08 0] [0x28be4 0];
    MSAA_NUM_SAMPLES = [0x28c04 1:0] [0x28c04 1:0] [0x28c04 1:0] [0x28be0 2:0];
    /// Each scissor is a top-left register and a bottom-right one, with x in the low half.
    SCREEN_SCISSOR = [0x28030];
    WINDOW_SCISSOR = [0x28204];
    GENERIC_SCISSOR = [0x28240];
    VPORT_SCISSOR = [0x28250];
    VPORT_SCISSOR_ENABLE = [] [0x28a4c 22] [0x28a48 1] [0x28a48 1];
    CLIPRECT_RULE = [0x2820c 15:0];
    CLIPRECT = [0x28210];
    VPORT_ZMIN = [0x282d0];
}

// The interpolator (SPI).
register_fields! {
    /// One byte for each parameter export.
    VS_OUT_ID = [0x28614] [0x2861c];
    VS_EXPORT_COUNT = [0x286c4 5:1];
    INPUT_SEMANTIC = [0x28644 7:0];
    INPUT_DEFAULT_VAL = [0x28644 9:8];
    INPUT_FLAT_SHADE = [0x28644 10];
    INPUT_SEL_LINEAR = [0x28644 12] [];
    INPUT_PT_SPRITE_TEX = [0x28644 17];
    NUM_INTERP = [0x286cc 5:0];
    POSITION_ENA = [0x286cc 8];
    POSITION_ADDR = [0x286cc 14:10];
    FRONT_FACE_ENA = [0x286d0 8];
    FRONT_FACE_CHAN = [0x286d0 10:9];
    FRONT_FACE_ALL_BITS = [0x286d0 11];
    FRONT_FACE_ADDR = [0x286d0 16:12];
    FIXED_PT_POSITION_ENA = [0x286d0 24];
    FIXED_PT_POSITION_ADDR = [0x286d0 29:25];
    FLAT_SHADE_ENA = [0x286d4 0];
    PNT_SPRITE_ENA = [0x286d4 1];
    /// Three bits for each channel.
    PNT_SPRITE_OVRD = [0x286d4 13:2];
    PNT_SPRITE_TOP_1 = [0x286d4 14];
    PERSP_CENTER_ENA = [] [0x286e0 1:0];
    PERSP_CENTROID_ENA = [] [0x286e0 5:4];
    PERSP_SAMPLE_ENA = [] [0x286e0 9:8];
    PERSP_PULL_MODEL_ENA = [] [0x286e0 13:12];
    LINEAR_CENTER_ENA = [] [0x286e0 17:16];
    LINEAR_CENTROID_ENA = [] [0x286e0 21:20];
    LINEAR_SAMPLE_ENA = [] [0x286e0 25:24];
}

// The depth buffer (DB), and the alpha test (SX).
register_fields! {
    DEPTH_FORMAT = [0x28010 2:0] [0x28040 1:0];
    DEPTH_TILE_SURFACE_ENABLE = [0x28010 25] [0x28040 29];
    STENCIL_FORMAT = [] [0x28044 0];
    DEPTH_BASE = [0x2800c] [0x28048];
    STENCIL_BASE = [] [0x2804c];
    DEPTH_PITCH_TILE_MAX = [0x28000 9:0] [0x28058 10:0];
    DEPTH_SLICE_TILE_MAX = [0x28000 29:10] [0x2805c 21:0];
    DEPTH_SLICE_START = [0x28004 10:0] [0x28008 10:0];
    DEPTH_SLICE_MAX = [0x28004 23:13] [0x28008 23:13];
    /// `DEPTH_COPY` and `STENCIL_COPY`.
    DEPTH_STENCIL_COPY = [0x28d0c 3:2] [0x28000 3:2];
    ZPASS_INCREMENT_DISABLE = [0x28d0c 11] [0x28004 0];
    DISABLE_VIEWPORT_CLAMP = [0x28d10 16] [0x2800c 16];
    STENCIL_ENABLE = [0x28800 0];
    Z_ENABLE = [0x28800 1];
    Z_WRITE_ENABLE = [0x28800 2];
    ZFUNC = [0x28800 6:4];
    BACKFACE_ENABLE = [0x28800 7];
    /// Three bits each for the function, and for the operations on failure, on success and on a depth failure.
    STENCIL_CONTROL = [0x28800 19:8];
    STENCIL_CONTROL_BF = [0x28800 31:20];
    /// The reference, the compare mask and the write mask.
    STENCILREFMASK = [0x28430];
    STENCILREFMASK_BF = [0x28434];
    Z_EXPORT_ENABLE = [0x2880c 0];
    STENCIL_EXPORT_ENABLE = [0x2880c 1];
    MASK_EXPORT_ENABLE = [0x2880c 8];
    DEPTH_BEFORE_SHADER = [] [0x2880c 15];
    ALPHA_TO_MASK_ENABLE = [0x28d44 0] [0x28b70 0];
    ALPHA_FUNC = [0x28410 2:0];
    ALPHA_TEST_ENABLE = [0x28410 3];
    ALPHA_TEST_BYPASS = [0x28410 8];
    ALPHA_REF = [0x28438];
}

// The colour buffers (CB).
register_fields! {
    COLOR_BASE = [0x28040] [0x28c60];
    COLOR_PITCH_TILE_MAX = [0x28060 9:0] [0x28c64 10:0];
    COLOR_SLICE_TILE_MAX = [0x28060 29:10] [0x28c68 21:0];
    COLOR_SLICE_START = [0x28080 10:0] [0x28c6c 10:0];
    COLOR_SLICE_MAX = [0x28080 23:13] [0x28c6c 23:13];
    COLOR_ENDIAN = [0x280a0 1:0] [0x28c70 1:0];
    COLOR_FORMAT = [0x280a0 7:2] [0x28c70 7:2];
    COLOR_NUMBER_TYPE = [0x280a0 14:12] [0x28c70 14:12];
    COLOR_COMP_SWAP = [0x280a0 17:16] [0x28c70 16:15];
    /// `TILE_MODE`, or `FAST_CLEAR` and `COMPRESSION`.
    COLOR_COMPRESSION = [0x280a0 19:18] [0x28c70 18:17];
    COLOR_BLEND_CLAMP = [0x280a0 20] [0x28c70 19];
    COLOR_BLEND_BYPASS = [0x280a0 22] [0x28c70 20];
    COLOR_SOURCE_FORMAT = [] [0x28c70 25:24];
    COLOR_RAT = [] [0x28c70 26];
    COLOR_RESOURCE_TYPE = [] [0x28c70 29:27];
    /// For a buffer, the index of its last element. Otherwise the last column, and above it the last row.
    COLOR_DIM = [] [0x28c78];
    /// Targets 8 to 11 can only be RATs, and have only the first seven registers.
    COLOR8_BASE = [] [0x28e40];
    IMMED_BASE = [] [0x28b9c];
    COLOR_FORCE_DST_ALPHA_1 = [] [] [] [0x28c74 31];
    /// Four bits for each target.
    TARGET_MASK = [0x28238];
    SHADER_MASK = [0x2823c];
    MULTIWRITE_ENABLE = [0x28808 1] [];
    /// `SPECIAL_OP` or `MODE`.
    COLOR_MODE = [0x28808 6:4];
    PER_MRT_BLEND = [0x28808 7] [];
    TARGET_BLEND_ENABLE = [0x28808 15:8] [];
    ROP3 = [0x28808 23:16];
    BLEND_RED = [0x28414];
    /// The source factor, the function and the destination factor.
    COLOR_BLEND_EQUATION = [0x28780 12:0];
    ALPHA_BLEND_EQUATION = [0x28780 28:16];
    SEPARATE_ALPHA_BLEND = [0x28780 29];
    BLEND_ENABLE = [] [0x28780 30];
    /// The blend control of all targets without `PER_MRT_BLEND`.
    COMMON_BLEND_CONTROL = [0x28804] [];
}
