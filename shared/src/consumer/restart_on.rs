//! The objects whose data the pods read.

use std::{collections::BTreeSet, fmt};

use super::spec::SuperStreamConsumerSpec;
use crate::{
    fault::{Findings, quote},
    naming::check_object_name,
};

/// Each costs a call at every resync, and a row in status.
const MAX_OF_A_KIND: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    pub kind: SourceKind,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::AsRefStr)]
pub enum SourceKind {
    Secret,
    ConfigMap,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind.as_ref(), self.name)
    }
}

pub(super) fn sources(spec: &SuperStreamConsumerSpec, findings: &mut Findings) -> BTreeSet<Source> {
    let (written, mut sources) = (spec.restart_on.clone().unwrap_or_default(), BTreeSet::new());
    for (kind, field, names) in [
        (SourceKind::Secret, "spec.restartOn.secrets", written.secrets.unwrap_or_default()),
        (SourceKind::ConfigMap, "spec.restartOn.configMaps", written.config_maps.unwrap_or_default()),
    ] {
        if names.len() > MAX_OF_A_KIND {
            findings.deny(field, format!("lists {} names: keep at most {MAX_OF_A_KIND}", names.len()));
            continue;
        }
        for (index, name) in names.into_iter().enumerate() {
            let field = format!("{field}[{index}]");
            findings.accept(&field, check_object_name(&name));
            if !sources.insert(Source { kind, name: name.clone() }) {
                findings.deny(field, format!("{} is listed twice: remove one", quote(&name)));
            }
        }
    }
    sources
}
