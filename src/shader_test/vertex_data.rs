//! The `[vertex data]` section: a row of column headers, and a row of values for each vertex.

use super::command::parse_value;
use crate::opengl::{ScalarType, ValueType};

/// The values of one attribute.
#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub vector_type: ValueType,
    pub values: Vec<u64>,
}

/// Parses `rows`. Returns `None` for a matrix, an array, or data that OpenGL would have to convert.
pub fn parse_vertex_data(rows: &[&str]) -> Option<Vec<Column>> {
    let Some((header, rows)) = rows.split_first() else { return Some(Vec::new()) };
    let mut columns: Vec<_> = header.split_whitespace().map(parse_header).collect::<Option<_>>()?;
    for row in rows {
        let mut words = row.split_whitespace();
        for Column { vector_type, values, .. } in &mut columns {
            for _ in 0..vector_type.row_count {
                values.push(parse_value(vector_type.scalar, words.next()?)?);
            }
        }
    }
    Some(columns)
}

/// Parses `NAME/SCALAR/COUNT` or `NAME/SCALAR/GLSL_TYPE`.
fn parse_header(header: &str) -> Option<Column> {
    let [name, scalar, shape] = header.split('/').collect::<Vec<_>>().try_into().ok()?;
    let scalar = ValueType::from_name(scalar)?.scalar;
    let vector_type = match shape.parse() {
        Ok(count @ 1..=4) => ValueType::from_vector(scalar, count),
        _ => ValueType::from_name(shape)?,
    };
    let is_supported =
        vector_type.scalar == scalar && scalar != ScalarType::Bool && vector_type.column_count == 1;
    (is_supported && !name.contains('[')).then(|| Column {
        name: name.into(),
        vector_type,
        values: Vec::new(),
    })
}
