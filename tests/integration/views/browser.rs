//! The HTML page in a browser, which opens it from a file in a window of 1280 by 800 pixels.

use std::fs;
use std::process::Command;

use super::page::{
    render_late_fault_page, render_mismatch_page, render_overflow_page, render_page,
};

/// Runs `script` on `page`, and returns its console messages, which include any error of the page.
fn drive_page(page: &str, script: &str) -> Vec<String> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("driven.html");
    let driver =
        format!("<script>{}{script}</script></body>", include_str!("../../data/views/drive.js"));
    fs::write(&path, page.replace("</body>", &driver)).unwrap();
    let output = Command::new("chromium")
        .args(["--headless", "--no-sandbox", "--disable-gpu", "--enable-logging=stderr"])
        .args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"])
        .arg(format!("--user-data-dir={}", directory.path().join("profile").display()))
        .args(["--window-size=1280,800", "--dump-dom"])
        .arg(&path)
        .output()
        .expect("chromium is installed");
    let log = String::from_utf8_lossy(&output.stderr);
    let console = log.lines().filter(|line| line.contains(":CONSOLE"));
    console.filter_map(|line| Some(line.split('"').nth(1)?.to_owned())).collect()
}

#[test]
#[ignore = "needs Chromium"]
fn keys_and_clicks_select_steps_and_lanes() {
    let script = r#"
        logText(".facts span:first-child");
        logState();
        logText(".description");
        pressKey("ArrowLeft");
        logState();
        pressKey("ArrowUp");
        findElement('[data-move="1"]').click();
        logState();
        logText(".description");
        findElement('[data-cf="1"] td').click();
        logState();
        const picture = findElement(".picture").getBoundingClientRect();
        const { width } = findElement(".cursor").getBBox();
        const laneHeight = findElement(".lane-cursor").getBBox().height;
        const position = { clientX: picture.left + 3.5 * width, clientY: picture.top + 32.5 * laneHeight };
        findElement(".picture").dispatchEvent(new MouseEvent("click", { ...position, bubbles: true }));
        logState();"#;
    assert_eq!(
        drive_page(&render_overflow_page(), script),
        [
            "program </script><b>",
            "step 7, CF 7 | 07 ALU_PUSH_BEFORE: | 4 frames | lane 3 (item 3) | 0x00000003",
            "ran this instruction, and is inactive: it waits for the branch at CF 7.",
            "step 6, CF 6 | 06 JUMP | 3 frames | lane 3 (item 3) | none",
            "step 7, CF 7 | 07 ALU_PUSH_BEFORE: | 4 frames | lane 2 (item 2) | none",
            "did not run this instruction, and is inactive: it waits for the branch at CF 5.",
            "step 1, CF 1 | 01 ALU_PUSH_BEFORE: | 1 frames | lane 2 (item 2) | none",
            "step 3, CF 3 | 03 ALU_PUSH_BEFORE: | 2 frames | lane 32 (item 32) | 0x00000001",
        ]
    );
}

#[test]
#[ignore = "needs Chromium"]
fn controls_stay_in_place_and_the_selection_stays_visible() {
    let script = r#"
        logVisibility();
        const buttons = [...document.querySelectorAll("nav button")];
        const measureButtons = () => JSON.stringify(buttons.map((button) => button.getBoundingClientRect()));
        const layouts = new Set([measureButtons()]);
        for (const button of [...buttons, ...Array(12).fill(buttons[1])]) {
          button.click();
          layouts.add(measureButtons());
        }
        console.log(`${layouts.size} layout`);
        logVisibility();"#;
    let workarounds = "workarounds programs/boundary-erratum.s --chip barts --no-sensitivity";
    for page in [render_late_fault_page(), render_mismatch_page(), render_page(workarounds, None)] {
        assert_eq!(drive_page(&page, script), ["visible", "1 layout", "visible"]);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn buttons_select_the_deepest_stack_and_the_costliest_instruction() {
    let branches: String =
        (0..30).map(|level| format!("if PRED_SETGT_INT R0.x, {} {{\n", 4 * level)).collect();
    let slow_clause = "ALU:\n".to_owned() + &"ADD_INT R0.y, R0.x, 1\n".repeat(40);
    let source = format!(
        "{branches}MOV R0.x, 0\n{}{slow_clause}EXP_DONE: PIX0, R0.x000\nEND_OF_PROGRAM",
        "}\n".repeat(30)
    );
    let script = r#"
        findElement(".deepest button").click();
        console.log(findElement("figure:not([hidden]) .caption").textContent.split(":")[0]);
        logText(".depth, .lane, .frames tr:nth-child(5)");
        logVisibility();
        const text = document.createRange();
        text.selectNodeContents(findElement(".current .code"));
        console.log(text.getBoundingClientRect().right < findElement("aside").getBoundingClientRect().left);
        findElement(".costliest button").click();
        console.log(document.querySelectorAll(".current").length > 40);"#;
    assert_eq!(
        drive_page(&render_page("run --chip cypress --lanes 128", Some(&source)), script),
        [
            "wavefront 1 of work-group 1",
            "lane 53 (item 117) | 30 pushes | … 25 more frames",
            "visible",
            "true",
            "true"
        ]
    );
}

#[test]
#[ignore = "needs Chromium"]
fn wrong_result_selects_its_store_in_both_builds() {
    let script = r#"
        pressKey("Home");
        pressKey("ArrowDown");
        findElement(".tables button").click();
        logText(".lane");
        logText(".registers td:nth-child(2n + 1)");"#;
    assert_eq!(
        drive_page(&render_mismatch_page(), script),
        [
            "lane 6 (item 70) | lane 6 (item 70)",
            "argument 0, byte 2260 | 76 | argument 0, byte 2260 | 75"
        ]
    );
}

#[test]
#[ignore = "needs Chromium"]
fn floats_round_trip() {
    let page = render_page("run tests/data/views/neg.s", None);
    assert_eq!(
        drive_page(&page, r#"logText(".registers td:last-child");"#),
        ["-0.0f | Infinity | 1.0000001f | 16777218.0f | 7e-45f"]
    );
}
