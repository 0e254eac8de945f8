//! Tests the commands on stored captures, which requires no Mesa.

use std::fs;

use r600emu::capture::{CaptureReader, CaptureWriter, Record};
use r600emu::device::{Device, DeviceOptions, replay_capture};

use super::{CHIPS, FIXTURES, get_capture_path};
use crate::common::{build_command, capture_output, parse_json_output};

#[test]
fn replay_reproduces_the_buffers_and_the_probed_pixels() {
    for chip in CHIPS {
        let bytes = fs::read(get_capture_path(chip)).unwrap();
        let mut reader = CaptureReader::new(&bytes[..]).unwrap();
        let options = DeviceOptions { keeps_picture: true, ..DeviceOptions::default() };
        let mut device = Device::new(reader.chip, options);
        assert_eq!(replay_capture(&mut reader, &mut device).unwrap(), None, "{chip}");
        assert!(device.get_refusals().is_empty() && device.list_findings().is_empty());
        let picture = device.get_picture().unwrap();
        let colors = [(8, 24), (24, 24), (8, 8), (24, 8)].map(|(x, y)| {
            picture.pixels[32 * y + x].unwrap().map(|bits| (f32::from_bits(bits) * 255.0).round())
        });
        let expected = [[255, 0, 0, 255], [0, 51, 0, 255], [0, 0, 255, 255], [51, 51, 51, 255]];
        assert_eq!(colors.map(|color| color.map(|channel| channel as u8)), expected, "{chip}");
    }
}

#[test]
fn dispatch_replays_and_shows_its_steps() {
    let path = format!("{FIXTURES}/dispatch-barts.capture");
    let document = parse_json_output(&build_command("run --json").arg(&path).output().unwrap());
    assert_eq!((&document["dispatches"], &document["buffers_match"]), (&1.into(), &true.into()));
    let (status, stdout, stderr) = capture_output(build_command("run --draw 0 --steps").arg(&path));
    assert!(status == 0 && stdout.contains("MEM_RAT"), "{stdout}{stderr}");
}

#[test]
fn all_stages_replay_and_show_their_steps() {
    for chip in ["barts", "cayman"] {
        let path = format!("{FIXTURES}/stages-{chip}.capture");
        let document = parse_json_output(&build_command("run --json").arg(&path).output().unwrap());
        assert_eq!(
            (&document["findings"], &document["buffers_match"]),
            (&serde_json::json!([]), &true.into())
        );
        let shaders = document["shaders"].as_array().unwrap().iter();
        let stages: Vec<_> =
            shaders.filter_map(|shader| shader["hardware_stage"].as_str()).collect();
        assert_eq!(stages, ["local", "hull", "export", "copy"]);
        let (status, stdout, stderr) =
            capture_output(build_command("run --draw 2 --steps --stage geometry").arg(&path));
        assert!(status == 0 && stdout.contains("EMIT_VERTEX"), "{stdout}{stderr}");
    }
}

#[test]
fn replay_detects_a_buffer_that_differs() {
    let bytes = fs::read(get_capture_path("barts")).unwrap();
    let mut reader = CaptureReader::new(&bytes[..]).unwrap();
    let mut writer = CaptureWriter::new(Vec::new(), reader.chip).unwrap();
    while let Some(mut record) = reader.read_record().unwrap() {
        if let Record::Completed { checksum } = &mut record {
            *checksum ^= 1;
        }
        writer.write_record(&record).unwrap();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, writer.finish_capture().unwrap()).unwrap();
    let output = build_command("run --json").arg(file.path()).output().unwrap();
    assert_eq!(parse_json_output(&output)["buffers_match"], false);
}

#[test]
fn commands_select_the_shaders_of_a_draw() {
    let path = get_capture_path("cayman");
    for (arguments, expected) in [
        ("check --draw 2", "checked 3 programs: 0 errors"),
        ("disasm --draw 2", "LOOP_START_DX10"),
        ("run --draw 2 --steps", "LOOP_END"),
        ("run --draw 2 --steps --stage vertex", "CALL_FS"),
    ] {
        let (status, stdout, stderr) = capture_output(build_command(arguments).arg(&path));
        assert!(status == 0 && stdout.contains(expected), "{arguments}: {stdout}{stderr}");
    }
    let (status, _, stderr) = capture_output(build_command("run --draw 99").arg(&path));
    assert!(status == 2 && stderr.contains("cannot select draw 99"), "{stderr}");
}

#[test]
fn run_writes_the_picture_and_the_page() {
    let directory = tempfile::tempdir().unwrap();
    let [picture, page] = ["a.png", "a.html"].map(|name| directory.path().join(name));
    let mut command = build_command(&format!("run {} --draw 2", get_capture_path("rv770")));
    assert_eq!(capture_output(command.arg("--png").arg(&picture).arg("--html").arg(&page)).0, 0);
    let decoder = png::Decoder::new(std::io::Cursor::new(fs::read(picture).unwrap()));
    assert_eq!(decoder.read_info().unwrap().info().size(), (32, 32));
    assert!(fs::read_to_string(page).unwrap().contains("LOOP_START_DX10"));
}

#[test]
fn truncated_or_newer_captures_are_rejected() {
    let bytes = fs::read(get_capture_path("barts")).unwrap();
    let newer = [&bytes[..8], &[2], &bytes[9..]].concat();
    let file = tempfile::NamedTempFile::new().unwrap();
    for (contents, expected) in [
        (&newer[..], "format version 2"),
        (&bytes[..20], "truncated or damaged"),
        (&bytes[..bytes.len() / 2], "truncated or damaged"),
        (&bytes[..bytes.len() - 1], "truncated or damaged"),
    ] {
        fs::write(&file, contents).unwrap();
        for command in ["run", "check"] {
            let (status, _, stderr) = capture_output(build_command(command).arg(file.path()));
            assert!(status == 2 && stderr.contains(expected), "{command}: {stderr}");
        }
    }
}
