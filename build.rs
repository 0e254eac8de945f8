//! Compiles the library that `exec` preloads and the GL server, so that the package can embed them.
//! `cargo install` installs only the package's executables.

use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rustc-check-cfg=cfg(has_preload)");
    for path in ["preload", "capture/record.rs", "gl_server", "virtual_gpu/gl_message.rs"] {
        println!("cargo::rerun-if-changed=src/{path}");
    }
    if env::var("CARGO_CFG_TARGET_OS")? != "linux" || env::var("CARGO_CFG_TARGET_ENV")? != "gnu" {
        return Ok(());
    }
    compile_crate("src/preload/lib.rs", "cdylib", "preload.so")?;
    compile_crate("src/gl_server/main.rs", "bin", "gl-server")?;
    println!("cargo::rustc-cfg=has_preload");
    Ok(())
}

fn compile_crate(source: &str, crate_type: &str, output_name: &str) -> Result<(), Box<dyn Error>> {
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc
        .args([
            source,
            "--crate-name=r600emu_support",
            "--crate-type",
            crate_type,
            "--edition=2024",
        ])
        .args([
            "-Copt-level=3",
            "-Cpanic=abort",
            "-Cforce-unwind-tables",
            "-Clto",
            "-Cstrip=symbols",
        ])
        .args(["--target", &env::var("TARGET")?, "-o"])
        .arg(PathBuf::from(env::var("OUT_DIR")?).join(output_name));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    Ok(rustc.status()?.success().ok_or(format!("rustc failed to compile {source}"))?)
}
