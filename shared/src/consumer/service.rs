//! The optional Service.

use std::collections::HashSet;

use serde::Serialize;

use super::spec::{PortSpec, Protocol, SuperStreamConsumerSpec};
use crate::{
    fault::{Findings, quote},
    naming::is_dns_label,
    object::Subject,
    units::{Scalar, within},
};

const HIGHEST_PORT: u32 = 65_535;

/// A port as the API server stores it in a Service.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Port {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub port: u32,
    pub target_port: Scalar,
    pub protocol: Protocol,
}

pub(super) fn ports(
    subject: Subject,
    spec: &SuperStreamConsumerSpec,
    findings: &mut Findings,
) -> Option<Vec<Port>> {
    let written = spec.service.as_ref()?.ports.as_deref().unwrap_or_default();
    let starts_with_letter = |name: &str| name.starts_with(|c: char| c.is_ascii_lowercase());
    if let Some(name) = subject.name.filter(|name| name.contains('.') || !starts_with_letter(name)) {
        let message = format!(
            "a Service cannot be named {}, as its name starts with a letter and has no dot: \
             remove service, or use another name",
            quote(name)
        );
        findings.deny("spec.service", message);
    }
    if written.is_empty() {
        findings.deny("spec.service.ports", "is empty: list at least one port, or remove service");
    }
    let (mut names, mut numbers, mut ports) = (HashSet::new(), HashSet::new(), Vec::new());
    for (index, port) in written.iter().enumerate() {
        let field = |name: &str| format!("spec.service.ports[{index}].{name}");
        let name = port.name.as_deref().filter(|name| !name.is_empty());
        findings.accept(field("name"), check_name(name, written.len(), &mut names));
        let protocol = port.protocol.unwrap_or_default();
        let number = port.port.ok_or_else(|| "is missing: write the port's number".to_owned());
        let number = number.and_then(|number| within(number, 1..=HIGHEST_PORT)).and_then(|number| {
            let is_new = numbers.insert((number, protocol));
            is_new.then_some(number).ok_or_else(|| format!("{number} is listed twice: remove one"))
        });
        let number = findings.accept(field("port"), number);
        if let (Some(port), Some(target)) = (number, findings.accept(field("targetPort"), target(port))) {
            let target_port = target.unwrap_or(Scalar::Number(port.into()));
            ports.push(Port { name: name.map(str::to_owned), port, target_port, protocol });
        }
    }
    Some(ports)
}

fn check_name<'a>(name: Option<&'a str>, ports: usize, taken: &mut HashSet<&'a str>) -> Result<(), String> {
    match name {
        None if ports > 1 => Err("is missing: with several ports, name each".to_owned()),
        Some(name) if !is_dns_label(name) => {
            Err(format!("{} cannot name a port: use lower-case letters, digits and '-'", quote(name)))
        }
        Some(name) if !taken.insert(name) => Err(format!("{} names two ports: rename one", quote(name))),
        _ => Ok(()),
    }
}

fn target(port: &PortSpec) -> Result<Option<Scalar>, String> {
    let is_port_name = |name: &str| {
        name.len() <= 15 && is_dns_label(name) && !name.contains("--") && name.contains(char::is_alphabetic)
    };
    match &port.target_port {
        None => Ok(None),
        Some(Scalar::Number(number)) if (1..=HIGHEST_PORT.into()).contains(number) => {
            Ok(port.target_port.clone())
        }
        Some(Scalar::Text(name)) if is_port_name(name) => Ok(port.target_port.clone()),
        Some(other) => Err(format!(
            "{other} is not a port: write a number from 1 to {HIGHEST_PORT} without quotes, or a container port's name"
        )),
    }
}
