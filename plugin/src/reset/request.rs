//! The specs that `reset-offsets` submits.

use anyhow::{Context, Result};
use weir_shared::reset::{ConsumerReferenceSpec, Move, OffsetResetSpec, Position, TargetSpec};

use crate::cli::ResetOptions;

pub(crate) fn dry_run(ResetOptions { selection, to, .. }: &ResetOptions) -> OffsetResetSpec {
    let position = to.to_first.then_some(Position::First).or(to.to_end.then_some(Position::End));
    OffsetResetSpec {
        consumer_reference: Some(ConsumerReferenceSpec { name: Some(selection.name.clone()) }),
        routing_keys: Some(selection.keys.clone()).filter(|keys| !keys.is_empty()),
        to: Some(TargetSpec {
            offset: to.to_offset,
            skip: to.skip,
            timestamp: to.to_time.map(|it| it.to_string()),
            position,
        }),
        expected_from: None,
        dry_run: Some(true),
        expires_at: None,
    }
}

/// A skip becomes the offset that was shown. If the program got past its trouble meanwhile, a good message would be
/// skipped otherwise.
pub(crate) fn for_real(mut spec: OffsetResetSpec, shown: &[Move]) -> Result<OffsetResetSpec> {
    if let ([shown], Some(TargetSpec { skip: Some(_), .. })) = (shown, &spec.to) {
        spec.to =
            Some(TargetSpec { offset: shown.to.map(|to| to.saturating_add(1)), ..TargetSpec::default() });
        spec.expected_from = Some(
            shown
                .from
                .context("no offset is stored, so --skip has nothing to count from: use --to-offset")?,
        );
    }
    Ok(OffsetResetSpec { dry_run: Some(false), ..spec })
}
