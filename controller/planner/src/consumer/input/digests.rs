//! The hashes of a consumer's templates, kept between passes. With many pod specs they are most of a plan's work.

use std::sync::Arc;

use weir_shared::consumer::{Digests, Template};

/// A template is looked up by what it holds, so this can only spare work, and never change a plan.
#[derive(Clone, Debug, Default)]
pub(crate) struct KnownDigests(Vec<(Template, Arc<Digests>)>);

impl KnownDigests {
    /// Learns these templates, and forgets all others.
    pub(crate) fn keep(&mut self, templates: &[&Template]) {
        self.0.retain(|(known, _)| templates.contains(&known));
        for &template in templates {
            if self.find(template).is_none() {
                self.0.push((template.clone(), Arc::new(Digests::of(template))));
            }
        }
    }

    pub(crate) fn of(&self, template: &Template) -> Arc<Digests> {
        self.find(template).cloned().unwrap_or_else(|| Arc::new(Digests::of(template)))
    }

    fn find(&self, template: &Template) -> Option<&Arc<Digests>> {
        self.0.iter().find(|(known, _)| known == template).map(|(_, digests)| digests)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_template_is_hashed_once_while_it_is_in_use() {
        let template = |image| Template {
            default: serde_json::from_value(json!({"image": image})).unwrap(),
            ..Template::default()
        };
        let (old, new, mut known) = (template("old"), template("new"), KnownDigests::default());
        known.keep(&[&old]);
        let first = known.of(&old);
        assert_eq!(*known.of(&new), Digests::of(&new));

        known.keep(&[&new, &template("old")]);
        assert!(Arc::ptr_eq(&known.of(&old), &first));
        assert_eq!(*known.of(&new), Digests::of(&new));

        known.keep(&[&new]);
        assert!(!Arc::ptr_eq(&known.of(&old), &first));
    }
}
