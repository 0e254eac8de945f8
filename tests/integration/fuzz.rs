//! The `fuzz` command.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::common::{build_command, parse_json_output};

fn build_campaign_command(directory: &TempDir, options: &str, llc: Option<&Path>) -> Command {
    let mut command = build_command(&format!("fuzz --json --llvm 19 {options}"));
    command
        .arg("--out")
        .arg(directory.path())
        .args(llc.iter().flat_map(|llc| ["--llc".as_ref(), *llc]));
    command
}

fn run_campaign(directory: &TempDir, options: &str, llc: Option<&Path>) -> Value {
    let output = build_campaign_command(directory, options, llc).output().unwrap();
    let summary = parse_json_output(&output);
    assert_eq!(output.status.code(), Some(i32::from(!get_buckets(&summary).is_empty())));
    summary
}

fn get_buckets(summary: &Value) -> &[Value] {
    summary["buckets"].as_array().unwrap()
}

fn run_diff(source: impl AsRef<OsStr>, options: &str, llc: Option<&Path>) -> Value {
    let mut command = build_command(&format!("diff --json {options}"));
    command.arg(source).args(llc.iter().flat_map(|llc| ["--llc".as_ref(), *llc]));
    parse_json_output(&command.output().unwrap())
}

#[test]
fn case_depends_only_on_seed_and_index() {
    let print_case = |options: &str| {
        let output = build_command(&format!("fuzz {options}")).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    let case = print_case("--seed 3 --print 70");
    assert!(case.contains("define amdgpu_"));
    assert_eq!(case, print_case("--seed 3 --print 70 --count 100 --shard 1/3 --threads 1"));
    assert_ne!(case, print_case("--seed 4 --print 70"));
    assert_ne!(case, print_case("--seed 3 --print 71"));
}

#[test]
fn invalid_options_are_rejected() {
    let requests = [
        ("--shard 3/2", "such as 2/8"),
        ("--shard 0/0", "such as 2/8"),
        ("--time=-1", "seconds"),
        ("--without goto", "gotos"),
        ("--chip rv770 --without shaders", "no stage to test"),
        ("--llc no-such-llc", "no-such-llc"),
    ];
    for (options, message) in requests {
        let output = build_command(&format!("fuzz {options}")).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{options}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(message), "{options}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn shards_sum_to_the_campaign_and_reproducers_replay() {
    let directory = TempDir::new().unwrap();
    let options = "--seed 5 --chip cayman --no-reduce --count 60";
    let unsharded = run_campaign(&directory, &format!("{options} --threads 1"), None);
    let shards = [1, 2].map(|shard_index| {
        run_campaign(&directory, &format!("{options} --shard {shard_index}/2"), None)
    });
    for table in ["/verdicts", "/coverage/cf_opcodes", "/coverage/stack_depths"] {
        for (key, count) in unsharded.pointer(table).unwrap().as_object().unwrap() {
            let shard_counts =
                shards.iter().filter_map(|shard| shard.pointer(table).unwrap()[key].as_u64());
            assert_eq!(Some(shard_counts.sum()), count.as_u64(), "{table}/{key}");
        }
    }
    assert!(
        unsharded["verdicts"]["match"].as_u64() > Some(50) && !get_buckets(&unsharded).is_empty()
    );
    for bucket in get_buckets(&unsharded) {
        let replayed = run_diff(bucket["reproducer"].as_str().unwrap(), "", None);
        assert_eq!(replayed["verdict"], bucket["verdict"], "{bucket}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn narrow_type_bugs_are_bucketed_by_feature_and_reduced() {
    let output_directory = TempDir::new().unwrap();
    // Disable the features of the other known bugs, whose buckets are slow to reduce.
    let disabled = "shaders,returns,gotos,irreducible,private-arrays,vectors,final-barrier,tables";
    let options =
        format!("--seed 1 --chip cypress --count 1000 --max-depth 0 --without {disabled}");
    let summary = run_campaign(&output_directory, &options, None);
    let expected_buckets = [
        ("mismatch-with-narrow-arguments", [" zeroext %arg", "ext i"]),
        ("mismatch-with-bit-counts", ["@llvm.ctlz.", "select i1"]),
        ("mismatch-with-float-conversions", ["fmul float", " to i1\n"]),
    ];
    for (name, expected_texts) in expected_buckets {
        let bucket =
            get_buckets(&summary).iter().find(|bucket| bucket["name"] == name).expect(name);
        assert!(
            bucket["reduced"] == true && bucket["instructions"].as_u64() <= Some(16),
            "{bucket}"
        );
        let reproducer = bucket["reproducer"].as_str().unwrap();
        let source = fs::read_to_string(reproducer).unwrap();
        assert!(expected_texts.iter().all(|text| source.contains(text)), "{source}");
        assert_eq!(run_diff(reproducer, "", None)["verdict"], "mismatch", "{source}");
    }
    assert!(summary["verdicts"]["match"].as_u64() > Some(950), "{summary}");
}

/// Tests that inject bugs through a wrapper around `llc`.
#[cfg(unix)]
mod injected_bugs {
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;
    use std::time::Duration;

    use super::*;
    use crate::common::write_script;

    /// Writes an `llc` that runs the real one and then `script`, with `$source` and `$object` set.
    fn write_llc_wrapper(directory: &TempDir, script: &str) -> PathBuf {
        let path = directory.path().join("llc");
        let prologue = r#"llc-19 "$@" || exit
            for word; do case $word in *.ll) source=$word ;; *.o) object=$word ;; esac; done
            [ "$object" ] || exit 0"#;
        write_script(&path, &format!("{prologue}\n{script}\nexit 0"));
        path
    }

    /// Writes an `llc` that applies the `sed` script `edit` to the listing of its output.
    fn write_corrupting_llc(directory: &TempDir, edit: &str) -> PathBuf {
        let tool = env!("CARGO_BIN_EXE_r600emu");
        write_llc_wrapper(
            directory,
            &format!(r#"'{tool}' disasm "$object" | sed '{edit}' | '{tool}' asm - -o "$object""#),
        )
    }

    fn get_bucket_names(summary: &Value) -> Vec<&str> {
        get_buckets(summary).iter().map(|bucket| bucket["name"].as_str().unwrap()).collect()
    }

    const SMALL_CAMPAIGN: &str = "--seed 1 --chip cypress --count 8";

    #[test]
    #[ignore = "needs LLVM"]
    fn each_corruption_has_its_own_bucket() {
        let directory = TempDir::new().unwrap();
        let options = format!("{SMALL_CAMPAIGN} --no-reduce");
        assert_eq!(
            get_bucket_names(&run_campaign(
                &directory,
                &options,
                Some(&write_corrupting_llc(&directory, ""))
            )),
            [""; 0]
        );
        let corruptions = [
            ("/JUMP/s/ POP_CNT(1)//", "stack-mismatch"),
            ("/LOOP_BREAK/s/ADDR([0-9]*)/ADDR(0)/", "bad-target"),
            ("s/^.stack_size .*/.stack_size 0/", "stack-overflow"),
            ("/XOR_INT/s/0x[0-9A-F]*/0x123/", "mismatch"),
            ("s/CB0:0-31/CB0:16-47/", "out-of-bounds"),
        ];
        for (edit, name) in corruptions {
            let summary =
                run_campaign(&directory, &options, Some(&write_corrupting_llc(&directory, edit)));
            assert!(get_bucket_names(&summary).contains(&name), "{edit}: {summary}");
        }
    }

    #[test]
    #[ignore = "needs LLVM"]
    fn miscompile_is_reduced_to_its_cause() {
        let directory = TempDir::new().unwrap();
        let llc = write_corrupting_llc(&directory, "s/SUB_INT/ADD_INT/");
        let summary = run_campaign(&directory, SMALL_CAMPAIGN, Some(&llc));
        let [bucket] = get_buckets(&summary) else { panic!("{summary}") };
        assert!(bucket["instructions"].as_u64() <= Some(10), "{bucket}");
        let reproducer = bucket["reproducer"].as_str().unwrap();
        assert_eq!(run_diff(reproducer, "", Some(&llc))["verdict"], "mismatch");
        assert_eq!(run_diff(reproducer, "", None)["verdict"], "match");
        let report = fs::read_to_string(bucket["report"].as_str().unwrap()).unwrap();
        assert!(report.contains("= sub i32") && report.contains("ADD_INT"), "{report}");
    }

    /// The shard contains cases that are compiled in one batch.
    #[test]
    #[ignore = "needs LLVM"]
    fn crash_or_invalid_object_affects_only_its_own_case() {
        let directory = TempDir::new().unwrap();
        let script = r#"grep -q switch "$source" && kill -SEGV $$
            grep -q latch "$source" && echo > "$object""#;
        let options = "--chip cypress --no-reduce --count 3000 --shard 0/100";
        let summary =
            run_campaign(&directory, options, Some(&write_llc_wrapper(&directory, script)));
        let with_switch = (0..30).filter(|index| {
            let case =
                build_command(&format!("fuzz {options} --print {}", index * 100)).output().unwrap();
            String::from_utf8_lossy(&case.stdout).contains("switch")
        });
        assert_eq!(summary["cases"], 30);
        assert_eq!(get_bucket_names(&summary)[..2], ["bad-object", "crash-in-llc"]);
        assert_eq!(get_buckets(&summary)[1]["count"], with_switch.count());
    }

    #[test]
    #[ignore = "needs LLVM"]
    fn hang_does_not_stop_a_campaign() {
        let directory = TempDir::new().unwrap();
        let llc = write_llc_wrapper(&directory, "exec sleep 100");
        let summary =
            run_campaign(&directory, "--count 2 --no-reduce --llvm-timeout 1", Some(&llc));
        assert_eq!(
            (&summary["cases"], get_bucket_names(&summary)),
            (&2.into(), vec!["hang-in-llc"])
        );
    }

    #[test]
    #[ignore = "needs LLVM"]
    fn interrupt_keeps_results_and_reports_no_compiler_failure() {
        let directory = TempDir::new().unwrap();
        let llc = write_corrupting_llc(&directory, "s/^.stack_size .*/.stack_size 0/");
        let mut command = build_campaign_command(
            &directory,
            "--seed 1 --chip cypress --time 600 --no-reduce",
            Some(&llc),
        );
        let mut child = command.stdout(Stdio::piped()).process_group(0).spawn().unwrap();
        while !directory.path().join("stack-overflow-seed1.md").exists() {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(50));
        }
        // A terminal signals the whole group, LLVM's processes included.
        Command::new("sh").args(["-c", &format!("kill -INT -{}", child.id())]).status().unwrap();
        let summary = parse_json_output(&child.wait_with_output().unwrap());
        assert_eq!(summary["interrupted"], true);
        assert_eq!(summary["verdicts"]["compiler-failed"], 0);
        assert!(get_bucket_names(&summary).contains(&"stack-overflow"));
    }
}
