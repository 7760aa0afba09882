//! Whether the end of one container is the end of its pod. A pod is Failed or Succeeded only once all have ended.

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Container {
    name: String,
    restart_policy: Option<String>,
    #[serde(default)]
    restart_policy_rules: Vec<Rule>,
}

/// Every action that a rule can have starts the container again.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rule {
    exit_codes: ExitCodes,
}

#[derive(Deserialize)]
struct ExitCodes {
    operator: String,
    #[serde(default)]
    values: Vec<i32>,
}

/// The first container is taken for the program. Another that succeeds was a step to run once, and the program reads on.
pub(super) fn is_fatal(
    containers: &[Container],
    name: &str,
    exit_code: i32,
    pod_policy: Option<&str>,
) -> bool {
    let mut ended = containers.iter().enumerate().filter(|(_, container)| container.name == name);
    ended.any(|(index, container)| {
        (index == 0 || exit_code != 0) && container.stays_down(exit_code, pod_policy)
    })
}

impl Container {
    fn stays_down(&self, exit_code: i32, pod_policy: Option<&str>) -> bool {
        let is_met = |Rule { exit_codes }: &Rule| {
            exit_codes.values.contains(&exit_code) == (exit_codes.operator == "In")
        };
        match self.restart_policy.as_deref().or(pod_policy) {
            _ if self.restart_policy_rules.iter().any(is_met) => false,
            Some("Never") => true,
            Some("OnFailure") => exit_code == 0,
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_helper_may_succeed() {
        let containers = Vec::<Container>::deserialize(json!([{"name": "app"}, {"name": "helper"}])).unwrap();
        let ends = [("app", 0), ("app", 1), ("helper", 0), ("helper", 1)];
        assert_eq!(
            ends.map(|(name, code)| is_fatal(&containers, name, code, Some("Never"))),
            [true, true, false, true]
        );
    }

    #[test]
    fn the_containers_own_rules_come_before_the_pods_policy() {
        let rule =
            |operator| json!([{"action": "Restart", "exitCodes": {"operator": operator, "values": [1]}}]);
        let examples = [
            ("Always", json!({}), [false, false]),
            ("OnFailure", json!({}), [true, false]),
            ("Never", json!({}), [true, true]),
            ("Always", json!({"restartPolicy": "Never"}), [true, true]),
            ("Never", json!({"restartPolicy": "Always"}), [false, false]),
            ("Never", json!({"restartPolicy": "Never", "restartPolicyRules": rule("In")}), [true, false]),
            ("Never", json!({"restartPolicy": "Never", "restartPolicyRules": rule("NotIn")}), [false, true]),
        ];
        for (pod_policy, mut fields, expected) in examples {
            fields["name"] = json!("app");
            let container = Container::deserialize(&fields).unwrap();
            assert_eq!([0, 1].map(|code| container.stays_down(code, Some(pod_policy))), expected, "{fields}");
        }
    }
}
