//! Data from the command line and from files.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use r600emu::data::{self, ArgSpec, DataError, DataSpec, Element, RandomStreamId};
use r600emu::launch::{Access, Arg, Buffer};
use r600emu::program::Scalar;
use strum::VariantNames;

use super::assert_error_contains;
use crate::common::encode_npy;

fn format_elements(buffer: &Buffer) -> String {
    data::iter_elements(buffer).map(|element| element.to_string()).collect::<Vec<_>>().join(" ")
}

fn load_spec(spec: &str) -> Result<String, DataError> {
    Ok(format_elements(&spec.parse::<DataSpec>()?.load_buffer(0, RandomStreamId::Arg(0))?))
}

fn load_file(element: &str, name: &str, content: impl AsRef<[u8]>) -> Result<String, DataError> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(name);
    fs::write(&path, content).unwrap();
    load_spec(&format!("{element}:@{}", path.display()))
}

#[test]
fn data_specs_produce_their_values() {
    for (spec, expected) in [
        ("u32:1,0x10, 3", "1 16 3"),
        ("I8:-128,0xff,-0x2", "-128 -1 -2"),
        ("u64:18446744073709551615", "18446744073709551615"),
        ("f32:1,-0,1e-45,inf,nan,0x3fc00000", "1.0 -0.0 1e-45 inf NaN 1.5"),
        ("u16:zeros:2", "0 0"),
        ("f16:iota:3", "0.0 1.0 2.0"),
    ] {
        assert_eq!(load_spec(spec).unwrap(), expected);
    }
}

#[test]
fn invalid_data_specs_report_their_cause() {
    for (spec, expected_message) in [
        ("1,2,3", "write u32:1,2,3"),
        ("int:1", "the types are"),
        ("u8:256", "0 to 255"),
        ("u32:-1", "does not fit"),
        ("u8:0x100", "does not fit"),
        ("i32:1.5", "not an exact integer"),
        ("f32:1e39", "does not fit"),
        ("u32:1.000", "a point may be part of a number"),
        ("u32:1,,2", "value 2 is missing"),
        ("u32:", "no values"),
        ("u32:zeros", "not a count"),
        ("u32:iota:268435457", "over the limit"),
        ("u64:random:18446744073709551615", "over the limit"),
    ] {
        assert_error_contains(load_spec(spec), expected_message);
    }
}

/// Stored reproducers depend on these values.
#[test]
fn random_data_is_determined_by_seed_and_stream() {
    assert_eq!(load_spec("u32:random:2").unwrap(), "1077146917 1554662434");
    assert_eq!(load_spec("f32:random:2").unwrap(), "0.5015856 0.7239461");
    let load = |seed, stream| {
        "u32:random:4".parse::<DataSpec>().unwrap().load_buffer(seed, stream).unwrap()
    };
    assert_ne!(load(0, RandomStreamId::Arg(1)), load(1, RandomStreamId::Arg(0)));
    assert_ne!(load(0, RandomStreamId::Arg(1)), load(0, RandomStreamId::Gpr(1)));
}

#[test]
fn arguments_have_their_kind_size_and_alignment() {
    let load_arg = |spec: &str| spec.parse::<ArgSpec>()?.load_argument(0, 0);
    assert_eq!(load_arg("u32:200").unwrap(), Arg::u32(200));
    let padded = Arg::Value { bytes: vec![1, 0, 2, 0, 3, 0, 0, 0], align: 8 };
    assert_eq!(load_arg("i16x3:1,2,3").unwrap(), padded);
    assert_eq!(load_arg("local:0x400").unwrap(), Arg::Local(1024));
    assert_eq!(
        load_arg("out:u8:5").unwrap(),
        Arg::Buffer(Access::Out, Buffer::zeroed(Scalar::U8, 5))
    );
    assert_error_contains(load_arg("u32:1,2"), "write in:u32:1,2");
    assert_error_contains(load_arg("u32:@in.bin"), "write in:u32:@in.bin");
    assert_error_contains(load_arg("out:4096"), "out:u32:4096");
    assert_error_contains(load_arg("f32x5:1,2,3,4,5"), "widths");
}

