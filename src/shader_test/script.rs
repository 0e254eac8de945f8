//! The sections of a `.shader_test` file.

use super::command::Command;
use super::vertex_data::{Column, parse_vertex_data};
use crate::opengl::{GlslVersion, ShaderSource};
use crate::program::Stage;

/// The size of piglit's window.
const DEFAULT_SIZE: [usize; 2] = [250, 250];
const MAX_SIDE: usize = 4096;
/// The attribute to which piglit binds the position of a rectangle's vertices.
pub const POSITION_ATTRIBUTE: &str = "piglit_vertex";

/// A parsed `.shader_test` file.
#[derive(Clone, Debug)]
pub struct Script {
    /// The shaders, each with a `#version` directive.
    pub sources: Vec<ShaderSource>,
    /// The number and the text of the first line that affects the test but cannot be interpreted.
    pub unsupported_line: Option<(usize, String)>,
    pub(super) size: [usize; 2],
    pub(super) vertex_data: Vec<Column>,
    /// The commands, with their line numbers.
    pub(super) commands: Vec<(usize, Command)>,
}

/// The error for a file without GLSL.
#[derive(Debug, thiserror::Error)]
#[error("the file has no GLSL section, such as `[fragment shader]`")]
pub struct ScriptError;

/// A section's name, and its lines with their numbers.
type Section<'a> = (String, Vec<(usize, &'a str)>);

impl Script {
    /// Parses the file content `text`.
    pub fn parse_text(text: &str) -> Result<Self, ScriptError> {
        let mut script = Self {
            sources: Vec::new(),
            unsupported_line: None,
            size: DEFAULT_SIZE,
            vertex_data: Vec::new(),
            commands: Vec::new(),
        };
        let mut version = GlslVersion::default();
        for (name, lines) in split_sections(text) {
            let statements = lines.iter().map(|&(number, line)| (number, line.trim()));
            let statements: Vec<_> =
                statements.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).collect();
            match name.as_str() {
                "require" => statements
                    .iter()
                    .for_each(|(_, line)| script.apply_requirement(line, &mut version)),
                "vertex shader passthrough" => script.add_source(
                    ShaderSource::new(Stage::Vertex, format_passthrough_shader(version)),
                    version,
                ),
                "vertex data" => {
                    let rows: Vec<_> = statements.iter().map(|&(_, line)| line).collect();
                    match parse_vertex_data(&rows) {
                        Some(columns) => script.vertex_data = columns,
                        None => script.reject_line(statements[0]),
                    }
                }
                "test" => {
                    statements.into_iter().for_each(|statement| script.add_command(statement))
                }
                _ if let Some(stage) = find_stage(&name) => {
                    let text = lines.iter().flat_map(|&(_, line)| [line, "\n"]).collect();
                    script.add_source(
                        ShaderSource { stage, is_control: name.contains("control"), text },
                        version,
                    );
                }
                _ => statements.first().into_iter().for_each(|&line| script.reject_line(line)),
            }
        }
        (!script.sources.is_empty()).then_some(script).ok_or(ScriptError)
    }

    /// Returns a script that executes `commands` first.
    pub(crate) fn with_prologue(&self, commands: impl IntoIterator<Item = Command>) -> Self {
        let commands =
            commands.into_iter().map(|command| (0, command)).chain(self.commands.clone());
        Self { commands: commands.collect(), ..self.clone() }
    }

    /// Returns whether the test states any expected result.
    pub fn has_probes(&self) -> bool {
        self.commands.iter().any(|(_, command)| {
            matches!(command, Command::ProbePixels { .. } | Command::ProbeBuffer(_))
        })
    }

    /// Returns the name and the values of each `uniform` command.
    pub fn iter_uniforms(&self) -> impl Iterator<Item = (&str, &[u64])> {
        self.commands.iter().filter_map(|(_, command)| match command {
            Command::Uniform { name, values, .. } => Some((name.as_str(), values.as_slice())),
            _ => None,
        })
    }

    fn apply_requirement(&mut self, line: &str, version: &mut GlslVersion) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["SIZE", width, height]
                if let [Ok(width @ 1..=MAX_SIDE), Ok(height @ 1..=MAX_SIDE)] =
                    [width, height].map(str::parse) =>
            {
                self.size = [width, height];
            }
            ["GLSL", ref api @ .., ">=", number] if let Ok(number) = number.parse::<f32>() => {
                *version =
                    GlslVersion { number: (number * 100.0).round() as u32, is_es: !api.is_empty() };
            }
            _ => {}
        }
    }

    fn add_source(&mut self, source: ShaderSource, version: GlslVersion) {
        let source = self.sources.push_mut(source);
        if source.find_version().is_none() {
            source.text.insert_str(0, &format!("#version {version}\n"));
        }
    }

    fn add_command(&mut self, (number, line): (usize, &str)) {
        match Command::parse_line(line, self.size) {
            Some(command) => self.commands.push((number, command)),
            None => self.reject_line((number, line)),
        }
    }

    fn reject_line(&mut self, (number, line): (usize, &str)) {
        self.unsupported_line.get_or_insert_with(|| (number, line.into()));
    }
}

/// Returns the name in lower case if `line` is the heading of a section.
pub(crate) fn parse_section_name(line: &str) -> Option<String> {
    let name = line.trim().strip_circumfix('[', ']')?.to_ascii_lowercase();
    // A line of GLSL can also consist of an index.
    let is_phrase = name.contains(' ') && name.chars().all(|c| c.is_ascii_alphabetic() || c == ' ');
    (is_phrase || name == "require" || name == "test").then_some(name)
}

fn split_sections(text: &str) -> Vec<Section<'_>> {
    let mut sections: Vec<Section> = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        match (parse_section_name(line), sections.last_mut()) {
            (Some(name), _) => sections.push((name, Vec::new())),
            (None, Some((_, lines))) => lines.push((number, line)),
            (None, None) => {}
        }
    }
    sections
}

fn find_stage(section_name: &str) -> Option<Stage> {
    match section_name.strip_suffix(" shader")? {
        "vertex" => Some(Stage::Vertex),
        "fragment" => Some(Stage::Pixel),
        "compute" => Some(Stage::Compute),
        "geometry" => Some(Stage::Geometry),
        "tessellation control" | "tessellation evaluation" => Some(Stage::Tessellation),
        _ => None,
    }
}

fn format_passthrough_shader(version: GlslVersion) -> String {
    let qualifier = if version.has_legacy_qualifiers() { "attribute" } else { "in" };
    format!(
        "{qualifier} vec4 {POSITION_ATTRIBUTE};\nvoid main() {{ gl_Position = {POSITION_ATTRIBUTE}; }}\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_indented_sections_and_adds_the_required_version() {
        let text = "# title\r\n  [require]\r\n  GLSL ES >= 3.00\r\n  SIZE 4 2\r\n  [Fragment Shader]\r\n  void main() {}\r\n\
                    [test]\r\n  # comment\r\n  texture rgbw 0 (8, 8)\r\n  probe all rgb 0 1 0\r\n";
        let script = Script::parse_text(text).unwrap();
        assert_eq!(script.sources[0].text, "#version 300 es\n  void main() {}\n");
        assert_eq!((script.size, script.has_probes()), ([4, 2], true));
        assert_eq!(script.unsupported_line, Some((9, "texture rgbw 0 (8, 8)".into())));
        assert!(Script::parse_text("[test]\nclear").is_err());
    }
}
