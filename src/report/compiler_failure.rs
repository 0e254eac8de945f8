//! The report of a command that could not load its program because the compiler failed.

use std::io::{self, Write};
use std::slice;

use serde::{Serialize, Serializer};
use serde_json::json;

use super::{Report, findings};
use crate::finding::Finding;

/// A report that consists of one `compiler-failed` finding.
pub struct CompilerFailureReport(pub Finding);

impl Serialize for CompilerFailureReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        json!({ "verdict": self.0.code, "findings": [self.0] }).serialize(serializer)
    }
}

impl Report for CompilerFailureReport {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        findings::write_findings(out, "", None, slice::from_ref(&self.0))
    }
}