#[test]
fn text_formats_parse_to_the_same_values() {
    for text in [
        "1 2 3 4",
        "\u{feff}1,2\r\n3,4\r\n",
        "1\r2\r3\r4",
        "sep=;\nTable 1\nleft;right\n\n1;2;\n;;\n3;4;\n",
        "  \"1\"\t\"2\"  # a comment\n  3\t4",
        "[[1, 2],\n [3, 4]]",
        "1.000000000000000000e+00 2.0 +3 4.",
    ] {
        assert_eq!(load_file("u32", "in.CSV", text).unwrap(), "1 2 3 4", "{text:?}");
    }
    for (text, expected_message) in [
        ("1,5;2,5", "line 1: a comma may be part of a number"),
        ("\"1,000\",2", "a comma may be part of a number"),
        ("1 000;2 000", "a space may be part of a number"),
        ("#DIV/0!\n2", "line 1: `#DIV/0!` is not a number"),
        ("1,2\n3,,4", "line 2: value 2 is missing"),
        ("1O\n2", "line 1: `1O` is not a number"),
        ("label,1,2", "`label` is not a number"),
        ("1\ntotal", "line 2"),
        ("title\n", "no values"),
        ("1\x00,\x002\x00", "UTF-8"),
    ] {
        assert_error_contains(load_file("f32", "in.txt", text), expected_message);
    }
}

#[test]
fn arrays_are_converted_by_value() {
    let read = |element, array| load_file(element, "in.npy", array);
    let longs = [1_i64, 300].map(i64::to_le_bytes).concat();
    assert_eq!(read("u32", encode_npy("<i8", "False", "(2, 1)", &longs)).unwrap(), "1 300");
    assert_eq!(read("f32", encode_npy(">u2", "False", "(1,)", &[1, 2])).unwrap(), "258.0");
    assert_error_contains(
        read("u8", encode_npy("<i8", "False", "(2,)", &longs)),
        "element 1: 300 does not fit",
    );
    assert_error_contains(
        read("u32", encode_npy("<i8", "False", "(3,)", &longs)),
        "its 3 elements",
    );
    assert_error_contains(read("u32", encode_npy("<u4", "True", "(2, 2)", &longs)), "Fortran");
    assert_error_contains(
        read("u32", encode_npy("<c8", "False", "(2,)", &longs)),
        "not a plain number",
    );
    assert_error_contains(
        read("u8", encode_npy("|u1", "False", "(4294967296, 4294967296)", &[])),
        "too large",
    );
    assert_error_contains(load_file("u32", "in.bin", "1 2 3"), "not a whole number of u32");
}

#[test]
fn every_type_round_trips_through_every_file_format() {
    let directory = tempfile::tempdir().unwrap();
    let bits = "u8:random:4096"
        .parse::<DataSpec>()
        .unwrap()
        .load_buffer(0, RandomStreamId::Cfile)
        .unwrap();
    for element in Scalar::VARIANTS.iter().map(|name| name.parse().unwrap()) {
        let buffer = Buffer::from_bytes(element, bits.bytes());
        for path in ["out.npy", "out.csv", "out.bin"].map(|name| directory.path().join(name)) {
            data::write_buffer(&path, &buffer).unwrap();
            assert!(data::read_buffer(&path, element).unwrap() == buffer, "{element} in {path:?}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn float_round_trips_through_text(bits: u32, exponent in prop::sample::select(&[0, 0x7f80_0000_u32])) {
        let element = Element::new(Scalar::F32, (bits | exponent).into());
        prop_assert_eq!(Element::from_text(Scalar::F32, &element.to_string()).ok(), Some(element));
    }
}
