//! The reproducer of a failure of Mesa, and its report in the form of Mesa's tracker.

use std::io::{self, Write};

use super::Reproducer;
use crate::difftest::directives::MARKER;
use crate::fuzz::case::Case;
use crate::fuzz::emit::glsl;
use crate::fuzz::runner::MAX_STEPS;

/// Returns the `.shader_test` of `case`, with the directives with which `diff` replays it. It sets all
/// uniforms unless `active_uniforms` is known.
pub fn format_source(case: &Case, active_uniforms: Option<&[String]>) -> String {
    let is_active =
        |name: &str| active_uniforms.is_none_or(|names| names.iter().any(|active| active == name));
    format!(
        "# {MARKER} --chip {} --max-steps {MAX_STEPS} --trust-probes\n\n{}",
        case.chip,
        glsl::emit_script(&case.ast, &is_active)
    )
}

impl Reproducer<'_> {
    pub(super) fn write_mesa_report(&self, out: &mut dyn Write) -> io::Result<()> {
        let (case, cause) = (&self.bucket.smallest_case, self.cause);
        let file_name = self.bucket.reproducer_path.file_name().unwrap_or_default().display();
        let (chip, stage, version) =
            (case.chip, case.ast.stage, self.versions.mesa.as_deref().unwrap_or("unknown"));
        writeln!(out, "# r600: {cause} in a {stage} shader on {chip}\n")?;
        writeln!(
            out,
            "### System information\n\n- GPU: {chip} ({}), emulated\n- Mesa version: {version}\n",
            chip.isa
        )?;
        writeln!(
            out,
            "### Describe the issue\n\nThe attached `{file_name}` gets the verdict `{}`:\n",
            cause.verdict
        )?;
        self.write_findings(out)?;
        self.confirmation.iter().try_for_each(|sentence| writeln!(out, "\n{sentence}"))?;
        writeln!(
            out,
            "\nIts probes were computed from the source, without Mesa. The shaders are:"
        )?;
        writeln!(
            out,
            "\n```glsl\n{}```\n\n### Steps to reproduce\n",
            glsl::emit_shaders(&case.ast)
        )?;
        writeln!(out, "```sh\n# With piglit, on the card:\nshader_runner {file_name} -auto -fbo")?;
        writeln!(out, "# Without a card:\nr600emu diff {file_name} --mesa path/to/build\n```")?;
        self.write_compiler_output(out, "###")
    }
}
